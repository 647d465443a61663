//! Defines the cursor, which gives the rows of a statement one at a time.

use std::fmt::{self, Debug, Formatter};
use std::ops::Deref;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use chronicle_engine::{Map, Value};

use super::worker::{self, Command, Link, Reply};
use crate::budget::receive;
use crate::{Database, Options, Result, Rows, Warning};

impl Database {
    /// Starts one statement, and returns a cursor over its rows.
    ///
    /// ```
    /// # use chronicle_lang::{Database, Map};
    /// # fn main() -> chronicle_lang::Result<()> {
    /// let db = Database::in_memory()?;
    /// let mut sum = 0;
    /// for row in db.stream("UNWIND range(1, 100) AS i RETURN i", &Map::new())? {
    ///     sum += row?[0].as_int().unwrap_or(0);
    /// }
    /// assert_eq!(sum, 5050);
    /// # Ok(())
    /// # }
    /// ```
    pub fn stream(&self, text: &str, parameters: &Map) -> Result<Cursor> {
        self.stream_with(text, parameters, &Options::default())
    }

    /// Starts a statement as [`Self::stream`] does, with the given limits and settings.
    pub fn stream_with(&self, text: &str, parameters: &Map, options: &Options) -> Result<Cursor> {
        let database = self.clone();
        let (link, thread) = worker::spawn(Duration::MAX, move |mut inbox| {
            let Command::Run(job) = inbox.receive() else { return };
            let result = inbox.serve(&job, |consumer| {
                database.run(&job.text, &job.parameters, &job.options, consumer)
            });
            let _ = job.replies.send(Reply::End(result));
        })?;
        Cursor::open(link, Some(thread), text, parameters, options)
    }
}

/// An iterator over the rows of one statement. It borrows nothing, and any thread may use it.
///
/// A statement that only reads sees the graph as it was when the cursor was made, and computes its
/// rows as they are asked for. The rows that have been given out count towards no limit, and
/// neither does the time between calls. Dropping the cursor stops the statement. Until then, the
/// store cannot reuse the space that other statements free.
///
/// A statement that writes has run to its end by the time its cursor is made, so its rows must fit
/// within its memory limit.
pub struct Cursor {
    link: Link,
    job: u64,
    /// The mutex is never locked. It makes the cursor `Sync`.
    replies: Mutex<Receiver<Reply>>,
    thread: Option<JoinHandle<()>>,
    part: Arc<Rows>,
    given: usize,
    early_warnings: Vec<Warning>,
    /// This is set once the statement has ended. `part` then holds its last rows and its summary.
    end: Option<Result<()>>,
}

impl Cursor {
    pub(super) fn open(
        link: Link,
        thread: Option<JoinHandle<()>>,
        text: &str,
        parameters: &Map,
        options: &Options,
    ) -> Result<Self> {
        let (job, replies) = link.submit(text, parameters, options, true);
        let (replies, part) = (Mutex::new(replies), Arc::default());
        let early_warnings = Vec::new();
        let mut cursor =
            Self { link, job, replies, thread, part, given: 0, early_warnings, end: None };
        cursor.receive()?;
        cursor.early_warnings.clone_from(&cursor.part.warnings);
        Ok(cursor)
    }

    pub fn columns(&self) -> &[String] {
        &self.part.columns
    }

    /// Whether the next row has been computed already, so that taking it does not wait.
    #[doc(hidden)]
    pub fn has_row_ready(&self) -> bool {
        self.given < self.part.rows.len()
    }

    /// Runs the statement to its end, and returns its counts of changes, its warnings and its plan.
    /// The rows that have not been taken are dropped, so the result has none.
    pub fn finish(self) -> Result<Rows> {
        let last = self.into_parts(&mut |_| Ok(()))?;
        Ok(Rows { rows: Vec::new(), described: Default::default(), ..last })
    }

    /// Works like [`Self::finish`] if the statement has succeeded. Otherwise it stops the statement,
    /// which can only be one that reads, and returns just the warnings that its plan had.
    #[doc(hidden)]
    pub fn abandon(mut self) -> Rows {
        let early = Rows { warnings: std::mem::take(&mut self.early_warnings), ..Rows::default() };
        if self.end.is_some() { self.finish().unwrap_or(early) } else { early }
    }

    /// Hands the remaining parts to `each`, except for the last, which it returns.
    pub(super) fn into_parts(mut self, each: &mut dyn FnMut(&Rows) -> Result<()>) -> Result<Rows> {
        loop {
            if let Some(end) = self.end.clone() {
                return end.map(|()| Arc::unwrap_or_clone(std::mem::take(&mut self.part)));
            }
            each(&self.part)?;
            self.advance()?;
        }
    }

    fn advance(&mut self) -> Result<()> {
        self.link.send(Command::More(self.job));
        self.receive()
    }

    fn receive(&mut self) -> Result<()> {
        let reply = receive(self.replies.get_mut().unwrap_or_else(PoisonError::into_inner));
        let part = match reply.unwrap_or_else(|_| Reply::End(Err(self.link.ended()))) {
            Reply::Part(part) => part,
            Reply::End(last) => {
                self.end = Some(last.as_ref().map(drop).map_err(Clone::clone));
                last?
            }
        };
        (self.part, self.given) = (Arc::new(part), 0);
        Ok(())
    }
}

/// After an error there are no more rows.
impl Iterator for Cursor {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        while self.given == self.part.rows.len() {
            if self.end.is_some() {
                return None;
            }
            if let Err(error) = self.advance() {
                return Some(Err(error));
            }
        }
        self.given += 1;
        Some(Ok(Row { part: Arc::clone(&self.part), at: self.given - 1 }))
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        if self.end.is_none() {
            self.link.send(Command::Close(self.job));
        }
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Debug for Cursor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor").field("columns", &self.columns()).finish_non_exhaustive()
    }
}

/// One row of a [`Cursor`]. It dereferences to its values, one for each column. It shares its
/// memory with up to a megabyte of neighbouring rows, so copy the values that you want to keep.
#[derive(Clone)]
pub struct Row {
    part: Arc<Rows>,
    at: usize,
}

impl Row {
    /// Returns the value in the column of this name.
    pub fn value(&self, column: &str) -> Option<&Value> {
        self.get(self.part.columns.iter().position(|name| name == column)?)
    }

    /// Returns the part of the result that has this row's labels and properties.
    #[doc(hidden)]
    pub fn part(&self) -> &Rows {
        &self.part
    }

    /// Works like [`Rows::labels`], for a value of this row.
    pub fn labels(&self, value: &Value) -> &[Arc<str>] {
        self.part.labels(value)
    }

    /// Works like [`Rows::properties`], for a value of this row.
    pub fn properties<'r>(&'r self, value: &'r Value) -> Option<&'r Map> {
        self.part.properties(value)
    }

    /// Works like [`Rows::json`], for a value of this row.
    pub fn json(&self, value: &Value) -> serde_json::Value {
        self.part.json(value)
    }

    /// Works like [`Rows::text`], for a value of this row.
    pub fn text(&self, value: &Value) -> String {
        self.part.text(value)
    }
}

impl Deref for Row {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.part.rows[self.at]
    }
}

impl Debug for Row {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
