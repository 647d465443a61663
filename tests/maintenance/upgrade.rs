//! Tests that a history from release 0.1.0 gains its documents when it is first opened.
//!
//! That release wrote `long-day.tar.gz`, a backup of 2,400 synthetic frames and utterances. The
//! upgrade needs more than one step for that many.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::desk::{assert_same, documents};
use crate::support::{Running, assert_has, repository};

const PROGRESS: &str = "Upgrading the history: reading its text into documents and passages, ";

fn released_home() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.home()).unwrap();
    let mut tar = sandbox.program("tar");
    tar.arg("-xzf").arg(repository().join("tests/fixtures/format-1/long-day.tar.gz"));
    succeeds(tar.arg("-C").arg(sandbox.home()).output().unwrap());
    sandbox
}

fn percent(line: &str) -> Option<u32> {
    line.split_once(PROGRESS)?.1.strip_suffix('%')?.parse().ok()
}

/// Runs `status`, checks that its normal output is intact, and returns the progress percentages
/// that it showed.
fn open(sandbox: &Sandbox) -> Vec<u32> {
    let output = sandbox.command(&["status", "--json"]).output().unwrap();
    let shown = String::from_utf8_lossy(&output.stderr).lines().filter_map(percent).collect();
    let status: serde_json::Value = serde_json::from_str(&succeeds(output)).unwrap();
    assert!(status["counts"]["passage"].as_u64() > Some(0), "{status}");
    shown
}

/// Creates a new history with the same frames and utterances.
fn imported_again(sandbox: &Sandbox) -> Sandbox {
    let records = sandbox.rows(
        "MATCH (n:frame|utterance) RETURN CASE WHEN n:frame
           THEN n {type: 'frame', .ts, duration: n.secs, .app, window: n.title, .text}
           ELSE n {type: 'transcript', .ts, duration: n.secs, .speaker, .meeting, .text}
         END ORDER BY id(n)",
    );
    let fresh = Sandbox::new();
    let lines = records.as_array().unwrap().iter().map(|row| format!("{}\n", row[0]));
    import(&fresh, lines.collect::<String>());
    fresh
}

#[test]
fn an_upgrade_shows_its_progress_once_and_gives_what_an_import_would() {
    let sandbox = released_home();
    assert_eq!(open(&sandbox), [0, 83, 100]);
    assert_eq!(open(&sandbox), [0; 0]);
    assert_same(&documents(&sandbox), &documents(&imported_again(&sandbox)), "upgraded");
    let kinds = sandbox.rows("MATCH (a:action) RETURN DISTINCT a.kind ORDER BY a.kind");
    assert_eq!(kinds, json!([["command"], ["edit"], ["message"]]));
    assert_has(&sandbox.ok(&["read", "kiln manual"]), "> Step 0 is to");
}

#[test]
fn an_upgrade_that_is_killed_goes_on_where_it_was() {
    let sandbox = released_home();
    for reached in [0, 83] {
        let mut command = sandbox.command(&["status"]);
        let mut run =
            Running(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(run.0.stderr.take().unwrap()).lines();
        assert!(lines.find_map(|line| percent(&line.unwrap())) >= Some(reached));
    }
    // When two processes finish the upgrade together, each step is done only once.
    std::thread::scope(|scope| {
        let runs = [(); 2].map(|()| scope.spawn(|| open(&sandbox)));
        assert!(runs.into_iter().flat_map(|run| run.join().unwrap()).all(|shown| shown == 100));
    });
    assert_same(&documents(&sandbox), &documents(&released_home()), "killed twice");
    sandbox.ok(&["check"]);
}
