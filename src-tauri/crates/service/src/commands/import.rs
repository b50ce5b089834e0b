//! Servers from other tools' files.

use super::Command;
use super::entries::free_name;
use postern_api::*;
use postern_clients::CLIENTS;
use postern_clients::import::{Found, ImportedPermission, Reading, project_of};
use postern_config::edit::{self, Document, SERVERS};
use postern_config::{sensitive, variables};
use postern_gateway::suggestions;
use postern_store::run_blocking;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

/// Stands for a secret that has no value yet.
const UNSET: &str = "<unset>";
const MAX_SERVER_COUNT: usize = 1000;

/// The user's servers by what they really are, with stored secrets filled in.
#[derive(Default)]
pub struct Declared {
    by_identity: HashMap<String, Vec<ServerDraft>>,
    secrets: postern_credentials::SecretValues,
    is_locked: bool,
}

struct Planned {
    draft: ServerDraft,
    was_named: String,
    sources: Vec<String>,
    wishes: Vec<ImportedPermission>,
    exists: bool,
    in_project_file: bool,
}

impl Declared {
    /// The same for two entries that start or reach the same thing.
    fn identity(&self, target: &Target) -> String {
        let mut target = target.clone();
        for (_, value) in target.values_mut() {
            for (name, stored) in
                variables::secrets_in(value).iter().filter_map(|name| Some((name, self.secrets.get(name)?)))
            {
                *value = value.replace(&format!("${{secret:{name}}}"), &variables::escape(stored));
            }
            if !self.is_locked {
                variables::secrets_in(value)
                    .iter()
                    .for_each(|name| *value = value.replace(&format!("${{secret:{name}}}"), UNSET));
            }
        }
        sensitive::replace(&mut target, &mut |_, value| {
            if sensitive::is_placeholder(value) { UNSET } else { value }.to_owned()
        });
        match &mut target {
            Target::Local { command, args, .. } => {
                args.retain(|arg| command != "npx" || !matches!(arg.as_str(), "-y" | "--yes"))
            }
            Target::Remote { oauth, .. } => drop(oauth.take_if(|oauth| oauth.client_id.is_none())),
        }
        let mut identity = serde_json::json!(target);
        identity.sort_all_objects();
        identity.to_string()
    }

    fn find(&self, draft: &ServerDraft) -> Option<&ServerDraft> {
        let covers = |known: &&ServerDraft| match (&known.options.workspaces, &draft.options.workspaces) {
            (Some(known), requested) => requested
                .as_ref()
                .is_some_and(|requested| requested.iter().all(|folder| known.contains(folder))),
            (None, _) => true,
        };
        self.by_identity
            .get(&self.identity(&draft.target))?
            .iter()
            .filter(covers)
            .min_by_key(|known| known.name != draft.name)
    }

    pub fn has(&self, found: &Found) -> bool {
        self.find(&found.draft()).is_some()
    }
}

