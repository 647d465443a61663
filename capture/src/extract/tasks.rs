//! Splits a day's frames into task nodes, which are stretches of time in which the same screens and
//! topics keep returning.
//!
//! People glance at their mail and come back, so a switch of window means little by itself. A task
//! ends where the minutes before a switch and the minutes after it have almost nothing in common.
//! Similar stretches are then grouped and named after the group's leading topic.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::entity::{Certainty, Detail, Entity, Label};

const MINUTE: i64 = 60_000;
/// A longer absence ends a task.
const MAX_GAP: i64 = 5 * MINUTE;
/// The comparison at a switch looks this far to each side.
const HORIZON: i64 = 10 * MINUTE;
/// The comparison also looks at no more than this many visits on each side, which bounds its cost
/// when frames have no duration.
const HORIZON_VISITS: usize = 60;
/// A cut never leaves a stretch shorter than this.
const MIN_LENGTH: i64 = 4 * MINUTE;
/// The two sides of a switch are different work if their cosine similarity is below this.
const UNRELATED: f64 = 0.25;
/// Two stretches are the same work, however far apart they are, if their cosine similarity is at
/// least this.
const SAME_WORK: f64 = 0.35;
/// Other work that takes less time than this becomes part of the task around it.
const MAX_DETOUR: i64 = 8 * MINUTE;
const MAX_TOPICS: usize = 3;

/// The parts of one frame that are needed to find tasks.
pub struct TaskFrame<'a> {
    pub start: i64,
    pub millis: i64,
    pub screen: &'a Entity,
    pub window_or_page: &'a Entity,
    pub meeting: Option<Arc<Entity>>,
    pub entities: &'a [Arc<Entity>],
    pub topics: &'a [(Arc<Entity>, u16)],
}

/// A task, and the frames that it spans.
pub struct Task {
    pub entity: Entity,
    pub frames: Range<usize>,
    /// The ids of its leading topics.
    pub topics: Vec<Arc<str>>,
}

/// Consecutive frames on one screen.
struct Visit {
    frames: Range<usize>,
    start: i64,
    end: i64,
    /// The features that the visit showed, each as its number and its weight. A feature is a
    /// screen, a window or page, a topic or another entity.
    features: Vec<(usize, f64)>,
}

/// The visits between two cuts.
struct Stretch {
    frames: Range<usize>,
    start: i64,
    end: i64,
    /// Stretches of the same work have the same group number.
    group: usize,
}

/// Maps each feature to the weighted time for which it was shown.
type Profile = BTreeMap<usize, f64>;

/// Splits `frames`, which must be in order of time, into tasks. `owner` becomes part of each id, so
/// that the tasks of two sessions never share one.
pub fn split(frames: &[TaskFrame], owner: &str) -> Vec<Task> {
    let (visits, features) = visits(frames);
    let (mut stretches, mut groups) = (Vec::<Stretch>::new(), Vec::new());
    for run in visits.chunk_by(|a, b| b.start - a.end <= MAX_GAP) {
        let mut cuts = vec![0];
        cuts.extend(boundaries(run, features).into_iter().chain([run.len()]));
        let first_of_run = stretches.len();
        for part in cuts.windows(2).map(|cut| &run[cut[0]..cut[1]]) {
            let (first, last) = (&part[0], &part[part.len() - 1]);
            let mut stretch = Stretch {
                frames: first.frames.start..last.frames.end,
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
                (stretch.frames.start, stretch.start) = (earlier.frames.start, earlier.start);
            }
            stretches.push(stretch);
        }
    }
    let mut candidates = vec![Vec::new(); groups.len()];
    stretches
        .iter()
        .for_each(|stretch| candidates[stretch.group].extend(&frames[stretch.frames.clone()]));
    let shared: Vec<_> = candidates.iter().map(|frames| subjects(frames)).collect();
    let task = |stretch: Stretch| {
        let (range, group) = (stretch.frames, stretch.group);
        // A stretch that never showed the subject of its group is named after its own subject
        // instead.
        let (own, lead) = (&frames[range.clone()], shared[group][0]);
        let shows = |frame: &TaskFrame| {
            frame.window_or_page.id == lead.id
                || frame.topics.iter().any(|(topic, _)| topic.id == lead.id)
        };
        match own.iter().any(shows) {
            true => describe(frames, range, &shared[group], owner),
            false => describe(frames, range, &subjects(&Vec::from_iter(own)), owner),
        }
    };
    stretches.into_iter().map(task).collect()
}

