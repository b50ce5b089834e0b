//! Where a URL leads, and the patterns that name such places.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use url::{Host, Url};

#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    host: Host,
    port: Option<u16>,
}

impl Destination {
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { host: parse_host(url.host_str()?)?, port: url.port_or_known_default() })
    }

    pub fn at(address: std::net::SocketAddr) -> Self {
        let host = match address.ip() {
            std::net::IpAddr::V4(address) => Host::Ipv4(address),
            std::net::IpAddr::V6(address) => Host::Ipv6(address),
        };
        Self { host, port: Some(address.port()) }
    }

    /// Reads an argument. `None` also where URL parsers are known to disagree about the host.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let authority = text.split_once("://")?.1.split(['/', '?', '#']).next()?;
        if authority.is_empty()
            || authority.contains(|c: char| c == '\\' || c.is_whitespace() || c.is_control())
        {
            return None;
        }
        // Database drivers read `a.example,b.example` as two hosts.
        let host = authority.rsplit('@').next()?;
        if authority.matches('@').count() > 1 || host.contains([',', ';']) {
            return None;
        }
        Self::of(&Url::parse(text).ok()?)
    }

    pub fn is_loopback(&self) -> bool {
        match &self.host {
            Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.to_canonical().is_loopback(),
        }
    }

    pub fn is_private(&self) -> bool {
        match &self.host {
            Host::Domain(_) => self.is_loopback(),
            Host::Ipv4(address) => is_private_v4(*address),
            Host::Ipv6(address) => is_private_v6(*address),
        }
    }
}

/// Prints the narrowest pattern that grants it.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.port {
            Some(port) if self.is_private() => write!(f, "{}:{port}", self.host),
            _ => write!(f, "{}", self.host),
        }
    }
}

/// No public name ends so.
const NEAR_DOMAINS: [&str; 3] = [".local", ".internal", ".home.arpa"];

fn is_private_v4(address: Ipv4Addr) -> bool {
    let [first, second, ..] = address.octets();
    let carrier_grade = first == 100 && (64..128).contains(&second);
    address.is_private() || address.is_loopback() || address.is_link_local() || first == 0 || carrier_grade
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let local = address.is_loopback() || address.is_unspecified();
    local
        || address.is_unique_local()
        || address.is_unicast_link_local()
        || address.to_ipv4_mapped().is_some_and(is_private_v4)
}

fn parse_host(text: &str) -> Option<Host> {
    Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()
}

#[derive(Clone, Debug)]
enum Name {
    Any,
    /// With its leading dot.
    Below(String),
    Exactly(Host),
}

/// A list of `host`, `*.domain` or `*`, each with an optional port.
#[derive(Clone, Debug, Default)]
pub struct Hosts(Vec<(Name, Option<u16>)>);

impl Hosts {
    pub fn parse<T: AsRef<str>>(patterns: impl IntoIterator<Item = T>) -> Result<Self, String> {
        let parse = |pattern: T| {
            let pattern = pattern.as_ref();
            parse_pattern(pattern).ok_or_else(|| {
                format!("`{pattern}` is not a host; write it like `example.com`, `*.example.com` or `localhost:3000`")
            })
        };
        patterns.into_iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, to: &Destination) -> bool {
        self.0.iter().any(|(name, port)| {
            let named = match (name, &to.host) {
                (Name::Any, _) => true,
                (Name::Below(suffix), Host::Domain(domain)) => domain.ends_with(suffix),
                (Name::Below(_), _) => false,
                (Name::Exactly(host), _) => *host == to.host,
            };
            named && (port.is_none() || *port == to.port)
        })
    }

    /// By its own name, not by a wildcard.
    pub fn names_exactly(&self, to: &Destination) -> bool {
        self.0.iter().any(|(name, _)| matches!(name, Name::Exactly(host) if *host == to.host))
    }

    /// The granted ports of this machine, as `host:port`.
    pub fn loopback(&self) -> Vec<String> {
        let named = self.0.iter().filter_map(|(name, port)| {
            if let Name::Exactly(host) = name {
                Some(Destination { host: host.clone(), port: Some((*port)?) })
            } else {
                None
            }
        });
        named.filter(Destination::is_loopback).map(|to| to.to_string()).collect()
    }

    /// Like [`Self::matches`], but a private address must be named exactly, with its port.
    pub fn grants(&self, to: &Destination) -> bool {
        if to.is_private() { self.names_with_port(to) } else { self.matches(to) }
    }

    /// Whether a credential may go there. Over plain http that takes an address of the user's own network, or one
    /// that is granted with its port.
    pub fn may_send_credentials(&self, url: &Url) -> bool {
        let is_near = |to: &Destination| match &to.host {
            Host::Domain(name) if !name.contains('.') => true,
            Host::Domain(name) if NEAR_DOMAINS.iter().any(|ending| name.ends_with(ending)) => true,
            _ => to.is_private(),
        };
        url.scheme() == "https"
            || Destination::of(url).is_some_and(|to| is_near(&to) || self.names_with_port(&to))
    }

    fn names_with_port(&self, to: &Destination) -> bool {
        self.0
            .iter()
            .any(|(name, port)| matches!(name, Name::Exactly(host) if *host == to.host) && *port == to.port)
    }
}

fn parse_pattern(pattern: &str) -> Option<(Name, Option<u16>)> {
    let (name, port) = match pattern.rsplit_once(':') {
        Some((name, port)) if !pattern.ends_with(']') => (name, Some(port.parse().ok()?)),
        _ => (pattern, None),
    };
    let name = match name.strip_prefix("*.") {
        _ if name == "*" => Name::Any,
        Some(domain) if !domain.contains('*') => Name::Below(format!(".{}", parse_host(domain)?)),
        None if !name.contains('*') => Name::Exactly(parse_host(name)?),
        _ => return None,
    };
    Some((name, port))
}
