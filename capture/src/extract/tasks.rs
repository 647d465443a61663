//! Splits a day's frames into tasks: stretches in which the same screens and topics keep returning.
//!
//! People glance at mail and come back, so a switch of window means little. A task ends where the
//! minutes before a switch and the minutes after it have almost nothing in common.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::entity::{Certainty, Detail, Entity, Label};

const MINUTE: i64 = 60_000;
/// A longer absence ends a task.
const MAX_GAP: i64 = 5 * MINUTE;
/// How far to look on each side of a switch.
const HORIZON: i64 = 8 * MINUTE;
/// And at how many visits at most, which bounds the cost when frames have no duration.
const HORIZON_VISITS: usize = 60;
/// Anything shorter is a detour.
const MIN_LENGTH: i64 = 4 * MINUTE;
/// The cosine under which two sides of a switch are different work.
const UNRELATED: f64 = 0.25;
const MAX_TOPICS: usize = 3;

/// One frame, as far as tasks are concerned.
pub struct Step<'a> {
    pub start: i64,
    pub millis: i64,
    pub screen: &'a Entity,
    pub place: &'a Entity,
    pub meeting: Option<Arc<Entity>>,
    pub entities: &'a [Arc<Entity>],
    pub topics: &'a [(Arc<Entity>, u16)],
}

/// A task, and the steps that it spans.
pub struct Task {
    pub entity: Entity,
    pub steps: Range<usize>,
    /// The ids of its leading topics.
    pub topics: Vec<Arc<str>>,
}

/// Consecutive steps on one screen.
struct Visit {
    first: usize,
    start: i64,
    end: i64,
    /// What it showed, as numbers, and how telling each is.
    features: Vec<(usize, f64)>,
}

/// The tasks of `steps`, which are in order of time. `owner` keeps the ids of two sessions apart.
pub fn split(steps: &[Step], owner: &str) -> Vec<Task> {
    let (visits, features) = visits(steps);
    let mut cuts = Vec::new();
    for run in visits.chunk_by(|a, b| b.start - a.end <= MAX_GAP) {
        cuts.push(run[0].first);
        cuts.extend(boundaries(run, features).into_iter().map(|at| run[at].first));
    }
    cuts.push(steps.len());

    let mut tasks: Vec<Task> = Vec::new();
    for cut in cuts.windows(2) {
        let mut task = describe(steps, cut[0]..cut[1], owner);
        let resumes = |last: &mut Task| {
            let end = &steps[last.steps.end - 1];
            last.entity.name == task.entity.name
                && steps[cut[0]].start - (end.start + end.millis) <= MAX_GAP
        };
        if let Some(last) = tasks.pop_if(resumes) {
            task = describe(steps, last.steps.start..cut[1], owner);
        }
        tasks.push(task);
    }
    tasks
}

fn visits(steps: &[Step]) -> (Vec<Visit>, usize) {
    let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
    let mut visits: Vec<Visit> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let end = step.start + step.millis;
        if let Some(last) = visits.last_mut().filter(|last| {
            steps[last.first].screen.id == step.screen.id && step.start - last.end <= MAX_GAP
        }) {
            last.end = last.end.max(end);
            continue;
        }
        let telling = |entity: &&Arc<Entity>| {
            entity.certainty > Certainty::Guess && entity.label != Label::Person
        };
        let named = step.entities.iter().filter(telling).take(6).map(|entity| (&**entity, 0.4));
        let topics = step.topics.iter().map(|(topic, _)| (&**topic, 0.7));
        let features =
            [(step.screen, 1.0), (step.place, 0.7)].into_iter().chain(topics).chain(named).map(
                |(entity, weight)| {
                    let next = numbers.len();
                    (*numbers.entry(&entity.id).or_insert(next), weight)
                },
            );
        visits.push(Visit { first: at, start: step.start, end, features: features.collect() });
    }
    (visits, numbers.len())
}

