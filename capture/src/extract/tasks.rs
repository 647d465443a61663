//! Splits a day's frames into tasks: stretches in which the same screens and topics keep returning.
//!
//! People glance at mail and come back, so a switch of window means little. A task ends where the
//! minutes before a switch and the minutes after it have almost nothing in common. Stretches that are
//! alike are then grouped, and named after the group's leading topic.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::entity::{Certainty, Detail, Entity, Label};

const MINUTE: i64 = 60_000;
/// A longer absence ends a task.
const MAX_GAP: i64 = 5 * MINUTE;
/// How far to look on each side of a switch.
const HORIZON: i64 = 10 * MINUTE;
/// And at how many visits at most, which bounds the cost when frames have no duration.
const HORIZON_VISITS: usize = 60;
/// No cut leaves a shorter piece.
const MIN_LENGTH: i64 = 4 * MINUTE;
/// The cosine under which two sides of a switch are different work.
const UNRELATED: f64 = 0.25;
/// The cosine from which two stretches, however far apart, are the same work.
const SAME_WORK: f64 = 0.35;
/// Other work is part of the task around it if it takes less than this.
const MAX_DETOUR: i64 = 8 * MINUTE;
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
    steps: Range<usize>,
    start: i64,
    end: i64,
    /// What it showed, as numbers, and how telling each is.
    features: Vec<(usize, f64)>,
}

/// Visits between two cuts.
struct Stretch {
    steps: Range<usize>,
    start: i64,
    end: i64,
    /// Stretches of the same work have the same number.
    group: usize,
}

/// For how long each feature was shown.
type Profile = BTreeMap<usize, f64>;

/// The tasks of `steps`, which are in order of time. `owner` keeps the ids of two sessions apart.
pub fn split(steps: &[Step], owner: &str) -> Vec<Task> {
    let (visits, features) = visits(steps);
    let (mut stretches, mut groups) = (Vec::<Stretch>::new(), Vec::new());
    for run in visits.chunk_by(|a, b| b.start - a.end <= MAX_GAP) {
        let mut cuts = vec![0];
        cuts.extend(boundaries(run, features).into_iter().chain([run.len()]));
        let first_of_run = stretches.len();
        for part in cuts.windows(2).map(|cut| &run[cut[0]..cut[1]]) {
            let (first, last) = (&part[0], &part[part.len() - 1]);
            let mut stretch = Stretch {
                steps: first.steps.start..last.steps.end,
                start: first.start,
                end: last.end,
                group: join(&mut groups, part),
            };
            let resumed = match &stretches[first_of_run..] {
                [.., last] if last.group == stretch.group => 1,
                [.., earlier, detour]
                    if earlier.group == stretch.group && detour.end - detour.start < MAX_DETOUR =>
                {
                    2
                }
                _ => 0,
            };
            if let Some(earlier) = stretches.drain(stretches.len() - resumed..).next() {
                (stretch.steps.start, stretch.start) = (earlier.steps.start, earlier.start);
            }
            stretches.push(stretch);
        }
    }
    let mut candidates = vec![Vec::new(); groups.len()];
    stretches
        .iter()
        .for_each(|stretch| candidates[stretch.group].extend(&steps[stretch.steps.clone()]));
    let shared: Vec<_> = candidates.iter().map(|steps| leaders(steps)).collect();
    let task = |stretch: Stretch| {
        let (range, group) = (stretch.steps, stretch.group);
        // A stretch that never showed what its group is named after is named by itself.
        let (own, lead) = (&steps[range.clone()], shared[group][0]);
        let shows = |step: &Step| {
            step.place.id == lead.id || step.topics.iter().any(|(topic, _)| topic.id == lead.id)
        };
        match own.iter().any(shows) {
            true => describe(steps, range, &shared[group], owner),
            false => describe(steps, range, &leaders(&Vec::from_iter(own)), owner),
        }
    };
    stretches.into_iter().map(task).collect()
}

/// Adds visits to the group that they are most like, or to a new one, and returns its number.
fn join(groups: &mut Vec<Profile>, visits: &[Visit]) -> usize {
    let mut own = Profile::new();
    for visit in visits {
        let millis = (visit.end - visit.start).max(1000) as f64;
        visit.features.iter().for_each(|(feature, weight)| {
            *own.entry(*feature).or_default() += millis * weight * weight
        });
    }
    let size = |profile: &Profile| profile.values().sum::<f64>();
    let cosine = |group: &Profile| {
        let shared: f64 = own
            .iter()
            .filter_map(|(feature, millis)| Some((millis * group.get(feature)?).sqrt()))
            .sum();
        shared / (size(&own) * size(group)).sqrt()
    };
    let likest = groups
        .iter()
        .map(cosine)
        .enumerate()
        .filter(|(_, cosine)| *cosine >= SAME_WORK)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let at = likest.map_or(groups.len(), |(at, _)| at);
    groups.resize_with(groups.len().max(at + 1), Profile::new);
    own.into_iter().for_each(|(feature, millis)| *groups[at].entry(feature).or_default() += millis);
    at
}

