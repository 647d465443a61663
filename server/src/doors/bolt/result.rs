//! Hands out the rows of one statement, as its client asks for them.

use std::time::{Duration, Instant};

use chronicle_lang::{Cursor, Error, Value};

use super::frames::{Output, TooLarge};
use super::request::Muted;
use super::summary::{self, Metadata};
use crate::app::access::{OpenEntry, Outcome};

/// Rows are sent once they fill this many bytes, or once they have waited for `SEND_AFTER`.
const SEND_BYTES: usize = 64 << 10;
const SEND_AFTER: Duration = Duration::from_millis(100);

pub struct OpenResult {
    cursor: Cursor,
    pub text: String,
    pub entry: Option<OpenEntry>,
    began: Instant,
}

pub enum Fetched {
    /// The output must be sent before the rest of the rows are fetched.
    Some,
    /// The client has the rows that it asked for, and there may be more.
    Enough,
    All,
}

pub enum FetchError {
    Statement(Error),
    Row(TooLarge),
}

impl OpenResult {
    pub fn new(cursor: Cursor, text: String, entry: Option<OpenEntry>) -> Self {
        Self { cursor, text, entry, began: Instant::now() }
    }

    /// Adds rows to `output`, or drops them if there is none, and counts them off in `wanted`.
    pub fn fetch(
        &mut self,
        wanted: &mut Option<u64>,
        output: Option<&mut Output>,
    ) -> Result<Fetched, FetchError> {
        // If nobody wants any of the rows, a read need not run to its end, unless it is measured.
        if output.is_none() && wanted.is_none() && !summary::is_profile(&self.text) {
            return Ok(Fetched::All);
        }
        let fetched = self.take_rows(wanted, output);
        if let (Err(_), Some(entry)) = (&fetched, &mut self.entry) {
            entry.outcome = Outcome::Failed;
        }
        fetched
    }

    fn take_rows(
        &mut self,
        wanted: &mut Option<u64>,
        mut output: Option<&mut Output>,
    ) -> Result<Fetched, FetchError> {
        let began = Instant::now();
        while *wanted != Some(0) {
            let Some(row) = self.cursor.next() else { return Ok(Fetched::All) };
            let row = row.map_err(FetchError::Statement)?;
            *wanted = wanted.map(|left| left - 1);
            let mut is_due = began.elapsed() >= SEND_AFTER;
            if let Some(output) = &mut output {
                let bytes = output.record(&row).map_err(FetchError::Row)?;
                self.entry.iter_mut().for_each(|entry| entry.bytes += bytes);
                is_due |= output.unsent_bytes() >= SEND_BYTES;
            }
            if is_due {
                return Ok(Fetched::Some);
            }
        }
        Ok(Fetched::Enough)
    }

    /// Stops the statement if it is still running, and returns its summary.
    pub fn close(self, muted: &Muted) -> Metadata {
        let mut metadata = summary::of(&self.cursor.abandon(), &self.text, muted);
        metadata.push(("t_last", millis_since(self.began)));
        metadata
    }
}

pub fn millis_since(moment: Instant) -> Value {
    Value::Int(moment.elapsed().as_millis() as i64)
}
