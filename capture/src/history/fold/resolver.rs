//! Tracks every id that extraction has produced: the shards in which it occurs, and the node that
//! it resolves to.
//!
//! The edit log takes precedence over the automatic merges of [`aliases`]. Those merges happen
//! within an *alias group*, which is a set of ids that could refer to the same thing. Rows are
//! cached for the length of one transaction.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet};

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::{FxHashMap, FxHashSet};

use super::aggregate::{Aliases, Id};
use super::log::{Edit, Log, Op};
use super::shard::{ShardEntry, ShardKey};
use super::totals::NodeTotals;
use crate::extract::Certainty;
use crate::extract::aliases::{self, Candidate};
use crate::history::Result;
use crate::history::schema::rows::{each, v1};
use crate::history::schema::side_table::SideTable;

const ENTRIES: SideTable<v1::Entry> = SideTable::new("ids");
const ALIAS_GROUPS: SideTable<Vec<v1::Candidate>> = SideTable::new("families");

/// The data that is stored for one id.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The shards in which the id occurs, in order, each with the id's highest certainty there.
    pub shards: Vec<(ShardKey, Certainty)>,
    /// Only an id that resolves to itself has a node and totals.
    pub node: Option<u64>,
    pub total: NodeTotals,
}

impl Entry {
    pub fn shards(&self) -> impl ExactSizeIterator<Item = ShardKey> + '_ {
        self.shards.iter().map(|(key, _)| *key)
    }

    pub fn certainty(&self) -> Option<Certainty> {
        self.shards.iter().map(|(_, certainty)| *certainty).max()
    }
}

#[derive(Default)]
pub struct Resolver {
    pub log: Log,
    entries: FxHashMap<Id, Entry>,
    groups: FxHashMap<String, Vec<Candidate>>,
    resolved: FxHashMap<Id, Option<Id>>,
    changed_entries: BTreeSet<Id>,
    changed_groups: BTreeSet<String>,
    /// Maps ids to what they resolved to before this transaction changed their group or their
    /// edits.
    previous_targets: BTreeMap<Id, Option<Id>>,
    /// Retyping an entity gives it a new id. When this transaction undoes a retyping, this maps the
    /// new id back to the original one, so that what the user added moves to the original node.
    reverted: FxHashMap<Id, Id>,
}

