//! Defines the sets of types that the binder checks, and the exact type test that `IS ::` uses.

use std::fmt::{self, Display, Formatter};

use chronicle_grammar::ast::Type;

use crate::{Temporal, Value};

/// A bit set of the types that a value may have. Null belongs to every set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u16);

/// Lists the names of the types in the order of their bits.
const NAMES: [&str; 16] = [
    "BOOLEAN",
    "STRING",
    "INTEGER",
    "FLOAT",
    "DATE",
    "LOCAL TIME",
    "ZONED TIME",
    "LOCAL DATETIME",
    "ZONED DATETIME",
    "DURATION",
    "POINT",
    "NODE",
    "RELATIONSHIP",
    "MAP",
    "LIST",
    "PATH",
];

impl Types {
    pub const NULL: Self = Self(0);
    pub const BOOLEAN: Self = Self(1);
    pub const STRING: Self = Self(1 << 1);
    pub const INTEGER: Self = Self(1 << 2);
    pub const FLOAT: Self = Self(1 << 3);
    pub const DATE: Self = Self(1 << 4);
    pub const LOCAL_TIME: Self = Self(1 << 5);
    pub const TIME: Self = Self(1 << 6);
    pub const LOCAL_DATETIME: Self = Self(1 << 7);
    pub const DATETIME: Self = Self(1 << 8);
    pub const DURATION: Self = Self(1 << 9);
    pub const POINT: Self = Self(1 << 10);
    pub const NODE: Self = Self(1 << 11);
    pub const RELATIONSHIP: Self = Self(1 << 12);
    pub const MAP: Self = Self(1 << 13);
    pub const LIST: Self = Self(1 << 14);
    pub const PATH: Self = Self(1 << 15);
    pub const NUMBER: Self = Self::INTEGER.or(Self::FLOAT);
    /// The six types from `DATE` to `DURATION`.
    pub const TEMPORAL: Self = Self(0b11_1111 << 4);
    pub const ANY: Self = Self(u16::MAX);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Returns whether the two sets share a type other than null.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn admits(self, value: &Value) -> bool {
        value.is_null() || self.overlaps(Self::of(value))
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Int(_) => Self::INTEGER,
            Value::Float(_) => Self::FLOAT,
            Value::Str(_) => Self::STRING,
            Value::List(_) => Self::LIST,
            Value::Map(_) => Self::MAP,
            Value::Point(_) => Self::POINT,
            Value::Node(_) => Self::NODE,
            Value::Edge(_) => Self::RELATIONSHIP,
            Value::Path(_) => Self::PATH,
            Value::Temporal(value) => match **value {
                Temporal::Date { .. } => Self::DATE,
                Temporal::LocalTime { .. } => Self::LOCAL_TIME,
                Temporal::Time { .. } => Self::TIME,
                Temporal::LocalDateTime { .. } => Self::LOCAL_DATETIME,
                Temporal::DateTime { .. } => Self::DATETIME,
                Temporal::Duration(_) => Self::DURATION,
            },
            _ => Self::ANY,
        }
    }

    fn names(self) -> impl Iterator<Item = (Self, &'static str)> {
        let each = NAMES.into_iter().enumerate().map(|(bit, name)| (Self(1 << bit), name));
        each.filter(move |(one, _)| self.overlaps(*one))
    }
}

/// The conversion drops the item type of a list, and whether null is allowed.
impl From<&Type> for Types {
    fn from(written: &Type) -> Self {
        match written {
            Type::Any => Self::ANY,
            Type::Nothing | Type::Null => Self::NULL,
            Type::Boolean => Self::BOOLEAN,
            Type::Integer => Self::INTEGER,
            Type::Float => Self::FLOAT,
            Type::String => Self::STRING,
            Type::Date => Self::DATE,
            Type::LocalTime => Self::LOCAL_TIME,
            Type::Time => Self::TIME,
            Type::LocalDateTime => Self::LOCAL_DATETIME,
            Type::DateTime => Self::DATETIME,
            Type::Duration => Self::DURATION,
            Type::Point => Self::POINT,
            Type::Node => Self::NODE,
            Type::Relationship => Self::RELATIONSHIP,
            Type::Path => Self::PATH,
            Type::Map => Self::MAP,
            Type::List(_) => Self::LIST,
            Type::Union(options) => options.iter().map(Self::from).fold(Self::NULL, Self::or),
            Type::NotNull(inner) => Self::from(&**inner),
        }
    }
}

impl Display for Types {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.names().map(|(_, name)| name).collect();
        match names.as_slice() {
            _ if *self == Self::ANY => f.write_str("ANY"),
            [] => f.write_str("NULL"),
            [only] => f.write_str(only),
            [rest @ .., last] => write!(f, "{} or {last}", rest.join(", ")),
        }
    }
}

/// Computes `value IS :: expected`.
pub fn conforms(value: &Value, expected: &Type) -> bool {
    match (expected, value) {
        (Type::Nothing, _) => false,
        (Type::NotNull(inner), _) => !value.is_null() && conforms(value, inner),
        (Type::Union(options), _) => options.iter().any(|option| conforms(value, option)),
        (Type::List(item), Value::List(items)) => items.iter().all(|value| conforms(value, item)),
        _ => Types::from(expected).admits(value),
    }
}

/// Returns the narrowest type that includes all of `values`, in the form that `valueType` gives.
pub(super) fn narrowest(values: &[&Value], depth: usize) -> String {
    const MAX_DEPTH: usize = 16;
    let nullable = values.iter().any(|value| value.is_null());
    let found = values.iter().map(|value| Types::of(value)).fold(Types::NULL, Types::or);
    if found == Types::NULL || depth > MAX_DEPTH {
        return if depth > MAX_DEPTH {
            "ANY"
        } else if nullable {
            "NULL"
        } else {
            "NOTHING"
        }
        .into();
    }
    let suffix = if nullable { "" } else { " NOT NULL" };
    let names = found.names().map(|(one, name)| {
        if one != Types::LIST {
            return format!("{name}{suffix}");
        }
        let items: Vec<_> = values.iter().filter_map(|value| value.as_list()).flatten().collect();
        format!("LIST<{}>{suffix}", narrowest(&items, depth + 1))
    });
    names.collect::<Vec<_>>().join(" | ")
}
