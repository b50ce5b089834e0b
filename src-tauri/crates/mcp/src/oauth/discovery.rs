//! From a server's URL to the provider that signs its users in.

use super::{Challenge, Error, Settings, Web, texts};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

/// What is kept of an authorization server's metadata.
#[derive(Clone, Serialize, Deserialize)]
pub struct Provider {
    pub issuer: String,
    pub(super) token_url: String,
    pub(super) revocation_url: Option<String>,
    /// What its tokens are asked for: the server's own name for itself, untouched.
    pub(super) resource: Option<String>,
}

pub struct Discovered {
    pub provider: Provider,
    pub(super) authorization_url: String,
    pub(super) metadata: Value,
    /// Neither the server nor its origin publishes anything, so the endpoints are the default ones.
    pub is_guessed: bool,
    /// The scopes that the server lists.
    pub(super) scopes: Vec<String>,
}

fn origin_and_path(url: &Url) -> (String, &str) {
    (url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

fn without_repeats(mut urls: Vec<String>) -> Vec<String> {
    urls.dedup();
    urls
}

impl Discovered {
    pub async fn of(
        web: &Web,
        server: &Url,
        challenge: &Challenge,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (origin, path) = origin_and_path(server);
        let protected = protected_resource(web, server, challenge).await?;
        let named_issuer =
            protected.as_ref().and_then(|protected| protected["authorization_servers"][0].as_str());
        let published = provider_metadata(web, named_issuer.unwrap_or(&origin)).await?;
        let is_guessed = published.is_none();
        let metadata = match (published, named_issuer) {
            (Some(metadata), _) => metadata,
            (None, Some(issuer)) => {
                return Err(Error::new(format!("its provider {issuer} publishes no metadata")));
            }
            (None, None) => json!({
                "issuer": origin,
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
            }),
        };

        let text = |key: &str| metadata[key].as_str().map(str::to_owned);
        let issuer = text("issuer").unwrap_or_default();
        // Google's differs by a final slash.
        let is_expected = |expected: &str| expected.trim_end_matches('/') == issuer.trim_end_matches('/');
        let is_own = named_issuer.is_none()
            && Url::parse(&issuer).is_ok_and(|issuer| issuer.origin() == server.origin());
        if !settings.issuer.as_deref().map_or(is_own || named_issuer.is_some_and(is_expected), is_expected) {
            let expected = settings.issuer.as_deref().or(named_issuer).unwrap_or(&origin);
            return Err(Error::new(format!(
                "its provider should be {expected}, and calls itself {issuer}. If that is right, set it as `oauth.issuer`"
            )));
        }
        if !is_guessed
            && !settings.assume_pkce
            && !texts(&metadata["code_challenge_methods_supported"]).contains(&"S256".into())
        {
            return Err(Error::new(format!(
                "{issuer} does not say that it supports PKCE. If it does, set `oauth.assume_pkce = true`"
            )));
        }
        let endpoint = |key: &str| {
            let url = text(key).ok_or_else(|| Error::new(format!("{issuer} names no `{key}`")))?;
            web.address(&url).map(|_| url)
        };
        let own_name = protected
            .as_ref()
            .and_then(|protected| protected["resource"].as_str())
            .map_or(format!("{origin}{path}"), str::to_owned);
        Ok(Self {
            authorization_url: endpoint("authorization_endpoint")?,
            provider: Provider {
                token_url: endpoint("token_endpoint")?,
                revocation_url: endpoint("revocation_endpoint").ok(),
                resource: Some(settings.resource.clone().unwrap_or(own_name))
                    .filter(|resource| !resource.is_empty()),
                issuer,
            },
            scopes: protected.map(|protected| texts(&protected["scopes_supported"])).unwrap_or_default(),
            is_guessed,
            metadata,
        })
    }

    pub fn registers_clients(&self) -> bool {
        self.metadata["registration_endpoint"].is_string()
    }
}

async fn protected_resource(web: &Web, server: &Url, challenge: &Challenge) -> Result<Option<Value>, Error> {
    let (origin, path) = origin_and_path(server);
    let well_known = [path, ""].map(|path| format!("{origin}/.well-known/oauth-protected-resource{path}"));
    let urls = without_repeats(challenge.get("resource_metadata").into_iter().chain(well_known).collect());
    let Some(document) = web.first_document(&urls, "authorization_servers").await? else { return Ok(None) };
    let resource = document["resource"].as_str().unwrap_or(&origin);
    let covers = Url::parse(resource).is_ok_and(|resource| {
        let rest = path.strip_prefix(origin_and_path(&resource).1);
        resource.origin() == server.origin()
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    });
    if covers {
        Ok(Some(document))
    } else {
        Err(Error::new(format!("it asks for a sign-in to {resource}, which is not its own address")))
    }
}

async fn provider_metadata(web: &Web, issuer: &str) -> Result<Option<Value>, Error> {
    let issuer = web.address(issuer)?;
    let (origin, path) = origin_and_path(&issuer);
    let urls = vec![
        format!("{origin}/.well-known/oauth-authorization-server{path}"),
        format!("{origin}/.well-known/openid-configuration{path}"),
        format!("{origin}{path}/.well-known/openid-configuration"),
    ];
    web.first_document(&without_repeats(urls), "authorization_endpoint").await
}
