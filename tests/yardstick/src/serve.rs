//! The stdio MCP server that sits behind the gateway under test.

use crate::{PROTOCOL, Result};
use serde_json::{Value, json};
use std::fmt::Write as _;
use std::io::{self, BufRead, Write};
use std::thread;
use std::time::Duration;

const MAX_BYTES: u64 = 256 << 20;
const MAX_ROWS: u64 = 1_000_000;
const MAX_SLEEP_MS: u64 = 3_600_000;

pub fn run(fillers: usize, delay_ms: u64) -> Result<()> {
    thread::sleep(Duration::from_millis(delay_ms));
    let catalog = catalog(fillers).to_string();
    for line in io::stdin().lock().lines() {
        let line = line?;
        if line.trim().is_empty() {
            continue;
        }
        let Ok(request) = serde_json::from_str::<Value>(&line) else {
            fail(&Value::Null, -32700, "Parse error")?;
            continue;
        };
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else {
            continue; // A notification or a response.
        };
        match method {
            "initialize" => succeed(id, &greeting())?,
            "ping" => succeed(id, "{}")?,
            "tools/list" => succeed(id, &catalog)?,
            "tools/call" => call(id, &request["params"])?,
            _ => fail(id, -32601, "Method not found")?,
        }
    }
    Ok(())
}

fn greeting() -> String {
    json!({
        "protocolVersion": PROTOCOL,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "yardstick", "version": env!("CARGO_PKG_VERSION")},
    })
    .to_string()
}

fn call(id: &Value, params: &Value) -> io::Result<()> {
    let arguments = &params["arguments"];
    let number = |key: &str, max: u64| arguments[key].as_u64().filter(|n| *n <= max);
    let result = match params["name"].as_str().unwrap_or_default() {
        "echo" => arguments["text"].as_str().map(text_result),
        "blob" => number("bytes", MAX_BYTES).map(|n| text_result(&blob(n as usize))),
        "rows" => number("count", MAX_ROWS).map(rows_result),
        "sleep" => match number("ms", MAX_SLEEP_MS) {
            Some(ms) => {
                let id = id.clone();
                thread::spawn(move || {
                    thread::sleep(Duration::from_millis(ms));
                    succeed(&id, &text_result(&format!("slept {ms} ms")))
                });
                return Ok(());
            }
            None => None,
        },
        name if is_filler(name) => Some(text_result("ok")),
        _ => None,
    };
    match result {
        Some(result) => succeed(id, &result),
        None => fail(id, -32602, "Unknown tool or invalid arguments"),
    }
}

/// Exactly `bytes` of ASCII prose, with the quotes and newlines that real output has.
pub fn blob(bytes: usize) -> String {
    const LINE: &str = "The \"quick\" brown fox jumps over the lazy dog, then naps by the old mill.\n";
    let mut text = LINE.repeat(bytes / LINE.len() + 1);
    text.truncate(bytes);
    text
}

/// The JSON text of `{"rows": [...]}` with `count` small objects.
pub fn rows(count: u64) -> String {
    let mut out = String::from(r#"{"rows":["#);
    for n in 0..count {
        let comma = if n == 0 { "" } else { "," };
        let (active, score) = (n % 2 == 0, n * 7 % 100);
        let _ = write!(out, r#"{comma}{{"id":{n},"name":"item-{n}","active":{active},"score":{score}}}"#);
    }
    out + "]}"
}

fn rows_result(count: u64) -> String {
    let rows = rows(count);
    format!(r#"{{"content":[{{"type":"text","text":"{count} rows"}}],"structuredContent":{rows}}}"#)
}

fn text_result(text: &str) -> String {
    let text = serde_json::to_string(text).expect("a string serializes");
    format!(r#"{{"content":[{{"type":"text","text":{text}}}]}}"#)
}

fn succeed(id: &Value, result: &str) -> io::Result<()> {
    let line = format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"result\":{result}}}\n");
    io::stdout().write_all(line.as_bytes())
}

fn fail(id: &Value, code: i32, message: &str) -> io::Result<()> {
    let reply = json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}});
    io::stdout().write_all(format!("{reply}\n").as_bytes())
}

fn catalog(fillers: usize) -> Value {
    let tool = |name: &str, description: &str, argument: &str, kind: &str| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {
                "type": "object",
                "properties": {argument: {"type": kind}},
                "required": [argument],
            },
            "annotations": {"readOnlyHint": true},
        })
    };
    let mut tools = vec![
        tool("echo", "Returns the given text.", "text", "string"),
        tool("blob", "Returns a text of this size.", "bytes", "integer"),
        tool("rows", "Returns this many objects.", "count", "integer"),
        tool("sleep", "Answers after a delay.", "ms", "integer"),
    ];
    tools.extend((0..fillers).map(filler));
    json!({"tools": tools})
}

const VERBS: [&str; 5] = ["list", "get", "search", "count", "export"];
const NOUNS: [&str; 7] = ["issues", "invoices", "contacts", "builds", "documents", "alerts", "releases"];

fn is_filler(name: &str) -> bool {
    name.split_once('_').is_some_and(|(verb, _)| VERBS.contains(&verb))
}

fn filler(n: usize) -> Value {
    let (verb, noun) = (VERBS[n % VERBS.len()], NOUNS[n % NOUNS.len()]);
    json!({
        "name": format!("{verb}_{noun}_{n}"),
        "description": format!(
            "Use this to {verb} the {noun} of workspace {n}. Results are sorted by last update, \
             newest first, and can be narrowed by state, label or free text. Long results come \
             in pages, each with a cursor for the next."
        ),
        "inputSchema": {
            "type": "object",
            "properties": {
                "project": {"type": "string", "description": format!("Project that owns the {noun}")},
                "query": {"type": "string", "description": "Free text to match in title and body"},
                "state": {"type": "string", "enum": ["open", "closed", "all"], "default": "open"},
                "labels": {"type": "array", "items": {"type": "string"}, "description": "Labels that must all be present"},
                "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "Page size"},
                "cursor": {"type": "string", "description": "Cursor from the previous page"},
            },
            "required": ["project"],
        },
        "annotations": {"readOnlyHint": true},
    })
}
