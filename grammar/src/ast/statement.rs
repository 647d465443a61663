//! Defines the syntax tree of statements, queries and their clauses.

use super::{Expr, Hint, IndexDefinition, Label, Name, Pattern, QueryDefinition, Span};

/// One parsed statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub mode: Mode,
    pub kind: StatementKind,
    /// The span leaves out `EXPLAIN`, `PROFILE`, the final `;` and the surrounding comments.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Run,
    Explain,
    Profile,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// A query. `SHOW ...` is parsed into one too, such as
    /// `CALL db.indexes() YIELD ... RETURN ...`.
    Query(Query),
    CreateIndex(Box<IndexDefinition>),
    DropIndex {
        name: Name,
        if_exists: bool,
    },
    DropConstraint {
        name: Name,
        if_exists: bool,
    },
    /// `DROP INDEX $name`, or `DROP CONSTRAINT $name` if `is_constraint` is true.
    DropByParameter {
        is_constraint: bool,
        name: Expr,
        if_exists: bool,
    },
    CreateQuery(QueryDefinition),
    DropQuery {
        name: Name,
        if_exists: bool,
    },
}

/// One or more single queries joined by `UNION`.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub parts: Vec<SingleQuery>,
    /// Whether the parts are joined by `UNION ALL`. The parser refuses a mix of that and `UNION`.
    pub all: bool,
    pub span: Span,
}

impl Query {
    /// Returns the query `RETURN expr AS value`.
    pub fn returning(expr: Expr) -> Self {
        let span = expr.span;
        let item =
            ProjectionItem { expr, name: Name { text: "value".into(), span }, aliased: true };
        let (items, order) = (vec![item], Vec::new());
        let projection =
            Projection { distinct: false, star: false, items, order, skip: None, limit: None };
        let clauses = vec![Clause { kind: ClauseKind::Return(projection), span }];
        Self { parts: vec![SingleQuery { view: None, clauses, span }], all: false, span }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SingleQuery {
    /// The view that a leading `USE name(arguments)` selects.
    pub view: Option<Use>,
    /// There is always at least one clause.
    pub clauses: Vec<Clause>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub kind: ClauseKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ClauseKind {
    Match {
        optional: bool,
        patterns: Vec<Pattern>,
        hints: Vec<Hint>,
        filter: Option<Expr>,
    },
    Unwind {
        list: Expr,
        variable: Name,
    },
    /// `WITH`. An `ORDER BY`, `SKIP` or `LIMIT` that stands alone is parsed as `WITH *`.
    With {
        projection: Projection,
        filter: Option<Expr>,
    },
    Return(Projection),
    Finish,
    Create(Vec<Pattern>),
    Merge {
        pattern: Pattern,
        on_create: Vec<SetItem>,
        on_match: Vec<SetItem>,
    },
    Set(Vec<SetItem>),
    Remove(Vec<RemoveItem>),
    Delete {
        detach: bool,
        targets: Vec<Expr>,
    },
    Foreach {
        variable: Name,
        list: Expr,
        body: Vec<Clause>,
    },
    Call(Call),
    Subquery {
        optional: bool,
        imports: Imports,
        query: Query,
        batching: Option<Box<Batching>>,
    },
    LoadCsv {
        address: Expr,
        has_headers: bool,
        variable: Name,
        delimiter: Option<char>,
    },
}

/// `IN [n CONCURRENT] TRANSACTIONS [OF n ROWS] [ON ERROR ...] [REPORT STATUS AS s]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Batching {
    pub concurrency: Option<Expr>,
    pub rows: Option<Expr>,
    pub on_error: OnError,
    pub status: Option<Name>,
    pub span: Span,
}

/// Says what happens to the remaining rows when one transaction of a batched call fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Fail,
    Continue,
    Break,
}

/// `[OPTIONAL] CALL name(arguments) YIELD ... WHERE ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub optional: bool,
    pub name: Name,
    /// This is `None` if the call has no parentheses. The arguments then come from the query's
    /// parameters.
    pub arguments: Option<Vec<Expr>>,
    pub yields: Yields,
    pub filter: Option<Expr>,
    pub shown: Shown,
}

/// Says which of a procedure's rows a `SHOW` asks for. That does not depend on what it yields.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    All,
    /// The rows whose column `type` has one of these values.
    OfTypes(Vec<&'static str>),
    BuiltInFunctions,
    UserFunctions,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Yields {
    /// The call has no `YIELD`.
    Nothing,
    /// `YIELD *`. The parser allows a user to write it only when the `CALL` is the whole query.
    All,
    Items(Vec<YieldItem>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct YieldItem {
    pub column: Name,
    /// The variable is named by the alias, or by the column if there is no alias.
    pub variable: Name,
}

/// Says which outer variables a `CALL { }` can see.
#[derive(Clone, Debug, PartialEq)]
pub enum Imports {
    /// `CALL { }` sees the variables that its leading `WITH` names.
    LeadingWith,
    /// `CALL (*) { }`.
    All,
    /// `CALL (a, b) { }` or `CALL () { }`.
    Named(Vec<Name>),
}

/// The part of a clause that follows `WITH` or `RETURN`.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub distinct: bool,
    /// Whether the list of items starts with `*`.
    pub star: bool,
    pub items: Vec<ProjectionItem>,
    pub order: Vec<SortItem>,
    pub skip: Option<Expr>,
    pub limit: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProjectionItem {
    pub expr: Expr,
    /// The name of the column. It is the alias if there is one, or the variable's name if the
    /// expression is just a variable, or else the expression's source text.
    pub name: Name,
    /// Whether `AS` was written.
    pub aliased: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortItem {
    pub expr: Expr,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetItem {
    /// `target.key = value`, where the key is a string literal, or `target[key] = value`.
    Property {
        target: Expr,
        key: Expr,
        value: Expr,
    },
    /// `variable = value`, or `variable += value` if `merge` is true.
    Properties {
        variable: Name,
        value: Expr,
        merge: bool,
    },
    Labels {
        variable: Name,
        labels: Vec<Label>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum RemoveItem {
    /// `target.key`, where the key is a string literal, or `target[key]`.
    Property {
        target: Expr,
        key: Expr,
    },
    Labels {
        variable: Name,
        labels: Vec<Label>,
    },
}
