//! Finds nodes and relationships by the values of expressions, through a hash table.
//!
//! A table holds only hashes, because the step's filters check every candidate anyway. For the same
//! reason, a write only has to add entries, and never removes one.

use std::hash::{BuildHasher, Hash, Hasher};

use chronicle_engine::{Entity, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Executor, Flow, Halt, into_result};
use crate::expr::Expr;
use crate::plan::{Lookup, Relation};
use crate::{ErrorKind, Result};

/// One entry takes about this many bytes, with the slack of the containers.
const ENTRY_BYTES: usize = 96;
/// What has a key that cannot be computed is filed under this hash, and is always a candidate.
const UNKNOWN: u64 = 0x9e37_79b9_7f4a_7c15;

pub(super) type Visit<'v> = &'v mut dyn FnMut(Entity) -> Flow;

/// The nodes or relationships that a table is built from.
pub(super) trait Population {
    fn scan(&self, visit: Visit) -> Flow;
    fn contains(&self, entity: Entity) -> Result<bool>;
}

pub(super) enum HashTable {
    /// One scan has been made, which is cheaper than a table if no other follows.
    Unbuilt,
    /// The table would take too much of the memory limit.
    TooLarge,
    Built(Box<Buckets>),
}

#[derive(Default)]
pub(super) struct Buckets {
    /// Maps each hash to the place of its latest entry.
    latest: FxHashMap<u64, usize>,
    /// Each entry has the place of the one before it with the same hash, or else its own.
    entries: Vec<(Entity, usize)>,
    /// How many of the statement's changes the table has seen, and whether it has seen any.
    changes: usize,
    is_changed: bool,
    /// The entries that were added for changes.
    added: FxHashSet<(u64, Entity)>,
}

impl Buckets {
    fn insert(&mut self, hash: u64, entity: Entity) {
        let at = self.entries.len();
        self.entries.push((entity, self.latest.insert(hash, at).unwrap_or(at)));
    }

    fn find(&self, hash: u64, into: &mut Vec<Entity>) {
        let before = |at: &usize| Some(self.entries[*at].1).filter(|before| before != at);
        let places = std::iter::successors(self.latest.get(&hash).copied(), before);
        into.extend(places.map(|at| self.entries[at].0));
    }
}

impl Executor<'_> {
    /// Returns the part of a population that may satisfy a lookup for `row`, in order of id.
    /// It returns `None` if the caller should scan the population instead.
    pub(super) fn candidates(
        &self,
        lookup: &Lookup,
        population: &dyn Population,
        row: &[Value],
    ) -> Result<Option<Vec<Entity>>> {
        let place = std::ptr::from_ref(lookup).addr();
        let known = self.tables.hashed.borrow_mut().insert(place, HashTable::Unbuilt);
        let mut table = match known {
            None => return Ok(None),
            Some(HashTable::Unbuilt) => self.build(lookup, population)?,
            Some(table) => table,
        };
        let (mut found, mut hashes) = (None, Vec::new());
        if let HashTable::Built(buckets) = &mut table {
            self.follow_changes(lookup, population, buckets)?;
            let is_list = lookup.relation == Relation::KeyInProbe;
            if self.hashes(&lookup.probes, is_list, row, &mut hashes)? {
                found = Some(self.find(buckets, &hashes, population)?);
            }
        }
        self.tables.hashed.borrow_mut().insert(place, table);
        Ok(found)
    }

    fn find(
        &self,
        buckets: &Buckets,
        hashes: &[u64],
        population: &dyn Population,
    ) -> Result<Vec<Entity>> {
        let mut found = Vec::new();
        hashes.iter().chain([&UNKNOWN]).for_each(|hash| buckets.find(*hash, &mut found));
        self.run.budget.tick(found.len() + hashes.len())?;
        found.sort_unstable();
        found.dedup();
        if buckets.is_changed {
            for entity in std::mem::take(&mut found) {
                found.extend(population.contains(entity)?.then_some(entity));
            }
        }
        Ok(found)
    }

    fn build(&self, lookup: &Lookup, population: &dyn Population) -> Result<HashTable> {
        let room = self.run.budget.available() / 2 / ENTRY_BYTES;
        let mut buckets = Buckets { changes: self.tables.changes.borrow().len(), ..Buckets::default() };
        let (mut row, mut hashes) = (vec![Value::Null; lookup.slot + 1], Vec::new());
        into_result(population.scan(&mut |entity| {
            self.key_hashes(lookup, entity, &mut row, &mut hashes)?;
            hashes.iter().for_each(|hash| buckets.insert(*hash, entity));
            if buckets.entries.len() > room { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        if buckets.entries.len() > room {
            return Ok(HashTable::TooLarge);
        }
        self.tables.charge(buckets.entries.len() * ENTRY_BYTES, &self.run.budget)?;
        Ok(HashTable::Built(Box::new(buckets)))
    }

    /// Files what the statement has changed under its present keys.
    fn follow_changes(
        &self,
        lookup: &Lookup,
        population: &dyn Population,
        buckets: &mut Buckets,
    ) -> Result<()> {
        let changes = self.tables.changes.borrow();
        let (mut row, mut hashes, before) = (Vec::new(), Vec::new(), buckets.entries.len());
        for entity in &changes[std::mem::replace(&mut buckets.changes, changes.len())..] {
            buckets.is_changed = true;
            if population.contains(*entity)? {
                row.resize(lookup.slot + 1, Value::Null);
                self.key_hashes(lookup, *entity, &mut row, &mut hashes)?;
                hashes.retain(|hash| buckets.added.insert((*hash, *entity)));
                hashes.iter().for_each(|hash| buckets.insert(*hash, *entity));
            }
        }
        self.tables.charge((buckets.entries.len() - before) * ENTRY_BYTES, &self.run.budget)
    }

    fn key_hashes(
        &self,
        lookup: &Lookup,
        entity: Entity,
        row: &mut [Value],
        hashes: &mut Vec<u64>,
    ) -> Result<()> {
        self.run.budget.tick(1)?;
        row[lookup.slot] = match entity {
            Entity::Node(node) => node.into(),
            Entity::Edge(edge) => edge.into(),
        };
        if !self.hashes(&lookup.keys, lookup.relation == Relation::ProbeInKey, row, hashes)? {
            *hashes = vec![UNKNOWN];
        }
        Ok(())
    }

    /// Fills `hashes` with the hash of the expressions' values together, or with that of each item
    /// if `is_list` is true. Null equals nothing, so it has no hash.
    ///
    /// It returns false if an expression fails. The filters then report that error, unless an
    /// earlier condition guards against it.
    fn hashes(&self, exprs: &[Expr], is_list: bool, row: &[Value], hashes: &mut Vec<u64>) -> Result<bool> {
        hashes.clear();
        let mut together = FxBuildHasher.build_hasher();
        for expr in exprs {
            let value = match self.unwatched(|| self.eval(expr, row)) {
                Ok(Value::Null) => return Ok(true),
                Ok(value) => value,
                Err(error) if matches!(error.kind(), ErrorKind::LimitExceeded | ErrorKind::Cancelled) => {
                    return Err(error);
                }
                Err(_) => return Ok(false),
            };
            self.run.budget.touch(std::slice::from_ref(&value))?;
            if is_list {
                let Some(items) = value.as_list() else { return Ok(false) };
                hashes.extend(items.iter().map(|item| FxBuildHasher.hash_one(item)));
                hashes.sort_unstable();
                hashes.dedup();
                return Ok(true);
            }
            value.hash(&mut together);
        }
        hashes.push(together.finish());
        Ok(true)
    }
}
