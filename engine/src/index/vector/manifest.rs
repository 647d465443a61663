//! The manifest, which lists an index's segments and their deleted rows. Replacing it is the one
//! step that changes an index.

use super::similarity::MAX_DIMENSIONS;
use crate::storage::bytes::{Reader, put_uint};
use crate::{Index, Result};

#[derive(Clone, PartialEq)]
pub(super) struct Manifest {
    /// This is the last outbox entry that the index covers.
    pub entry: u64,
    /// This is false while rows that can be made from the graph may be missing.
    pub is_complete: bool,
    pub segments: Vec<Listing>,
}

/// What the manifest says of one segment.
#[derive(Clone, PartialEq)]
pub(super) struct Listing {
    /// This random number names the file.
    pub name: u64,
    pub dimensions: usize,
    pub rows: usize,
    /// This counts the words of its [ids](super::ids).
    pub words: usize,
    pub first_id: u64,
    pub last_id: u64,
    pub codes_checksum: u32,
    pub ids_checksum: u32,
    /// The positions of the rows that no longer count, in order.
    pub deleted: Vec<usize>,
}

impl Listing {
    pub fn live_rows(&self) -> usize {
        self.rows.saturating_sub(self.deleted.len())
    }

    pub fn is_live(&self, position: usize) -> bool {
        position < self.rows && self.deleted.binary_search(&position).is_err()
    }

    /// Returns those of some sorted ids that lie within the segment's range.
    pub fn within<'i>(&self, ids: &'i [u64]) -> &'i [u64] {
        let ids = &ids[ids.partition_point(|id| *id < self.first_id)..];
        &ids[..ids.partition_point(|id| *id <= self.last_id)]
    }

    fn read(reader: &mut Reader) -> Result<Self> {
        let size = |reader: &mut Reader| reader.uint().map(|number| number as u32 as usize);
        let mut listing = Self {
            name: reader.uint()?,
            dimensions: size(reader)?.clamp(1, MAX_DIMENSIONS),
            rows: size(reader)?,
            words: size(reader)?,
            first_id: reader.uint()?,
            last_id: reader.uint()?,
            codes_checksum: reader.uint()? as u32,
            ids_checksum: reader.uint()? as u32,
            deleted: Vec::new(),
        };
        for _ in 0..reader.uint()? {
            let last = listing.deleted.last().copied().unwrap_or(0);
            listing.deleted.push(last.saturating_add(size(reader)?));
        }
        Ok(listing)
    }

    fn write(&self, out: &mut Vec<u8>) {
        put_uint(out, self.name);
        [self.dimensions, self.rows, self.words].iter().for_each(|it| put_uint(out, *it as u64));
        [self.first_id, self.last_id].iter().for_each(|id| put_uint(out, *id));
        [self.codes_checksum, self.ids_checksum].iter().for_each(|it| put_uint(out, (*it).into()));
        put_uint(out, self.deleted.len() as u64);
        let mut last = 0;
        for position in &self.deleted {
            put_uint(out, (position - std::mem::replace(&mut last, *position)) as u64);
        }
    }
}

impl Manifest {
    pub fn encode(&self, index: &Index) -> Vec<u8> {
        let mut out = Vec::new();
        for number in [index.id.into(), self.entry, self.is_complete.into()] {
            put_uint(&mut out, number);
        }
        self.segments.iter().for_each(|listing| listing.write(&mut out));
        out.extend(crc32fast::hash(&out).to_le_bytes());
        out
    }

    /// Returns `None` if the bytes are damaged, or are those of another index.
    pub fn decode(bytes: &[u8], index: &Index) -> Option<Self> {
        let (bytes, checksum) = bytes.split_last_chunk()?;
        let mut reader = Reader(bytes);
        if crc32fast::hash(bytes).to_le_bytes() != *checksum
            || reader.uint().ok()? != u64::from(index.id)
        {
            return None;
        }
        let (entry, is_complete) = (reader.uint().ok()?, reader.uint().ok()? == 1);
        let mut segments = Vec::new();
        while !reader.is_empty() {
            segments.push(Listing::read(&mut reader).ok()?);
        }
        Some(Self { entry, is_complete, segments })
    }
}
