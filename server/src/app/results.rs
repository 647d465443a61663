//! Formats the result of a caller's own Cypher statement as JSON, CSV or Markdown.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use chronicle_lang::{Rows, Stats, Value, quoting};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// A reply to a model holds at most this many bytes of rows.
const MARKDOWN_BYTES: usize = 24_000;

/// Holds the result of one Cypher statement.
#[derive(Serialize, JsonSchema)]
pub struct QueryResult {
    columns: Vec<String>,
    /// Each row has one value for each column.
    #[serde(serialize_with = "serialize_rows")]
    #[schemars(with = "Vec<Vec<serde_json::Value>>")]
    rows: Rows,
    #[serde(flatten)]
    summary: Summary,
}

// These are the fields that follow the rows.
#[derive(Serialize, JsonSchema)]
pub struct Summary {
    /// Counts what the statement changed, such as `nodes_created`.
    #[schemars(with = "BTreeMap<String, u64>")]
    stats: Stats,
    elapsed_ms: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    /// Holds the query plan, for EXPLAIN and PROFILE.
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<String>,
}

impl QueryResult {
    pub fn new(mut rows: Rows, elapsed: Duration) -> Self {
        let summary = Summary::new(&rows, elapsed);
        Self { columns: std::mem::take(&mut rows.columns), rows, summary }
    }
}

impl Summary {
    pub fn new(rows: &Rows, elapsed: Duration) -> Self {
        Self {
            stats: rows.stats,
            elapsed_ms: elapsed.as_micros() as f64 / 1000.0,
            warnings: rows.warnings.iter().map(ToString::to_string).collect(),
            plan: rows.plan.clone(),
        }
    }
}

/// Converts one row at a time, so that a long result is not held twice.
fn serialize_rows<S: Serializer>(rows: &Rows, serializer: S) -> Result<S::Ok, S::Error> {
    let row = |row: &Vec<Value>| row.iter().map(|value| rows.json(value)).collect::<Vec<_>>();
    serializer.collect_seq(rows.rows.iter().map(row))
}

/// Writes strings and times as they are, and every other value in Cypher's notation.
pub fn cell_text(rows: &Rows, value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Temporal(time) => time.to_string(),
        _ => rows.text(value),
    }
}

pub fn csv(rows: &Rows) -> Result<String> {
    let mut text = Vec::new();
    write_csv(rows, true, &mut text)?;
    Ok(String::from_utf8(text)?)
}

pub fn write_csv(rows: &Rows, with_header: bool, out: &mut Vec<u8>) -> Result<()> {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::Int(_) => rows.text(value),
        Value::Float(number) if number.is_finite() => rows.text(value),
        _ => escape_formula(&cell_text(rows, value)),
    };
    let mut writer = csv::Writer::from_writer(out);
    if with_header {
        writer.write_record(rows.columns.iter().map(|column| escape_formula(column)))?;
    }
    for row in &rows.rows {
        writer.write_record(row.iter().map(cell))?;
    }
    Ok(writer.flush()?)
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
fn escape_formula(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula { format!("'{text}") } else { text.to_owned() }
}

/// Writes up to `limit` rows from `offset` for a model, one to a line. With fewer cells, more of
/// each cell is shown.
pub fn markdown(rows: &Rows, limit: usize, offset: usize) -> String {
    let wanted = rows.rows.get(offset..).unwrap_or_default();
    let cells = wanted.len().min(limit) * rows.columns.len();
    let width = (MARKDOWN_BYTES / cells.max(1))
        .clamp(160, 8000)
        .min(MARKDOWN_BYTES / rows.columns.len().max(1));
    let cell = |value: &Value| match value {
        Value::Str(text) => quoting::code(text, width),
        Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => rows.text(value),
        _ => quoting::code(&rows.text(value), width),
    };

    let mut lines: Vec<_> = rows
        .warnings
        .iter()
        .map(|warning| format!("Warning: {}", quoting::plain(&warning.to_string(), 300)))
        .collect();
    lines.extend(rows.plan.iter().flat_map(|plan| plan.lines()).map(|line| format!("    {line}")));
    lines.push(
        rows.columns
            .iter()
            .map(|column| quoting::plain(column, 80))
            .collect::<Vec<_>>()
            .join(" · "),
    );
    let (mut next, mut bytes) = (offset, 0);
    for row in wanted.iter().take(limit) {
        let line = format!("- {}", row.iter().map(cell).collect::<Vec<_>>().join(" · "));
        bytes += line.len();
        if bytes > MARKDOWN_BYTES && next > offset {
            break;
        }
        lines.push(line);
        next += 1;
    }
    match rows.rows.len().saturating_sub(next) {
        0 if wanted.is_empty() => lines.push("No rows.".into()),
        0 => {}
        left => lines.push(format!("\n{left} more left out: continue with offset {next}.")),
    }
    lines.join("\n")
}
