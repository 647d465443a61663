//! Reads the rows of a CSV file as people save it, in any Unicode encoding, with any line ending,
//! and with blank rows anywhere. `LOAD CSV` and the bulk loader both read through here.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use csv::{ByteRecord, StringRecord};

use crate::{Error, ErrorKind, Result};

/// This marker row is appended to the file's text. The CSV parser silently closes an open quote at
/// the end of its input. Finding the marker inside a cell is therefore the only sign that a stray
/// quote has consumed the rows after it.
const END: &str = "\n\u{4}\n";

const BUFFER_BYTES: usize = 1 << 16;

/// Files that start with these bytes are gzip and ZIP archives. A workbook is the latter.
const ARCHIVES: [&[u8]; 2] = [b"\x1f\x8b", b"PK\x03\x04"];

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub separator: u8,
    pub quote: u8,
}

impl Dialect {
    pub fn parser(self) -> csv::ReaderBuilder {
        let mut parser = csv::ReaderBuilder::new();
        parser.delimiter(self.separator).quote(self.quote).has_headers(false).flexible(true);
        parser
    }
}

/// Returns the byte of a separator or a quote.
pub(crate) fn mark(what: &str, character: char) -> Result<u8> {
    if character.is_ascii() && !matches!(character, '\r' | '\n') {
        return Ok(character as u8);
    }
    let message = format!("{what} must be an ASCII character within a line, not {character:?}");
    Err(Error::new(ErrorKind::ArgumentError, message))
}

/// Keeps the text that the parser has been given since about the start of the current row.
struct Recent {
    text: Box<dyn Read + Send>,
    bytes: Vec<u8>,
    /// The offset of `bytes` in the text.
    offset: u64,
    /// The offset before which no byte is needed any more.
    needed_from: u64,
    most_row_bytes: usize,
}

impl Read for Recent {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..(self.needed_from - self.offset) as usize);
        self.offset = self.needed_from;
        if self.bytes.len() > self.most_row_bytes {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let length = self.text.read(into)?;
        self.bytes.extend_from_slice(&into[..length]);
        Ok(length)
    }
}

pub(crate) struct CsvReader<'p> {
    path: &'p Path,
    dialect: Dialect,
    parser: csv::Reader<Recent>,
    /// This is `None` before the first row.
    row: Option<StringRecord>,
}

impl<'p> CsvReader<'p> {
    /// Opens a file. A row that is longer than about `most_row_bytes` is an error.
    pub fn open(path: &'p Path, dialect: Dialect, most_row_bytes: usize) -> Result<Self> {
        let text = Box::new(decode(path)?.chain(END.as_bytes()));
        let recent = Recent { text, bytes: Vec::new(), offset: 0, needed_from: 0, most_row_bytes };
        let parser = dialect.parser().buffer_capacity(BUFFER_BYTES).from_reader(recent);
        Ok(Self { path, dialect, parser, row: None })
    }

    /// Returns the next row, which may be blank.
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        let mut bytes = self.row.take().map(StringRecord::into_byte_record).unwrap_or_default();
        let (path, at) = (self.path, self.parser.position().byte());
        self.parser.get_mut().needed_from = at;
        let found = self.parser.read_byte_record(&mut bytes).map_err(|why| match why.kind() {
            csv::ErrorKind::Io(why) if why.kind() == io::ErrorKind::OutOfMemory => {
                let message = error(path, at, "the row is too long for the memory limit");
                Error::new(ErrorKind::LimitExceeded, message.message())
                    .with_hint("look for a quote that never closes")
            }
            _ => invalid(path, why),
        })?;
        if !found {
            return Ok(None);
        }
        if bytes.as_slice().ends_with(END.as_bytes()) {
            return Err(error(path, at, "a quote opens here and never closes"));
        }
        let recent = self.parser.get_ref();
        let end = self.parser.position().byte();
        let raw = &recent.bytes[(at - recent.offset) as usize..(end - recent.offset) as usize];
        let bytes = with_backslash_quotes(raw, self.dialect).unwrap_or(bytes);
        let row = StringRecord::from_byte_record(bytes)
            .map_err(|_| error(path, at, "the text is not UTF-8; save the file as CSV UTF-8"))?;
        Ok(Some(Record { cells: self.row.insert(row), at, raw, dialect: self.dialect }))
    }
}

