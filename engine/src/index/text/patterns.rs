//! Finds the indexed words that are close to a word, or that fit a pattern with wildcards.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::OnceLock;

use levenshtein_automata::{DFA, Distance, LevenshteinAutomatonBuilder, SINK_STATE};
use tantivy::Term;
use tantivy::query::Bm25StatisticsProvider;
use tantivy_fst::{Automaton, Regex};

use super::indexes::TEXT;
use super::query::Segments;
use super::{Subset, normalize};
use crate::{Error, Result};

/// A fuzzy word matches at most this many terms: the closest ones.
const MAX_CLOSE_TERMS: usize = 64;
/// A pattern with wildcards is refused if more terms than this fit it.
const MAX_FITTING_TERMS: usize = 4096;

/// Describes a set of terms.
pub struct TermPattern {
    written: String,
    automaton: Kind,
}

enum Kind {
    Fuzzy(Levenshtein),
    Wildcards(Regex),
}

struct Levenshtein(DFA);

// The automata are tables that never change.
impl UnwindSafe for TermPattern {}
impl RefUnwindSafe for TermPattern {}

impl fmt::Debug for TermPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TermPattern").field(&self.written).finish()
    }
}

impl TermPattern {
    /// Matches the terms within `edits` of a term, but at most two, and fewer than it has
    /// characters. An edit adds, removes or replaces a character, or swaps two neighbours.
    pub fn fuzzy(term: &str, edits: usize) -> Self {
        static BUILDERS: [OnceLock<LevenshteinAutomatonBuilder>; 3] =
            [const { OnceLock::new() }; 3];
        let edits = edits.min(2).min(term.chars().count().saturating_sub(1));
        let builder =
            BUILDERS[edits].get_or_init(|| LevenshteinAutomatonBuilder::new(edits as u8, true));
        Self { written: term.into(), automaton: Kind::Fuzzy(Levenshtein(builder.build_dfa(term))) }
    }

    /// Matches the terms that fit a word in which `?` stands for one character and `*` for any
    /// number. Returns `None` if the word is too complex.
    pub fn wildcards(word: &str) -> Option<Self> {
        let part = |c| match c {
            '?' => ".".into(),
            '*' => ".*".into(),
            c => format!("\\x{{{:x}}}", c as u32),
        };
        let regex = Regex::new(&normalize(word).chars().map(part).collect::<String>()).ok()?;
        Some(Self { written: word.into(), automaton: Kind::Wildcards(regex) })
    }

    pub fn matches(&self, term: &str) -> bool {
        fn run(automaton: &impl Automaton, term: &str) -> bool {
            let end = term.bytes().fold(automaton.start(), |at, byte| automaton.accept(&at, byte));
            automaton.is_match(&end)
        }
        match &self.automaton {
            Kind::Fuzzy(automaton) => run(automaton, term),
            Kind::Wildcards(automaton) => run(automaton, term),
        }
    }

    /// Returns how much a match of `term` counts, from 1 down. Each edit takes a share off.
    pub(super) fn closeness(&self, term: &str) -> f32 {
        let Kind::Fuzzy(Levenshtein(dfa)) = &self.automaton else { return 1.0 };
        1.0 - f32::from(dfa.eval(term).to_u8()) / self.written.chars().count().max(1) as f32
    }

    /// Returns the matching terms, each with the number of texts that hold it. If there is a
    /// `subset`, only its nodes count.
    pub(super) fn expand(
        &self,
        segments: &Segments,
        subset: Option<&Subset>,
    ) -> Result<BTreeMap<String, f64>> {
        let found = match &self.automaton {
            Kind::Fuzzy(automaton) => search(automaton, segments, subset, usize::MAX)?,
            Kind::Wildcards(automaton) => search(automaton, segments, subset, MAX_FITTING_TERMS)?,
        };
        if matches!(self.automaton, Kind::Fuzzy(_)) {
            let mut found = Vec::from_iter(found);
            found.sort_by(|a, b| {
                self.closeness(&b.0).total_cmp(&self.closeness(&a.0)).then(b.1.total_cmp(&a.1))
            });
            return Ok(found.into_iter().take(MAX_CLOSE_TERMS).collect());
        } else if found.len() > MAX_FITTING_TERMS {
            let message = format!(
                "over {MAX_FITTING_TERMS} words fit `{}`: give more of the word",
                self.written
            );
            return Err(Error::Schema(message.into()));
        }
        Ok(found)
    }
}

/// Returns the terms that an automaton accepts. It stops once it has more than `limit`.
fn search<A: Automaton<State: Clone>>(
    automaton: &A,
    segments: &Segments,
    subset: Option<&Subset>,
    limit: usize,
) -> Result<BTreeMap<String, f64>> {
    let mut found = BTreeMap::<String, f64>::new();
    for segment in segments.iter() {
        let inverted = segment.reader.inverted_index(TEXT)?;
        let mut stream = inverted.terms().search(automaton).into_stream()?;
        while found.len() <= limit
            && let Some((term, info)) = stream.next()
        {
            let term = String::from_utf8_lossy(term).into_owned();
            match subset.map(|it| it.doc_freq(&Term::from_field_text(TEXT, &term))).transpose()? {
                None => *found.entry(term).or_default() += f64::from(info.doc_freq),
                Some(0) => {}
                Some(count) => _ = found.insert(term, count as f64),
            }
        }
    }
    Ok(found)
}

impl Automaton for Levenshtein {
    type State = u32;

    fn start(&self) -> u32 {
        self.0.initial_state()
    }

    fn is_match(&self, state: &u32) -> bool {
        matches!(self.0.distance(*state), Distance::Exact(_))
    }

    fn can_match(&self, state: &u32) -> bool {
        *state != SINK_STATE
    }

    fn accept(&self, state: &u32, byte: u8) -> u32 {
        self.0.transition(*state, byte)
    }
}
