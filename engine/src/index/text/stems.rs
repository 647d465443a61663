//! Decides which terms are forms of one word, using the Snowball stemmers.
//!
//! The index holds words unstemmed, so each search decides this again. The language of a word is
//! not known, so its script chooses the stemmers.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};

/// A word that is shorter than this has no other forms.
const MIN_WORD_CHARS: usize = 3;
/// These languages share their script with English. Their stems count only if they have at least
/// [`MIN_SHARED_CHARS`] characters, or their rules would make `plan` a form of `plane`.
const BESIDE_ENGLISH: [Algorithm; 6] = [
    Algorithm::German,
    Algorithm::Spanish,
    Algorithm::French,
    Algorithm::Portuguese,
    Algorithm::Italian,
    Algorithm::DutchPorter,
];
const MIN_SHARED_CHARS: usize = 6;
/// Each pair is the ending of an English stem and another way in which a form may spell it, as in
/// `trying`, `hoping` and `possibility`.
const RESPELLINGS: [(&str, &str); 4] = [("i", "y"), ("ie", "y"), ("e", "i"), ("bl", "bil")];

/// The forms of one word, such as `lift`, `lifts` and `lifted`. A number or a code has only one
/// form.
#[derive(Clone, Debug)]
pub struct Forms {
    word: String,
    stems: Vec<Stem>,
}

#[derive(Clone, Debug)]
struct Stem {
    language: Algorithm,
    text: String,
    /// Every form starts with one of these.
    starts: Vec<String>,
}

impl Forms {
    /// Finds the forms of `word`, which must be a term from [`tokens`](super::tokens()).
    pub fn of(word: &str) -> Self {
        let in_language = |language, min_chars| {
            Some(Stem::new(language, word)).filter(|stem| stem.text.chars().count() >= min_chars)
        };
        let is_word =
            word.chars().count() >= MIN_WORD_CHARS && word.chars().all(char::is_alphabetic);
        let stems = match word.chars().next().filter(|_| is_word) {
            Some('a'..='z') => {
                let others = BESIDE_ENGLISH.map(|language| in_language(language, MIN_SHARED_CHARS));
                [in_language(Algorithm::English, MIN_WORD_CHARS)]
                    .into_iter()
                    .chain(others)
                    .collect()
            }
            Some('а'..='я') => vec![in_language(Algorithm::Russian, MIN_WORD_CHARS)],
            _ => Vec::new(),
        };
        Self { word: word.to_owned(), stems: stems.into_iter().flatten().collect() }
    }

    pub fn contains(&self, term: &str) -> bool {
        term == self.word || self.stems.iter().any(|stem| stem.is_of(term))
    }

    /// Returns prefixes such that every form, apart from the word itself, starts with one of them.
    /// No prefix starts with another.
    pub fn starts(&self) -> Vec<&str> {
        let mut starts: Vec<&str> =
            self.stems.iter().flat_map(|stem| &stem.starts).map(String::as_str).collect();
        starts.sort_unstable();
        starts.dedup_by(|longer, shorter| longer.starts_with(*shorter));
        starts
    }
}

impl Stem {
    fn new(language: Algorithm, word: &str) -> Self {
        let text = stem(language, word);
        let respellings = RESPELLINGS.iter().filter(|_| language == Algorithm::English);
        let others =
            respellings.filter_map(|(end, other)| Some([text.strip_suffix(end)?, other].concat()));
        Self { language, starts: others.chain([super::normalize(&text)]).collect(), text }
    }

    fn is_of(&self, term: &str) -> bool {
        self.starts.iter().any(|start| term.starts_with(start))
            && term.chars().all(char::is_alphabetic)
            && stem(self.language, term) == self.text
    }
}

fn stem(language: Algorithm, word: &str) -> String {
    // Normalising has turned `й` into `и`. Russian endings have `й` after a vowel, so this restores
    // it there.
    let word = match word.strip_suffix('и') {
        Some(rest) if rest.ends_with(['е', 'и', 'о', 'ы']) => Cow::Owned(format!("{rest}й")),
        _ => Cow::Borrowed(word),
    };
    Stemmer::new(language).stem(&word).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::normalize;

    fn are_forms(a: &str, b: &str) -> bool {
        Forms::of(&normalize(a)).contains(&normalize(b))
    }

    #[test]
    fn the_forms_of_a_word_find_each_other() {
        let groups = [
            "lift lifts lifted lifting",
            "query queries querying",
            "try tries tried trying",
            "hope hoping hopeful",
            "tie ties tying",
            "possible possibility",
            "run runs running",
            "Angebot Angebote Angeboten",
            "factura facturas facturar",
            "документ документы документов",
            "новый нового новой",
        ];
        for group in groups {
            for (a, b) in group.split(' ').flat_map(|a| group.split(' ').map(move |b| (a, b))) {
                assert!(are_forms(a, b), "{a} {b}");
            }
        }
    }

    #[test]
    fn words_that_only_start_alike_do_not() {
        for pair in
            ["plan plane", "car care", "new news", "as a", "v2 v2s", "test test1", "中午 中"]
        {
            let (a, b) = pair.split_once(' ').unwrap();
            assert!(!are_forms(a, b) && !are_forms(b, a), "{pair}");
        }
    }
}
