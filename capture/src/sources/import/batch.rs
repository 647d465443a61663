//! Gathers an importer's records into transactions, and keeps its report.
//!
//! A full batch is stored on a separate thread while the next batch is read and masked.

use std::thread::{self, JoinHandle};

use super::{Error, Report};
use crate::history::{self, Appended, History};
use crate::privacy::{Redacted, Rules, Stream};
use crate::record::Record;

/// Large batches learn boilerplate better and write faster, but small ones make a running recorder
/// wait less for the store.
const MAX_RECORDS: usize = 4000;
const MAX_BYTES: usize = 16 << 20;

const COUNTS_PER_PROGRESS: usize = 4096;

/// The thread that stores the previous batch. Dropping this joins the thread, so it never outlives
/// the import.
struct StoreThread(Option<JoinHandle<history::Result<Appended>>>);

impl Drop for StoreThread {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}

pub struct Batch<'a, P> {
    history: &'a History,
    privacy: Stream<'a>,
    progress: P,
    records: Vec<Redacted>,
    bytes: usize,
    storing: StoreThread,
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
            storing: StoreThread(None),
            report: Report::default(),
        }
    }

    /// Masks a record and adds it to the batch. `bytes` is its approximate size in the file.
    pub fn add(&mut self, record: Record, bytes: usize) -> Result<(), Error> {
        match self.privacy.redact(record) {
            Some(record) => self.records.push(record),
            None => self.report.excluded += 1,
        }
        self.bytes += bytes;
        if self.records.len() >= MAX_RECORDS || self.bytes >= MAX_BYTES {
            self.wait()?;
            let (history, records) = (self.history.clone(), std::mem::take(&mut self.records));
            let store = move || history.append(&records, None);
            self.storing.0 = Some(thread::Builder::new().spawn(store).map_err(Error::Open)?);
            self.bytes = 0;
        }
        Ok(())
    }

    /// Waits until the previous batch is stored, and reports progress.
    fn wait(&mut self) -> Result<(), Error> {
        if let Some(thread) = self.storing.0.take() {
            self.stored(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(())
    }

    fn stored(&mut self, appended: Appended) {
        self.report.frames += appended.frames;
        self.report.events += appended.events;
        self.report.utterances += appended.utterances;
        self.report.duplicates += appended.duplicates;
        (self.progress)(&self.report);
    }

    /// Counts one more event, row or cue as read.
    pub fn count(&mut self) {
        self.report.lines += 1;
        if self.report.lines.is_multiple_of(COUNTS_PER_PROGRESS) {
            (self.progress)(&self.report);
        }
    }

    pub fn skip(&mut self, why: &'static str, count: usize) {
        self.report.skip(why, count);
    }

    pub fn reject(&mut self, line: usize, message: String) {
        self.report.reject(line, message);
    }

    /// Stores the records gathered so far, and reports progress.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.wait()?;
        let records = std::mem::take(&mut self.records);
        let appended = if records.is_empty() {
            Appended::default()
        } else {
            self.history.append(&records, None)?
        };
        self.bytes = 0;
        self.stored(appended);
        Ok(())
    }
}