impl ImportCommands for Command {
    async fn import_servers(
        &self,
        ImportServers { source, only, shown, dry_run }: ImportServers,
    ) -> Result<ImportReport> {
        // The window has a person tick these. A file that was not named may have come with a clone.
        let skips_projects = source == ImportSource::Clients && only.is_none() && !self.caller.is_window;
        let mut readings = self.read_source(source).await?;
        let port =
            self.service.mcp_server.get_port().unwrap_or(self.service.config_files.get_settings().http_port);
        let is_own = |found: &Found| {
            ["127.0.0.1", "localhost"]
                .iter()
                .any(|host| found.target.line().contains(&format!("//{host}:{port}/mcp")))
        };
        readings.iter_mut().for_each(|(.., reading)| reading.servers.retain(|found| !is_own(found)));
        let (declared, routing_table) =
            (self.load_declared_servers().await, self.caller.get_routing_table().await);
        let mut planned =
            plan(&readings, &declared, routing_table.config.user.servers.keys().cloned().collect())?;
        planned.retain(|one| only.as_ref().is_none_or(|only| only.contains(&one.draft.name)));
        let skipped: Vec<_> = planned.extract_if(.., |one| skips_projects && one.in_project_file && !one.exists).map(|one| ImportProblem {
            server: Some(one.was_named),
            message: "it comes with this project, so it is left out; to take it, name its file: postern mcp import FILE".into(),
            harmless: false,
        }).collect();
        let profile = self.caller.profile.clone();
        let trusted = routing_table.profile.as_ref().map_err(Error::from);
        let trusted = if dry_run { trusted.ok() } else { Some(trusted?) };
        let usual = trusted.map_or(Level::AskWrites, |profile| profile.level());
        let written = routing_table
            .config
            .written_profile(&profile, Layer::User)
            .ok()
            .flatten()
            .map(|(spec, _)| spec.levels.clone())
            .unwrap_or_default();

        let (mut items, mut prepared, mut changes, mut taken) =
            (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
        for Planned { draft, was_named, sources, wishes, exists, in_project_file } in planned {
            let id = |tool: Option<String>| {
                tool.map_or(format!("mcp.{}", draft.name), |tool| format!("mcp.{}.{tool}", draft.name))
            };
            // A server that is here already keeps what the user has decided, and is opened no further.
            let keeps_tool_open = wishes.iter().any(|wish| wish.level.is_none());
            let is_news = |(id, level): &(String, Level)| {
                let now = trusted.map_or(usual, |profile| profile.level_of(id).0);
                !exists
                    || (!written.contains_key(id)
                        && (level.strictness() > now.strictness() || (keeps_tool_open && *level == now)))
            };
            let levels: Vec<(String, Level)> = Found::levels(&wishes, usual)
                .into_iter()
                .map(|(tool, level)| (id(tool), level))
                .filter(is_news)
                .collect();
            changes.extend(levels.iter().cloned().map(|(id, level)| match id.contains('*') {
                true => ProfileChange::AddRule {
                    rule: Rule { tool: id, then: level.verdict(false), when: Vec::new() },
                },
                false => ProfileChange::SetLevel { id, level },
            }));
            let one = self.prepare(draft, &mut taken).await?;
            let (preview, options) = (self.preview(&one)?, one.draft.options.clone());
            let (name, remote, levels) =
                (one.draft.name.clone(), one.draft.target.is_remote(), levels.into_iter().collect());
            let digest =
                postern_store::Fingerprint::of(&(&preview.target, &preview.details, &options, &levels))
                    .to_hex();
            if shown.as_ref().is_some_and(|shown| !shown.contains(&digest)) {
                return Err(Error::new(
                    ErrorCode::Stale,
                    format!("`{name}` has changed since it was shown; look at it once more"),
                ));
            }
            items.push(ImportItem {
                digest,
                name,
                was_named,
                sources,
                remote,
                preview,
                options,
                levels,
                exists,
                in_project_file,
            });
            prepared.extend((!exists).then_some(one));
        }

        if !dry_run && (!prepared.is_empty() || !changes.is_empty()) {
            let entries: Vec<_> = prepared.iter().map(|one| (one.draft.clone(), one.host.clone())).collect();
            let change = move |document: &mut Document| {
                for (draft, host) in &entries {
                    SERVERS.require_free(document, &draft.name)?;
                    edit::save_server(document, draft)?;
                    host.iter().try_for_each(|host| edit::grant_host(document, host))?;
                }
                if changes.is_empty() {
                    return Ok(());
                }
                let mut spec = super::profiles::written_in(document, &profile)?;
                changes.iter().for_each(|change| suggestions::apply(&profile, &mut spec, change));
                edit::save_profile(document, &profile, &spec)
            };
            self.commit(None, prepared, true, change).await?;
        }
        let problem = |(source, _, reading): &(String, bool, Reading)| {
            let from = |problem: ImportProblem| {
                if source.is_empty() {
                    problem
                } else {
                    ImportProblem { message: format!("{source}: {}", problem.message), ..problem }
                }
            };
            reading.problems.iter().cloned().map(from).collect::<Vec<_>>()
        };
        let mut problems: Vec<ImportProblem> = readings.iter().flat_map(problem).chain(skipped).collect();
        let mut seen = HashSet::new();
        problems.retain(|problem| seen.insert((problem.server.clone(), problem.message.clone())));
        let all = Reading::joined(readings.into_iter().map(|(.., reading)| reading));
        Ok(ImportReport {
            read: if dry_run && !self.caller.is_window { all.describe() } else { Vec::new() },
            items,
            problems,
            profile: self.caller.profile.clone(),
        })
    }
}

/// Merges what is the same, and keeps apart what only has the same name.
fn plan(
    readings: &[(String, bool, Reading)],
    declared: &Declared,
    mut names: HashSet<String>,
) -> Result<Vec<Planned>> {
    let (mut planned, mut by_identity) = (Vec::<Planned>::new(), HashMap::<String, Vec<usize>>::new());
    for (source, in_project_file, found) in readings
        .iter()
        .flat_map(|(source, flag, reading)| reading.servers.iter().map(move |found| (source, *flag, found)))
    {
        let mut draft = found.draft();
        // One client may have the same server twice on purpose, for two accounts.
        let twins = by_identity.entry(declared.identity(&draft.target)).or_default();
        let twin = twins
            .iter()
            .copied()
            .find(|at| planned[*at].was_named == found.name)
            .or_else(|| twins.iter().copied().find(|at| !planned[*at].sources.contains(source)));
        if let Some(twin) = twin.map(|at| &mut planned[at]) {
            twin.sources.extend((!twin.sources.contains(source)).then(|| source.clone()));
            twin.wishes.extend(found.wishes.iter().cloned());
            twin.in_project_file &= in_project_file;
            let (kept, more) = (&mut twin.draft.options, draft.options);
            kept.enabled = kept.enabled.and(more.enabled);
            kept.workspaces = kept.workspaces.take().zip(more.workspaces).map(|(kept, more)| {
                kept.into_iter().chain(more).collect::<BTreeSet<_>>().into_iter().collect()
            });
            continue;
        }
        let known = declared.find(&draft);
        draft.name = known
            .map_or_else(|| free_name(&draft.name, |name| names.contains(name)), |known| known.name.clone());
        names.insert(draft.name.clone());
        twins.push(planned.len());
        planned.push(Planned {
            draft,
            was_named: found.name.clone(),
            sources: vec![source.clone()],
            wishes: found.wishes.clone(),
            exists: known.is_some(),
            in_project_file,
        });
        if planned.len() > MAX_SERVER_COUNT {
            return Err(Error::failed("it is over the limit of 1,000 servers in one import"));
        }
    }
    planned.iter_mut().for_each(|one| one.sources.retain(|source| !source.is_empty()));
    Ok(planned)
}

impl Command {
    pub(super) async fn load_declared_servers(&self) -> Declared {
        let user = self.service.config_files.get_user_file();
        let entries = || user.servers.values().flatten();
        // With a locked keyring, an entry with a secret only fails to be recognised.
        let secrets = match entries().any(|entry| !entry.target.secrets().is_empty()) {
            true => self.service.secrets.decrypt_all(&self.caller.env).await.ok(),
            false => Some(Default::default()),
        };
        let mut declared = Declared {
            is_locked: secrets.is_none(),
            secrets: secrets.unwrap_or_default(),
            by_identity: HashMap::new(),
        };
        for entry in entries() {
            declared
                .by_identity
                .entry(declared.identity(&entry.target))
                .or_default()
                .push(ServerDraft::of(entry));
        }
        declared
    }

