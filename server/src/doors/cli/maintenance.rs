//! The commands that look after the data: `forget`, `backup`, `restore` and `check`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use chronicle_capture::history::{self, History};
use chronicle_capture::home::Home;
use chronicle_capture::keeping::{self, Contents};
use chronicle_engine::Error::Damaged;
use clap::{Args, Subcommand};
use serde::Serialize;

use crate::app::{Core, ForgetArgs, counted, time};
use crate::terminal;

#[derive(Subcommand)]
pub enum Command {
    /// Delete what meets all the conditions, and all that was learned from it, without trace
    Forget(Forget),
    /// Copy the history, its screenshots and the settings into one file, even while recording
    Backup(Archive),
    /// Put a backup in place of the history
    Restore(Archive),
    /// Verify the store, and rebuild the graph and the search indexes
    Check(Output),
}

#[derive(Args)]
pub struct Forget {
    /// This recording, by its id from `chronicle sessions`
    #[arg(long, value_name = "N")]
    session: Option<u64>,
    /// Not before this: "2h ago", "yesterday", 2026-03-02 or "2026-03-02 14:30"
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Not after this. A day includes all of itself
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// In this app, by its name or whole words of it
    #[arg(long)]
    app: Option<String>,
    /// Holding this text, in any letter case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    matching: Option<String>,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    output: Output,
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
    json: bool,
}

impl Output {
    fn print(&self, result: &impl Serialize, text: &str) -> Result<()> {
        if self.json { terminal::print_json(result) } else { terminal::print(text) }
    }
}

impl Command {
    pub fn run(self) -> Result<()> {
        let home = Home::from_env()?;
        // A mistyped CHRONICLE_HOME must not pass for an empty history.
        if matches!(self, Self::Backup(_) | Self::Check(_)) && !home.store().exists() {
            bail!("there is no history in {}", home.root().display());
        }
        match self {
            Self::Forget(forget) => forget.run(&Core::open(&home)?),
            Self::Backup(Archive { file, force, output }) => {
                let made =
                    History::open(&home).and_then(|it| keeping::backup(&home, &it, &file, force));
                let made = made.map_err(with_advice)?;
                output.print(&made, &format!("Wrote {}: {}.", file.display(), describe(&made)))
            }
            Self::Restore(Archive { file, force, output }) => {
                let contents = keeping::restore(&home, &file, force)?;
                let (made, what) = (time::local(contents.made), describe(&contents));
                output.print(&contents, &format!("Restored the backup of {made}: {what}."))
            }
            Self::Check(output) => check(&home, &output),
        }
    }
}

impl Forget {
    fn run(self, core: &Core) -> Result<()> {
        let Forget { session, since, until, app, matching, yes, output } = self;
        let selection = ForgetArgs { session, since, until, app, matching, yes }.selection()?;
        if !yes {
            let preview = core.forget(&selection, false)?;
            output.print(&preview, &preview.to_string())?;
            if preview.is_empty() {
                return Ok(());
            }
            confirm()?;
        }
        let gone = core.forget(&selection, true)?;
        output.print(&gone, &gone.to_string())
    }
}

fn confirm() -> Result<()> {
    if !io::stdin().is_terminal() {
        bail!("nothing was deleted. It cannot be undone: add --yes to go ahead");
    }
    terminal::note("Delete it for good? [y/N]");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("nothing was deleted");
    }
    Ok(())
}

fn check(home: &Home, output: &Output) -> Result<()> {
    let checked = History::open(home).and_then(|history| keeping::check(home, &history));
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
