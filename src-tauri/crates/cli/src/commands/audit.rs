use super::{Cli, exit};
use crate::arguments::{Audit, Filter};
use crate::output::{self, count, print_line, table, truncate_cell};
use postern_api::*;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

impl From<Filter> for CallFilter {
    fn from(Filter { server, tool, client, run, search, refused }: Filter) -> Self {
        Self {
            server,
            tool,
            client,
            run,
            text: search,
            outcome: refused.then_some(Outcome::Refused),
            ..Self::default()
        }
    }
}

impl Cli {
    pub(super) fn audit(&self, command: Audit) -> Result<ExitCode> {
        match command {
            Audit::List { limit, filter } => self.list_calls(limit, filter),
            Audit::Export { format, filter } => {
                self.export(if format == "csv" { ExportFormat::Csv } else { ExportFormat::Jsonl }, filter)
            }
        }
    }

    /// Only a profile or a workspace that was asked for by name narrows the calls.
    fn filter(&self, filter: Filter) -> CallFilter {
        let Scope { profile, workspace } = self.client.context.scope.clone();
        let real =
            |named: String| self.client.send(ReadTrust {}).map_or(named, |report| report.workspace.root);
        CallFilter { profile, workspace: workspace.map(real), ..filter.into() }
    }

    fn list_calls(&self, limit: u32, filter: Filter) -> Result<ExitCode> {
        let records = self.client.send(ListRecords { filter: self.filter(filter), before: None, limit })?;
        self.show(records.iter().map(CallRecord::flat).collect::<Vec<_>>(), |_| {
            let row = |record: &CallRecord| {
                let call = record.summary.clone();
                [
                    output::time(call.at),
                    call.client,
                    call.tool,
                    word(call.decision),
                    word(call.outcome),
                    truncate_cell(&call.preview),
                ]
            };
            table(records.iter().map(row), "No calls.");
        })
    }

    fn export(&self, format: ExportFormat, filter: Filter) -> Result<ExitCode> {
        let (mut out, mut written) = (std::io::stdout().lock(), Ok(()));
        self.client.stream(ExportCalls { filter: self.filter(filter), format }, |event| match event {
            Event::Text { text } if written.is_ok() => {
                written =
                    out.write_all(if out.is_terminal() { output::printable(&text) } else { text }.as_bytes())
            }
            Event::Progress { done, total } if !out.is_terminal() => output::progress(done, total),
            _ => {}
        })?;
        written.and(out.flush()).or_else(|error| {
            if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
        })?;
        exit(true)
    }

    pub(super) fn replay(&self, path: String) -> Result<ExitCode> {
        let text = std::fs::read_to_string(&path)
            .map_err(|error| Error::failed(format!("cannot read {path}: {error}")))?;
        let report = self.client.stream(ReplayFile { path, text }, |event| {
            if let Event::Progress { done, total } = event {
                output::progress(done, total);
            }
        })?;
        self.show(report, |report| {
            let row = |ReplayedCall { call, now }: ReplayedCall| {
                let now = now.map_or("unknown".into(), |now| now.decision.to_string());
                [
                    output::time(call.at),
                    call.tool,
                    format!("{} → {now}", call.decision),
                    truncate_cell(&call.preview),
                ]
            };
            table(report.calls.into_iter().map(row), "");
            print_line(&format!(
                "{}: {} decided differently, {} unknown (cut or masked)",
                count(report.total as usize, "call"),
                report.changed,
                report.unknown
            ));
        })
    }
}
