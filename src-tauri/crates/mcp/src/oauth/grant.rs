//! Getting, renewing and revoking tokens.

use super::web::refusal;
use super::{Challenge, Client, Discovered, Error, Provider, Settings, Web, now, texts};
use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{
    AccessToken, AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, HttpRequest,
    HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken, RequestTokenError,
    RevocationUrl, Scope, StandardRevocableToken, TokenResponse, TokenUrl,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

const OFFLINE: &str = "offline_access";
const MAX_REFRESH_MARGIN_MS: i64 = 60_000;
/// What an attempt sets itself.
const RESERVED_PARAMS: [&str; 8] = [
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "scope",
    "resource",
    "code_challenge",
    "code_challenge_method",
];

/// One sign-in, with all that it takes to keep it alive.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    pub provider: Provider,
    pub client: Client,
    /// What was asked for.
    pub scopes: Vec<String>,
    /// Absent once the provider has ended it.
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub access: String,
    pub refresh: Option<String>,
    pub expires: Option<i64>,
    /// A little before it expires.
    renew_at: Option<i64>,
}

/// A sign-in that waits for the browser to come back.
pub struct Attempt {
    pub url: Url,
    pub state: String,
    verifier: PkceCodeVerifier,
    promises_issuer: bool,
    grant: Grant,
}

impl Tokens {
    fn of(reply: &BasicTokenResponse, asked_at: i64, earlier_refresh: Option<String>) -> Self {
        let life =
            reply.expires_in().and_then(|life| i64::try_from(life.as_millis()).ok()).filter(|life| *life > 0);
        Self {
            access: reply.access_token().secret().clone(),
            refresh: reply.refresh_token().map(|token| token.secret().clone()).or(earlier_refresh),
            expires: life.map(|life| asked_at.saturating_add(life)),
            renew_at: life.map(|life| asked_at.saturating_add(life - MAX_REFRESH_MARGIN_MS.min(life / 10))),
        }
    }

    pub fn is_due(&self) -> bool {
        self.refresh.is_some() && self.renew_at.is_some_and(|at| at <= now())
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|at| at <= now())
    }
}

impl Attempt {
    /// `earlier` are the scopes of the sign-in that this one adds to.
    pub fn begin(
        found: Discovered,
        client: Client,
        challenge: &Challenge,
        earlier: &[String],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut scopes: Vec<String> = match &settings.scope {
            Some(scope) => scope.split_whitespace().map(str::to_owned).collect(),
            None if challenge.scopes().is_empty() => found.scopes,
            None => challenge.scopes(),
        };
        let more = challenge.scopes().into_iter().filter(|_| challenge.wants_more_scope());
        let offline = texts(&found.metadata["scopes_supported"]).into_iter().filter(|scope| scope == OFFLINE);
        for scope in earlier.iter().cloned().chain(more).chain(offline) {
            if !scopes.contains(&scope) {
                scopes.push(scope);
            }
        }

        // Without these, OpenID providers and Google give no refresh token.
        let is_google = found.provider.issuer.trim_end_matches('/') == "https://accounts.google.com";
        let usual = [
            ("prompt", "consent", is_google || scopes.iter().any(|scope| scope == OFFLINE)),
            ("access_type", "offline", is_google),
        ];
        let usual = usual
            .into_iter()
            .filter(|(name, _, applies)| *applies && settings.params.iter().all(|(set, _)| set != name));
        if let Some((name, _)) =
            settings.params.iter().find(|(name, _)| RESERVED_PARAMS.contains(&name.as_str()))
        {
            return Err(Error::new(format!("`oauth.params` cannot set `{name}`")));
        }
        let set = settings
            .params
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let resource = found.provider.resource.as_deref().map(|resource| ("resource", resource));

        let (pkce, verifier) = PkceCodeChallenge::new_random_sha256();
        let asker =
            library_client(&client)?.set_auth_uri(AuthUrl::new(found.authorization_url).map_err(Error::new)?);
        let request = asker
            .authorize_url(CsrfToken::new_random)
            .set_pkce_challenge(pkce)
            .add_scopes(scopes.iter().cloned().map(Scope::new));
        let params = usual.map(|(name, value, _)| (name, value)).chain(set).chain(resource);
        let (url, state) =
            params.fold(request, |request, (name, value)| request.add_extra_param(name, value)).url();
        Ok(Self {
            url,
            state: state.into_secret(),
            verifier,
            promises_issuer: found.metadata["authorization_response_iss_parameter_supported"] == true,
            grant: Grant { provider: found.provider, client, scopes, tokens: None },
        })
    }

    pub fn is_answered_by(&self, back: &Url) -> bool {
        parameter(back, "state").is_some_and(|state| state == self.state)
    }

