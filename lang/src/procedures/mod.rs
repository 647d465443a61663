//! The procedures that every database has.

pub mod arguments;
mod catalog;
mod graph;
mod packing;
mod text;
pub mod time;

use std::sync::Arc;

use chronicle_engine::{Graph, Value};

pub use text::quoting;

use crate::host::{Context, Procedure};
use crate::{Database, Result};

type Table = Result<Vec<Vec<Value>>>;
type Body = fn(&Context, &[Value]) -> Table;

/// Signature, description and body. A signature is parsed only when a query names it.
const BUILT_IN: &[(&str, &str, Body)] = &[
    (
        "db.awaitIndexes(seconds :: INTEGER = 300)",
        "Returns at once, since an index is ready when its statement ends. For scripts written for Neo4j.",
        |_, _| Ok(Vec::new()),
    ),
    (
        "db.constraints() :: (name, type, entityType, labelsOrTypes, properties)",
        "The unique constraints.",
        catalog::constraints,
    ),
    ("db.functions() :: (name, signature, description)", "The functions.", catalog::functions),
    (
        "db.index.fulltext.queryNodes(index :: STRING NOT NULL, query :: STRING, options :: MAP = {}) \
         :: (node :: NODE, score :: FLOAT)",
        "Searches a full-text index, best match first. Options: limit, skip.",
        text::fulltext::query_nodes,
    ),
    (
        "db.indexes() :: (name, state, type, entityType, labelsOrTypes, properties, owningConstraint)",
        "The indexes.",
        catalog::indexes,
    ),
    ("db.labels() :: (label :: STRING)", "The labels in use.", catalog::labels),
    ("db.procedures() :: (name, signature, description)", "The procedures.", catalog::procedures),
    (
        "db.propertyKeys() :: (propertyKey :: STRING)",
        "The property keys that have been used.",
        catalog::property_keys,
    ),
    (
        "db.queries(name :: STRING = null) \
         :: (name, signature, description, builtin, tool, parameters, source)",
        "The stored queries, or the one with this name.",
        catalog::queries,
    ),
    (
        "db.relationshipTypes() :: (relationshipType :: STRING)",
        "The relationship types in use.",
        catalog::relationship_types,
    ),
];

fn make((signature, description, body): &(&str, &str, Body)) -> Option<Arc<Procedure>> {
    Procedure::new(signature, description, Box::new(*body)).ok().map(Arc::new)
}

pub(crate) fn find(name: &str) -> Option<Arc<Procedure>> {
    BUILT_IN.iter().find(|(signature, ..)| signature.split('(').next() == Some(name)).and_then(make)
}

pub(crate) fn all() -> impl Iterator<Item = Arc<Procedure>> {
    BUILT_IN.iter().filter_map(make)
}

pub(crate) type Rows = Vec<Vec<Value>>;

/// A signature, a description, and what runs.
type Definition = (&'static str, &'static str, fn(&dyn Graph, &[Value]) -> Result<Rows>);

/// A signature and what runs. A function gives null, uncalled, when its first argument is null.
type Function = (&'static str, fn(&[Value]) -> Result<Value>);

/// Adds the procedures and functions to any database, with or without a history in it.
pub fn register(db: &mut Database) -> Result<()> {
    let procedures = [text::PROCEDURES, graph::PROCEDURES, time::PROCEDURES, packing::PROCEDURES];
    for (signature, description, run) in procedures.concat() {
        db.register_procedure(signature, description, move |graph, arguments| {
            run(&**graph, arguments)
        })?;
    }
    for (signature, run) in [text::FUNCTIONS, time::FUNCTIONS].concat() {
        db.register_function(signature, move |arguments| {
            if arguments[0].is_null() { Ok(Value::Null) } else { run(arguments) }
        })?;
    }
    Ok(())
}
