//! Tests the interface that an embedding program uses.

use chronicle_engine::{Change, Graph, NodeId, View};

use super::{check, database, lines, run};
use crate::{Database, Error, ErrorKind, Map, Options, Result, Value};

#[test]
fn a_transaction_is_whole_or_nothing() {
    let (db, none) = (database("CREATE CONSTRAINT FOR (n:a) REQUIRE n.id IS UNIQUE"), Map::new());
    let own_error: Result<(), Box<dyn std::error::Error>> = db.transaction(|tx| {
        tx.query("CREATE (:a {id: 1})", &none)?;
        assert_eq!(tx.query("MATCH (n:a {id: 1}) RETURN n", &none)?.rows.len(), 1);
        check(&db, "MATCH (n) RETURN count(n)", &["0"]);
        Err("changed my mind".into())
    });
    assert_eq!(own_error.unwrap_err().to_string(), "changed my mind");
    let ignored_error: Result<()> = db.transaction(|tx| {
        assert!(tx.query("CREATE (:a {id: 2}), (:a {id: 2})", &none).is_err());
        Ok(())
    });
    assert_eq!(ignored_error.unwrap_err().kind(), ErrorKind::ConstraintValidationFailed);
    db.transaction(|tx| tx.query("CREATE (:a {id: 3})", &none)).unwrap();
    check(&db, "MATCH (n) RETURN n", &["(:a {id: 3})"]);
}

#[test]
fn procedures_and_functions_get_checked_arguments() -> Result<()> {
    let mut db = database("");
    db.register_procedure(
        "my.repeat(x :: FLOAT, times :: INTEGER = 2) :: (x)",
        "",
        |_, arguments| {
            Ok(vec![vec![arguments[0].clone()]; arguments[1].as_int().unwrap_or(0) as usize])
        },
    )?;
    db.register_function("my.or(a, b :: STRING = 'none')", |a| {
        Ok(a[usize::from(a[0].is_null())].clone())
    })?;
    check(&db, "CALL my.repeat(1)", &["1.0", "1.0"]);
    check(&db, "OPTIONAL CALL my.repeat(1, 0) YIELD x RETURN x, MY.OR(x)", &["null | 'none'"]);
    assert_eq!(run(&db, "CALL my.repeat('a')").unwrap_err().kind(), ErrorKind::TypeError);
    assert_eq!(run(&db, "RETURN my.or(1, 2)").unwrap_err().kind(), ErrorKind::TypeError);
    Ok(())
}

#[test]
fn stored_queries_last_and_take_parameters_by_name() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    run(&Database::open(&folder)?, "CREATE QUERY sum($a = 1, $b = 10) AS RETURN $a + $b AS total")?;
    let mut db = Database::open(&folder)?;
    for (given, total) in [(None, "11"), (Some("b"), "6"), (Some("a"), "15")] {
        let parameters = given.map(|name| (name.into(), 5.into())).into_iter().collect();
        assert_eq!(lines(&db.query("CALL sum", &parameters)?), [total]);
    }
    // This simulates a later version of the host that adds its own `sum`.
    db.define_query("sum", "CREATE QUERY sum() AS RETURN 0 AS total");
    db.define_query("report", "CREATE QUERY report() AS CALL sum()");
    check(&db, "CALL sum()", &["11"]);
    check(&db, "CALL report()", &["0"]);
    assert!(run(&db, "DROP QUERY report").unwrap_err().message().contains("built in"));
    Ok(())
}

#[test]
fn a_name_that_became_built_in_means_the_users_query_only_to_the_user() -> Result<()> {
    let mut db = database(
        "CREATE QUERY one() AS RETURN 'user' AS who; CREATE QUERY two() AS RETURN 'user' AS who;
         CREATE QUERY mine() AS CALL one() YIELD who AS a CALL two() YIELD who AS b RETURN a, b",
    );
    db.define_query("one", "CREATE QUERY one() AS RETURN 'host' AS who");
    db.register_procedure("two() :: (who)", "", |_, _| Ok(vec![vec!["host".into()]]))?;
    let both = "CALL one() YIELD who AS a CALL two() YIELD who AS b RETURN a, b";
    db.define_query("report", format!("CREATE QUERY report() AS {both}"));
    let hosts = db.built_ins_first();
    check(&db, both, &["'user' | 'user'"]);
    check(&hosts, both, &["'host' | 'host'"]);
    for db in [&db, &hosts] {
        check(db, "CALL mine()", &["'user' | 'user'"]);
        check(db, "CALL report()", &["'host' | 'host'"]);
    }

    for name in ["one", "two"] {
        run(&db, &format!("CREATE OR REPLACE QUERY {name}() AS RETURN 'new' AS who"))?;
    }
    check(&db, "CALL mine()", &["'new' | 'new'"]);
    for name in ["one", "two"] {
        run(&db, &format!("DROP QUERY {name}"))?;
    }
    check(&db, both, &["'host' | 'host'"]);
    Ok(())
}

