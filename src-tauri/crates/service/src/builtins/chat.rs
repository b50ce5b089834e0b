//! A run's own conversation, and the facts that it finds worth keeping.

use super::{Call, as_json};
use crate::chat::{facts, messages};
use crate::knowledge::DEFAULT_TYPE;
use postern_tools::{Group, Outcome, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const MAX_MESSAGE_COUNT: u32 = 200;
const MAX_FACT_COUNT: usize = 200;
const MAX_FACT_LENGTH: usize = 2 << 10;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("get_conversation", "The messages of this conversation, oldest first.", get_conversation),
        Tool::reads(
            "update_extraction_queue",
            "Queue facts about this workspace that are worth keeping, or mark queued ones as stale. The user turns them into notes. Gives the queue.",
            update_extraction_queue,
        ),
    ];
    Group { name: "chat", summary: "Read its own conversation, and queue facts worth keeping", tools }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConversationInput {
    /// How many of the last messages: 50 unless given.
    limit: Option<u32>,
    /// The id of a message, to read those before it.
    before: Option<u64>,
}

async fn get_conversation(call: Call, ConversationInput { limit, before }: ConversationInput) -> Outcome {
    let (id, limit) = (call.run()?.conversation, limit.unwrap_or(50).min(MAX_MESSAGE_COUNT));
    let page = call.service.chat.with(move |database| messages::page(database, id, before, limit)).await?;
    as_json(call.service, &json!({"id": id, "messages": messages::for_model(&page)}))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct QueueInput {
    add: Option<Vec<NewFact>>,
    /// The ids of queued facts that no longer hold.
    stale: Option<Vec<u64>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewFact {
    /// A sentence or two that stand by themselves.
    text: String,
    /// fact, decision, convention, how-to or pitfall.
    #[serde(rename = "type")]
    kind: Option<String>,
}

async fn update_extraction_queue(call: Call, QueueInput { add, stale }: QueueInput) -> Outcome {
    let (service, conversation, by) = (call.service, call.run()?.conversation, call.caller.client_name());
    let workspace = postern_store::path_to_string(call.caller.require_workspace()?);
    let tidy = |NewFact { text, kind }| {
        (
            service.redactor.redact(text.trim()),
            kind.map_or(DEFAULT_TYPE.into(), |kind| crate::knowledge::id_for(&kind)),
        )
    };
    let (mut add, stale): (indexmap::IndexMap<String, String>, _) =
        (add.into_iter().flatten().map(tidy).collect(), stale.unwrap_or_default());
    if add.keys().any(|text| text.is_empty() || text.len() > MAX_FACT_LENGTH) {
        return Err("a fact needs a text, of up to 2 KiB".into());
    }
    let update = move |database: &rusqlite::Connection| {
        let queued = facts::list(database, &workspace)?;
        add.retain(|text, _| queued.iter().all(|fact| fact.text != *text || fact.stale));
        if let Some(unknown) = stale.iter().find(|id| queued.iter().all(|fact| fact.id != **id)) {
            return Ok(Err(format!("there is no fact {unknown} in the queue")));
        }
        if !add.is_empty() && queued.len() + add.len() > MAX_FACT_COUNT {
            return Ok(Err(
                "the queue would be over its limit of 200 facts; the user has to go through it first".into(),
            ));
        }
        stale.iter().try_for_each(|id| facts::set(database, *id, "stale", true).map(drop))?;
        add.iter().try_for_each(|(text, kind)| facts::add(database, conversation, &by, text, kind))?;
        facts::list(database, &workspace).map(Ok)
    };
    let queue = service.chat.change(service, update).await??;
    let shown = queue
        .iter()
        .map(|fact| json!({"id": fact.id, "text": fact.text, "type": fact.note.kind, "stale": fact.stale}));
    as_json(call.service, &shown.collect::<Vec<_>>())
}
