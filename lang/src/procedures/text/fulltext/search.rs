//! Runs a query. The index answers a list of words and phrases in one search. Anything else takes
//! a search for each part, whose hits are then combined.

use std::cell::RefCell;

use chronicle_engine::text::{Occur, Phrase, TextQuery};
use chronicle_engine::{Edge, Entity, Index};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::Reading;
use super::{Clause, Target, Words};
use crate::Result;
use crate::host::Context;
use crate::procedures::text::metered;

type Scores = FxHashMap<Entity, f32>;

/// Returns the best `limit` matches, best first.
pub(super) fn best(
    context: &Context,
    index: &Index,
    clauses: &[Clause],
    limit: usize,
) -> Result<Vec<(Entity, f32)>> {
    let deferred = clauses.iter().filter_map(|clause| match &clause.target {
        Target::Words(words) if clause.occur == Occur::Must && clause.reads_texts() => Some(words),
        _ => None,
    });
    let search = Search { context, index, deferred: deferred.collect(), shown: RefCell::default() };
    if let Some(query) = as_one_query(clauses) {
        return search.hits(&query, limit, &|_| Ok(true));
    }
    let mut hits = Vec::from_iter(search.group(clauses, None)?);
    context.meter.tick(hits.len())?;
    hits.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    let readings = search.deferred.iter().map(|words| Reading::new(context, index, words));
    let (readings, mut best) = (readings.collect::<Result<Vec<_>>>()?, Vec::new());
    'hits: for hit in hits {
        if best.len() == limit {
            break;
        }
        for reading in &readings {
            context.check()?;
            if !reading.finds(hit.0)? {
                continue 'hits;
            }
        }
        best.push(hit);
    }
    Ok(best)
}

fn as_one_query(clauses: &[Clause]) -> Option<TextQuery> {
    clauses.iter().map(Clause::as_phrase).collect::<Option<_>>().map(TextQuery)
}

impl Clause {
    /// Returns this as a phrase, if the index can answer it without any text being read.
    fn as_phrase(&self) -> Option<Phrase> {
        let Target::Words(words) = &self.target else { return None };
        let mut phrase = (!self.reads_texts()).then(|| words.phrase.clone())?;
        (phrase.occur, phrase.boost) = (self.occur, self.boost);
        Some(phrase)
    }

    fn reads_texts(&self) -> bool {
        match &self.target {
            Target::Words(words) => words.key.is_some() || words.slop > 0,
            Target::Group(clauses) => clauses.iter().any(Self::reads_texts),
        }
    }
}

struct Search<'s> {
    context: &'s Context<'s>,
    index: &'s Index,
    /// Every match needs these words, so their texts are read last, and only for the best hits.
    deferred: Vec<&'s Words>,
    /// These are edges that the query's graph is known to have.
    shown: RefCell<FxHashSet<u64>>,
}

impl Search<'_> {
    /// Returns all the matches of some clauses. With `among`, it returns only those that are in it.
    fn group(&self, clauses: &[Clause], among: Option<&Scores>) -> Result<Scores> {
        if let Some(query) = as_one_query(clauses) {
            return self.all(&query, among, &|_| Ok(true));
        }
        let those = |occur| clauses.iter().filter(move |clause| clause.occur == occur);
        // The clauses that read texts come last, when the fewest are left to read.
        let mut required: Vec<&Clause> = those(Occur::Must).collect();
        required.sort_by_key(|clause| clause.reads_texts());
        let mut scores: Option<Scores> = None;
        for clause in &required {
            let mut found = self.clause(clause, scores.as_ref().or(among))?;
            if let Some(before) = &scores {
                found.iter_mut().for_each(|(of, score)| *score += before.get(of).unwrap_or(&0.0));
            }
            scores = Some(found);
        }
        let mut scores = scores.unwrap_or_default();
        for clause in those(Occur::Should) {
            let among = if required.is_empty() { among } else { Some(&scores) };
            for (of, score) in self.clause(clause, among)? {
                *scores.entry(of).or_default() += score;
            }
        }
        for clause in those(Occur::MustNot) {
            for of in self.clause(clause, Some(&scores))?.keys() {
                scores.remove(of);
            }
        }
        Ok(scores)
    }

    fn clause(&self, clause: &Clause, among: Option<&Scores>) -> Result<Scores> {
        let mut scores = match &clause.target {
            _ if among.is_some_and(Scores::is_empty) => Scores::default(),
            Target::Group(clauses) => self.group(clauses, among)?,
            Target::Words(words) if clause.reads_texts() => {
                let reading = Reading::new(self.context, self.index, words)?;
                let is_deferred = self.deferred.iter().any(|it| std::ptr::eq(*it, words));
                self.all(&reading.candidates(), among, &|of| Ok(is_deferred || reading.finds(of)?))?
            }
            Target::Words(words) => {
                self.all(&TextQuery(vec![words.phrase.clone()]), among, &|_| Ok(true))?
            }
        };
        scores.values_mut().for_each(|score| *score *= clause.boost);
        Ok(scores)
    }

    fn all(
        &self,
        query: &TextQuery,
        among: Option<&Scores>,
        keep: &dyn Fn(Entity) -> Result<bool>,
    ) -> Result<Scores> {
        let keep = |of| Ok(among.is_none_or(|among| among.contains_key(&of)) && keep(of)?);
        let hits = self.hits(query, usize::MAX, &keep)?;
        self.context.meter.charge(hits.len() * size_of::<(Entity, f32)>())?;
        Ok(hits.into_iter().collect())
    }

    fn hits(
        &self,
        query: &TextQuery,
        limit: usize,
        keep: &dyn Fn(Entity) -> Result<bool>,
    ) -> Result<Vec<(Entity, f32)>> {
        let (context, name) = (self.context, &self.index.name);
        if !self.index.is_on_edges() {
            let hits = metered::search(context, name, query, limit, &|node| keep(node.into()))?;
            return Ok(hits.into_iter().map(|hit| (hit.node.into(), hit.score)).collect());
        }
        let keep = |edge: Edge| Ok(self.is_shown(edge)? && keep(edge.into())?);
        let hits = metered::search_edges(context, name, query, limit, &keep)?;
        Ok(hits.into_iter().map(|(edge, score)| (edge.into(), score)).collect())
    }

    /// Whether the query's graph has an edge of the store. It may be a view, or be restricted.
    fn is_shown(&self, edge: Edge) -> Result<bool> {
        let Context { graph, snapshot, subgraph, meter, .. } = *self.context;
        let mut shown = self.shown.borrow_mut();
        if (subgraph.is_none() && std::ptr::addr_eq(graph, snapshot)) || shown.contains(&edge.id) {
            return Ok(true);
        }
        let mut parallel = Vec::new();
        graph.between(edge.from, edge.kind, edge.to, &mut parallel)?;
        meter.charge(parallel.len() * size_of::<u64>())?;
        shown.extend(parallel.iter().map(|edge| edge.id));
        Ok(shown.contains(&edge.id))
    }
}
