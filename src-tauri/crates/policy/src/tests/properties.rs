use super::{create_proptest_config, decide_call};
use crate::{Condition, Level, Profile, ProfileSpec, Rule, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

const TOOLS: [&str; 3] = ["mcp.a.get", "mcp.a.put", "mcp.b.get"];

fn generate_condition() -> impl Strategy<Value = Condition> {
    let tests = vec![
        json!({"equals": "x"}),
        json!({"one_of": [1, "git status"]}),
        json!({"glob": "/w/*"}),
        json!({"min": 1, "max": 3}),
        json!({"inside": "/w"}),
        json!({"host": ["x.com"]}),
        json!({"command": "git"}),
        json!({"sql": "read-only"}),
    ];
    (select(tests), select(vec!["p", "q"]), any::<bool>()).prop_map(|(mut test, arg, not)| {
        (test["arg"], test["not"]) = (arg.into(), not.into());
        serde_json::from_value(test).unwrap()
    })
}

fn generate_rule(verdicts: &'static [Verdict]) -> impl Strategy<Value = Rule> {
    let tools = [&TOOLS[..], &["*", "mcp.a.*", "*.get"]].concat();
    (select(tools), select(verdicts), vec(generate_condition(), 0..3)).prop_map(|(tool, then, when)| Rule {
        tool: tool.into(),
        then,
        when,
    })
}

pub fn generate_spec() -> impl Strategy<Value = ProfileSpec> {
    let level = || select(vec![Level::Allow, Level::AskWrites, Level::DenyWrites, Level::Ask, Level::Deny]);
    let levels = vec((select(vec!["mcp.a", "mcp.a.get", "mcp.b.get"]).prop_map(String::from), level()), 0..3);
    (
        proptest::option::of(level()),
        levels,
        vec(generate_rule(&[Verdict::Allow, Verdict::Ask, Verdict::Deny]), 0..6),
    )
        .prop_map(|(level, levels, rules)| ProfileSpec {
            level,
            levels: levels.into_iter().collect(),
            rules,
            ..ProfileSpec::default()
        })
}

pub fn generate_calls() -> impl Strategy<Value = Vec<(&'static str, bool, Value)>> {
    let values = json!([
        "x",
        1,
        7,
        "/w/a",
        "/w2",
        "https://x.com",
        "https://y.com",
        "git status",
        "git log; rm x",
        "select 1",
        [],
        [1, 7],
        null
    ]);
    let member = (select(vec!["p", "q", "r"]), select(values.as_array().unwrap().clone()));
    vec((select(&TOOLS[..]), any::<bool>(), vec(member, 0..4).prop_map(Value::from_iter)), 8)
}

fn get_verdicts(profile: Result<Profile, String>, calls: &[(&str, bool, Value)]) -> Vec<Verdict> {
    let profile = profile.unwrap();
    calls
        .iter()
        .map(|(id, read_only, arguments)| decide_call(&profile, id, *read_only, arguments).verdict)
        .collect()
}

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn the_order_of_rules_never_matters((spec, rules) in generate_spec().prop_flat_map(|spec| (Just(spec.clone()), Just(spec.rules).prop_shuffle())), calls in generate_calls()) {
        let shuffled = ProfileSpec { rules, ..spec.clone() };
        prop_assert_eq!(get_verdicts(Profile::new("p", spec), &calls), get_verdicts(Profile::new("p", shuffled), &calls));
    }

    /// Where the level denies, an exact ask rule opens a tool to asking. It never allows.
    #[test]
    fn a_deny_or_ask_rule_never_allows_more(spec in generate_spec(), added in generate_rule(&[Verdict::Ask, Verdict::Deny]), calls in generate_calls()) {
        let stricter = ProfileSpec { rules: [spec.rules.clone(), vec![added.clone()]].concat(), ..spec.clone() };
        for (before, after) in get_verdicts(Profile::new("p", spec), &calls).into_iter().zip(get_verdicts(Profile::new("p", stricter), &calls)) {
            prop_assert!(after >= before.min(added.then), "{before} became {after}");
        }
    }

    #[test]
    fn a_workspace_lifts_no_deny_and_no_written_ask(user in generate_spec(), workspace in generate_spec(), calls in generate_calls()) {
        let layered = get_verdicts(Profile::layered("default", Some(&user), Some(&workspace)).unwrap(), &calls);
        for (own, layered) in get_verdicts(Profile::new("default", user.clone()), &calls).into_iter().zip(layered) {
            prop_assert!(layered >= own || (own == Verdict::Ask && user.level.is_none()), "{own} became {layered}");
        }
    }
}
