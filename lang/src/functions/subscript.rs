//! Computes `value[key]` and `list[from..to]`. Negative positions count from the end.

use super::type_error;
use crate::{Result, Value, temporal};

/// Returns an item of a list, an entry of a map or a component of a temporal value.
pub fn index(value: &Value, key: &Value) -> Result<Value> {
    match (value, key) {
        (Value::Null, _) | (_, Value::Null) => Ok(Value::Null),
        (Value::List(items), &Value::Int(at)) => Ok(usize::try_from(from_start(at, items))
            .ok()
            .and_then(|at| items.get(at))
            .cloned()
            .into()),
        (Value::Map(map), Value::Str(key)) => Ok(map.get(key).cloned().into()),
        (Value::Temporal(time), Value::Str(name)) => temporal::field(time, name),
        (Value::List(_), _) => {
            Err(type_error(format!("a list is indexed by INTEGER, not {}", key.type_name())))
        }
        (Value::Map(_) | Value::Temporal(_) | Value::Node(_) | Value::Edge(_), _) => {
            Err(type_error(format!(
                "a {} is indexed by STRING, not {}",
                value.type_name(),
                key.type_name()
            )))
        }
        _ => Err(not_a_list(value)),
    }
}

/// Returns part of a list. A missing bound means the start or the end of the list, and a null bound
/// gives null.
pub fn slice(list: &Value, from: Option<&Value>, to: Option<&Value>) -> Result<Value> {
    if [Some(list), from, to].into_iter().flatten().any(Value::is_null) {
        return Ok(Value::Null);
    }
    let items = list.as_list().ok_or_else(|| not_a_list(list))?;
    let position = |bound: Option<&Value>, default: usize| match bound {
        None => Ok(default),
        Some(&Value::Int(at)) => Ok(from_start(at, items).clamp(0, items.len() as i64) as usize),
        Some(other) => {
            Err(type_error(format!("a list is sliced by INTEGER, not {}", other.type_name())))
        }
    };
    let range = position(from, 0)?..position(to, items.len())?;
    Ok(Value::List(items.get(range).unwrap_or_default().into()))
}

fn from_start(at: i64, items: &[Value]) -> i64 {
    if at < 0 { at + items.len() as i64 } else { at }
}

fn not_a_list(value: &Value) -> crate::Error {
    let error = type_error(format!("cannot take a part of {}", value.type_name()));
    if value.as_str().is_some() {
        error.with_hint("use substring(text, start, length)")
    } else {
        error
    }
}
