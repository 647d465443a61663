//! Implements the HTTP server of `chronicle serve`. It serves the web UI, REST, the API reference,
//! and MCP over Streamable HTTP.
//!
//! May use: `mcp`.

mod connections;
mod docs;
mod guard;
mod openapi;
mod rest;
mod tokens;
mod ui;

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::app::grants;
use crate::doors::mcp;
use crate::ops::Service;
use crate::setup::address;
use crate::terminal;
use guard::Guard;

/// The body of a request may have at most this many bytes.
const BODY_BYTES: usize = 4 << 20;

#[derive(Serialize, JsonSchema)]
struct Health {
    status: &'static str,
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct ErrorReply {
    error: ErrorBody,
}

#[derive(Serialize, JsonSchema)]
struct ErrorBody {
    /// Names the HTTP status or, if a query failed, the kind of error.
    kind: String,
    message: String,
    /// Gives the start and end, in bytes, of the part of the query that caused the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<[usize; 2]>,
}

/// Holds a port that is bound and has its guard, but is not yet serving requests.
pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    pub fn bind(host: &str, port: u16) -> Result<Self> {
        let address = address::resolve(host, port)?;
        let guard = Guard::from_env(host, address.ip())?;
        Ok(Self { listener: address::listen(address, "`chronicle serve`")?, guard })
    }

    /// Serves until the future is dropped.
    pub async fn run(self, service: Arc<Service>) -> Result<()> {
        let base = format!("http://{}", self.listener.local_addr()?);
        let access = if self.guard.has_token() { "with your token" } else { "with no token" };
        terminal::note(&format!(
            "Serving on {base} {access}: the web UI at /, MCP at /mcp, the reference at /docs."
        ));
        let has_tokens = || grants::has_tokens(service.home()).unwrap_or(false);
        if !self.guard.has_token() && has_tokens() {
            terminal::note(
                "warning: a client that leaves out its profile's token gets full access. To prevent \
                 that, set CHRONICLE_TOKEN.",
            );
        }
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        connections::serve(listener, router(service, self.guard)).await
    }
}

fn router(service: Arc<Service>, guard: Guard) -> Router {
    // MCP sessions and event streams are off, because tunnels break them. The library's checks of
    // Host and Origin are off, because the guard makes them.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(BODY_BYTES);
    let handler = mcp::Handler { service: service.clone(), identity: mcp::Identity::http() };
    let mcp = StreamableHttpService::new(
        move || Ok(handler.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    let health = json!(Health { status: "ok", version: env!("CARGO_PKG_VERSION") });
    rest::routes(&service)
        .merge(ui::routes())
        .route("/health", get(async move || json_response(StatusCode::OK, &health)))
        .route("/docs", get(async || Html(docs::page())))
        .route("/openapi.json", get(async || json_response(StatusCode::OK, &openapi::document())))
        .route_service("/mcp", mcp.clone())
        .route_service("/mcp/{token}", mcp)
        .fallback(async || {
            refusal(StatusCode::NOT_FOUND, "there is no such route; /docs lists them")
        })
        .method_not_allowed_fallback(async || {
            refusal(
                StatusCode::METHOD_NOT_ALLOWED,
                "this route takes another method; /docs lists them",
            )
        })
        .layer(axum::middleware::from_fn(connections::read_body))
        .layer(axum::middleware::from_fn_with_state(
            Arc::new((guard, service.home().clone())),
            guard::middleware,
        ))
}

fn json_response(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

/// Builds an error response in the form that all routes use. Its `kind` is the name of the status.
fn refusal(status: StatusCode, message: &str) -> Response {
    let kind = status.canonical_reason().unwrap_or("Error").replace(' ', "");
    let error = ErrorBody { kind, message: message.into(), span: None };
    json_response(status, &json!(ErrorReply { error }))
}
