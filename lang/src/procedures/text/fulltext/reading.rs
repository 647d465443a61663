//! Looks for words in the texts of a node or a relationship, to settle what the index cannot: in
//! which property they are, and how far apart.

use chronicle_engine::text::{Occur, Phrase, TextQuery, Token};
use chronicle_engine::{Entity, Index, Name, Value};
use rustc_hash::FxHashMap;

use super::Words;
use crate::Result;
use crate::host::Context;
use crate::procedures::text::metered;

pub(super) struct Reading<'r> {
    context: &'r Context<'r>,
    words: &'r Words,
    keys: &'r [Name],
    wanted: Vec<Token>,
}

impl<'r> Reading<'r> {
    pub fn new(context: &'r Context<'r>, index: &'r Index, words: &'r Words) -> Result<Self> {
        let mut wanted = metered::tokens(&words.phrase.text, context.meter)?;
        wanted.retain(|token| !token.is_part);
        // A pattern stands for one word, however many its text has.
        wanted.truncate(if words.phrase.pattern.is_some() { 1 } else { usize::MAX });
        let keys = words.key.as_ref().map_or(&index.keys[..], std::slice::from_ref);
        Ok(Self { context, words, keys, wanted })
    }

    /// Returns a query that finds all that may have the words.
    pub fn candidates(&self) -> TextQuery {
        let Words { phrase, slop, .. } = self.words;
        if *slop == 0 {
            return TextQuery(vec![phrase.clone()]);
        }
        let word = |token: &Token| Phrase::new(Occur::Must, &phrase.text[token.span.clone()]);
        TextQuery(self.wanted.iter().map(word).collect())
    }

    pub fn finds(&self, of: Entity) -> Result<bool> {
        for key in self.keys {
            let value = self.context.property(of, *key)?;
            let items = value.as_list().unwrap_or(std::slice::from_ref(&value));
            for text in items.iter().filter_map(Value::as_str) {
                if self.is_in(text)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether a term can stand for the wanted word at this place.
    fn fits(&self, at: usize, term: &str) -> bool {
        let (phrase, wanted) = (&self.words.phrase, &self.wanted[at].term);
        match &phrase.pattern {
            Some(pattern) => pattern.matches(term),
            None if phrase.prefix && at + 1 == self.wanted.len() => term.starts_with(wanted),
            None => term == wanted,
        }
    }

    /// Each place where a word occurs implies a place where the phrase starts. As in Lucene, the
    /// phrase matches if those starts are at most `slop` apart.
    fn is_in(&self, text: &str) -> Result<bool> {
        let meter = self.context.meter.temporary();
        let (tokens, mut starts) = (metered::tokens(text, &meter)?, Vec::<Vec<isize>>::new());
        for (at, wanted) in self.wanted.iter().enumerate() {
            meter.tick(tokens.len())?;
            let found = tokens.iter().filter(|token| self.fits(at, &token.term));
            let start = |token: &Token| Ok(token.position as isize - wanted.position as isize);
            starts.push(meter.collect(found.map(start))?);
        }
        // A word that the phrase repeats must occur that often, so each use comes after the last.
        let mut used = FxHashMap::<&str, isize>::default();
        for &least in starts.iter().flatten() {
            meter.tick(starts.len())?;
            used.clear();
            let is_near = self.wanted.iter().zip(&starts).all(|(wanted, starts)| {
                let offset = wanted.position as isize;
                let from = used.get(&*wanted.term).map_or(least, |it| least.max(it + 1 - offset));
                starts.get(starts.partition_point(|start| *start < from)).is_some_and(|start| {
                    used.insert(&wanted.term, start + offset);
                    start.abs_diff(least) <= self.words.slop
                })
            });
            if is_near {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
