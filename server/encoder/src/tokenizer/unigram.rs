//! Splits each word into its most probable pieces, as SentencePiece does.

use base64::prelude::{BASE64_STANDARD, Engine};
use spm_precompiled::Precompiled;

use super::MAX_TOKENS;
use super::vocabulary::Vocabulary;
use crate::error::{Error, Result};
use crate::fields::{Reader, Writer};

const WORD_START: char = '▁';
/// An unknown character scores this much less than the rarest piece.
const UNKNOWN_PENALTY: f32 = 10.0;

pub struct Unigram {
    /// Holds the logarithm of each piece's probability.
    scores: Vec<f32>,
    unknown_score: f32,
    normalizer: Precompiled,
}

/// Describes the best split of a word up to some byte, by its score and its last piece.
#[derive(Clone, Copy)]
struct Split {
    score: f64,
    start: usize,
    token: u32,
}

impl Unigram {
    pub fn prepare(
        pieces: &[(String, f32)],
        normalizer: &serde_json::Value,
        body: &mut Writer,
    ) -> Result<()> {
        body.floats(&pieces.iter().map(|(_, score)| *score).collect::<Vec<_>>());
        let map = normalizer["normalizers"][0]["precompiled_charsmap"].as_str();
        let map = map.ok_or_else(|| Error::unsupported("its tokenizer has no character map"))?;
        body.bytes(&BASE64_STANDARD.decode(map).map_err(Error::unsupported)?);
        Ok(())
    }

    pub fn read(body: &mut Reader) -> Result<Unigram> {
        let scores = body.floats()?;
        let unknown_score = scores.iter().copied().fold(0.0, f32::min) - UNKNOWN_PENALTY;
        let normalizer = Precompiled::from(body.bytes()?).map_err(|_| Error::MALFORMED)?;
        Ok(Unigram { scores, unknown_score, normalizer })
    }

    pub fn split(&self, text: &str, vocabulary: &Vocabulary, tokens: &mut Vec<u32>) {
        let text = self.normalizer.normalize_string(text);
        for word in text.split([' ', WORD_START]).filter(|word| !word.is_empty()) {
            if tokens.len() >= MAX_TOKENS {
                break;
            }
            tokens.extend(self.best_split(&format!("{WORD_START}{word}"), vocabulary));
        }
    }

    /// Runs the Viterbi algorithm.
    fn best_split(&self, word: &str, vocabulary: &Vocabulary) -> Vec<u32> {
        let unknown = vocabulary.unknown;
        let mut best = vec![Split { score: f64::MIN, start: 0, token: unknown }; word.len() + 1];
        best[0].score = 0.0;
        for (start, character) in word.char_indices() {
            let known = vocabulary.prefixes(word[start..].bytes());
            for (length, token) in known.chain([(character.len_utf8(), unknown)]) {
                let score = self.scores.get(token as usize).filter(|_| token != unknown);
                let score = best[start].score + f64::from(*score.unwrap_or(&self.unknown_score));
                if score > best[start + length].score {
                    best[start + length] = Split { score, start, token };
                }
            }
        }
        let (mut tokens, mut end) = (Vec::new(), word.len());
        while end > 0 {
            tokens.push(best[end].token);
            end = best[end].start;
        }
        tokens.dedup_by(|a, b| *a == unknown && *b == unknown);
        tokens.reverse();
        tokens
    }
}
