//! What actions would make of the user's files, worked out in memory and then written all or not at all.

use super::action::{Action, Kind, Verb};
use crate::Shared;
use crate::knowledge::{self, NoteRepository};
use indexmap::IndexMap;
use postern_api::{DiffKind, Error, ErrorCode, Layer, ProposedChange, Result, Target, diff};
use postern_config::edit::{self, AGENTS, Document, EditError, PROFILES, SERVERS};
use postern_config::{ConfigFile, parse_url, read_text, sensitive, variables};
use postern_policy::{Destination, Hosts, Profile};
use postern_store::{Fingerprint, path_to_string};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub struct Plan {
    service: Shared,
    /// Each file's text now, and as it would be. A missing file is empty.
    files: IndexMap<PathBuf, (String, String)>,
    /// The changes to tasks.
    entries: Vec<ProposedChange>,
    pub cautions: Vec<String>,
    /// The workspace root, id and content of each note that applying the plan marks as reviewed.
    pub reviewed_notes: Vec<(PathBuf, String, postern_api::NoteDraft)>,
}

impl Plan {
    pub fn new(service: Shared) -> Self {
        Self {
            service,
            files: IndexMap::new(),
            entries: Vec::new(),
            cautions: Vec::new(),
            reviewed_notes: Vec::new(),
        }
    }

    /// Checks its target, as the actions before it leave it.
    pub fn add(
        &mut self,
        database: &rusqlite::Connection,
        action: &Action,
        earlier: &[super::store::Proposed],
    ) -> Result<()> {
        match action.kind {
            Kind::Note => self.change_note(action),
            Kind::Task | Kind::Comment | Kind::Schedule => {
                let (change, caution) = super::entries::preview(self.service, database, action, earlier)?;
                self.entries.extend(Some(change).filter(|change| !change.diff.is_empty()));
                self.cautions.extend(caution);
                self.check_agent(action)
            }
            Kind::Server => self.change_table(action, SERVERS),
            Kind::Profile => self.change_table(action, PROFILES),
            Kind::Agent => self.change_table(action, AGENTS),
            Kind::Skill => self.change_skill(action),
        }
    }

    fn text(&mut self, path: &Path) -> Result<&mut String> {
        if !self.files.contains_key(path) {
            let text = read_text(path).map_err(|problem| Error::from(&problem))?;
            self.files.insert(path.to_owned(), (text.clone(), text));
        }
        Ok(&mut self.files[path].1)
    }

    fn change_table(&mut self, action: &Action, group: edit::Group) -> Result<()> {
        let (path, Action { kind, name, keys, .. }) = (self.service.home.config(), action);
        let text = self.text(&path)?;
        let before = ConfigFile::parse(&path, Layer::User, text.clone());
        before.fault.as_ref().map_or(Ok(()), Err)?;
        let granted = Hosts::parse(&before.hosts).unwrap_or_default();
        let host = keys["url"]
            .as_str()
            .and_then(|url| Destination::of(&parse_url(url).ok()?))
            .filter(|host| !granted.grants(host));
        let change = |document: &mut Document| {
            let is_preset = *kind == Kind::Profile && Profile::PRESETS.contains(&&**name);
            let mut table = group.keys(document, name).ok().or(is_preset.then(|| json!({})));
            check_target(action, table.is_some())?;
            let other_kind: &[&str] = match (kind, keys.get("url"), keys.get("command")) {
                (Kind::Server, Some(_), None) => &["command", "args", "env", "cwd"],
                (Kind::Server, None, Some(_)) => &["url", "headers", "oauth"],
                _ => &[],
            };
            table.iter_mut().for_each(|table| other_kind.iter().for_each(|key| table[key] = Value::Null));
            patch(table.get_or_insert(json!({})), keys);
            group.save(document, name, &table.unwrap_or_default())?;
            host.iter().try_for_each(|host| edit::grant_host(document, &host.to_string()))
        };
        let after = edit::changed(before, &change)?.after;
        text.clone_from(&after.text);

        let (target, secrets) = match (kind, after.servers.get(name), after.agents.get(name)) {
            (Kind::Server, Some(Ok(server)), _) => (Some(server.target.clone()), server.target.secrets()),
            (Kind::Agent, _, Some(Ok(agent))) => {
                let key = agent.spec.api_key.iter().map(|key| ("key".to_owned(), key.clone()));
                let provider = agent.spec.base_url.clone().map(|url| Target::remote(url, key.collect()));
                if keys.get("base_url").is_some() && agent.spec.api_key.is_some() {
                    self.cautions.push(format!("The key of the {} goes to its new address", action.target()));
                }
                (agent.spec.program().or(provider), agent.spec.secrets())
            }
            _ => {
                self.cautions.extend(widenings(name, keys));
                (None, Vec::new())
            }
        };
        let variables: Vec<String> = target
            .clone()
            .iter_mut()
            .flat_map(Target::values_mut)
            .flat_map(|(_, value)| variables::names_in(value))
            .collect();
        self.cautions.extend(target.map(|target| {
            let verb = if target.is_remote() { "connects to" } else { "runs" };
            format!("The {} {verb}: {}", action.target(), sensitive::redacted_line(&target))
        }));
        self.cautions.extend(
            secrets.iter().map(|secret| format!("The {} gets your secret `{secret}`", action.target())),
        );
        let passed = variables.iter().filter(|name| *name != "prompt");
        self.cautions
            .extend(passed.map(|name| format!("The {} gets your variable `{name}`", action.target())));
        Ok(())
    }

