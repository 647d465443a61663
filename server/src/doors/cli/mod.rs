//! Parses the command line and runs the command.
//!
//! Most commands are operations, and `operations` builds them from the table in `ops`. The commands
//! that are declared here start a server, use the terminal, or read and write the user's own files.
//! Three of them resemble a route, but were released with different arguments or replies: `config`,
//! `query` and `mcp clients`.
//!
//! May use: `bolt`, `http`, `repl`, `mcp`, `query`.

mod config;
mod csv_import;
mod database;
mod doctor;
mod encryption;
mod forget;
mod help;
mod import;
mod index;
mod maintenance;
mod operations;
mod past;
mod pull;
mod record;
mod redact;
mod servers;

use std::process::ExitCode;

use anyhow::Result;
use chronicle_capture::home::Home;
use clap::{FromArgMatches, Subcommand};

use crate::process::{logging, panics};
use crate::setup::autostart;
use crate::terminal;

/// `--help` lists the commands in this order. Any other command comes after these.
const HELP_ORDER: &str = "record stop pause resume config doctor models autostart context search read ask \
    sessions status demo graph contexts workflows pipes forget redact backup restore check encryption query repl \
    import mcp profile access serve bolt completions";

#[derive(Subcommand)]
enum LocalCommand {
    /// Show or change settings
    Config(config::Config),
    /// Run `chronicle serve` at login, or stop doing so
    Autostart {
        switch: autostart::Switch,
    },
    #[command(flatten)]
    Maintenance(maintenance::Command),
    /// Encrypt the history, or see whether it is
    Encryption(encryption::Encryption),
    /// Run Cypher on your history, or on a graph database of its own
    Query(database::Query),
    /// Type Cypher at a prompt, with completion and history
    Repl(database::Connection),
    /// Load what browsers, shells and other recorders remember, or CSV files into a graph database
    Import(import::Import),
    /// Serve an agent over MCP on stdio, or set up a client to start it
    Mcp(servers::Mcp),
    /// Serve the web UI, REST and MCP over HTTP
    Serve(servers::Serve),
    /// Serve your history, or a graph database, to Neo4j's drivers and tools
    Bolt(servers::Bolt),
    Completions(help::Completions),
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    match panics::guard(dispatch) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<terminal::ReaderGone>() => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn command() -> clap::Command {
    LocalCommand::augment_subcommands(clap::Command::new("chronicle"))
        .subcommands(operations::commands())
        .about("Records your screen as a knowledge graph and serves it to agents")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .mut_subcommands(|command| {
            let before =
                HELP_ORDER.split(' ').take_while(|name| *name != command.get_name()).count();
            command.display_order(before)
        })
}

fn dispatch() -> Result<()> {
    let matches = command().try_get_matches().unwrap_or_else(|error| {
        // Adding the examples takes time, so it is done only when help or an error is printed.
        help::with_examples(command()).try_get_matches().err().unwrap_or(error).exit()
    });
    logging::start();
    let name = matches.subcommand_name().unwrap_or_default();
    chronicle_engine::locks::introduce(format!("chronicle {name}"), terminal::note);
    encryption::ask_at_the_terminal();
    if let Some((name, matches)) = matches.subcommand()
        && !LocalCommand::has_subcommand(name)
    {
        return operations::run(name, matches);
    }
    match LocalCommand::from_arg_matches(&matches)? {
        LocalCommand::Config(command) => command.run(&Home::from_env()?),
        LocalCommand::Autostart { switch } => autostart::run(&Home::from_env()?, switch),
        LocalCommand::Maintenance(command) => command.run(),
        LocalCommand::Encryption(command) => command.run(&Home::from_env()?),
        LocalCommand::Query(command) => command.run(),
        LocalCommand::Repl(connection) => connection.repl(),
        LocalCommand::Import(command) => command.run(),
        LocalCommand::Mcp(command) => command.run(),
        LocalCommand::Serve(command) => command.run(),
        LocalCommand::Bolt(command) => command.run(),
        LocalCommand::Completions(completions) => completions.run(command()),
    }
}
