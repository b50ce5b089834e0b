use super::{FakeResolver, create_profile, create_rule};
use crate::{Level, PathFilter, Rule, Verdict};
use serde_json::{Value, json};
use std::path::Path;

fn create_filter(tool: &str, then: Verdict, mut condition: Value, requested_path: &str) -> PathFilter {
    condition["arg"] = "path".into();
    let rule = Rule { tool: tool.into(), ..create_rule(then, json!([condition])) };
    PathFilter::new(
        &create_profile(Level::Allow, vec![rule]),
        "search.text",
        Some(Path::new(requested_path)),
        &FakeResolver,
    )
}

#[test]
fn a_restricted_directory_is_excluded_however_the_rule_names_it() {
    for condition in [
        json!({"inside": "/work/private"}),
        json!({"glob": "private/**"}),
        json!({"glob": "/work/private/*"}),
        json!({"regex": "private/.*"}),
        json!({"inside": "/work/src", "not": true}),
        json!({"glob": "src/**", "not": true}),
    ] {
        for tool in ["*", "search.text", "fs.read"] {
            let filter = create_filter(tool, Verdict::Deny, condition.clone(), "/work");
            assert!(filter.excludes(Path::new("/work/private/a")), "{tool}: {condition}");
            assert!(!filter.excludes(Path::new("/work/src/$id.tsx")), "{tool}: {condition}");
        }
    }
}

#[test]
fn an_ask_rule_excludes_a_directory_unless_the_call_asked_for_it() {
    for (tool, requested_path, expected) in [
        ("*", "/work", true),
        ("*", "/work/private", false),
        ("fs.read", "/work/private", true),
        ("fs.write", "/work", false),
    ] {
        let filter = create_filter(tool, Verdict::Ask, json!({"inside": "/work/private"}), requested_path);
        assert_eq!(filter.excludes(Path::new("/work/private/a")), expected, "{tool} at {requested_path}");
    }
}
