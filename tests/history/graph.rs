//! Tests `chronicle graph`.

use serde_json::json;

use super::{assert_lacks, column, demo, frame, imported, minutes_ago};
use crate::support::{Sandbox, assert_has};

#[test]
fn show_find_and_node_lead_from_one_to_the_next() {
    let sandbox = demo();
    let outline = sandbox.ok(&["graph", "show", "--session", "1"]);
    for part in ["1 session", "`BILL-142`", "`Code` → "] {
        assert_has(&outline, part);
    }
    let found = sandbox.json(&["graph", "find", "may", "--label", "person", "--json"]);
    assert_eq!(column(&found, "id"), ["person:maya-chen"]);

    let node = sandbox.json(&["graph", "node", "pr:882", "--limit", "100", "--json"]);
    assert_eq!(node["name"], "PR 882");
    assert!(column(&node["neighbours"], "name").contains(&"BILL-142".into()), "{node}");
    assert_has(
        &sandbox.ok(&["graph", "node", "ticket:bill-142", "--limit", "2"]),
        "continue with offset 2",
    );
    assert_has(&sandbox.fails(&["graph", "node", "pr:1"]), "no entity `pr:1`");
}

#[test]
fn a_short_id_that_fits_two_entities_names_both() {
    let pull = |minutes, repository| {
        let mut pull = frame(
            &minutes_ago(minutes),
            "Google Chrome",
            &format!("Fix · Pull Request #882 · acme/{repository}"),
            "",
        );
        pull["url"] = json!(format!("https://github.com/acme/{repository}/pull/882"));
        pull
    };
    let message = imported([pull(9, "web"), pull(8, "api")]).fails(&["graph", "node", "pr:882"]);
    assert_has(&message, "web/882");
    assert_has(&message, "api/882");
}

#[test]
fn tasks_are_listed_newest_first_within_a_range() {
    let sandbox = demo();
    let all = column(&sandbox.json(&["graph", "tasks", "--json"]), "start");
    assert!(all.len() >= 3 && all.is_sorted_by(|a, b| a >= b), "{all:?}");
    let recent = sandbox.json(&["graph", "tasks", "--since", "30m ago", "--json"]);
    let secs: f64 = column(&recent, "secs").iter().map(|secs| secs.parse::<f64>().unwrap()).sum();
    assert!((1500.0..=1800.0).contains(&secs), "{recent}");
}

#[test]
fn a_merge_and_a_rename_survive_a_rebuild_and_can_be_undone() {
    let sandbox = demo();
    let people = || sandbox.rows("MATCH (p:person) RETURN p.name ORDER BY p.name");
    let before = people();
    sandbox.ok(&["graph", "merge", "person:luis-ortega", "person:maya-chen"]);
    assert_has(&sandbox.ok(&["graph", "rename", "person:maya-chen", "M. Chen"]), "graph undo 2");
    sandbox.ok(&["graph", "build", "--full"]);
    assert_has(&people().to_string(), "M. Chen");
    assert_lacks(&people().to_string(), "Luis Ortega");
    assert_has(&sandbox.ok(&["graph", "merges"]), "person:luis-ortega");

    sandbox.ok(&["graph", "undo", "2"]);
    sandbox.ok(&["graph", "undo", "1"]);
    assert_eq!(people(), before);
    assert_has(&sandbox.fails(&["graph", "undo", "77"]), "77");
    assert_has(
        &sandbox.fails(&["graph", "merge", "person:nobody", "person:maya-chen"]),
        "person:nobody",
    );
    assert_has(&sandbox.fails(&["graph", "merges", "--threshold", "3"]), "from 0 to 1");
}

#[test]
fn decayed_time_halves_with_each_half_life() {
    let query = "MATCH (f:file {name: 'export.ts'})
        RETURN decayed(f.heat, datetime()) / decayed(f.heat, datetime() + duration({hours: 72}))";
    let ratio = demo().rows(query)[0][0].as_f64().unwrap();
    assert!((ratio - 2.0).abs() < 1e-3, "{ratio}");
}

#[test]
fn every_read_works_on_an_empty_history() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.ok(&["graph", "show"]), "empty");
    for command in
        [&["graph", "tasks"][..], &["graph", "merges"], &["graph", "find", "x"], &["sessions"]]
    {
        assert_eq!(sandbox.json(&[command, &["--json"]].concat())["total"], 0);
    }
    assert_has(&sandbox.ok(&["status"]), "no frames");
}

