//! Runs the statements that create and drop indexes, constraints and stored queries.

use chronicle_engine::{Graph, Index, IndexKind, Snapshot, Value, WriteTx};
use chronicle_grammar::ast::{
    self, IndexDefinition, Name, QueryDefinition, Statement, StatementKind,
};

use super::vector_options;
use crate::bind::{self, BindContext};
use crate::host::stored;
use crate::{Error, ErrorKind, Result, Stats};

/// Computes an expression, with the parameters of the statement.
type Evaluate<'e> = &'e dyn Fn(&Snapshot, &ast::Expr) -> Result<Value>;

fn refused(name: &Name, message: String) -> Error {
    Error::new(ErrorKind::SemanticError, message).at(name.span)
}

#[allow(unreachable_patterns)]
pub(crate) fn define(
    tx: &mut WriteTx,
    context: BindContext,
    statement: &Statement,
    text: &str,
    evaluate: Evaluate,
) -> Result<Stats> {
    let mut stats = Stats::default();
    match &statement.kind {
        StatementKind::CreateIndex(index) => {
            stats.indexes_added = create_index(tx, index, evaluate)?.into()
        }
        StatementKind::DropIndex { name, .. } if (context.host.needs_index)(&name.text) => {
            let message = format!("the index `{}` is built in, and cannot be dropped", name.text);
            return Err(refused(name, message));
        }
        StatementKind::DropIndex { name, if_exists } => {
            stats.indexes_removed = drop_index(tx, name, false, *if_exists)?.into();
        }
        StatementKind::DropConstraint { name, if_exists } => {
            stats.indexes_removed = drop_index(tx, name, true, *if_exists)?.into();
        }
        StatementKind::CreateQuery(query) => {
            let source = &text[statement.span.range()];
            stats.queries_stored = create_query(tx, context, query, text, source)?.into();
        }
        StatementKind::DropQuery { name, if_exists } => {
            stats.queries_dropped = drop_query(tx, context, name, *if_exists)?.into();
        }
        StatementKind::Query(_) => {}
        _ => return Err(Error::new(ErrorKind::SemanticError, "this command is not supported")),
    }
    Ok(stats)
}

/// Returns the name that a statement gives its index, as a word or in a parameter.
fn given_name(
    tx: &WriteTx,
    definition: &IndexDefinition,
    evaluate: Evaluate,
) -> Result<Option<Name>> {
    let Some(parameter) = &definition.name_parameter else { return Ok(definition.name.clone()) };
    match evaluate(tx, parameter)?.as_str().filter(|text| !text.is_empty()) {
        Some(text) => Ok(Some(Name { text: text.into(), span: parameter.span })),
        None => Err(Error::new(
            ErrorKind::TypeError,
            "the name of an index must be a string that is not empty",
        )
        .at(parameter.span)),
    }
}

#[allow(unreachable_patterns)]
fn create_index(
    tx: &mut WriteTx,
    definition: &IndexDefinition,
    evaluate: Evaluate,
) -> Result<bool> {
    let Some(label) = definition.labels.first() else { return Ok(false) };
    let on_edges = definition.on_relationships;
    if on_edges && definition.kind != ast::IndexKind::Vector {
        return Err(refused(label, "relationships can have only vector indexes".into()));
    }
    let (kind, prefix) = match definition.kind {
        ast::IndexKind::Range | ast::IndexKind::Text => (IndexKind::Range, "index"),
        ast::IndexKind::Unique => (IndexKind::Unique, "unique"),
        ast::IndexKind::FullText => (IndexKind::FullText, "fulltext"),
        ast::IndexKind::Vector => (IndexKind::Vector, "vector"),
        _ => return Err(refused(label, "this kind of index is not supported".into())),
    };
    let vector = match &definition.options {
        _ if kind != IndexKind::Vector => None,
        Some(options) => {
            let read = vector_options::read(&evaluate(tx, options)?, on_edges);
            Some(read.map_err(|error| error.at(options.span))?)
        }
        None => Some(vector_options::read(&Value::Null, on_edges)?),
    };
    let [labels, keys] = [&definition.labels, &definition.properties]
        .map(|names| names.iter().map(|name| tx.name(&name.text)).collect::<Vec<_>>());
    let written = given_name(tx, definition, evaluate)?;
    let given = written.as_ref().map(|name| &name.text);
    // Queries refer to a full-text index by name, so an identical one under a new name is allowed.
    let does_the_same = |index: &Index| {
        (index.kind, &index.labels, &index.keys) == (kind, &labels, &keys)
            && index.is_on_edges() == on_edges
            && (kind != IndexKind::FullText || given.is_none())
    };
    let mut existing = tx.catalog().indexes().iter();
    if let Some(other) = existing.find(|index| Some(&index.name) == given || does_the_same(index)) {
        let message = format!("this index already exists, as `{}`", other.name);
        let error = refused(written.as_ref().unwrap_or(label), message);
        return if definition.if_not_exists {
            Ok(false)
        } else {
            Err(error.with_hint("add IF NOT EXISTS"))
        };
    }
    let name = given.cloned().unwrap_or_else(|| {
        let parts = definition.labels.iter().chain(&definition.properties);
        let mut name = parts.fold(prefix.to_owned(), |name, part| format!("{name}_{}", part.text));
        while tx.catalog().index(&name).is_some() {
            name.push('_');
        }
        name
    });
    match vector {
        Some(options) => tx.create_vector_index(&name, labels[0], &keys, options)?,
        None => tx.create_index(&name, kind, &labels, &keys)?,
    }
    Ok(true)
}

fn drop_index(tx: &mut WriteTx, name: &Name, constraint: bool, if_exists: bool) -> Result<bool> {
    let [what, other] = if constraint { ["constraint", "INDEX"] } else { ["index", "CONSTRAINT"] };
    match tx.catalog().index(&name.text) {
        Some(index) if index.kind.is_unique() == constraint => {
            Ok(tx.drop_index(&name.text).map(|()| true)?)
        }
        Some(_) => Err(refused(name, format!("`{}` is no {what}", name.text))
            .with_hint(format!("use DROP {other}"))),
        None if if_exists => Ok(false),
        None => Err(refused(name, format!("there is no {what} named `{}`", name.text))
            .suggesting(&name.text, tx.catalog().indexes().iter().map(|index| &*index.name))),
    }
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
