//! The input is a line of JSON that is a condition, and then the text of the argument `a`.

use postern_policy::{
    Arguments, Condition, Level, PathResolver, PinStatus, Profile, ProfileSpec, Rule, Subject, Verdict,
    drafting, normalize_path,
};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Resolves paths lexically, with `/` as the workspace.
struct LexicalResolver;

impl PathResolver for LexicalResolver {
    fn resolve_directory(&self, directory: &str) -> Option<PathBuf> {
        Some(directory.into())
    }

    fn resolve_argument(&self, path: &str) -> Option<Vec<PathBuf>> {
        path.starts_with('/').then(|| vec![path.into()])
    }

    fn resolve_likely_path(&self, path: &str) -> Option<PathBuf> {
        Some(normalize_path(&Path::new("/").join(path)))
    }

    fn exists(&self, _path: &str) -> bool {
        false
    }

    fn uses_workspace_as_base(&self) -> bool {
        false
    }

    fn is_sensitive(&self, _path: &str) -> bool {
        false
    }
}

/// `None` if the condition is not valid.
fn matches(condition: &Condition, then: Verdict, arguments: &Arguments) -> Option<bool> {
    let rules = vec![Rule { tool: "mcp.s.t".into(), then, when: vec![condition.clone()] }];
    let profile =
        Profile::new("p", ProfileSpec { level: Some(Level::Ask), rules, ..ProfileSpec::default() }).ok()?;
    let tool =
        Subject { id: "mcp.s.t", read_only: false, pin_status: PinStatus::Reviewed, schema: &Value::default };
    Some(profile.for_tool(tool).decide(arguments, &LexicalResolver).verdict == then)
}

pub fn check(input: &[u8]) {
    let Some((condition, argument)) = str::from_utf8(input).ok().and_then(|text| text.split_once('\n'))
    else {
        return;
    };
    let Ok(condition) = serde_json::from_str::<Condition>(condition) else { return };
    let argument = serde_json::from_str(argument).unwrap_or_else(|_| Value::from(argument));
    let call = json!({"a": argument, "command": argument});
    let text = call.to_string();
    let Ok(arguments) = Arguments::parse(&text) else { return };

    // Doubt counts against the call: what a rule would allow, it would also deny, and its opposite does not allow.
    if matches(&condition, Verdict::Allow, &arguments) == Some(true) {
        assert_eq!(matches(&condition, Verdict::Deny, &arguments), Some(true));
        let opposite = Condition { not: Some(condition.not != Some(true)), ..condition };
        assert_eq!(matches(&opposite, Verdict::Allow, &arguments), Some(false));
    }
    drafting::common_conditions(&[call], None).iter().flatten().for_each(|drafted| drafted.check().unwrap());
}
