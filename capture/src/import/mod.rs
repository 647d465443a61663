//! Importers: files become records, which then take the same path as the screen's.

mod batch;
mod jsonl;

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;

pub use jsonl::jsonl;

use crate::history;

/// What an import has done so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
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
}

/// Why a line was rejected. It never quotes the line, which is unmasked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// From 1.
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
    #[error(transparent)]
    History(#[from] history::Error),
}

/// UTF-8 without a byte order mark, from a file that may have one or be UTF-16.
pub(crate) fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}