/// Neo4j and MySQL write a quote inside quotes as `\"`. If a row has one where a cell cannot end,
/// it is not standard CSV, and this reads it again in their way.
fn with_backslash_quotes(raw: &[u8], dialect: Dialect) -> Option<ByteRecord> {
    let Dialect { separator, quote } = dialect;
    let is_escape = |at: usize| raw.get(at + 1) == Some(&quote);
    let ends_cell = |next: &u8| [separator, quote, b'\r', b'\n'].contains(next);
    memchr::memchr_iter(b'\\', raw)
        .find(|at| is_escape(*at) && !raw.get(at + 2).is_none_or(ends_cell))?;
    let (mut doubled, mut is_quoted, mut previous) = (raw.to_vec(), false, separator);
    for (at, byte) in raw.iter().enumerate() {
        if is_quoted && *byte == b'\\' && is_escape(at) {
            doubled[at] = quote;
        }
        if doubled[at] == quote && (is_quoted || ends_cell(&previous)) {
            is_quoted = !is_quoted;
        }
        previous = doubled[at];
    }
    dialect.parser().from_reader(&doubled[..]).into_byte_records().next()?.ok()
}

pub(crate) struct Record<'r> {
    pub cells: &'r StringRecord,
    /// The offset in the decoded text at which the previous row ends.
    pub at: u64,
    /// The text from `at` to the end of this row.
    pub raw: &'r [u8],
    dialect: Dialect,
}

impl Record<'_> {
    pub fn is_blank(&self) -> bool {
        let text = self.cells.as_slice();
        text.trim().is_empty() || text == END.trim()
    }

    /// Whether this is the `sep=;` line with which a file tells Excel its separator.
    pub fn is_separator_line(&self) -> bool {
        self.at == 0 && self.cells.as_slice().trim_end_matches([',', ';', '\t', '|']) == "sep="
    }

    /// Returns, for each cell, whether it is written in quotes. The list is empty if the row has no
    /// cell that is written `""`, which is the only case in which that matters.
    pub fn quoted_cells(&self) -> Vec<bool> {
        let Dialect { separator, quote } = self.dialect;
        if !self.cells.iter().any(str::is_empty) || !self.raw.contains(&quote) {
            return Vec::new();
        }
        let (mut quoted, mut starts_cell, mut is_inside) = (Vec::new(), true, false);
        for byte in self.raw.iter().skip_while(|byte| matches!(byte, b'\r' | b'\n')) {
            if starts_cell {
                quoted.push(*byte == quote);
            }
            is_inside ^= *byte == quote && quoted.last() == Some(&true);
            starts_cell = *byte == separator && !is_inside;
        }
        quoted
    }
}

/// Counts lines, whichever of LF, CR and CRLF ends them. The CSV parser's own count sees only line
/// feeds, and leaves out the blank lines before a row.
#[derive(Default)]
pub(crate) struct Lines {
    ended: u64,
    previous: u8,
}

impl Lines {
    /// Passes over the text of a row, and returns the line on which its first cell starts.
    pub fn pass(&mut self, raw: &[u8]) -> u64 {
        let blank = raw.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        raw[..blank].iter().for_each(|byte| self.add(*byte));
        let line = self.ended + 1;
        raw[blank..].iter().for_each(|byte| self.add(*byte));
        line
    }

    fn add(&mut self, byte: u8) {
        self.ended += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
        self.previous = byte;
    }
}

/// Returns an error that names the file and the line of the row that starts at byte `at`. It reads
/// the file again to find the line.
pub(crate) fn error(path: &Path, at: u64, why: impl Display) -> Error {
    let mut lines = Lines::default();
    let text = decode(path).into_iter().flat_map(|text| BufReader::new(text).bytes());
    let before = (0..).zip(text.map_while(io::Result::ok));
    before
        .take_while(|(offset, byte)| *offset < at || matches!(byte, b'\r' | b'\n'))
        .for_each(|(_, byte)| lines.add(byte));
    let line = lines.ended + 1;
    Error::new(ErrorKind::ArgumentError, format!("{}, line {line}: {why}", path.display()))
}

/// Opens the file as UTF-8 text, without its byte-order mark.
pub(crate) fn decode(path: &Path) -> Result<impl Read + Send + use<>> {
    let failed = |why: io::Error| invalid(path, why);
    // Opening a pipe or a device could wait for ever.
    if !path.metadata().map_err(failed)?.is_file() {
        return Err(invalid(path, "not a regular file"));
    }
    let mut file = BufReader::new(File::open(path).map_err(failed)?);
    let start = io::BufRead::fill_buf(&mut file).map_err(failed)?;
    if ARCHIVES.iter().any(|magic| start.starts_with(magic)) {
        return Err(invalid(
            path,
            "this is an archive or a workbook; unpack it, or save it as CSV",
        ));
    }
    chronicle_engine::encoding::decode(file).map_err(failed)
}

pub(crate) fn invalid(path: &Path, why: impl Display) -> Error {
    Error::new(ErrorKind::ArgumentError, format!("{}: {why}", path.display()))
}
