//! MCP over HTTP: stateless, with sessions, and over the 2024-11-05 event stream.

use super::response::{self, Body, Stream, status};
use super::sessions::{HttpSession, Principal};
use crate::McpServer;
use http::header::{ACCEPT, AUTHORIZATION, HOST, ORIGIN};
use http::{HeaderMap, Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body as _, Incoming};
use postern_gateway::CallKind;
use postern_mcp::headers::{self, SESSION, VERSION};
use postern_mcp::revision::{self, VERSION_KEY};
use postern_mcp::{Era, Json, MAX_MESSAGE_BYTES, Message, Object, TOO_LARGE, outbox, rpc_error};
use rmcp::ErrorData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

type Outcome<T = Response<Body>> = Result<T, (StatusCode, String)>;

/// A request with a valid token.
struct AuthenticatedRequest {
    mcp_server: &'static McpServer,
    token_hash: String,
    principal: Principal,
    only: Option<String>,
}

/// Sets `is_authenticated` as soon as the request's token is verified.
pub async fn respond(
    mcp_server: &'static McpServer,
    request: Request<Incoming>,
    is_authenticated: &AtomicBool,
) -> Response<Body> {
    route(mcp_server, request, is_authenticated).await.unwrap_or_else(|(code, reason)| {
        let mut response = response::message(
            code,
            &Message::Response {
                id: Json::NULL,
                reply: Err(rpc_error(ErrorData::invalid_request(reason, None))),
            },
        );
        if code == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert("www-authenticate", http::HeaderValue::from_static("Bearer"));
        }
        response
    })
}

fn refuse<T>(code: StatusCode, reason: impl ToString) -> Outcome<T> {
    Err((code, reason.to_string()))
}

fn header(headers: &HeaderMap, name: impl http::header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn is_loopback(authority: &str) -> bool {
    let host = authority
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(authority, |(host, _)| host);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| known.eq_ignore_ascii_case(host))
}

