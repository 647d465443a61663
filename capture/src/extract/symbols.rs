//! Finds the code identifiers that the work is about, such as `buildMonthlyCsv` or `amount_usd`.
//!
//! A screen of code uses hundreds of identifiers. One counts only if the screen defines it, a
//! failure names it, or someone writes about it.

use std::sync::LazyLock;

use regex::Regex;

use super::entity::{Certainty, Entity, Label};
use super::files::is_installed;
use super::text::{head, slug, words};
use super::text_type::TextType;
use super::vocabulary::Vocabulary;

const MAX_PER_SCREEN: usize = 6;

/// Matches a definition, either by its keyword or by the shape that it has in C-like languages.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u) ^[\s\d]* (?:
          (?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|async|unsafe|const|abstract|final)\ )*
          (?:function|fn|def|func|fun|sub|class|struct|enum|trait|interface)\ (?:\([\w\ *]+\)\ )?
          ([A-Za-z_]\w{2,60}) (?:[(<:]|\ ?\{|\ extends\ |\ implements\ )
        | (?:[\w<>\[\]:]+[\ *&]+)+ ([A-Za-z_]\w{2,60}) \ ?\( [\w\ ,*&<>\[\]:.]* \) (?:\ ?\{)? $ )";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Matches the symbol in which an editor says that its cursor is, as in `scope: send` or
/// `a.ts > send`.
static CURSOR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?-u)(?:\bscope: (?:\w+(?:\.|::))*|\w\.[a-z]{1,5} > (?:\w+ > )*)([A-Za-z_]\w{2,60})$";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Matches the function in which a compiler, a stack trace or a test runner reports a failure.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?:In function ['‘`]|, line [0-9]+, in |^(?:FAIL|ERROR): |^FAILED [^ ]+::|^at )([A-Za-z_][A-Za-z0-9_]{2,60})(?:['’]|$| \(| - )";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Returns the identifiers that matter most in `text`.
pub fn find(vocabulary: &Vocabulary, text: &str, text_type: TextType) -> Vec<Entity> {
    let lines = || text.lines().map(str::trim);
    let mut found: Vec<(&str, Certainty)> = Vec::new();
    let named = |name| (name, Certainty::Named);
    match text_type {
        TextType::Code => {
            let cursors = lines().filter_map(|line| captured(&CURSOR, line));
            found.extend(
                cursors.filter(|name| *name != "unknown").map(|it| (it, Certainty::Opened)),
            );
            // Names such as `main` and `new` are skipped, because every program has them.
            let is_common = |name: &str| vocabulary.stop.has(name) || vocabulary.vague.has(name);
            found.extend(definitions(text).filter(|name| !is_common(name)).map(named));
        }
        TextType::Shell => {
            let own = lines().filter(|line| !is_installed(line));
            found.extend(own.filter_map(|line| captured(&FAILURE, line)).map(named));
        }
        TextType::Published => {}
        _ => found.extend(in_prose(text).into_iter().map(named)),
    }
    let mut symbols: Vec<Entity> = Vec::new();
    // Names such as `__init__` are skipped, because they are in every file.
    for (name, certainty) in found.into_iter().filter(|(name, _)| !name.starts_with("__")) {
        if symbols.len() < MAX_PER_SCREEN && !symbols.iter().any(|known| *known.name == *name) {
            let key = slug(name).replace('-', "_");
            symbols.push(Entity::keyed(Label::Symbol, &key, name).rated(certainty));
        }
    }
    symbols
}

fn captured<'t>(regex: &Regex, line: &'t str) -> Option<&'t str> {
    let captures = regex.is_match(line).then(|| regex.captures(line))??;
    captures.iter().skip(1).flatten().next().map(|name| name.as_str())
}

fn definitions(text: &str) -> impl Iterator<Item = &str> {
    let next_lines = text.lines().skip(1).chain([""]);
    text.lines().zip(next_lines).filter_map(|(line, next)| {
        let line = line.trim_end();
        let name = captured(&DEFINITION, line)?;
        // A call such as `return parse(text)` looks like a definition in C, except that no body
        // follows.
        let has_body = !line.ends_with(')') || next.trim_start().starts_with('{');
        (has_body && !matches!(name, "for" | "while" | "switch" | "catch" | "function"))
            .then_some(name)
    })
}

/// Returns the identifiers in prose, ordered by how often they occur and then by position.
fn in_prose(text: &str) -> Vec<&str> {
    let mut counts: Vec<(&str, u32)> = Vec::new();
    for range in words(text) {
        let (before, word, after) =
            (&text[..range.start], &text[range.clone()], &text[range.end..]);
        if !word.bytes().skip(1).any(|byte| byte == b'_' || byte.is_ascii_uppercase()) {
            continue;
        }
        // The word is no identifier if it is the stem of a file name, or part of a path or a URL.
        let in_name = before.ends_with(['/', '\\', '?', '&', '#'])
            || after.starts_with(['/', '\\'])
            || (after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
                && !head(after, 40).contains('('));
        if in_name || !is_identifier(word) {
            continue;
        }
        match counts.iter().position(|(known, _)| *known == word) {
            Some(at) => counts[at].1 += 1,
            None if counts.len() < 20 * MAX_PER_SCREEN => counts.push((word, 1)),
            None => {}
        }
    }
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().map(|(word, _)| word).collect()
}

/// Returns whether a word is in `snake_case` or `camelCase`. `PascalCase` does not count, because
/// brands are written that way too.
fn is_identifier(word: &str) -> bool {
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
    bytes[0].is_ascii_alphabetic() && (snake() || (bytes[0].is_ascii_lowercase() && hump()))
}
