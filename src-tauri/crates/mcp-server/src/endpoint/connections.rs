//! Accepts HTTP connections, and limits those that have not presented a valid token.

use crate::McpServer;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

/// A connection is closed unless it sends the headers of a request with a valid token within this time.
const AUTHENTICATION_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_UNAUTHENTICATED_COUNT: usize = 128;
/// A connection has this long to authenticate before a newer one can evict it.
const EVICTION_DELAY: Duration = Duration::from_millis(250);
const MAX_CONNECTION_COUNT: usize = 4096;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(10);

struct NewConnection {
    accepted_at: Instant,
    is_authenticated: Arc<AtomicBool>,
    task: AbortHandle,
}

pub async fn accept_connections(mcp_server: &'static McpServer, listener: TcpListener) {
    // Dropping this task drops the set, which closes every connection.
    let mut connections = JoinSet::new();
    let mut unauthenticated = VecDeque::<NewConnection>::new();
    loop {
        while connections.try_join_next().is_some() {}
        unauthenticated.retain(|connection| {
            !connection.is_authenticated.load(Relaxed) && !connection.task.is_finished()
        });
        if unauthenticated.len() >= MAX_UNAUTHENTICATED_COUNT {
            evict_oldest(&mut unauthenticated).await;
            continue;
        }
        let Ok((stream, _)) = listener.accept().await else {
            // The process is probably out of file descriptors.
            evict_oldest(&mut unauthenticated).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        if connections.len() < MAX_CONNECTION_COUNT {
            let is_authenticated = Arc::new(AtomicBool::new(false));
            let task = connections.spawn(serve_connection(mcp_server, stream, is_authenticated.clone()));
            unauthenticated.push_back(NewConnection { accepted_at: Instant::now(), is_authenticated, task });
        }
    }
}

/// Closes the oldest connection if it is past [`EVICTION_DELAY`], and otherwise waits briefly.
async fn evict_oldest(unauthenticated: &mut VecDeque<NewConnection>) {
    match unauthenticated.pop_front_if(|oldest| oldest.accepted_at.elapsed() >= EVICTION_DELAY) {
        Some(oldest) if oldest.is_authenticated.load(Relaxed) => {}
        Some(oldest) => oldest.task.abort(),
        None => tokio::time::sleep(ACCEPT_RETRY_DELAY).await,
    }
}

async fn serve_connection(
    mcp_server: &'static McpServer,
    stream: TcpStream,
    is_authenticated: Arc<AtomicBool>,
) {
    // Without TCP_NODELAY, a reply can wait 40 ms for an acknowledgement.
    drop(stream.set_nodelay(true));
    let is_authenticated = &*is_authenticated;
    let handler = hyper::service::service_fn(|request| async move {
        Ok::<_, Infallible>(super::handler::respond(mcp_server, request, is_authenticated).await)
    });
    let mut builder = http1::Builder::new();
    builder.auto_date_header(false).header_read_timeout(None);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), handler));
    let timed_out = tokio::time::timeout(AUTHENTICATION_TIMEOUT, &mut connection).await.is_err();
    if timed_out && is_authenticated.load(Relaxed) {
        // An error here means that the client disconnected.
        drop(connection.await);
    }
}
