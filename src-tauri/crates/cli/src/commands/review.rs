//! Trusting workspaces, and accepting changed tools.

use super::{Cli, exit};
use crate::arguments::Trust;
use crate::output::{self, count, print_line, prompted, table};
use postern_api::*;
use std::process::ExitCode;

pub(super) fn print_diff(lines: &[DiffLine]) {
    for line in lines {
        print_line(&format!("  {} {}", [' ', '+', '-', '…', '#'][line.kind as usize], line.text));
    }
}

fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

fn print_report(report: &TrustReport) {
    let WorkspaceSummary { root, state, archived, has_config } = &report.workspace;
    print_line(&format!("{root} is {}{}.", word(state), if *archived { " and archived" } else { "" }));
    if !report.notes_diff.is_empty() {
        print_line("\nPinned notes, which every run is given:");
        print_diff(&report.notes_diff);
    }
    if !has_config {
        return print_line("It has no config of its own. Trust lets your own servers run in it.");
    }
    for server in &report.servers {
        let (verb, replaces) = (
            if server.remote { "connects to" } else { "runs" },
            if server.replaces_user { ", in place of yours," } else { "" },
        );
        print_line(&format!("\nServer `{}`{replaces} {verb}: {}", server.name, one_line(&server.target)));
        server.details.iter().for_each(|detail| print_line(&format!("  {}", one_line(detail))));
        server.inherits.iter().for_each(|line| print_line(&format!("  inherits from your profile {line}")));
    }
    for (title, lines) in
        [("Hosts", &report.hosts), ("Secrets", &report.secrets), ("Permissions", &report.permissions)]
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
    {
        print_line(&format!("\n{title}:"));
        lines.iter().for_each(|line| print_line(&format!("  {}", one_line(line))));
    }
    let has_config_changes =
        report.diff.iter().any(|line| matches!(line.kind, DiffKind::Added | DiffKind::Removed));
    if *state == TrustState::Changed && has_config_changes {
        print_line("\nChanged since it was trusted:");
        print_diff(&report.diff);
    }
    report.problems.iter().for_each(|problem| print_line(&format!("✗ {problem}")));
}

impl Cli {
    pub(super) fn trust(&self, command: Option<Trust>, yes: bool) -> Result<ExitCode> {
        let root = |named: Option<String>| {
            named.map_or_else(|| self.client.send(ReadTrust {}).map(|report| report.workspace.root), Ok)
        };
        let archive = |named, archived, what| {
            self.client.send(ArchiveWorkspace { root: root(named)?, archived }).and_then(|()| self.done(what))
        };
        match command {
            None => self.give_trust(yes),
            Some(Trust::Status) => self.show(self.client.send(ReadTrust {})?, |report| print_report(&report)),
            Some(Trust::List) => {
                let decided = self
                    .client
                    .send(ListWorkspaces {})?
                    .into_iter()
                    .filter(|workspace| workspace.state != TrustState::Untrusted || workspace.archived);
                self.show(decided.collect::<Vec<_>>(), |all| {
                    table(
                        all.into_iter().map(|one| {
                            [one.root, word(one.state), if one.archived { "archived" } else { "" }.into()]
                        }),
                        "No workspace is trusted.",
                    );
                })
            }
            Some(Trust::Revoke { folder }) => {
                self.client.send(RevokeTrust { root: root(folder)? })?;
                self.show(serde_json::json!({"state": TrustState::Untrusted}), |_| {
                    print_line("Revoked. Its servers are stopped.")
                })
            }
            Some(Trust::Archive { folder }) => archive(folder, true, "Archived. Its calls are refused."),
            Some(Trust::Unarchive { folder }) => archive(folder, false, "Unarchived"),
        }
    }

    fn give_trust(&self, yes: bool) -> Result<ExitCode> {
        let report = self.client.send(ReadTrust {})?;
        if !self.json {
            print_report(&report);
        }
        if !yes && report.workspace.state != TrustState::Trusted {
            if !output::can_prompt() {
                return Err(Error::failed("nothing was trusted: confirm on a terminal, or pass --yes"));
            }
            if !prompted(cliclack::confirm("Trust it?").initial_value(false).interact())? {
                return exit(false);
            }
        } else if !yes {
            return self.show(report, |_| {});
        }
        self.client.send(TrustWorkspace { digest: report.digest })?;
        self.show(self.client.send(ReadTrust {})?, |_| print_line("\nTrusted."))
    }

    /// If changes are known, `--accept` takes just those: asking the server again could slip in more.
    pub(super) fn review(&self, name: String, accept: bool) -> Result<ExitCode> {
        let mut changes = self.client.send(ListChanges { name: name.clone() })?;
        if !accept || changes.is_empty() {
            self.client.send(DescribeServer { name: name.clone(), connect: true })?;
            changes = self.client.send(ListChanges { name: name.clone() })?;
        }
        if accept && !changes.is_empty() {
            self.client.send(AcceptChanges {
                name: name.clone(),
                digests: changes.iter().map(|change| change.digest.clone()).collect(),
            })?;
        }
        self.show(changes, |changes| {
            for change in &changes {
                print_line(&format!("{} is {}", change.id, word(change.kind)));
                print_diff(&change.diff);
            }
            print_line(&match (changes.len(), accept) {
                (0, _) => "Nothing to review.".into(),
                (number, true) => format!("Accepted {}.", count(number, "change")),
                (_, false) => format!("Accept with `postern mcp review {name} --accept`."),
            });
        })
    }
}
