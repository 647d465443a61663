//! Importers: files become records, which then take the same path as the screen's.

mod activitywatch;
mod batch;
mod detect;
mod json;
mod jsonl;
mod screenpipe;
mod transcript;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

pub use jsonl::jsonl;

use crate::history::{self, History};
use crate::privacy::Rules;
use crate::record::MAX_TEXT_BYTES;
use batch::Batch;

/// The start of the year 9999. Keeping before it keeps every sum of times in range.
const LAST_MILLIS: i64 = 253_370_764_800_000;

/// The app of a window whose recorder could not name it.
const UNKNOWN_APP: &str = "Unknown";

/// Something to import, in any [`Format`].
pub struct Input<'s> {
    pub content: Box<dyn Read + 's>,
    /// None for a pipe, which cannot be a database or say when it was saved.
    pub path: Option<&'s Path>,
    /// When a transcript's recording began. The other formats carry their own times.
    pub start: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    #[default]
    Jsonl,
    ActivityWatch,
    Screenpipe,
    WebVtt,
    Srt,
    Whisper,
}

impl Format {
    /// What a [`Report`] counts as read or skipped.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Jsonl => "line",
            Self::ActivityWatch => "event",
            Self::Screenpipe => "row",
            Self::WebVtt | Self::Srt => "cue",
            Self::Whisper => "segment",
        }
    }

    /// What a [`Problem`] is numbered by.
    pub fn place(self) -> &'static str {
        if matches!(self, Self::WebVtt | Self::Srt) { "line" } else { self.unit() }
    }
}

/// Imports a file in whichever format it has. It streams, and calls `progress` now and then.
pub fn any(
    history: &History,
    Input { content, path, start }: Input,
    rules: &Rules,
    progress: impl FnMut(&Report),
) -> Result<Report, Error> {
    let (format, file) = detect::detect(content).map_err(Error::Open)?;
    if format == Format::Jsonl {
        let mut report = jsonl(history, file, rules, progress)?;
        let records = [report.frames, report.events, report.utterances, report.duplicates];
        if records == [0; 4] && report.excluded == 0 {
            let note = "no line is a record, and the file does not begin like an ActivityWatch \
                export, a screenpipe database, or a WebVTT, SRT or Whisper transcript";
            report.notes.push(if report.rejected == 0 { "the file is empty" } else { note }.into());
        }
        return Ok(report);
    }
    history.store().indexing_aside(|| {
        let mut batch = Batch::new(history, rules, progress);
        batch.report.format = format;
        match (format, path) {
            (Format::ActivityWatch, _) => activitywatch::import(file, rules, &mut batch),
            (Format::Screenpipe, Some(path)) => screenpipe::import(path, rules, &mut batch),
            (Format::Screenpipe, None) => {
                Err(Error::Format("a database cannot come through a pipe"))
            }
            _ => transcript::import(file, path, start, &mut batch),
        }?;
        batch.flush().map(|()| batch.report)
    })
}

/// What an import has done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    #[serde(skip)]
    pub format: Format,
    /// How much was read, in the format's [unit](Format::unit).
    pub lines: usize,
    pub frames: usize,
    pub events: usize,
    pub utterances: usize,
    /// Records that the history had already.
    pub duplicates: usize,
    /// Records that the privacy rules keep out.
    pub excluded: usize,
    /// Lines that are no record.
    pub rejected: usize,
    /// Why, for the first few of those.
    pub problems: Vec<Problem>,
    /// What was left out on purpose, by the reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped: BTreeMap<&'static str, usize>,
    /// What was assumed, or could not be had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Why a line was rejected. It never quotes the line, which is unmasked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// From 1; see [`Format::place`].
    pub line: usize,
    pub message: String,
}

/// Why an import stopped. What it had stored stays, and running it again adds only the rest.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read line {line}: {cause}")]
    Read { line: usize, cause: std::io::Error },
    #[error("{0}")]
    Format(&'static str),
    #[error("{0}")]
    Invalid(String),
    #[error("cannot read the file: {0}")]
    Open(std::io::Error),
    #[error(transparent)]
    History(#[from] history::Error),
}

/// `text`, cut to what one field of a record may hold.
fn bounded(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}
