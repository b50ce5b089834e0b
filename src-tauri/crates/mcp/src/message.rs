//! The JSON-RPC envelope. One pass reads it and opens `params` or `result` one level deep.

use crate::json::{Members, Text, quote};
use crate::{Json, MAX_MESSAGE_DEPTH, Object};
use bytes::{Bytes, BytesMut};
use bytestring::ByteString;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// About two milliseconds of work.
pub(crate) const MAX_INLINE_PARSE_BYTES: usize = 2 << 20;
const MAX_BATCH_LENGTH: usize = 4096;

/// A result, or the `error` member.
pub type Reply = Result<Object, Json>;

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Request {
        id: Json,
        method: ByteString,
        params: Object,
    },
    Notification {
        method: ByteString,
        params: Object,
    },
    Response {
        id: Json,
        reply: Reply,
    },
    /// Only 2025-03-26 has them.
    Batch(Vec<Message>),
}

/// What can still be told of a message that cannot be used.
#[derive(Debug, Default)]
pub struct Malformed {
    pub id: Option<Json>,
    pub has_method: bool,
    pub has_reply: bool,
    pub is_json: bool,
    pub why: String,
}

pub fn rpc_error(error: ErrorData) -> Json {
    Json::of(&error)
}

/// A result that tells the model what went wrong.
pub fn tool_error(text: impl Into<String>) -> Object {
    let mut result = CallToolResult::error(vec![ContentBlock::text(text)]);
    result.result_type = None;
    Object::of(&result)
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<Text<'a>>,
    params: Option<Members<'a>>,
    result: Option<Members<'a>>,
    error: Option<&'a RawValue>,
}

impl Message {
    pub fn request(id: Json, method: &str, params: Object) -> Self {
        Self::Request { id, method: method.into(), params }
    }

    pub fn notification(method: &str, params: Object) -> Self {
        Self::Notification { method: method.into(), params }
    }

    /// Line ends between tokens become spaces. Even a lone `\r` would start a new message for some readers.
    pub fn parse(bytes: Bytes) -> Result<Self, Malformed> {
        let bytes = bytes.slice_ref(bytes.trim_ascii());
        if memchr::memchr2(b'\n', b'\r', &bytes).is_none() {
            return Self::parse_line(bytes);
        }
        match str::from_utf8(&bytes).ok().and_then(|text| Json::from_text(text).ok()) {
            Some(one_line) => Self::parse_line(one_line.0.into_bytes()),
            None => Err(Malformed::of(&bytes, "it is not JSON")),
        }
    }

    /// Like [`Self::parse`], but one that would hold up other callers is read on another thread.
    pub async fn parse_blocking(bytes: Bytes) -> Result<Self, Malformed> {
        if bytes.len() < MAX_INLINE_PARSE_BYTES {
            return Self::parse(bytes);
        }
        let parsed = tokio::task::spawn_blocking(|| Self::parse(bytes)).await;
        parsed.unwrap_or_else(|error| Err(Malformed::of(b"", &error.to_string())))
    }

    fn parse_line(line: Bytes) -> Result<Self, Malformed> {
        let text = ByteString::try_from(line.clone()).map_err(|_| Malformed::of(&line, "it is not UTF-8"))?;
        if is_too_deep(&line) {
            return Err(Malformed::of(&line, "it is over the limit of 128 levels deep"));
        }
        let parsed = match text.starts_with('[') {
            true => match Json(text).items().filter(|items| !items.is_empty()) {
                Some(items) if items.len() > MAX_BATCH_LENGTH => {
                    Err(format!("the batch is over the limit of {MAX_BATCH_LENGTH} messages"))
                }
                Some(items) => items
                    .iter()
                    .map(|item| Self::from_envelope(&item.0))
                    .collect::<Result<_, _>>()
                    .map(Self::Batch),
                None => Err("it is not a batch of messages".to_owned()),
            },
            false => Self::from_envelope(&text),
        };
        parsed.map_err(|why| Malformed::of(&line, &why))
    }

