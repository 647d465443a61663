//! Starts, stops and pauses capture.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anyhow::Result;
use chronicle_capture::history::Session;
use chronicle_capture::home::Home;
use chronicle_capture::home::settings::{INTERVALS, Settings};
use chronicle_capture::notification;
use chronicle_capture::recorder::{self, SessionOptions};
use chronicle_lang::time;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::page::{Row, cell};
use super::{Core, columns, counted};
use crate::caller::{Client, Refusal};
use crate::models;

#[derive(Deserialize, JsonSchema)]
pub struct StartArgs {
    /// Such as 90s, 30m or 1h30m. Without it, until the recording is stopped.
    duration: Option<String>,
    /// A name for the recording.
    #[schemars(extend("value_name" = "TEXT"))]
    label: Option<String>,
    /// Seconds between samples; 1 suits a demonstration. The default is the `capture_interval` setting.
    #[schemars(range(min = *INTERVALS.start(), max = *INTERVALS.end()))]
    #[schemars(extend("value_name" = "SECONDS"))]
    interval: Option<f64>,
}

impl StartArgs {
    pub fn options(self) -> Result<SessionOptions, Refusal> {
        let duration = parse_duration(self.duration.as_deref())?;
        Ok(SessionOptions { duration, label: self.label, interval: self.interval })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct StopArgs {
    /// The recording's id; the default is all that are running.
    session: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PauseArgs {
    /// Such as 90s, 30m or 1h30m. Without it, until capture is resumed.
    duration: Option<String>,
}

fn parse_duration(text: Option<&str>) -> Result<Option<Duration>, Refusal> {
    text.map(recorder::parse_duration).transpose().map_err(|why| Refusal::Invalid(why.to_string()))
}

#[derive(Serialize, JsonSchema)]
pub struct StartedSession {
    #[serde(flatten)]
    #[schemars(with = "columns::Session")]
    session: Row,
    #[serde(skip)]
    message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct StoppedSessions {
    #[schemars(with = "Vec<columns::Session>")]
    stopped: Vec<Row>,
    #[serde(skip)]
    sessions: Vec<Session>,
    #[serde(skip)]
    asked_for: Option<u64>,
    /// This is true if `serve` goes on capturing between sessions.
    #[serde(skip)]
    pub always_on: bool,
}

impl Core {
    /// Starts a session. If a model is on, it refines the session when that ends. The user is
    /// notified if a client starts it.
    pub fn start_recording(
        &self,
        options: &SessionOptions,
        client: Option<&Client>,
    ) -> Result<StartedSession> {
        self.require_right_to_record()?;
        let shortcomings = recorder::shortcomings(&self.home, &Settings::load(&self.home)?);
        let session = recorder::start(&self.home, options)?;
        if let Some(client) = client {
            notification::recording_started(&client.name, session.id);
        }
        let end = session.until.map_or("stop_recording".into(), time::local);
        let mut message = format!("Recording session {} until {end}.", session.id);
        if recorder::paused(&self.home, Timestamp::now()).is_some() {
            message +=
                " Capture is paused, so it stays empty until the user runs `chronicle resume`.";
        }
        message.extend(shortcomings.map(|lack| format!(" Tell the user that {lack}.")));
        message.extend(models::notice(&self.home).map(|notice| format!(" {notice}")));
        self.tune_when_ended(session.id);
        // A profile may not show the session while it is empty, but the row holds nothing recorded.
        Ok(StartedSession { session: self.without_profile().session_row(session.id)?, message })
    }

    pub fn stop_recording(&self, arguments: &StopArgs) -> Result<StoppedSessions> {
        self.require_right_to_record()?;
        if !self.history.running_sessions()?.iter().any(|it| Some(it.id) == arguments.session) {
            self.session(arguments.session)?;
        }
        let mut sessions = recorder::stop(&self.home, arguments.session)?;
        let stopped = sessions.iter().map(|it| self.stopped_row(it.id)).collect::<Result<_>>()?;
        sessions.retain(|_| !self.is_limited());
        Ok(StoppedSessions {
            stopped,
            sessions,
            asked_for: arguments.session,
            always_on: Settings::load(&self.home).is_ok_and(|settings| settings.always_on),
        })
    }

    /// Returns the row of a session that has just ended. If a profile shows nothing of it, the row
    /// is that of an empty session.
    fn stopped_row(&self, id: u64) -> Result<Row> {
        let shown = self.rows("list_sessions", [("session", i64::try_from(id)?.into())])?.pop();
        let now = time::local(Timestamp::now());
        let empty = json!({
            "id": id, "label": null, "start": now, "end": now, "running": false, "secs": 0.0, "frames": 0
        });
        shown.map_or_else(|| Ok(serde_json::from_value(empty)?), Ok)
    }
}

impl Display for StartedSession {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Display for StoppedSessions {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.stopped.is_empty() {
            return f.write_str("Nothing is being recorded.");
        }
        self.stopped.iter().try_for_each(|row| {
            let [id, secs, frames] = ["id", "secs", "frames"].map(|column| cell(row, column));
            writeln!(
                f,
                "Stopped session {id}: {secs}, {frames} frames. For its steps, call learn_from_recording with session_id {id}."
            )
        })
    }
}

impl StoppedSessions {
    /// Says what was stopped, for a person.
    pub fn summary(&self) -> String {
        match self.asked_for {
            _ if !self.sessions.is_empty() => {
                self.sessions.iter().map(describe_end).collect::<Vec<_>>().join("\n")
            }
            Some(id) => format!("Session {id} had ended already."),
            None => "No session is running.".into(),
        }
    }
}

/// Says how long a session that has ended lasted, and how many frames it has.
pub fn describe_end(session: &Session) -> String {
    let length = session.end.and_then(|end| end.duration_since(session.start).try_into().ok());
    let (length, frames) =
        (in_words(length.unwrap_or_default()), counted(session.frames as usize, "frame"));
    format!("Session {} ended after {length}, with {frames}.", session.id)
}

/// Writes a length of time to the second, as in `1h 30m`.
pub fn in_words(length: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(length.as_secs_f64().round() as i64))
}

#[derive(Serialize, JsonSchema)]
pub struct PauseResult {
    paused: bool,
    #[schemars(with = "Option<String>")]
    until: Option<Timestamp>,
}

pub fn pause(home: &Home, arguments: &PauseArgs) -> Result<PauseResult> {
    let length = parse_duration(arguments.duration.as_deref())?;
    Ok(PauseResult { paused: true, until: recorder::pause(home, length)?.until })
}

impl Display for PauseResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("Paused until ")?;
        if let Some(until) = self.until {
            let local = until.to_zoned_datetime(time::zone());
            write!(f, "{}, or ", local.strftime("%Y-%m-%d %H:%M:%S %:z"))?;
        }
        f.write_str("`chronicle resume`.")
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ResumeResult {
    was_paused: bool,
}

pub fn resume(home: &Home) -> Result<ResumeResult> {
    Ok(ResumeResult { was_paused: recorder::resume(home)? })
}

impl Display for ResumeResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.was_paused { "Resumed." } else { "Capture was not paused." })
    }
}
