//! Finds the edges of a share. None is taken from the store as it is: each is made on demand, and
//! its id is made from its ends.

use chronicle_engine::{Direction, Edge, Graph, Name, NodeId, Result};

use super::contents::{Contents, FIRST_SESSION, Stored, entity_node};
use super::day::{DayGraph, SLOT_BITS, Slot, midnights};
use super::graph::{Node, ShareGraph};
use crate::history::fold::shard;
use crate::history::fold::totals::Properties;
use crate::history::schema::Link;

/// Each family of edges has one of these bits in its ids. They lie above the ids of a scope's own
/// edges, and leave an id small enough to be exact as a JSON number.
const LINK: u64 = 1 << 50;
const MEMBER: u64 = 1 << 51;
const SIGHTING: u64 = 1 << 52;

impl ShareGraph {
    fn link(&self, from: Slot, link: Link, to: Slot) -> Edge {
        let id = LINK | (u64::from(from) << SLOT_BITS | u64::from(to)) << 5 | link as u64;
        let kind = self.contents.names.links[link as usize];
        Edge { id, kind, from: entity_node(from), to: entity_node(to) }
    }

    fn sighting(&self, entity: Slot, evidence: NodeId) -> Edge {
        let id = SIGHTING + (evidence.0 << SLOT_BITS | u64::from(entity));
        Edge { id, kind: self.contents.names.seen_in, from: entity_node(entity), to: evidence }
    }

    /// Returns the edge between a session or a document and one of its members. A node is a member
    /// of at most one of each.
    fn membership(&self, kind: Name, owner: NodeId, member: NodeId) -> Edge {
        let names = &self.contents.names;
        let id = MEMBER | member.0 << 1 | u64::from(kind == names.captured);
        let (from, to) = if kind == names.done_in { (member, owner) } else { (owner, member) };
        Edge { id, kind, from, to }
    }

    fn link_named(&self, kind: Name) -> Option<Link> {
        Link::ALL.into_iter().find(|link| self.contents.names.links[*link as usize] == kind)
    }

