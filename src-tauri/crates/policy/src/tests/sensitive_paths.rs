use super::{TOOL, create_profile, decide_call};
use crate::{Level, Verdict};
use serde_json::json;

#[test]
fn a_sensitive_path_in_any_path_like_argument_asks() {
    for arguments in [
        json!({"path": ".env"}),
        json!({"path": "my project/server.pem"}),
        json!({"paths": ["a.txt", "~/.ssh/id_ed25519"]}),
        json!({"edits": [{"file_path": "/home/me/.ssh/config"}]}),
        json!({"target": "config/.env.production"}),
        json!({"args": ["-n", ".env"]}),
        json!({"files": {".env": "A=1"}}),
        json!({"uri": "file:///srv/.env"}),
        json!({"text": "~/.ssh/config"}),
        json!({"path": " '.env' "}),
        json!({"revision": "HEAD~1:config/.env"}),
        json!({"revision": ":0:.env"}),
        json!({"path": "x\n/../.env"}),
        json!({"path": "a/b://../../.env"}),
        json!({"file_name": "server.key"}),
        json!({"src": "prod.env"}),
        json!({"args": ["--file=.env"]}),
        json!({"url": "view-source:file:///srv/id_rsa"}),
        json!({"command": "cat 'my project/.env'"}),
        json!({"command": "cat {.env,a}"}),
        json!({"command": "cat ~/.s*/id*"}),
        json!({"command": "cat .env"}),
        json!({"command": "cat '.e'nv | head"}),
        json!({"command": "cat .en*"}),
        json!({"command": "wc -l < .env"}),
        json!({"command": "echo $(cat ~/.ssh/config)"}),
        json!({"command": "node --env-file=.env a.js"}),
        json!({"command": "sh -c 'cat .env'"}),
        json!({"command": "cat .env 'unterminated"}),
    ] {
        let decision = decide_call(&create_profile(Level::Allow, Vec::new()), TOOL, true, &arguments);
        assert_eq!(decision.verdict, Verdict::Ask, "{arguments}");
        assert!(decision.names_sensitive_path && !decision.is_grantable(), "{arguments}");
    }
}

#[test]
fn templates_and_prose_do_not_ask() {
    for arguments in [
        json!({"path": ".env.example"}),
        json!({"path": "keys/id_rsa.pub"}),
        json!({"path": ".gitignore", "content": ".env"}),
        json!({"note": "Put the key in .env"}),
        json!({"query": ".env"}),
        json!({"pattern": "**/*.pem"}),
        json!({"name": "process.env"}),
        json!({"selector": ".modal.key", "field": ".data.key", "column": "id_rsa_key"}),
        json!({"q": ".env", "ignore": [".env", "*.pem"], "jsonpath": "$.config.env"}),
        json!({"command": "grep -rn process.env src --exclude=.env"}),
        json!({"command": "jq -r '.data.key' a.json"}),
        json!({"url": "https://x.example/.env"}),
        json!({"command": "git commit -m 'Ignore .env'"}),
        json!({"command": "echo .env >> .gitignore"}),
        json!({"command": "grep -r credentials src"}),
    ] {
        let decision = decide_call(&create_profile(Level::Allow, Vec::new()), TOOL, true, &arguments);
        assert_eq!(decision.verdict, Verdict::Allow, "{arguments}");
    }
}

#[test]
fn a_denied_call_is_still_marked_sensitive() {
    let decision =
        decide_call(&create_profile(Level::DenyWrites, Vec::new()), TOOL, false, &json!({"path": ".env"}));
    assert_eq!(decision.verdict, Verdict::Deny);
    assert!(decision.names_sensitive_path);
}
