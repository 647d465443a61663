//! Counts the nodes and edges of a share, for `count(*)` and for the planner.

use chronicle_engine::{Direction, Graph, Name, NodeId, Result};
use rustc_hash::FxHashMap;

use super::contents::{Contents, Stored};
use super::graph::ShareGraph;
use crate::extract::Label;
use crate::history::schema::{Evidence, Link};

/// No event, utterance or memory names more entities than this.
const MAX_SIGHTINGS: u64 = 64;

#[derive(Default)]
pub struct Counts {
    nodes: FxHashMap<Name, u64>,
    edges: FxHashMap<Name, u64>,
    /// For a label, a direction and a type, this has at least the number of such edges.
    ends: Vec<(Name, Direction, Name, u64)>,
}

impl Counts {
    pub fn of(graph: &ShareGraph) -> Result<Counts> {
        let Contents { names, stored, entities, sessions, documents, days, .. } = &*graph.contents;
        let mut counts = Counts::default();
        for kind in Stored::ALL {
            let (label, mut nodes) = (kind.label(names), Vec::new());
            graph.snapshot.scan(Some(label), NodeId(0), usize::MAX, &mut nodes)?;
            let shown = nodes.iter().filter(|node| stored.get(**node) == Some(kind));
            counts.nodes.insert(label, shown.count() as u64);
        }
        for (_, label) in documents.copies.values().flat_map(|copy| copy.labelled()) {
            *counts.nodes.entry(label).or_default() += 1;
        }
        counts.nodes.insert(names.session, sessions.shown.len() as u64);

        let mut by_label = [(0, 0, [[0; 2]; Link::ALL.len()]); Label::ALL.len()];
        for entity in entities.nodes.iter().flatten() {
            let (nodes, sightings, links) = &mut by_label[entity.label as usize];
            (*nodes, *sightings) = (*nodes + 1, *sightings + entity.sightings);
            for (link, direction, count) in &entity.degrees {
                links[*link as usize][usize::from(*direction == Direction::In)] +=
                    u64::from(*count);
            }
        }
        for (label, (nodes, sightings, links)) in names.labels.into_iter().zip(by_label) {
            counts.nodes.insert(label, nodes);
            counts.add_edges(label, names.seen_in, sightings);
            for (kind, [outgoing, incoming]) in names.links.into_iter().zip(links) {
                counts.add_edges(label, kind, outgoing);
                counts.ends.push((label, Direction::In, kind, incoming));
            }
        }

        let mut captured = 0;
        for day in days.values() {
            let parts =
                day.shards.iter().filter(|(key, _)| sessions.shown.contains_key(&key.session));
            for entry in parts.flat_map(|(_, part)| &day.entries[part.clone()]) {
                captured += u64::from(graph.contains(NodeId(entry.node))?);
            }
        }
        let parts = days.values().flat_map(|day| day.documents.values());
        let shown_in = parts.map(|part| part.evidence.len() as u64).sum();
        let (passages, actions) =
            (counts.nodes(Some(names.passage)), counts.nodes(Some(names.action)));
        counts.add_edges(names.session, names.captured, captured);
        counts.add_edges(names.document, names.shown_in, shown_in);
        counts.add_edges(names.document, names.has_passage, passages);
        counts.add_edges(names.action, names.done_in, actions);
        counts.ends.push((names.passage, Direction::In, names.has_passage, passages));
        counts.ends.push((names.document, Direction::In, names.done_in, actions));
        let (sightings, frame) =
            (counts.edges(Some(names.seen_in)), names.evidence[Evidence::Frame as usize]);
        for label in names.evidence {
            let nodes = counts.nodes(Some(label));
            let seen_in =
                if label == frame { sightings } else { sightings.min(nodes * MAX_SIGHTINGS) };
            counts.ends.push((label, Direction::In, names.seen_in, seen_in));
            counts.ends.push((label, Direction::In, names.captured, nodes.min(captured)));
            counts.ends.push((label, Direction::In, names.shown_in, nodes.min(shown_in)));
        }
        counts.ends.retain(|(.., count)| *count > 0);
        Ok(counts)
    }

    /// Counts the edges of one type that leave the nodes with a label.
    fn add_edges(&mut self, label: Name, kind: Name, count: u64) {
        *self.edges.entry(kind).or_default() += count;
        self.ends.push((label, Direction::Out, kind, count));
    }

    pub fn nodes(&self, label: Option<Name>) -> u64 {
        one_or_all(&self.nodes, label)
    }

    pub fn edges(&self, kind: Option<Name>) -> u64 {
        one_or_all(&self.edges, kind)
    }

    pub fn ends(&self, label: Name, direction: Direction, kind: Option<Name>) -> u64 {
        let ends = self.ends.iter().filter(|end| (end.0, end.1) == (label, direction));
        ends.filter(|end| kind.is_none_or(|kind| kind == end.2)).map(|end| end.3).sum()
    }
}

fn one_or_all(counts: &FxHashMap<Name, u64>, name: Option<Name>) -> u64 {
    name.map_or_else(|| counts.values().sum(), |name| counts.get(&name).copied().unwrap_or(0))
}
