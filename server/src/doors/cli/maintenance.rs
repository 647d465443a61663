//! Implements `chronicle backup`, `restore` and `check`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use chronicle_capture::history::{self, History};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::maintenance::{self, Contents};
use chronicle_engine::Error::Damaged;
use chronicle_lang::time;
use clap::{Args, Subcommand};
use serde::Serialize;

use crate::app::counted;
use crate::terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Copy the history, its screenshots and the settings into one file, even while recording
    Backup(Archive),
    /// Put a backup in place of the history
    Restore(Archive),
    /// Verify the store, and rebuild the graph and the search indexes
    Check(Output),
}

#[derive(Args)]
pub struct Archive {
    /// The backup
    file: PathBuf,
    /// Replace what is there already
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Output {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl Output {
    fn print(&self, result: &impl Serialize, text: &str) -> Result<()> {
        if self.json { terminal::print_json(result) } else { terminal::print(text) }
    }
}

impl Command {
    pub fn run(self) -> Result<()> {
        let home = Home::from_env()?;
        // A mistyped CHRONICLE_HOME must not be treated as an empty history.
        if matches!(self, Self::Backup(_) | Self::Check(_)) && !home.path(HomeFile::Store).exists()
        {
            bail!("there is no history in {}", home.display());
        }
        match self {
            Self::Backup(Archive { file, force, output }) => {
                let made = History::open(&home)
                    .and_then(|it| maintenance::backup(&home, &it, &file, force));
                let made = made.map_err(with_advice)?;
                output.print(&made, &format!("Wrote {}: {}.", file.display(), describe(&made)))
            }
            Self::Restore(Archive { file, force, output }) => {
                let contents = maintenance::restore(&home, &file, force)?;
                let (made, what) = (time::local(contents.made), describe(&contents));
                output.print(&contents, &format!("Restored the backup of {made}: {what}."))?;
                match output.json || home.encryption()?.is_none() {
                    true => Ok(()),
                    false => super::encryption::report(&home, false),
                }
            }
            Self::Check(output) => check(&home, &output),
        }
    }
}

fn check(home: &Home, output: &Output) -> Result<()> {
    let checked = History::open(home).and_then(|history| maintenance::check(home, &history));
    let checked = checked.map_err(with_advice)?;
    let mut text = format!(
        "The store is sound: {} nodes and {} edges. The search indexes are built anew.",
        checked.nodes, checked.edges
    );
    if checked.repaired > 0 {
        text += &format!("\nDerived nodes and edges that were repaired: {}.", checked.repaired);
    }
    if checked.missing_screenshots > 0 {
        text += &format!("\nScreenshots that were missing: {}.", checked.missing_screenshots);
    }
    output.print(&checked, &text)
}

fn with_advice(error: history::Error) -> anyhow::Error {
    match error {
        history::Error::Store(Damaged(_)) => {
            anyhow!("{error}. `chronicle restore FILE --force` puts a backup in its place")
        }
        other => other.into(),
    }
}

fn describe(contents: &Contents) -> String {
    let frames = counted(contents.frames as usize, "frame");
    format!("{frames} and {}", counted(contents.screenshots, "screenshot"))
}
