//! Judges whether a piece of text looks like a secret, or like a word, a name or code.

use std::sync::LazyLock;

use regex::Regex;

use super::MASKS;
use super::text::rest_of_line;

/// Whether a whole copied text looks like a generated password. Such a text has no context that
/// would identify it as one.
pub(in crate::privacy) fn is_lone_password(text: &str) -> bool {
    let text = text.trim();
    let has = |class: fn(&u8) -> bool| text.as_bytes().iter().any(class);
    (8..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_graphic())
        && !text.contains("://")
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && ((text.contains(['!', '@', '$', '%', '^', '&', '*', '?']) && !text.contains(['(', '/']))
            || (text.len() >= 12 && is_random(text)))
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Counts how often neighbouring characters differ in class, where the classes are upper-case
/// letters, lower-case letters and digits.
pub(super) fn class_changes(text: &str) -> usize {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let bytes = text.as_bytes();
    bytes
        .windows(2)
        .filter(|pair| {
            pair.iter().all(u8::is_ascii_alphanumeric) && class(pair[0]) != class(pair[1])
        })
        .count()
}

/// Whether the text looks randomly generated. Random base64 changes class at six characters in ten,
/// and identifiers at three or fewer. Hexadecimal text, as in hashes and UUIDs, does not count,
/// because it has only one letter case.
pub(super) fn is_random(text: &str) -> bool {
    has_digit(text)
        && text.bytes().any(|byte| byte.is_ascii_uppercase())
        && text.bytes().any(|byte| byte.is_ascii_lowercase())
        && class_changes(text) * 100 >= text.len() * 42
}

/// Whether the text looks like words joined into a name, rather than generated characters.
pub(super) fn is_wordy(text: &str) -> bool {
    !has_digit(text)
        && class_changes(text) * 3 < text.len()
        && text.split(|c: char| !c.is_ascii_alphabetic()).all(|word| word.len() < 20)
}

/// Whether the value is a variable, a template's placeholder, a row of dots or stars, or one of
/// Chronicle's own placeholders.
pub(super) fn is_placeholder(value: &str) -> bool {
    let variable =
        value.strip_prefix('$').is_some_and(|name| name.starts_with(['{', '(']) || is_wordy(name));
    variable
        || value.starts_with(['{', '<'])
        || MASKS.iter().any(|mask| value.starts_with(mask.split(' ').next().unwrap_or(mask)))
        || !value.contains(char::is_alphanumeric)
}

/// Whether the text after `password =` or `token:` looks like program code rather than a configured
/// value.
pub(super) fn is_code(value: &str) -> bool {
    const WORDS: &str = "string str text varchar bytes bool boolean null none nil undefined true \
        false required optional await new yes no the int char u8 u32 __u32 *mut *const mut";
    let lower = value.to_ascii_lowercase();
    let name = lower.trim_matches([',', ';', ')', '&', '=', '?', '.', ':']);
    let head = name.split(['(', '[', '<']).next().unwrap_or(name);
    let identifier = head.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.:".contains(&byte));
    let derived = head.len() < name.len() || head.contains('.') || value.ends_with([',', ';', ')']);
    // With digits in it, only a call or a member of something is certain to be code.
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let is_call = value.find('(') == Some(head.len())
        && (value.ends_with(['(', ')', ';', ','])
            || head.contains('.')
            || value.contains(['\'', '"']));
    let is_member = head.matches('.').count() >= 2 && !is_random(value);
    value.starts_with(['=', '/'])
        || ((is_call || is_member) && head.trim_end_matches('!').split('.').all(is_name))
        || WORDS.split(' ').any(|word| word == name)
        || (identifier && (derived || head.contains("password")))
}

/// Whether a value that is assigned to the name of a key is one.
pub(super) fn is_assigned_key(value: &str) -> bool {
    value.len() >= 8
        && value.bytes().all(|byte| byte.is_ascii_graphic())
        && !value.contains("://")
        && !is_placeholder(value)
        && !is_code(value)
        && !is_wordy(value)
        && (value.len() >= 16 || value.contains(|c: char| c.is_ascii_alphabetic()))
}

/// Whether a word looks like a password that a person or a generator chose: it mixes letters with
/// digits or symbols, and is no path, address, version or piece of code.
pub(super) fn is_chosen(word: &str) -> bool {
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = [
            r"^[-/~.\\\[(]|://|::|\\f|\(.*\)|[(,:;]$|@.*[.:]|^[^/]*/[^/]*/[a-z.]*$",
            // These are files, identifiers, tickets, times, amounts and the names of standards.
            r"\.[a-z]{1,4}(?::[0-9]+)?$|^[a-z][a-z0-9]*(?:_[a-z][a-z0-9]*)+$|^[A-Z][A-Z0-9]*(?:[_-][A-Z0-9]+)+$",
            r"^(?:self|this|cls)\.|^_|^v?[0-9]+[.:-][0-9]|^[0-9]+-?[A-Za-z]{1,10}$",
            r"(?i)^(?:sha|md|aes|utf|base|argon|pbkdf|pkcs|oauth|rfc|iso|ed|rsa|tls|wpa|x|u?int|python|win)v?[-#.]?[0-9]+(?:[a-z]{0,3}|-.*)$",
        ];
        Regex::new(&shapes.join("|")).expect("a valid pattern")
    });
    let has_symbol = word
        .trim_matches(['*', '!', '?', '#', '&', '@'])
        .contains(['!', '#', '$', '%', '^', '&', '*', '+', '@']);
    let is_jumbled =
        word.len() >= 12 && !is_camel_case(word) && class_changes(word) * 100 >= word.len() * 38;
    word.chars().count() >= 6
        && word.contains(char::is_alphabetic)
        && !word.contains(char::is_whitespace)
        && (has_digit(word) || has_symbol || is_jumbled)
        && (!HARMLESS.is_match(word)
            || (is_random(word) && !word.contains([':', '(', '\\', '_', '-'])))
}

