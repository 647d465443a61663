//! Finds the nearest vectors.
//!
//! The codes give each row a lower bound on its distance. The rows are then read in the order of
//! their bounds, until the next one cannot beat the results so far. The filter is asked in the same
//! order, so it costs a search no result, however little it accepts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicUsize, Ordering};

use ordered_float::OrderedFloat;

use super::codes::{self, PER_BLOCK, Scanner};
use super::query::{Neighbour, VectorQuery};
use super::reader::Opened;
use super::rotation::rotate;
use super::row::{self, id_of, squared_distance};
use super::segment::Fault;
use super::source::Source;
use crate::threads::together;
use crate::{Entity, NodeId, Result};

/// Up to this many rows of a list are all read, without a look at their codes.
const FEW_ROWS: usize = if cfg!(test) { 16 } else { 512 };
/// The first round takes about this many rows, and each later one four times as many as the last.
const FIRST_ROUND: usize = if cfg!(test) { 32 } else { 2048 };
/// A larger round is filtered before it is sorted, and so in order of id.
const LARGE_ROUND: usize = 4 * FIRST_ROUND;
/// The limit of a round is estimated from one bound in this many blocks.
const SAMPLED_BLOCKS: usize = if cfg!(test) { 1 } else { 8 };
/// A search of supplied vectors reads at most this many rows, and [`ROWS_PER_RESULT`] more for each
/// result. That limits its cost where very many texts are almost the same.
const MAX_ROWS: usize = 8192;
const ROWS_PER_RESULT: usize = 32;
/// The codes of fewer dimensions say too little for that limit to be safe.
const FEW_DIMENSIONS: usize = 128;
/// Two threads share a scan of at least this many codes.
const MANY_CODES: usize = if cfg!(test) { 200 } else { 200_000 };

/// A row, and a squared distance that it is unlikely to be nearer than.
#[derive(Clone, Copy)]
struct Candidate {
    bound: f32,
    segment: u32,
    position: u32,
}

impl Candidate {
    fn new(bound: f32, segment: usize, position: usize) -> Self {
        Self { bound, segment: segment as u32, position: position as u32 }
    }
}

/// Results are ranked by their scores, and then by their ids, so that the latest comes first.
type Rank = (OrderedFloat<f64>, u64, Entity);

struct Search<'s> {
    source: Source<'s>,
    opened: &'s Opened,
    query: &'s VectorQuery<'s>,
    point: Vec<f32>,
    decoded: Vec<f32>,
    /// The worst result is on top.
    best: BinaryHeap<Reverse<Rank>>,
    /// A property may be nearer than its row by this much.
    row_error: f64,
    rows_left: usize,
}

pub(super) fn nearest(
    source: Source,
    opened: &Opened,
    query: &VectorQuery,
) -> Result<Vec<Neighbour>, Fault> {
    if query.limit == 0 {
        return Ok(Vec::new());
    }
    let point = rotate(source.options.similarity.point(query.vector));
    let rows_left = match source.is_supplied() && query.vector.len() >= FEW_DIMENSIONS {
        false => usize::MAX,
        true => query.limit.saturating_mul(ROWS_PER_RESULT).saturating_add(MAX_ROWS),
    };
    let (decoded, best) = (point.clone(), BinaryHeap::new());
    let mut search =
        Search { source, opened, query, point, decoded, best, row_error: 0.0, rows_left };
    search.run()?;
    let ranked = search.best.into_sorted_vec().into_iter();
    Ok(ranked.map(|Reverse((score, _, of))| Neighbour { of, score: score.0 }).collect())
}

impl<'s> Search<'s> {
    fn run(&mut self) -> Result<(), Fault> {
        let Self { source, opened, query, .. } = *self;
        let among = query.among.map(|among| {
            let is_edge = |it: &Entity| matches!(it, Entity::Edge(_));
            let mut among = among.to_vec();
            among.retain(|it| is_edge(it) == source.options.on_edges);
            among.sort_unstable_by_key(|it| id_of(*it));
            among.dedup_by_key(|it| id_of(*it));
            among
        });
        if !source.is_supplied() && !opened.is_complete {
            return Ok(self.read_properties(&among.map_or_else(|| source.covered(), Ok)?)?);
        }
        let ids: Option<Vec<u64>> = among.map(|among| among.into_iter().map(id_of).collect());
        if !source.is_supplied() {
            let mut stale = opened.stale.clone();
            stale
                .retain(|it| ids.as_ref().is_none_or(|ids| ids.binary_search(&id_of(*it)).is_ok()));
            self.read_properties(&stale)?;
        }
        match ids {
            Some(ids) => self.search_among(&ids),
            None => self.search_all(),
        }
    }

