//! Keeps the changes to the graph that do not come from evidence.
//!
//! This file implements the edit log. The log holds corrections such as merges and renames. Every
//! fold applies them, so a build never undoes them. `changes` accepts or refuses what a user's
//! query writes. `patches` checks and applies what a model proposes, and `replies` caches the
//! replies of models.

pub(super) mod changes;
pub(super) mod patches;
pub(super) mod replies;

use std::fmt;
use std::sync::Arc;

use chronicle_engine::{Snapshot, WriteTx};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::Fold;
use super::fold::aggregate::Id;
use super::schema::rows::{each, v1};
use super::schema::table::Table;
use super::views::lookup::{normalize_id, only_entity};
use super::{Error, History, Result};
use crate::extract::Label;
use crate::privacy::Masked;
use patches::AddedEvidence;

const EDITS: Table<Vec<v1::Edit>> = Table::new("edits");

const MAX_NAME_CHARS: usize = 200;

/// A graph edit, which is one correction in the edit log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edit {
    pub id: u64,
    pub ts: Timestamp,
    pub op: Op,
}

/// The operation that a graph edit performs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op {
    Merge {
        from: Arc<str>,
        into: Arc<str>,
    },
    Rename {
        id: Arc<str>,
        name: Arc<str>,
    },
    /// Undoes an automatic merge.
    Separate {
        id: Arc<str>,
    },
    /// Keeps an entity out of the graph. Its evidence stays.
    Drop {
        id: Arc<str>,
    },
    /// Gives an entity another label, and therefore the new id `into`. That id need not occur in
    /// any evidence.
    Retype {
        id: Arc<str>,
        into: Arc<str>,
        name: Arc<str>,
    },
    /// Adds an entity that extraction missed to the given evidence.
    Add {
        id: Arc<str>,
        name: Arc<str>,
        evidence: AddedEvidence,
    },
}

impl Op {
    pub(super) fn ids(&self) -> impl Iterator<Item = &Id> {
        let (first, second) = match self {
            Op::Merge { from, into } | Op::Retype { id: from, into, .. } => (from, Some(into)),
            Op::Rename { id, .. } | Op::Separate { id } | Op::Drop { id } | Op::Add { id, .. } => {
                (id, None)
            }
        };
        std::iter::once(first).chain(second)
    }

    /// Makes the operation refer to `new` wherever it referred to `old`.
    pub(super) fn redirect(&mut self, old: &Id, new: &Id) {
        let ids = match self {
            Op::Merge { from, into } => vec![from, into],
            Op::Rename { id, .. } | Op::Drop { id } | Op::Retype { id, .. } => vec![id],
            Op::Separate { .. } | Op::Add { .. } => vec![],
        };
        ids.into_iter().filter(|id| *id == old).for_each(|id| *id = new.clone());
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.op {
            Op::Merge { from, into } => write!(f, "merge {from} into {into}"),
            Op::Rename { id, name } => write!(f, "rename {id} to \"{name}\""),
            Op::Separate { id } => write!(f, "keep {id} apart"),
            Op::Drop { id } => write!(f, "drop {id}"),
            Op::Retype { id, into, .. } => write!(f, "turn {id} into {into}"),
            Op::Add { id, .. } => write!(f, "add {id}"),
        }
    }
}

/// Returns the graph edits that are in force, oldest first.
pub fn edits(graph: &Snapshot) -> Result<Vec<Edit>> {
    Ok(each(EDITS.get(graph, [])?.unwrap_or_default()))
}

/// The edit log, indexed for the lookups that the fold makes.
#[derive(Default)]
pub(super) struct Log {
    edits: Vec<Edit>,
    changed: bool,
    named: FxHashSet<Id>,
    /// Maps an id to the id that it was merged or retyped into, or to `None` if it was dropped.
    targets: FxHashMap<Id, Option<Id>>,
    renamed: FxHashMap<Id, Id>,
    /// The ids that a model introduced, by adding or retyping an entity.
    from_model: FxHashSet<Id>,
}

impl Log {
    pub fn load(graph: &Snapshot) -> Result<Log> {
        Ok(Log::new(edits(graph)?, false))
    }

    fn new(edits: Vec<Edit>, changed: bool) -> Log {
        let mut log = Log { changed, ..Log::default() };
        for Edit { op, .. } in &edits {
            log.named.extend(op.ids().cloned());
            match op.clone() {
                Op::Merge { from, into } => _ = log.targets.insert(from, Some(into)),
                Op::Drop { id } => _ = log.targets.insert(id, None),
                Op::Rename { id, name } => _ = log.renamed.insert(id, name),
                Op::Separate { .. } => {}
                Op::Add { id, .. } => _ = log.from_model.insert(id),
                Op::Retype { id, into, name } => {
                    log.targets.insert(id, Some(into.clone()));
                    log.renamed.insert(into.clone(), name);
                    log.from_model.insert(into);
                }
            }
        }
        Log { edits, ..log }
    }

    pub fn replace(&mut self, edits: Vec<Edit>) {
        *self = Log::new(edits, true);
    }

