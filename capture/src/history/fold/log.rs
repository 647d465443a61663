//! Stores the edit log, which holds corrections such as merges and renames. Every fold applies
//! them, so a build never undoes them.

use std::fmt;
use std::sync::Arc;

use chronicle_engine::{Snapshot, WriteTx};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::aggregate::Id;
use super::shard::ShardKey;
use crate::history::Result;
use crate::history::schema::rows::{each, v1};
use crate::history::schema::side_table::SideTable;

const EDITS: SideTable<Vec<v1::Edit>> = SideTable::new("edits");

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

/// The evidence in which a model found an entity that extraction had missed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddedEvidence(pub(in crate::history) Vec<(ShardKey, u64)>);

impl AddedEvidence {
    pub(in crate::history) fn shards(&self) -> impl Iterator<Item = ShardKey> + '_ {
        self.0.iter().map(|(key, _)| *key)
    }
}

impl Op {
    pub(in crate::history) fn ids(&self) -> impl Iterator<Item = &Id> {
        let (first, second) = match self {
            Op::Merge { from, into } | Op::Retype { id: from, into, .. } => (from, Some(into)),
            Op::Rename { id, .. } | Op::Separate { id } | Op::Drop { id } | Op::Add { id, .. } => {
                (id, None)
            }
        };
        std::iter::once(first).chain(second)
    }

    /// Makes the operation refer to `new` wherever it referred to `old`.
    pub(in crate::history) fn redirect(&mut self, old: &Id, new: &Id) {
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
pub struct Log {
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
