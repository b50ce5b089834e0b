use super::Command;
use super::calls::{parse_arguments, rule_flaw, shown};
use postern_api::*;
use postern_config::edit::{self, Document, EditError, PROFILES};
use postern_config::{ConfigFile, Layer};
use postern_gateway::{CallKind, Route, RoutingTable, ServerBinding, suggestions};
use postern_policy::drafting::argument_paths;
use postern_policy::{ArgumentKind, Hosts, Profile};
use serde_json::Value;
use std::collections::HashMap;

const SUMMARY_LENGTH: usize = 120;

impl ProfileCommands for Command {
    async fn list_profiles(&self, _: ListProfiles) -> Result<Vec<ProfileSummary>> {
        let routing_table = self.caller.get_routing_table().await;
        let summary = |name: &str| {
            let profile = routing_table.config.profile(name);
            ProfileSummary {
                name: name.to_owned(),
                level: profile.as_ref().ok().map(Profile::level),
                preset: Profile::PRESETS.contains(&name),
                layers: routing_table
                    .config
                    .files()
                    .filter(|file| file.profiles.contains_key(name))
                    .map(|file| file.layer)
                    .collect(),
                problem: profile.err().map(|problem| problem.to_string()),
            }
        };
        Ok(routing_table.config.profile_names().into_iter().map(summary).collect())
    }

    async fn read_profile(&self, ReadProfile { name, layer }: ReadProfile) -> Result<ProfileDraft> {
        let file = self.root_of(layer)?.map_or_else(
            || self.service.config_files.get_user_file(),
            |root| self.service.config_files.get_workspace_file(root),
        );
        Ok(ProfileDraft { spec: written(&file, &name)?, name, layer })
    }

    async fn preview_profile(&self, PreviewProfile { draft }: PreviewProfile) -> Result<ProfileTree> {
        let routing_table = self.caller.get_routing_table().await;
        let (path, layer) = self.service.config_files.locate_file(self.root_of(draft.layer)?);
        let problem =
            edit::preview(&path, layer, &|document| edit::save_profile(document, &draft.name, &draft.spec))
                .err();
        let note = |rule: &Rule| RuleNote {
            sentence: rule.to_string(),
            problem: postern_config::check_rule(rule).err(),
            warning: rule_flaw(&routing_table, rule),
        };
        let rules: Vec<RuleNote> = draft.spec.rules.iter().map(note).collect();

        let mut valid = draft.spec.clone();
        valid.rules = valid
            .rules
            .into_iter()
            .zip(&rules)
            .filter(|(_, note)| note.problem.is_none())
            .map(|(rule, _)| rule)
            .collect();
        valid.hosts.iter_mut().for_each(|hosts| hosts.retain(|host| Hosts::parse([host]).is_ok()));
        let profile = routing_table
            .config
            .profile_with(&draft.name, draft.layer, &valid)
            .map_err(|problem| Error::from(&problem))?;
        let mut tools = HashMap::<&str, Vec<ToolNode>>::new();
        for route in [CallKind::Tool, CallKind::Prompt, CallKind::Resource]
            .into_iter()
            .flat_map(|kind| routing_table.get_routes(kind).values())
        {
            tools.entry(route.server()).or_default().push(self.tool_node(&profile, route));
        }
        let server = |binding: &ServerBinding| {
            let ((level, source), id) = (profile.level_of(&binding.id()), binding.id());
            let (state, listed, in_reach) =
                (binding.get_state(&self.service.servers).0, binding.catalog.is_some(), profile.reaches(&id));
            ServerNode {
                id,
                name: binding.name.clone(),
                state,
                listed,
                in_reach,
                level,
                source,
                built_in: binding.declaration.as_ref().ok().and_then(|declaration| {
                    Some(crate::builtins::find_group(declaration)?.group.summary.to_owned())
                }),
                tools: binding
                    .entry
                    .as_ref()
                    .and_then(|entry| tools.remove(&*entry.name))
                    .unwrap_or_default(),
            }
        };
        Ok(ProfileTree {
            level: profile.level(),
            servers: routing_table
                .bindings
                .values()
                .chain(
                    routing_table
                        .builtins
                        .iter()
                        .filter(|binding| binding.name != postern_policy::groups::TOOLS),
                )
                .map(server)
                .collect(),
            sandbox_problem: self.service.sandboxes.check().err(),
            rules,
            problem: problem.map(|error| error.to_string()),
        })
    }

