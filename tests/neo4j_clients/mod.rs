//! Runs three clients that were written for Neo4j, unchanged, against `chronicle bolt`.
//!
//! Each has a Python script that does the client's jobs and asserts the results. A script that
//! needs a model starts the one in `mock_model.py`.

use crate::support::bolt::Bolt;
use crate::support::{Sandbox, assert_has, repository, succeeds, tool};

const PASSWORD: &str = "a-password-for-this-test";

/// These settings keep the clients and their libraries from reporting to their makers.
const OFFLINE: [(&str, &str); 4] = [
    ("GRAPHITI_TELEMETRY_ENABLED", "false"),
    ("LANGSMITH_TRACING", "false"),
    ("FASTMCP_CHECK_FOR_UPDATES", "off"),
    // Graphiti would look for a `.env` file, with the developer's keys, above its own folder.
    ("PYTHON_DOTENV_DISABLED", "1"),
];

/// Runs a script, and checks that it came to its last step. `content` is `empty` for a new
/// database, and `history` for the demo, which is read-only.
fn run(script: &str, content: &str, last_step: &str) {
    let sandbox = Sandbox::new();
    let mut server = match content {
        "empty" => Bolt::command(&sandbox, &["--db", "graph"]),
        _ => {
            sandbox.ok(&["demo"]);
            Bolt::command(&sandbox, &[])
        }
    };
    let server = Bolt::spawn(server.env("CHRONICLE_TOKEN", PASSWORD));
    let mut client = sandbox.program(tool("neo4j-clients/bin/python"));
    client.envs(OFFLINE).arg("-B").arg(repository().join("tests/neo4j_clients").join(script));
    let output = client.args([&server.url, PASSWORD, content]).output().unwrap();
    assert_has(&succeeds(output), &format!("passed {last_step}"));
}

#[test]
fn graphiti_adds_episodes_and_finds_their_facts() {
    run("use_graphiti.py", "empty", "remove");
}

#[test]
fn langchain_reads_the_schema_and_stores_and_searches() {
    run("use_langchain.py", "empty", "checkpoints");
}

#[test]
fn langchain_reads_the_schema_of_a_history() {
    run("use_langchain.py", "history", "history_schema");
}

#[test]
fn the_mcp_server_reads_the_schema_and_writes_and_reads() {
    run("use_mcp.py", "empty", "read_only");
}

#[test]
fn the_mcp_server_reads_a_history_and_cannot_change_it() {
    run("use_mcp.py", "history", "history");
}
