//! Sets up the log, which goes to stderr because stdout may carry a protocol.

use std::io;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// Starts logging at the level that `CHRONICLE_LOG` names. Libraries stay quiet, because they would
/// log requests, and requests hold screen text.
pub fn start() {
    let level = std::env::var("CHRONICLE_LOG").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("chronicle", level.unwrap_or(tracing::Level::WARN));
    let ours = ours.with_target(chronicle_capture::history::PROGRESS, tracing::Level::INFO);
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    tracing_subscriber::registry().with(lines.with_filter(ours)).init();
}
