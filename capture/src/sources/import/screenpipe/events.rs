//! Imports screenpipe's clipboard events and changes of focus. The rows of key presses, typed text
//! and all other events are never fetched.

use rusqlite::Connection;

use super::storage::Archive;
use super::{ARCHIVED, SqliteTable, moment, text};
use crate::privacy::Rules;
use crate::record::kind::{APP_SWITCH, CLIPBOARD, WINDOW_FOCUS};
use crate::record::{Event, Frame, Record};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report};

/// The texts of an event, each with its bit in the table's `_archive_mask`.
const TEXTS: [(&str, u8); 3] = [("text_content", 0), ("window_title", 5), ("browser_url", 6)];

pub fn import<P: FnMut(&Report)>(
    database: &Connection,
    archive: &mut Archive,
    rules: &Rules,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let table = SqliteTable::of(database, "ui_events")?;
    if !table.has("event_type") {
        return Ok(());
    }
    let wanted = format!("event_type IN ('{APP_SWITCH}', '{CLIPBOARD}', '{WINDOW_FOCUS}')");
    let others = format!("SELECT count(*) FROM ui_events WHERE ({wanted}) IS NOT TRUE");
    let others: i64 = database.query_row(&others, [], |row| row.get(0))?;
    batch.skip("of keys, typed text and pointer input", others as usize);

    let (texts, files) = table.archivable(database, &TEXTS)?;
    let mut query = database.prepare(&format!(
        "SELECT ui_events.rowid, {}, event_type, {}, {texts} FROM ui_events {files} WHERE {wanted}",
        table.millis("timestamp"),
        table.column("app_name"),
    ))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let Some(ts) = moment(row, &table, "timestamp", batch) else { continue };
        let Some([content, window, url]) = super::archivable(row, 4, &TEXTS, archive) else {
            batch.skip(ARCHIVED, 1);
            continue;
        };
        let (kind, app) = (text(row, 2), text(row, 3));
        let url = Some(url).filter(|url| !url.is_empty());
        let shown = Frame { app, window, url, ..Frame::default() };
        if rules.excludes(&shown) {
            batch.report.excluded += 1;
            continue;
        }
        let text = match kind.as_str() {
            APP_SWITCH => shown.app.clone(),
            WINDOW_FOCUS => shown.window,
            _ => content,
        };
        let (bytes, app) = (text.len(), Some(shown.app).filter(|app| !app.is_empty()));
        batch.add(Record::Event(Event { ts, kind, text, app }), bytes)?;
    }
    Ok(())
}
