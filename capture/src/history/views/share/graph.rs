//! Offers a share through the engine's read interface.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use chronicle_engine::text::{Hit, Subset, TextQuery};
use chronicle_engine::vector::{Neighbour, VectorQuery};
use chronicle_engine::{
    Catalog, Direction, Edge, Entity, Error, Graph, Index, IndexKeys, IndexKind, Keep, Name,
    NodeId, Number, Result, Sealed, Seek, Snapshot, Subgraph, Value,
};
use rustc_hash::FxHashMap;

use super::contents::{Contents, FIRST_COPY, FIRST_ENTITY, FIRST_SESSION, Stored, entity_node};
use super::counts::Counts;
use super::day::Slot;
use super::entities::EntityNode;
use super::texts::OwnTexts;
use super::vectors::Candidates;
use crate::extract::Label;
use crate::history::documents::DocumentCopy;
use crate::history::fold::totals::Properties;

/// A share as of one commit, together with a snapshot of that commit.
pub struct ShareGraph {
    pub(super) snapshot: Snapshot,
    pub(super) contents: Arc<Contents>,
    pub(super) texts: Arc<FxHashMap<String, OwnTexts>>,
    pub(super) derived: Arc<Derived>,
}

/// What is computed on first use, and kept for all the readers of the same commit.
#[derive(Default)]
pub struct Derived {
    counts: OnceLock<Counts>,
    keys: ByIndex<IndexKeys>,
    subsets: ByIndex<Subset>,
    candidates: OnceLock<Candidates>,
}

struct ByIndex<T>(Mutex<FxHashMap<String, Arc<T>>>);

impl<T> Default for ByIndex<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> ByIndex<T> {
    fn get(&self, index: &Index, build: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut built = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = built.get(&index.name) {
            return Ok(Arc::clone(known));
        }
        Ok(Arc::clone(built.entry(index.name.clone()).or_insert(Arc::new(build()?))))
    }
}

