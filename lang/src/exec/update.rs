//! Applies the changes that `CREATE`, `SET`, `REMOVE` and `DELETE` make for one row.

use std::borrow::Cow;

use chronicle_engine::{Edge, Entity, Error as StoreError, Graph, Map, Name, NodeId, Value};

use super::entity::{dynamic_labels, entity, expected, node_or_null};
use super::{Bindings, Writer};
use crate::expr::{Expr, Key, Label, Update};
use crate::{Error, ErrorKind, Result};

/// A new node or relationship counts as this many bytes of the memory limit, plus its properties.
const ENTITY_BYTES: usize = 64;

/// Fails if a property is null or NaN, because `MERGE` could never match it again.
pub(super) fn require_mergeable(properties: &Map) -> Result<()> {
    let is_unequal = |value: &Value| value.is_null() || value.as_float().is_some_and(f64::is_nan);
    let Some((key, _)) = properties.iter().find(|(_, value)| is_unequal(value)) else {
        return Ok(());
    };
    let message = format!("cannot MERGE on `{key}`, which is null or NaN");
    Err(Error::new(ErrorKind::SemanticError, message)
        .with_hint("merge on what identifies it, and SET the rest"))
}

pub(super) fn only_type(kinds: &[Key]) -> Result<&Key> {
    let [only] = kinds else {
        let message = format!("a new relationship needs exactly one type, not {}", kinds.len());
        return Err(Error::new(ErrorKind::ArgumentError, message));
    };
    Ok(only)
}

