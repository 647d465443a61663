//! Makes the rows of `db.schema.*`.

use std::collections::BTreeSet;

use chronicle_engine::{Index, Name};

use super::survey::{Property, Shape, Survey, Text, label_counts};
use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::count;
use crate::{Result, Value};

pub fn visualization(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let (catalog, meter) = (context.catalog(), context.meter);
    let node = |(label, (name, nodes)): (Text, (Name, usize))| {
        meter.tick(catalog.indexes().len() + catalog.constraints().len())?;
        let own = catalog.indexes().iter().filter(|it| !it.is_on_edges() && it.labels == [name]);
        let keys = |index: &Index| {
            index.keys.iter().map(|key| catalog.text(*key)).collect::<Vec<_>>().join(",")
        };
        let (unique, others): (Vec<_>, Vec<_>) = own.partition(|index| index.kind.is_unique());
        let rules = catalog.constraints().iter().filter(|it| !it.on_edges && it.label == name);
        let constraints: BTreeSet<&str> =
            unique.iter().map(|it| &*it.name).chain(rules.map(|it| &*it.name)).collect();
        Ok(Value::map([
            ("name", label.into()),
            ("count", count(nodes)),
            ("indexes", others.into_iter().map(keys).collect()),
            ("constraints", constraints.into_iter().collect()),
        ]))
    };
    let nodes = meter.list(label_counts(context)?.into_iter().map(node))?;
    let patterns = Survey::of_edges(context, false)?.patterns()?.into_iter();
    let relationships = patterns.filter_map(|((start, kind, end), edges)| {
        let texts = [("start", start?), ("name", kind), ("end", end?)];
        let entries = texts.into_iter().map(|(key, text)| (key, text.into()));
        Some(Ok(Value::map(entries.chain([("count", count(edges))]))))
    });
    Ok(vec![vec![nodes, meter.list(relationships)?]])
}

pub fn node_type_properties(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let survey = Survey::of_nodes(context)?;
    context.meter.rows(survey.label_sets().into_iter().flat_map(|(labels, shape)| {
        let name = labels.iter().map(|label| quoted(label)).collect::<String>();
        rows(vec![name.into(), labels.into_iter().collect()], shape)
    }))
}

pub fn rel_type_properties(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let survey = Survey::of_edges(context, true)?;
    let types = survey.types().into_iter();
    context.meter.rows(types.flat_map(|(kind, shape)| rows(vec![quoted(&kind).into()], shape)))
}

fn quoted(name: &str) -> String {
    format!(":`{}`", name.replace('`', "``"))
}

/// Returns a row for each property, or one with nulls if there is none.
fn rows(head: Vec<Value>, shape: &Shape) -> impl Iterator<Item = Vec<Value>> {
    let columns = |(key, property): (&Text, &Property)| {
        let types = property.keys().map(|name| name.in_neo4j()).collect();
        [key.clone().into(), types, (property.values().sum::<usize>() == shape.count).into()]
    };
    let none = shape.properties.is_empty().then(|| [Value::Null, Value::Null, false.into()]);
    shape.properties.iter().map(columns).chain(none).map(move |tail| [&head[..], &tail].concat())
}
