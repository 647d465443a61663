//! Makes the rows of `apoc.schema.*`, which describe the indexes of nodes and the values of a
//! property.

use std::collections::BTreeSet;

use chronicle_engine::{Index, Name, NodeId, Requirement, Seek};

use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::{Fields, count, invalid, string};
use crate::procedures::scan::each_node;
use crate::{Result, Value};

/// An index is read this many entries at a time.
const BATCH: usize = 1024;
/// Once this many different values are counted, their share stands for the whole index.
const COUNTED_VALUES: usize = 10_000;

/// Returns the number of entries in a range index, and the number of different values for each.
fn measure(context: &Context, index: &Index) -> Result<(usize, f64)> {
    let (mut seek, mut nodes) = (Seek::equal(index, &[]), Vec::new());
    let (mut size, mut compared, mut different) = (0, 0, 0);
    loop {
        // The last node of a batch stays, to be compared with the first of the next.
        let kept = nodes.len();
        context.seek(&mut seek, BATCH, &mut nodes)?;
        context.meter.tick(nodes.len())?;
        if nodes.len() == kept {
            let is_distinct = index.kind.is_unique() || size == 0;
            return Ok((size, if is_distinct { 1.0 } else { different as f64 / compared as f64 }));
        }
        size += nodes.len() - kept;
        if different < COUNTED_VALUES && !index.kind.is_unique() {
            different += usize::from(kept == 0) + changes(context, &index.keys, &nodes)?;
            compared = size;
        }
        nodes.drain(..nodes.len() - 1);
    }
}

/// Counts how often the values change along nodes that are sorted by them.
fn changes(context: &Context, keys: &[Name], nodes: &[NodeId]) -> Result<usize> {
    let [first, .., last] = nodes else { return Ok(0) };
    context.meter.tick(2 * keys.len())?;
    for key in keys {
        if context.property((*first).into(), *key)? != context.property((*last).into(), *key)? {
            let middle = nodes.len() / 2;
            return Ok(match nodes.len() {
                2 => 1,
                _ => {
                    changes(context, keys, &nodes[..=middle])?
                        + changes(context, keys, &nodes[middle..])?
                }
            });
        }
    }
    Ok(0)
}

pub fn nodes(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (catalog, options) =
        (context.catalog(), Fields::only(&arguments[0], &["labels", "excludeLabels"])?);
    let option = |key| options.get(key, "a list of labels", Value::as_list);
    let (wanted, excluded) = (option("labels")?.unwrap_or(&[]), option("excludeLabels")?);
    let is_in = |list: &[Value], labels: &[Name]| {
        list.iter().filter_map(|it| catalog.find(string(it))).any(|it| labels.contains(&it))
    };
    let is_shown = |labels: &[Name]| {
        (wanted.is_empty() || is_in(wanted, labels)) && !is_in(excluded.unwrap_or(&[]), labels)
    };
    let texts = |names: &[Name]| Vec::from_iter(names.iter().map(|name| catalog.text(*name)));
    let head = |labels: &[Name], keys: &[Name], status: &str, kind: &str| -> Vec<Value> {
        let (labels, keys) = (texts(labels), texts(keys));
        let name = format!(":{}({})", labels.join(","), keys.join(","));
        let label = match &labels[..] {
            [only] => only.clone().into(),
            _ => labels.into_iter().collect(),
        };
        let keys = keys.into_iter().collect();
        vec![name.into(), label, keys, status.into(), kind.into(), "NO FAILURE".into()]
    };
    let constraint = |labels: &[Name], keys: &[Name], kind: &str, name: &str| {
        let tail = vec![0.0.into(), count(0), 0.0.into(), name.into()];
        [head(labels, keys, "", kind), tail].concat()
    };
    let mut rows = Vec::new();
    for it in catalog.constraints().iter().filter(|it| !it.on_edges && is_shown(&[it.label])) {
        let kind = match it.requirement {
            Requirement::Key => "NODE_KEY",
            Requirement::Exists => "NODE_PROPERTY_EXISTENCE",
            Requirement::Type(_) => "NODE_PROPERTY_TYPE",
        };
        rows.extend(context.meter.rows([constraint(&[it.label], &it.keys, kind, &it.name)])?);
    }
    for index in catalog.indexes().iter().filter(|it| !it.is_on_edges() && is_shown(&it.labels)) {
        let Index { name, labels, keys, .. } = index;
        let (size, share) =
            index.kind.can_seek().then(|| measure(context, index)).transpose()?.unzip();
        let tail = vec![100.0.into(), size.map(count).into(), share.into(), name.as_str().into()];
        let own = [head(labels, keys, "ONLINE", index.type_name()), tail].concat();
        let is_only_unique = index.kind.is_unique() && catalog.constraint(name).is_none();
        let unique = is_only_unique.then(|| constraint(labels, keys, "UNIQUENESS", name));
        rows.extend(context.meter.rows(unique.into_iter().chain([own]))?);
    }
    rows.sort();
    Ok(rows)
}

pub fn distinct(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let [label, key] = [0, 1].map(|at| string(&arguments[at]));
    if label.is_empty() || key.is_empty() {
        return Err(invalid("give a label and a property key"));
    }
    let mut values = BTreeSet::new();
    if let Some((label, key)) = context.catalog().find(label).zip(context.catalog().find(key)) {
        each_node(context.graph, Some(label), context.meter, |node| {
            let value = context.property(node.into(), key)?;
            context.meter.touch(std::slice::from_ref(&value))?;
            if !value.is_null() && !values.contains(&value) {
                context.meter.list([Ok(value.clone())])?;
                values.insert(value);
            }
            Ok(())
        })?;
    }
    Ok(vec![vec![values.into_iter().collect()]])
}
