//! Tests transactions, cursors, files and batches through the public handles.

mod batches;
mod cursors;
mod files;
mod transactions;

use crate::{Database, Map, Options, Rows};

const NONE: &Map = &Map::new();

fn database(setup: &str) -> Database {
    let db = Database::in_memory().unwrap();
    for (_, statement) in chronicle_grammar::split_statements(setup) {
        db.query(statement, NONE).unwrap();
    }
    db
}

/// Writes all the rows on one line, in Cypher's notation.
fn text(rows: &Rows) -> String {
    let row = |row: &Vec<_>| row.iter().map(|value| rows.text(value)).collect::<Vec<_>>().join(" ");
    rows.rows.iter().map(row).collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn answer(db: &Database, query: &str) -> String {
    text(&db.query(query, NONE).unwrap_or_else(|error| panic!("{}", error.render(query))))
}

#[track_caller]
fn refusal(db: &Database, query: &str) -> String {
    db.query(query, NONE).unwrap_err().render(query)
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text}");
}

fn small_memory() -> Options {
    Options { memory: Some(2 << 20), timeout: Some(std::time::Duration::MAX), ..Options::default() }
}
