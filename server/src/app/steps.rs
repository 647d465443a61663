//! Presents a session as its actions followed by steps that an agent can repeat. The rows come from
//! the stored queries `recording_actions` and `learn_from_recording`.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::arguments::Paging;
use super::columns::{Action, RecordedStep};
use super::page::{self, Page, Row};
use super::{Core, UNTRUSTED};

/// The steps are preceded by at most this many of the latest open commands, and the same number of
/// other actions.
const LEADING: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub struct StepsArgs {
    /// The recording's id, from start_recording or list_sessions.
    session_id: u64,
    #[serde(flatten)]
    paging: Paging<20, 50>,
}

#[derive(Serialize, JsonSchema)]
pub struct SessionSteps {
    #[serde(flatten)]
    page: Page<RecordedStep>,
    /// Lists the commands whose last run failed.
    #[schemars(with = "Vec<Action>")]
    open: Vec<Value>,
    #[serde(skip)]
    done: Vec<Value>,
    #[serde(skip)]
    session: Row,
    #[serde(skip)]
    is_first_page: bool,
}

impl Core {
    pub fn steps(&self, &StepsArgs { session_id, paging }: &StepsArgs) -> Result<SessionSteps> {
        let parameters = [("session", self.session(Some(session_id))?)];
        let session = self.rows("list_sessions", parameters.clone())?.pop().unwrap_or_default();
        let page = self.page("learn_from_recording", parameters.clone(), paging)?;
        let actions = self.rows("recording_actions", parameters)?;
        let [open, done] = [true, false].map(|open| -> Vec<Value> {
            actions
                .iter()
                .filter(|row| row["open"] == open)
                .map(|row| row["action"].clone())
                .collect()
        });
        Ok(SessionSteps { page, open, done, session, is_first_page: paging.offset == 0 })
    }
}

impl Display for SessionSteps {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [id, label, start] = ["id", "label", "start"].map(|it| page::quoted(&self.session, it));
        let running =
            if self.session.get("running") == Some(&json!(true)) { ", still running" } else { "" };
        let total = self.page.total;
        writeln!(f, "# Recording {id}: {label}\n{total} steps from {start}{running}. {UNTRUSTED}")?;
        if self.is_first_page {
            f.write_str(&section("Still open", &self.open, |it| {
                headline(it) + &details(it, "  ")
            }))?;
            f.write_str(&section("What was done", &self.done, headline))?;
        }
        writeln!(f, "\n## Steps")?;
        self.page.rows.iter().try_for_each(|row| f.write_str(&step(row)))?;
        self.page.footer().map_or(Ok(()), |footer| writeln!(f, "\n{footer}"))
    }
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
        ["step", "app", "title", "secs", "frames"].map(|column| page::quoted(row, column));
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

/// Describes in one line what was done and where.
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

/// Formats the lines that an action wrote, removed or sent, or that a failed command printed.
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
