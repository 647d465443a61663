//! Splits, searches and replaces by a regular expression, as Java's strings do.

use std::cell::RefCell;
use std::rc::Rc;

use regex::{Captures, Regex, RegexBuilder};

use super::append;
use crate::budget::Meter;
use crate::procedures::arguments::invalid;
use crate::{Result, Value};

/// The most bytes of a compiled expression.
const MAX_BYTES: usize = 1 << 20;
/// The number of expressions that a thread keeps, because a query uses the same few on every row.
const REMEMBERED: usize = 8;

fn compile(meter: &Meter, pattern: &str) -> Result<Rc<Regex>> {
    thread_local!(static RECENT: RefCell<Vec<Rc<Regex>>> = const { RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        if let Some(known) = recent.iter().find(|regex| regex.as_str() == pattern) {
            return Ok(Rc::clone(known));
        }
        meter.check()?;
        meter.require_room(pattern.len().saturating_mul(256))?;
        let regex = RegexBuilder::new(pattern).size_limit(MAX_BYTES).build().map_err(|error| {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            invalid(format!("the regular expression is not valid: {cause}"))
        })?;
        recent.truncate(REMEMBERED - 1);
        recent.insert(0, Rc::new(regex));
        Ok(Rc::clone(&recent[0]))
    })
}

/// Calls `each` with every match. One search may read all the rest of the text, and counts so.
fn each_match<'t>(
    meter: &Meter,
    regex: &Regex,
    text: &'t str,
    mut each: impl FnMut(Captures<'t>, std::ops::Range<usize>) -> Result<()>,
) -> Result<()> {
    meter.scan(text.len())?;
    regex.captures_iter(text).try_for_each(|found| {
        meter.check()?;
        let range = found.get(0).map_or(0..0, |whole| whole.range());
        each(found, range)
    })
}

/// Returns at most `limit` pieces, if that is positive. If it is 0, empty pieces at the end go.
pub fn split(meter: &Meter, text: &str, pattern: &str, limit: i64) -> Result<Value> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    each_match(meter, &*compile(meter, pattern)?, text, |_, found| {
        if found.end > 0 && (limit <= 0 || (pieces.len() as i64) < limit - 1) {
            meter.charge(size_of::<&str>())?;
            pieces.push(&text[start..found.start]);
            start = found.end;
        }
        Ok(())
    })?;
    pieces.push(&text[start..]);
    while limit == 0 && !text.is_empty() && pieces.pop_if(|piece| piece.is_empty()).is_some() {}
    meter.list(pieces.into_iter().map(|piece| Ok(piece.into())))
}

/// Returns a list for each match, which holds the match and then its groups.
pub fn groups(meter: &Meter, text: &str, pattern: &str) -> Result<Value> {
    let mut matches = Vec::new();
    each_match(meter, &*compile(meter, pattern)?, text, |found, _| {
        let groups = found.iter().map(|group| Ok(group.map(|it| it.as_str()).into()));
        meter.list(groups).map(|groups| matches.push(groups))
    })?;
    Ok(matches.into())
}

pub fn replace(meter: &Meter, text: &str, pattern: &str, replacement: &str) -> Result<String> {
    let regex = compile(meter, pattern)?;
    let (parts, mut result, mut start) = (parts(meter, &regex, replacement)?, String::new(), 0);
    each_match(meter, &regex, text, |found, range| {
        append(meter, &mut result, &text[start..range.start])?;
        start = range.end;
        parts.iter().try_for_each(|part| match part {
            Part::Text(text) => append(meter, &mut result, text),
            Part::Group(at) => {
                append(meter, &mut result, found.get(*at).map_or("", |it| it.as_str()))
            }
        })
    })?;
    append(meter, &mut result, &text[start..]).map(|()| result)
}

enum Part<'t> {
    Text(&'t str),
    Group(usize),
}

/// Reads a replacement, in which `$1` and `${name}` stand for groups and `\` quotes a character.
fn parts<'t>(meter: &Meter, regex: &Regex, mut rest: &'t str) -> Result<Vec<Part<'t>>> {
    let mut parts = Vec::new();
    while let Some(at) = rest.find(['$', '\\']) {
        meter.charge(2 * size_of::<Part>())?;
        let after = &rest[at + 1..];
        let found = if rest[at..].starts_with('\\') {
            after.chars().next().map(|c| (Part::Text(&after[..c.len_utf8()]), c.len_utf8()))
        } else if let Some((name, _)) = after.strip_prefix('{').and_then(|it| it.split_once('}')) {
            let group = regex.capture_names().position(|known| known == Some(name));
            group.map(|group| (Part::Group(group), name.len() + 2))
        } else {
            // The number is the longest one that names a group.
            let digits = after.bytes().take(4).take_while(u8::is_ascii_digit).count();
            (1..=digits).rev().find_map(|length| {
                let group = after[..length].parse().ok().filter(|it| *it < regex.captures_len())?;
                Some((Part::Group(group), length))
            })
        };
        let (part, length) = found.ok_or_else(|| {
            invalid("the replacement has a `$` that names no group, or ends in a backslash")
                .with_hint("put a backslash before a `$` or a backslash that stands for itself")
        })?;
        parts.extend([Part::Text(&rest[..at]), part]);
        rest = &after[length..];
    }
    parts.push(Part::Text(rest));
    Ok(parts)
}
