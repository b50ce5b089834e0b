use super::{FakeResolver, TOOL, create_profile, create_rule, decide_call};
use crate::{Arguments, Cause, Decision, Level, PinStatus, Subject, Verdict};
use serde_json::{Value, json};

fn decide_under_ask_writes(read_only: bool, arguments: Value) -> Decision {
    decide_call(&create_profile(Level::AskWrites, Vec::new()), TOOL, read_only, &arguments)
}

#[test]
fn a_decision_lists_every_cause() {
    let rules = ["a", "b", "c"].map(|name| create_rule(Verdict::Ask, json!([{"arg": name, "equals": 1}])));
    let profile = create_profile(Level::Allow, rules.to_vec());
    let pin_status = PinStatus::Changed { digest: "d" };
    let policy = profile.for_tool(Subject { id: TOOL, read_only: true, pin_status, schema: &Value::default });
    let arguments =
        json!({"a": 1, "b": "1", "c": 2, "path": ".env", "urls": ["a.example", "b.example", "a.example"]});
    let decision = policy.decide(&Arguments::parse(&arguments.to_string()).unwrap(), &FakeResolver);
    let expected = [
        Cause::Rule { profile: "p".into(), rule: rules[0].clone().into(), is_certain: true },
        Cause::Rule { profile: "p".into(), rule: rules[1].clone().into(), is_certain: false },
        Cause::SensitivePath(".env".into()),
        Cause::ChangedTool { tool: TOOL.into(), digest: "d".into() },
        Cause::UngrantedHost(Some("a.example".into())),
        Cause::UngrantedHost(Some("b.example".into())),
    ];
    assert_eq!(&decision.causes[..], expected);
}

#[test]
fn an_approval_covers_only_the_causes_that_it_showed() {
    for read_only in [true, false] {
        let approved = decide_under_ask_writes(read_only, json!({"urls": ["a.example", "b.example"]}));
        assert!(approved.is_grantable());
        for (arguments, expected) in [
            (json!({"url": "https://b.example/other"}), true),
            (json!({"urls": ["a.example", "c.example"]}), false),
            (json!({"url": "a.example", "path": "~/.ssh/config"}), false),
        ] {
            assert_eq!(
                approved.covers(&decide_under_ask_writes(read_only, arguments.clone())),
                expected,
                "{arguments}"
            );
        }
    }
}

#[test]
fn causes_that_cannot_be_shown_cannot_be_granted() {
    let urls: Vec<String> = (0..21).map(|index| format!("https://{index}.example")).collect();
    assert!(!decide_under_ask_writes(true, json!({"urls": urls})).is_grantable());
    assert!(!decide_under_ask_writes(true, json!({"url": "http: @x.example"})).is_grantable());
}

#[test]
fn only_a_cheap_evaluation_counts_as_bounded() {
    let rules = (0..100)
        .map(|index| create_rule(Verdict::Deny, json!([{"arg": "x", "glob": format!("*.ext{index}")}])));
    let large_regex = create_rule(Verdict::Deny, json!([{"arg": "y", "regex": r"large\w{1,50}"}]));
    let profile = create_profile(Level::Allow, rules.chain([large_regex]).collect());
    let policy = profile.for_tool(Subject {
        id: TOOL,
        read_only: true,
        pin_status: PinStatus::Reviewed,
        schema: &Value::default,
    });
    let is_bounded =
        |arguments: Value| policy.has_bounded_cost(&Arguments::parse(&arguments.to_string()).unwrap());
    assert!(!is_bounded(json!({"x": "a", "y": "a"})), "the patterns are not compiled yet");

    policy.decide(&Arguments::parse("{}").unwrap(), &FakeResolver);
    assert!(is_bounded(json!({"x": "a", "y": "a"})));
    assert!(!is_bounded(json!({"x": vec!["a"; 300], "y": "a"})));
    assert!(!is_bounded(json!({"x": "a", "y": "large"})));
    assert!(!is_bounded(json!({"x": "a", "y": "a", "command": "ls"})));
}
