//! Gives a statement that has a `CALL { } IN TRANSACTIONS` its transactions and their limits.

use std::time::Instant;

use chronicle_engine::Index;
use chronicle_grammar::ast::Mode;

use super::parts::collect;
use super::statement::{Prepared, Request, finish_rows};
use crate::exec::transactions::Transactions;
use crate::exec::{Bindings, Executor};
use crate::plan::explain;
use crate::{Database, Options, Result, Rows};

impl Request<'_> {
    /// Runs a statement that has a `CALL { } IN TRANSACTIONS`. It was planned for `indexes`.
    pub fn write_in_batches(
        &self,
        database: &Database,
        prepared: &Prepared,
        indexes: &[Index],
    ) -> Result<Rows> {
        let Prepared::Query { mode, plan, interface } = prepared else {
            return Ok(Rows::default());
        };
        let store = database.store();
        let (run, started) = (self.start(plan, *mode, self.options.budget(true)), Instant::now());
        // Each transaction has the whole memory limit, and what is left of the time.
        let budget = || {
            let timeout = self.options.timeout.map(|time| time.saturating_sub(started.elapsed()));
            Options { timeout, ..self.options.clone() }.budget(true)
        };
        let arguments = self.arguments(interface, &run.budget)?;
        let mut result = Rows { columns: interface.columns.clone(), ..Rows::default() };
        let mut transactions = Transactions {
            run: &run,
            store,
            indexes,
            parameters: &arguments,
            start: &|| self.start(plan, Mode::Run, budget()),
            commit: &|work| database.commit(budget(), |tx| self.with_hooks(tx, work)),
            stats: Default::default(),
            profile: run.profile.as_ref().map(|_| Default::default()),
        };
        let returns_rows = !result.columns.is_empty();
        let outcome = transactions
            .run(&plan.root, returns_rows, &mut |batch| collect(&mut result, batch, &run.budget));
        let described = outcome.and_then(|()| {
            let graph = store.snapshot()?;
            let executor = Executor::new(&run, &graph, Bindings::new(&[]));
            result.rows.iter().try_for_each(|row| executor.describe(row))
        });
        described
            .map_err(|error| error.after_commits(transactions.stats.transactions_committed))?;
        (result.stats, result.warnings) =
            (transactions.stats, [&interface.warnings[..], &plan.warnings].concat());
        let profile = run.profile.is_some().then(|| explain(plan, &|s| transactions.describe(s)));
        Ok(Rows { plan: profile, ..finish_rows(result, run, plan) })
    }
}
