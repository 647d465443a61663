//! Computes `+ - * / % ^ ||` on numbers, strings, lists and temporal values.

use chronicle_engine::{Duration, Number};
use chronicle_grammar::ast::ArithmeticOp::{
    self, Add, Concatenate, Divide, Modulo, Multiply, Power, Subtract,
};

use super::conversion::to_string;
use super::{Env, overflow, type_error};
use crate::temporal::{duration, shift};
use crate::{Error, ErrorKind, Result, Temporal, Value};

#[inline]
pub fn arithmetic(op: ArithmeticOp, a: &Value, b: &Value, env: &Env) -> Result<Value> {
    match (op, a, b) {
        (Add, Value::Str(_), _)
        | (Add, _, Value::Str(_))
        | (Add, Value::List(_), _)
        | (Add, _, Value::List(_))
        | (Concatenate, ..) => join(op, a, b, env),
        _ => calculate(op, a, b),
    }
}

#[inline]
pub fn add(a: &Value, b: &Value, env: &Env) -> Result<Value> {
    arithmetic(Add, a, b, env)
}

pub fn divide(a: &Value, b: &Value) -> Result<Value> {
    calculate(Divide, a, b)
}

pub fn negate(value: &Value) -> Result<Value> {
    match value {
        Value::Null | Value::Int(_) | Value::Float(_) => {
            calculate(Multiply, value, &Value::Int(-1))
        }
        _ if as_duration(value).is_some() => calculate(Multiply, value, &Value::Int(-1)),
        _ => Err(type_error(format!("cannot negate {}", value.type_name()))),
    }
}

#[inline]
fn calculate(op: ArithmeticOp, a: &Value, b: &Value) -> Result<Value> {
    match (on_numbers(op, Number::of(a), Number::of(b)).value(), a, b) {
        (Some(result), ..) => Ok(result),
        (None, Value::Int(_), Value::Int(0)) => Err(division_by_zero()),
        (None, Value::Int(_), Value::Int(_)) => Err(overflow()),
        _ => with_time(op, a, b),
    }
}

/// Applies an operator to two numbers. Returns `Number::NONE` if either is not a number, or if the
/// operation overflows or divides an integer by zero.
#[inline]
pub fn on_numbers(op: ArithmeticOp, a: Number, b: Number) -> Number {
    if let (Some(a), Some(b), false) = (a.as_int(), b.as_int(), op == Power) {
        let result = match op {
            Add => a.checked_add(b),
            Subtract => a.checked_sub(b),
            Multiply => a.checked_mul(b),
            Divide => a.checked_div(b),
            Modulo => (b != 0).then(|| a.wrapping_rem(b)),
            Concatenate | Power => None,
        };
        return result.map_or(Number::NONE, Number::from);
    }
    let (Some(x), Some(y)) = (a.as_float(), b.as_float()) else { return Number::NONE };
    Number::from(match op {
        Add => x + y,
        Subtract => x - y,
        Multiply => x * y,
        Divide => x / y,
        Modulo => x % y,
        Power => x.powf(y),
        Concatenate => return Number::NONE,
    })
}

/// Applies an operator to operands that are not both numbers, such as nulls, dates and durations.
fn with_time(op: ArithmeticOp, a: &Value, b: &Value) -> Result<Value> {
    let scaled = match (op, a, as_duration(a), b, as_duration(b)) {
        _ if a.is_null() || b.is_null() => return Ok(Value::Null),
        (Add, Value::Temporal(time), _, _, Some(by))
        | (Add, _, Some(by), Value::Temporal(time), _) => {
            return shift(time, by).map(Value::from);
        }
        (Subtract, Value::Temporal(time), _, _, Some(by)) => {
            return shift(time, &duration::multiply(by, -1)?).map(Value::from);
        }
        (Multiply, _, Some(span), &Value::Int(n), _)
        | (Multiply, &Value::Int(n), _, _, Some(span)) => duration::multiply(span, n),
        (Multiply, _, Some(span), &Value::Float(n), _)
        | (Multiply, &Value::Float(n), _, _, Some(span)) => duration::scale(span, |part| part * n),
        (Divide, _, Some(_), _, _) if b.as_float() == Some(0.0) => Err(division_by_zero()),
        (Divide, _, Some(span), &Value::Int(n), _) => duration::divide(span, n),
        (Divide, _, Some(span), &Value::Float(n), _) => duration::scale(span, |part| part / n),
        _ => Err(mismatch(op, a, b)),
    };
    Ok(Temporal::Duration(scaled?).into())
}

/// Concatenates strings or lists. `+` also joins a list with an item, or a string with any value
/// that `toString` accepts. `||` needs two strings or two lists.
fn join(op: ArithmeticOp, a: &Value, b: &Value, env: &Env) -> Result<Value> {
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) => Ok(Value::Null),
        (Value::Str(a), Value::Str(b)) => {
            env.fits_text(a.len() + b.len())?;
            Ok([&**a, &**b].concat().into())
        }
        _ if op == Concatenate && a.as_list().and(b.as_list()).is_none() => Err(mismatch(op, a, b)),
        (Value::List(_), _) | (_, Value::List(_)) => {
            let [a, b] = [a, b].map(|side| side.as_list().unwrap_or(std::slice::from_ref(side)));
            env.fits_list(a.len() + b.len())?;
            Ok(a.iter().chain(b).cloned().collect())
        }
        _ => match (to_string(a), to_string(b)) {
            (Ok(a), Ok(b)) => join(op, &a, &b, env),
            _ => Err(mismatch(op, a, b)),
        },
    }
}

fn as_duration(value: &Value) -> Option<&Duration> {
    if let Temporal::Duration(duration) = value.as_temporal()? { Some(duration) } else { None }
}

#[cold]
fn division_by_zero() -> Error {
    Error::new(ErrorKind::ArithmeticError, "division by zero")
}

#[cold]
fn mismatch(op: ArithmeticOp, a: &Value, b: &Value) -> Error {
    let symbol = match op {
        Add => "+",
        Subtract => "-",
        Concatenate => "||",
        Multiply => "*",
        Divide => "/",
        Modulo => "%",
        Power => "^",
    };
    let error = type_error(format!("cannot compute {} {symbol} {}", a.type_name(), b.type_name()));
    match (op, a, b) {
        (Subtract, Value::Temporal(_), Value::Temporal(_)) => {
            error.with_hint("use duration.between(from, to)")
        }
        (Add | Subtract, Value::Temporal(_), Value::Int(_)) => {
            error.with_hint("use a duration, such as duration({days: 1})")
        }
        (Add, Value::Map(_), Value::Map(_)) => {
            error.with_hint("extend a map with `map {.*, key: value}`")
        }
        _ => error,
    }
}
