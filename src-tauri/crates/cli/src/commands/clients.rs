use super::Cli;
use super::review::print_diff;
use crate::arguments::Clients;
use crate::output::{self, count, print_line, prompted, table};
use postern_api::*;
use std::process::ExitCode;

impl Cli {
    pub(super) fn clients(&self, command: Clients) -> Result<ExitCode> {
        match command {
            Clients::List => self.list_clients(),
            Clients::Connect { name, remove_imported, pre_approve, dry_run } => {
                self.connect_client(ConnectClient {
                    name,
                    profile: self.named_profile(),
                    remove_imported,
                    pre_approve,
                    dry_run,
                })
            }
            Clients::Disconnect { name, dry_run } => {
                let changes = self.client.send(DisconnectClient { name: name.clone(), dry_run })?;
                self.show(changes, |changes| {
                    self.print_changes(&name, &changes, dry_run, ["was not connected", "is disconnected"])
                })
            }
        }
    }

    fn list_clients(&self) -> Result<ExitCode> {
        self.show(self.client.send(ListClients {})?, |clients| {
            let row = |client: &ClientSummary| {
                let (icon, state) = match (&client.profile, client.installed) {
                    (Some(profile), _) => ('✓', format!("connected, profile {profile}")),
                    (None, true) => ('◌', "not connected".into()),
                    (None, false) => ('○', "not found".into()),
                };
                let ungated = if client.ungated.is_empty() {
                    String::new()
                } else {
                    format!("{} ungated", count(client.ungated.len(), "server"))
                };
                [
                    format!("{icon} {}", client.name),
                    state,
                    ungated,
                    client.last_call.map(|at| format!("last call {}", output::time(at))).unwrap_or_default(),
                ]
            };
            table(clients.iter().map(row), "");
            clients
                .iter()
                .filter_map(|client| Some(format!("\n⚠ {}: {}", client.name, client.problem.as_ref()?)))
                .for_each(|line| print_line(&line));
        })
    }

    fn summary_of(&self, name: &str) -> Option<ClientSummary> {
        self.client.send(ListClients {}).ok()?.into_iter().find(|client| client.name == name)
    }

    fn connect_client(&self, mut input: ConnectClient) -> Result<ExitCode> {
        let (name, dry_run) = (input.name.clone(), input.dry_run);
        if let Some(client) = input
            .pre_approve
            .then(|| self.summary_of(&name))
            .flatten()
            .filter(|client| !client.can_pre_approve)
        {
            output::print_error(&format!(
                "⚠ {} has no setting that approves a whole server, so it may ask too",
                client.title
            ));
        }
        if let Some(client) = self
            .summary_of(&name)
            .filter(|client| output::can_prompt() && !self.json && !dry_run && !client.connected)
        {
            let ask = |question: String| prompted(cliclack::confirm(question).initial_value(true).interact());
            let imported = client.ungated.iter().filter(|server| server.imported).count();
            input.remove_imported = input.remove_imported
                || (imported > 0
                    && ask(format!(
                        "Take the {} that Postern has out of {}, so that none goes around the gate?",
                        count(imported, "server"),
                        client.title
                    ))?);
            input.pre_approve = input.pre_approve
                || (client.can_pre_approve
                    && ask(format!(
                        "Leave the asking to Postern, so that {} does not ask too?",
                        client.title
                    ))?);
        }
        self.show(self.client.send(input)?, |changes| {
            self.print_changes(&name, &changes, dry_run, ["was connected already", "is connected"])
        })
    }

    fn print_changes(
        &self,
        name: &str,
        changes: &[FileChange],
        dry_run: bool,
        [unchanged, changed]: [&str; 2],
    ) {
        for change in changes {
            print_line(&change.file);
            print_diff(&change.diff);
            change.problem.iter().for_each(|problem| print_line(&format!("⚠ {problem}")));
        }
        let Some(client) = self.summary_of(name) else { return };
        print_line(&match () {
            () if changes.is_empty() => format!("{} {unchanged}.", client.title),
            () if dry_run => "Nothing was changed.".to_owned(),
            () => format!("{} {changed}. {}", client.title, client.advice),
        });
        if client.connected && !client.ungated.is_empty() {
            let names: Vec<&str> = client.ungated.iter().map(|server| &*server.name).collect();
            print_line(&format!(
                "⚠ It still reaches {} directly. Run `postern mcp import`, then connect with --remove-imported.",
                names.join(", ")
            ));
        }
    }
}
