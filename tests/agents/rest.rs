//! Tests that REST gives the same answers as the command line, and tests every change that it can
//! make.

use serde_json::json;

use super::{Server, with_demo};
use crate::support::{Sandbox, assert_has};

#[test]
fn routes_and_commands_give_the_same_json() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    let twins: [(&str, &[&str]); 8] = [
        (
            "/context?task=finish+the+Acme+export&session=1",
            &["context", "finish the Acme export", "--session", "1"],
        ),
        ("/search?query=amount_usd", &["search", "amount_usd"]),
        ("/sessions", &["sessions"]),
        ("/graph", &["graph", "show"]),
        ("/graph/find?query=maya", &["graph", "find", "maya"]),
        ("/graph/node?id=pr:882&limit=5", &["graph", "node", "pr:882", "--limit", "5"]),
        ("/graph/tasks", &["graph", "tasks"]),
        ("/graph/merges", &["graph", "merges"]),
    ];
    for (path, command) in twins {
        let (rest, cli) =
            (server.get(path).json(200), sandbox.json(&[command, &["--json"]].concat()));
        // A pack starts with the current time, which differs between the two calls.
        let part = |answer: serde_json::Value| {
            answer.get("markdown").map_or(answer.clone(), |_| answer["frames"].clone())
        };
        assert_eq!(part(rest), part(cli), "{path}");
    }
    let pack = server.get("/context?task=finish+the+Acme+export&format=markdown");
    assert_eq!(pack.headers["content-type"], "text/markdown; charset=utf-8");
    assert!(pack.text.starts_with("# Computer context (Chronicle)"));
    assert_has(&pack.text, "export.ts");
}

#[test]
fn a_history_is_loaded_corrected_and_forgotten() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[("CHRONICLE_DEMO", "1")]);
    let name = || server.get("/graph/node?id=person:maya-chen").json(200)["name"].take();
    server.post("/graph/rename", json!({"id": "person:maya-chen", "name": "M. Chen"})).json(200);
    server.post("/graph/build", json!({"full": true})).json(200);
    assert_eq!(name(), "M. Chen");
    let edit = server.get("/graph/merges").json(200)["rows"][0]["undo"].take();
    server.post("/graph/undo", json!({"edit": edit})).json(200);
    assert_eq!(name(), "Maya Chen");

    let steps = server.get("/sessions/1/steps?limit=50").json(200);
    let times: Vec<_> = steps["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["time"].as_str().unwrap())
        .collect();
    assert!(times.len() > 5 && times.is_sorted(), "{steps}");
    let activity = server.get("/activity").json(200);
    assert_eq!(activity["groups"][0]["secs"], server.get("/sessions").json(200)["rows"][0]["secs"]);

    server.send("DELETE", "/sessions/1", &[], "").json(200);
    server.send("DELETE", "/sessions/1", &[], "").json(404);
    server.get("/graph/node?id=person:maya-chen").json(404);
}

#[test]
fn the_demo_goes_only_into_an_empty_store() {
    let sandbox = Sandbox::new();
    Server::start(&sandbox, &[]).post("/memories", json!({"text": "mine"})).json(200);
    assert_eq!(
        Server::start(&sandbox, &[("CHRONICLE_DEMO", "1")]).get("/sessions").json(200)["total"],
        0
    );
}

#[test]
fn added_records_are_masked_and_a_faulty_list_adds_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let frame = json!({"type": "frame", "duration": 5, "app": "Mail", "window": "Inbox", "text": "from dana@corp.example"});
    assert_has(
        &server.post("/add", json!([frame, {"type": "poem"}])).json(400).to_string(),
        "record 2",
    );
    assert_eq!(sandbox.rows("MATCH (f:frame) RETURN count(f)"), json!([[0]]));
    assert_eq!(server.post("/add", frame).json(200)["frames"], 1);
    assert_eq!(server.get("/frames/1").json(200)["text"], "from [email]");
}

