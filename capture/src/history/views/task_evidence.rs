//! The evidence of some screens, meetings and memories, which is what a task's scope holds.

use std::collections::BTreeSet;
use std::sync::Arc;

use chronicle_engine::Snapshot;
use rustc_hash::FxHashSet;

use crate::extract::{Certainty, Detail, Entity, Label};
use crate::history::Result;
use crate::history::fold::aggregate::Id;
use crate::history::fold::resolver::Resolver;
use crate::history::fold::shard::{ShardKey, Sighting};
use crate::history::schema::Evidence;

/// A copy is noticed at the next sample, so it may be dated this long after its frame.
const COPY_DELAY_MILLIS: i64 = 10_000;

pub struct TaskEvidence {
    /// The screens and meetings, and the ids that were merged into them.
    ids: FxHashSet<Id>,
    memories: FxHashSet<u64>,
    shards: BTreeSet<ShardKey>,
}

impl TaskEvidence {
    /// An id that is no screen's, meeting's or memory's stands for nothing.
    pub fn load(
        graph: &Snapshot,
        resolver: &mut Resolver,
        given: &[String],
    ) -> Result<TaskEvidence> {
        let (mut ids, mut memories, mut shards) =
            (FxHashSet::default(), FxHashSet::default(), BTreeSet::new());
        for id in given {
            memories.extend(id.strip_prefix("memory:").and_then(|id| id.parse::<u64>().ok()));
            if matches!(Label::of(id), Some((Label::Screen | Label::Meeting, _))) {
                let id = Id::from(id.as_str());
                ids.extend(resolver.entry(graph, &id)?.total.aliases.iter().cloned());
                ids.insert(id);
            }
        }
        for id in &ids {
            shards.extend(resolver.entry(graph, id)?.shards());
        }
        Ok(TaskEvidence { ids, memories, shards })
    }

    /// Whether a shard may hold any of it. Only entities know their shards, and memories do not.
    pub fn may_be_in(&self, shard: ShardKey) -> bool {
        self.shards.contains(&shard) || (shard.session == 0 && !self.memories.is_empty())
    }

    /// Leaves the frames of the screens, the frames and speech of the meetings, the memories, and
    /// what was copied or typed on the screens.
    pub fn retain(&self, sightings: &mut Vec<Sighting>) {
        sightings.retain(|sighting| self.holds(sighting));
        for sighting in sightings {
            sighting.surroundings.task = stretch(sighting);
        }
    }

    fn holds(&self, sighting: &Sighting) -> bool {
        let Sighting { facts, surroundings, .. } = sighting;
        let is_chosen = |entity: &Arc<Entity>| self.ids.contains(&entity.id);
        match sighting.evidence {
            Evidence::Memory => self.memories.contains(&sighting.id),
            Evidence::Event => surroundings.before.as_ref().is_some_and(|frame| {
                is_chosen(&frame.screen)
                    && sighting.start <= frame.end + COPY_DELAY_MILLIS
                    && facts.app.as_ref().is_none_or(|app| app.id == frame.app.id)
            }),
            Evidence::Frame | Evidence::Utterance => facts
                .shown
                .iter()
                .map(|shown| &shown.screen)
                .chain(&surroundings.meeting)
                .any(is_chosen),
        }
    }
}

/// A frame's stretch of work, named by no more than that frame shows: the stretch may have been
/// mostly about something else. A frame that shows the real name has the say.
fn stretch(frame: &Sighting) -> Option<Arc<Entity>> {
    let (task, place) = (frame.surroundings.task.as_ref()?, &frame.facts.shown.as_ref()?.place);
    let mut shown =
        frame.surroundings.task_topics.iter().chain(&frame.surroundings.meeting).chain([place]);
    let (name, certainty) = match shown.any(|entity| entity.name == task.name) {
        true => (&task.name, Certainty::Opened),
        false => (&place.name, Certainty::Named),
    };
    let entity = Entity { name: name.clone(), certainty, details: Vec::new(), ..(**task).clone() };
    let kind = place.detail(Detail::Kind).map_or("other", |kind| kind);
    Some(Arc::new(entity.with(Detail::Kind, kind).with(Detail::Subject, &place.name)))
}
