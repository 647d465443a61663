//! Tests when `forget` rewrites the store, and what happens if it cannot finish.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use super::*;
use crate::support::{Running, assert_has, eventually};

const CANARY: &str = "quetzalith";

fn with_canary() -> Sandbox {
    let sandbox = Sandbox::new();
    let frames =
        [(3, "kept"), (1, CANARY)].map(|(n, text)| line(hours_ago(n), "Code", "a.ts", text));
    import(&sandbox, frames.concat());
    sandbox.ok(&["check"]);
    sandbox
}

/// Runs `forget`, and returns whether it replaced the store's file.
fn rewrites(sandbox: &Sandbox, arguments: &[&str]) -> bool {
    let path = sandbox.home().join("store/graph.redb");
    // While the file is open, no new file can get its inode.
    let before = fs::File::open(&path).unwrap();
    sandbox.ok(&[&["forget"], arguments].concat());
    before.metadata().unwrap().ino() != fs::metadata(&path).unwrap().ino()
}

#[test]
fn the_store_is_not_rewritten_when_nothing_matches() {
    let sandbox = with_canary();
    for selection in [["--matching", "absent"], ["--app", "Slack"], ["--until", "2001-01-01"]] {
        assert!(!rewrites(&sandbox, &[selection[0], selection[1], "--yes"]), "{selection:?}");
    }
    assert!(rewrites(&sandbox, &["--matching", CANARY, "--yes"]));
    assert!(!rewrites(&sandbox, &["--matching", CANARY, "--yes"]));
}

#[test]
fn text_that_the_user_deleted_earlier_is_erased_although_nothing_matches() {
    let statements = [
        ["CREATE (:idea {text: 'quetzalith'})", "MATCH (i:idea) DELETE i"],
        ["CREATE (:idea {text: 'quetzalith'})", "MATCH (i:idea) SET i.text = 'other'"],
        ["CREATE QUERY deal() AS RETURN 'quetzalith' AS name", "DROP QUERY deal"],
        ["CREATE QUERY deal() AS RETURN 'quetzalith' AS name", "RETURN 1"],
    ];
    for statements in statements {
        let sandbox = Sandbox::new();
        statements.iter().for_each(|statement| drop(sandbox.rows(statement)));
        assert!(!rewrites(&sandbox, &["--app", "Slack", "--yes"]));
        assert!(rewrites(&sandbox, &["--matching", CANARY, "--yes"]), "{statements:?}");
        assert_eq!(traces(&sandbox, CANARY), [""; 0], "{statements:?}");
    }
}

#[test]
fn expired_text_is_erased_by_a_preview_that_finds_nothing() {
    for preview in [&["forget", "--matching", CANARY][..], &["redact"]] {
        let sandbox = Sandbox::new();
        let text = format!("we should say that it is {CANARY} or so");
        import(&sandbox, line(hours_ago(24 * 9), "Notes", "a", &text));
        sandbox.ok(&["config", "text_retention_days", "2"]);
        import(&sandbox, line(hours_ago(1), "Notes", "b", "kept"));
        assert_eq!(frames(&sandbox), 1);
        assert!(!rewrites(&sandbox, &["--app", "Slack"]));
        assert_ne!(traces(&sandbox, CANARY), [""; 0]);
        assert_has(&sandbox.ok(preview), "Nothing");
        assert_eq!(traces(&sandbox, CANARY), [""; 0]);
        assert!(!rewrites(&sandbox, &["--matching", CANARY]));
    }
}

#[test]
fn what_the_first_release_may_have_deleted_is_erased_once() {
    let sandbox = super::released::unpacked();
    sandbox.ok(&["status"]);
    assert!(rewrites(&sandbox, &["--matching", CANARY, "--yes"]));
    assert!(!rewrites(&sandbox, &["--matching", CANARY, "--yes"]));
}

#[test]
fn a_selection_is_hidden_during_a_backup_and_erased_after_it() {
    let sandbox = with_canary();
    let backup = fs::File::open(sandbox.home().join("run/scratch.lock")).unwrap();
    backup.lock().unwrap();
    let copy = sandbox.write("chronicle/run/scratch/copy/store/graph.redb", CANARY);
    let mut forget = sandbox.command(&["forget", "--matching", CANARY, "--yes"]);
    let mut forget = Running(forget.stdout(Stdio::null()).spawn().unwrap());
    eventually("the hiding", || (frames(&sandbox) == 1).then_some(()));
    assert!(copy.exists());
    drop(backup);
    assert!(forget.0.wait().unwrap().success());
    assert_eq!(traces(&sandbox, CANARY), [""; 0]);
}

#[test]
fn an_erasure_that_fails_hides_the_selection_and_the_next_forget_finishes_it() {
    for next in [&["--app", "Slack", "--yes"][..], &["--matching", CANARY]] {
        let sandbox = with_canary();
        let obstacle = sandbox.home().join("store/graph.new");
        fs::create_dir(&obstacle).unwrap();
        let error = sandbox.fails(&["forget", "--matching", CANARY, "--yes"]);
        assert_has(&error, "run `forget` again");
        assert_eq!(sandbox.json(&["search", CANARY, "--json"])["total"], 0);
        assert_eq!(frames(&sandbox), 1);

        fs::remove_dir(obstacle).unwrap();
        sandbox.write("chronicle/run/scratch/copy/store/graph.redb", CANARY);
        assert!(rewrites(&sandbox, next));
        assert_eq!(traces(&sandbox, CANARY), [""; 0]);
    }
}
