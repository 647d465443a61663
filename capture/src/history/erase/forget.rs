//! Removes evidence and everything that was derived from it, so that only its times remain in
//! the store.

use std::collections::BTreeSet;
use std::sync::Arc;

use chronicle_engine::{Graph, NodeId, Snapshot, Value, WriteTx};
use rustc_hash::FxHashSet;

use super::forgotten_times::ForgottenTimes;
use super::selection::{Forgotten, Matches, Selection};
use crate::history::edits::{patches, replies};
use crate::history::fold::Fold;
use crate::history::fold::sessions;
use crate::history::fold::shard::ShardKey;
use crate::history::schema::{Evidence, Names, estimates, learned};
use crate::history::{History, Result, documents};

/// The number of shards that one fold removes evidence from. A larger number takes more memory,
/// because a fold holds its shards there. A smaller one takes more time, because each fold reads
/// the rest of the history again.
pub(super) const SHARDS_PER_FOLD: usize = 512;

/// Paths of screenshots, relative to the home folder.
pub(crate) type Images = FxHashSet<Arc<str>>;

impl History {
    /// Returns what forgetting the selection would remove, without removing it.
    pub fn preview(&self, selection: &Selection) -> Result<Forgotten> {
        Ok(selection.find(&self.store.snapshot()?)?.summary)
    }

    /// Removes the selection from every read, in one transaction. Its bytes stay in the store's
    /// files until [`Store::finish_erasure`](chronicle_engine::Store::finish_erasure) has run.
    ///
    /// `delete` receives the screenshots that must be deleted. It runs first, while no other process
    /// can write. If it ran last, a crash could leave screenshots of evidence that no command can
    /// find any more.
    pub(crate) fn forget(
        &self,
        selection: &Selection,
        delete: impl FnOnce(&Images) -> Result<()>,
    ) -> Result<Forgotten> {
        self.transact(|tx| {
            let found = selection.find(tx)?;
            let times = ForgottenTimes::of(tx, selection, &found)?;
            delete(&found.images)?;
            for (of, key) in &found.properties {
                tx.set_properties(*of, &[(*key, Value::Null)])?;
            }
            let gone = found.evidence.iter().flat_map(|(_, nodes)| nodes);
            let gone: BTreeSet<NodeId> = gone.copied().map(NodeId).collect();
            let held = gone.iter().filter_map(|node| documents::of(tx, *node).transpose());
            let held = held.collect::<Result<_>>()?;
            documents::read_again(tx, self.rules(), held, &gone)?;
            remove(tx, &found)?;
            patches::forget(tx, &gone, &found.summary.sessions, selection.everywhere())?;
            let has_matched = tx.has_changes();
            replies::end_epoch(tx)?;
            times.save(tx)?;
            // No search can tell whether the text is among what has expired or been deleted.
            if has_matched || (selection.matching.is_some() && tx.has_leftovers()) {
                tx.request_erasure();
            }
            Ok(found.summary)
        })
    }

    /// Passes the screenshots of all frames to `act`, while no other process can write.
    pub(crate) fn with_images(&self, act: impl FnOnce(&Images) -> Result<()>) -> Result<()> {
        self.transact(|tx| act(&images(tx)?.into_iter().map(|(_, path)| path).collect()))
    }
}

/// Returns each frame that has a screenshot, with the screenshot's path. It reads every frame, but
/// none of their text.
pub(crate) fn images(graph: &Snapshot) -> Result<Vec<(NodeId, Arc<str>)>> {
    let (names, mut frames, mut images) = (Names::of(graph)?, Vec::new(), Vec::new());
    graph.scan(
        Some(names.evidence[Evidence::Frame as usize]),
        NodeId(0),
        usize::MAX,
        &mut frames,
    )?;
    for frame in frames {
        if let Value::Str(path) = graph.property(frame.into(), names.image)? {
            images.push((frame, path));
        }
    }
    Ok(images)
}

pub(super) fn remove(tx: &mut WriteTx, found: &Matches) -> Result<()> {
    for shards in found.evidence.chunks(SHARDS_PER_FOLD) {
        let mut fold = erasing(tx)?;
        shards.iter().try_for_each(|(key, nodes)| fold.remove_evidence(*key, nodes))?;
        fold.finish()?;
    }
    let mut fold = erasing(tx)?;
    for session in &found.summary.sessions {
        sessions::remove(fold.tx, *session)?;
        fold.meta.running_sessions.retain(|running| running != session);
    }
    for session in &found.labels {
        sessions::remove_label(fold.tx, &fold.names, *session)?;
    }
    fold.remove_edits(|edit| found.edits.contains(&edit.id))?;
    fold.stale.extend(found.entities.iter().cloned());
    fold.finish().map(drop)
}

pub(super) fn erasing(tx: &mut WriteTx) -> Result<Fold<'_>> {
    let mut fold = Fold::new(tx)?;
    fold.erasing = true;
    Ok(fold)
}

impl Fold<'_> {
    fn remove_evidence(&mut self, key: ShardKey, nodes: &FxHashSet<u64>) -> Result<()> {
        let shard = self.shard(key)?;
        let gone: Vec<_> = shard.extract_if(.., |seen| nodes.contains(&seen.node)).collect();
        let mut learned_ids = FxHashSet::default();
        for entry in &gone {
            self.tx.detach(NodeId(entry.node))?;
            self.tx.delete_node(NodeId(entry.node))?;
            if let Some(frame_facts) = &entry.facts.frame {
                estimates::unmark(self.tx, entry.start, entry.node)?;
                let learned = entry
                    .facts
                    .app
                    .iter()
                    .chain(&frame_facts.site)
                    .chain([&frame_facts.window_or_page]);
                learned_ids.extend(learned.map(|entity| &*entity.id).chain([learned::DESKTOP]));
            }
        }
        // The learned boilerplate and screens hold hashes of lines, with which someone could
        // confirm a guess at a forgotten line. They are deleted, and are soon learned again.
        learned_ids.into_iter().try_for_each(|id| learned::forget(self.tx, id))
    }
}
