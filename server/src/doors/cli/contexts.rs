//! `chronicle contexts` and `chronicle workflows`.

use anyhow::Result;
use chronicle_capture::home::Home;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use serde_json::json;

use super::history::{Output, Paging, Period, table};
use crate::app::{FileArgs, NewContextArgs, PRESET_NAMES, Page, Row, WorkflowsArgs};
use crate::terminal;

#[derive(Args)]
pub struct Contexts {
    #[command(subcommand)]
    command: Option<ContextsCommand>,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum ContextsCommand {
    /// List all history, the saved contexts and the recordings (the default)
    List,
    /// Save a context made from a task, a range of time, recordings, or several of these
    New {
        name: Option<String>,
        /// Words that choose a thread of work, or an id from `chronicle graph tasks`
        #[arg(long)]
        task: Option<String>,
        /// These recordings, such as 3,5
        #[arg(long = "session", value_name = "N", value_delimiter = ',')]
        sessions: Vec<u64>,
        #[command(flatten)]
        period: Period,
    },
    /// Say how much a context holds
    Show { context: String },
    /// Print a context file
    File {
        #[arg(default_value = "general", ignore_case = true, value_parser = PossibleValuesParser::new(PRESET_NAMES))]
        preset: String,
        /// An id from `chronicle contexts`, or a saved context's name [default: all]
        #[arg(long, conflicts_with_all = ["task", "session", "since", "until"])]
        context: Option<String>,
        /// Only the thread of work that these words choose
        #[arg(long)]
        task: Option<String>,
        /// Only this recording
        #[arg(long, value_name = "N")]
        session: Option<u64>,
        #[command(flatten)]
        period: Period,
        /// Call no model, even if one is set
        #[arg(long)]
        offline: bool,
    },
    /// Delete a saved context; the history stays
    Delete { context: String },
}

impl Contexts {
    pub fn run(self) -> Result<()> {
        let (core, output) = (super::open(&Home::from_env()?)?, self.output);
        match self.command {
            None | Some(ContextsCommand::List) => {
                output.print(&core.contexts(self.paging.limit, self.paging.offset)?, table)
            }
            Some(ContextsCommand::New {
                name,
                task,
                sessions,
                period: Period { since, until },
            }) => {
                let arguments = NewContextArgs { name, task, sessions, since, until };
                output.print(&core.save_context(&arguments)?, describe)
            }
            Some(ContextsCommand::Show { context }) => {
                output.print(&core.describe_context(&context)?, describe)
            }
            Some(ContextsCommand::File { preset, context, task, session, period, offline }) => {
                let Period { since, until } = period;
                let file = core.context_file(&FileArgs {
                    preset,
                    context,
                    task,
                    session,
                    since,
                    until,
                    offline,
                })?;
                if let Some(why) = &file.text.fallback {
                    terminal::note(&format!("warning: compiled without the model: {why}"));
                }
                output.print(&file, |file| file.text.markdown.clone())
            }
            Some(ContextsCommand::Delete { context }) => {
                core.delete_context(&context)?;
                output.print(&json!({"deleted": context}), |_| "Deleted. The history stays.".into())
            }
        }
    }
}

fn describe(context: &Row) -> String {
    let [id, start, end, secs, frames, preset] =
        ["id", "start", "end", "secs", "frames", "preset"].map(|key| Page::cell(context, key));
    let holds = match start.is_empty() {
        true => "Nothing recorded is in it.".into(),
        false => format!("{secs} in {frames} frames, from {start} to {end}."),
    };
    let name = Page::quoted(context, "name");
    format!("{id}: {name}\n{holds}\nIts file: chronicle contexts file {preset} --context {id}")
}

#[derive(Args)]
pub struct Workflows {
    #[command(subcommand)]
    command: Option<WorkflowsCommand>,
    /// Look only in this context, from `chronicle contexts`
    #[arg(long, global = true)]
    context: Option<String>,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum WorkflowsCommand {
    /// List them, those that took most time first (the default)
    List,
    /// Print a workflow as steps for an agent
    Show { id: String },
}

impl Workflows {
    pub fn run(self) -> Result<()> {
        let core = super::open(&Home::from_env()?)?;
        let Self { command, context, paging: Paging { limit, offset }, output } = self;
        match command {
            None | Some(WorkflowsCommand::List) => {
                output.text(&core.workflows(&WorkflowsArgs { context, limit, offset })?)
            }
            Some(WorkflowsCommand::Show { id }) => {
                output.text(&core.workflow(&id, context.as_deref())?)
            }
        }
    }
}
