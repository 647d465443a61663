//! Finding the recent text that a new one mostly repeats, as one view of a document does the last.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A shorter text gains too little from being kept with its like.
const MIN_TEXT_BYTES: usize = 1 << 10;
/// Shorter lines recur in texts that have nothing else in common.
const MIN_LINE_BYTES: usize = 16;
/// Past this many lines, the older half is forgotten.
const MAX_LINES: usize = 1 << 15;

/// The hashes and lengths of a text's longer lines. That of a short text is empty.
pub(crate) struct Sketch(Vec<(u32, u32)>);

impl Sketch {
    pub fn of<'t>(parts: impl IntoIterator<Item = &'t str> + Clone) -> Self {
        if parts.clone().into_iter().map(str::len).sum::<usize>() < MIN_TEXT_BYTES {
            return Self(Vec::new());
        }
        let lines = parts.into_iter().flat_map(|part| part.split('\n'));
        let long = lines.filter(|line| line.len() >= MIN_LINE_BYTES).take(MAX_LINES / 8);
        Self(long.map(|line| (FxBuildHasher.hash_one(line) as u32, line.len() as u32)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Where each line was last put. Places are the caller's numbers.
#[derive(Default)]
pub(crate) struct RecentLines {
    newer: FxHashMap<u32, u64>,
    older: FxHashMap<u32, u64>,
}

impl RecentLines {
    /// The place that has the most of a text, if that is a third or more. Lines count by the
    /// square of their length, so that what a window shows outweighs its sidebar.
    pub fn find(&self, sketch: &Sketch) -> Option<u64> {
        let (mut shares, mut whole) = (FxHashMap::<u64, u64>::default(), 0);
        for (line, bytes) in &sketch.0 {
            let weight = u64::from(*bytes).min(128).pow(2);
            whole += weight;
            if let Some(place) = self.newer.get(line).or_else(|| self.older.get(line)) {
                *shares.entry(*place).or_default() += weight;
            }
        }
        let best = shares.into_iter().max_by_key(|(place, share)| (*share, *place));
        best.filter(|(_, share)| 3 * share >= whole).map(|(place, _)| place)
    }

    pub fn note(&mut self, sketch: &Sketch, place: u64) {
        if self.newer.len() > MAX_LINES / 2 {
            std::mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        self.newer.extend(sketch.0.iter().map(|(line, _)| (*line, place)));
    }
}
