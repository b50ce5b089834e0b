//! The input is a value, and then a line for each of the variables A, B and C.

use indexmap::IndexMap;
use postern_config::variables::{Variables, escape, has_variables, secrets_in};
use std::cell::RefCell;

/// What the environment and the store hold must never be read as variables again.
const OUTSIDE: &str = "${secret:smuggled}";

pub fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let mut lines = text.split('\n');
    let value = lines.next().unwrap_or_default();
    let table: IndexMap<String, String> =
        ["A", "B", "C"].map(String::from).into_iter().zip(lines.map(String::from)).collect();
    let asked = RefCell::new(Vec::new());
    let secret = |name: &str| {
        asked.borrow_mut().push(name.to_owned());
        Some(OUTSIDE.to_owned())
    };
    let outer = |name: &str| name.starts_with(['A', 'H']).then(|| OUTSIDE.to_owned());
    let variables = Variables::new(vec![&table], &outer, &secret, Some("/srv/$A".as_ref()));

    if !value.starts_with('~') {
        assert_eq!(variables.expand(&escape(value)).ok().as_deref(), Some(value));
        assert!(!has_variables(&escape(value)));
    }
    drop(variables.expand(value));
    // A person is shown these before anything runs, so no other secret may be read.
    let named: Vec<String> = table.values().map(String::as_str).chain([value]).flat_map(secrets_in).collect();
    asked.take().iter().for_each(|name| assert!(named.contains(name), "{name}"));
}
