//! Reads the history database of Chromium and its relatives, of Firefox or of Safari.
//!
//! Each has a table of visits and a table of URLs. Their other columns have come and gone over the
//! years, so a missing one reads as `NULL`.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};

use super::entries::{Entries, REDIRECT, RELOAD, UNSEEN, Visit};
use super::{places, snapshot};
use crate::sources::import::{Error, Format, sqlite};

/// The milliseconds from 1601, where Chromium's clock begins, to 1970.
const CHROMIUM_EPOCH: i64 = 11_644_473_600_000;

/// The seconds from 1970 to 2001, where Safari's clock begins.
const SAFARI_EPOCH: f64 = 978_307_200.0;

#[derive(Clone, Copy)]
enum Family {
    Chromium,
    Firefox,
    Safari,
}

impl Family {
    fn of(schema: &Schema) -> Option<Family> {
        let marks = [
            ("visits.visit_time", Family::Chromium),
            ("moz_historyvisits.visit_date", Family::Firefox),
            ("history_visits.visit_time", Family::Safari),
        ];
        marks.into_iter().find(|(column, _)| schema.has(column)).map(|(_, family)| family)
    }
}

/// The columns of a database, each as `table.column`.
struct Schema(BTreeSet<String>);

impl Schema {
    fn of(database: &Connection) -> Result<Schema, Error> {
        // Old histories have virtual tables, whose modules SQLite no longer has.
        let mut query = database.prepare(
            "SELECT lower(t.name || '.' || c.name) FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND t.rootpage > 0",
        )?;
        let columns = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Schema(columns))
    }

    fn has(&self, column: &str) -> bool {
        self.0.contains(column)
    }

    fn or_null<'c>(&self, column: &'c str) -> &'c str {
        if self.has(column) { column } else { "NULL" }
    }
}

/// Whether a SQLite file is a browser's history. It first looks at the file alone, without its log,
/// so that screenpipe's large database is not read into memory.
pub fn is_browser_database(path: &Path) -> bool {
    let alone = sqlite::open(path, true).ok().and_then(|database| Schema::of(&database).ok());
    let alone = alone.filter(|schema| !schema.0.is_empty());
    let schema = alone.or_else(|| Schema::of(&snapshot::load(path).ok()?).ok());
    schema.is_some_and(|schema| Family::of(&schema).is_some())
}

pub fn read(path: &Path) -> Result<Entries, Error> {
    let database = snapshot::load(path)?;
    let schema = Schema::of(&database)?;
    let family = Family::of(&schema).ok_or(Error::Format("this database holds no visits"))?;
    let (app, query) = match family {
        Family::Chromium => (places::browser_at(path).unwrap_or(places::CHROME), chromium(&schema)),
        Family::Firefox => (places::browser_at(path).unwrap_or("Firefox"), firefox(&schema)),
        Family::Safari => ("Safari", safari(&schema)),
    };
    let (mut entries, mut query) = (Entries::new(Format::Browser, app), database.prepare(&query)?);
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let number = |column| row.get::<_, Option<i64>>(column).ok().flatten();
        let skipped = match family {
            Family::Chromium => number(4).and_then(unseen_in_chromium),
            Family::Firefox if number(5) == Some(1) => Some(REDIRECT),
            // These are the values of `nsINavHistoryService`'s `TRANSITION_` constants.
            Family::Firefox => match number(4) {
                Some(4 | 7 | 8) => Some(UNSEEN),
                Some(9) => Some(RELOAD),
                _ => None,
            },
            Family::Safari if number(5).is_some() => Some(REDIRECT),
            Family::Safari => (number(4) == Some(0)).then_some(UNSEEN),
        };
        match skipped {
            Some(why) => entries.skip(why),
            None => {
                let (start, open_millis) = (number(0), number(3));
                entries.add_visit(Visit {
                    start,
                    url: text(row, 1),
                    title: text(row, 2),
                    open_millis,
                });
            }
        }
    }
    Ok(entries)
}

fn text(row: &Row, column: usize) -> String {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => String::from_utf8_lossy(bytes).into(),
        _ => String::new(),
    }
}

// Each query gives a visit's start, URL and title, how long it was open, and what tells whether the
// user saw it. Times are in milliseconds.

fn chromium(schema: &Schema) -> String {
    let (in_front, annotations) = match schema.has("context_annotations.total_foreground_duration")
    {
        true => (
            "total_foreground_duration",
            "LEFT JOIN context_annotations ON context_annotations.visit_id = visits.id",
        ),
        false => ("NULL", ""),
    };
    let [title, open, transition] =
        ["urls.title", "visits.visit_duration", "visits.transition"].map(|it| schema.or_null(it));
    format!(
        "SELECT CAST(visit_time / 1000 AS INTEGER) - {CHROMIUM_EPOCH}, urls.url, {title},
            iif({in_front} > 0, {in_front}, {open}) / 1000, {transition}
        FROM visits JOIN urls ON urls.id = visits.url {annotations}"
    )
}

/// Reads a `ui::PageTransition`, whose low byte is its type and whose high bits are flags.
fn unseen_in_chromium(transition: i64) -> Option<&'static str> {
    const CHAIN_START: i64 = 0x1000_0000;
    const CHAIN_END: i64 = 0x2000_0000;
    const REDIRECTED: i64 = 0xc000_0000;
    match transition & 0xff {
        3 | 4 => Some(UNSEEN),
        // A search from the address bar adds such a visit to the search engine's front page.
        10 => Some(REDIRECT),
        _ if transition & CHAIN_END == 0 && transition & (CHAIN_START | REDIRECTED) != 0 => {
            Some(REDIRECT)
        }
        8 => Some(RELOAD),
        _ => None,
    }
}

fn firefox(schema: &Schema) -> String {
    let [title, kind, from] =
        ["moz_places.title", "moz_historyvisits.visit_type", "moz_historyvisits.from_visit"]
            .map(|it| schema.or_null(it));
    // The types 5 and 6 mark the visit at which a redirect arrives.
    format!(
        "SELECT CAST(visit_date / 1000 AS INTEGER), moz_places.url, {title}, NULL, {kind},
            moz_historyvisits.rowid IN (SELECT {from} FROM moz_historyvisits WHERE {kind} IN (5, 6))
        FROM moz_historyvisits JOIN moz_places ON moz_places.id = place_id"
    )
}

fn safari(schema: &Schema) -> String {
    let [title, loaded, redirect] = [
        "history_visits.title",
        "history_visits.load_successful",
        "history_visits.redirect_destination",
    ]
    .map(|it| schema.or_null(it));
    format!(
        "SELECT CAST(round((nullif(visit_time, 0) + {SAFARI_EPOCH}) * 1000) AS INTEGER),
            history_items.url, {title}, NULL, {loaded}, {redirect}
        FROM history_visits JOIN history_items ON history_items.id = history_item"
    )
}
