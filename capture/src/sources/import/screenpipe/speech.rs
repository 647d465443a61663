//! Imports screenpipe's transcriptions, with their speakers and the meetings that they belong to.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use rusqlite::Connection;

use super::{SqliteTable, moment, text};
use crate::record::{Record, Transcript};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report};

/// A meeting without an end is assumed to last this long.
const OPEN_MEETING_MILLIS: i64 = 3_600_000;

/// An offset counts seconds from the start of an audio chunk. Chunks are short, so a larger offset
/// is ignored.
const MAX_OFFSET_SECS: f64 = 86_400.0;

pub fn import<P: FnMut(&Report)>(database: &Connection, batch: &mut Batch<P>) -> Result<(), Error> {
    let speech = SqliteTable::of(database, "audio_transcriptions")?;
    if !speech.has("transcription") {
        return Ok(());
    }
    let (speakers, meetings) = (SqliteTable::of(database, "speakers")?, meetings(database)?);
    let mut query = database.prepare(&format!(
        "SELECT audio_transcriptions.rowid, {}, transcription, {}, {}, {}, {}
         FROM audio_transcriptions {}",
        speech.millis("timestamp"),
        speech.column("start_time"),
        speech.column("end_time"),
        speakers.column("name"),
        speakers.column("hallucination"),
        speakers.joined("id", &speech.column("speaker_id")),
    ))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let Some(chunk) = moment(row, &speech, batch) else { continue };
        let words = text(row, 2);
        if words.is_empty() || row.get(6) == Ok(true) {
            batch.skip("of speech that is empty or marked as imagined", 1);
            continue;
        }
        let offset = |column| row.get(column).ok().filter(|s| (0.0..MAX_OFFSET_SECS).contains(s));
        let start: f64 = offset(3).unwrap_or(0.0);
        let ts = chunk.checked_add(SignedDuration::from_secs_f64(start)).unwrap_or(chunk);
        let now = ts.as_millisecond();
        let meeting = meetings.range(..=now).next_back().filter(|(_, (end, _))| now <= *end);
        let bytes = words.len();
        let cue = Transcript {
            ts,
            duration: offset(4).map_or(0.0, |end| (end - start).max(0.0)),
            speaker: text(row, 5),
            meeting: meeting.map(|(_, (_, title))| title.clone()).unwrap_or_default(),
            text: words,
        };
        batch.add(Record::Transcript(cue), bytes)?;
    }
    Ok(())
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
