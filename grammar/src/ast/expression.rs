//! Defines the syntax tree of expressions.

use super::{Labels, Name, Pattern, Query, Span, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The form of an expression. Parentheses get no node of their own, and the minus sign before a
/// number is part of its literal.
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
    /// Joins two or more operands with the same operator.
    Logic(LogicOp, Vec<Expr>),
    /// A chain of comparisons. `a < b <= c` means `a < b AND b <= c`.
    Comparison(Box<Expr>, Vec<(ComparisonOp, Expr)>),
    /// A chain of operators that have the same precedence. They apply from left to right.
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
    /// `IS [NOT] [form] NORMALIZED`
    IsNormalized {
        operand: Box<Expr>,
        form: NormalForm,
        negated: bool,
    },
    /// A function call. The name is in lower case, because function names ignore case. Its span
    /// points to the original spelling.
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
    /// `all(variable IN list WHERE filter)`, or the same form with `any`, `none` or `single`.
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
    /// `variable {.key, .*, key: value, other}`. The first field holds the variable.
    MapProjection(Box<Expr>, Vec<MapItem>),
    /// A pattern used as an expression. It is a predicate with at least one step, unless `shortest`
    /// is set, in which case its value is a path or a list of paths.
    Pattern(Box<Pattern>),
    PatternComprehension {
        pattern: Box<Pattern>,
        filter: Option<Box<Expr>>,
        map: Box<Expr>,
    },
    /// `EXISTS { }`, `COUNT { }` or `COLLECT { }`. A bare pattern inside the braces becomes a query
    /// with one `MATCH` clause.
    Subquery(SubqueryKind, Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum MapItem {
    /// `.*`
    AllProperties,
    /// `.key`
    Property(Name),
    /// `key: value`. A `variable` on its own is stored as `variable: variable`.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NormalForm {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}
