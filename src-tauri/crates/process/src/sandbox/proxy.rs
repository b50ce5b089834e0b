//! The HTTP proxy that is a sandbox's one way out. It runs outside, and lets only granted hosts through.

use super::Network;
use postern_policy::Destination;
use std::io;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use url::{Position, Url};

const MAX_HEAD_BYTES: usize = 64 << 10;
const PROXY_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_CONNECTION_COUNT: usize = 256;

/// Dropping it closes every connection.
pub async fn serve_all<C: AsyncRead + AsyncWrite + Unpin + Send + 'static>(
    accept: impl Fn(&mut Context) -> Poll<io::Result<C>>,
    network: Network,
) {
    let mut connections = JoinSet::new();
    while let Ok(client) = std::future::poll_fn(&accept).await {
        connections.spawn(serve(client, network.clone()));
        while connections.try_join_next().is_some() {}
        if connections.len() >= MAX_CONNECTION_COUNT {
            connections.join_next().await;
        }
    }
}

async fn serve(mut client: impl AsyncRead + AsyncWrite + Unpin, network: Network) -> io::Result<()> {
    let (url, onward) = tokio::time::timeout(PROXY_TIMEOUT, read_request(&mut client)).await??;
    let server = match tokio::time::timeout(PROXY_TIMEOUT, connect(&url, &network))
        .await
        .unwrap_or_else(|late| Err(late.into()))
    {
        Ok(server) => server,
        Err(error) => {
            let status = if error.kind() == io::ErrorKind::PermissionDenied {
                "403 Forbidden"
            } else {
                "502 Bad Gateway"
            };
            return client
                .write_all(
                    format!(
                        "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{error}\n"
                    )
                    .as_bytes(),
                )
                .await;
        }
    };
    if url.scheme() == "tunnel" {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    }
    let mut server = server;
    server.write_all(&onward).await?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// Where the request goes, and the bytes to send there.
async fn read_request(client: &mut (impl AsyncRead + Unpin)) -> io::Result<(Url, Vec<u8>)> {
    let mut received = Vec::new();
    while received.len() < MAX_HEAD_BYTES && client.read_buf(&mut received).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(length) = request.parse(&received).map_err(io::Error::other)? else {
            continue;
        };
        let (method, target) = request.method.zip(request.path).unwrap_or_default();
        if method == "CONNECT" {
            return Ok((
                format!("tunnel://{target}").parse().map_err(io::Error::other)?,
                received[length..].to_vec(),
            ));
        }
        let url: Url = target.parse().map_err(io::Error::other)?;
        // One request a connection, since the next could be for another host. The host that was judged is the one named.
        let (path, host) = (
            &url[Position::BeforePath..Position::AfterQuery],
            &url[Position::BeforeHost..Position::AfterPort],
        );
        let mut onward =
            format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n").into_bytes();
        for header in request.headers.iter().filter(|header| {
            !["host", "connection", "proxy-connection"].contains(&&*header.name.to_ascii_lowercase())
        }) {
            onward.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
        return Ok((url, [&onward, &b"\r\n"[..], &received[length..]].concat()));
    }
    Err(io::ErrorKind::InvalidData.into())
}

async fn connect(url: &Url, network: &Network) -> io::Result<TcpStream> {
    let to = Destination::of(url).ok_or(io::ErrorKind::InvalidInput)?;
    let refuse = || {
        (network.blocked)(to.to_string());
        io::Error::new(
            io::ErrorKind::PermissionDenied,
            format!("Postern's sandbox does not let this reach {to}. The user can allow it under Activity."),
        )
    };
    // Before the name is looked up, which would itself carry data out.
    if !network.hosts.grants(&to) {
        return Err(refuse());
    }
    let found = tokio::net::lookup_host((
        url.host_str().unwrap_or_default().trim_matches(['[', ']']),
        url.port_or_known_default().unwrap_or(443),
    ))
    .await?;
    let permitted: Vec<_> = found.filter(|address| network.permits(&to, address)).collect();
    if permitted.is_empty() { Err(refuse()) } else { TcpStream::connect(&permitted[..]).await }
}
