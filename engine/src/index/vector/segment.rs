//! Writes and reads a segment: a file that holds rows, then their codes, and then their ids.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tantivy::directory::error::OpenReadError;
use tantivy::directory::{Directory, FileHandle, OwnedBytes, TerminatingWrite};

use super::codes::{self, Encoder};
use super::ids::{self, Ids, WORD_BYTES};
use super::manifest::Listing;
use super::row::{self, Shape};
use crate::storage::header::random;
use crate::{Error, Result};

/// The centre of a segment is the mean of about this many of its rows.
const CENTRE_ROWS: usize = 1024;
const BUFFER_BYTES: usize = 64 << 10;

/// Why an index could not be read.
pub(super) enum Fault {
    /// The segment with this name is missing or damaged, so its vectors are lost.
    Lost(u64),
    /// This may pass, so it is no reason to give up any vector.
    Other(Error),
}

impl<E: Into<Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Other(error.into())
    }
}

/// Returns `None` for an error that means that a file is missing or damaged.
pub(super) fn unless_lost<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use ErrorKind::{InvalidData, NotFound, UnexpectedEof};
    match outcome {
        Err(error) if matches!(error.kind(), NotFound | InvalidData | UnexpectedEof) => Ok(None),
        other => other.map(Some),
    }
}

pub(super) fn io_error(error: OpenReadError) -> io::Error {
    match error {
        OpenReadError::IoError { io_error, .. } => Arc::try_unwrap(io_error)
            .unwrap_or_else(|shared| io::Error::new(shared.kind(), shared.to_string())),
        _ => ErrorKind::NotFound.into(),
    }
}

pub(super) fn file_name(name: u64) -> PathBuf {
    format!("{name:016x}.segment").into()
}

pub(super) struct Segment {
    pub name: u64,
    pub shape: Shape,
    pub ids: Ids,
    file: Arc<dyn FileHandle>,
    /// The codes are read and verified when they are first scanned.
    codes: OnceLock<OwnedBytes>,
    codes_range: Range<usize>,
    codes_checksum: u32,
}

impl Segment {
    /// Opens a segment, and reads only its ids.
    pub fn open(directory: &dyn Directory, listing: &Listing, shape: Shape) -> Result<Self, Fault> {
        let (name, lost) = (listing.name, || Fault::Lost(listing.name));
        let file = directory.get_file_handle(&file_name(name)).map_err(io_error);
        let file = unless_lost(file)?.ok_or_else(lost)?;
        let start = listing.rows * shape.row_bytes();
        let end = start + codes::total_bytes(shape.width(), listing.rows);
        if file.len() != end + listing.words * WORD_BYTES {
            return Err(lost());
        }
        let ids = unless_lost(file.read_bytes(end..file.len()))?;
        let ids = ids.filter(|bytes| crc32fast::hash(bytes) == listing.ids_checksum);
        let ids = ids.and_then(|bytes| Ids::decode(&bytes, listing.rows)).ok_or_else(lost)?;
        let (codes_range, codes_checksum) = (start..end, listing.codes_checksum);
        Ok(Self { name, shape, ids, file, codes: OnceLock::new(), codes_range, codes_checksum })
    }

    fn read(&self, range: Range<usize>) -> Result<OwnedBytes, Fault> {
        unless_lost(self.file.read_bytes(range))?.ok_or(Fault::Lost(self.name))
    }

    pub fn codes(&self) -> Result<&[u8], Fault> {
        if let Some(codes) = self.codes.get() {
            return Ok(codes);
        }
        let codes = self.read(self.codes_range.clone())?;
        if crc32fast::hash(&codes) != self.codes_checksum {
            return Err(Fault::Lost(self.name));
        }
        Ok(self.codes.get_or_init(|| codes))
    }

    /// Reads and verifies the row of `id`, which is at `position`.
    pub fn row(&self, id: u64, position: usize) -> Result<OwnedBytes, Fault> {
        let size = self.shape.row_bytes();
        self.verified(id, self.read(position * size..(position + 1) * size)?)
    }

    fn verified(&self, id: u64, row: OwnedBytes) -> Result<OwnedBytes, Fault> {
        if row::is_intact(id, &row) { Ok(row) } else { Err(Fault::Lost(self.name)) }
    }

    pub fn verify(&self) -> Result<(), Fault> {
        let mut rows = Rows::new(self);
        self.ids.iter().enumerate().try_for_each(|(at, id)| rows.get(id, at).map(drop))?;
        self.codes().map(drop)
    }
}

/// Reads the rows of a segment ahead, for a caller that takes them in order.
pub(super) struct Rows<'s> {
    segment: &'s Segment,
    start: usize,
    buffer: OwnedBytes,
}

impl<'s> Rows<'s> {
    pub fn new(segment: &'s Segment) -> Self {
        Self { segment, start: 0, buffer: OwnedBytes::empty() }
    }

    pub fn get(&mut self, id: u64, position: usize) -> Result<OwnedBytes, Fault> {
        let size = self.segment.shape.row_bytes();
        let start = position * size;
        if start < self.start || start + size > self.start + self.buffer.len() {
            let end = self.segment.codes_range.start.min(start + BUFFER_BYTES);
            (self.start, self.buffer) = (start, self.segment.read(start..end)?);
        }
        let within = start - self.start;
        self.segment.verified(id, self.buffer.slice(within..within + size))
    }
}

/// Writes a segment with these ids, which must be in order and at least one. `row_at` gives the row
/// at a position. Only the codes are held in memory.
pub(super) fn write(
    directory: &dyn Directory,
    shape: Shape,
    ids: &[u64],
    row_at: &mut dyn FnMut(usize) -> Result<OwnedBytes, Fault>,
) -> Result<Listing, Fault> {
    let (mut point, mut centre) = (vec![0.0; shape.width()], vec![0.0; shape.width()]);
    let sample = (0..ids.len()).step_by(ids.len().div_ceil(CENTRE_ROWS));
    let share = (sample.len() as f32).recip();
    for position in sample {
        row::decode(&row_at(position)?, &mut point);
        centre.iter_mut().zip(&point).for_each(|(sum, number)| *sum += number * share);
    }
    let (name, mut encoder) = (random(), Encoder::new(centre, ids.len()));
    let file = directory.open_write(&file_name(name));
    let mut file = file.map_err(|error| Error::Io(error.to_string().into()))?;
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, &mut file);
    for position in 0..ids.len() {
        let row = row_at(position)?;
        let error = row::decode(&row, &mut point);
        encoder.push(&point, error);
        output.write_all(&row)?;
    }
    let (codes, words) = (encoder.finish(), ids::encode(ids));
    output.write_all(&codes)?;
    output.write_all(&words)?;
    output.into_inner().map_err(io::IntoInnerError::into_error)?;
    file.terminate()?;
    Ok(Listing {
        name,
        dimensions: shape.dimensions,
        rows: ids.len(),
        words: words.len() / WORD_BYTES,
        first_id: ids[0],
        last_id: ids[ids.len() - 1],
        codes_checksum: crc32fast::hash(&codes),
        ids_checksum: crc32fast::hash(&words),
        deleted: Vec::new(),
    })
}
