//! Serves each operation as a REST route. Its arguments come from the path, the query string and a
//! JSON body.
//!
//! May use: no sibling module.

mod download;

use std::io::Read;
use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, RawPathParams, Request};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use chronicle_engine::encoding::decode;
use serde_json::{Map, Value, json};

use super::{BODY_BYTES, ErrorBody, ErrorReply, json_response, refusal};
use crate::caller::Client;
use crate::ops::{Cause, Failure, Method, Operation, Param, ParamType, Reply, Service, operations};

pub(super) fn routes(service: &Arc<Service>) -> Router {
    operations().iter().fold(Router::new(), |router, operation| {
        let Some((method, path)) = operation.route else { return router };
        let method = match method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
            Method::Delete => MethodFilter::DELETE,
        };
        let service = service.clone();
        router.route(
            path,
            on(method, async move |request| answer(&service, operation, request).await),
        )
    })
}

/// Returns the `format` parameter, which chooses between an operation's JSON and the Markdown that
/// a model gets. Only MCP tools have it.
pub(super) fn format_param(operation: &Operation) -> Option<Param> {
    let about = "`markdown` gives the text that the MCP tool returns.";
    let kind = ParamType::Choice(vec!["json".into(), "markdown".into()]);
    operation
        .is_tool
        .then(|| Param { default: Some("json".into()), ..Param::new("format", kind, about) })
}

async fn answer(
    service: &Arc<Service>,
    operation: &'static Operation,
    request: Request,
) -> Response {
    let Some(client) = request.extensions().get::<Client>().cloned() else {
        return refusal(StatusCode::FORBIDDEN, "the client is unknown");
    };
    let mut arguments = match arguments(operation, request).await {
        Ok(arguments) => arguments,
        Err((status, why)) => return refusal(status, &why),
    };
    let format = format_param(operation).and_then(|param| arguments.remove(&param.name));
    let markdown = match format.as_ref().map(Value::as_str) {
        None | Some(Some("json")) => false,
        Some(Some("markdown" | "md")) => true,
        Some(_) => return refusal(StatusCode::BAD_REQUEST, "`format` must be json or markdown"),
    };
    match service.run(client.clone(), move |call| operation.call(call, arguments)).await {
        Ok(Reply { download: Some(export), .. }) => {
            download::respond(service.clone(), client, export)
        }
        Ok(reply) if markdown => {
            ([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], reply.text).into_response()
        }
        Ok(reply) => json_response(StatusCode::OK, &reply.data),
        Err(failure) => failed(&failure),
    }
}

fn failed(failure: &Failure) -> Response {
    let status = match failure.cause {
        Cause::Invalid => StatusCode::BAD_REQUEST,
        Cause::Query(kind) => {
            let span = failure.span.as_ref().map(|span| [span.start, span.end]);
            let error = ErrorBody { kind: kind.to_string(), message: failure.to_string(), span };
            return json_response(StatusCode::BAD_REQUEST, &json!(ErrorReply { error }));
        }
        Cause::Forbidden => StatusCode::FORBIDDEN,
        Cause::NotFound => StatusCode::NOT_FOUND,
        Cause::Conflict => StatusCode::CONFLICT,
        Cause::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    };
    refusal(status, &failure.to_string())
}

async fn arguments(
    operation: &Operation,
    request: Request,
) -> Result<Map<String, Value>, (StatusCode, String)> {
    let bad = |why: String| (StatusCode::BAD_REQUEST, why);
    let (mut head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, BODY_BYTES).await.map_err(|why| bad(why.to_string()))?;
    let mut text = Vec::new();
    decode(&body[..])
        .and_then(|mut decoded| decoded.read_to_end(&mut text))
        .map_err(|error| bad(format!("the body is not JSON: {error}")))?;
    let body = text.trim_ascii();

    // The content type is ignored, because `curl -d` sends the wrong one. The guard already rejects
    // forms that other sites submit.
    let mut arguments = Map::new();
    if !body.is_empty() {
        let body = serde_json::from_slice(body)
            .map_err(|error| bad(format!("the body is not JSON: {error}")))?;
        match (operation.body, body) {
            (Some(name), body) => drop(arguments.insert(name.into(), body)),
            (None, Value::Object(body)) => arguments = body,
            (None, _) => return Err(bad("the body must be a JSON object".into())),
        }
    }
    let path = RawPathParams::from_request_parts(&mut head, &())
        .await
        .map_err(|error| bad(error.body_text()))?;
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or("").as_bytes());
    for (name, value) in path.iter().map(|(name, value)| (name.into(), value.into())).chain(query) {
        if arguments.insert(name.to_string(), value.into()).is_some() {
            return Err(bad(format!("`{name:.60}` is given twice")));
        }
    }
    Ok(arguments)
}
