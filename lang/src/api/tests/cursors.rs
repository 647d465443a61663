use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use chronicle_engine::{Graph, View};

use super::{NONE, answer, assert_has, database, small_memory, text};
use crate::{Cursor, ErrorKind, Options, Value};

#[test]
fn a_stream_has_the_rows_and_the_summary_of_the_whole_result() {
    let db = database("UNWIND range(1, 700) AS i CREATE (:a {i: i})-[:to {w: i}]->(:b:c)");
    let mut random = fastrand::Rng::with_seed(5);
    for query in [
        "MATCH p = (a:a)-[r]->(b) RETURN a, [r] AS rs, {b: b} AS m, p",
        "MATCH (a:a) RETURN a ORDER BY a.i DESC",
        "MATCH (a:a), (b:b) RETURN b, a.i",
        "MATCH (a:aa) RETURN a",
        "EXPLAIN MATCH (a) RETURN a",
    ] {
        for limit in [0, 1, random.usize(..1500), random.usize(..1500)] {
            let query = format!("{query} LIMIT {limit}");
            let (whole, mut cursor) =
                (db.query(&query, NONE).unwrap(), db.stream(&query, NONE).unwrap());
            assert_eq!(cursor.columns(), whole.columns);
            let line =
                |row: crate::Row| row.iter().map(|it| row.text(it)).collect::<Vec<_>>().join(" ");
            let lines: Vec<_> = cursor.by_ref().map(|row| line(row.unwrap())).collect();
            assert_eq!(lines.join("; "), text(&whole), "{query}");
            let end = cursor.finish().unwrap();
            assert_eq!((end.warnings, end.plan), (whole.warnings, whole.plan));
        }
    }
}

#[test]
fn a_result_far_over_the_memory_limit_streams() {
    let mut db = database(
        "WITH reduce(s = '', i IN range(1, 1000) | s + 'abcdefghij') AS s \
         UNWIND range(1, 1500) AS i CREATE (:a {s: s + i})",
    );
    db.register_view("all", |_, _| Ok(None::<View>));
    let bytes = |cursor: Cursor| -> usize {
        let length =
            |row: crate::Row| row.properties(&row[0]).unwrap()["s"].as_str().unwrap().len();
        cursor.map(|row| length(row.unwrap())).sum()
    };
    let (options, tx) = (small_memory(), db.begin().unwrap());
    for query in ["MATCH (a:a) RETURN a", "USE all() MATCH (a:a) RETURN a"] {
        assert_eq!(
            db.query_with(query, NONE, &options).unwrap_err().kind(),
            ErrorKind::LimitExceeded
        );
        assert!(bytes(db.stream_with(query, NONE, &options).unwrap()) > 15_000_000);
        assert!(bytes(tx.stream_with(query, NONE, &options).unwrap()) > 15_000_000);
    }
}

#[test]
fn rows_are_computed_only_as_they_are_asked_for() {
    let (mut db, calls) = (database(""), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&calls);
    let count = move |arguments: &[Value]| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(arguments[0].clone())
    };
    db.register_function("counted(x :: ANY) :: ANY", count).unwrap();
    let mut cursor =
        db.stream("UNWIND range(1, 1000000000000) AS i RETURN counted(i) AS i", NONE).unwrap();
    assert_eq!(cursor.nth(9).unwrap().unwrap().value("i"), Some(&Value::Int(10)));
    drop(cursor);
    assert!(calls.load(Ordering::Relaxed) < 100);
}

#[test]
fn a_slow_reader_does_not_use_up_the_time() {
    let (db, limit) = (database(""), Duration::from_secs(2));
    let options = Options { timeout: Some(limit), ..Options::default() };
    let mut cursor = db.stream_with("UNWIND range(1, 50) AS i RETURN i", NONE, &options).unwrap();
    cursor.next().unwrap().unwrap();
    std::thread::sleep(limit);
    assert_eq!(cursor.map(Result::unwrap).count(), 49);
}

#[test]
fn a_cursor_reads_the_graph_as_it_was_and_ends_at_an_error() {
    let db = database("CREATE ({n: 1}), ({n: 0}), ({n: 1})");
    let mut cursor = db.stream("MATCH (x) RETURN 1 / x.n", NONE).unwrap();
    answer(&db, "MATCH (x) DELETE x");
    assert_eq!(cursor.next().unwrap().unwrap()[..], [Value::Int(1)]);
    assert_eq!(cursor.next().unwrap().unwrap_err().kind(), ErrorKind::ArithmeticError);
    assert!(cursor.next().is_none() && cursor.finish().is_err());
    assert_has(db.stream("RETURN x", NONE).unwrap_err().message(), "`x`");
}

#[test]
fn a_write_is_committed_before_its_first_row() {
    let db = database("");
    let cursor = db.stream("UNWIND [1, 2] AS i CREATE (n:a) RETURN n", NONE).unwrap();
    assert_eq!(db.store().snapshot().unwrap().node_count(None).unwrap(), 2);
    assert_eq!(cursor.finish().unwrap().stats.nodes_created, 2);
}
