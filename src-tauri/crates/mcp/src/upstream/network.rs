//! The HTTP client: the user's proxies and certificates, and errors that name their cause.

use crate::{Failure, FailureKind, MAX_MESSAGE_BYTES, TOO_LARGE};
use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt};
use reqwest::{Certificate, Client, NoProxy, Proxy, Response, redirect};
use sse_stream::{Sse, SseStream};
use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const NEVER_PROXIED: &str = "localhost,127.0.0.0/8,::1";
const MAX_REDIRECT_COUNT: usize = 5;

pub fn http_client(env: &BTreeMap<String, String>) -> Result<Client, Failure> {
    http_client_builder(env)?.build().map_err(|error| unusable("the network", describe(error)))
}

fn unusable(what: &str, why: String) -> Failure {
    Failure::new(FailureKind::Unreachable, format!("{what} cannot be used: {why}"))
}

/// `env` is the caller's, not the service's. Redirects are followed within one origin only.
pub fn http_client_builder(env: &BTreeMap<String, String>) -> Result<reqwest::ClientBuilder, Failure> {
    // An error means that it is installed already.
    #[expect(deprecated, reason = "the other provider needs CMake and NASM on some systems")]
    drop(rustls::crypto::ring::default_provider().install_default());
    let variable =
        |name: &str| env.get(&name.to_lowercase()).or(env.get(name)).filter(|value| !value.is_empty());

    let redirects = redirect::Policy::custom(|attempt| {
        let same_origin =
            attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        if same_origin && attempt.previous().len() <= MAX_REDIRECT_COUNT {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let mut builder = Client::builder()
        .user_agent(concat!("postern/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .referer(false)
        // A server that compresses its event stream may hold events back.
        .no_gzip()
        .connect_timeout(Duration::from_secs(15))
        // Under the 5 s after which Node and uvicorn close an idle connection: a call sent into that
        // closing could not be repeated.
        .pool_idle_timeout(Duration::from_secs(4));

    let exceptions = format!("{NEVER_PROXIED},{}", variable("NO_PROXY").map_or("", String::as_str));
    for name in ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"] {
        let proxy = match (name, variable(name)) {
            (_, None) => continue,
            ("HTTPS_PROXY", Some(url)) => Proxy::https(url),
            ("HTTP_PROXY", Some(url)) => Proxy::http(url),
            (_, Some(url)) => Proxy::all(url),
        };
        builder = builder.proxy(
            proxy
                .map_err(|error| unusable(name, describe(error)))?
                .no_proxy(NoProxy::from_string(&exceptions)),
        );
    }
    if let Some(path) = variable("SSL_CERT_FILE") {
        let bundle = std::fs::read(path).map_err(|error| unusable("SSL_CERT_FILE", error.to_string()))?;
        builder = builder.tls_certs_merge(
            Certificate::from_pem_bundle(&bundle)
                .map_err(|error| unusable("SSL_CERT_FILE", describe(error)))?,
        );
    }
    Ok(builder)
}

/// The innermost cause, and never the URL, which may hold a secret.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes: Vec<String> = std::iter::successors(Some(&error as &dyn Error), |&error| error.source())
        .map(ToString::to_string)
        .collect();
    let cause = causes.last().cloned().unwrap_or_default();
    match causes.join(": ") {
        all if all.contains("UnknownIssuer") => {
            "its certificate is not trusted; add its authority to the system's store or to SSL_CERT_FILE"
                .into()
        }
        all if all.contains("dns error") => "its host name cannot be found".into(),
        _ => cause,
    }
}

pub(super) fn failure(error: reqwest::Error) -> Failure {
    match error.is_connect() || error.is_builder() {
        true => Failure::new(FailureKind::Unreachable, format!("cannot connect: {}", describe(error))),
        false => Failure::lost(format!("the connection broke: {}", describe(error))),
    }
}

pub async fn body(mut response: Response, limit: usize) -> Result<Bytes, Failure> {
    let mut body = BytesMut::new();
    while let Some(chunk) = response.chunk().await.map_err(failure)? {
        if body.len() + chunk.len() > limit {
            return Err(Failure::bad_reply(if limit == MAX_MESSAGE_BYTES {
                TOO_LARGE
            } else {
                "its reply is far too large"
            }));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.freeze())
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    response
        .headers()
        .get("content-type")
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}

/// Server-sent events, none larger than a message may be.
pub(super) fn events(response: Response) -> impl Stream<Item = Result<Sse, Failure>> + Unpin {
    let since_last = Arc::new(AtomicUsize::new(0));
    let counted = since_last.clone();
    let chunks = response.bytes_stream().map(move |chunk| match chunk {
        Ok(chunk) if counted.fetch_add(chunk.len(), Relaxed) > MAX_MESSAGE_BYTES => {
            Err(Failure::bad_reply(TOO_LARGE))
        }
        chunk => chunk.map_err(failure),
    });
    Box::pin(SseStream::from_bytes_stream(chunks)).map(move |event| {
        since_last.store(0, Relaxed);
        event.map_err(|error| {
            let ours = error.source().and_then(|cause| cause.downcast_ref::<Failure>()).cloned();
            ours.unwrap_or_else(|| Failure::bad_reply(format!("its event stream is not valid: {error}")))
        })
    })
}