fn visits(steps: &[Step]) -> (Vec<Visit>, usize) {
    let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
    let mut visits: Vec<Visit> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let end = step.start + step.millis;
        if let Some(last) = visits.last_mut().filter(|last| {
            steps[last.steps.start].screen.id == step.screen.id && step.start - last.end <= MAX_GAP
        }) {
            (last.steps.end, last.end) = (at + 1, last.end.max(end));
            continue;
        }
        let title_weight = |entity: &&Arc<Entity>| {
            entity.certainty > Certainty::Guess && entity.label != Label::Person
        };
        let named =
            step.entities.iter().filter(title_weight).take(6).map(|entity| (&**entity, 0.4));
        let topics = step.topics.iter().map(|(topic, _)| (&**topic, 0.7));
        let features =
            [(step.screen, 1.0), (step.place, 0.7)].into_iter().chain(topics).chain(named).map(
                |(entity, weight)| {
                    let next = numbers.len();
                    (*numbers.entry(&entity.id).or_insert(next), weight)
                },
            );
        visits.push(Visit {
            steps: at..at + 1,
            start: step.start,
            end,
            features: features.collect(),
        });
    }
    (visits, numbers.len())
}

/// The positions in an unbroken `run` at which a new task begins, in order.
fn boundaries(run: &[Visit], features: usize) -> Vec<usize> {
    let (start, end) = (run[0].start, run[run.len() - 1].end);
    let mut totals = vec![[0.0; 2]; features];
    let inner = (1..run.len())
        .filter(|at| (start + MIN_LENGTH..=end - MIN_LENGTH).contains(&run[*at].start));
    let mut switches: Vec<_> = inner
        .map(|at| (likeness(run, at, &mut totals), at))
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
fn likeness(run: &[Visit], at: usize, totals: &mut [[f64; 2]]) -> f64 {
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
            .for_each(|(feature, weight)| totals[*feature][side] += millis * weight * weight);
    }
    // Square roots of time, so that one long look does not drown the rest.
    let (mut shared, mut sizes) = (0.0, [0.0; 2]);
    for (feature, _) in both.flat_map(|(_, visit)| &visit.features) {
        let [before, after] = std::mem::take(&mut totals[*feature]);
        shared += (before * after).sqrt();
        sizes = [sizes[0] + before, sizes[1] + after];
    }
    shared / (sizes[0] * sizes[1]).sqrt().max(1.0)
}

/// How much a frame's title says about the work. People choose those of tickets and documents.
fn title_weight(step: &Step) -> i64 {
    let is_open = |entity: &Arc<Entity>| {
        entity.label == Label::Ticket && entity.certainty == Certainty::Opened
    };
    match step.place.detail(Detail::Kind).map(|kind| &**kind) {
        _ if step.entities.iter().any(is_open) => 6,
        Some("review" | "writing" | "slides" | "design") => 4,
        Some("coding" | "mail" | "spreadsheet" | "search") => 3,
        Some("terminal" | "reading" | "browsing" | "dashboard" | "other") => 2,
        _ => 1,
    }
}

/// What a group of stretches is about, best first: the topics that held the screen longest,
/// favouring those seen in several places. If none held it for long, its main window or page.
fn leaders<'a>(steps: &[&Step<'a>]) -> Vec<&'a Entity> {
    let mut shown: FxHashMap<(&str, &str), (i64, &Entity, i64)> = FxHashMap::default();
    let (mut places, mut held) = (FxHashMap::default(), FxHashMap::<&str, i64>::default());
    for step in steps {
        let (millis, title_weight) = (step.millis.max(1000), title_weight(step));
        places.entry(&*step.place.id).or_insert((0, step.place)).0 += millis * title_weight;
        for (topic, score) in step.topics {
            let worth = title_weight * i64::from(*score);
            shown.entry((&topic.id, &step.place.id)).or_insert((0, topic, worth)).0 += millis;
            *held.entry(&topic.id).or_default() += millis * title_weight * title_weight;
        }
    }
    // A topic that was only passed by names nothing. A glance at a ticket says more than one at the news.
    let least = places.values().map(|(weight, _)| weight / 2).max().unwrap_or(0);
    let mut topics: FxHashMap<&str, (i64, &Entity)> = FxHashMap::default();
    for (millis, topic, worth) in
        shown.into_values().filter(|(_, topic, _)| held[&*topic.id] >= least)
    {
        let sum = topics.entry(&topic.id).or_insert((0, topic));
        *sum = (sum.0 + millis.isqrt() * worth, sum.1.min(topic));
    }
    let most = if topics.is_empty() { 1 } else { MAX_TOPICS };
    heaviest(if topics.is_empty() { places } else { topics }).into_iter().take(most).collect()
}

/// Names a task after its group's first leader, unless it was spent mostly in a call.
fn describe(steps: &[Step], range: Range<usize>, leaders: &[&Entity], owner: &str) -> Task {
    let own = &steps[range.clone()];
    let mut places: FxHashMap<&str, (i64, &Entity)> = FxHashMap::default();
    own.iter().for_each(|step| {
        places.entry(&step.place.id).or_insert((0, step.place)).0 += step.millis.max(1000)
    });
    let subject = heaviest(places)[0];
    let meeting = own
        .iter()
        .filter(|step| step.place.id == subject.id)
        .find_map(|step| step.meeting.as_deref());
    let start = Timestamp::from_millisecond(own[0].start).unwrap_or_default();
    let key = format!("{}{owner}", start.strftime("%Y-%m-%dT%H%M%S"));
    let entity = Entity::keyed(
        Label::Task,
        &key,
        &meeting.or(leaders.first().copied()).unwrap_or(subject).name,
    )
    .with(Detail::Kind, subject.detail(Detail::Kind).map_or("other", |kind| kind))
    .with(Detail::Subject, &subject.name);
    Task { entity, steps: range, topics: leaders.iter().map(|leader| leader.id.clone()).collect() }
}

fn heaviest<'a>(weights: FxHashMap<&str, (i64, &'a Entity)>) -> Vec<&'a Entity> {
    let mut ranked: Vec<_> = weights.into_values().collect();
    ranked.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.into_iter().map(|(_, entity)| entity).collect()
}
