//! Runs the history's own transactions. A user's constraint must not stop a recording or an
//! erasure, so it is dropped if one of them leaves it broken.

use std::collections::BTreeSet;

use chronicle_engine::{Error, WriteTx};

use super::History;

impl History {
    pub(super) fn transact<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        self.store.write(|tx| tx.overruling_constraints(change)).map(report_dropped)
    }

    /// Also rewrites the store's files, so that nothing is left of what was deleted.
    pub(super) fn transact_and_erase<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut WriteTx) -> Result<T, E>,
    ) -> Result<T, E> {
        self.store.erase(|tx| tx.overruling_constraints(change)).map(report_dropped)
    }
}

fn report_dropped<T>((value, dropped): (T, BTreeSet<String>)) -> T {
    for name in dropped {
        tracing::warn!("Dropped the constraint `{name}`, because the history no longer keeps it.");
    }
    value
}
