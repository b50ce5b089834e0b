//! Streamable HTTP, with the sessions and resumable streams of its legacy revisions.

use super::network::{self, body, events, is_event_stream};
use super::subscriptions::next_pause;
use super::{Host, Link, Upstream};
use crate::headers::{self, Mirror, SESSION, VERSION};
use crate::{Era, Failure, FailureKind, MAX_MESSAGE_BYTES, Message, Revision, revision};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderValue, Method};
use reqwest::Response;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use tokio::task::AbortHandle;
use url::Url;

const MAX_ERROR_BODY_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Remote {
    pub client: reqwest::Client,
    pub url: Url,
    pub headers: HeaderMap,
    pub bearer: Option<Arc<dyn Bearer>>,
}

/// Where a server's access token comes from.
pub trait Bearer: Send + Sync {
    /// `rejected` is a token that the server has just refused.
    fn token<'a>(&'a self, rejected: Option<&'a str>) -> BoxFuture<'a, Result<Option<String>, Failure>>;
}

pub(super) struct Session {
    remote: Remote,
    id: OnceLock<HeaderValue>,
}

/// How far an event stream got, so that it can be picked up again.
#[derive(Default)]
struct Position {
    last_id: Option<HeaderValue>,
    retry: Option<Duration>,
}

impl Remote {
    /// Fails for 401 and 403, and gives any other status back. A request that got 401 has not run, so it
    /// is sent once more if the token can be renewed.
    pub(super) async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Failure> {
        self.send_if_confirmed(method, url, headers, body, || true).await
    }

    /// Like [`Self::send`], but calls `confirm_send` after each wait for a token.
    pub(super) async fn send_if_confirmed(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Option<Bytes>,
        confirm_send: impl Fn() -> bool,
    ) -> Result<Response, Failure> {
        let require_confirmation = || {
            if confirm_send() {
                Ok(())
            } else {
                Err(Failure::new(FailureKind::PermitExpired, "the request was withheld"))
            }
        };
        let Some(bearer) = &self.bearer else {
            require_confirmation()?;
            return self.send_once(method, url, headers, body, None).await;
        };
        let token = bearer.token(None).await?;
        require_confirmation()?;
        match self.send_once(method.clone(), url, headers.clone(), body.clone(), token.as_deref()).await {
            Err(refusal @ Failure { kind: FailureKind::Unauthorized { status: 401, .. }, .. })
                if token.is_some() =>
            {
                let renewed =
                    bearer.token(token.as_deref()).await?.filter(|renewed| Some(renewed) != token.as_ref());
                require_confirmation()?;
                self.send_once(method, url, headers, body, Some(&renewed.ok_or(refusal)?)).await
            }
            outcome => outcome,
        }
    }

    async fn send_once(
        &self,
        method: Method,
        url: &Url,
        mut headers: HeaderMap,
        body: Option<Bytes>,
        token: Option<&str>,
    ) -> Result<Response, Failure> {
        if let Some(token) = token {
            let mut value = HeaderValue::try_from(format!("Bearer {token}"))
                .map_err(|_| Failure::lost("its token does not fit in a header"))?;
            value.set_sensitive(true);
            headers.insert("authorization", value);
        }
        let accepted =
            if body.is_some() { "application/json, text/event-stream" } else { "text/event-stream" };
        headers.insert("accept", HeaderValue::from_static(accepted));
        let mut request =
            self.client.request(method, url.clone()).headers(self.headers.clone()).headers(headers);
        if let Some(body) = body {
            request = request.header("content-type", "application/json").body(body);
        }
        let response = request.send().await.map_err(network::failure)?;
        let status = response.status();
        if !matches!(status.as_u16(), 401 | 403) {
            return Ok(response);
        }
        let challenges =
            response.headers().get_all("www-authenticate").iter().filter_map(|value| value.to_str().ok());
        let challenge = challenges.collect::<Vec<_>>().join(", ");
        let said = ["error", "error_description", "scope"]
            .into_iter()
            .filter_map(|name| crate::oauth::Challenge(challenge.clone()).get(name));
        let message =
            said.fold(format!("it answered HTTP {status}"), |message, part| format!("{message}: {part}"));
        Err(Failure::new(FailureKind::Unauthorized { status: status.as_u16(), challenge }, message))
    }
}

