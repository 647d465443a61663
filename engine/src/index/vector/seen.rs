//! Works out what one transaction sees of an index: the stored segments, and the entities in which
//! they differ from the transaction's graph.

use tantivy::directory::Directory;

use super::files::{VectorIndexes, read_manifest};
use super::manifest::Listing;
use super::row::id_of;
use super::segment::Fault;
use super::source::Source;
use crate::index::outbox;
use crate::index::source::Transactions;
use crate::storage::cache::lock;
use crate::{Entity, Result};

pub(super) struct Seen<S> {
    pub segments: Vec<(Listing, S)>,
    /// The rows of these are out of date. They are in order of id.
    pub stale: Vec<Entity>,
    /// This is true if each property that is not stale has a row.
    pub is_complete: bool,
    /// This is true if a write to the index would make it more useful.
    pub needs_repair: bool,
}

impl<S> Seen<S> {
    pub fn is_stale(&self, id: u64) -> bool {
        self.stale.binary_search_by_key(&id, |entity| id_of(*entity)).is_ok()
    }
}

impl VectorIndexes {
    /// Reads the manifest, and opens each of its segments with `open`. It leaves out those that are
    /// missing or damaged.
    pub(super) fn seen<S>(
        &self,
        store: &dyn Transactions,
        source: Source,
        open: impl Fn(&dyn Directory, &Listing) -> Result<S, Fault>,
    ) -> Result<Seen<S>> {
        let Source { tx, index, .. } = source;
        let nothing = || Seen {
            segments: Vec::new(),
            stale: Vec::new(),
            is_complete: false,
            needs_repair: !source.is_supplied(),
        };
        let Some(directory) = self.directory(index)? else { return Ok(nothing()) };
        let mut latest = read_manifest(&*directory, index)?;
        let (manifest, opened) = loop {
            let Some(manifest) = latest else { return Ok(nothing()) };
            let (known_lost, mut opened, mut lost) = (lock(&self.lost).clone(), vec![], vec![]);
            for listing in &manifest.segments {
                let is_known_lost = known_lost.contains(&listing.name);
                opened.push(match (!is_known_lost).then(|| open(&*directory, listing)) {
                    Some(Ok(segment)) => Some(segment),
                    Some(Err(Fault::Other(error))) => return Err(error),
                    Some(Err(Fault::Lost(_))) | None => {
                        lost.push(listing.name);
                        None
                    }
                });
            }
            if lost.is_empty() {
                break (manifest, opened);
            }
            // A merge may have replaced the segment since the manifest was read.
            latest = read_manifest(&*directory, index)?;
            if latest.as_ref() == Some(&manifest) {
                lock(&self.lost).extend(lost);
                break (manifest, opened);
            }
        };
        let (as_of, entry) = (outbox::end(tx, index), manifest.entry);
        let stale = if entry < outbox::start(tx, index) {
            return Ok(nothing());
        } else if entry <= as_of {
            Some(outbox::entities_after(tx, index, entry)?)
        } else {
            // The stored index is ahead, so only a later transaction knows what has changed.
            let later = store.begin_read()?;
            if entry > outbox::end(&later, index) {
                return Ok(nothing());
            }
            outbox::entities_between(&later, index, as_of, entry)?
        };
        let is_whole =
            opened.iter().all(Option::is_some) && (manifest.is_complete || source.is_supplied());
        let segments = manifest.segments.into_iter().zip(opened);
        Ok(Seen {
            segments: segments.filter_map(|(listing, opened)| Some((listing, opened?))).collect(),
            is_complete: is_whole && stale.is_some(),
            stale: stale.unwrap_or_default(),
            needs_repair: !is_whole,
        })
    }
}
