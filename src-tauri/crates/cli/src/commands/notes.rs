use super::Cli;
use crate::arguments::Notes;
use crate::output::{self, print_line, table, truncate_cell};
use postern_api::*;
use std::process::ExitCode;

impl Cli {
    pub(super) fn notes(&self, command: Option<Notes>) -> Result<ExitCode> {
        match command.unwrap_or(Notes::List { words: Vec::new() }) {
            Notes::List { words } => {
                let Knowledge { folder, notes, problems, .. } =
                    self.client.send(ListNotes { text: words.join(" ") })?;
                problems.iter().for_each(|problem| output::print_error(&format!("✗ {problem}")));
                self.show(notes, |notes| {
                    let row = |Note { id, draft, .. }| {
                        let mark = [(draft.retired, "retired"), (draft.pinned, "pinned")]
                            .into_iter()
                            .find(|(is, _)| *is);
                        [id, draft.kind, mark.map_or("", |(_, mark)| mark).into(), draft.title]
                    };
                    table(
                        notes.into_iter().map(row),
                        &format!("No notes. They are Markdown files in {folder}."),
                    );
                })
            }
            Notes::Facts => self.show(self.client.send(ListFacts {})?, |facts| {
                let row = |fact: Fact| {
                    [
                        fact.id.to_string(),
                        fact.by,
                        if fact.stale { "stale".into() } else { fact.note.kind },
                        truncate_cell(&fact.text),
                    ]
                };
                table(facts.into_iter().map(row), "No facts are queued.");
            }),
            Notes::Keep { fact } => {
                let queued = self.client.send(ListFacts {})?.into_iter().find(|queued| queued.id == fact);
                let draft = queued.ok_or_else(|| Error::not_found(format!("there is no fact {fact}")))?.note;
                self.show(self.client.send(SaveNote { replaces: None, draft, fact: Some(fact) })?, |note| {
                    print_line(&format!("Kept as {}.md", note.id))
                })
            }
            Notes::Dismiss { fact } => self
                .client
                .send(DismissFact { id: fact, dismissed: true })
                .and_then(|()| self.done("Dismissed")),
        }
    }
}
