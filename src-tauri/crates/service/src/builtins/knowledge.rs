//! Reading a workspace's notes. Agents change them only through proposals.

use super::{Call, as_json};
use crate::knowledge::{self, NoteRepository};
use postern_api::Note;
use postern_store::run_blocking;
use postern_tools::{Group, Nothing, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const EXCERPT: usize = 400;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("list_types", "The types of this workspace's notes, with how many each has.", list_types),
        Tool::reads(
            "search",
            "Search what is known about this workspace: its facts, decisions and conventions.",
            search,
        ),
        Tool::reads("get", "One note in full.", get),
        Tool::reads("pinned", "The notes that the user wants every agent to know, in full.", pinned),
    ];
    Group { name: "knowledge", summary: "Read the workspace's notes", tools }
}

async fn read<T: Send + 'static>(
    call: &Call,
    read: impl FnOnce(NoteRepository) -> postern_api::Result<T> + Send + 'static,
) -> Result<T, String> {
    let repository = NoteRepository::of(&call.service.note_reviews, &*call.caller.get_routing_table().await)?;
    Ok(run_blocking(move || read(repository)).await?)
}

fn shown(Note { id, draft, .. }: &Note, most: usize) -> Value {
    let text = draft.text.trim();
    json!({"id": id, "title": draft.title, "type": draft.kind, "pinned": draft.pinned, "text": text[..postern_tools::find_cut_index(text, most)], "cut": text.len() > most})
}

async fn list_types(call: Call, _: Nothing) -> Outcome {
    as_json(call.service, &read(&call, |repository| Ok(knowledge::types(&repository.current()))).await?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchInput {
    /// Without it, every note.
    query: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    /// 10 unless given.
    limit: Option<usize>,
}

async fn search(call: Call, SearchInput { query, kind, limit }: SearchInput) -> Outcome {
    let found = read(&call, move |repository| {
        Ok(knowledge::search(repository.current(), &query.unwrap_or_default()))
    })
    .await?;
    let requested = found
        .iter()
        .filter(|note| kind.as_ref().is_none_or(|kind| kind.eq_ignore_ascii_case(&note.draft.kind)));
    as_json(
        call.service,
        &requested.take(limit.unwrap_or(10)).map(|note| shown(note, EXCERPT)).collect::<Vec<_>>(),
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetInput {
    id: String,
}

async fn get(call: Call, GetInput { id }: GetInput) -> Outcome {
    match read(&call, move |repository| repository.read(&id).map(|note| repository.apply_review(note)))
        .await?
    {
        note if note.draft.retired => Err(format!("the note `{}` is retired", note.id)),
        note => as_json(call.service, &shown(&note, usize::MAX)),
    }
}

async fn pinned(call: Call, _: Nothing) -> Outcome {
    let notes = read(&call, |repository| Ok(repository.current())).await?;
    as_json(
        call.service,
        &notes
            .iter()
            .filter(|note| note.draft.pinned)
            .map(|note| shown(note, usize::MAX))
            .collect::<Vec<_>>(),
    )
}
