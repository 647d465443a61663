//! Checks what a query writes to a history. A change is either kept permanently or refused.
//!
//! Nodes that a query creates are marked as the user's. The fold leaves those nodes and their edges
//! alone.

use chronicle_engine::{Change, Edge, Entity, Graph, Name, NodeId, Value, WriteTx};
use rustc_hash::FxHashMap;

use crate::extract::Label;
use crate::history::fold::Fold;
use crate::history::fold::aggregate::Id;
use crate::history::fold::claims::{ACTIVITY, PATCH, TRAITS};
use crate::history::fold::log::Op;
use crate::history::fold::totals::Properties;
use crate::history::schema::Evidence;
use crate::history::schema::ownership::{USERS_NODES, is_derived, is_text, is_users};
use crate::history::{Error, Result};

/// Checks a query's changes before they commit. Setting an entity's `name` or deleting an entity is
/// recorded as a graph edit. Any other change that the next fold would overwrite is refused.
pub fn on_change(tx: &mut WriteTx, changes: &[Change]) -> Result<()> {
    if changes.iter().any(|it| matches!(it, Change::Deleted { .. } | Change::Property { .. })) {
        tx.note_leftovers();
    }
    let mut fold = Fold::new(tx)?;
    for change in changes {
        if let Change::Created(Entity::Node(node)) = change {
            USERS_NODES.put(fold.tx, node.0.to_be_bytes(), &())?;
        }
    }
    let mut renamed = FxHashMap::default();
    for change in changes {
        match *change {
            Change::Created(Entity::Edge(edge)) => {
                fold.check_edge(edge, true)?;
                fold.guard_relation(edge, None)?;
            }
            Change::Property { of: Entity::Edge(edge), key } => {
                fold.check_edge(edge, false)?;
                fold.guard_relation(edge, Some(key))?;
            }
            Change::Deleted { of: Entity::Edge(edge), ref properties, .. } => {
                fold.check_edge(edge, false)?;
                fold.undo_deleted_relation(edge, properties)?;
            }
            Change::Label { node, label, .. }
                if (fold.names.is_derived_label(label)
                    && fold.tx.contains(node)?
                    && !is_users(fold.tx, node)?)
                    || (fold.names.is_text_label(label)
                        && is_text(fold.tx, &fold.names, node)?) =>
            {
                let label = fold.tx.catalog().text(label);
                return Err(Error::Refused(format!(
                    "the label `{label}` is Chronicle's to give and take: use one of your own"
                )));
            }
            Change::Property { of: Entity::Node(node), key }
                if is_derived(fold.tx, &fold.names, node)? =>
            {
                renamed.extend(fold.check_property(node, key)?.map(|id| (node, id)));
            }
            Change::Deleted { of: Entity::Node(node), ref labels, ref properties }
                if !is_users(fold.tx, node)? =>
            {
                fold.check_deletion(node, labels, properties)?;
            }
            _ => {}
        }
    }
    for change in changes {
        if let Change::Deleted { of: Entity::Node(node), .. } = change {
            USERS_NODES.remove(fold.tx, node.0.to_be_bytes())?;
        }
    }
    let mut renamed: Vec<_> = renamed.into_iter().collect();
    renamed.sort();
    for (node, id) in renamed {
        let name = fold.tx.property(node.into(), fold.names.name)?;
        fold.rename(id, name.as_str().unwrap_or_default())?;
    }
    fold.finish().map(drop)
}

