//! Defines the syntax tree of indexes, constraints, stored queries and signatures.

use super::{Expr, Name, Query, Type};

/// `CREATE ... INDEX`, or `CREATE CONSTRAINT`.
#[derive(Clone, Debug, PartialEq)]
pub struct IndexDefinition {
    pub kind: IndexKind,
    pub name: Option<Name>,
    /// The parameter that holds the name, if one was written in place of the name.
    pub name_parameter: Option<Expr>,
    pub if_not_exists: bool,
    /// This is true for `FOR ()-[r:T]-()` and false for `FOR (n:L)`.
    pub on_relationships: bool,
    /// The labels or relationship types. A full-text index may have several, a lookup index has
    /// none, and every other kind has one.
    pub labels: Vec<Name>,
    pub properties: Vec<Name>,
    /// The type that [`IndexKind::Typed`] requires.
    pub property_type: Option<Type>,
    pub options: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    Range,
    Text,
    FullText,
    Vector,
    Point,
    /// An index of all labels or all types. It names no label and no property.
    Lookup,
    Unique,
    /// `IS KEY`, which is unique and not null.
    Key,
    /// `IS NOT NULL`, on one property.
    NotNull,
    /// `IS :: TYPE`, on one property.
    Typed,
}

/// `CREATE [OR REPLACE] QUERY name(parameters) [IF NOT EXISTS] [DESCRIPTION '...'] [TOOL] AS body`.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryDefinition {
    pub name: Name,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub parameters: Vec<Parameter>,
    pub description: Option<String>,
    /// Whether `TOOL` was written, which asks the host to offer this query as a separate tool.
    pub tool: bool,
    pub body: Query,
}

/// `name :: TYPE = default` in a stored query or a signature. The name has no `$`.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    /// This is [`Type::Any`] if no type was written.
    pub declared: Type,
    pub default: Option<Expr>,
}

/// The signature of a procedure or function, as [`parse_signature`](crate::parse_signature) returns
/// it.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// The columns of a procedure, written `:: (a, b :: TYPE)`. It is empty if none were written.
    pub columns: Vec<Parameter>,
    /// The return type of a function, written `:: TYPE`. It is [`Type::Any`] if none was written.
    pub returns: Type,
}
