//! Requests to the addresses that a server names, which cannot be trusted as the user's own can.

use super::Error;
use crate::upstream::{describe_error, read_body};
use http::StatusCode;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use url::Url;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Web {
    pub client: reqwest::Client,
    pub check: Arc<Check>,
}

/// Says why an address must not be reached or opened.
type Check = dyn Fn(&Url) -> Result<(), String> + Send + Sync;

impl Web {
    pub(super) fn address(&self, text: &str) -> Result<Url, Error> {
        let url = Url::parse(text).map_err(|_| Error::new(format!("`{text}` is not a URL")))?;
        (self.check)(&url).map(|()| url).map_err(Error::new)
    }

    /// The reply is JSON or a form. Anything else reads as null.
    pub(super) async fn send(&self, request: reqwest::RequestBuilder) -> Result<(StatusCode, Value), Error> {
        let request = request
            .header("accept", "application/json")
            .timeout(REQUEST_TIMEOUT)
            .build()
            .map_err(|error| Error::new(describe_error(error)))?;
        let host = request.url().host_str().unwrap_or_default().to_owned();
        let unreachable = |reason: String| Error::new(format!("cannot reach {host}: {reason}"));
        let response =
            self.client.execute(request).await.map_err(|error| unreachable(describe_error(error)))?;
        let status = response.status();
        let body =
            read_body(response, MAX_REPLY_BYTES).await.map_err(|failure| unreachable(failure.message))?;
        let form = || {
            let fields: Value =
                url::form_urlencoded::parse(&body).map(|(name, value)| (name, value.into_owned())).collect();
            if fields.get("access_token").or(fields.get("error")).is_some() { fields } else { Value::Null }
        };
        Ok((status, serde_json::from_slice(&body).unwrap_or_else(|_| form())))
    }

    /// The first of these documents that exists and has `key`. Some sites answer any path with 401 or a page.
    pub(super) async fn first_document(&self, urls: &[String], key: &str) -> Result<Option<Value>, Error> {
        let mut outage = None;
        for url in urls {
            match self.send(self.client.get(self.address(url)?)).await {
                Ok((status, document)) if status.is_success() && document.get(key).is_some() => {
                    return Ok(Some(document));
                }
                Ok((status, _)) if status.is_server_error() => {
                    outage = Some(Error::new(format!("{url} answered HTTP {status}")))
                }
                Ok(_) => {}
                Err(error) => outage = Some(error),
            }
        }
        outage.map_or(Ok(None), Err)
    }
}

/// An OAuth error reply. Only one that blames the request has a code: a failing provider signs nobody out.
pub(super) fn refusal(what: &str, status: StatusCode, reply: &Value) -> Error {
    let code = reply["error"].as_str();
    let said: Vec<&str> = code.into_iter().chain(reply["error_description"].as_str()).collect();
    let detail = if said.is_empty() { format!("HTTP {status}") } else { said.join(": ") };
    let is_passing = status.is_server_error()
        || status == StatusCode::TOO_MANY_REQUESTS
        || matches!(code, Some("server_error" | "temporarily_unavailable"));
    Error {
        code: code.filter(|_| !is_passing).map(str::to_owned),
        message: format!("the provider refused {what} ({detail})"),
    }
}