/// A node that a share shows.
#[derive(Clone, Copy)]
pub(super) enum Node<'n> {
    Stored(Stored),
    Entity(Slot, &'n EntityNode),
    Session(u64, &'n Properties),
    Copied(&'n DocumentCopy, Name, &'n Properties),
}

fn pick(properties: &Properties, key: Name) -> Value {
    properties.iter().find(|(name, _)| *name == key).map_or(Value::Null, |(_, value)| value.clone())
}

impl ShareGraph {
    /// Looks a node up. A stored node may have been deleted, and then has no properties or edges.
    pub(super) fn node(&self, node: NodeId) -> Option<Node<'_>> {
        let Contents { stored, entities, sessions, documents, .. } = &*self.contents;
        match node.0 {
            ..FIRST_ENTITY => stored.get(node).map(Node::Stored),
            FIRST_ENTITY..FIRST_SESSION => {
                let slot = Slot::try_from(node.0 - FIRST_ENTITY).ok()?;
                Some(Node::Entity(slot, entities.get(slot)?))
            }
            FIRST_SESSION..FIRST_COPY => {
                let number = node.0 - FIRST_SESSION;
                Some(Node::Session(number, sessions.shown.get(&number)?))
            }
            FIRST_COPY.. => {
                let copy = documents.around(node)?;
                let at = usize::try_from(node.0 - copy.first.0).ok()?;
                let (label, properties) = copy.nodes.get(at)?.as_ref()?;
                Some(Node::Copied(copy, *label, properties))
            }
        }
    }

    /// Returns the one label of a node, or `None` if the share does not have the node.
    fn label(&self, node: NodeId) -> Result<Option<Name>> {
        let names = &self.contents.names;
        Ok(match self.node(node) {
            None => None,
            Some(Node::Stored(kind)) => self.snapshot.contains(node)?.then(|| kind.label(names)),
            Some(Node::Entity(_, entity)) => Some(names.labels[entity.label as usize]),
            Some(Node::Session(..)) => Some(names.session),
            Some(Node::Copied(_, label, _)) => Some(label),
        })
    }

    fn shows_key(&self, kind: Stored, key: Name) -> bool {
        match kind {
            Stored::Evidence(_) => self.contents.evidence_keys.contains(&key),
            _ => self.contents.text_keys.contains(&key),
        }
    }

    fn stored_kind(&self, label: Name) -> Option<Stored> {
        Stored::ALL.into_iter().find(|kind| kind.label(&self.contents.names) == label)
    }

    /// Returns a screen's `text` and `frame`.
    fn screen_text(&self, screen: &EntityNode, key: Name) -> Result<Value> {
        match self.contents.entities.whole_screen(screen) {
            Some(stored) => self.snapshot.property(stored.into(), key),
            None => Ok(pick(&screen.total.text_properties(self, &self.contents.names)?, key)),
        }
    }

    fn entity_property(&self, entity: &EntityNode, key: Name) -> Result<Value> {
        let (EntityNode { id, label, total, .. }, names) = (entity, &self.contents.names);
        Ok(if *label == Label::Screen && [names.text, names.frame].contains(&key) {
            self.screen_text(entity, key)?
        } else if [names.id, names.name, names.aliases].contains(&key)
            || names.details.contains(&key)
        {
            pick(&total.description(id, *label, None, names), key)
        } else {
            pick(&total.properties(*label, names), key)
        })
    }

    /// Returns the nodes from `from` on that are not in the store, in order.
    fn own_nodes(&self, label: Option<Name>, from: NodeId) -> impl Iterator<Item = NodeId> {
        let Contents { names, entities, sessions, documents, .. } = &*self.contents;
        let may_be = |labels: &[Name]| label.is_none_or(|label| labels.contains(&label));
        let has = move |own: Name| label.is_none_or(|label| label == own);
        let first = from.0.saturating_sub(FIRST_ENTITY).min(entities.nodes.len() as u64) as Slot;
        let slots = first..if may_be(&names.labels) { entities.nodes.len() as Slot } else { first };
        let slots = slots.filter(move |slot| {
            entities.get(*slot).is_some_and(|entity| has(names.labels[entity.label as usize]))
        });
        let numbers = has(names.session).then(|| sessions.shown.keys()).into_iter().flatten();
        let start = documents.around(from).map_or(from, |copy| copy.first);
        let copies = may_be(&[names.document, names.passage, names.action])
            .then(|| documents.copies.range(start..).flat_map(|(_, copy)| copy.labelled()));
        let copied = copies.into_iter().flatten().filter(move |(_, own)| has(*own));
        (slots.map(entity_node))
            .chain(numbers.map(|number| NodeId(FIRST_SESSION + number)))
            .chain(copied.map(|(node, _)| node))
            .filter(move |node| *node >= from)
    }

    fn counts(&self) -> Result<&Counts> {
        match self.derived.counts.get() {
            Some(counts) => Ok(counts),
            None => Counts::of(self).map(|counts| self.derived.counts.get_or_init(|| counts)),
        }
    }

    pub(super) fn vector_candidates(&self) -> Result<&Candidates> {
        match self.derived.candidates.get() {
            Some(known) => Ok(known),
            None => Candidates::of(self).map(|found| self.derived.candidates.get_or_init(|| found)),
        }
    }

    fn subset(&self, name: &str) -> Result<Arc<Subset>> {
        let index = self.catalog().index(name).filter(|index| index.kind == IndexKind::FullText);
        let missing =
            || Error::Schema(format!("there is no full-text index named `{name}`").into());
        let index = index.ok_or_else(missing)?;
        let Contents { stored, entities, names, .. } = &*self.contents;
        self.derived.subsets.get(index, || {
            // A user's query may have given a node a second label, and so put it in another index.
            let has_screens = index.labels.contains(&names.labels[Label::Screen as usize]);
            let mut subset = self.snapshot.text_subset(name, &|node| match stored.get(node) {
                Some(kind) => index.labels.contains(&kind.label(names)).then_some(node),
                None if has_screens => entities.whole_screens.get(&node).copied().map(entity_node),
                None => None,
            })?;
            self.texts.get(name).map_or(Ok(()), |own| own.add_to(&mut subset))?;
            Ok(subset)
        })
    }
}

impl Sealed for ShareGraph {}

