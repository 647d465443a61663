//! Extracts the words of a request that are worth searching for, in any language of `words.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use chronicle_engine::text::{is_unspaced, normalize};
use rustc_hash::FxHashSet;

use super::metered;
use crate::Result;
use crate::budget::Meter;

/// Only the first keywords are kept. A request may be a whole pasted document, and its first words
/// are enough to say what it is about.
const MAX_KEYWORDS: usize = 24;
const MIN_STEM_CHARS: usize = 4;
/// Stems are cut to this length so that a compound word also finds its first part. For example,
/// `Nebenkostenabrechnung` finds `Nebenkosten`.
const MAX_STEM_CHARS: usize = 9;
/// A stem of at least this length may match inside a word, because that is unlikely to happen by
/// chance.
const MIN_INFIX_CHARS: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Keyword {
    /// The word as [`normalize`] returns it.
    pub word: String,
    /// The normalized word, with its ending removed if `prefix` is set.
    pub stem: String,
    /// Whether any word that starts with `stem` is a match.
    pub prefix: bool,
    /// Whether the word could appear in any request, like "write" or "summary".
    pub weak: bool,
    /// A concept that the word implies but that the recorded text may not name. For example,
    /// "broke" has the sense `failure`.
    pub sense: Option<&'static str>,
}

impl Keyword {
    fn new(word: &str, stem: Option<&str>, weak: bool) -> Keyword {
        let mut senses = LANGUAGES.values().flat_map(|language| &language.senses);
        let sense = senses.find(|(_, words)| words.contains(word)).map(|(sense, _)| &**sense);
        let (prefix, stem) = (stem.is_some(), stem.unwrap_or(word).to_owned());
        Keyword { word: word.to_owned(), stem, prefix, weak, sense }
    }

    /// Returns whether the word is long enough to be a compound, whose first part stemming would
    /// not find.
    pub fn is_long(&self) -> bool {
        self.prefix && self.stem.chars().count() == MAX_STEM_CHARS
    }
}

struct Language {
    stop: FxHashSet<String>,
    weak: FxHashSet<String>,
    senses: BTreeMap<String, FxHashSet<String>>,
}

impl Language {
    /// Returns how many of the words are stop words or weak words in this language.
    fn knows(&self, words: &[&str], meter: &Meter) -> Result<usize> {
        words.iter().try_fold(0, |known, word| {
            meter.tick(1)?;
            Ok(known + usize::from(self.stop.contains(*word) || self.weak.contains(*word)))
        })
    }
}

static LANGUAGES: LazyLock<BTreeMap<String, Language>> = LazyLock::new(|| {
    #[derive(serde::Deserialize)]
    struct Lists {
        stop: String,
        weak: String,
        #[serde(default)]
        senses: BTreeMap<String, String>,
    }
    let table: BTreeMap<String, Lists> =
        toml::from_str(include_str!("words.toml")).expect("words.toml is valid");
    let set = |words: &str| normalize(words).split_whitespace().map(String::from).collect();
    let language = |lists: Lists| Language {
        stop: set(&lists.stop),
        weak: set(&lists.weak),
        senses: lists.senses.into_iter().map(|(sense, words)| (sense, set(&words))).collect(),
    };
    table.into_iter().map(|(code, lists)| (code, language(lists))).collect()
});

/// Returns the distinct keywords of `text`, in order. Names such as `BILL-142` and `export.ts` stay
/// whole. Scripts that are written without spaces give overlapping pairs of characters.
pub fn keywords(text: &str, meter: &Meter) -> Result<Vec<Keyword>> {
    let meter = &meter.temporary();
    let text = metered::normalize(text, meter)?;
    meter.charge(text.len())?;
    let words = spaced_words(&text, meter)?;
    let languages = languages_of(&words, meter)?;
    let spaced = words.iter().map(|word| {
        let is_stop = languages.iter().any(|language| language.stop.contains(*word));
        (!is_stop && word.chars().nth(1).is_some()).then(|| {
            Keyword::new(word, stem(word), languages.iter().any(|it| it.weak.contains(*word)))
        })
    });
    let runs = text.split(|c| !is_unspaced(c) || matches!(c, '\u{3041}'..='\u{309f}'));
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    for keyword in spaced.chain(runs.flat_map(pairs)) {
        meter.tick(1)?;
        found.extend(keyword.filter(|keyword| seen.insert(keyword.stem.clone())));
        if found.len() == MAX_KEYWORDS {
            break;
        }
    }
    Ok(found)
}

fn spaced_words<'t>(text: &'t str, meter: &Meter) -> Result<Vec<&'t str>> {
    let joins = |c| matches!(c, '-' | '.' | '_');
    let pieces = text.split(|c: char| is_unspaced(c) || !(c.is_alphanumeric() || joins(c)));
    let pieces = pieces.map(|piece| piece.trim_matches(joins));
    // "per-tenant" is two words; "bill-142" is one name.
    let words = pieces.flat_map(|piece| {
        let is_prose = piece.chars().all(|c| c.is_alphabetic() || c == '-');
        piece.split(move |c| is_prose && c == '-')
    });
    meter.collect(words.filter(|word| !word.is_empty()).map(Ok))
}

/// Returns English, and the languages whose lists contain the most of these words. The language
/// matters because "war" and "die" are stop words in German but not in English.
fn languages_of(words: &[&str], meter: &Meter) -> Result<Vec<&'static Language>> {
    let known = known_words(words, meter)?;
    let most = known.iter().max();
    let chosen = LANGUAGES.iter().zip(&known);
    let chosen = chosen.filter(|((code, _), known)| *code == "en" || Some(*known) == most);
    Ok(chosen.map(|((_, language), _)| language).collect())
}

