//! Defines the total order of values, both as a comparison and as index keys that sort the same
//! way.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use ordered_float::OrderedFloat;

use crate::Value;

/// Splits a number into the nearest float and the remainder that rounding lost. The remainder keeps
/// integers beyond 2^53 in their exact place among floats. NaN sorts last.
fn number(value: &Value) -> (OrderedFloat<f64>, i16) {
    match *value {
        Value::Int(int) => {
            let near = int as f64;
            (OrderedFloat(near), (i128::from(int) - near as i128) as i16)
        }
        _ => (OrderedFloat(value.as_float().unwrap_or(f64::NAN)), 0),
    }
}

impl Value {
    /// Returns the place of this value's type in `ORDER BY`. Cypher's `<` compares only values of
    /// the same rank.
    #[doc(hidden)]
    pub fn rank(&self) -> u8 {
        match self {
            Self::Map(_) => 1,
            Self::Node(_) => 2,
            Self::Edge(_) => 3,
            Self::List(_) => 4,
            Self::Path(_) => 5,
            Self::Point(_) => 6,
            Self::Temporal(value) => 7 + value.kind(),
            Self::Str(_) => 13,
            Self::Bool(_) => 14,
            Self::Int(_) | Self::Float(_) => 15,
            Self::Null => 16,
        }
    }

    /// Returns the first byte of an index key. These bytes are stored, so they never change. They
    /// sort as the ranks do, except that a path shares its byte with an edge: neither is stored.
    fn key_tag(&self) -> u8 {
        match self {
            Self::Map(_) => 1,
            Self::Node(_) => 2,
            Self::Edge(_) | Self::Path(_) => 3,
            Self::List(_) => 4,
            Self::Point(_) => 5,
            Self::Temporal(value) => 6 + value.kind(),
            Self::Str(_) => 12,
            Self::Bool(_) => 13,
            Self::Int(_) | Self::Float(_) => 14,
            Self::Null => 15,
        }
    }

    /// Appends an index key that sorts as the value does. No value's key is a prefix of another's.
    ///
    /// For a value that no property can hold, this appends only the tag, which matches no stored
    /// key.
    pub(crate) fn write_key(&self, key: &mut Vec<u8>) {
        key.push(self.key_tag());
        match self {
            Self::Bool(value) => key.push(u8::from(*value)),
            Self::Int(_) | Self::Float(_) => {
                let (near, rest) = number(self);
                write_float_key(near.0, key);
                key.extend((rest ^ i16::MIN).to_be_bytes());
            }
            Self::Str(text) => write_text_key(text, key),
            Self::List(items) => {
                items.iter().for_each(|item| item.write_key(key));
                key.push(0);
            }
            Self::Temporal(value) => {
                let (first, second, zone) = value.tie_break();
                key.extend((value.position() ^ i128::MIN).to_be_bytes());
                key.extend((first ^ i64::MIN).to_be_bytes());
                key.extend((second ^ i64::MIN).to_be_bytes());
                write_text_key(zone, key);
            }
            Self::Point(point) => {
                key.extend((point.crs().srid() as u16).to_be_bytes());
                point.coordinates().iter().for_each(|it| write_float_key(*it, key));
            }
            Self::Null | Self::Map(_) | Self::Node(_) | Self::Edge(_) | Self::Path(_) => {}
        }
    }
}

fn write_float_key(float: f64, key: &mut Vec<u8>) {
    let bits = if float.is_nan() { f64::NAN } else { float + 0.0 }.to_bits();
    key.extend((if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }).to_be_bytes());
}

/// UTF-8 never uses the byte 0xFF, so adding one to each byte leaves zero free to end the text.
fn write_text_key(text: &str, key: &mut Vec<u8>) {
    key.extend(text.bytes().map(|byte| byte + 1));
    key.push(0);
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => OrderedFloat(*a).cmp(&OrderedFloat(*b)),
            (Self::Int(_) | Self::Float(_), Self::Int(_) | Self::Float(_)) => {
                number(self).cmp(&number(other))
            }
            (Self::Str(a), Self::Str(b)) => a.cmp(b),
            (Self::Node(a), Self::Node(b)) => a.cmp(b),
            (Self::Edge(a), Self::Edge(b)) => a.id.cmp(&b.id),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) if Arc::ptr_eq(a, b) => Ordering::Equal,
            (Self::Map(a), Self::Map(b)) if Arc::ptr_eq(a, b) => Ordering::Equal,
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Map(a), Self::Map(b)) => a.len().cmp(&b.len()).then_with(|| a.cmp(b)),
            (Self::Path(a), Self::Path(b)) => (a.start, &a.edges).cmp(&(b.start, &b.edges)),
            (Self::Temporal(a), Self::Temporal(b)) => (a.kind(), a.position(), a.tie_break())
                .cmp(&(b.kind(), b.position(), b.tie_break())),
            (Self::Point(a), Self::Point(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(0),
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) if value.fract() == 0.0 && value.abs() <= i64::MAX as f64 => {
                (*value as i64).hash(state);
            }
            Self::Float(value) => OrderedFloat(*value).hash(state),
            Self::Str(value) => value.hash(state),
            Self::List(value) => value.hash(state),
            Self::Map(value) => value.hash(state),
            Self::Temporal(value) => value.hash(state),
            Self::Node(value) => value.hash(state),
            Self::Edge(value) => value.id.hash(state),
            Self::Path(value) => value.hash(state),
            Self::Point(value) => value.hash(state),
        }
    }
}
