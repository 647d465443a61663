//! Finds texts that are near duplicates of each other.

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
    // This maps each word to the originals that contain it, so that texts with no word in common
    // are never compared.
    let mut holders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    let mut sizes = Vec::new();
    let mut found = Vec::new();
    for (position, text) in texts.iter().enumerate() {
        meter.charge(2 * size_of::<usize>())?;
        let mut words: FxHashSet<String> = FxHashSet::default();
        for block in blocks(text) {
            let whole = tokens(block, meter)?.into_iter().filter(|token| !token.is_part);
            words.extend(whole.map(|token| token.term));
            meter.require_room(words.len() * WORD_BYTES)?;
        }
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        for other in words.iter().filter_map(|word| holders.get(word)).flatten() {
            meter.tick(1)?;
            *shared.entry(*other).or_default() += 1;
        }
        sizes.push(words.len());
        let alike = shared.into_iter().filter(|(other, both)| {
            *both as f64 >= threshold * (words.len() + sizes[*other] - both) as f64
        });
        let original = alike.map(|(other, _)| other).min();
        if original.is_none() {
            for word in words {
                let bytes = word.len() + WORD_BYTES;
                let positions = holders.entry(word).or_default();
                meter.charge(if positions.is_empty() { bytes } else { size_of::<usize>() })?;
                positions.push(position);
            }
        }
        found.push(original.unwrap_or(position));
    }
    Ok(found)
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
}
