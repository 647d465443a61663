//! Makes the rows of `apoc.meta.*`.

use std::collections::{BTreeMap, BTreeSet};

use chronicle_engine::{Name, Requirement};

use super::survey::{Counts, Property, Survey, Text, label_counts, type_counts};
use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::{Fields, count};
use crate::{Map, Result, Value};

/// What a sample shows of one label or one relationship type.
#[derive(Default)]
struct Description {
    count: usize,
    /// The other labels that a label's nodes have.
    labels: BTreeSet<Text>,
    /// Each property's `type`, `array`, `indexed`, `unique` and `existence`.
    properties: BTreeMap<Text, Map>,
    outgoing: BTreeMap<Text, Ends>,
    incoming: BTreeMap<Text, Ends>,
}

/// The number of a label's edges of one type, and the labels at their other ends.
#[derive(Default)]
struct Ends {
    count: usize,
    labels: BTreeSet<Text>,
}

type Descriptions = BTreeMap<Text, Description>;

fn sample<'c>(context: &'c Context<'c>, config: &Value) -> Result<Survey<'c>> {
    let options = Fields::only(config, &["sample", "maxRels"])?;
    let limit = |key, default| -> Result<usize> {
        let given = options.get(key, "an integer", Value::as_int)?.unwrap_or(default);
        Ok(usize::try_from(given).ok().filter(|given| *given > 0).unwrap_or(usize::MAX))
    };
    Survey::of_sample(context, limit("sample", 1000)?, limit("maxRels", 100)?)
}

/// Describes the labels and the relationship types.
fn describe(context: &Context, config: &Value) -> Result<(Descriptions, Descriptions)> {
    let survey = sample(context, config)?;
    let mut labels = Descriptions::new();
    let mut found: BTreeMap<(Text, Text), Property> = BTreeMap::new();
    for (set, shape) in survey.label_sets() {
        for label in &set {
            context.meter.charge(64 * (set.len() + shape.properties.len()))?;
            let others = set.iter().filter(|other| *other != label).cloned();
            labels.entry(label.clone()).or_default().labels.extend(others);
            for (key, property) in &shape.properties {
                let total = found.entry((label.clone(), key.clone())).or_default();
                property.iter().for_each(|(name, count)| *total.entry(*name).or_default() += count);
            }
        }
    }
    for ((label, key), types) in found {
        let property = property(context, false, &label, &key, &types)?;
        labels.entry(label).or_default().properties.insert(key, property);
    }
    for ((start, kind, end), count) in survey.patterns()? {
        for (own, other, is_outgoing) in [(&start, &end, true), (&end, &start, false)] {
            let Some(own) = own else { continue };
            let label = labels.entry(own.clone()).or_default();
            let side = if is_outgoing { &mut label.outgoing } else { &mut label.incoming };
            let ends = side.entry(kind.clone()).or_default();
            ends.labels.extend(other.clone());
            ends.count += if other.is_none() { count } else { 0 };
        }
    }
    let mut types = Descriptions::new();
    for (kind, shape) in survey.types() {
        let properties = &mut types.entry(kind.clone()).or_default().properties;
        for (key, types) in &shape.properties {
            properties.insert(key.clone(), property(context, true, &kind, key, types)?);
        }
    }
    for (all, counts) in
        [(&mut labels, label_counts(context)?), (&mut types, type_counts(context)?)]
    {
        counts
            .into_iter()
            .for_each(|(name, (_, count))| all.entry(name).or_default().count = count);
    }
    Ok((labels, types))
}

