//! Analyses a batch of new frames. It first learns boilerplate from the whole batch, and then runs
//! extraction on each frame, using every core.

use std::num::NonZero;
use std::thread;

use chronicle_engine::Snapshot;

use super::classifier::Classifier;
use crate::extract::boilerplate::LineCache;
use crate::extract::{Extraction, Location, Rules};
use crate::history::Result;
use crate::record::Frame;

/// Starting a thread does not pay off for fewer items than this.
const MIN_PER_THREAD: usize = 128;

/// The result of analysing one frame, before the frame is assigned to a screen.
pub struct Analysis {
    pub location: Location,
    pub content: String,
    pub extraction: Extraction,
}

/// Returns one analysis for each of `frames`, which must be in time order.
pub fn read(
    graph: &Snapshot,
    rules: &Rules,
    classifier: &mut Classifier,
    frames: &[&Frame],
) -> Result<Vec<Analysis>> {
    let seen = in_parallel(frames, |frame, cache: &mut LineCache| {
        (
            *frame,
            Location::read(rules, &frame.app, &frame.window, frame.url.as_deref()),
            cache.lines(&frame.text),
        )
    });
    // A history shows no interface, so it has no boilerplate and teaches nothing about any.
    for (frame, location, lines) in seen.iter().filter(|it| !it.0.source.is_estimated()) {
        classifier.observe(graph, location, frame.ts.as_millisecond(), lines)?;
    }
    let read = in_parallel(&seen, |(frame, location, lines), cache: &mut LineCache| {
        let content = match frame.source.is_estimated() {
            true => frame.text.clone(),
            false => classifier.strip_with(rules, location, &frame.text, lines, cache),
        };
        (rules.read_frame(location, &content), content)
    });
    let analyses = seen.into_iter().zip(read);
    Ok(analyses
        .map(|((_, location, _), (extraction, content))| Analysis { location, content, extraction })
        .collect())
}

/// Maps `work` over the items in parallel. Each thread has its own `M`, which serves as a cache
/// from one item to the next.
fn in_parallel<'i, T: Sync, M: Default, U: Send>(
    items: &'i [T],
    work: impl Fn(&'i T, &mut M) -> U + Sync,
) -> Vec<U> {
    let all = |items: &'i [T]| {
        let mut cache = M::default();
        items.iter().map(|item| work(item, &mut cache)).collect::<Vec<U>>()
    };
    if items.len() < 2 * MIN_PER_THREAD {
        return all(items);
    }
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let shares = items.chunks(items.len().div_ceil(cores).max(MIN_PER_THREAD));
    thread::scope(|scope| {
        let threads: Vec<_> = shares.map(|share| scope.spawn(move || all(share))).collect();
        threads
            .into_iter()
            .flat_map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
