//! The input is a file or a snippet to import.

use postern_clients::import::Reading;
use postern_config::edit::{rewrite, save_server};
use postern_config::variables::{Unresolved, Variables};
use postern_config::{ConfigFile, Layer, sensitive};

pub fn check(file: &[u8]) {
    let Ok(text) = postern_clients::read_text(file) else { return };
    let reading = Reading::of(&text);
    reading.describe();
    for draft in reading.servers.iter().map(|found| found.draft()) {
        // One bad entry would otherwise fail the import of all.
        draft.check().unwrap();
        sensitive::redacted_line(&draft.target);
        let (unset, set) = (|_: &str| None, |_: &str| Some(String::new()));
        for (_, value) in draft.target.clone().values_mut() {
            let expanded = Variables::new(Vec::new(), &unset, &set, None).expand(value);
            assert!(!matches!(expanded, Err(Unresolved::Syntax(_))), "{value}");
        }
        let saved = rewrite("", &|document| save_server(document, &draft)).unwrap();
        let config = ConfigFile::parse("config.toml".as_ref(), Layer::User, saved);
        assert_eq!(config.problems().next(), None, "{}", config.text);
        assert_eq!(config.servers[&draft.name].as_ref().unwrap().target, draft.target);
    }
}