impl Writer<'_> {
    pub(super) fn update(
        &mut self,
        updates: &[Update],
        bindings: Bindings,
        row: &mut [Value],
    ) -> Result<()> {
        updates.iter().try_for_each(|update| self.change(update, bindings, row))
    }

    fn change(&mut self, update: &Update, bindings: Bindings, row: &mut [Value]) -> Result<()> {
        let eval = |writer: &Self, expr| writer.reader(bindings).eval(expr, row);
        match update {
            Update::CreateNode { slot, labels, properties, merging } => {
                let properties = self.initial(properties.as_ref(), *merging, bindings, row)?;
                row[*slot] = self.add_node(labels, properties)?.into();
            }
            Update::CreateEdge { slot, from, kind, to, properties, merging } => {
                let properties = self.initial(properties.as_ref(), *merging, bindings, row)?;
                let kind = self.labels(kind, bindings, row)?;
                row[*slot] = self.add_edge([&row[*from], &row[*to]], &kind, properties)?.into();
            }
            Update::Let(slot, expr) => row[*slot] = eval(self, expr)?,
            Update::SetProperty { target, key, value } => {
                let Some(target) = self.target(&eval(self, target)?)? else { return Ok(()) };
                let key = match eval(self, key)? {
                    Value::Str(key) => key,
                    other => return Err(expected("a string as the key", &other)),
                };
                self.set(target, Map::from([(key, eval(self, value)?)]))?;
            }
            Update::SetProperties { target, value, keep_others } => {
                let Some(target) = self.target(&eval(self, target)?)? else { return Ok(()) };
                let mut map = self.reader(bindings).properties(&eval(self, value)?)?;
                if !keep_others {
                    for key in self.tx.property_map(target)?.into_keys() {
                        map.entry(key).or_default();
                    }
                }
                self.set(target, map)?;
            }
            Update::SetLabel { target, label, present } => {
                let Some(node) = node_or_null(&eval(self, target)?)? else { return Ok(()) };
                self.relabel(node, &self.labels(label, bindings, row)?, *present)?;
            }
            Update::Delete { target, detach } => self.delete(&eval(self, target)?, *detach)?,
        }
        Ok(())
    }

    pub(super) fn add_node(&mut self, labels: &[Key], properties: Map) -> Result<NodeId> {
        let properties = self.of_new_entity(properties)?;
        let labels: Vec<Name> = labels.iter().map(|label| self.name(label)).collect();
        let node = self.tx.create_node(&labels, &properties)?;
        self.run.tables.note_change(node.into());
        self.stats.nodes_created += 1;
        self.stats.labels_added += labels.len() as u64;
        Ok(node)
    }

    pub(super) fn add_edge(
        &mut self,
        [from, to]: [&Value; 2],
        kinds: &[Key],
        properties: Map,
    ) -> Result<Edge> {
        let properties = self.of_new_entity(properties)?;
        let (from, to) = (self.end(from)?, self.end(to)?);
        let kind = self.name(only_type(kinds)?);
        let edge = self.tx.create_edge(from, kind, to, &properties)?;
        self.run.tables.note_change(edge.into());
        self.stats.relationships_created += 1;
        Ok(edge)
    }

    pub(super) fn relabel(&mut self, node: NodeId, labels: &[Key], present: bool) -> Result<()> {
        self.target(&node.into())?;
        self.run.tables.note_change(node.into());
        for label in labels {
            self.run.budget.tick(1)?;
            if present {
                let label = self.name(label);
                self.stats.labels_added += u64::from(self.tx.set_label(node, label, true)?);
            } else if let Some(label) = label.resolve(&**self.tx) {
                self.stats.labels_removed += u64::from(self.tx.set_label(node, label, false)?);
            }
        }
        Ok(())
    }

    fn labels<'l>(
        &self,
        label: &'l Label,
        bindings: Bindings,
        row: &[Value],
    ) -> Result<Cow<'l, [Key]>> {
        Ok(match label {
            Label::Fixed(key) => std::slice::from_ref(key).into(),
            Label::Dynamic(names) => {
                dynamic_labels(&self.reader(bindings).eval(names, row)?)?.into()
            }
        })
    }

    fn name(&mut self, key: &Key) -> Name {
        key.name.unwrap_or_else(|| self.tx.name(&key.text))
    }

    /// Returns the node or relationship to change, or `None` for null. It fails if that has been
    /// deleted.
    fn target(&self, value: &Value) -> Result<Option<Entity>> {
        match entity(value) {
            Some(entity) => {
                self.reader(Bindings::new(&[])).require_alive(entity).map(|()| Some(entity))
            }
            None if value.is_null() => Ok(None),
            None => Err(expected("a node or a relationship", value)),
        }
    }

    fn end(&self, value: &Value) -> Result<NodeId> {
        self.target(value)?;
        node_or_null(value)?.ok_or_else(|| {
            Error::new(
                ErrorKind::SemanticError,
                "cannot create a relationship to a node that is null",
            )
        })
    }

    fn initial(
        &self,
        properties: Option<&Expr>,
        merging: bool,
        bindings: Bindings,
        row: &[Value],
    ) -> Result<Map> {
        let Some(properties) = properties else { return Ok(Map::new()) };
        let reader = self.reader(bindings);
        let map = reader.properties(&reader.eval(properties, row)?)?;
        if merging {
            require_mergeable(&map)?;
        }
        Ok(map)
    }

    fn of_new_entity(&mut self, mut properties: Map) -> Result<Vec<(Name, Value)>> {
        self.run.budget.keep(ENTITY_BYTES)?;
        properties.retain(|_, value| !value.is_null());
        self.named(properties)
    }

    pub(super) fn set(&mut self, target: Entity, map: Map) -> Result<()> {
        let properties = self.named(map)?;
        self.run.tables.note_change(target);
        Ok(self.tx.set_properties(target, &properties)?)
    }

    /// Resolves the keys of `map` to catalog names. A null under an unknown key is skipped, so that
    /// removing a property never adds its key to the catalog.
    fn named(&mut self, map: Map) -> Result<Vec<(Name, Value)>> {
        let mut properties = Vec::with_capacity(map.len());
        for (key, value) in map {
            if !value.is_null() || self.tx.catalog().find(&key).is_some() {
                self.run.budget.keep(self.run.budget.full_size(&value)?)?;
                self.stats.properties_set += 1;
                properties.push((self.tx.name(&key), value));
            }
        }
        Ok(properties)
    }

    fn delete(&mut self, value: &Value, detach: bool) -> Result<()> {
        let run = self.run;
        let mark_deleted = |entity: Entity| {
            run.tables.note_change(entity);
            run.deleted.borrow_mut().insert(entity)
        };
        match value {
            Value::Null => {}
            Value::Edge(edge) => {
                mark_deleted((*edge).into());
                self.stats.relationships_deleted += u64::from(self.tx.delete_edge(*edge)?);
            }
            Value::Node(node) => {
                for edge in if detach { self.tx.detach(*node)? } else { Vec::new() } {
                    self.stats.relationships_deleted += u64::from(mark_deleted(edge.into()));
                }
                if mark_deleted((*node).into()) {
                    self.to_delete.push(*node);
                }
            }
            Value::Path(path) => {
                path.edges.iter().try_for_each(|edge| self.delete(&(*edge).into(), detach))?;
                path.nodes().try_for_each(|node| self.delete(&node.into(), detach))?;
            }
            other => return Err(expected("a node, a relationship or a path to delete", other)),
        }
        Ok(())
    }

    /// Removes the deleted nodes that have no relationships left. `end` is true at the end of the
    /// statement, when a deleted node that still has relationships is an error.
    pub(super) fn remove_deleted_nodes(&mut self, end: bool) -> Result<()> {
        let to_delete = std::mem::take(if end { &mut self.attached } else { &mut self.to_delete });
        for node in to_delete {
            self.run.budget.tick(8)?;
            match self.tx.delete_node(node) {
                Ok(deleted) => self.stats.nodes_deleted += u64::from(deleted),
                Err(StoreError::Constraint(_)) if !end => self.attached.push(node),
                Err(StoreError::Constraint(message)) => {
                    return Err(Error::new(ErrorKind::ConstraintVerificationFailed, message)
                        .with_hint("DETACH DELETE removes a node with its relationships"));
                }
                Err(other) => return Err(other.into()),
            }
        }
        Ok(())
    }
}
