//! Brings an index up to date with its outbox, and adds the vectors that a host supplies.

use rustc_hash::FxHashSet;

use super::files::VectorIndexes;
use super::row::id_of;
use super::source::Source;
use super::waiting::Waiting;
use super::writer::Writer;
use crate::index::outbox;
use crate::index::source::Transactions;
use crate::index::text::{Rewrite, WriteLock};
use crate::storage::cache::lock;
use crate::{Entity, Error, Index, Result};

/// An index catches up once its outbox has this many entries. A search reads the property of each.
pub(crate) const OUTBOX_LIMIT: u64 = 128;

impl VectorIndexes {
    /// Brings an index up to date, and returns the last outbox entry that it covers.
    ///
    /// Supplied vectors cannot be made again here. So a rebuild verifies them instead, and gives up
    /// only the segments that are damaged.
    pub fn catch_up(
        &self,
        store: &dyn Transactions,
        index: &Index,
        rewrite: Rewrite,
        file_lock: &WriteLock,
    ) -> Result<u64> {
        let (writing, tx) = (lock(&self.writing), store.begin_read()?);
        if !tx.catalog.indexes().contains(index) {
            return Ok(0);
        }
        let source = Source::new(&tx, &index.name)?;
        let mut writer = Writer::new(self, source, (file_lock, writing))?;
        if matches!(rewrite, Rewrite::Finished | Rewrite::Everything) {
            if source.is_supplied() || !writer.manifest.is_complete {
                writer.visit(|_| true, |_, segment| segment.verify())?;
            } else {
                names(&writer, false).into_iter().for_each(|name| writer.lose(name));
            }
        }
        apply_outbox(&mut writer, source)?;
        if rewrite == Rewrite::Deletions {
            erase(&mut writer)?;
        } else {
            writer.merge()?;
            fill(&mut writer, source)?;
            writer.commit()?;
        }
        Ok(writer.manifest.entry)
    }

    /// Stores each vector whose node still has the values that it was made from, and returns how
    /// many those are.
    pub fn add(
        &self,
        store: &dyn Transactions,
        name: &str,
        batch: &[(Waiting, Vec<f32>)],
        file_lock: &WriteLock,
    ) -> Result<usize> {
        // An erasure needs the lock too. It therefore either finds these rows, or has deleted their
        // nodes before this transaction begins.
        let (writing, tx) = (lock(&self.writing), store.begin_read()?);
        let (source, mut current) = (Source::supplied(&tx, name)?, Vec::new());
        let widened = |vector: &[f32]| vector.iter().copied().map(f64::from).collect::<Vec<_>>();
        for (waiting, vector) in batch.iter().filter(|(it, _)| it.index == source.index.id) {
            if let Some(fault) = source.options.fault_of(&widened(vector)) {
                return Err(Error::Unstorable(fault.into()));
            }
            let node = Entity::Node(waiting.node);
            if source.covers(node)? && source.values(node)? == waiting.values {
                current.push((waiting.node, vector));
            }
        }
        if current.is_empty() {
            return Ok(0);
        }
        current.sort_by_key(|(node, _)| *node);
        current.dedup_by_key(|(node, _)| *node);
        let mut writer = Writer::new(self, source, (file_lock, writing))?;
        apply_outbox(&mut writer, source)?;
        writer.delete(&current.iter().map(|(node, _)| node.0).collect::<Vec<_>>())?;
        for (node, vector) in &current {
            writer.add((*node).into(), &widened(vector))?;
        }
        writer.flush()?;
        writer.merge()?;
        writer.commit().map(|()| current.len())
    }
}

fn names(writer: &Writer, only_with_deletions: bool) -> Vec<u64> {
    let listings = writer.manifest.segments.iter();
    listings
        .filter(|it| !(only_with_deletions && it.deleted.is_empty()))
        .map(|it| it.name)
        .collect()
}

fn apply_outbox(writer: &mut Writer, source: Source) -> Result<()> {
    let changed = outbox::entities_after(source.tx, source.index, writer.manifest.entry)?;
    writer.delete(&changed.iter().copied().map(id_of).collect::<Vec<_>>())?;
    for entity in changed.into_iter().filter(|_| !source.is_supplied()) {
        if let Some(vector) = source.property(entity)? {
            writer.add(entity, &vector)?;
        }
    }
    writer.manifest.entry = outbox::end(source.tx, source.index);
    writer.flush()
}

/// Adds the properties that have no row. It commits after each segment, so any process can continue
/// a build that is cut short.
fn fill(writer: &mut Writer, source: Source) -> Result<()> {
    if source.is_supplied() || writer.manifest.is_complete {
        return Ok(());
    }
    let mut present = FxHashSet::default();
    writer.visit(
        |_| true,
        |listing, segment| {
            let live = segment.ids.iter().enumerate().filter(|(at, _)| listing.is_live(*at));
            present.extend(live.map(|(_, id)| id));
            Ok(())
        },
    )?;
    for entity in source.covered()?.into_iter().filter(|it| !present.contains(&id_of(*it))) {
        if let Some(vector) = source.property(entity)?
            && writer.add(entity, &vector)?
        {
            writer.commit()?;
        }
    }
    writer.flush()?;
    writer.manifest.is_complete = true;
    writer.merge()
}

/// Writes each segment that has deleted rows again, with a new centre. A segment for which that
/// fails, as on a full disk, is deleted.
fn erase(writer: &mut Writer) -> Result<()> {
    for name in names(writer, true) {
        if writer.rewrite(&[name]).is_err() {
            writer.lose(name);
            writer.delete_unused_files()?;
        }
    }
    writer.commit()?;
    writer.sync()
}
