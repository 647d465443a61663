//! Runs a pipe once and records the result.

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use chronicle_lang::{Map, Options, Rows, quoting, time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::definition::{Definition, Job};
use super::output;
use super::state::{OutputPeriod, PipeRun, State};
use crate::app::{Core, results};
use crate::json_file::JsonFile;

const MAX_OUTPUT_BYTES: usize = 16 << 20;
const MEMORY_BYTES: usize = 256 << 20;

struct RunOutput {
    text: String,
    /// `from` and `to` bound the time that the text may quote. `None` means the start of the
    /// history.
    from: Option<Timestamp>,
    to: Timestamp,
    model: Option<String>,
    fallback: Option<String>,
    /// This is set if the model failed, so that the text is not what was asked for.
    error: Option<String>,
}

impl Core {
    /// Runs a pipe as if the time were `due`, and records the result. A failed run is recorded too;
    /// this returns an error only if the result cannot be recorded.
    pub(super) fn run_as_of(
        &self,
        name: &str,
        pipe: &Definition,
        due: &ZonedDateTime,
        trigger: &str,
    ) -> Result<()> {
        // `forget` skips pipes unless this folder exists, so it is created before the run begins.
        std::fs::create_dir_all(super::files::folder(&self.home))?;
        let (started, epoch) = (Instant::now(), State::load(&self.home)?.epoch);
        let limits = Options { memory: Some(MEMORY_BYTES), ..self.options.clone() };
        // The output is the same whether the schedule or a caller in another zone started the run.
        let produced = time::in_zone(due.time_zone().clone(), || {
            self.with_options(limits).with_long_timeout().produce(pipe, due)
        });
        State::update(&self.home, |state| {
            // If the pipe was deleted during the run, its result must not be recorded.
            self.pipe_source(name)?;
            let produced = match state.epoch == epoch {
                true => produced,
                false => Err(anyhow!("something was forgotten during the run; run it again")),
            };
            let written = produced.and_then(|produced| {
                let RunOutput { text, from, to, model, fallback, error } = produced;
                let filled = output::fill(&pipe.output(name), due)?;
                let path = output::prepare(&self.home, &filled)?;
                // The output is recorded before it is written, so that a crash cannot leave a file
                // that `forget` does not know about.
                state.outputs.insert(filled.clone(), OutputPeriod { pipe: name.into(), from, to });
                state.save(&self.home)?;
                output::write(&self.home, &filled, &path, &text)?;
                let (path, bytes) = (Some(path), Some(text.len()));
                let ok = error.is_none();
                Ok(PipeRun { ok, path, bytes, model, fallback, error, ..PipeRun::default() })
            });
            let failed =
                |error| PipeRun { error: Some(format!("{error:#}")), ..PipeRun::default() };
            let outcome = PipeRun {
                time: time::local(Timestamp::now()),
                trigger: trigger.into(),
                secs: started.elapsed().as_millis() as f64 / 1000.0,
                ..written.unwrap_or_else(failed)
            };
            state.last.insert(name.into(), outcome);
            Ok(())
        })
    }

    fn produce(&self, pipe: &Definition, due: &ZonedDateTime) -> Result<RunOutput> {
        let mut context = self.pipe_context(pipe)?;
        if let Some([since, until]) = pipe.range(due)? {
            context.criteria = context.criteria.within(Some(since), Some(until));
            let period = period_name([since, until], due.time_zone());
            context.name = match context.id.as_str() {
                "all" => period,
                _ => format!("{} · {period}", context.name),
            };
        }
        let (job, mut model, mut fallback, mut error) = (pipe.job()?, None, None, None);
        let text = match job {
            Job::File(preset) => self.compile(preset, &context, false)?.markdown,
            Job::Prompt(prompt) => {
                let (answer, has_failed) = self.answer_request(prompt, &context)?;
                let failure = answer.fallback.as_ref().filter(|_| has_failed);
                error = failure.map(|why| format!("the model did not answer: {why}"));
                (model, fallback) = (answer.model, answer.fallback);
                answer.markdown
            }
            Job::TimeSheet => {
                let scope = self.criteria_scope(context.criteria.clone())?;
                table(&self.call("time_sheet", [("scope", scope)])?, pipe.format())?
            }
            Job::Query(query) => {
                let scope = self.criteria_scope(context.criteria.clone())?;
                let view = Some(("scope".into(), vec![scope.clone()]));
                let options = Options { read_only: true, view, ..self.options.clone() };
                let parameters: Map = [("scope".into(), scope)].into_iter().collect();
                let rows = self.db.query_with(query, &parameters, &options);
                table(&rows.map_err(|error| anyhow!(error.render(query)))?, pipe.format())?
            }
        };
        if text.len() > MAX_OUTPUT_BYTES {
            bail!("the output is over {} MiB", MAX_OUTPUT_BYTES >> 20);
        }
        // A query can choose its own scope, so it may quote any time. A record can be dated in the
        // future, so the range extends to the newest frame.
        let (from, until) = match job {
            Job::Query(_) => (None, None),
            _ => (context.criteria.since, context.criteria.until),
        };
        let newest = self.rows("history_span", [("now", time::value(Timestamp::MAX))])?.pop();
        let newest = newest.and_then(|span| span["last_frame"].as_str()?.parse().ok());
        let now = Timestamp::now().max(newest.unwrap_or_default());
        let to = until.map_or(now, |until| until.min(now));
        Ok(RunOutput { text, from, to, model, fallback, error })
    }
}

/// Names a period by its first and last day, with the time of an end that is not midnight.
fn period_name([start, end]: [Timestamp; 2], zone: &TimeZone) -> String {
    let name = |bound: Timestamp, within: Timestamp| {
        let (bound, day) = (bound.to_zoned_datetime(zone.clone()), zone.to_datetime(within));
        match bound.start_of_day().is_ok_and(|midnight| midnight == bound) {
            true => day.strftime("%A %d %B %Y").to_string(),
            false => bound.strftime("%A %d %B %Y, %H:%M").to_string(),
        }
    };
    let before_end = end.checked_sub(SignedDuration::from_secs(1)).unwrap_or(end);
    let (first, last) = (name(start, start), name(end, before_end));
    if first == last { first } else { format!("{first} to {last}") }
}

fn table(rows: &Rows, format: &str) -> Result<String> {
    Ok(match format {
        "csv" => results::csv(rows)?,
        "json" => {
            let object = |row: &Vec<_>| -> serde_json::Value {
                rows.columns.iter().cloned().zip(row.iter().map(|value| rows.json(value))).collect()
            };
            serde_json::to_string_pretty(&rows.rows.iter().map(object).collect::<Vec<_>>())? + "\n"
        }
        _ => {
            let cell = |value| match rows.json(value) {
                serde_json::Value::Null => String::new(),
                serde_json::Value::String(text) => quoting::code(&text, 2000),
                json if json.is_number() || json.is_boolean() => json.to_string(),
                json => quoting::code(&json.to_string(), 2000),
            };
            // A `|` ends a table cell even inside a code span, and a backslash before it would
            // cancel its escape.
            let line = |cells: Vec<String>| {
                let cells: Vec<_> =
                    cells.iter().map(|it| it.replace("\\|", "\\ |").replace('|', "\\|")).collect();
                format!("| {} |\n", cells.join(" | "))
            };
            let header = line(rows.columns.iter().map(|name| quoting::plain(name, 200)).collect());
            let body = rows.rows.iter().map(|row| line(row.iter().map(cell).collect()));
            header + &"|---".repeat(rows.columns.len()) + "|\n" + &body.collect::<String>()
        }
    })
}
