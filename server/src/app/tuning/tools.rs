//! Defines the eight patch operations as tools for a model, and converts its tool calls to patches.

use chronicle_capture::history::{PATCH_LABELS, Patch, RELATIONS};
use serde_json::{Map, Value, json};

use crate::models::{Tool, ToolCall};

pub fn tools() -> Vec<Tool> {
    let text = || json!({"type": "string"});
    let one_of = |choices: &[&str]| json!({"type": "string", "enum": choices});
    let label = || ("label", one_of(&PATCH_LABELS));
    let relation = vec![
        ("from", text()),
        ("relation", one_of(&RELATIONS)),
        ("to", text()),
        ("confidence", json!({"type": "number"})),
        ("quote", text()),
    ];
    vec![
        tool(
            "set_activity",
            "Says in one sentence what the person was doing in a task.",
            vec![("task", text()), ("activity", text())],
        ),
        tool(
            "add_relation",
            "Relates two ids. confidence is 0 to 1. quote is one short passage of the evidence, copied exactly.",
            relation,
        ),
        tool(
            "add_entity",
            "Adds something that the evidence names and the list lacks. Its id is label:name.",
            vec![label(), ("name", text())],
        ),
        tool(
            "add_trait",
            "Notes a lasting fact, such as key role, value reviewer.",
            vec![("id", text()), ("key", text()), ("value", text())],
        ),
        tool("retype_node", "Corrects a wrong label.", vec![("id", text()), label()]),
        tool("rename_node", "Corrects a garbled name.", vec![("id", text()), ("name", text())]),
        tool(
            "merge_nodes",
            "Joins two ids that are one and the same thing.",
            vec![("from", text()), ("into", text())],
        ),
        tool("drop_node", "Removes noise, such as a menu word.", vec![("id", text())]),
    ]
}

/// Builds a tool with a strict schema, which requires every property and allows no others.
fn tool(name: &'static str, description: &'static str, properties: Vec<(&str, Value)>) -> Tool {
    let required: Vec<_> = properties.iter().map(|(name, _)| *name).collect();
    let properties: Map<_, _> = properties.into_iter().map(|(key, it)| (key.into(), it)).collect();
    let parameters = json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    Tool { name, description, parameters }
}

/// Converts a tool call to a patch, or says how it violates the schema.
pub fn patch(call: &ToolCall) -> Result<Patch, String> {
    let mut arguments =
        call.arguments.as_object().ok_or("the arguments are no JSON object")?.clone();
    // The prompt puts ids in backticks, and some models copy those too.
    for key in ["id", "from", "to", "into", "task"] {
        if let Some(Value::String(id)) = arguments.get_mut(key) {
            *id = id.trim_matches('`').to_owned();
        }
    }
    serde_json::from_value(json!({&call.name: arguments}))
        .map_err(|error| error.to_string().replace("unknown variant", "there is no tool"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_that_fits_a_schema_is_a_patch_and_no_other_is() {
        for Tool { name, parameters, .. } in tools() {
            let sample = |(key, schema): (&String, &Value)| {
                (key.clone(), if schema["type"] == "number" { json!(0.5) } else { json!("x") })
            };
            let all: Map<_, _> =
                parameters["properties"].as_object().unwrap().iter().map(sample).collect();
            let read = |arguments: Map<_, _>| {
                patch(&ToolCall { name: name.into(), arguments: arguments.into() })
            };
            read(all.clone()).unwrap();
            for key in all.keys() {
                let mut short = all.clone();
                short.remove(key);
                assert!(read(short).unwrap_err().contains(key));
            }
            let mut long = all;
            long.insert("extra".into(), 1.into());
            assert!(read(long).unwrap_err().contains("extra"));
        }
    }
}
