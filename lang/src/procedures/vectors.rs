//! Defines Neo4j's procedures for vector indexes, with options of Chronicle's own.

use std::cell::RefCell;
use std::ops::Bound;

use chronicle_engine::vector::{self, Neighbour, Similarity, VectorOptions, VectorQuery};
use chronicle_engine::{Entity, Graph, Index, Name, NodeId, Seek};

use super::arguments::{Fields, invalid, list, size, string};
use super::text::filter::{Between, between, filter};
use super::{ProcedureRows, vector_options};
use crate::host::{Context, Editor, ProcedureDefinition, WriterDefinition};
use crate::{Error, ErrorKind, Reason, Result, Value};

/// A range index narrows a search if `between` leaves fewer of its nodes than this.
const FEW_NODES: usize = 32_768;
/// The index is asked for this many vectors at a time, so that the work can be stopped.
const VECTORS_AT_ONCE: usize = 256;

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[
    (
        "db.index.vector.queryNodes(index :: STRING NOT NULL, k :: INTEGER NOT NULL, \
         vector :: LIST NOT NULL, options :: MAP = {}) :: (node :: NODE, score :: FLOAT)",
        "The k nodes of a vector index that are most similar to a vector, best first. Options: \
         among, label, and by property equals, contains and between",
        query_nodes,
    ),
    (
        "db.index.vector.queryRelationships(index :: STRING NOT NULL, k :: INTEGER NOT NULL, \
         vector :: LIST NOT NULL, options :: MAP = {}) :: (relationship :: RELATIONSHIP, score :: FLOAT)",
        "The k relationships of a vector index that are most similar to a vector, best first. \
         Option: among",
        query_relationships,
    ),
    (
        "db.index.vector.vectorsOf(index :: STRING NOT NULL, nodes :: LIST<NODE>) \
         :: (node :: NODE, vector :: LIST<FLOAT>)",
        "The vector that an index has for each of these nodes. A node without one is left out.",
        vectors_of,
    ),
];

pub(super) const WRITERS: &[WriterDefinition] = &[
    (
        "db.create.setNodeVectorProperty(node :: NODE, key :: STRING NOT NULL, vector)",
        "Sets a property of a node to a vector of 32-bit floats.",
        set_vector,
    ),
    (
        "db.create.setRelationshipVectorProperty(relationship :: RELATIONSHIP, \
         key :: STRING NOT NULL, vector)",
        "Sets a property of a relationship to a vector of 32-bit floats.",
        set_vector,
    ),
    (
        "db.index.vector.createNodeIndex(indexName :: STRING NOT NULL, label :: STRING NOT NULL, \
         propertyKey :: STRING NOT NULL, vectorDimension :: INTEGER NOT NULL, \
         vectorSimilarityFunction :: STRING NOT NULL)",
        "Creates a vector index of nodes, as CREATE VECTOR INDEX does.",
        create_node_index,
    ),
];

/// Checks a vector, and stores it rounded to 32-bit floats as Neo4j does.
fn set_vector(editor: &mut dyn Editor, arguments: &[Value]) -> Result<ProcedureRows> {
    let target = match arguments[0] {
        Value::Node(node) => Entity::Node(node),
        Value::Edge(edge) => Entity::Edge(edge),
        _ => return Ok(Vec::new()),
    };
    let items = arguments[2].as_list();
    let vector: Option<Vec<f64>> = items.and_then(|it| it.iter().map(Value::as_float).collect());
    let vector = vector.ok_or_else(|| invalid("a vector is a list of numbers"))?;
    let any_index = VectorOptions { similarity: Similarity::Euclidean, ..Default::default() };
    if let Some(fault) = any_index.fault_of(&vector) {
        return Err(invalid(fault));
    }
    let rounded = vector.into_iter().map(|number| f64::from(number as f32)).collect();
    editor.set_properties(target, [(string(&arguments[1]).into(), rounded)].into())?;
    Ok(Vec::new())
}

fn create_node_index(editor: &mut dyn Editor, arguments: &[Value]) -> Result<ProcedureRows> {
    let [name, label, key] = [0, 1, 2].map(|at| string(&arguments[at]));
    if [name, label, key].contains(&"") {
        return Err(invalid("the name, the label and the key of an index cannot be empty"));
    }
    let settings = [
        ("vector.dimensions", arguments[3].clone()),
        ("vector.similarity_function", arguments[4].clone()),
    ];
    let options =
        vector_options::read(&Value::map([("indexConfig", Value::map(settings))]), false)?;
    let catalog = editor.graph().catalog();
    let is_only = |names: &[Name], text| catalog.find(text).is_some_and(|name| names == [name]);
    let twin = catalog.indexes().iter().find(|it| {
        let is_of_nodes = it.vector().is_some() && !it.is_on_edges();
        is_of_nodes && is_only(&it.labels, label) && is_only(&it.keys, key)
    });
    if let Some(twin) = twin {
        let message = format!("this index already exists, as `{}`", twin.name);
        return Err(Error::new(ErrorKind::SemanticError, message).because(Reason::Duplicate));
    }
    editor.create_vector_index(name, [label, key], options).map(|()| Vec::new())
}

