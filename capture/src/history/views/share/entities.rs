//! Resolves the ids in a share's days, and adds the days up into its entities.
//!
//! Ids are resolved among the permitted evidence alone, so hidden evidence confirms no guess and
//! causes no merge.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chronicle_engine::{Direction, Graph, NodeId, Snapshot, Store};
use rustc_hash::FxHashMap;

use super::day::{Day, DayGraph, SLOT_BITS, Slot};
use crate::extract::{Certainty, Label};
use crate::history::fold::aggregate::{Aliases, Id};
use crate::history::fold::log::{Edit, Op};
use crate::history::fold::patches::PATCHES;
use crate::history::fold::resolver::Resolver;
use crate::history::fold::shard::ShardKey;
use crate::history::fold::totals::{NodeTotals, Totals};
use crate::history::schema::{Link, Meta, Names};
use crate::history::{Error, Result};

pub struct EntityNode {
    pub id: Id,
    pub label: Label,
    pub total: NodeTotals,
    /// The midnights of the days in which it occurs.
    pub days: Vec<u32>,
    /// The number of its edges of each type and direction, if it has any.
    pub degrees: Box<[(Link, Direction, u32)]>,
    /// The number of its `seen_in` edges.
    pub sightings: u64,
    /// For a screen, this is its node in the store.
    stored: Option<NodeId>,
}

/// The entities of a share, and the edges between them.
#[derive(Clone, Default)]
pub struct Entities {
    pub days: BTreeMap<u32, Arc<DayGraph>>,
    pub slots: FxHashMap<Id, Slot>,
    pub nodes: Vec<Option<Arc<EntityNode>>>,
    /// The stored screens whose frames are all permitted, so that their text can be used.
    pub whole_screens: FxHashMap<NodeId, Slot>,
    /// The graph edits that apply.
    pub edits: Vec<Edit>,
}

/// A resolver that knows only the permitted evidence. It reads from an empty store and is never
/// saved, so all its rows stay in its memory.
pub struct Ids {
    resolver: Resolver,
    empty: Store,
}

impl Ids {
    pub fn new() -> Result<Ids> {
        Ok(Ids { resolver: Resolver::default(), empty: Store::in_memory()? })
    }

    /// Applies the user's edits that name only permitted entities and bring no text of their own.
    /// A model's edits are left out, because hidden evidence may have led to them.
    fn apply_edits(&mut self, graph: &Snapshot, empty: &Snapshot, all: &[Edit]) -> Result<()> {
        let mut edits = Vec::new();
        for edit in all {
            let mut applies =
                matches!(edit.op, Op::Merge { .. } | Op::Separate { .. } | Op::Drop { .. });
            for id in edit.op.ids() {
                applies =
                    applies && self.resolver.entry(empty, id)?.certainty() > Some(Certainty::Guess);
            }
            if applies && PATCHES.get(graph, edit.id.to_be_bytes())?.is_none() {
                edits.push(edit.clone());
            }
        }
        if edits == self.resolver.log.edits() {
            Ok(())
        } else {
            self.resolver.set_edits(empty, edits)
        }
    }
}

impl Entities {
    pub fn get(&self, slot: Slot) -> Option<&EntityNode> {
        self.nodes.get(slot as usize)?.as_deref()
    }

    pub fn days_of<'e>(&'e self, entity: &'e EntityNode) -> impl Iterator<Item = &'e DayGraph> {
        entity.days.iter().filter_map(|midnight| self.days.get(midnight)).map(|day| &**day)
    }

    /// Returns the stored node from which a screen can take its text.
    pub fn whole_screen(&self, entity: &EntityNode) -> Option<NodeId> {
        entity.stored.filter(|node| self.whole_screens.contains_key(node))
    }

    /// Returns the type and the other end of an entity's edges to other entities, in order.
    pub fn neighbours(
        &self,
        slot: Slot,
        direction: Direction,
        link: Option<Link>,
    ) -> Vec<(Link, Slot)> {
        let mut found = Vec::new();
        for day in self.get(slot).into_iter().flat_map(|entity| self.days_of(entity)) {
            match direction {
                Direction::Out => found.extend(day.outgoing(slot, link)),
                Direction::In => found.extend(day.incoming(slot, link)),
            }
        }
        found.sort_unstable();
        found.dedup();
        found.retain(|(_, other)| self.get(*other).is_some());
        found
    }

    /// Adds up one edge, or returns `None` if there is no such edge.
    pub fn edge(&self, from: Slot, link: Link, to: Slot) -> Option<Totals> {
        let rarer = std::cmp::min_by_key(self.get(from)?, self.get(to)?, |it| it.days.len());
        let mut parts = self.days_of(rarer).filter_map(|day| day.edge(from, link, to));
        let mut sum = parts.next()?.clone();
        parts.for_each(|part| sum.add(part));
        Some(sum)
    }

