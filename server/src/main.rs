//! The `chronicle` binary: the read side of Chronicle and the doors to it.
//!
//! Every operation is defined once, in [`core`] over the stored queries in `queries/`; the command
//! line, MCP and REST only translate. Nothing here reads the engine around the language.
//!
//! Most runs answer one question and exit, so nothing is set up before a command asks for it.

// `println!` panics when the reader has gone; `terminal::print` does not.
#![deny(clippy::print_stdout)]

mod app;
mod doors;
mod json_file;
mod models;
mod ops;
mod process;
mod setup;
mod terminal;

use std::io;
use std::process::ExitCode;

fn main() -> ExitCode {
    match process::panics::guard(doors::cli::run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<terminal::ReaderGone>() => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

/// Sends log lines to stderr, since stdout may carry a protocol. `CHRONICLE_LOG` sets the level of
/// Chronicle's own; libraries stay quiet, because they would log requests and so screen text.
fn start_logging() {
    use tracing_subscriber::{filter::Targets, fmt, prelude::*};
    let level = std::env::var("CHRONICLE_LOG").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("chronicle", level.unwrap_or(tracing::Level::WARN));
    let ours = ours.with_target(chronicle_capture::history::PROGRESS, tracing::Level::INFO);
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(lines.with_filter(ours)).init();
}
