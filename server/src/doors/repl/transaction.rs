//! Implements `:begin`, `:commit` and `:rollback`.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chronicle_lang::TransactionOptions;

use super::Repl;
use crate::doors::query::{self, Target};
use crate::terminal;

/// A person types slowly. On the history, though, a transaction holds up the recorder, so there it
/// has the library's shorter limit.
const PLAIN_IDLE_LIMIT: Duration = Duration::from_secs(600);

impl Repl {
    /// Starts a transaction. `idle_limit` is a time, or empty for the default.
    pub(super) fn begin(&mut self, idle_limit: &str) -> Result<()> {
        ensure!(self.transaction.is_none(), "a transaction is open; :commit or :rollback ends it");
        let idle_limit = match idle_limit {
            "" => matches!(*self.target, Target::Plain(..)).then_some(PLAIN_IDLE_LIMIT),
            given => Some(query::time_limit(given)?),
        };
        let options = TransactionOptions {
            read_only: self.options.view.is_some(),
            idle_limit,
            wait_limit: self.options.timeout,
            cancel: self.options.cancel.clone(),
            ..TransactionOptions::default()
        };
        self.transaction = Some(self.target.db().begin_with(&options)?);
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        self.transaction.take().context(NONE_IS_OPEN)?.commit()?;
        terminal::note("Committed.");
        Ok(())
    }

    pub(super) fn rollback(&mut self) -> Result<()> {
        drop(self.transaction.take().context(NONE_IS_OPEN)?);
        terminal::note("Rolled back.");
        Ok(())
    }

    /// A transaction that has been rolled back stays until `:rollback`, so that the statements
    /// which were meant for it do not run on their own.
    pub(super) fn prompt(&self) -> &'static str {
        match &self.transaction {
            None => "chronicle",
            Some(transaction) if transaction.is_open() => "chronicle (transaction)",
            Some(_) => "chronicle (failed; type :rollback)",
        }
    }
}

const NONE_IS_OPEN: &str = "no transaction is open; :begin starts one";
