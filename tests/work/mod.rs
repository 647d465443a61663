//! Tests what is made from recordings: contexts and their files, workflows and pipes.

mod actions;
mod contexts;
mod files;
#[cfg(unix)]
mod osworld;
mod pipes;
mod review;
mod workflows;

use serde_json::{Value, json};

use crate::support::{Sandbox, succeeds};

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    sandbox
}

/// `place` is a window's title, or a title and a URL with ` @ ` between them.
fn frame(ts: impl ToString, secs: u32, app: &str, place: &str, text: &str) -> Value {
    let (window, url) =
        place.split_once(" @ ").map_or((place, None), |(title, url)| (title, Some(url)));
    json!({"type": "frame", "ts": ts.to_string(), "duration": secs, "app": app, "window": window, "url": url, "text": text})
}

fn import(sandbox: &Sandbox, records: &[Value]) {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    succeeds(sandbox.pipe(&["import", "-"], lines));
}
