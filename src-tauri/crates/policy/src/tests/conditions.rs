//! For each condition: values that match, that do not, and that are ambiguous.

use super::{assert_condition, match_rules};
use crate::Condition;
use serde_json::json;

#[test]
fn equals_and_one_of() {
    assert_condition(
        json!({"equals": "main"}),
        json!(["main", ["main"]]),
        json!(["Main", "main ", "main\n", "maіn", ""]),
        json!([1, {"a": "main"}, ["main", "dev"]]),
    );
    assert_condition(json!({"one_of": [1, 2]}), json!([1, 2.0]), json!([3, 1.5, -1]), json!(["1", true]));
    assert_condition(
        json!({"equals": 9007199254740993_u64}),
        json!([9007199254740993_u64]),
        json!([9007199254740992_u64]),
        json!([9007199254740992.0]),
    );
}

#[test]
fn glob_and_regex() {
    assert_condition(
        json!({"glob": "src/*.rs"}),
        json!(["src/a.rs"]),
        json!(["xsrc/a.rs", "src/a.rsx", "src/a.rs\n"]),
        json!([5, "src/a/b.rs", "./src/a.rs", "/work/src/a.rs"]),
    );
    assert_condition(
        json!({"regex": "a|b+"}),
        json!(["a", "bb"]),
        json!(["ab", "xa", "a\n", "c\nb"]),
        json!([5]),
    );
}

#[test]
fn patterns_whose_start_is_not_fixed() {
    assert_condition(json!({"regex": "ab?c"}), json!(["ac", "abc"]), json!(["bc", ""]), json!([]));
    assert_condition(json!({"regex": "ab{0,2}"}), json!(["a", "abb"]), json!(["b"]), json!([]));
    assert_condition(json!({"regex": "(?i)ab"}), json!(["AB"]), json!(["b"]), json!([]));
    assert_condition(json!({"glob": "{a,b}/**"}), json!(["b/c/d"]), json!(["c/d"]), json!([]));
    assert_condition(
        json!({"glob": "/safe/**"}),
        json!(["/safe/a"]),
        json!(["/safer/a", "é"]),
        json!(["/x/../safe/a", "/safe/../a"]),
    );
}

#[test]
fn range() {
    assert_condition(
        json!({"min": 1, "max": 10}),
        json!([1, 10, 9.99, [2, 3]]),
        json!([0, 10.01, -5, 1e300]),
        json!(["5", [5, 11]]),
    );
}

#[test]
fn inside() {
    let fails = json!(["/srv/app2/a", "/srv/app.bak", "/srv", "/other/srv/app/a"]);
    assert_condition(
        json!({"inside": "/srv/app"}),
        json!(["/srv/app", "/srv/app/a/b"]),
        fails,
        json!(["a/b", 5, ["/srv/app/a", "/etc/a"]]),
    );
}

#[test]
fn host() {
    assert_condition(
        json!({"host": ["*.x.com", "docs.rs"]}),
        json!(["https://a.x.com/", "https://A.b.X.com:8443/p", "https://docs.rs./x", "http://user@docs.rs"]),
        json!([
            "https://x.com/",
            "https://evilx.com/",
            "https://a.x.com.evil.example/",
            "https://docs.rs@evil.example/",
            "https://evil.example/docs.rs",
            "https://evil.example#@docs.rs",
            "https://evil.example?.x.com",
            "https://dоcs.rs/",
            "https://a.docs.rs/",
        ]),
        json!([
            "docs.rs",
            "//docs.rs",
            "https://docs.rs\\@evil.example/",
            "https://a@b@docs.rs/",
            "https://docs\t.rs/",
            5
        ]),
    );
}

