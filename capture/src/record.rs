//! Defines the one form in which data enters Chronicle, whether from the screen, a file or the
//! demo.
//!
//! A [`Record`] is not masked yet. It can be stored only after it has passed through
//! [`crate::privacy::Rules::redact`].
//!
//! May use: nothing else in this crate.

use jiff::Timestamp;
use serde_json::{Map, Value};

/// The longest text one field may hold. A full screen of text is about a hundredth of this.
pub const MAX_TEXT_BYTES: usize = 4 << 20;

/// A record may last at most a week. A longer duration is taken to be in the wrong unit.
const MAX_DURATION_SECS: f64 = 7.0 * 86_400.0;

/// An estimated duration is never longer than this.
pub(crate) const MAX_ESTIMATE_MILLIS: i64 = 5 * 60_000;

/// The text of a frame from a shell's history is this, followed by the command.
pub(crate) const PROMPT: &str = "$ ";

/// The cause of a pause's gap begins with these words. If the pause has an end, that follows in
/// [`PAUSE_END_FORMAT`].
pub(crate) const PAUSED_UNTIL: &str = "paused until";
pub(crate) const PAUSE_END_FORMAT: &str = "%Y-%m-%d %H:%M %:z";

/// The kinds of [`Event`] that Chronicle itself writes or understands.
pub mod kind {
    pub const APP_SWITCH: &str = "app_switch";
    pub const WINDOW_FOCUS: &str = "window_focus";
    pub const URL_CHANGE: &str = "url_change";
    pub const CLIPBOARD: &str = "clipboard";
    /// Only imported or pushed records have this kind, because the recorder does not see
    /// keystrokes.
    pub const TYPED: &str = "typed";
    pub const IDLE_START: &str = "idle_start";
    pub const IDLE_END: &str = "idle_end";
    pub const SESSION_START: &str = "session_start";
    pub const SESSION_STOP: &str = "session_stop";
    /// Marks the start of a gap, when capture should be running but is not. The event's text gives
    /// the cause.
    pub const GAP_START: &str = "gap_start";
    pub const GAP_END: &str = "gap_end";
}

/// One piece of evidence, before masking.
#[derive(Debug, Clone, PartialEq)]
pub enum Record {
    Frame(Frame),
    Event(Event),
    Transcript(Transcript),
}

/// Records what one window showed for a span of time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    pub ts: Timestamp,
    /// The duration in seconds.
    pub duration: f64,
    pub app: String,
    /// The window's title, which is empty if it has none.
    pub window: String,
    pub url: Option<String>,
    pub text: String,
    /// Whether the source knows that this is a private window. Such a frame is never stored.
    pub private: bool,
    /// The screenshot's path, relative to the home folder. It is never read from JSON, because a
    /// pushed record could otherwise make Chronicle serve or delete any file.
    pub screenshot: Option<String>,
    pub source: TextSource,
}

/// Says where a frame's text came from, and therefore how far its spelling can be trusted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TextSource {
    /// The text arrived with the record.
    #[default]
    Import,
    Accessibility,
    Ocr,
    /// The recorder read no text.
    None,
    /// The frame is a visit that a browser remembered. It has no text.
    BrowserHistory,
    /// The frame is a command that a shell remembered.
    ShellHistory,
}

impl TextSource {
    pub fn as_str(self) -> &'static str {
        match self {
            TextSource::Import => "import",
            TextSource::Accessibility => "accessibility",
            TextSource::Ocr => "ocr",
            TextSource::None => "none",
            TextSource::BrowserHistory => "browser_history",
            TextSource::ShellHistory => "shell_history",
        }
    }

    /// The inverse of [`TextSource::as_str`].
    pub(crate) fn named(name: &str) -> TextSource {
        use TextSource::*;
        let mut all = [Accessibility, Ocr, None, BrowserHistory, ShellHistory].into_iter();
        all.find(|source| source.as_str() == name).unwrap_or(Import)
    }

    /// Whether the duration of a frame from this source is an estimate.
    pub(crate) fn is_estimated(self) -> bool {
        matches!(self, TextSource::BrowserHistory | TextSource::ShellHistory)
    }

    /// Returns the command in a frame's text, if the frame is from a shell's history.
    pub(crate) fn command_in(self, text: &str) -> Option<&str> {
        (self == TextSource::ShellHistory).then(|| text.strip_prefix(PROMPT).unwrap_or(text))
    }
}