    fn change_skill(&mut self, action: &Action) -> Result<()> {
        let Action { name, keys, .. } = action;
        if name.is_empty()
            || name.len() > 64
            || !name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
        {
            return Err(Error::invalid("a skill's name has up to 64 small letters, digits and `-`"));
        }
        let text = self.text(&self.service.home.path().join("skills").join(name).join("SKILL.md"))?;
        check_target(action, !text.is_empty())?;
        if action.verb == Verb::Create && (keys["description"].is_null() || keys["instructions"].is_null()) {
            return Err(Error::invalid("a new skill needs `description` and `instructions`"));
        }
        let head = [
            ("name", (action.verb == Verb::Create).then(|| json!(name))),
            ("description", keys.get("description").cloned()),
        ];
        let head: Vec<_> = head.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        *text = postern_tools::markdown::rewritten(text, &head, keys["instructions"].as_str());
        Ok(())
    }

    fn check_agent(&mut self, action: &Action) -> Result<()> {
        let (Some(agent), path) = (action.keys["agent"].as_str(), self.service.home.config()) else {
            return Ok(());
        };
        let user = ConfigFile::parse(&path, Layer::User, self.text(&path)?.clone());
        let workspace = action
            .workspace
            .as_ref()
            .and_then(|root| self.service.trust.get_workspace_config(root.as_ref()).trusted);
        match user.agents.contains_key(agent) || workspace.is_some_and(|file| file.agents.contains_key(agent))
        {
            true => Ok(()),
            false => Err(Error::not_found(format!("there is no agent `{agent}`"))),
        }
    }

    fn change_note(&mut self, action: &Action) -> Result<()> {
        let root = Path::new(
            action
                .workspace
                .as_deref()
                .ok_or_else(|| Error::invalid("notes belong to a workspace, and there is none"))?,
        );
        if self.service.trust.get_workspace_config(root).trusted.is_none() {
            return Err(knowledge::untrusted(root));
        }
        let reviewed = self.service.note_reviews.get_reviewed(root);
        let is_already_planned = self.reviewed_notes.iter().any(|(_, id, _)| *id == action.name);
        let text = self.text(&NoteRepository::in_trusted(root).path(&action.name)?)?;
        check_target(action, !text.is_empty())?;
        let previous = knowledge::parse(&action.name, text).map_err(Error::failed)?;
        // The proposal's diff does not show an earlier unreviewed change, so approving it does not review that.
        let was_reviewed =
            is_already_planned || !crate::note_reviews::needs_review(&reviewed, &action.name, &previous);
        let mut note = json!(previous);
        patch(&mut note, &action.keys);
        let note: postern_api::NoteDraft = serde_json::from_value(note)?;
        *text = knowledge::written(&action.name, text, &note)?;
        let saved_note = knowledge::parse(&action.name, text).map_err(Error::failed)?;
        if was_reviewed {
            self.reviewed_notes.push((root.to_owned(), action.name.clone(), saved_note));
        }
        self.cautions.extend((note.pinned && !note.retired).then(|| {
            format!("The {} is pinned, so every run in this workspace is given it", action.target())
        }));
        Ok(())
    }

    pub fn changes(&self) -> Vec<ProposedChange> {
        let change = |(path, (before, after)): (&PathBuf, &(String, String))| {
            let mut diff = diff::compare_lines(before, after);
            for line in &mut diff {
                // What is added is shown whole, since that is what the user agrees to.
                let text = if line.kind == DiffKind::Added {
                    line.text.clone()
                } else {
                    sensitive::redacted_text(&line.text)
                };
                line.text = self.service.redactor.redact(&text);
            }
            ProposedChange { target: path_to_string(path), diff }
        };
        self.files
            .iter()
            .filter(|(_, (before, after))| before != after)
            .map(change)
            .chain(self.entries.clone())
            .collect()
    }

