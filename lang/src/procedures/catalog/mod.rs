//! Defines the procedures that list what a database has. `SHOW` calls them.
//!
//! `indexes` lists the indexes and the constraints.
//!
//! May use: `arguments`.

mod indexes;

use chronicle_engine::{Name, Value};
use chronicle_grammar::ast::{Parameter, Type};

use super::ProcedureRows;
use crate::functions::{AggregateFunction, special_functions};
use crate::host::stored::{self, Stored};
use crate::host::{Context, ProcedureDefinition};
use crate::{Error, ErrorKind, Result};

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[
    (
        "db.awaitIndex(name :: STRING NOT NULL, seconds :: INTEGER = 300)",
        "Returns at once if the index exists. For scripts written for Neo4j.",
        indexes::await_index,
    ),
    (
        "db.awaitIndexes(seconds :: INTEGER = 300)",
        "Returns at once, since an index is ready when its statement ends. For scripts written for Neo4j.",
        |_, _| Ok(Vec::new()),
    ),
    (
        "db.constraints() :: (name, type, entityType, labelsOrTypes, properties, ownedIndex, \
         propertyType, createStatement)",
        "The constraints.",
        indexes::constraints,
    ),
    (
        "db.databases(name :: STRING = null) :: (name, type, aliases, access, role, writer, \
         requestedStatus, currentStatus, statusMessage, default, home, constituents)",
        "The one database, under the name by which Neo4j's tools ask for it.",
        databases,
    ),
    ("db.functions() :: (name, signature, description)", "The functions.", functions),
    (
        "db.indexes(indexType :: STRING = null) \
         :: (name, state, type, entityType, labelsOrTypes, properties, owningConstraint, options, \
         populationPercent, createStatement, indexProvider, failureMessage, lastRead, readCount)",
        "The indexes, or those of one type.",
        indexes::indexes,
    ),
    ("db.labels() :: (label :: STRING)", "The labels in use.", labels),
    ("db.procedures() :: (name, signature, description)", "The procedures.", procedures),
    (
        "db.propertyKeys() :: (propertyKey :: STRING)",
        "The property keys that have been used.",
        property_keys,
    ),
    (
        "db.queries(name :: STRING = null) \
         :: (name, signature, description, builtin, tool, parameters, source)",
        "The stored queries, or the one with this name.",
        queries,
    ),
    (
        "db.relationshipTypes() :: (relationshipType :: STRING)",
        "The relationship types in use.",
        relationship_types,
    ),
];

fn sorted(context: &Context, rows: impl IntoIterator<Item = Vec<Value>>) -> Result<ProcedureRows> {
    let mut rows = context.meter.rows(rows)?;
    rows.sort();
    Ok(rows)
}

fn names(
    context: &Context,
    wanted: impl Fn(Name) -> chronicle_engine::Result<bool>,
) -> Result<ProcedureRows> {
    let mut texts = Vec::new();
    for (name, text) in context.catalog().names() {
        context.check()?;
        texts.extend(wanted(name)?.then_some(text));
    }
    sorted(context, texts.into_iter().map(|text| vec![text.into()]))
}

fn databases(_: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    const NAME: &str = "neo4j";
    let (none, yes) = (|| Value::from(Vec::new()), || Value::from(true));
    let head =
        [NAME.into(), "standard".into(), none(), "read-write".into(), "primary".into(), yes()];
    let tail = ["online".into(), "online".into(), "".into(), yes(), yes(), none()];
    let is_wanted = arguments[0].as_str().is_none_or(|name| name.eq_ignore_ascii_case(NAME));
    Ok(Vec::from_iter(is_wanted.then(|| [head, tail].concat())))
}

fn labels(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let store = context.unviewed();
    // The store is asked first, because a view keeps no totals and has to count.
    names(context, |name| {
        Ok(store.node_count(Some(name))? > 0 && context.node_count(Some(name))? > 0)
    })
}

fn relationship_types(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let store = context.unviewed();
    names(context, |name| {
        Ok(store.edge_count(Some(name))? > 0 && context.edge_count(Some(name))? > 0)
    })
}

fn property_keys(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    names(context, |name| Ok(context.catalog().is_key(name)))
}

fn procedures(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let all = context.host.all_procedures();
    let row = |texts: [&str; 3]| texts.map(Value::from).to_vec();
    context.meter.rows(all.iter().map(|p| row([p.name(), &p.source, &p.description])))
}

/// Lists each name once, with the function that a call of it would reach.
fn functions(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let row = |texts: [&str; 3]| texts.map(Value::from).to_vec();
    let is_aggregate = |name: &str| AggregateFunction::named(name).is_some();
    let is_visible = |name: &str| {
        is_aggregate(name) || !context.host.functions.contains_key(&name.to_lowercase())
    };
    let pure = crate::functions::all().filter(|f| is_visible(f.name));
    let pure = pure.map(|f| row([f.name, &f.signature(), f.description]));
    let special = special_functions().filter(|[name, ..]| is_visible(name)).map(row);
    let hosts = context.host.all_functions();
    let hosts = hosts.iter().filter(|f| !is_aggregate(f.name()));
    sorted(context, pure.chain(special).chain(hosts.map(|f| row([f.name(), &f.source, ""]))))
}

fn queries(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let all = stored::all(context.host, context.snapshot())?;
    all.iter().try_for_each(|query| context.meter.charge(query.name.len() + query.source.len()))?;
    let Some(name) = arguments[0].as_str() else {
        return context.meter.try_rows(all.iter().map(query));
    };
    match all.iter().find(|query| query.name == name) {
        Some(found) => context.meter.rows([query(found)?]),
        None => Err(Error::new(
            ErrorKind::ProcedureError,
            format!("there is no stored query named `{name}`"),
        )
        .suggesting(name, all.iter().map(|query| &*query.name))),
    }
}

fn query(stored: &Stored) -> Result<Vec<Value>> {
    let definition = stored.parse()?;
    let default = |p: &Parameter| p.default.as_ref().map(|expr| &stored.source[expr.span.range()]);
    let written = definition.parameters.iter().map(|p| {
        let declared =
            if p.declared == Type::Any { String::new() } else { format!(" :: {}", p.declared) };
        format!(
            "${}{declared}{}",
            p.name.text,
            default(p).map_or(String::new(), |d| format!(" = {d}"))
        )
    });
    let parameters = definition.parameters.iter().map(|p| {
        Value::map([
            ("name", p.name.text.as_str().into()),
            ("type", p.declared.to_string().into()),
            ("default", default(p).into()),
            ("required", p.default.is_none().into()),
        ])
    });
    Ok(vec![
        stored.name.as_str().into(),
        format!("{}({})", stored.name, written.collect::<Vec<_>>().join(", ")).into(),
        definition.description.as_deref().into(),
        stored.builtin.into(),
        definition.tool.into(),
        parameters.collect(),
        stored.source.trim().into(),
    ])
}
