//! Tests `backup`, `restore` and `check`.

use std::io::{Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::*;
use crate::support::{assert_has, fails};

const GRAPH: &str = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN properties(n), count(r)";
const PAGE: usize = 4096;

/// Returns a history with a screenshot and a setting, and the path of its backup.
fn backed_up() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    record(&sandbox, Some("Work"), &[(hours_ago(1), "ticket BILL-142 marmalade")], 3000);
    sandbox.ok(&["config", "ocr", "off"]);
    assert_has(&sandbox.ok(&["backup", "saved.tar"]), "1 frame and 1 screenshot");
    let path = sandbox.path().join("saved.tar").to_str().unwrap().to_owned();
    (sandbox, path)
}

fn screenshots(sandbox: &Sandbox) -> Vec<Vec<u8>> {
    files(&sandbox.home().join("screenshots")).iter().map(|it| fs::read(it).unwrap()).collect()
}

#[test]
fn a_backup_restores_the_graph_the_screenshots_and_the_settings() {
    let ((old, backup), new) = (backed_up(), Sandbox::new());
    new.ok(&["restore", &backup]);
    assert_eq!(new.rows(GRAPH), old.rows(GRAPH));
    assert_eq!(screenshots(&new), screenshots(&old));
    assert_has(&fs::read_to_string(new.home().join("settings.toml")).unwrap(), "ocr = false");
    assert_eq!(new.json(&["search", "marmalade", "--json"])["total"], 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(backup).unwrap()) & 0o077, 0);
}

#[test]
fn a_restore_widens_no_profile_and_names_the_exclusions_that_it_drops() {
    let ((sandbox, backup), new) = (backed_up(), Sandbox::new());
    let days =
        |sandbox: &Sandbox| sandbox.json(&["profile", "--json"])["profiles"][0]["days"].take();
    sandbox.ok(&["profile", "set", "work", "--days", "90"]);
    sandbox.ok(&["backup", &backup, "--force"]);
    sandbox.ok(&["profile", "set", "work", "--days", "7"]);
    sandbox.ok(&["config", "excluded_apps", "--add", "Signal"]);
    let warnings = sandbox.command(&["restore", &backup, "--force"]).output().unwrap().stderr;
    assert_has(&String::from_utf8(warnings).unwrap(), "lack `Signal`");
    new.ok(&["restore", &backup]);
    assert_eq!([days(&sandbox), days(&new)], [7, 90]);
}

#[test]
fn nothing_is_overwritten_without_force() {
    let (sandbox, backup) = backed_up();
    let (graph, pictures) = (sandbox.rows(GRAPH), screenshots(&sandbox));
    assert_has(&sandbox.fails(&["backup", &backup]), "--force");
    assert_has(&sandbox.fails(&["backup", "chronicle/inside.tar"]), "inside the folder");
    record(&sandbox, None, &[(hours_ago(0), "later")], 100);
    assert_has(&sandbox.fails(&["restore", &backup]), "--force");
    assert_eq!(frames(&sandbox), 2);
    sandbox.ok(&["restore", &backup, "--force"]);
    assert_eq!((sandbox.rows(GRAPH), screenshots(&sandbox)), (graph, pictures));
    sandbox.ok(&["backup", &backup, "--force"]);

    let configured = Sandbox::new();
    assert_has(&configured.fails(&["backup", "empty.tar"]), "no history");
    configured.ok(&["config", "excluded_apps", "Signal"]);
    assert_has(&configured.fails(&["restore", &backup]), "a different settings.toml");
}

#[test]
fn a_file_that_is_no_whole_backup_changes_nothing() {
    let (sandbox, backup) = backed_up();
    let (graph, whole) = (sandbox.rows(GRAPH), fs::read(backup).unwrap());
    let mut flipped = whole.clone();
    flipped[whole.len() - 3000] ^= 1;
    for (bytes, why) in [
        (&whole[..whole.len() / 2], "cut short"),
        (&whole[..whole.len() - 2048], "cut short"),
        (&flipped, "damaged"),
        (&b""[..], "not a file from"),
        (&[b'x'; 2000], "not a file from"),
    ] {
        sandbox.write("bad.tar", bytes);
        assert_has(&sandbox.fails(&["restore", "bad.tar", "--force"]), why);
    }
    assert_eq!(sandbox.rows(GRAPH), graph);
}

#[test]
fn a_backup_made_during_writes_holds_whole_transactions_and_no_running_session() {
    let (sandbox, done) = (Sandbox::new(), AtomicBool::new(false));
    let history = History::open(&Home::at(sandbox.home())).unwrap();
    history.start_session(NewSession { start: hours_ago(1), ..NewSession::default() }).unwrap();
    let write = || record(&sandbox, None, &[(hours_ago(0), "one"), (hours_ago(0), "two")], 10);
    write();
    let backup = std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..500).take_while(|_| !done.load(Ordering::Relaxed)).for_each(|_| drop(write()))
        });
        let output = sandbox.command(&["backup", "saved.tar"]).output().unwrap();
        done.store(true, Ordering::Relaxed);
        succeeds(output);
        sandbox.path().join("saved.tar")
    });
    let new = Sandbox::new();
    new.ok(&["restore", backup.to_str().unwrap()]);
    let restored = frames(&new);
    assert!(restored >= 2 && restored.is_multiple_of(2), "{restored}");
    assert_eq!(screenshots(&new).len() as u64, restored);
    assert_eq!(count(&new, "MATCH (s:session) RETURN count(s.end)"), 1);
}

