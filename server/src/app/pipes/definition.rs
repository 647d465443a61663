//! Parses and validates the definition of a pipe.

use anyhow::Result;
use chronicle_lang::{
    quoting,
    time::{self, Bound},
};
use jiff::civil::Weekday;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::output;
use super::schedule::Schedule;
use crate::app::contexts::{PRESET_NAMES, Preset, STANDUP};
use crate::caller::Refusal;

const TIME_SHEET: &str = "timesheet";
const LAST_WORKDAY: &str = "last workday";
const FORMATS: [&str; 3] = ["md", "csv", "json"];

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Definition {
    /// What it is for.
    pub description: Option<String>,
    /// Whether it runs on its schedule. It does if this is left out.
    pub enabled: Option<bool>,
    /// Minute, hour, day, month and weekday on the local clock, such as `0 9 * * MON-FRI`.
    #[schemars(extend("value_name" = "CRON"))]
    pub schedule: String,
    /// A read-only Cypher query.
    pub query: Option<String>,
    /// A kind of context file, `standup` or `timesheet`.
    pub preset: Option<String>,
    /// A request for the model.
    pub prompt: Option<String>,
    /// What each run covers: `today`, `yesterday`, `last workday`, `this week` or `24h`. The
    /// default is all history.
    pub period: Option<String>,
    /// Only this context: an id such as `all`, `session-3` or `saved-1`, or a saved context's name.
    pub context: Option<String>,
    /// How a query's rows are written. The default follows the output's extension.
    #[schemars(extend("enum" = FORMATS))]
    pub format: Option<String>,
    /// A path inside the outputs folder; the command line also takes an absolute one. It may hold
    /// {date}, {time}, {week} and {month}.
    #[schemars(extend("value_name" = "FILE"))]
    pub output: Option<String>,
}

/// Says what a pipe produces when it runs.
pub(super) enum Job<'d> {
    Query(&'d str),
    File(&'static Preset),
    TimeSheet,
    Prompt(&'d str),
}

fn invalid<T>(why: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Invalid(why.into()))
}

fn known_format(name: &str) -> Option<&'static str> {
    FORMATS.into_iter().find(|format| format.eq_ignore_ascii_case(name))
}

impl Definition {
    pub(super) fn parse(text: &str) -> Result<Self, Refusal> {
        toml::from_str(text).or_else(|error: toml::de::Error| {
            let before = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(before).filter(|byte| *byte == b'\n').count();
            invalid(format!("line {line}: {}", error.message()))
        })
    }

    /// Refuses a definition that could never run. It does not read the history.
    pub(super) fn check(&self, name: &str) -> Result<(), Refusal> {
        let now = ZonedDateTime::now();
        Schedule::parse(&self.schedule)?;
        let is_table = matches!(self.job()?, Job::Query(_) | Job::TimeSheet);
        if self.format.as_ref().is_some_and(|given| known_format(given).is_none()) {
            return invalid("`format` must be md, csv or json");
        }
        // This also applies when the format comes from the output's extension. A spreadsheet that
        // opened Markdown as CSV could run recorded text as formulas.
        if self.format() != "md" && !is_table {
            return invalid("only a query or the time sheet can be csv or json");
        }
        self.range(&now)?;
        output::fill(&self.output(name), &now).map(drop)
    }

