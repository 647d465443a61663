//! Loads records into the history, from a request, a file or the demo.

use anyhow::Result;
use chronicle_capture::history::NewSession;
use chronicle_capture::record::Record;
use chronicle_capture::sources::demo;
use chronicle_capture::sources::import::{self, Report};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::changes::{ChangeResult, refusal};
use super::{Core, counted};
use crate::caller::Refusal;

#[derive(Deserialize, JsonSchema)]
pub struct AddArgs {
    /// One record or a list, such as `{"type": "frame", "ts": "2026-03-02T09:00:00Z",
    /// "duration": 120, "app": "Code", "window": "export.ts", "url": null, "text": "..."}`. An
    /// `event` has `kind` and `text`; a `transcript` has `duration`, `speaker`, `meeting` and
    /// `text`. `ts` defaults to now.
    records: Vec<Map<String, Value>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Demo {
    session: u64,
    /// This is false if the demo was already loaded.
    loaded: bool,
}

impl Core {
    /// Adds records. If any of them is invalid, it adds none.
    pub fn add(&self, arguments: AddArgs) -> Result<Report> {
        let (mut lines, now) = (String::new(), Timestamp::now());
        for (number, record) in (1..).zip(arguments.records) {
            let line = Value::from(record).to_string();
            Record::from_json(&line, now)
                .map_err(|why| Refusal::Invalid(format!("record {number}: {why}")))?;
            lines.extend([&line, "\n"]);
        }
        import::jsonl(self.writer()?, lines.as_bytes(), &self.rules()?, self.with_retention(|_| {}))
            .map_err(stopped)
    }

    /// Imports a file in any format that Chronicle knows. Invalid lines are reported and skipped.
    pub fn import_file(
        &self,
        file: import::Input,
        progress: impl FnMut(&Report),
    ) -> Result<Report> {
        import::any(self.writer()?, file, &self.rules()?, self.with_retention(progress))
            .map_err(stopped)
    }

    /// Loads the demo as a session that has just ended, unless it is already loaded.
    pub fn demo(&self) -> Result<ChangeResult<Demo>> {
        let earlier = self.rows("list_sessions", [("label", demo::LABEL.into())])?;
        if let Some(session) = earlier.first().and_then(|row| row["id"].as_u64()) {
            let message = format!(
                "The demo is already there as session {session}. For a fresh one, first run \
                 `chronicle forget --session {session}`."
            );
            return Ok(ChangeResult { details: Demo { session, loaded: false }, message });
        }
        let (history, rules, end) = (self.writer()?, self.rules()?, Timestamp::now());
        let records = demo::records(end);
        let start = records.first().map_or(end, |record| record.ts());
        let records: Vec<_> =
            records.into_iter().filter_map(|record| rules.redact(record)).collect();
        let label = rules.mask_text(demo::LABEL);
        let new = NewSession { label: Some(&label), start, until: Some(end), interval: None };
        let session = history.start_session(new)?.id;
        let frames = counted(history.append(&records, Some(session))?.frames, "frame");
        history.stop_session(session, end)?;
        let message = format!(
            "Loaded a synthetic workday as session {session} ({frames}).\n\
             Try it:    chronicle context \"finish the Acme export\"\n\
             Remove it: chronicle forget --session {session}"
        );
        Ok(ChangeResult { details: Demo { session, loaded: true }, message })
    }

    /// Wraps an import's `progress` callback so that it also applies the retention settings after
    /// each batch.
    fn with_retention(&self, mut progress: impl FnMut(&Report)) -> impl FnMut(&Report) {
        move |report| {
            self.retention.enforce();
            progress(report);
        }
    }
}

pub(super) fn stopped(error: import::Error) -> anyhow::Error {
    match error {
        import::Error::History(error) => refusal(error),
        other => Refusal::Invalid(other.to_string()).into(),
    }
}
