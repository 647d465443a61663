//! `chronicle import` without a file finds the histories of the browsers and shells on this
//! machine, and imports those that the user picks.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use chronicle_capture::home::Home;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use crate::app::past::{self, PastSource, PastSources};
use crate::app::{Core, counted};
use crate::terminal;

pub(super) const ESTIMATED: &str = "Durations are estimates, and no time counts twice.";

#[derive(Args)]
#[command(next_help_heading = "Browsers and shells on this machine, without FILE")]
pub struct Picks {
    /// Import this history without asking, such as zsh, chrome:default, or chrome for all its
    /// profiles
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with_all = ["files", "db", "start"])]
    source: Vec<String>,
    /// Import every history that can be read, without asking
    #[arg(long, conflicts_with_all = ["files", "db", "start", "source"])]
    all: bool,
}

impl Picks {
    pub fn run(mut self, with_forgotten: bool, json: bool) -> Result<()> {
        let core = Core::open_or_load_demo(&Home::from_env()?)?;
        if self.source.is_empty() && !self.all {
            let spinner = ProgressBar::new_spinner().with_message("Reading your histories");
            spinner.tick();
            let found = core.preview_past(&past::found()?);
            spinner.finish_and_clear();
            let found = found?;
            print(&found, json)?;
            let adds =
                |it: &PastSource| it.tally.new > 0 || with_forgotten && it.tally.forgotten > 0;
            if json || !found.sources.iter().any(adds) {
                return Ok(());
            } else if !io::stdin().is_terminal() {
                terminal::note("Nothing was imported. Add --source ID or --all to import.");
                return Ok(());
            }
            self.source = ask(&found.sources)?;
            if self.source.is_empty() {
                return terminal::print("Nothing was imported.");
            }
        }
        let sources = if self.all { past::found()? } else { past::picked(&self.source)? };
        let style = ProgressStyle::with_template("{bar:30} {percent}%, {eta} left")?;
        let bar = ProgressBar::new(1000).with_style(style);
        bar.tick();
        let show = |done: f64| bar.set_position((done * 1000.0) as u64);
        let imported = core.import_past(&sources, with_forgotten, show);
        bar.finish_and_clear();
        let imported = imported?;
        print(&imported, json)?;
        let new: usize = imported.sources.iter().map(|source| source.tally.new).sum();
        if !json && new > 0 {
            terminal::print(&format!(
                "Imported {}. {ESTIMATED}\nTry it: chronicle search WORDS",
                counted(new, "frame")
            ))?;
        }
        match imported.sources.iter().find(|source| source.problem.is_some()) {
            Some(source) if !self.all => bail!("`{}` could not be imported", source.id),
            _ => Ok(()),
        }
    }
}

fn print(found: &PastSources, json: bool) -> Result<()> {
    if json {
        return terminal::print_json(found);
    } else if found.sources.is_empty() {
        return terminal::print(
            "Found no history of a browser or a shell. If one is in an unusual place, name it: \
             chronicle import FILE",
        );
    }
    let mut numbered = (1..).zip(&found.sources);
    numbered.try_for_each(|(number, source)| terminal::print(&format!("{number:>2}. {source}")))
}

/// Asks until the answer names only listed histories, and returns their ids.
fn ask(sources: &[PastSource]) -> Result<Vec<String>> {
    loop {
        terminal::note("\nImport which? Type their numbers or `all`, or press Enter for none.");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        if answer.trim().eq_ignore_ascii_case("all") {
            let readable = sources.iter().filter(|source| source.problem.is_none());
            return Ok(readable.map(|source| source.id.clone()).collect());
        }
        let id = |word: &str| {
            let source = sources.get(word.parse::<usize>().ok()?.checked_sub(1)?)?;
            Some(source.id.clone())
        };
        let words = answer.split([',', ' ', '\t', '\r', '\n']).filter(|word| !word.is_empty());
        match words.map(id).collect::<Option<Vec<_>>>() {
            Some(ids) => return Ok(ids),
            None => terminal::note(&format!("The numbers go from 1 to {}.", sources.len())),
        }
    }
}
