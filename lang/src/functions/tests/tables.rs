//! Runs each `expression => result` line of the tables beside this file.

use crate::{Database, Map};

/// Checks each line of a table. The expected result is a value in Cypher's notation, or the kind of
/// an error.
fn check(table: &str) {
    let db = Database::in_memory().unwrap();
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wrong = lines.filter_map(|line| {
        let (expression, expected) = line.split_once(" => ").expect(line);
        let (found, why) = match db.query(&format!("RETURN {expression}"), &Map::new()) {
            Ok(rows) => (rows.text(&rows.rows[0][0]), String::new()),
            Err(error) => (format!("{:?}", error.kind()), error.to_string()),
        };
        (found != expected).then(|| format!("{line}\n  gave {found} {why}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn operators_and_functions() {
    check(include_str!("values.txt"));
}

#[test]
fn dates_times_and_durations() {
    check(include_str!("time.txt"));
}
