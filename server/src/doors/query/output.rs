//! Rows as a table, JSON or CSV. Only the rows go to stdout; what is said about them goes to stderr.

use std::time::Duration;

use anyhow::Result;
use chronicle_lang::{Rows, Value};
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::terminal;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

/// The JSON form of a statement's result.
pub struct Answer<'a> {
    rows: &'a Rows,
    elapsed: Duration,
}

impl<'a> Answer<'a> {
    pub fn new(rows: &'a Rows, elapsed: Duration) -> Self {
        Self { rows, elapsed }
    }
}

impl Serialize for Answer<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Rows { columns, stats, warnings, plan, .. } = self.rows;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("columns", columns)?;
        map.serialize_entry("rows", &Cells(self.rows))?;
        map.serialize_entry("stats", stats)?;
        map.serialize_entry("elapsed_ms", &(self.elapsed.as_micros() as f64 / 1000.0))?;
        if !warnings.is_empty() {
            map.serialize_entry(
                "warnings",
                &warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
            )?;
        }
        if let Some(plan) = plan {
            map.serialize_entry("plan", plan)?;
        }
        map.end()
    }
}

/// Converts a row at a time, so that a long result is not held twice.
struct Cells<'a>(&'a Rows);

impl Serialize for Cells<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let row = |row: &Vec<Value>| row.iter().map(|value| self.0.json(value)).collect::<Vec<_>>();
        serializer.collect_seq(self.0.rows.iter().map(row))
    }
}

/// Prints a result. A table shows its first `most` rows.
pub fn print(rows: &Rows, elapsed: Duration, format: Format, most: usize) -> Result<()> {
    if format == Format::Json {
        return terminal::print_json(&Answer::new(rows, elapsed));
    }
    rows.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
    if let Some(plan) = &rows.plan {
        terminal::print(plan)?;
    }
    match format {
        _ if rows.columns.is_empty() || (rows.plan.is_some() && rows.rows.is_empty()) => Ok(()),
        Format::Csv => terminal::print(&csv(rows)?),
        _ => {
            let cells = rows
                .rows
                .iter()
                .take(most)
                .map(|row| row.iter().map(|value| text(rows, value)).collect());
            terminal::print(&terminal::table(&rows.columns, cells))
        }
    }
}

/// What a statement did, as in `2 rows, 1 node created in 0.4 ms`.
pub fn summary(rows: &Rows, elapsed: Duration) -> String {
    let count = rows.rows.len();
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

/// Strings and times as themselves, and all else in Cypher's notation.
fn text(rows: &Rows, value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Temporal(time) => time.to_string(),
        _ => rows.text(value),
    }
}

pub fn csv(rows: &Rows) -> Result<String> {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::Int(_) => rows.text(value),
        Value::Float(number) if number.is_finite() => rows.text(value),
        _ => inert(&text(rows, value)),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(rows.columns.iter().map(|column| inert(column)))?;
    for row in &rows.rows {
        writer.write_record(row.iter().map(cell))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn inert(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula { format!("'{text}") } else { text.to_owned() }
}
