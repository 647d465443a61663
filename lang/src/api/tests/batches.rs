use std::sync::{Arc, Mutex};

use super::files::with_file;
use super::{NONE, answer, assert_has, database, refusal, small_memory, text};
use crate::{Error, ErrorKind};

const KEPT: &str = "MATCH (n:n) WITH n.i AS i ORDER BY i RETURN collect(i)";

#[test]
fn exactly_the_batches_without_an_error_are_committed() {
    let mut random = fastrand::Rng::with_seed(17);
    for round in 0..90 {
        let (mode, size) = (["FAIL", "CONTINUE", "BREAK"][round % 3], random.usize(1..5));
        let input: Vec<i32> = (1..random.i32(1..12)).map(|i| i * random.i32(0..5).min(1)).collect();
        let (mut kept, mut rows, mut commits, mut has_failed) = (Vec::new(), Vec::new(), 0, false);
        for batch in input.chunks(size) {
            let started = !has_failed || mode == "CONTINUE";
            let committed = started && !batch.contains(&0);
            has_failed |= !committed;
            commits += u64::from(committed);
            kept.extend(batch.iter().filter(|_| committed));
            rows.extend(batch.iter().map(|i| {
                let made = if committed { i.to_string() } else { "null".into() };
                format!("{i} {made} {started} {committed} {}", started && !committed)
            }));
        }
        let end = match mode {
            "FAIL" => "",
            _ => {
                "REPORT STATUS AS s RETURN i, n.i, s.started, s.committed, s.errorMessage IS NOT NULL"
            }
        };
        let query = format!(
            "UNWIND {input:?} AS i CALL (i) {{ CREATE (n:n {{i: i}}) SET n.x = 1 / i RETURN n }} \
             IN TRANSACTIONS OF {size} ROWS ON ERROR {mode} {}",
            if end.is_empty() { "RETURN i" } else { end }
        );
        let db = database("");
        match db.query(&query, NONE) {
            Ok(found) => {
                assert!(
                    if mode == "FAIL" { !has_failed } else { text(&found) == rows.join("; ") },
                    "{query}"
                );
                assert_eq!(found.stats.transactions_committed, commits, "{query}");
                assert_eq!(found.stats.nodes_created, kept.len() as u64, "{query}");
            }
            Err(error) => {
                assert_eq!((mode, error.kind()), ("FAIL", ErrorKind::ArithmeticError), "{error}");
                assert_has(error.message(), &format!("(transactions committed: {commits})"));
            }
        }
        assert_eq!(answer(&db, KEPT), format!("{:?}", kept as Vec<&i32>), "{query}");
    }
}

#[test]
fn earlier_clauses_see_no_batch_and_later_ones_see_all() {
    let db = database("UNWIND range(1, 3) AS i CREATE (:n {i: i})");
    let copy = "MATCH (a:n) CALL (a) { CREATE (:n {i: a.i + 10}) } IN TRANSACTIONS OF 1 ROW";
    assert_eq!(answer(&db, &format!("{copy} RETURN COUNT {{ (:n) }}")), "6; 6; 6");
    let count = "UNWIND [1, 2, 3] AS i CALL () { MERGE (c:c) SET c.n = coalesce(c.n, 0) + 1 RETURN c } \
                 IN TRANSACTIONS OF 1 ROW";
    assert_eq!(answer(&db, &format!("{count} RETURN i, c.n")), "1 3; 2 3; 3 3");
    let again = "CALL (c) { SET c.n = c.n * 2 } IN TRANSACTIONS SET c.last = i RETURN DISTINCT c";
    assert_eq!(answer(&db, &format!("{count} {again}")), "(:c {last: 3, n: 48})");
    let first = "UNWIND range(1, 9) AS i CALL () { CREATE (:m) } IN TRANSACTIONS OF 2 ROWS RETURN i LIMIT 1";
    assert_eq!(
        (answer(&db, first), answer(&db, "MATCH (m:m) RETURN count(m)")),
        ("1".into(), "9".into())
    );
}

#[test]
fn what_an_earlier_batch_deleted_stays_deleted() {
    let db = database("CREATE (a:n)-[:r]->(b:n), (b)-[:r]->(a)");
    let set = "MATCH ()-[r]->() WITH r LIMIT 1 UNWIND [1, 2] AS i \
               CALL (r) { SET r.x = 1 DELETE r } IN TRANSACTIONS OF 1 ROW";
    assert_has(&refusal(&db, set), "has been deleted (transactions committed: 1)");
    let all = "MATCH (a), (b) CALL (a) { DETACH DELETE a } IN TRANSACTIONS OF 1 ROW";
    let stats = db.query(all, NONE).unwrap().stats;
    assert_eq!((stats.nodes_deleted, stats.relationships_deleted), (2, 1));
}

#[test]
fn a_hook_sees_each_batch_and_can_refuse_it() {
    let (mut db, sizes) = (database(""), Arc::new(Mutex::new(Vec::new())));
    let seen = Arc::clone(&sizes);
    db.on_change(move |_, changes| {
        let mut seen = seen.lock().unwrap();
        seen.push(changes.len());
        if seen.len() == 2 { Err(Error::new(ErrorKind::SemanticError, "no")) } else { Ok(()) }
    });
    let query = "UNWIND range(1, 5) AS i CALL (i) { CREATE (:n {i: i}) } IN TRANSACTIONS OF 2 ROWS ON ERROR CONTINUE";
    assert_eq!(db.query(query, NONE).unwrap().stats.nodes_created, 3);
    assert_eq!(
        (answer(&db, KEPT), &sizes.lock().unwrap()[..]),
        ("[1, 2, 5]".into(), &[2, 2, 1][..])
    );
}

#[test]
fn a_file_far_over_the_memory_limit_loads_in_batches() {
    let line = |i| format!("{i},{}\n", "text ".repeat(100));
    let (db, _folder) = with_file(format!("i,text\n{}", (0..12_000).map(line).collect::<String>()));
    let load = "LOAD CSV WITH HEADERS FROM 'a.csv' AS row CALL (row) { CREATE (n:n) SET n = row }";
    let run = |end: &str| db.query_with(&format!("{load} {end}"), NONE, &small_memory());
    assert_has(run("").unwrap_err().hint().unwrap(), "IN TRANSACTIONS");
    assert_eq!(run("IN TRANSACTIONS OF 200 ROWS").unwrap().stats.transactions_committed, 60);
    assert_eq!(text(&run("IN TRANSACTIONS OF 200 ROWS RETURN count(*)").unwrap()), "12000");
    let failed = "IN TRANSACTIONS OF 200 ROWS ON ERROR CONTINUE REPORT STATUS AS s \
                  WITH row, s WHERE NOT s.committed RETURN row";
    assert_eq!(run(failed).unwrap().stats.nodes_created, 12_000);
}

#[test]
fn batches_are_refused_where_they_could_not_commit() {
    let (db, call) = (database(""), "CALL () { CREATE (:n) } IN TRANSACTIONS");
    let tx = db.begin().unwrap();
    assert_has(tx.query(call, NONE).unwrap_err().message(), "cannot be inside a transaction");
    tx.commit().unwrap();
    for query in
        [format!("CALL () {{ {call} }}"), format!("{call} RETURN 1 AS a UNION RETURN 2 AS a")]
    {
        assert_has(&refusal(&db, &query), "IN TRANSACTIONS");
    }
    assert!(db.query(&format!("{call} OF $n ROWS"), &[("n".into(), 0.into())].into()).is_err());
    assert_eq!(answer(&db, "MATCH (n) RETURN count(n)"), "0");
}
