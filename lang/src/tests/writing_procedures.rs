//! Checks that a procedure that writes is held to all that a writing clause is.

use super::{check, database, lines, run};
use crate::{Error, ErrorKind, Map, Options};

const MERGE: &str = "CALL apoc.merge.node(['a'], {id: 1})";

#[test]
fn only_a_statement_that_may_write_calls_one() {
    let db = database(&format!("CREATE QUERY stored() AS {MERGE} YIELD node RETURN node"));
    let read_only = Options { read_only: true, ..Options::default() };
    for text in [MERGE, "CALL stored()", "CALL () { CALL stored() YIELD node FINISH }"] {
        let error = db.query_with(text, &Map::new(), &read_only).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ReadOnly, "{text}");
    }
    db.query_with(&format!("EXPLAIN {MERGE}"), &Map::new(), &read_only).unwrap();
    check(&db, "MATCH (n) RETURN count(n)", &["0"]);
}

#[test]
fn hooks_and_the_memory_limit_undo_its_changes() {
    let mut db = database("");
    let little = Options { memory: Some(1 << 20), ..Options::default() };
    let many = "CALL apoc.create.nodes([], [i IN range(1, 1000) | $map]) YIELD node FINISH";
    let map = crate::Value::map([("text", "x".repeat(10_000).into())]);
    let error = db.query_with(many, &Map::from([("map".into(), map)]), &little).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
    db.on_change(|_, changes| Err(Error::new(ErrorKind::ReadOnly, changes.len().to_string())));
    assert_eq!(run(&db, MERGE).unwrap_err().message(), "1");
    check(&db, "MATCH (n) RETURN count(n)", &["0"]);
}

#[test]
fn merging_by_procedure_does_what_the_clause_does() {
    let by_clause = "MERGE (a:$(row.labels) {id: row.id}) ON CREATE SET a += row.new \
        ON MATCH SET a += row.old MERGE (a)-[r:$(row.type) {id: row.id}]->(a) \
        ON CREATE SET r += row.new ON MATCH SET r += row.old";
    let by_procedure = "CALL apoc.merge.node(row.labels, {id: row.id}, row.new, row.old) \
        YIELD node AS a CALL apoc.merge.relationship(a, row.type, {id: row.id}, row.new, a, row.old) \
        YIELD rel AS r";
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
        let setup = pick(&["", "CREATE INDEX FOR (n:a) ON (n.id)"]);
        let rows: Vec<String> = (0..30)
            .map(|_| {
                let labels = pick(&["[]", "['a']", "['b']", "['a', 'b']"]);
                let (id, kind) = (pick(&["1", "1.0", "2", "'1'", "[1]"]), pick(&["'x'", "'y'"]));
                let [new, old] = [(); 2].map(|()| pick(&["{}", "{id: 2}", "{n: 1}", "{n: null}"]));
                format!("{{labels: {labels}, id: {id}, type: {kind}, new: {new}, old: {old}}}")
            })
            .collect();
        let [expected, found] = [by_clause, by_procedure].map(|merge| {
            let text = format!("UNWIND [{}] AS row {merge} RETURN a, r", rows.join(", "));
            lines(&run(&database(setup), &text).unwrap())
        });
        assert_eq!(found, expected, "seed {seed}");
    }
}
