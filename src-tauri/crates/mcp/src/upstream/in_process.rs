//! Tools that run inside Postern, behind the same connection as any server's.

use super::{Host, Link, Upstream};
use crate::catalog::Hello;
use crate::{Json, Message, Object, outbox, revision, rpc_error};
use futures_util::future::BoxFuture;
use rmcp::ErrorData;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tokio::task::AbortHandle;

/// Tells the caller how a call is going, if it has asked to be told.
pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

impl Upstream {
    /// `call` gets a tool's name and arguments, and gives its result. Cancelling the call drops that future.
    pub fn in_process(
        host: Host,
        call: impl Fn(&str, Json, Progress) -> BoxFuture<'static, Object> + Send + 'static,
    ) -> Arc<Self> {
        let (outbox, mut deliveries) = outbox::channel();
        let server = Self::new(Link::Stream(outbox), host);
        server.agreed.get_or_init(|| (&revision::LAST_LEGACY, Hello::default()));
        let own = server.clone();
        server.spawn(async move {
            let mut running = HashMap::<Json, AbortHandle>::new();
            while let Some(message) = deliveries.next().await {
                running.retain(|_, task| !task.is_finished());
                match message {
                    _ if !own.confirm_send(&message) => {}
                    Message::Request { id, method, params } if method == "tools/call" => {
                        let arguments = params
                            .get("arguments")
                            .cloned()
                            .filter(|arguments| *arguments != Json::NULL)
                            .unwrap_or(Json::EMPTY_OBJECT);
                        let (result, server) = (
                            call(
                                &params.string("name").unwrap_or_default(),
                                arguments,
                                own.progress(&params),
                            ),
                            own.clone(),
                        );
                        running.insert(
                            id.clone(),
                            own.spawn(async move {
                                server.receive(Message::Response { id, reply: Ok(result.await) }, None)
                            }),
                        );
                    }
                    Message::Request { id, .. } => own.receive(
                        Message::Response {
                            id,
                            reply: Err(rpc_error(ErrorData::invalid_request("only tools are called", None))),
                        },
                        None,
                    ),
                    Message::Notification { params, .. } => params
                        .get("requestId")
                        .and_then(|id| running.remove(id))
                        .iter()
                        .for_each(AbortHandle::abort),
                    _ => {}
                }
            }
        });
        server
    }

    fn progress(self: &Arc<Self>, params: &Object) -> Progress {
        let (token, server, count) = (
            params.object("_meta").and_then(|meta| meta.get("progressToken").cloned()),
            self.clone(),
            AtomicU64::new(1),
        );
        Arc::new(move |text| {
            let Some(token) = token.clone() else { return };
            let params = Object::default()
                .with("progressToken", token)
                .with("progress", Json::of(&count.fetch_add(1, Relaxed)));
            server.receive(
                Message::notification("notifications/progress", params.with("message", Json::of(text))),
                None,
            );
        })
    }
}