impl Fold<'_> {
    fn check_edge(&self, edge: Edge, created: bool) -> Result<()> {
        // If an end of the edge was deleted too, the check of that deletion decides.
        let derived = |node| is_derived(self.tx, &self.names, node);
        let is_ours = self.names.is_derived_edge(edge.kind)
            || (self.names.is_text_edge(edge.kind) && is_text(self.tx, &self.names, edge.from)?);
        if !(is_ours && derived(edge.from)? && derived(edge.to)?) {
            return Ok(());
        }
        let kind = self.tx.catalog().text(edge.kind);
        let way = match created {
            true => "give yours another type, such as `related_to`",
            false => "delete one of its nodes, or remove the evidence with `chronicle forget`",
        };
        Err(Error::Refused(format!(
            "`{kind}` relationships are derived from the recording, so a rebuild would undo this: {way}"
        )))
    }

    /// Refuses a change to a property that Chronicle writes. If the change renames an entity, it
    /// returns the entity's id.
    fn check_property(&self, node: NodeId, key: Name) -> Result<Option<Id>> {
        let labels = self.tx.labels(node)?;
        let label = Label::ALL
            .into_iter()
            .find(|label| labels.contains(&self.names.labels[*label as usize]));
        let text = self.tx.catalog().text(key);
        if let (Some(_), Value::Str(id)) = (label, self.tx.property(node.into(), self.names.id)?) {
            self.guard_claim(&id, &text)?;
        }
        match label {
            Some(_) if key == self.names.name => {
                Ok(self.tx.property(node.into(), self.names.id)?.as_str().map(Id::from))
            }
            Some(label) if self.names.entity_keys(label).contains(&key) => {
                Err(Error::Refused(format!(
                    "`{text}` is derived from the recording, so a rebuild would undo this: set `name`, or a property of your own"
                )))
            }
            None if self.names.recorded_keys().contains(&key)
                || (self.names.text_keys().contains(&key)
                    && is_text(self.tx, &self.names, node)?) =>
            {
                Err(Error::Refused(format!(
                    "`{text}` is part of the recording and cannot be changed: set a property of your own, or use `chronicle forget`"
                )))
            }
            _ => Ok(None),
        }
    }

    fn check_deletion(
        &mut self,
        node: NodeId,
        labels: &[Name],
        properties: &Properties,
    ) -> Result<()> {
        let get = |key| {
            properties
                .iter()
                .find(|(name, _)| *name == key)
                .map_or(Value::Null, |(_, value)| value.clone())
        };
        if labels.contains(&self.names.evidence[Evidence::Memory as usize]) {
            let key = self.shard_key(&|key| Ok(get(key)))?;
            self.shard(key)?.retain(|entry| entry.node != node.0);
        } else if labels
            .iter()
            .any(|label| self.names.evidence.contains(label) || *label == self.names.session)
        {
            let way = "use `chronicle forget`, which also removes what was derived from them";
            return Err(Error::Refused(format!(
                "a query cannot delete frames, events, utterances or sessions: {way}"
            )));
        } else if !labels.iter().any(|label| self.names.is_derived_label(*label)) {
            return Err(Error::Refused(
                "documents, passages and actions are read from the recording: remove that with `chronicle forget`".into(),
            ));
        } else if let Value::Str(id) = get(self.names.id)
            && self.resolver.entry(self.tx, &id)?.node == Some(node.0)
        {
            self.edit(Op::Drop { id })?;
        }
        Ok(())
    }

    /// Refuses a query's change to a model's edge, because a fold would undo it. `key` is the
    /// property that the query set, if any.
    fn guard_relation(&self, edge: Edge, key: Option<Name>) -> Result<()> {
        let is_mark = key.is_some() && key == self.tx.catalog().find(PATCH);
        if self.is_claimed(edge)? || (is_mark && self.is_relation(edge)) {
            return Err(Error::Refused(format!(
                "a relationship with `{PATCH}` is a model's: delete it and create one of your own"
            )));
        }
        Ok(())
    }

    /// Refuses a query's change to an entity's property if patches control that property.
    fn guard_claim(&self, id: &Id, key: &str) -> Result<()> {
        if [TRAITS, ACTIVITY].contains(&key)
            || (key == "source" && self.resolver.log.is_from_model(id))
        {
            return Err(Error::Refused(format!(
                "`{key}` comes from a model's patches: take one back with `chronicle graph undo`, or set a property of your own"
            )));
        }
        Ok(())
    }

    /// Undoes the patch behind a model's edge that a query has deleted, unless the query also
    /// deleted one of the edge's ends.
    fn undo_deleted_relation(&mut self, edge: Edge, properties: &Properties) -> Result<()> {
        let key = self.tx.catalog().find(PATCH).filter(|_| self.is_relation(edge));
        let number = properties.iter().find(|(name, _)| Some(*name) == key);
        if let Some(number) = number.and_then(|(_, number)| number.as_int())
            && self.tx.contains(edge.from)?
            && self.tx.contains(edge.to)?
        {
            self.undo_patch(number as u64)?;
        }
        Ok(())
    }
}
