//! Splits the rows of a stored query into pages, and formats their values.

use std::fmt::{self, Display, Formatter};
use std::marker::PhantomData;
use std::ops::Range;

use chronicle_lang::{quoting, time};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::terminal;

/// By convention of the stored queries, these columns hold local times.
const TIMES: [&str; 5] = ["time", "start", "end", "first_seen", "last_seen"];

/// A row maps column names to values.
pub type Row = Map<String, Value>;

// The OpenAPI document describes this row as having the columns of `C`.
#[derive(Serialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(inline, bound = "C: JsonSchema")]
pub struct RowOf<C> {
    #[serde(flatten)]
    #[schemars(with = "C")]
    pub row: Row,
    #[serde(skip)]
    columns: PhantomData<C>,
}

impl<C> From<Row> for RowOf<C> {
    fn from(row: Row) -> Self {
        Self { row, columns: PhantomData }
    }
}

// `C` is a struct with the columns of a row. It only describes them in the OpenAPI document.
/// Holds one page of a longer result, and says where the next page starts.
#[derive(Serialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(rename = "{C}Page", bound = "C: JsonSchema")]
pub struct Page<C> {
    #[schemars(with = "Vec<C>")]
    pub rows: Vec<Row>,
    /// Counts the rows of all pages together.
    pub total: usize,
    /// Counts the rows that come after this page.
    pub left_out: usize,
    pub next_offset: Option<usize>,
    /// If this is true, `total` and `left_out` may change when later pages are read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    /// A table or a list shows only these columns.
    #[serde(skip)]
    shown: Vec<String>,
    #[serde(skip)]
    columns: PhantomData<C>,
}

/// Converts one row of a query's result.
pub(super) fn row_at(all: &chronicle_lang::Rows, index: usize) -> Row {
    let values = all.rows[index].iter().map(|value| all.json(value));
    all.columns.iter().cloned().zip(values).collect()
}

impl<C> Page<C> {
    pub(super) fn of(all: &chronicle_lang::Rows, range: Range<usize>) -> Self {
        Self::cut(all.columns.clone(), all.rows.len(), |index| row_at(all, index), range)
    }

    /// Makes a page of rows that were put together in Rust. A table shows only the `shown` columns.
    pub(super) fn from_rows(shown: &[&str], mut all: Vec<Row>, range: Range<usize>) -> Self {
        let shown = shown.iter().map(|column| column.to_string()).collect();
        Self::cut(shown, all.len(), |index| std::mem::take(&mut all[index]), range)
    }

    fn cut(
        shown: Vec<String>,
        total: usize,
        row: impl FnMut(usize) -> Row,
        range: Range<usize>,
    ) -> Self {
        let (start, end) = (total.min(range.start), total.min(range.end));
        Self {
            rows: (start..end).map(row).collect(),
            total,
            left_out: total - end,
            next_offset: (end < total).then_some(end),
            estimated: false,
            shown,
            columns: PhantomData,
        }
    }

    /// Returns the line to put under the rows if some were left out.
    pub fn footer(&self) -> Option<String> {
        let (about, count) = (if self.estimated { "About " } else { "" }, self.left_out);
        let footer = |next| format!("{about}{count} more left out: continue with offset {next}.");
        self.next_offset.map(footer)
    }

    /// Lays the page out as a table for a terminal.
    pub fn table(&self) -> String {
        if self.rows.is_empty() {
            return self.to_string();
        }
        let header: Vec<_> = self.shown.iter().map(|column| heading(column)).collect();
        let cells = |row| self.shown.iter().map(|column| cell(row, column)).collect();
        let table = terminal::table(&header, self.rows.iter().map(cells));
        format!("{table}\n{}", self.footer().unwrap_or_default())
    }
}

/// Writes the names of the columns, and then a line for each row.
impl<C> Display for Page<C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return writeln!(f, "{}", if self.total == 0 { "Nothing found." } else { "No more." });
        }
        let line = |cell: &dyn Fn(&str) -> String| {
            self.shown.iter().map(|column| cell(column)).collect::<Vec<_>>().join(" · ")
        };
        writeln!(f, "{}", line(&heading))?;
        for row in &self.rows {
            writeln!(f, "- {}", line(&|column| quoted(row, column)))?;
        }
        self.footer().map_or(Ok(()), |footer| writeln!(f, "\n{footer}"))
    }
}

/// Formats a row's value for people. The result may hold recorded text, which is not yet quoted.
pub fn cell(row: &Row, column: &str) -> String {
    match row.get(column).unwrap_or(&Value::Null) {
        Value::Null => String::new(),
        Value::Number(secs) if matches!(column, "secs" | "estimated_secs") => {
            time::length(secs.as_f64().unwrap_or(0.0))
        }
        Value::String(text) => match (text.get(..16), text.get(19..)) {
            (Some(minute), Some(offset)) if TIMES.contains(&column) => {
                minute.replace('T', " ") + offset
            }
            _ => text.clone(),
        },
        Value::Array(items) => {
            let item = |item: &Value| item.as_str().map_or_else(|| item.to_string(), String::from);
            items.iter().map(item).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

/// Returns the same as [`cell`], with any text quoted for Markdown.
pub fn quoted(row: &Row, column: &str) -> String {
    let is_text = |value: &Value| value.is_string() || value.is_object();
    let value = row.get(column).unwrap_or(&Value::Null);
    let has_text =
        is_text(value) || value.as_array().is_some_and(|items| !items.iter().all(Value::is_number));
    match cell(row, column) {
        cell if cell.is_empty() => "-".into(),
        cell if has_text && !TIMES.contains(&column) => quoting::code(&cell, 240),
        cell => quoting::plain(&cell, 240),
    }
}

pub fn heading(column: &str) -> String {
    match column {
        "secs" => "time spent".into(),
        "estimated_secs" => "estimated".into(),
        _ => column.replace('_', " "),
    }
}
