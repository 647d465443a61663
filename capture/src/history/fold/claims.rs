//! Applies patches during the fold. Entities that a model added are written into the shards, and
//! claims (relations, traits and activities) are written onto the nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chronicle_engine::{Direction, Edge, Graph, Name, NodeId, Value};

use super::Fold;
use super::aggregate::Id;
use super::log::{AddedEvidence, Edit, Op};
use super::patches::{BATCHES, Patch, RELATIONS, Row};
use super::shard::{ShardEntry, ShardKey};
use super::totals::Properties;
use crate::extract::{Certainty, Detail, Entity, Label};
use crate::history::Result;
use crate::history::schema::integer;
use crate::history::schema::rows::v1::Cited;

const SOURCE: &str = "llm";
/// This property marks an edge as a model's, and holds the number of its patch.
pub const PATCH: &str = "patch";
pub const TRAITS: &str = "traits";
pub const ACTIVITY: &str = "activity";

impl AddedEvidence {
    /// Appends the entity to the facts of the listed entries of one shard. It is added as a
    /// guess, so that it cannot confirm any other entity. It still enters the graph, because an
    /// edit names it.
    fn add_to(&self, id: &Id, name: &Id, shard: &mut [ShardEntry]) {
        let Some((label, _)) = Label::of(id) else { return };
        let entity = Arc::new(Entity {
            label,
            id: id.clone(),
            name: name.clone(),
            details: vec![(Detail::Kind, SOURCE.into())],
            certainty: Certainty::Guess,
        });
        for shard_entry in shard.iter_mut().filter(|it| self.0.iter().any(|at| at.1 == it.node)) {
            shard_entry.facts.entities.push(entity.clone());
        }
    }
}

/// Returns a shard entry's entities without those that a model added.
pub fn extracted(entities: &[Arc<Entity>]) -> &[Arc<Entity>] {
    let is_added =
        |entity: &&Arc<Entity>| entity.detail(Detail::Kind).is_some_and(|it| **it == *SOURCE);
    &entities[..entities.len() - entities.iter().rev().take_while(is_added).count()]
}

/// Replaces the entities that models added to one shard with those that the edit log lists.
pub fn apply_added_entities(edits: &[Edit], key: ShardKey, shard: &mut [ShardEntry]) {
    for shard_entry in shard.iter_mut() {
        let own = extracted(&shard_entry.facts.entities).len();
        shard_entry.facts.entities.truncate(own);
    }
    for edit in edits {
        if let Op::Add { id, name, evidence } = &edit.op
            && evidence.shards().any(|other| other == key)
        {
            evidence.add_to(id, name, shard);
        }
    }
}

/// The edges, traits and activities that the claims give to a set of nodes.
#[derive(Default)]
struct Claims {
    edges: BTreeMap<(NodeId, Name, NodeId), Properties>,
    traits: BTreeMap<NodeId, BTreeMap<String, String>>,
    activities: BTreeMap<NodeId, String>,
}

