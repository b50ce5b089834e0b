use super::{
    TOOL, assert_condition, create_profile, create_proptest_config, create_rule, decide_call, match_rules,
};
use crate::{Level, Verdict};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

#[test]
fn only_a_simple_line_with_the_exact_prefix_is_allowed() {
    assert_condition(
        json!({"command": "git status"}),
        json!([
            "git status",
            "git  status -s",
            "git 'status'",
            "git status && git status -s",
            "git status 2>&1",
            "git status 2>/dev/null"
        ]),
        json!(["git statusx", "git push", "gitk status", "echo git status", "echo 'a; git status'", "git"]),
        json!([
            "git status; rm x",
            "git status && rm x",
            "git status | sh",
            "git status & rm x",
            "git status\nrm x",
            "git status $(rm x)",
            "git status `rm x`",
            "git status \"$(rm x)\"",
            "git status > x",
            "git status <(rm x)",
            "(git status)",
            "A=1 git status",
            "/usr/bin/git status",
            "sudo git status",
            "git -C x status",
            "g\\it status",
            "git status 'open",
            "git\u{a0}status",
            "",
        ]),
    );
}

#[test]
fn options_match_in_any_order_and_spelling() {
    assert_condition(
        json!({"command": "rm -rf"}),
        json!(["rm -rf a"]),
        json!(["rm a", "rm -r a", "rm -f a", "rmdir -rf a", "grep -rf a", "echo rm -rf"]),
        json!([
            "rm -fr a",
            "rm -r -f a",
            "rm -Rf a",
            "rm -rvf a",
            "rm a -rf",
            "rm --recursive --force a",
            "rm --rec -f a",
            "rm $FLAGS a",
            "find . -exec rm -fr {} +",
            "sudo -u root rm -fr a",
        ]),
    );
    assert_condition(
        json!({"command": "git push --force"}),
        json!(["git push --force origin"]),
        json!(["git push", "git push --follow-tags", "git push --force-with-lease", "git fetch --force"]),
        json!(["git push -f", "git push origin main --force", "git -C a push -uf"]),
    );
}

#[test]
fn a_deny_rule_matches_only_lines_that_can_run_its_command() {
    assert_condition(
        json!({"command": "git push"}),
        json!(["git push"]),
        json!([
            "npm test 2>&1",
            "find . -name '*.rs' -exec wc -l {} +",
            "timeout 60 pytest tests/*.py",
            "time make \"A=b c\"",
            "env A=$B make",
            "git -C ~/project status",
            "~/bin/tool a",
            "command -v bash",
            "npm test \\\n  --watch",
            "CI=1 npm test",
            "time make",
            "npm test > out.txt",
            "echo $HOME",
            "(cd a && make)",
            "timeout 5 npm test",
            "git log push",
            "git commit -m \"$(cat message)\"",
            "for a in b c; do echo $a; done",
            "cat <<'EOF'\ngit push `x`\nEOF",
            "make # git push",
            "export A=1; make",
            "find . -name a",
        ]),
        json!([
            "git push > out.txt",
            "CI=1 git push",
            "time git push",
            "timeout -k 1 .5s git push",
            "time find . -exec git push {} +",
            "git \\\n push",
            "git pu\\\nsh",
            "flock a git push",
            "env A=1 nice git push",
            "echo $(git push)",
            "echo `git push`",
            "echo \"${A:-$(git push)}\"",
            "(git push)",
            "if true; then git push; fi",
            "f() { git push; }; f",
            "bash -c 'git push'",
            "echo git push | sh",
            "echo push | xargs git",
            "env -S 'git push'",
            "sudo -s",
            "sudo -u git git push",
            "$GIT push",
            "git $ACTION",
            "git > x push",
            "> x git push",
            "cat <<EOF\n`git push`\nEOF",
            "A=$(git push) make",
            "cat < <(git push)",
            "gi\\t push",
            "git {push,pull}",
            "git $'push'",
            "cat <<EOF | sh\ngit push\nEOF",
        ]),
    );
}

#[test]
fn an_inverted_allow_rule_needs_a_simple_line() {
    let condition = json!({"arg": "x", "command": "rm", "not": true});
    for (line, expected) in
        [("ls", true), ("rm a", false), ("ls > a", false), ("sudo ls", false), ("A=1 ls", false)]
    {
        assert_eq!(match_rules(&condition, &json!({"x": line})).0, expected, "{line}");
    }
}

#[test]
fn each_command_of_a_line_may_have_its_own_allow_rule() {
    let allow_command =
        |command| create_rule(Verdict::Allow, json!([{"arg": "command", "command": command}]));
    let allow_make_in_work = create_rule(
        Verdict::Allow,
        json!([{"arg": "command", "command": "make"}, {"arg": "cwd", "inside": "/work"}]),
    );
    let profile = create_profile(
        Level::Ask,
        vec![allow_command("git status"), allow_command("git diff"), allow_make_in_work],
    );
    for (line, cwd, expected) in [
        ("git status && git diff", "/srv", Verdict::Allow),
        ("git status; make | git diff", "/work", Verdict::Allow),
        ("git status; make", "/srv", Verdict::Ask),
        ("git status && git push", "/work", Verdict::Ask),
        ("git status && git diff > a", "/work", Verdict::Ask),
    ] {
        let decision = decide_call(&profile, TOOL, false, &json!({"command": line, "cwd": cwd}));
        assert_eq!(decision.verdict, expected, "{line} in {cwd}");
    }
}

#[test]
fn a_long_pipeline_is_evaluated() {
    let pipeline = "ls -l | ".repeat(3000);
    assert_condition(
        json!({"command": "ls"}),
        json!([format!("{pipeline}ls")]),
        json!([]),
        json!([format!("{pipeline}rm a")]),
    );
}

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn no_nesting_hides_a_denied_command(
        templates in proptest::collection::vec(
            select(vec!["ls; @", "@ && ls", "ls | @", "( @ )", "{ @; }", "echo $( @ )", "if true; then @; fi", "@ 2>&1", "ls\n@"]),
            0..4,
        ),
        command in select(vec!["rm -rf a", "rm -f -r a", "A=1 rm -fr a", "nice /bin/rm a -Rf"]),
    ) {
        let line = templates.iter().fold(command.to_owned(), |inner, template| template.replace('@', &inner));
        let (_, is_denied) = match_rules(&json!({"arg": "x", "command": "rm -rf"}), &json!({"x": line}));
        prop_assert!(is_denied, "{}", line);
    }
}
