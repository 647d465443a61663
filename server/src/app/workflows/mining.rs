//! Finds sequences that recur more often than chance would explain. It knows nothing about screens:
//! a place is only a number.
//!
//! A pattern is a sequence of places, and a run is one occurrence of it. A detour is an unrelated
//! visit in the middle of a run.
//!
//! Any short pattern recurs in a long enough history, so patterns are scored. The surprise of a
//! pattern is the sum of −ln(frequency) over its steps. Each run adds that surprise to the score,
//! less the cost of specifying where the run starts and where its detours are. The surprise is then
//! subtracted once, because the pattern was picked from among all possible patterns. The result is
//! about −ln of the number of such patterns that chance alone would produce.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

/// At most this many visits may come between two consecutive steps of a run.
const MAX_DETOUR: usize = 3;
/// At most this many seconds may pass between two consecutive steps of a run.
const MAX_PAUSE: f64 = 600.0;
const MIN_PLACES: usize = 3;
const MAX_STEPS: usize = 40;
/// After each first step, this many candidates for the second step are tried. Many workflows begin
/// in the same place, such as an inbox.
const SECOND_STEPS: usize = 8;
/// This is the width of the beam search. For each pair of first steps, this many patterns are
/// extended further, and this many are kept at the end.
const BEAM: usize = 2;
/// A pattern must reach this score, which is measured in nats.
const MIN_SCORE: f64 = 6.5;
/// Frequencies are computed as if the history had this many more visits, so that two short
/// recordings of the same workflow score highly enough.
const PRIOR_VISITS: f64 = 50.0;
/// [`PRIOR_VISITS`] applies only if a pattern's runs make up at least this share of all visits to its
/// places.
const PRIOR_MIN_SHARE: f64 = 0.8;
/// A place counts as an everyday place if it has more than this many visits for each run of the
/// pattern.
const COMMON_VISITS_PER_RUN: f64 = 4.0;
/// This many visits on each side of a run are used to measure which places were common at the time.
const NEARBY: usize = 12;

/// A visit is an unbroken stay in one place. The visits of a recording are adjacent and in order.
pub struct Visit {
    pub place: u32,
    pub recording: u32,
    /// The times are in seconds.
    pub time: Range<f64>,
}

/// A run holds the index of the visit that matches each of a pattern's steps.
pub type Run = Vec<usize>;

struct Pattern {
    places: Vec<u32>,
    /// For each visit at which the pattern can end, this holds the match that starts latest. The
    /// matches are sorted by their ends.
    matches: Vec<Run>,
}

struct Miner<'v> {
    visits: &'v [Visit],
    /// This counts the visits to each place.
    counts: FxHashMap<u32, f64>,
}

/// Returns the runs of each pattern, with the highest-scoring pattern first. No visit belongs to
/// two runs.
pub fn find(visits: &[Visit]) -> Vec<Vec<Run>> {
    let mut positions = FxHashMap::<u32, Vec<Run>>::default();
    for (at, visit) in visits.iter().enumerate() {
        positions.entry(visit.place).or_default().push(vec![at]);
    }
    let counts = positions.iter().map(|(place, at)| (*place, at.len() as f64)).collect();
    let miner = Miner { visits, counts };
    let starts =
        positions.into_iter().map(|(place, matches)| Pattern { places: vec![place], matches });
    let openings = starts.flat_map(|start| best(miner.extend(&start), SECOND_STEPS));
    let candidates = openings.flat_map(|opening| miner.grow(opening)).collect();

    let (mut found, mut taken) = (Vec::<(Vec<u32>, Vec<Run>)>::new(), vec![false; visits.len()]);
    for (_, Pattern { places, matches }) in best(candidates, usize::MAX) {
        let runs = non_overlapping(matches.iter().filter(|run| !taken[span(run)].contains(&true)));
        let is_everyday = |place| miner.counts[&place] > COMMON_VISITS_PER_RUN * runs.len() as f64;
        if found.iter().any(|(whole, _)| is_variant_of(&places, whole, is_everyday)) {
            continue;
        }
        if miner.score(&places, &runs, true).is_some_and(|score| score >= MIN_SCORE) {
            runs.iter().for_each(|run| taken[span(run)].fill(true));
            found.push((places, runs.into_iter().cloned().collect()));
        }
    }
    found.into_iter().map(|(_, runs)| runs).collect()
}

