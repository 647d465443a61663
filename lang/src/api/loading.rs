//! Loads a table as if a statement had written it, within the same limits and hooks.

use chronicle_engine::{Map, WriteTx};

use crate::budget::Budget;
use crate::bulk::Table;
use crate::{Database, Error, ErrorKind, Options, Result, Rows};

impl Database {
    /// Adds the rows of a table in one durable transaction. The result has only the counts.
    #[doc(hidden)]
    pub fn load(&self, table: &Table, options: &Options) -> Result<Rows> {
        self.require_whole_graph()?;
        require_writing(options)?;
        let budget = options.budget(true);
        self.commit(options.budget(true), |tx| self.load_in(tx, table, &budget))
    }

    pub(super) fn load_in(&self, tx: &mut WriteTx, table: &Table, budget: &Budget) -> Result<Rows> {
        let mut result = Rows::default();
        self.request("", &Map::new(), &Options::default())
            .with_hooks(tx, &mut |tx| table.write(tx, budget).map(|stats| result.stats = stats))?;
        budget.check().map(|()| result)
    }
}

pub(super) fn require_writing(options: &Options) -> Result<()> {
    if options.read_only || options.view.is_some() { Err(only_reading()) } else { Ok(()) }
}

pub(super) fn only_reading() -> Error {
    Error::new(ErrorKind::ReadOnly, "a load writes, and only reading is allowed here")
}