    async fn save_profile(&self, SaveProfile { draft, base }: SaveProfile) -> Result<()> {
        let root = self.root_of(draft.layer)?;
        let change = move |document: &mut Document| {
            let described = format!("profile `{}`", draft.name);
            let now =
                base.as_ref().map(|_| written_in(document, &draft.name)).transpose()?.unwrap_or_default();
            match &base {
                None if Profile::PRESETS.contains(&&*draft.name) => return Err(EditError::Exists(described)),
                None => PROFILES.require_free(document, &draft.name)?,
                Some(base) if with_numbers_of(&now, base) != now => {
                    return Err(EditError::Stale(described));
                }
                Some(_) => {}
            }
            edit::save_profile(document, &draft.name, &with_numbers_of(&now, &draft.spec))
        };
        self.service.config_editor.edit(root, change).await.map(drop)
    }

    async fn rename_profile(&self, RenameProfile { name, layer, to }: RenameProfile) -> Result<()> {
        let routing_table = self.caller.get_routing_table().await;
        if Profile::PRESETS.contains(&&*name) {
            return Err(Error::invalid(format!("`{name}` is built in and keeps its name; copy it instead"))
                .in_field("name"));
        }
        if routing_table.config.profile_names().contains(&*to) {
            return Err(EditError::Exists(format!("profile `{to}`")).into());
        }
        let (root, from, renamed) = (self.root_of(layer)?, name.clone(), to.clone());
        self.service
            .config_editor
            .edit(root, move |document| PROFILES.rename(document, &from, &renamed))
            .await?;
        self.service.tokens.rename_profile(&name, &to, root).await?;
        self.service.mcp_server.close_http_sessions(&name);
        self.service.events.publish(Topic::Tokens);
        Ok(())
    }

    async fn remove_profile(&self, input: RemoveProfile) -> Result<UndoToken> {
        self.remove_table(self.root_of(input.layer)?, PROFILES, input.name).await
    }

    async fn change_profile(&self, ChangeProfile { name, changes }: ChangeProfile) -> Result<()> {
        let routing_table = self.caller.get_routing_table().await;
        name.iter().try_for_each(|name| {
            routing_table.config.profile(name).map(drop).map_err(|problem| Error::from(&problem))
        })?;
        let root = self.root_of(
            name.as_ref().map_or(Layer::User, |name| suggestions::get_target_layer(&routing_table, name)),
        )?;
        let change = move |document: &mut Document| {
            let file = reread(document);
            let every = || {
                Profile::PRESETS.into_iter().map(String::from).chain(file.profiles.keys().cloned()).collect()
            };
            name.clone().map_or_else(every, |name| vec![name]).iter().try_for_each(|name| {
                let mut spec = written(&file, name)?;
                changes.iter().for_each(|change| suggestions::apply(name, &mut spec, change));
                edit::save_profile(document, name, &spec)
            })
        };
        self.service.config_editor.edit(root, change).await.map(drop)
    }

    async fn list_arguments(&self, ListArguments { tool }: ListArguments) -> Result<Vec<ArgumentInfo>> {
        let (routing_table, rule) =
            (self.caller.get_routing_table().await, Rule { tool, then: Verdict::Allow, when: Vec::new() });
        let mut arguments = indexmap::IndexMap::new();
        for route in [CallKind::Tool, CallKind::Prompt, CallKind::Resource]
            .into_iter()
            .flat_map(|kind| routing_table.get_routes(kind).values())
            .filter(|route| rule.covers(&route.id))
        {
            for (path, schema) in argument_paths(&route.schema()) {
                arguments.entry(path.clone()).or_insert_with(|| self.argument_info(path, schema));
            }
        }
        Ok(arguments.into_values().collect())
    }

    async fn check_draft(&self, CheckDraft { draft, id, arguments }: CheckDraft) -> Result<Decision> {
        let (routing_table, arguments) =
            (self.caller.get_routing_table().await, parse_arguments(&arguments)?);
        let profile = drafted(&routing_table, &draft)?;
        let route = routing_table
            .find_route(&id)
            .ok_or_else(|| Error::not_found(format!("there is no `{id}`")).in_field("id"))?;
        let policy = route.compile_policy(&profile);
        Ok(shown(
            self.service,
            &postern_gateway::evaluate_with_profile(&self.caller, profile, policy, arguments).await,
        ))
    }
}

