//! Tests a store that has lost its file or an index, and what a killed backup leaves behind.

use super::*;
use crate::support::assert_has;

fn with_a_frame() -> Sandbox {
    let sandbox = Sandbox::new();
    import(&sandbox, line(hours_ago(2), "Code", "a.ts", "marmalade"));
    sandbox
}

fn hits(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.json(&["search", "marmalade", "--json"])["total"].take()
}

#[test]
fn a_file_that_is_cut_short_or_missing_is_named_and_can_be_restored() {
    let sandbox = with_a_frame();
    sandbox.ok(&["backup", "saved.tar"]);
    let path = sandbox.home().join("store/graph.redb");
    for percent in [None, Some(50), Some(1), Some(0)] {
        assert_eq!(hits(&sandbox), 1);
        sandbox.ok(&["check"]);
        let length = percent.map(|percent| path.metadata().unwrap().len() * percent / 100);
        match length {
            Some(length) => fs::File::options().write(true).open(&path).unwrap().set_len(length),
            None => fs::remove_file(&path),
        }
        .unwrap();
        // A read may succeed after a cut that took only free pages.
        let reads = ["status", "search marmalade", "backup other.tar"]
            .into_iter()
            .filter(|_| percent != Some(50));
        for command in reads.chain(["check", "demo"]) {
            let message = sandbox.fails(&command.split(' ').collect::<Vec<_>>());
            assert_has(&message, if length.is_some() { "damaged" } else { "missing" });
            assert_has(&message, "chronicle restore FILE --force");
        }
        if percent != Some(50) {
            let report = sandbox.command(&["doctor"]).output().unwrap().stdout;
            assert_has(&String::from_utf8(report).unwrap(), "move `store` out of");
        }
        assert_eq!(path.metadata().ok().map(|file| file.len()), length);
        sandbox.ok(&["restore", "saved.tar", "--force"]);
    }
    assert_eq!(hits(&sandbox), 1);
}

#[test]
fn the_indexes_of_a_history_cannot_be_dropped_and_check_restores_them() {
    let sandbox = with_a_frame();
    let list = "CALL db.indexes() YIELD name RETURN name ORDER BY name";
    let indexes = sandbox.rows(list);
    let history = History::open(&Home::at(sandbox.home())).unwrap();
    let names = || indexes.as_array().unwrap().iter().map(|row| row[0].as_str().unwrap());
    assert!(names().all(chronicle_capture::history::needs_index));
    for statement in ["DROP INDEX evidence", "DROP INDEX frame_ts IF EXISTS"] {
        assert_has(&sandbox.fails(&["query", statement]), "cannot be dropped");
    }
    sandbox.ok(&["query", "CREATE INDEX mine FOR (n:idea) ON (n.rank); DROP INDEX mine"]);

    // An earlier release let a query drop them, and reuse their names.
    history.store().write(|tx| names().try_for_each(|name| tx.drop_index(name))).unwrap();
    sandbox.ok(&["query", "CREATE INDEX evidence FOR (n:idea) ON (n.rank)"]);
    assert_eq!(sandbox.json(&["check", "--json"])["restored_indexes"], names().count());
    assert_eq!((&sandbox.rows(list), hits(&sandbox)), (&indexes, json!(1)));
    assert_eq!(sandbox.json(&["check", "--json"])["restored_indexes"], 0);
}

#[test]
fn a_backup_clears_what_a_killed_one_left_but_not_a_running_ones_files() {
    let sandbox = with_a_frame();
    let kept = ["old/chronicle-partial-Runs01", "old/chronicle-partial-Runs01.store/graph.redb"]
        .into_iter()
        .chain(["new/chronicle-partial-notes.txt"]);
    let kept: Vec<_> = kept.map(|name| sandbox.write(name, "")).collect();
    let running = fs::File::open(&kept[0]).unwrap();
    running.lock().unwrap();
    sandbox.ok(&["backup", "old/saved.tar"]);
    let left = ["old/chronicle-partial-Dead01", "new/chronicle-partial-Dead02"];
    let left = left.map(|name| sandbox.write(name, ""));
    let copy = sandbox.write("new/chronicle-partial-Dead02.store/store/graph.redb", "");
    sandbox.ok(&["backup", "new/saved.tar"]);
    assert!(kept.iter().all(|path| path.exists()));
    assert!(!left.iter().chain([&copy]).any(|path| path.exists()));
}
