//! Finds the frames and utterances that a model's answer cites. `web/src/lib/citations.ts` reads the
//! same spellings, and both are tested with `web/tests/citations.json`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// Matches a number with all that sticks to it, so that a time or a date is not taken for an id.
const NUMBER: &str = "[0-9]+(?:[-–:./][0-9]+)*[a-z%]*";

static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let between = r"(?:[\p{Zs},;&#，、]|and)+";
    let list = format!("{NUMBER}(?:{between}{NUMBER})*");
    Regex::new(&format!(r"(?i)(?-u:\b)(frame|utterance)(s?)[\p{{Zs}}:：#]+({list})([\])】）]?)"))
        .expect("the pattern is valid")
});

static NUMBERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?i){NUMBER}")).expect("the pattern is valid"));

#[derive(Debug, Default, PartialEq)]
pub(super) struct Cited {
    pub frames: BTreeSet<i64>,
    pub utterances: BTreeSet<i64>,
}

pub(super) fn find(text: &str) -> Cited {
    let mut cited = Cited::default();
    for found in CITATION.captures_iter(&text.replace(['*', '`'], "")) {
        let (_, [kind, plural, list, bracket]) = found.extract();
        // In "frame 12, 3 tests failed", only the first number is an id.
        let most = if plural.is_empty() && bracket.is_empty() { 1 } else { usize::MAX };
        let ids = NUMBERS.find_iter(list).take(most).map_while(|number| ids(number.as_str()));
        let is_frame = kind.eq_ignore_ascii_case("frame");
        if is_frame { &mut cited.frames } else { &mut cited.utterances }.extend(ids.flatten());
    }
    cited
}

/// Reads an id, or the two ends of a range.
fn ids(number: &str) -> Option<[i64; 2]> {
    let (first, last) = number.split_once(['-', '–']).unwrap_or((number, number));
    Some([first.parse().ok()?, last.parse().ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn citations_are_read_as_models_write_them() {
        let cases: Vec<(String, BTreeSet<i64>, BTreeSet<i64>)> =
            serde_json::from_str(include_str!("../../web/tests/citations.json")).unwrap();
        for (text, frames, utterances) in cases {
            assert_eq!(find(&text), Cited { frames, utterances }, "{text}");
        }
    }
}
