//! Expressions.

use super::{Labels, Name, Pattern, Query, Span, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// Parentheses leave no trace, and a minus sign is part of a number's literal.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(String),
    List(Vec<Expr>),
    Map(Vec<(Name, Expr)>),
    Parameter(String),
    Variable(String),
    Property(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Slice {
        list: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
    },
    HasLabels(Box<Expr>, Labels),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Two or more operands of one operator.
    Logic(LogicOp, Vec<Expr>),
    /// `a < b <= c`, which means `a < b AND b <= c`.
    Comparison(Box<Expr>, Vec<(ComparisonOp, Expr)>),
    /// Operators of one precedence, applied from the left.
    Arithmetic(Box<Expr>, Vec<(ArithmeticOp, Expr)>),
    Predicate(PredicateOp, Box<Expr>, Box<Expr>),
    IsNull {
        operand: Box<Expr>,
        negated: bool,
    },
    IsType {
        operand: Box<Expr>,
        expected: Type,
        negated: bool,
    },
    /// The name is in lower case, as function names ignore case; its span has the spelling.
    Function {
        name: Name,
        distinct: bool,
        arguments: Vec<Expr>,
    },
    CountStar,
    Case {
        subject: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `[variable IN list WHERE filter | map]`
    ListComprehension {
        variable: Name,
        list: Box<Expr>,
        filter: Option<Box<Expr>>,
        map: Option<Box<Expr>>,
    },
    /// `all(variable IN list WHERE filter)` and its kin.
    Quantified {
        quantifier: Quantifier,
        variable: Name,
        list: Box<Expr>,
        filter: Box<Expr>,
    },
    /// `reduce(accumulator = initial, variable IN list | step)`
    Reduce {
        accumulator: Name,
        initial: Box<Expr>,
        variable: Name,
        list: Box<Expr>,
        step: Box<Expr>,
    },
    /// `variable {.key, .*, key: value, other}`; the first field is the variable.
    MapProjection(Box<Expr>, Vec<MapItem>),
    /// A pattern predicate, which has at least one step, or with `shortest` set, a path.
    Pattern(Box<Pattern>),
    PatternComprehension {
        pattern: Box<Pattern>,
        filter: Option<Box<Expr>>,
        map: Box<Expr>,
    },
    /// `EXISTS { }`, `COUNT { }` or `COLLECT { }`. A bare pattern becomes a lone `MATCH`.
    Subquery(SubqueryKind, Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum MapItem {
    /// `.*`
    AllProperties,
    /// `.key`
    Property(Name),
    /// `key: value`, and a lone `variable` as `variable: variable`.
    Entry(Name, Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicOp {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComparisonOp {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticOp {
    Add,
    Subtract,
    /// `||`
    Concatenate,
    Multiply,
    Divide,
    Modulo,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredicateOp {
    In,
    StartsWith,
    EndsWith,
    Contains,
    /// `=~`
    Matches,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Any,
    None,
    Single,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    Exists,
    Count,
    Collect,
}
