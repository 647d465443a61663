//! Tests refinement when a real recording ends.

use std::process::Stdio;

use serde_json::json;

use super::mock::{Mock, MockReply};
use crate::agents::Agent;
use crate::recording::desktop::Desktop;
use crate::support::{CHRONICLE, assert_has, eventually, succeeds};

#[test]
fn a_recording_is_refined_when_it_ends_and_at_no_other_time() {
    let (desktop, mock) = (Desktop::start(), Mock::start());
    let sandbox = &desktop.sandbox;
    let chronicle = |arguments: &[&str]| {
        let mut command = desktop.command(CHRONICLE, arguments);
        command.envs(mock.variables());
        command
    };
    desktop.editor("notes.txt", "the wombat invoice total\n");
    // This server has the key throughout, but refines only the session that it starts.
    let mut agent = Agent::connect(chronicle(&["mcp"]));

    mock.script([MockReply::error(401, "invalid_api_key")]);
    let mut record = chronicle(&["record", "--interval", "0.5"]);
    let record = record.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    desktop.frame("f.text CONTAINS 'wombat'");
    assert_eq!(mock.connections(), 0);
    sandbox.ok(&["stop"]);
    let output = record.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_has(&said, "When a recording ends");
    assert_has(&said, "`chronicle graph tune --session 1` tries again");
    assert_has(&succeeds(output), "Session 1 ended");
    assert_has(&sandbox.ok(&["status"]), "invalid_api_key");

    mock.script([MockReply::calls([(
        "add_entity",
        json!({"label": "project", "name": "wombat"}),
    )])]);
    assert_has(&agent.call("start_recording", json!({"interval": 0.5})), &mock.url);
    desktop.frame("f.session = 2 AND f.text CONTAINS 'wombat'");
    agent.call("stop_recording", json!({}));
    eventually("the second round", || (mock.log().len() == 3).then_some(()));
    assert_eq!(
        sandbox.rows("MATCH (p:project {source: 'llm'}) RETURN p.name"),
        json!([["wombat"]])
    );

    sandbox.ok(&["config", "llm_auto_tune", "off"]);
    let mut record = chronicle(&["record", "--interval", "0.5"]);
    let record = record.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    desktop.frame("f.session = 3 AND f.text CONTAINS 'wombat'");
    sandbox.ok(&["stop"]);
    succeeds(record.wait_with_output().unwrap());
    assert_eq!(mock.log().len(), 3);
}
