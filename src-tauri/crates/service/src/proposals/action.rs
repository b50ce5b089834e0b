//! What a proposal would do, and the `@ref:ID` by which it names what an earlier one makes.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const REFERENCE: &str = "@ref:";

#[derive(Clone, Serialize, Deserialize)]
pub struct Action {
    pub kind: Kind,
    pub verb: Verb,
    pub name: String,
    /// Only those that were given.
    pub keys: Value,
    /// Its author's, for a note or a task.
    pub workspace: Option<String>,
    pub zone: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Server,
    Profile,
    Agent,
    Skill,
    Note,
    /// Its name is its title.
    Task,
    /// Their name is a task's number, or a reference to the proposal that makes the task.
    Comment,
    Schedule,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Create,
    Update,
}

impl Action {
    pub fn target(&self) -> String {
        format!("{} {}", postern_api::word(self.kind), self.name)
    }

    pub fn title(&self) -> String {
        let task = if self.name.starts_with(REFERENCE) {
            "the new task".into()
        } else {
            format!("task {}", self.name)
        };
        match (self.kind, self.verb) {
            (Kind::Comment, _) => format!("Comment on {task}"),
            (Kind::Schedule, _) => format!("Change the schedule of {task}"),
            (Kind::Note, _) if self.keys["retired"] == true => format!("Retire the {}", self.target()),
            (_, Verb::Create) => format!("Add the {}", self.target()),
            (_, Verb::Update) => format!("Change the {}", self.target()),
        }
    }

    /// Nothing of `earlier` would be left once this is applied.
    pub fn replaces(&self, earlier: &Self) -> bool {
        fn covers(new: &Value, old: &Value) -> bool {
            old.as_object().into_iter().flatten().all(|(key, old)| match &new[key] {
                new if key.starts_with("add_") => new == old,
                new => !new.is_null() && covers(new, old),
            })
        }
        self.kind != Kind::Comment
            && (self.kind, self.verb, &self.name) == (earlier.kind, earlier.verb, &earlier.name)
            && (self.verb == Verb::Create || covers(&self.keys, &earlier.keys))
    }

    /// Puts each reference's target in its place.
    pub fn resolve(&mut self, find: &mut dyn FnMut(&str) -> Result<Self, String>) -> Result<(), String> {
        self.name = resolve_text(&self.name, false, find)?;
        if matches!(self.kind, Kind::Skill | Kind::Note | Kind::Task | Kind::Comment)
            && self.keys["agent"].is_null()
        {
            // All their other keys are prose.
            return Ok(());
        }
        self.keys = resolve_value(self.keys.take(), self.kind == Kind::Profile, find)?;
        Ok(())
    }
}

type Find<'a> = &'a mut dyn FnMut(&str) -> Result<Action, String>;

/// A profile names a server by its id.
fn resolve_text(text: &str, wants_ids: bool, find: Find) -> Result<String, String> {
    let mut parts = text.split(REFERENCE);
    let mut resolved = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (id, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(part.len()));
        let target = find(id)?;
        let prefix =
            if wants_ids && target.kind == Kind::Server && resolved.is_empty() { "mcp." } else { "" };
        // A task has no number until it is made.
        let name = if target.kind == Kind::Task { format!("{REFERENCE}{id}") } else { target.name };
        resolved.extend([prefix, &name, rest]);
    }
    Ok(resolved)
}

fn resolve_value(value: Value, wants_ids: bool, find: Find) -> Result<Value, String> {
    Ok(match value {
        Value::String(text) => resolve_text(&text, wants_ids, find)?.into(),
        Value::Array(items) => {
            items.into_iter().map(|item| resolve_value(item, wants_ids, find)).collect::<Result<_, _>>()?
        }
        Value::Object(members) => {
            let member = |(key, value): (String, Value)| {
                Ok((resolve_text(&key, wants_ids, find)?, resolve_value(value, wants_ids, find)?))
            };
            members.into_iter().map(member).collect::<Result<Map<_, _>, String>>()?.into()
        }
        other => other,
    })
}
