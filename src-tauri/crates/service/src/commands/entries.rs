//! Commands that change servers' entries in the config.

use super::Command;
use postern_api::*;
use postern_clients::import::Reading;
use postern_config::edit::{self, Document, EditError, SERVERS};
use postern_config::{Inherit, parse_url, sensitive, variables};
use postern_policy::{Destination, Hosts};
use postern_store::path_to_string;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

/// What saving a draft comes to.
pub struct Prepared {
    pub draft: ServerDraft,
    /// Names and values for the secret store.
    secrets: Vec<(String, String)>,
    pub host: Option<String>,
}

impl EntryCommands for Command {
    async fn read_server(&self, input: ReadServer) -> Result<ServerDraft> {
        let routing_table = self.caller.get_routing_table().await;
        let binding = routing_table.get_server(&input.name)?;
        match &binding.entry {
            Some(entry) => Ok(ServerDraft::of(entry)),
            None => Err(binding
                .get_declaration()
                .err()
                .unwrap_or_else(|| Error::failed("its entry cannot be read"))),
        }
    }

    async fn draft_server(&self, input: DraftServer) -> Result<ServerDraft> {
        // What the reader does not know for a server is still a command, here where one was asked for.
        let reading = Reading::of(&input.line);
        let is_one_line =
            !input.line.trim().replace("\\\n", "").contains(['\n', '{']) && !input.line.contains("install?");
        let mut draft = match (reading.servers.first(), reading.problems.first()) {
            (Some(found), _) => found.draft(),
            (None, Some(problem)) if reading.has_entries() || !is_one_line => {
                return Err(Error::invalid(&problem.message).in_field("command"));
            }
            (None, _) => ServerDraft::from_line(&input.line)?,
        };
        let routing_table = self.caller.get_routing_table().await;
        draft.name = free_name(&draft.name, |name| routing_table.get_server(name).is_ok());
        Ok(draft)
    }

    async fn preview_server(&self, input: PreviewServer) -> Result<ServerPreview> {
        self.preview(&self.prepare(self.anchored(input.draft), &mut BTreeSet::new()).await?)
    }

    async fn save_server(&self, input: SaveServer) -> Result<ServerPreview> {
        let prepared = self.prepare(self.anchored(input.draft), &mut BTreeSet::new()).await?;
        let (preview, draft, host) =
            (self.preview(&prepared)?, prepared.draft.clone(), prepared.host.clone());
        let root = self.root_of(draft.layer)?;
        let change = move |document: &mut Document| {
            if !input.replace {
                SERVERS.require_free(document, &draft.name)?;
            }
            edit::save_server(document, &draft)?;
            host.iter().try_for_each(|host| edit::grant_host(document, host))
        };
        self.commit(root, vec![prepared], !input.replace, change).await.map(|()| preview)
    }

    async fn remove_server(&self, input: RemoveServer) -> Result<UndoToken> {
        let root = self.root_of_server(&input.name).await?;
        self.remove_server_and_access(root, input.name).await
    }

    async fn undo(&self, input: Undo) -> Result<()> {
        self.service.undo.apply(self.service, input.token).await
    }

    async fn enable_server(&self, EnableServer { name, enabled }: EnableServer) -> Result<()> {
        let value = if enabled { Value::Null } else { json!(false) };
        self.edit_server(&name.clone(), move |document| SERVERS.set(document, &name, "enabled", &value)).await
    }

    async fn grant_host(&self, input: GrantHost) -> Result<()> {
        self.service
            .config_editor
            .edit(None, move |document| edit::grant_host(document, &input.host))
            .await
            .map(drop)
    }

