//! Finds texts that are near duplicates of each other.
//!
//! Comparing every pair that shares a word would be quadratic, because some words are in every text.
//! So each text's words are sorted rarest first. The place of the first word that two texts share
//! then limits how many they can share, and most pairs are ruled out without being looked at.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::metered::{blocks, tokens};
use crate::Result;
use crate::budget::Meter;

/// The bytes used for one word in a set or a map, not counting its text.
const WORD_BYTES: usize = 96;

/// Returns, for each text, the position of its original. That is the first earlier original whose
/// words have a Jaccard similarity of at least `threshold` with its own. A text that has none is an
/// original, and gets its own position.
pub fn originals(texts: &[&str], threshold: f64, meter: &Meter) -> Result<Vec<usize>> {
    let sets = word_sets(texts, meter)?;
    let is_alike =
        |both: usize, a: usize, b: usize| both as f64 >= threshold * (a + b - both) as f64;
    // This lists the originals by a word, by their size and by the number of words from that one on.
    let mut holders = BTreeMap::<(usize, usize, usize), Vec<usize>>::new();
    let (mut found, mut last_compared) = (Vec::new(), vec![usize::MAX; sets.len()]);
    for (position, words) in sets.iter().enumerate() {
        let size = words.len();
        let with_rest = words.iter().copied().zip((1..=size).rev());
        let leading = with_rest.take_while(|(_, rest)| is_alike(*rest, size, *rest));
        let mut original = position;
        for (word, rest) in leading.clone() {
            for (&(_, other_size, other_rest), others) in
                holders.range((word, 0, 0)..(word + 1, 0, 0))
            {
                meter.tick(1)?;
                if !is_alike(rest.min(other_rest), size, other_size) {
                    continue;
                }
                for &other in others {
                    meter.tick(1)?;
                    if other >= original {
                        break;
                    } else if std::mem::replace(&mut last_compared[other], position) != position {
                        meter.tick((size + other_size) / 16)?;
                        if is_alike(shared(words, &sets[other]), size, other_size) {
                            original = other;
                        }
                    }
                }
            }
        }
        for (word, rest) in leading.filter(|_| original == position) {
            meter.charge(WORD_BYTES)?;
            holders.entry((word, size, rest)).or_default().push(position);
        }
        found.push(original);
    }
    Ok(found)
}

/// Returns each text's distinct words as sorted numbers. A word in fewer texts has a lower number.
fn word_sets(texts: &[&str], meter: &Meter) -> Result<Vec<Vec<usize>>> {
    let (mut numbers, mut counts) = (FxHashMap::<String, usize>::default(), Vec::new());
    let mut sets: Vec<Vec<usize>> = Vec::new();
    for text in texts {
        let mut words = FxHashSet::default();
        for block in blocks(text) {
            for token in tokens(block, meter)?.into_iter().filter(|token| !token.is_part) {
                let bytes = WORD_BYTES + token.term.len();
                let number = *numbers.entry(token.term).or_insert(counts.len());
                if number == counts.len() {
                    meter.charge(bytes)?;
                    counts.push(0);
                }
                counts[number] += usize::from(words.insert(number));
            }
        }
        meter.charge((5 + words.len()) * size_of::<usize>())?;
        sets.push(words.into_iter().collect());
    }
    let mut rarest_first: Vec<usize> = (0..counts.len()).collect();
    rarest_first.sort_by_key(|word| counts[*word]);
    let mut ranks = vec![0; counts.len()];
    rarest_first.into_iter().enumerate().for_each(|(rank, word)| ranks[word] = rank);
    for words in &mut sets {
        meter.tick(1 + words.len())?;
        words.iter_mut().for_each(|word| *word = ranks[*word]);
        words.sort_unstable();
    }
    Ok(sets)
}

/// Counts the numbers that two sorted lists share.
fn shared(a: &[usize], b: &[usize]) -> usize {
    let mut rest = b.iter().peekable();
    let is_in_b = |word: &&usize| {
        while rest.next_if(|other| other < word).is_some() {}
        rest.peek() == Some(word)
    };
    a.iter().filter(is_in_b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_duplicates_point_at_the_first() {
        let texts = [
            "the invoice is due on Friday",
            "lunch",
            "The invoice is due on friday!",
            "invoice 7",
            "",
        ];
        let found = Meter::unlimited(|meter| originals(&texts, 0.8, meter)).unwrap();
        assert_eq!(found, [0, 1, 0, 3, 4]);
    }

    #[test]
    fn the_result_is_that_of_comparing_every_pair() {
        let mut random = fastrand::Rng::with_seed(5);
        for threshold in [-1.0, 0.0, 0.3, 0.5, 0.6, 0.8, 1.0, 1.5, f64::NAN].repeat(20) {
            let mut words = || (0..random.usize(..9)).map(|_| random.char('a'..='j')).collect();
            let sets: Vec<FxHashSet<char>> = (0..40).map(|_| words()).collect();
            let mut expected: Vec<usize> = Vec::new();
            for (at, own) in sets.iter().enumerate() {
                let is_original = |other: &usize| {
                    let (both, all) = ((own & &sets[*other]).len(), (own | &sets[*other]).len());
                    expected[*other] == *other && both > 0 && both as f64 >= threshold * all as f64
                };
                expected.push((0..at).find(is_original).unwrap_or(at));
            }
            let texts: Vec<String> =
                sets.iter().map(|set| set.iter().flat_map(|c| [*c, ' ']).collect()).collect();
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            let found = Meter::unlimited(|meter| originals(&texts, threshold, meter)).unwrap();
            assert_eq!(found, expected, "{threshold}: {texts:?}");
        }
    }
}
