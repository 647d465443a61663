//! Handles scripts, words and slugs. This is all that extraction needs to know about writing
//! systems.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// Ids are kept short because they are used as keys in the store and as command-line arguments.
const MAX_KEY_BYTES: usize = 160;

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}' | '々')
}

pub fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}')
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7af}')
}

/// Returns whether `c` belongs to Chinese or Japanese, which put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    !c.is_ascii() && (is_han(c) || is_hiragana(c) || matches!(c, '\u{30a1}'..='\u{30fa}' | 'ー'))
}

/// Returns whether `c` is a letter or digit of a script that puts spaces between words.
pub fn is_spaced(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// Returns `text` in lower case. It allocates only if the text has to change.
pub fn lower(text: &str) -> Cow<'_, str> {
    let cased = if text.is_ascii() {
        text.bytes().any(|byte| byte.is_ascii_uppercase())
    } else {
        text.chars().any(char::is_uppercase)
    };
    if cased { text.to_lowercase().into() } else { text.into() }
}

/// Removes differences of case, accent and character width from `text`.
pub fn normalize(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let plain = text.nfkd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}')).nfc();
    plain.flat_map(char::to_lowercase).collect::<String>().replace('ß', "ss")
}

/// Returns the normalised words of `text`, joined by hyphens. Spaces inside Chinese and Japanese
/// are ignored, because OCR inserts them at random.
pub fn slug(text: &str) -> String {
    let mut slug = String::with_capacity(text.len());
    let mut gap = false;
    for c in normalize(text).chars() {
        // A trailing `+` or `#` is kept, so that `C++` and `C#` differ from `C`.
        if c.is_alphanumeric() || (matches!(c, '+' | '#') && !gap && !slug.is_empty()) {
            if gap && !slug.is_empty() && !(is_unspaced(c) && slug.ends_with(is_unspaced)) {
                slug.push('-');
            }
            slug.push(c);
            gap = false;
        } else if !matches!(c, '\'' | '’') {
            gap = true;
        }
    }
    if slug.is_empty() { format!("{:08x}", hash(&[text]) as u32) } else { slug }
}

/// Returns `key` unchanged or, if it is too long, its beginning followed by a hash of the whole.
pub fn shorten(key: &str) -> Cow<'_, str> {
    if key.len() <= MAX_KEY_BYTES {
        return key.into();
    }
    format!("{}-{:08x}", head(key, MAX_KEY_BYTES - 9), hash(&[key]) as u32).into()
}

/// Returns a hash that is the same in every version and on every machine, and so may be stored.
pub fn hash(parts: &[&str]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes()).update(&[0xff]);
    }
    hasher.finalize().as_bytes().iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte))
}

/// Returns the FNV-1a hash. It is as stable as [`hash`], and cheap enough for every line of every
/// frame.
pub fn line_hash(bytes: impl Iterator<Item = u8>) -> u32 {
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Returns the longest prefix of `text` that fits in `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// Returns the longest suffix of `text` that fits in `bytes`.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// Returns the byte range of each word in `line`. A word may contain a hyphen, an apostrophe or an
/// underscore. A run of Chinese or Japanese counts as one word.
pub fn words(line: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + line[at..].find(char::is_alphanumeric)?;
        let plain = line[start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        // This is a fast path, since most words are ASCII letters followed by a space.
        if line.as_bytes().get(start + plain).is_none_or(|byte| *byte == b' ') {
            at = start + plain;
            return Some(start..at);
        }
        let unspaced = line[start..].starts_with(is_unspaced);
        let ends_word = |&(offset, c): &(usize, char)| match c {
            _ if unspaced => !is_unspaced(c),
            '-' | '\'' | '’' | '_' => {
                !line[start + offset + c.len_utf8()..].starts_with(is_spaced)
            }
            _ => !is_spaced(c),
        };
        at = line[start..]
            .char_indices()
            .find(ends_word)
            .map_or(line.len(), |(offset, _)| start + offset);
        Some(start..at)
    })
}

/// Returns whether a new field of a line begins after `before`. A field begins at the start of the
/// line, or after a tab, a bullet, a bar or two spaces.
pub fn begins_field(before: &str) -> bool {
    let trimmed = before.trim_end_matches(' ');
    trimmed.is_empty() || trimmed.ends_with(['\t', '·', '|', '•']) || before.ends_with("  ")
}

/// Returns whether `text` begins with a time of day such as `9:41` or `14:06`.
pub fn starts_with_clock(text: &str) -> bool {
    let hour = text.bytes().take_while(u8::is_ascii_digit).count();
    matches!((hour, &text.as_bytes()[hour..]), (1 | 2, [b':', b'0'..=b'5', b'0'..=b'9', ..]))
}

/// Returns whether `text` contains a time of day.
pub fn has_clock(text: &str) -> bool {
    let is_clock = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
    text.contains(':') && text.as_bytes().windows(4).any(is_clock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_ignore_spelling_but_not_meaning() {
        assert_eq!(slug("ACME  Export!"), "acme-export");
        assert_eq!(slug("Jürgen O'Weiß"), "jurgen-oweiss");
        assert_eq!(slug("田中 太郎"), slug("田中太郎"));
        assert_ne!(slug("C++"), slug("C"));
        assert_ne!(slug("バス"), slug("パス"));
        assert_ne!(slug("???"), slug("!!!"));
    }

    #[test]
    fn words_end_where_the_script_changes() {
        let line = "修改export.ts后 don't re-run a_b- x";
        let found: Vec<_> = words(line).map(|range| &line[range]).collect();
        assert_eq!(found, ["修改", "export", "ts", "后", "don't", "re-run", "a_b", "x"]);
    }
}
