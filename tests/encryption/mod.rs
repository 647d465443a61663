//! Tests encryption at rest: what is on disk, where keys come from, and converting a home.

mod backups;
mod converting;
mod files;
#[cfg(target_os = "linux")]
mod keychain;
mod keys;
mod released;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use chronicle_capture::home::{Home, HomeFile};
use serde_json::{Value, json};

use crate::maintenance::{files, hours_ago, import, line, record};
use crate::support::{Sandbox, assert_has, fails, succeeds};

const CANARY: &str = "zeppelinorchard";

/// Encrypts a home with a key file beside it, and returns the recovery key.
#[track_caller]
pub fn encrypt(sandbox: &Sandbox) -> String {
    let encrypted = sandbox.json(&["encryption", "on", "--key-file", "key.txt", "--json"]);
    encrypted["recovery_key"].as_str().unwrap().into()
}

/// Puts the canary in every kind of file that holds history, apart from the screenshots.
fn add_text(sandbox: &Sandbox, name: &str) {
    let text =
        |n| format!("{CANARY} {name} {n}\n{}", "a line that makes this text long\n".repeat(9));
    let frames = (0..60).map(|n| line(hours_ago(2 + n), "Code", &format!("{name}.ts"), &text(n)));
    import(sandbox, frames.collect::<String>());
    sandbox.ok(&["contexts", "new", name, "--task", CANARY]);
    let query = "MATCH (f:frame) RETURN f.text ORDER BY f.id LIMIT 1";
    sandbox.ok(&["pipes", "add", name, "--schedule", "0 0 1 1 *", "--query", query]);
    sandbox.ok(&["pipes", "run", name]);
}

/// Returns a plain home with the canary in every kind of file, and its screenshots.
fn well_used() -> (Sandbox, Vec<PathBuf>) {
    let (sandbox, second) = (Sandbox::new(), format!("{CANARY} again"));
    let shots = record(&sandbox, None, &[(hours_ago(1), CANARY), (hours_ago(0), &second)], 9000);
    add_text(&sandbox, "first");
    sandbox.write("chronicle/repl-history", format!("RETURN '{CANARY}';\n"));
    (sandbox, shots)
}

fn run(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &[&str]) -> Output {
    sandbox.command(arguments).envs(variables.iter().copied()).output().unwrap()
}

/// Returns all that a user can read of the home from [`well_used`].
#[track_caller]
fn contents(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Vec<String> {
    let ok = |arguments: &[&str]| succeeds(run(sandbox, variables, arguments));
    let search =
        format!("CALL db.index.fulltext.queryNodes('evidence', '{CANARY}', {{limit: 999}})");
    let query =
        format!("{search} YIELD node RETURN node.id, node.text, node.image ORDER BY node.id");
    let mut all = vec![ok(&["query", "--format", "csv", &query]), ok(&["contexts", "--json"])];
    for shot in files(&sandbox.home().join("screenshots")).iter().filter(|it| !is_temp_file(it)) {
        let read = run(sandbox, variables, &["encryption", "read", shot.to_str().unwrap()]);
        assert!(read.status.success(), "{}", String::from_utf8_lossy(&read.stderr));
        all.push(String::from_utf8_lossy(&read.stdout).into());
    }
    assert!(all.iter().all(|it| it.contains(CANARY)), "{:.500?}", all.join("\n"));
    all.sort();
    all
}

/// Whether a file is the draft of a write, which a killed process may leave behind.
fn is_temp_file(path: &Path) -> bool {
    path.file_name().unwrap().to_string_lossy().starts_with(".tmp")
}

/// Returns the bytes of every file that is not empty. Lock files are.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read =
        files(folder).into_iter().filter_map(|path| Some((path.clone(), fs::read(path).ok()?)));
    read.filter(|(_, bytes)| !bytes.is_empty()).collect()
}

/// Lists the files below `path` that show the canary, as they are or once decompressed. A file of a
/// text index counts if tantivy could read it.
fn legible(path: &Path) -> Vec<PathBuf> {
    let has = |bytes: &[u8], part: &[u8]| memchr::memmem::find(bytes, part).is_some();
    let shows = |bytes: &[u8]| {
        let mut frames = memchr::memmem::find_iter(bytes, b"\x28\xb5\x2f\xfd").map(|at| {
            let (mut text, frame) = (Vec::new(), zstd::Decoder::new(&bytes[at..]).unwrap());
            let _ = std::io::copy(&mut frame.single_frame(), &mut text);
            text
        });
        has(bytes, CANARY.as_bytes())
            || has(bytes, b"index_format_version")
            || frames.any(|text| has(&text, CANARY.as_bytes()))
    };
    snapshot(path).into_iter().filter(|(_, bytes)| shows(bytes)).map(|(path, _)| path).collect()
}

#[track_caller]
fn assert_hidden(path: &Path) {
    assert_eq!(legible(path), [""; 0].map(PathBuf::from));
}

fn state(sandbox: &Sandbox) -> Value {
    sandbox.json(&["encryption", "status", "--json"])["state"].take()
}
