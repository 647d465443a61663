//! Generates the OpenAPI document from the same table that routes and checks requests.

use schemars::generate::{SchemaGenerator, SchemaSettings};
use serde_json::{Value, json};

use super::{BODY_BYTES, ErrorReply, Health, rest};
use crate::caller::Caller;
use crate::ops::{Method, Operation, Param, object_schema, operations};

/// Says which part of a request holds a parameter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Path,
    Query,
    Body,
}

impl Location {
    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Body => "body",
        }
    }
}

pub(super) struct Route {
    pub operation: &'static Operation,
    pub method: &'static str,
    pub path: &'static str,
    pub params: Vec<(Location, Param)>,
}

pub(super) fn routes() -> impl Iterator<Item = Route> {
    operations().iter().filter_map(|operation| {
        let (method, path) = operation.route?;
        let (method, usual) = match method {
            Method::Get => ("get", Location::Query),
            Method::Post => ("post", Location::Body),
            Method::Delete => ("delete", Location::Query),
        };
        let location = |param: &Param| {
            if path.contains(&format!("{{{}}}", param.name)) { Location::Path } else { usual }
        };
        let own = operation.params().iter().map(|param| (location(param), param.clone()));
        let format = rest::format_param(operation).map(|param| (Location::Query, param));
        Some(Route { operation, method, path, params: own.chain(format).collect() })
    })
}

pub(super) fn introduction() -> String {
    format!(
        "Replies are JSON; an error is {{\"error\": {{\"kind\", \"message\"}}}}. A body holds at most {} MiB. \
         When CHRONICLE_TOKEN is set, send it as a Bearer token to everything but /health. MCP is at POST /mcp.",
        BODY_BYTES >> 20
    )
}

pub(super) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let settings = settings.with(|it| it.definitions_path = "/components/schemas".into());
    let schemas = &mut settings.into_generator();
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Chronicle", "version": env!("CARGO_PKG_VERSION"), "description": introduction()},
        "security": [{}, {"token": []}],
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Error": {
                "description": "400 bad arguments, 401 no token, 403 another Origin or Host, or not for this profile, \
                                404 no such thing, 409 not possible now, 413 body too large, 500 the store failed",
                "content": {"application/json": {
                    "schema": schemas.subschema_for::<ErrorReply>()
                }}
            }}
        },
        "paths": {"/health": {"get": {
            "operationId": "health",
            "description": "Whether the server is up, and its version.",
            "security": [],
            "responses": responses(json!({"application/json": {"schema": schemas.subschema_for::<Health>()}}))
        }}}
    });
    for route in routes() {
        document["paths"][route.path][route.method] = describe(&route, schemas);
    }
    document["components"]["schemas"] = schemas.take_definitions(true).into();
    document
}

fn describe(Route { operation, params, .. }: &Route, schemas: &mut SchemaGenerator) -> Value {
    let parameters = params.iter().filter(|(location, _)| *location != Location::Body).map(|(location, param)| {
        json!({"name": param.name, "in": location.name(), "required": param.required, "schema": param.schema(Caller::Program)})
    });
    let mut content = json!({"application/json": {"schema": (operation.response)(schemas)}});
    for other in operation.file_types.iter().filter(|kind| **kind != "application/json") {
        content[other] = json!({"schema": {"type": "string"}});
    }
    if rest::format_param(operation).is_some() {
        content["text/markdown"] = json!({"schema": {"type": "string"}});
    }
    let mut described = json!({
        "operationId": operation.name,
        "description": operation.about,
        "parameters": parameters.collect::<Value>(),
        "responses": responses(content)
    });
    let body =
        params.iter().filter(|(location, _)| *location == Location::Body).map(|(_, param)| param);
    if let Some(first) = body.clone().next() {
        let required = body.clone().any(|param| param.required);
        let schema = if operation.body.is_some() {
            first.schema(Caller::Program)
        } else {
            object_schema(body, Caller::Program).into()
        };
        described["requestBody"] =
            json!({"required": required, "content": {"application/json": {"schema": schema}}});
    }
    described
}

fn responses(content: Value) -> Value {
    json!({"200": {"description": "Done", "content": content}, "default": {"$ref": "#/components/responses/Error"}})
}
