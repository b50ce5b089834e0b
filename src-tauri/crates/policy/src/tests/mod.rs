mod conditions;
mod decisions;
mod destinations;
mod path_filter;
mod properties;
mod sensitive_paths;
mod server_access;
mod shell_rules;
mod sql;

use crate::{
    Arguments, Decision, Level, PathResolver, PinStatus, Profile, ProfileSpec, Rule, Subject, Verdict,
    is_key_file, normalize_path,
};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const TOOL: &str = "mcp.s.t";

/// A file system with the home `/home/me`, the workspace `/work`, and one symlink from `/work/link` to `/etc`.
/// Only the files in `exists` exist.
struct FakeResolver;

impl PathResolver for FakeResolver {
    fn resolve_directory(&self, directory: &str) -> Option<PathBuf> {
        self.resolve_likely_path(directory)
    }

    fn resolve_argument(&self, path: &str) -> Option<Vec<PathBuf>> {
        path.starts_with('/').then(|| Vec::from_iter(self.resolve_likely_path(path)))
    }

    fn resolve_likely_path(&self, path: &str) -> Option<PathBuf> {
        let path = normalize_path(&Path::new("/work").join(path.replacen("~/", "/home/me/", 1)));
        Some(path.strip_prefix("/work/link").map_or(path.clone(), |rest| Path::new("/etc").join(rest)))
    }

    fn exists(&self, path: &str) -> bool {
        ["prod.env", "my project/.env", "lib/a.js"].contains(&path)
    }

    fn uses_workspace_as_base(&self) -> bool {
        false
    }

    fn is_sensitive(&self, path: &str) -> bool {
        self.resolve_likely_path(path)
            .is_some_and(|path| is_key_file(&path) || path.starts_with("/home/me/.ssh"))
    }
}

fn create_proptest_config() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn create_rule(then: Verdict, conditions: Value) -> Rule {
    Rule { tool: TOOL.into(), then, when: serde_json::from_value(conditions).unwrap() }
}

fn create_profile(level: Level, rules: Vec<Rule>) -> Profile {
    Profile::new("p", ProfileSpec { level: Some(level), rules, ..ProfileSpec::default() }).unwrap()
}

fn decide_call(profile: &Profile, id: &str, read_only: bool, arguments: &Value) -> Decision {
    let subject = Subject { id, read_only, pin_status: PinStatus::Reviewed, schema: &Value::default };
    let policy = profile.for_tool(subject);
    let decision = policy.decide(&Arguments::parse(&arguments.to_string()).unwrap(), &FakeResolver);
    assert!(!policy.is_hidden() || decision.verdict == Verdict::Deny, "a hidden tool was not denied");
    assert!(!decision.causes.is_empty());
    decision
}

/// Returns whether an allow rule and a deny rule with `condition` match `arguments`.
fn match_rules(condition: &Value, arguments: &Value) -> (bool, bool) {
    let matches = |then| {
        let profile = create_profile(Level::Ask, vec![create_rule(then, json!([condition]))]);
        decide_call(&profile, TOOL, false, arguments).verdict == then
    };
    (matches(Verdict::Allow), matches(Verdict::Deny))
}

/// `ambiguous` values match every deny rule and no allow rule. The argument is `x` unless `condition` names one.
fn assert_condition(mut condition: Value, matching: Value, not_matching: Value, ambiguous: Value) {
    let name = condition["arg"].as_str().unwrap_or("x").to_owned();
    condition["arg"] = name.clone().into();
    for (values, expected) in
        [(matching, (true, true)), (not_matching, (false, false)), (ambiguous, (false, true))]
    {
        for value in values.as_array().unwrap() {
            assert_eq!(match_rules(&condition, &json!({&name: value})), expected, "{condition} on {value}");
        }
    }
}
