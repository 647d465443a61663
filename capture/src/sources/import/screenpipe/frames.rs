//! Imports screenpipe's frames. They have no duration, and each monitor has its own series. A frame
//! is therefore taken to last until the next one on any monitor, and only the focused window
//! counts.

use rusqlite::{Connection, Row};

use super::storage::Archive;
use super::{SqliteTable, filled, moment, text};
use crate::record::{Frame, Record, TextSource};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report, UNKNOWN_APP, bounded};

/// screenpipe writes no frame while the screen is unchanged, but after this long the user is
/// assumed to have left.
const MAX_GAP_SECS: f64 = 300.0;

/// The last frame before a longer absence gets this duration, which is that of one Chronicle
/// sample.
const LAST_SECS: f64 = 5.0;

/// For this long after a frame of a known app, a frame without an app from another monitor is taken
/// to be out of focus.
const OTHER_MONITOR_SECS: f64 = 30.0;

/// These columns have the same names in the table and in the archive.
const TEXTS: [&str; 2] = ["full_text", "accessibility_text"];

pub fn import<P: FnMut(&Report)>(
    database: &Connection,
    archive: &mut Archive,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let (frames, ocr) =
        (SqliteTable::of(database, "frames")?, SqliteTable::of(database, "ocr_text")?);
    let (all, one) = queries(database, &frames, &ocr)?;
    let any_focused = format!("SELECT EXISTS (SELECT 1 FROM ({all}) WHERE focused)");
    let knows_focus: bool = database.query_row(&any_focused, [], |row| row.get(0))?;
    let mut all = database.prepare(&format!("{all} ORDER BY 2, 1, 3"))?;
    let (mut rows, mut one) = (all.query([])?, database.prepare(&one)?);

    let (mut last, mut without_text) = (None::<(Frame, String)>, 0);
    while let Some(row) = rows.next()? {
        let Some(ts) = moment(row, &frames, "timestamp", batch) else { continue };
        if knows_focus && row.get(3) == Ok(Some(false)) {
            batch.skip("of windows not in focus", 1);
            continue;
        }
        let ids: (i64, Option<i64>) = (row.get(0)?, row.get(2)?);
        let (frame, monitor) = one.query_row(ids, |row| {
            let texts = match text(row, 8).as_str() {
                "sealed" => archive.texts([9, 10].map(|at| text(row, at)), ids.0, TEXTS),
                _ => Some([5, 6].map(|at| text(row, at))),
            };
            without_text += usize::from(texts.is_none());
            Ok((Frame { ts, ..frame(row, texts.unwrap_or_default()) }, text(row, 3)))
        })?;

        let gap = last.as_ref().map_or(0.0, |(last, _)| ts.duration_since(last.ts).as_secs_f64());
        let is_beside = last.as_ref().is_some_and(|(last, other)| {
            last.app != UNKNOWN_APP && *other != monitor && gap <= OTHER_MONITOR_SECS
        });
        if is_beside && frame.app == UNKNOWN_APP {
            batch.skip("of windows not in focus", 1);
        } else if let Some((last, _)) = last.replace((frame, monitor)) {
            add(last, if gap <= MAX_GAP_SECS { gap } else { LAST_SECS }, batch)?;
        }
    }
    last.map_or(Ok(()), |(last, _)| add(last, LAST_SECS, batch))?;

    if without_text > 0 {
        batch.report.notes.push(format!(
            "frames without text: {without_text}. Their text is archived in Parquet files that \
             cannot be read"
        ));
    }
    Ok(())
}

/// Returns two queries. The first lists the ids of every window of every frame, and the second
/// fetches the content of one of them. Old databases have a row of `ocr_text` for each window, and
/// keep the window's names only there.
fn queries(
    database: &Connection,
    frames: &SqliteTable,
    ocr: &SqliteTable,
) -> Result<(String, String), Error> {
    let payloads = SqliteTable::of(database, "frame_payloads")?;
    let files = SqliteTable::of(database, "payload_files")?;
    let has_ocr = ocr.has("frame_id");
    let either =
        |column| format!("coalesce(nullif({}, ''), {})", frames.column(column), ocr.column(column));
    let all = format!(
        "SELECT frames.id, {}, {}, {} AS focused FROM frames {}",
        frames.millis("timestamp"),
        if has_ocr { "ocr_text.rowid" } else { "NULL" },
        either("focused"),
        ocr.joined("frame_id", "frames.id"),
    );
    let names = ["app_name", "window_name", "browser_url"].map(either).join(", ");
    let own = ["device_name", "text_source", TEXTS[0], TEXTS[1]];
    let one = format!(
        "SELECT {names}, {}, {}, {}, {}, ?2 FROM frames {} {} {} WHERE frames.id = ?1",
        own.map(|column| frames.column(column)).join(", "),
        ocr.column("text"),
        payloads.column("state"),
        ["search_path", "search_checksum"].map(|column| files.column(column)).join(", "),
        if has_ocr { "LEFT JOIN ocr_text ON ocr_text.rowid = ?2" } else { "" },
        payloads.joined("frame_id", "frames.id"),
        files.joined("id", &payloads.column("file_id")),
    );
    Ok((all, one))
}

fn frame(row: &Row, texts: [String; 2]) -> Frame {
    let [full, tree] = texts.map(|text| Some(text).filter(|text| !text.is_empty()));
    let (text, is_exact) = match (full, tree, filled(row, 7)) {
        (Some(full), ..) => (full, text(row, 4) == "accessibility"),
        (None, Some(tree), Some(ocr)) if tree != ocr => (bounded(tree + "\n" + &ocr), false),
        (None, Some(tree), _) => (tree, true),
        (None, None, ocr) => (ocr.unwrap_or_default(), false),
    };
    let source = match is_exact {
        _ if text.is_empty() => TextSource::None,
        true => TextSource::Accessibility,
        false => TextSource::Ocr,
    };
    let app = filled(row, 0).unwrap_or_else(|| UNKNOWN_APP.into());
    Frame { app, window: self::text(row, 1), url: filled(row, 2), text, source, ..Frame::default() }
}

fn add<P: FnMut(&Report)>(frame: Frame, duration: f64, batch: &mut Batch<P>) -> Result<(), Error> {
    let bytes = frame.text.len() + frame.window.len();
    batch.add(Record::Frame(Frame { duration, ..frame }), bytes)
}