#[test]
fn queries_write_only_when_told_to() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let query = "CREATE (n:Note {stars: $stars}) RETURN n.stars";
    let refused = server.post("/query", json!({"query": query, "params": {"stars": 3}})).json(400);
    assert_eq!(refused["error"]["kind"], "ReadOnly");
    let answer = server
        .post("/query", json!({"query": query, "params": {"stars": 3}, "write": true}))
        .json(200);
    assert_eq!((&answer["rows"], &answer["stats"]["nodes_created"]), (&json!([[3]]), &json!(1)));
}

#[test]
fn only_built_in_queries_are_called_by_name_and_they_cannot_write() {
    let sandbox = with_demo();
    sandbox.ok(&["query", "CREATE OR REPLACE QUERY mine() AS RETURN 1 AS one"]);
    let server = Server::start(&sandbox, &[]);
    let answer = server.post("/queries/list_sessions", json!({"params": {"session": 1}})).json(200);
    assert_eq!((&answer["columns"][0], &answer["rows"][0][0]), (&json!("id"), &json!(1)));
    server.post("/queries/mine", json!({})).json(404);

    let entity = json!({"id": "person:maya-chen"});
    let refused = server.post("/queries/remove_entity", json!({"params": entity})).json(400);
    assert_eq!(refused["error"]["kind"], "ReadOnly");
    server.post("/graph/remove", entity.clone()).json(200);
    server.get("/graph/node?id=person:maya-chen").json(404);
    server.post("/graph/remove", entity).json(404);
}

#[test]
fn a_route_takes_the_limits_of_its_command() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    let rows = &sandbox.json(&["search", "export", "--limit", "1000", "--json"])["rows"];
    assert_eq!(&server.get("/search?query=export&limit=1000").json(200)["rows"], rows);
    let refused = server.get("/search?query=export&limit=1001").json(400);
    let message = refused["error"]["message"].as_str().unwrap();
    assert_has(&sandbox.fails(&["search", "export", "--limit", "1001"]), message);
}

#[test]
fn a_query_error_gives_the_bytes_at_fault() {
    let sandbox = Sandbox::new();
    let query = "WITH 'é' AS name RETURN nam";
    let error = Server::start(&sandbox, &[]).post("/query", json!({"query": query})).json(400);
    assert_eq!(error["error"]["span"], json!([query.len() - 3, query.len()]));
}

#[test]
fn client_snippets_name_the_public_url_before_the_callers() {
    let sandbox = Sandbox::new();
    let asked = "/clients?url=http://localhost:4000/page";
    let server = Server::start(&sandbox, &[]);
    assert_has(&server.get(asked).text, "curl http://localhost:4000/mcp");
    server.get("/clients?url=nowhere").json(400);
    let server = Server::start(&sandbox, &[("CHRONICLE_PUBLIC_URL", "http://localhost:5000")]);
    assert_has(&server.get(asked).text, "curl http://localhost:5000/mcp");
}

#[test]
fn an_entry_is_added_to_a_list_beside_those_that_others_added() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    server.post("/add", json!({"type": "frame", "app": "obs64.exe", "text": "x"})).json(200);
    sandbox.ok(&["config", "excluded_apps", "--add", "Signal"]);
    let change = |key: &str, body| server.post(&format!("/settings/{key}"), body);
    assert_eq!(
        change("excluded_apps", json!({"add": "OBS, Slack"})).json(200),
        json!({
            "entries": ["Signal", "OBS", "Slack"],
            "added": [{"entry": "OBS", "apps": ["obs64.exe"]}, {"entry": "Slack", "apps": []}],
            "removed": [],
        })
    );
    let entries = |key, body| change(key, body).json(200)["entries"].take();
    assert_eq!(entries("excluded_apps", json!({"remove": "Slack"})), json!(["Signal", "OBS"]));
    assert_eq!(entries("mask_patterns", json!({"add": "x{2,3}"})), json!(["x{2,3}"]));
    for (key, body) in [
        ("mask_patterns", json!({"add": "("})),
        ("excluded_apps", json!({"add": " "})),
        ("excluded_apps", json!({})),
        ("ocr", json!({"add": "on"})),
    ] {
        change(key, body).json(400);
    }
}

