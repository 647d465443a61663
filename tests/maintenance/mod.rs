//! Tests `forget`, retention, `backup`, `restore` and `check`, and recovery from crashes and
//! failing disks.

mod backup;
#[cfg(target_os = "linux")]
mod crashes;
#[cfg(target_os = "linux")]
mod disks;
mod documents;
mod forget;
mod names;
mod registry;
mod released;
mod retention;
mod upgrade;

use std::fs;
use std::path::{Path, PathBuf};

use chronicle_capture::history::{History, NewSession};
use chronicle_capture::home::Home;
use chronicle_capture::privacy::Rules;
use chronicle_capture::record::{Frame, Record};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Sandbox, succeeds};

fn hours_ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

/// Returns a frame as a line of JSONL.
fn line(ts: Timestamp, app: &str, window: &str, text: &str) -> String {
    let frame = json!({"type": "frame", "ts": ts.to_string(), "duration": 5, "app": app, "window": window, "text": text});
    format!("{frame}\n")
}

#[track_caller]
fn import(sandbox: &Sandbox, lines: impl AsRef<[u8]>) {
    succeeds(sandbox.pipe(&["import", "-"], lines));
}

/// Stores frames as the recorder does, and returns the paths of their screenshots. Each screenshot
/// has `bytes` bytes and begins with the frame's text. With a label, the frames form a session.
fn record(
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

fn files(path: &Path) -> Vec<PathBuf> {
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

/// Lists where a lower-case word still occurs: in the bytes of a file, among an index's terms, or
/// in the graph. The index and the graph are compressed, so searching the bytes alone would miss
/// them.
pub fn traces(sandbox: &Sandbox, word: &str) -> Vec<String> {
    let mut places = Vec::new();
    for file in files(&sandbox.home()) {
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).to_ascii_lowercase();
        places.extend(text.contains(word).then(|| format!("file {}", file.display())));
    }
    for folder in fs::read_dir(sandbox.home().join("store/text")).unwrap() {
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
