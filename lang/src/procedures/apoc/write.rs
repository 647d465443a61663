//! Defines `apoc.create.*` and `apoc.merge.*`, which write what only the data names.

use chronicle_engine::{Entity, Graph, NodeId};

use crate::host::{Editor, WriterDefinition};
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::{invalid, list, string};
use crate::{Error, ErrorKind, Map, Result, Value};

pub const WRITERS: &[WriterDefinition] = &[
    (
        "apoc.create.node(labels :: LIST<STRING>, props :: MAP) :: (node :: NODE)",
        "Creates a node.",
        |editor, given| create_nodes(editor, &given[0], &given[1..]),
    ),
    (
        "apoc.create.nodes(labels :: LIST<STRING>, props :: LIST<MAP>) :: (node :: NODE)",
        "Creates a node for each map.",
        |editor, given| create_nodes(editor, &given[0], list(&given[1])),
    ),
    (
        "apoc.create.relationship(from :: NODE NOT NULL, relType :: STRING NOT NULL, props :: MAP, \
         to :: NODE NOT NULL) :: (rel :: RELATIONSHIP)",
        "Creates a relationship.",
        |editor, given| {
            let edge =
                editor.create_edge(ends(&given[0], &given[3])?, &given[1], map(&given[2]))?;
            Ok(vec![vec![edge.into()]])
        },
    ),
    (
        "apoc.create.addLabels(nodes, labels :: LIST<STRING>) :: (node :: NODE)",
        "Adds labels to a node, or to each of a list.",
        |editor, given| relabel(editor, given, true),
    ),
    (
        "apoc.create.removeLabels(nodes, labels :: LIST<STRING>) :: (node :: NODE)",
        "Removes labels from a node, or from each of a list.",
        |editor, given| relabel(editor, given, false),
    ),
    (
        "apoc.create.setLabels(nodes, labels :: LIST<STRING>) :: (node :: NODE)",
        "Replaces all the labels of a node, or of each of a list.",
        set_labels,
    ),
    (
        "apoc.create.setProperty(nodes, key :: STRING NOT NULL, value) :: (node :: NODE)",
        "Sets a property of a node, or of each of a list.",
        |editor, given| set(nodes(editor, &given[0])?, &given[1..2], &given[2..], editor),
    ),
    (
        "apoc.create.setProperties(nodes, keys :: LIST<STRING NOT NULL>, values :: LIST) \
         :: (node :: NODE)",
        "Sets properties of a node, or of each of a list.",
        |editor, given| set(nodes(editor, &given[0])?, list(&given[1]), list(&given[2]), editor),
    ),
    (
        "apoc.create.removeProperties(nodes, keys :: LIST<STRING NOT NULL>) :: (node :: NODE)",
        "Removes properties from a node, or from each of a list.",
        |editor, given| remove(nodes(editor, &given[0])?, list(&given[1]), editor),
    ),
    (
        "apoc.create.setRelProperty(rels, key :: STRING NOT NULL, value) :: (rel :: RELATIONSHIP)",
        "Sets a property of a relationship, or of each of a list.",
        |editor, given| set(edges(&given[0])?, &given[1..2], &given[2..], editor),
    ),
    (
        "apoc.create.setRelProperties(rels, keys :: LIST<STRING NOT NULL>, values :: LIST) \
         :: (rel :: RELATIONSHIP)",
        "Sets properties of a relationship, or of each of a list.",
        |editor, given| set(edges(&given[0])?, list(&given[1]), list(&given[2]), editor),
    ),
    (
        "apoc.create.removeRelProperties(rels, keys :: LIST<STRING NOT NULL>) \
         :: (rel :: RELATIONSHIP)",
        "Removes properties from a relationship, or from each of a list.",
        |editor, given| remove(edges(&given[0])?, list(&given[1]), editor),
    ),
    (
        "apoc.merge.node(labels :: LIST<STRING>, identProps :: MAP, onCreateProps :: MAP = {}, \
         onMatchProps :: MAP = {}) :: (node :: NODE)",
        "Finds the nodes with these labels and identifying properties, or creates one.",
        merge_node,
    ),
    (
        "apoc.merge.relationship(startNode :: NODE NOT NULL, relType :: STRING NOT NULL, \
         identProps :: MAP, onCreateProps :: MAP, endNode :: NODE NOT NULL, \
         onMatchProps :: MAP = {}) :: (rel :: RELATIONSHIP)",
        "Finds the relationships with this type and these identifying properties, or creates one.",
        merge_edge,
    ),
];

fn map(value: &Value) -> Map {
    value.as_map().cloned().unwrap_or_default()
}

/// Reads a list of labels, for which null means none.
fn labels(value: &Value) -> Value {
    if value.is_null() { Vec::new().into() } else { value.clone() }
}

fn ends(from: &Value, to: &Value) -> Result<[NodeId; 2]> {
    let both = from.as_node().zip(to.as_node());
    both.map(Into::into).ok_or_else(|| invalid("a relationship needs a node at each end"))
}

