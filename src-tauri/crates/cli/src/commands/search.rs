use super::Cli;
use crate::arguments::Tools;
use crate::output::{self, table, truncate_cell};
use postern_api::*;
use std::process::ExitCode;

impl Cli {
    pub(super) fn tools(&self, Tools::Search { words, limit, all }: Tools) -> Result<ExitCode> {
        let found =
            self.client.stream(SearchTools { words: words.join(" "), limit, all, wait: true }, |event| {
                match event {
                    Event::Preparing { stage: ModelStage::Downloading, done, total } => output::status_line(
                        &format!("Fetching the model: {} of {} MB", done / 1_000_000, total / 1_000_000),
                    ),
                    Event::Preparing { done, total, .. } => {
                        output::status_line(&format!("The model has read {done} of {total} tools"))
                    }
                    _ => {}
                }
            });
        output::status_line("");
        let ToolSearch { tools, note, .. } = found?;
        note.iter().for_each(|note| output::print_error(note));
        self.show(tools, |tools| {
            table(
                tools.into_iter().map(|tool| [tool.id, truncate_cell(&tool.description)]),
                "Nothing was found.",
            )
        })
    }
}