    pub fn save(&self, tx: &mut WriteTx) -> Result<()> {
        if self.changed { EDITS.put(tx, [], &each(self.edits.iter().cloned())) } else { Ok(()) }
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// Whether an edit names this id. Such an id is never merged into another automatically.
    pub fn names(&self, id: &Id) -> bool {
        self.named.contains(id)
    }

    pub fn is_from_model(&self, id: &Id) -> bool {
        self.from_model.contains(id)
    }

    pub fn name(&self, id: &Id) -> Option<&Id> {
        self.renamed.get(id)
    }

    pub fn merged(&self) -> impl Iterator<Item = &Id> {
        self.targets.iter().filter(|(_, target)| target.is_some()).map(|(id, _)| id)
    }

    /// Follows the edits from `id` to the id that it ends up as, or returns `None` if it was
    /// dropped. The edits contain no cycle, because the target of a merge is always a node that
    /// exists.
    pub fn apply(&self, mut id: Id) -> Option<Id> {
        for _ in 0..self.targets.len() {
            let Some(target) = self.targets.get(&id) else { break };
            id = target.clone()?;
        }
        Some(id)
    }
}

impl History {
    /// Merges the entity `from` into the entity `into`. Either may be given as a short id.
    pub fn merge(&self, from: &str, into: &str) -> Result<Edit> {
        self.write(|fold| {
            let (from, into) = (only_entity(fold.tx, from)?, only_entity(fold.tx, into)?);
            if from == into {
                return Err(Error::Refused(format!("both of these are {into} already")));
            }
            let label = |id: &Id| Label::of(id).map(|(label, _)| label);
            if let Some(label) = [label(&from), label(&into)]
                .into_iter()
                .flatten()
                .find(|label| matches!(label, Label::Screen | Label::Task))
            {
                return Err(Error::Refused(format!(
                    "a {} cannot be merged: it is made anew from its frames",
                    label.as_str()
                )));
            }
            fold.edit(Op::Merge { from, into })
        })
    }

    /// Gives an entity another name. Its id does not change.
    pub fn rename(&self, id: &str, name: &Masked) -> Result<Edit> {
        self.write(|fold| {
            let id = only_entity(fold.tx, id)?;
            fold.rename(id, name)
        })
    }

    /// Undoes an edit, which is given by its number or by the id of the entity that it merged,
    /// retyped or dropped. Returns the edit that was undone. To undo an automatic merge, it adds
    /// and returns a new edit that keeps the two entities apart.
    pub fn undo(&self, edit: &str) -> Result<Edit> {
        self.write(|fold| {
            let (number, id) =
                (edit.trim().trim_start_matches('#').parse().ok(), normalize_id(edit));
            let meant = |edit: &&Edit| match &edit.op {
                _ if Some(edit.id) == number => true,
                Op::Merge { from: gone, .. } | Op::Drop { id: gone } => *gone == id,
                Op::Retype { id: gone, .. } => *gone == id,
                _ => false,
            };
            if let Some(undone) = fold.resolver.log.edits().iter().find(meant).cloned() {
                fold.undo_patch(undone.id)?;
                fold.remove_edits(|edit| edit.id == undone.id)?;
                return Ok(undone);
            }
            match fold.resolver.resolve(fold.tx, &id)? {
                Some(target) if target != id => fold.edit(Op::Separate { id }),
                _ => Err(Error::NoEdit(edit.to_owned())),
            }
        })
    }
}

impl Fold<'_> {
    pub fn rename(&mut self, id: Id, name: &str) -> Result<Edit> {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            return Err(Error::Refused(format!(
                "the name of {id} must be text of 1 to {MAX_NAME_CHARS} characters"
            )));
        }
        self.edit(Op::Rename { id, name: name.into() })
    }

    pub fn edit(&mut self, op: Op) -> Result<Edit> {
        self.invalidate(&op)?;
        self.meta.last_edit += 1;
        let edit = Edit { id: self.meta.last_edit, ts: Timestamp::now(), op };
        let edits = self.resolver.log.edits().iter().chain([&edit]).cloned().collect();
        self.resolver.set_edits(self.tx, edits)?;
        Ok(edit)
    }

    pub fn remove_edits(&mut self, goes: impl Fn(&Edit) -> bool) -> Result<()> {
        let edits = self.resolver.log.edits().iter().cloned();
        let (gone, kept): (Vec<_>, Vec<_>) = edits.partition(goes);
        gone.iter().try_for_each(|edit| self.invalidate(&edit.op))?;
        if gone.is_empty() { Ok(()) } else { self.resolver.set_edits(self.tx, kept) }
    }

    /// Marks everything that an edit affects, so that it is folded again.
    fn invalidate(&mut self, op: &Op) -> Result<()> {
        self.stale.extend(op.ids().cloned());
        match op {
            Op::Add { evidence, .. } => {
                evidence.shards().try_for_each(|it| self.shard(it).map(drop))
            }
            _ => Ok(()),
        }
    }
}
