//! Runs the statements that create and drop indexes, constraints and stored queries.
//!
//! `indexes` creates indexes, and drops both those and constraints. `constraints` creates the latter.
//!
//! May use: nothing.

mod constraints;
mod indexes;
#[cfg(test)]
mod tests;

use chronicle_engine::{Graph, IndexKind, Requirement, Snapshot, Value, WriteTx};
use chronicle_grammar::ast::{
    self, IndexDefinition, Name, QueryDefinition, Statement, StatementKind,
};

use crate::bind::{self, BindContext};
use crate::host::stored;
use crate::{Effect, Error, ErrorKind, Result, Stats};
use indexes::Wanted;

/// Computes an expression, with the parameters of the statement.
type Evaluate<'e> = &'e dyn Fn(&Snapshot, &ast::Expr) -> Result<Value>;

fn refused(name: &Name, message: String) -> Error {
    Error::new(ErrorKind::SemanticError, message).at(name.span)
}

pub(crate) fn define(
    tx: &mut WriteTx,
    context: BindContext,
    statement: &Statement,
    text: &str,
    evaluate: Evaluate,
) -> Result<Stats> {
    let (mut stats, indexes) = (Stats::default(), tx.catalog().indexes().len());
    match &statement.kind {
        StatementKind::CreateIndex(index) => {
            stats.indexes_added = create(tx, index, evaluate)?.into()
        }
        StatementKind::DropIndex { name, if_exists } => {
            stats.indexes_removed = drop(tx, context, name, false, *if_exists)?.into();
        }
        StatementKind::DropConstraint { name, if_exists } => {
            stats.indexes_removed = drop(tx, context, name, true, *if_exists)?.into();
        }
        StatementKind::DropByParameter { is_constraint, name, if_exists } => {
            let name = &indexes::name_in(tx, name, evaluate)?;
            stats.indexes_removed = drop(tx, context, name, *is_constraint, *if_exists)?.into();
        }
        StatementKind::CreateQuery(query) => {
            let source = &text[statement.span.range()];
            stats.queries_stored = create_query(tx, context, query, text, source)?.into();
        }
        StatementKind::DropQuery { name, if_exists } => {
            stats.queries_dropped = drop_query(tx, context, name, *if_exists)?.into();
        }
        StatementKind::Query(_) => {}
    }
    if tx.catalog().indexes().len() == indexes {
        stats.constraints_added = std::mem::take(&mut stats.indexes_added);
        stats.constraints_removed = std::mem::take(&mut stats.indexes_removed);
    }
    Ok(stats)
}

pub(crate) fn effect_of(definition: &Statement) -> Effect {
    use ast::IndexKind::{Key, NotNull, Typed, Unique};
    let is_constraint = match &definition.kind {
        StatementKind::CreateIndex(index) => matches!(index.kind, Unique | Key | NotNull | Typed),
        StatementKind::DropConstraint { .. } => true,
        StatementKind::DropByParameter { is_constraint, .. } => *is_constraint,
        _ => false,
    };
    Effect::Defines { is_constraint }
}

/// Creates an index or a constraint. Returns false if there is nothing to create.
fn create(tx: &mut WriteTx, definition: &IndexDefinition, evaluate: Evaluate) -> Result<bool> {
    let wanted = &Wanted::new(tx, definition, evaluate)?;
    let index = |tx, kind| indexes::create(tx, wanted, kind, evaluate);
    let constraint = |tx, requirement| constraints::create(tx, wanted, requirement);
    match definition.kind {
        // Every store finds nodes by label, and the edges of a node by type.
        ast::IndexKind::Lookup => Ok(false),
        ast::IndexKind::Range | ast::IndexKind::Text | ast::IndexKind::Point => {
            index(tx, (IndexKind::Range, "index"))
        }
        ast::IndexKind::FullText => index(tx, (IndexKind::FullText, "fulltext")),
        ast::IndexKind::Vector => index(tx, (IndexKind::Vector, "vector")),
        ast::IndexKind::Unique => constraint(tx, None),
        ast::IndexKind::Key => constraint(tx, Some(Requirement::Key)),
        ast::IndexKind::NotNull => constraint(tx, Some(Requirement::Exists)),
        ast::IndexKind::Typed => constraint(tx, Some(constraints::required_types(wanted)?)),
    }
}

fn drop(
    tx: &mut WriteTx,
    context: BindContext,
    name: &Name,
    is_constraint: bool,
    if_exists: bool,
) -> Result<bool> {
    if !is_constraint && (context.host.needs_index)(&name.text) {
        let message = format!("the index `{}` is built in, and cannot be dropped", name.text);
        return Err(refused(name, message));
    }
    indexes::drop(tx, name, is_constraint, if_exists)
}

/// Returns the stored query that holds a name. A built-in query leaves its name free for a user's
/// query unless the name is reserved.
fn occupant(context: BindContext, tx: &WriteTx, name: &Name) -> Result<Option<stored::Stored>> {
    let query = stored::find(context.host, tx, &name.text, false)?;
    Ok(query.filter(|query| !query.builtin || context.host.is_reserved(&name.text)))
}

/// Stores a query. The spans of `definition` point into `text`, and `source` is the part of `text`
/// that is stored.
fn create_query(
    tx: &mut WriteTx,
    context: BindContext,
    definition: &QueryDefinition,
    text: &str,
    source: &str,
) -> Result<bool> {
    let name = &definition.name;
    let existing = occupant(context, tx, name)?;
    let is_reserved = context.host.is_reserved(&name.text);
    if existing.is_some() && definition.if_not_exists {
        return Ok(false);
    } else if existing.as_ref().map_or(is_reserved, |query| query.builtin) {
        return Err(
            refused(name, format!("`{}` is built in", name.text)).with_hint("choose another name")
        );
    } else if existing.is_some() && !definition.or_replace {
        let message = format!("a stored query named `{}` already exists", name.text);
        return Err(refused(name, message).with_hint("use CREATE OR REPLACE QUERY"));
    }
    stored::put(tx, &name.text, Some(source))?;
    bind::check_definition(context, tx, definition, text)?;
    Ok(true)
}

fn drop_query(
    tx: &mut WriteTx,
    context: BindContext,
    name: &Name,
    if_exists: bool,
) -> Result<bool> {
    match occupant(context, tx, name)? {
        Some(query) if query.builtin => Err(refused(name, format!("`{}` is built in", name.text))),
        Some(_) => stored::put(tx, &name.text, None).map(|()| true),
        None if if_exists => Ok(false),
        None if context.host.queries.contains_key(&*name.text) => {
            Err(refused(name, format!("`{}` is built in", name.text)))
        }
        None => Err(refused(name, format!("there is no stored query named `{}`", name.text))
            .suggesting(
                &name.text,
                stored::all(context.host, tx)?.iter().map(|query| &*query.name),
            )),
    }
}
