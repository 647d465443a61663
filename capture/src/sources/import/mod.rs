//! Importers turn a file into records, which then take the same path as those from the screen.
//!
//! # Adding an importer
//!
//! 1. Write a module beside this file with an `import` function. It reads its input and passes each
//!    record to `Batch::add`, which masks it and stores it. `jsonl.rs` is the shortest example, and
//!    `json.rs` helps to stream a large JSON document.
//! 2. In this file, add a variant to [`Format`], and say in `by_beginning` or `by_json_key` how a
//!    file of that format is recognised. The compiler then asks for the variant's match arms in
//!    `import` and `unit`.
//!
//! The command line calls [`any`], so it needs no change.
//!
//! May use: `screen`.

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

use chronicle_engine::encoding;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::history::{self, History};
use crate::privacy::Rules;
use crate::record::MAX_TEXT_BYTES;
use batch::Batch;

/// The start of the year 9999. Imported times may not be later, so that adding a duration to one
/// never overflows.
const LAST_MILLIS: i64 = 253_370_764_800_000;

/// The app name for a window whose app the other program could not identify.
const UNKNOWN_APP: &str = "Unknown";

/// Something to import, in any [`Format`].
pub struct Input<'s> {
    pub content: Box<dyn Read + 's>,
    /// The path of the file. It is `None` for piped input, which cannot be a database and has no
    /// modification time.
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
    /// Recognises a file that is not a JSON object by the first few kilobytes of its text.
    fn by_beginning(head: &str) -> Option<Format> {
        let text = head.trim_start();
        if head.starts_with("SQLite format 3\0") {
            Some(Self::Screenpipe)
        } else if text.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("WEBVTT")) {
            Some(Self::WebVtt)
        } else {
            text.split(['\n', '\r']).any(transcript::is_timing).then_some(Self::Srt)
        }
    }

    /// Recognises a JSON object by a top-level key, in lower case, that only one format has.
    fn by_json_key(key: &str) -> Option<Format> {
        match key {
            "buckets" => Some(Self::ActivityWatch),
            "database_id" => Some(Self::Screenpipe),
            "segments" => Some(Self::Whisper),
            "type" => Some(Self::Jsonl),
            _ => None,
        }
    }

    /// Runs this format's importer on content that has already been decoded to UTF-8.
    fn import(
        self,
        history: &History,
        Input { content, path, start }: Input,
        rules: &Rules,
        progress: impl FnMut(&Report),
    ) -> Result<Report, Error> {
        history.store().with_background_indexing(|| {
            let mut batch = Batch::new(history, rules, progress);
            batch.report.format = self;
            match self {
                Self::Jsonl => jsonl::import(content, &mut batch),
                Self::ActivityWatch => activitywatch::import(content, rules, &mut batch),
                Self::Screenpipe => {
                    let path =
                        path.ok_or(Error::Format("a database cannot come through a pipe"))?;
                    screenpipe::import(path, rules, &mut batch)
                }
                Self::WebVtt | Self::Srt | Self::Whisper => {
                    transcript::import(content, path, start, &mut batch)
                }
            }?;
            batch.flush().map(|()| batch.report)
        })
    }

    /// Returns the name of the unit that a [`Report`] counts as read or skipped.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Jsonl => "line",
            Self::ActivityWatch => "event",
            Self::Screenpipe => "row",
            Self::WebVtt | Self::Srt => "cue",
            Self::Whisper => "segment",
        }
    }

    /// Returns the name of the unit in which the location of a [`Problem`] is given.
    pub fn place(self) -> &'static str {
        if matches!(self, Self::WebVtt | Self::Srt) { "line" } else { self.unit() }
    }
}

/// Detects the format of a file and imports it. It streams the file, and calls `progress` from time
/// to time.
pub fn any(
    history: &History,
    input: Input,
    rules: &Rules,
    progress: impl FnMut(&Report),
) -> Result<Report, Error> {
    let (format, content) = detect::detect(input.content).map_err(Error::Open)?;
    let mut report = format.import(history, Input { content, ..input }, rules, progress)?;
    let records = [report.frames, report.events, report.utterances, report.duplicates];
    if format == Format::Jsonl && records == [0; 4] && report.excluded == 0 {
        let note = "no line is a record, and the file does not begin like an ActivityWatch \
            export, a screenpipe database, or a WebVTT, SRT or Whisper transcript";
        report.notes.push(if report.rejected == 0 { "the file is empty" } else { note }.into());
    }
    Ok(report)
}

/// Imports every line that is a JSON record, and reports the numbers of the lines that are not.
///
/// It streams the file, and calls `progress` after each transaction. A record without a time gets
/// the current time.
pub fn jsonl(
    history: &History,
    file: impl Read,
    rules: &Rules,
    progress: impl FnMut(&Report),
) -> Result<Report, Error> {
    let content = encoding::decode(file).map_err(|cause| Error::Read { line: 1, cause })?;
    let input = Input { content: Box::new(content), path: None, start: None };
    Format::Jsonl.import(history, input, rules, progress)
}

/// What an import has done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
#[schemars(rename = "ImportReport")]
pub struct Report {
    #[serde(skip)]
    pub format: Format,
    /// How many lines were read, or how many of the format's own units.
    pub lines: usize,
    pub frames: usize,
    pub events: usize,
    pub utterances: usize,
    /// The number of records that were already in the history.
    pub duplicates: usize,
    /// The number of records that the privacy rules excluded.
    pub excluded: usize,
    /// The number of lines that are not valid records.
    pub rejected: usize,
    /// The reasons why the first few of those lines were rejected.
    pub problems: Vec<Problem>,
    /// The number of items that were left out on purpose, for each reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped: BTreeMap<&'static str, usize>,
    /// Remarks on what the importer assumed or could not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// Why a line was rejected. It never quotes the line, because the line has not been masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "ImportProblem")]
pub struct Problem {
    /// The number of the line, or of the format's own unit, counted from 1.
    pub line: usize,
    pub message: String,
}

/// The reason why an import stopped. The records stored so far remain, and importing again adds
/// only the rest.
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

/// Truncates `text` to the most that one field of a record may hold.
fn bounded(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}