    /// An edit elsewhere in a file leaves it as it is.
    pub fn digest(&self) -> String {
        let changes = self.changes();
        let changed =
            changes.iter().flat_map(|change| change.diff.iter().map(move |line| (&change.target, line)));
        Fingerprint::of(&(
            &self.cautions,
            changed
                .filter(|(_, line)| matches!(line.kind, DiffKind::Added | DiffKind::Removed))
                .collect::<Vec<_>>(),
        ))
        .to_hex()
    }

    pub fn write(&self) -> Result<()> {
        for (done, (path, (before, after))) in self.files.iter().enumerate() {
            let stale = || EditError::Stale(path_to_string(path));
            if let Err(error) =
                edit::replace(path, before, after).and_then(|written| written.then_some(()).ok_or_else(stale))
            {
                self.roll_back(done);
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// Undoes the first `count` files, where nobody has changed them since.
    pub fn roll_back(&self, count: usize) {
        for (path, (before, after)) in self.files.iter().take(count) {
            if edit::replace(path, after, before).is_ok_and(|undone| undone) && before.is_empty() {
                drop(std::fs::remove_file(path));
            }
        }
    }
}

fn widenings(profile: &str, keys: &Value) -> Vec<String> {
    let levels = keys["levels"].as_object().into_iter().flatten().map(|(id, level)| (id.as_str(), level));
    let rules = keys["add_rules"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|rule| (rule["tool"].as_str().unwrap_or_default(), &rule["then"]));
    let allowed = [("any tool", &keys["level"])]
        .into_iter()
        .chain(levels)
        .chain(rules)
        .filter(|(_, level)| *level == "allow");
    let reached =
        [("builtins", "built-in tools"), ("hosts", "hosts")].into_iter().filter_map(|(key, what)| {
            let named: Vec<&str> = keys[key].as_array()?.iter().filter_map(Value::as_str).collect();
            (!named.is_empty()).then(|| format!("The profile {profile} gets the {what} {}", named.join(", ")))
        });
    allowed
        .map(|(id, _)| format!("Under the profile {profile}, {id} can then run without asking"))
        .chain(reached)
        .collect()
}

fn check_target(action: &Action, exists: bool) -> Result<(), EditError> {
    match (action.verb, exists) {
        (Verb::Create, true) => Err(EditError::Exists(format!("the {}", action.target()))),
        (Verb::Update, false) => Err(EditError::Missing(
            action.target() + if action.kind == Kind::Note { "" } else { " among the user's own" },
        )),
        _ => Ok(()),
    }
}

/// Tables are merged, `add_KEY` adds to the list `KEY`, and all else is replaced.
fn patch(table: &mut Value, keys: &Value) {
    for (key, value) in keys.as_object().into_iter().flatten() {
        match (key.strip_prefix("add_"), value) {
            (Some(list), Value::Array(items)) => {
                let old = table[list].as_array().cloned().unwrap_or_default();
                table[list] =
                    old.iter().chain(items.iter().filter(|item| !old.contains(item))).cloned().collect();
            }
            (_, Value::Object(members)) if table[key].is_object() => {
                members.iter().for_each(|(name, value)| table[key][name] = value.clone())
            }
            _ => table[key] = value.clone(),
        }
    }
}

/// A proposal is stored and shown, and would end up in the config.
pub fn refuse_secrets(keys: &Value) -> Result<()> {
    let text = |key: &str| keys[key].as_str().unwrap_or_default().to_owned();
    let map = |key: &str| serde_json::from_value(keys[key].clone()).unwrap_or_default();
    let args = serde_json::from_value(keys["args"].clone()).unwrap_or_default();
    let mut found = Some(text("api_key"))
        .filter(|key| !key.is_empty() && !variables::has_variables(key))
        .map(|_| "api_key".to_owned());
    for mut target in [
        Target::Local { command: String::new(), args, env: map("env"), cwd: None },
        Target::remote(text("url") + &text("base_url"), map("headers")),
    ] {
        sensitive::replace(&mut target, &mut |label, _| found.insert(label.to_owned()).clone());
    }
    found.map_or(Ok(()), |label| {
        let reason = format!("the value of `{label}` looks like a secret; write ${{secret:NAME}} there, and the user gives it its value");
        Err(Error::new(ErrorCode::Invalid, reason))
    })
}