    async fn allow_blocked_host(&self, input: AllowBlockedHost) -> Result<()> {
        let CallRecord { summary, arguments, .. } = self.service.audit.get_record(input.call).await?;
        let host = arguments.and_then(|arguments| {
            Some(serde_json::from_str::<Value>(&arguments.text).ok()?["host"].as_str()?.to_owned())
        });
        let owner = summary
            .tool
            .strip_suffix(postern_supervisor::BLOCKED_HOST_SUFFIX)
            .filter(|_| summary.guarded && summary.reason.starts_with("the host "));
        let (host, owner) =
            host.zip(owner).ok_or_else(|| Error::invalid("that call is not a blocked host"))?;
        let there = self.as_caller_of(&summary)?;
        match owner.trim_end_matches('.').strip_prefix("mcp.").map(str::to_owned) {
            Some(name) => {
                there
                    .edit_server(&name.clone(), move |document| {
                        SERVERS.add_to_list(document, &name, "hosts", &host)
                    })
                    .await
            }
            None => {
                there
                    .change_profile(ChangeProfile {
                        name: Some(summary.profile),
                        changes: vec![ProfileChange::GrantHost { host }],
                    })
                    .await
            }
        }
    }

    async fn pass_variable(&self, PassVariable { name, variable }: PassVariable) -> Result<()> {
        if self.read_server(ReadServer { name: name.clone() }).await?.options.inherit_env
            == Some(Inherit::All(true))
        {
            return Ok(());
        }
        self.edit_server(&name.clone(), move |document| {
            SERVERS.add_to_list(document, &name, "inherit_env", &variable)
        })
        .await
    }
}

impl Command {
    /// The workspace whose file holds this layer; `None` for the user's.
    pub(super) fn root_of(&self, layer: Layer) -> Result<Option<&Path>> {
        (layer == Layer::Workspace).then(|| self.caller.require_workspace()).transpose()
    }

