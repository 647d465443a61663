//! Builds `SHOW` as a call of the procedure that lists the same things.

use super::cursor::Node;
use super::{Builder, clauses, dotted_name, variable};
use crate::ast::{
    Call, Clause, ClauseKind, Expr, ExprKind, Name, Projection, ProjectionItem, Query, Shown,
    SingleQuery, YieldItem, Yields,
};
use crate::error::Result;
use crate::rules::{Rule, keyword};

/// Lists the words for each kind of constraint, with its `type` on nodes and on relationships.
const CONSTRAINT_TYPES: [(&[Rule], [&str; 2]); 4] = [
    (&[Rule::UNIQUE, Rule::UNIQUENESS], ["UNIQUENESS", "RELATIONSHIP_UNIQUENESS"]),
    (&[Rule::KEY], ["NODE_KEY", "RELATIONSHIP_KEY"]),
    (&[Rule::TYPE], ["NODE_PROPERTY_TYPE", "RELATIONSHIP_PROPERTY_TYPE"]),
    (
        &[Rule::EXIST, Rule::EXISTS, Rule::EXISTENCE],
        ["NODE_PROPERTY_EXISTENCE", "RELATIONSHIP_PROPERTY_EXISTENCE"],
    ),
];

impl Builder {
    /// Rewrites `SHOW x YIELD ...` as `CALL db.x() YIELD ...`, so that the executor needs no code
    /// for `SHOW`.
    pub(super) fn show(&mut self, node: &Node) -> Result<Query> {
        let span = node.span();
        let procedure = node.children().find_map(|word| match word.rule() {
            Rule::INDEXES | Rule::INDEX => Some("db.indexes"),
            Rule::CONSTRAINTS | Rule::CONSTRAINT => Some("db.constraints"),
            Rule::QUERIES | Rule::QUERY => Some("db.queries"),
            Rule::PROCEDURES | Rule::PROCEDURE => Some("db.procedures"),
            Rule::FUNCTIONS | Rule::FUNCTION => Some("db.functions"),
            Rule::DATABASES | Rule::DATABASE => Some("db.databases"),
            _ => None,
        });
        let named = node.has(Rule::dotted_name).then(|| dotted_name(node)).transpose()?;
        let kinds =
            [Rule::RANGE, Rule::TEXT, Rule::POINT, Rule::FULLTEXT, Rule::LOOKUP, Rule::VECTOR];
        let kind = kinds.into_iter().find(|kind| node.has(*kind)).and_then(keyword);
        let named = named.or(kind.map(|text| Name { text, span }));
        let argument = named.map(|Name { text, span }| Expr { kind: ExprKind::Str(text), span });
        let mut call = Call {
            optional: false,
            name: Name { text: procedure.ok_or_else(|| node.misplaced())?.into(), span },
            arguments: Some(argument.into_iter().collect()),
            yields: match clauses::yields(node)? {
                Yields::Nothing => default_columns(node),
                yields => yields,
            },
            filter: self.part(node, Rule::filter)?,
            shown: shown(node),
        };
        let paging = self.projection(node)?;
        let paged = !paging.order.is_empty() || paging.skip.is_some() || paging.limit.is_some();
        let mut after = Vec::new();
        if paged {
            after.push(ClauseKind::With { projection: paging, filter: call.filter.take() });
        }
        if let Some(clause) = node.find(Rule::return_clause) {
            after.push(ClauseKind::Return(self.projection(&clause.get(Rule::projection)?)?));
        } else if paged {
            after.push(ClauseKind::Return(all_yielded(&call.yields)));
        }
        let clauses =
            [ClauseKind::Call(call)].into_iter().chain(after).map(|kind| Clause { kind, span });
        let only = SingleQuery { view: None, clauses: clauses.collect(), span };
        Ok(Query { parts: vec![only], all: false, span })
    }
}

/// Returns the columns that `SHOW` gives without `YIELD`. That is all of them, except for stored
/// queries, indexes and constraints, whose full rows are too wide for a terminal.
fn default_columns(show: &Node) -> Yields {
    let columns: &[&str] = match (show.has(Rule::QUERIES), show.has(Rule::QUERY)) {
        (true, _) => &["name", "signature", "description", "builtin"],
        (_, true) => &["source"],
        _ if show.has(Rule::INDEXES) || show.has(Rule::INDEX) => &[
            "name",
            "state",
            "type",
            "entityType",
            "labelsOrTypes",
            "properties",
            "owningConstraint",
        ],
        _ if show.has(Rule::CONSTRAINTS) || show.has(Rule::CONSTRAINT) => {
            &["name", "type", "entityType", "labelsOrTypes", "properties"]
        }
        _ => return Yields::All,
    };
    let names = columns.iter().map(|text| Name { text: (*text).into(), span: show.span() });
    Yields::Items(names.map(|name| YieldItem { column: name.clone(), variable: name }).collect())
}

/// Builds a projection of the yielded columns, in the same order.
fn all_yielded(yields: &Yields) -> Projection {
    let yielded = if let Yields::Items(items) = yields { items.as_slice() } else { &[] };
    let items = yielded.iter().map(|item| ProjectionItem {
        expr: variable(&item.variable),
        name: item.variable.clone(),
        aliased: false,
    });
    let (star, order) = (yielded.is_empty(), Vec::new());
    Projection { distinct: false, star, items: items.collect(), order, skip: None, limit: None }
}

fn shown(show: &Node) -> Shown {
    let has_any = |words: &[Rule]| words.iter().any(|it| show.has(*it));
    let kind = CONSTRAINT_TYPES.iter().find(|(words, _)| has_any(words));
    let sides = match (show.has(Rule::NODE), has_any(&[Rule::REL, Rule::RELATIONSHIP])) {
        _ if show.has(Rule::BUILT) => return Shown::BuiltInFunctions,
        _ if show.has(Rule::DEFINED) => return Shown::UserFunctions,
        (true, _) => 0..1,
        (_, true) => 1..2,
        _ if kind.is_none() => return Shown::All,
        _ => 0..2,
    };
    let kinds = kind.map_or(&CONSTRAINT_TYPES[..], std::slice::from_ref);
    Shown::OfTypes(kinds.iter().flat_map(|(_, types)| &types[sides.clone()]).copied().collect())
}
