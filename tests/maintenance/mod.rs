//! Tests `forget`, retention, `backup`, `restore` and `check`, and recovery from crashes and
//! failing disks.

mod backup;
#[cfg(target_os = "linux")]
mod crashes;
mod damage;
#[cfg(target_os = "linux")]
pub mod disks;
mod documents;
#[cfg(unix)]
mod erasure;
mod forget;
mod names;
mod redact;
mod registry;
mod released;
mod retention;
mod upgrade;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use chronicle_capture::history::{History, NewSession};
use chronicle_capture::home::Home;
use chronicle_capture::privacy::Rules;
use chronicle_capture::record::{Frame, Record};
use chronicle_engine::Backend;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Sandbox, succeeds};

pub fn hours_ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

/// Returns a frame as a line of JSONL.
pub fn line(ts: Timestamp, app: &str, window: &str, text: &str) -> String {
    let frame = json!({"type": "frame", "ts": ts.to_string(), "duration": 5, "app": app, "window": window, "text": text});
    format!("{frame}\n")
}

#[track_caller]
pub fn import(sandbox: &Sandbox, lines: impl AsRef<[u8]>) {
    succeeds(sandbox.pipe(&["import", "-"], lines));
}

/// Stores frames as the recorder does, and returns the paths of their screenshots. Each screenshot
/// has `bytes` bytes and begins with the frame's text. With a label, the frames form a session.
pub fn record(
    sandbox: &Sandbox,
    label: Option<&str>,
    frames: &[(Timestamp, &str)],
    bytes: usize,
) -> Vec<PathBuf> {
    let (history, rules) = (History::open(&Home::at(sandbox.home())).unwrap(), Rules::default());
    let session = label.map(|label| {
        let (label, start) = (rules.mask_text(label), frames[0].0);
        history.start_session(NewSession { label: Some(&label), start, ..NewSession::default() })
    });
    let session = session.map(|session| session.unwrap().id);
    let (mut records, mut paths) = (Vec::new(), Vec::new());
    for (n, &(ts, text)) in frames.iter().enumerate() {
        let name = format!("screenshots/{}-{n:08x}.webp", ts.strftime("%Y-%m-%d/%H%M%S%3f"));
        let mut picture = text.as_bytes().to_vec();
        // The rest is random, so that a compressing file system cannot shrink it.
        picture.resize_with(bytes.max(text.len()), || fastrand::u8(128..));
        paths.push(sandbox.write(&format!("chronicle/{name}"), picture));
        let frame = Frame {
            ts,
            duration: 5.0,
            app: "Code".into(),
            window: "export.ts — billing".into(),
            text: text.into(),
            screenshot: Some(name),
            ..Frame::default()
        };
        records.extend(rules.redact(Record::Frame(frame)));
    }
    history.append(&records, session).unwrap();
    if let Some(session) = session {
        history.stop_session(session, frames[frames.len() - 1].0).unwrap();
    }
    paths
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => path.exists().then(|| path.into()).into_iter().collect(),
    }
}

/// Runs a query that returns one number.
#[track_caller]
fn count(sandbox: &Sandbox, query: &str) -> u64 {
    sandbox.rows(query)[0][0].as_u64().unwrap()
}

#[track_caller]
fn frames(sandbox: &Sandbox) -> u64 {
    count(sandbox, "MATCH (f:frame) RETURN count(f)")
}

/// Copies and decrypts an encrypted home, with the free pages of its store.
fn decrypted_copy(home: &Path) -> Option<tempfile::TempDir> {
    let (key, copy) = (Home::at(home).key().unwrap()?, tempfile::tempdir().unwrap());
    for file in files(home) {
        let is_index =
            ["store/text", "store/vectors"].iter().any(|it| file.starts_with(home.join(it)));
        let backend = Backend::with_key(if is_index { file.parent()? } else { home }, &key);
        let mut bytes = fs::read(&file).unwrap();
        if file.ends_with("graph.redb") {
            bytes.clear();
            backend.read_database(&file).unwrap().1.read_to_end(&mut bytes).unwrap();
        } else if bytes.starts_with(b"\x89CHR") {
            // A killed writer leaves the start of a file, which tantivy could not read either.
            bytes = backend.read(&file).unwrap_or_default();
        }
        Backend::plain()
            .write(&copy.path().join(file.strip_prefix(home).unwrap()), &bytes)
            .unwrap();
    }
    Some(copy)
}

/// Lists where a lower-case word still occurs: in the bytes of a file, among an index's terms, or
/// in the graph. The index and the graph are compressed, so searching the bytes alone would miss
/// them. An encrypted home is decrypted first.
pub fn traces(sandbox: &Sandbox, word: &str) -> Vec<String> {
    let (mut places, copy) = (Vec::new(), decrypted_copy(&sandbox.home()));
    let home = copy.as_ref().map_or(sandbox.home(), |copy| copy.path().into());
    for file in files(&home) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).to_ascii_lowercase();
        places.extend(text.contains(word).then(|| format!("file {}", file.display())));
    }
    for folder in fs::read_dir(home.join("store/text")).unwrap() {
        let Ok(index) = tantivy::Index::open_in_dir(folder.unwrap().path()) else { continue };
        let term = tantivy::Term::from_field_text(index.schema().get_field("text").unwrap(), word);
        // `doc_freq` also counts documents that are only marked as deleted.
        let documents = index.reader().unwrap().searcher().doc_freq(&term).unwrap();
        places.extend((documents > 0).then(|| "index term".to_owned()));
    }
    let all = "MATCH (n) RETURN properties(n) AS it UNION ALL MATCH ()-[r]->() RETURN properties(r) AS it";
    let graph = sandbox.rows(all).to_string().to_lowercase();
    places.extend(graph.contains(word).then(|| "query result".to_owned()));
    places
}
