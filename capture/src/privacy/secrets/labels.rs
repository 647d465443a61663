//! Finds the labels of `labels.toml` in a text, in one pass, and reads the name that each is part of.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use chronicle_engine::text::is_unspaced;
use serde::Deserialize;

use super::text::{first, is_among, last};
use super::{CARD, CUSTOM, KEY, PASSWORD};

/// No more than this many bytes on either side of a label count as its name.
const NAME_BYTES: usize = 64;

/// After a label, these words leave its meaning as it is, as in `DB_PASSWORD_PROD`.
const NEUTRAL: &str = "s base value val prod production live staging stage dev test old new current \
    confirm confirmation plain plaintext text string str number num no nr nummer word phrase";
/// After a label, these words say that the value only describes the secret.
pub(super) const DESCRIPTIVE: &str = "file path dir url uri id ids name names type arn ref version length len \
    ttl expiry endpoint env header field prefix fingerprint";

/// Says what kind of value a label announces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Class {
    Password,
    ShortPassword,
    Secret,
    Token,
    Key,
    Pin,
    Code,
    Id,
    Codes,
    Phrase,
}

impl Class {
    pub fn mask(self) -> &'static str {
        match self {
            Class::Password | Class::ShortPassword | Class::Pin | Class::Code => PASSWORD,
            Class::Secret | Class::Token | Class::Key | Class::Codes | Class::Phrase => KEY,
            Class::Id => CUSTOM,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Lists {
    anywhere: Vec<String>,
    words: Vec<String>,
    capitals: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Anywhere,
    Word,
    Capitals,
}

static LABELS: LazyLock<(AhoCorasick, Vec<(Class, Fit)>)> = LazyLock::new(|| {
    let table: BTreeMap<Class, Lists> =
        toml::from_str(include_str!("labels.toml")).expect("the built-in table is valid");
    let mut all = BTreeMap::new();
    for (class, Lists { anywhere, words, capitals }) in table {
        for (labels, fit) in
            [(anywhere, Fit::Anywhere), (words, Fit::Word), (capitals, Fit::Capitals)]
        {
            all.extend(
                labels.iter().flat_map(|label| spellings(label)).map(|it| (it, (class, fit))),
            );
        }
    }
    let searcher = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(all.keys());
    (searcher.expect("the built-in table is small"), all.into_values().collect())
});

/// Returns the ways to write a label. The search itself ignores only the case of ASCII letters.
fn spellings(label: &str) -> Vec<String> {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let titled = label.split(' ').map(capitalised).collect::<Vec<_>>().join(" ");
    let cased = [label.into(), capitalised(label), titled, label.to_uppercase()];
    let gaps: &[&str] = if label.is_ascii() { &[" ", "_", "-", ""] } else { &[" ", "-"] };
    let spaced = cased.iter().flat_map(|it| gaps.iter().map(|gap| it.replace(' ', gap)));
    spaced.flat_map(|it| [it.replace('\'', "’"), it]).map(|it| it.to_ascii_lowercase()).collect()
}

/// A label where it stands in a text.
#[derive(Clone, Copy)]
pub(super) struct Label<'t> {
    pub class: Class,
    /// The whole name, such as `--db-password` or `SECRET_KEY_BASE`.
    pub name: &'t str,
    /// The part of the name that comes before the label itself.
    pub head: &'t str,
    pub word: &'t str,
    /// Whether the name goes on with a word that may change its meaning, as `TOKEN_LIMIT` does.
    pub is_qualified: bool,
    /// The text before and after the name.
    pub before: &'t str,
    pub after: &'t str,
}

impl Label<'_> {
    /// Whether the name is an option of a command.
    pub fn is_flag(&self) -> bool {
        self.name.starts_with('-')
            && !self.before.ends_with(|c: char| c.is_alphanumeric() || c == '\\')
    }

    /// Whether the name is written like an environment variable.
    pub fn is_variable(&self) -> bool {
        self.name.is_ascii() && !self.name.contains(|c: char| c.is_lowercase() || c == ' ')
    }

    /// Returns the word before the label, whether or not it belongs to the name.
    pub fn qualifier(&self) -> &str {
        let text = if self.head.is_empty() { last(self.before, NAME_BYTES) } else { self.head };
        let text = text.strip_suffix([' ', '_', '-', '.']).unwrap_or(text);
        text.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default()
    }

    pub fn mask(&self) -> &'static str {
        let is_of_card =
            self.class == Class::Pin && self.word.starts_with(['c', 'C']) && self.word.len() == 3;
        if is_of_card { CARD } else { self.class.mask() }
    }
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Label<'_>> {
    let (searcher, meanings) = &*LABELS;
    searcher.find_iter(text).filter_map(move |hit| {
        let (class, fit) = meanings[hit.pattern()];
        let (before, word, after) = (&text[..hit.start()], &text[hit.range()], &text[hit.end()..]);
        let stands_apart = is_boundary(before, word) && is_boundary(word, after);
        let fits = match fit {
            Fit::Anywhere => true,
            Fit::Word => stands_apart,
            Fit::Capitals => stands_apart && !word.contains(char::is_lowercase),
        };
        if !fits {
            return None;
        }
        let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let head =
            before.bytes().rev().take(NAME_BYTES).take_while(|it| in_name(it) || *it == b'.');
        let start = hit.start() - head.count();
        // In a script without spaces, the value may follow its label directly.
        let room = if word.ends_with(is_unspaced) { 0 } else { NAME_BYTES };
        let tail = &after[..first(after, room).bytes().take_while(in_name).count()];
        let end = hit.end() + tail.len();
        Some(Label {
            class,
            name: &text[start..end],
            head: &text[start..hit.start()],
            word,
            is_qualified: qualifies(word, tail)?,
            before: &text[..start],
            after: &text[end..],
        })
    })
}

/// Whether a word ends between two texts, as it does in `db_pw` and in `dbPw`.
fn is_boundary(left: &str, right: &str) -> bool {
    left.chars().next_back().zip(right.chars().next()).is_none_or(|(left, right)| {
        let is_letter = |c: char| c.is_alphabetic() && !is_unspaced(c);
        !is_letter(left) || !is_letter(right) || (left.is_lowercase() && right.is_uppercase())
    })
}

/// Whether the rest of a name may change what its label means. Returns `None` if it does for sure.
fn qualifies(word: &str, tail: &str) -> Option<bool> {
    let mut words = tail.split(|c: char| !c.is_ascii_alphabetic()).filter(|it| !it.is_empty());
    if words.clone().all(|word| is_among(NEUTRAL, word)) {
        return Some(false);
    }
    (is_boundary(word, tail) && !words.any(|word| is_among(DESCRIPTIVE, word))).then_some(true)
}
