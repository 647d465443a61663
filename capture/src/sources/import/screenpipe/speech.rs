//! Imports screenpipe's transcriptions, with their speakers and the meetings that they belong to.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use rusqlite::Connection;

use super::echoes::{Echoes, Source};
use super::storage::Archive;
use super::{ARCHIVED, SqliteTable, archivable, filled, moment, text};
use crate::record::{Record, Transcript};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report};

/// A meeting without an end is assumed to last this long.
const OPEN_MEETING_MILLIS: i64 = 3_600_000;

/// An offset counts seconds from the start of an audio chunk. Chunks are short, so a larger offset
/// is ignored.
const MAX_OFFSET_SECS: f64 = 86_400.0;

/// The names that differ between the two tables of speech.
struct Layout {
    table: &'static str,
    time: &'static str,
    words: &'static str,
    device: &'static str,
}

/// screenpipe transcribes its audio files a chunk at a time.
const RECORDED: Layout = Layout {
    table: "audio_transcriptions",
    time: "timestamp",
    words: "transcription",
    device: "device",
};

/// It also transcribes meetings live, and copies only some of those rows into the other table.
const LIVE: Layout = Layout {
    table: "meeting_transcript_segments",
    time: "captured_at",
    words: "transcript",
    device: "device_name",
};

impl Layout {
    /// Returns the query that fetches one row.
    fn query(&self, database: &Connection, table: &SqliteTable) -> Result<String, Error> {
        let speakers = SqliteTable::of(database, "speakers")?;
        let meetings = SqliteTable::of(database, "meetings")?;
        let (texts, files) = table.archivable(database, &[(self.words, 0)])?;
        let [start, end, label, is_input, side, device] = [
            "start_time",
            "end_time",
            "speaker_name",
            "is_input_device",
            "device_type",
            self.device,
        ]
        .map(|column| table.column(column));
        let [name, imagined] = ["name", "hallucination"].map(|column| speakers.column(column));
        let title = if meetings.has("id") { meetings.column("title") } else { "NULL".into() };
        Ok(format!(
            "SELECT {0}.rowid, {start}, {end}, coalesce(nullif(trim({name}), ''), {label}),
                {imagined}, {title}, coalesce({is_input}, {side} = 'input'), {device}, {texts}
             FROM {0} {files} {1} {2} WHERE {0}.rowid = ?",
            table.name,
            speakers.joined("id", &table.column("speaker_id")),
            meetings.joined("id", &table.column("meeting_id")),
        ))
    }
}

pub fn import<P: FnMut(&Report)>(
    database: &Connection,
    archive: &mut Archive,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let mut tables = Vec::new();
    for layout in [&RECORDED, &LIVE] {
        let table = SqliteTable::of(database, layout.table)?;
        if table.has(layout.words) {
            tables.push((database.prepare(&layout.query(database, &table)?)?, table, layout));
        }
    }
    if tables.is_empty() {
        return Ok(());
    }
    let times = tables.iter().enumerate().map(|(at, (_, table, layout))| {
        format!("SELECT rowid, {}, {at} FROM {}", table.millis(layout.time), table.name)
    });
    let times = times.collect::<Vec<_>>().join(" UNION ALL ");
    let mut times = database.prepare(&format!("{times} ORDER BY 2, 3, 1"))?;
    let (mut times, meetings, mut echoes) =
        (times.query([])?, meetings(database)?, Echoes::default());
    while let Some(time) = times.next()? {
        let (query, table, layout) = &mut tables[usize::from(time.get::<_, u8>(2)?)];
        let Some(chunk) = moment(time, table, layout.time, batch) else { continue };
        let mut rows = query.query([time.get::<_, i64>(0)?])?;
        let Some(row) = rows.next()? else { continue };
        let Some([words]) = archivable(row, 8, &[(layout.words, 0)], archive) else {
            batch.skip(ARCHIVED, 1);
            continue;
        };
        if words.is_empty() || row.get(4) == Ok(true) {
            batch.skip("of speech that is empty or marked as imagined", 1);
            continue;
        }
        let offset = |column| row.get(column).ok().filter(|s| (0.0..MAX_OFFSET_SECS).contains(s));
        let start: f64 = offset(1).unwrap_or(0.0);
        let ts = chunk.checked_add(SignedDuration::from_secs_f64(start)).unwrap_or(chunk);
        let now = ts.as_millisecond();
        let during = meetings.range(..=now).next_back().filter(|(_, (end, _))| now <= *end);
        let cue = Transcript {
            ts,
            duration: offset(2).map_or(0.0, |end| (end - start).max(0.0)),
            speaker: text(row, 3),
            meeting: filled(row, 5)
                .or(during.map(|(_, (_, title))| title.clone()))
                .unwrap_or_default(),
            text: words,
        };
        let source = Source {
            is_recording: layout.table == RECORDED.table,
            is_microphone: row.get(6) != Ok(false),
            device: text(row, 7),
        };
        add(echoes.push(cue, source), batch)?;
    }
    add(echoes.finish(), batch)?;
    batch.skip("of speech that was transcribed twice", echoes.removed);
    Ok(())
}

fn add<P: FnMut(&Report)>(cues: Vec<Transcript>, batch: &mut Batch<P>) -> Result<(), Error> {
    cues.into_iter().try_for_each(|cue| {
        let bytes = cue.text.len();
        batch.add(Record::Transcript(cue), bytes)
    })
}

/// Returns the end and the title of each meeting, keyed by its start.
fn meetings(database: &Connection) -> Result<BTreeMap<i64, (i64, String)>, Error> {
    let table = SqliteTable::of(database, "meetings")?;
    if !table.has("meeting_start") {
        return Ok(BTreeMap::new());
    }
    let (start, end) = (table.millis("meeting_start"), table.millis("meeting_end"));
    let mut query = database.prepare(&format!(
        "SELECT {start}, coalesce({end}, {start} + {OPEN_MEETING_MILLIS}), {}
         FROM meetings WHERE {start} IS NOT NULL",
        table.column("title")
    ))?;
    let meetings = query.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, text(row, 2)))))?;
    Ok(meetings.collect::<Result<_, _>>()?)
}