/// The positions in an unbroken `run` at which a new task begins, in order.
fn boundaries(run: &[Visit], features: usize) -> Vec<usize> {
    let (start, end) = (run[0].start, run[run.len() - 1].end);
    let mut sums = vec![[0.0; 2]; features];
    let inner = (1..run.len())
        .filter(|at| (start + MIN_LENGTH..=end - MIN_LENGTH).contains(&run[*at].start));
    let mut switches: Vec<_> = inner
        .map(|at| (likeness(run, at, &mut sums), at))
        .filter(|(likeness, _)| *likeness < UNRELATED)
        .collect();
    switches.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut cuts: Vec<usize> = Vec::new();
    for (_, at) in switches {
        if cuts.iter().all(|cut| (run[*cut].start - run[at].start).abs() >= MIN_LENGTH * 3 / 2) {
            cuts.push(at);
        }
    }
    cuts.sort_unstable();
    cuts
}

/// The cosine between what was shown before visit `at` and from it on. `sums` is scratch, left zeroed.
fn likeness(run: &[Visit], at: usize, sums: &mut [[f64; 2]]) -> f64 {
    let (from, to) = (run[at].start - HORIZON, run[at].start + HORIZON);
    let before = run[..at]
        .iter()
        .rev()
        .take(HORIZON_VISITS)
        .take_while(|visit| visit.end > from)
        .map(|visit| (0, visit));
    let after = run[at..]
        .iter()
        .take(HORIZON_VISITS)
        .take_while(|visit| visit.start < to)
        .map(|visit| (1, visit));
    let both = before.chain(after);
    for (side, visit) in both.clone() {
        let millis = (visit.end.min(to) - visit.start.max(from)).max(1000) as f64;
        visit
            .features
            .iter()
            .for_each(|(feature, weight)| sums[*feature][side] += millis * weight * weight);
    }
    // Square roots of time, so that one long look does not drown the rest.
    let (mut shared, mut sizes) = (0.0, [0.0; 2]);
    for (feature, _) in both.flat_map(|(_, visit)| &visit.features) {
        let [before, after] = std::mem::take(&mut sums[*feature]);
        shared += (before * after).sqrt();
        sizes = [sizes[0] + before, sizes[1] + after];
    }
    shared / (sizes[0] * sizes[1]).sqrt().max(1.0)
}

/// Names a task after the topic that held the screen longest, favouring one seen in several places.
fn describe(steps: &[Step], range: Range<usize>, owner: &str) -> Task {
    let mut places: FxHashMap<&str, (i64, &Entity)> = FxHashMap::default();
    let mut shown: FxHashMap<(&str, &str), (i64, &Entity, u16)> = FxHashMap::default();
    for step in &steps[range.clone()] {
        let millis = step.millis.max(1000);
        places.entry(&step.place.id).or_insert((0, step.place)).0 += millis;
        for (topic, score) in step.topics {
            shown.entry((&topic.id, &step.place.id)).or_insert((0, topic, *score)).0 += millis;
        }
    }
    let mut topics: FxHashMap<&str, (i64, &Entity)> = FxHashMap::default();
    for (millis, topic, score) in shown.values() {
        let sum = topics.entry(&topic.id).or_insert((0, topic));
        *sum = (sum.0 + millis.isqrt() * i64::from(*score), sum.1.min(topic));
    }
    let (places, topics) = (heaviest(places), heaviest(topics));
    let subject = places[0];
    let start = Timestamp::from_millisecond(steps[range.start].start).unwrap_or_default();
    let key = format!("{}{owner}", start.strftime("%Y-%m-%dT%H%M%S"));
    // Time spent mostly in a call is that meeting, whatever was looked up meanwhile.
    let meeting = steps[range.clone()]
        .iter()
        .filter(|step| step.place.id == subject.id)
        .find_map(|step| step.meeting.as_deref());
    let entity = Entity::keyed(
        Label::Task,
        &key,
        &meeting.or(topics.first().copied()).unwrap_or(subject).name,
    )
    .with(Detail::Kind, subject.detail(Detail::Kind).map_or("other", |kind| kind))
    .with(Detail::Subject, &subject.name);
    Task {
        entity,
        steps: range,
        topics: topics.iter().take(MAX_TOPICS).map(|topic| topic.id.clone()).collect(),
    }
}

fn heaviest<'a>(weights: FxHashMap<&str, (i64, &'a Entity)>) -> Vec<&'a Entity> {
    let mut ranked: Vec<_> = weights.into_values().collect();
    ranked.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.into_iter().map(|(_, entity)| entity).collect()
}
