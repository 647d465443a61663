//! Finds every id and name that an entity has had, so that all its mentions can be forgotten.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::extract::Entity;
use crate::history::fold::aggregate::Id;
use crate::history::fold::log::Op;
use crate::history::fold::resolver::Resolver;
use crate::history::fold::shard::{self, ShardEntry};
use crate::history::views::lookup::only_entity;
use crate::history::{History, Pattern, Result};

/// The ways in which evidence can mention one entity.
#[derive(Clone, Debug)]
pub struct Mentions {
    /// The entity's full id.
    pub id: String,
    /// The names that were extracted or given, for the entity and for those merged into it.
    pub names: Vec<String>,
    ids: FxHashSet<Id>,
}

impl Mentions {
    /// Returns a pattern that matches each of the names.
    pub fn pattern(&self) -> Pattern {
        Pattern::any_name(&self.names)
    }

    /// Whether the graph counts this evidence for the entity, whatever its text says.
    pub(super) fn is_cited_by(&self, entry: &ShardEntry) -> bool {
        let ShardEntry { facts, surroundings, .. } = entry;
        let of_frame = facts.frame.iter().flat_map(|frame| {
            let topics = frame.topics.iter().map(|(topic, _)| topic);
            topics.chain([&frame.window_or_page, &frame.screen]).chain(&frame.site)
        });
        let own = facts.entities.iter().chain(&facts.app).chain(&facts.speaker).chain(of_frame);
        (own.chain(&surroundings.task).chain(&surroundings.meeting))
            .any(|entity| self.ids.contains(&entity.id))
    }
}

impl History {
    /// Returns the mentions of an entity, which may be given by a short id or a merged one. It
    /// reads the shards in which the entity occurs.
    pub fn mentions(&self, id: &str) -> Result<Mentions> {
        let graph = self.store.snapshot()?;
        let (id, mut resolver) = (only_entity(&graph, id)?, Resolver::load(&graph)?);
        let mut ids = resolver.candidates(&graph, &BTreeSet::from([id.clone()]))?;
        ids.insert(id.clone());
        let (mut names, mut keys) = (BTreeSet::new(), BTreeSet::new());
        for edit in resolver.log.edits() {
            if let Op::Rename { id, name } | Op::Retype { id, name, .. } | Op::Add { id, name, .. } =
                &edit.op
                && ids.contains(id)
            {
                names.insert(name.to_string());
            }
        }
        for id in &ids {
            keys.extend(resolver.entry(&graph, id)?.shards());
        }
        let is_it = |entity: &Entity| ids.contains(&entity.id);
        for key in keys {
            for entry in shard::load_where(&graph, key, is_it)? {
                entry.map(|entity| names.extend(is_it(entity).then(|| entity.name.to_string())));
            }
        }
        Ok(Mentions { id: id.to_string(), names: names.into_iter().collect(), ids })
    }
}
