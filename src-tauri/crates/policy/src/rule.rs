use crate::condition::{CompiledCondition, Condition};
use crate::{Cause, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;
use std::sync::Arc;
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Rule {
    /// A tool's id, in which `*` matches any run of characters.
    pub tool: String,
    pub then: Verdict,
    /// All must hold.
    pub when: Vec<Condition>,
}

impl Rule {
    pub fn covers(&self, id: &str) -> bool {
        fits(&self.tool, id)
    }

    /// The arguments that it tests and that a tool with this schema does not have.
    pub fn unknown_arguments(&self, schema: &Value) -> Vec<&str> {
        self.when
            .iter()
            .map(|condition| &*condition.arg)
            .filter(|path| crate::condition::find_property_schema(schema, path).is_none())
            .collect()
    }
}

/// `*` in the pattern matches any run of characters.
pub fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = pieces.next().and_then(|start| text.strip_prefix(start)) else { return false };
    let Some(end) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(end)
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.then, self.tool)?;
        for (index, condition) in self.when.iter().enumerate() {
            write!(f, " {} {condition}", if index == 0 { "when" } else { "and" })?;
        }
        Ok(())
    }
}

pub(crate) struct CompiledRule {
    pub source: Arc<Rule>,
    pub conditions: Vec<CompiledCondition>,
    profile: Arc<str>,
}

impl CompiledRule {
    pub fn new(rule: &Rule, profile: Arc<str>) -> Result<Self, String> {
        let conditions = rule.when.iter().map(CompiledCondition::new).collect::<Result<_, _>>()?;
        Ok(Self { source: Arc::new(rule.clone()), conditions, profile })
    }

    pub fn to_cause(&self, is_certain: bool) -> Cause {
        Cause::Rule { profile: self.profile.clone(), rule: self.source.clone(), is_certain }
    }
}