/// For a response that is not a success.
pub(super) async fn rejection(response: Response) -> (Failure, Bytes) {
    let status = response.status();
    let elsewhere =
        response.headers().get("location").and_then(|to| response.url().join(to.to_str().ok()?).ok());
    let body = body(response, MAX_ERROR_BODY_BYTES).await.unwrap_or_default();
    let text = String::from_utf8_lossy(&body);
    let detail = match (elsewhere, text.trim()) {
        (Some(to), _) => format!(
            ": it points to {}, and Postern follows no redirect to another origin",
            to.origin().ascii_serialization()
        ),
        (None, text) if text.is_empty() || text.starts_with('<') || text.len() > 300 => String::new(),
        (None, text) => format!(": {text}"),
    };
    (Failure::new(FailureKind::Status(status.as_u16()), format!("it answered HTTP {status}{detail}")), body)
}

impl Upstream {
    /// Connects by streamable HTTP or, where the URL takes no POST, by the older SSE transport.
    pub async fn over_http(remote: Remote, host: Host, preferred: Era) -> Result<Arc<Self>, Failure> {
        let server = Self::new(
            Link::Http(Arc::new(Session { remote: remote.clone(), id: OnceLock::new() })),
            host.clone(),
        );
        match server.met(preferred).await {
            Err(failure) if matches!(failure.kind, FailureKind::Status(400 | 404 | 405)) => {
                match Self::over_sse(remote, host).await {
                    Err(older) if matches!(older.kind, FailureKind::Status(_) | FailureKind::BadReply) => {
                        Err(failure)
                    }
                    older => older?.met(Era::Legacy).await.inspect(|server| server.rule_out_other_era()),
                }
            }
            outcome => outcome,
        }
    }

    /// The connection is closed if the handshake fails or is given up.
    async fn met(self: Arc<Self>, preferred: Era) -> Result<Arc<Self>, Failure> {
        struct Unmet(Option<Arc<Upstream>>);

        impl Drop for Unmet {
            fn drop(&mut self) {
                self.0.iter().for_each(|server| server.close(Failure::lost("the handshake did not finish")));
            }
        }

        let mut unmet = Unmet(Some(self.clone()));
        self.handshake(preferred).await?;
        unmet.0 = None;
        Ok(self)
    }
}

impl Session {
    fn headers(&self, revision: Option<Revision>) -> HeaderMap {
        let mut headers = HeaderMap::new();
        revision
            .into_iter()
            .for_each(|revision| drop(headers.insert(VERSION, HeaderValue::from_static(revision.as_str()))));
        self.id.get().into_iter().for_each(|id| drop(headers.insert(SESSION, id.clone())));
        headers
    }

