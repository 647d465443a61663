//! Tests how a user's constraints meet the history's own writes, the importer and the REPL.

use serde_json::json;

use crate::support::{Sandbox, assert_has, desk, succeeds};

/// Runs a command that must succeed, and returns what it printed to stderr.
fn notes(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let output = sandbox.command(arguments).output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr).into_owned();
    succeeds(output);
    notes
}

#[test]
fn erasing_drops_only_the_constraints_that_it_breaks() {
    let sandbox = desk::imported(desk::morning());
    let setup = "CREATE CONSTRAINT needed FOR (n:Mine) REQUIRE n.k IS NOT NULL; \
                 CREATE CONSTRAINT kept FOR (n:Mine) REQUIRE n.id IS KEY; \
                 CREATE CONSTRAINT single FOR ()-[r:mine]-() REQUIRE r.k IS KEY; \
                 CREATE (n:Mine {id: 1, k: 'Zebra'}), (n)-[:mine {k: 'EMP-1'}]->(n), \
                 (n)-[:mine {k: 'EMP-2'}]->(n)";
    assert_has(&notes(&sandbox, &["query", setup]), "1 constraint added");
    let forget = notes(&sandbox, &["forget", "--matching", "Zebra", "--yes"]);
    assert_has(&forget, "Dropped the constraint `needed`");
    sandbox.ok(&["config", "mask_patterns", "--add", r"EMP-\d+"]);
    assert_has(&notes(&sandbox, &["redact", "--yes"]), "Dropped the constraint `single`");
    let left = sandbox.rows("MATCH (n:Mine)-[r:mine {k: '[masked]'}]->() RETURN n.k, count(r)");
    assert_eq!(left, json!([[null, 2]]));
    assert_eq!(sandbox.rows("SHOW CONSTRAINTS YIELD name"), json!([["kept"]]));
    let index = sandbox.rows("SHOW INDEXES YIELD name, type WHERE name = 'single'");
    assert_eq!(index, json!([["single", "RANGE"]]));
    assert_has(&sandbox.fails(&["query", "CREATE (:Mine {id: 1})"]), "`kept` keeps unique");
    sandbox.ok(&["check"]);
}

#[test]
fn no_constraint_stops_new_evidence() {
    let sandbox = Sandbox::new();
    let setup = "CREATE CONSTRAINT FOR ()-[r:seen_in]-() REQUIRE r.x IS NOT NULL; \
                 CREATE CONSTRAINT FOR (n:frame) REQUIRE n.app IS UNIQUE; \
                 CREATE CONSTRAINT FOR (n:app) REQUIRE n.name IS :: INTEGER; \
                 CREATE CONSTRAINT kept FOR (n:app) REQUIRE n.name IS UNIQUE";
    sandbox.ok(&["query", setup]);
    desk::import(&sandbox, &desk::from(desk::nine_o_clock(), desk::morning()));
    let count = "MATCH (n:frame) RETURN count(n)";
    assert_eq!(sandbox.rows(count), json!([[12]]));
    assert_eq!(sandbox.rows("SHOW CONSTRAINTS YIELD name"), json!([["kept"]]));
    sandbox.ok(&["check"]);
}

#[test]
fn the_importer_names_the_row_that_breaks_a_constraint() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["query", "--db", "db", "CREATE CONSTRAINT FOR (n:P) REQUIRE n.name IS NOT NULL"]);
    let import = ["import", "--db", "db", "--nodes=P=p.csv", "--overwrite-destination", "neo4j"];
    sandbox.write("p.csv", ",id,name\n0,a,Ada\n1,b,\n");
    assert_has(&sandbox.fails(&import), "p.csv, line 3: ");
    sandbox.write("p.csv", ",id,dc:name\n0,a,Ada\n");
    assert_has(&sandbox.fails(&import), "write `dc:name:string`");
    sandbox.write("p.csv", ",id,name,dc:name:string\n0,a,Ada,A\n");
    assert_has(&sandbox.ok(&import), "Loaded 1 node");
    assert_has(&sandbox.fails(&import), "never overwrites");
}

#[test]
fn the_repl_shows_constraints_and_accepts_auto() {
    let input = "CREATE CONSTRAINT FOR (n:P) REQUIRE n.k IS :: INTEGER;\n\
                 CREATE INDEX FOR ()-[r:knows]-() ON (r.since);\n\
                 :auto UNWIND [1, 2] AS k\nCALL (k) { CREATE (:P {k: k}) } IN TRANSACTIONS;\n:schema";
    let shown = succeeds(Sandbox::new().pipe(&["repl", "--db", ":memory:"], input));
    for part in ["NODE_PROPERTY_TYPE INTEGER", "[:knows]", "k: INTEGER"] {
        assert_has(&shown, part);
    }
}
