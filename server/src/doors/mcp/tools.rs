//! Offers operations as MCP tools, along with the stored queries that a user has marked as tools.

use std::sync::Arc;
use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations,
};
use schemars::generate::SchemaSettings;

use super::{Context, Handler};
use crate::caller::Caller;
use crate::ops::{self, Call, Effect, Operation, Param, Reply, UserTool, object_schema};

/// Some clients allow only a second for the first listing of tools. If the store takes longer than
/// this to open, the user's tools are left out.
const STORE_TIMEOUT: Duration = Duration::from_millis(800);

/// A built-in tool gets this prefix when a user's tool has the same name.
const CLASH_PREFIX: &str = "chronicle_";

pub(super) async fn list(handler: &Handler, context: &Context) -> Vec<Tool> {
    // A client whose profile has been removed, or cannot be read, gets no tools.
    let Ok(profile) = handler.run(context, None, Call::profile).await else { return Vec::new() };
    let is_offered = |operation: &&Operation| {
        let is_permitted = |profile| operation.permit.check(profile, Caller::Agent).is_ok();
        operation.is_tool && profile.as_ref().is_none_or(is_permitted)
    };
    let timeout = if handler.service.is_open() { Duration::MAX } else { STORE_TIMEOUT };
    let stored = tokio::time::timeout(timeout, handler.run(context, None, UserTool::all)).await;
    let stored = stored
        .map_err(|_| "the store is still opening".into())
        .and_then(|all| all.map_err(|why| why.to_string()));
    let stored =
        stored.inspect_err(|why| tracing::warn!("stored queries are not listed as tools: {why}"));
    let stored = stored.unwrap_or_default();
    let built_in = ops::operations().iter().filter(is_offered).map(|operation| {
        let is_taken = stored.iter().any(|tool| tool.name == operation.name);
        let name = [if is_taken { CLASH_PREFIX } else { "" }, operation.name].concat();
        let mut tool = describe(&name, operation.about, operation.params(), operation.effect);
        tool.output_schema = operation.is_structured.then(|| Arc::new(output_schema(operation)));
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

/// Returns the schema of a tool's structured content. Clients fail on `$ref`, so all subschemas are
/// inlined.
fn output_schema(operation: &Operation) -> JsonObject {
    let settings = SchemaSettings::default().for_serialize().with(|it| it.inline_subschemas = true);
    std::mem::take((operation.response)(&mut settings.into_generator()).ensure_object())
}

/// Calls a tool. A failure is returned as a result, which the model can read and act on. Only an
/// unknown tool name is a protocol error.
pub(super) async fn call(
    handler: &Handler,
    context: &Context,
    request: CallToolRequestParams,
) -> Result<CallToolResult, ErrorData> {
    let (name, arguments) = (request.name.clone(), request.arguments.unwrap_or_default());
    let reply = handler.run(context, None, move |call| {
        // Without its profile, a client is refused below, where the call is logged.
        if !UserTool::is_reserved(&name)
            && call.profile().is_ok()
            && let Some(tool) = UserTool::all(call)?.iter().find(|tool| tool.name == name)
        {
            return Ok(Some(result(tool.call(call, arguments)?, false)));
        }
        let Some(operation) = ops::tool(name.strip_prefix(CLASH_PREFIX).unwrap_or(&name)) else {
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

/// Returns either structured content or text, because some clients hide the text when both are
/// present.
fn result(reply: Reply, structured: bool) -> CallToolResult {
    if structured {
        return CallToolResult::structured(reply.data);
    }
    let image = reply.image.map(|image| ContentBlock::image(image.base64, image.media_type));
    CallToolResult::success(std::iter::once(ContentBlock::text(reply.text)).chain(image).collect())
}
