//! A block: the records of 64 consecutive ids, with one column for each field.
//!
//! A block is read without decoding it, so loading one is a single copy. A number takes only the
//! bytes in which it differs from the others in its column, so a scan of one property touches
//! little memory.

use std::sync::Arc;

use crate::layout::codec::{self, Cell};
use crate::storage::bytes::padded;
use crate::{Error, Name, Result};

pub(crate) const ROWS: u64 = 64;

/// Says what a column holds: the labels, or one property.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Field(pub u32);

impl Field {
    pub const LABELS: Self = Self(0);

    #[inline]
    pub fn of(key: Name) -> Self {
        Self(key.0.saturating_add(1))
    }

    pub fn key(self) -> Option<Name> {
        self.0.checked_sub(1).map(Name)
    }
}

/// A cell that is to be written to a block, with its place.
#[derive(Clone, Copy)]
pub(crate) struct NewCell<'c> {
    pub field: Field,
    pub row: u8,
    pub cell: Cell<'c>,
}

const INTS: u8 = 0;
const FLOATS: u8 = 1;
const LONGS: u8 = 2;
/// In a column of this form, the numbers say where each cell's bytes end. Those bytes follow the
/// numbers.
const MIXED: u8 = 3;

const HEADER_BYTES: usize = 23;
/// These zeros follow a block in memory, so that any number can be loaded as a whole word.
const PADDING: [u8; 8] = [0; 8];

/// Describes one column. Each number is stored in `width` bytes. To decode it, shift those left by
/// `shift` and add `least`.
#[derive(Clone, Copy)]
struct ColumnHeader {
    /// This has a bit set for each row that has a cell.
    present: u64,
    least: u64,
    /// The column starts this many bytes after the end of the headers.
    start: u32,
    form: u8,
    width: u8,
    shift: u8,
}

impl ColumnHeader {
    #[inline(always)]
    fn read(bytes: &[u8; HEADER_BYTES]) -> Self {
        let word = |at: usize| u64::from_le_bytes(std::array::from_fn(|i| bytes[at + i]));
        let start = u32::from_le_bytes(std::array::from_fn(|i| bytes[16 + i]));
        let (form, width, shift) = (bytes[20], bytes[21], bytes[22]);
        Self { present: word(0), least: word(8), start, form, width, shift }
    }

    fn write(self, out: &mut Vec<u8>) {
        out.extend(self.present.to_le_bytes());
        out.extend(self.least.to_le_bytes());
        out.extend(self.start.to_le_bytes());
        out.extend([self.form, self.width, self.shift]);
    }
}

#[cold]
fn malformed() -> Error {
    Error::damaged("a block of records is malformed")
}

/// A column's header, and the block's bytes from the start of that column on.
#[derive(Clone, Copy)]
pub(super) struct Column<'b>(ColumnHeader, &'b [u8]);

impl<'b> Column<'b> {
    #[inline(always)]
    fn number(self, at: usize) -> u64 {
        let Self(ColumnHeader { least, width, shift, .. }, bytes) = self;
        let word = bytes.get(at * usize::from(width)..).and_then(<[u8]>::first_chunk);
        let mask = u64::MAX.unbounded_shr(64u32.wrapping_sub(8 * u32::from(width)));
        let distance = u64::from_le_bytes(*word.unwrap_or(&PADDING)) & mask;
        least.wrapping_add(distance.wrapping_shl(shift.into()))
    }

    #[inline(always)]
    pub fn get(self, row: u64) -> Result<Option<Cell<'b>>> {
        if self.0.present >> row & 1 == 0 {
            return Ok(None);
        }
        let below = (1 << row) - 1;
        // Counting bits is slow unless the build targets a processor with an instruction for it, so
        // the common case avoids counting.
        let is_dense = self.0.present & below == below;
        let at = if is_dense { row as u32 } else { (self.0.present & below).count_ones() };
        self.nth(at as usize).map(Some)
    }

    #[inline(always)]
    fn nth(self, at: usize) -> Result<Cell<'b>> {
        let number = self.number(at);
        Ok(match self.0.form {
            INTS => Cell::Int(number as i64),
            FLOATS => Cell::Float(number),
            LONGS => Cell::Long(number),
            _ => {
                let start = at.checked_sub(1).map_or(0, |before| self.number(before));
                let cells = self.1.get(self.numbers_bytes()..).unwrap_or_default();
                codec::cell(cells.get(start as usize..number as usize).ok_or_else(malformed)?)?
            }
        })
    }

    /// Loads the bytes in which a row's number is likely to lie.
    #[inline(always)]
    pub fn touch(self, row: u64) -> u8 {
        self.1.get(row as usize * usize::from(self.0.width)).copied().unwrap_or(0)
    }

    fn is_valid(self) -> bool {
        self.0.form <= MIXED
            && self.0.width <= 8
            && self.numbers_bytes() + PADDING.len() <= self.1.len()
    }

    fn numbers_bytes(self) -> usize {
        self.0.present.count_ones() as usize * usize::from(self.0.width)
    }
}