/// Describes a property by its commonest type, and by the indexes and constraints on it.
fn property(
    context: &Context,
    on_edges: bool,
    owner: &str,
    key: &str,
    types: &Property,
) -> Result<Map> {
    let catalog = context.catalog();
    context.meter.tick(catalog.indexes().len() + catalog.constraints().len())?;
    let has = |names: &[Name], text| catalog.find(text).is_some_and(|name| names.contains(&name));
    let mut indexes = catalog.indexes().iter().filter(|index| {
        index.is_on_edges() == on_edges && has(&index.labels, owner) && has(&index.keys, key)
    });
    let is_required = catalog.constraints().iter().any(|it| {
        let is_about_it = it.on_edges == on_edges && has(&[it.label], owner) && has(&it.keys, key);
        is_about_it && matches!(it.requirement, Requirement::Exists | Requirement::Key)
    });
    let commonest = types.iter().max_by_key(|(_, count)| **count).map(|(name, _)| *name);
    let entries: [(&str, Value); 5] = [
        ("type", commonest.map(|it| if it.is_list { "LIST" } else { it.in_apoc() }).into()),
        ("array", commonest.is_some_and(|it| it.is_list).into()),
        ("indexed", indexes.clone().next().is_some().into()),
        ("unique", indexes.any(|index| index.kind.is_unique() && index.keys.len() == 1).into()),
        ("existence", is_required.into()),
    ];
    context.meter.charge(size_of::<[(Text, Value); 11]>())?;
    Ok(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

pub fn schema(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (labels, types) = describe(context, &arguments[0])?;
    let properties = |of: &Description| {
        Value::map(of.properties.iter().map(|(key, map)| (key.clone(), map.clone().into())))
    };
    let of_types: Map = types.iter().map(|(kind, it)| (kind.clone(), properties(it))).collect();
    let mut schema = Map::new();
    for (name, label) in &labels {
        // A type has one entry for each label, so one that runs both ways shows as outgoing.
        let sides = [("in", &label.incoming), ("out", &label.outgoing)].into_iter();
        let relationships = sides.flat_map(|(direction, side)| {
            side.iter().map(move |(kind, ends)| (direction, kind, ends))
        });
        let relationships = relationships.map(|(direction, kind, ends)| {
            let entry = [
                ("direction", direction.into()),
                ("count", count(ends.count)),
                ("labels", ends.labels.iter().cloned().collect()),
                ("properties", of_types.get(kind).cloned().into()),
            ];
            (kind.clone(), Value::map(entry))
        });
        let entry = [
            ("type", "node".into()),
            ("count", count(label.count)),
            ("labels", label.labels.iter().cloned().collect()),
            ("properties", properties(label)),
            ("relationships", Value::map(relationships)),
        ];
        schema.insert(name.clone(), Value::map(entry));
    }
    for ((name, kind), properties) in types.into_iter().zip(of_types.into_values()) {
        let name =
            if labels.contains_key(&name) { format!("{name} (RELATIONSHIP)").into() } else { name };
        let entry = [
            ("type", "relationship".into()),
            ("count", count(kind.count)),
            ("properties", properties),
        ];
        schema.insert(name, Value::map(entry));
    }
    context.meter.rows([vec![schema.into()]])
}

pub fn data(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (labels, types) = describe(context, &arguments[0])?;
    let none = || Value::from(Vec::new());
    let of_properties = [("node", &labels), ("relationship", &types)].map(|(element, all)| {
        all.iter().flat_map(move |(name, it)| {
            it.properties.iter().map(move |(key, property)| {
                let head = [name.clone().into(), key.clone().into(), count(0)];
                let facts = ["unique", "indexed", "existence", "type", "array"]
                    .map(|fact| property.get(fact).cloned().into());
                [&head[..], &facts, &[none(), none(), element.into()]].concat()
            })
        })
    });
    let of_edges = labels.iter().flat_map(|(label, it)| {
        it.outgoing.iter().flat_map(move |(kind, ends)| {
            [("node", label, kind), ("relationship", kind, label)].map(|(element, name, key)| {
                let head = [name.clone().into(), key.clone().into(), count(ends.count)];
                let no = || Value::from(false);
                let facts = [no(), no(), no(), "RELATIONSHIP".into(), no()];
                let others = ends.labels.iter().cloned().collect();
                [&head[..], &facts, &[others, none(), element.into()]].concat()
            })
        })
    });
    let mut rows = context.meter.rows(of_properties.into_iter().flatten().chain(of_edges))?;
    rows.sort();
    Ok(rows)
}

pub fn graph(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let node = |(label, (_, nodes)): (Text, _)| {
        Ok(Value::map([("name", label.into()), ("count", count(nodes))]))
    };
    let nodes = context.meter.list(label_counts(context)?.into_iter().map(node))?;
    let (types, patterns) = (type_counts(context)?, sample(context, &arguments[0])?.patterns()?);
    let relationships = patterns.into_keys().filter_map(|(start, kind, end)| {
        let total = ("count", count(types.get(&kind)?.1));
        let texts = [("start", start?), ("type", kind), ("end", end?)];
        Some(Ok(Value::map(texts.map(|(key, text)| (key, text.into())).into_iter().chain([total]))))
    });
    Ok(vec![vec![nodes, context.meter.list(relationships)?]])
}

pub fn stats(context: &Context, _: &[Value]) -> Result<ProcedureRows> {
    let (labels, types, catalog) =
        (label_counts(context)?, type_counts(context)?, context.catalog());
    let patterns = Survey::of_edges(context, false)?.patterns()?.into_iter();
    let patterns = patterns.filter(|((start, _, end), _)| start.is_none() || end.is_none());
    let patterns = patterns.map(|((start, kind, end), edges)| {
        let [start, end] = [start, end].map(|it| it.map_or(String::new(), |it| format!(":{it}")));
        (format!("({start})-[:{kind}]->({end})"), count(edges))
    });
    let by_name = |counts: &Counts| {
        Value::map(counts.iter().map(|(name, (_, total))| (name.clone(), count(*total))))
    };
    let columns = [
        ("labelCount", count(labels.len())),
        ("relTypeCount", count(types.len())),
        ("propertyKeyCount", count(catalog.names().filter(|it| catalog.is_key(it.0)).count())),
        ("nodeCount", count(context.node_count(None)? as usize)),
        ("relCount", count(types.values().map(|(_, edges)| edges).sum())),
        ("labels", by_name(&labels)),
        ("relTypes", Value::map(patterns)),
        ("relTypesCount", by_name(&types)),
    ];
    let all = Value::map(columns.clone());
    context.meter.rows([columns.into_iter().map(|(_, value)| value).chain([all]).collect()])
}