fn best(mut patterns: Vec<(f64, Pattern)>, most: usize) -> Vec<(f64, Pattern)> {
    patterns.sort_by(|(a, one), (b, other)| b.total_cmp(a).then(one.places.cmp(&other.places)));
    patterns.truncate(most);
    patterns
}

/// Returns whether `places` is `whole` with some steps missing, or a repetition of `whole` that
/// starts in the middle. One extra everyday place beside at least three shared steps may be there
/// by chance, so it does not make a different workflow.
fn is_variant_of(places: &[u32], whole: &[u32], is_everyday: impl Fn(u32) -> bool) -> bool {
    let (shared, others): (Vec<u32>, Vec<u32>) = places.iter().partition(|it| whole.contains(it));
    // A short workflow is repeated only twice, because three repetitions would contain its places
    // in every order.
    let mut rounds = whole.iter().cycle().take(whole.len() * if whole.len() < 5 { 2 } else { 3 });
    shared.len() >= MIN_PLACES
        && others.len() <= 1
        && others.into_iter().all(is_everyday)
        && shared.iter().all(|place| rounds.any(|other| other == place))
}

fn span(run: &Run) -> Range<usize> {
    run[0]..run[run.len() - 1] + 1
}

pub fn detours(run: &Run) -> usize {
    span(run).len() - run.len()
}

/// Selects as many of the matches as possible without any overlap.
fn non_overlapping<'m>(matches: impl Iterator<Item = &'m Run>) -> Vec<&'m Run> {
    let mut runs: Vec<&Run> = Vec::new();
    for run in matches {
        if runs.last().is_none_or(|last| span(last).end <= run[0]) {
            runs.push(run);
        }
    }
    runs
}

