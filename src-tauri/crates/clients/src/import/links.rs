//! The links behind "Install" buttons: Cursor's, VS Code's and Postern's own.

use super::{Found, Reading};
use crate::pattern;
use crate::syntax::Syntax;
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use serde_json::{Value, json};

impl Reading {
    pub(super) fn read_links(&mut self, text: &str) {
        let link = pattern!(
            r#"(?:cursor://[^/ \n]+/mcp/install|https://(?:www\.)?cursor\.com/(?:[a-z-]+/)?install-mcp|vscode(?:-insiders)?:(?://)?mcp/install|https://[a-z.]*vscode\.dev/redirect/mcp/install|postern://install/?)\?(\{.*\}|[^ \t\n<>"]+)"#
        );
        for found in link.captures_iter(text) {
            // In Markdown a link ends at a bracket that it did not open.
            let mut depth = 0;
            let closes = |c: char| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth < 0
            };
            let before = self.servers.len();
            match entry_in(
                found[1].split(closes).next().unwrap_or_default().trim_end_matches(['.', ',', ';', '`']),
            ) {
                Ok((name, entry)) => self.add(name.as_deref(), &entry, &[]),
                Err(reason) => self.refuse(format!("the link holds no server: {reason}")),
            }
            self.servers[before..].iter_mut().for_each(Found::withdraw_approvals);
        }
    }
}

fn entry_in(query: &str) -> Result<(Option<String>, Value), String> {
    // Not as a form: a plus is a plus.
    let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    if decode(query).starts_with('{') {
        return Ok((None, Syntax::Json.parse(&decode(query), 1)?));
    }
    let parameter = |name: &str| {
        query
            .split('&')
            .find_map(|pair| pair.trim_start_matches("amp;").strip_prefix(name)?.strip_prefix('='))
            .map(decode)
    };
    let entry = match parameter("config") {
        Some(config) if config.trim_start().starts_with('{') => Syntax::Json.parse(&config, 1)?,
        Some(config) => {
            let bytes = BASE64_STANDARD_NO_PAD
                .decode(config.trim_end_matches('=').replace('-', "+").replace('_', "/"));
            Syntax::Json.parse(
                &bytes
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok())
                    .ok_or("its `config` is cut short or damaged")?,
                1,
            )?
        }
        None => json!({"url": parameter("url"), "command": parameter("command")}),
    };
    let name = parameter("name");
    let wrapped = name
        .as_ref()
        .and_then(|name| entry.get(name))
        .filter(|inner| super::entry::is_entry(inner) && !super::entry::is_entry(&entry));
    Ok((name.clone(), wrapped.unwrap_or(&entry).clone()))
}
