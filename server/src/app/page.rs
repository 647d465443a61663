//! The rows of a stored query, a bounded number at a time.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Refusal, quoting, time};

const DEFAULT_LIMIT: u32 = 20;
pub(super) const MAX_LIMIT: u32 = 1000;

/// The columns that hold local times, by convention of the stored queries.
const TIMES: [&str; 5] = ["time", "start", "end", "first_seen", "last_seen"];

/// One row, by column.
pub type Row = Map<String, Value>;

/// Some rows of a longer answer, and how to get the next.
#[derive(Debug, Serialize)]
pub struct Page {
    #[serde(skip)]
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// The rows of all pages.
    pub total: usize,
    /// The rows after this page.
    pub left_out: usize,
    pub next_offset: Option<usize>,
    /// Whether `total` and `left_out` may change once the later pages are read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Page {
    pub(super) fn of(
        all: &chronicle_lang::Rows,
        limit: Option<u32>,
        offset: Option<u32>,
    ) -> Result<Self, Refusal> {
        let row = |at: usize| {
            let values = all.rows[at].iter().map(|value| all.json(value));
            all.columns.iter().cloned().zip(values).collect()
        };
        Self::cut(all.columns.clone(), all.rows.len(), row, limit, offset)
    }

    /// For rows that are put together in Rust. A table shows only `columns`.
    pub(super) fn from_rows(
        columns: &[&str],
        mut all: Vec<Row>,
        limit: Option<u32>,
        offset: Option<u32>,
    ) -> Result<Self, Refusal> {
        let columns = columns.iter().map(|column| column.to_string()).collect();
        Self::cut(columns, all.len(), |at| std::mem::take(&mut all[at]), limit, offset)
    }

    fn cut(
        columns: Vec<String>,
        total: usize,
        row: impl FnMut(usize) -> Row,
        limit: Option<u32>,
        offset: Option<u32>,
    ) -> Result<Self, Refusal> {
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Refusal::Invalid(format!("the limit must be from 1 to {MAX_LIMIT}")));
        }
        let start = total.min(offset.unwrap_or(0) as usize);
        let end = total.min(start + limit as usize);
        let rows = (start..end).map(row).collect();
        Ok(Self {
            columns,
            rows,
            total,
            left_out: total - end,
            next_offset: (end < total).then_some(end),
            estimated: false,
        })
    }

    /// What to say under the rows, if some are missing.
    pub fn footer(&self) -> Option<String> {
        let (about, count) = (if self.estimated { "About " } else { "" }, self.left_out);
        let footer = |next| format!("{about}{count} more left out: continue with offset {next}.");
        self.next_offset.map(footer)
    }

    /// A row's value as people read it. It may hold recorded text, which is not yet quoted.
    pub fn cell(row: &Row, column: &str) -> String {
        match row.get(column).unwrap_or(&Value::Null) {
            Value::Null => String::new(),
            Value::Number(secs) if column == "secs" => time::length(secs.as_f64().unwrap_or(0.0)),
            Value::String(text) => match (text.get(..16), text.get(19..)) {
                (Some(minute), Some(offset)) if TIMES.contains(&column) => {
                    minute.replace('T', " ") + offset
                }
                _ => text.clone(),
            },
            Value::Array(items) => {
                let item =
                    |item: &Value| item.as_str().map_or_else(|| item.to_string(), String::from);
                items.iter().map(item).collect::<Vec<_>>().join(" ")
            }
            other => other.to_string(),
        }
    }

    /// As [`Page::cell`], with any text quoted for Markdown.
    pub fn quoted(row: &Row, column: &str) -> String {
        let is_text = |value: &Value| value.is_string() || value.is_object();
        let value = row.get(column).unwrap_or(&Value::Null);
        let has_text = is_text(value)
            || value.as_array().is_some_and(|items| !items.iter().all(Value::is_number));
        match Self::cell(row, column) {
            cell if cell.is_empty() => "-".into(),
            cell if has_text && !TIMES.contains(&column) => quoting::code(&cell, 240),
            cell => quoting::plain(&cell, 240),
        }
    }

    /// What heads a column.
    pub fn heading(column: &str) -> String {
        if column == "secs" { "time spent".into() } else { column.replace('_', " ") }
    }
}

/// The names of the columns, then a line for each row.
impl Display for Page {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return writeln!(f, "{}", if self.total == 0 { "Nothing found." } else { "No more." });
        }
        let line = |cell: &dyn Fn(&str) -> String| {
            self.columns.iter().map(|column| cell(column)).collect::<Vec<_>>().join(" · ")
        };
        writeln!(f, "{}", line(&Self::heading))?;
        for row in &self.rows {
            writeln!(f, "- {}", line(&|column| Self::quoted(row, column)))?;
        }
        self.footer().map_or(Ok(()), |footer| writeln!(f, "\n{footer}"))
    }
}