impl Miner<'_> {
    /// Extends `opening` by beam search. Returns the best patterns that reach [`MIN_SCORE`], with
    /// their scores.
    fn grow(&self, opening: (f64, Pattern)) -> Vec<(f64, Pattern)> {
        let (mut beam, mut good) = (vec![opening], Vec::new());
        while !beam.is_empty() {
            let longer = best(beam.iter().flat_map(|(_, it)| self.extend(it)).collect(), BEAM);
            good.extend(std::mem::replace(&mut beam, longer).into_iter().filter(|(score, it)| {
                *score >= MIN_SCORE
                    && it.places.iter().collect::<FxHashSet<_>>().len() >= MIN_PLACES
            }));
            good = best(good, BEAM);
        }
        good
    }

    /// Returns the pattern extended by each place that follows it in at least two recordings.
    fn extend(&self, pattern: &Pattern) -> Vec<(f64, Pattern)> {
        let Pattern { places, matches } = pattern;
        // For each following place, this collects the index of its visit and the match that it
        // continues.
        let mut next = FxHashMap::<u32, Vec<(usize, &Run)>>::default();
        for run in matches.iter().filter(|_| places.len() < MAX_STEPS) {
            let after = span(run).end;
            let last = &self.visits[after - 1];
            for (at, visit) in self.visits.iter().enumerate().skip(after).take(MAX_DETOUR + 1) {
                if visit.recording != last.recording || visit.time.start - last.time.end > MAX_PAUSE
                {
                    break;
                }
                next.entry(visit.place).or_default().push((at, run));
            }
        }
        let last = places[places.len() - 1];
        let grown = next.into_iter().filter_map(|(place, mut ends)| {
            // A pattern may not repeat a transition. Otherwise the second repetition of a loop
            // would count as further steps.
            if ends.len() < 2
                || place == last
                || places.windows(2).any(|move_| move_ == [last, place])
            {
                return None;
            }
            ends.sort_by_key(|(at, run)| (*at, std::cmp::Reverse(run[0])));
            ends.dedup_by_key(|(at, _)| *at);
            let matches: Vec<Run> =
                ends.iter().map(|(at, run)| [run, &[*at][..]].concat()).collect();
            let places = [places, &[place][..]].concat();
            let score = self.score(&places, &non_overlapping(matches.iter()), false)?;
            Some((score, Pattern { places, matches }))
        });
        grown.collect()
    }

    /// Scores a pattern. Returns `None` unless its runs come from at least two recordings.
    ///
    /// With `locally`, a place's frequency around the runs is used if it is higher than its overall
    /// frequency. Otherwise, switching among the same few windows every day would make every order
    /// of them look like a workflow.
    fn score(&self, places: &[u32], runs: &[&Run], locally: bool) -> Option<f64> {
        let recording = |run: &Run| self.visits[run[0]].recording;
        if recording(runs.first()?) == recording(runs.last()?) {
            return None;
        }
        let nearby = if locally { self.frequency_near(runs) } else { FxHashMap::default() };
        let visited: f64 =
            places.iter().collect::<FxHashSet<_>>().iter().map(|it| self.counts[it]).sum();
        let is_exclusive = (places.len() * runs.len()) as f64 >= PRIOR_MIN_SHARE * visited;
        let total = self.visits.len() as f64 + if is_exclusive { PRIOR_VISITS } else { 0.0 };
        let (mut surprise, mut before) = (0.0, 0.0);
        for place in places {
            let frequency =
                (self.counts[place] / total).max(nearby.get(place).copied().unwrap_or(0.0));
            // A place never follows itself, which makes each of the other places more likely.
            surprise -= (frequency / (1.0 - before)).min(1.0).ln();
            before = frequency.min(0.5);
        }
        let each = surprise - (self.visits.len() as f64).ln();
        let mut lengths: Vec<_> = runs.iter().map(|run| detours(run)).collect();
        lengths.sort_unstable();
        let (mut score, mut best) = (-surprise, f64::MIN);
        for (count, detours) in (1..).zip(lengths) {
            // The sum is the logarithm of the number of ways to spread at most this many detours
            // over the gaps between the steps.
            let ways = (1..=detours).map(|n| ((places.len() - 1 + n) as f64 / n as f64).ln());
            score += each - ways.sum::<f64>() + f64::from(count).ln();
            best = if count > 1 { best.max(score) } else { best };
        }
        Some(best)
    }

    /// Returns the frequency of each place in and around the runs.
    fn frequency_near(&self, runs: &[&Run]) -> FxHashMap<u32, f64> {
        let own: FxHashSet<_> = runs.iter().copied().flatten().copied().collect();
        let (mut counts, mut total) = (FxHashMap::<u32, f64>::default(), 0.0);
        for run in runs {
            let Range { start, end } = span(run);
            for at in start.saturating_sub(NEARBY)..self.visits.len().min(end + NEARBY) {
                if self.visits[at].recording == self.visits[start].recording && !own.contains(&at) {
                    *counts.entry(self.visits[at].place).or_default() += 1.0;
                    total += 1.0;
                }
            }
        }
        let total = f64::max(total, (NEARBY * runs.len()) as f64);
        // If the pattern's places are also visited often around the runs, the runs are probably
        // just more of those visits. Their own steps then count more towards the frequencies.
        let places: Vec<_> = runs[0].iter().map(|at| self.visits[*at].place).collect();
        let distinct: FxHashSet<_> = places.iter().collect();
        let around: f64 = distinct.into_iter().filter_map(|place| counts.get(place)).sum();
        let doubt = (2.0 * around / total).min(1.0);
        for place in places {
            *counts.entry(place).or_default() += doubt * runs.len() as f64;
        }
        counts.values_mut().for_each(|count| *count /= total);
        counts
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Returns the places and the number of runs of each pattern that is found.
    fn mine(recordings: &[Vec<u32>]) -> Vec<(Vec<u32>, usize)> {
        let mut visits: Vec<Visit> = Vec::new();
        for (recording, places) in (0..).zip(recordings) {
            let mut places = places.clone();
            places.dedup();
            for place in places {
                let start = 30.0 * visits.len() as f64;
                visits.push(Visit { place, recording, time: start..start + 30.0 });
            }
        }
        let places = |run: &Run| run.iter().map(|at| visits[*at].place).collect();
        find(&visits).iter().map(|runs| (places(&runs[0]), runs.len())).collect()
    }

    fn noise(rng: &mut Rng, places: u32, steps: usize) -> Vec<u32> {
        (0..steps).map(|_| rng.u32(..places)).collect()
    }

    #[test]
    fn a_job_planted_in_three_of_six_noisy_recordings_is_found() {
        let job = vec![100, 101, 102, 103, 104];
        let mut others = 0;
        for seed in 0..100 {
            let mut rng = Rng::with_seed(seed);
            let mut recordings: Vec<_> = (0..6).map(|_| noise(&mut rng, 20, 40)).collect();
            for recording in recordings.iter_mut().step_by(2) {
                let mut run = job.clone();
                for _ in 0..2 {
                    run.insert(rng.usize(1..run.len()), rng.u32(..20));
                }
                let at = rng.usize(..recording.len());
                recording.splice(at..at, run);
            }
            let found = mine(&recordings);
            // A random step that happens to be beside every run looks like part of the workflow, so
            // such steps are ignored.
            let own =
                |places: &[u32]| places.iter().copied().filter(|place| *place >= 100).collect();
            let found: Vec<(Vec<_>, _)> =
                found.iter().map(|(places, runs)| (own(places), *runs)).collect();
            assert_eq!(found.first(), Some(&(job.clone(), 3)), "seed {seed}");
            others += found.len() - 1;
        }
        assert!(others <= 1, "{others} more were found");
    }

    #[test]
    fn random_recordings_have_one_at_most_once_in_a_hundred() {
        let mut found = Vec::new();
        for (places, steps, count) in
            [(4, 40, 6), (8, 15, 6), (20, 40, 6), (60, 40, 6), (12, 150, 10)]
        {
            for seed in 0..20 {
                let mut rng = Rng::with_seed(seed);
                let recordings: Vec<_> =
                    (0..count).map(|_| noise(&mut rng, places, steps)).collect();
                found.extend(mine(&recordings));
            }
        }
        assert!(found.len() <= 1, "{found:?}");
    }

    #[test]
    fn two_jobs_that_begin_alike_are_both_found_and_a_broken_round_is_no_third() {
        let mut rng = Rng::with_seed(1);
        let (daily, rare) = (vec![100, 101, 102, 103, 104, 105], vec![100, 111, 112, 113]);
        let mut days = Vec::new();
        for day in 0..12 {
            let mut steps =
                [noise(&mut rng, 20, 20), daily.clone(), noise(&mut rng, 20, 20)].concat();
            match day % 4 {
                0 => steps.extend(&rare),
                1 => steps.extend(&daily[2..]),
                _ => {}
            }
            days.push(steps);
        }
        assert_eq!(mine(&days), [(daily, 12), (rare, 3)]);
    }

    #[test]
    fn hopping_among_the_same_few_windows_is_none() {
        for seed in 0..10 {
            let mut rng = Rng::with_seed(seed);
            let mut stretch = || {
                let project = 5 * rng.u32(..6);
                noise(&mut rng, 5, 40).into_iter().map(move |place| project + place)
            };
            let days: Vec<Vec<_>> =
                (0..8).map(|_| (0..3).flat_map(|_| stretch()).collect()).collect();
            assert_eq!(mine(&days), [], "seed {seed}");
        }
    }

    #[test]
    fn a_job_shown_twice_is_found_but_not_one_that_loops_in_one_recording() {
        assert_eq!(mine(&[vec![1, 2, 3], vec![1, 2, 3]]), [(vec![1, 2, 3], 2)]);
        assert_eq!(
            mine(&[vec![1, 2, 1, 3, 4], vec![1, 2, 9, 1, 3, 4]]),
            [(vec![1, 2, 1, 3, 4], 2)]
        );
        assert_eq!(mine(&[[1, 2, 3].repeat(9), [1, 2, 3].repeat(4)]), [(vec![1, 2, 3], 13)]);
        assert_eq!(mine(&[[1, 2, 3].repeat(9), vec![7, 8, 9]]), []);
        assert_eq!(mine(&[]), []);
    }
}
