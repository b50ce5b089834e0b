//! `make interop` runs the same cases against PostgreSQL.

use super::match_rules;
use serde_json::{Value, json};

#[test]
fn only_statements_that_read_in_every_dialect_are_read_only() {
    let cases: Value = serde_json::from_str(include_str!("sql_cases.json")).unwrap();
    let read_only = json!({"arg": "sql", "sql": "read-only"});
    let not_read_only = json!({"arg": "sql", "sql": "read-only", "not": true});
    for (list_name, expected) in
        [("read_only", true), ("read_only_other_dialects", true), ("not_read_only", false)]
    {
        for sql in cases[list_name].as_array().unwrap() {
            let (is_allowed, _) = match_rules(&read_only, &json!({"sql": sql}));
            let (_, is_denied) = match_rules(&not_read_only, &json!({"sql": sql}));
            assert_eq!((is_allowed, is_denied), (expected, !expected), "{sql}");
        }
    }
}

#[test]
fn a_value_that_is_not_sql_is_ambiguous() {
    for value in [json!(""), json!("selec 1"), json!(5)] {
        assert_eq!(
            match_rules(&json!({"arg": "sql", "sql": "read-only"}), &json!({"sql": value})),
            (false, true)
        );
    }
}