    /// `back` is where the browser was sent.
    pub async fn finish(self, web: &Web, back: &Url) -> Result<Grant, Error> {
        let Self { verifier, promises_issuer, grant, .. } = self;
        let issuer = &grant.provider.issuer;
        match parameter(back, "iss") {
            Some(named) if named != *issuer => {
                return Err(Error::new(format!("the answer comes from {named}, not from {issuer}")));
            }
            None if promises_issuer => {
                return Err(Error::new(format!("the answer does not say that it comes from {issuer}")));
            }
            _ => {}
        }
        let Some(code) = parameter(back, "code").filter(|_| parameter(back, "error").is_none()) else {
            let said = json!({"error": parameter(back, "error").unwrap_or("no code".into()), "error_description": parameter(back, "error_description")});
            return Err(refusal("the sign-in", http::StatusCode::BAD_REQUEST, &said));
        };
        let (client, asked_at) = (library_client(&grant.client)?.set_token_uri(grant.token_url()?), now());
        let mut request = client.exchange_code(AuthorizationCode::new(code)).set_pkce_verifier(verifier);
        if let Some(resource) = &grant.provider.resource {
            request = request.add_extra_param("resource", resource);
        }
        let send = |request| post(web.clone(), grant.provider.token_url.clone(), "the sign-in", request);
        let reply = request.request_async(&send).await.map_err(unwrap_error)?;
        Ok(Grant { tokens: Some(Tokens::of(&reply, asked_at, None)), ..grant })
    }
}

impl Grant {
    pub async fn refresh(&self, web: &Web) -> Result<Tokens, Error> {
        let earlier = self
            .tokens
            .as_ref()
            .and_then(|tokens| tokens.refresh.clone())
            .ok_or_else(|| Error::new("it has no refresh token"))?;
        let (client, token, asked_at) = (
            library_client(&self.client)?.set_token_uri(self.token_url()?),
            RefreshToken::new(earlier.clone()),
            now(),
        );
        let mut request = client.exchange_refresh_token(&token);
        if let Some(resource) = &self.provider.resource {
            request = request.add_extra_param("resource", resource);
        }
        let send = |request| post(web.clone(), self.provider.token_url.clone(), "to renew it", request);
        Ok(Tokens::of(&request.request_async(&send).await.map_err(unwrap_error)?, asked_at, Some(earlier)))
    }

    /// False if there was nothing to revoke, or nowhere to do it.
    pub async fn revoke(&self, web: &Web) -> Result<bool, Error> {
        let (Some(tokens), Some(url)) = (self.tokens.clone(), &self.provider.revocation_url) else {
            return Ok(false);
        };
        let token: StandardRevocableToken = tokens
            .refresh
            .map_or(AccessToken::new(tokens.access).into(), |token| RefreshToken::new(token).into());
        // The library takes only https here. `post` goes to the real address, which may be on loopback.
        let secure = RevocationUrl::new(url.replacen("http://", "https://", 1)).map_err(Error::new)?;
        let client = library_client(&self.client)?.set_revocation_url(secure);
        let send = |request| post(web.clone(), url.clone(), "to revoke it", request);
        client
            .revoke_token(token)
            .map_err(Error::new)?
            .request_async(&send)
            .await
            .map(|()| true)
            .map_err(unwrap_error)
    }

    /// Every value that must stay out of sight.
    pub fn secrets(&self) -> Vec<String> {
        let tokens = self.tokens.iter().flat_map(|tokens| tokens.refresh.iter().chain([&tokens.access]));
        tokens.chain(&self.client.secret).cloned().collect()
    }

    fn token_url(&self) -> Result<TokenUrl, Error> {
        TokenUrl::new(self.provider.token_url.clone()).map_err(Error::new)
    }
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn library_client(client: &Client) -> Result<BasicClient, Error> {
    let public = BasicClient::new(ClientId::new(client.id.clone()))
        .set_redirect_uri(RedirectUrl::new(client.redirect.clone()).map_err(Error::new)?)
        .set_auth_type(if client.secret_in_body { AuthType::RequestBody } else { AuthType::BasicAuth });
    Ok(client
        .secret
        .iter()
        .fold(public, |public, secret| public.set_client_secret(ClientSecret::new(secret.clone()))))
}

/// Sends the library's request, and gives it the reply in the one shape that it reads.
async fn post(
    web: Web,
    url: String,
    what: &'static str,
    request: HttpRequest,
) -> Result<HttpResponse, Error> {
    let (mut head, body) = request.into_parts();
    head.headers.remove("accept");
    let (status, reply) =
        web.send(web.client.post(web.address(&url)?).headers(head.headers).body(body)).await?;
    // GitHub reports errors with 200.
    if !status.is_success() || reply["error"].is_string() {
        return Err(refusal(what, status, &reply));
    }
    let life = &reply["expires_in"];
    let tidy = json!({
        "token_type": "bearer",
        "access_token": reply["access_token"].as_str().filter(|token| !token.is_empty()),
        "refresh_token": reply["refresh_token"].as_str().filter(|token| !token.is_empty()),
        "expires_in": life.as_f64().or_else(|| life.as_str()?.parse().ok()).map(|seconds| seconds as u64),
    });
    Ok(HttpResponse::new(tidy.to_string().into()))
}

fn unwrap_error<T: oauth2::ErrorResponse>(error: RequestTokenError<Error, T>) -> Error {
    match error {
        RequestTokenError::Request(error) => error,
        _ => Error::new("the provider's reply holds no token"),
    }
}
