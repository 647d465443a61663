//! Tests `chronicle bolt` with Neo4j's own drivers. The scripts beside this file hold the cases.

use std::process::Command;

use crate::agents::peers::python_tool;
use crate::support::bolt::Bolt;
use crate::support::{Sandbox, assert_has, repository, succeeds, tool};

fn python(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = python_tool(sandbox, "python");
    command.arg("-B").arg(repository().join("tests/bolt").join(script));
    command
}

fn passes(script: &str) {
    let sandbox = Sandbox::new();
    succeeds(python(&sandbox, script).output().unwrap());
}

#[test]
fn the_python_driver_sends_and_gets_every_type_of_value() {
    passes("test_values.py");
}

#[test]
fn the_python_driver_gets_errors_summaries_and_transactions() {
    passes("test_statements.py");
}

#[test]
fn the_history_is_served_as_far_as_a_password_permits() {
    passes("test_history.py");
}

#[test]
fn connections_and_messages_have_limits() {
    passes("test_connections.py");
}

#[test]
fn the_javascript_driver_works() {
    let sandbox = Sandbox::new();
    let mut command = Bolt::command(&sandbox, &["--db", "graph"]);
    let server = Bolt::spawn(command.env("CHRONICLE_TOKEN", "sesame"));
    let mut node = sandbox.program("node");
    node.env("NODE_PATH", tool("neo4j-driver/node_modules")).env("BOLT_URL", &server.url);
    succeeds(node.arg(repository().join("tests/bolt/driver.cjs")).output().unwrap());
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let sandbox = Sandbox::new();
    for target in [&[][..], &["--db", ":memory:"]] {
        let arguments = [&["bolt", "--host", "0.0.0.0", "--port", "0"], target].concat();
        assert_has(&sandbox.fails(&arguments), "set CHRONICLE_TOKEN");
    }
    for history in ["chronicle", "chronicle/store"] {
        assert_has(&sandbox.fails(&["bolt", "--port", "0", "--db", history]), "holds a history");
    }
    let mut server = Bolt::start(&sandbox, &["--db", ":memory:"]);
    let port = server.url.rsplit(':').next().unwrap();
    assert_has(&sandbox.fails(&["bolt", "--db", ":memory:", "--port", port]), "is taken");
    assert!(server.process.0.try_wait().unwrap().is_none());
}

#[cfg(target_os = "linux")]
#[test]
fn the_recorder_goes_on_while_clients_hold_on_to_the_history() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use crate::recording::desktop::Desktop;
    use crate::support::{CHRONICLE, Running};

    let desktop = Desktop::start();
    let sandbox = &desktop.sandbox;
    let record = ["record", "10m", "--interval", "0.5"];
    let _recorder = Running(desktop.command(CHRONICLE, &record).spawn().unwrap());
    desktop.editor("first.txt", "quokka before the clients\n");
    desktop.frame("f.text CONTAINS 'quokka'");

    let server = Bolt::start(sandbox, &["--allow-writes"]);
    let mut clients = python(sandbox, "hold_on.py");
    let mut clients = Running(clients.arg(&server.url).stdout(Stdio::piped()).spawn().unwrap());
    let mut said = BufReader::new(clients.0.stdout.take().unwrap()).lines();
    assert_eq!(said.next().unwrap().unwrap(), "holding");
    desktop.editor("second.txt", "wombat among the clients\n");
    desktop.frame("f.text CONTAINS 'wombat'");
    assert!(clients.0.try_wait().unwrap().is_none());
    assert_eq!(sandbox.rows("MATCH (n:Held) RETURN count(n)")[0][0], 0);
}