#[test]
fn missing_empty_and_look_alike_arguments() {
    let (plain, inverted) = (json!({"arg": "x", "equals": 1}), json!({"arg": "x", "equals": 1, "not": true}));
    assert_eq!(match_rules(&plain, &json!({})), (false, false));
    assert_eq!(match_rules(&inverted, &json!({})), (false, true));
    assert_eq!(match_rules(&inverted, &json!({"x": 2})), (true, true));
    assert_eq!(match_rules(&inverted, &json!({"x": "2"})), (false, true));
    assert!(!match_rules(&plain, &json!({"x": []})).0);
    assert_eq!(match_rules(&plain, &json!({"x": 1, "X": 2})), (false, true));
    assert_eq!(
        match_rules(&json!({"arg": "a.b", "equals": 1}), &json!({"a": [{"b": 1}, {"b": 2}]})),
        (false, true)
    );
}

#[test]
fn a_deny_glob_matches_any_interpretation_and_an_allow_glob_needs_all() {
    for (glob, matching, not_matching, ambiguous) in [
        ("rm *", json!(["rm a"]), json!(["rmdir a", "echo rm /a"]), json!(["rm -rf /home/me", "/bin/rm a"])),
        ("*.log", json!(["a.log"]), json!(["a.logs", "/srv/a.txt"]), json!(["/srv/a.log", "srv/a.log"])),
        (
            "/etc/**",
            json!(["/etc/passwd", "/etc/a/b"]),
            json!(["/etcetera/a", "/srv/etc.txt", "a.txt"]),
            json!(["//etc/passwd", "/./etc/passwd", "link/passwd", "/work/link/passwd", "etc/passwd"]),
        ),
        (
            "secrets/**",
            json!(["secrets/a"]),
            json!(["src/a", "secrets2/a"]),
            json!(["project/secrets/a", "./secrets/a", ".//secrets/a", "/work/secrets/a", "/srv/secrets/a"]),
        ),
        (
            "~/private/**",
            json!(["~/private/a"]),
            json!(["/home/me/public/a", "public/a"]),
            json!(["/home/me/private/a", "/home/me//private/a", "private/a"]),
        ),
        ("/home/me/private/*", json!(["/home/me/private/a"]), json!(["~/a"]), json!(["~/private/a"])),
        ("/work/**", json!(["/work/a"]), json!(["/srv/a"]), json!(["/work/link/passwd", "a"])),
        ("**/*.md", json!(["a.md", "docs/a.md", "/srv/a.md", "/work/a.md"]), json!(["a.txt"]), json!([])),
        ("/usr/lib/**", json!(["/usr/lib/a"]), json!(["lib/a.js"]), json!(["lib/missing.js"])),
        ("**/work/**", json!(["/work/a"]), json!(["lib/a.js"]), json!([])),
        ("secret*", json!(["secret1"]), json!(["/srv/a"]), json!(["/srv/secret1"])),
        ("feature/*", json!(["feature/a"]), json!(["main"]), json!(["feature/a/b"])),
        ("https://x.example/*/", json!(["https://x.example/a/"]), json!(["https://y.example/a/"]), json!([])),
    ] {
        assert_condition(json!({"arg": "path", "glob": glob}), matching, not_matching, ambiguous);
    }
}

#[test]
fn equals_and_regex_also_match_the_resolved_path() {
    for condition in [json!({"equals": "/etc/passwd"}), json!({"regex": "/etc/.*"})] {
        assert_condition(
            condition,
            json!(["/etc/passwd"]),
            json!(["/srv/passwd"]),
            json!(["//etc/passwd", "link/passwd"]),
        );
    }
}

#[test]
fn a_regex_for_absolute_paths_does_not_match_relative_ones() {
    assert_condition(json!({"regex": "/.*"}), json!(["/srv/a"]), json!(["lib/a.js"]), json!([]));
}

#[test]
fn a_regex_is_validated_without_being_compiled() {
    let check_regex = |regex: &str| Condition { regex: Some(regex.into()), ..Condition::on("x") }.check();
    assert_eq!(check_regex(r"\w{1,500}"), Ok(()));
    for invalid in ["a)|(b", "(", r"(\w{1,500}){1,500}"] {
        assert!(check_regex(invalid).is_err(), "{invalid}");
    }
}
