//! HTTP responses: plain JSON where the reply is all there is, and an event stream otherwise.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode};
use hyper::body::{Frame, SizeHint};
use postern_mcp::outbox::OutboxReceiver;
use postern_mcp::revision::error_code;
use postern_mcp::{Chunks, Message};
use rmcp::model::ErrorCode;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::time::{Instant, Interval};
use tokio_util::task::task_tracker::TaskTrackerToken;

/// Clients time out waiting for a response's first byte, and proxies close an idle stream.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Body {
    ready: VecDeque<Bytes>,
    rest: Option<Box<(Stream, Interval)>>,
}

/// The messages that are sent in response to one HTTP request.
pub struct Stream {
    deliveries: OutboxReceiver,
    first: VecDeque<Bytes>,
    ends_with_reply: bool,
    if_dropped: Option<Box<dyn FnOnce() + Send + Sync>>,
    _open: TaskTrackerToken,
}

pub fn status(code: StatusCode) -> Response<Body> {
    let mut response = Response::new(Body::default());
    *response.status_mut() = code;
    response
}

fn typed(code: StatusCode, kind: &'static str, body: Body) -> Response<Body> {
    let mut response = status(code).map(|_| body);
    response.headers_mut().insert("content-type", HeaderValue::from_static(kind));
    response
}

pub fn json(code: StatusCode, text: Bytes) -> Response<Body> {
    typed(code, "application/json", Body { ready: [text].into(), rest: None })
}

pub fn message(code: StatusCode, message: &Message) -> Response<Body> {
    typed(code, "application/json", Body { ready: pieces("", message, ""), rest: None })
}

fn pieces(before: &str, message: &Message, after: &str) -> VecDeque<Bytes> {
    let mut chunks = Chunks::default();
    chunks.text(before);
    message.write(&mut chunks);
    chunks.text(after);
    chunks.drain().collect()
}

fn event(message: &Message) -> VecDeque<Bytes> {
    pieces("event: message\ndata: ", message, "\n\n")
}

fn is_reply(message: &Message) -> bool {
    matches!(message, Message::Response { .. } | Message::Batch(_))
}

impl Stream {
    pub fn new(deliveries: OutboxReceiver, open: TaskTrackerToken) -> Self {
        Self { deliveries, first: VecDeque::new(), ends_with_reply: true, if_dropped: None, _open: open }
    }

    pub fn keep_open(mut self) -> Self {
        self.ends_with_reply = false;
        self.starting_with(":\n\n".into())
    }

    pub fn starting_with(mut self, text: String) -> Self {
        self.first = [text.into()].into();
        self
    }

    /// Sets a callback for a client that disconnects before the reply.
    pub fn if_dropped(&mut self, action: impl FnOnce() + Send + Sync + 'static) {
        self.if_dropped = Some(Box::new(action));
    }

    pub async fn answer(mut self, modern: bool) -> Response<Body> {
        match tokio::time::timeout(KEEP_ALIVE, self.deliveries.next()).await {
            Ok(None) => status(StatusCode::ACCEPTED),
            Ok(Some(reply)) if is_reply(&reply) => {
                self.if_dropped = None;
                message(if modern { modern_status(&reply) } else { StatusCode::OK }, &reply)
            }
            Ok(Some(other)) => {
                self.first = event(&other);
                self.into_response()
            }
            Err(_) => self.starting_with(":\n\n".into()).into_response(),
        }
    }

    pub fn into_response(mut self) -> Response<Body> {
        let keep_alive = tokio::time::interval_at(Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
        let mut response = typed(
            StatusCode::OK,
            "text/event-stream",
            Body { ready: std::mem::take(&mut self.first), rest: Some(Box::new((self, keep_alive))) },
        );
        response.headers_mut().insert("cache-control", HeaderValue::from_static("no-cache"));
        response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
        response
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.if_dropped.take().into_iter().for_each(|action| action());
    }
}

fn modern_status(reply: &Message) -> StatusCode {
    let Message::Response { reply: Err(error), .. } = reply else { return StatusCode::OK };
    match error_code(error) {
        Some(ErrorCode::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
        Some(
            ErrorCode::INVALID_PARAMS
            | ErrorCode::HEADER_MISMATCH
            | ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY
            | ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
        ) => StatusCode::BAD_REQUEST,
        _ => StatusCode::OK,
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        loop {
            if let Some(piece) = self.ready.pop_front() {
                return Poll::Ready(Some(Ok(Frame::data(piece))));
            }
            let Some((stream, keep_alive)) = self.rest.as_deref_mut() else { return Poll::Ready(None) };
            match stream.deliveries.poll_next(context) {
                Poll::Ready(Some(message)) => {
                    if stream.ends_with_reply && is_reply(&message) {
                        stream.if_dropped = None;
                        self.rest = None;
                    }
                    self.ready = event(&message);
                }
                Poll::Ready(None) => self.rest = None,
                Poll::Pending => {
                    ready!(keep_alive.poll_tick(context));
                    self.ready.push_back(Bytes::from_static(b":\n\n"));
                }
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.ready.is_empty() && self.rest.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        match self.rest {
            Some(_) => SizeHint::default(),
            None => SizeHint::with_exact(self.ready.iter().map(|piece| piece.len() as u64).sum()),
        }
    }
}