impl Fold<'_> {
    /// Updates the nodes that this fold has touched, so that they carry exactly the claims in
    /// force.
    pub(super) fn write_claims(&mut self) -> Result<()> {
        if self.changed_claims.is_empty() && !BATCHES.has_rows(self.tx)? {
            return Ok(());
        }
        let mut ids = self.stale.clone();
        for id in std::mem::take(&mut self.changed_claims) {
            ids.extend(self.resolver.resolve(self.tx, &id)?);
        }
        let mut candidates: BTreeSet<Id> = std::mem::take(&mut self.created).into_iter().collect();
        if !ids.is_empty() {
            candidates.extend(self.resolver.candidates(self.tx, &ids)?);
        }
        let mut rows = BTreeMap::new();
        for id in &candidates {
            let naming = Row::naming(self.tx, id)?;
            if !naming.is_empty() {
                ids.extend(self.resolver.resolve(self.tx, id)?);
            }
            rows.extend(naming.into_iter().filter(|(_, row)| !row.undone));
        }
        let claims = self.claims(rows)?;
        for id in &ids {
            // A stale id may have been merged into another. It is skipped, because the target of
            // the merge is then stale too.
            if self.resolver.resolve(self.tx, id)?.as_ref() == Some(id)
                && let Some(node) = self.claimable(id)?
            {
                let is_from_model = self.resolver.log.is_from_model(id);
                self.write_node_claims(node, is_from_model, &claims)?;
            }
        }
        for ((from, kind, to), properties) in claims.edges {
            self.write_claimed_edge(from, kind, to, properties)?;
        }
        Ok(())
    }

    /// Returns the node that `id` resolves to, unless that node has no evidence and exists only
    /// because the user added to it.
    fn claimable(&mut self, id: &Id) -> Result<Option<NodeId>> {
        let Some(id) = self.resolver.resolve(self.tx, id)? else { return Ok(None) };
        let entry = self.resolver.entry(self.tx, &id)?;
        Ok(entry.node.filter(|_| entry.total.sum.count > 0).map(NodeId))
    }

    /// Collects the claims of these patches. If two of them set the same thing, the later one wins.
    fn claims(&mut self, rows: BTreeMap<u64, Row>) -> Result<Claims> {
        let mut claims = Claims::default();
        for (number, Row { patch, ids, cited, .. }) in rows {
            let nodes = ids.iter().map(|id| self.claimable(id)).collect::<Result<Vec<_>>>()?;
            match (patch, &nodes[..], cited) {
                (Patch::AddTrait { key, value, .. }, [Some(node)], _) => {
                    claims.traits.entry(*node).or_default().insert(key, value);
                }
                (Patch::SetActivity { activity, .. }, [Some(node)], _) => {
                    claims.activities.insert(*node, activity);
                }
                (
                    Patch::AddRelation { relation, confidence, quote, .. },
                    [Some(from), Some(to)],
                    Some(Cited { frame, secs, .. }),
                ) if from != to => {
                    let properties = vec![
                        (self.names.source, SOURCE.into()),
                        (self.names.secs, secs.into()),
                        (self.names.frames, frame.into_iter().map(integer).collect()),
                        (self.tx.name("confidence"), confidence.into()),
                        (self.tx.name("quote"), Some(quote).filter(|it| !it.is_empty()).into()),
                        (self.tx.name(PATCH), integer(number)),
                    ];
                    claims.edges.insert((*from, self.tx.name(&relation), *to), properties);
                }
                _ => {}
            }
        }
        Ok(claims)
    }

    /// Sets the properties that are claimed for a node, and removes those of its model-made edges
    /// that are no longer claimed.
    fn write_node_claims(
        &mut self,
        node: NodeId,
        is_from_model: bool,
        claims: &Claims,
    ) -> Result<()> {
        let traits = claims.traits.get(&node).map(|traits| {
            traits.iter().map(|(key, value)| format!("{key}: {value}")).collect::<Value>()
        });
        let activity = claims.activities.get(&node).map(String::as_str);
        let mut wanted = vec![(TRAITS, Value::from(traits)), (ACTIVITY, activity.into())];
        // Only an entity that a model introduced gets a `source`. On any other entity, that
        // property belongs to the user.
        if is_from_model
            || self.tx.property(node.into(), self.names.source)?.as_str() == Some(SOURCE)
        {
            wanted.push(("source", is_from_model.then_some(SOURCE).into()));
        }
        for (key, value) in wanted {
            if self.tx.get(node.into(), key)? != value {
                let key = self.tx.name(key);
                self.tx.set_properties(node.into(), &[(key, value)])?;
                self.changed += 1;
            }
        }
        let mut edges = Vec::new();
        for kind in RELATIONS.iter().filter_map(|kind| self.tx.catalog().find(kind)) {
            for direction in [Direction::Out, Direction::In] {
                self.tx.expand(node, direction, Some(kind), &mut edges)?;
            }
        }
        for edge in edges {
            if !claims.edges.contains_key(&(edge.from, edge.kind, edge.to))
                && self.is_claimed(edge)?
            {
                self.tx.delete_edge(edge)?;
                self.changed += 1;
            }
        }
        Ok(())
    }

    fn write_claimed_edge(
        &mut self,
        from: NodeId,
        kind: Name,
        to: NodeId,
        new: Properties,
    ) -> Result<()> {
        let mut edges = Vec::new();
        self.tx.between(from, kind, to, &mut edges)?;
        for edge in edges {
            if self.is_claimed(edge)? {
                return self.update(edge.into(), &self.tx.properties(edge.into())?, new);
            }
        }
        self.tx.create_edge(from, kind, to, &new)?;
        self.changed += 1;
        Ok(())
    }

    /// Removes the claims from a node that is about to be deleted, so that they are not mistaken
    /// for the user's additions.
    pub(super) fn strip_claims(&mut self, node: NodeId) -> Result<()> {
        if self.changed_claims.is_empty() && !BATCHES.has_rows(self.tx)? {
            return Ok(());
        }
        self.write_node_claims(node, false, &Claims::default())
    }

    pub fn is_relation(&self, edge: Edge) -> bool {
        RELATIONS.contains(&&*self.tx.catalog().text(edge.kind))
    }

    pub fn is_claimed(&self, edge: Edge) -> Result<bool> {
        Ok(self.is_relation(edge) && !self.tx.get(edge.into(), PATCH)?.is_null())
    }
}