    /// Follows a change of days. `replaced` has the former state of each day that has changed,
    /// come or gone. Returns the entities that may have changed.
    pub fn update(
        &mut self,
        graph: &Snapshot,
        ids: &mut Ids,
        days: &BTreeMap<u32, Arc<Day>>,
        replaced: &BTreeMap<u32, Arc<Day>>,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<BTreeSet<Slot>> {
        let (empty, mut whole) = (ids.empty.snapshot()?, Resolver::load(graph)?);
        let changes = replaced.iter().map(|(midnight, old)| {
            let new = days.get(midnight).map_or(&[][..], |day| &day.entries);
            (ShardKey { hour: *midnight, session: 0 }, &old.entries[..], new)
        });
        ids.resolver.register(&empty, changes)?;
        ids.apply_edits(graph, &empty, whole.log.edits())?;
        let resolver = &mut ids.resolver;
        self.edits = resolver.log.edits().to_vec();

        // A day is added up again if it has changed, or if one of its ids resolves differently.
        let regrouped: BTreeSet<Id> = resolver.regrouped(&empty)?.into_iter().collect();
        let mut stale: BTreeSet<u32> = replaced.keys().copied().collect();
        for id in &regrouped {
            let entity = self.slots.get(id).and_then(|slot| self.get(*slot));
            stale.extend(entity.iter().flat_map(|entity| &entity.days));
        }
        for id in resolver.candidates(&empty, &regrouped)? {
            stale.extend(resolver.entry(&empty, &id)?.shards().map(|key| key.hour));
        }
        // This maps each entity that those days had or have to the ones that have it.
        let mut touched: BTreeMap<Slot, Vec<u32>> = BTreeMap::new();
        let (half_life, mut named) = (Meta::load(graph)?.half_life_hours, FxHashMap::default());
        for &midnight in &stale {
            check()?;
            for (slot, _) in self.days.remove(&midnight).iter().flat_map(|old| &old.nodes) {
                touched.entry(*slot).or_default();
            }
            let Some(day) = days.get(&midnight) else { continue };
            let mut aliases = Aliases::default();
            resolver.resolve_all(&empty, &day.entries, &mut aliases)?;
            let sum = DayGraph::of(day, aliases, half_life, |id| {
                self.slot(id).inspect(|slot| _ = named.entry(*slot).or_insert_with(|| id.clone()))
            })?;
            sum.nodes.iter().for_each(|(slot, _)| touched.entry(*slot).or_default().push(midnight));
            self.days.insert(midnight, Arc::new(sum));
        }
        resolver.settle();

        for (&slot, days) in &mut touched {
            let old = self.nodes[slot as usize].take();
            days.extend(old.iter().flat_map(|old| &old.days).filter(|day| !stale.contains(day)));
            days.sort_unstable();
            let Some(id) = named.remove(&slot).or(old.map(|old| old.id.clone())) else { continue };
            let mut entity = self.add_up(slot, id, std::mem::take(days));
            if let Some(screen) = entity.as_mut().filter(|entity| entity.label == Label::Screen) {
                screen.stored = whole.entry(graph, &screen.id)?.node.map(NodeId);
            }
            self.nodes[slot as usize] = entity.map(Arc::new);
        }
        for &slot in touched.keys() {
            let degrees = self.degrees(slot);
            if let Some(entity) = self.nodes[slot as usize].as_mut().and_then(Arc::get_mut) {
                entity.degrees = degrees;
            }
        }
        let mut changed: BTreeSet<Slot> = touched.into_keys().collect();
        self.find_whole_screens(graph, &whole, &mut changed)?;
        Ok(changed)
    }

    fn slot(&mut self, id: &Id) -> Result<Slot> {
        if let Some(slot) = self.slots.get(id) {
            return Ok(*slot);
        }
        if self.nodes.len() == 1 << SLOT_BITS {
            let why = "this profile shows too many entities; limit it to fewer days";
            return Err(Error::Refused(why.into()));
        }
        let slot = self.nodes.len() as Slot;
        self.nodes.push(None);
        self.slots.insert(id.clone(), slot);
        Ok(slot)
    }

    fn add_up(&self, slot: Slot, id: Id, days: Vec<u32>) -> Option<EntityNode> {
        let (label, mut total, mut sightings) = (Label::of(&id)?.0, NodeTotals::default(), 0);
        for day in days.iter().filter_map(|midnight| self.days.get(midnight)) {
            day.totals(slot).into_iter().for_each(|part| total.add(part));
            sightings += day.evidence_of(slot).len() as u64;
        }
        let (degrees, stored) = Default::default();
        (total.sum.count > 0).then_some(EntityNode {
            id,
            label,
            total,
            days,
            degrees,
            sightings,
            stored,
        })
    }

    fn degrees(&self, slot: Slot) -> Box<[(Link, Direction, u32)]> {
        let mut degrees = Vec::new();
        for direction in [Direction::Out, Direction::In] {
            let all = self.neighbours(slot, direction, None);
            let runs = all.chunk_by(|one, other| one.0 == other.0);
            degrees.extend(runs.map(|run| (run[0].0, direction, run.len() as u32)));
        }
        degrees.into()
    }

    /// Checks every screen, because a hidden frame can join one without changing any day. The
    /// screens that become whole or cease to be are added to `changed`.
    fn find_whole_screens(
        &mut self,
        graph: &Snapshot,
        whole: &Resolver,
        changed: &mut BTreeSet<Slot>,
    ) -> Result<()> {
        let (count, mut found) = (Names::of(graph)?.count, FxHashMap::default());
        for (slot, screen) in (0..).zip(&self.nodes) {
            let Some((screen, node)) = screen.as_ref().and_then(|it| Some((it, it.stored?))) else {
                continue;
            };
            let is_whole = !whole.log.names(&screen.id)
                && graph.property(node.into(), count)?.as_int() == Some(screen.total.sum.count);
            found.extend(is_whole.then_some((node, slot)));
            changed.extend((is_whole != self.whole_screens.contains_key(&node)).then_some(slot));
        }
        self.whole_screens = found;
        Ok(())
    }
}
