//! The gate has judged the first URL. Each redirect is judged here, and so is where a name really leads.

use crate::{Call, Group, Outcome, Reach, Tool, blocking, page};
use postern_mcp::upstream::{describe_error, http_client_builder, read_body};
use postern_policy::{Destination, parse_web_url};
use postern_process::sandbox::Network;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Method, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::time::Duration;
use url::Url;

const MAX_REDIRECT_COUNT: usize = 10;
const MAX_BODY_BYTES: usize = 10 << 20;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// The conversion recurses, so a page that nests deeper is given as it is.
const MAX_PAGE_DEPTH: usize = 128;

pub fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("fetch", "Fetch a URL. A web page comes back as Markdown.", fetch),
        Tool::writes("request", "Send an HTTP request. Gives the status, the headers and the body.", request),
    ];
    Group { name: "web", summary: "Fetch pages and call HTTP APIs", tools }
}

struct Resolver {
    network: Network,
    /// The user's own proxies, which are usually on their network.
    proxies: Vec<String>,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (network, is_proxy) =
            (self.network.clone(), self.proxies.iter().any(|proxy| proxy == name.as_str()));
        Box::pin(async move {
            let to = Destination::parse(&format!("https://{}", name.as_str())).ok_or("not a host")?;
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let permitted: Vec<_> =
                found.filter(|address| is_proxy || network.permits(&to, address)).collect();
            if permitted.is_empty() {
                (network.blocked)(name.as_str().to_owned());
                return Err("its name leads to a private address, and that very host is not granted".into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

impl Reach {
    fn web_network(&self) -> Network {
        Network { blocked: self.web_blocked.clone(), ..self.grants.network.clone() }
    }

    fn client(&self) -> Result<Client, String> {
        let build = || {
            let proxies = self.user_env.iter().filter(|(name, _)| {
                ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].contains(&&*name.to_ascii_uppercase())
            });
            let proxies =
                proxies.filter_map(|(_, url)| Some(Url::parse(url).ok()?.host_str()?.to_owned())).collect();
            let builder = http_client_builder(&self.user_env).map_err(|failure| failure.message)?;
            builder
                .redirect(reqwest::redirect::Policy::none())
                .dns_resolver(Resolver { network: self.web_network(), proxies })
                .timeout(REQUEST_TIMEOUT)
                .build()
                .map_err(describe_error)
        };
        self.cache.client.get_or_init(build).clone()
    }

    async fn send(
        &self,
        mut method: Method,
        url: &str,
        mut headers: BTreeMap<String, String>,
        mut body: Option<String>,
    ) -> Result<Response, String> {
        let (network, first) = (
            self.web_network(),
            parse_web_url(url).map_err(|error| format!("`url` is not a valid URL: {error}"))?,
        );
        let mut url = first.clone();
        headers.retain(|name, _| !name.eq_ignore_ascii_case("host"));
        for _ in 0..=MAX_REDIRECT_COUNT {
            let to = Destination::of(&url)
                .filter(|_| matches!(url.scheme(), "http" | "https"))
                .ok_or("`url` is not an http or https URL, or redirects to one that is not")?;
            if !network.hosts.grants(&to) && (to.is_private() || url.host() != first.host()) {
                (network.blocked)(to.to_string());
                let what = if url == first {
                    format!("{to} is a private address")
                } else {
                    format!("it redirects to {url}")
                };
                return Err(format!(
                    "{what}, and {to} is not among the profile's hosts. The user can allow it under Activity."
                ));
            }
            let request = headers
                .iter()
                .fold(self.client()?.request(method.clone(), url.clone()), |request, (name, value)| {
                    request.header(name, value)
                });
            let response = body
                .iter()
                .fold(request, |request, body| request.body(body.clone()))
                .send()
                .await
                .map_err(|error| format!("cannot reach {to}: {}", describe_error(error)))?;
            let next = response
                .headers()
                .get("location")
                .filter(|_| response.status().is_redirection())
                .and_then(|next| url.join(next.to_str().ok()?).ok());
            let Some(next) = next else { return Ok(response) };
            if !matches!(response.status().as_u16(), 307 | 308) && method != Method::HEAD {
                (method, body) = (Method::GET, None);
            }
            // Any header may be a key.
            if next.origin() != url.origin() {
                headers.retain(|name, _| ["accept", "content-type"].contains(&&*name.to_ascii_lowercase()));
            }
            url = next;
        }
        Err(format!("it redirects more than {MAX_REDIRECT_COUNT} times"))
    }
}

/// The content type, and the body in the character set that it names.
async fn read(response: Response) -> Result<(String, String), String> {
    let kind = response
        .headers()
        .get("content-type")
        .and_then(|kind| kind.to_str().ok())
        .unwrap_or_default()
        .to_ascii_lowercase();
    let body = read_body(response, MAX_BODY_BYTES)
        .await
        .map_err(|failure| format!("{} (the limit is 10 MiB)", failure.message))?;
    let charset = kind.split_once("charset=").and_then(|(_, name)| {
        encoding_rs::Encoding::for_label(name.trim_matches(['"', ';', ' ']).as_bytes())
    });
    let text = charset.unwrap_or(encoding_rs::UTF_8).decode(&body).0;
    Ok((
        kind.clone(),
        if text.contains('\0') {
            format!("[{} bytes of {kind}, which is not text.]", body.len())
        } else {
            text.into_owned()
        },
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FetchInput {
    url: String,
    /// Where to go on from, if the last result was cut.
    offset: Option<usize>,
}

async fn fetch(call: Call, FetchInput { url, offset }: FetchInput) -> Outcome {
    let response = call.reach.send(Method::GET, &url, BTreeMap::new(), None).await?;
    let status = response.status();
    let (kind, text) = read(response).await?;
    let text = if kind.contains("html") {
        blocking(move || Ok(markdown(&text).unwrap_or(text))).await?
    } else {
        text
    };
    let shown = page(&text, offset.unwrap_or(0));
    if status.is_success() { Ok(shown) } else { Err(format!("HTTP {status}\n\n{shown}")) }
}

fn markdown(html: &str) -> Option<String> {
    let converter = htmd::HtmlToMarkdown::builder()
        .skip_tags(vec!["script", "style", "noscript", "svg", "template", "nav", "iframe"])
        .build();
    let tree = converter.html_to_tree(html).ok()?;
    let mut level = vec![tree.root()];
    for _ in 0..MAX_PAGE_DEPTH {
        level = level
            .iter()
            .flat_map(|node| std::iter::successors(node.first_child(), |child| child.next_sibling()))
            .collect();
    }
    level.is_empty().then(|| converter.convert(&tree).ok())?
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RequestInput {
    /// GET unless given.
    method: Option<String>,
    url: String,
    headers: Option<BTreeMap<String, String>>,
    body: Option<String>,
    /// Where to go on from, if the last result was cut. The request is sent again.
    offset: Option<usize>,
}

async fn request(call: Call, RequestInput { method, url, headers, body, offset }: RequestInput) -> Outcome {
    // Exactly as given: a rule that denies `DELETE` must not be passed by `delete`.
    let method = method.as_deref().unwrap_or("GET");
    let method = Some(method)
        .filter(|method| method.bytes().all(|byte| byte.is_ascii_uppercase()))
        .and_then(|method| method.parse().ok())
        .ok_or("`method` is a word in capitals, such as POST")?;
    let response = call.reach.send(method, &url, headers.unwrap_or_default(), body).await?;
    let lines = response
        .headers()
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
    let head = format!("HTTP {}\n{}", response.status(), lines.collect::<String>());
    Ok(format!("{head}\n{}", page(&read(response).await?.1, offset.unwrap_or(0))))
}
