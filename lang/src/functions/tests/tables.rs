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

#[test]
fn points() {
    check(include_str!("points.txt"));
}

#[test]
fn apoc() {
    check(include_str!("apoc.txt"));
}

#[test]
fn a_point_survives_json() {
    let query = "RETURN point({longitude: 1, latitude: 2.5, height: 3})";
    let rows = Database::in_memory().unwrap().query(query, &Map::new()).unwrap();
    let json = rows.json(&rows.rows[0][0]);
    assert_eq!(json, serde_json::json!({"$point": {"srid": 4979, "x": 1.0, "y": 2.5, "z": 3.0}}));
    assert_eq!(crate::value_from_json(&json), rows.rows[0][0]);
}
