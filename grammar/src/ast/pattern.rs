//! Defines the syntax tree of graph patterns.

use super::{Expr, Name, Span};

/// A chain of nodes joined by relationships, such as `p = (a)-[r]->(b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub variable: Option<Name>,
    pub shortest: Option<Shortest>,
    pub selector: Option<Box<Selector>>,
    pub start: NodePattern,
    /// Where no node was written next to a [`Link::Group`], there is an anonymous one here.
    pub steps: Vec<(Link, NodePattern)>,
    /// The variables and the conditions of `(p = ... WHERE ...)` around the whole chain.
    pub inner_variables: Vec<Name>,
    pub filters: Vec<Expr>,
    pub span: Span,
}

impl Pattern {
    pub fn nodes(&self) -> impl Iterator<Item = &NodePattern> {
        std::iter::once(&self.start).chain(self.steps.iter().map(|(_, node)| node))
    }

    /// Returns the relationships that are not inside a group.
    pub fn relationships(&self) -> impl Iterator<Item = &RelationshipPattern> {
        self.steps.iter().filter_map(|(link, _)| match link {
            Link::Relationship(relationship) => Some(&**relationship),
            Link::Group(..) => None,
        })
    }
}

/// What lies between two nodes of a pattern.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    Relationship(Box<RelationshipPattern>),
    /// A quantified path pattern, such as `((a)-->(b)){1,3}`. It holds one or more relationships,
    /// none of which has a length, and no group or path variable.
    Group(Box<Pattern>, Length),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortest {
    /// `shortestPath(...)`
    One,
    /// `allShortestPaths(...)`
    All,
}

/// `SHORTEST count`, or `SHORTEST count GROUPS`. `ALL SHORTEST` is one group, and `ANY k` is read as
/// `SHORTEST k`.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    /// The expression is a positive integer or a parameter.
    pub count: Expr,
    pub groups: bool,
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
    /// `$(names)` or `$all(names)`, or `$any(names)` if `any` is true.
    Dynamic {
        any: bool,
        names: Box<Expr>,
    },
    Not(Box<Labels>),
    /// `:A:B` or `:A&B`.
    And(Vec<Labels>),
    Or(Vec<Labels>),
}

/// A label or type that a clause writes.
#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Name(Name),
    /// The expression gives a name or a list of names.
    Dynamic(Expr),
}

/// A `USING` hint after the patterns of a `MATCH`.
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    Index { variable: Name, label: Name, properties: Vec<Name> },
    Scan { variable: Name },
    Join(Vec<Name>),
}

impl Labels {
    /// Returns the names and dynamic labels if this is `:A`, `:$(x)`, `:A:B` or `:A&B`. Only those
    /// forms can be created, set or removed.
    pub fn conjunction(&self) -> Option<Vec<Label>> {
        match self {
            Self::Name(name) => Some(vec![Label::Name(name.clone())]),
            Self::Dynamic { any: false, names } => Some(vec![Label::Dynamic(Expr::clone(names))]),
            Self::And(all) => {
                Some(all.iter().map(Self::conjunction).collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }
}