/// Returns how many of the words are in each language's lists, in the order of [`LANGUAGES`].
fn known_words(words: &[&str], meter: &Meter) -> Result<Vec<usize>> {
    LANGUAGES.values().map(|language| language.knows(words, meter)).collect()
}

/// Returns whether the normalized `sentence` is clearly in one language, and `word` is a stop word
/// in that language.
pub fn is_stop_word(word: &str, sentence: &str, meter: &Meter) -> Result<bool> {
    let meter = &meter.temporary();
    let known = known_words(&spaced_words(sentence, meter)?, meter)?;
    let mut ranked: Vec<_> = known.into_iter().zip(LANGUAGES.values()).collect();
    ranked.sort_by_key(|(known, _)| std::cmp::Reverse(*known));
    Ok(ranked[0].0 >= ranked[1].0 + 2 && ranked[0].1.stop.contains(word))
}

/// Returns the prefix that the word shares with its other forms, or `None` for names and short
/// words. The language is not known, so this drops only the endings that most European languages
/// share.
fn stem(word: &str) -> Option<&str> {
    let long_enough = |stem: &&str| stem.chars().count() >= MIN_STEM_CHARS;
    if !long_enough(&word) || !word.chars().all(char::is_alphabetic) {
        return None;
    }
    let mut stem = word;
    for ending in ["ing", "ed", "ies", "es", "en", "s"] {
        if let Some(shorter) = word.strip_suffix(ending).filter(long_enough) {
            stem = shorter;
            break;
        }
    }
    for _ in 0..2 {
        let shorter = stem.strip_suffix(|c| "aeiouyаеиоуыэюяь".contains(c));
        stem = shorter.filter(long_enough).unwrap_or(stem);
    }
    Some(stem.char_indices().nth(MAX_STEM_CHARS).map_or(stem, |(end, _)| &stem[..end]))
}

/// Splits a run of text without spaces into overlapping pairs of characters. Stop words and weak
/// words from `words.toml` interrupt the pairs, and the weak ones are returned whole.
///
/// The iterator gives one item for each step through the run, which is `None` if that step found no
/// keyword.
fn pairs(run: &str) -> impl Iterator<Item = Option<Keyword>> {
    let (mut rest, mut before) = (run, None);
    std::iter::from_fn(move || {
        let c = rest.chars().next()?;
        let ends = rest.char_indices().map(|(at, c)| at + c.len_utf8()).take(4);
        let listed = ends.filter_map(|end| {
            let word = &rest[..end];
            let weak = LANGUAGES.values().any(|language| language.weak.contains(word));
            (weak || LANGUAGES.values().any(|l| l.stop.contains(word))).then_some((word, weak))
        });
        if let Some((word, weak)) = listed.last() {
            (rest, before) = (&rest[word.len()..], None);
            Some(weak.then(|| Keyword::new(word, None, weak)))
        } else {
            let pair = before.replace(c).map(|first| String::from_iter([first, c]));
            rest = &rest[c.len_utf8()..];
            Some(pair.map(|pair| Keyword::new(&pair, None, false)))
        }
    })
}

/// Returns whether the text contains `stem` at the start of a word, or anywhere if the stem is
/// long. The text must already have been through [`normalize`].
pub fn mentions(normalized: &str, stem: &str, meter: &Meter) -> Result<bool> {
    meter.scan(normalized.len() + stem.len())?;
    let in_word = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    let anywhere = !stem.starts_with(in_word) || stem.chars().count() >= MIN_INFIX_CHARS;
    // A stem that is short or ends in a digit does not match the start of a longer word.
    let whole = stem.ends_with(|c: char| c.is_numeric())
        || stem.ends_with(in_word) && stem.chars().count() < MIN_STEM_CHARS;
    for (at, _) in normalized.match_indices(stem) {
        meter.tick(1)?;
        if (anywhere || !normalized[..at].ends_with(in_word))
            && !(whole && normalized[at + stem.len()..].starts_with(in_word))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keywords(text: &str) -> Vec<Keyword> {
        Meter::unlimited(|meter| super::keywords(text, meter)).unwrap()
    }

    fn mentions(normalized: &str, stem: &str) -> bool {
        Meter::unlimited(|meter| super::mentions(normalized, stem, meter)).unwrap()
    }

    /// In `expected`, a `*` marks a prefix and parentheses mark a weak word.
    #[track_caller]
    fn check(text: &str, expected: &str) {
        let show = |k: Keyword| {
            let word = format!("{}{}", k.stem, if k.prefix { "*" } else { "" });
            if k.weak { format!("({word})") } else { word }
        };
        assert_eq!(keywords(text).into_iter().map(show).collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn grammar_goes_and_names_stay_whole() {
        check(
            "Fix the per-tenant limiting in api.rs for OPS-7.",
            "(fix) tenant* limit* api.rs ops-7",
        );
        check("what's Zoë's invoices", "zoe invoic*");
        check("?! \"", "");
    }

    #[test]
    fn a_word_is_grammar_only_in_its_own_language() {
        check("why did the job die", "job die");
        check("Schreib die Mahnungen für mich", "(schreib*) mahnung*");
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        check("帮我总结一下导出方案的问题", "(总结) 导出 出方 方案 问题");
        check("請求書を確認してください", "請求 求書 (確認)");
    }

    #[test]
    fn a_mention_starts_a_word() {
        assert!(mentions("two invoices", "invoic") && mentions("改export.ts后", "export.ts"));
        assert!(!mentions("reinvoice", "invoic") && !mentions("label", "lab"));
        assert!(mentions("jahresabrechnung", "abrechnun"));
        assert!(!mentions("bill-1420", "bill-142"));
    }
}
