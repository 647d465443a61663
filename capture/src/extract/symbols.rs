//! Code identifiers: `amount_usd`, `buildMonthlyCsv`, `SEND_TIMEOUT_MS`.

use super::entity::{Entity, Label};
use super::rules::Kind;
use super::text::{head, slug, words};

/// A screen of code has hundreds; only those it dwells on say what it is about.
const MAX_PER_SCREEN: usize = 6;

/// Words after which an identifier is being defined.
const DEFINERS: [&str; 11] = [
    "function",
    "fn",
    "def",
    "func",
    "class",
    "struct",
    "enum",
    "const",
    "type",
    "interface",
    "fun",
];

/// The identifiers that matter most in `text`: those defined or repeated, then the earliest.
pub fn find(text: &str, kind: Kind) -> Vec<Entity> {
    let in_code = matches!(kind, Kind::Coding | Kind::Terminal | Kind::Review);
    let mut weights: Vec<(&str, u32)> = Vec::new();
    for line in text.lines() {
        let mut previous = "";
        for range in words(line) {
            let (before, word, after) =
                (&line[..range.start], &line[range.clone()], &line[range.end..]);
            let defined = DEFINERS.contains(&std::mem::replace(&mut previous, word));
            if !word.bytes().skip(1).any(|byte| byte == b'_' || byte.is_ascii_uppercase()) {
                continue;
            }
            // The stem of a file, or part of a path or an address.
            let in_name = before.ends_with(['/', '\\', '?', '&', '#'])
                || after.starts_with(['/', '\\'])
                || (after
                    .strip_prefix('.')
                    .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
                    && !head(after, 40).contains('('));
            if in_name
                || !is_identifier(word, in_code && (defined || after.starts_with(['(', ':', '<'])))
            {
                continue;
            }
            let weight = if defined { 3 } else { 1 };
            match weights.iter().position(|(known, _)| *known == word) {
                Some(at) => weights[at].1 += weight,
                None if weights.len() < 20 * MAX_PER_SCREEN => weights.push((word, weight)),
                None => {}
            }
        }
    }
    weights.sort_by_key(|(_, weight)| std::cmp::Reverse(*weight));
    let symbol =
        |(name, _): (&str, u32)| Entity::keyed(Label::Symbol, &slug(name).replace('-', "_"), name);
    weights.into_iter().take(MAX_PER_SCREEN).map(symbol).collect()
}

/// `PascalCase` is also how brands are written, so it counts only where `pascal` allows it.
fn is_identifier(word: &str, pascal: bool) -> bool {
    let bytes = word.as_bytes();
    if !(6..=60).contains(&bytes.len())
        || !bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    {
        return false;
    }
    let snake = || {
        word.split('_')
            .filter(|part| part.len() > 1 && part.bytes().all(|byte| byte.is_ascii_alphabetic()))
            .count()
            > 1
    };
    let hump = || {
        bytes.windows(4).any(|four| {
            four[..2].iter().chain(&four[3..]).all(u8::is_ascii_lowercase)
                && four[2].is_ascii_uppercase()
        })
    };
    bytes[0].is_ascii_alphabetic()
        && (snake() || ((bytes[0].is_ascii_lowercase() || pascal) && hump()))
}
