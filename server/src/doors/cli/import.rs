//! Implements `chronicle import`, which loads files into the history or a plain graph database.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chronicle_capture::home::Home;
use chronicle_capture::sources::import::{self, Input, Report};
use chronicle_lang::time;
use clap::{ArgGroup, Args};
use indicatif::ProgressBar;

use super::csv_import::CsvImport;
use super::past::{ESTIMATED, Picks};
use crate::app::arguments::Period;
use crate::app::{Core, counted};
use crate::terminal;

#[derive(Args)]
#[command(group = ArgGroup::new("inputs").args(["nodes", "relationships"]).multiple(true))]
pub struct Import {
    /// The history of a browser or a shell, Google Takeout, JSON records, ActivityWatch exports,
    /// screenpipe databases, or WebVTT, SRT and Whisper transcripts; with --db, CSV files with plain
    /// or neo4j-admin headers [default: look for the histories on this machine, and ask]
    #[arg(value_name = "FILE", group = "inputs")]
    files: Vec<PathBuf>,
    /// Load nodes and relationships into the plain graph database in DIR, all or nothing
    #[arg(long, value_name = "DIR", requires = "inputs")]
    db: Option<PathBuf>,
    /// When a transcript's recording began, such as "2026-03-02 10:00" [default: the file's
    /// modification time less its length]
    #[arg(long, value_name = "TIME", conflicts_with = "db", requires = "files")]
    start: Option<String>,
    /// Also import the visits and commands of times that you have forgotten
    #[arg(long, conflicts_with = "db")]
    with_forgotten: bool,
    /// Print JSON, and ask nothing
    #[arg(long, conflicts_with = "db")]
    json: bool,
    #[command(flatten)]
    picks: Picks,
    #[command(flatten)]
    csv: CsvImport,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let Some(folder) = self.db else {
            if self.files.is_empty() {
                return self.picks.run(self.with_forgotten, self.json);
            }
            let is_csv = |file: &&PathBuf| {
                file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"))
            };
            if let Some(file) = self.files.iter().find(is_csv) {
                bail!(
                    "{} is CSV, which loads into a database of its own: add --db DIR",
                    file.display()
                );
            }
            return history(&self.files, self.start.as_deref(), self.with_forgotten, self.json);
        };
        self.csv.run(&folder, self.files)
    }
}

/// Imports each file, or stdin for `-`. Valid lines are kept even if others are rejected.
fn history(files: &[PathBuf], start: Option<&str>, with_forgotten: bool, json: bool) -> Result<()> {
    let start = time::timestamp(&Period { since: start.map(Into::into), until: None }.bounds()?.0);
    // Every file is opened first, so that a mistyped name does not leave the import half done.
    files.iter().try_for_each(|path| open(path).map(drop))?;
    let core = Core::open_or_load_demo(&Home::from_env()?)?;
    let mut rejected = 0;
    for path in files {
        let (name, spinner) = (path.display(), ProgressBar::new_spinner());
        let file = path.is_file().then_some(path.as_path());
        let report = core.import_file(
            Input { content: open(path)?, path: file, start, with_forgotten },
            |so_far| {
                let read = counted(so_far.lines, so_far.format.unit());
                spinner.set_message(format!("{name}: {read} read, {} added", added(so_far)));
            },
        );
        spinner.finish_and_clear();
        let report = report.with_context(|| name.to_string())?;

        for problem in &report.problems {
            let place = report.format.place();
            terminal::note(&format!("{name}: {place} {}: {}", problem.line, problem.message));
        }
        match json {
            true => terminal::print_json(&report),
            false => terminal::print(&format!("{name}: imported {}", summary(&report))),
        }?;
        rejected += report.rejected;
    }
    if rejected > 0 {
        let records = counted(rejected, "record");
        bail!(
            "{records} could not be read. The rest is imported; importing again adds only what is new"
        );
    }
    Ok(())
}

fn summary(report: &Report) -> String {
    let mut summary = added(report);
    for (count, why) in [
        (report.duplicates, "already there"),
        (report.excluded, "excluded as private"),
        (report.rejected, "rejected"),
    ] {
        summary.extend((count > 0).then(|| format!("; {count} {why}")));
    }
    for (why, count) in &report.skipped {
        summary += &format!("\n  skipped {} {why}", counted(*count, report.format.unit()));
    }
    summary.extend(report.notes.iter().map(|note| format!("\n  {note}")));
    summary
        .extend((report.format.is_past() && report.frames > 0).then(|| format!("\n  {ESTIMATED}")));
    summary
}

fn added(report: &Report) -> String {
    [(report.frames, "frame"), (report.events, "event"), (report.utterances, "utterance")]
        .map(|(count, noun)| counted(count, noun))
        .join(", ")
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    if path.is_dir() {
        bail!("{} is a folder: name the files in it", path.display());
    }
    match import::open(path) {
        Ok(file) => Ok(Box::new(file)),
        Err(import::Error::Open(error)) => bail!("cannot open {}: {error}", path.display()),
        Err(error) => Err(error.into()),
    }
}
