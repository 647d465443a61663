//! Defines the syntax tree of graph patterns.

use super::{Expr, Name, Span};

/// A chain of nodes joined by relationships, such as `p = (a)-[r]->(b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub variable: Option<Name>,
    pub shortest: Option<Shortest>,
    pub start: NodePattern,
    pub steps: Vec<(RelationshipPattern, NodePattern)>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortest {
    /// `shortestPath(...)` or `ANY SHORTEST ...`.
    One,
    /// `allShortestPaths(...)` or `ALL SHORTEST ...`.
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodePattern {
    pub variable: Option<Name>,
    pub labels: Option<Labels>,
    /// The expression is a map literal or a parameter.
    pub properties: Option<Expr>,
    pub filter: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RelationshipPattern {
    pub variable: Option<Name>,
    pub types: Option<Labels>,
    pub direction: Direction,
    /// `None` means exactly one relationship. The variable then holds that relationship, not a
    /// list.
    pub length: Option<Length>,
    /// The expression is a map literal or a parameter.
    pub properties: Option<Expr>,
    /// If there is a `length`, this condition must hold for each relationship of the path. Inside
    /// the condition, `variable` names that one relationship.
    pub filter: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// `-->`
    Right,
    /// `<--`
    Left,
    /// `--` or `<-->`
    Either,
}

/// The bounds of `*1..3` or `{1,3}`. If no minimum was written, `min` holds the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Length {
    pub min: u64,
    pub max: Option<u64>,
}

/// A condition on a node's labels or a relationship's type.
#[derive(Clone, Debug, PartialEq)]
pub enum Labels {
    Name(Name),
    /// `%`, which matches any label.
    Wildcard,
    Not(Box<Labels>),
    /// `:A:B` or `:A&B`.
    And(Vec<Labels>),
    Or(Vec<Labels>),
}

impl Labels {
    /// Returns the label names if this is `:A`, `:A:B` or `:A&B`. Only those forms can be created,
    /// set or removed.
    pub fn conjunction(&self) -> Option<Vec<&Name>> {
        match self {
            Self::Name(name) => Some(vec![name]),
            Self::And(all) => {
                Some(all.iter().map(Self::conjunction).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
}
