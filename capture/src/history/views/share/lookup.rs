//! Does for a share what the other views do for a whole history: it finds entities and passages,
//! and builds scopes.

use std::collections::BTreeSet;

use chronicle_engine::{Graph, NodeId, View};

use super::contents::{Contents, FIRST_SESSION, entity_node};
use super::day::midnights;
use super::graph::ShareGraph;
use crate::extract::aliases::short_id;
use crate::history::documents::{self, Coverage};
use crate::history::fold::aggregate::{ALL_TIME, Aliases, Id, Span};
use crate::history::fold::log::Edit;
use crate::history::fold::shard::{ShardEntry, ShardKey};
use crate::history::fold::totals::NodeTotals;
use crate::history::schema::Meta;
use crate::history::views::lookup::{normalize_id, session_number};
use crate::history::views::scope::{Scope, scope_of};
use crate::history::views::source::{self, Source};
use crate::history::{Error, Result};

impl ShareGraph {
    /// Works like [`find`](crate::history::find).
    pub fn find_entities(&self, id: &str) -> Vec<NodeId> {
        if let Some(number) = session_number(id) {
            return self.session(number).into_iter().collect();
        }
        let (id, entities) = (normalize_id(id), &self.contents.entities);
        let mut targets: BTreeSet<&Id> = self.target(&id).into_iter().collect();
        if let Some((_, short)) = id.split_once(':').filter(|_| targets.is_empty()) {
            let all = entities.days.values().flat_map(|day| &day.aliases);
            let fits = |long: &Id| long.ends_with(short) && short_id(long).as_deref() == Some(&id);
            targets.extend(all.filter(|(long, _)| fits(long)).map(|(_, target)| target));
        }
        let slots = targets.into_iter().filter_map(|target| entities.slots.get(target).copied());
        slots.filter(|slot| entities.get(*slot).is_some()).map(entity_node).collect()
    }

    /// Works like [`passages_in`](crate::history::passages_in).
    pub fn passages_in(&self, evidence: NodeId) -> Result<Vec<NodeId>> {
        let coverage = self.coverage(evidence)?;
        Ok(coverage.iter().flat_map(Coverage::passages).map(|(node, _)| node).collect())
    }

    /// Returns the graph edits that apply to the share.
    pub fn edits(&self) -> &[Edit] {
        &self.contents.entities.edits
    }

    /// Works like [`scope`](crate::history::scope). The view applies to this graph.
    pub fn scope(&self, scope: &Scope, check: &dyn Fn() -> Result<()>) -> Result<Option<View>> {
        (*scope != Scope::default()).then(|| scope_of(&mut &*self, scope, check)).transpose()
    }

    /// Returns the number of shards that have permitted evidence, in one session or in all.
    pub fn shard_count(&self, session: Option<u64>) -> Result<usize> {
        let mut count = 0;
        for key in self.shards(session.as_slice(), ALL_TIME)? {
            count += usize::from(!self.entries(key)?.is_empty());
        }
        Ok(count)
    }

    /// Returns the id that an extracted id resolves to.
    fn target(&self, id: &Id) -> Option<&Id> {
        self.contents.entities.days.values().find_map(|day| day.aliases.get(id))
    }
}

impl<'g> Source<'g> for &'g ShareGraph {
    fn graph(&self) -> &'g dyn Graph {
        *self
    }

    fn meta(&self) -> &Meta {
        &self.contents.meta
    }

    fn shards(&self, sessions: &[u64], span: Span) -> Result<Vec<ShardKey>> {
        sessions.iter().try_for_each(|number| self.session(*number).map(drop))?;
        let Contents { days, meta, sessions: known, .. } = &*self.contents;
        let hours = source::hours(span, meta);
        let keys = days.values().flat_map(|day| day.shards.keys()).filter(|key| {
            hours.contains(&key.hour)
                && (sessions.is_empty() || sessions.contains(&key.session))
                && (key.session == 0 || known.shown.contains_key(&key.session))
        });
        Ok(keys.copied().collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn shards_with(&mut self, id: &Id) -> Result<Vec<ShardKey>> {
        let Contents { days, entities, .. } = &*self.contents;
        let own = entities.days.iter().filter(|(_, day)| day.aliases.contains_key(id));
        let own = own.filter_map(|(midnight, _)| days.get(midnight));
        Ok(own.flat_map(|day| day.shards.keys().copied()).collect())
    }

    fn entries(&self, key: ShardKey) -> Result<Vec<ShardEntry>> {
        let Contents { days, sessions, .. } = &*self.contents;
        let days = midnights(key.hour).filter_map(|midnight| days.get(&midnight));
        let parts = days.filter_map(|day| day.entries.get(day.shards.get(&key)?.clone()));
        let is_shown = |entry: &&ShardEntry| {
            sessions.hidden_markers.binary_search(&NodeId(entry.node)).is_err()
        };
        Ok(parts.flatten().filter(is_shown).cloned().collect())
    }

    fn resolve(&mut self, key: ShardKey, of: &[ShardEntry], aliases: &mut Aliases) -> Result<()> {
        let days = midnights(key.hour).filter_map(|at| self.contents.entities.days.get(&at));
        let days: Vec<_> = days.collect();
        for entry in of {
            entry.map(|entity| {
                if !aliases.contains_key(&entity.id) {
                    let target = days.iter().find_map(|day| day.aliases.get(&entity.id));
                    aliases.extend(target.map(|target| (entity.id.clone(), target.clone())));
                }
            });
        }
        Ok(())
    }

    fn entity(&mut self, id: &Id) -> Result<Option<(NodeId, &NodeTotals)>> {
        let entities = &self.contents.entities;
        let slot = entities.slots.get(id).copied();
        Ok(slot.and_then(|slot| Some((entity_node(slot), &entities.get(slot)?.total))))
    }

    fn session(&self, number: u64) -> Result<NodeId> {
        let is_shown = self.contents.sessions.shown.contains_key(&number);
        is_shown.then(|| NodeId(FIRST_SESSION + number)).ok_or(Error::NoSession(number))
    }

    fn coverage(&self, evidence: NodeId) -> Result<Option<Coverage>> {
        if self.contents.stored.get(evidence).is_none() {
            return Ok(None);
        }
        let Some(document) = self.document_of(evidence)? else { return Ok(None) };
        match self.contents.documents.copies.get(&document) {
            Some(copy) => Ok(copy.coverages.get(&evidence).cloned()),
            None => documents::coverage(&self.snapshot, evidence),
        }
    }
}
