//! Splits any text into tokens, for highlighting, completion and error messages.
//!
//! May use: `rules`, `ast`.

use pest::unicode::{XID_CONTINUE, XID_START};

use crate::ast::Span;
use crate::rules::keywords;

/// A piece of text that is not white space.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    /// This is false for a string, quoted name or comment that is still open at the end of the
    /// text.
    pub closed: bool,
}

/// The kind of a token. For a word it is guessed from the neighbouring tokens, because unfinished
/// text cannot be parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Keyword,
    /// A variable, or any other word.
    Name,
    /// A label or a relationship type.
    Label,
    /// A property or a map's key.
    Property,
    Function,
    Parameter,
    Number,
    String,
    Comment,
    Symbol,
}

/// Splits any text into tokens.
pub fn tokenize(text: &str) -> impl Iterator<Item = Token> + '_ {
    let mut scanner = Scanner::new(text);
    let (mut previous, mut previous_kind) = ("", TokenKind::Symbol);
    let (mut before_label, mut key_may_follow) = (false, false);
    let mut in_braces = Vec::new();
    std::iter::from_fn(move || {
        let mut token = scanner.next()?;
        let word = &text[token.span.range()];
        if token.kind == TokenKind::Comment {
            return Some(token);
        }
        if token.kind == TokenKind::Name {
            let after = &text[token.span.end..];
            token.kind = if before_label {
                TokenKind::Label
            } else if key_may_follow && after.trim_start().starts_with(':') {
                TokenKind::Property
            } else if previous != "." && is_keyword(word) {
                TokenKind::Keyword
            } else if after.starts_with('(') {
                TokenKind::Function
            } else if previous == "." {
                TokenKind::Property
            } else {
                TokenKind::Name
            };
        }
        match word {
            "(" | "[" | "{" => in_braces.push(word == "{"),
            ")" | "]" | "}" => drop(in_braces.pop()),
            _ => {}
        }
        before_label = match word {
            ":" => previous_kind != TokenKind::Property,
            "|" | "&" => previous_kind == TokenKind::Label,
            "!" => before_label,
            _ => false,
        };
        key_may_follow = matches!(word, "{" | ",") && in_braces.last() == Some(&true);
        (previous, previous_kind) = (word, token.kind);
        Some(token)
    })
}

/// These keywords are more often the names of variables or functions, so they count as keywords
/// only in upper case.
const COMMON_NAMES: &str = "commit current error function group groups headers key path paths point \
    procedure property report row rows status transactions type user";

fn is_keyword(word: &str) -> bool {
    if COMMON_NAMES.split(' ').any(|name| name == word) {
        return false;
    }
    let upper = word.bytes().map(|byte| byte.to_ascii_uppercase());
    keywords().binary_search_by(|keyword| keyword.bytes().cmp(upper.clone())).is_ok()
}

/// Finds the boundaries of tokens. It reports every word as a [`TokenKind::Name`].
pub(crate) struct Scanner<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0 }
    }
}

impl Iterator for Scanner<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let rest = self.text[self.at..].trim_start_matches(is_space);
        let start = self.text.len() - rest.len();
        let first = rest.chars().next()?;
        let (kind, length) = match rest.as_bytes() {
            [b'/', b'/', ..] => (TokenKind::Comment, rest.find(['\n', '\r']).or(Some(rest.len()))),
            [b'/', b'*', ..] => (TokenKind::Comment, rest[2..].find("*/").map(|end| end + 4)),
            [b'\'' | b'"', ..] => (TokenKind::String, string_length(rest.as_bytes())),
            [b'`', ..] => (TokenKind::Name, quoted_length(rest)),
            [b'$', b'`', ..] => (TokenKind::Parameter, quoted_length(&rest[1..]).map(|n| n + 1)),
            [b'$', ..] => (TokenKind::Parameter, Some(1 + word_length(&rest[1..]))),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                (TokenKind::Number, Some(number_length(rest)))
            }
            _ if first == '_' || XID_START(first) => (TokenKind::Name, Some(word_length(rest))),
            _ => {
                let pairs = ["..", "::", "<>", "<=", ">=", "=~", "!=", "+=", "||"];
                let paired = pairs.iter().any(|pair| rest.starts_with(pair));
                (TokenKind::Symbol, Some(if paired { 2 } else { first.len_utf8() }))
            }
        };
        self.at = start + length.unwrap_or(rest.len());
        Some(Token { kind, span: Span { start, end: self.at }, closed: length.is_some() })
    }
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{1C}'..='\u{1F}' | '\u{FEFF}')
}

fn word_length(text: &str) -> usize {
    let continues =
        |c: char| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii() && XID_CONTINUE(c);
    text.find(|c| !continues(c)).unwrap_or(text.len())
}

fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

/// Returns the length of a name in backticks, or `None` if it is not closed. Two backticks in a row
/// stand for one.
fn quoted_length(text: &str) -> Option<usize> {
    let mut at = 0;
    while text[at..].starts_with('`') {
        at += text[at + 1..].find('`')? + 2;
    }
    Some(at)
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let past_digits = |from: usize| {
        from + bytes[from..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit() || **byte == b'_')
            .count()
    };
    let mut at = past_digits(0);
    if let [b'.', b'0'..=b'9', ..] = bytes[at..] {
        at = past_digits(at + 1);
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[at..] {
        at = past_digits(at + 2);
    }
    at + word_length(&text[at..])
}
