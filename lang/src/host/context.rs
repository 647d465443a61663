//! Defines the context that a running procedure receives.

use chronicle_engine::{Graph, Snapshot};

use super::Host;
use crate::Result;
use crate::budget::Meter;

/// Gives a procedure read access to the database. It dereferences to the [`Graph`] that the query
/// is reading, which is a view if the query has a `USE`.
pub struct Context<'c> {
    pub(crate) graph: &'c dyn Graph,
    pub(crate) snapshot: &'c Snapshot,
    pub(crate) host: &'c Host,
    pub(crate) meter: &'c Meter<'c>,
}

impl<'c> std::ops::Deref for Context<'c> {
    type Target = dyn Graph + 'c;

    fn deref(&self) -> &Self::Target {
        self.graph
    }
}

impl Context<'_> {
    /// Returns a snapshot of the whole store, even if the query is reading a view.
    pub fn snapshot(&self) -> &Snapshot {
        self.snapshot
    }

    /// Returns an error if the query has been cancelled or has run out of time. Call it in every
    /// long loop. It is cheap, because it checks only about once in 64 calls.
    pub fn check(&self) -> Result<()> {
        self.meter.tick(16)
    }
}
