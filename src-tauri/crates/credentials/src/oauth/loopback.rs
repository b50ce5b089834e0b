//! The loopback HTTP listener that receives the browser's redirect. It is open only during a sign-in.

use futures_util::future::BoxFuture;
use http::{Response, StatusCode};
use http_body_util::Full;
use hyper_util::rt::{TokioIo, TokioTimer};
use postern_api::{Error, Result};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use tokio::net::TcpListener;
use tokio::task::AbortHandle;
use url::{Host, Url};

const DEFAULT_REDIRECT_URI: &str = "http://127.0.0.1/callback";
const PAGE_TEMPLATE: &str = include_str!("page.html");

/// Receives the redirect URL, and returns the name of the server that is now signed in.
pub type RedirectHandler = Arc<dyn Fn(Url) -> BoxFuture<'static, Result<String>> + Send + Sync>;

pub struct CallbackListener(AbortHandle);

impl CallbackListener {
    /// Returns the listener and its redirect URI. If `configured_uri` has no port, that of `previous_uri` is preferred.
    pub async fn bind(
        configured_uri: Option<&str>,
        previous_uri: Option<&str>,
        handler: RedirectHandler,
    ) -> Result<(Self, String)> {
        let mut url = Url::parse(configured_uri.unwrap_or(DEFAULT_REDIRECT_URI)).map_err(Error::failed)?;
        let address: IpAddr = if matches!(url.host(), Some(Host::Ipv6(_))) {
            Ipv6Addr::LOCALHOST.into()
        } else {
            Ipv4Addr::LOCALHOST.into()
        };
        let configured_port = url.port().filter(|port| *port != 0);
        let port = configured_port.or_else(|| Url::parse(previous_uri?).ok()?.port()).unwrap_or(0);
        let listener = match (TcpListener::bind((address, port)).await, configured_port) {
            (Err(error), Some(port)) => {
                return Err(Error::failed(format!(
                    "cannot listen on port {port}, which `oauth.redirect` names: {error}"
                )));
            }
            (Err(_), None) => TcpListener::bind((address, 0)).await?,
            (listener, _) => listener?,
        };
        url.set_port(Some(listener.local_addr()?.port()))
            .map_err(|()| Error::failed("`oauth.redirect` cannot have a port"))?;
        // Providers require an exact match with the URI that the user registered, so it is not normalized.
        let redirect_uri = configured_uri
            .filter(|_| configured_port.is_some())
            .map_or_else(|| url.to_string(), str::to_owned);
        Ok((Self(tokio::spawn(accept_connections(listener, url, handler)).abort_handle()), redirect_uri))
    }
}

impl Drop for CallbackListener {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn accept_connections(listener: TcpListener, callback_url: Url, handler: RedirectHandler) {
    while let Ok((stream, _)) = listener.accept().await {
        let callback_url = callback_url.clone();
        let handler = handler.clone();
        let service = hyper::service::service_fn(move |request: http::Request<_>| {
            let is_callback = request.uri().path() == callback_url.path();
            let mut redirect_url = callback_url.clone();
            redirect_url.set_query(request.uri().query());
            let handler = handler.clone();
            async move {
                if !is_callback {
                    return render_page(Err(Error::not_found("there is no such page")));
                }
                render_page(handler(redirect_url).await)
            }
        });
        let mut http = hyper::server::conn::http1::Builder::new();
        tokio::spawn(
            http.keep_alive(false).timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
        );
    }
}

fn render_page(result: Result<String>) -> http::Result<Response<Full<bytes::Bytes>>> {
    let (status, icon, title, text) = match result {
        Ok(server) => (
            StatusCode::OK,
            "✓",
            format!("Signed in to {server}"),
            "Every agent that uses Postern can now reach it. You can close this tab.".to_owned(),
        ),
        Err(error) => (
            StatusCode::BAD_REQUEST,
            "✗",
            "Sign-in failed".to_owned(),
            format!("Postern is not signed in: {error}."),
        ),
    };
    let escape_html = |text: &str| html_escape::encode_text(text).replace('{', "&#123;");
    Response::builder()
        .status(status)
        .header("content-type", "text/html; charset=utf-8")
        .header("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
        .header("cache-control", "no-store")
        .header("referrer-policy", "no-referrer")
        .body(
            PAGE_TEMPLATE
                .replace("{mark}", icon)
                .replace("{title}", &escape_html(&title))
                .replace("{text}", &escape_html(&text))
                .into(),
        )
}