    async fn root_of_server(&self, name: &str) -> Result<Option<&Path>> {
        let routing_table = self.caller.get_routing_table().await;
        match routing_table.get_server(name) {
            Ok(binding) => self.root_of(binding.layer),
            // One with `workspaces` is not seen from here, and can still be changed.
            Err(_) if routing_table.config.user.servers.contains_key(name) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn edit_server(
        &self,
        name: &str,
        change: impl Fn(&mut Document) -> Result<(), EditError> + Send + 'static,
    ) -> Result<()> {
        self.service.config_editor.edit(self.root_of_server(name).await?, change).await.map(drop)
    }

    /// No secret is stored for an entry that would be refused, and no entry refers to one that is not stored.
    pub(super) async fn commit(
        &self,
        root: Option<&Path>,
        entries: Vec<Prepared>,
        are_new: bool,
        change: impl Fn(&mut Document) -> Result<(), EditError> + Send + 'static,
    ) -> Result<()> {
        let (path, layer) = self.service.config_files.locate_file(root);
        self.service.config_files.wait_until_stable(root).await?;
        // A name that still has pins belonged to a server that was deleted in an editor, which left its permissions.
        let has_pins = |name: &String| are_new && self.service.pins.contains(&path_to_string(&path), name);
        let reused_names: Vec<String> =
            entries.iter().map(|entry| entry.draft.name.clone()).filter(has_pins).collect();
        let change = move |document: &mut Document| {
            for name in
                reused_names.iter().filter(|name| SERVERS.get(document, name).is_err()).collect::<Vec<_>>()
            {
                edit::revoke_server_access(document, name)?;
            }
            change(document)
        };
        edit::preview(&path, layer, &change)?;
        for Prepared { draft, secrets, .. } in entries {
            if let Some(path) = draft.bundle {
                let bundle = self.open_bundle(path).await?;
                if !draft
                    .target
                    .details()
                    .concat()
                    .contains(&variables::escape(&path_to_string(&bundle.folder)))
                {
                    return Err(Error::new(
                        ErrorCode::Stale,
                        "the bundle has changed since it was shown; open it again",
                    ));
                }
                postern_store::run_blocking(move || bundle.unpack().map_err(Error::failed)).await?;
            }
            if are_new {
                self.service.pins.remove(&path_to_string(&path), &draft.name).await?;
            }
            for (name, value) in secrets {
                self.service.secrets.set(&self.caller.env, name, value).await?;
            }
        }
        self.service.config_editor.edit(root, change).await.map(drop)
    }

    fn anchored(&self, mut draft: ServerDraft) -> ServerDraft {
        self.caller.folder.iter().for_each(|folder| draft.anchor(folder));
        draft
    }

    /// `given_out` has the names of secrets that other entries of the same change take.
    pub(super) async fn prepare(
        &self,
        mut draft: ServerDraft,
        given_out: &mut BTreeSet<String>,
    ) -> Result<Prepared> {
        draft.check()?;
        let routing_table = self.caller.get_routing_table().await;
        let host = match &draft.target {
            Target::Remote { url, .. } => {
                let outer = |name: &str| self.caller.variable(name);
                let url = variables::Variables::new(Vec::new(), &outer, &|_| Some("secret".into()), None)
                    .expand(url);
                url.ok().and_then(|url| Destination::of(&parse_url(&url).ok()?))
            }
            Target::Local { .. } => None,
        };
        let granted = Hosts::parse(&routing_table.config.user.hosts).unwrap_or_default();

        // A name that another entry refers to is taken, even if nothing is stored under it yet.
        let marks = self.service.secrets.get_versions();
        let users = self.secret_users(&routing_table);
        let mut secrets: Vec<(String, String)> = Vec::new();
        let (server, kept) = (draft.name.clone(), draft.target.secrets());
        let is_ours = |name: &str| {
            draft.layer == Layer::User
                && !kept.iter().any(|kept| kept == name)
                && users.get(name).is_some_and(|by| *by == [server.clone()])
        };
        let mut store = |label: &str, value: String| {
            let requested = secret_name(&server, label);
            let taken = |name: &str| {
                given_out.contains(name)
                    || ((marks.contains_key(name) || users.contains_key(name)) && !is_ours(name))
            };
            let name = free_name(&requested, taken);
            given_out.insert(name.clone());
            secrets.extend((!sensitive::is_placeholder(&value)).then(|| (name.clone(), value)));
            format!("${{secret:{name}}}")
        };
        for (label, value) in draft.secrets.take().unwrap_or_default() {
            let (given, own) = (format!("${{secret:{label}}}"), store(&label, value));
            draft.target.values_mut().into_iter().for_each(|(_, text)| *text = text.replace(&given, &own));
        }
        let escaped = draft.escaped == Some(true);
        sensitive::replace(&mut draft.target, &mut |label, value| {
            store(label, if escaped { value.replace("$$", "$") } else { value.to_owned() })
        });
        Ok(Prepared {
            draft,
            secrets,
            host: host.filter(|host| !granted.grants(host)).map(|host| host.to_string()),
        })
    }

    pub(super) fn preview(&self, Prepared { draft, secrets, host }: &Prepared) -> Result<ServerPreview> {
        let others: BTreeSet<String> = draft
            .target
            .secrets()
            .into_iter()
            .filter(|name| secrets.iter().all(|(own, _)| own != name))
            .collect();
        let (reads_secrets, unset_secrets) =
            others.into_iter().partition(|name| self.service.secrets.get_versions().contains_key(name));
        Ok(ServerPreview {
            reads_secrets,
            unset_secrets,
            details: draft.target.details(),
            target: draft.target.line(),
            secrets: secrets.iter().map(|(name, _)| name.clone()).collect(),
            host: host.clone(),
            file: path_to_string(&self.service.config_files.locate_file(self.root_of(draft.layer)?).0),
        })
    }
}

pub fn secret_name(owner: &str, label: &str) -> String {
    format!("{owner}-{label}").to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-")
}

pub fn free_name(requested: &str, taken: impl Fn(&str) -> bool) -> String {
    std::iter::once(requested.to_owned())
        .chain((2..).map(|number| format!("{requested}-{number}")))
        .find(|name| !taken(name))
        .unwrap_or_default()
}
