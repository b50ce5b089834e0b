//! The `oauth` key of a remote server's entry.

use crate::Problem;
use crate::reader::Table;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// As `redirect`: the browser returns through `postern://oauth/callback`.
pub const DEEP_LINK: &str = "deep-link";
const KEYS: [&str; 9] = [
    "client_id",
    "client_secret",
    "metadata_url",
    "scope",
    "redirect",
    "resource",
    "issuer",
    "assume_pkce",
    "params",
];

/// Sign-in settings. All are optional: what is left out is discovered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The https address of a client metadata document that the user hosts.
    pub metadata_url: Option<String>,
    pub scope: Option<String>,
    /// `deep-link`, or a loopback URL such as `http://localhost:8123/callback`.
    pub redirect: Option<String>,
    pub resource: Option<Resource>,
    /// The provider to accept although the server names another.
    pub issuer: Option<String>,
    /// Go on with a provider that does not say that it supports PKCE.
    pub assume_pkce: Option<bool>,
    /// Added to the address of the sign-in page.
    pub params: Option<IndexMap<String, String>>,
}

/// What tokens are asked for: another name than the server's own, or with `false` none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Resource {
    Sent(bool),
    Named(String),
}

pub(crate) fn read(entry: &Table) -> Result<Option<OAuth>, Problem> {
    if let Ok(flag) = entry.flag("oauth") {
        return Ok((flag == Some(true)).then(OAuth::default));
    }
    let Some(table) = entry.table("oauth")? else { return Ok(None) };
    table.allow_only(&KEYS)?;
    let checked = |key: &str, is_valid: &dyn Fn(&str) -> bool, expected: &str| match table.text(key)? {
        Some(text) if !is_valid(&text) => Err(table.problem_at(key, format!("must be {expected}"))),
        text => Ok(text),
    };
    let is_loopback = |url: url::Url| {
        url.scheme() == "http" && matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
    };
    let is_redirect = |text: &str| text == DEEP_LINK || url::Url::parse(text).is_ok_and(is_loopback);
    Ok(Some(OAuth {
        client_id: table.text("client_id")?,
        client_secret: table.text("client_secret")?,
        metadata_url: checked("metadata_url", &|text| text.starts_with("https://"), "an https address")?,
        scope: table
            .text("scope")
            .or_else(|_| table.texts("scope").map(|scopes| scopes.map(|scopes| scopes.join(" "))))?,
        redirect: checked(
            "redirect",
            &is_redirect,
            "\"deep-link\", or an address such as \"http://localhost:8123/callback\"",
        )?,
        resource: table.get("resource", "text in quotes, or false")?,
        issuer: table.text("issuer")?,
        assume_pkce: table.flag("assume_pkce")?,
        params: Some(table.text_map("params")?).filter(|params| !params.is_empty()),
    }))
}