/// Returns the ids in these shard entries, each with its highest certainty.
fn ids(shard_entries: &[ShardEntry]) -> FxHashMap<&Id, Certainty> {
    let mut ids = FxHashMap::default();
    for shard_entry in shard_entries {
        shard_entry.map(|entity| {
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

    /// Returns every id. It reads the whole table.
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

    fn load_group(&mut self, graph: &Snapshot, key: String) -> Result<&mut Vec<Candidate>> {
        Ok(match self.groups.entry(key) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                let candidates = ALIAS_GROUPS.get(graph, slot.key())?.unwrap_or_default();
                slot.insert(each(candidates))
            }
        })
    }

    /// Returns `id` and the ids that could be merged with it automatically.
    pub fn relatives(&mut self, graph: &Snapshot, id: &Id) -> Result<Vec<Id>> {
        let mut relatives = vec![id.clone()];
        if let Some(key) = aliases::group_key(id) {
            relatives.extend(
                self.load_group(graph, key)?
                    .iter()
                    .map(|candidate| candidate.id.clone())
                    .filter(|other| other != id),
            );
        }
        Ok(relatives)
    }

    /// Returns the id of the node that `id` resolves to, or `None` if the entity was dropped or is
    /// only an unconfirmed guess.
    pub fn resolve(&mut self, graph: &Snapshot, id: &Id) -> Result<Option<Id>> {
        if let Some(known) = self.resolved.get(id) {
            return Ok(known.clone());
        }
        let automatic = match aliases::group_key(id).filter(|_| !self.log.names(id)) {
            None => Some(id.clone()),
            Some(key) => {
                let group = self.load_group(graph, key)?;
                let candidate = group.binary_search_by(|candidate| candidate.id.cmp(id)).ok();
                candidate.and_then(|at| aliases::resolve(&group[at], group)).cloned()
            }
        };
        let resolved = automatic.and_then(|id| self.log.apply(id));
        self.resolved.insert(id.clone(), resolved.clone());
        Ok(resolved)
    }

    /// Returns the id of the node that replaces a node that is being removed, if there is one.
    pub fn successor(&mut self, graph: &Snapshot, id: &Id) -> Result<Option<Id>> {
        let successor = self.reverted.get(id).unwrap_or(id).clone();
        Ok(self.resolve(graph, &successor)?.filter(|successor| successor != id))
    }

    /// Resolves each id in `shard_entries` and adds the result to `aliases`.
    pub fn resolve_all(
        &mut self,
        graph: &Snapshot,
        shard_entries: &[ShardEntry],
        aliases: &mut Aliases,
    ) -> Result<()> {
        for id in ids(shard_entries).into_keys() {
            if !aliases.contains_key(id) {
                aliases.extend(self.resolve(graph, id)?.map(|target| (id.clone(), target)));
            }
        }
        Ok(())
    }

    /// Returns the ids that resolve to one of `nodes`.
    pub fn candidates(&mut self, graph: &Snapshot, nodes: &BTreeSet<Id>) -> Result<FxHashSet<Id>> {
        let (mut candidates, mut groups) = (FxHashSet::default(), FxHashSet::default());
        let merged: Vec<Id> = self.log.merged().cloned().collect();
        for id in nodes.iter().chain(&merged) {
            // The id of a retyped entity is not listed in its group, so each id is also checked by
            // itself.
            let is_seen = aliases::group_key(id).is_some_and(|group| !groups.insert(group));
            for relative in if is_seen { vec![id.clone()] } else { self.relatives(graph, id)? } {
                if self.resolve(graph, &relative)?.is_some_and(|target| nodes.contains(&target)) {
                    candidates.insert(relative);
                }
            }
        }
        Ok(candidates)
    }

    /// Updates each id's [`Entry`] for shards that have changed from their old to their new
    /// contents. Returns the ids that no longer occur in any shard.
    pub fn register<'s>(
        &mut self,
        graph: &Snapshot,
        shards: impl Iterator<Item = (ShardKey, &'s [ShardEntry], &'s [ShardEntry])>,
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
            if let Some(key) = aliases::group_key(&id).filter(|_| now != was) {
                if self.changed_groups.insert(key.clone()) {
                    let candidates: Vec<Id> = self
                        .load_group(graph, key.clone())?
                        .iter()
                        .map(|candidate| candidate.id.clone())
                        .collect();
                    self.note_previous_targets(graph, candidates)?;
                }
                moves.push((key, id.clone(), now));
            }
            gone.extend(now.is_none().then_some(id));
        }
        // Edits that name a vanished id are removed, because they would otherwise preserve the name
        // of something that was forgotten.
        let is_gone = |id: &Id| gone.binary_search(id).is_ok();
        let stays = |edit: &&Edit| !edit.op.ids().any(is_gone);
        while !gone.is_empty() && !self.log.edits().iter().all(|edit| stays(&edit)) {
            self.set_edits(graph, self.log.edits().iter().filter(stays).cloned().collect())?;
        }
        for (key, id, certainty) in moves {
            let group = self.load_group(graph, key)?;
            let at = group.partition_point(|candidate| candidate.id < id);
            let end = at + usize::from(group.get(at).is_some_and(|candidate| candidate.id == id));
            group.splice(at..end, certainty.map(|certainty| Candidate { id, certainty }));
        }
        self.resolved.clear();
        Ok(gone)
    }

    /// Replaces the edit log. If a retyping is removed and its new id occurs in no shard, other
    /// edits of the new id are redirected to the original id.
    pub fn set_edits(&mut self, graph: &Snapshot, mut edits: Vec<Edit>) -> Result<()> {
        let numbers = |edits: &[Edit]| edits.iter().map(|edit| edit.id).collect::<BTreeSet<_>>();
        let changed = &numbers(&edits) ^ &numbers(self.log.edits());
        let all = edits.iter().chain(self.log.edits());
        let named: Vec<Id> = all
            .filter(|edit| changed.contains(&edit.id))
            .flat_map(|edit| edit.op.ids())
            .cloned()
            .collect();
        self.note_previous_targets(graph, named)?;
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

    fn note_previous_targets(&mut self, graph: &Snapshot, ids: Vec<Id>) -> Result<()> {
        for id in ids {
            let target = self.resolve(graph, &id)?;
            self.previous_targets.entry(id).or_insert(target);
        }
        Ok(())
    }

    /// Returns the nodes that have gained or lost an id in this transaction.
    pub fn regrouped(&mut self, graph: &Snapshot) -> Result<Vec<Id>> {
        let mut nodes = Vec::new();
        for (id, was) in std::mem::take(&mut self.previous_targets) {
            let now = self.resolve(graph, &id)?;
            if now != was {
                nodes.extend(was.into_iter().chain(now));
            }
        }
        Ok(nodes)
    }

    /// Forgets what has changed, so that a resolver that is never saved can take further changes.
    pub fn settle(&mut self) {
        self.changed_entries.clear();
        self.changed_groups.clear();
        self.resolved = FxHashMap::default();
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
        for (key, group) in
            self.changed_groups.iter().filter_map(|key| self.groups.get_key_value(key))
        {
            if group.is_empty() {
                ALIAS_GROUPS.remove(tx, key)?
            } else {
                ALIAS_GROUPS.put(tx, key, &each(group.iter().cloned()))?
            }
        }
        self.log.save(tx)
    }
}
