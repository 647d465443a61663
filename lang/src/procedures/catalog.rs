//! Procedures that list what a database has. `SHOW` calls them.

use chronicle_engine::{Index, Name, Value};
use chronicle_grammar::ast::{Parameter, Type};

use super::Table;
use crate::host::Context;
use crate::host::stored::{self, Stored};
use crate::{Error, ErrorKind, Result};

fn sorted(mut rows: Vec<Vec<Value>>) -> Table {
    rows.sort();
    Ok(rows)
}

fn names(graph: &Context, wanted: impl Fn(Name) -> chronicle_engine::Result<bool>) -> Table {
    let mut rows = Vec::new();
    for (name, text) in graph.catalog().names() {
        rows.extend(wanted(name)?.then(|| vec![text.into()]));
    }
    sorted(rows)
}

pub(super) fn labels(graph: &Context, _: &[Value]) -> Table {
    names(graph, |name| Ok(graph.snapshot_has(name, true)? && graph.node_count(Some(name))? > 0))
}

pub(super) fn relationship_types(graph: &Context, _: &[Value]) -> Table {
    names(graph, |name| Ok(graph.snapshot_has(name, false)? && graph.edge_count(Some(name))? > 0))
}

pub(super) fn property_keys(graph: &Context, _: &[Value]) -> Table {
    names(graph, |name| Ok(graph.snapshot().is_key(name)))
}

impl Context<'_> {
    /// A view has to count, so it is only asked about what the store has.
    fn snapshot_has(&self, name: Name, label: bool) -> chronicle_engine::Result<bool> {
        use chronicle_engine::Graph;
        let (store, name) = (self.snapshot(), Some(name));
        Ok(if label { store.node_count(name) } else { store.edge_count(name) }? > 0)
    }
}

/// The entity type, the labels and the keys.
fn subject(graph: &Context, index: &Index) -> [Value; 3] {
    let texts = |names: &[Name]| names.iter().map(|name| graph.catalog().text(*name)).collect();
    ["NODE".into(), texts(&index.labels), texts(&index.keys)]
}

pub(super) fn indexes(graph: &Context, _: &[Value]) -> Table {
    let rows = graph.catalog().indexes().iter().map(|index| {
        let owner = index.kind.is_unique().then_some(&*index.name);
        let head = [&*index.name, "ONLINE", index.kind.type_name()].map(Value::from);
        [&head[..], &subject(graph, index), &[owner.into()]].concat()
    });
    sorted(rows.collect())
}

pub(super) fn constraints(graph: &Context, _: &[Value]) -> Table {
    let unique = graph.catalog().indexes().iter().filter(|index| index.kind.is_unique());
    let head = |index: &Index| [&*index.name, "UNIQUENESS"].map(Value::from);
    sorted(unique.map(|index| [&head(index)[..], &subject(graph, index)].concat()).collect())
}

pub(super) fn procedures(graph: &Context, _: &[Value]) -> Table {
    let all = graph.host.all_procedures();
    Ok(all.iter().map(|p| [p.name(), &p.source, &p.description].map(Value::from).into()).collect())
}

pub(super) fn functions(graph: &Context, _: &[Value]) -> Table {
    let row = |texts: [&str; 3]| texts.map(Value::from).to_vec();
    let pure = crate::functions::all().map(|f| row([f.name, &f.signature(), f.description]));
    let special = crate::functions::special_functions().map(row);
    let hosts = graph.host.functions.values();
    let hosts = hosts.map(|f| row([&f.signature.name.text, &f.source, ""]));
    sorted(pure.chain(special).chain(hosts).collect())
}

pub(super) fn queries(graph: &Context, arguments: &[Value]) -> Table {
    let all = stored::all(graph.host, graph.snapshot())?;
    let Some(name) = arguments[0].as_str() else { return all.iter().map(query).collect() };
    match all.iter().find(|query| query.name == name) {
        Some(found) => Ok(vec![query(found)?]),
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
