//! Tests `LOAD CSV` and `CALL { } IN TRANSACTIONS` from the command line.

use serde_json::json;

use crate::support::{Sandbox, assert_has, succeeds};

#[test]
fn an_address_is_a_path_or_a_file_url() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("my data/a.csv", "name\nAda\n").display().to_string();
    let query = "LOAD CSV WITH HEADERS FROM $a AS row RETURN row.name";
    let parameter = |address: &str| format!("a={address}");
    let url = format!("file:///{}", path.trim_start_matches('/'));
    for address in [&path, &url, "my data/a.csv", "file:///my%20data/a.csv"] {
        let arguments =
            ["query", "--db", ":memory:", "--format", "csv", "--param", &parameter(address), query];
        assert_eq!(sandbox.ok(&arguments), "row.name\nAda\n");
    }
    for (address, message) in [
        ("https://files.invalid/a.csv", "download the file first"),
        ("file:///a.csv", "a relative path starts in"),
        ("my data", "not a regular file"),
    ] {
        assert_has(
            &sandbox.fails(&["query", "--db", ":memory:", "--param", &parameter(address), query]),
            message,
        );
    }
    let query = query.replace("$a", "'my data/a.csv'");
    assert_has(&succeeds(sandbox.pipe(&["repl"], format!("{query};"))), "Ada");
    assert_has(
        &succeeds(sandbox.pipe(&["query", "--batch"], json!({"query": query}).to_string())),
        "Ada",
    );
}

#[test]
fn the_batches_before_an_error_stay() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "4\n2\n1\n0\n5\n");
    let load = "LOAD CSV FROM 'a.csv' AS row CALL (row) { CREATE (:n {q: 8 / toInteger(row[0])}) } \
                IN TRANSACTIONS OF 2 ROWS";
    assert_has(&sandbox.fails(&["query", load]), "(transactions committed: 1)");
    assert_eq!(sandbox.rows("MATCH (n:n) RETURN n.q ORDER BY n.q"), json!([[2], [4]]));
    let stats = &sandbox.json(&["query", "--format", "json", &format!("{load} ON ERROR CONTINUE")])
        ["stats"];
    assert_eq!((&stats["nodes_created"], &stats["transactions_committed"]), (&json!(3), &json!(2)));
}

#[test]
fn the_history_treats_a_loaded_value_like_a_typed_one() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    sandbox.write("a.csv", "the code is ZEBRA-4417\n");
    let load = "LOAD CSV FROM 'a.csv' AS row";
    for end in ["", "IN TRANSACTIONS"] {
        let edit = format!("{load} CALL (row) {{ MATCH (f:frame) SET f.text = row[0] }} {end}");
        let typed = sandbox.fails(&["query", "MATCH (f:frame) SET f.text = 'x'"]);
        assert_has(&sandbox.fails(&["query", &edit]), typed.lines().next().unwrap());
        sandbox.ok(&[
            "query",
            &format!("{load} CALL (row) {{ CREATE (:note {{text: row[0]}}) }} {end}"),
        ]);
    }
    sandbox.ok(&["query", "CREATE (:note {text: 'the code is ZEBRA-4417'})"]);
    let notes = || sandbox.rows("MATCH (n:note) RETURN n.text CONTAINS 'ZEBRA', count(*)");
    assert_eq!(notes(), json!([[true, 3]]));
    sandbox.ok(&["config", "mask_patterns", "--add", r"ZEBRA-\d+"]);
    sandbox.ok(&["redact", "--yes"]);
    assert_eq!(notes(), json!([[false, 3]]));
}
