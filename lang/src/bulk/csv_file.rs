//! Finds the header and the separator of a CSV file, and checks its rows against the header. There
//! may be a title above a header that has an id column.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use csv::StringRecord;

use super::header::{self, Column};
use super::{Content, Group, Settings};
use crate::rows::csv::{self as reader, CsvReader, Dialect, Record, invalid};
use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The header must end within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;

/// The header must be among this many rows.
const HEAD_ROWS: usize = 20;

pub(super) struct Header {
    pub columns: Vec<Column>,
    pub titles: StringRecord,
    /// The labels of every node, or the type of a relationship that names none.
    pub names: Vec<String>,
    pub holds_nodes: bool,
    dialect: Dialect,
}

pub(super) struct CsvFile<'a> {
    pub path: &'a Path,
    pub bytes: u64,
    pub header: Arc<Header>,
    /// The offset of the header, unless that is in another file.
    header_at: Option<u64>,
}

/// Holds a row that may be the header, and the rows after it.
struct Head {
    titles: StringRecord,
    rows: Vec<StringRecord>,
    dialect: Dialect,
    has_id: bool,
}

impl Head {
    fn read(path: &Path, settings: &Settings) -> Result<Option<Self>> {
        let quote = reader::mark("the quote", settings.quote)?;
        let given = settings.delimiter.map(|it| reader::mark("the delimiter", it)).transpose()?;
        let mut text = Vec::new();
        let read = reader::decode(path)?.take(HEAD_BYTES).read_to_end(&mut text);
        read.map_err(|why| invalid(path, why))?;
        let head = |separator: &u8| {
            let dialect = Dialect { separator: *separator, quote };
            let rows = dialect.parser().from_reader(&text[..]).into_byte_records().flatten();
            let rows = rows.take(HEAD_ROWS).map(|row| {
                // A row that is not UTF-8 would lose its position.
                let position = row.position().cloned();
                let mut row = StringRecord::from_byte_record_lossy(row);
                row.set_position(position);
                row
            });
            let is_filler = |row: &StringRecord| {
                let text = row.as_slice().trim_matches(|c| " \t,;|".contains(c));
                text.is_empty() || text == "sep="
            };
            let mut rows: Vec<_> = rows.filter(|row| !is_filler(row)).collect();
            let with_id = rows.iter().position(|row| header::is_header(row.iter()));
            let mut rows = rows.split_off(with_id.unwrap_or(0)).into_iter();
            Some(Self {
                titles: rows.next()?,
                rows: rows.collect(),
                dialect,
                has_id: with_id.is_some(),
            })
        };
        // The separator is the one that cuts the header into the most columns. If the rows are all
        // wider than a plain header, it is only a title, and reading them will say so.
        let rank = |head: &Self| {
            let narrowest = head.rows.iter().map(StringRecord::len).min().filter(|_| !head.has_id);
            (head.has_id, head.titles.len(), narrowest)
        };
        let separators = given.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        Ok(separators.iter().rev().filter_map(head).max_by_key(rank))
    }
}

/// Reads the header of each group, and returns all their files.
pub(super) fn open<'a>(groups: &'a [Group], settings: &Settings) -> Result<Vec<CsvFile<'a>>> {
    let mut files: Vec<CsvFile> = Vec::new();
    // This is the header of the previous file, and whether it had no rows, if no flag named it.
    let mut previous: Option<(Arc<Header>, bool)> = None;
    for group in groups {
        let Some((path, others)) = group.files.split_first() else { continue };
        let (head, is_bare) = (Head::read(path, settings)?, group.content == Content::Either);
        let is_plain = head.as_ref().is_none_or(|head| !head.has_id);
        let first = match (previous.take().filter(|_| is_bare && is_plain), head) {
            (Some((header, true)), _) => {
                previous = Some((Arc::clone(&header), true));
                CsvFile::new(path, header, None)?
            }
            (Some((header, false)), Some(head))
                if header::is_header(header.titles.iter())
                    && head.titles.len() == header.titles.len()
                    && !head.titles.as_slice().contains(":LABEL") =>
            {
                let why = "its first row could be a header, or more data for the file before it";
                let hint = "write `--nodes=Label=FILE` for the one, or `--nodes=FIRST,FILE` or \
                            `--relationships=FIRST,FILE` for the other";
                return Err(invalid(path, why).with_hint(hint));
            }
            (_, Some(head)) => {
                let (at, is_alone) = (start(&head.titles), head.has_id && head.rows.is_empty());
                let header = Arc::new(Header::new(path, head, &group.content)?);
                previous = is_bare.then(|| (Arc::clone(&header), is_alone));
                CsvFile::new(path, header, Some(at))?
            }
            (_, None) => return Err(no_header(path)),
        };
        let header = Arc::clone(&first.header);
        files.push(first);
        for path in others {
            files.push(CsvFile::new(path, Arc::clone(&header), None)?);
        }
    }
    Ok(files)
}

