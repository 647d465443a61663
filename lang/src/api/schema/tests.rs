//! Tests what a script cannot: parameters, and transactions of several statements.

use crate::{Database, ErrorKind, Map, Result};

#[test]
fn names_can_be_parameters() -> Result<()> {
    let (db, name) = (Database::in_memory()?, Map::from([("name".into(), "a name".into())]));
    for (noun, rest) in [("INDEX", "ON (n.k)"), ("CONSTRAINT", "REQUIRE n.k IS KEY")] {
        db.query(&format!("CREATE {noun} $name FOR (n:L) {rest}"), &name)?;
        let listed = db.query(&format!("SHOW {noun} YIELD name"), &name)?;
        assert_eq!(listed.rows, [["a name".into()]]);
        assert_eq!(db.query(&format!("DROP {noun} $name"), &name)?.stats.indexes_removed, 1);
    }
    Ok(())
}

#[test]
fn a_constraint_must_hold_when_the_transaction_ends() -> Result<()> {
    let (db, none) = (Database::in_memory()?, Map::new());
    db.query("CREATE CONSTRAINT FOR (n:L) REQUIRE n.k IS NOT NULL", &none)?;
    let run = |second| {
        db.transaction(|tx| tx.query("CREATE (:L)", &none).and_then(|_| tx.query(second, &none)))
    };
    assert_eq!(run("RETURN 1").unwrap_err().kind(), ErrorKind::ConstraintValidationFailed);
    assert_eq!(run("MATCH (n:L) SET n.k = 1")?.stats.properties_set, 1);
    Ok(())
}

#[test]
fn the_listed_statements_create_the_same_schema() -> Result<()> {
    let (first, second, none) = (Database::in_memory()?, Database::in_memory()?, Map::new());
    for statement in [
        "CREATE INDEX FOR ()-[r:`a``b`]-() ON (r.x, r.`y z`)",
        "CREATE FULLTEXT INDEX FOR (n:A|B) ON EACH [n.x, n.y]",
        "CREATE VECTOR INDEX FOR ()-[r:A]-() ON r.x OPTIONS {indexConfig: {`vector.dimensions`: 3}}",
        "CREATE CONSTRAINT FOR (n:A) REQUIRE (n.x, n.y) IS UNIQUE",
        "CREATE CONSTRAINT FOR ()-[r:A]-() REQUIRE r.x IS KEY",
        "CREATE CONSTRAINT FOR (n:A) REQUIRE n.x IS NOT NULL",
        "CREATE CONSTRAINT FOR (n:A) REQUIRE n.x IS :: ZONED TIME | LIST<POINT NOT NULL>",
    ] {
        first.query(statement, &none)?;
    }
    let lists = ["CALL db.constraints()", "CALL db.indexes()"];
    for (list, filter) in lists.into_iter().zip(["", ", owningConstraint AS c WHERE c IS NULL"]) {
        let query = format!("{list} YIELD createStatement{filter} RETURN createStatement");
        for row in first.query(&query, &none)?.rows {
            second.query(row[0].as_str().unwrap(), &none)?;
        }
    }
    for list in lists {
        assert_eq!(first.query(list, &none)?.rows, second.query(list, &none)?.rows);
    }
    Ok(())
}
