//! Segments and adds up the permitted evidence of one day, which is the unit in which a share is
//! derived again.
//!
//! A day holds each session's evidence from the start of its day of segmentation to the start of
//! the next, so no task node or meeting spans two.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::ops::Range;

use chronicle_engine::{Graph, NodeId, Snapshot};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::permission::Judge;
use super::sessions::Tally;
use crate::history::fold::aggregate::{Aggregate, Aliases, Id};
use crate::history::fold::days::{DayStart, HOURS_PER_DAY};
use crate::history::fold::segmentation::segment;
use crate::history::fold::shard::{self, ShardEntry, ShardKey};
use crate::history::fold::totals::{NodeTotals, Totals};
use crate::history::schema::{Evidence, Link};
use crate::history::{Result, documents};

/// An entity's number within a share.
pub type Slot = u32;

/// The permitted evidence of one day.
#[derive(Default)]
pub struct Day {
    /// The hours of the shards from which the day was derived.
    pub hours: Range<u32>,
    pub entries: Vec<ShardEntry>,
    /// The part of `entries` that each shard holds.
    pub shards: BTreeMap<ShardKey, Range<usize>>,
    /// The evidence that has not expired, without the markers of sessions.
    pub nodes: Vec<(NodeId, Evidence)>,
    pub sessions: BTreeMap<u64, Tally>,
    pub documents: FxHashMap<NodeId, DocumentPart>,
}

/// The permitted evidence of one document.
#[derive(Default)]
pub struct DocumentPart {
    pub evidence: Vec<NodeId>,
    /// A sum of hashes, which changes if evidence comes, goes or grows longer.
    pub digest: u64,
    pub first: Option<i64>,
}

impl DocumentPart {
    pub fn add(&mut self, evidence: &[NodeId], digest: u64, first: Option<i64>) {
        self.evidence.extend(evidence);
        self.digest = self.digest.wrapping_add(digest);
        self.first = self.first.into_iter().chain(first).min();
    }
}

/// Returns the midnights of the days that may hold evidence of this hour, earliest first.
pub fn midnights(hour: u32) -> impl Iterator<Item = u32> {
    let own = hour - hour % HOURS_PER_DAY;
    own.checked_sub(HOURS_PER_DAY).into_iter().chain([own])
}

impl Day {
    /// Derives the day that begins at or after `midnight`. Evidence affects other evidence for at
    /// most `reach` hours.
    pub fn read(graph: &Snapshot, judge: &mut Judge, midnight: u32, reach: u32) -> Result<Day> {
        let (eve, next) = (midnight.saturating_sub(reach), midnight + HOURS_PER_DAY);
        let mut day = Day { hours: eve..next + 1, ..Day::default() };
        let sessions = judge.keys(midnight..next).iter().map(|key| key.session);
        for session in sessions.collect::<BTreeSet<_>>() {
            let mut start_at = |midnight| -> Result<i64> {
                let mut start = DayStart::new(midnight);
                for key in judge.keys(start.hours(reach)).iter().filter(|it| it.session == session)
                {
                    if !start.depends_on(key.hour) {
                        break;
                    }
                    start.add(key.hour, &judge.permitted(*key)?.entries);
                }
                Ok(start.millis())
            };
            let span = start_at(midnight)?..start_at(next)?;
            day.add_session(judge, session, eve, span)?;
        }
        day.entries.shrink_to_fit();
        for entry in &day.entries {
            let node = NodeId(entry.node);
            if !graph.contains(node)? {
                continue;
            }
            day.nodes.push((node, entry.evidence));
            if let Some(document) = documents::of(graph, node)? {
                let digest = FxBuildHasher.hash_one((entry.fingerprint, entry.node, entry.millis));
                day.documents.entry(document).or_default().add(&[node], digest, Some(entry.start));
            }
        }
        for tally in day.sessions.values().filter(|tally| !tally.markers.is_empty()) {
            day.nodes.retain(|(node, _)| !tally.markers.contains(node));
        }
        Ok(day)
    }

    fn add_session(
        &mut self,
        judge: &mut Judge,
        session: u64,
        eve: u32,
        span: Range<i64>,
    ) -> Result<()> {
        let (hours, first) = (eve..shard::hour(span.end) + 1, self.entries.len());
        self.hours.end = self.hours.end.max(hours.end);
        let (mut earlier, mut tally) = (None, Tally::default());
        // Evidence from before 1970 is stored in the first shard, so it belongs to the first day.
        let start = |entry: &ShardEntry| entry.start.max(0);
        for key in judge.keys(hours).iter().filter(|key| key.session == session) {
            let (permitted, from) = (judge.permitted(*key)?, self.entries.len());
            self.hours = self.hours.start.min(permitted.hours.start)
                ..self.hours.end.max(permitted.hours.end);
            let mut frames = permitted.entries.iter().filter(|it| it.evidence == Evidence::Frame);
            earlier = frames.rfind(|entry| start(entry) < span.start).cloned().or(earlier);
            tally.is_partial |= permitted.is_partial;
            for entry in permitted.entries.iter().filter(|entry| span.contains(&start(entry))) {
                tally.note(entry, permitted.markers.contains(&NodeId(entry.node)));
                self.entries.push(entry.clone());
            }
            if from < self.entries.len() {
                self.shards.insert(*key, from..self.entries.len());
            }
        }
        let own = &mut self.entries[first..];
        let results = segment(&own.iter().collect::<Vec<_>>(), earlier.as_ref(), session);
        own.iter_mut().zip(results).for_each(|(entry, found)| entry.surroundings = found);
        self.sessions.extend((session != 0).then_some((session, tally)));
        Ok(())
    }
}

