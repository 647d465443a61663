//! Parses Lucene's query syntax.
//!
//! People also paste code and addresses into a query. So a mark is syntax only where it can hardly
//! be anything else, and `main()`, `http://x` and `why?` are text. So is syntax that
//! is unfinished or not supported, and only a query that is too large is an error.

use chronicle_engine::text::{Occur, Phrase, tokens};
use chronicle_engine::{Index, Name};

use super::words::{Word, is_special};
use super::{Clause, Target, Words};
use crate::Result;
use crate::host::Context;
use crate::procedures::arguments::invalid;
use crate::procedures::text::metered;

const MAX_PHRASES: usize = 1024;
const MAX_DEPTH: usize = 32;
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];
const OPERATORS: [&str; 5] = ["AND", "&&", "OR", "||", "NOT"];

struct Parser<'p> {
    context: &'p Context<'p>,
    index: &'p Index,
    rest: &'p str,
    /// This is false if taking `\"` as an escape would leave a phrase open, as in `"C:\dir\"`.
    escapes_quotes: bool,
    phrases: usize,
}

pub(super) fn parse(context: &Context, index: &Index, text: &str) -> Result<Vec<Clause>> {
    context.meter.require_room(text.len())?;
    metered::require_short(text.split(SPACES).map(str::len).sum())?;
    let quotes = text.replace("\\\\", "").replace("\\\"", "").matches('"').count();
    let escapes_quotes = quotes.is_multiple_of(2);
    Parser { context, index, rest: text, escapes_quotes, phrases: 0 }.clauses(None, 0)
}

impl<'p> Parser<'p> {
    fn eat(&mut self, mark: char) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> &'p str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    /// Reads the digits after a mark, as in `^1.5`.
    fn number_after(&mut self, mark: char) -> Option<&'p str> {
        let after = self.rest.strip_prefix(mark)?;
        let digits = after.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(after.len());
        Some(&self.take(1 + digits)[1..])
    }

    /// Parses up to the end of the query, or of the group at this depth. As in Lucene, `AND`, `OR`
    /// and `NOT` build no tree, and only mark their neighbours as required, optional or excluded.
    fn clauses(&mut self, key: Option<Name>, depth: usize) -> Result<Vec<Clause>> {
        let (mut clauses, mut next) = (Vec::<Clause>::new(), Occur::Should);
        loop {
            self.context.meter.tick(1)?;
            self.rest = self.rest.trim_start_matches(|c| SPACES.contains(&c) || c == '^');
            if self.rest.is_empty() || (depth > 0 && self.eat(')')) {
                clauses.retain(|clause| !clause.target.is_empty());
                return Ok(clauses);
            }
            let sign = match () {
                () if self.eat('+') => Some(Occur::Must),
                () if self.eat('-') => Some(Occur::MustNot),
                () => None,
            };
            let word = &self.rest[..self.word_length(depth)];
            if OPERATORS.contains(&word) {
                self.take(word.len());
                if word == "NOT" {
                    next = Occur::MustNot;
                } else if matches!(word, "AND" | "&&") {
                    let last = clauses.last_mut().filter(|last| last.occur == Occur::Should);
                    last.into_iter().for_each(|last| last.occur = Occur::Must);
                    next = Occur::Must;
                }
                continue;
            }
            let target = self.target(key, depth)?;
            let boost = self.number_after('^').and_then(|it| it.parse().ok()).unwrap_or(1.0);
            let occur = sign.unwrap_or(next);
            next = Occur::Should;
            match target {
                // `a AND (NOT b)` means `a NOT b`. By themselves, the brackets would match nothing.
                Target::Group(inner)
                    if occur == Occur::Must
                        && inner.iter().all(|it| it.occur == Occur::MustNot) =>
                {
                    clauses.extend(inner);
                }
                target => clauses.push(Clause { occur, boost, target }),
            }
        }
    }

    fn target(&mut self, outer: Option<Name>, depth: usize) -> Result<Target> {
        self.phrases += 1;
        if self.phrases > MAX_PHRASES {
            return Err(invalid(format!(
                "a full-text search can have at most {MAX_PHRASES} words"
            )));
        }
        // In an index of one property, a field rules nothing out.
        let key = self.field().or(outer).filter(|_| self.index.keys.len() > 1);
        if self.eat('(') {
            return self.group(key, depth + 1);
        } else if self.eat('"') {
            return self.phrase(key);
        }
        let written = self.take(self.word_length(depth));
        Word::new(written).target(key, self.context.meter)
    }

    /// Reads `name:` if the index has a property of that name, and something follows.
    fn field(&mut self) -> Option<Name> {
        self.index.keys.iter().copied().find(|key| {
            let after = self.rest.strip_prefix(&*self.context.catalog().text(*key));
            let rest = after.and_then(|it| it.strip_prefix(':')).unwrap_or_default();
            let rest = rest.trim_start_matches(SPACES);
            let is_field = !rest.is_empty() && !rest.starts_with(')');
            if is_field {
                self.rest = rest;
            }
            is_field
        })
    }

    fn group(&mut self, key: Option<Name>, depth: usize) -> Result<Target> {
        if depth > MAX_DEPTH {
            return Err(invalid(format!(
                "a full-text search can nest at most {MAX_DEPTH} brackets"
            )));
        }
        self.clauses(key, depth).map(Target::Group)
    }

    /// Reads the rest of a phrase. One that is never closed runs to the end.
    fn phrase(&mut self, key: Option<Name>) -> Result<Target> {
        let length = self.length_until(|_, c| c == '"');
        let written = self.take(length);
        self.eat('"');
        let slop = self.number_after('~').and_then(|digits| digits.parse::<f32>().ok());
        let slop = slop.map_or(0, |slop| slop as usize);
        let text = Word::new(written).text();
        Ok(Target::Words(Words { phrase: Phrase::new(Occur::Should, text), key, slop }))
    }

    /// Returns the length of the word that comes next. Brackets that it opens are part of it.
    fn word_length(&self, depth: usize) -> usize {
        let mut open = 0;
        self.length_until(|before, c| match c {
            '(' if before.is_empty() || OPERATORS.contains(&before) => true,
            ')' if open == 0 => depth > 0,
            '(' | ')' => {
                open += if c == '(' { 1 } else { -1 };
                false
            }
            _ => SPACES.contains(&c) || c == '"' || c == '^',
        })
    }

    /// Returns the position of the first character that is not escaped and that `ends` accepts.
    /// That gets the text before the character too.
    fn length_until(&self, mut ends: impl FnMut(&str, char) -> bool) -> usize {
        let mut chars = self.rest.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            if c == '\\' {
                chars.next_if(|(_, c)| is_special(*c) && (*c != '"' || self.escapes_quotes));
            } else if ends(&self.rest[..at], c) {
                return at;
            }
        }
        self.rest.len()
    }
}

impl Target {
    /// Whether this has no letter or digit to search for.
    fn is_empty(&self) -> bool {
        match self {
            Self::Words(words) => tokens(&words.phrase.text).is_empty(),
            Self::Group(clauses) => clauses.is_empty(),
        }
    }
}