    pub(super) fn edge_properties(&self, edge: Edge) -> Properties {
        let Contents { entities, names, .. } = &*self.contents;
        match (self.node(edge.from), self.link_named(edge.kind), self.node(edge.to)) {
            (Some(Node::Entity(from, _)), Some(link), Some(Node::Entity(to, _))) => {
                entities.edge(from, link, to).map_or(Vec::new(), |sum| sum.properties(names))
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn edge(&self, from: NodeId, kind: Name, to: NodeId) -> Result<Option<Edge>> {
        if let Some(link) = self.link_named(kind) {
            let (Some(Node::Entity(from, _)), Some(Node::Entity(to, _))) =
                (self.node(from), self.node(to))
            else {
                return Ok(None);
            };
            return Ok(self
                .contents
                .entities
                .edge(from, link, to)
                .map(|_| self.link(from, link, to)));
        }
        let mut edges = Vec::new();
        match kind == self.contents.names.done_in {
            true => self.edges(from, Direction::Out, Some(kind), &mut edges)?,
            false => self.edges(to, Direction::In, Some(kind), &mut edges)?,
        }
        Ok(edges.into_iter().find(|edge| (edge.from, edge.to) == (from, to)))
    }

    pub(super) fn edges(
        &self,
        id: NodeId,
        direction: Direction,
        kind: Option<Name>,
        into: &mut Vec<Edge>,
    ) -> Result<()> {
        let Contents { names, entities, stored, days, .. } = &*self.contents;
        let wants = |own: Name, side| direction == side && kind.is_none_or(|kind| kind == own);
        match self.node(id) {
            None => {}
            Some(Node::Entity(slot, entity)) => {
                let link = kind.and_then(|kind| self.link_named(kind));
                if kind.is_none() || link.is_some() {
                    let neighbours = entities.neighbours(slot, direction, link).into_iter();
                    into.extend(neighbours.map(|(link, other)| match direction {
                        Direction::Out => self.link(slot, link, other),
                        Direction::In => self.link(other, link, slot),
                    }));
                }
                if wants(names.seen_in, Direction::Out) {
                    let evidence = entities.days_of(entity).flat_map(|day| day.evidence_of(slot));
                    into.extend(evidence.map(|evidence| self.sighting(slot, evidence)));
                }
            }
            Some(Node::Session(number, _)) if wants(names.captured, Direction::Out) => {
                for day in days.values().filter(|day| day.sessions.contains_key(&number)) {
                    let parts = day.shards.iter().filter(|(key, _)| key.session == number);
                    for entry in parts.flat_map(|(_, part)| &day.entries[part.clone()]) {
                        let node = NodeId(entry.node);
                        if self.contains(node)? {
                            into.push(self.membership(names.captured, id, node));
                        }
                    }
                }
            }
            Some(Node::Session(..)) => {}
            Some(Node::Stored(Stored::Evidence(_))) => {
                if wants(names.seen_in, Direction::In) {
                    for day in self.days_around(id)? {
                        into.extend(day.entities_in(id).map(|slot| self.sighting(slot, id)));
                    }
                }
                if wants(names.captured, Direction::In)
                    && let Some(number) = self.snapshot.property(id.into(), names.session)?.as_int()
                {
                    let session = NodeId(FIRST_SESSION + number as u64);
                    let edge = self.membership(names.captured, session, id);
                    into.extend(self.node(session).map(|_| edge));
                }
                if wants(names.shown_in, Direction::In) {
                    let document = self.document_of(id)?;
                    into.extend(document.map(|it| self.membership(names.shown_in, it, id)));
                }
            }
            Some(Node::Stored(own)) => {
                for (kind, side) in self.text_edges(own.label(names)) {
                    let mut edges = Vec::new();
                    if wants(kind, side) {
                        self.snapshot.expand(id, side, Some(kind), &mut edges)?;
                    }
                    let others = edges.iter().map(|edge| edge.other(id));
                    let others = others.filter(|other| stored.get(*other).is_some());
                    into.extend(others.map(|other| match own {
                        Stored::Document => self.membership(kind, id, other),
                        _ => self.membership(kind, other, id),
                    }));
                }
            }
            Some(Node::Copied(copy, label, _)) => {
                for (kind, _) in self.text_edges(label).filter(|(kind, side)| wants(*kind, *side)) {
                    let mut members: Vec<NodeId> = if id != copy.first {
                        vec![id]
                    } else if kind == names.shown_in {
                        copy.coverages.keys().copied().collect()
                    } else {
                        let wanted =
                            if kind == names.done_in { names.action } else { names.passage };
                        copy.labelled().filter(|it| it.1 == wanted).map(|it| it.0).collect()
                    };
                    members.sort_unstable();
                    into.extend(members.iter().map(|it| self.membership(kind, copy.first, *it)));
                }
            }
        }
        Ok(())
    }

    /// Returns the types and directions of the edges of a document, a passage or an action.
    fn text_edges(&self, label: Name) -> impl Iterator<Item = (Name, Direction)> {
        let names = &self.contents.names;
        let all = [
            (names.document, names.has_passage, Direction::Out),
            (names.document, names.shown_in, Direction::Out),
            (names.document, names.done_in, Direction::In),
            (names.passage, names.has_passage, Direction::In),
            (names.action, names.done_in, Direction::Out),
        ];
        all.into_iter().filter(move |edge| edge.0 == label).map(|(_, kind, side)| (kind, side))
    }

    /// Returns the document, stored or copied, that a piece of permitted evidence is shown in.
    pub(super) fn document_of(&self, evidence: NodeId) -> Result<Option<NodeId>> {
        let (Contents { names, stored, documents, .. }, mut edges) = (&*self.contents, Vec::new());
        self.snapshot.expand(evidence, Direction::In, Some(names.shown_in), &mut edges)?;
        Ok(edges.iter().find_map(|edge| match stored.get(edge.from) {
            Some(Stored::Document) => Some(edge.from),
            _ => documents.copy_of(edge.from).map(|copy| copy.first),
        }))
    }

    /// Returns the days that may hold a piece of evidence.
    fn days_around(&self, evidence: NodeId) -> Result<impl Iterator<Item = &DayGraph>> {
        let ts = self.snapshot.property(evidence.into(), self.contents.names.ts)?;
        let hour = shard::hour(ts.as_temporal().and_then(|ts| ts.epoch_millis()).unwrap_or(0));
        Ok(midnights(hour).filter_map(|at| self.contents.entities.days.get(&at)).map(|day| &**day))
    }
}
