//! Sorts the frames of one window or page into screens, which are groups of frames that show much
//! the same text.
//!
//! One title can cover many different contents, as in a terminal or a chat app. The same content
//! also arrives many times, slightly scrolled or slightly misread. Screens let a reader get each
//! content once.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::text::line_hash;

/// At most this many screens of one window or page are remembered and can be recognised again.
const MAX_SCREENS: usize = 24;
const MAX_LINES: usize = 200;
const MAX_STITCHED_BYTES: usize = 32 << 10;

#[derive(Clone, Debug)]
pub struct KnownScreen {
    pub screen: u64,
    /// The lines of the screen's best frame. Each has its exact hash and a hash that ignores OCR
    /// errors.
    pub lines: Vec<(u32, u32)>,
    /// The hash of the whole text of the screen's latest frame.
    pub latest: u32,
}

/// The screens recently seen in one window or page, with the latest last. Only hashes are kept.
#[derive(Clone, Debug, Default)]
pub struct Screens(pub Vec<KnownScreen>);

/// The screen that a frame belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScreenMatch {
    pub screen: u64,
    /// Whether the frame has content that the screen's best frame so far lacks.
    pub adds_content: bool,
}

/// Caches the two hashes of each line under a faster hash. This pays because most lines of a frame
/// were also in the previous one.
#[derive(Default)]
pub struct HashCache(FxHashMap<u64, (u32, u32)>);

impl HashCache {
    fn hashes(&mut self, line: &str) -> (u32, u32) {
        let known = self.0.entry(FxBuildHasher.hash_one(line));
        *known.or_insert_with(|| (line_hash(line.bytes()), fuzzy_hash(line)))
    }
}

impl Screens {
    /// Assigns a frame to a screen by its text without boilerplate. A new screen gets the number
    /// `next`.
    pub fn assign_screen(
        &mut self,
        content: &str,
        next: u64,
        cache: &mut HashCache,
    ) -> ScreenMatch {
        let mut lines: Vec<_> = content.lines().collect();
        if lines.len() > MAX_LINES {
            lines.drain(MAX_LINES / 2..lines.len() - MAX_LINES / 2);
        }
        let lines: Vec<_> = lines.into_iter().map(|line| cache.hashes(line.trim())).collect();
        let whole = line_hash(content.bytes());
        let fuzzy_hashes: FxHashSet<u32> = lines.iter().map(|line| line.1).collect();
        let overlap = |known: &KnownScreen| match known.lines.len().min(lines.len()) {
            0 => 50,
            fewer => {
                known.lines.iter().filter(|line| fuzzy_hashes.contains(&line.1)).count() * 100
                    / fewer
            }
        };
        let best = self
            .0
            .iter()
            .map(overlap)
            .enumerate()
            .filter(|(_, percent)| *percent >= 50)
            .max_by_key(|(_, percent)| *percent);
        let Some((at, _)) = best else {
            if self.0.len() == MAX_SCREENS {
                self.0.remove(0);
            }
            self.0.push(KnownScreen { screen: next, lines, latest: whole });
            return ScreenMatch { screen: next, adds_content: true };
        };

        let mut known = self.0.remove(at);
        let (exact, rough): (FxHashSet<u32>, FxHashSet<u32>) = known.lines.iter().copied().unzip();
        let adds = lines.iter().any(|line| !rough.contains(&line.1));
        // A small change in spelling counts once two frames in a row show it. A corrected typo
        // stays the same in the next frame, whereas an OCR error does not.
        let respells = known.latest == whole
            && lines.len() >= known.lines.len()
            && lines.iter().any(|line| !exact.contains(&line.0));
        let screen_match = ScreenMatch { screen: known.screen, adds_content: adds || respells };
        if screen_match.adds_content {
            known.lines = lines;
        }
        known.latest = whole;
        self.0.push(known);
        screen_match
    }
}

/// Returns the `newer` text of a screen, extended by the lines of the `older` text that have
/// scrolled off its top or bottom.
pub fn stitch(older: &str, newer: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (older.lines().collect(), newer.lines().collect());
    let find = |line: Option<&&str>| {
        let mut same = (0..old.len()).filter(|at| Some(&old[*at]) == line);
        same.next()
            .filter(|_| same.next().is_none() && older.len() + newer.len() <= MAX_STITCHED_BYTES)
    };
    let above = find(new.first()).map_or(&[][..], |at| &old[..at]);
    let below = find(new.last()).map_or(&[][..], |at| &old[at + 1..]);
    let shown: FxHashSet<_> = new.iter().collect();
    let gone = |line: &&&str| !shown.contains(line);
    above
        .iter()
        .filter(gone)
        .chain(&new)
        .chain(below.iter().filter(gone))
        .copied()
        .collect::<Vec<_>>()
        .join("\n")
}

/// Hashes a line, ignoring spaces and the letters that OCR confuses.
fn fuzzy_hash(line: &str) -> u32 {
    line_hash(super::aliases::skeleton_bytes(line, |byte| byte != b' ').into_iter())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stitches_what_scrolled_away_but_not_what_was_edited() {
        assert_eq!(stitch("a\nb\nc", "b\nc\nd"), "a\nb\nc\nd");
        assert_eq!(stitch("b\nc\nd", "a\nb\nc"), "a\nb\nc\nd");
        assert_eq!(stitch("a\nb\nc", "A\nb\nC"), "A\nb\nC");
    }

    #[test]
    fn only_new_content_replaces_a_screens_text() {
        let mut screens = Screens::default();
        let mut assign = |text: &str, next| {
            let ScreenMatch { screen, adds_content } =
                screens.assign_screen(&text.replace('|', "\n"), next, &mut HashCache::default());
            (screen, adds_content)
        };
        assert_eq!(assign("the modern way|two|total 10|four", 1), (1, true));
        assert_eq!(assign("two|total 10|four", 2), (1, false), "scrolled");
        assert_eq!(assign("the rnodern way|two|total 10|four", 3), (1, false), "misread");
        assert_eq!(assign("another|job|entirely", 4), (4, true));
        assert_eq!(assign("the modern way|two|total 11|four", 5), (1, true), "edited");
    }
}
