//! Reports what has been recorded, and whether recording is in progress.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use anyhow::Result;
use chronicle_capture::recorder;
use chronicle_lang::time;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::encryption::{self, EncryptionStatus};
use super::page::{self, Row};
use super::{Core, columns};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    pub home: PathBuf,
    /// Identifies the process that is capturing the screen.
    pub capture_pid: Option<u32>,
    /// Names this machine's time zone, which schedules and agents use. A zone with no name is null.
    pub time_zone: Option<String>,
    /// This machine's clock is this many seconds ahead of UTC.
    pub utc_offset: i32,
    pub paused: bool,
    pub paused_until: Option<String>,
    #[schemars(with = "Vec<columns::Session>")]
    pub running_sessions: Vec<Row>,
    #[schemars(with = "columns::HistorySpan")]
    #[serde(flatten)]
    pub span: Row,
    /// Counts the nodes of each label.
    pub counts: BTreeMap<String, u64>,
    /// Says what is sent to which model.
    pub models: Vec<String>,
    pub last_llm_error: Option<String>,
    pub encryption: EncryptionStatus,
    /// Says whether search goes by meaning as well as by words.
    pub meaning: String,
    /// Changes whenever anything is forgotten, so that a client can drop its own copies. It is null
    /// for a profile that sees only a part of the history.
    pub epoch: Option<String>,
}

impl Core {
    pub fn status(&self) -> Result<Status> {
        let pause = recorder::paused(&self.home, Timestamp::now());
        let count = |row: Row| (page::cell(&row, "label"), row["nodes"].as_u64().unwrap_or(0));
        let models = crate::models::status(&self.home, &self.history)?;
        let clock = jiff::ZonedDateTime::now();
        Ok(Status {
            models: models.sends,
            // A provider's error may quote what it was sent.
            last_llm_error: models.problem.or(models.last_llm_error.filter(|_| !self.is_limited())),
            home: self.home.as_os_str().into(),
            capture_pid: recorder::capturing(&self.home),
            encryption: encryption::status(&self.home)?,
            meaning: self.meaning_status()?,
            time_zone: clock.time_zone().iana_name().map(str::to_owned),
            utc_offset: clock.offset().seconds(),
            paused: pause.is_some(),
            paused_until: pause.and_then(|pause| pause.until).map(time::local),
            running_sessions: self.rows("list_sessions", [("running", true.into())])?,
            span: self.span(pause.is_some())?,
            counts: self.rows("graph_counts", [])?.into_iter().map(count).collect(),
            epoch: Some(self.history.epoch()?.number().to_string()).filter(|_| !self.is_limited()),
        })
    }

    /// Returns the row of `history_span`, without the gap of a pause that is over. The recorder
    /// closes that gap only with its next sample, and never if it has died.
    fn span(&self, is_paused: bool) -> Result<Row> {
        let mut span = self.rows("history_span", [])?.pop().unwrap_or_default();
        if !is_paused && page::cell(&span, "gap_cause").starts_with(recorder::PAUSED_UNTIL) {
            span.extend(["gap_since", "gap_cause"].map(|it| (it.into(), serde_json::Value::Null)));
        }
        Ok(span)
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Home: {}", self.home.display())?;
        match (self.paused, &self.paused_until, self.capture_pid) {
            (true, Some(until), _) => writeln!(f, "Capture: paused until {until}"),
            (true, None, _) => writeln!(f, "Capture: paused until `chronicle resume`"),
            (_, _, Some(pid)) => writeln!(f, "Capture: held by process {pid}"),
            (_, _, None) => writeln!(f, "Capture: no process is capturing"),
        }?;
        for session in &self.running_sessions {
            let [id, start] = ["id", "start"].map(|column| page::cell(session, column));
            let label = session["label"]
                .is_string()
                .then(|| format!(" {}", page::quoted(session, "label")));
            writeln!(f, "Recording: session {id}{} since {start}", label.unwrap_or_default())?;
        }
        let span = |column| Some(page::cell(&self.span, column)).filter(|cell| !cell.is_empty());
        if let Some(since) = span("gap_since") {
            writeln!(
                f,
                "Gap: nothing captured since {since}: {}",
                page::quoted(&self.span, "gap_cause")
            )?;
        }
        match span("first_frame").zip(span("last_frame")) {
            Some((first, last)) => writeln!(f, "History: {first} to {last}"),
            None => {
                writeln!(f, "History: no frames; try `chronicle demo` or `chronicle record 10m`")
            }
        }?;
        let count = |label: &str| self.counts.get(label).copied().unwrap_or(0);
        let stored = [
            ("session", "Sessions"),
            ("frame", "frames"),
            ("event", "events"),
            ("utterance", "utterances"),
            ("memory", "memories"),
            ("document", "documents"),
            ("passage", "passages"),
            ("action", "actions"),
        ];
        let listed: Vec<_> =
            stored.iter().map(|(label, name)| format!("{name}: {}", count(label))).collect();
        let others = self.counts.values().sum::<u64>()
            - stored.iter().map(|(label, _)| count(label)).sum::<u64>();
        writeln!(f, "{}, entities: {others}", listed.join(", "))?;
        writeln!(f, "Encryption: {}", self.encryption)?;
        writeln!(f, "Search by meaning: {}", self.meaning)?;
        match self.models.as_slice() {
            [] => writeln!(f, "Models: off"),
            sends => writeln!(f, "Models:\n- {}", sends.join("\n- ")),
        }?;
        self.last_llm_error.iter().try_for_each(|error| writeln!(f, "Last model error: {error}"))
    }
}
