//! The OAuth settings and HTTP client with which one caller reaches one remote server.

use super::Account;
use futures_util::future::BoxFuture;
use postern_config::{OAuth, Resource};
use postern_mcp::catalog::ListKind;
use postern_mcp::oauth::{Challenge, Grant, Settings, Web};
use postern_mcp::upstream::{Bearer, Host, Remote, Upstream};
use postern_mcp::{Era, Failure, FailureKind};
use postern_policy::{Destination, Hosts};
use postern_process::Env;
use std::sync::Arc;
use std::time::Duration;
use url::Url;

const PROBE_TIMEOUT: Duration = Duration::from_secs(20);

pub struct OAuthContext {
    pub account: Arc<Account>,
    pub server_name: String,
    /// Sends no token; see [`Self::create_authenticated_remote`].
    pub remote: Remote,
    pub web: Web,
    pub settings: Settings,
    pub(super) redirect: Option<String>,
    /// The caller's environment, which locates the keyring.
    pub env: Env,
}

struct TokenProvider(Arc<OAuthContext>);

impl Bearer for TokenProvider {
    fn token<'a>(&'a self, rejected: Option<&'a str>) -> BoxFuture<'a, Result<Option<String>, Failure>> {
        Box::pin(self.0.account.get_access_token(&self.0, rejected))
    }
}

impl OAuthContext {
    pub fn new(
        account: Arc<Account>,
        server_name: String,
        remote: Remote,
        oauth: OAuth,
        granted_hosts: Hosts,
        env: Env,
    ) -> Arc<Self> {
        let OAuth {
            client_id,
            client_secret,
            metadata_url,
            scope,
            redirect,
            resource,
            issuer,
            assume_pkce,
            params,
        } = oauth;
        let resource = resource.and_then(|resource| match resource {
            Resource::Named(name) => Some(name),
            Resource::Sent(sent) => (!sent).then(String::new),
        });
        let assume_pkce = assume_pkce == Some(true);
        let params = params.into_iter().flatten().collect();
        let settings =
            Settings { client_id, client_secret, metadata_url, scope, resource, issuer, assume_pkce, params };
        let server_url = remote.url.clone();
        let web = Web {
            client: remote.client.clone(),
            check: Arc::new(move |url| validate_endpoint(url, &server_url, &granted_hosts)),
        };
        Arc::new(Self { account, server_name, remote, web, settings, redirect, env })
    }

    pub fn create_authenticated_remote(self: Arc<Self>) -> Remote {
        let remote = self.remote.clone();
        Remote { bearer: Some(Arc::new(TokenProvider(self))), ..remote }
    }

    /// Lists the server's tools without a token. Returns the status and challenge of a rejection, or `None` on success.
    pub async fn probe_auth(&self) -> Result<Option<(u16, Challenge)>, Failure> {
        let list_tools = async {
            let server = Upstream::over_http(
                self.remote.clone(),
                Host { roots: None, notices: Arc::new(drop) },
                Era::Legacy,
            )
            .await?;
            let result = tokio::time::timeout(PROBE_TIMEOUT / 2, ListKind::Tools.fetch(&server)).await;
            server.close(Failure::lost("the test is over"));
            result.map_or(Ok(()), |result| result.map(drop))
        };
        match tokio::time::timeout(PROBE_TIMEOUT, list_tools)
            .await
            .unwrap_or_else(|_| Err(Failure::lost("it did not answer in time")))
        {
            Err(Failure { kind: FailureKind::Unauthorized { status, challenge }, .. }) => {
                Ok(Some((status, Challenge(challenge))))
            }
            result => result.map(|()| None),
        }
    }

    /// Applies the configured `client_secret`, which the user may have changed since signing in.
    pub(super) fn update_client_secret(&self, grant: &mut Grant) {
        if self.settings.client_id.as_ref() == Some(&grant.client.id) {
            grant.client.secret.clone_from(&self.settings.client_secret);
        }
    }
}

/// Checks an OAuth endpoint `url` that `server` named, against server-side request forgery: a public server must not
/// direct Postern to a loopback or private address. A DNS name that resolves to one fails TLS verification instead.
fn validate_endpoint(url: &Url, server: &Url, granted_hosts: &Hosts) -> Result<(), String> {
    let format_origin =
        || format!("{}:{}", url.scheme(), url.host_str().map(|host| format!("//{host}")).unwrap_or_default());
    let (Some(destination), Some(server_destination), "http" | "https") =
        (Destination::of(url), Destination::of(server), url.scheme())
    else {
        return Err(format!("its sign-in leads to {}, and only https addresses are used", format_origin()));
    };
    let is_server_equally_local = if destination.is_loopback() {
        server_destination.is_loopback()
    } else {
        server_destination.is_private()
    };
    if url.origin() == server.origin() && granted_hosts.may_send_credentials(url) {
        Ok(())
    } else if url.scheme() == "http" && !destination.is_loopback() {
        Err(format!("its sign-in leads to {}, which is not https", format_origin()))
    } else if destination.is_private() && !is_server_equally_local && !granted_hosts.grants(&destination) {
        Err(format!(
            "its sign-in leads to the private address {destination}; if that is right, add it to `servers` under `[network]`"
        ))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_must_use_https_and_be_no_more_local_than_its_server() {
        let granted_hosts = Hosts::parse(["10.0.0.2:443"]).unwrap();
        for (server, url, allowed) in [
            ("https://a.example/mcp", "https://b.example/token", true),
            ("https://a.example/mcp", "http://b.example/token", false),
            ("http://a.example/mcp", "http://a.example/token", false),
            ("http://10.0.0.3/mcp", "http://10.0.0.3/token", true),
            ("https://a.example/mcp", "file:///etc/passwd", false),
            ("https://a.example/mcp", "javascript:alert(1)", false),
            ("https://a.example/mcp", "http://127.0.0.1:9/token", false),
            ("https://a.example/mcp", "https://localhost/token", false),
            ("https://a.example/mcp", "https://10.0.0.1/token", false),
            ("https://a.example/mcp", "https://10.0.0.2/token", true),
            ("https://10.0.0.3/mcp", "https://10.0.0.1/token", true),
            ("https://10.0.0.3/mcp", "http://127.0.0.1:9/token", false),
            ("http://localhost:1/mcp", "http://127.0.0.1:2/token", true),
        ] {
            assert_eq!(
                validate_endpoint(&url.parse().unwrap(), &server.parse().unwrap(), &granted_hosts).is_ok(),
                allowed,
                "{server} to {url}"
            );
        }
    }
}
