//! Checks that the binder refuses exactly those patterns that the planner could not put in order.

use super::{check, database, run};
use crate::ErrorKind;

#[test]
fn a_pattern_is_refused_only_if_its_conditions_wait_for_each_other() {
    let db = database("CREATE (:a)-[:r {n: 1}]->(:b)-[:r {n: 1}]->(:c)");
    for pattern in [
        "(:a)-[x* {n: size(y)}]->(:b)-[y*]->(:c)",
        "(:a)-[x* {n: length(p)}]->(b:b), p = (b)-->(:c)",
        "shortestPath((:a)-[* {n: length(p)}]->(b:b)), p = shortestPath((b)-[*]->(:c))",
    ] {
        check(&db, &format!("MATCH {pattern} RETURN count(*)"), &["1"]);
    }
    for pattern in [
        "()-[x* {n: size(y)}]->()-[y* {n: size(x)}]->()",
        "p = ()-[* {n: length(p)}]->()",
        "(a)-[* {n: length(p)}]->(b), p = shortestPath((a)-[*]->(b))",
    ] {
        for start in ["", "CREATE QUERY never() AS"] {
            let error = run(&db, &format!("{start} MATCH {pattern} RETURN 1")).unwrap_err();
            assert!(error.message().contains("depend on itself"), "{pattern}: {error}");
        }
    }
}

#[test]
fn a_stored_query_with_too_large_a_pattern_is_not_stored() {
    let text = format!("CREATE QUERY large() AS MATCH (){} RETURN 1", "-->()".repeat(500));
    assert_eq!(run(&database(""), &text).unwrap_err().kind(), ErrorKind::LimitExceeded);
}
