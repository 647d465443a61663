//! The command line.

mod contexts;
mod database;
mod help;
mod history;
mod maintenance;
mod pipes;
mod recording;
mod servers;

use anyhow::Result;
use chronicle_capture::home::Home;
use clap::{CommandFactory, Parser, Subcommand};

use crate::app::Core;

/// Records your screen as a knowledge graph and serves it to agents.
#[derive(Parser)]
#[command(name = "chronicle", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Recording(recording::Command),
    #[command(flatten)]
    History(history::Command),
    /// List and save contexts, and print context files for coding, meetings and other work
    Contexts(contexts::Contexts),
    /// Find the steps that you repeat across recordings, and export them for an agent
    Workflows(contexts::Workflows),
    /// Write a stand-up note, a time sheet or any query to a file on a schedule
    Pipes(pipes::Pipes),
    #[command(flatten)]
    Keeping(maintenance::Command),
    /// Run Cypher on your history, or on a graph database of its own
    Query(database::Query),
    /// Type Cypher at a prompt, with completion and history
    Repl(database::Connection),
    /// Load records, transcripts and other recorders' data, or CSV files into a graph database
    Import(database::Import),
    /// Serve an agent over MCP on stdio, or set up a client to start it
    Mcp(servers::Mcp),
    /// Serve the web UI, REST and MCP over HTTP
    Serve(servers::Serve),
    Completions(help::Completions),
}

/// Runs the command that the process was started with.
pub fn run() -> Result<()> {
    let Arguments { command } = Arguments::try_parse().unwrap_or_else(|error| {
        // Only a run that ends in help or an error pays for the examples.
        help::with_examples(Arguments::command()).try_get_matches().err().unwrap_or(error).exit()
    });
    crate::start_logging();
    match command {
        Command::Recording(command) => command.run(),
        Command::History(command) => command.run(),
        Command::Contexts(command) => command.run(),
        Command::Workflows(command) => command.run(),
        Command::Pipes(command) => command.run(),
        Command::Keeping(command) => command.run(),
        Command::Query(command) => command.run(),
        Command::Repl(connection) => connection.repl(),
        Command::Import(command) => command.run(),
        Command::Mcp(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Completions(command) => command.run(Arguments::command()),
    }
}

/// Opens the history, and loads the demo into an empty one if `CHRONICLE_DEMO` says to.
pub fn open(home: &Home) -> Result<Core> {
    let core = Core::open(home)?;
    let wanted = std::env::var("CHRONICLE_DEMO").unwrap_or_default().to_lowercase();
    if matches!(wanted.trim(), "1" | "true" | "yes" | "on")
        && core.rows("graph_counts", [])?.is_empty()
    {
        core.demo()?;
    }
    Ok(core)
}