#[test]
fn check_rebuilds_what_is_derived() {
    use chronicle_engine::{Graph, Result};
    let (sandbox, _) = backed_up();
    let history = History::open(&Home::at(sandbox.home())).unwrap();
    let spoiled = history.store().write(|tx| -> Result<_> {
        let (ticket, id, secs) = (tx.name("ticket"), tx.name("id"), tx.name("secs"));
        let node = tx.find(ticket, id, &"ticket:bill-142".into())?.unwrap();
        tx.set_properties(node.into(), &[(secs, 99.0.into())])
    });
    spoiled.unwrap();
    drop(history);
    fs::remove_dir_all(sandbox.home().join("screenshots")).unwrap();
    files(&sandbox.home().join("store/text")).iter().for_each(|it| fs::write(it, "junk").unwrap());

    let checked = sandbox.json(&["check", "--json"]);
    assert_eq!((&checked["repaired"], &checked["missing_screenshots"]), (&json!(1), &json!(1)));
    assert_eq!(
        sandbox.rows("MATCH (t:ticket), (f:frame) RETURN t.secs, f.image"),
        json!([[5.0, null]])
    );
    assert_eq!(sandbox.json(&["search", "marmalade", "--json"])["total"], 1);
}

/// A search once opened an index while `forget` was deleting it, and found exactly these files
/// missing.
#[test]
fn search_does_without_an_index_that_is_half_deleted() {
    let (sandbox, _) = backed_up();
    sandbox.ok(&["check"]);
    let mut positions = files(&sandbox.home().join("store/text"));
    positions.retain(|file| file.extension() == Some("pos".as_ref()));
    assert!(!positions.is_empty());
    positions.iter().for_each(|file| fs::remove_file(file).unwrap());
    assert_eq!(sandbox.json(&["search", "marmalade", "--json"])["total"], 1);
}

#[test]
fn a_zeroed_page_gives_one_clear_error_and_the_file_is_left_alone() {
    let (sandbox, backup) = backed_up();
    // Restoring rewrites the file, so that almost all of its pages are in use.
    sandbox.ok(&["restore", &backup, "--force"]);
    let path = sandbox.home().join("store/graph.redb");
    let (graph, sound) = (sandbox.rows(GRAPH), fs::read(&path).unwrap());
    let pages = sound.chunks(PAGE).enumerate().filter(|(_, page)| page.iter().any(|it| *it != 0));
    let zero = |page: usize| {
        fs::write(&path, &sound).unwrap();
        let mut file = fs::File::options().write(true).open(&path).unwrap();
        file.seek(SeekFrom::Start((page * PAGE) as u64)).unwrap();
        file.write_all(&[0; PAGE]).unwrap();
        fs::read(&path).unwrap()
    };
    let mut noticed = Vec::new();
    for (page, _) in pages {
        let damaged = zero(page);
        let read = sandbox.command(&["query", "--format", "json", GRAPH]).output().unwrap();
        let check = sandbox.command(&["check"]).output().unwrap();
        if read.status.success() {
            let rows: serde_json::Value = serde_json::from_slice(&read.stdout).unwrap();
            assert_eq!(rows["rows"], graph, "page {page}");
        }
        if check.status.success() {
            assert!(read.status.success(), "page {page}");
            continue;
        }
        if !read.status.success() {
            assert_has(&sandbox.fails(&["backup", &backup, "--force"]), "damaged");
        }
        // Only a writer notices damage to redb's list of free pages, and a writer changes the
        // header.
        let start = if read.status.success() { PAGE } else { 0 };
        for error in [read, check].into_iter().filter(|it| !it.status.success()).map(fails) {
            let first = error.lines().next().unwrap();
            assert!(first.starts_with("error: ") && first.contains("damaged"), "{page}: {error}");
            assert_eq!(error.matches("damaged").count(), 1, "{page}: {error}");
        }
        assert!(
            fs::read(&path).unwrap()[start..] == damaged[start..],
            "page {page}: the file was changed"
        );
        noticed.push(page);
    }
    assert!(noticed.len() >= 3, "{noticed:?}");
    for page in [noticed[0], noticed[noticed.len() / 2], noticed[noticed.len() - 1]] {
        let _ = zero(page);
        sandbox.ok(&["restore", &backup, "--force"]);
        assert_eq!(sandbox.rows(GRAPH), graph);
    }
}
