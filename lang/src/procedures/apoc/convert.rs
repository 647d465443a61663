//! Defines the functions `apoc.convert.*`, and `apoc.meta.cypher.type`.

use serde_json::Value as Json;

use super::{append, items, plain_text};
use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{invalid, string};
use crate::procedures::schema::type_names::TypeName;
use crate::{Error, ErrorKind, Result, Value};

pub const FUNCTIONS: &[FunctionDefinition] = &[
    ("apoc.convert.fromJsonMap(json :: STRING) :: MAP", |meter, arguments| {
        parse(meter, string(&arguments[0]), "MAP")
    }),
    ("apoc.convert.fromJsonList(json :: STRING) :: LIST", |meter, arguments| {
        parse(meter, string(&arguments[0]), "LIST")
    }),
];

pub const TAKING_NULL: &[FunctionDefinition] = &[
    ("apoc.convert.toJson(value :: ANY) :: STRING", |meter, arguments| {
        let mut json = String::new();
        write(meter, &arguments[0], &mut json).map(|()| json.into())
    }),
    ("apoc.meta.cypher.type(value :: ANY) :: STRING", |meter, arguments| {
        items(meter, &arguments[0])?;
        let name = TypeName::of(&arguments[0]);
        Ok(format!("{}{}", if name.is_list { "LIST OF " } else { "" }, name.in_apoc()).into())
    }),
];

fn parse(meter: &Meter, text: &str, expected: &str) -> Result<Value> {
    // The tree is built at once, so room is checked first for each value that it may hold.
    let most = |mark| memchr::memchr_iter(mark, text.as_bytes()).count();
    let values = 1 + most(b',') + most(b'[');
    meter.charge(2 * text.len() + 64 * values + 1024 * most(b'{'))?;
    let json = serde_json::from_str(text);
    let value = convert(json.map_err(|error| invalid(format!("the text is not JSON: {error}")))?);
    if value.is_null() || value.type_name() == expected {
        return Ok(value);
    }
    Err(invalid(format!("the JSON is of type {}, not {expected}", value.type_name())))
}

/// Converts plain JSON, in which no key has a special meaning.
fn convert(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(convert).collect(),
        Json::Object(map) => Value::map(map.into_iter().map(|(key, value)| (key, convert(value)))),
    }
}

fn write(meter: &Meter, value: &Value, json: &mut String) -> Result<()> {
    let quoted = |text: &str| Json::from(text).to_string();
    match value {
        Value::List(items) => {
            append(meter, json, "[")?;
            for (at, item) in items.iter().enumerate() {
                append(meter, json, if at == 0 { "" } else { "," })?;
                write(meter, item, json)?;
            }
            append(meter, json, "]")
        }
        Value::Map(map) => {
            append(meter, json, "{")?;
            for (at, (key, item)) in map.iter().enumerate() {
                append(
                    meter,
                    json,
                    &format!("{}{}:", if at == 0 { "" } else { "," }, quoted(key)),
                )?;
                write(meter, item, json)?;
            }
            append(meter, json, "}")
        }
        Value::Point(point) => {
            let keys = match point.crs().is_geographic() {
                true => ["crs", "longitude", "latitude", "height"],
                false => ["crs", "x", "y", "z"],
            };
            write(meter, &Value::map(keys.map(|key| (key, point.field(key).into()))), json)
        }
        Value::Node(_) | Value::Edge(_) | Value::Path(_) => {
            let message = format!("a {} cannot be converted to JSON", value.type_name());
            Err(Error::new(ErrorKind::TypeError, message).with_hint("convert its properties()"))
        }
        Value::Null | Value::Bool(_) | Value::Int(_) => append(meter, json, &plain_text(value)?),
        Value::Float(number) if number.is_finite() => append(meter, json, &plain_text(value)?),
        _ => append(meter, json, &quoted(&plain_text(value)?)),
    }
}
