//! The input is a stream of messages.

use postern_mcp::framing::{Framer, Line};
use postern_mcp::{Malformed, Message};
use serde_json::Value;

const LIMIT: usize = 300;

/// A line that is too long is `None`: how much of its ends is kept depends on the reads.
fn lines(stream: &[u8], read_size: usize) -> Vec<Option<Vec<u8>>> {
    let (mut framer, mut lines) = (Framer::new(LIMIT), Vec::new());
    for piece in stream.chunks(read_size).chain([&b"\n"[..]]) {
        framer.push(piece);
        while let Some(line) = framer.line() {
            match line {
                Line::Whole(line) => lines.push(Some(line.to_vec())),
                Line::TooLong { head } => answer(&Malformed::of(&head, "too long")),
                Line::EndOfTooLong { tail } => {
                    answer(&Malformed { id: Malformed::trailing_id(&tail), ..Malformed::default() });
                    lines.push(None);
                }
            }
        }
    }
    lines
}

fn answer(malformed: &Malformed) {
    written(&malformed.response());
}

/// Whatever Postern writes is one line, which it can read again.
fn written(message: &Message) -> Vec<u8> {
    let bytes = message.to_bytes();
    assert!(!bytes.contains(&b'\n') && !bytes.contains(&b'\r'), "{bytes:?}");
    assert_eq!(Message::parse(bytes.clone()).unwrap().to_bytes(), bytes);
    bytes.to_vec()
}

pub fn check(stream: &[u8]) {
    let whole = lines(stream, stream.len() + 1);
    assert_eq!(whole, lines(stream, 1 + stream.len() % 7));
    for line in whole.into_iter().flatten() {
        let message = match Message::parse(line.clone().into()) {
            Ok(message) => message,
            Err(malformed) => {
                answer(&malformed);
                continue;
            }
        };
        let sent = written(&message);
        let Ok(before) = serde_json::from_slice::<Value>(&line) else { continue };
        let after: Value = serde_json::from_slice(&sent).unwrap();
        let kept = after.as_object().into_iter().flatten().filter(|(key, _)| *key != "jsonrpc");
        kept.for_each(|(key, value)| assert_eq!(&before[key], value, "{key}"));
    }
}
