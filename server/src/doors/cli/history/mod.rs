//! The commands that read, load and correct a history. Each translates to one call of the core.

mod graph;
mod import;

use std::fmt::Display;

use anyhow::Result;
use chronicle_capture::home::Home;
use clap::{Args, Subcommand};
use serde::Serialize;

pub use import::import;

use crate::app::{AskArgs, ContextArgs, DocumentArgs, Page, SearchArgs, SessionsArgs};
use crate::models::Keys;
use crate::terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Print what an agent should know to do a task.
    Context {
        /// Such as "finish the Acme export" or "what did I do yesterday afternoon". Without one,
        /// the latest work.
        task: Vec<String>,
        /// Only the last N minutes.
        #[arg(long, value_name = "N")]
        minutes: Option<u32>,
        #[command(flatten)]
        scope: Scope,
        /// The most to print, in tokens of 4 bytes [default: 2000].
        #[arg(long, value_name = "TOKENS")]
        budget: Option<u32>,
        #[command(flatten)]
        output: Output,
    },
    /// Search screen text, events, transcripts and memories.
    Search {
        /// Words, in any of their forms. Double quotes keep a phrase as it is.
        #[arg(required = true)]
        query: Vec<String>,
        /// Only in apps whose name holds this.
        #[arg(long)]
        app: Option<String>,
        /// List what was folded into this hit of the search, such as frame:12.
        #[arg(long, value_name = "HIT")]
        like: Option<String>,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        output: Output,
    },
    /// Read a page, file, chat, terminal or meeting as it was seen.
    Read {
        /// An id such as document:12, or words of its title.
        #[arg(required_unless_present = "frame", conflicts_with = "frame")]
        document: Vec<String>,
        /// The document that this frame shows, from that place on.
        #[arg(long, value_name = "ID")]
        frame: Option<u64>,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        output: Output,
    },
    /// Answer a question from your history, with a model; without one, print the evidence.
    Ask {
        #[arg(required = true)]
        question: Vec<String>,
        /// Only the last N minutes.
        #[arg(long, value_name = "N")]
        minutes: Option<u32>,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        output: Output,
    },
    /// List recordings, newest first.
    Sessions {
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        output: Output,
    },
    /// Say whether anything is being recorded, and how much history there is.
    Status {
        #[command(flatten)]
        output: Output,
    },
    /// Load a synthetic workday to try things on.
    Demo {
        #[command(flatten)]
        output: Output,
    },
    /// Read and correct the knowledge graph.
    Graph {
        #[command(subcommand)]
        command: graph::Command,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub struct Scope {
    /// Only this recording.
    #[arg(long, value_name = "N")]
    session: Option<u64>,
}

#[derive(Args)]
pub struct Period {
    /// Not before this: "2h ago", "yesterday", 2026-03-02 or "2026-03-02 14:30".
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Not after this. A day includes all of itself.
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
}

#[derive(Args)]
pub struct Paging {
    /// Show at most N.
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
    /// Skip the first N.
    #[arg(long, value_name = "N")]
    pub offset: Option<u32>,
}

#[derive(Args, Clone, Copy)]
pub struct Output {
    /// Print JSON.
    #[arg(long, global = true)]
    json: bool,
}

impl Output {
    pub fn print<T: Serialize>(self, result: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { terminal::print_json(result) } else { terminal::print(&text(result)) }
    }

    pub fn text(self, result: &(impl Serialize + Display)) -> Result<()> {
        self.print(result, ToString::to_string)
    }
}

impl Command {
    pub fn run(self) -> Result<()> {
        let core = super::open(&Home::from_env()?)?;
        match self {
            Self::Context { task, minutes, scope: Scope { session }, budget, output } => output
                .text(&core.context(&ContextArgs {
                    task: task.join(" "),
                    minutes,
                    session,
                    budget,
                })?),
            Self::Search { query, app, like, period, scope: Scope { session }, paging, output } => {
                let (Period { since, until }, Paging { limit, offset }) = (period, paging);
                let query = query.join(" ");
                output.text(&core.search(&SearchArgs {
                    query,
                    app,
                    since,
                    until,
                    session,
                    like,
                    limit,
                    offset,
                })?)
            }
            Self::Read { document, frame, period, scope: Scope { session }, paging, output } => {
                let (Period { since, until }, Paging { limit, offset }) = (period, paging);
                let document = (!document.is_empty()).then(|| document.join(" "));
                output.text(&core.document(&DocumentArgs {
                    document,
                    frame,
                    session,
                    since,
                    until,
                    limit,
                    offset,
                })?)
            }
            Self::Ask { question, minutes, scope: Scope { session }, output } => {
                let arguments = AskArgs { question: question.join(" "), session, minutes };
                let announce = |to: &str| terminal::note(&format!("Asking {to}."));
                let answer = core.ask(&arguments, Keys::AlsoHere, announce)?;
                output.text(&answer)?;
                answer.note.iter().for_each(|note| terminal::note(note));
                answer.error.map_or(Ok(()), |error| Err(anyhow::anyhow!(error)))
            }
            Self::Sessions { paging: Paging { limit, offset }, output } => {
                output.print(&core.sessions(&SessionsArgs { limit, offset })?, table)
            }
            Self::Status { output } => output.text(&core.status()?),
            Self::Demo { output } => output.text(&core.demo()?),
            Self::Graph { command, output } => command.run(&core, output),
        }
    }
}

pub fn table(page: &Page) -> String {
    if page.rows.is_empty() {
        return page.to_string();
    }
    let header: Vec<_> = page.columns.iter().map(|column| Page::heading(column)).collect();
    let rows = page
        .rows
        .iter()
        .map(|row| page.columns.iter().map(|column| Page::cell(row, column)).collect());
    format!("{}\n{}", terminal::table(&header, rows), page.footer().unwrap_or_default())
}