#[test]
fn the_documented_queries_run_on_the_demo() {
    let page =
        std::fs::read_to_string(crate::support::repository().join("docs/queries.md")).unwrap();
    let queries: Vec<_> =
        page.split("```cypher\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(queries.len() >= 10);
    let sandbox = demo();
    for query in queries {
        assert_ne!(sandbox.rows(query), json!([]), "{query}");
    }
}

/// Returns the quotes in the description of an entity, newest first.
fn quotes(sandbox: &Sandbox, id: &str) -> Vec<String> {
    let node = sandbox.json(&["graph", "node", id, "--json"]);
    column(&json!({"rows": node["evidence"]}), "quote")
}

#[test]
fn every_name_that_an_entity_has_had_finds_it_and_is_quoted() {
    let chat = |minutes, channel: &str, text| {
        frame(&minutes_ago(minutes), "Slack", &format!("{channel} (Channel) - Acme"), text)
    };
    let sandbox = imported([
        chat(9, "billing", "Reviewer rota\nMaya O'Neil 10:12\nthe export is late"),
        chat(8, "ops", "Reviewer rota\nLuis Ortega 10:14\nthe certificate is new"),
    ]);
    let find = |words| sandbox.json(&["graph", "find", words, "--label", "person", "--json"]);
    let (maya, luis) = ("person:maya-oneil", "person:luis-ortega");
    sandbox.ok(&["graph", "rename", maya, "Quentin Blake"]);
    sandbox.ok(&["graph", "rename", maya, "The reviewer"]);
    for words in ["O'Neil", "maya", "quent", "reviewer", maya] {
        assert_eq!(column(&find(words), "name"), ["The reviewer"], "{words}");
    }
    assert_eq!(column(&find("maya"), "former_name"), ["Maya O'Neil"]);
    assert_eq!(quotes(&sandbox, maya), ["Maya O'Neil 10:12 · the export is late"]);

    sandbox.ok(&["graph", "merge", maya, luis]);
    for words in ["o'neil maya", "Quentin Blake", "reviewer", "luis", maya] {
        assert_eq!(column(&find(words), "id"), [luis], "{words}");
    }
    let both =
        ["Luis Ortega 10:14 · the certificate is new", "Maya O'Neil 10:12 · the export is late"];
    assert_eq!(quotes(&sandbox, maya), both);
    assert_has(&sandbox.ok(&["graph", "node", luis]), "`Maya O'Neil`");

    sandbox.ok(&["graph", "undo", maya]);
    assert_eq!(column(&find("maya"), "id"), [maya]);
    assert_eq!(quotes(&sandbox, luis), both[..1]);
}

#[test]
fn a_rename_changes_only_the_name_in_context_files_summaries_and_time_sheets() {
    let sandbox = demo();
    let read = || {
        let things = "CALL file_things(COLLECT { MATCH (s:screen) RETURN s }, ['ticket']) \
                      YIELD item RETURN item.line, item.spent, item.frames";
        let projects = "CALL activity_summary() YIELD group, top WHERE group = 'project' \
                        RETURN [entry IN top | [entry.id, entry.secs]]";
        [things, projects].map(|query| sandbox.rows(query))
    };
    let before = read();
    assert_has(&before[0].to_string(), "BILL-142");
    assert_has(&before[1].to_string(), "project:billing");
    sandbox.ok(&["graph", "rename", "ticket:bill-142", "The big one"]);
    sandbox.ok(&["graph", "rename", "project:billing", "Money"]);
    assert_eq!(read(), before);
    let tickets = sandbox.rows("CALL time_sheet() YIELD tickets RETURN tickets");
    assert_has(&tickets.to_string(), "The big one");
}

#[test]
fn speech_is_evidence() {
    let sandbox = imported([json!({
        "type": "transcript", "ts": minutes_ago(5), "duration": 4, "meeting": "Budget",
        "speaker": "Petrova, Nadia (Finance)", "text": "We can afford two more servers.",
    })]);
    assert_eq!(quotes(&sandbox, "person:nadia-petrova"), ["We can afford two more servers."]);
    assert_has(&sandbox.ok(&["graph", "node", "person:nadia-petrova"]), "- utterance 1 · ");
    let said = "CALL person_passages('person:nadia-petrova') YIELD rows RETURN rows[0].text";
    assert_eq!(sandbox.rows(said), json!([["We can afford two more servers."]]));
}