    /// Each with the client that it is from, and whether it is a project's file.
    async fn read_source(&self, source: ImportSource) -> Result<Vec<(String, bool, Reading)>> {
        let machine = if source == ImportSource::Clients { Some(self.machine().await) } else { None };
        let home = self.caller.get_home_directory().map(Path::to_owned);
        let of_text = move |text: &str, path: Option<&str>| {
            let (mut reading, project) =
                (Reading::of(text), path.and_then(|path| project_of(Path::new(path), home.as_deref())));
            project.iter().for_each(|root| reading.tie_to(root));
            if path.is_none() {
                reading.servers.iter_mut().for_each(Found::withdraw_approvals);
            }
            vec![(String::new(), project.is_some(), reading)]
        };
        run_blocking(move || match source {
            ImportSource::Text { text, path } => Ok(of_text(&text, path.as_deref())),
            ImportSource::File { path } => Ok(of_text(
                &postern_clients::read_file(Path::new(&path)).map_err(Error::failed)?,
                Some(&path),
            )),
            ImportSource::Clients => {
                let files = machine.iter().flat_map(|machine| {
                    CLIENTS.iter().flat_map(|client| {
                        client
                            .read(machine)
                            .into_iter()
                            .map(|(_, flag, reading)| (client.title.to_owned(), flag, reading))
                    })
                });
                Ok(files.collect())
            }
        })
        .await
    }
}
