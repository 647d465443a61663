//! Every id that extraction has produced: in which shards it occurs, and which node it stands for.
//!
//! The user's edits decide first and [`aliases`] second. Rows are cached for one transaction.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet};

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::aggregate::{Aliases, Id};
use super::shard::{ShardKey, Sighting};
use super::totals::NodeTotals;
use crate::extract::Certainty;
use crate::extract::aliases::{self, Candidate};
use crate::history::Result;
use crate::history::edits::{Edit, Log, Op};
use crate::history::schema::rows::{each, v1};
use crate::history::schema::table::Table;

const ENTRIES: Table<v1::Entry> = Table::new("ids");
const FAMILIES: Table<Vec<v1::Candidate>> = Table::new("families");

/// What is kept for one id.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Where it occurs, in order, and how surely.
    pub shards: Vec<(ShardKey, Certainty)>,
    /// Only an id that stands for itself has these.
    pub node: Option<u64>,
    pub total: NodeTotals,
}

impl Entry {
    pub fn shards(&self) -> impl ExactSizeIterator<Item = ShardKey> + '_ {
        self.shards.iter().map(|(key, _)| *key)
    }

    fn certainty(&self) -> Option<Certainty> {
        self.shards.iter().map(|(_, certainty)| *certainty).max()
    }
}

#[derive(Default)]
pub struct Resolver {
    pub log: Log,
    entries: FxHashMap<Id, Entry>,
    families: FxHashMap<String, Vec<Candidate>>,
    resolved: FxHashMap<Id, Option<Id>>,
    changed_entries: BTreeSet<Id>,
    changed_families: BTreeSet<String>,
    /// What ids stood for before this transaction changed their family or their edits.
    formerly: BTreeMap<Id, Option<Id>>,
    /// The ids that a retyping gave until this transaction, each with the id that it replaced.
    reverted: FxHashMap<Id, Id>,
}

/// The ids in some sightings, each at its surest.
fn ids(sightings: &[Sighting]) -> FxHashMap<&Id, Certainty> {
    let mut ids = FxHashMap::default();
    for sighting in sightings {
        sighting.map(|entity| {
            let surest = ids.entry(&entity.id).or_insert(entity.certainty);
            *surest = entity.certainty.max(*surest);
        });
    }
    ids
}

impl Resolver {
    pub fn load(graph: &Snapshot) -> Result<Resolver> {
        Ok(Resolver { log: Log::load(graph)?, ..Resolver::default() })
    }

    /// Every id there is. Reads the whole table.
    pub fn all_ids(graph: &Snapshot) -> Result<Vec<Id>> {
        Ok(ENTRIES
            .keys(graph, &[], None)?
            .iter()
            .map(|key| String::from_utf8_lossy(key).into())
            .collect())
    }

    pub fn entry(&mut self, graph: &Snapshot, id: &Id) -> Result<&Entry> {
        self.load_entry(graph, id).map(|entry| &*entry)
    }

    pub fn entry_mut(&mut self, graph: &Snapshot, id: &Id) -> Result<&mut Entry> {
        self.changed_entries.insert(id.clone());
        self.load_entry(graph, id)
    }

