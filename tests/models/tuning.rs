//! Tests refinement, from the model's tool calls to what agents read.

use serde_json::{Value, json};

use super::mock::MockReply;
use super::{Fixture, role, traits};
use crate::agents::{Agent, Server};
use crate::support::assert_has;

fn relation(from: &str, kind: &str, to: &str, quote: &str) -> (&'static str, Value) {
    (
        "add_relation",
        json!({"from": from, "relation": kind, "to": to, "confidence": 0.9, "quote": quote}),
    )
}

/// Returns one call of each patch operation. Some depend on what the earlier calls created.
fn all_eight(fixture: &Fixture) -> MockReply {
    let latest = "MATCH (t:task) RETURN t.id ORDER BY t.last DESC LIMIT 1";
    let task = fixture.sandbox.rows(latest)[0][0].take();
    MockReply::calls([
        ("add_entity", json!({"label": "customer", "name": "Northwind"})),
        ("retype_node", json!({"id": "topic:staging-certificate", "label": "project"})),
        ("rename_node", json!({"id": "`project:staging-certificate`", "name": "Staging TLS"})),
        ("merge_nodes", json!({"from": "topic:monthly-invoices", "into": "topic:acme-export"})),
        relation("person:sam-rivera", "works_on", "ticket:BILL-142", "Assignee  Sam Rivera"),
        relation("pr:882", "part_of", "customer:Northwind", "Closes BILL-142."),
        ("add_trait", json!({"id": "person:maya-chen", "key": "Role", "value": "reporter"})),
        ("set_activity", json!({"task": task, "activity": "Making refunds negative"})),
        ("drop_node", json!({"id": "topic:csv"})),
    ])
}

fn export(fixture: &Fixture) -> Value {
    let nodes = "MATCH (n) WHERE NOT n:frame|event|utterance \
        RETURN n.id AS a, n.name AS b, [n.secs, n.source, n.traits, n.activity, n.aliases] AS c";
    let edges = "MATCH (x)-[r]->(y) RETURN x.id AS a, type(r) + toString(y.id) AS b, [r.secs, r.quote] AS c";
    fixture
        .sandbox
        .rows(&format!("CALL () {{ {nodes} UNION ALL {edges} }} RETURN a, b, c ORDER BY a, b, c"))
}

#[test]
fn all_eight_patches_reach_agents_and_last_until_a_reset() {
    let fixture = Fixture::demo();
    let (sandbox, before) = (&fixture.sandbox, export(&fixture));
    fixture.mock.script([all_eight(&fixture)]);
    let tuned = fixture.json(&["graph", "tune", "--session", "1"]);
    assert_eq!((&tuned["rejected"], &tuned["rounds"]), (&json!([]), &json!(2)));
    assert_eq!(tuned["accepted"].as_array().unwrap().len(), 9);
    for part in [
        "`person:maya-chen` `Maya Chen` 54m",
        "https://github.com/",
        "> Closes BILL-142",
        "`search:",
        "`task:",
        "> Luis Ortega: ",
    ] {
        assert_has(&fixture.prompts()[0], part);
    }

    let made = "MATCH (n {source: 'llm'}) RETURN n.id, n.name, n.secs > 0, size(n.frames) > 0 ORDER BY n.id";
    let expected = json!([
        ["customer:northwind", "Northwind", true, true],
        ["project:staging-certificate", "Staging TLS", true, true]
    ]);
    assert_eq!(sandbox.rows(made), expected);
    assert_eq!(sandbox.rows(&format!("USE scope({{session: 1}}) {made}")), expected);
    let cited = "MATCH (:person)-[r:works_on]->(t) MATCH (f:frame {id: r.frames[0]}) \
        RETURN t.name, r.source, r.confidence, f.text CONTAINS r.quote";
    assert_eq!(sandbox.rows(cited), json!([["BILL-142", "llm", 0.9, true]]));
    let gone = "MATCH (t:topic) WHERE t.name IN ['CSV', 'monthly invoices', 'Staging certificate'] RETURN t";
    assert_eq!((sandbox.rows(gone), traits(sandbox)), (json!([]), json!(["role: reporter"])));

    for text in [sandbox.ok(&["graph", "show"]), sandbox.ok(&["context", "finish the Acme export"])]
    {
        let at = |part| text.find(part).unwrap_or_else(|| panic!("{part} is missing from {text}"));
        assert!(at("`Making refunds negative`") < at("`Sam Rivera` works_on `BILL-142`"));
    }

    let sam = sandbox.json(&["graph", "node", "person:sam-rivera", "--json"]);
    assert_eq!(sam["neighbours"]["rows"][0]["relation"], "works_on");

    let after = export(&fixture);
    assert_eq!(sandbox.json(&["graph", "build", "--full", "--json"])["changed"], 0);
    assert_eq!(export(&fixture), after);
    assert_eq!(sandbox.json(&["graph", "tune", "--reset", "--json"])["removed"], 9);
    assert_eq!(export(&fixture), before);

    // The prompts are the same as before, so the replies come from the cache.
    assert_eq!(
        fixture.json(&["graph", "tune", "--session", "1"])["accepted"].as_array().unwrap().len(),
        9
    );
    assert_eq!((export(&fixture), fixture.mock.log().len()), (after, 2));
}