/// The stored bytes are the number of columns, their fields in order, a header for each, and then
/// the columns. `bytes` omits the leading number.
#[derive(Clone)]
pub(crate) struct Block {
    bytes: Arc<[u8]>,
    count: usize,
}

impl Block {
    /// Validates and copies a stored block. Empty input gives a block with no records.
    pub fn new(stored: &[u8]) -> Result<Self> {
        let stored = if stored.is_empty() { &[0; 4] } else { stored };
        let (count, rest) = stored.split_first_chunk().ok_or_else(malformed)?;
        let count = u32::from_le_bytes(*count) as usize;
        if count.saturating_mul(4 + HEADER_BYTES) > rest.len() {
            return Err(malformed());
        }
        let block = Self { bytes: padded(rest), count };
        if block.columns().all(|(_, column)| column.is_valid()) {
            Ok(block)
        } else {
            Err(malformed())
        }
    }

    pub fn size(&self) -> usize {
        size_of::<Self>() + self.bytes.len()
    }

    #[inline(always)]
    fn fields(&self) -> &[[u8; 4]] {
        self.bytes[..4 * self.count].as_chunks().0
    }

    #[inline(always)]
    fn column(&self, at: usize) -> Column<'_> {
        let (headers, columns) = self.bytes[4 * self.count..].split_at(HEADER_BYTES * self.count);
        let header = ColumnHeader::read(&headers.as_chunks().0[at]);
        Column(header, columns.get(header.start as usize..).unwrap_or_default())
    }

    fn columns(&self) -> impl Iterator<Item = (Field, Column<'_>)> {
        let fields = self.fields().iter().enumerate();
        fields.map(|(at, field)| (Field(u32::from_le_bytes(*field)), self.column(at)))
    }

    /// Loads the bytes in which [`Self::find`] begins to search.
    #[inline(always)]
    pub fn touch(&self) -> u8 {
        let byte = |at: usize| self.bytes.get(at).copied().unwrap_or(0);
        byte(0) ^ byte(64) ^ byte(128)
    }

    #[inline(always)]
    pub fn get(&self, row: u64, field: Field) -> Result<Option<Cell<'_>>> {
        match self.find(field) {
            Some(column) => column.get(row),
            None => Ok(None),
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, field: Field) -> Option<Column<'_>> {
        let (fields, number) = (self.fields(), |field: &[u8; 4]| u32::from_le_bytes(*field));
        // For a few fields a linear search is faster, because the processor predicts its branches
        // and need not wait for memory.
        let at = match fields.len() {
            ..=32 => fields.iter().position(|other| number(other) == field.0),
            _ => fields.binary_search_by_key(&field.0, number).ok(),
        };
        Some(self.column(at?))
    }

    /// Visits a row's cells in order of field.
    pub fn visit<'b>(&'b self, row: u64, mut visit: impl FnMut(Field, Cell<'b>)) -> Result<()> {
        for (field, column) in self.columns() {
            column.get(row)?.into_iter().for_each(|cell| visit(field, cell));
        }
        Ok(())
    }

    /// Returns the stored bytes of this block after the rows in the bit set `replaced` are cleared
    /// and given the cells in `new`. `new` must be sorted by field and then by row. The result is
    /// empty if no cell is left.
    pub fn rewritten(&self, replaced: u64, mut new: &[NewCell]) -> Result<Vec<u8>> {
        let mut out = Writer { columns: Vec::with_capacity(self.bytes.len()), ..Writer::default() };
        let (mut old, mut cells) = (self.columns().peekable(), Vec::with_capacity(ROWS as usize));
        loop {
            let next = [old.peek().map(|(field, _)| *field), new.first().map(|first| first.field)];
            let Some(field) = next.into_iter().flatten().min() else { return Ok(out.finish()) };
            let column = old.next_if(|(other, _)| *other == field).map(|(_, column)| column);
            let fresh;
            (fresh, new) = new.split_at(new.iter().take_while(|new| new.field == field).count());
            let added = fresh.iter().fold(0, |rows, new| rows | 1 << new.row);
            if let Some(column) = column
                && column.0.present & replaced == added
                && fresh.iter().all(|new| column.get(new.row.into()).ok() == Some(Some(new.cell)))
            {
                out.copy(field, column)?;
                continue;
            }
            let had = column.map_or(0, |column| column.0.present);
            let (mut rows, mut fresh, mut at) = (had | added, fresh.iter(), 0);
            cells.clear();
            while rows != 0 {
                let bit = 1 << rows.trailing_zeros();
                if added & bit != 0 {
                    cells.extend(fresh.next().map(|new| new.cell));
                } else if let Some(column) = column.filter(|_| replaced & bit == 0) {
                    cells.push(column.nth(at)?);
                }
                (at, rows) = (at + usize::from(had & bit != 0), rows ^ bit);
            }
            out.add(field, had & !replaced | added, &cells);
        }
    }
}