    async fn send(
        &self,
        method: Method,
        headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Failure> {
        self.remote.send(method, &self.remote.url, headers, body).await
    }

    pub fn request(
        self: &Arc<Self>,
        server: &Arc<Upstream>,
        id: u64,
        message: Message,
        modern: bool,
        mirrors: &[Mirror],
    ) -> AbortHandle {
        let agreed = server.agreed.get().map(|(revision, _)| *revision);
        let mut headers = self.headers(if modern { Some(&revision::MODERN) } else { agreed });
        if let (true, Message::Request { method, params, .. }) = (modern, &message) {
            headers::write(&mut headers, method, params, mirrors);
        }
        let (session, upstream) = (self.clone(), server.clone());
        server.spawn(async move {
            let outcome = session.exchange(&upstream, id, headers, message.to_bytes(), modern).await;
            // This reaches nobody if the reply has come.
            upstream.fail(
                id,
                outcome.err().unwrap_or_else(|| Failure::lost("it closed the stream without a reply")),
            );
        })
    }

    async fn exchange(
        &self,
        server: &Arc<Upstream>,
        id: u64,
        headers: HeaderMap,
        request: Bytes,
        modern: bool,
    ) -> Result<(), Failure> {
        let had_session = headers.contains_key(SESSION);
        let confirm_send = || server.calls.lock().confirm_send(id);
        let mut response = self
            .remote
            .send_if_confirmed(Method::POST, &self.remote.url, headers, Some(request), confirm_send)
            .await?;
        if !response.status().is_success() {
            let status = response.status().as_u16();
            let (failure, body) = rejection(response).await;
            // The specification says 404. Many servers say 400, and name the session.
            if had_session
                && (status == 404
                    || (status == 400 && String::from_utf8_lossy(&body).to_lowercase().contains("session")))
            {
                return Err(Failure::new(FailureKind::NotTaken, "it has forgotten the session"));
            }
            return match Message::parse(body) {
                Ok(Message::Response { reply: reply @ Err(_), .. })
                    if modern || server.agreed.get().is_some() =>
                {
                    server.receive(Message::Response { id: crate::Json::of(&id), reply }, Some(id));
                    Ok(())
                }
                _ => Err(failure),
            };
        }
        if let Some(session) = response.headers().get(SESSION).filter(|_| !modern) {
            self.id.get_or_init(|| session.clone());
        }
        if !is_event_stream(&response) {
            let message = Message::parse(body(response, MAX_MESSAGE_BYTES).await?);
            let unusable = |malformed: crate::Malformed| {
                Failure::bad_reply(format!("its reply is not MCP: {}", malformed.why))
            };
            server.receive(message.map_err(unusable)?, Some(id));
            return Ok(());
        }
        let mut position = Position::default();
        loop {
            let outcome = read_events(server, response, Some(id), &mut position).await;
            let broken_for_good =
                outcome.as_ref().is_err_and(|failure| failure.kind == FailureKind::BadReply);
            if modern || broken_for_good || position.last_id.is_none() || !server.calls.lock().is_pending(id)
            {
                return outcome;
            }
            // Picking a stream up asks for what was missed. It does not send the call again.
            tokio::time::sleep(position.retry.unwrap_or(Duration::from_secs(1))).await;
            response = self
                .open_stream(server, &position)
                .await
                .map_err(|failure| Failure::lost(failure.message))?;
        }
    }

    pub async fn notify(&self, server: &Upstream, message: Message) -> Result<(), Failure> {
        let response =
            self.send(Method::POST, self.headers(Some(server.revision())), Some(message.to_bytes())).await?;
        // Read to its end, the connection can be used again.
        if !is_event_stream(&response) {
            drop(body(response, MAX_ERROR_BODY_BYTES).await);
        }
        Ok(())
    }

    async fn open_stream(&self, server: &Upstream, from: &Position) -> Result<Response, Failure> {
        let mut headers = self.headers(Some(server.revision()));
        from.last_id.iter().for_each(|id| drop(headers.insert("last-event-id", id.clone())));
        let response = self.send(Method::GET, headers, None).await?;
        if response.status().is_success() && is_event_stream(&response) {
            Ok(response)
        } else {
            Err(rejection(response).await.0)
        }
    }

    /// Holds the stream on which a legacy server speaks unasked, if it offers one.
    pub async fn listen(self: Arc<Self>, server: Arc<Upstream>) {
        let (mut position, mut pause) = (Position::default(), Duration::ZERO);
        loop {
            let opened = Instant::now();
            match self.open_stream(&server, &position).await {
                Ok(response) => drop(read_events(&server, response, None, &mut position).await),
                Err(Failure {
                    kind: FailureKind::Status(..500) | FailureKind::Unauthorized { .. }, ..
                }) => return,
                Err(_) => {}
            }
            pause = next_pause(pause, opened);
            tokio::time::sleep(pause.max(position.retry.unwrap_or_default())).await;
        }
    }

    /// Tells the server that the session is over, if it can still be told.
    pub fn end(self: &Arc<Self>, revision: Revision) {
        if let (Some(_), Ok(runtime)) = (self.id.get(), tokio::runtime::Handle::try_current()) {
            let session = self.clone();
            runtime.spawn(tokio::time::timeout(Duration::from_secs(2), async move {
                drop(session.send(Method::DELETE, session.headers(Some(revision)), None).await);
            }));
        }
    }
}

async fn read_events(
    server: &Arc<Upstream>,
    response: Response,
    request: Option<u64>,
    position: &mut Position,
) -> Result<(), Failure> {
    let mut events = events(response);
    while let Some(event) = events.next().await.transpose()? {
        position.last_id = event.id.and_then(|id| id.parse().ok()).or(position.last_id.take());
        position.retry = event.retry.map(Duration::from_millis).or(position.retry);
        server.receive_event(event.data, request);
        if request.is_some_and(|id| !server.calls.lock().is_pending(id)) {
            // Read to its end, the connection can be used again.
            drop(tokio::time::timeout(Duration::from_secs(1), events.next()).await);
            break;
        }
    }
    Ok(())
}
