//! Tests listing, saving and forgetting contexts.

use serde_json::{Value, json};

use super::{frame, import, with_demo};
use crate::agents::Server;
use crate::maintenance::traces;
use crate::support::{Sandbox, assert_has};

fn ids(list: &Value) -> Vec<&str> {
    list["rows"].as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap()).collect()
}

#[test]
fn a_context_is_made_from_a_task_a_range_or_recordings() {
    let sandbox = with_demo();
    import(
        &sandbox,
        &[frame("2020-03-02T09:00:00Z", 600, "Word", "Old memo", "Notes on the office move")],
    );
    let server = Server::start(&sandbox, &[]);
    let save = |body| server.post("/contexts", body).json(200);
    let file = |id: &str| {
        server.get(&format!("/contexts/file?context={id}")).json(200)["markdown"].to_string()
    };

    let task = save(json!({"task": "renew the staging certificate"}));
    assert_eq!((&task["id"], &task["kind"]), (&json!("saved-1"), &json!("task")));
    assert_has(&file("saved-1"), "OPS-77");
    assert!(!file("saved-1").contains("export.ts"));

    let range = save(json!({"name": "The move", "since": "2020-03-02", "until": "2020-03-02"}));
    assert_eq!((&range["secs"], &range["frames"]), (&json!(600.0), &json!(1)));
    let count = json!({"query": "USE scope($scope) MATCH (f:frame) RETURN f.title", "params": {"scope": range["scope"]}});
    assert_eq!(server.post("/query", count).json(200)["rows"], json!([["Old memo"]]));
    let export = server.get("/contexts/export?context=saved-2").text;
    assert!(export.contains("Old memo") && !export.contains("Acme"));

    let chosen = save(json!({"sessions": [1, 1]}));
    assert_eq!(chosen["frames"], server.get("/contexts/session-1").json(200)["frames"]);
    assert_eq!(chosen["preset"], "coding");
    assert!(file("saved-3").contains("Acme") && !file("saved-3").contains("Old memo"));

    let stretch = server.get("/graph/tasks").json(200)["rows"][1].take();
    assert_eq!(save(json!({"task": stretch["id"]}))["secs"], stretch["secs"]);

    server.send("DELETE", "/contexts/saved-4", &[], "").json(200);
    server.get("/contexts/saved-4").json(404);
    server.send("DELETE", "/contexts/session-1", &[], "").json(400);
    let list = server.get("/contexts").json(200);
    assert_eq!(ids(&list), ["all", "saved-3", "saved-2", "saved-1", "session-1"]);
    assert_eq!(list, sandbox.json(&["contexts", "--json"]));
    assert_eq!(sandbox.json(&["contexts", "show", "the move", "--json"]), range);
}

#[test]
fn a_task_is_the_same_evidence_everywhere() {
    let sandbox = Sandbox::new();
    let at = |day: u32, minute: u32| {
        format!("2026-03-0{day}T{:02}:{:02}:00Z", 9 + minute / 60, minute % 60)
    };
    let code = "def kiln_curve(glaze):\n    return firing_schedule(glaze)";
    let chat = "Ana Silva 10:12\nThe Biopsy Results come on Friday";
    let copy = |ts, text| json!({"type": "event", "ts": ts, "kind": "clipboard", "text": text});
    let mut records =
        vec![copy(at(2, 1), "kiln_curve(tenmoku)"), copy(at(3, 121), "biopsy ward 7")];
    for day in [2, 4] {
        records.push(frame(at(day, 0), 600, "Code", "kiln.py — pottery", code));
    }
    records.push(frame(at(3, 120), 1800, "Slack", "Biopsy Results", chat));
    records.push(frame(at(3, 300), 900, "Code", "taxes.py — pottery", "rate = vat_rate(country)"));
    import(&sandbox, &records);
    let server = Server::start(&sandbox, &[]);
    let task = server.post("/contexts", json!({"task": "the kiln firing schedule"})).json(200);
    assert_eq!((&task["secs"], &task["frames"]), (&json!(1200.0), &json!(2)));

    let read = |query: &str| {
        let query = format!("USE scope($scope) {query}");
        let body = json!({"query": query, "params": {"scope": task["scope"]}});
        server.post("/query", body).json(200)["rows"].take()
    };
    assert_eq!(read("MATCH (p:project) RETURN p.name, p.secs"), json!([["pottery", 1200.0]]));
    assert_eq!(read("MATCH (e:event) RETURN e.text"), json!([["kiln_curve(tenmoku)"]]));
    assert_eq!(read("CALL search_history('biopsy') YIELD id RETURN id"), json!([]));
    assert_eq!(read("CALL time_sheet($scope) YIELD hours RETURN hours"), json!([[0.17], [0.17]]));
    let exports =
        ["md", "json", "graphml", "cypher"].map(|format| format!("export?format={format}"));
    for path in exports.iter().map(String::as_str).chain(["file?preset=general"]) {
        let text = server.get(&format!("/contexts/{path}&context=saved-1")).text.to_lowercase();
        assert!(
            text.contains("kiln.py") && !text.contains("biopsy") && !text.contains("taxes"),
            "{text}"
        );
    }

    let nothing = server.post("/contexts", json!({"task": "zeppelin"})).json(200);
    assert_eq!(nothing["frames"], 0);
    assert!(!server.get("/contexts/export?context=saved-2").text.contains("kiln"));
}

