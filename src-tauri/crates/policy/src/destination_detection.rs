//! Finds the network destination that a string argument names, in any form that a tool may accept.

use crate::argument_kind::has_suffix;
use crate::{ArgumentKind, Destination};
use std::net::Ipv4Addr;
use url::Url;

/// Covers nested schemes such as `jdbc:mysql:loadbalance:`.
const MAX_SCHEME_BYTES: usize = 64;
/// Schemes for which URL parsers find a host even without `//`.
const WEB_SCHEMES: [&str; 5] = ["http", "https", "ws", "wss", "ftp"];
/// Schemes whose authority is a host even if it has no dot, unlike that of `memo://notes`.
const NETWORK_SCHEMES: [&str; 18] = [
    "git",
    "postgres",
    "amqp",
    "amqps",
    "ftps",
    "ldap",
    "ldaps",
    "mariadb",
    "mongodb",
    "mysql",
    "postgresql",
    "redis",
    "rediss",
    "sftp",
    "smb",
    "sqlserver",
    "ssh",
    "telnet",
];
/// In an argument with such a name, a bare `example.com` is a host.
const HOST_SUFFIXES: [&str; 6] = ["url", "href", "host", "hostname", "domain", "website"];
/// A bare `index.html` or `README.md` is a file even there.
const DOCUMENT_EXTENSIONS: [&str; 8] = ["htm", "html", "json", "md", "pdf", "php", "png", "txt"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum DetectedDestination {
    Known(Destination),
    /// The text names a destination, but parsers would disagree about its host.
    Ambiguous,
}

/// The parser of the `web` tools. The policy detects a destination in every text that it accepts.
pub fn parse_web_url(text: &str) -> Result<Url, url::ParseError> {
    Url::parse(text.trim())
}

/// `name` is the key of the argument whose value is `text`, and `kind` is inferred from `name`.
pub(crate) fn detect_destination(name: &str, kind: ArgumentKind, text: &str) -> Option<DetectedDestination> {
    let text = text.trim_matches(|c: char| c <= ' ' || c.is_whitespace());
    detect_url(text).or_else(|| detect_scp_address(text)).or_else(|| detect_schemeless_url(name, kind, text))
}

fn detect_url(text: &str) -> Option<DetectedDestination> {
    // URL parsers skip tabs and line ends at any position.
    let significant_chars = || text.chars().filter(|c| !matches!(c, '\t' | '\n' | '\r'));
    let is_scheme_char = |c: &char| c.is_ascii_alphanumeric() || "+-.:".contains(*c);
    let scheme_chars = || significant_chars().take_while(is_scheme_char).take(MAX_SCHEME_BYTES);
    if !scheme_chars().any(|c| c == ':') {
        return None;
    }
    let prefix = scheme_chars().collect::<String>().to_ascii_lowercase();
    let (outer_scheme, _) = prefix.split_once(':')?;

    if WEB_SCHEMES.contains(&outer_scheme) {
        let next_char = significant_chars().nth(outer_scheme.len() + 1);
        let is_prose = next_char.is_none_or(|c| c == ' ') && parse_web_url(text).is_err();
        return (!is_prose).then(|| parse_destination(text));
    }

    let remainder = significant_chars().skip(prefix.len());
    let Some(schemes) = prefix.strip_suffix(':').filter(|_| remainder.clone().take(2).eq(['/', '/'])) else {
        // For example `jdbc:oracle:thin:@host:1521`.
        return (outer_scheme == "jdbc" && text.contains('@')).then_some(DetectedDestination::Ambiguous);
    };
    let authority: String = remainder.skip(2).take_while(|c| !matches!(c, '/' | '?' | '#')).collect();
    let is_network_scheme = schemes
        .split([':', '+'])
        .any(|scheme| NETWORK_SCHEMES.contains(&scheme) || WEB_SCHEMES.contains(&scheme));
    if authority.is_empty() || !(is_network_scheme || authority.contains(['.', ':'])) {
        return None;
    }
    let inner_scheme = schemes.rsplit([':', '+']).next()?;
    // JDBC appends properties after `;`, and one of them can replace the host.
    let (address, properties) = authority.split_once(';').unwrap_or((&authority, ""));
    let overrides_host = properties.contains('@') || properties.to_ascii_lowercase().contains("servername");
    if overrides_host || text.contains(['\t', '\n', '\r']) {
        return Some(DetectedDestination::Ambiguous);
    }
    Some(parse_destination(&format!("{inner_scheme}://{address}")))
}

/// Detects `user@host:path`, as used by git and scp.
fn detect_scp_address(text: &str) -> Option<DetectedDestination> {
    let end = text.find(|c: char| matches!(c, ':' | '/') || c.is_whitespace())?;
    let path = text[end..].strip_prefix(':')?;
    let (_, host) = text[..end].rsplit_once('@')?;
    (is_qualified_host(host) && !path.starts_with(char::is_whitespace))
        .then(|| parse_destination(&format!("ssh://{host}:22")))
}

/// Detects a UNC path in any argument, and `example.com/page` in an argument that is named like a URL.
fn detect_schemeless_url(name: &str, kind: ArgumentKind, text: &str) -> Option<DetectedDestination> {
    if let Some(unc_path) = text.strip_prefix(r"\\") {
        let host = unc_path.split('\\').next()?;
        return is_qualified_host(host).then(|| parse_destination(&format!("smb://{host}:445")));
    }
    let accepts_bare_host = has_suffix(name, &HOST_SUFFIXES);
    if !accepts_bare_host && kind != ArgumentKind::Url {
        return None;
    }
    // Browsers read two or more leading slashes of either kind as the start of a host.
    let without_slashes = text.trim_start_matches(['/', '\\']);
    let address = if text.len() - without_slashes.len() >= 2 { without_slashes } else { text };
    let mut authority = address.split(['/', '?', '#']).next()?;
    // Git reads `example.com:repository` as a host and a path.
    if let Some((host, path)) = authority.split_once(':')
        && is_qualified_host(host)
        && !path.contains('@')
        && path.parse::<u16>().is_err()
    {
        authority = host;
    }
    let url = Url::parse(&format!("https://{authority}")).ok()?;
    let has_port_or_path = url.port().is_some() || authority.len() < text.len();
    let host = url.host_str()?;
    if !has_port_or_path
        && host.split_once('.').is_some_and(|(_, extension)| DOCUMENT_EXTENSIONS.contains(&extension))
    {
        return None;
    }
    // The parser expands `12` to `0.0.0.12`, so an address counts only if it is written in full.
    let is_host = (is_qualified_host(host) || host == "localhost" || host.starts_with('['))
        && (url.domain().is_some() || authority.contains(host));
    (is_host && (accepts_bare_host || has_port_or_path))
        .then(|| parse_destination(&format!("https://{authority}")))
}

/// True for an IPv4 address, or a dotted name whose last label starts with a letter.
fn is_qualified_host(host: &str) -> bool {
    let labels = host.trim_end_matches('.').rsplit_once('.');
    host.parse::<Ipv4Addr>().is_ok()
        || labels.is_some_and(|(first, last)| {
            first.starts_with(char::is_alphanumeric) && last.starts_with(char::is_alphabetic)
        })
}

fn parse_destination(url: &str) -> DetectedDestination {
    Destination::parse(url).map_or(DetectedDestination::Ambiguous, DetectedDestination::Known)
}