    fn load_entry(&mut self, graph: &Snapshot, id: &Id) -> Result<&mut Entry> {
        Ok(match self.entries.entry(id.clone()) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                slot.insert(ENTRIES.get(graph, id.as_bytes())?.map(Entry::from).unwrap_or_default())
            }
        })
    }

    fn load_family(&mut self, graph: &Snapshot, key: String) -> Result<&mut Vec<Candidate>> {
        Ok(match self.families.entry(key) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                let candidates = FAMILIES.get(graph, slot.key())?.unwrap_or_default();
                slot.insert(each(candidates))
            }
        })
    }

    /// `id`, and the ids that could be merged with it automatically.
    pub fn relatives(&mut self, graph: &Snapshot, id: &Id) -> Result<Vec<Id>> {
        let mut relatives = vec![id.clone()];
        if let Some(key) = aliases::family(id) {
            relatives.extend(
                self.load_family(graph, key)?
                    .iter()
                    .map(|candidate| candidate.id.clone())
                    .filter(|other| other != id),
            );
        }
        Ok(relatives)
    }

    /// The id of the node that `id` stands for; none if it was dropped or is only a guess.
    pub fn resolve(&mut self, graph: &Snapshot, id: &Id) -> Result<Option<Id>> {
        if let Some(known) = self.resolved.get(id) {
            return Ok(known.clone());
        }
        let automatic = match aliases::family(id).filter(|_| !self.log.names(id)) {
            None => Some(id.clone()),
            Some(key) => {
                let family = self.load_family(graph, key)?;
                let candidate = family.binary_search_by(|candidate| candidate.id.cmp(id)).ok();
                candidate.and_then(|at| aliases::resolve(&family[at], family)).cloned()
            }
        };
        let resolved = automatic.and_then(|id| self.log.apply(id));
        self.resolved.insert(id.clone(), resolved.clone());
        Ok(resolved)
    }

    /// The node that takes over from one that is going, if any does.
    pub fn successor(&mut self, graph: &Snapshot, id: &Id) -> Result<Option<Id>> {
        let successor = self.reverted.get(id).unwrap_or(id).clone();
        Ok(self.resolve(graph, &successor)?.filter(|successor| successor != id))
    }

    /// What each id in `sightings` stands for, added to `aliases`.
    pub fn resolve_all(
        &mut self,
        graph: &Snapshot,
        sightings: &[Sighting],
        aliases: &mut Aliases,
    ) -> Result<()> {
        for id in ids(sightings).into_keys() {
            if !aliases.contains_key(id) {
                aliases.extend(self.resolve(graph, id)?.map(|target| (id.clone(), target)));
            }
        }
        Ok(())
    }

    /// The ids that stand for one of `nodes`.
    pub fn candidates(&mut self, graph: &Snapshot, nodes: &BTreeSet<Id>) -> Result<FxHashSet<Id>> {
        let (mut candidates, mut families) = (FxHashSet::default(), FxHashSet::default());
        let merged: Vec<Id> = self.log.merged().cloned().collect();
        for id in nodes.iter().chain(&merged) {
            // A retyped entity's id is in no family, so each id is looked at by itself as well.
            let is_seen = aliases::family(id).is_some_and(|family| !families.insert(family));
            for relative in if is_seen { vec![id.clone()] } else { self.relatives(graph, id)? } {
                if self.resolve(graph, &relative)?.is_some_and(|target| nodes.contains(&target)) {
                    candidates.insert(relative);
                }
            }
        }
        Ok(candidates)
    }

    /// Follows the shards from `old` to `new`, and returns the ids that now occur nowhere.
    pub fn register<'s>(
        &mut self,
        graph: &Snapshot,
        shards: impl Iterator<Item = (ShardKey, &'s [Sighting], &'s [Sighting])>,
    ) -> Result<Vec<Id>> {
        let mut were: BTreeMap<Id, Option<Certainty>> = BTreeMap::new();
        for (key, old, new) in shards {
            let (old, new) = (ids(old), ids(new));
            for id in old.keys().chain(new.keys()).filter(|id| old.get(*id) != new.get(*id)) {
                let entry = self.entry_mut(graph, id)?;
                were.entry(Id::clone(id)).or_insert_with(|| entry.certainty());
                let at = entry.shards.partition_point(|(other, _)| *other < key);
                let end =
                    at + usize::from(entry.shards.get(at).is_some_and(|(other, _)| *other == key));
                entry.shards.splice(at..end, new.get(id).map(|certainty| (key, *certainty)));
            }
        }

        let (mut moves, mut gone) = (Vec::new(), Vec::new());
        for (id, was) in were {
            let now = self.entry(graph, &id)?.certainty();
            if let Some(key) = aliases::family(&id).filter(|_| now != was) {
                if self.changed_families.insert(key.clone()) {
                    let candidates: Vec<Id> = self
                        .load_family(graph, key.clone())?
                        .iter()
                        .map(|candidate| candidate.id.clone())
                        .collect();
                    self.remember(graph, candidates)?;
                }
                moves.push((key, id.clone(), now));
            }
            gone.extend(now.is_none().then_some(id));
        }
        // An edit would otherwise keep the name of something forgotten.
        let is_gone = |id: &Id| gone.binary_search(id).is_ok();
        let stays = |edit: &&Edit| !edit.op.ids().any(is_gone);
        while !gone.is_empty() && !self.log.edits().iter().all(|edit| stays(&edit)) {
            self.set_edits(graph, self.log.edits().iter().filter(stays).cloned().collect())?;
        }
        for (key, id, certainty) in moves {
            let family = self.load_family(graph, key)?;
            let at = family.partition_point(|candidate| candidate.id < id);
            let end = at + usize::from(family.get(at).is_some_and(|candidate| candidate.id == id));
            family.splice(at..end, certainty.map(|certainty| Candidate { id, certainty }));
        }
        self.resolved.clear();
        Ok(gone)
    }

    /// Replaces the edit log. Edits of an id that only a removed retyping gave return to the old id.
    pub fn set_edits(&mut self, graph: &Snapshot, mut edits: Vec<Edit>) -> Result<()> {
        let numbers = |edits: &[Edit]| edits.iter().map(|edit| edit.id).collect::<BTreeSet<_>>();
        let changed = &numbers(&edits) ^ &numbers(self.log.edits());
        let all = edits.iter().chain(self.log.edits());
        let named: Vec<Id> = all
            .filter(|edit| changed.contains(&edit.id))
            .flat_map(|edit| edit.op.ids())
            .cloned()
            .collect();
        self.remember(graph, named)?;
        let removed = self.log.edits().iter().rev().filter(|edit| changed.contains(&edit.id));
        for edit in removed.cloned().collect::<Vec<_>>() {
            if let Op::Retype { id, into, .. } = &edit.op
                && self.entry(graph, into)?.shards.is_empty()
            {
                edits.iter_mut().for_each(|edit| edit.op.redirect(into, id));
                self.reverted
                    .values_mut()
                    .filter(|old| *old == into)
                    .for_each(|old| *old = id.clone());
                self.reverted.insert(into.clone(), id.clone());
            }
        }
        self.log.replace(edits);
        self.resolved.clear();
        Ok(())
    }

    fn remember(&mut self, graph: &Snapshot, ids: Vec<Id>) -> Result<()> {
        for id in ids {
            let target = self.resolve(graph, &id)?;
            self.formerly.entry(id).or_insert(target);
        }
        Ok(())
    }

    /// The nodes that have gained or lost an id in this transaction.
    pub fn regrouped(&mut self, graph: &Snapshot) -> Result<Vec<Id>> {
        let mut nodes = Vec::new();
        for (id, was) in std::mem::take(&mut self.formerly) {
            let now = self.resolve(graph, &id)?;
            if now != was {
                nodes.extend(was.into_iter().chain(now));
            }
        }
        Ok(nodes)
    }

    pub fn save(&self, tx: &mut WriteTx) -> Result<()> {
        for (id, entry) in
            self.changed_entries.iter().filter_map(|id| self.entries.get_key_value(id))
        {
            match entry.shards.is_empty() && entry.node.is_none() {
                true => ENTRIES.remove(tx, id.as_bytes())?,
                false => ENTRIES.put(tx, id.as_bytes(), &entry.into())?,
            }
        }
        for (key, family) in
            self.changed_families.iter().filter_map(|key| self.families.get_key_value(key))
        {
            if family.is_empty() {
                FAMILIES.remove(tx, key)?
            } else {
                FAMILIES.put(tx, key, &each(family.iter().cloned()))?
            }
        }
        self.log.save(tx)
    }
}
