//! Imports screenpipe's SQLite database. The database is only read, never changed.
//!
//! screenpipe's tables have changed often, so every query is built from the columns that exist. No
//! query sorts or joins on text, because SQLite might then write unmasked text to a temporary file.
//!
//! May use: `batch`, `sqlite`.

mod echoes;
mod events;
mod frames;
mod speech;
mod storage;

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, Row};

use super::batch::Batch;
use super::{Error, LAST_MILLIS, Report};
use crate::privacy::Rules;
use storage::Archive;

const ARCHIVED: &str = "whose text is archived in a Parquet file that cannot be read";

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Error::Invalid(format!("cannot read the database: {error}"))
    }
}

pub fn import<P: FnMut(&Report)>(
    path: &Path,
    rules: &Rules,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let moved = storage::moved(path)?;
    if let Some(moved) = &moved {
        batch
            .report
            .notes
            .push(format!("screenpipe has moved its database to {}", moved.display()));
    }
    let (database, mut archive) = storage::open(moved.as_deref().unwrap_or(path))?;
    // One transaction gives all queries the same snapshot, even if screenpipe is recording.
    database.execute_batch("BEGIN")?;
    if !SqliteTable::of(&database, "frames")?.has("timestamp") {
        return Err(Error::Unknown("this database is not screenpipe's or a browser's".into()));
    }
    frames::import(&database, &mut archive, batch)?;
    speech::import(&database, &mut archive, batch)?;
    events::import(&database, &mut archive, rules, batch)?;
    batch.report.notes.extend(archive.note());
    Ok(())
}

/// A table that may be missing, or lack some columns.
struct SqliteTable {
    name: &'static str,
    columns: BTreeSet<String>,
}

impl SqliteTable {
    fn of(database: &Connection, name: &'static str) -> Result<Self, Error> {
        let mut query = database.prepare("SELECT lower(name) FROM pragma_table_info(?)")?;
        let columns = query.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Self { name, columns })
    }

    fn has(&self, column: &str) -> bool {
        self.columns.contains(column)
    }

    /// Returns SQL for a column, or `NULL` if the column is missing.
    fn column(&self, column: &str) -> String {
        if self.has(column) { format!("{}.{column}", self.name) } else { "NULL".into() }
    }

    /// Returns SQL for a time column in milliseconds. SQLite accepts a `T` or a space after the
    /// date, and reads a time without an offset as UTC.
    fn millis(&self, column: &str) -> String {
        let time = format!("replace({}, ' UTC', '')", self.column(column));
        format!("CAST(round(unixepoch({time}, 'subsec') * 1000) AS INTEGER)")
    }

    /// Returns SQL that joins this table's `key` to the column `other`. It is empty if the table or
    /// the key is missing.
    fn joined(&self, key: &str, other: &str) -> String {
        let name = self.name;
        if self.has(key) {
            format!("LEFT JOIN {name} ON {name}.{key} = {other}")
        } else {
            "".into()
        }
    }

    /// Returns SQL for text columns that screenpipe may have archived, and for the join that it
    /// needs. The texts are followed by the row's mask, and the path and checksum of its file.
    fn archivable(
        &self,
        database: &Connection,
        texts: &[(&str, u8)],
    ) -> Result<(String, String), Error> {
        let files = SqliteTable::of(database, "_bulk_files")?;
        let own = texts.iter().map(|(name, _)| *name).chain(["_archive_mask"]);
        let own = own.map(|name| self.column(name));
        let all: Vec<_> = own.chain(["path", "checksum"].map(|name| files.column(name))).collect();
        Ok((all.join(", "), files.joined("id", &self.column("_archive_file"))))
    }
}

/// Returns the text in a column, or an empty string if it holds none. Invalid UTF-8 is replaced.
fn text(row: &Row, column: usize) -> String {
    let bytes = row.get_ref(column).ok().and_then(|value| value.as_bytes().ok());
    super::bounded(String::from_utf8_lossy(bytes.unwrap_or_default()).trim().into())
}

fn filled(row: &Row, column: usize) -> Option<String> {
    Some(text(row, column)).filter(|text| !text.is_empty())
}

/// Counts a row and returns its time. The first two columns must be the id and the time. A row
/// without a valid time is rejected.
fn moment<P: FnMut(&Report)>(
    row: &Row,
    table: &SqliteTable,
    column: &str,
    batch: &mut Batch<P>,
) -> Option<Timestamp> {
    batch.count();
    let millis = row.get(1).ok().filter(|millis| (0..=LAST_MILLIS).contains(millis));
    if millis.is_none() {
        let why = format!("`{}.{column}` must be a time from 1970 on", table.name);
        batch.reject(row.get::<_, u32>(0).unwrap_or(0) as usize, why);
    }
    Timestamp::from_millisecond(millis?).ok()
}

/// Reads the texts that [`SqliteTable::archivable`] selected, which begin at column `first`. The
/// row's id must be its first column. Returns `None` if one is archived and cannot be read.
fn archivable<const N: usize>(
    row: &Row,
    first: usize,
    texts: &[(&str, u8); N],
    archive: &mut Archive,
) -> Option<[String; N]> {
    // A bit of the mask is set if the text is in the table, even if the archive has an older one.
    let mask: i64 = row.get(first + N).unwrap_or(-1);
    let is_here = |at: usize| mask >> texts[at].1 & 1 == 1;
    let mut archived = std::array::from_fn(|_| String::new());
    if !(0..N).all(is_here) {
        let file = [1, 2].map(|column| text(row, first + N + column));
        archived = archive.texts(file, row.get(0).ok()?, texts.map(|(name, _)| name))?;
    }
    (0..N).filter(|at| is_here(*at)).for_each(|at| archived[at] = text(row, first + at));
    Some(archived)
}