#[test]
fn a_view_is_what_queries_and_their_callees_read() -> Result<()> {
    let mut db = database(
        "CREATE (:a {n: 0})-[:r]->(:a {n: 1})-[:r]->(:a {n: 2}); CREATE INDEX FOR (a:a) ON (a.n);
         CREATE QUERY total() AS MATCH (a:a) RETURN sum(a.n) AS total",
    );
    db.register_view("first", |graph, arguments| {
        let [n, r] = ["n", "r"].map(|text| graph.catalog().find(text).unwrap());
        Ok(arguments[0].as_int().map(|count| {
            let mut view = View::default();
            (0..count)
                .for_each(|id| view.show_node(NodeId(id as u64), vec![(n, (10 - id).into())]));
            view.add_edge(NodeId(1), r, NodeId(0), vec![(n, 7.into())]);
            view
        }))
    });
    check(
        &db,
        "USE first(2) MATCH p = ()-->() RETURN p",
        &["(:a {n: 9})-[:r {n: 7}]->(:a {n: 10})"],
    );
    check(&db, "USE first(2) MATCH (a:a) WHERE a.n > 1 RETURN a.n ORDER BY a.n LIMIT 1", &["9"]);
    check(
        &db,
        "UNWIND [1, 2, null] AS n CALL (n) { USE first(n) CALL total() } RETURN total",
        &["10", "19", "3"],
    );
    assert!(run(&db, "USE first(1) CREATE ()").is_err());
    let options =
        Options { view: Some(("first".into(), vec![Value::Int(1)])), ..Options::default() };
    assert_eq!(
        lines(&db.query_with("MATCH (a) RETURN a", &Map::new(), &options)?),
        ["(:a {n: 10})"]
    );
    Ok(())
}

#[test]
fn read_only_refuses_every_kind_of_write() {
    let db = database("CREATE QUERY sneak() AS CREATE ()");
    let options = Options { read_only: true, ..Options::default() };
    let writes = [
        "CALL sneak()",
        "PROFILE CREATE ()",
        "CALL { MERGE () }",
        "RETURN 1 AS a UNION CREATE () RETURN 2 AS a",
    ];
    for text in writes.into_iter().chain(["DROP QUERY sneak", "CREATE INDEX FOR (n:a) ON (n.b)"]) {
        assert_eq!(
            db.query_with(text, &Map::new(), &options).unwrap_err().kind(),
            ErrorKind::ReadOnly,
            "{text}"
        );
    }
    assert!(db.query_with("EXPLAIN CREATE ()", &Map::new(), &options).is_ok());
    check(&db, "MATCH (n) RETURN count(n)", &["0"]);
}

#[test]
fn a_hook_can_refuse_a_change() {
    let mut db = database("CREATE (:kept {n: 1})");
    db.on_change(|_, changes| {
        match changes.iter().any(|change| matches!(change, Change::Deleted { .. })) {
            true => Err(Error::new(ErrorKind::ReadOnly, "nothing is deleted here")),
            false => Ok(()),
        }
    });
    assert_eq!(run(&db, "MATCH (n) DELETE n").unwrap_err().message(), "nothing is deleted here");
    check(&db, "MATCH (n) SET n.n = 2 RETURN n", &["(:kept {n: 2})"]);
}

#[test]
fn a_vector_index_is_defined_by_parameters_and_its_setter_is_a_write() -> Result<()> {
    let db = Database::in_memory()?;
    let create = "CREATE VECTOR INDEX $name IF NOT EXISTS FOR (n:Chunk) ON n.embedding OPTIONS \
        {indexConfig: {`vector.dimensions`: toInteger($d), `vector.similarity_function`: $by}}";
    let given = [("name", "chunks".into()), ("d", 2.0.into()), ("by", "cosine".into())];
    db.query(create, &given.into_iter().map(|(key, value)| (key.into(), value)).collect())?;
    let show =
        "SHOW INDEXES YIELD name, options RETURN name, options.indexConfig.`vector.dimensions`";
    assert_eq!(db.query(show, &Map::new())?.rows, [["chunks".into(), 2.into()]]);
    let set = "MATCH (n) CALL db.create.setNodeVectorProperty(n, 'embedding', [1, 2])";
    let read_only = Options { read_only: true, ..Options::default() };
    assert_eq!(
        db.query_with(set, &Map::new(), &read_only).unwrap_err().kind(),
        ErrorKind::ReadOnly
    );
    Ok(())
}
