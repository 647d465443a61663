//! Keeps the graph equal to the result of adding up the shards and applying the edit log. Each
//! [`Fold`] does this within one transaction.
//!
//! Callers change shards and edits, and [`Fold::finish`] then updates the graph. If a node's totals
//! have only grown, the difference is added. Nothing is ever subtracted: a node that has lost
//! anything is marked *stale*, and is folded again from all the shards in which it occurs.
//!
//! A `shard` holds the facts of one hour, as one *entry* for each piece of evidence. The facts
//! reach the graph in four steps:
//!
//! 1. `segmentation` assigns each shard entry to its task node and meeting. It works on one day at
//!    a time, and `days` decides where a day begins.
//! 2. `resolver` decides which node each extracted id resolves to.
//! 3. `aggregate` adds the facts up into `totals` for each node and edge, and `decay` computes
//!    their heat.
//! 4. `nodes` writes those totals into the graph, and `claims` adds what models have asserted.
//!
//! The fold's other inputs are stored here too: `log` holds the graph edits, and `patches` holds
//! the accepted patches. `sessions` keeps each session's totals in step with its shards. `convert`
//! turns all of these into the rows that are stored.
//!
//! May use: `schema`, `error`.

pub(super) mod aggregate;
pub(super) mod claims;
mod convert;
pub(super) mod days;
pub(super) mod decay;
pub(super) mod log;
mod nodes;
pub(super) mod patches;
pub(super) mod resolver;
pub(super) mod segmentation;
pub(super) mod sessions;
pub(super) mod shard;
pub(super) mod totals;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::FxHashSet;

use super::Result;
use super::schema::{Meta, Names, learned};
use crate::extract::Label;
use aggregate::{Aggregate, Aliases, EdgeKey, Id, Node};
use resolver::Resolver;
use shard::{ShardEntry, ShardKey};

/// Holds a shard's entries as they are stored, and as this transaction has changed them.
struct ChangedShard {
    old: Vec<ShardEntry>,
    new: Vec<ShardEntry>,
}

/// One transaction's changes to a history.
pub struct Fold<'t> {
    pub tx: &'t mut WriteTx,
    pub names: Names,
    pub meta: Meta,
    pub resolver: Resolver,
    /// The nodes that must be folded again from their shards, whether or not a shard has changed.
    pub stale: BTreeSet<Id>,
    /// The ids whose claims have changed. Claims are the relations, traits and activities that
    /// patches assert.
    pub changed_claims: BTreeSet<Id>,
    /// The ids that have just been given a node, and that may already have claims.
    pub created: Vec<Id>,
    /// Whether a node that loses its last evidence is deleted even if the user has added to it.
    pub erasing: bool,
    /// The number of nodes and edges that have been created, changed or removed.
    pub changed: usize,
    stored_meta: Meta,
    changed_shards: BTreeMap<ShardKey, ChangedShard>,
}