    fn from_envelope(text: &ByteString) -> Result<Self, String> {
        if !text.starts_with('{') {
            return Err("it is not a JSON object".into());
        }
        let Envelope { id, method, params, result, error } =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        let (id, params) = (
            id.map(|id| Json::within(text, id)),
            params.map(|params| params.sharing(text)).unwrap_or_default(),
        );
        match (id, method.map(|method| method.sharing(text)), result, error) {
            (Some(id), ..) if !is_id(&id) => Err("its id is neither a string nor a number".into()),
            (Some(id), Some(method), ..) => Ok(Self::Request { id, method, params }),
            (None, Some(method), ..) => Ok(Self::Notification { method, params }),
            (id, None, _, Some(error)) => {
                Ok(Self::Response { id: id.unwrap_or(Json::NULL), reply: Err(Json::within(text, error)) })
            }
            (Some(id), None, Some(result), None) => {
                Ok(Self::Response { id, reply: Ok(result.sharing(text)) })
            }
            _ => Err("it is not a JSON-RPC message".into()),
        }
    }

    /// About the length of its text.
    pub fn size(&self) -> usize {
        // The envelope, and the memory that a queued message occupies besides its text.
        const OVERHEAD_BYTES: usize = 256;
        OVERHEAD_BYTES
            + match self {
                Self::Request { id, method, params } => id.text().len() + method.len() + params.size(),
                Self::Notification { method, params } => method.len() + params.size(),
                Self::Response { id, reply: Ok(result) } => id.text().len() + result.size(),
                Self::Response { id, reply: Err(error) } => id.text().len() + error.text().len(),
                Self::Batch(messages) => messages.iter().map(Self::size).sum(),
            }
    }

    const RESPONSE_START: &str = r#"{"jsonrpc":"2.0","id":"#;

    /// The id of a response that [`Self::write`] wrote, found without reading the rest.
    pub fn response_id(line: &[u8]) -> Option<&str> {
        let rest = line.strip_prefix(Self::RESPONSE_START.as_bytes())?;
        serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>().next()?.ok().map(RawValue::get)
    }

