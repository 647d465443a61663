//! Defines an entry of the access log, and finds the frames that a reply gave away.

use std::sync::{Arc, Mutex, PoisonError};

use chronicle_capture::privacy::Rules;
use chronicle_engine::{Graph, NodeId};
use chronicle_lang::Watcher;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::app::counted;
use crate::caller::{Client, Door};

/// An entry keeps this much of what was asked.
const ASKED_BYTES: usize = 2000;
/// This much of it is masked before it is cut, so that the cut cannot disguise a secret.
const MASKED_BYTES: usize = 8000;
const LISTED_FRAMES: usize = 500;
/// A table shows this many frames of an entry, and this many characters of what was asked.
const SHOWN_FRAMES: usize = 8;
const SHOWN_CHARACTERS: usize = 200;

/// One call by one client.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The name that the client gave itself, which nothing verifies.
    pub client: String,
    pub door: Door,
    pub profile: Option<String>,
    /// Names the tool, or the operation of the route.
    pub operation: String,
    /// Names the MCP resource or prompt that ran the tool.
    pub via: Option<String>,
    /// Gives the masked arguments, one to a line. It is null if they were not kept.
    pub asked: Option<String>,
    pub outcome: Outcome,
    /// Lists the frames that the reply quoted or cited, in ascending order.
    pub frames: Vec<u64>,
    /// Counts the frames that are not listed. They lie between the last two that are.
    pub more_frames: usize,
    /// This is true if the reply held a screenshot.
    pub screenshot: bool,
    /// Gives the size of the reply's text or JSON, which may also hold speech, copied text and names.
    /// It is null for an export, and if there was no answer.
    pub bytes: Option<usize>,
    /// Gives the session that the call started.
    pub session: Option<u64>,
}

/// A call is `refused` if its profile does not permit it, and `failed` after any other error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Answered,
    Refused,
    Failed,
}

impl Entry {
    /// Makes the entry of a call that begins now and has not been answered.
    pub fn new(client: &Client, operation: &str, asked: Option<String>) -> Self {
        Self {
            time: Timestamp::now(),
            client: client.name.clone(),
            door: client.door,
            profile: client.profile.clone(),
            operation: operation.into(),
            via: client.via.clone(),
            asked,
            outcome: Outcome::Failed,
            frames: Vec::new(),
            more_frames: 0,
            screenshot: false,
            bytes: None,
            session: None,
        }
    }

    pub fn set_frames(&mut self, mut frames: Vec<u64>) {
        frames.sort_unstable();
        frames.dedup();
        self.more_frames = frames.len().saturating_sub(LISTED_FRAMES);
        if self.more_frames > 0 {
            frames.drain(LISTED_FRAMES - 1..frames.len() - 1);
            frames.shrink_to_fit();
        }
        self.frames = frames;
    }

    /// Whether the call got one of these frames, which must be sorted. If some of its frames are not
    /// listed, any frame that could be among those counts.
    pub(super) fn got_any(&self, sorted: &[u64]) -> bool {
        let has_between = |low: u64, high: u64| {
            sorted.get(sorted.partition_point(|id| *id < low)).is_some_and(|id| *id <= high)
        };
        self.frames.iter().any(|id| has_between(*id, *id))
            || matches!(self.frames[..], [.., low, high] if self.more_frames > 0 && has_between(low, high))
    }

    pub(super) fn is_between(&self, from: Option<Timestamp>, to: Option<Timestamp>) -> bool {
        from.is_none_or(|from| from <= self.time) && to.is_none_or(|to| self.time < to)
    }

    /// Returns the texts that a client or the user chose.
    pub(super) fn texts(&self) -> impl Iterator<Item = &String> {
        [&self.client, &self.operation].into_iter().chain(&self.asked)
    }

    pub(super) fn mask(&mut self, rules: &Rules) {
        self.client = rules.mask_text(&self.client).to_string();
        self.asked = self.asked.as_deref().map(|asked| cut(&rules.mask_text(asked), ASKED_BYTES));
    }

    pub(super) fn who(&self) -> String {
        let profile = self.profile.as_ref().map(|name| format!(", profile {name}"));
        format!("{}\n{}{}", self.client, self.door.name(), profile.unwrap_or_default())
    }

    pub(super) fn request(&self) -> String {
        let via = self.via.as_ref().map(|via| format!(" ({via})")).unwrap_or_default();
        let asked = self.asked.as_deref().unwrap_or_default();
        let more = if asked.chars().count() > SHOWN_CHARACTERS { "…" } else { "" };
        format!("{}{via}\n{asked:.SHOWN_CHARACTERS$}{more}", self.operation).trim_end().into()
    }

    pub(super) fn reply(&self) -> String {
        let mut lines = match self.outcome {
            Outcome::Answered => Vec::new(),
            Outcome::Refused => vec!["refused".into()],
            Outcome::Failed => vec!["failed".into()],
        };
        let shown: Vec<_> = self.frames.iter().take(SHOWN_FRAMES).map(u64::to_string).collect();
        match (shown.len(), self.frames.len() + self.more_frames - shown.len()) {
            (0, _) => {}
            (1, _) => lines.push(format!("frame {}", shown[0])),
            (_, 0) => lines.push(format!("frames {}", shown.join(" "))),
            (_, more) => lines.push(format!("frames {} and {more} more", shown.join(" "))),
        }
        lines.extend(self.screenshot.then(|| "a screenshot".into()));
        lines.extend(self.bytes.map(|bytes| counted(bytes, "byte")));
        lines.join("\n")
    }
}

