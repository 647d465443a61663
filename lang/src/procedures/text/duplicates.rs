//! Telling which texts say nearly the same thing.

use chronicle_engine::text::tokens;
use rustc_hash::{FxHashMap, FxHashSet};

/// For each text, the position of the first one that shares at least `threshold` of its words
/// with it (Jaccard), which is its own position if it is new.
pub fn originals(texts: &[&str], threshold: f64) -> Vec<usize> {
    // Each word's originals, so that texts with nothing in common are never compared.
    let mut holders: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    let mut sizes = Vec::new();
    let mut found = Vec::new();
    for (position, text) in texts.iter().enumerate() {
        let words = tokens(text).into_iter().filter(|token| !token.is_part);
        let words: FxHashSet<String> = words.map(|token| token.term).collect();
        let mut shared: FxHashMap<usize, usize> = FxHashMap::default();
        for other in words.iter().filter_map(|word| holders.get(word)).flatten() {
            *shared.entry(*other).or_default() += 1;
        }
        sizes.push(words.len());
        let alike = shared.into_iter().filter(|(other, both)| {
            *both as f64 >= threshold * (words.len() + sizes[*other] - both) as f64
        });
        let original = alike.map(|(other, _)| other).min();
        if original.is_none() {
            words.into_iter().for_each(|word| holders.entry(word).or_default().push(position));
        }
        found.push(original.unwrap_or(position));
    }
    found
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
        assert_eq!(originals(&texts, 0.8), [0, 1, 0, 3, 4]);
    }
}
