//! The command line.

mod history;
mod recording;

use anyhow::Result;
use clap::{Parser, Subcommand};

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
}

/// Runs the command that the process was started with.
pub fn run() -> Result<()> {
    let Arguments { command } = Arguments::parse();
    crate::start_logging();
    match command {
        Command::Recording(command) => command.run(),
        Command::History(command) => command.run(),
    }
}
