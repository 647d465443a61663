//! Imports the transcript of one meeting from WebVTT, SRT or Whisper's JSON. Each cue becomes an
//! utterance.
//!
//! May use: `jsonl`, `batch`, `detect`, `json`.

mod captions;
mod rolling;
mod speakers;
mod whisper;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::batch::Batch;
use super::detect::detect;
use super::{Error, Format, LAST_MILLIS, Report};
use crate::record::{Record, Transcript};
pub use captions::is_timing;
use rolling::Rolling;
use speakers::Speakers;

/// No recording lasts a week, so a later time must be in the wrong unit.
const MAX_MILLIS: i64 = 7 * 86_400_000;

/// One timed piece of a transcript. Times are in milliseconds from the start of the recording.
#[derive(Clone, Debug, Default, PartialEq)]
struct Cue {
    start: i64,
    end: i64,
    speaker: String,
    text: String,
    /// Whether some of the words are underlined.
    is_underlined: bool,
}

/// A callback that receives the line or number of each cue, and either the cue or the reason why it
/// is invalid.
type Each<'e> = &'e mut dyn FnMut(usize, Result<Cue, &'static str>) -> Result<(), Error>;

/// Imports a transcript as a meeting that is named after the file. Without a `start`, the meeting
/// is assumed to have ended when the file was last saved.
pub fn import<P: FnMut(&Report)>(
    file: impl Read,
    path: Option<&Path>,
    start: Option<Timestamp>,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let (start, source) = match start {
        Some(start) => (start, "as given"),
        None => (
            start_of(path)?,
            "the file's modification time less its length; `--start` sets another",
        ),
    };
    if !(0..=LAST_MILLIS).contains(&start.as_millisecond()) {
        return Err(Error::Format("a transcript must start between the years 1970 and 9998"));
    }
    let clock = start.to_zoned_datetime(TimeZone::system()).strftime("%F %T %:z").to_string();
    batch.report.notes.push(format!("it starts at {clock}, {source}"));

    let meeting = path.map(meeting_name).unwrap_or_default();
    let store = |Cue { start: from, end, speaker, text, .. }, batch: &mut Batch<P>| {
        let ts = start.checked_add(SignedDuration::from_millis(from)).unwrap_or(start);
        let (duration, bytes) = ((end - from).max(0) as f64 / 1000.0, text.len());
        let cue = Transcript { ts, duration, speaker, meeting: meeting.clone(), text };
        batch.add(Record::Transcript(cue), bytes)
    };
    let (mut rolling, mut speakers) = (Rolling::default(), Speakers::default());
    let mut add = |cue: Option<Cue>, batch: &mut Batch<P>| {
        cue.into_iter().flat_map(|cue| speakers.push(cue)).try_for_each(|cue| store(cue, batch))
    };
    read(file, batch.report.format, &mut |place, cue| {
        batch.count();
        match cue {
            Ok(cue) => {
                batch.skip("without text", usize::from(cue.text.is_empty()));
                let new = match batch.report.format {
                    Format::Whisper => Some(cue).filter(|cue| !cue.text.is_empty()),
                    _ => rolling.push(cue),
                };
                add(new, batch)?;
            }
            Err(why) => batch.reject(place, why.into()),
        }
        Ok(())
    })?;
    add(rolling.finish(), batch)?;
    batch.skip("with only the words of the cue before", rolling.repeats);
    speakers.finish().into_iter().try_for_each(|cue| store(cue, batch))
}

fn read(file: impl Read, format: Format, each: Each) -> Result<(), Error> {
    if format == Format::Whisper { whisper::read(file, each) } else { captions::read(file, each) }
}

fn start_of(path: Option<&Path>) -> Result<Timestamp, Error> {
    let unknown = || Error::Format("a transcript does not say when it began: give `--start TIME`");
    let file = File::open(path.ok_or_else(unknown)?).map_err(Error::Open)?;
    let saved = file.metadata().and_then(|about| about.modified()).map_err(Error::Open)?;
    let ((format, text), mut length) = (detect(file, None)?, 0);
    read(text, format, &mut |_, cue| {
        length = cue.map_or(length, |cue| length.max(cue.end));
        Ok(())
    })?;
    // Only whole seconds are used, because copying a file often loses the fraction.
    let saved = Timestamp::try_from(saved).map_err(|_| unknown())?.as_second();
    Timestamp::from_millisecond(saved * 1000 - length).map_err(|_| unknown())
}

/// Returns the meeting's name, such as `Sprint review` for `Sprint_review.transcript.vtt` or
/// `Sprint review.m4a.srt`.
fn meeting_name(path: &Path) -> String {
    const ENDINGS: [&str; 7] = ["transcript", "cc", "mp3", "mp4", "m4a", "wav", "webm"];
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_ending = |(_, ending): &(&str, &str)| ENDINGS.contains(&&*ending.to_lowercase());
    stem.rsplit_once('.').filter(is_ending).map_or(&*stem, |(name, _)| name).replace('_', " ")
}
