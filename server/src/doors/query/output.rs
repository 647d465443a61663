//! Prints rows as a table, JSON or CSV. The rows go to stdout, and remarks about them go to stderr.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use chronicle_lang::{Error, ErrorKind, Rows};

use crate::app::results::{Summary, cell_text, write_csv};
use crate::terminal;

/// Output is held back until there is this much, so a short result that fails prints nothing.
const HELD_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

/// Prints the result of one statement. JSON and CSV are printed as their rows come.
pub(super) struct Printer {
    format: Format,
    started: Instant,
    /// The time that printing has taken, which is not the statement's.
    printing: Duration,
    held: Vec<u8>,
    has_header: bool,
    has_printed: bool,
    count: usize,
    failure: Option<anyhow::Error>,
}

/// Says what a statement did.
pub struct Outcome {
    pub rows: usize,
    /// This is a line such as `2 rows, 1 node created in 0.4 ms`.
    pub summary: String,
}

impl Printer {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            started: Instant::now(),
            printing: Duration::ZERO,
            held: Vec::new(),
            has_header: false,
            has_printed: false,
            count: 0,
            failure: None,
        }
    }

    /// Takes one part of a result. An error here stops the statement, and [`Self::abandon`] then
    /// returns its cause.
    pub fn add(&mut self, part: &Rows) -> Result<(), Error> {
        let started = Instant::now();
        let is_full = self.write(part).map(|()| self.held.len() >= HELD_BYTES);
        self.failure =
            is_full.and_then(|is_full| if is_full { self.flush() } else { Ok(()) }).err();
        self.printing += started.elapsed();
        match self.failure {
            Some(_) => Err(Error::new(ErrorKind::Cancelled, "the output has failed")),
            None => Ok(()),
        }
    }

    /// Ends the output of a statement that failed. A line of JSON is left without its closing
    /// brackets, so that no program takes it for the whole result.
    pub fn abandon(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)?;
        if self.has_printed && self.format == Format::Json { terminal::print("") } else { Ok(()) }
    }

    /// Prints the last part of a result. A table has only that part, and shows `most` of its rows.
    pub fn finish(mut self, last: Rows, most: usize) -> Result<Outcome> {
        let elapsed = self.started.elapsed().saturating_sub(self.printing);
        self.write(&last)?;
        let outcome = Outcome { rows: self.count, summary: summary(&last, self.count, elapsed) };
        if self.format == Format::Json {
            let fields = serde_json::to_string(&Summary::new(&last, elapsed))?;
            writeln!(self.held, "],{}", fields.trim_start_matches('{'))?;
            return self.flush().map(|()| outcome);
        }
        last.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
        if self.has_printed {
            self.flush()?;
        }
        if let Some(plan) = &last.plan {
            terminal::print(plan)?;
        }
        match self.format {
            _ if last.columns.is_empty() || (last.plan.is_some() && self.count == 0) => {}
            Format::Table => {
                let cells =
                    |row: &Vec<_>| row.iter().map(|value| cell_text(&last, value)).collect();
                let cells = last.rows.iter().take(most).map(cells);
                terminal::print(&terminal::table(&last.columns, cells))?;
            }
            _ => self.flush()?,
        }
        Ok(outcome)
    }

    fn write(&mut self, part: &Rows) -> Result<()> {
        let is_first = !std::mem::replace(&mut self.has_header, true);
        match self.format {
            Format::Table => {}
            Format::Csv => write_csv(part, is_first, &mut self.held)?,
            Format::Json => {
                if is_first {
                    let columns = serde_json::to_string(&part.columns)?;
                    write!(self.held, r#"{{"columns":{columns},"rows":["#)?;
                }
                for (before, row) in (self.count..).zip(&part.rows) {
                    self.held.extend((before > 0).then_some(b','));
                    let values: Vec<_> = row.iter().map(|value| part.json(value)).collect();
                    serde_json::to_writer(&mut self.held, &values)?;
                }
            }
        }
        self.count += part.rows.len();
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let (text, mut stdout) = (terminal::safe(str::from_utf8(&self.held)?), io::stdout().lock());
        let written = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
        self.held.clear();
        self.has_printed = true;
        written.map_err(terminal::write_error)
    }
}

fn summary(rows: &Rows, count: usize, elapsed: Duration) -> String {
    let mut parts = Vec::new();
    if !rows.columns.is_empty() {
        parts.push(format!("{count} row{}", if count == 1 { "" } else { "s" }));
    }
    let stats = serde_json::to_value(rows.stats).unwrap_or_default();
    for (name, count) in stats.as_object().into_iter().flatten().filter(|(_, count)| **count != 0) {
        let (things, fate) = name.split_once('_').unwrap_or((name, ""));
        let things = match (count == 1, things) {
            (true, "properties") => "property",
            (true, "queries") => "query",
            (true, "indexes") => "index",
            (true, _) => things.trim_end_matches('s'),
            (false, _) => things,
        };
        parts.push(format!("{count} {things} {fate}"));
    }
    let did = if parts.is_empty() { "Done".into() } else { parts.join(", ") };
    format!("{did} in {:.1} ms", elapsed.as_secs_f64() * 1000.0)
}