#[test]
fn rejections_go_back_in_the_next_round() {
    let fixture = Fixture::demo();
    fixture.sandbox.ok(&["graph", "rename", "topic:acme-export", "My export"]);
    let quote = "Assignee Sam Rivera";
    let wrong = [
        (
            relation("person:sam-rivera", "works_on", "ticket:bill-142", "Sam leads the work"),
            "does not occur",
        ),
        (relation("person:nadia-petrova", "works_on", "ticket:ops-77", quote), "does not occur"),
        (relation("person:sam-rivera", "works_on", "ticket:bill-142", "Sam"), "too short"),
        (relation("person:sam-rivera", "shows", "ticket:bill-142", quote), "must be one of is_a"),
        (
            relation("person:nobody", "works_on", "ticket:bill-142", quote),
            "there is no `person:nobody`",
        ),
        (("add_entity", json!({"label": "customer", "name": "Globex"})), "does not occur"),
        (("add_entity", json!({"label": "frame", "name": "Acme"})), "label must be"),
        (
            ("rename_node", json!({"id": "topic:acme-export", "name": "Other"})),
            "the user has decided",
        ),
        (("rename_node", json!({"id": "topic:csv", "name": " "})), "1 to 80"),
        (
            ("merge_nodes", json!({"from": "ticket:ops-77", "into": "ticket:bill-142"})),
            "two things",
        ),
        (("drop_node", json!({"id": "app:code"})), "is no person or"),
        (("set_activity", json!({"task": "topic:csv", "activity": "x"})), "is no task"),
        (("drop_node", json!({"id": 7})), "expected a string"),
        (("drop_node", json!("{\"id\": ")), "no JSON object"),
        (("run_shell", json!({})), "there is no tool `run_shell`"),
    ];
    let before = export(&fixture);
    let calls = MockReply::calls(wrong.iter().map(|(call, _)| call.clone()));
    fixture.mock.script([calls.clone(), calls]);
    // The second round brings nothing new, so there is no third.
    let tuned = fixture.json(&["graph", "tune", "--rounds", "5"]);
    assert_eq!((&tuned["accepted"], &tuned["rounds"]), (&json!([]), &json!(2)));
    for (_, why) in &wrong {
        assert_has(&tuned["rejected"].to_string(), why);
        assert_has(&fixture.prompts()[1], &why.replace('`', "'"));
    }
    assert_eq!(export(&fixture), before);

    // Each id is checked when its patch is applied, after the patches before it.
    let drop = ("drop_node", json!({"id": "topic:csv"}));
    let tuned = fixture
        .tune([MockReply::calls([drop, ("rename_node", json!({"id": "topic:csv", "name": "x"}))])]);
    assert_has(tuned["rejected"][0]["reason"].as_str().unwrap(), "there is no `topic:csv`");
}

#[test]
fn an_unchanged_scope_is_skipped_and_rounds_are_bounded() {
    let fixture = Fixture::small();
    fixture.mock.script([role("a"), role("b"), role("c")]);
    assert_eq!(fixture.json(&["graph", "tune"])["rounds"], 2);
    assert_eq!(fixture.json(&["graph", "tune"])["skipped"], true);
    assert_eq!((fixture.mock.log().len(), traits(&fixture.sandbox)), (2, json!(["role: b"])));
    assert_eq!(fixture.tune([role("c")])["skipped"], false);
    fixture.add("Maya Chen 10:05\nnow OPS-77 too");
    assert_eq!(fixture.json(&["graph", "tune"])["rounds"], 1);
    assert_eq!(fixture.mock.log().len(), 4);
    assert_has(&fixture.sandbox.fails(&["graph", "tune", "--rounds", "0"]), "from 1 to 10");
    assert_has(&fixture.sandbox.fails(&["graph", "tune", "--session", "4"]), "no session 4");
}

#[test]
fn what_the_user_takes_back_stays_out() {
    let fixture = Fixture::demo();
    let (sandbox, before) = (&fixture.sandbox, export(&fixture));
    fixture.tune([all_eight(&fixture)]);
    for query in
        ["MATCH ()-[r:works_on]->() SET r.confidence = 1", "MATCH (p:person) REMOVE p.traits"]
    {
        assert_has(&sandbox.fails(&["query", query]), "model's");
    }
    sandbox.ok(&["query", "MATCH ()-[r:works_on]->() DELETE r"]);
    let listed = sandbox.json(&["graph", "merges", "--json"])["rows"].take();
    let patches: Vec<_> =
        listed.as_array().unwrap().iter().filter(|row| row["status"] == "model").collect();
    assert_eq!(patches.len(), 8);
    for row in patches {
        assert_has(
            &sandbox.ok(&["graph", "undo", row["undo"].as_str().unwrap()]),
            "Undid the model's",
        );
    }
    assert_eq!(export(&fixture), before);
    let again = fixture.tune([all_eight(&fixture)]);
    assert_eq!(again["accepted"], json!([]));
    assert_has(&again["rejected"].to_string(), "taken this back");
}

#[test]
fn agents_and_the_ui_can_tune() {
    let fixture = Fixture::small();
    fixture.mock.script([role("lead")]);
    let mut agent = Agent::connect(fixture.command(&["mcp", "--no-record"]));
    assert_has(&agent.call("tune_graph", json!({})), "1 patch applied");
    assert_has(&agent.call("get_entity", json!({"id": "person:maya-chen"})), "role: lead");

    let server = Server::start(&fixture.sandbox, &fixture.mock.variables());
    fixture.mock.script([MockReply::error(403, "region")]);
    server.post("/graph/tune", json!({"force": true})).json(409);
    let status = server.get("/llm/status").json(200);
    assert_eq!((&status["model"], &status["calls_today"]), (&json!("gpt-4.1-mini"), &json!(3)));
    assert_has(status["last_llm_error"].as_str().unwrap(), "403");
    assert_eq!(server.post("/graph/tune", json!({"reset": true})).json(200)["removed"], 1);
}