/// Adds `visits` to the most similar group, or to a new group if none is similar enough. Returns
/// the group's number.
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
    let most_similar = groups
        .iter()
        .map(cosine)
        .enumerate()
        .filter(|(_, cosine)| *cosine >= SAME_WORK)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let at = most_similar.map_or(groups.len(), |(at, _)| at);
    groups.resize_with(groups.len().max(at + 1), Profile::new);
    own.into_iter().for_each(|(feature, millis)| *groups[at].entry(feature).or_default() += millis);
    at
}

fn visits(frames: &[TaskFrame]) -> (Vec<Visit>, usize) {
    let mut numbers: FxHashMap<&str, usize> = FxHashMap::default();
    let mut visits: Vec<Visit> = Vec::new();
    for (at, frame) in frames.iter().enumerate() {
        let end = frame.start + frame.millis;
        if let Some(last) = visits.last_mut().filter(|last| {
            frames[last.frames.start].screen.id == frame.screen.id
                && frame.start - last.end <= MAX_GAP
        }) {
            (last.frames.end, last.end) = (at + 1, last.end.max(end));
            continue;
        }
        let is_feature = |entity: &&Arc<Entity>| {
            entity.certainty > Certainty::Guess && entity.label != Label::Person
        };
        let named = frame.entities.iter().filter(is_feature).take(6).map(|entity| (&**entity, 0.4));
        let topics = frame.topics.iter().map(|(topic, _)| (&**topic, 0.7));
        let features = [(frame.screen, 1.0), (frame.window_or_page, 0.7)]
            .into_iter()
            .chain(topics)
            .chain(named)
            .map(|(entity, weight)| {
                let next = numbers.len();
                (*numbers.entry(&entity.id).or_insert(next), weight)
            });
        visits.push(Visit {
            frames: at..at + 1,
            start: frame.start,
            end,
            features: features.collect(),
        });
    }
    (visits, numbers.len())
}

