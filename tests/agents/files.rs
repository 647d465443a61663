//! Tests that `LOAD CSV` reads a file for the user's own commands, and through no other door.

use serde_json::json;

use super::{Agent, MCP_HEADERS, Server, initialize, with_demo};
use crate::support::assert_has;

const DENIED: &str = "LOAD CSV may not read files here";

#[test]
fn no_door_of_the_server_reads_a_file() {
    let sandbox = with_demo();
    let path = sandbox.write("private.csv", "walrus\n");
    let load = format!("LOAD CSV FROM '{}' AS row", path.display().to_string().replace('\\', "/"));
    sandbox.ok(&["query", &format!("CREATE QUERY peek() TOOL AS {load} RETURN row[0] AS cell")]);
    let reads = [
        format!("{load} RETURN row[0]"),
        "CALL peek()".into(),
        format!("USE scope({{}}) {load} RETURN row[0]"),
        format!("RETURN COLLECT {{ {load} RETURN row[0] }}[0]"),
    ];
    sandbox.ok(&["profile", "set", "work", "--days", "7"]);
    let bearer = format!("Bearer {}", sandbox.ok(&["profile", "token", "work"]).trim());
    let server = Server::start(&sandbox, &[]);
    let mut agents =
        [Agent::reading(&sandbox), Agent::connect(sandbox.command(&["mcp", "--profile", "work"]))];
    let call = |method: &str, params| {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        server.send("POST", "/mcp", &MCP_HEADERS, &body.to_string()).text
    };
    call("initialize", initialize("2025-11-25"));

    for (number, query) in reads.iter().enumerate() {
        assert_eq!(sandbox.rows(query), json!([["walrus"]]));
        for write in [false, true] {
            assert_has(
                &server.post("/query", json!({"query": query, "write": write})).text,
                DENIED,
            );
        }
        let body = json!({"query": query});
        let headers = [("Authorization", bearer.as_str())];
        assert_has(&server.send("POST", "/query", &headers, &body.to_string()).text, DENIED);
        assert_has(&call("tools/call", json!({"name": "cypher", "arguments": body})), DENIED);
        for agent in &mut agents {
            assert_has(&agent.refused("cypher", body.clone()), DENIED);
        }
        let pipe = format!("pipe-{number}");
        sandbox.ok(&["pipes", "add", &pipe, "--schedule", "@yearly", "--query", query]);
        assert_has(&sandbox.fails(&["pipes", "run", &pipe]), DENIED);
        assert_has(&server.post(&format!("/pipes/{pipe}/run"), json!({})).text, DENIED);
    }
    for agent in &mut agents {
        assert_has(&agent.refused("peek", json!({})), DENIED);
    }
    for query in [
        format!("{load} CREATE (:copy {{text: row[0]}})"),
        format!("CALL () {{ {load} CREATE (:copy {{text: row[0]}}) }} IN TRANSACTIONS"),
    ] {
        assert_has(&server.post("/query", json!({"query": query, "write": true})).text, DENIED);
    }
    assert_eq!(sandbox.rows("MATCH (c:copy) RETURN count(c)"), json!([[0]]));
}
