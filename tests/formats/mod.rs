//! Tests importing other tools' files and exporting the graph. All data here is synthetic,
//! except for the files that real browsers and shells write in `real_past`.

mod activitywatch;
mod export;
mod past;
#[cfg(target_os = "linux")]
mod real_past;
mod records;
mod screenpipe;
mod transcripts;

use std::path::Path;

use serde_json::Value;

use crate::support::Sandbox;

/// Returns each frame as `09:00:00 60.0 Code|title|url|text`, oldest first.
fn frames(sandbox: &Sandbox) -> Vec<String> {
    lines(sandbox, "frame", "n.app + '|' + n.title + '|' + coalesce(n.url, '') + '|' + n.text")
}

/// Returns each utterance as `09:00:00 2.5 meeting|speaker|text`, oldest first.
fn utterances(sandbox: &Sandbox) -> Vec<String> {
    let shown = "coalesce(n.meeting, '') + '|' + coalesce(n.speaker, '') + '|' + n.text";
    lines(sandbox, "utterance", shown)
}

fn lines(sandbox: &Sandbox, label: &str, shown: &str) -> Vec<String> {
    let rows = sandbox.rows(&format!(
        "MATCH (n:{label}) RETURN time.format(n.ts, '%T%.f'), n.secs, {shown} ORDER BY n.ts, n.id"
    ));
    let line = |row: &Value| format!("{} {} {}", text(&row[0]), row[1], text(&row[2]));
    rows.as_array().unwrap().iter().map(line).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Encodes a text in the ways that Windows tools save files.
fn resaved(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{feff}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"));
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("\n\n{text}\n\n").into_bytes(),
        marked.into_bytes(),
    ]
}

/// Lists the names in a folder.
fn listing(folder: &Path) -> Vec<std::ffi::OsString> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
}
