//! Tests `chronicle demo`, `import`, `sessions`, `status` and `forget`.

use serde_json::json;

use super::{column, demo, frame};
use crate::support::{Sandbox, assert_has, succeeds};

const NODES: &str = "MATCH (n) RETURN count(n)";

#[test]
fn the_demo_is_session_1_once_and_goes_whole() {
    let sandbox = demo();
    let nodes = sandbox.rows(NODES);
    assert_has(&sandbox.ok(&["demo"]), "already");
    assert_eq!(sandbox.rows(NODES), nodes);

    let sessions = sandbox.json(&["sessions", "--json"]);
    assert_eq!(column(&sessions, "id"), ["1"]);
    assert_has(&sandbox.ok(&["sessions"]), "synthetic");
    assert_eq!(
        sandbox.json(&["status", "--json"])["counts"]["frame"],
        sessions["rows"][0]["frames"]
    );

    assert_has(&sandbox.fails(&["forget", "--session", "1"]), "--yes");
    assert_eq!(sandbox.rows(NODES), nodes);
    sandbox.ok(&["forget", "--session", "1", "--yes"]);
    assert_eq!(sandbox.rows(NODES), json!([[0]]));
    assert_eq!(sandbox.json(&["search", "Acme", "--json"])["total"], 0);
    assert_has(&sandbox.fails(&["forget", "--session", "1", "--yes"]), "no session 1");
}

#[test]
fn a_bad_line_is_named_and_the_good_ones_are_kept() {
    let sandbox = Sandbox::new();
    let good = |ts| frame(ts, "Notes", "List", "milk");
    let lines = format!(
        "{}\n{{\"type\": \"frame\"\n{}\n",
        good("2026-03-02T09:00:00Z"),
        good("2026-03-02T10:00:00Z")
    );
    sandbox.write("day.jsonl", lines);
    for _ in 0..2 {
        assert_has(&sandbox.fails(&["import", "day.jsonl"]), "day.jsonl: line 2");
        assert_eq!(sandbox.rows("MATCH (f:frame) RETURN count(f)"), json!([[2]]));
    }
}

#[test]
fn a_missing_file_stops_the_import_before_it_starts() {
    let sandbox = Sandbox::new();
    sandbox.write("day.jsonl", frame("2026-03-02T09:00:00Z", "Notes", "List", "milk").to_string());
    assert_has(&sandbox.fails(&["import", "day.jsonl", "absent.jsonl"]), "absent.jsonl");
    assert_eq!(sandbox.rows(NODES), json!([[0]]));
}

#[test]
fn records_can_be_piped_in() {
    let sandbox = Sandbox::new();
    let record = frame("2026-03-02T09:00:00Z", "Notes", "List", "milk").to_string();
    assert_has(&succeeds(sandbox.pipe(&["import", "-"], record)), "1 frame");
}
