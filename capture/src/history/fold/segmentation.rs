//! Computes what each shard entry takes from the evidence around it: its task node, its meeting and
//! the previous frame.
//!
//! It works on one [day](super::days) of one session at a time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::claims::extracted;
use super::shard::{PreviousFrame, ShardEntry, Surroundings};
use crate::extract::meetings::{self, CallSpan, Utterance};
use crate::extract::tasks::{self, TaskFrame};

/// A frame that begins after a longer gap than this has no previous frame.
pub const MAX_GAP_MILLIS: i64 = 30 * 60_000;

/// A task node or a meeting never spans a longer time than this without evidence.
pub const PAUSE_MILLIS: i64 = meetings::MAX_GAP_MILLIS;

/// A call may begin this long before its first utterance, and end this long after its last.
pub const CALL_MARGIN_MILLIS: i64 = 5 * 60_000;

/// Returns the surroundings of each of a day's shard entries, which must be in time order.
/// `earlier` is the last frame before the day.
pub fn segment(
    day: &[&ShardEntry],
    earlier: Option<&ShardEntry>,
    session: u64,
) -> Vec<Surroundings> {
    let mut results = vec![Surroundings::default(); day.len()];
    assign_previous_frames(day, earlier, &mut results);
    assign_meetings(day, &mut results);
    assign_tasks(day, session, &mut results);
    results
}

fn assign_previous_frames(
    day: &[&ShardEntry],
    earlier: Option<&ShardEntry>,
    results: &mut [Surroundings],
) {
    let as_before = |frame: &ShardEntry| {
        let (frame_facts, app) = (frame.facts.frame.as_ref()?, frame.facts.app.clone()?);
        Some(PreviousFrame {
            end: frame.end(),
            app,
            focus: frame_facts.focus.clone(),
            screen: frame_facts.screen.clone(),
        })
    };
    let mut last = earlier.and_then(as_before);
    for (entry, surroundings) in day.iter().zip(results) {
        // Copied and typed text gets a previous frame too, because an event that names no app
        // happened in the app that was in front.
        if entry.facts.frame.is_some() || entry.facts.copied_or_typed.is_some() {
            surroundings.before =
                last.clone().filter(|last| entry.start - last.end <= MAX_GAP_MILLIS);
        }
        last = as_before(entry).or(last);
    }
}

fn assign_meetings(day: &[&ShardEntry], results: &mut [Surroundings]) {
    let mut spoken: FxHashMap<&str, (i64, i64)> = FxHashMap::default();
    for cue in day.iter().filter(|entry| entry.facts.frame.is_none()) {
        if let Some(name) = &cue.facts.call {
            spoken.entry(name).or_insert((cue.start, cue.end())).1 = cue.end();
        }
    }
    let calls = day.iter().zip(results).filter_map(|(entry, surroundings)| {
        let fallback =
            entry.facts.frame.as_ref().map(|frame_facts| &*frame_facts.window_or_page.name);
        // A window of any app counts as the call if it has a transcript's name while that
        // transcript is running.
        let during = |(start, end): &(i64, i64)| {
            entry.end() >= start - CALL_MARGIN_MILLIS && entry.start <= end + CALL_MARGIN_MILLIS
        };
        let name = entry
            .facts
            .call
            .as_deref()
            .or(fallback.filter(|title| spoken.get(title).is_some_and(during)))?;
        let span = CallSpan { start: entry.start, end: entry.end(), name, fallback };
        Some((span, (*entry, surroundings)))
    });
    let (spans, parts): (Vec<_>, Vec<_>) = calls.unzip();
    let mut parts = parts.into_iter();
    for (meeting, length) in meetings::group(&spans) {
        let (meeting, mut speech, mut results) = (Arc::new(meeting), Vec::new(), Vec::new());
        for (entry, surroundings) in parts.by_ref().take(length) {
            surroundings.meeting = Some(meeting.clone());
            if entry.facts.frame.is_none() {
                let (speaker, entities) = (entry.facts.speaker.as_deref(), &entry.facts.entities);
                speech.push(Utterance { speaker, entities: extracted(entities) });
                results.push(surroundings);
            }
        }
        for (at, topic) in meetings::topics(&speech) {
            results[at].task_topics.push(Arc::new(topic));
        }
    }
}

fn assign_tasks(day: &[&ShardEntry], session: u64, results: &mut [Surroundings]) {
    let frames = day.iter().zip(results).filter_map(|(entry, surroundings)| {
        let frame_facts = entry.facts.frame.as_ref()?;
        let task_frame = TaskFrame {
            start: entry.start,
            millis: entry.millis,
            screen: &frame_facts.screen,
            window_or_page: &frame_facts.window_or_page,
            meeting: surroundings.meeting.clone(),
            entities: extracted(&entry.facts.entities),
            topics: &frame_facts.topics,
        };
        Some((task_frame, surroundings))
    });
    let (task_frames, mut results): (Vec<_>, Vec<_>) = frames.unzip();
    let owner = if session == 0 { String::new() } else { format!("-{session}") };
    for task in tasks::split(&task_frames, &owner) {
        let entity = Arc::new(task.entity);
        for at in task.frames {
            let topics = task_frames[at].topics.iter().map(|(topic, _)| topic);
            results[at].task_topics =
                topics.filter(|topic| task.topics.contains(&topic.id)).cloned().collect();
            results[at].task = Some(entity.clone());
        }
    }
}
