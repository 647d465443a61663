//! Runs a user's own queries and scripts, on the history or on a plain graph database.
//!
//! May use: no sibling module.

mod batch;
mod output;
mod script;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chronicle_capture::history::is_history;
use chronicle_capture::home::{Home, HomeFile};
use chronicle_engine::Backend;
use chronicle_lang::{Database, FileAccess};

pub use batch::run_batch;
pub use output::Format;
pub use script::{Runner, Script, read_script};

use crate::app::{Core, reserved_names};

/// This value of `--db` selects a database in memory rather than a folder.
pub const IN_MEMORY: &str = ":memory:";

/// Opens, or creates, a graph database with no recording schema.
pub fn open_plain(folder: &Path) -> Result<Database> {
    let mut db = if folder == IN_MEMORY { Database::in_memory()? } else { Database::open(folder)? };
    db.reserve_names(reserved_names::in_any_database);
    Ok(db)
}

/// Works like [`open_plain`], but refuses a history, whose rules a plain database would not keep.
/// `advice` says how to open that.
pub fn open_plain_only(folder: &Path, advice: &str) -> Result<Database> {
    let refusal = || format!("{} holds a history: {advice}", folder.display());
    ensure!(!Backend::holds_store(&Home::at(folder).path(HomeFile::Store)), refusal());
    let db = open_plain(folder)?;
    ensure!(!is_history(&db.store().snapshot()?)?, refusal());
    Ok(db)
}

/// Holds the database that queries run on. Only here may `LOAD CSV` read files, because only here
/// do the statements come from the user who owns those files.
pub enum Target {
    History(Box<Database>, Box<Core>),
    Plain(Box<Database>, PathBuf),
}

impl Target {
    /// Opens the plain database in `folder`, or the user's history if no folder is given.
    pub fn open(folder: Option<PathBuf>) -> Result<Self> {
        let reading_files = |mut db: Database| {
            db.set_file_access(FileAccess::Anywhere);
            Box::new(db)
        };
        let Some(folder) = folder else {
            let core = Core::open_or_load_demo(&Home::from_env()?)?;
            return Ok(Self::History(reading_files(core.db().clone()), Box::new(core)));
        };
        Ok(Self::Plain(reading_files(open_plain(&folder)?), folder))
    }

    pub fn db(&self) -> &Database {
        match self {
            Self::History(db, _) | Self::Plain(db, _) => db,
        }
    }

    /// Returns the file that keeps the lines typed at the REPL on a plain database. A database in
    /// memory has none.
    pub fn repl_history_file(&self) -> Option<PathBuf> {
        let Self::Plain(_, folder) = self else { return None };
        (folder != Path::new(IN_MEMORY)).then(|| folder.join(HomeFile::ReplHistory.name()))
    }

    pub fn home(&self) -> Option<&Home> {
        match self {
            Self::History(_, core) => Some(core.home()),
            Self::Plain(..) => None,
        }
    }
}

/// Returns a flag that Ctrl-C sets. A second Ctrl-C while the flag is still set ends the process.
pub fn interrupt_flag() -> Result<Arc<AtomicBool>> {
    use signal_hook::{consts::SIGINT, flag};
    let raised = Arc::new(AtomicBool::new(false));
    flag::register_conditional_shutdown(SIGINT, 130, raised.clone())?;
    flag::register(SIGINT, raised.clone())?;
    Ok(raised)
}

/// Reads a time such as `30s`. Zero means no limit.
pub fn time_limit(text: &str) -> Result<Duration> {
    let seconds = text
        .parse()
        .ok()
        .or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let limit = limit.context("write a time like 500ms, 30s or 5m")?;
    Ok(if limit.is_zero() { Duration::MAX } else { limit })
}
