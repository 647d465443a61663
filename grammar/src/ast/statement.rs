//! Statements, queries and their clauses.

use super::{Expr, Name, Pattern, Span, Type};

/// One parsed statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub mode: Mode,
    pub kind: StatementKind,
    /// Leaves out `EXPLAIN`, `PROFILE`, the final `;` and surrounding comments.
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
    /// Also `SHOW ...`, which becomes `CALL db.indexes() YIELD ... RETURN ...` and the like.
    Query(Query),
    CreateIndex(IndexDefinition),
    DropIndex {
        name: Name,
        if_exists: bool,
    },
    DropConstraint {
        name: Name,
        if_exists: bool,
    },
    CreateQuery(QueryDefinition),
    DropQuery {
        name: Name,
        if_exists: bool,
    },
}

/// `CREATE ... INDEX`, or `CREATE CONSTRAINT ... IS UNIQUE`.
#[derive(Clone, Debug, PartialEq)]
pub struct IndexDefinition {
    pub kind: IndexKind,
    pub name: Option<Name>,
    pub if_not_exists: bool,
    /// Written `FOR ()-[r:T]-()` rather than `FOR (n:L)`.
    pub on_relationships: bool,
    /// Labels or types: exactly one unless the index is full-text.
    pub labels: Vec<Name>,
    pub properties: Vec<Name>,
    pub options: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    Range,
    Text,
    FullText,
    Unique,
}

/// `CREATE [OR REPLACE] QUERY name(parameters) [IF NOT EXISTS] [DESCRIPTION '...'] [TOOL] AS body`.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryDefinition {
    pub name: Name,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub parameters: Vec<Parameter>,
    pub description: Option<String>,
    /// Marked for a host to offer as a tool of its own.
    pub tool: bool,
    pub body: Query,
}

/// `name :: TYPE = default` in a stored query or a signature. The name has no `$`.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Name,
    /// [`Type::Any`] if none was written.
    pub declared: Type,
    pub default: Option<Expr>,
}

/// What [`parse_signature`](crate::parse_signature) reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// A procedure's `:: (a, b :: TYPE)`, or empty.
    pub columns: Vec<Parameter>,
    /// A function's `:: TYPE`, or [`Type::Any`].
    pub returns: Type,
}

/// One or more single queries joined by `UNION`.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub parts: Vec<SingleQuery>,
    /// The parts are joined by `UNION ALL`. Mixing it with `UNION` does not parse.
    pub all: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SingleQuery {
    /// `USE name(arguments)`.
    pub view: Option<Use>,
    /// Never empty.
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
        filter: Option<Expr>,
    },
    Unwind {
        list: Expr,
        variable: Name,
    },
    /// Also a lone `ORDER BY`, `SKIP` or `LIMIT`, which becomes `WITH *`.
    With {
        projection: Projection,
        filter: Option<Expr>,
    },
    Return(Projection),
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
    },
}

/// `[OPTIONAL] CALL name(arguments) YIELD ... WHERE ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub optional: bool,
    pub name: Name,
    /// `None` without parentheses: the arguments come from the parameters.
    pub arguments: Option<Vec<Expr>>,
    pub yields: Yields,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Yields {
    /// No `YIELD`.
    Nothing,
    /// `YIELD *`, which a user may write only in a lone `CALL`; the parser checks that.
    All,
    Items(Vec<YieldItem>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct YieldItem {
    pub column: Name,
    /// The alias, or else the column's name again.
    pub variable: Name,
}

/// Which outer variables a `CALL { }` sees.
#[derive(Clone, Debug, PartialEq)]
pub enum Imports {
    /// `CALL { }`: those named by a leading `WITH`.
    LeadingWith,
    /// `CALL (*) { }`.
    All,
    /// `CALL (a, b) { }` or `CALL () { }`.
    Named(Vec<Name>),
}

/// What follows `WITH` or `RETURN`.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub distinct: bool,
    /// A leading `*`.
    pub star: bool,
    pub items: Vec<ProjectionItem>,
    pub order: Vec<SortItem>,
    pub skip: Option<Expr>,
    pub limit: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProjectionItem {
    pub expr: Expr,
    /// The column: the alias, a lone variable's name, or else the expression's source text.
    pub name: Name,
    /// `AS` was written.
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
    /// `variable = value`, or with `merge`, `variable += value`.
    Properties {
        variable: Name,
        value: Expr,
        merge: bool,
    },
    Labels {
        variable: Name,
        labels: Vec<Name>,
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
        labels: Vec<Name>,
    },
}
