//! Implements the most used functions of APOC, which is Neo4j's library of extensions, and its
//! procedures for paths and for writing. They follow APOC in what they give for null and for empty lists.
//!
//! Each file has the table of one family of names. `java_format`, `java_regex` and `java_time` read
//! the patterns that APOC takes from Java.
//!
//! May use: `arguments`, `graph`, `schema`.

mod coll;
mod convert;
mod date;
mod distances;
mod java_format;
mod java_regex;
mod java_time;
mod map;
mod path;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub(super) use path::PROCEDURES;
pub(super) use write::WRITERS;

use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::{Error, ErrorKind, Result, Value};

/// The functions that give null if their first argument is null.
pub(super) const FUNCTIONS: &[&[FunctionDefinition]] = &[
    coll::FUNCTIONS,
    convert::FUNCTIONS,
    date::FUNCTIONS,
    distances::FUNCTIONS,
    map::FUNCTIONS,
    text::FUNCTIONS,
];

pub(super) const TAKING_NULL: &[&[FunctionDefinition]] =
    &[coll::TAKING_NULL, convert::TAKING_NULL, map::TAKING_NULL, text::TAKING_NULL];

/// The deepest nesting that the executor allows in a list or a map.
const MAX_DEPTH: usize = 256;

/// Returns the items of a list, or none for null, and reports one pass over them.
fn items<'v>(meter: &Meter, value: &'v Value) -> Result<&'v [Value]> {
    let items = value.as_list().unwrap_or_default();
    meter.tick(items.len())?;
    meter.touch(items).map(|()| items)
}

/// Collects values that exist already into a list.
fn list_of<'v>(meter: &Meter, items: impl IntoIterator<Item = &'v Value>) -> Result<Value> {
    Ok(meter.collect(items.into_iter().cloned().map(Ok))?.into())
}

/// Checks a result that is nested more deeply than the arguments were.
fn nested(meter: &Meter, value: Value) -> Result<Value> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::List(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Map(map) => 1 + map.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    // This fails for a value that would not fit in memory if its parts were not shared.
    meter.touch(std::slice::from_ref(&value))?;
    if depth(&value) > MAX_DEPTH {
        let message = format!("lists and maps can be nested at most {MAX_DEPTH} deep");
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(value)
}

/// Appends to a text, and charges for what is appended.
fn append(meter: &Meter, text: &mut String, more: &str) -> Result<()> {
    meter.charge(more.len()).map(|()| text.push_str(more))
}

/// Returns a value as Java writes it. It fails for a list, a map or a part of the graph.
fn plain_text(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Null => "null".into(),
        Value::Str(text) => text.to_string(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => crate::functions::float_text(*number),
        Value::Temporal(time) => time.to_string(),
        Value::Point(point) => point.to_string(),
        other => {
            let message = format!("a {} cannot be written as text", other.type_name());
            return Err(Error::new(ErrorKind::TypeError, message));
        }
    })
}
