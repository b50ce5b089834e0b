//! Keeps the window's types equal to these. `UPDATE_TYPES=1 cargo test` writes them again.

use crate::{Error, Event, Replies, Request, Scope};
use std::collections::BTreeMap;
use std::path::Path;
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    found: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let text = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        if self.found.insert(T::ident(&self.config), text).is_none() {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_window_has_the_current_types() {
    let mut all = Declarations { config: Config::new().with_large_int("number"), found: BTreeMap::new() };
    all.visit::<Request>();
    all.visit::<Replies>();
    all.visit::<Event>();
    all.visit::<Error>();
    all.visit::<Scope>();
    let body = all.found.into_values().collect::<Vec<_>>().join("\n");
    let body: String = body.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    let expected =
        format!("// Generated from the `postern-api` crate by `make types`. Do not edit.\n\n{body}");

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/api/generated.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "run `make types`");
}