/// Something that happened at one moment.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Event {
    pub ts: Timestamp,
    /// This is usually one of the constants in [`kind`].
    pub kind: String,
    pub text: String,
    /// The app in which the event happened, if that is known.
    pub app: Option<String>,
}

/// One cue of a meeting's transcript, which is stored as an utterance.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Transcript {
    pub ts: Timestamp,
    /// The duration in seconds.
    pub duration: f64,
    /// The speaker's name, which is empty if it is unknown.
    pub speaker: String,
    /// The meeting's name, which is empty if it is unknown.
    pub meeting: String,
    pub text: String,
}

/// Explains why some JSON is not a valid record. The message names the field but never quotes free
/// text, which has not been masked yet.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RecordError(String);

impl Record {
    /// Returns the time at which the record began.
    pub fn ts(&self) -> Timestamp {
        match self {
            Record::Frame(frame) => frame.ts,
            Record::Event(event) => event.ts,
            Record::Transcript(cue) => cue.ts,
        }
    }

    /// Parses one JSON object. A record without `ts` gets the time `now`.
    pub fn from_json(json: &str, now: Timestamp) -> Result<Record, RecordError> {
        let value = serde_json::from_str(json).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            RecordError(format!("not valid JSON: {cause} at column {}", error.column()))
        })?;
        Record::from_value(value, now)
    }

    /// Works like [`Record::from_json`] on parsed JSON. Keys and the type may be in any letter
    /// case, and unknown keys are ignored.
    pub fn from_value(value: Value, now: Timestamp) -> Result<Record, RecordError> {
        let Value::Object(object) = value else {
            return Err(RecordError("a record must be a JSON object".into()));
        };
        let mut fields = Fields(
            object.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect(),
        );
        let ts = fields.time()?.unwrap_or(now);
        match fields.text("type")?.trim().to_lowercase().as_str() {
            "frame" => Ok(Record::Frame(Frame {
                ts,
                duration: fields.duration()?,
                app: fields.required("app")?,
                window: fields.text("window")?,
                url: fields.optional("url")?,
                text: fields.text("text")?,
                private: fields.flag("private")? | fields.flag("incognito")?,
                screenshot: None,
                source: TextSource::Import,
            })),
            "event" => Ok(Record::Event(Event {
                ts,
                kind: fields.required("kind")?.to_lowercase(),
                text: fields.text("text")?,
                app: fields.optional("app")?,
            })),
            "transcript" => Ok(Record::Transcript(Transcript {
                ts,
                duration: fields.duration()?,
                speaker: fields.optional("speaker")?.unwrap_or_default(),
                meeting: fields.optional("meeting")?.unwrap_or_default(),
                text: fields.required("text")?,
            })),
            _ => Err(RecordError(r#"`type` must be "frame", "event" or "transcript""#.into())),
        }
    }
}

/// Holds the fields of one JSON record, which are removed as they are read. A `null` counts as
/// absent.
struct Fields(Map<String, Value>);

impl Fields {
    fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    fn text(&mut self, key: &str) -> Result<String, RecordError> {
        match self.take(key) {
            None => Ok(String::new()),
            Some(Value::String(text)) if text.len() <= MAX_TEXT_BYTES => Ok(text),
            Some(Value::String(_)) => {
                Err(RecordError(format!("`{key}` is longer than {} MiB", MAX_TEXT_BYTES >> 20)))
            }
            Some(_) => Err(RecordError(format!("`{key}` must be a string"))),
        }
    }

    fn optional(&mut self, key: &str) -> Result<Option<String>, RecordError> {
        Ok(Some(self.text(key)?.trim().to_owned()).filter(|text| !text.is_empty()))
    }

    fn required(&mut self, key: &str) -> Result<String, RecordError> {
        self.optional(key)?.ok_or_else(|| RecordError(format!("`{key}` is missing")))
    }

    fn flag(&mut self, key: &str) -> Result<bool, RecordError> {
        match self.take(key) {
            None => Ok(false),
            Some(Value::Bool(flag)) => Ok(flag),
            Some(_) => Err(RecordError(format!("`{key}` must be true or false"))),
        }
    }

    fn duration(&mut self) -> Result<f64, RecordError> {
        let secs = match self.take("duration") {
            None => Some(0.0),
            Some(Value::String(text)) => text.trim().parse().ok(),
            Some(value) => value.as_f64(),
        };
        secs.filter(|secs| (0.0..=MAX_DURATION_SECS).contains(secs)).ok_or_else(|| {
            RecordError(format!(
                "`duration` must be a number of seconds from 0 to {MAX_DURATION_SECS} (a week)"
            ))
        })
    }

    fn time(&mut self) -> Result<Option<Timestamp>, RecordError> {
        const EXAMPLE: &str = "such as 2026-03-02T09:00:00Z";
        let text = match self.take("ts") {
            None => return Ok(None),
            Some(Value::String(text)) => text,
            Some(_) => {
                return Err(RecordError(format!("`ts` must be an RFC 3339 string, {EXAMPLE}")));
            }
        };
        let text = text.trim();
        match text.parse::<Timestamp>() {
            // These bounds ensure that adding a duration to the time never overflows.
            Ok(ts) if (0..=253_370_764_800).contains(&ts.as_second()) => Ok(Some(ts)),
            Ok(_) => {
                Err(RecordError(format!("`ts` {text} is not between the years 1970 and 9998")))
            }
            Err(_) if text.parse::<jiff::civil::DateTime>().is_ok() => Err(RecordError(format!(
                "`ts` {text} has no time zone: add Z or an offset, {EXAMPLE}"
            ))),
            Err(_) => Err(RecordError(format!("`ts` is not an RFC 3339 time, {EXAMPLE}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(json: &str) -> Result<Record, String> {
        Record::from_json(json, Timestamp::constant(1_000, 0)).map_err(|error| error.to_string())
    }

    #[test]
    fn reads_a_frame_however_it_is_spelled() {
        let expected = Record::Frame(Frame {
            ts: "2026-03-02T09:00:00Z".parse().unwrap(),
            duration: 120.0,
            app: "Code".into(),
            ..Frame::default()
        });
        for json in [
            r#"{"type":"frame","ts":"2026-03-02T09:00:00Z","duration":120,"app":"Code","url":null}"#,
            r#"{"Type":"Frame","TS":"2026-03-02 10:00:00+01:00","duration":"120","app":" Code","other":1}"#,
            r#"{"type":"frame","ts":"2026-03-02T09:00:00.000z","duration":1.2e2,"app":"Code","screenshot":"/etc/passwd"}"#,
        ] {
            assert_eq!(read(json), Ok(expected.clone()), "{json}");
        }
    }

    #[test]
    fn a_record_without_a_time_happens_now() {
        assert_eq!(read(r#"{"type":"event","kind":"typed"}"#).unwrap().ts().as_second(), 1_000);
    }

    #[test]
    fn errors_name_the_field() {
        for (json, expected) in [
            ("[]", "JSON object"),
            (r#"{"type":"frame""#, "not valid JSON"),
            (r#"{"type":"picture"}"#, "`type`"),
            (r#"{"type":"frame"}"#, "`app` is missing"),
            (r#"{"type":"frame","app":3}"#, "`app` must be a string"),
            (r#"{"type":"frame","app":"a","duration":-1}"#, "`duration`"),
            (r#"{"type":"frame","app":"a","duration":"NaN"}"#, "`duration`"),
            (r#"{"type":"frame","app":"a","private":"no"}"#, "`private`"),
            (r#"{"type":"event","kind":"typed","ts":"2026-03-02T09:00:00"}"#, "no time zone"),
            (r#"{"type":"event","kind":"typed","ts":"01/02/2026"}"#, "RFC 3339"),
            (r#"{"type":"event","kind":"typed","ts":"1900-01-01T00:00:00Z"}"#, "1970"),
        ] {
            let message = read(json).unwrap_err();
            assert!(message.contains(expected), "{json}: {message}");
        }
    }
}
