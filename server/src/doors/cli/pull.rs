//! `chronicle models pull` installs a model, and shows its progress.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Result;
use chronicle_capture::home::Home;
use indicatif::{ProgressBar, ProgressStyle};

use crate::models::meaning::{Meaning, Progress, megabytes};
use crate::terminal;

/// Without a terminal, a download is reported in this many steps.
const STEPS: u64 = 4;

#[derive(serde::Deserialize)]
pub struct Arguments {
    name: String,
}

/// The flag that only the command has, since it names the user's own files.
#[derive(clap::Args)]
pub struct Flags {
    /// Use no network: this folder holds the hub's files, or is a copy of a models folder
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
}

pub fn run(home: &Home, arguments: &Arguments, flags: &Flags, json: bool) -> Result<()> {
    let template = "{bar:30} {decimal_bytes} of {decimal_total_bytes}, {eta} left";
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(template)?);
    let (meaning, has_terminal) = (Meaning::new(home), io::stderr().is_terminal());
    let (mut size, mut reported) = (1, 0);
    let mut show = |progress: Progress| match progress {
        Progress::Waiting => terminal::note("Waiting for another pull to end."),
        Progress::Starting { repository, host, bytes, total } => {
            terminal::note(&format!(
                "Downloading {repository} ({}) from {host}.",
                megabytes(total)
            ));
            if bytes > 0 {
                terminal::note(&format!("Resuming after {}.", megabytes(bytes)));
            }
            (size, reported) = (total, bytes * STEPS / total);
            bar.set_length(total);
            bar.set_position(bytes);
            bar.reset_eta();
        }
        Progress::Downloaded(bytes) if has_terminal => bar.set_position(bytes),
        Progress::Downloaded(bytes) => {
            if bytes * STEPS / size > reported {
                reported = bytes * STEPS / size;
                terminal::note(&format!("{} of {}", megabytes(bytes), megabytes(size)));
            }
        }
        Progress::Preparing => {
            bar.finish_and_clear();
            terminal::note("The checksums are right. Preparing the model.");
        }
    };
    let pulled = meaning.pull(&arguments.name, flags.from.as_deref(), &mut show);
    bar.finish_and_clear();
    if !pulled? {
        terminal::note("The model is already installed.");
    }
    terminal::note(
        "A server or recorder indexes your history in the background. `chronicle models index` \
         does it all now.",
    );
    match json {
        true => terminal::print_json(&meaning.status()?),
        false => terminal::print(&meaning.list()?.to_string()),
    }
}
