//! Finds nodes and relationships by the values of expressions, through a hash table.
//!
//! A write only adds entries to a table, and never removes one. What the table gives is then checked
//! against the step's conditions again, as it is when a value's equality is not plain.

use std::ops::Range;
use std::rc::Rc;

use chronicle_engine::{Entity, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Executor, Flow, Halt, Out, into_result};
use crate::Result;
use crate::budget::{SizeCounter, is_limit};
use crate::plan::{Lookup, Relation};

/// One entry takes about this many bytes besides its key, with the slack of the containers.
const ENTRY_BYTES: usize = 80;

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
    Built(Rc<Buckets>),
}

#[derive(Clone, Default)]
pub(super) struct Buckets {
    /// The entries of each key are next to each other, in the order of the scan.
    entries: Vec<Entity>,
    places: FxHashMap<Value, Range<usize>>,
    /// The key of these could not be computed, so they are always candidates.
    unknown: Vec<Entity>,
    /// The entries for what the statement has changed.
    added: FxHashMap<Value, FxHashSet<Entity>>,
    /// How many of the statement's changes the table has seen, and whether it has seen any.
    changes: usize,
    is_changed: bool,
}

/// What a lookup has found.
pub(super) enum Candidates {
    /// These entries, and no others, satisfy the lookup's equalities.
    Exact(Rc<Buckets>, Range<usize>),
    /// These may satisfy them.
    Possible(Vec<Entity>),
}

impl Candidates {
    pub fn entities(&self) -> &[Entity] {
        match self {
            Self::Exact(buckets, places) => &buckets.entries[places.clone()],
            Self::Possible(entities) => entities,
        }
    }
}

/// Returns whether `=` holds between this value and another exactly when a table takes them for one.
fn has_plain_equality(value: &Value) -> bool {
    match value {
        Value::Float(float) => !float.is_nan(),
        Value::List(items) => items.iter().all(has_plain_equality),
        Value::Null | Value::Map(_) | Value::Point(_) => false,
        _ => true,
    }
}

pub(super) fn value_of(entity: Entity) -> Value {
    match entity {
        Entity::Node(node) => node.into(),
        Entity::Edge(edge) => edge.into(),
    }
}

