//! Tests that everything a release stored can be opened by every later version.
//!
//! Each folder in `tests/fixtures` was written by the version that introduced its format, and never
//! changes once that version is released. It holds a backup of the synthetic demo plus an example
//! of every other kind of data in a home folder. It also holds that history's nodes and edges as
//! the release printed them.

use serde_json::Value;

use super::*;
use crate::support::{assert_has, repository};

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures/format-1").join(name)
}

/// Later versions may add to the graph, but neither drop nor change anything.
#[track_caller]
fn assert_whole(sandbox: &Sandbox) {
    let all = sandbox.rows("MATCH (n) RETURN n AS it UNION ALL MATCH ()-[r]->() RETURN r AS it");
    let all: Vec<&Value> = all.as_array().unwrap().iter().map(|row| &row[0]).collect();
    let stored = fs::read_to_string(fixture("graph.jsonl")).unwrap();
    assert!(stored.lines().count() > 500);
    for line in stored.lines() {
        let was: Value = serde_json::from_str(line).unwrap();
        let same = |it: &&&Value| {
            ["$node", "$rel", "labels", "type", "start", "end"].iter().all(|k| it[k] == was[k])
        };
        let now = all.iter().find(same).unwrap_or_else(|| panic!("lost {line}"));
        for (key, value) in was["properties"].as_object().unwrap() {
            assert_eq!(now["properties"][key], *value, "{key} of {line}");
        }
    }
}

fn assert_usable(sandbox: &Sandbox) {
    assert_whole(sandbox);
    assert_eq!(sandbox.rows("CALL note()"), json!([["zoë 中文"]]));
    let found =
        "CALL db.index.fulltext.queryNodes('note_text', 'zebra') YIELD node RETURN node.key";
    assert_eq!(sandbox.rows(found), json!([[1]]));
    assert_has(&sandbox.fails(&["query", "CREATE (:note {key: 1})"]), "note_key");
    assert_has(&sandbox.ok(&["search", "中午"]), "导出方案");
    assert_has(&sandbox.ok(&["context", "finish the Acme export"]), "export.ts");
    assert_has(&sandbox.ok(&["contexts"]), "Acme export");
    assert_has(&sandbox.ok(&["config", "excluded_apps"]), "Banking");
    assert_has(&sandbox.ok(&["pipes", "run", "timesheet"]), "hours");
    assert_eq!(files(&sandbox.home().join("screenshots")).len(), 1);

    // These commands read every side table: shards, learned data, graph edits and a model's
    // patches.
    sandbox.ok(&["check"]);
    sandbox.ok(&["graph", "build"]);
    assert_whole(sandbox);
    import(sandbox, line(hours_ago(0), "Code", "export.ts — billing", "BILL-142 quince"));
    assert_has(&sandbox.ok(&["search", "quince"]), "export.ts");
    let name = "MATCH (p:person {id: 'person:maya-chen'}) RETURN p.name, p.traits IS NULL";
    assert_eq!(sandbox.rows(name), json!([["Maya C. Chen", false]]));
    sandbox.ok(&["graph", "tune", "--reset"]);
    assert_eq!(sandbox.rows(name), json!([["Maya C. Chen", true]]));
    sandbox.ok(&["forget", "--session", "1", "--yes"]);
    sandbox.ok(&["check"]);
}

/// Returns a home of format 1 that no later version has opened yet.
pub(super) fn unpacked() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.home()).unwrap();
    let mut tar = sandbox.program("tar");
    tar.arg("-xf").arg(fixture("backup.tar")).arg("-C").arg(sandbox.home());
    succeeds(tar.output().unwrap());
    sandbox
}

#[test]
fn a_home_of_format_1_opens_where_it_lies() {
    assert_usable(&unpacked());
}

#[test]
fn a_backup_of_format_1_restores() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["restore", fixture("backup.tar").to_str().unwrap()]);
    assert_usable(&sandbox);
}
