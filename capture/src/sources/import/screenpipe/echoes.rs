//! Removes speech that screenpipe has transcribed more than once.
//!
//! A microphone also hears the loudspeakers, and a meeting is transcribed both live and from its
//! recording. The copies seldom agree in every word or in where they are cut, so they are compared
//! by the runs of letters that they share.

use rustc_hash::FxHashSet;

use crate::record::Transcript;

/// Texts are compared by their runs of this many letters.
const RUN: usize = 4;

/// Two people often say something of fewer bytes than this, one after the other. A difference of
/// fewer bytes between two texts may be a word that was misheard.
const SHORT_BYTES: usize = 16;
/// Nobody repeats another's words of this many bytes exactly.
const LONG_BYTES: usize = 50;
/// Only this many letters of a text are compared. screenpipe transcribes half a minute at a time.
const MAX_LETTERS: usize = 4000;

/// Speech that starts this close together is simultaneous.
const TOGETHER_MILLIS: i64 = 1000;
/// screenpipe may time two transcriptions of the same sound this far apart.
const SKEW_MILLIS: i64 = 15_000;

/// Speech is a copy if this share of it is in simultaneous speech from another source.
const SHARE_TOGETHER: f64 = 0.7;
/// The share must be this high if the times differ.
const SHARE_SKEWED: f64 = 0.9;

/// Copies are looked for whenever this many rows wait, and half of the rows then leave.
const WAITING_ROWS: usize = 128;

/// Where a transcription came from. Of two copies, the one whose source sorts first is kept: a live
/// one names its speaker, and the loudspeakers' signal is clearer than its echo.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub is_recording: bool,
    pub is_microphone: bool,
    pub device: String,
}

struct Speech {
    cue: Transcript,
    source: Source,
    start: i64,
    end: i64,
    letters: Vec<char>,
    runs: FxHashSet<[char; RUN]>,
}

#[derive(Default)]
pub struct Echoes {
    waiting: Vec<Speech>,
    /// The number of copies that were removed.
    pub removed: usize,
}

impl Echoes {
    /// Takes the next speech in order of time, and returns earlier speech that is no copy.
    pub fn push(&mut self, cue: Transcript, source: Source) -> Vec<Transcript> {
        let letters = cue.text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
        let letters: Vec<_> = letters.take(MAX_LETTERS + 1).collect();
        let runs = letters.array_windows().copied().collect();
        let start = cue.ts.as_millisecond();
        let end = start + (cue.duration * 1000.0) as i64;
        self.waiting.push(Speech { cue, source, start, end, letters, runs });
        if self.waiting.len() < WAITING_ROWS { Vec::new() } else { self.release(WAITING_ROWS / 2) }
    }

    pub fn finish(&mut self) -> Vec<Transcript> {
        self.release(0)
    }

    fn release(&mut self, keep: usize) -> Vec<Transcript> {
        // The second pass removes what a worse source has heard along with other words.
        for order in [std::cmp::Ordering::Less, std::cmp::Ordering::Greater] {
            for at in (0..self.waiting.len()).rev() {
                let speech = &self.waiting[at];
                let others =
                    self.waiting.iter().filter(|it| it.source.cmp(&speech.source) == order);
                let near: Vec<_> = others.filter(|it| speech.gap(it) <= SKEW_MILLIS).collect();
                if speech.is_in(&near) {
                    self.waiting.remove(at);
                    self.removed += 1;
                }
            }
        }
        let leaving = self.waiting.len().saturating_sub(keep);
        self.waiting.drain(..leaving).map(|speech| speech.cue).collect()
    }
}

impl Speech {
    /// Returns the time between two pieces of speech. It is negative if they overlap.
    fn gap(&self, other: &Speech) -> i64 {
        self.start.max(other.start) - self.end.min(other.end)
    }

    fn is_in(&self, others: &[&Speech]) -> bool {
        let starts_with = |other: &Speech| (self.start - other.start).abs() <= TOGETHER_MILLIS;
        let is_same_sound = |other: &Speech| {
            self.source.is_recording != other.source.is_recording
                && self.source.is_microphone == other.source.is_microphone
        };
        let bytes: usize = self.letters.iter().map(|letter| letter.len_utf8()).sum();
        if bytes < SHORT_BYTES {
            let mut same = others.iter().filter(|other| other.letters == self.letters);
            return same.any(|other| starts_with(other) || is_same_sound(other));
        }
        let (together, skewed) = (others.iter().copied(), others.iter().copied());
        let together = together.filter(|it| starts_with(it) || self.gap(it) < -TOGETHER_MILLIS);
        let skewed = skewed.filter(|it| bytes >= LONG_BYTES || is_same_sound(it));
        self.letters.len() <= MAX_LETTERS
            && (self.has_share(SHARE_TOGETHER, together.collect())
                || self.has_share(SHARE_SKEWED, skewed.collect()))
    }

    /// Whether the others have this share of the speech, and it has no phrase of its own.
    fn has_share(&self, share: f64, others: Vec<&Speech>) -> bool {
        let (mut shared, mut own_bytes) = (0, 0);
        for run in self.letters.array_windows() {
            if others.iter().any(|other| other.runs.contains(run)) {
                (shared, own_bytes) = (shared + 1, 0);
            } else {
                own_bytes += run[0].len_utf8();
            }
            if own_bytes >= SHORT_BYTES {
                return false;
            }
        }
        f64::from(shared) >= share * self.letters.windows(RUN).len() as f64
    }
}