fn no_header(path: &Path) -> Error {
    let hint =
        "nodes need a header like `id:ID,name,:LABEL`, relationships `:START_ID,:END_ID,:TYPE`";
    invalid(path, "no header names its columns").with_hint(hint)
}

impl Header {
    fn new(path: &Path, head: Head, content: &Content) -> Result<Self> {
        let Head { titles, dialect, has_id, .. } = head;
        if titles.iter().all(|title| title.trim().parse::<f64>().is_ok()) {
            return Err(no_header(path));
        }
        let failed = |why| reader::error(path, start(&titles), why);
        if titles.as_slice().contains(['\u{fffd}', '\0']) {
            return Err(failed("the text is not UTF-8; save the file as CSV UTF-8".into()));
        }
        let columns = header::parse(titles.iter()).map_err(failed)?;
        let holds_nodes = header::holds_nodes(&columns, content).map_err(failed)?;
        let names = match content {
            Content::Nodes(labels) => labels.clone(),
            Content::Relationships(kind) => kind.iter().cloned().collect(),
            Content::Either if has_id || columns.contains(&Column::Labels) => Vec::new(),
            Content::Either => {
                path.file_stem().iter().map(|it| it.to_string_lossy().into()).collect()
            }
        };
        Ok(Self { columns, titles, names, holds_nodes, dialect })
    }

    /// Returns whether commas separate the cells. If so, a comma inside a number is more likely a
    /// thousands separator than a decimal mark.
    pub fn comma_separated(&self) -> bool {
        self.dialect.separator == b','
    }
}

impl<'a> CsvFile<'a> {
    fn new(path: &'a Path, header: Arc<Header>, header_at: Option<u64>) -> Result<Self> {
        let bytes = path.metadata().map_err(|why| invalid(path, why))?.len();
        Ok(Self { path, bytes, header, header_at })
    }

    /// Calls `each` with every row of data, as it is written and as its cells. Each row has a cell
    /// for every named column.
    pub fn read(
        &self,
        settings: &Settings,
        mut each: impl FnMut(&Record, &StringRecord) -> Result<()>,
    ) -> Result<()> {
        let Header { columns, titles, dialect, .. } = &*self.header;
        let mut reader = CsvReader::open(self.path, *dialect, usize::MAX)?;
        let width = columns
            .iter()
            .rposition(|column| *column != Column::Unnamed)
            .map_or(0, |last| last + 1);
        // If the header is written `a, b, c`, the space after each separator is not part of the
        // value.
        let spaced = titles.len() > 1 && titles.iter().skip(1).all(|title| title.starts_with(' '));
        while let Some(record) = reader.next()? {
            let (at, row) = (record.at, record.cells);
            // Files joined with `cat` repeat their header.
            let is_header = self.header_at.is_some_and(|header| at <= header)
                || row.as_slice().trim_start_matches('\u{feff}') == titles.as_slice();
            if is_header || record.is_blank() {
                continue;
            }
            let is_stray = |(index, cell): (usize, &str)| {
                columns.get(index).is_none_or(|column| *column == Column::Unnamed)
                    && !cell.trim().is_empty()
            };
            let stray = row.iter().enumerate().position(is_stray);
            if let Some(index) = stray.filter(|_| !settings.ignore_extra_columns) {
                let error =
                    self.error(at, format!("cell {} has no column in the header", index + 1));
                return Err(error.with_hint(
                    "put double quotes around a value that holds the separator, and remove any \
                     title above a plain header",
                ));
            }
            if row.len() < width {
                let why = format!("the row has {} of the header's {width} cells", row.len());
                return Err(self.error(at, why));
            }
            if spaced { each(&record, &unspaced(row))? } else { each(&record, row)? }
        }
        Ok(())
    }

    /// Returns an error that names the file and the line of the row that starts at byte `at`.
    pub fn error(&self, at: u64, why: impl Display) -> Error {
        reader::error(self.path, at, why)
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
    row.iter().map(bare).collect()
}

/// Returns the byte offset at which a row starts in the decoded text.
fn start(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::byte)
}
