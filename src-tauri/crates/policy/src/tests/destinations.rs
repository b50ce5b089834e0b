use super::create_proptest_config;
use crate::ArgumentKind;
use crate::destination_detection::{DetectedDestination, detect_destination};
use crate::{Destination, parse_web_url};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

fn detect_host(name: &str, text: &str) -> Option<String> {
    detect_destination(name, ArgumentKind::from_name(name), text).map(|destination| match destination {
        DetectedDestination::Known(known) => known.to_string(),
        DetectedDestination::Ambiguous => "ambiguous".into(),
    })
}

#[test]
fn destinations_are_detected_in_every_notation() {
    for (name, text, expected) in [
        ("text", "https://x.example/a", "x.example"),
        ("text", " HTTPS://X.example:8443", "x.example"),
        ("text", "http://127.0.0.1:3000/", "127.0.0.1:3000"),
        ("text", "http: @x.example/?q=data", "ambiguous"),
        ("text", "http:x.example", "ambiguous"),
        ("text", "ht\ttp://x.example", "x.example"),
        ("text", "https://a.example\\@x.example", "ambiguous"),
        ("text", "git@x.example:a", "x.example"),
        ("text", "me@10.0.0.1:/srv", "10.0.0.1:22"),
        ("text", "jdbc:postgresql://x.example/db", "x.example"),
        ("text", "jdbc:sqlserver://x.example;databaseName=a", "x.example"),
        ("text", "jdbc:sqlserver://a.example;serverName=x.example", "ambiguous"),
        ("text", "jdbc:oracle:thin:@x.example:1521:db", "ambiguous"),
        ("text", "mongodb://x.example,a.example/db", "ambiguous"),
        ("text", "postgres://db/app", "db"),
        ("text", "git+https://x.example/a", "x.example"),
        ("text", "view-source:https://x.example", "x.example"),
        ("path", r"\\x.example\share", "x.example"),
        ("url", "x.example/a", "x.example"),
        ("url", "///x.example/a", "x.example"),
        ("url", r"/\x.example/a", "x.example"),
        ("url", "x.example:a/b.git", "x.example"),
        ("url", "git://server/a", "server"),
        ("url", "x.example", "x.example"),
        ("pageUrls", "//x.example/a", "x.example"),
        ("url", "localhost:3000/a", "localhost:3000"),
        ("url", "x.example:8080", "x.example"),
        ("host", "10.0.0.1", "10.0.0.1:443"),
        ("uri", "x.example/a", "x.example"),
    ] {
        assert_eq!(detect_host(name, text).as_deref(), Some(expected), "{name} = {text}");
    }
}

#[test]
fn other_text_is_not_a_destination() {
    for (name, text) in [
        ("query", "readme.md"),
        ("path", "docs.old/readme.md"),
        ("uri", "readme.md"),
        ("endpoint", "users.list"),
        ("url", "about:blank"),
        ("url", "/docs/a.html"),
        ("url", "./a.html"),
        ("url", "12"),
        ("url", "index.html"),
        ("text", "http: the protocol"),
        ("text", "Note: see me@x.example: it has more"),
        ("text", "me@x.example"),
        ("text", "package@1.2.3:latest"),
        ("text", "memo://notes"),
        ("text", "file:///srv/a"),
        ("text", r"C:\Users\me"),
        ("text", "12:30"),
    ] {
        assert_eq!(detect_host(name, text), None, "{name} = {text}");
    }
}

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn every_url_that_the_web_tools_accept_is_detected(
        prefix in select(vec!["", " ", "\t", "\u{1}", "\u{a0}"]),
        scheme in select(vec!["http:", "HTTPS:", "ht\ntp:"]),
        parts in vec(select(vec!["/", "//", "\\", " ", "@", "\t", ":", "x.example", "a.example", "?", "#", "80", "%2e"]), 0..7),
    ) {
        let text = format!("{prefix}{scheme}{}", parts.concat());
        if let Some(actual) = parse_web_url(&text).ok().as_ref().and_then(Destination::of) {
            let detected = detect_destination("text", ArgumentKind::from_name("text"), &text);
            let expected = [Some(DetectedDestination::Ambiguous), Some(DetectedDestination::Known(actual))];
            prop_assert!(expected.contains(&detected), "{:?} gave {:?}", text, detected);
        }
    }
}
