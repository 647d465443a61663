//! Defines the functions on strings. Lengths and positions count Unicode code points.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use unicode_normalization::UnicodeNormalization;

use super::registry::{Args, Definition, define};
use super::{Env, argument_error, count, type_error};
use crate::{Result, Value};

/// `split` with several separators may read this many bytes more than once.
const MAX_LOOKAHEAD_BYTES: usize = 1 << 28;

pub(super) const ALL: &[Definition] = &[
    define("char_length(text :: STRING) :: INTEGER", "The number of characters.", length),
    define("character_length(text :: STRING) :: INTEGER", "The number of characters.", length),
    define("toLower(text :: STRING) :: STRING", "The text in lower case.", lower),
    define("lower(text :: STRING) :: STRING", "The text in lower case.", lower),
    define("toUpper(text :: STRING) :: STRING", "The text in upper case.", upper),
    define("upper(text :: STRING) :: STRING", "The text in upper case.", upper),
    define(
        "trim(text :: STRING, characters :: STRING = ' ') :: STRING",
        "Drops white space, or the given characters, from both ends.",
        trim,
    ),
    define(
        "btrim(text :: STRING, characters :: STRING = ' ') :: STRING",
        "Drops white space, or the given characters, from both ends.",
        trim,
    ),
    define(
        "ltrim(text :: STRING, characters :: STRING = ' ') :: STRING",
        "Drops white space, or the given characters, from the start.",
        |args, _| Ok(subject(args).trim_start_matches(unwanted(args)).into()),
    ),
    define(
        "rtrim(text :: STRING, characters :: STRING = ' ') :: STRING",
        "Drops white space, or the given characters, from the end.",
        |args, _| Ok(subject(args).trim_end_matches(unwanted(args)).into()),
    ),
    define(
        "left(text :: STRING, length :: INTEGER) :: STRING",
        "The first characters.",
        |args, _| Ok(split_after(subject(args), amount(args, 1)?).0.into()),
    ),
    define(
        "right(text :: STRING, length :: INTEGER) :: STRING",
        "The last characters.",
        |args, _| {
            let text = subject(args);
            Ok(split_after(text, text.chars().count().saturating_sub(amount(args, 1)?)).1.into())
        },
    ),
    define(
        "substring(text :: STRING, start :: INTEGER, length :: INTEGER = null) :: STRING",
        "The characters from start, which counts from 0.",
        |args, _| {
            Ok(split_after(split_after(subject(args), amount(args, 1)?).1, amount(args, 2)?)
                .0
                .into())
        },
    ),
    define(
        "replace(text :: STRING, search :: STRING, replacement :: STRING, limit :: INTEGER = null) :: STRING",
        "Replaces every occurrence, or the first few.",
        replace,
    ),
    define(
        "split(text :: STRING, separator :: STRING | LIST<STRING>) :: LIST<STRING>",
        "The pieces between separators.",
        split,
    ),
    define(
        "normalize(text :: STRING, form :: STRING = 'NFC') :: STRING",
        "The text in the Unicode form NFC, NFD, NFKC or NFKD.",
        normalize,
    ),
];

fn subject(args: Args<'_>) -> &str {
    args.text(0).unwrap_or_default()
}

/// Reads an argument that is a length or a position. Returns `usize::MAX` if it was left out.
fn amount(args: Args, index: usize) -> Result<usize> {
    args.int(index).map_or(Ok(usize::MAX), |amount| {
        usize::try_from(amount).map_err(|_| {
            argument_error(format!("a length or position cannot be negative, as {amount} is"))
        })
    })
}

fn split_after(text: &str, characters: usize) -> (&str, &str) {
    text.split_at(text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at))
}

fn length(args: Args, _: &Env) -> Result<Value> {
    Ok(count(subject(args).chars().count()))
}

fn lower(args: Args, _: &Env) -> Result<Value> {
    Ok(subject(args).to_lowercase().into())
}

fn upper(args: Args, _: &Env) -> Result<Value> {
    Ok(subject(args).to_uppercase().into())
}

fn trim(args: Args, _: &Env) -> Result<Value> {
    Ok(subject(args).trim_matches(unwanted(args)).into())
}

fn unwanted(args: Args) -> impl Fn(char) -> bool {
    let given: Option<rustc_hash::FxHashSet<char>> =
        args.text(1).map(|given| given.chars().collect());
    move |c| given.as_ref().map_or(c.is_whitespace(), |given| given.contains(&c))
}

fn replace(args: Args, env: &Env) -> Result<Value> {
    let [text, search, replacement] = [0, 1, 2].map(|index| args.text(index).unwrap_or_default());
    let times = text.matches(search).take(amount(args, 3)?).count();
    env.fits_text(
        (text.len() - times * search.len()).saturating_add(times.saturating_mul(replacement.len())),
    )?;
    Ok(text.replacen(search, replacement, times).into())
}

fn split(args: Args, env: &Env) -> Result<Value> {
    let (text, separators) = (subject(args), args.list(1).unwrap_or(&args[1..]));
    if separators.iter().any(Value::is_null) {
        return Ok(Value::Null);
    }
    let separators: Option<Vec<&str>> = separators.iter().map(Value::as_str).collect();
    let separators =
        separators.ok_or_else(|| type_error("the separators of split() must be strings"))?;
    if separators.contains(&"") {
        return between(text, text.char_indices().skip(1).map(|(at, _)| at..at), env);
    } else if let [only] = separators[..] {
        return between(text, text.match_indices(only).map(|(at, _)| at..at + only.len()), env);
    }
    // An automaton finds all the separators in one pass. It has a state for each of their bytes, so
    // their total length must fit in the memory limit.
    env.fits_list(separators.iter().map(|separator| separator.len()).sum())?;
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    let longest = separators.iter().map(|separator| separator.len()).max().unwrap_or(1);
    let finder = builder.build(separators);
    let finder = finder.map_err(|_| argument_error("split() has too many separators"))?;
    // Each match may read as far ahead as the longest separator, which would be quadratic.
    let mut cuts = finder.find_iter(text).map(|found| found.range());
    let pieces = between(text, cuts.by_ref().take(MAX_LOOKAHEAD_BYTES / longest), env)?;
    match cuts.next() {
        Some(_) => Err(argument_error("split() has too long a separator for so many pieces")),
        None => Ok(pieces),
    }
}

fn between(text: &str, cuts: impl Iterator<Item = Range<usize>>, env: &Env) -> Result<Value> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for cut in cuts {
        // Each piece counts twice, because it needs both a value and a string allocation.
        env.fits_list(2 * pieces.len())?;
        pieces.push(&text[start..cut.start]);
        start = cut.end;
    }
    Ok(pieces.into_iter().chain([&text[start..]]).collect())
}

fn normalize(args: Args, env: &Env) -> Result<Value> {
    let text = subject(args);
    let characters: Box<dyn Iterator<Item = char>> =
        match args.text(1).unwrap_or("NFC").to_ascii_uppercase().as_str() {
            "NFC" => Box::new(text.nfc()),
            "NFD" => Box::new(text.nfd()),
            "NFKC" => Box::new(text.nfkc()),
            "NFKD" => Box::new(text.nfkd()),
            _ => return Err(argument_error("the normal form must be NFC, NFD, NFKC or NFKD")),
        };
    // The size is checked as the text grows, because one character can expand to eighteen.
    let mut normal = String::new();
    for c in characters {
        env.fits_text(normal.len())?;
        normal.push(c);
    }
    Ok(normal.into())
}
