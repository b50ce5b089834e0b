//! Getting servers from elsewhere: `mcp import` and `mcp search`.

use super::{Cli, exit};
use crate::output::{self, count, print_error, print_line, table, truncate_cell};
use crate::wizard;
use postern_api::*;
use postern_clients::forms::Bundle;
use serde_json::json;
use std::path::Path;
use std::process::ExitCode;

impl Cli {
    pub(super) fn import(&self, file: Option<String>, dry_run: bool) -> Result<ExitCode> {
        let source = match file.as_deref() {
            None => Ok(ImportSource::Clients),
            Some("-") => postern_clients::read_text(std::io::stdin())
                .map(|text| ImportSource::Text { text, path: None })
                .map_err(|error| format!("cannot read standard input: {error}")),
            Some(path) if Bundle::has_extension(Path::new(path)) => return self.import_bundle(path, dry_run),
            Some(link)
                if (link.contains("install?") || link.contains("install-mcp?"))
                    && !Path::new(link).exists() =>
            {
                Ok(ImportSource::Text { text: link.to_owned(), path: None })
            }
            Some(path) => postern_clients::read_file(Path::new(path)).map(|text| ImportSource::Text {
                text,
                path: std::path::absolute(path).ok().map(|path| path.display().to_string()),
            }),
        };
        let mut report = match source {
            Ok(source) => self.client.send(ImportServers { source, only: None, shown: None, dry_run })?,
            Err(message) => ImportReport {
                read: Vec::new(),
                items: Vec::new(),
                problems: vec![ImportProblem { server: None, message, harmless: false }],
                profile: String::new(),
            },
        };
        if report.items.is_empty() && report.problems.is_empty() {
            report.problems.push(ImportProblem {
                server: None,
                message: "there are no servers in the clients on this machine".into(),
                harmless: false,
            });
        }
        let names: Vec<_> = report.items.iter().map(|item| json!({"name": item.name})).collect();
        let data = json!({"servers": if dry_run { &report.read } else { &names }, "problems": report.problems, "plan": report.items});
        self.show(data, |_| print_report(&report, dry_run)).and(exit(!report.items.is_empty()))
    }

    fn import_bundle(&self, path: &str, dry_run: bool) -> Result<ExitCode> {
        let source = FormSource::Bundle { path: path.to_owned() };
        if dry_run {
            return self.show(self.client.send(ReadForm { source })?, |form| {
                print_line(&format!("{} {} would run: {}", form.title, form.version, form.target))
            });
        }
        if output::can_prompt() {
            cliclack::intro("Add a bundle")?;
            return wizard::finish(self, wizard::fill_form(self, source)?);
        }
        let draft = self.client.send(FillForm { source, answers: Default::default() });
        let draft = draft.map_err(|error| {
            if error.field.is_some() {
                Error::failed(format!("{error}; run this on a terminal, or drop the bundle on the window"))
            } else {
                error
            }
        })?;
        let name = draft.name.clone();
        self.show(self.client.send(SaveServer { draft, replace: false })?, |saved| {
            print_line(&super::describe_saved(&name, &saved))
        })
    }

    pub(super) fn search_catalog(&self, words: String, limit: u32) -> Result<ExitCode> {
        let report = |event| {
            if let Event::Progress { done, .. } = event {
                output::status_line(&format!("Fetching the catalog: {done} servers"));
            }
        };
        let synced = self.client.stream(SyncCatalog { force: false }, report);
        output::status_line("");
        let page = self.client.send(SearchCatalog { words, limit })?;
        if let Err(error) = synced {
            print_error(&format!(
                "⚠ {error}\nThese are the built-in servers{}.",
                if page.size > 0 { " and those fetched earlier" } else { "" }
            ));
        }
        self.show(page.entries, |entries| {
            let any = !entries.is_empty();
            let row = |entry: CatalogEntry| {
                [
                    entry.name,
                    entry.version,
                    truncate_cell(&format!(
                        "{}{}",
                        if entry.deprecated { "(deprecated) " } else { "" },
                        entry.description
                    )),
                ]
            };
            table(entries.into_iter().map(row), "Nothing matches.");
            if any {
                print_line("\nAdd one with `postern mcp add NAME`.");
            }
        })
    }
}

fn print_report(report: &ImportReport, dry_run: bool) {
    for item in &report.items {
        let from = if item.sources.is_empty() {
            String::new()
        } else {
            format!(" (from {})", item.sources.join(", "))
        };
        print_line(&format!(
            "{} {}{from}: {}",
            if item.exists { '=' } else { '+' },
            item.name,
            if item.exists { "already in Postern" } else { &item.preview.target }
        ));
        let mut notes: Vec<String> = item
            .levels
            .iter()
            .map(|(id, level)| format!("{id} is {level} in profile `{}`", report.profile))
            .collect();
        if !item.exists {
            notes.extend((item.name != item.was_named).then(|| format!("was named `{}`", item.was_named)));
            notes.extend((item.options.enabled == Some(false)).then(|| "switched off".to_owned()));
            notes.extend(
                item.options.workspaces.iter().map(|folders| format!("only in {}", folders.join(", "))),
            );
            notes
                .extend(item.preview.secrets.iter().map(|name| format!("`{name}` goes to the secret store")));
            notes.extend(
                item.preview.reads_secrets.iter().map(|name| format!("gets your stored secret `{name}`")),
            );
            notes.extend(
                item.preview.unset_secrets.iter().map(|name| format!("needs `postern secrets set {name}`")),
            );
        }
        notes.iter().for_each(|note| print_line(&format!("    {note}")));
    }
    for problem in report.problems.iter().filter(|problem| !problem.harmless) {
        print_error(&format!(
            "✗ {}{}",
            problem.server.as_ref().map(|name| format!("{name}: ")).unwrap_or_default(),
            problem.message
        ));
    }
    let new = report.items.iter().filter(|item| !item.exists).count();
    match dry_run {
        _ if report.items.is_empty() => {}
        true => print_line(&format!("\n{} would be imported. Nothing was changed.", count(new, "server"))),
        false => print_line(&format!(
            "\nImported {}. Next: `postern clients connect NAME --remove-imported`.",
            count(new, "server")
        )),
    }
}
