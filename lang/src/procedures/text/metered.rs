//! Wraps the engine's text operations so that they respect the query's deadline and memory limit.

use std::cell::RefCell;

use chronicle_engine::text::{self, Hit, TextQuery, Token};
use chronicle_engine::{Edge, NodeId};

use crate::budget::Meter;
use crate::host::Context;
use crate::{Error, ErrorKind, Result};

/// A long text is processed in blocks of about this size, so that the work can be stopped between
/// them.
const BLOCK_BYTES: usize = 64 << 10;
/// The tokens of a text use about this many bytes for each byte of the text.
const TOKEN_BYTES_PER_BYTE: usize = 16;
/// The index needs about this many bytes to search for one phrase, not counting the phrase's text.
pub const PHRASE_BYTES: usize = 256;

/// A longer word is no form of any term, because terms are cut to half of this.
pub const MAX_FORM_BYTES: usize = 128;

/// The index cannot be interrupted, and its work grows with the query, so a query has this limit.
const MAX_QUERY_BYTES: usize = 64 << 10;

/// Decides whether a search may return a node.
pub type Filter<'f> = &'f dyn Fn(NodeId) -> Result<bool>;

/// Splits a text into blocks at line breaks. That changes no result, because neither normalization
/// nor a token crosses a line break.
pub fn blocks(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let beyond = text.as_bytes().get(BLOCK_BYTES..).unwrap_or_default();
        let end = memchr::memchr(b'\n', beyond).map_or(text.len(), |at| BLOCK_BYTES + at + 1);
        let (block, rest) = text.split_at(end);
        text = rest;
        (!block.is_empty()).then_some(block)
    })
}

/// Drops differences of case, accent and width, as [`text::normalize`] does.
pub fn normalize(text: &str, meter: &Meter) -> Result<String> {
    let mut normalized = String::new();
    for block in blocks(text) {
        meter.require_room(normalized.len() + block.len())?;
        normalized = if normalized.is_empty() {
            text::normalize(block)
        } else {
            normalized + &text::normalize(block)
        };
    }
    Ok(normalized)
}

/// Returns all the tokens of a text at once. Split a long text with [`blocks`] first.
pub fn tokens(text: &str, meter: &Meter) -> Result<Vec<Token>> {
    meter.require_room(text.len().saturating_mul(TOKEN_BYTES_PER_BYTE))?;
    Ok(text::tokens(text))
}

/// Returns the best `limit` matches in a full-text index that pass `filter`.
///
/// The index cannot be interrupted while it ranks its candidates. After that, the budget is checked
/// for each candidate.
pub fn search(
    context: &Context,
    index: &str,
    query: &TextQuery,
    limit: usize,
    filter: Filter,
) -> Result<Vec<Hit>> {
    within_budget(context, query, filter, |keep| context.search(index, query, limit, keep))
}

/// Works like [`search`] on an index of edges. It searches the whole store, so `filter` must refuse
/// the edges that the query's graph lacks.
pub fn search_edges(
    context: &Context,
    index: &str,
    query: &TextQuery,
    limit: usize,
    filter: &dyn Fn(Edge) -> Result<bool>,
) -> Result<Vec<(Edge, f32)>> {
    let store = context.snapshot();
    within_budget(context, query, filter, |keep| store.search_edges(index, query, limit, keep))
}

fn within_budget<T, H>(
    context: &Context,
    query: &TextQuery,
    filter: &dyn Fn(T) -> Result<bool>,
    search: impl FnOnce(
        &dyn Fn(T) -> chronicle_engine::Result<bool>,
    ) -> chronicle_engine::Result<Vec<H>>,
) -> Result<Vec<H>> {
    let (meter, failure) = (context.meter, RefCell::new(None));
    let passes = |node| -> Result<bool> {
        context.check()?;
        let passes = filter(node)?;
        meter.charge(if passes { size_of::<H>() } else { 0 }).map(|()| passes)
    };
    // The engine's filter cannot return this crate's errors, so an error is saved in `failure`.
    // From then on the filter accepts every candidate, which ends the search soonest.
    let keep = |node| {
        let mut failure = failure.borrow_mut();
        Ok(failure.is_some()
            || passes(node).map_err(|error| *failure = Some(error)).unwrap_or(true))
    };
    before_the_index(query, meter)?;
    let hits = search(&keep)?;
    failure.into_inner().map_or(Ok(hits), Err)
}

/// Returns about how many nodes of a full-text index match, and how many it has in all.
pub fn frequency(context: &Context, index: &str, query: &TextQuery) -> Result<(u64, u64)> {
    before_the_index(query, context.meter)?;
    Ok(context.frequency(index, query)?)
}

fn before_the_index(query: &TextQuery, meter: &Meter) -> Result<()> {
    require_short(query.0.iter().map(|phrase| phrase.text.len()).sum())?;
    meter.check()
}

/// Fails if the words of a query have too many bytes.
pub fn require_short(bytes: usize) -> Result<()> {
    if bytes > MAX_QUERY_BYTES {
        let message = "this is too much text for one full-text search";
        return Err(Error::new(ErrorKind::LimitExceeded, message).with_hint("search for a part"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_normalizes_the_same_in_blocks() {
        let long = "Straße\n\u{301}É 导出\n".repeat(10_000);
        assert!(blocks(&long).count() > 1);
        assert_eq!(
            Meter::unlimited(|meter| normalize(&long, meter)).unwrap(),
            text::normalize(&long)
        );
    }
}
