//! Removes the words that captions show more than once.
//!
//! YouTube's automatic captions and television's roll-up captions scroll, so each cue begins with
//! the last lines of the cue before it. Whisper can write a cue again for each word that it
//! underlines. A cue that merely says the same as the one before it is kept, because people do
//! repeat themselves.

use super::Cue;

/// A cue of at most this length cannot be read. YouTube puts one between two cues, to hold the line
/// that scrolls up.
const FLASH_MILLIS: i64 = 50;

/// A cue follows another directly if it starts at most this long after the other's end.
const MAX_PAUSE_MILLIS: i64 = 100;

/// No player keeps more earlier lines on the screen.
const MAX_CARRIED_LINES: usize = 4;

#[derive(Default)]
pub(super) struct Rolling {
    /// The previous cue, with all its lines.
    shown: Cue,
    /// Whether the previous cue began with the words of the cue before it.
    is_scrolling: bool,
    /// The latest new words. They wait here because a later cue may show them for longer.
    held: Option<Cue>,
    /// The number of cues that had no new words.
    pub repeats: usize,
}

impl Rolling {
    /// Takes a cue whose text has lines, and returns an earlier one with only its new words.
    pub fn push(&mut self, cue: Cue) -> Option<Cue> {
        let (text, carried) = (cue.text.replace('\n', " "), self.carried(&cue));
        let new = text[carried..].trim_start().to_owned();
        self.is_scrolling = carried > 0 && !cue.is_underlined && !self.shown.is_underlined;
        self.shown = cue.clone();
        if !new.is_empty() {
            return self.held.replace(Cue { text: new, ..cue });
        }
        self.repeats += usize::from(carried > 0);
        if let Some(held) = self.held.as_mut().filter(|_| carried > 0 && !self.is_scrolling) {
            held.end = held.end.max(cue.end);
        }
        None
    }

    pub fn finish(&mut self) -> Option<Cue> {
        self.held.take()
    }

    /// Returns how many bytes at the start of a cue's text were carried over from the previous cue.
    fn carried(&self, cue: &Cue) -> usize {
        let shown = &self.shown;
        let follows = cue.start - shown.end <= MAX_PAUSE_MILLIS;
        if cue.speaker != shown.speaker || !(follows || self.is_scrolling) {
            return 0;
        }
        let is_flash = |cue: &Cue| cue.end - cue.start <= FLASH_MILLIS;
        let [before, text] = [shown, cue].map(|cue| cue.text.replace('\n', " "));
        let ends_before = |length: usize| {
            before
                .strip_suffix(&text[..length])
                .is_some_and(|it| it.is_empty() || it.ends_with(' '))
        };
        let is_redrawn = cue.is_underlined || shown.is_underlined;
        if follows && (is_redrawn && before == text || is_flash(cue) && ends_before(text.len())) {
            return text.len();
        }
        // A converter may have joined the lines of a cue, but the flash before it has just the one.
        if self.is_scrolling && is_flash(shown) && text.starts_with(&format!("{before} ")) {
            return before.len();
        }
        let last_lines = |length: &usize| {
            let rest = shown.text.strip_suffix(&cue.text[..*length]);
            rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('\n'))
        };
        let line_ends = cue.text.match_indices('\n').map(|(at, _)| at).take(MAX_CARRIED_LINES);
        let whole = (self.is_scrolling && follows).then_some(text.len());
        line_ends.filter(last_lines).last().or(whole.filter(last_lines)).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_words(cues: impl IntoIterator<Item = (i64, String)>) -> Vec<String> {
        let (mut rolling, mut start, mut kept) = (Rolling::default(), 0, Vec::new());
        for (length, text) in cues {
            kept.extend(rolling.push(Cue { start, end: start + length, text, ..Cue::default() }));
            start += length;
        }
        kept.into_iter().chain(rolling.finish()).map(|cue| cue.text).collect()
    }

    #[test]
    fn any_lines_come_back_once_however_they_scroll() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            // So few words make lines that repeat, or that end as the next one begins.
            let mut line = |_| {
                let words = (0..random.usize(1..4)).map(|_| ["no", "né", "so"][random.usize(..3)]);
                words.collect::<Vec<_>>().join(" ")
            };
            let lines: Vec<_> = (0..12).map(&mut line).collect();
            let window = |at: usize, joint| (2000, lines[at.saturating_sub(1)..=at].join(joint));
            let youtube =
                |joint| (0..12).flat_map(move |at| [window(at, joint), (10, window(at, "|").1)]);
            let flashed = |(length, text): (i64, String)| {
                (length, text.rsplit('|').next().unwrap().to_owned())
            };
            assert_eq!(new_words(youtube("\n").map(flashed)), lines);
            assert_eq!(new_words(youtube(" ").map(flashed)), lines);
            assert_eq!(new_words((0..12).map(|at| window(at, "\n"))), lines);
            assert_eq!(new_words(lines.iter().map(|line| (2000, line.clone()))), lines);
        }
    }
}
