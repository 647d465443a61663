//! Checks that a query over a limit fails and leaves the graph unchanged, and that a query within
//! the limits succeeds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{check, database};
use crate::{ErrorKind, Map, Options};

const CLIQUE: &str = "UNWIND range(1, 12) AS i CREATE (:n {i: i});
    MATCH (a:n), (b:n) WHERE a.i < b.i CREATE (a)-[:r]->(b)";

/// Each of these queries would run for hours without a limit.
const ENDLESS: &[&str] = &[
    "WITH range(1, 50000) AS l UNWIND range(1, 999999) AS i WITH l, i ORDER BY l RETURN count(i)",
    "WITH range(1, 50000) AS l UNWIND range(1, 9999999999) AS i RETURN count(DISTINCT l)",
    "WITH reduce(s = 'é', i IN range(1, 22) | s + s) AS s UNWIND range(1, 9999999) AS i RETURN max(size(right(s, i % 2)))",
    "MATCH (a)-[*]-(b) RETURN count(*)",
    "MATCH p = shortestPath((a {i: 1})-[*]-(b {i: 2})) WHERE length(p) < 0 RETURN p",
    "WITH range(1, 9999) AS l RETURN any(a IN l WHERE any(b IN l WHERE any(c IN l WHERE any(d IN l WHERE d < 0))))",
    "CREATE (:new) WITH 1 AS x MATCH (a)-[*]-(b) WHERE a.i + b.i < 0 SET a.seen = true",
];

fn refused(text: &str, options: &Options, kind: ErrorKind, words: &str) {
    let db = database(CLIQUE);
    let error = db.query_with(text, &Map::new(), options).expect_err(text);
    assert!(error.kind() == kind && error.message().contains(words), "{text:.200}: {error}");
    check(&db, "MATCH (n) RETURN count(n), count(n.seen)", &["12 | 0"]);
}

#[test]
fn time_runs_out() {
    let options = Options { timeout: Some(Duration::from_millis(50)), ..Options::default() };
    ENDLESS.iter().for_each(|text| refused(text, &options, ErrorKind::LimitExceeded, "time limit"));
}

#[test]
fn another_thread_can_cancel() {
    for text in ENDLESS {
        let cancel = Arc::new(AtomicBool::new(false));
        let options = Options {
            cancel: Some(cancel.clone()),
            timeout: Some(Duration::MAX),
            ..Options::default()
        };
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(100));
            cancel.store(true, Ordering::Relaxed);
        });
        refused(text, &options, ErrorKind::Cancelled, "cancelled");
    }
}

#[test]
fn memory_runs_out() {
    let options =
        Options { memory: Some(2 << 20), timeout: Some(Duration::MAX), ..Options::default() };
    let wide: String = (0..600).map(|n| format!("UNWIND [1] AS a{n} ")).collect();
    for text in [
        &format!("{wide} RETURN 1"),
        "RETURN size(range(1, 9999999999))",
        "MATCH p = ()-[*]-() RETURN p",
        "MATCH p = ()-[*]-() RETURN size(collect(p))",
        "MATCH p = ()-[*]-() WITH DISTINCT p RETURN count(*)",
        "MATCH p = ()-[*]-() RETURN count(DISTINCT p)",
        "MATCH p = ()-[*]-() WITH p, count(*) AS c RETURN max(c)",
        "MATCH p = ()-[*]-() WITH p ORDER BY length(p) RETURN count(*)",
        "MATCH (a)-[*]-() SET a.seen = true",
        "RETURN COLLECT { MATCH ()-[*]-(b) RETURN b.i }",
        "RETURN size([a IN range(1, 9999) | range(1, 9999)])",
        "RETURN size(reduce(s = 'ab', i IN range(1, 99) | s + s))",
        "RETURN size(reduce(l = [1], i IN range(1, 99) | [l, l]))",
        "FOREACH (a IN range(1, 9999) | FOREACH (b IN range(1, 9999) | CREATE ()))",
    ] {
        refused(text, &options, ErrorKind::LimitExceeded, "memory");
    }
}

