//! Graph patterns.

use super::{Expr, Name, Span};

/// `p = (a)-[r]->(b)`: a chain of nodes joined by relationships.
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
    /// A map literal or a parameter.
    pub properties: Option<Expr>,
    pub filter: Option<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RelationshipPattern {
    pub variable: Option<Name>,
    pub types: Option<Labels>,
    pub direction: Direction,
    /// `None` for exactly one relationship, bound as itself rather than as a list.
    pub length: Option<Length>,
    /// A map literal or a parameter.
    pub properties: Option<Expr>,
    /// With a `length`, this holds for each relationship, and `variable` names just that one.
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

/// `*1..3` or `{1,3}`, with the default minimum filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Length {
    pub min: u64,
    pub max: Option<u64>,
}

/// A condition on a node's labels or a relationship's type.
#[derive(Clone, Debug, PartialEq)]
pub enum Labels {
    Name(Name),
    /// `%`: any label at all.
    Wildcard,
    Not(Box<Labels>),
    /// `:A:B` or `:A&B`.
    And(Vec<Labels>),
    Or(Vec<Labels>),
}

impl Labels {
    /// The names, if this is `:A`, `:A:B` or `:A&B`: all that can be created, set or removed.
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
