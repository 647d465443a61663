//! Adds rows to an index, deletes them, and merges its segments.
//!
//! New rows become a segment at once. Eight segments of about one size are merged into one, until a
//! segment is half full. So a row is written about six times at most, an index has a few dozen small
//! segments at most, and erasing a row writes one segment of bounded size again.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::MutexGuard;

use tantivy::directory::{Directory, OwnedBytes};

use super::files::{MANIFEST, VectorIndexes, read_manifest};
use super::manifest::{Listing, Manifest};
use super::row::{self, Shape, id_of};
use super::segment::{self, Fault, Rows, Segment};
use super::source::Source;
use crate::index::outbox;
use crate::index::text::WriteLock;
use crate::storage::cache::lock;
use crate::{Entity, Result};

/// The rows of a segment take at most this many bytes.
const SEGMENT_BYTES: usize = if cfg!(test) { 64 << 10 } else { 16 << 20 };
const MERGE_FACTOR: usize = 8;
/// A segment is written again once more than one in this many of its rows are deleted.
const ROWS_PER_DELETION: usize = 8;

pub(super) struct Writer<'w> {
    indexes: &'w VectorIndexes,
    source: Source<'w>,
    directory: Box<dyn Directory>,
    pub manifest: Manifest,
    committed: Option<Manifest>,
    /// The segments that have left the manifest since the last commit.
    replaced: Vec<u64>,
    /// The rows that are in no segment yet, by their dimensions and then their ids.
    pending: BTreeMap<usize, BTreeMap<u64, OwnedBytes>>,
    pending_bytes: usize,
    _writing: MutexGuard<'w, ()>,
}

