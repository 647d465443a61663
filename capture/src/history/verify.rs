//! Verifies that the shards and the evidence agree, which is something that a build cannot repair.

use chronicle_engine::{Error, Graph, NodeId};
use rustc_hash::FxHashSet;

use super::fold::sessions;
use super::fold::shard;
use super::schema::Names;
use super::schema::ownership::is_derived;
use super::{History, Result};

impl History {
    /// Reads the whole store and changes nothing. Evidence that no shard lists counts as damage,
    /// because neither scopes nor forgetting could reach it.
    pub(crate) fn verify(&self) -> Result<()> {
        self.store.check()?;
        let graph = self.store.snapshot()?;
        let damaged = |what: &str| Err(Error::Damaged(what.into()).into());
        let sessions: FxHashSet<u64> = sessions::all(&graph)?.iter().map(|it| it.id).collect();
        let (names, mut listed) = (Names::of(&graph)?, FxHashSet::default());
        for key in shard::keys(&graph, 0..=u32::MAX)? {
            if key.session != 0 && !sessions.contains(&key.session) {
                return damaged("a shard belongs to no session");
            }
            listed.extend(shard::load(&graph, key)?.iter().map(|entry| entry.node));
        }
        let mut nodes = Vec::new();
        for label in names.evidence {
            graph.scan(Some(label), NodeId(0), usize::MAX, &mut nodes)?;
        }
        for node in nodes.into_iter().filter(|node| !listed.contains(&node.0)) {
            if is_derived(&graph, &names, node)? {
                return damaged("a piece of evidence is in no shard");
            }
        }
        Ok(())
    }
}