pub fn drafted(routing_table: &RoutingTable, draft: &ProfileDraft) -> Result<Profile> {
    routing_table
        .config
        .profile_with(&draft.name, draft.layer, &draft.spec)
        .map_err(|problem| Error::invalid(problem.message))
}

/// JavaScript rounds large numbers. A condition that differs only so is taken as it is written.
fn with_numbers_of(written: &ProfileSpec, sent: &ProfileSpec) -> ProfileSpec {
    fn rounded(value: &Value) -> Value {
        match value {
            Value::Number(number) => number.as_f64().into(),
            Value::Array(items) => items.iter().map(rounded).collect(),
            Value::Object(members) => members.iter().map(|(key, value)| (key, rounded(value))).collect(),
            other => other.clone(),
        }
    }
    let key = |condition: &Condition| rounded(&serde_json::json!(condition));
    let mut known = HashMap::<Value, std::collections::VecDeque<&Condition>>::new();
    written
        .rules
        .iter()
        .flat_map(|rule| &rule.when)
        .for_each(|condition| known.entry(key(condition)).or_default().push_back(condition));
    let mut spec = sent.clone();
    for condition in spec.rules.iter_mut().flat_map(|rule| &mut rule.when) {
        if let Some(exact) = known.get_mut(&key(condition)).and_then(|alike| alike.pop_front()) {
            *condition = exact.clone();
        }
    }
    spec
}

/// The file as it is at the moment of an edit.
fn reread(document: &Document) -> ConfigFile {
    ConfigFile::parse("config.toml".as_ref(), Layer::User, document.to_string())
}

pub fn written_in(document: &Document, name: &str) -> Result<ProfileSpec, EditError> {
    written(&reread(document), name)
}

fn written(file: &ConfigFile, name: &str) -> Result<ProfileSpec, EditError> {
    match (&file.fault, file.profiles.get(name)) {
        (Some(problem), _) | (_, Some(Err(problem))) => Err(EditError::Broken(problem.clone())),
        (None, found) => {
            Ok(found.and_then(|found| found.as_ref().ok()).map(|(spec, _)| spec.clone()).unwrap_or_default())
        }
    }
}

impl Command {
    fn tool_node(&self, profile: &Profile, route: &Route) -> ToolNode {
        let (policy, (level, source)) = (route.compile_policy(profile), profile.level_of(&route.id));
        let definition = route.get_effective_definition();
        let description: String =
            definition.and_then(|definition| definition.object()?.parse("description")).unwrap_or_default();
        ToolNode {
            id: route.id.to_string(),
            name: route.id[postern_policy::server_of(&route.id).len() + 1..].to_owned(),
            summary: self
                .service
                .redactor
                .get_mask()
                .apply_to_start(description.trim(), SUMMARY_LENGTH)
                .into_owned(),
            read_only: route.read_only(),
            level,
            source,
            access: policy.get_default_decision().verdict,
            hidden: policy.is_hidden(),
            rules: policy.rule_count(),
            unreviewed: route.get_change().is_some(),
        }
    }

    fn argument_info(&self, path: String, schema: &Value) -> ArgumentInfo {
        use TestKind::*;
        let item = schema.get("items").or(schema["anyOf"].get(0)).unwrap_or(schema);
        let kind = item["type"].as_str().or(item["type"][0].as_str()).unwrap_or("string");
        let description = self.service.redactor.redact(schema["description"].as_str().unwrap_or_default());
        let choices = item["enum"]
            .as_array()
            .cloned()
            .unwrap_or_else(|| if kind == "boolean" { vec![true.into(), false.into()] } else { Vec::new() });
        let likeliest = match ArgumentKind::from_name(&path) {
            _ if !choices.is_empty() => Equals,
            ArgumentKind::Url => Host,
            ArgumentKind::Path => Inside,
            ArgumentKind::Shell => Command,
            ArgumentKind::Sql => Sql,
            ArgumentKind::Other if item["format"] == "uri" => Host,
            ArgumentKind::Other if description.contains("SQL") => Sql,
            ArgumentKind::Other => Equals,
        };
        let mut tests = match kind {
            "string" => vec![Equals, OneOf, Glob, Regex, Inside, Host, Command, Sql],
            "number" | "integer" => vec![Range, Equals, OneOf],
            _ => vec![Equals],
        };
        tests.sort_by_key(|test| kind == "string" && *test != likeliest);
        ArgumentInfo { path, kind: kind.to_owned(), description, choices, tests }
    }
}
