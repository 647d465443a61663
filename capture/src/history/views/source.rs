//! Defines what a scope is built from, and implements that for a whole history.

use chronicle_engine::{Graph, NodeId, Snapshot};

use crate::history::Result;
use crate::history::documents::{self, Coverage};
use crate::history::fold::aggregate::{Aliases, Id, Span};
use crate::history::fold::resolver::Resolver;
use crate::history::fold::sessions;
use crate::history::fold::shard::{self, ShardEntry, ShardKey};
use crate::history::fold::totals::NodeTotals;
use crate::history::schema::Meta;

/// The graph and the shards of a whole history, or of the share of it that a profile sees.
pub trait Source<'g> {
    fn graph(&self) -> &'g dyn Graph;

    fn meta(&self) -> &Meta;

    /// Returns, in order, the shards of these sessions that may hold evidence within the span. With
    /// no sessions, it returns those of any. It fails if one of the sessions does not exist.
    fn shards(&self, sessions: &[u64], span: Span) -> Result<Vec<ShardKey>>;

    /// Returns at least the shards in which an id occurs.
    fn shards_with(&mut self, id: &Id) -> Result<Vec<ShardKey>>;

    fn entries(&self, key: ShardKey) -> Result<Vec<ShardEntry>>;

    /// Adds to `aliases` what the ids in some of a shard's entries resolve to.
    fn resolve(&mut self, key: ShardKey, of: &[ShardEntry], aliases: &mut Aliases) -> Result<()>;

    /// Returns the node and the totals of an id that resolves to itself.
    fn entity(&mut self, id: &Id) -> Result<Option<(NodeId, &NodeTotals)>>;

    fn session(&self, number: u64) -> Result<NodeId>;

    fn coverage(&self, evidence: NodeId) -> Result<Option<Coverage>>;
}

/// Returns the hours whose shards may hold evidence within a span.
pub fn hours((from, to): Span, meta: &Meta) -> std::ops::RangeInclusive<u32> {
    shard::hour(from.saturating_sub(meta.longest_millis))..=shard::hour(to)
}

pub struct WholeHistory<'g> {
    graph: &'g Snapshot,
    meta: Meta,
    resolver: Resolver,
}

impl<'g> WholeHistory<'g> {
    pub fn load(graph: &'g Snapshot) -> Result<Self> {
        Ok(Self { graph, meta: Meta::load(graph)?, resolver: Resolver::load(graph)? })
    }
}

impl<'g> Source<'g> for WholeHistory<'g> {
    fn graph(&self) -> &'g dyn Graph {
        self.graph
    }

    fn meta(&self) -> &Meta {
        &self.meta
    }

    fn shards(&self, sessions: &[u64], span: Span) -> Result<Vec<ShardKey>> {
        let hours = hours(span, &self.meta);
        if sessions.is_empty() {
            return shard::keys(self.graph, hours);
        }
        let mut keys = Vec::new();
        for session in sessions {
            let own = sessions::shards(self.graph, *session)?;
            keys.extend(own.into_iter().filter(|key| hours.contains(&key.hour)));
        }
        keys.sort();
        keys.dedup();
        Ok(keys)
    }

    fn shards_with(&mut self, id: &Id) -> Result<Vec<ShardKey>> {
        Ok(self.resolver.entry(self.graph, id)?.shards().collect())
    }

    fn entries(&self, key: ShardKey) -> Result<Vec<ShardEntry>> {
        shard::load(self.graph, key)
    }

    fn resolve(&mut self, _: ShardKey, of: &[ShardEntry], aliases: &mut Aliases) -> Result<()> {
        self.resolver.resolve_all(self.graph, of, aliases)
    }

    fn entity(&mut self, id: &Id) -> Result<Option<(NodeId, &NodeTotals)>> {
        let entry = self.resolver.entry(self.graph, id)?;
        Ok(entry.node.map(|node| (NodeId(node), &entry.total)))
    }

    fn session(&self, number: u64) -> Result<NodeId> {
        sessions::node(self.graph, number)
    }

    fn coverage(&self, evidence: NodeId) -> Result<Option<Coverage>> {
        documents::coverage(self.graph, evidence)
    }
}