pub struct DayEdge {
    pub from: Slot,
    pub link: Link,
    pub to: Slot,
    pub totals: Totals,
}

/// What a day's entries add up to. Each list is sorted, so that it can be searched.
pub struct DayGraph {
    pub aliases: Aliases,
    /// An entity that is only the end of an edge has empty totals.
    pub nodes: Vec<(Slot, NodeTotals)>,
    edges: Vec<DayEdge>,
    /// The positions in `edges`, in order of the edges' ends.
    incoming: Vec<u32>,
    /// The `seen_in` edges, twice. Each is one number, with the end to search by in the high bits.
    by_entity: Vec<u64>,
    by_evidence: Vec<u64>,
}

/// A slot has at most this many bits, and the id of an evidence node the remaining ones.
pub const SLOT_BITS: u32 = 22;
const NODE_BITS: u32 = u64::BITS - SLOT_BITS;

/// Returns the part of a sorted list whose keys equal `wanted`.
fn equal<T, K: Ord>(list: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let rest = &list[list.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.partition_point(|item| key(item) == wanted)]
}

impl DayGraph {
    /// Adds a day up. `slot` gives each entity its number.
    pub fn of(
        day: &Day,
        aliases: Aliases,
        half_life_hours: Option<f64>,
        mut slot: impl FnMut(&Id) -> Result<Slot>,
    ) -> Result<DayGraph> {
        let mut sum = Aggregate::default();
        for (key, part) in &day.shards {
            let shard = Aggregate::of(&day.entries[part.clone()], &aliases);
            sum.absorb(shard, key.hour, half_life_hours);
        }
        for end in sum.edges.keys().flat_map(|(from, _, to)| [from, to]) {
            if !sum.nodes.contains_key(end) {
                sum.nodes.insert(end.clone(), Default::default());
            }
        }
        let mut stored: Vec<u64> = day.nodes.iter().map(|(node, _)| node.0).collect();
        stored.sort_unstable();
        // Entities are numbered in the order in which they were first seen, as the store does.
        let mut found: Vec<_> = sum.nodes.into_iter().collect();
        found.sort_by(|a, b| (a.1.total.sum.first, &a.0).cmp(&(b.1.total.sum.first, &b.0)));
        let (mut nodes, mut by_entity, mut by_evidence) = (Vec::new(), Vec::new(), Vec::new());
        for (id, node) in found {
            let own = slot(&id)?;
            for evidence in node.evidence.iter().filter(|it| stored.binary_search(it).is_ok()) {
                by_entity.push(u64::from(own) << NODE_BITS | evidence);
                by_evidence.push(evidence << SLOT_BITS | u64::from(own));
            }
            nodes.push((own, node.total));
        }
        let mut edges = Vec::with_capacity(sum.edges.len());
        for ((from, link, to), mut totals) in sum.edges {
            totals.frames.shrink_to_fit();
            edges.push(DayEdge { from: slot(&from)?, link, to: slot(&to)?, totals });
        }
        nodes.sort_by_key(|(slot, _)| *slot);
        nodes.shrink_to_fit();
        edges.sort_by_key(|edge| (edge.from, edge.link, edge.to));
        let mut incoming: Vec<u32> = (0..edges.len() as u32).collect();
        incoming.sort_by_key(|at| (edges[*at as usize].to, edges[*at as usize].link));
        for list in [&mut by_entity, &mut by_evidence] {
            list.sort_unstable();
            list.shrink_to_fit();
        }
        Ok(DayGraph { aliases, nodes, edges, incoming, by_entity, by_evidence })
    }

    pub fn totals(&self, slot: Slot) -> Option<&NodeTotals> {
        equal(&self.nodes, slot, |(own, _)| *own).first().map(|(_, totals)| totals)
    }

    pub fn edge(&self, from: Slot, link: Link, to: Slot) -> Option<&Totals> {
        let found = equal(&self.edges, (from, link, to), |edge| (edge.from, edge.link, edge.to));
        found.first().map(|edge| &edge.totals)
    }

    /// Returns the type and the other end of each edge that leaves an entity.
    pub fn outgoing(&self, from: Slot, link: Option<Link>) -> impl Iterator<Item = (Link, Slot)> {
        let key = |edge: &DayEdge| (edge.from, link.and(Some(edge.link)));
        equal(&self.edges, (from, link), key).iter().map(|edge| (edge.link, edge.to))
    }

    /// Returns the type and the other end of each edge that reaches an entity.
    pub fn incoming(&self, to: Slot, link: Option<Link>) -> impl Iterator<Item = (Link, Slot)> {
        let edge = |at: &u32| &self.edges[*at as usize];
        let found =
            equal(&self.incoming, (to, link), |at| (edge(at).to, link.and(Some(edge(at).link))));
        found.iter().map(move |at| (edge(at).link, edge(at).from))
    }

    pub fn evidence_of(&self, slot: Slot) -> impl ExactSizeIterator<Item = NodeId> {
        let found = equal(&self.by_entity, u64::from(slot), |pair| pair >> NODE_BITS);
        found.iter().map(|pair| NodeId(pair & ((1 << NODE_BITS) - 1)))
    }

    pub fn entities_in(&self, evidence: NodeId) -> impl Iterator<Item = Slot> {
        let found = equal(&self.by_evidence, evidence.0, |pair| pair >> SLOT_BITS);
        found.iter().map(|pair| (pair & ((1 << SLOT_BITS) - 1)) as Slot)
    }
}
