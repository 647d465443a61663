//! Implements MCP resources. Each is a tool's reply under a URI that a user can attach to a
//! conversation.

use rmcp::ErrorData;
use rmcp::model::{JsonObject, ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::json;

use super::{Context, Handler, protocol_error};
use crate::ops::Cause;

const MARKDOWN: &str = "text/markdown";

struct ResourceSpec {
    /// This is the whole URI or, for a template, the part before the id.
    uri: &'static str,
    name: &'static str,
    about: &'static str,
    tool: &'static str,
    /// A template passes its id to the tool as this parameter.
    id: Option<&'static str>,
}

const RESOURCES: [ResourceSpec; 5] = [
    ResourceSpec {
        uri: "chronicle://context/current",
        name: "current-context",
        about: "What the user is doing now, and did before",
        tool: "get_context",
        id: None,
    },
    ResourceSpec {
        uri: "chronicle://graph/summary",
        name: "graph-summary",
        about: "What the knowledge graph holds",
        tool: "graph_summary",
        id: None,
    },
    ResourceSpec {
        uri: "chronicle://sessions",
        name: "sessions",
        about: "The latest recordings",
        tool: "list_sessions",
        id: None,
    },
    ResourceSpec {
        uri: "chronicle://context/session/",
        name: "session-context",
        about: "The context of one recording",
        tool: "get_context",
        id: Some("session"),
    },
    ResourceSpec {
        uri: "chronicle://frame/",
        name: "frame",
        about: "One screen's text, with the events and speech around it",
        tool: "get_frame",
        id: Some("id"),
    },
];

pub(super) fn fixed() -> Vec<Resource> {
    let describe = |resource: &ResourceSpec| {
        Resource::new(resource.uri, resource.name)
            .with_description(resource.about)
            .with_mime_type(MARKDOWN)
    };
    RESOURCES.iter().filter(|resource| resource.id.is_none()).map(describe).collect()
}

pub(super) fn templates() -> Vec<ResourceTemplate> {
    let describe = |resource: &ResourceSpec| {
        let template = ResourceTemplate::new(format!("{}{{id}}", resource.uri), resource.name);
        template.with_description(resource.about).with_mime_type(MARKDOWN)
    };
    RESOURCES.iter().filter(|resource| resource.id.is_some()).map(describe).collect()
}

pub(super) async fn read(
    handler: &Handler,
    context: &Context,
    uri: &str,
) -> Result<ReadResourceResult, ErrorData> {
    let missing = |why: String| ErrorData::resource_not_found(why, Some(json!({"uri": uri})));
    let matching = |resource: &ResourceSpec| match (resource.id, uri.strip_prefix(resource.uri)?) {
        (None, "") => Some((resource.tool, JsonObject::new())),
        (None, _) => None,
        (Some(name), id) => Some((
            resource.tool,
            JsonObject::from_iter([(name.into(), id.parse::<u32>().ok()?.into())]),
        )),
    };
    let (tool, arguments) = RESOURCES
        .iter()
        .find_map(matching)
        .ok_or_else(|| missing("there is no such resource".into()))?;
    match handler.call_built_in(context, format!("resource {uri:.80}"), tool, arguments).await {
        Ok(reply) => Ok(ReadResourceResult::new(vec![
            ResourceContents::text(reply.text, uri).with_mime_type(MARKDOWN),
        ])),
        Err(failure) if failure.cause == Cause::NotFound => Err(missing(failure.to_string())),
        Err(failure) => Err(protocol_error(&failure)),
    }
}