#[test]
fn a_glance_within_other_work_does_not_bring_its_name() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        &[
            frame(
                "2026-03-02T09:00:00Z",
                900,
                "Word",
                "Biopsy Results",
                "The Biopsy Results are in",
            ),
            frame("2026-03-02T09:15:00Z", 60, "Code", "kiln.py", "kiln_curve(glaze)"),
            frame(
                "2026-03-02T09:16:00Z",
                900,
                "Word",
                "Biopsy Results",
                "The Biopsy Results are in",
            ),
        ],
    );
    let tasks = "MATCH (t:task) RETURN t.name, t.subject, t.secs";
    assert_eq!(sandbox.rows(tasks)[0][2], 1860.0);
    let scoped = sandbox.rows(&format!("USE scope({{sources: ['screen:2']}}) {tasks}"));
    assert_eq!(scoped, json!([["kiln.py", "kiln.py", 60.0]]));
}

#[test]
fn a_saved_context_is_renamed_and_names_its_files() {
    let sandbox = with_demo();
    sandbox.ok(&["contexts", "new", "Old", "--session", "1"]);
    let rename =
        |words: &[&str]| sandbox.json(&[&["contexts", "rename", "--json"], words].concat());
    let renamed = rename(&["old", "../Mail dana@corp.example"]);
    assert_eq!((&renamed["id"], &renamed["name"]), (&json!("saved-1"), &json!("../Mail [email]")));
    let file = sandbox.json(&["contexts", "file", "coding", "--context", "saved-1", "--json"]);
    assert_eq!(file["download_name"], "coding-mail-email.md");
    assert_eq!(rename(&["saved-1"])["name"], "Recording 1");
}

#[test]
fn mistakes_are_named_and_save_nothing() {
    let sandbox = Sandbox::new();
    for (arguments, why) in [
        (&["new", "Empty"][..], "say what the context holds"),
        (&["new", "--session", "7"], "there is no session 7"),
        (&["new", "--since", "soonish"], "is not a time"),
        (
            &["new", "--since", "2026-03-02 09:00", "--until", "2026-03-02 09:00"],
            "range of time is empty",
        ),
        (&["rename", "all", "Everything"], "only a saved context"),
        (&["new", "--task", "task:1999"], "there is no task"),
        (&["file", "--context", "saved-9"], "there is no context"),
        (&["file", "poetry"], "meeting-follow-up"),
    ] {
        assert_has(&sandbox.fails(&[&["contexts"], arguments].concat()), why);
    }
    assert_eq!(ids(&sandbox.json(&["contexts", "--json"])), ["all"]);
    assert_has(&sandbox.ok(&["contexts", "file", "coding"]), "Nothing was recorded.");
}

#[test]
fn saved_contexts_are_masked_backed_up_and_forgotten() {
    let sandbox = with_demo();
    sandbox.ok(&["contexts", "new", "Falconry for dana@corp.example", "--since", "2020-01-01"]);
    sandbox.ok(&["contexts", "new", "Quokka day", "--session", "1"]);
    sandbox.ok(&["contexts", "new", "Kept", "--since", "2020-01-01"]);
    assert!(traces(&sandbox, "dana").is_empty() && !traces(&sandbox, "falconry").is_empty());

    assert_has(&sandbox.fails(&["forget", "--matching", "falconry"]), "nothing was deleted");
    assert_has(&sandbox.ok(&["forget", "--matching", "falconry", "--yes"]), "1 saved context");
    assert_has(&sandbox.ok(&["forget", "--session", "1", "--yes"]), "Saved contexts: `Quokka day`");
    assert!(traces(&sandbox, "falconry").is_empty() && traces(&sandbox, "quokka").is_empty());

    sandbox.ok(&["backup", "copy.tar"]);
    sandbox.ok(&["contexts", "delete", "kept"]);
    sandbox.ok(&["restore", "copy.tar", "--force"]);
    assert_eq!(ids(&sandbox.json(&["contexts", "--json"])), ["all", "saved-3"]);
}
