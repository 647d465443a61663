//! Chooses the documents, passages and actions of a share.
//!
//! A passage joins the text of several frames, and an action comes from comparing two. So the
//! stored ones are shown only for a document whose evidence is all permitted. The permitted
//! evidence of any other document is read again into a copy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chronicle_engine::{Direction, Graph, NodeId, Snapshot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::{FIRST_COPY, Stored, StoredNodes};
use super::day::{Day, DocumentPart};
use super::permission::Limits;
use crate::extract::Rules;
use crate::history::Result;
use crate::history::documents::{self, Copier, DocumentCopy};
use crate::history::schema::{Names, ownership};

#[derive(Clone)]
struct Document {
    count: i64,
    digest: u64,
    /// The id of its copy, unless it is shown as stored.
    copy: Option<NodeId>,
}

#[derive(Clone, Default)]
pub struct Documents {
    /// The documents that have permitted evidence, by their nodes in the store.
    known: FxHashMap<NodeId, Document>,
    pub copies: BTreeMap<NodeId, Arc<DocumentCopy>>,
    /// The number of ids that copies have taken. An id is never used twice.
    used_ids: u64,
    /// Passages and actions from this id on were stored after the last update.
    unseen: Option<NodeId>,
}

/// What an update of the documents reads.
pub struct Inputs<'i> {
    pub graph: &'i Snapshot,
    pub rules: &'i Rules,
    pub limits: &'i Limits,
    pub days: &'i BTreeMap<u32, Arc<Day>>,
    pub check: &'i dyn Fn() -> Result<()>,
}

impl Documents {
    /// Returns the copy that is shown in place of a stored document.
    pub fn copy_of(&self, stored: NodeId) -> Option<&DocumentCopy> {
        self.copies.get(&self.known.get(&stored)?.copy?).map(|copy| &**copy)
    }

    /// Returns each stored document that is shown as a copy, with the id of that copy.
    pub fn copied(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        self.known.iter().filter_map(|(stored, document)| Some((*stored, document.copy?)))
    }

    /// Returns the copy that a node belongs to.
    pub fn around(&self, node: NodeId) -> Option<&DocumentCopy> {
        self.copies.range(..=node).next_back().map(|(_, copy)| &**copy)
    }

    /// Looks again at the `touched` documents, and at those that hidden evidence has joined.
    /// Returns the copies that have come or gone.
    pub fn update(
        &mut self,
        inputs: &Inputs,
        mut touched: BTreeSet<NodeId>,
        shown: &mut StoredNodes,
    ) -> Result<Vec<Arc<DocumentCopy>>> {
        let Inputs { graph, days, .. } = *inputs;
        let (names, users) = (Names::of(graph)?, ownership::users_nodes(graph)?);
        let has_count = |node: NodeId, count: i64| -> Result<bool> {
            Ok(graph.property(node.into(), names.count)?.as_int() == Some(count))
        };
        for (node, document) in self.known.iter().filter(|(_, it)| it.copy.is_none()) {
            touched.extend((!has_count(*node, document.count)?).then_some(*node));
        }
        let (mut copier, mut changed) = (None, Vec::new());
        for node in touched {
            (inputs.check)()?;
            let mut all = DocumentPart::default();
            for part in days.values().filter_map(|day| day.documents.get(&node)) {
                all.add(&part.evidence, part.digest, part.first);
            }
            let (count, old) = (all.evidence.len() as i64, self.known.remove(&node));
            if let Some(old) = old.clone().filter(|it| it.copy.is_some() && it.digest == all.digest)
            {
                self.known.insert(node, old);
                continue;
            }
            let is_whole = has_count(node, count)? && !lost_hidden(inputs, &names, node, &all)?;
            if is_whole != old.as_ref().is_some_and(|old| old.copy.is_none()) {
                show_stored(graph, &names, &users, node, is_whole, shown)?;
            }
            changed.extend(old.and_then(|old| self.copies.remove(&old.copy?)));
            if count == 0 {
                continue;
            }
            let first = (!is_whole).then_some(NodeId(FIRST_COPY + self.used_ids));
            if let Some(first) = first {
                let copier = match &mut copier {
                    Some(copier) => copier,
                    None => copier.insert(Copier::new(graph, inputs.rules)?),
                };
                all.evidence.sort_unstable();
                let copy = Arc::new(copier.copy(graph, node, &all.evidence, first)?);
                self.used_ids += copy.nodes.len() as u64;
                self.copies.insert(first, Arc::clone(&copy));
                changed.push(copy);
            }
            self.known.insert(node, Document { count, digest: all.digest, copy: first });
        }
        self.show_new(graph, &names, &users, shown)?;
        Ok(changed)
    }

    /// Shows the passages and actions that documents shown as stored have gained.
    fn show_new(
        &mut self,
        graph: &Snapshot,
        names: &Names,
        users: &FxHashSet<NodeId>,
        shown: &mut StoredNodes,
    ) -> Result<()> {
        let from = self.unseen;
        let mut next = from.unwrap_or(NodeId(0));
        for (kind, label, edge_kind, direction) in [
            (Stored::Passage, names.passage, names.has_passage, Direction::In),
            (Stored::Action, names.action, names.done_in, Direction::Out),
        ] {
            let (mut nodes, mut edges) = (Vec::new(), Vec::new());
            graph.scan(Some(label), from.unwrap_or(NodeId(0)), usize::MAX, &mut nodes)?;
            next = nodes.last().map_or(next, |last| next.max(NodeId(last.0 + 1)));
            for node in nodes.into_iter().filter(|node| from.is_some() && !users.contains(node)) {
                graph.expand(node, direction, Some(edge_kind), &mut edges)?;
                if edges.drain(..).any(|edge| shown.get(edge.other(node)) == Some(Stored::Document))
                {
                    shown.set(node, Some(kind));
                }
            }
        }
        self.unseen = Some(next);
        Ok(())
    }
}

/// Whether a document may keep something of hidden evidence that has expired since.
fn lost_hidden(inputs: &Inputs, names: &Names, node: NodeId, left: &DocumentPart) -> Result<bool> {
    let Inputs { graph, limits, .. } = *inputs;
    if documents::first_start(graph, node)? >= left.first {
        return Ok(false);
    }
    // All the frames of a window's document are of one app.
    let has = |key| graph.property(node.into(), key).map(|value| !value.is_null());
    Ok(!(limits.is_by_app_alone() && has(names.app)? && !has(names.url)?))
}

/// Shows or hides a stored document, with its passages and actions.
fn show_stored(
    graph: &Snapshot,
    names: &Names,
    users: &FxHashSet<NodeId>,
    document: NodeId,
    is_shown: bool,
    shown: &mut StoredNodes,
) -> Result<()> {
    shown.set(document, is_shown.then_some(Stored::Document));
    for (kind, edge_kind, direction) in [
        (Stored::Passage, names.has_passage, Direction::Out),
        (Stored::Action, names.done_in, Direction::In),
    ] {
        let mut edges = Vec::new();
        graph.expand(document, direction, Some(edge_kind), &mut edges)?;
        let label = kind.label(names);
        for node in edges.iter().map(|edge| edge.other(document)) {
            if !users.contains(&node) && graph.has_label(node, label)? {
                shown.set(node, is_shown.then_some(kind));
            }
        }
    }
    Ok(())
}
