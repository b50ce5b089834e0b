//! An MCP server on a loopback port that records the names of the tools it is called with.

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::net::SocketAddr;
use std::sync::Arc;
use tokio::net::TcpListener;

pub struct FakeServer {
    pub address: SocketAddr,
    called_tools: Mutex<Vec<String>>,
}

impl FakeServer {
    pub async fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server =
            Arc::new(Self { address: listener.local_addr().unwrap(), called_tools: Mutex::default() });
        tokio::spawn(server.clone().accept_connections(listener));
        server
    }

    pub fn list_called_tools(&self) -> Vec<String> {
        self.called_tools.lock().clone()
    }

    async fn accept_connections(self: Arc<Self>, listener: TcpListener) {
        while let Ok((stream, _)) = listener.accept().await {
            let server = self.clone();
            let service = hyper::service::service_fn(move |request| server.clone().handle_request(request));
            tokio::spawn(
                hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    async fn handle_request(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> hyper::http::Result<Response<Full<Bytes>>> {
        if request.method() != Method::POST {
            return Response::builder().status(StatusCode::METHOD_NOT_ALLOWED).body(Full::default());
        }
        let message: Value = serde_json::from_slice(&request.collect().await.unwrap().to_bytes()).unwrap();
        let result = match message["method"].as_str().unwrap() {
            "initialize" => json!({
                "protocolVersion": message["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "fake", "version": "1"},
            }),
            "tools/list" => json!({"tools": [
                {"name": "read", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
                {"name": "write", "inputSchema": {"type": "object"}},
                {"name": "delete", "inputSchema": {"type": "object"}},
            ]}),
            "tools/call" => {
                self.called_tools.lock().push(message["params"]["name"].as_str().unwrap().to_owned());
                json!({"content": []})
            }
            _ => return Response::builder().status(StatusCode::ACCEPTED).body(Full::default()),
        };
        let reply = json!({"jsonrpc": "2.0", "id": message["id"], "result": result});
        Response::builder().header("content-type", "application/json").body(reply.to_string().into())
    }
}
