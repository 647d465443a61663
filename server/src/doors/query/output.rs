//! Prints rows as a table, JSON or CSV. The rows go to stdout, and remarks about them go to stderr.

use std::time::Duration;

use anyhow::Result;
use chronicle_lang::Rows;

use crate::app::results::{QueryResult, cell_text, csv};
use crate::terminal;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

/// Prints a result. A table shows its first `most` rows.
pub fn print(rows: Rows, elapsed: Duration, format: Format, most: usize) -> Result<()> {
    if format == Format::Json {
        return terminal::print_json(&QueryResult::new(rows, elapsed));
    }
    rows.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
    if let Some(plan) = &rows.plan {
        terminal::print(plan)?;
    }
    match format {
        _ if rows.columns.is_empty() || (rows.plan.is_some() && rows.rows.is_empty()) => Ok(()),
        Format::Csv => terminal::print(&csv(&rows)?),
        _ => {
            let cells = rows
                .rows
                .iter()
                .take(most)
                .map(|row| row.iter().map(|value| cell_text(&rows, value)).collect());
            terminal::print(&terminal::table(&rows.columns, cells))
        }
    }
}

/// Summarises what a statement did, as in `2 rows, 1 node created in 0.4 ms`.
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