/// Whether a word looks like a key that a machine made, in hexadecimal, base32 or base64.
pub(super) fn is_generated(word: &str) -> bool {
    let all = |class: fn(&u8) -> bool| word.bytes().all(|byte| class(&byte) || byte == b'-');
    let longest = word.split(['-', '_', '.', '/']).map(str::len).max().unwrap_or(0);
    let is_hex =
        all(u8::is_ascii_hexdigit) && has_digit(word) && (longest >= 12 || word.len() >= 32);
    let in_groups = word.split('-').count() >= 4
        && word.split('-').skip(1).all(|it| (4..=6).contains(&it.len()));
    let is_capitals = all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && (longest >= 16 || in_groups)
        && (has_digit(word) || word.len().is_multiple_of(8));
    let is_mixed = longest >= 12
        && !is_camel_case(word)
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_.~-".contains(&byte))
        && class_changes(word) * 100
            >= word.len() * if word.contains(char::is_uppercase) { 36 } else { 20 };
    word.len() >= 16 && (is_hex || is_capitals || is_mixed)
}

fn is_camel_case(word: &str) -> bool {
    let is_pair_of_capitals = |pair: &[u8]| pair.iter().all(u8::is_ascii_uppercase);
    !has_digit(word) && !word.as_bytes().windows(2).any(is_pair_of_capitals)
}

pub(super) fn is_uuid(word: &str) -> bool {
    word.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Whether a word looks like several words run together, or like a passphrase with hyphens.
pub(super) fn is_long_word(word: &str) -> bool {
    const ENDINGS: [&str; 10] =
        ["tion", "tions", "ment", "ments", "ing", "ity", "ed", "ly", "ness", "able"];
    let is_english = word.len() < 16 && ENDINGS.iter().any(|end| word.ends_with(end));
    word.chars().count() >= 12
        && word.chars().all(|c| c.is_lowercase() || c == '-')
        && !word.starts_with('-')
        && word.matches('-').count() != 1
        && !is_english
        && !word.contains("password")
}

/// Whether a word begins a sentence that goes on in `after`, as in `password: The one to use`.
pub(super) fn is_prose(word: &str, after: &str) -> bool {
    let is_plain = |word: &str| word.trim_end_matches([',', '.']).chars().all(char::is_lowercase);
    let mut letters = word.chars();
    let is_capitalised =
        letters.next().is_some_and(char::is_uppercase) && is_plain(letters.as_str());
    let words = rest_of_line(after).split_whitespace().take(2).filter(|word| is_plain(word));
    (is_capitalised || (word.len() <= 5 && is_plain(word))) && words.count() == 2
}

/// Returns the part of a secret to search for in other texts. It returns `None` for one that could
/// stand there by chance, such as a PIN or the password `postgres`.
pub(in crate::privacy) fn distinctive(secret: &str) -> Option<&str> {
    const MAX_BYTES: usize = 512;
    let core = secret.trim_matches(|c: char| !c.is_alphanumeric());
    let digits = core.chars().filter(|c| c.is_numeric()).count();
    let is_round = core.ends_with("0000") || core.starts_with("1234");
    let is_distinctive =
        is_chosen(core) || is_generated(core) || is_long_word(core) || (digits >= 8 && !is_round);
    (is_distinctive && core.len() <= MAX_BYTES).then_some(core)
}
