//! Searches the vectors of the passages that a share shows.
//!
//! A stored passage has its own vector. A passage of a copy has the vector of its *twin*: a stored
//! passage of the same document with exactly the same speaker and text. That vector was made from
//! nothing but what the share shows. A copied passage that has no twin has no vector.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use chronicle_engine::vector::{self, Neighbour, VectorQuery};
use chronicle_engine::{Direction, Entity, Graph, Index, Name, NodeId, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::Stored;
use super::graph::{Node, ShareGraph};
use crate::history::schema::Names;
use crate::history::schema::indexes::VECTOR_INDEX;

/// With fewer candidates than this, a search looks at them alone, and not at the whole index.
const FEW_CANDIDATES: usize = 100_000;

/// Whether this is Chronicle's own vector index, the only one that a share shows. No statement can
/// create one that has a model.
pub fn is_shown(index: &Index, names: &Names) -> bool {
    index.name == VECTOR_INDEX
        && index.vector().is_some_and(|options| options.model.is_some())
        && index.labels == [names.passage]
        && index.keys.iter().all(|key| [names.speaker, names.text].contains(key))
}

/// The stored passages whose vectors a share may use.
pub struct Candidates {
    /// This gives the stored document of each passage that may be a twin.
    of_copies: FxHashMap<NodeId, NodeId>,
    /// These are the passages that are shown as stored, and those above, unless they are many.
    few: Option<Vec<Entity>>,
}

impl Candidates {
    pub fn of(graph: &ShareGraph) -> Result<Self> {
        let mut of_copies = FxHashMap::default();
        for (document, _) in graph.contents.documents.copied() {
            of_copies.extend(graph.stored_passages(document)?.map(|passage| (passage, document)));
        }
        let stored = graph.contents.stored.from(NodeId(0));
        let shown = stored.filter(|(_, kind)| *kind == Stored::Passage).map(|(node, _)| node);
        let all = shown.chain(of_copies.keys().copied()).map(Entity::Node);
        let few = Some(all.take(FEW_CANDIDATES).collect::<Vec<_>>());
        Ok(Self { few: few.filter(|few| few.len() < FEW_CANDIDATES), of_copies })
    }
}

/// The passages of one copy, by their indexed values.
type ByValues = FxHashMap<Vec<Value>, Vec<NodeId>>;

/// Finds the copied passages of which a stored one is the twin.
struct Twins<'t> {
    graph: &'t ShareGraph,
    keys: &'t [Name],
    by_document: FxHashMap<NodeId, ByValues>,
}

impl Twins<'_> {
    fn copies_of(&mut self, passage: NodeId, document: NodeId) -> Result<Vec<NodeId>> {
        let Self { graph, keys, .. } = *self;
        let values = |graph: &dyn Graph, node: NodeId| -> Result<Vec<Value>> {
            keys.iter().map(|key| graph.property(node.into(), *key)).collect()
        };
        let by_values = match self.by_document.entry(document) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let by_values = unknown.insert(ByValues::default());
                let copy = graph.contents.documents.copy_of(document);
                let nodes = copy.into_iter().flat_map(|copy| copy.labelled());
                for (node, _) in nodes.filter(|(_, label)| *label == graph.contents.names.passage) {
                    by_values.entry(values(graph, node)?).or_default().push(node);
                }
                by_values
            }
        };
        Ok(by_values.get(&values(&graph.snapshot, passage)?).cloned().unwrap_or_default())
    }
}

impl ShareGraph {
    fn stored_passages(&self, document: NodeId) -> Result<impl Iterator<Item = NodeId> + use<>> {
        let (kind, mut edges) = (self.contents.names.has_passage, Vec::new());
        self.snapshot.expand(document, Direction::Out, Some(kind), &mut edges)?;
        Ok(edges.into_iter().map(|edge| edge.to))
    }