    pub(super) fn job(&self) -> Result<Job<'_>, Refusal> {
        let [query, preset, prompt] = [&self.query, &self.preset, &self.prompt]
            .map(|text| text.as_deref().map(str::trim).filter(|text| !text.is_empty()));
        match (query, preset, prompt) {
            (Some(query), None, None) => Ok(Job::Query(query)),
            (None, None, Some(prompt)) => Ok(Job::Prompt(prompt)),
            (None, Some(name), None) if name.eq_ignore_ascii_case(TIME_SHEET) => Ok(Job::TimeSheet),
            (None, Some(name), None) if name.eq_ignore_ascii_case(STANDUP.name) => {
                Ok(Job::File(&STANDUP))
            }
            (None, Some(name), None) => Preset::named(name).map(Job::File).ok_or_else(|| {
                let (name, known) = (quoting::code(name, 40), PRESET_NAMES.join(", "));
                Refusal::Invalid(format!(
                    "there is no preset {name}; the presets are {known}, standup, {TIME_SHEET}"
                ))
            }),
            _ => invalid("a pipe needs exactly one of `query`, `preset` and `prompt`"),
        }
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    /// Returns the format that was given, or else the one that the output's extension implies.
    pub(super) fn format(&self) -> &'static str {
        let extension = self.output.as_deref().and_then(|output| output.rsplit('.').next());
        let usual = if matches!(self.job(), Ok(Job::TimeSheet)) { "csv" } else { "md" };
        self.format.as_deref().or(extension).and_then(known_format).unwrap_or(usual)
    }

    pub(super) fn output(&self, name: &str) -> String {
        self.output.clone().unwrap_or_else(|| format!("{name}/{{date}}.{}", self.format()))
    }

    /// Whether two definitions write the same text into the same file, whatever their schedules.
    pub(super) fn writes_as(&self, other: &Self, name: &str) -> bool {
        let parts = |it: &Self| {
            let texts = [&it.query, &it.preset, &it.prompt, &it.period, &it.context];
            let texts = texts.map(|text| text.as_deref().unwrap_or_default().trim().to_owned());
            (texts, it.format(), it.output(name))
        };
        parts(self) == parts(other)
    }

    /// Returns the start and end of the pipe's period, for a run that is due at `due`.
    pub(super) fn range(&self, due: &ZonedDateTime) -> Result<Option<[Timestamp; 2]>, Refusal> {
        let Some(period) = self.period.as_deref().map(str::trim) else { return Ok(None) };
        let range = if period.eq_ignore_ascii_case(LAST_WORKDAY) {
            let days =
                std::iter::successors(due.date().yesterday().ok(), |day| day.yesterday().ok());
            let mut workdays =
                days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday));
            let start =
                workdays.next().and_then(|day| time::moment(&day.to_string(), Bound::Start, due));
            start.zip(Some(due.timestamp()))
        } else {
            time::moment(period, Bound::Start, due).zip(time::moment(period, Bound::End, due))
        };
        match range {
            // A period such as "24h" parses as a single moment, and means the time since then.
            Some((start, end)) => {
                Ok(Some([start, if end > start { end } else { due.timestamp() }]))
            }
            None => invalid(format!(
                "{} is not a period: write `today`, `yesterday`, `{LAST_WORKDAY}`, `this week` or `24h`",
                quoting::code(period, 80)
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_table_goes_into_a_spreadsheet_file() {
        let check = |keys| Definition::parse(&format!("schedule = '@daily'\n{keys}"))?.check("a");
        assert!(check("preset = 'timesheet'\noutput = 'a.CSV'").is_ok());
        assert!(check("preset = 'coding'\noutput = 'a.txt'").is_ok());
        assert!(check("preset = 'coding'\noutput = 'a.CSV'").is_err());
        assert!(check("query = 'RETURN 1'\nformat = 'xml'").is_err());
    }

    #[test]
    fn a_pipe_writes_the_file_that_it_names_in_the_format_that_it_names() {
        for (format, expected) in [(Some("json"), "json"), (None, "csv")] {
            let (format, output) = (format.map(Into::into), Some("a.CSV".into()));
            let pipe = Definition { format, output, ..Definition::default() };
            assert_eq!((pipe.format(), pipe.output("a").as_str()), (expected, "a.CSV"));
        }
    }

    #[test]
    fn a_period_is_read_from_when_the_run_was_due() {
        let monday = "2026-11-02T09:00[America/Los_Angeles]".parse().unwrap();
        for (period, start, end) in [
            ("last workday", "2026-10-30T07:00:00Z", "2026-11-02T17:00:00Z"),
            ("yesterday", "2026-11-01T07:00:00Z", "2026-11-02T08:00:00Z"),
            ("last week", "2026-10-26T07:00:00Z", "2026-11-02T08:00:00Z"),
            ("2h", "2026-11-02T15:00:00Z", "2026-11-02T17:00:00Z"),
        ] {
            let pipe = Definition { period: Some(period.into()), ..Definition::default() };
            assert_eq!(
                pipe.range(&monday).unwrap().unwrap().map(|it| it.to_string()),
                [start, end]
            );
        }
    }
}
