//! `chronicle pipes`.

use anyhow::{Context, Result, bail};
use chronicle_capture::home::Home;
use clap::{ArgGroup, Args, Subcommand};
use serde_json::json;

use super::history::Output;
use crate::app::Author;
use crate::app::pipes::{self, Definition, FORMATS, Outcome, Pipe};
use crate::terminal;

const WHO_RUNS: &str =
    "Pipes run while `chronicle serve` does; `chronicle pipes run NAME` runs one now.";

#[derive(Args)]
pub struct Pipes {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    /// List the pipes with their next and last runs (the default)
    List,
    /// Make a pipe
    Add(Box<Add>),
    /// Run a pipe now, whether or not it is on
    Run { name: String },
    /// Print a pipe's schedule, last result and last output
    Show { name: String },
    /// Run a pipe on its schedule
    Enable { name: String },
    /// Stop running a pipe on its schedule
    Disable { name: String },
    /// Delete a pipe; its outputs stay
    Delete { name: String },
}

#[derive(Args)]
#[command(group = ArgGroup::new("work").required(true))]
struct Add {
    name: String,
    /// Minute, hour, day, month and weekday on the local clock, such as "0 9 * * MON-FRI"
    #[arg(long, value_name = "CRON")]
    schedule: String,
    /// A read-only Cypher query
    #[arg(long, group = "work")]
    query: Option<String>,
    /// A kind of context file, standup or timesheet
    #[arg(long, group = "work")]
    preset: Option<String>,
    /// A request for the model
    #[arg(long, group = "work")]
    prompt: Option<String>,
    /// What each run covers: today, yesterday, "last workday", "this week", 24h [default: all history]
    #[arg(long)]
    period: Option<String>,
    /// Only this context, from `chronicle contexts`
    #[arg(long)]
    context: Option<String>,
    /// How a query's rows are written [default: as the output's extension]
    #[arg(long, value_parser = FORMATS)]
    format: Option<String>,
    /// Absolute, or inside the home folder's outputs/. It may hold {date}, {time}, {week} and {month}
    #[arg(long, value_name = "FILE")]
    output: Option<String>,
    /// What it is for
    #[arg(long)]
    description: Option<String>,
    /// Replace a pipe of this name
    #[arg(long)]
    replace: bool,
}

impl Pipes {
    pub fn run(self) -> Result<()> {
        let (core, print) = (super::open(&Home::from_env()?)?, self.output);
        let changed =
            |pipe: Pipe| print.print(&pipe, |pipe| format!("{}\n{WHO_RUNS}", describe(pipe)));
        match self.command {
            None | Some(Command::List) => print.print(&core.pipes()?, list),
            Some(Command::Add(add)) => {
                let Add {
                    name,
                    schedule,
                    query,
                    preset,
                    prompt,
                    period,
                    context,
                    format,
                    output,
                    description,
                    replace,
                } = *add;
                let pipe = Definition {
                    description,
                    enabled: None,
                    schedule,
                    query,
                    preset,
                    prompt,
                    period,
                    context,
                    format,
                    output,
                };
                let saved = core.save_pipe(&name, &pipe, replace, Author::User)?;
                changed(
                    saved.with_context(|| {
                        format!("there is a pipe `{name}`; --replace replaces it")
                    })?,
                )
            }
            Some(Command::Enable { name }) => changed(core.enable_pipe(&name, true)?),
            Some(Command::Disable { name }) => {
                print.print(&core.enable_pipe(&name, false)?, describe)
            }
            Some(Command::Show { name }) => print.print(&core.pipe(&name)?, |pipe| {
                format!("{}\n\n{}", describe(pipe), pipe.text.as_deref().unwrap_or_default())
                    .trim_end()
                    .into()
            }),
            Some(Command::Run { name }) => {
                let pipe = core.run_pipe(&name)?;
                let last = pipe.last.clone().unwrap_or_default();
                if let Some(error) = &last.error {
                    bail!("{error}");
                }
                terminal::note(&result(&last));
                print.print(&pipe, |pipe| pipe.text.clone().unwrap_or_default())
            }
            Some(Command::Delete { name }) => {
                core.delete_pipe(&name)?;
                print.print(&json!({"deleted": name}), |_| "Deleted. Its outputs stay.".into())
            }
        }
    }
}

fn minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ")
}

fn next(pipe: &Pipe) -> String {
    pipe.problem.clone().or(pipe.next.as_deref().map(minute)).unwrap_or_else(|| "off".into())
}

fn result(last: &Outcome) -> String {
    match (&last.path, &last.fallback) {
        (Some(path), None) => format!("Wrote {}", path.display()),
        (Some(path), Some(why)) => {
            format!("Wrote the prompt and its evidence to {}: {why}", path.display())
        }
        (None, _) => format!("Failed: {}", last.error.as_deref().unwrap_or_default()),
    }
}

fn last(pipe: &Pipe) -> String {
    let run =
        |last: &Outcome| format!("{} ({}). {}", minute(&last.time), last.trigger, result(last));
    pipe.last.as_ref().map_or("never".into(), run)
}

fn describe(pipe: &Pipe) -> String {
    let Definition { description, schedule, output, .. } = &pipe.definition;
    format!(
        "{}{}\nSchedule: {schedule}{}\nOutput:   {}\nNext run: {}\nLast run: {}",
        pipe.name,
        description.as_ref().map(|text| format!(": {text}")).unwrap_or_default(),
        pipe.when
            .as_ref()
            .map(|when| format!(" ({})", when.trim_end_matches('.')))
            .unwrap_or_default(),
        output.as_deref().unwrap_or_default(),
        next(pipe),
        last(pipe),
    )
}

fn list(pipes: &pipes::Pipes) -> String {
    let row = |pipe: &Pipe| {
        vec![pipe.name.clone(), pipe.definition.schedule.clone(), next(pipe), last(pipe)]
    };
    let table =
        terminal::table(&["name", "schedule", "next run", "last run"], pipes.rows.iter().map(row));
    format!("{table}\n{WHO_RUNS}")
}