/// Finds a vector index that covers nodes, or else one that covers relationships.
fn index<'c>(context: &'c Context, name: &Value, on_edges: bool) -> Result<&'c Index> {
    let (name, catalog) = (string(name), context.catalog());
    let names = catalog.indexes().iter().filter(|it| it.vector().is_some()).map(|it| &*it.name);
    let (index, _) =
        vector::find(catalog, name).map_err(|error| Error::from(error).suggesting(name, names))?;
    let (covered, procedure) = match index.is_on_edges() {
        actual if actual == on_edges => return Ok(index),
        true => ("relationships", "queryRelationships"),
        false => ("nodes", "queryNodes"),
    };
    Err(invalid(format!("the vector index `{name}` covers {covered}"))
        .with_hint(format!("call db.index.vector.{procedure}")))
}

/// Reads the option `among`, without its nulls.
fn among(context: &Context, options: Fields, index: &Index) -> Result<Option<Vec<Entity>>> {
    let expected = if index.is_on_edges() { "a list of relationships" } else { "a list of nodes" };
    let entity = |item: &Value| match item {
        Value::Node(node) if !index.is_on_edges() => Ok(Entity::Node(*node)),
        Value::Edge(edge) if index.is_on_edges() => Ok(Entity::Edge(*edge)),
        _ => Err(invalid(format!("`among` must be {expected}"))),
    };
    let entities = |items: &[Value]| {
        context.meter.collect(items.iter().filter(|it| !it.is_null()).map(entity))
    };
    options.get("among", expected, Value::as_list)?.map(entities).transpose()
}

/// Returns the nodes within one of the `between` ranges, if a range index shows that they are few.
fn within_range(context: &Context, index: &Index, options: Fields) -> Result<Option<Vec<Entity>>> {
    let catalog = context.catalog();
    for Between { key, from, to } in between(context, options)? {
        let subject = index.labels.first().zip(catalog.find(key));
        let Some(ordered) = subject.and_then(|(label, key)| catalog.index_on(*label, key)) else {
            continue;
        };
        // A seek keeps to the type of its bounds, while an open range also holds other types.
        if from.is_null() || from.type_name() != to.type_name() {
            continue;
        }
        let (low, high, mut nodes) = (Bound::Included(from), Bound::Excluded(to), Vec::new());
        context.seek(&mut Seek::range(ordered, &[], low, high), FEW_NODES, &mut nodes)?;
        if nodes.len() < FEW_NODES {
            return context.meter.collect(nodes.into_iter().map(|node| Ok(node.into()))).map(Some);
        }
    }
    Ok(None)
}

fn query_nodes(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let index = index(context, &arguments[0], false)?;
    let known = ["among", "label", "equals", "contains", "between"];
    let options = Fields::only(&arguments[3], &known)?;
    let among = match among(context, options, index)? {
        None => within_range(context, index, options)?,
        given => given,
    };
    let keep = filter(context, options)?;
    let keep = |of| if let Entity::Node(node) = of { keep(node) } else { Ok(false) };
    search(context, index, arguments, among.as_deref(), &keep)
}

fn query_relationships(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let index = index(context, &arguments[0], true)?;
    let among = among(context, Fields::only(&arguments[3], &["among"])?, index)?;
    search(context, index, arguments, among.as_deref(), &|_| Ok(true))
}

fn search(
    context: &Context,
    index: &Index,
    arguments: &[Value],
    among: Option<&[Entity]>,
    filter: &dyn Fn(Entity) -> Result<bool>,
) -> Result<ProcedureRows> {
    let (meter, limit) = (context.meter, size(&arguments[1]));
    if arguments[1].as_int().is_some_and(i64::is_negative) {
        return Err(invalid("`k` must be 0 or more"));
    }
    let number =
        |item: &Value| item.as_float().ok_or_else(|| invalid("a vector holds only numbers"));
    let vector = &meter.collect(list(&arguments[2]).iter().map(number))?;
    if let Some(fault) = index.vector().and_then(|options| options.fault_of(vector)) {
        return Err(invalid(fault));
    }
    // The engine cannot return this crate's errors, so one is saved while another ends the search.
    let failure = RefCell::new(None);
    let stop = |error| {
        failure.replace(Some(error));
        chronicle_engine::Error::Busy("the search was stopped".into())
    };
    let keep = |of| meter.tick(1).and_then(|()| filter(of)).map_err(stop);
    let check = || context.check().map_err(stop);
    meter.check()?;
    let query = VectorQuery { vector, limit, among, keep: &keep, check: &check };
    let found = context.nearest(&index.name, &query);
    let row = |Neighbour { of, score }| match of {
        Entity::Node(node) => vec![Value::Node(node), score.into()],
        Entity::Edge(edge) => vec![Value::Edge(edge), score.into()],
    };
    failure.take().map_or_else(|| meter.rows(found?.into_iter().map(row)), Err)
}

fn vectors_of(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (index, mut rows) = (index(context, &arguments[0], false)?, Vec::new());
    for items in list(&arguments[1]).chunks(VECTORS_AT_ONCE) {
        context.meter.check()?;
        let nodes: Vec<NodeId> = items.iter().filter_map(Value::as_node).collect();
        let found = nodes.iter().zip(context.vectors(&index.name, &nodes)?);
        let row = |(node, vector): (&NodeId, Option<Vec<f64>>)| {
            Some(vec![(*node).into(), vector?.into_iter().collect()])
        };
        rows.extend(context.meter.rows(found.filter_map(row))?);
    }
    Ok(rows)
}
