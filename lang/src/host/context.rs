//! What a running procedure can see and spend.

use chronicle_engine::{Graph, Snapshot};

use super::Host;
use crate::Result;
use crate::budget::Meter;

/// What a procedure can read. It dereferences to the graph that the query is using.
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
    /// The whole store, whatever view is in use.
    pub fn snapshot(&self) -> &Snapshot {
        self.snapshot
    }

    /// Fails if the query was cancelled or is out of time. It is cheap: call it in every long loop.
    pub fn check(&self) -> Result<()> {
        self.meter.tick(16)
    }
}
