//! A recording as steps to repeat, after what it came to: the rows of `learn_from_recording` and
//! `recording_actions`.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::evidence::UNTRUSTED;
use super::{Arguments, Call, Reply};
use crate::app::{Page, Row, quoting};

/// How many of the latest open commands, and of the latest other actions, come before the steps.
const LEADING: usize = 12;

#[derive(Serialize)]
struct Steps {
    #[serde(flatten)]
    page: Page,
    /// The commands whose last run failed.
    open: Vec<Value>,
}

pub(super) fn reply(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let core = call.core()?;
    let session = [("session", core.session(arguments.number("session_id"))?)];
    let about = core.rows("list_sessions", session.clone())?.pop().unwrap_or_default();
    let (limit, offset) = (arguments.number("limit"), arguments.number("offset"));
    let page = core.page("learn_from_recording", session.clone(), limit, offset)?;
    let standing = core.rows("recording_actions", session)?;
    let [open, done] = [true, false].map(|open| -> Vec<Value> {
        standing.iter().filter(|row| row["open"] == open).map(|row| row["action"].clone()).collect()
    });

    let [id, label, start] = ["id", "label", "start"].map(|column| Page::quoted(&about, column));
    let running = if about.get("running") == Some(&json!(true)) { ", still running" } else { "" };
    let mut text = format!(
        "# Recording {id}: {label}\n{} steps from {start}{running}. {UNTRUSTED}\n",
        page.total
    );
    if offset.unwrap_or(0) == 0 {
        text += &section("Still open", &open, |it| headline(it) + &details(it, "  "));
        text += &section("What was done", &done, headline);
    }
    text += "\n## Steps\n";
    text.extend(page.rows.iter().map(step));
    text.extend(page.footer().map(|footer| format!("\n{footer}\n")));
    Reply::new(Steps { page, open }, text)
}

fn section(heading: &str, actions: &[Value], show: impl Fn(&Value) -> String) -> String {
    let (earlier, latest) = actions.split_at(actions.len().saturating_sub(LEADING));
    let lines: String = latest.iter().map(|action| format!("- {}", show(action))).collect();
    match (earlier.len(), latest.len()) {
        (_, 0) => String::new(),
        (0, _) => format!("\n## {heading}\n{lines}"),
        (count, _) => format!("\n## {heading}\n- {count} earlier, in the steps\n{lines}"),
    }
}

fn step(row: &Row) -> String {
    let [step, app, title, secs, frames] =
        ["step", "app", "title", "secs", "frames"].map(|column| Page::quoted(row, column));
    let back = row["back_to_step"].as_u64().map(|step| format!(" · back to step {step}"));
    let mut text =
        format!("{step}. {app} · {title} · {secs} · frames {frames}{}\n", back.unwrap_or_default());
    for action in row["actions"].as_array().into_iter().flatten() {
        text += &format!("   - {}{}", headline(action), details(action, "     "));
    }
    for column in ["url", "searched", "seen", "appeared", "typed", "copied"] {
        let values =
            row[column].as_array().map_or(std::slice::from_ref(&row[column]), Vec::as_slice);
        for value in values.iter().filter_map(Value::as_str).filter(|value| !value.is_empty()) {
            text += &format!("   - {column}: {}\n", quoting::code(value, 400));
        }
    }
    text
}

/// What was done and where, as a line.
fn headline(action: &Value) -> String {
    let quoted = |key: &str| action[key].as_str().map(|text| quoting::code(text, 240));
    let place = quoted("directory").or_else(|| quoted("subject")).unwrap_or_default();
    let did = match action["kind"].as_str() {
        Some("command") => {
            let end = match action["outcome"].as_str() {
                Some("failed") => "it failed",
                Some("passed") => "it passed",
                Some("ended") => "it showed no error",
                Some("interrupted") => "it was interrupted",
                _ => "its end was not seen",
            };
            format!("ran {} in {place}: {end}", quoted("text").unwrap_or_default())
        }
        Some("edit") => format!("edited {place}"),
        _ => format!("sent a message in {place}"),
    };
    let ocr = if action["ocr"] == true { " · OCR" } else { "" };
    format!("{did} · frame {}{ocr}\n", action["frame"].as_u64().unwrap_or_default())
}

/// The lines that an action wrote, removed or sent, or that a failed command printed.
fn details(action: &Value, indent: &str) -> String {
    let parts: &[(&str, &str)] = match action["kind"].as_str() {
        Some("command") if action["outcome"] == "failed" => &[("output", "printed")],
        Some("command") => &[],
        Some("edit") => &[("before", "removed"), ("text", "wrote")],
        _ => &[("text", "sent")],
    };
    let line = |(key, verb): &(&str, &str)| {
        let text = action[*key].as_str().filter(|text| !text.is_empty())?;
        Some(format!("{indent}- {verb}: {}\n", quoting::code(&text.replace('\n', " / "), 400)))
    };
    parts.iter().filter_map(line).collect()
}
