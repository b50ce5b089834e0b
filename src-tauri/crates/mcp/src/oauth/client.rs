//! Who Postern is to a provider: a client that the user registered, a metadata document, or a new registration.

use super::web::refusal;
use super::{Discovered, Error, Settings, Web, now, texts};
use serde::{Deserialize, Serialize};
use serde_json::json;

const NONE: &str = "none";
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";
const BY_HAND: &str =
    "Register Postern with the provider and set `oauth.client_id`, or send a token in a header";

#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    pub(super) secret_in_body: bool,
    pub redirect: String,
    /// Postern registered it, so it can register another.
    pub is_registered: bool,
    secret_expires: Option<i64>,
}

impl Client {
    pub fn expire(&mut self) {
        self.secret_expires = Some(now());
    }

    pub fn has_expired(&self) -> bool {
        self.secret_expires.is_some_and(|at| at <= now())
    }
}

impl Discovered {
    /// The client that the settings name, if the provider takes it.
    pub fn configured_client(&self, settings: &Settings, redirect: &str) -> Option<Client> {
        let document = settings
            .metadata_url
            .clone()
            .filter(|_| self.metadata["client_id_metadata_document_supported"] == true);
        let id = settings.client_id.clone().or(document)?;
        let (secret, secret_in_body) = (settings.client_secret.clone(), !self.takes(BASIC));
        Some(Client {
            id,
            secret,
            secret_in_body,
            redirect: redirect.to_owned(),
            is_registered: false,
            secret_expires: None,
        })
    }

    pub async fn register(&self, web: &Web, redirect: &str) -> Result<Client, Error> {
        let endpoint = self.metadata["registration_endpoint"].as_str();
        let endpoint = endpoint.ok_or_else(|| {
            Error::new(format!("{} does not register clients by itself. {BY_HAND}", self.provider.issuer))
        })?;
        let requested = [NONE, BASIC, POST].into_iter().find(|method| self.takes(method)).unwrap_or(NONE);
        let request = json!({
            "client_name": "Postern",
            "application_type": "native",
            "redirect_uris": [redirect],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": requested,
        });
        let post = web
            .client
            .post(web.address(endpoint)?)
            .header("content-type", "application/json")
            .body(request.to_string());
        let (status, reply) = web.send(post).await?;
        let Some(id) = reply["client_id"].as_str().filter(|_| status.is_success()) else {
            return Err(Error::new(match status.as_u16() {
                _ if self.is_guessed && reply["error"].is_null() => {
                    "it offers no sign-in. It may need a token in a header instead".to_owned()
                }
                401 | 403 => format!(
                    "{}: it may admit only clients on its own list. {BY_HAND}",
                    refusal("to register Postern", status, &reply)
                ),
                _ => refusal("to register Postern", status, &reply).message,
            }));
        };
        // Some providers give a secret to a client that asked for none, and then demand it.
        let secret = reply["client_secret"]
            .as_str()
            .filter(|secret| !secret.is_empty() && (self.takes(BASIC) || self.takes(POST)));
        let method = reply["token_endpoint_auth_method"].as_str().unwrap_or(requested);
        Ok(Client {
            id: id.to_owned(),
            secret: secret.map(str::to_owned),
            secret_in_body: method == POST || (method != BASIC && self.takes(POST)),
            redirect: redirect.to_owned(),
            is_registered: true,
            secret_expires: reply["client_secret_expires_at"]
                .as_i64()
                .filter(|at| *at > 0)
                .map(|at| at.saturating_mul(1000)),
        })
    }

    fn takes(&self, method: &str) -> bool {
        let listed = texts(&self.metadata["token_endpoint_auth_methods_supported"]);
        listed.is_empty() || listed.iter().any(|known| known == method)
    }
}
