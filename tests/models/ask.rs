//! Tests `ask`, with and without a model.

use serde_json::json;

use super::Fixture;
use super::mock::MockReply;
use crate::agents::Server;
use crate::support::{Sandbox, assert_has, fails, succeeds};

const QUESTION: &str = "what is PR 882 waiting for?";

#[test]
fn an_answer_lists_the_frames_that_it_really_cites() {
    let fixture = Fixture::demo();
    let frame =
        fixture.sandbox.rows("MATCH (s:screen) WHERE s.name CONTAINS '#882' RETURN s.frame")[0][0]
            .take();
    let text =
        format!("A second review [frame {frame}] \u{1b}[2J by dana@corp.example [frame 9999].");
    fixture.mock.script([MockReply::text(&text), MockReply::text(&text)]);
    let output = fixture.run(&["ask", QUESTION]);
    assert_has(&String::from_utf8_lossy(&output.stderr), "not shown (frame 9999)");
    let printed = succeeds(output);
    assert_has(&printed, "[2J by [email]");
    assert_has(&printed, &format!("Sources:\n- frame {frame}, "));
    assert!(!printed.contains('\u{1b}') && !printed.contains("- frame 9999"));
    assert_has(&fixture.prompts()[0], "Waiting for a second review");
    assert!(fixture.prompts()[0].ends_with(QUESTION));

    let server = Server::start(&fixture.sandbox, &fixture.mock.variables());
    let answer = server.post("/ask", json!({"question": QUESTION, "session": 1})).json(200);
    assert_eq!(answer["citations"][0]["frame"], frame);
    assert_eq!(answer["citations"][0]["app"], "Google Chrome");
    server.post("/ask", json!({"question": " "})).json(400);
    server.post("/ask", json!({"question": QUESTION, "session": 9})).json(404);
}

#[test]
fn without_an_answer_there_is_still_the_evidence() {
    let fixture = Fixture::demo();
    let output = fixture.sandbox.command(&["ask", QUESTION]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "chronicle config ask_provider");
    assert_has(&succeeds(output), "Waiting for a second review");

    fixture.mock.script([MockReply::error(429, "insufficient_quota")]);
    let output = fixture.run(&["ask", QUESTION]);
    assert_has(&String::from_utf8_lossy(&output.stdout), "Waiting for a second review");
    assert_has(&fails(output), "out of credit");

    let empty = Fixture { sandbox: Sandbox::new(), ..fixture };
    assert_has(empty.json(&["ask", QUESTION])["note"].as_str().unwrap(), "not asked");
    assert_eq!(empty.json(&["graph", "tune"])["skipped"], true);
    assert_eq!(empty.mock.log().len(), 1);
}

#[test]
fn speech_can_be_cited_too_but_only_what_was_shown() {
    let fixture = Fixture::demo();
    let said = "MATCH (u:utterance) WHERE u.text CONTAINS 'two approvals' RETURN u.id";
    let id = fixture.sandbox.rows(said)[0][0].take();
    fixture.mock.script([MockReply::text(&format!("Two, said Luis [Utterances {id} and 9999]."))]);
    let answer =
        fixture.json(&["ask", "how many approvals does anything that touches money need?"]);
    assert_has(&fixture.prompts()[0], &format!("before ten. [utterance {id}]"));
    let [cited] = &answer["cited_utterances"].as_array().unwrap()[..] else { panic!("{answer}") };
    assert_eq!((&cited["utterance"], &cited["speaker"]), (&id, &json!("Luis Ortega")));
    assert_has(answer["note"].as_str().unwrap(), "not shown (utterance 9999)");
}
