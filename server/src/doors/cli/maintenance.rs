//! Implements `chronicle backup`, `restore` and `check`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use chronicle_capture::history::History;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::maintenance::{self, Contents};
use chronicle_lang::{quoting, time};
use clap::{Args, Subcommand};
use serde::Serialize;

use crate::app::counted;
use crate::models::meaning::{Meaning, State};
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
                let made = maintenance::backup(&home, &History::open(&home)?, &file, force)?;
                output.print(&made, &format!("Wrote {}: {}.", file.display(), describe(&made)))
            }
            Self::Restore(Archive { file, force, output }) => {
                let settings = Settings::load(&home);
                let contents = maintenance::restore(&home, &file, force)?;
                let (made, what) = (time::local(contents.made), describe(&contents));
                output.print(&contents, &format!("Restored the backup of {made}: {what}."))?;
                if let (Ok(before), Ok(after)) = (settings, Settings::load(&home)) {
                    warn_of_lost_protection(&before, &after);
                }
                if Meaning::new(&home).state() == State::Ready {
                    terminal::note(
                        "A backup holds no vectors. `chronicle models index` makes them again, and \
                         so does a server or recorder, slowly.",
                    );
                }
                if super::encryption::has_passphrase(&home) {
                    terminal::note(
                        "If you no longer know the passphrase, run `chronicle encryption on \
                         --passphrase` and give the recovery key.",
                    );
                }
                match output.json || home.encryption()?.is_none() {
                    true => Ok(()),
                    false => super::encryption::report(&home, false),
                }
            }
            Self::Check(output) => check(&home, &output),
        }
    }
}

/// Names the exclusions and masks that a restore has taken away, since they would go unnoticed.
fn warn_of_lost_protection(before: &Settings, after: &Settings) {
    for (key, old, new) in [
        ("excluded_apps", &before.excluded_apps, &after.excluded_apps),
        ("excluded_sites", &before.excluded_sites, &after.excluded_sites),
        ("excluded_titles", &before.excluded_titles, &after.excluded_titles),
        ("mask_patterns", &before.mask_patterns, &after.mask_patterns),
    ] {
        for entry in old.iter().filter(|entry| !new.contains(entry)) {
            let entry = quoting::code(entry, 300);
            terminal::note(&format!(
                "warning: the backup's settings lack {entry}; `chronicle config {key} --add` puts it back"
            ));
        }
    }
    if before.redaction && !after.redaction {
        terminal::note("warning: the backup's settings turn `redaction` off");
    }
}

fn check(home: &Home, output: &Output) -> Result<()> {
    let checked = maintenance::check(home, &History::open(home)?)?;
    let mut text =
        format!("The store is sound: {} nodes and {} edges. ", checked.nodes, checked.edges);
    text += match checked.rebuilt {
        true => "The search indexes are built anew.",
        false => "Its disk is full or read-only, so the search indexes are not built anew.",
    };
    if checked.restored_indexes > 0 {
        text += &format!("\nDropped indexes that were restored: {}.", checked.restored_indexes);
    }
    if checked.repaired > 0 {
        text += &format!("\nDerived nodes and edges that were repaired: {}.", checked.repaired);
    }
    if checked.missing_screenshots > 0 {
        text += &format!("\nScreenshots that were missing: {}.", checked.missing_screenshots);
    }
    output.print(&checked, &text)
}

fn describe(contents: &Contents) -> String {
    let frames = counted(contents.frames as usize, "frame");
    format!("{frames} and {}", counted(contents.screenshots, "screenshot"))
}
