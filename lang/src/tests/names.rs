//! Tests which procedure, function or stored query a name refers to when several have it.

use super::{check, database, run};
use crate::{Database, Result};

#[track_caller]
fn check_listed_once(db: &Database, listing: &str, name: &str, signature: &str) {
    let query = format!(
        "SHOW {listing} YIELD name, signature WHERE toLower(name) = '{name}' RETURN signature"
    );
    check(db, &query, &[&format!("'{signature}'")]);
}

#[test]
fn every_database_has_the_general_procedures() {
    let db = database("CREATE (:a {n: 1})-[:r]->(:b {n: 2})");
    let rank = "MATCH (a:a) CALL graph.pagerank([a]) YIELD node RETURN node.n";
    check(&db, rank, &["1", "2"]);
    check(&db, "RETURN TIME.length(4800), text.plain(null)", &["'1h 20m' | null"]);
}

#[test]
fn a_hosts_procedure_or_function_replaces_a_built_in_one() -> Result<()> {
    let mut db = database("");
    for name in ["graph.counts", "db.labels"] {
        let signature = format!("{name}() :: (who)");
        db.register_procedure(&signature, "", |_, _| Ok(vec![vec!["host".into()]]))?;
        check(&db, &format!("CALL {name}()"), &["'host'"]);
        check(&db.built_ins_first(), &format!("CALL {name}()"), &["'host'"]);
        check_listed_once(&db, "PROCEDURES", name, &signature);
    }
    for name in ["Text.Join", "toupper", "labels"] {
        db.register_function(&format!("{name}(x)"), |_| Ok("host".into()))?;
        check(&db, &format!("RETURN {name}(null)"), &["'host'"]);
        check_listed_once(&db, "FUNCTIONS", &name.to_lowercase(), &format!("{name}(x)"));
    }
    check(&db, "SHOW USER DEFINED FUNCTIONS YIELD name RETURN count(*)", &["3"]);
    let listed = "WHERE toLower(name) IN ['toupper', 'tolower'] RETURN name";
    check(&db, &format!("SHOW BUILT IN FUNCTIONS YIELD name {listed}"), &["'toLower'"]);
    db.register_function("max(x)", |_| Ok("host".into()))?;
    check(&db, "RETURN max(1)", &["1"]);
    check_listed_once(&db, "FUNCTIONS", "max", "max(value)");
    Ok(())
}

#[test]
fn a_hosts_stored_query_replaces_a_built_in_procedure() {
    let mut db = database("");
    db.define_query("graph.counts", "CREATE QUERY graph.counts() AS RETURN 'host' AS who");
    check(&db, "CALL graph.counts()", &["'host'"]);
    check(&db.built_ins_first(), "CALL graph.counts()", &["'host'"]);
}

#[test]
fn a_users_stored_query_replaces_a_built_in_procedure_only_for_the_user() -> Result<()> {
    let mut db = database(
        "CREATE (:a); CREATE QUERY graph.counts() AS RETURN 'user' AS label;
         CREATE QUERY mine() AS CALL graph.counts()",
    );
    db.define_query("report", "CREATE QUERY report() AS CALL graph.counts()");
    db.reserve_names(|name| name == "graph.counts");
    check(&db, "CALL graph.counts()", &["'user'"]);
    check(&db.built_ins_first(), "CALL graph.counts()", &["'a' | 1"]);
    for db in [&db, &db.built_ins_first()] {
        check(db, "CALL mine()", &["'user'"]);
        check(db, "CALL report()", &["'a' | 1"]);
    }
    run(&db, "CREATE OR REPLACE QUERY graph.counts() AS RETURN 'new' AS label")?;
    check(&db, "CALL mine()", &["'new'"]);
    run(&db, "DROP QUERY graph.counts")?;
    check(&db, "CALL graph.counts()", &["'a' | 1"]);
    Ok(())
}

#[test]
fn a_new_stored_query_cannot_take_a_reserved_name() {
    let is_refused = |db: &Database, name: &str| {
        let outcome = run(db, &format!("CREATE QUERY {name}() AS RETURN 1"));
        outcome.is_err_and(|error| error.message().contains("is built in"))
    };
    let mut db = database("");
    assert!(is_refused(&db, "db.labels") && !is_refused(&db, "text.search"));
    for name in ["old", "new"] {
        db.define_query(name, format!("CREATE QUERY {name}() AS RETURN 0"));
        assert!(is_refused(&db, name));
    }
    db.reserve_names(|name| ["old", "text.rank"].contains(&name));
    assert!(is_refused(&db, "old") && is_refused(&db, "text.rank") && !is_refused(&db, "new"));
    check(&db, "CALL new()", &["1"]);
}

#[test]
fn both_spellings_of_an_accent_are_one_name() -> Result<()> {
    let spellings = ["caf\u{e9}", "cafe\u{301}"];
    for [a, b] in [spellings, [spellings[1], spellings[0]]] {
        let db = database(&format!("CREATE (:{a} {{{a}: 1}})-[:{a}]->(:{b} {{{b}: 2}})"));
        check(&db, "CALL db.labels()", &[&format!("'{a}'")]);
        check(&db, &format!("MATCH (m:{b})-[:{b}]->(n:{a}) RETURN m.{b}, n.{a}"), &["1 | 2"]);
        // A store from an earlier version may have both.
        db.store().write(|tx| {
            let label = tx.exact_name(b);
            tx.create_node(&[label], &[])
        })?;
        check(&db, &format!("RETURN COUNT {{ (:{a}) }}, COUNT {{ (:{b}) }}"), &["2 | 1"]);
    }
    Ok(())
}
