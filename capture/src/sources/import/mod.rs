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
//! 3. Name the format in `FORMATS`.
//!
//! The command line calls [`any`], so it needs no change. The histories of browsers and shells are
//! in [`past`], because their durations must be estimated.
//!
//! May use: `screen`.

mod activitywatch;
mod batch;
mod detect;
mod json;
mod json_records;
mod jsonl;
pub mod past;
mod screenpipe;
mod sqlite;
mod transcript;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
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

/// A report names at most this many rejected lines.
const MAX_PROBLEMS: usize = 20;

/// Follows the message for a file of no known format.
const FORMATS: &str = "Chronicle imports:
  - its own records, as JSON Lines or a JSON list
  - the history of Chrome and its relatives (History), Firefox (places.sqlite) or Safari (History.db)
  - Chrome's history from Google Takeout (History.json), once the archive is unpacked
  - the history of zsh, bash or fish, if it has times
  - ActivityWatch exports and screenpipe databases
  - WebVTT, SRT and Whisper transcripts";

/// Something to import, in any [`Format`].
pub struct Input<'s> {
    pub content: Box<dyn Read + 's>,
    /// The path of the file. It is `None` for piped input, which cannot be a database and has no
    /// modification time.
    pub path: Option<&'s Path>,
    /// When a transcript's recording began. The other formats carry their own times.
    pub start: Option<Timestamp>,
    /// Whether to import the visits and commands of times that the user has forgotten.
    pub with_forgotten: bool,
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
    /// Records in a JSON list.
    JsonList,
    /// Records that are indented JSON objects, one after another.
    JsonObjects,
    /// The history database of a browser.
    Browser,
    /// A browser's history as JSON, from Google Takeout or from Safari.
    Takeout,
    Zsh,
    Bash,
    Fish,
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
            text.split(['\n', '\r']).find_map(|line| {
                past::shell_of(line).or_else(|| transcript::is_timing(line).then_some(Self::Srt))
            })
        }
    }

    /// Recognises a JSON object by a top-level key, in lower case, that only one format has.
    fn by_json_key(key: &str) -> Option<Format> {
        match key {
            "buckets" => Some(Self::ActivityWatch),
            "database_id" => Some(Self::Screenpipe),
            "segments" => Some(Self::Whisper),
            "type" => Some(Self::Jsonl),
            "records" => Some(Self::JsonList),
            "browser history" | "browser_history" | "browserhistory" | "history" => {
                Some(Self::Takeout)
            }
            _ => None,
        }
    }

    /// Runs this format's importer on content that has already been decoded to UTF-8.
    fn import<P: FnMut(&Report)>(
        self,
        history: &History,
        Input { content, path, start, with_forgotten }: Input,
        rules: &Rules,
        progress: P,
    ) -> Result<Report, Error> {
        type Importer<'a, P> = Box<dyn FnOnce(&mut Batch<P>) -> Result<(), Error> + 'a>;
        let importer: Importer<P> = match self {
            Self::Browser | Self::Takeout | Self::Zsh | Self::Bash | Self::Fish => {
                let past = past::Past::read(self, content, path, rules)?;
                return past.import(history, with_forgotten, progress);
            }
            Self::Jsonl => Box::new(|batch| jsonl::import(content, batch)),
            Self::JsonList => Box::new(|batch| json_records::import(content, true, batch)),
            Self::JsonObjects => Box::new(|batch| json_records::import(content, false, batch)),
            Self::ActivityWatch => Box::new(|batch| activitywatch::import(content, rules, batch)),
            Self::Screenpipe => {
                let path = path.ok_or(Error::Format("a database cannot come through a pipe"))?;
                Box::new(|batch| screenpipe::import(path, rules, batch))
            }
            Self::WebVtt | Self::Srt | Self::Whisper => {
                Box::new(|batch| transcript::import(content, path, start, batch))
            }
        };
        history.store().with_background_indexing(|| {
            let mut batch = Batch::new(history, rules, progress);
            batch.report.format = self;
            importer(&mut batch)?;
            batch.flush().map(|()| batch.report)
        })
    }

    /// Whether this is the history of a browser or a shell, whose durations are estimates.
    pub fn is_past(self) -> bool {
        matches!(self, Self::Browser | Self::Takeout | Self::Zsh | Self::Bash | Self::Fish)
    }

    /// Returns the name of the unit that a [`Report`] counts as read or skipped.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Jsonl => "line",
            Self::ActivityWatch => "event",
            Self::Screenpipe => "row",
            Self::WebVtt | Self::Srt => "cue",
            Self::Whisper => "segment",
            Self::JsonList | Self::JsonObjects => "record",
            Self::Browser | Self::Takeout => "visit",
            Self::Zsh | Self::Bash | Self::Fish => "command",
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
    let (format, content) = detect::detect(input.content, input.path)?;
    let mut report = format.import(history, Input { content, ..input }, rules, progress)?;
    let Report { frames, events, utterances, duplicates, excluded, .. } = report;
    if frames + events + utterances + duplicates + excluded > 0 || !report.skipped.is_empty() {
        return Ok(report);
    }
    match (format, report.problems.first()) {
        (Format::Jsonl | Format::JsonList | Format::JsonObjects | Format::Takeout, Some(first)) => {
            let (place, Problem { line, message }) = (format.place(), first);
            return Err(Error::Unknown(format!(
                "nothing in it can be read ({place} {line}: {message})"
            )));
        }
        (Format::Jsonl | Format::JsonList, None) => report.notes.push("the file is empty".into()),
        _ => {}
    }
    Ok(report)
}

/// Reads a history that [`past::find`] has found. It changes no file, and keeps nothing on disk.
pub fn read_past(source: &past::Source, rules: &Rules) -> Result<past::Past, Error> {
    let file = open(&source.path)?;
    if file.metadata().map_err(Error::Open)?.len() == 0 {
        return Ok(past::Past::default());
    }
    let (format, content) = detect::detect(file, Some(&source.path))?;
    // A browser's database that is damaged is not recognised, and its reader says best why.
    let format = if format == Format::Screenpipe { Format::Browser } else { format };
    past::Past::read(format, content, Some(&source.path), rules)
}

/// Opens a file to import.
pub fn open(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|error| {
        let whole = std::path::absolute(path).unwrap_or_default();
        let is_safaris = whole.ancestors().any(|folder| folder.ends_with("Library/Safari"));
        match error.kind() {
            ErrorKind::PermissionDenied if is_safaris => Error::NoDiskAccess,
            _ => Error::Open(error),
        }
    })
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
    let input =
        Input { content: Box::new(content), path: None, start: None, with_forgotten: false };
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

impl Report {
    /// Counts items that are left out on purpose. `why` continues a phrase such as "3 events", as
    /// "while away" does.
    fn skip(&mut self, why: &'static str, count: usize) {
        if count > 0 {
            *self.skipped.entry(why).or_default() += count;
        }
    }

    fn reject(&mut self, line: usize, message: String) {
        self.rejected += 1;
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(Problem { line, message });
        }
    }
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
    /// The file is in no known format.
    #[error("{0}. {FORMATS}")]
    Unknown(String),
    #[error(
        "reading Safari's history needs Full Disk Access. Give that to Chronicle, or to the \
        terminal that runs it, in System Settings > Privacy & Security, and start it again"
    )]
    NoDiskAccess,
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
