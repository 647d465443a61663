//! Finds the recent text that a new text mostly repeats, as one view of a document repeats the
//! last.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A text that is shorter than this gains too little from being stored with a similar one.
const MIN_TEXT_BYTES: usize = 1 << 10;
/// Lines that are shorter than this are ignored, because they recur in unrelated texts.
const MIN_LINE_BYTES: usize = 16;
/// At most about this many lines are remembered. The older half is then forgotten.
const MAX_LINES: usize = 1 << 15;

/// The hashes and lengths of a text's longer lines. The sketch of a short text is empty.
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

/// Remembers where each recent line was put. A place is a number that the caller chooses, such as
/// the number of a block.
#[derive(Default)]
pub(crate) struct RecentLines {
    newer: FxHashMap<u32, u64>,
    older: FxHashMap<u32, u64>,
}

impl RecentLines {
    /// Returns the place that holds the largest share of a text, if that share is at least a third.
    /// A line is weighted by the square of its length, so that a window's content outweighs its
    /// sidebar.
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