impl Executor<'_> {
    /// Emits the candidates that pass the step's filters.
    pub(super) fn emit_candidates(
        &self,
        lookup: &Lookup,
        found: &Candidates,
        out: &mut Out,
    ) -> Flow {
        found.entities().iter().try_for_each(|entity| {
            out.row[lookup.slot] = value_of(*entity);
            self.run.budget.tick(1)?;
            match found {
                Candidates::Exact(..) if self.all_hold(&lookup.others, &out.row)? => out.send(),
                Candidates::Possible(_) if !self.is_deleted(*entity) => out.emit(),
                _ => Ok(()),
            }
        })
    }

    /// Returns the part of a population that may satisfy a lookup for `row`. It returns `None` if
    /// the caller should scan the population instead.
    pub(super) fn candidates(
        &self,
        lookup: &Lookup,
        population: &dyn Population,
        row: &[Value],
    ) -> Result<Option<Candidates>> {
        let Some(buckets) = self.table(lookup, population)? else { return Ok(None) };
        let mut keys = Vec::new();
        if !self.keys(lookup, true, row, &mut keys)? {
            return Ok(None);
        }
        let is_exact =
            lookup.relation == Relation::Equal && !buckets.is_changed && buckets.unknown.is_empty();
        let places = |key| buckets.places.get(key).cloned().unwrap_or_default();
        if let ([key], true) = (&keys[..], is_exact && keys.iter().all(has_plain_equality)) {
            return Ok(Some(Candidates::Exact(Rc::clone(&buckets), places(key))));
        }
        let mut found = buckets.unknown.clone();
        for key in &keys {
            found.extend(&buckets.entries[places(key)]);
            found.extend(buckets.added.get(key).into_iter().flatten());
        }
        self.run.budget.tick(found.len() + keys.len())?;
        found.sort_unstable();
        found.dedup();
        if buckets.is_changed {
            for entity in std::mem::take(&mut found) {
                found.extend(population.contains(entity)?.then_some(entity));
            }
        }
        Ok(Some(Candidates::Possible(found)))
    }

    /// Returns the table of a lookup, up to date, unless there is to be none.
    fn table(&self, lookup: &Lookup, population: &dyn Population) -> Result<Option<Rc<Buckets>>> {
        // The key of a table has no subquery, so nothing below uses another table.
        let (mut tables, mut is_first) = (self.tables.hashed.borrow_mut(), false);
        let table = tables.entry(std::ptr::from_ref(lookup).addr()).or_insert_with(|| {
            is_first = true;
            HashTable::Unbuilt
        });
        if matches!(table, HashTable::Unbuilt) && (lookup.is_frequent || !is_first) {
            *table = self.build(lookup, population)?;
        }
        let HashTable::Built(buckets) = table else { return Ok(None) };
        let changes = self.tables.changes.borrow();
        if buckets.changes < changes.len() {
            self.follow_changes(lookup, population, Rc::make_mut(buckets), &changes)?;
        }
        Ok(Some(Rc::clone(buckets)))
    }

    fn build(&self, lookup: &Lookup, population: &dyn Population) -> Result<HashTable> {
        let (room, mut size) = (self.run.budget.available() / 2, SizeCounter::default());
        let mut buckets =
            Buckets { changes: self.tables.changes.borrow().len(), ..Buckets::default() };
        // A scan still finds a deleted node whose removal is waiting.
        buckets.is_changed = !self.run.deleted.borrow().is_empty();
        let (mut row, mut keys) = (vec![Value::Null; lookup.slot + 1], Vec::new());
        // At first, the start of a key's range is the number of its bucket, and the end is its size.
        let mut filed: Vec<(usize, Entity)> = Vec::new();
        into_result(population.scan(&mut |entity| {
            if !self.keys_of(lookup, entity, &mut row, &mut keys)? {
                buckets.unknown.push(entity);
            }
            size.bytes += ENTRY_BYTES * keys.len();
            for key in keys.drain(..) {
                let next = buckets.places.len();
                let bucket = buckets.places.entry(key).or_insert_with_key(|key| {
                    size.add([key]);
                    Range { start: next, end: 0 }
                });
                bucket.end += 1;
                filed.push((bucket.start, entity));
            }
            if size.bytes > room { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        if size.bytes > room {
            return Ok(HashTable::TooLarge);
        }
        let (mut free, mut end) = (vec![0; buckets.places.len()], 0);
        for bucket in buckets.places.values_mut() {
            free[bucket.start] = end;
            (*bucket, end) = (end..end + bucket.end, end + bucket.end);
        }
        buckets.entries = filed.iter().map(|(_, entity)| *entity).collect();
        for (bucket, entity) in filed {
            buckets.entries[free[bucket]] = entity;
            free[bucket] += 1;
        }
        self.tables.charge(size.bytes, &self.run.budget)?;
        Ok(HashTable::Built(Rc::new(buckets)))
    }

    /// Files what the statement has changed under its present keys.
    fn follow_changes(
        &self,
        lookup: &Lookup,
        population: &dyn Population,
        buckets: &mut Buckets,
        changes: &[Entity],
    ) -> Result<()> {
        let (mut row, mut keys, mut added) = (vec![Value::Null; lookup.slot + 1], Vec::new(), 0);
        buckets.is_changed = true;
        for entity in &changes[std::mem::replace(&mut buckets.changes, changes.len())..] {
            if population.contains(*entity)?
                && !self.keys_of(lookup, *entity, &mut row, &mut keys)?
            {
                buckets.unknown.push(*entity);
            }
            for key in keys.drain(..) {
                added += usize::from(buckets.added.entry(key).or_default().insert(*entity));
            }
        }
        self.tables.charge(added * 3 * ENTRY_BYTES, &self.run.budget)
    }

    fn keys_of(
        &self,
        lookup: &Lookup,
        entity: Entity,
        row: &mut [Value],
        keys: &mut Vec<Value>,
    ) -> Result<bool> {
        self.run.budget.tick(1)?;
        row[lookup.slot] = value_of(entity);
        self.keys(lookup, false, row, keys)
    }

    /// Adds to `keys`, which is empty, what a lookup's keys or else its probes come to in the table.
    /// Null equals nothing, so it makes no key.
    ///
    /// It returns false if an expression fails. The filters then report that error, unless an
    /// earlier condition guards against it.
    fn keys(
        &self,
        lookup: &Lookup,
        is_probe: bool,
        row: &[Value],
        keys: &mut Vec<Value>,
    ) -> Result<bool> {
        for expr in if is_probe { &lookup.probes } else { &lookup.keys } {
            let number = self.number(expr, row).value();
            match number.map_or_else(|| self.unwatched(|| self.eval(expr, row)), Ok) {
                Ok(Value::Null) if lookup.relation == Relation::AnyEqual => {}
                Ok(value) if !value.is_null() => keys.push(value),
                Err(error) if is_limit(&error) => return Err(error),
                outcome => {
                    keys.clear();
                    return Ok(outcome.is_ok());
                }
            }
        }
        self.run.budget.touch(keys)?;
        match (lookup.relation, is_probe) {
            (Relation::KeyInProbe, true) | (Relation::ProbeInKey, false) => {
                let Some(Value::List(items)) = keys.pop() else { return Ok(false) };
                keys.extend_from_slice(&items);
            }
            (Relation::Equal, _) if keys.len() > 1 => {
                let together = keys.drain(..).collect();
                keys.push(together);
            }
            _ => {}
        }
        Ok(true)
    }
}
