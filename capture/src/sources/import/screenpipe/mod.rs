//! Imports screenpipe's SQLite database. The database is only read, never changed.
//!
//! screenpipe's tables have changed often, so every query is built from the columns that exist. No
//! query sorts or joins on text, because SQLite might then write unmasked text to a temporary file.
//!
//! May use: `batch`.

mod frames;
mod speech;

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Row};

use super::batch::Batch;
use super::{Error, LAST_MILLIS, Report};
use crate::privacy::Rules;
use crate::record::{self, Event, Frame, Record};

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
    let database = open(path)?;
    // One transaction gives all queries the same snapshot, even if screenpipe is recording.
    database.execute_batch("BEGIN")?;
    if !SqliteTable::of(&database, "frames")?.has("timestamp") {
        return Err(Error::Unknown("this database is not screenpipe's or a browser's".into()));
    }
    frames::import(&database, batch)?;
    speech::import(&database, batch)?;
    events(&database, rules, batch)
}

fn open(path: &Path) -> Result<Connection, Error> {
    let path = path.canonicalize().map_err(Error::Open)?;
    let Ok(mut address) = url::Url::from_file_path(&path) else {
        return Err(Error::Format("a database must be a file"));
    };
    // SQLite creates a log beside the file even to read it, unless it is told that the file is
    // immutable. That is safe to say if no log exists.
    let mut log = path.into_os_string();
    log.push("-wal");
    address.set_query((!Path::new(&log).exists()).then_some("immutable=1"));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Connection::open_with_flags(address.as_str(), flags)?)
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
    batch: &mut Batch<P>,
) -> Option<Timestamp> {
    batch.count();
    let millis = row.get(1).ok().filter(|millis| (0..=LAST_MILLIS).contains(millis));
    if millis.is_none() {
        let why = format!("`{}.timestamp` must be a time from 1970 on", table.name);
        batch.reject(row.get::<_, u32>(0).unwrap_or(0) as usize, why);
    }
    Timestamp::from_millisecond(millis?).ok()
}

/// Imports clipboard events and changes of focus. Key presses, typed text and all other events are
/// never fetched.
fn events<P: FnMut(&Report)>(
    database: &Connection,
    rules: &Rules,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    use record::kind::{APP_SWITCH, CLIPBOARD, WINDOW_FOCUS};
    let table = SqliteTable::of(database, "ui_events")?;
    if !table.has("event_type") {
        return Ok(());
    }
    let wanted = format!("event_type IN ('{APP_SWITCH}', '{CLIPBOARD}', '{WINDOW_FOCUS}')");
    let others = format!("SELECT count(*) FROM ui_events WHERE ({wanted}) IS NOT TRUE");
    let others: i64 = database.query_row(&others, [], |row| row.get(0))?;
    batch.skip("of keys, typed text and pointer input", others as usize);

    let columns = ["event_type", "app_name", "window_title", "browser_url", "text_content"];
    let mut query = database.prepare(&format!(
        "SELECT rowid, {}, {} FROM ui_events WHERE {wanted}",
        table.millis("timestamp"),
        columns.map(|column| table.column(column)).join(", ")
    ))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let Some(ts) = moment(row, &table, batch) else { continue };
        let (app, window, url) = (text(row, 3), text(row, 4), filled(row, 5));
        if rules.excludes(&Frame { app, window, url, ..Frame::default() }) {
            batch.report.excluded += 1;
            continue;
        }
        let kind = text(row, 2);
        let column = match kind.as_str() {
            APP_SWITCH => 3,
            WINDOW_FOCUS => 4,
            _ => 6,
        };
        let event = Event { ts, kind, text: text(row, column), app: filled(row, 3) };
        let bytes = event.text.len();
        batch.add(Record::Event(event), bytes)?;
    }
    Ok(())
}
