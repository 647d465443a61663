//! Reads a CSV file as people save it. It accepts any Unicode encoding, the usual separators and
//! line endings, a title above the header, and blank rows anywhere.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use csv::{ByteRecord, StringRecord};

use super::header::{self, Column};
use crate::{Error, ErrorKind, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The header must end within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;

/// The header must be among this many rows.
const HEAD_ROWS: usize = 20;

/// This marker row is appended to the file's text. The CSV parser silently closes an open quote at
/// the end of its input. Finding the marker inside a cell is therefore the only sign that a stray
/// quote has consumed the rows after it.
const END: &str = "\n\u{4}\n";

pub(super) struct CsvFile<'a> {
    pub path: &'a Path,
    pub bytes: u64,
    pub columns: Vec<Column>,
    pub titles: StringRecord,
    separator: u8,
}

impl<'a> CsvFile<'a> {
    /// Reads the header and closes the file again.
    pub fn open(path: &'a Path) -> Result<Self> {
        let failed = |error: io::Error| invalid(path, error);
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(invalid(path, "not a regular file"));
        }
        let mut head = Vec::new();
        decode(path)
            .and_then(|text| text.take(HEAD_BYTES).read_to_end(&mut head))
            .map_err(failed)?;

        // The separator is the one that cuts the header into the most columns.
        let header = |separator: u8| {
            let rows = parser(separator).from_reader(&head[..]).into_byte_records().take(HEAD_ROWS);
            let mut rows = rows.flatten().map(StringRecord::from_byte_record_lossy);
            Some((rows.find(|row| header::is_header(row.iter()))?, separator))
        };
        let found =
            SEPARATORS.into_iter().rev().filter_map(header).max_by_key(|(titles, _)| titles.len());
        let Some((titles, separator)) = found else {
            let hint = "nodes need a header like `id:ID,name,:LABEL`, relationships `:START_ID,:END_ID,:TYPE`";
            return Err(invalid(path, "no header with an :ID or :START_ID column").with_hint(hint));
        };
        let mut file = Self { path, bytes: metadata.len(), columns: Vec::new(), titles, separator };
        file.columns = header::parse(file.titles.iter())
            .map_err(|why| file.error(start(&file.titles), why))?;
        Ok(file)
    }

    pub fn holds_nodes(&self) -> bool {
        self.columns.iter().any(|column| matches!(column, Column::Id { .. }))
    }

    /// Returns whether commas separate the cells. If so, a comma inside a number is more likely a
    /// thousands separator than a decimal mark.
    pub fn comma_separated(&self) -> bool {
        self.separator == b','
    }

    /// Calls `each` with every row of data. Each row has a cell for every named column.
    pub fn read(&self, mut each: impl FnMut(&StringRecord) -> Result<()>) -> Result<()> {
        let text = decode(self.path).map_err(|error| invalid(self.path, error))?;
        let mut reader = parser(self.separator).from_reader(text.chain(END.as_bytes()));
        let width = self
            .columns
            .iter()
            .rposition(|column| *column != Column::Unnamed)
            .map_or(0, |last| last + 1);
        // If the header is written `a, b, c`, the space after each separator is not part of the
        // value.
        let spaced =
            self.titles.len() > 1 && self.titles.iter().skip(1).all(|title| title.starts_with(' '));
        let mut bytes = ByteRecord::new();
        while reader.read_byte_record(&mut bytes).map_err(|error| invalid(self.path, error))? {
            let at = bytes.position().map_or(0, csv::Position::byte);
            if at <= start(&self.titles) {
                continue;
            }
            if bytes.as_slice().ends_with(END.as_bytes()) {
                return Err(self.error(at, "a quote opens here and never closes"));
            }
            let row = StringRecord::from_byte_record(bytes)
                .map_err(|_| self.error(at, "the text is not UTF-8; save the file as CSV UTF-8"))?;
            let blank = row.as_slice().trim().is_empty() || row.as_slice() == END.trim();
            // Files joined with `cat` repeat their header.
            if !blank && row.as_slice().trim_start_matches('\u{feff}') != self.titles.as_slice() {
                let unnamed =
                    |index| self.columns.get(index).is_none_or(|column| *column == Column::Unnamed);
                let stray = row
                    .iter()
                    .enumerate()
                    .find(|(index, cell)| unnamed(*index) && !cell.trim().is_empty());
                if let Some((index, _)) = stray {
                    let error =
                        self.error(at, format!("cell {} has no column in the header", index + 1));
                    return Err(error
                        .with_hint("put double quotes around a value that holds the separator"));
                }
                if row.len() < width {
                    return Err(self.error(
                        at,
                        format!("the row has {} of the header's {width} cells", row.len()),
                    ));
                }
                if spaced { each(&unspaced(&row))? } else { each(&row)? }
            }
            bytes = row.into_byte_record();
        }
        Ok(())
    }

    /// Returns an error that names the file and the line of the row that starts at byte `at`.
    pub fn error(&self, at: u64, why: impl Display) -> Error {
        let line = line_at(self.path, at).unwrap_or_default();
        Error::new(ErrorKind::ArgumentError, format!("{}, line {line}: {why}", self.path.display()))
    }
}

/// Removes the leading space from each cell, and then the quotes around it. The CSV parser treats a
/// quote after a space as part of the value.
fn unspaced(row: &StringRecord) -> StringRecord {
    let bare = |cell: &str| {
        let Some(cell) = cell.strip_prefix(' ') else { return cell.to_owned() };
        let quoted = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
        quoted.map_or(cell.to_owned(), |text| text.replace("\"\"", "\""))
    };
    let mut tidy: StringRecord = row.iter().map(bare).collect();
    tidy.set_position(row.position().cloned());
    tidy
}

/// Returns the byte offset at which a row starts in the decoded text.
pub(super) fn start(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::byte)
}

/// Returns the line number of the row at byte `at`. It reads the file again, so it runs only to
/// report an error. The CSV parser's own count sees only line feeds, and leaves out the blank lines
/// before a row.
fn line_at(path: &Path, at: u64) -> io::Result<u64> {
    let (mut line, mut previous) = (1, 0);
    for (offset, byte) in (0..).zip(BufReader::new(decode(path)?).bytes()) {
        let byte = byte?;
        match byte {
            b'\n' if previous == b'\r' => {}
            b'\n' | b'\r' => line += 1,
            _ if offset >= at => break,
            _ => {}
        }
        previous = byte;
    }
    Ok(line)
}

/// Opens the file as UTF-8 text, without its byte-order mark.
fn decode(path: &Path) -> io::Result<impl Read + use<>> {
    chronicle_engine::encoding::decode(File::open(path)?)
}

fn parser(separator: u8) -> csv::ReaderBuilder {
    let mut parser = csv::ReaderBuilder::new();
    parser.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
    parser
}

fn invalid(path: &Path, why: impl Display) -> Error {
    Error::new(ErrorKind::ArgumentError, format!("{}: {why}", path.display()))
}
