//! Builds, parses, truncates and subtracts Cypher's dates, times and durations.
//!
//! The engine only stores and orders a [`Temporal`]. Here each of the five kinds of instant is
//! taken apart into a [`Moment`], so that one piece of code serves them all. The default time
//! zone is UTC.
//!
//! May use: `error`.

mod access;
mod between;
mod calendar;
mod construct;
pub(crate) mod duration;
mod fields;
pub mod from_counts;
pub mod local;
mod moment;
mod text;
mod zone;

pub(crate) use access::field;
pub(crate) use between::{Unit, between};
pub(crate) use construct::{construct, current, from_epoch, truncate};
pub(crate) use moment::{Kind, shift};

use crate::{Error, ErrorKind, Result, Temporal};
use moment::Moment;

const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// Parses ISO 8601 text as the Cypher function named `kind` does, such as `date`, `datetime` or
/// `duration`.
pub(crate) fn parse(kind: &str, text: &str) -> Result<Temporal> {
    match Kind::ALL.into_iter().find(|known| known.function() == kind) {
        Some(kind) => text::parse(kind, text, jiff::Timestamp::now()),
        None => duration::parse(text).map(Temporal::Duration),
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::ArgumentError, message)
}

/// Quotes the start of a text for an error message.
fn excerpt(text: &str) -> String {
    format!("'{}'", text.chars().take(60).collect::<String>().escape_debug())
}