/// Shared values count only once against the memory limit, and discarded rows do not count.
#[test]
fn streaming_fits_in_little_memory() {
    let (db, options) = (
        database(""),
        Options { memory: Some(2 << 20), timeout: Some(Duration::MAX), ..Options::default() },
    );
    for (text, expected) in [
        (
            "UNWIND range(1, 300) AS a UNWIND range(1, 300) AS b WITH a * b AS c ORDER BY c DESC LIMIT 1 RETURN c",
            90_000,
        ),
        (
            "WITH range(1, 9999) AS big UNWIND range(1, 999) AS i WITH * ORDER BY i RETURN count(big)",
            999,
        ),
        ("RETURN size(reduce(l = [], i IN range(1, 999) | l + i))", 999),
        ("UNWIND range(9999999999, 0, -2) AS i RETURN i % 10 SKIP 1 LIMIT 1", 7),
    ] {
        assert_eq!(
            db.query_with(text, &Map::new(), &options).expect(text).rows,
            [[expected.into()]]
        );
    }
}

#[test]
fn split_refuses_to_read_ahead_without_end() {
    let text = "WITH reduce(s = 'a', i IN range(1, 18) | s + s) AS s \
                RETURN split(left(s, 2000), [s + 'b', 'a'])";
    let error = database("").query(text, &Map::new());
    assert!(error.unwrap_err().message().contains("too long a separator"));
}

#[test]
fn depth_is_bounded() {
    let chain = format!("WITH 1 AS a {} RETURN 1", "WITH [a] AS a ".repeat(300));
    let brackets = format!("RETURN {}1{}", "(".repeat(5000), ")".repeat(5000));
    let reduced = "RETURN size(reduce(l = [], i IN range(1, 99999) | [l]))";
    let appended = "RETURN size(reduce(l = [], i IN range(1, 99999) | [] + {l: l}))";
    for text in [&chain, &brackets, reduced, appended] {
        refused(text, &Options::default(), ErrorKind::LimitExceeded, "");
    }
}

#[test]
fn long_and_deep_queries_run() {
    let db = database("CREATE ()");
    let nested = |open: &str, core: &str, close: &str| {
        format!("{}{core}{}", open.repeat(100), close.repeat(100))
    };
    check(&db, &format!("RETURN {} AS x", nested("abs(-", "1", ")")), &["1"]);
    check(
        &db,
        &format!("RETURN {} AS x", nested("EXISTS { MATCH (n) WHERE ", "true", " }")),
        &["true"],
    );
    check(&db, &nested("CALL { ", "RETURN 1 AS x", " } RETURN x"), &["1"]);
    check(&db, &format!("WITH 0 AS x {} RETURN x", "WITH x + 1 AS x ".repeat(3000)), &["3000"]);
    check(&db, &format!("RETURN 0{} AS x", " + 1".repeat(10_000)), &["10000"]);
    check(&db, &format!("RETURN size('{}') AS x", "a".repeat(1 << 20)), &["1048576"]);
}

#[test]
fn a_time_out_gives_the_advice_that_fits_its_plan() {
    let db = database(
        "UNWIND range(1, 2000) AS i CREATE (:A {k: i});
         MATCH (a:A), (b:A) WHERE a.k <= 12 AND b.k <= 12 CREATE (a)-[:R]->(b)",
    );
    let options = Options { timeout: Some(Duration::from_millis(200)), ..Options::default() };
    for (text, advice) in [
        ("UNWIND range(1, 10000000000000) AS i RETURN sum(i % 2)", "narrow it, or"),
        ("MATCH p = (:A)-[*]->() RETURN max(length(p))", "bound its paths"),
        ("MATCH (a:A), (b:A), (c:A) WHERE a.k < b.k < c.k RETURN max(a.k * c.k)", "ON (n.k)"),
    ] {
        let error = db.query_with(text, &Map::new(), &options).unwrap_err();
        assert!(error.hint().is_some_and(|hint| hint.contains(advice)), "{text}: {error:?}");
    }
}
