//! Implements `db.index.fulltext.queryNodes`, and parses the subset of Lucene's query syntax that
//! it accepts.

use std::sync::LazyLock;

use chronicle_engine::Value;
use chronicle_engine::text::{Occur, Phrase, TextQuery};
use regex::Regex;

use super::{metered, scored};
use crate::Result;
use crate::budget::Meter;
use crate::host::Context;
use crate::procedures::ProcedureRows;
use crate::procedures::arguments::invalid;

const MAX_PHRASES: usize = 1024;

pub fn query_nodes(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (Some(index), Some(text)) = (arguments[0].as_str(), arguments[1].as_str()) else {
        return Ok(Vec::new());
    };
    let (mut skip, mut limit) = (0, usize::MAX);
    for (key, value) in arguments[2].as_map().into_iter().flatten() {
        match (&**key, value.as_int().and_then(|count| usize::try_from(count).ok())) {
            ("skip", Some(count)) => skip = count,
            ("limit", Some(count)) => limit = count,
            _ => {
                return Err(invalid(format!(
                    "bad option `{key}`: give `limit` or `skip` a whole number"
                )));
            }
        }
    }
    let keys = context.catalog().index(index).into_iter().flat_map(|index| &index.keys);
    for field in keys.map(|key| format!("{}:", context.catalog().text(*key))) {
        context.meter.scan(text.len())?;
        if text
            .split_whitespace()
            .any(|word| word.trim_start_matches(['+', '-']).starts_with(&field))
        {
            return Err(invalid(format!(
                "full-text search cannot pick one property, as `{field}` does"
            ))
            .with_hint("leave that out, or make an index of that property alone"));
        }
    }
    context.meter.require_room(text.len())?;
    let hits = metered::search(
        context,
        index,
        &parse(text, context.meter)?,
        limit.saturating_add(skip),
        &|_| Ok(true),
    )?;
    scored(context, hits.get(skip..).unwrap_or_default())
}

/// Parses a query of words and `"phrases"`. Each may have `+` or `-` before it, and `*` or a boost
/// such as `^2` after it. As in Lucene, `AND`, `OR` and `NOT` build no expression tree, and only
/// mark the adjacent terms as required, optional or excluded.
fn parse(text: &str, meter: &Meter) -> Result<TextQuery> {
    static TERM: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"([+-]?)(?:"([^"]*)"?|([^ \t\r\n"^]+))(?:\^([0-9.]+))?"#).ok()
    });
    let (mut phrases, mut next) = (Vec::<Phrase>::new(), Occur::Should);
    for term in TERM.iter().flat_map(|term| term.captures_iter(text)) {
        meter.tick(1)?;
        let part = |at| term.get(at).map_or("", |found| found.as_str());
        match part(3) {
            "OR" | "||" => continue,
            "NOT" => next = Occur::MustNot,
            "AND" | "&&" => {
                let last = phrases.last_mut().filter(|last| last.occur == Occur::Should);
                last.into_iter().for_each(|last| last.occur = Occur::Must);
                next = Occur::Must;
            }
            word if word.starts_with(['(', '~']) || word.ends_with('~') => {
                return Err(invalid(format!(
                    "full-text search has no groups or fuzzy words: `{word}`"
                ))
                .with_hint("put it in double quotes to search for it as it stands"));
            }
            word => {
                let occur = match (part(1), std::mem::replace(&mut next, Occur::Should)) {
                    ("+", _) => Occur::Must,
                    ("-", _) => Occur::MustNot,
                    (_, occur) => occur,
                };
                let mut phrase = Phrase::new(occur, [part(2), word].concat());
                (phrase.prefix, phrase.boost) =
                    (word.ends_with('*'), part(4).parse().unwrap_or(1.0));
                phrases.push(phrase);
            }
        }
        if phrases.len() > MAX_PHRASES {
            return Err(invalid(format!(
                "a full-text search can have at most {MAX_PHRASES} words"
            )));
        }
    }
    Ok(TextQuery(phrases))
}
