//! Decides which requests the hosted APIs would reject, according to their documentation and SDKs.

use serde_json::{Value, json};

use super::mock::{KEY, Request};

/// Holds an HTTP status, the parameter that caused the error, and a message.
pub type Objection = (u16, &'static str, String);

pub fn objection(request: &Request, keyless: bool) -> Option<Objection> {
    check(request, keyless).err()
}

fn ensure(holds: bool, param: &'static str, message: &str) -> Result<(), Objection> {
    if holds { Ok(()) } else { Err((400, param, message.into())) }
}

fn check(Request { path, headers, body, .. }: &Request, keyless: bool) -> Result<(), Objection> {
    let header = |name: &str| headers.get(name).map_or("", String::as_str);
    let (key, known): (_, &[&str]) = match path.as_str() {
        "/v1/messages" => (header("x-api-key"), &["max_tokens", "system", "messages"]),
        "/v1/responses" => {
            (header("authorization"), &["instructions", "input", "max_output_tokens", "store"])
        }
        "/v1/chat/completions" if keyless => {
            ("", &["messages", "max_tokens", "parallel_tool_calls"])
        }
        "/v1/chat/completions" => (
            header("authorization"),
            &["messages", "max_completion_tokens", "parallel_tool_calls", "reasoning_effort"],
        ),
        _ => return Err((404, "", format!("Unknown path {path}"))),
    };
    let expected = if path == "/v1/messages" { KEY.into() } else { format!("Bearer {KEY}") };
    if !keyless && key != expected {
        return Err((401, "", format!("Incorrect API key provided: {key}")));
    }
    ensure(header("content-type") == "application/json", "", "The body must be JSON")?;
    for name in body.as_object().into_iter().flatten().map(|(name, _)| name.as_str()) {
        let is_known = known.contains(&name) || ["model", "tools"].contains(&name);
        ensure(is_known, "", &format!("Unsupported parameter: {name}"))?;
    }
    let model = body["model"].as_str().unwrap_or_default();
    ensure(!model.is_empty(), "model", "A model is required")?;
    let tools = body["tools"].as_array();
    ensure(tools.is_none_or(|tools| !tools.is_empty()), "tools", "Empty array")?;
    let has = |name: &str| body.get(name).is_some();
    match path.as_str() {
        "/v1/messages" => {
            ensure(
                header("anthropic-version") == "2023-06-01",
                "",
                "anthropic-version is required",
            )?;
            ensure(has("max_tokens"), "max_tokens", "Field required")?;
            ensure(
                body["messages"][0]["role"] == "user",
                "messages",
                "The first must be the user's",
            )?;
        }
        "/v1/responses" => ensure(body["store"] == false, "store", "This would be kept")?,
        _ if tools.is_none() => ensure(!has("parallel_tool_calls"), "", "It needs tools")?,
        _ if model == "gpt-5.6" => {
            ensure(body["reasoning_effort"] == "none", "reasoning_effort", "Tools need none")?;
        }
        _ if model == "o3" => {
            ensure(!has("parallel_tool_calls"), "parallel_tool_calls", "Unsupported")?
        }
        _ => {
            let is_late = ["gpt-6-astra", "gpt-6.1-sol", "next-big-thing"].contains(&model);
            ensure(!is_late, "tools", "Function tools are only supported in /v1/responses")?;
        }
    }
    for tool in tools.into_iter().flatten() {
        let (function, schema) = match path.as_str() {
            "/v1/messages" => (tool, "input_schema"),
            "/v1/responses" => (tool, "parameters"),
            _ => (&tool["function"], "parameters"),
        };
        ensure(path == "/v1/messages" || tool["type"] == "function", "tools", "Unknown type")?;
        ensure(function["name"].is_string() && function["strict"] == true, "tools", "Not strict")?;
        ensure(function[schema]["type"] == "object", "tools", "The root must be an object")?;
        check_schema(&function[schema], 1)?;
    }
    Ok(())
}

/// Checks that a schema stays within the subset that both OpenAI and Anthropic allow in a strict
/// tool.
fn check_schema(schema: &Value, depth: usize) -> Result<(), Objection> {
    let allowed =
        ["type", "description", "enum", "items", "properties", "required", "additionalProperties"];
    let keywords = schema.as_object().ok_or((400, "tools", "A schema must be an object".into()))?;
    for keyword in keywords.keys() {
        ensure(
            allowed.contains(&keyword.as_str()),
            "tools",
            &format!("{keyword} is not permitted"),
        )?;
    }
    ensure(depth <= 10 && keywords.contains_key("type"), "tools", "Too deep, or no type")?;
    if schema["type"] == "object" {
        ensure(
            schema["additionalProperties"] == false,
            "tools",
            "additionalProperties must be false",
        )?;
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        ensure(is_required, "tools", &format!("{name} must be required"))?;
        check_schema(property, depth + 1)?;
    }
    keywords.get("items").map_or(Ok(()), |items| check_schema(items, depth + 1))
}

#[test]
fn the_mock_rejects_what_strict_schemas_forbid() {
    let object = |property: Value, required: Value| json!({"type": "object", "properties": {"a": property}, "required": required, "additionalProperties": false});
    assert!(check_schema(&object(json!({"type": "string"}), json!(["a"])), 1).is_ok());
    for schema in [
        object(json!({"type": "string"}), json!([])),
        object(json!({"type": "number", "minimum": 0}), json!(["a"])),
        object(json!({"type": "string", "default": ""}), json!(["a"])),
        object(json!({"oneOf": []}), json!(["a"])),
        object(json!({"type": "object", "properties": {}}), json!(["a"])),
    ] {
        assert!(check_schema(&schema, 1).is_err(), "{schema}");
    }
}