/// Builds the three parts of a block: the fields, the headers and the columns.
#[derive(Default)]
struct Writer {
    fields: Vec<u8>,
    headers: Vec<u8>,
    columns: Vec<u8>,
    // These two buffers are reused from one column to the next.
    numbers: Vec<u64>,
    cells: Vec<u8>,
}

impl Writer {
    fn start(&mut self, field: Field, header: ColumnHeader) {
        self.fields.extend(field.0.to_le_bytes());
        ColumnHeader { start: self.columns.len() as u32, ..header }.write(&mut self.headers);
    }

    fn copy(&mut self, field: Field, column: Column) -> Result<()> {
        let last = (column.0.present.count_ones() as usize).saturating_sub(1);
        let cells = if column.0.form == MIXED { column.number(last) as usize } else { 0 };
        let bytes = column.1.get(..column.numbers_bytes().saturating_add(cells));
        self.start(field, column.0);
        self.columns.extend_from_slice(bytes.ok_or_else(malformed)?);
        Ok(())
    }

    fn add(&mut self, field: Field, present: u64, cells: &[Cell]) {
        let split = |cell: &Cell| match *cell {
            Cell::Int(int) => (INTS, int as u64),
            Cell::Float(bits) => (FLOATS, bits),
            Cell::Long(number) => (LONGS, number),
            Cell::Other(_) => (MIXED, 0),
        };
        let Some((first, _)) = cells.first().map(split) else { return };
        let form = if cells.iter().all(|cell| split(cell).0 == first) { first } else { MIXED };
        self.numbers.clear();
        self.cells.clear();
        self.numbers.extend(cells.iter().map(|cell| match form {
            MIXED => {
                codec::put_cell(*cell, &mut self.cells);
                self.cells.len() as u64
            }
            _ => split(cell).1,
        }));
        let least = self.numbers.iter().map(|number| *number as i64).min().unwrap_or(0) as u64;
        let differing = self.numbers.iter().fold(0, |bits, n| bits | n.wrapping_sub(least));
        let shift = (differing.trailing_zeros() % u64::BITS) as u8;
        let width = (u64::BITS - (differing >> shift).leading_zeros()).div_ceil(8) as u8;
        self.start(field, ColumnHeader { present, least, start: 0, form, width, shift });
        for number in &self.numbers {
            self.columns.extend((number.wrapping_sub(least) >> shift).to_le_bytes());
            self.columns.truncate(self.columns.len() - (8 - usize::from(width)));
        }
        self.columns.extend_from_slice(&self.cells);
    }

    fn finish(self) -> Vec<u8> {
        match (self.fields.len() / 4) as u32 {
            0 => Vec::new(),
            count => {
                [&count.to_le_bytes()[..], &self.fields, &self.headers, &self.columns].concat()
            }
        }
    }
}