    fn twins(&self, index: &str) -> Result<Twins<'_>> {
        let (index, _) = vector::find(self.catalog(), index)?;
        Ok(Twins { graph: self, keys: &index.keys, by_document: FxHashMap::default() })
    }

    fn shows_as_stored(&self, passage: NodeId) -> bool {
        self.contents.stored.get(passage) == Some(Stored::Passage)
    }

    /// Returns the stored documents whose copies have any of these nodes as a passage.
    fn documents_behind(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let copies = nodes.filter_map(|node| match self.node(node)? {
            Node::Copied(copy, label, _) if label == self.contents.names.passage => {
                Some(copy.first)
            }
            _ => None,
        });
        let copies: FxHashSet<NodeId> = copies.collect();
        let copied = self.contents.documents.copied();
        copied.filter(|(_, copy)| copies.contains(copy)).map(|(document, _)| document).collect()
    }

    pub(super) fn nearest_passages(
        &self,
        index: &str,
        query: &VectorQuery,
    ) -> Result<Vec<Neighbour>> {
        let (twins, candidates) = (RefCell::new(self.twins(index)?), self.vector_candidates()?);
        let as_node = |of: &Entity| if let Entity::Node(node) = of { Some(*node) } else { None };
        let wanted: Option<FxHashSet<NodeId>> =
            query.among.map(|among| among.iter().filter_map(as_node).collect());
        let mut narrowed = Vec::new();
        if let Some(wanted) = &wanted {
            let stored = wanted.iter().filter(|node| self.shows_as_stored(**node));
            narrowed.extend(stored.map(|node| Entity::Node(*node)));
            for document in self.documents_behind(wanted.iter().copied()) {
                narrowed.extend(self.stored_passages(document)?.map(Entity::Node));
            }
        }
        // This pairs each copied passage with the first of its twins that the search comes to.
        let chosen = RefCell::new(FxHashMap::<NodeId, NodeId>::default());
        let keep = |of: Entity| {
            let Some(passage) = as_node(&of) else { return Ok(false) };
            if self.shows_as_stored(passage) {
                return (query.keep)(of);
            }
            let Some(document) = candidates.of_copies.get(&passage) else { return Ok(false) };
            (query.check)()?;
            let mut is_used = false;
            for copy in twins.borrow_mut().copies_of(passage, *document)? {
                if wanted.as_ref().is_none_or(|it| it.contains(&copy)) && (query.keep)(copy.into())?
                {
                    is_used |= *chosen.borrow_mut().entry(copy).or_insert(passage) == passage;
                }
            }
            Ok(is_used)
        };
        let among = if wanted.is_some() { Some(&narrowed[..]) } else { candidates.few.as_deref() };
        let found = self.snapshot.nearest(index, &VectorQuery { among, keep: &keep, ..*query })?;

        let scores: FxHashMap<NodeId, f64> =
            found.iter().filter_map(|it| Some((as_node(&it.of)?, it.score))).collect();
        let stored = scores.keys().filter(|node| self.shows_as_stored(**node)).map(|it| (*it, *it));
        let shown = stored.chain(chosen.into_inner());
        let mut shown: Vec<_> =
            shown.filter_map(|(node, stored)| Some((*scores.get(&stored)?, node))).collect();
        shown.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        shown.truncate(query.limit);
        Ok(shown.into_iter().map(|(score, node)| Neighbour { of: node.into(), score }).collect())
    }

    pub(super) fn passage_vectors(
        &self,
        index: &str,
        nodes: &[NodeId],
    ) -> Result<Vec<Option<Vec<f64>>>> {
        let (mut twins, wanted) = (self.twins(index)?, nodes.iter().collect::<FxHashSet<_>>());
        let stored = nodes.iter().filter(|node| self.shows_as_stored(**node));
        let mut pairs: Vec<(NodeId, NodeId)> = stored.map(|node| (*node, *node)).collect();
        for document in self.documents_behind(nodes.iter().copied()) {
            for passage in self.stored_passages(document)? {
                let copies = twins.copies_of(passage, document)?.into_iter();
                pairs.extend(copies.filter(|it| wanted.contains(it)).map(|copy| (copy, passage)));
            }
        }
        let (shown, stored): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let found = shown.into_iter().zip(self.snapshot.vectors(index, &stored)?);
        let found: FxHashMap<_, _> = found.filter_map(|(node, it)| Some((node, it?))).collect();
        Ok(nodes.iter().map(|node| found.get(node).cloned()).collect())
    }
}
