//! Computes `= <> < <= > >= IN` in three-valued logic, where `None` stands for null.

use std::cmp::Ordering;

use chronicle_grammar::ast::ComparisonOp;

use super::type_error;
use crate::{Result, Temporal, Value};

#[inline]
pub fn equals(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a == b),
        (Value::Str(a), Value::Str(b)) => Some(a == b),
        _ => equals_slowly(a, b),
    }
}

fn equals_slowly(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) => None,
        (Value::List(a), Value::List(b)) if a.len() == b.len() => all_equal(a.iter().zip(b.iter())),
        (Value::Map(a), Value::Map(b)) if a.keys().eq(b.keys()) => {
            all_equal(a.values().zip(b.values()))
        }
        _ => Some(!is_nan(a) && a == b),
    }
}

/// Compares all the pairs. One unequal pair makes the result false, even if other pairs give null.
fn all_equal<'a>(pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Option<bool> {
    any(pairs.map(|(a, b)| equals(a, b).map(|equal| !equal))).map(|differs| !differs)
}

fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => so_far = None,
        }
    }
    so_far
}

#[inline]
pub fn compare(op: ComparisonOp, a: &Value, b: &Value) -> Option<bool> {
    let holds = match op {
        ComparisonOp::Equal => return equals(a, b),
        ComparisonOp::NotEqual => return equals(a, b).map(|equal| !equal),
        ComparisonOp::Less => Ordering::is_lt,
        ComparisonOp::LessOrEqual => Ordering::is_le,
        ComparisonOp::Greater => Ordering::is_gt,
        ComparisonOp::GreaterOrEqual => Ordering::is_ge,
    };
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(holds(a.cmp(b))),
        (Value::Float(a), Value::Float(b)) => Some(a.partial_cmp(b).is_some_and(holds)),
        _ => Some(order(a, b)?.is_some_and(holds)),
    }
}

/// Orders two values. Returns `None` if they are not comparable, and `Some(None)` if a NaN makes
/// every comparison false.
fn order(a: &Value, b: &Value) -> Option<Option<Ordering>> {
    match (a, b) {
        _ if a.is_null() || a.rank() != b.rank() => None,
        _ if is_nan(a) || is_nan(b) => Some(None),
        (Value::List(a), Value::List(b)) => {
            let decisive = a
                .iter()
                .zip(b.iter())
                .map(|(a, b)| order(a, b))
                .find(|found| *found != Some(Some(Ordering::Equal)));
            decisive.unwrap_or(Some(Some(a.len().cmp(&b.len()))))
        }
        (Value::Map(_), _) => equals(a, b).map(|_| Some(a.cmp(b))),
        (Value::Point(_), _) => None,
        // Durations have no order, because a month may be longer or shorter than thirty days.
        _ if matches!(a.as_temporal(), Some(Temporal::Duration(_))) => None,
        _ => Some(Some(a.cmp(b))),
    }
}

fn is_nan(value: &Value) -> bool {
    matches!(value, Value::Float(number) if number.is_nan())
}

/// Computes `item IN list`.
pub fn contained_in(item: &Value, list: &Value) -> Result<Option<bool>> {
    match list {
        Value::Null => Ok(None),
        Value::List(items) => Ok(any(items.iter().map(|other| equals(item, other)))),
        Value::Str(_) => {
            Err(type_error("IN takes a LIST, not STRING")
                .with_hint("to search in text, use CONTAINS"))
        }
        _ => Err(type_error(format!("IN takes a LIST, not {}", list.type_name()))),
    }
}
