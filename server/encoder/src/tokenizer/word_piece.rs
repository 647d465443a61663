//! Splits each word into its longest pieces, without case or accents, as uncased BERT does.

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::UnicodeNormalization;

use super::vocabulary::Vocabulary;

/// A longer word is one unknown token.
const MAX_WORD_CHARACTERS: usize = 100;

pub fn split(text: &str, vocabulary: &Vocabulary, tokens: &mut Vec<u32>) {
    let mut spaced = String::with_capacity(text.len());
    for character in text.nfd().filter(|it| !is_dropped(*it)).flat_map(char::to_lowercase) {
        match is_a_word(character) {
            true => spaced.extend([' ', character, ' ']),
            false => spaced.push(character),
        }
    }
    for word in spaced.split_whitespace() {
        tokens.extend(pieces(word, vocabulary).unwrap_or_else(|| vec![vocabulary.unknown]));
    }
}

fn pieces(word: &str, vocabulary: &Vocabulary) -> Option<Vec<u32>> {
    if word.chars().count() > MAX_WORD_CHARACTERS {
        return None;
    }
    let (mut tokens, mut rest) = (Vec::new(), word);
    while !rest.is_empty() {
        let mark = if tokens.is_empty() { "" } else { "##" };
        let found = vocabulary.prefixes(mark.bytes().chain(rest.bytes()));
        let (length, token) = found.last().filter(|(length, _)| *length > mark.len())?;
        tokens.push(token);
        rest = rest.get(length - mark.len()..)?;
    }
    Some(tokens)
}

fn is_dropped(character: char) -> bool {
    match get_general_category(character) {
        Category::Control => !matches!(character, '\t' | '\n' | '\r'),
        Category::Format | Category::PrivateUse | Category::NonspacingMark => true,
        _ => character == char::REPLACEMENT_CHARACTER,
    }
}

/// Each punctuation mark and each Chinese character is a word by itself.
fn is_a_word(character: char) -> bool {
    character.is_ascii_punctuation()
        || get_general_category(character).abbreviation().starts_with('P')
        || matches!(
            u32::from(character),
            0x3400..=0x4DBF
                | 0x4E00..=0x9FFF
                | 0xF900..=0xFAFF
                | 0x20000..=0x2A6DF
                | 0x2A700..=0x2CEAF
                | 0x2F800..=0x2FA1F
        )
}