/// Returns the items of a list, or the value alone. Null gives nothing.
fn one_or_more(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_list().unwrap_or(std::slice::from_ref(value)).iter().filter(|it| !it.is_null())
}

fn wrong(wanted: &str, found: &Value) -> Error {
    Error::new(ErrorKind::TypeError, format!("expected {wanted}, but found {}", found.type_name()))
}

/// Reads nodes, each given as itself, as its `id` or as its `elementId`.
fn nodes(editor: &dyn Editor, value: &Value) -> Result<Vec<NodeId>> {
    let node = |item: &Value| {
        let named = match item {
            Value::Node(node) => return Ok(*node),
            Value::Int(_) | Value::Str(_) => crate::functions::node_with_id(item),
            other => return Err(wrong("a node or its id", other)),
        };
        match named {
            Some(node) if editor.graph().contains(node)? => Ok(node),
            _ => Err(Error::new(ErrorKind::EntityNotFound, "there is no node with this id")),
        }
    };
    one_or_more(value).map(node).collect()
}

fn edges(value: &Value) -> Result<Vec<Entity>> {
    let edge = |item: &Value| match item {
        Value::Edge(edge) => Ok(Entity::Edge(*edge)),
        other => Err(wrong("a relationship", other)),
    };
    one_or_more(value).map(edge).collect()
}

fn row(entity: Entity) -> Vec<Value> {
    match entity {
        Entity::Node(node) => vec![node.into()],
        Entity::Edge(edge) => vec![edge.into()],
    }
}

fn create_nodes(editor: &mut dyn Editor, names: &Value, maps: &[Value]) -> Result<ProcedureRows> {
    let labels = labels(names);
    maps.iter().map(|it| Ok(vec![editor.create_node(&labels, map(it))?.into()])).collect()
}

fn relabel(editor: &mut dyn Editor, given: &[Value], present: bool) -> Result<ProcedureRows> {
    let (nodes, labels) = (nodes(editor, &given[0])?, labels(&given[1]));
    let change = |node| editor.set_labels(node, &labels, present).map(|()| vec![node.into()]);
    nodes.into_iter().map(change).collect()
}

fn set_labels(editor: &mut dyn Editor, given: &[Value]) -> Result<ProcedureRows> {
    for node in nodes(editor, &given[0])? {
        let (graph, catalog) = (editor.graph(), editor.graph().catalog());
        let mut others = graph.labels(node)?;
        for kept in list(&given[1]).iter().filter_map(|label| catalog.find(string(label))) {
            others.retain(|label| *label != kept);
        }
        let others = others.into_iter().map(|label| catalog.text(label)).collect();
        editor.set_labels(node, &others, false)?;
    }
    relabel(editor, given, true)
}

fn set_all(
    editor: &mut dyn Editor,
    targets: Vec<impl Into<Entity>>,
    properties: &Map,
) -> Result<ProcedureRows> {
    let change = |of| editor.set_properties(of, properties.clone()).map(|()| row(of));
    targets.into_iter().map(Into::into).map(change).collect()
}

fn set(
    targets: Vec<impl Into<Entity>>,
    keys: &[Value],
    values: &[Value],
    editor: &mut dyn Editor,
) -> Result<ProcedureRows> {
    if keys.len() != values.len() {
        return Err(invalid(format!("there are {} keys, but {} values", keys.len(), values.len())));
    }
    let pairs = keys.iter().map(|key| string(key).into()).zip(values.iter().cloned());
    set_all(editor, targets, &pairs.collect())
}

fn remove(
    targets: Vec<impl Into<Entity>>,
    keys: &[Value],
    editor: &mut dyn Editor,
) -> Result<ProcedureRows> {
    set(targets, keys, &vec![Value::Null; keys.len()], editor)
}

fn merge_node(editor: &mut dyn Editor, given: &[Value]) -> Result<ProcedureRows> {
    let (labels, identity) = (labels(&given[0]), map(&given[1]));
    if identity.is_empty() {
        return Err(invalid("a node is merged on at least one identifying property"));
    }
    let found = editor.find_nodes(&labels, &identity)?;
    if !found.is_empty() {
        return set_all(editor, found, &map(&given[3]));
    }
    let created = editor.create_node(&labels, identity)?;
    set_all(editor, vec![created], &map(&given[2]))
}

fn merge_edge(editor: &mut dyn Editor, given: &[Value]) -> Result<ProcedureRows> {
    let (ends, kind, identity) = (ends(&given[0], &given[4])?, &given[1], map(&given[2]));
    let found = editor.find_edges(ends, kind, &identity)?;
    if !found.is_empty() {
        return set_all(editor, found, &map(&given[5]));
    }
    let created = editor.create_edge(ends, kind, identity)?;
    set_all(editor, vec![created], &map(&given[3]))
}
