//! Defines the context that a running procedure receives.

use chronicle_engine::{Graph, Snapshot, Subgraph, Value};

use super::Host;
use crate::Result;
use crate::budget::Meter;

/// Gives a procedure read access to the database. It dereferences to the [`Graph`] that the query
/// is reading, which is a view if the query has a `USE`.
pub struct Context<'c> {
    pub(crate) graph: &'c dyn Graph,
    pub(crate) snapshot: &'c Snapshot,
    pub(crate) subgraph: Option<&'c dyn Subgraph>,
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

    /// Returns all that the query may read, if its database is
    /// [restricted](crate::Database::restricted). The procedure must then reveal nothing else of
    /// the snapshot.
    #[doc(hidden)]
    pub fn subgraph(&self) -> Option<&dyn Subgraph> {
        self.subgraph
    }

    /// Returns the graph that the query would read if it had no `USE`.
    pub(crate) fn unviewed(&self) -> &dyn Graph {
        self.subgraph.map_or(self.snapshot, |subgraph| subgraph)
    }

    /// Returns an error if the query has been cancelled or has run out of time. Call it in every
    /// long loop. It is cheap, because it checks only about once in 64 calls.
    pub fn check(&self) -> Result<()> {
        self.meter.tick(16)
    }

    /// Runs the body of a procedure without the checks that a query makes around it, so that a host
    /// can test the body's own. Returns `None` if there is no such procedure.
    #[doc(hidden)]
    pub fn call_unchecked(&self, name: &str, arguments: &[Value]) -> Option<Result<()>> {
        Some(self.host.procedure(name)?.call(self, arguments).map(drop))
    }
}