/// Writes each argument as a line `name: value`. Texts are not escaped, so that masking and `forget`
/// see them as they were sent.
pub fn describe_arguments(arguments: &Map<String, Value>) -> String {
    fn add(name: &str, value: &Value, lines: &mut String) {
        match value {
            _ if lines.len() > MASKED_BYTES => {}
            Value::Object(map) => map.iter().for_each(|(name, value)| add(name, value, lines)),
            Value::Array(items) => items.iter().for_each(|item| add(name, item, lines)),
            Value::String(text) => lines.extend([name, ": ", text, "\n"]),
            other => lines.extend([name, ": ", &other.to_string(), "\n"]),
        }
    }
    let mut lines = String::new();
    arguments.iter().for_each(|(name, value)| add(name, value, &mut lines));
    cut(lines.trim_end(), MASKED_BYTES)
}

/// Shortens a text to whole words if it can, because `forget` would not find part of a word.
fn cut(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes)];
    let words = start.trim_end_matches(char::is_alphanumeric);
    format!("{}…", if words.len() > bytes / 2 { words } else { start })
}

/// Adds the frames that the JSON of a reply cites. By convention of the stored queries, they are in
/// the fields `frame` and `frames`, or are the `id` of a hit.
pub fn cited_frames(reply: &Value, frames: &mut Vec<u64>) {
    match reply {
        Value::Array(items) => items.iter().for_each(|item| cited_frames(item, frames)),
        Value::Object(fields) => {
            let is_hit = fields.get("type").is_some_and(|kind| kind == "frame");
            for (name, value) in fields {
                match (name.as_str(), value) {
                    ("frame", Value::Number(id)) => frames.extend(id.as_u64()),
                    ("id", Value::Number(id)) if is_hit => frames.extend(id.as_u64()),
                    ("id", Value::String(id)) => {
                        frames.extend(
                            id.strip_prefix("frame:").and_then(|it| it.parse::<u64>().ok()),
                        );
                    }
                    ("frames", Value::Array(ids)) if ids.iter().all(Value::is_number) => {
                        frames.extend(ids.iter().filter_map(Value::as_u64));
                    }
                    _ => cited_frames(value, frames),
                }
            }
        }
        _ => {}
    }
}

/// Collects the frames that a caller's own statement reads. Its rows need not cite them, as with
/// `RETURN f.text`.
#[derive(Clone, Default)]
pub struct FramesRead(Arc<Mutex<Vec<u64>>>);

impl FramesRead {
    pub fn watcher(&self) -> Watcher {
        let frames = self.0.clone();
        Watcher(Arc::new(move |graph, node| {
            frames.lock().unwrap_or_else(PoisonError::into_inner).extend(frame_of(graph, node));
        }))
    }

    pub fn take(&self) -> Vec<u64> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Returns the id of a frame, or of the frame from which a passage, action or screen has its text.
fn frame_of(graph: &dyn Graph, node: NodeId) -> Option<u64> {
    let is_frame = graph.has_label(node, graph.catalog().find("frame")?).ok()?;
    graph.get(node.into(), if is_frame { "id" } else { "frame" }).ok()?.as_int()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entry(asked: Value) -> Entry {
        let asked = describe_arguments(asked.as_object().unwrap());
        Entry::new(&Client::new(Door::Rest, "curl", None), "query", Some(asked))
    }

    #[test]
    fn an_entry_matches_every_frame_that_it_got_however_many_they_are() {
        let mut random = fastrand::Rng::with_seed(7);
        for count in [0, 1, 2, LISTED_FRAMES, LISTED_FRAMES + 1, 5000] {
            let got: Vec<u64> = (0..count).map(|_| 2 * random.u64(1..1_000_000)).collect();
            let mut entry = entry(json!({}));
            entry.set_frames(got.clone());
            assert!(entry.frames.len() <= LISTED_FRAMES);
            assert!(got.iter().all(|id| entry.got_any(&[0, *id, u64::MAX])));
            assert!(!entry.got_any(&[0, u64::MAX]));
            assert!(entry.more_frames > 0 || got.iter().all(|id| !entry.got_any(&[id + 1])));
        }
    }

    #[test]
    fn a_secret_is_masked_wherever_the_cut_falls() {
        for padding in ASKED_BYTES - 50..ASKED_BYTES {
            let query =
                format!("{} 4111 1111 1111 1111 {}", "é".repeat(padding / 2), "x".repeat(99));
            let mut entry = entry(json!({"params": {"password": "plumOtter4471"}, "query": query}));
            entry.mask(&Rules::default());
            let asked = entry.asked.unwrap();
            assert!(!asked.contains("4111") && !asked.contains("plumOtter"), "{asked}");
            assert!(asked.len() <= ASKED_BYTES + '…'.len_utf8());
        }
    }
}
