//! Makes the changes to the graph that do not come from evidence.
//!
//! This file adds corrections such as merges and renames to the [edit log](super::fold::log), and
//! undoes them. `changes` accepts or refuses what a user's query writes. `patches` checks what a
//! model proposes, and `replies` caches the replies of models.
//!
//! May use: `views`, `fold`, `schema`, `error`, `pattern`.

pub(super) mod changes;
pub(super) mod patches;
pub(super) mod replies;

use jiff::Timestamp;

use super::fold::Fold;
use super::fold::aggregate::Id;
use super::fold::log::{Edit, Op};
use super::views::lookup::{normalize_id, only_entity};
use super::{Error, History, Result};
use crate::extract::Label;
use crate::privacy::Masked;

const MAX_NAME_CHARS: usize = 200;

impl History {
    /// Merges the entity `from` into the entity `into`. Either may be given as a short id.
    pub fn merge(&self, from: &str, into: &str) -> Result<Edit> {
        self.write(|fold| {
            let (from, into) = (only_entity(fold.tx, from)?, only_entity(fold.tx, into)?);
            if from == into {
                return Err(Error::Refused("these two are already the same entity".into()));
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
                "a name must be text of 1 to {MAX_NAME_CHARS} characters"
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
        if gone.is_empty() {
            return Ok(());
        }
        self.tx.note_leftovers();
        self.resolver.set_edits(self.tx, kept)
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