/// Returns the positions at which a new task begins, in order. `run` must have no long absence in
/// it.
fn boundaries(run: &[Visit], features: usize) -> Vec<usize> {
    let (start, end) = (run[0].start, run[run.len() - 1].end);
    let mut totals = vec![[0.0; 2]; features];
    let inner = (1..run.len())
        .filter(|at| (start + MIN_LENGTH..=end - MIN_LENGTH).contains(&run[*at].start));
    let mut switches: Vec<_> = inner
        .map(|at| (similarity(run, at, &mut totals), at))
        .filter(|(similarity, _)| *similarity < UNRELATED)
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

/// Returns the cosine similarity between what was shown before visit `at` and what was shown from
/// it on. `totals` is scratch space, which must be zeroed and is left zeroed.
fn similarity(run: &[Visit], at: usize, totals: &mut [[f64; 2]]) -> f64 {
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
    // The vectors hold square roots of time, so that one long visit does not outweigh all the
    // others.
    let (mut shared, mut sizes) = (0.0, [0.0; 2]);
    for (feature, _) in both.flat_map(|(_, visit)| &visit.features) {
        let [before, after] = std::mem::take(&mut totals[*feature]);
        shared += (before * after).sqrt();
        sizes = [sizes[0] + before, sizes[1] + after];
    }
    shared / (sizes[0] * sizes[1]).sqrt().max(1.0)
}

/// Rates how much a frame's title says about the work. The titles of tickets and documents rate
/// highest, because people choose them.
fn title_weight(frame: &TaskFrame) -> i64 {
    let is_open = |entity: &Arc<Entity>| {
        entity.label == Label::Ticket && entity.certainty == Certainty::Opened
    };
    match frame.window_or_page.detail(Detail::Kind).map(|kind| &**kind) {
        _ if frame.entities.iter().any(is_open) => 6,
        Some("review" | "writing" | "slides" | "design") => 4,
        Some("coding" | "mail" | "spreadsheet" | "search") => 3,
        Some("terminal" | "reading" | "browsing" | "dashboard" | "other") => 2,
        _ => 1,
    }
}

/// Returns the subjects of a group of stretches, best first. These are the topics that were on
/// screen longest, with a preference for those seen in several windows or pages. If no topic was on
/// screen for long, the subject is the main window or page.
fn subjects<'a>(frames: &[&TaskFrame<'a>]) -> Vec<&'a Entity> {
    let mut shown: FxHashMap<(&str, &str), (i64, &Entity, i64)> = FxHashMap::default();
    let (mut windows, mut held) = (FxHashMap::default(), FxHashMap::<&str, i64>::default());
    for frame in frames {
        let (millis, title_weight) = (frame.millis.max(1000), title_weight(frame));
        windows.entry(&*frame.window_or_page.id).or_insert((0, frame.window_or_page)).0 +=
            millis * title_weight;
        for (topic, score) in frame.topics {
            let worth = title_weight * i64::from(*score);
            shown.entry((&topic.id, &frame.window_or_page.id)).or_insert((0, topic, worth)).0 +=
                millis;
            *held.entry(&topic.id).or_default() += millis * title_weight * title_weight;
        }
    }
    // A topic that was shown only briefly cannot name a task. Time is weighted by the title, so a
    // glance at a ticket counts for more than a glance at the news.
    let least = windows.values().map(|(weight, _)| weight / 2).max().unwrap_or(0);
    let mut topics: FxHashMap<&str, (i64, &Entity)> = FxHashMap::default();
    for (millis, topic, worth) in
        shown.into_values().filter(|(_, topic, _)| held[&*topic.id] >= least)
    {
        let sum = topics.entry(&topic.id).or_insert((0, topic));
        *sum = (sum.0 + millis.isqrt() * worth, sum.1.min(topic));
    }
    let most = if topics.is_empty() { 1 } else { MAX_TOPICS };
    by_weight(if topics.is_empty() { windows } else { topics }).into_iter().take(most).collect()
}

/// Builds a task. It is named after the first of `subjects`, or after the meeting if it was spent
/// mostly in a call.
fn describe(frames: &[TaskFrame], range: Range<usize>, subjects: &[&Entity], owner: &str) -> Task {
    let own = &frames[range.clone()];
    let mut windows: FxHashMap<&str, (i64, &Entity)> = FxHashMap::default();
    own.iter().for_each(|frame| {
        windows.entry(&frame.window_or_page.id).or_insert((0, frame.window_or_page)).0 +=
            frame.millis.max(1000)
    });
    let subject = by_weight(windows)[0];
    let meeting = own
        .iter()
        .filter(|frame| frame.window_or_page.id == subject.id)
        .find_map(|frame| frame.meeting.as_deref());
    let start = Timestamp::from_millisecond(own[0].start).unwrap_or_default();
    let key = format!("{}{owner}", start.strftime("%Y-%m-%dT%H%M%S"));
    let entity = Entity::keyed(
        Label::Task,
        &key,
        &meeting.or(subjects.first().copied()).unwrap_or(subject).name,
    )
    .with(Detail::Kind, subject.detail(Detail::Kind).map_or("other", |kind| kind))
    .with(Detail::Subject, &subject.name);
    Task {
        entity,
        frames: range,
        topics: subjects.iter().map(|subject| subject.id.clone()).collect(),
    }
}

fn by_weight<'a>(weights: FxHashMap<&str, (i64, &'a Entity)>) -> Vec<&'a Entity> {
    let mut ranked: Vec<_> = weights.into_values().collect();
    ranked.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.into_iter().map(|(_, entity)| entity).collect()
}
