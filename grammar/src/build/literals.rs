//! Parses number and string literals.

use super::cursor::Node;
use crate::ast::{ExprKind, Span};
use crate::error::{Result, SyntaxError, quote};

/// Parses a number together with its sign, because the absolute value of `i64::MIN` does not fit in
/// an `i64`.
pub(super) fn number(node: &Node, negative: bool) -> Result<ExprKind> {
    let written = node.text();
    let invalid = || node.error(format!("{} is not a number", quote(written)));
    if written.ends_with('_') || written.contains("__") {
        return Err(invalid());
    }
    let text = written.replace('_', "");
    let (radix, digits) = match text.get(..2) {
        Some("0x" | "0X") => (16, &text[2..]),
        Some("0o") => (8, &text[2..]),
        _ => (10, text.as_str()),
    };
    if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
        let significant = digits.trim_start_matches('0');
        if radix == 10 && significant.len() > 1 && significant.len() < digits.len() {
            return Err(node
                .error(format!("{} could be octal or decimal", quote(written)))
                .hint("drop the leading zero, or start an octal number with `0o`"));
        }
        let size = u64::from_str_radix(digits, radix).ok().map(i128::from);
        let value = size.and_then(|size| i64::try_from(if negative { -size } else { size }).ok());
        return value.map(ExprKind::Int).ok_or_else(|| {
            node.error(format!("{} is too large for a 64-bit integer", quote(written)))
                .hint("a float can be larger: write it with `.0` or an exponent")
        });
    }
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => {
            Ok(ExprKind::Float(if negative { -value } else { value }))
        }
        Ok(_) => Err(node.error(format!("{} is too large for a float", quote(written)))),
        Err(_) => Err(invalid().hint("a name that starts with a digit needs backticks")),
    }
}

/// Returns a string's text with its escapes decoded. As in Neo4j, a backslash that starts no escape
/// is kept, so that `'\d+'` is a usable regular expression.
pub(super) fn string(node: &Node) -> Result<String> {
    let written = node.text();
    let mut rest = &written[1..written.len() - 1];
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        let (c, length) = match escape.chars().next() {
            Some(c @ ('\\' | '\'' | '"' | '`')) => (c, 1),
            Some('t') => ('\t', 1),
            Some('n') => ('\n', 1),
            Some('r') => ('\r', 1),
            Some('b') => ('\u{8}', 1),
            Some('f') => ('\u{C}', 1),
            Some('u') => utf16_escape(escape).ok_or_else(|| {
                let start = node.span().end - escape.len() - 2;
                SyntaxError::new(Span { start, end: start + 2 }, "invalid Unicode escape").hint(
                    r"`\u` takes four hex digits, and surrogates come in pairs; write `\\` for a backslash",
                )
            })?,
            Some('U') => hex(escape, 8).and_then(char::from_u32).map_or(('\\', 0), |c| (c, 9)),
            _ => ('\\', 0),
        };
        text.push(c);
        rest = &escape[length..];
    }
    Ok(text + rest)
}

/// Returns the character that `uXXXX` or `uXXXX\uXXXX` stands for, and the length of the escape.
fn utf16_escape(escape: &str) -> Option<(char, usize)> {
    let first = hex(escape, 4)?;
    if let Some(c) = char::from_u32(first) {
        return Some((c, 5));
    }
    let second = hex(escape[5..].strip_prefix('\\').filter(|next| next.starts_with('u'))?, 4)?;
    Some((char::decode_utf16([first as u16, second as u16]).next()?.ok()?, 11))
}

/// Returns the value of the `count` hex digits that follow an escape's letter.
fn hex(escape: &str, count: usize) -> Option<u32> {
    escape.get(1..=count)?.chars().try_fold(0, |value, c| Some(value << 4 | c.to_digit(16)?))
}
