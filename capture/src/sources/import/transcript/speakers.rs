//! Finds speakers that are written into the text of a cue, as Zoom does with `Name: words`.
//! Ordinary speech such as `Step one: open it` has the same form, so the decision is made for the
//! file as a whole.

use rustc_hash::FxHashMap;

use super::Cue;

/// The decision for the file is based on its first cues, up to these two limits.
const SAMPLE_CUES: usize = 500;
const SAMPLE_BYTES: usize = 1 << 20;

/// A prefix that occurs this often is a speaker's name, even if most cues have no prefix.
const RECURRING: usize = 4;

#[derive(Default)]
pub(super) struct Speakers {
    waiting: Vec<Cue>,
    bytes: usize,
    has_names: Option<bool>,
}

impl Speakers {
    /// Adds a cue, and returns the cues whose speakers have been decided.
    pub fn push(&mut self, cue: Cue) -> Vec<Cue> {
        self.bytes += cue.text.len();
        self.waiting.push(cue);
        let is_sampled = self.waiting.len() >= SAMPLE_CUES || self.bytes >= SAMPLE_BYTES;
        if is_sampled || self.has_names.is_some() { self.finish() } else { Vec::new() }
    }

    pub fn finish(&mut self) -> Vec<Cue> {
        let mut cues = std::mem::take(&mut self.waiting);
        if *self.has_names.get_or_insert_with(|| has_names(&cues)) {
            for cue in &mut cues {
                if let Some((name, words)) = split(cue) {
                    (cue.speaker, cue.text) = (name.into(), words.into());
                }
            }
        }
        cues
    }
}

fn has_names(cues: &[Cue]) -> bool {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    cues.iter().filter_map(split).for_each(|(name, _)| *counts.entry(name).or_default() += 1);
    2 * counts.values().sum::<usize>() > cues.len() || counts.values().any(|n| *n >= RECURRING)
}

/// Splits a cue without a speaker into a possible name and the rest of its text.
fn split(cue: &Cue) -> Option<(&str, &str)> {
    let splits = [cue.text.split_once(": "), cue.text.split_once('：')];
    let (name, words) = splits.into_iter().flatten().min_by_key(|(name, _)| name.len())?;
    let (name, words) = (name.trim(), words.trim());
    let is_name = (1..=100).contains(&name.len())
        && name.split(' ').count() <= 10
        && !name.contains(['?', '!', '。', '，']);
    (is_name && cue.speaker.is_empty() && !words.is_empty()).then_some((name, words))
}
