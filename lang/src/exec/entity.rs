//! Reads the properties and labels of nodes, relationships and other values.

use std::sync::Arc;

use chronicle_engine::{Edge, Entity, Map, NodeId, Path, Value};

use super::Executor;
use crate::expr::{Key, LabelTest};
use crate::functions::GraphFunction;
use crate::{Error, ErrorKind, Result, temporal};

pub(super) fn expected(wanted: &str, found: &Value) -> Error {
    Error::new(ErrorKind::TypeError, format!("expected {wanted}, but found {}", found.type_name()))
}

#[inline]
pub(super) fn entity(value: &Value) -> Option<Entity> {
    match value {
        Value::Node(node) => Some(Entity::Node(*node)),
        Value::Edge(edge) => Some(Entity::Edge(*edge)),
        _ => None,
    }
}

#[inline]
pub(super) fn node_or_null(value: &Value) -> Result<Option<NodeId>> {
    match value {
        Value::Node(node) => Ok(Some(*node)),
        Value::Null => Ok(None),
        other => Err(expected("a node", other)),
    }
}

/// Returns the edge in `value`, or the edges of a list if `many` is true. Returns `None` if the
/// value is null or contains a null.
pub(super) fn edges_in(value: &Value, many: bool) -> Result<Option<Vec<Edge>>> {
    let items = value.as_list().filter(|_| many).unwrap_or(std::slice::from_ref(value));
    let edges = items.iter().map(|item| match item {
        Value::Edge(edge) => Ok(Some(*edge)),
        Value::Null => Ok(None),
        other => Err(expected("a relationship", other)),
    });
    edges.collect()
}

/// Returns the labels or types that the value of `$(...)` names.
pub(super) fn dynamic_labels(value: &Value) -> Result<Vec<Key>> {
    let key = |name: &Value| match name {
        Value::Str(text) if text.is_empty() => {
            Err(Error::new(ErrorKind::ArgumentError, "a label or type cannot be empty"))
        }
        Value::Str(text) => Ok(Key { text: Arc::clone(text), name: None }),
        other => Err(expected("a string as a label or type", other)),
    };
    value.as_list().unwrap_or(std::slice::from_ref(value)).iter().map(key).collect()
}

/// Builds a path from its first node, followed by edges or lists of edges.
pub(super) fn path(parts: &[Value]) -> Result<Value> {
    let Some(start) = parts.first().and_then(Value::as_node) else { return Ok(Value::Null) };
    let mut path = Path { start, edges: Vec::new() };
    for part in &parts[1..] {
        let Some(edges) = edges_in(part, true)? else { return Ok(Value::Null) };
        path.edges.extend(edges);
    }
    Ok(path.into())
}