#[test]
fn new_rules_are_applied_to_the_history_and_the_access_log_only_when_confirmed() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    server.post("/add", json!({"type": "frame", "app": "Notes", "text": "for EMP-77"})).json(200);
    server.get("/search?query=EMP-77").json(200);
    let is_logged = || sandbox.ok(&["access"]).contains("EMP-77");
    crate::support::eventually("the entry of the search", || is_logged().then_some(()));
    server.post("/settings/mask_patterns", json!({"add": r"EMP-\d+"})).json(200);
    for (yes, text) in [(false, "for EMP-77"), (true, "for [masked]")] {
        let result = server.post("/redact", json!({"yes": yes})).json(200);
        assert_eq!([&result["applied"], &result["masked"]["frames"]], [&json!(yes), &json!(1)]);
        assert_eq!(sandbox.rows("MATCH (f:frame) RETURN f.text"), json!([[text]]));
        assert_eq!(is_logged(), !yes);
    }
}

#[test]
fn settings_change_together_or_not_at_all() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    server.post("/settings", json!({"ocr": false, "capture_interval": -1})).json(400);
    assert_eq!(server.get("/settings").json(200)["ocr"], true);
    server.post("/settings", json!({"ocr": false, "excluded_apps": ["Diary"]})).json(200);
    assert_eq!(server.get("/settings").json(200)["ocr"], false);
    assert_eq!(
        server.post("/add", json!({"type": "frame", "app": "Diary", "text": "x"})).json(200)["excluded"],
        1
    );

    server.post("/pause", json!({"duration": "15m"})).json(200);
    assert_eq!(sandbox.json(&["status", "--json"])["paused"], true);
    server.post("/resume", json!({})).json(200);
    assert_eq!(server.get("/status").json(200)["paused"], false);
}

#[test]
fn the_reference_lists_every_route_and_loads_nothing() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let page = server.get("/docs").text;
    for path in server.get("/openapi.json").json(200)["paths"].as_object().unwrap().keys() {
        assert_has(&page, &format!(" {path}"));
    }
    assert!(!page.contains("src=") && !page.contains("href=\"http") && !page.contains("<link"));
}

#[test]
fn a_body_is_read_however_its_file_was_saved() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[]);
    let body = r#"{"query": "RETURN 7"}"#;
    let utf16: String = body.chars().flat_map(|ascii| [ascii, '\0']).collect();
    for saved in [format!("\u{feff}{body}\r\n"), utf16] {
        assert_eq!(server.send("POST", "/query", &[], &saved).json(200)["rows"], json!([[7]]));
    }
}

#[test]
fn a_call_can_name_the_time_zone_of_its_local_times() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[("TZ", "America/Los_Angeles")]);
    let frame = json!({"type": "frame", "ts": "2026-03-02T20:00:00Z", "duration": 60, "app": "Notes", "text": "ferry"});
    server.send("POST", "/add", &[], &frame.to_string()).json(200);
    let india = [("X-Chronicle-Time-Zone", "Asia/Kolkata")];
    let day = "/search?query=ferry&since=2026-03-03&until=2026-03-03";
    let found = server.send("GET", day, &india, "").json(200);
    assert_eq!(found["rows"][0]["time"], "2026-03-03T01:30:00+05:30");
    assert_eq!(server.get(day).json(200)["total"], 0);
    assert_eq!(
        server.send("GET", "/status", &india, "").json(200)["time_zone"],
        "America/Los_Angeles"
    );

    // A large read is shared among threads, and each must use the caller's zone.
    let create =
        "UNWIND range(1, 50000) AS n CREATE (:Tick {at: datetime('2026-03-02T20:00:00Z')})";
    server
        .send("POST", "/query", &[], &json!({"query": create, "write": true}).to_string())
        .json(200);
    let count = "MATCH (t:Tick) WHERE time.local(t.at) ENDS WITH '+05:30' RETURN count(*)";
    let counted = server.send("POST", "/query", &india, &json!({"query": count}).to_string());
    assert_eq!(counted.json(200)["rows"], json!([[50000]]));

    let unknown = server.send("GET", day, &[("X-Chronicle-Time-Zone", "Mars/Olympus")], "");
    assert_has(&unknown.json(400).to_string(), "must name a time zone");
}
