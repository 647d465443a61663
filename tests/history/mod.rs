//! Tests the commands that read and correct a history, on the demo and on imported records.

mod answers;
mod context;
mod documents;
mod graph;
mod loading;
mod local_time;
mod search;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::Sandbox;

fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    sandbox
}

pub fn minutes_ago(minutes: i64) -> String {
    (Timestamp::now() - SignedDuration::from_mins(minutes)).to_string()
}

/// Returns a frame that lasts a minute.
pub fn frame(ts: &str, app: &str, window: &str, text: &str) -> Value {
    json!({"type": "frame", "ts": ts, "duration": 60, "app": app, "window": window, "text": text})
}

pub fn import(sandbox: &Sandbox, records: impl IntoIterator<Item = Value>) {
    let lines: Vec<String> = records.into_iter().map(|record| record.to_string()).collect();
    sandbox.write("records.jsonl", lines.join("\n"));
    sandbox.ok(&["import", "records.jsonl"]);
}

fn imported(records: impl IntoIterator<Item = Value>) -> Sandbox {
    let sandbox = Sandbox::new();
    import(&sandbox, records);
    sandbox
}

/// Returns one column of a page of rows, as text.
fn column(page: &Value, name: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    page["rows"].as_array().unwrap().iter().map(|row| text(&row[name])).collect()
}

#[track_caller]
fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
}
