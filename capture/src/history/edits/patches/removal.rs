//! Removes patches. The user can undo one or reset all of them, and forgetting removes those that
//! may derive from the forgotten evidence.

use std::collections::BTreeSet;

use chronicle_engine::{NodeId, WriteTx};
use rustc_hash::FxHashSet;

use crate::history::fold::Fold;
use crate::history::fold::patches::{BATCHES, PATCHES, Patch, Row, numbered};
use crate::history::schema::rows::v1::Run as PatchBatch;
use crate::history::{History, Pattern, Result};

impl History {
    /// Undoes a patch, and keeps the same patch from being accepted again. Returns `None` if no
    /// patch in force has this number.
    pub fn undo_patch(&self, number: u64) -> Result<Option<Patch>> {
        self.write(|fold| fold.undo_patch(number))
    }

    /// Removes the patches that were made for one session, or all patches. Returns how many of them
    /// had not been undone.
    pub fn reset_patches(&self, session: Option<u64>) -> Result<usize> {
        self.write(|fold| {
            let mut batches = numbered(&BATCHES, fold.tx)?;
            batches.retain(|(_, batch)| session.is_none() || batch.session == session);
            fold.remove_batches(&batches)
        })
    }
}

impl Fold<'_> {
    pub(in crate::history) fn undo_patch(&mut self, number: u64) -> Result<Option<Patch>> {
        let Some(mut row) = Row::load(self.tx, number)?.filter(|row| !row.undone) else {
            return Ok(None);
        };
        row.undone = true;
        row.save(self.tx, number)?;
        self.changed_claims.extend(row.ids);
        self.remove_edits(|edit| edit.id == number)?;
        Ok(Some(row.patch))
    }

    fn remove_batches(&mut self, batches: &[(u64, PatchBatch)]) -> Result<usize> {
        let numbers: FxHashSet<u64> =
            batches.iter().flat_map(|(_, batch)| &batch.patches).copied().collect();
        let mut held = 0;
        for &number in &numbers {
            let Some(row) = Row::load(self.tx, number)? else { continue };
            self.tx.note_leftovers();
            row.index(self.tx, number, false)?;
            PATCHES.remove(self.tx, number.to_be_bytes())?;
            held += usize::from(!row.undone);
            self.changed_claims.extend(row.ids);
        }
        batches.iter().try_for_each(|(first, _)| BATCHES.remove(self.tx, first.to_be_bytes()))?;
        self.remove_edits(|edit| numbers.contains(&edit.id))?;
        Ok(held)
    }

    /// Clears the quotes that were taken from expired evidence. The relations themselves remain,
    /// like the rest of the graph.
    pub(in crate::history) fn expire_quotes(&mut self, evidence: &[NodeId]) -> Result<()> {
        let evidence: FxHashSet<u64> = evidence.iter().map(|node| node.0).collect();
        for (number, mut row) in Row::all(self.tx)? {
            if let (Patch::AddRelation { quote, .. }, Some(cited)) = (&mut row.patch, row.cited)
                && evidence.contains(&cited.node)
            {
                quote.clear();
                row.save(self.tx, number)?;
                self.changed_claims.extend(row.ids);
            }
        }
        Ok(())
    }

    /// Whether the model was shown anything that has been forgotten, or wrote the forgotten `text`
    /// in one of its patches.
    fn is_tainted(
        &mut self,
        batch: &PatchBatch,
        gone: &FxHashSet<u64>,
        text: Option<&Pattern>,
    ) -> Result<bool> {
        if batch.evidence.iter().any(|node| gone.contains(node)) {
            return Ok(true);
        }
        for id in &batch.ids {
            let occurs = self.resolver.entry(self.tx, id)?.shards().len() > 0;
            if !occurs && !self.resolver.log.is_from_model(id) {
                return Ok(true);
            }
        }
        let Some(text) = text else { return Ok(false) };
        for number in &batch.patches {
            let row = Row::load(self.tx, *number)?;
            if row.is_some_and(|mut row| row.patch.texts().iter().any(|it| text.is_in(it))) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Removes all patches of each reply that may have drawn on the forgotten evidence. That can remove
/// an added entity that the prompt of another reply included, so it repeats until nothing more is
/// affected.
pub fn forget(
    tx: &mut WriteTx,
    evidence: &BTreeSet<NodeId>,
    sessions: &[u64],
    text: Option<&Pattern>,
) -> Result<()> {
    let gone: FxHashSet<u64> = evidence.iter().map(|node| node.0).collect();
    loop {
        let (mut fold, mut tainted) = (Fold::new(tx)?, Vec::new());
        fold.erasing = true;
        for (first, batch) in numbered(&BATCHES, fold.tx)? {
            let is_orphan = batch.session.is_some_and(|id| sessions.contains(&id));
            if is_orphan || fold.is_tainted(&batch, &gone, text)? {
                tainted.push((first, batch));
            }
        }
        if tainted.is_empty() {
            return Ok(());
        }
        fold.remove_batches(&tainted)?;
        fold.finish()?;
    }
}
