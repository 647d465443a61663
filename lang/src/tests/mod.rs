//! Tests the language through its public interface.

mod columns;
mod equivalence;
mod fuzz;
mod host;
mod limits;
mod names;
mod patterns;
mod reference;
mod scripts;
mod shapes;
mod traversals;
mod writing_procedures;

use crate::{Database, Map, Result, Rows};

fn database(setup: &str) -> Database {
    let db = Database::in_memory().unwrap();
    for (_, statement) in chronicle_grammar::split_statements(setup) {
        run(&db, statement).unwrap_or_else(|error| panic!("{}", error.render(statement)));
    }
    db
}

fn run(db: &Database, text: &str) -> Result<Rows> {
    db.query(text, &Map::new())
}

/// Returns each row as one line of Cypher notation.
fn lines(rows: &Rows) -> Vec<String> {
    let line =
        |row: &Vec<_>| row.iter().map(|value| rows.text(value)).collect::<Vec<_>>().join(" | ");
    rows.rows.iter().map(line).collect()
}

#[track_caller]
fn check(db: &Database, text: &str, expected: &[&str]) {
    let rows = run(db, text).unwrap_or_else(|error| panic!("{}", error.render(text)));
    assert_eq!(lines(&rows), expected, "{text}");
}