impl<'t> Fold<'t> {
    pub fn new(tx: &'t mut WriteTx) -> Result<Fold<'t>> {
        let meta = Meta::load(tx)?;
        Ok(Fold {
            names: Names::of(&**tx)?,
            resolver: Resolver::load(tx)?,
            stored_meta: meta.clone(),
            meta,
            tx,
            stale: BTreeSet::new(),
            changed_claims: BTreeSet::new(),
            created: Vec::new(),
            erasing: false,
            changed: 0,
            changed_shards: BTreeMap::new(),
        })
    }

    /// Returns a shard's entries for the caller to change. [`Fold::finish`] stores the changes.
    pub fn shard(&mut self, key: ShardKey) -> Result<&mut Vec<ShardEntry>> {
        Ok(match self.changed_shards.entry(key) {
            Entry::Occupied(changed_shard) => &mut changed_shard.into_mut().new,
            Entry::Vacant(slot) => {
                let old = shard::load(self.tx, key)?;
                &mut slot.insert(ChangedShard { new: old.clone(), old }).new
            }
        })
    }

    /// Shows `visit` each shard of these hours, with the changes that are not stored yet.
    pub fn visit_shards(
        &self,
        hours: RangeInclusive<u32>,
        mut visit: impl FnMut(&Snapshot, ShardKey, &[ShardEntry]) -> Result<()>,
    ) -> Result<()> {
        let first = ShardKey { hour: *hours.start(), session: 0 };
        let last = ShardKey { hour: *hours.end(), session: u64::MAX };
        for key in shard::keys(self.tx, hours)? {
            if !self.changed_shards.contains_key(&key) {
                visit(self.tx, key, &shard::load(self.tx, key)?)?;
            }
        }
        let mut changed = self.changed_shards.range(first..=last);
        changed.try_for_each(|(key, changed_shard)| visit(self.tx, *key, &changed_shard.new))
    }

    /// Brings the graph up to date, and returns the number of nodes and edges that changed.
    pub fn finish(mut self) -> Result<usize> {
        for (key, changed_shard) in &mut self.changed_shards {
            claims::apply_added_entities(self.resolver.log.edits(), *key, &mut changed_shard.new);
            changed_shard.new.sort_by_key(|shard_entry| (shard_entry.start, shard_entry.node));
        }
        self.segment_days(self.changed_shards.keys().copied().collect())?;
        let mut changed_shards = std::mem::take(&mut self.changed_shards);
        changed_shards.retain(|_, changed_shard| changed_shard.old != changed_shard.new);
        for (key, changed_shard) in &changed_shards {
            shard::save(self.tx, *key, &changed_shard.new)?;
            sessions::update_totals(
                self.tx,
                &self.names,
                *key,
                &changed_shard.old,
                &changed_shard.new,
            )?;
        }
        let shards = changed_shards
            .iter()
            .map(|(key, changed_shard)| (*key, &changed_shard.old[..], &changed_shard.new[..]));
        for id in self.resolver.register(self.tx, shards)? {
            learned::forget(self.tx, &id)?;
        }
        self.stale.extend(self.resolver.regrouped(self.tx)?);

        let growth = self.compare(&changed_shards)?;
        drop(changed_shards);
        let refolded = self.refold()?;
        self.write(growth, refolded)?;
        self.write_claims()?;

        self.resolver.save(self.tx)?;
        if self.meta != self.stored_meta {
            self.meta.save(self.tx)?;
        }
        Ok(self.changed)
    }

    /// Returns the keys of a session's shards within these hours, in order. It includes shards that
    /// are not stored yet.
    pub fn shards_of(&self, session: u64, hours: Range<u32>) -> Result<Vec<ShardKey>> {
        let mut keys = shard::keys(self.tx, hours.start..=hours.end.saturating_sub(1))?;
        let first = |hour| ShardKey { hour, session: 0 };
        keys.extend(
            self.changed_shards.range(first(hours.start)..first(hours.end)).map(|(key, _)| *key),
        );
        keys.retain(|key| key.session == session);
        keys.sort();
        keys.dedup();
        Ok(keys)
    }

    /// Returns, in order, the entries of those shards in `keys` that [`Fold::shard`] has loaded.
    /// `keys` must be sorted.
    pub fn loaded_entries(&mut self, keys: &[ShardKey]) -> impl Iterator<Item = &mut ShardEntry> {
        let changed_shards =
            self.changed_shards.iter_mut().filter(|(key, _)| keys.binary_search(key).is_ok());
        changed_shards.flat_map(|(_, changed_shard)| &mut changed_shard.new)
    }

    /// Returns what the changed shards have gained, and marks every node that has lost something as
    /// stale.
    fn compare(&mut self, changed_shards: &BTreeMap<ShardKey, ChangedShard>) -> Result<Aggregate> {
        let (mut growth, mut aliases, mut shrunk) =
            (Aggregate::default(), Aliases::default(), Vec::new());
        for (key, changed_shard) in changed_shards {
            self.resolver.resolve_all(self.tx, &changed_shard.old, &mut aliases)?;
            self.resolver.resolve_all(self.tx, &changed_shard.new, &mut aliases)?;
            let (old, mut new) = (
                Aggregate::of(&changed_shard.old, &aliases),
                Aggregate::of(&changed_shard.new, &aliases),
            );
            for (id, was) in old.nodes {
                match new.nodes.remove(&id) {
                    Some(now) if now == was => {}
                    now => match now.and_then(|now| node_growth(&was, now)) {
                        Some(more) => _ = new.nodes.insert(id, more),
                        None => _ = self.stale.insert(id),
                    },
                }
            }
            for (edge, was) in old.edges {
                match new.edges.remove(&edge) {
                    Some(now) if now == was => {}
                    now => match now.and_then(|now| now.growth(&was)) {
                        Some(more) => _ = new.edges.insert(edge, more),
                        None => shrunk.push(edge),
                    },
                }
            }
            growth.absorb(new, key.hour, self.meta.half_life_hours);
        }
        shrunk.sort();
        shrunk.into_iter().try_for_each(|edge| self.invalidate_edge(edge))?;
        growth.nodes.retain(|id, _| !self.stale.contains(id));
        growth
            .edges
            .retain(|(from, _, to), _| !self.stale.contains(from) && !self.stale.contains(to));
        Ok(growth)
    }

    /// Marks one end of an edge as stale, so that the edge is folded again. It chooses the end that
    /// is cheaper to fold.
    fn invalidate_edge(&mut self, (from, _, to): EdgeKey) -> Result<()> {
        if !self.stale.contains(&from) && !self.stale.contains(&to) {
            let mut cost =
                |id: &Id| self.resolver.entry(self.tx, id).map(|entry| entry.shards().len());
            let is_task = matches!(Label::of(&from), Some((Label::Task, _)));
            let end = if is_task || cost(&from)? <= cost(&to)? { from } else { to };
            self.stale.insert(end);
        }
        Ok(())
    }

    /// Adds up the stale nodes and their edges from every shard in which they occur.
    fn refold(&mut self) -> Result<Aggregate> {
        let (mut aggregate, mut aliases) = (Aggregate::default(), Aliases::default());
        if self.stale.is_empty() {
            return Ok(aggregate);
        }
        let stale: FxHashSet<&str> = self.stale.iter().map(|id| &**id).collect();
        let (candidates, mut keys) =
            (self.resolver.candidates(self.tx, &self.stale)?, BTreeSet::new());
        for id in &candidates {
            keys.extend(self.resolver.entry(self.tx, id)?.shards());
        }
        for key in keys {
            let shard_entries =
                shard::load_where(self.tx, key, |entity| candidates.contains(&entity.id))?;
            self.resolver.resolve_all(self.tx, &shard_entries, &mut aliases)?;
            let shard = Aggregate::around(&shard_entries, &aliases, Some(&stale));
            aggregate.absorb(shard, key.hour, self.meta.half_life_hours);
        }
        Ok(aggregate)
    }
}

/// Returns what must be added to `was` to give `now`, or `None` if adding cannot give it.
fn node_growth(was: &Node, mut now: Node) -> Option<Node> {
    let total = now.total.growth(&was.total)?;
    let (known, length): (FxHashSet<_>, _) = (was.evidence.iter().collect(), now.evidence.len());
    now.evidence.retain(|node| !known.contains(node));
    (length - now.evidence.len() == known.len()).then_some(Node { total, evidence: now.evidence })
}
