//! Gathers an importer's records into transactions, and keeps its report.

use super::{Error, Problem, Report};
use crate::history::History;
use crate::privacy::{Redacted, Rules, Stream};
use crate::record::Record;

/// Large batches learn chrome well and write fast; small ones let a running recorder have its turn.
const MAX_RECORDS: usize = 4000;
const MAX_BYTES: usize = 16 << 20;

const MAX_PROBLEMS: usize = 20;

const COUNTS_PER_PROGRESS: usize = 4096;

pub struct Batch<'a, P> {
    history: &'a History,
    privacy: Stream<'a>,
    progress: P,
    records: Vec<Redacted>,
    bytes: usize,
    pub report: Report,
}

impl<'a, P: FnMut(&Report)> Batch<'a, P> {
    pub fn new(history: &'a History, rules: &'a Rules, progress: P) -> Self {
        Batch {
            history,
            privacy: rules.stream(),
            progress,
            records: Vec::new(),
            bytes: 0,
            report: Report::default(),
        }
    }

    /// Takes a record that was about `bytes` long in its file.
    pub fn add(&mut self, record: Record, bytes: usize) -> Result<(), Error> {
        match self.privacy.redact(record) {
            Some(record) => self.records.push(record),
            None => self.report.excluded += 1,
        }
        self.bytes += bytes;
        if self.records.len() >= MAX_RECORDS || self.bytes >= MAX_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Notes that one more event, row or cue was read.
    pub fn count(&mut self) {
        self.report.lines += 1;
        if self.report.lines.is_multiple_of(COUNTS_PER_PROGRESS) {
            (self.progress)(&self.report);
        }
    }

    /// Notes what is left out on purpose. `why` reads on from "3 events".
    pub fn skip(&mut self, why: &'static str, count: usize) {
        if count > 0 {
            *self.report.skipped.entry(why).or_default() += count;
        }
    }

    pub fn reject(&mut self, line: usize, message: String) {
        self.report.rejected += 1;
        if self.report.problems.len() < MAX_PROBLEMS {
            self.report.problems.push(Problem { line, message });
        }
    }

    /// Stores what has been gathered, and reports progress.
    pub fn flush(&mut self) -> Result<(), Error> {
        if !self.records.is_empty() {
            let appended = self.history.append(&self.records, None)?;
            self.report.frames += appended.frames;
            self.report.events += appended.events;
            self.report.utterances += appended.utterances;
            self.report.duplicates += appended.duplicates;
        }
        self.records.clear();
        self.bytes = 0;
        (self.progress)(&self.report);
        Ok(())
    }
}
