//! Computes what each sighting takes from the evidence around it: its task node, its meeting and
//! the previous frame.
//!
//! It works on one [day](super::days) of one session at a time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::shard::{Before, Sighting, Surroundings};
use crate::extract::meetings::{self, Moment, Remark};
use crate::extract::tasks::{self, Step};
use crate::history::edits::patches::extracted;

/// A frame that begins after a longer gap than this has no previous frame.
pub const MAX_GAP_MILLIS: i64 = 30 * 60_000;

/// A task node or a meeting never spans a longer time than this without evidence.
pub const PAUSE_MILLIS: i64 = meetings::MAX_GAP_MILLIS;

/// A call may begin this long before its first utterance, and end this long after its last.
pub const CALL_MARGIN_MILLIS: i64 = 5 * 60_000;

/// Returns the surroundings of each of a day's sightings, which must be in time order. `earlier` is
/// the last frame before the day.
pub fn segment(day: &[&Sighting], earlier: Option<&Sighting>, session: u64) -> Vec<Surroundings> {
    let mut results = vec![Surroundings::default(); day.len()];
    assign_previous_frames(day, earlier, &mut results);
    assign_meetings(day, &mut results);
    assign_tasks(day, session, &mut results);
    results
}

fn assign_previous_frames(
    day: &[&Sighting],
    earlier: Option<&Sighting>,
    results: &mut [Surroundings],
) {
    let as_before = |frame: &Sighting| {
        let (shown, app) = (frame.facts.shown.as_ref()?, frame.facts.app.clone()?);
        Some(Before {
            end: frame.end(),
            app,
            focus: shown.focus.clone(),
            screen: shown.screen.clone(),
        })
    };
    let mut last = earlier.and_then(as_before);
    for (sighting, surroundings) in day.iter().zip(results) {
        // Copied and typed text gets a previous frame too, because an event that names no app
        // happened in the app that was in front.
        if sighting.facts.shown.is_some() || sighting.facts.handled.is_some() {
            surroundings.before =
                last.clone().filter(|last| sighting.start - last.end <= MAX_GAP_MILLIS);
        }
        last = as_before(sighting).or(last);
    }
}

fn assign_meetings(day: &[&Sighting], results: &mut [Surroundings]) {
    let mut spoken: FxHashMap<&str, (i64, i64)> = FxHashMap::default();
    for cue in day.iter().filter(|sighting| sighting.facts.shown.is_none()) {
        if let Some(name) = &cue.facts.call {
            spoken.entry(name).or_insert((cue.start, cue.end())).1 = cue.end();
        }
    }
    let calls = day.iter().zip(results).filter_map(|(sighting, surroundings)| {
        let fallback = sighting.facts.shown.as_ref().map(|shown| &*shown.place.name);
        // A window of any app counts as the call if it has a transcript's name while that
        // transcript is running.
        let during = |(start, end): &(i64, i64)| {
            sighting.end() >= start - CALL_MARGIN_MILLIS
                && sighting.start <= end + CALL_MARGIN_MILLIS
        };
        let name = sighting
            .facts
            .call
            .as_deref()
            .or(fallback.filter(|title| spoken.get(title).is_some_and(during)))?;
        let moment = Moment { start: sighting.start, end: sighting.end(), name, fallback };
        Some((moment, (*sighting, surroundings)))
    });
    let (moments, parts): (Vec<_>, Vec<_>) = calls.unzip();
    let mut parts = parts.into_iter();
    for (meeting, length) in meetings::group(&moments) {
        let (meeting, mut speech, mut results) = (Arc::new(meeting), Vec::new(), Vec::new());
        for (sighting, surroundings) in parts.by_ref().take(length) {
            surroundings.meeting = Some(meeting.clone());
            if sighting.facts.shown.is_none() {
                let (speaker, entities) =
                    (sighting.facts.speaker.as_deref(), &sighting.facts.entities);
                speech.push(Remark { speaker, entities: extracted(entities) });
                results.push(surroundings);
            }
        }
        for (at, topic) in meetings::topics(&speech) {
            results[at].task_topics.push(Arc::new(topic));
        }
    }
}

fn assign_tasks(day: &[&Sighting], session: u64, results: &mut [Surroundings]) {
    let frames = day.iter().zip(results).filter_map(|(sighting, surroundings)| {
        let shown = sighting.facts.shown.as_ref()?;
        let step = Step {
            start: sighting.start,
            millis: sighting.millis,
            screen: &shown.screen,
            place: &shown.place,
            meeting: surroundings.meeting.clone(),
            entities: extracted(&sighting.facts.entities),
            topics: &shown.topics,
        };
        Some((step, surroundings))
    });
    let (steps, mut results): (Vec<_>, Vec<_>) = frames.unzip();
    let owner = if session == 0 { String::new() } else { format!("-{session}") };
    for task in tasks::split(&steps, &owner) {
        let entity = Arc::new(task.entity);
        for at in task.steps {
            let topics = steps[at].topics.iter().map(|(topic, _)| topic);
            results[at].task_topics =
                topics.filter(|topic| task.topics.contains(&topic.id)).cloned().collect();
            results[at].task = Some(entity.clone());
        }
    }
}
