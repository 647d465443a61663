//! Defines the types that can be written after `IS ::`, in stored queries and in signatures.

use std::fmt::{self, Display, Formatter};

/// A Cypher type. Every type except `Nothing` and `NotNull` allows null.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Any,
    Nothing,
    Null,
    Boolean,
    Integer,
    Float,
    String,
    Date,
    LocalTime,
    Time,
    LocalDateTime,
    DateTime,
    Duration,
    Point,
    Node,
    Relationship,
    Path,
    Map,
    List(Box<Type>),
    /// `A | B`. The type `NUMBER` is parsed as `INTEGER | FLOAT`.
    Union(Vec<Type>),
    NotNull(Box<Type>),
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "ANY",
            Self::Nothing => "NOTHING",
            Self::Null => "NULL",
            Self::Boolean => "BOOLEAN",
            Self::Integer => "INTEGER",
            Self::Float => "FLOAT",
            Self::String => "STRING",
            Self::Date => "DATE",
            Self::LocalTime => "LOCAL TIME",
            Self::Time => "ZONED TIME",
            Self::LocalDateTime => "LOCAL DATETIME",
            Self::DateTime => "ZONED DATETIME",
            Self::Duration => "DURATION",
            Self::Point => "POINT",
            Self::Node => "NODE",
            Self::Relationship => "RELATIONSHIP",
            Self::Path => "PATH",
            Self::Map => "MAP",
            Self::List(item) => return write!(f, "LIST<{item}>"),
            Self::NotNull(inner) => return write!(f, "{inner} NOT NULL"),
            Self::Union(options) => {
                return f.write_str(
                    &options.iter().map(Self::to_string).collect::<Vec<_>>().join(" | "),
                );
            }
        })
    }
}
