//! Describes pipes and their runs for a person.

use std::fmt::{self, Display, Formatter};

use super::{Definition, Pipe, PipeRun, Pipes};
use crate::terminal;

pub const WHEN_PIPES_RUN: &str =
    "Pipes run while `chronicle serve` does; `chronicle pipes run NAME` runs one now.";

impl Display for PipeRun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.path, &self.fallback) {
            (Some(path), None) => write!(f, "Wrote {}", path.display()),
            (Some(path), Some(why)) => {
                let failed = if self.ok { "" } else { "Failed. " };
                write!(f, "{failed}Wrote the prompt and its evidence to {}: {why}", path.display())
            }
            (None, _) => write!(f, "Failed: {}", self.error.as_deref().unwrap_or_default()),
        }
    }
}

impl Display for Pipe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Definition { description, schedule, output, .. } = &self.definition;
        let when = self.when.as_ref().map(|when| format!(" ({})", when.trim_end_matches('.')));
        write!(
            f,
            "{}{}\nSchedule: {schedule}{}\nOutput:   {}\nNext run: {}\nLast run: {}",
            self.name,
            description.as_ref().map(|text| format!(": {text}")).unwrap_or_default(),
            when.unwrap_or_default(),
            output.as_deref().unwrap_or_default(),
            next_run(self),
            last_run(self),
        )
    }
}

impl Display for Pipes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let row = |pipe: &Pipe| {
            vec![
                pipe.name.clone(),
                pipe.definition.schedule.clone(),
                next_run(pipe),
                last_run(pipe),
            ]
        };
        let header = ["name", "schedule", "next run", "last run"];
        write!(f, "{}\n{WHEN_PIPES_RUN}", terminal::table(&header, self.rows.iter().map(row)))
    }
}

fn minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ")
}

fn next_run(pipe: &Pipe) -> String {
    pipe.problem.clone().or(pipe.next.as_deref().map(minute)).unwrap_or_else(|| "off".into())
}

fn last_run(pipe: &Pipe) -> String {
    let run = |last: &PipeRun| format!("{} ({}). {last}", minute(&last.time), last.trigger);
    pipe.last.as_ref().map_or("never".into(), run)
}