    /// Returns the numbers of the segments whose vectors can be compared with the query.
    fn segments(&self) -> impl Iterator<Item = usize> + use<'s> {
        let (segments, dimensions) = (&self.opened.segments, self.query.vector.len());
        (0..segments.len()).filter(move |at| segments[*at].0.dimensions == dimensions)
    }

    fn scanner(&mut self, segment: usize) -> Result<Scanner<'s>, Fault> {
        (self.query.check)()?;
        let codes = self.opened.segments[segment].1.codes()?;
        if !self.source.is_supplied() {
            self.row_error = self.row_error.max(codes::row_error(codes).into());
        }
        Ok(Scanner::new(codes, &self.point))
    }

    fn search_among(&mut self, ids: &[u64]) -> Result<(), Fault> {
        let mut candidates = Vec::new();
        for at in self.segments() {
            (self.query.check)()?;
            let (listing, segment) = &self.opened.segments[at];
            let positions = listing.within(ids).iter().filter_map(|id| segment.ids.position(*id));
            candidates.extend(positions.map(|position| Candidate::new(0.0, at, position)));
        }
        if candidates.len() > FEW_ROWS {
            let block_of = |candidate: &Candidate| candidate.position as usize / PER_BLOCK;
            for of_segment in candidates.chunk_by_mut(|a, b| a.segment == b.segment) {
                let scanner = self.scanner(of_segment[0].segment as usize)?;
                for of_block in of_segment.chunk_by_mut(|a, b| block_of(a) == block_of(b)) {
                    scanner.scan([block_of(&of_block[0])], |_, bounds| {
                        for candidate in of_block.iter_mut() {
                            candidate.bound = bounds[candidate.position as usize % PER_BLOCK];
                        }
                    });
                }
            }
        }
        self.read_rows(candidates, false)
    }

    /// Scans every code, and keeps only the lowest bound of each block. Each round then scans those
    /// blocks again that have a bound below its limit.
    fn search_all(&mut self) -> Result<(), Fault> {
        let (segments, mut scanners) = (&self.opened.segments, Vec::new());
        for at in self.segments() {
            scanners.push((at, self.scanner(at)?));
        }
        let next = AtomicUsize::new(0);
        let scan = || {
            let (mut scanned, mut sample) = (Vec::new(), Vec::new());
            while let Some((at, scanner)) = scanners.get(next.fetch_add(1, Ordering::Relaxed)) {
                let mut lowest = Vec::new();
                scanner.scan(0..segments[*at].0.rows.div_ceil(PER_BLOCK), |block, bounds| {
                    lowest.push(bounds.iter().fold(u32::MAX, |low, it| low.min(it.to_bits())));
                    sample
                        .extend(block.is_multiple_of(SAMPLED_BLOCKS).then(|| bounds[0].to_bits()));
                });
                scanned.push((*at, scanner, lowest));
            }
            (scanned, sample)
        };
        let codes: usize = scanners.iter().map(|(at, _)| segments[*at].0.rows).sum();
        let ((mut scanned, mut sample), rest) =
            if codes < MANY_CODES { (scan(), Default::default()) } else { together(scan, scan) };
        scanned.extend(rest.0);
        scanned.sort_unstable_by_key(|(at, ..)| *at);
        sample.extend(rest.1);
        sample.sort_unstable();
        let (mut done, mut size) = (-1.0, FIRST_ROUND);
        while done < self.reach() && self.rows_left > 0 {
            let limit = sample.get(size / (SAMPLED_BLOCKS * PER_BLOCK));
            let limit = limit.map_or(f32::MAX, |bits| f32::from_bits(*bits)).min(self.reach());
            let (is_filtered, mut candidates) = (size > LARGE_ROUND, Vec::new());
            for (at, scanner, lowest) in &scanned {
                (self.query.check)()?;
                let blocks = (0..lowest.len()).filter(|block| lowest[*block] <= limit.to_bits());
                let mut due = Vec::new();
                scanner.scan(blocks, |block, bounds| {
                    let rows = bounds.iter().zip(block * PER_BLOCK..);
                    let rows = rows.filter(|(bound, _)| (**bound > done) & (**bound <= limit));
                    due.extend(rows.map(|(bound, position)| Candidate::new(*bound, *at, position)));
                });
                for candidate in due {
                    if !is_filtered || self.admit(candidate, false)?.is_some() {
                        candidates.push(candidate);
                    }
                }
            }
            self.read_rows(candidates, is_filtered)?;
            (done, size) = (limit, size.saturating_mul(4));
        }
        Ok(())
    }

    /// Returns the entity of a row, if the row is current and the search may return it.
    fn admit(&self, candidate: Candidate, is_filtered: bool) -> Result<Option<Entity>, Fault> {
        let (listing, segment) = &self.opened.segments[candidate.segment as usize];
        let position = candidate.position as usize;
        let id = listing.is_live(position).then(|| segment.ids.at(position)).flatten();
        let Some(id) = id.filter(|id| !self.opened.is_stale(*id)) else { return Ok(None) };
        let entity = if segment.shape.has_ends {
            let edge = row::edge(id, self.source.label, &segment.row(id, position)?);
            Entity::Edge(edge.ok_or(Fault::Lost(segment.name))?)
        } else {
            Entity::Node(NodeId(id))
        };
        let is_admitted =
            is_filtered || (self.source.covers(entity)? && (self.query.keep)(entity)?);
        Ok(is_admitted.then_some(entity))
    }

    fn read_rows(
        &mut self,
        mut candidates: Vec<Candidate>,
        is_filtered: bool,
    ) -> Result<(), Fault> {
        candidates.sort_unstable_by_key(|candidate| candidate.bound.to_bits());
        for candidate in candidates {
            if candidate.bound > self.reach() || self.rows_left == 0 {
                break;
            }
            let Some(entity) = self.admit(candidate, is_filtered)? else { continue };
            (self.query.check)()?;
            self.rows_left -= 1;
            let segment = &self.opened.segments[candidate.segment as usize].1;
            let row = segment.row(id_of(entity), candidate.position as usize)?;
            let error = f64::from(row::decode(&row, &mut self.decoded));
            let squared = f64::from(squared_distance(&self.point, &self.decoded));
            if self.source.is_supplied() {
                self.offer(entity, self.source.options.similarity.score_at(squared));
            } else if !squared.is_finite() || squared.sqrt() - error <= self.farthest() {
                self.read_property(entity)?;
            }
        }
        Ok(())
    }

    fn read_properties(&mut self, entities: &[Entity]) -> Result<()> {
        for entity in entities {
            (self.query.check)()?;
            if self.source.covers(*entity)? && (self.query.keep)(*entity)? {
                self.read_property(*entity)?;
            }
        }
        Ok(())
    }

    fn read_property(&mut self, of: Entity) -> Result<()> {
        let wanted = self.query.vector;
        if let Some(vector) = self.source.property(of)?.filter(|it| it.len() == wanted.len()) {
            self.offer(of, self.source.options.similarity.score(&vector, wanted));
        }
        Ok(())
    }

    fn offer(&mut self, of: Entity, score: f64) {
        self.best.push(Reverse((score.into(), id_of(of), of)));
        if self.best.len() > self.query.limit {
            self.best.pop();
        }
    }

    /// Returns the distance that a vector must be within to become a result.
    fn farthest(&self) -> f64 {
        let worst = self.best.peek().filter(|_| self.best.len() == self.query.limit);
        let distance = |score: f64| self.source.options.similarity.distance_at(score);
        worst.map_or(f64::INFINITY, |Reverse((score, ..))| distance(score.0))
    }

    /// Returns the highest bound whose row is still worth reading.
    fn reach(&self) -> f32 {
        ((self.farthest() + self.row_error).powi(2) as f32).min(f32::MAX)
    }
}