    pub fn write(&self, out: &mut Chunks) {
        match self {
            Self::Response { id, reply } => {
                out.text(Self::RESPONSE_START);
                out.json(id);
                out.text(if reply.is_ok() { r#","result":"# } else { r#","error":"# });
                match reply {
                    Ok(result) => result.write(out),
                    Err(error) => out.json(error),
                }
            }
            Self::Request { method, params, .. } | Self::Notification { method, params } => {
                out.text(r#"{"jsonrpc":"2.0","method":"#);
                quote(method, &mut |piece| out.text(piece));
                if let Self::Request { id, .. } = self {
                    out.text(r#","id":"#);
                    out.json(id);
                }
                if !params.is_empty() {
                    out.text(r#","params":"#);
                    params.write(out);
                }
            }
            Self::Batch(messages) => {
                for (index, message) in messages.iter().enumerate() {
                    out.text(if index == 0 { "[" } else { "," });
                    message.write(out);
                }
                return out.text("]");
            }
        }
        out.text("}");
    }

    pub fn to_bytes(&self) -> Bytes {
        let mut chunks = Chunks::default();
        self.write(&mut chunks);
        let mut pieces: Vec<Bytes> = chunks.drain().collect();
        if pieces.len() == 1 { pieces.remove(0) } else { pieces.concat().into() }
    }
}

fn is_id(id: &Json) -> bool {
    id.text().starts_with(|c: char| c == '"' || c == '-' || c.is_ascii_digit())
}

/// serde_json skips over a raw value at any depth, so the limit needs a count of its own.
fn is_too_deep(line: &[u8]) -> bool {
    if memchr::memchr2_iter(b'{', b'[', line).nth(MAX_MESSAGE_DEPTH).is_none() {
        return false;
    }
    // Only a long message gets here, so the loop has no branch that depends on its text.
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0_isize, 0, false, false);
    for byte in line {
        let step = isize::from(byte | 0x20 == b'{') - isize::from(byte | 0x20 == b'}');
        depth += step * isize::from(!in_string);
        deepest = deepest.max(depth);
        in_string ^= (*byte == b'"') & !escaped;
        escaped = (*byte == b'\\') & !escaped;
    }
    deepest > MAX_MESSAGE_DEPTH as isize
}

impl Malformed {
    /// Reads members for as long as that works, so the start of a message is enough.
    pub fn of(bytes: &[u8], why: &str) -> Self {
        let mut found = Self { why: why.to_owned(), ..Self::default() };
        let text = String::from_utf8_lossy(bytes);
        drop(serde_json::Deserializer::from_str(&text).deserialize_map(&mut found));
        Self { is_json: serde_json::from_str::<IgnoredAny>(&text).is_ok(), ..found }
    }

    /// The id at the very end of a message, where the TypeScript SDK puts it.
    pub fn trailing_id(tail: &[u8]) -> Option<Json> {
        let tail = String::from_utf8_lossy(tail);
        let members = format!("{{{}", &tail[tail.rfind(r#""id""#)?..]);
        Json::from_text(&members).ok()?.object()?.get("id").filter(|id| is_id(id)).cloned()
    }

    pub fn response(&self) -> Message {
        let why = format!("Postern cannot use this message: {}", self.why);
        let error = if self.is_json || self.has_method {
            ErrorData::invalid_request(why, None)
        } else {
            ErrorData::parse_error(why, None)
        };
        Message::Response {
            id: self.id.clone().filter(|_| !self.has_reply).unwrap_or(Json::NULL),
            reply: Err(rpc_error(error)),
        }
    }
}

impl<'de> Visitor<'de> for &mut Malformed {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.has_method |= key == "method";
            self.has_reply |= key == "result" || key == "error";
            let value: &RawValue = map.next_value()?;
            if key == "id" {
                self.id = Json::from_text(value.get()).ok().filter(is_id);
            }
        }
        Ok(())
    }
}

/// Output in pieces: small parts are gathered in one buffer, and large ones are passed on uncopied.
#[derive(Default)]
pub struct Chunks {
    done: Vec<Bytes>,
    open: BytesMut,
}

impl Chunks {
    pub(crate) const WORTH_A_WRITE: usize = 32 << 10;

    pub fn text(&mut self, text: &str) {
        self.open.extend_from_slice(text.as_bytes());
    }

    pub fn json(&mut self, json: &Json) {
        match json.0.len() < Self::WORTH_A_WRITE {
            true => self.text(json.text()),
            false => self.done.extend([self.open.split().freeze(), json.0.as_bytes().clone()]),
        }
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Bytes> {
        self.done.drain(..).chain([self.open.split().freeze()]).filter(|piece| !piece.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Message, Malformed> {
        Message::parse(Bytes::copy_from_slice(text.as_bytes()))
    }

    #[test]
    fn a_result_comes_out_as_it_went_in() {
        let text = r#"{"jsonrpc":"2.0","id":"a","result":{"z":12345678901234567890123,"a\"":{"b": 1.10,"a":"\u00e9"}}}"#;
        let message = parse(text).unwrap();
        assert_eq!(message.to_bytes(), text);
    }

    #[test]
    fn a_body_of_several_lines_becomes_one() {
        let message = parse("{\r\n\"id\": 1,\n\"result\": {\"a\": [\n1]}}\n").unwrap();
        assert_eq!(message.to_bytes(), r#"{"jsonrpc":"2.0","id":1,"result":{"a":[ 1]}}"#);
    }

    #[test]
    fn depth_counts_brackets_outside_strings_only() {
        let nested = |depth: usize| {
            format!(r#"{{"id":1,"result":{{"a":{}{}}}}}"#, "[".repeat(depth), "]".repeat(depth))
        };
        assert!(parse(&nested(126)).is_ok());
        assert_eq!(parse(&nested(127)).unwrap_err().id, Some(Json::of(&1)));
        assert!(parse(&format!(r#"{{"id":1,"result":{{"a":"\"{}"}}}}"#, "[".repeat(500))).is_ok());
    }

    #[test]
    fn the_id_is_found_at_either_end_of_a_cut_message() {
        assert_eq!(Malformed::of(br#"{"id":7,"result":{"a":"xx"#, "").id, Some(Json::of(&7)));
        assert_eq!(Malformed::trailing_id(br#"xx"},"jsonrpc":"2.0","id":8}"#), Some(Json::of(&8)));
        assert_eq!(Malformed::trailing_id(br#"xx","id":8}}"#), None);
    }
}
