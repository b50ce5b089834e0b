//! What differs between protocol revisions, and how a reply is carried from one to another.

use crate::{Json, Object, Reply, rpc_error};
use rmcp::ErrorData;
use rmcp::model::{ContentBlock, ErrorCode, ProtocolVersion};

pub type Revision = &'static ProtocolVersion;

#[expect(deprecated, reason = "every revision still has logging")]
pub type LogLevel = rmcp::model::LoggingLevel;

pub static MODERN: ProtocolVersion = ProtocolVersion::V_2026_07_28;
pub static LAST_LEGACY: ProtocolVersion = ProtocolVersion::V_2025_11_25;

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";
pub const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
pub const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";

/// Legacy revisions start with `initialize`. Modern ones say who asks in each request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub fn of(revision: Revision) -> Self {
        if revision.has_initialize() { Self::Legacy } else { Self::Modern }
    }
}

pub fn known(text: &str) -> Option<Revision> {
    ProtocolVersion::KNOWN_VERSIONS.iter().find(|revision| revision.as_str() == text)
}

/// A request's `_meta`, with the parts that concern only this hop taken out.
#[derive(Clone, Default)]
pub struct Meta {
    pub version: Option<Json>,
    pub capabilities: Option<Json>,
    pub client: Option<Json>,
    pub log_level: Option<LogLevel>,
    pub progress_token: Option<Json>,
    pub rest: Object,
}

impl Meta {
    pub fn take(params: &mut Object) -> Self {
        let Some(mut rest) = params.remove("_meta").and_then(|meta| meta.object()) else {
            return Self::default();
        };
        Self {
            version: rest.remove(VERSION_KEY),
            capabilities: rest.remove(CAPABILITIES_KEY),
            client: rest.remove(CLIENT_KEY),
            log_level: rest.remove(LOG_LEVEL_KEY).and_then(|level| level.parse()),
            progress_token: rest.remove("progressToken"),
            rest,
        }
    }

    pub fn claims_modern(&self) -> bool {
        self.version.is_some() || self.capabilities.is_some()
    }

    /// Checks what a modern request must say.
    pub fn modern_revision(&self) -> Result<Revision, Json> {
        let missing = |key| rpc_error(ErrorData::invalid_params(format!("`_meta` needs `{key}`"), None));
        let version = self
            .version
            .as_ref()
            .and_then(Json::parse::<ProtocolVersion>)
            .ok_or_else(|| missing(VERSION_KEY))?;
        if !self.capabilities.as_ref().is_some_and(|capabilities| capabilities.text().starts_with('{')) {
            return Err(missing(CAPABILITIES_KEY));
        }
        match version == MODERN {
            true => Ok(&MODERN),
            false => Err(rpc_error(ErrorData::unsupported_protocol_version(
                version,
                std::slice::from_ref(&MODERN),
            ))),
        }
    }
}

pub fn error_code(error: &Json) -> Option<ErrorCode> {
    error.object()?.parse("code")
}

/// Whether a log message is at least as grave as the level that was asked for.
pub fn passes(level: Option<LogLevel>, log: &Object) -> bool {
    level.is_some_and(|least| log.parse::<LogLevel>("level").is_none_or(|level| level as u8 >= least as u8))
}

/// Adds what a modern caller needs of any result.
pub fn complete(method: &str, mut result: Object) -> Object {
    if result.get("resultType").is_none() {
        result.set("resultType", Json::of("complete"));
    }
    if method.ends_with("/list") || method == "resources/read" {
        // What a caller may see depends on its profile, which can change at any time.
        result.set("ttlMs", Json::of(&0));
        result.set("cacheScope", Json::of("private"));
    }
    result
}

/// Takes out of a server's reply what the caller's revision does not have.
pub fn carry(reply: Reply, from: Revision, to: Revision) -> Reply {
    let mut result = match reply {
        Err(error)
            if Era::of(to) == Era::Modern && error_code(&error) == Some(ErrorCode::RESOURCE_NOT_FOUND) =>
        {
            return Err(error
                .object()
                .unwrap_or_default()
                .with("code", Json::of(&ErrorCode::INVALID_PARAMS))
                .to_json());
        }
        reply => reply?,
    };
    if (Era::of(from), Era::of(to)) == (Era::Modern, Era::Legacy) {
        for key in ["resultType", "ttlMs", "cacheScope"] {
            result.remove(key);
        }
    }
    if to < from {
        structure_as_text(&mut result, to);
    }
    if to < from && *to < ProtocolVersion::V_2025_06_18 {
        rewrite_list(&mut result, "content", |block| older_block(block, to));
        rewrite_list(&mut result, "messages", |message| {
            let message = message.object()?;
            older_block(message.get("content")?, to).map(|block| message.with("content", block).to_json())
        });
    }
    Ok(result)
}

fn structure_as_text(result: &mut Object, to: Revision) {
    let Some(structure) = result.get("structuredContent").cloned() else { return };
    let refused = !structure.text().starts_with('{');
    if refused {
        result.remove("structuredContent");
    }
    let has_content = result.get("content").is_some_and(|content| content.text().contains('{'));
    if !has_content && (refused || *to < ProtocolVersion::V_2025_06_18) {
        result.set("content", Json::of(&[ContentBlock::text(structure.text())]));
    }
}

/// `rewrite` gives `None` for an item that stays as it is.
fn rewrite_list(result: &mut Object, key: &'static str, rewrite: impl Fn(&Json) -> Option<Json>) {
    let Some(items) = result.get(key).and_then(Json::items) else { return };
    let changed: Vec<_> = items.iter().map(rewrite).collect();
    if changed.iter().any(Option::is_some) {
        result.set(key, Json::list(changed.iter().zip(&items).map(|(new, old)| new.as_ref().unwrap_or(old))));
    }
}

fn older_block(block: &Json, to: Revision) -> Option<Json> {
    let block = block.object()?;
    let field = |key| block.string(key).unwrap_or_default();
    let text = match &*field("type") {
        "resource_link" => format!("{}: {}", field("name"), field("uri")),
        "audio" if *to < ProtocolVersion::V_2025_03_26 => {
            format!("[{} audio, which this client cannot take]", field("mimeType"))
        }
        _ => return None,
    };
    Some(Json::of(&ContentBlock::text(text)))
}
