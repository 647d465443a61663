//! Selects the evidence for a task's scope, which is that of the given screens, meetings and
//! memories.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::source::Source;
use crate::extract::{Certainty, Detail, Entity, Label};
use crate::history::Result;
use crate::history::fold::aggregate::Id;
use crate::history::fold::shard::{ShardEntry, ShardKey};
use crate::history::schema::Evidence;

/// The recorder notices a copy to the clipboard only at the next sample, so the event may be dated
/// this long after the end of its frame.
const COPY_DELAY_MILLIS: i64 = 10_000;

pub struct TaskEvidence {
    /// The screens and meetings, and the ids that were merged into them.
    ids: FxHashSet<Id>,
    memories: FxHashSet<u64>,
    shards: BTreeSet<ShardKey>,
}

impl TaskEvidence {
    /// Looks up the `given` ids. It ignores any id that is not that of a screen, a meeting or a
    /// memory.
    pub fn load(source: &mut dyn Source, given: &[String]) -> Result<TaskEvidence> {
        let (mut ids, mut memories, mut shards) =
            (FxHashSet::default(), FxHashSet::default(), BTreeSet::new());
        for id in given {
            memories.extend(id.strip_prefix("memory:").and_then(|id| id.parse::<u64>().ok()));
            if matches!(Label::of(id), Some((Label::Screen | Label::Meeting, _))) {
                let id = Id::from(id.as_str());
                ids.extend(
                    source.entity(&id)?.iter().flat_map(|(_, total)| &total.aliases).cloned(),
                );
                ids.insert(id);
            }
        }
        for id in &ids {
            shards.extend(source.shards_with(id)?);
        }
        Ok(TaskEvidence { ids, memories, shards })
    }

    /// Whether the shard may hold any of the selected evidence. Only entities have a list of their
    /// shards, so any shard outside a session may hold a selected memory.
    pub fn may_be_in(&self, shard: ShardKey) -> bool {
        self.shards.contains(&shard) || (shard.session == 0 && !self.memories.is_empty())
    }

    /// Keeps only the selected shard entries: the frames of the screens, the frames and utterances
    /// of the meetings, the memories, and the text that was copied or typed on the screens.
    pub fn retain(&self, entries: &mut Vec<ShardEntry>) {
        entries.retain(|entry| self.holds(entry));
        for entry in entries {
            entry.surroundings.task = task_as_shown(entry);
        }
    }

    fn holds(&self, entry: &ShardEntry) -> bool {
        let ShardEntry { facts, surroundings, .. } = entry;
        let is_chosen = |entity: &Arc<Entity>| self.ids.contains(&entity.id);
        match entry.evidence {
            Evidence::Memory => self.memories.contains(&entry.id),
            Evidence::Event => surroundings.before.as_ref().is_some_and(|frame| {
                is_chosen(&frame.screen)
                    && entry.start <= frame.end + COPY_DELAY_MILLIS
                    && facts.app.as_ref().is_none_or(|app| app.id == frame.app.id)
            }),
            Evidence::Frame | Evidence::Utterance => facts
                .frame
                .iter()
                .map(|shown| &shown.screen)
                .chain(&surroundings.meeting)
                .any(is_chosen),
        }
    }
}

/// Returns the frame's task node with a name and details that reveal only what this frame shows,
/// because the task node may have been mostly about something else. If the frame shows the real
/// name, the result keeps it and gets the highest certainty, so that it wins over other frames.
fn task_as_shown(frame: &ShardEntry) -> Option<Arc<Entity>> {
    let (task, window_or_page) =
        (frame.surroundings.task.as_ref()?, &frame.facts.frame.as_ref()?.window_or_page);
    let mut shown = frame
        .surroundings
        .task_topics
        .iter()
        .chain(&frame.surroundings.meeting)
        .chain([window_or_page]);
    let (name, certainty) = match shown.any(|entity| entity.name == task.name) {
        true => (&task.name, Certainty::Opened),
        false => (&window_or_page.name, Certainty::Named),
    };
    let entity = Entity { name: name.clone(), certainty, details: Vec::new(), ..(**task).clone() };
    let kind = window_or_page.detail(Detail::Kind).map_or("other", |kind| kind);
    Some(Arc::new(entity.with(Detail::Kind, kind).with(Detail::Subject, &window_or_page.name)))
}
