//! `chronicle models index` embeds the passages that are waiting, and shows its progress.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::app::Core;
use crate::terminal;

/// Without a terminal, progress is reported this often.
const REPORT_EVERY: Duration = Duration::from_secs(30);

pub fn run(core: &Core, json: bool) -> Result<()> {
    let template = "{bar:30} {human_pos} of {human_len} passages, {eta} left";
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(template)?);
    let (has_terminal, mut reported) = (io::stderr().is_terminal(), Instant::now());
    let backlog = core.index_meaning(|backlog| {
        let (is_first, total) = (bar.length().is_none(), backlog.indexed + backlog.waiting);
        bar.set_length(total);
        bar.set_position(backlog.indexed);
        if is_first {
            bar.reset_eta();
        }
        if !has_terminal && reported.elapsed() >= REPORT_EVERY {
            terminal::note(&format!("{} of {total} passages", backlog.indexed));
            reported = Instant::now();
        }
    });
    bar.finish_and_clear();
    match json {
        true => terminal::print_json(&backlog?),
        false => terminal::print(&format!("{}.", backlog?)),
    }
}
