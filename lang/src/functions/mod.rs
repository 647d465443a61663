//! Computes Cypher's operators, and those of its functions that need only the values of their
//! arguments.
//!
//! Most files hold one table of functions or one family of operators, and `registry` finds a
//! function by its name. `special` names the aggregates and the functions that read the graph,
//! which the executor computes. `types` describes the types that a value may have.
//!
//! May use: `temporal`, `error`.

mod arithmetic;
mod comparison;
mod conversion;
mod lists;
mod maths;
mod points;
mod registry;
mod rounding;
mod scalars;
mod special;
mod strings;
mod subscript;
#[cfg(test)]
mod tests;
mod time;
mod types;

pub use conversion::float_text;
pub(crate) use points::point_from_map;
pub use registry::{Function, all, find};
pub(crate) use rounding::round;
pub(crate) use scalars::node_with_id;
pub(crate) use special::{AggregateFunction, GraphFunction, special_functions};
pub use types::{Types, conforms};

use crate::{Error, ErrorKind, Result, Value};

/// Exports the operators, which follow Cypher's rules for null.
pub mod operators {
    pub use super::arithmetic::{add, arithmetic, divide, negate, on_numbers};
    pub use super::comparison::{compare, contained_in, equals};
    pub use super::subscript::{index, slice};
}

/// Returns the name with which a signature begins.
fn name_in(signature: &str) -> &str {
    signature.split('(').next().unwrap_or_default()
}

/// Holds what a function may know about the statement that calls it.
pub struct Env {
    /// The time at which the statement began.
    pub now: jiff::Timestamp,
    /// The size of the largest string or list that may be built.
    pub max_bytes: usize,
}

impl Env {
    /// Fails if a string of this size would exceed the limit. Call it before allocating the string.
    fn fits_text(&self, bytes: usize) -> Result<()> {
        if bytes <= self.max_bytes {
            return Ok(());
        }
        let message = format!(
            "a value of {} MiB would pass the query's memory limit",
            bytes.div_ceil(1 << 20)
        );
        Err(Error::new(ErrorKind::LimitExceeded, message))
    }

    fn fits_list(&self, items: usize) -> Result<()> {
        self.fits_text(items.saturating_mul(size_of::<Value>()))
    }
}

fn type_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::TypeError, message)
}

fn argument_error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::ArgumentError, message)
}

fn overflow() -> Error {
    Error::new(ErrorKind::ArithmeticError, "the result is too large for a 64-bit integer")
        .with_hint("convert an operand with toFloat()")
}

fn count(size: usize) -> Value {
    Value::Int(size as i64)
}
