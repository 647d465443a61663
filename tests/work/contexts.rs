//! Listing, saving and forgetting contexts.

use serde_json::{Value, json};

use super::{frame, import, with_demo};
use crate::agents::Server;
use crate::keeping::traces;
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
fn mistakes_are_named_and_save_nothing() {
    let sandbox = Sandbox::new();
    for (arguments, why) in [
        (&["new", "Empty"][..], "say what the context holds"),
        (&["new", "--session", "7"], "there is no session 7"),
        (&["new", "--since", "soonish"], "is not a time"),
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
    sandbox.ok(&["forget", "--session", "1", "--yes"]);
    assert!(traces(&sandbox, "falconry").is_empty() && traces(&sandbox, "quokka").is_empty());

    sandbox.ok(&["backup", "copy.tar"]);
    sandbox.ok(&["contexts", "delete", "kept"]);
    sandbox.ok(&["restore", "copy.tar", "--force"]);
    assert_eq!(ids(&sandbox.json(&["contexts", "--json"])), ["all", "saved-3"]);
}