impl Executor<'_> {
    pub(super) fn is_deleted(&self, entity: Entity) -> bool {
        self.run.deleted.borrow().contains(&entity)
    }

    pub(super) fn require_alive(&self, entity: Entity) -> Result<()> {
        if !self.is_deleted(entity) {
            return Ok(());
        }
        let what = if let Entity::Node(_) = entity { "node" } else { "relationship" };
        Err(Error::new(ErrorKind::EntityNotFound, format!("this {what} has been deleted"))
            .with_hint("read what you need into a variable with WITH before DELETE"))
    }

    #[inline]
    pub(super) fn property(&self, of: &Value, key: &Key) -> Result<Value> {
        let Some(entity) = entity(of) else { return field(of, &key.text) };
        let value = match key.resolve(self.graph) {
            Some(name) => self.graph.property(entity, name)?,
            None => Value::Null,
        };
        match value {
            Value::Null => self.require_alive(entity)?,
            Value::Str(_) | Value::Int(_) => self.report_read(entity),
            _ => {}
        }
        self.run.budget.made(value)
    }

    /// Returns all properties of a node or relationship, or the entries of a map.
    pub(super) fn properties(&self, of: &Value) -> Result<Map> {
        match (entity(of), of) {
            (Some(entity), _) => {
                self.require_alive(entity)?;
                self.report_read(entity);
                let properties = self.graph.property_map(entity)?.into_iter();
                properties.map(|(key, value)| Ok((key, self.run.budget.made(value)?))).collect()
            }
            (None, Value::Map(map)) => Ok(Map::clone(map)),
            (None, other) => Err(expected("a map, a node or a relationship", other)),
        }
    }

    #[inline]
    pub(super) fn has_labels(&self, of: &Value, test: &LabelTest) -> Result<Option<bool>> {
        self.has_dynamic_labels(std::slice::from_ref(of), test)
    }

    /// Tests the first of the arguments. The others hold the names of the dynamic labels.
    #[inline]
    pub(super) fn has_dynamic_labels(
        &self,
        arguments: &[Value],
        test: &LabelTest,
    ) -> Result<Option<bool>> {
        let of = &arguments[0];
        match entity(of) {
            Some(entity) => self.passes(entity, test, arguments).map(Some),
            None if of.is_null() => Ok(None),
            None => Err(expected("a node or a relationship", of)
                .with_hint("`x:Name` and `x IS Name` test for a label")),
        }
    }

    fn passes(&self, of: Entity, test: &LabelTest, arguments: &[Value]) -> Result<bool> {
        Ok(match (test, of) {
            (LabelTest::Is(label), Entity::Node(node)) => match label.resolve(self.graph) {
                Some(label) => self.graph.has_label(node, label)?,
                None => false,
            },
            (LabelTest::Is(kind), Entity::Edge(edge)) => {
                kind.resolve(self.graph) == Some(edge.kind)
            }
            (LabelTest::Any, Entity::Node(node)) => !self.graph.labels(node)?.is_empty(),
            (LabelTest::Any, Entity::Edge(_)) => true,
            (LabelTest::Dynamic { argument, any }, _) => {
                for key in dynamic_labels(&arguments[*argument])? {
                    self.run.budget.tick(1)?;
                    if self.passes(of, &LabelTest::Is(key), &[])? == *any {
                        return Ok(*any);
                    }
                }
                !any
            }
            (LabelTest::Not(inner), _) => !self.passes(of, inner, arguments)?,
            (LabelTest::And(tests) | LabelTest::Or(tests), _) => {
                let decisive = matches!(test, LabelTest::Or(_));
                for test in tests {
                    if self.passes(of, test, arguments)? == decisive {
                        return Ok(decisive);
                    }
                }
                !decisive
            }
        })
    }

    pub(super) fn graph_function(&self, function: GraphFunction, of: &Value) -> Result<Value> {
        let catalog = self.graph.catalog();
        Ok(match (function, of) {
            (_, Value::Null) => Value::Null,
            (GraphFunction::Labels, Value::Node(node)) => {
                self.require_alive((*node).into())?;
                self.graph.labels(*node)?.into_iter().map(|label| catalog.text(label)).collect()
            }
            (GraphFunction::Labels, other) => return Err(expected("a node", other)),
            (GraphFunction::Type, Value::Edge(edge)) => catalog.text(edge.kind).into(),
            (GraphFunction::Type, other) => return Err(expected("a relationship", other)),
            (GraphFunction::Keys, _) => self.properties(of)?.into_keys().collect(),
            (GraphFunction::Properties | GraphFunction::Property, _) => self.properties(of)?.into(),
        })
    }
}

fn field(of: &Value, key: &str) -> Result<Value> {
    match of {
        Value::Null => Ok(Value::Null),
        // In a small map a linear search is faster, because most keys differ in length, and
        // comparing lengths is cheaper than ordering strings.
        Value::Map(map) if map.len() <= 8 => {
            Ok(map.iter().find(|(name, _)| ***name == *key).map_or(Value::Null, |(_, v)| v.clone()))
        }
        Value::Map(map) => Ok(map.get(key).cloned().unwrap_or_default()),
        Value::Temporal(value) => temporal::field(value, key),
        Value::Point(point) => point.field(key).ok_or_else(|| {
            Error::new(ErrorKind::ArgumentError, format!("this point has no field `{key}`"))
        }),
        other => Err(expected(&format!("something with a property `{key}`"), other)),
    }
}
