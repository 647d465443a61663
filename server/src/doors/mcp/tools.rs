//! Operations, and the stored queries that a user marked, as MCP tools.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations,
};
use schemars::generate::SchemaSettings;

use super::{Context, Handler};
use crate::caller::Caller;
use crate::ops::{self, Effect, Operation, Param, Reply, UserTool, object_schema};

/// Clients give a first listing as little as a second, so a store that is slow to open is not waited for.
const STORE_PATIENCE: Duration = Duration::from_millis(800);

/// Goes before the name of a built-in tool when a user's tool has that name.
const DISPLACED: &str = "chronicle_";

pub(super) async fn list(handler: &Handler, context: &Context) -> Vec<Tool> {
    let patience = if handler.0.is_open() { Duration::MAX } else { STORE_PATIENCE };
    let stored = tokio::time::timeout(patience, handler.run(context, UserTool::all)).await;
    let stored = stored
        .map_err(|_| "the store is still opening".into())
        .and_then(|all| all.map_err(|why| why.to_string()));
    let stored =
        stored.inspect_err(|why| tracing::warn!("stored queries are not listed as tools: {why}"));
    let stored = stored.unwrap_or_default();
    let built_in =
        ops::operations().iter().filter(|operation| operation.is_tool).map(|operation| {
            let is_taken = stored.iter().any(|tool| tool.name == operation.name);
            let name = [if is_taken { DISPLACED } else { "" }, operation.name].concat();
            let mut tool = describe(&name, operation.about, operation.params(), operation.effect);
            tool.output_schema =
                operation.is_structured.then(|| Arc::new(output_schema(operation)));
            tool
        });
    let own =
        stored.iter().map(|tool| describe(&tool.name, &tool.about, &tool.params, UserTool::EFFECT));
    built_in.chain(own).collect()
}

fn describe(name: &str, about: &str, params: &[Param], effect: Effect) -> Tool {
    let hints = ToolAnnotations::new()
        .read_only(effect == Effect::Reads)
        .destructive(matches!(effect, Effect::Overwrites | Effect::Sends))
        .idempotent(matches!(effect, Effect::Reads | Effect::Idempotent))
        .open_world(effect == Effect::Sends);
    Tool::new(name.to_owned(), about.to_owned(), object_schema(params.iter(), Caller::Agent))
        .with_annotations(hints)
}

/// Describes a tool's structured content. Clients fail on `$ref`, so everything is written in place.
fn output_schema(operation: &Operation) -> JsonObject {
    let settings = SchemaSettings::default().for_serialize().with(|it| it.inline_subschemas = true);
    std::mem::take((operation.response)(&mut settings.into_generator()).ensure_object())
}

/// A tool's failure is a result, which the model sees and can act on. Only a name that is no tool
/// is an error of the protocol.
pub(super) async fn call(
    handler: &Handler,
    context: &Context,
    request: CallToolRequestParams,
) -> Result<CallToolResult, ErrorData> {
    let (name, arguments) = (request.name.clone(), request.arguments.unwrap_or_default());
    let reply = handler.run(context, move |call| {
        if !UserTool::is_reserved(&name)
            && let Some(tool) = UserTool::all(call)?.iter().find(|tool| tool.name == name)
        {
            return Ok(Some(result(tool.call(call, arguments)?, false)));
        }
        let Some(operation) = ops::tool(name.strip_prefix(DISPLACED).unwrap_or(&name)) else {
            return Ok(None);
        };
        Ok(Some(result(operation.call(call, arguments)?, operation.is_structured)))
    });
    match reply.await {
        Ok(Some(result)) => Ok(result),
        Ok(None) => {
            Err(ErrorData::invalid_params(format!("there is no tool `{:.80}`", request.name), None))
        }
        Err(failure) => {
            let message = failure.to_string();
            Ok(CallToolResult::error(vec![ContentBlock::text(format!("{message:.4000}"))]))
        }
    }
}

/// Some clients hide the text when there is structured content, so it is one or the other.
fn result(reply: Reply, structured: bool) -> CallToolResult {
    if structured {
        return CallToolResult::structured(reply.data);
    }
    let image = reply.image.map(|image| ContentBlock::image(image.base64, image.media_type));
    CallToolResult::success(std::iter::once(ContentBlock::text(reply.text)).chain(image).collect())
}
