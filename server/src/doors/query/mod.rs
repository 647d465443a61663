//! Runs a user's own queries and scripts, on the history or on a plain graph database.
//!
//! May use: no sibling module.

mod batch;
mod output;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_lang::{Database, Error, ErrorKind, Map, Options, Rows};

pub use batch::run_batch;
pub use output::{Format, print, summary};

use crate::app::{Core, reserved_names};

/// This value of `--db` selects a database in memory rather than a folder.
const IN_MEMORY: &str = ":memory:";

/// Opens, or creates, a graph database with no recording schema.
pub fn open_plain(folder: &Path) -> Result<Database> {
    let mut db = if folder == IN_MEMORY { Database::in_memory()? } else { Database::open(folder)? };
    db.reserve_names(reserved_names::in_any_database);
    Ok(db)
}

/// Holds the database that queries run on.
pub enum Target {
    History(Box<Core>),
    Plain(Box<Database>, PathBuf),
}

impl Target {
    /// Opens the plain database in `folder`, or the user's history if no folder is given.
    pub fn open(folder: Option<PathBuf>) -> Result<Self> {
        Ok(match folder {
            Some(folder) => Self::Plain(Box::new(open_plain(&folder)?), folder),
            None => Self::History(Box::new(Core::open_or_load_demo(&Home::from_env()?)?)),
        })
    }

    pub fn db(&self) -> &Database {
        match self {
            Self::History(core) => core.db(),
            Self::Plain(db, _) => db,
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
            Self::History(core) => Some(core.home()),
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

/// A script is a list of statements separated by semicolons. Each runs in its own transaction.
pub struct Script<'a> {
    pub text: &'a str,
    /// Error messages refer to the script by this name.
    pub name: Option<&'a Path>,
}

impl Script<'_> {
    /// Hands each statement's rows to `show`, and stops at the first error.
    pub fn run(
        &self,
        db: &Database,
        parameters: &Map,
        options: &Options,
        mut show: impl FnMut(Rows, Duration) -> Result<()>,
    ) -> Result<()> {
        for (index, (offset, statement)) in
            chronicle_grammar::split_statements(self.text).into_iter().enumerate()
        {
            if options.cancel.as_ref().is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
                return Err(anyhow!("cancelled before statement {}", index + 1));
            }
            let started = Instant::now();
            let rows = db.query_with(statement, parameters, options);
            let rows = rows.map_err(|error| self.explain(&error, index, offset, statement))?;
            show(rows, started.elapsed())?;
        }
        Ok(())
    }

    /// Formats the error of the statement that starts at byte `offset`, with its position in the
    /// whole script.
    fn explain(
        &self,
        error: &Error,
        index: usize,
        offset: usize,
        statement: &str,
    ) -> anyhow::Error {
        let mut message = error.render(statement);
        for (limit, flag) in [("time limit", "--timeout"), ("memory limit", "--memory")] {
            if error.kind() == ErrorKind::LimitExceeded && error.message().contains(limit) {
                message += &format!("\n{flag} sets the {limit}.");
            }
        }
        let Some(name) = self.name else {
            return if index == 0 {
                anyhow!(message)
            } else {
                anyhow!("statement {}: {message}", index + 1)
            };
        };
        let at = offset + error.span().map_or(0, |span| span.start);
        let line = 1 + self.text.bytes().take(at).filter(|byte| *byte == b'\n').count();
        // The rendered position is relative to the statement, so the line number in the file
        // replaces it.
        let after = message.strip_prefix(error.message()).unwrap_or_default();
        let pointer = after.find('\n').map_or("", |end| &after[end..]);
        anyhow!("{}, line {line}: {}{pointer}", name.display(), error.message())
    }
}
