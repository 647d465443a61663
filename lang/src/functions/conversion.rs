//! Defines the conversion functions, such as `toInteger`. A string that cannot be converted gives
//! null. A value of a type that can never be converted is an error, except in the `OrNull` and
//! `List` forms, where it gives null too.

use super::registry::{Definition, define};
use super::{overflow, points, type_error};
use crate::{Error, Result, Value};

/// Defines the plain, `OrNull` and `List` forms of each conversion.
macro_rules! conversions {
    ($(($name:literal, $kind:literal, $convert:ident)),*) => {&[$(
        define(concat!($name, "(value :: ANY) :: ", $kind), concat!("Converts to ", $kind, "."), |args, _| $convert(&args[0])),
        define(
            concat!($name, "OrNull(value :: ANY) :: ", $kind),
            concat!("Converts to ", $kind, ", or gives null."),
            |args, _| Ok($convert(&args[0]).unwrap_or_default()),
        ),
        define(
            concat!($name, "List(list :: LIST) :: LIST<", $kind, ">"),
            concat!("Converts each item to ", $kind, " or null."),
            |args, _| Ok(args.list(0).unwrap_or_default().iter().map(|item| $convert(item).unwrap_or_default()).collect()),
        ),
    )*]};
}

pub(super) const ALL: &[Definition] = conversions![
    ("toBoolean", "BOOLEAN", to_boolean),
    ("toInteger", "INTEGER", to_integer),
    ("toFloat", "FLOAT", to_float),
    ("toString", "STRING", to_string)
];

fn to_boolean(value: &Value) -> Result<Value> {
    Ok(match value {
        Value::Bool(_) => value.clone(),
        Value::Int(number) => (*number != 0).into(),
        Value::Str(text) => text.trim().to_ascii_lowercase().parse::<bool>().ok().into(),
        _ => return Err(refused("toBoolean", value)),
    })
}

fn to_integer(value: &Value) -> Result<Value> {
    const LIMIT: f64 = 9_223_372_036_854_775_808.0;
    match value {
        Value::Int(_) => Ok(value.clone()),
        Value::Bool(flag) => Ok(i64::from(*flag).into()),
        Value::Float(number) if number.is_nan() => Ok(Value::Null),
        Value::Float(number) if (-LIMIT..LIMIT).contains(number) => Ok((*number as i64).into()),
        Value::Float(_) => Err(overflow()),
        Value::Str(text) => match (text.trim().parse::<i128>(), parse_float(text)) {
            (Ok(number), _) => i64::try_from(number).map(Value::Int).map_err(|_| overflow()),
            (_, Some(number)) if number.is_finite() => to_integer(&number.into()),
            _ => Ok(Value::Null),
        },
        _ => Err(refused("toInteger", value)),
    }
}

fn to_float(value: &Value) -> Result<Value> {
    match value {
        Value::Int(_) | Value::Float(_) => Ok(value.as_float().into()),
        Value::Str(text) => Ok(parse_float(text).into()),
        _ => Err(refused("toFloat", value)),
    }
}

/// Parses a float. Unlike Rust, Cypher does not accept `inf` and `nan` as numbers.
fn parse_float(text: &str) -> Option<f64> {
    let text = text.trim();
    let named = matches!(text, "NaN" | "Infinity" | "+Infinity" | "-Infinity");
    text.parse().ok().filter(|_| named || text.contains(|c: char| c.is_ascii_digit()))
}

pub(super) fn to_string(value: &Value) -> Result<Value> {
    Ok(match value {
        Value::Str(_) => value.clone(),
        Value::Bool(flag) => flag.to_string().into(),
        Value::Int(number) => number.to_string().into(),
        Value::Float(number) => float_text(*number).into(),
        Value::Temporal(time) => time.to_string().into(),
        Value::Point(point) => points::text(point).into(),
        _ => return Err(refused("toString", value)),
    })
}

fn refused(function: &str, value: &Value) -> Error {
    type_error(format!("{function}() cannot convert {}", value.type_name()))
        .with_hint(format!("{function}OrNull() gives null instead"))
}

/// Formats a float as Cypher writes it, such as `1.0`, `0.001`, `1.0E7`, `NaN` or `-Infinity`.
pub fn float_text(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "Infinity" } else { "-Infinity" }.into();
    }
    if number == 0.0 || number.is_nan() || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}