impl<'w> Writer<'w> {
    /// Starts from nothing if the manifest is missing, damaged or out of step with the outbox.
    /// `writing` must have been taken before the transaction began.
    pub fn new(
        indexes: &'w VectorIndexes,
        source: Source<'w>,
        (file_lock, writing): (&WriteLock, MutexGuard<'w, ()>),
    ) -> Result<Self> {
        let Source { tx, index, .. } = source;
        let directory = indexes.directory_to_write(index, file_lock)?;
        let committed = read_manifest(&*directory, index)?;
        let entries = outbox::start(tx, index)..=outbox::end(tx, index);
        let empty = Manifest { entry: *entries.end(), is_complete: false, segments: Vec::new() };
        let manifest = committed.clone().filter(|it| entries.contains(&it.entry)).unwrap_or(empty);
        let mut writer = Self {
            indexes,
            source,
            directory,
            manifest,
            committed,
            replaced: Vec::new(),
            pending: BTreeMap::new(),
            pending_bytes: 0,
            _writing: writing,
        };
        lock(&indexes.lost).iter().for_each(|name| writer.lose(*name));
        Ok(writer)
    }

    fn shape(&self, dimensions: usize) -> Shape {
        Shape::new(self.source.options, dimensions)
    }

    fn open(&self, listing: &Listing) -> Result<Segment, Fault> {
        Segment::open(&*self.directory, listing, self.shape(listing.dimensions))
    }

    fn unlist(&mut self, names: &[u64]) {
        let unlisted = self.manifest.segments.extract_if(.., |it| names.contains(&it.name));
        self.replaced.extend(unlisted.map(|listing| listing.name));
    }

    /// Gives up the vectors of a segment.
    pub fn lose(&mut self, name: u64) {
        if self.manifest.segments.iter().any(|listing| listing.name == name) {
            self.manifest.is_complete = false;
            self.unlist(&[name]);
        }
    }

    /// Gives up the segment that `outcome` found damaged, if any.
    fn settle(&mut self, outcome: Result<(), Fault>) -> Result<()> {
        match outcome {
            Ok(()) => {}
            Err(Fault::Lost(name)) => self.lose(name),
            Err(Fault::Other(error)) => return Err(error),
        }
        Ok(())
    }

    /// Opens each segment that is `wanted`, and gives up those that turn out to be damaged.
    pub fn visit(
        &mut self,
        wanted: impl Fn(&Listing) -> bool,
        mut visit: impl FnMut(&mut Listing, &Segment) -> Result<(), Fault>,
    ) -> Result<()> {
        for at in (0..self.manifest.segments.len()).rev() {
            if wanted(&self.manifest.segments[at]) {
                let segment = self.open(&self.manifest.segments[at]);
                let outcome = segment.and_then(|it| visit(&mut self.manifest.segments[at], &it));
                self.settle(outcome)?;
            }
        }
        Ok(())
    }

    /// Marks the rows of some sorted ids as deleted.
    pub fn delete(&mut self, ids: &[u64]) -> Result<()> {
        self.visit(
            |listing| !listing.within(ids).is_empty(),
            |listing, segment| {
                let ids = listing.within(ids).iter();
                listing.deleted.extend(ids.filter_map(|id| segment.ids.position(*id)));
                listing.deleted.sort_unstable();
                listing.deleted.dedup();
                Ok(())
            },
        )
    }

    /// Adds the vector of an entity that has no row. Returns true if it wrote segments to make room.
    pub fn add(&mut self, of: Entity, vector: &[f64]) -> Result<bool> {
        let row = row::encode(of, vector, self.source.options.similarity);
        let is_full = self.pending_bytes + row.len() > SEGMENT_BYTES;
        if is_full {
            self.flush()?;
        }
        self.pending_bytes += row.len();
        self.pending.entry(vector.len()).or_default().insert(id_of(of), OwnedBytes::new(row));
        Ok(is_full)
    }

    /// Writes the added rows as segments.
    pub fn flush(&mut self) -> Result<()> {
        self.pending_bytes = 0;
        for (dimensions, rows) in std::mem::take(&mut self.pending) {
            let (ids, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
            let (shape, row_at) = (self.shape(dimensions), &mut |at: usize| Ok(rows[at].clone()));
            let written = segment::write(&*self.directory, shape, &ids, row_at);
            let outcome = written.map(|listing| self.manifest.segments.push(listing));
            self.settle(outcome)?;
        }
        Ok(())
    }

    /// Does the merges that are due.
    pub fn merge(&mut self) -> Result<()> {
        while let Some(names) = self.next_merge() {
            self.rewrite(&names)?;
        }
        Ok(())
    }

    fn next_merge(&self) -> Option<Vec<u64>> {
        let mut tiers = BTreeMap::<_, (usize, Vec<u64>)>::new();
        for listing in &self.manifest.segments {
            if listing.deleted.len() * ROWS_PER_DELETION > listing.rows {
                return Some(vec![listing.name]);
            }
            let bytes = listing.live_rows() * self.shape(listing.dimensions).row_bytes();
            if bytes < SEGMENT_BYTES / 2 {
                let tier = (listing.dimensions, listing.live_rows().checked_ilog(MERGE_FACTOR));
                let (total, names) = tiers.entry(tier).or_default();
                *total += bytes;
                names.push(listing.name);
                if names.len() == MERGE_FACTOR || *total >= SEGMENT_BYTES / 2 {
                    return Some(std::mem::take(names));
                }
            }
        }
        None
    }

    /// Replaces segments of the same dimensions with one that holds their live rows.
    pub fn rewrite(&mut self, names: &[u64]) -> Result<()> {
        let outcome = self.merged(names).map(|merged| {
            self.unlist(names);
            self.manifest.segments.extend(merged);
        });
        self.settle(outcome)
    }

    fn merged(&self, names: &[u64]) -> Result<Option<Listing>, Fault> {
        let (mut segments, mut places) = (Vec::new(), Vec::new());
        for listing in self.manifest.segments.iter().filter(|it| names.contains(&it.name)) {
            let segment = self.open(listing)?;
            let live = segment.ids.iter().enumerate().filter(|(at, _)| listing.is_live(*at));
            places.extend(live.map(|(position, id)| (id, segments.len(), position)));
            segments.push(segment);
        }
        places.sort_unstable();
        places.dedup_by_key(|(id, ..)| *id);
        let Some(first) = segments.first().filter(|_| !places.is_empty()) else { return Ok(None) };
        let ids: Vec<u64> = places.iter().map(|(id, ..)| *id).collect();
        let mut inputs: Vec<Rows> = segments.iter().map(Rows::new).collect();
        let mut row_at = |at: usize| {
            let (id, input, position) = places[at];
            inputs[input].get(id, position)
        };
        segment::write(&*self.directory, first.shape, &ids, &mut row_at).map(Some)
    }

    /// Deletes the files that the manifest in memory does not list. Until that is committed, readers
    /// take the vectors in them to be lost.
    pub fn delete_unused_files(&mut self) -> Result<()> {
        let replaced = std::mem::take(&mut self.replaced);
        self.indexes.delete_unused_files(self.source.index, &self.manifest, &replaced)
    }

    /// Makes the segments that have been written part of the index, durably.
    pub fn commit(&mut self) -> Result<()> {
        if self.committed.as_ref() != Some(&self.manifest) {
            self.directory.sync_directory()?;
            let bytes = self.manifest.encode(self.source.index);
            self.directory.atomic_write(Path::new(MANIFEST), &bytes)?;
            self.directory.sync_directory()?;
            self.committed = Some(self.manifest.clone());
        }
        self.delete_unused_files()
    }

    pub fn sync(&self) -> Result<()> {
        Ok(self.directory.sync_directory()?)
    }
}