impl Subgraph for ShareGraph {
    fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl Graph for ShareGraph {
    fn catalog(&self) -> &Catalog {
        &self.contents.catalog
    }

    fn contains(&self, node: NodeId) -> Result<bool> {
        Ok(self.label(node)?.is_some())
    }

    fn labels(&self, node: NodeId) -> Result<Vec<Name>> {
        Ok(self.label(node)?.into_iter().collect())
    }

    fn has_label(&self, node: NodeId, label: Name) -> Result<bool> {
        Ok(self.label(node)? == Some(label))
    }

    fn property(&self, of: Entity, key: Name) -> Result<Value> {
        let node = match of {
            Entity::Node(node) => self.node(node),
            Entity::Edge(edge) => return Ok(pick(&self.edge_properties(edge), key)),
        };
        match node {
            Some(Node::Stored(kind)) if self.shows_key(kind, key) => {
                self.snapshot.property(of, key)
            }
            Some(Node::Stored(_)) | None => Ok(Value::Null),
            Some(Node::Entity(_, entity)) => self.entity_property(entity, key),
            Some(Node::Session(_, own) | Node::Copied(_, _, own)) => Ok(pick(own, key)),
        }
    }

    fn number(&self, of: &Value, key: Name) -> Number {
        match of.as_node().and_then(|node| self.contents.stored.get(node)) {
            Some(kind) if self.shows_key(kind, key) => self.snapshot.number(of, key),
            _ => Number::NONE,
        }
    }

    fn properties(&self, of: Entity) -> Result<Properties> {
        let node = match of {
            Entity::Node(node) => self.node(node),
            Entity::Edge(edge) => return Ok(self.edge_properties(edge)),
        };
        let (names, mut all) = (&self.contents.names, Vec::new());
        match node {
            None => {}
            Some(Node::Stored(kind)) => {
                all = self.snapshot.properties(of)?;
                all.retain(|(key, _)| self.shows_key(kind, *key));
            }
            Some(Node::Entity(_, entity @ EntityNode { id, label, total, .. })) => {
                all = total.properties(*label, names);
                all.extend(total.description(id, *label, None, names));
                for key in [names.text, names.frame].into_iter().filter(|_| *label == Label::Screen)
                {
                    all.push((key, self.screen_text(entity, key)?));
                }
            }
            Some(Node::Session(_, own) | Node::Copied(_, _, own)) => all.clone_from(own),
        }
        all.retain(|(_, value)| !value.is_null());
        Ok(all)
    }

    fn expand(
        &self,
        node: NodeId,
        direction: Direction,
        kind: Option<Name>,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        self.edges(node, direction, kind, into)
    }

    fn between(&self, from: NodeId, kind: Name, to: NodeId, into: &mut Vec<Edge>) -> Result<()> {
        self.edge(from, kind, to).map(|edge| into.extend(edge))
    }

    fn scan(
        &self,
        label: Option<Name>,
        from: NodeId,
        limit: usize,
        into: &mut Vec<NodeId>,
    ) -> Result<()> {
        let (full, wanted) =
            (into.len().saturating_add(limit), label.map(|it| self.stored_kind(it)));
        if wanted != Some(None) {
            let stored = self.contents.stored.from(from);
            for (node, _) in stored.filter(|(_, kind)| wanted.is_none_or(|it| it == Some(*kind))) {
                if into.len() == full {
                    break;
                }
                into.extend(self.snapshot.contains(node)?.then_some(node));
            }
        }
        into.extend(self.own_nodes(label, from).take(full - into.len()));
        Ok(())
    }

    fn seek(&self, seek: &mut Seek, limit: usize, into: &mut Vec<NodeId>) -> Result<()> {
        let Some(index) = self.catalog().indexes().iter().find(|index| seek.is_in(index)) else {
            return Ok(());
        };
        let (label, kind) = (index.labels[0], self.stored_kind(index.labels[0]));
        let own = self.derived.keys.get(index, || {
            IndexKeys::of(self, index, &self.own_nodes(Some(label), NodeId(0)).collect::<Vec<_>>())
        })?;
        let keep: &dyn Fn(NodeId) -> bool = &|node| self.contents.stored.get(node) == kind;
        own.seek(kind.map(|_| (&self.snapshot, keep)), seek, limit, into)
    }

    fn node_count(&self, label: Option<Name>) -> Result<u64> {
        Ok(self.counts()?.nodes(label))
    }

    fn edge_count(&self, kind: Option<Name>) -> Result<u64> {
        Ok(self.counts()?.edges(kind))
    }

    fn end_count(&self, label: Name, direction: Direction, kind: Option<Name>) -> Result<u64> {
        Ok(self.counts()?.ends(label, direction, kind))
    }

    /// Each of Chronicle's nodes has the properties of its label's indexes.
    fn is_complete(&self, _: &Index) -> bool {
        true
    }

    fn search(&self, index: &str, query: &TextQuery, limit: usize, keep: Keep) -> Result<Vec<Hit>> {
        self.subset(index)?.search(query, limit, keep)
    }

    fn frequency(&self, index: &str, query: &TextQuery) -> Result<(u64, u64)> {
        self.subset(index)?.frequency(query)
    }

    fn nearest(&self, index: &str, query: &VectorQuery) -> Result<Vec<Neighbour>> {
        self.nearest_passages(index, query)
    }

    fn vectors(&self, index: &str, nodes: &[NodeId]) -> Result<Vec<Option<Vec<f64>>>> {
        self.passage_vectors(index, nodes)
    }
}
