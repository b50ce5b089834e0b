use super::{preview, replace, save_profile};
use crate::Layer;
use postern_policy::{Condition, Level, ProfileSpec, Rule, Verdict};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

const OTHERS: &str = "# Mine.\r\n[mcp_servers.a] # keep\r\ncommand = 'x'\r\n";

fn text() -> impl Strategy<Value = String> {
    vec(select(vec!["a", "é", " ", "\"", "'", "'''", "\\", "\n", "\r\n", "\t", "#", "=", "]", "."]), 0..5)
        .prop_map(|parts| parts.concat())
}

fn condition() -> impl Strategy<Value = Condition> {
    let test = prop_oneof![
        text().prop_map(|text| json!({"equals": text})),
        vec(text(), 1..3).prop_map(|texts| json!({"one_of": texts})),
        select(vec![
            json!({"equals": {"a": [1, true]}}),
            json!({"min": -1.5, "max": 9007199254740993_i64}),
            json!({"regex": "\\d+'"}),
            json!({"glob": "*.rs"}),
            json!({"inside": "~/a b"}),
            json!({"host": ["*.x.com"]}),
            json!({"command": "git status", "not": true}),
            json!({"sql": "read-only"}),
        ]),
    ];
    (test, text()).prop_map(|(mut test, arg)| {
        test["arg"] = format!("x{arg}").into();
        serde_json::from_value(test).unwrap()
    })
}

fn spec() -> impl Strategy<Value = ProfileSpec> {
    let level = || select(vec![Level::Allow, Level::AskWrites, Level::DenyWrites, Level::Ask, Level::Deny]);
    let tool = || text().prop_map(|name| format!("mcp.a.x{name}x"));
    let rule = (tool(), select(vec![Verdict::Allow, Verdict::Ask, Verdict::Deny]), vec(condition(), 0..3))
        .prop_map(|(tool, then, when)| Rule { tool, then, when });
    let list = |items: Vec<&'static str>| option::of(vec(select(items).prop_map(String::from), 0..3));
    let env = vec((select(vec!["A", "B"]).prop_map(String::from), text()), 0..3);
    (
        option::of(level()),
        list(vec!["mcp.a", "mcp.b"]),
        list(vec!["x.com", "*.y.com"]),
        env,
        option::of(select(vec![0.0, 1.5, 45.0])),
        vec((tool(), level()), 0..3),
        vec(rule, 0..4),
    )
        .prop_map(|(level, servers, hosts, env, ask_timeout, levels, rules)| ProfileSpec {
            level,
            servers,
            hosts,
            env: env.into_iter().collect(),
            ask_timeout,
            levels: levels.into_iter().collect(),
            rules,
            ..ProfileSpec::default()
        })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_saved_profile_reads_back_the_same(saves in vec((select(vec!["one", "two"]), spec()), 1..5)) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.toml");
        std::fs::write(&path, OTHERS).unwrap();
        let mut expected = std::collections::BTreeMap::new();
        for (name, spec) in saves {
            let edited = preview(&path, Layer::User, &|document| save_profile(document, name, &spec)).unwrap();
            prop_assert!(replace(&path, &edited.before.text, &edited.after.text).unwrap());
            let file = edited.after;
            expected.insert(name, spec);
            for (name, spec) in &expected {
                prop_assert_eq!(&file.profiles[*name].as_ref().unwrap().0, spec, "{}", file.text);
            }
            prop_assert!(file.text.starts_with(OTHERS));
        }
    }
}