async fn route(
    mcp_server: &'static McpServer,
    request: Request<Incoming>,
    is_authenticated: &AtomicBool,
) -> Outcome {
    let (head, body) = request.into_parts();
    let own_origin = |origin: &str| origin.strip_prefix("http://").is_some_and(is_loopback);
    if !header(&head.headers, HOST).is_some_and(is_loopback)
        || !header(&head.headers, ORIGIN).is_none_or(own_origin)
    {
        return refuse(StatusCode::FORBIDDEN, "Postern answers only to this machine");
    }
    let (in_path, only) = match head.uri.path().trim_matches('/').split('/').collect::<Vec<_>>()[..] {
        ["mcp"] => (None, None),
        ["mcp", server] => (None, Some(server)),
        ["t", token, "mcp"] => (Some(token), None),
        ["t", token, "mcp", server] => (Some(token), Some(server)),
        _ => return refuse(StatusCode::NOT_FOUND, "the endpoint is /mcp"),
    };
    let bearer = header(&head.headers, AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let given = in_path.or(bearer.map(|(_, token)| token.trim()));
    let wants_info = head.method == Method::GET
        && !header(&head.headers, ACCEPT).is_some_and(|accept| accept.contains("text/event-stream"));
    let token_hash = postern_credentials::hash_token(given.unwrap_or_default());
    let principal = match Principal::find(mcp_server, &token_hash) {
        found if wants_info && (found.is_some() || given.is_none()) => {
            return Ok(response::json(
                StatusCode::OK,
                Json::of(&postern_mcp::identity()).text().to_owned().into(),
            ));
        }
        Some(principal) => principal,
        None => {
            return refuse(
                StatusCode::UNAUTHORIZED,
                "this needs a token; make one with `postern token create NAME`",
            );
        }
    };
    is_authenticated.store(true, Ordering::Relaxed);
    let only =
        only.map(|server| percent_encoding::percent_decode_str(server).decode_utf8_lossy().into_owned());
    let authenticated = AuthenticatedRequest { mcp_server, token_hash, principal, only };

    let in_query = head.uri.query().and_then(|query| query.strip_prefix("session="));
    match (head.method.clone(), header(&head.headers, SESSION)) {
        (Method::POST, _) => {
            if body.size_hint().lower() > MAX_MESSAGE_BYTES as u64 {
                return refuse(StatusCode::PAYLOAD_TOO_LARGE, TOO_LARGE);
            }
            let body = Limited::new(body, MAX_MESSAGE_BYTES)
                .collect()
                .await
                .or_else(|_| refuse(StatusCode::PAYLOAD_TOO_LARGE, TOO_LARGE))?;
            match (Message::parse_blocking(body.to_bytes()).await, in_query) {
                (Err(malformed), _) => Ok(response::message(StatusCode::BAD_REQUEST, &malformed.response())),
                (Ok(message), Some(id)) => authenticated.post_to_stream(id, message),
                (Ok(message), None) => authenticated.post(&head.headers, message).await,
            }
        }
        (Method::GET, Some(id)) => Ok(standing_stream(authenticated.find(id)?, None)),
        (Method::GET, None) if !head.headers.contains_key(VERSION) || !is_modern_header(&head.headers) => {
            let http_session = authenticated.begin(None).await?;
            let endpoint = format!("{}?session={}", head.uri.path(), http_session.key);
            Ok(standing_stream(http_session, Some(endpoint)))
        }
        (Method::DELETE, Some(id)) => {
            let ended = authenticated.find(id)?;
            mcp_server.http_sessions.close_sessions(|http_session| http_session.key == ended.key);
            Ok(status(StatusCode::OK))
        }
        _ => refuse(StatusCode::METHOD_NOT_ALLOWED, "this takes POST"),
    }
}

fn is_modern_header(headers: &HeaderMap) -> bool {
    header(headers, VERSION)
        .and_then(revision::known)
        .is_some_and(|revision| Era::of(revision) == Era::Modern)
}

/// With `endpoint`, the stream is a 2024-11-05 session, which ends when it does.
fn standing_stream(http_session: Arc<HttpSession>, endpoint: Option<String>) -> Response<Body> {
    let (out, deliveries) = outbox::channel();
    http_session.session.caller.notification_sink.attach(Some(out));
    let mut stream = Stream::new(deliveries, http_session.open.token()).keep_open();
    if let Some(endpoint) = endpoint {
        stream = stream.starting_with(format!("event: endpoint\ndata: {endpoint}\n\n"));
        stream.if_dropped(move || {
            http_session
                .session
                .mcp_server
                .http_sessions
                .close_sessions(|other| other.key == http_session.key)
        });
    }
    stream.into_response()
}

impl AuthenticatedRequest {
    fn find(&self, key: &str) -> Outcome<Arc<HttpSession>> {
        let is_theirs = |http_session: &Arc<HttpSession>| {
            http_session.token_hash == self.token_hash
                && http_session.session.caller.restrictions.only == self.only
        };
        self.mcp_server
            .http_sessions
            .get(key)
            .filter(is_theirs)
            .map_or_else(|| refuse(StatusCode::NOT_FOUND, "no such session; initialize again"), Ok)
    }

    async fn begin(&self, key: Option<String>) -> Outcome<Arc<HttpSession>> {
        let key = key
            .map_or_else(postern_secrets::random_token, Ok)
            .or_else(|error| refuse(StatusCode::INTERNAL_SERVER_ERROR, error))?;
        let http_session = self.mcp_server.open_http_session(
            key,
            &self.token_hash,
            self.principal.clone(),
            self.only.clone(),
        );
        let http_session = http_session.or_else(|error| refuse(StatusCode::FORBIDDEN, error))?;
        if let Some(only) = &self.only
            && let Err(error) = http_session.session.caller.get_routing_table().await.get_server(only)
        {
            self.mcp_server.http_sessions.close_sessions(|other| other.key == http_session.key);
            return refuse(
                StatusCode::NOT_FOUND,
                if error.fix.is_some() { error.message } else { format!("there is no server `{only}`") },
            );
        }
        Ok(http_session)
    }

    fn post_to_stream(&self, key: &str, message: Message) -> Outcome {
        let http_session = self.find(key)?;
        let out = http_session
            .session
            .caller
            .notification_sink
            .get_stream()
            .map_or_else(|| refuse(StatusCode::NOT_FOUND, "the session has ended"), Ok)?;
        http_session.session.receive(message, &out);
        Ok(status(StatusCode::ACCEPTED))
    }

    async fn post(&self, headers: &HeaderMap, message: Message) -> Outcome {
        let request = match &message {
            Message::Request { id, method, params } => Some((id, &**method, params)),
            _ => None,
        };
        let in_body = request.and_then(|(_, _, params)| params.object("_meta")?.parse::<String>(VERSION_KEY));
        let modern = in_body.is_some() || is_modern_header(headers);
        let initializes = !modern && request.is_some_and(|(_, method, _)| method == "initialize");
        if !modern
            && !initializes
            && header(headers, VERSION).is_some_and(|version| revision::known(version).is_none())
        {
            return refuse(StatusCode::BAD_REQUEST, "Postern does not know that protocol revision");
        }
        let http_session = match header(headers, SESSION) {
            _ if modern => {
                let key = format!("{}/{}", self.token_hash, self.only.as_deref().unwrap_or_default());
                match self.find(&key) {
                    Ok(http_session) => http_session,
                    Err(_) => self.begin(Some(key)).await?,
                }
            }
            _ if initializes => self.begin(None).await?,
            Some(id) => self.find(id)?,
            None => {
                return refuse(StatusCode::BAD_REQUEST, "this needs the session's id, or `initialize` first");
            }
        };
        if modern {
            // Other clients may share this token, so an id in a cancellation could be anyone's.
            let Some((id, method, params)) = request else { return Ok(status(StatusCode::ACCEPTED)) };
            if let Err(error) = check_modern(&http_session, headers, in_body.as_deref(), method, params).await
            {
                return Ok(response::message(
                    StatusCode::BAD_REQUEST,
                    &Message::Response { id: id.clone(), reply: Err(rpc_error(error)) },
                ));
            }
        }

        let (out, deliveries) = outbox::channel();
        let mut stream = Stream::new(deliveries, http_session.open.token());
        // Closing the stream cancels a modern request, and says nothing about a legacy one.
        if let Some(cancel) = http_session.session.receive(message, &out).filter(|_| modern) {
            stream.if_dropped(move || cancel.notify_one());
        }
        drop(out);
        let mut response = stream.answer(modern).await;
        response.headers_mut().extend(
            http_session
                .key
                .parse()
                .ok()
                .filter(|_| initializes)
                .map(|id| (http::HeaderName::from_static(SESSION), id)),
        );
        Ok(response)
    }
}

async fn check_modern(
    http_session: &HttpSession,
    given: &HeaderMap,
    version: Option<&str>,
    method: &str,
    params: &Object,
) -> Result<(), ErrorData> {
    let version =
        version.ok_or_else(|| ErrorData::invalid_params(format!("`_meta` needs `{VERSION_KEY}`"), None))?;
    if header(given, VERSION) != Some(version) {
        return Err(ErrorData::header_mismatch(
            format!("the header {VERSION} is missing, or does not match the body"),
            None,
        ));
    }
    let routing_table = http_session.session.caller.get_routing_table().await;
    let route = params
        .string("name")
        .filter(|_| method == CallKind::Tool.method())
        .and_then(|name| routing_table.get_routes(CallKind::Tool).get(&*name));
    let mirrors = route
        .filter(|route| routing_table.is_visible(route))
        .and_then(|route| route.tool.as_ref())
        .map_or(&[][..], |tool| &tool.get_effective_tool().mirrors);
    headers::check(given, method, params, mirrors).map_err(|reason| ErrorData::header_mismatch(reason, None))
}
