//! A row: one rotated vector with ten bits for each dimension, and a checksum.
//!
//! A row depends on no other vector. So a merge copies it without loss, and a score tells nothing of
//! what else the index holds or once held.

use super::rotation::{rotate, width};
use super::{Similarity, VectorOptions};
use crate::{Edge, Entity, Name, NodeId};

/// A dimension is a whole number of steps, from minus this to this.
const MAX_STEPS: f32 = 511.0;
const STEP_BYTES: usize = 4;
const ENDS_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

/// What fixes the layout of a segment's rows.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub dimensions: usize,
    pub has_ends: bool,
}

impl Shape {
    pub fn new(options: &VectorOptions, dimensions: usize) -> Self {
        Self { dimensions, has_ends: options.on_edges }
    }

    pub fn width(self) -> usize {
        width(self.dimensions)
    }

    pub fn row_bytes(self) -> usize {
        let ends = if self.has_ends { ENDS_BYTES } else { 0 };
        STEP_BYTES + self.width() / 4 * 5 + ends + CHECKSUM_BYTES
    }
}

fn checksum(id: u64, bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new_with_initial(id as u32);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

pub(super) fn id_of(entity: Entity) -> u64 {
    match entity {
        Entity::Node(node) => node.0,
        Entity::Edge(edge) => edge.id,
    }
}

/// Returns the row of a vector that the index can hold.
pub(super) fn encode(of: Entity, vector: &[f64], similarity: Similarity) -> Vec<u8> {
    let point = rotate(similarity.point(vector));
    let mut step = point.iter().fold(0.0, |most, number| number.abs().max(most)) / MAX_STEPS;
    let steps = point.iter().map(|number| (number / step).round().clamp(-MAX_STEPS, MAX_STEPS));
    let steps: Vec<i16> = steps.map(|steps| steps as i16).collect();
    if similarity == Similarity::Cosine {
        step = steps.iter().map(|steps| f32::from(*steps).powi(2)).sum::<f32>().sqrt().recip();
    }
    let quarter = steps.len() / 4;
    let mut row = Vec::with_capacity(STEP_BYTES + quarter * 5 + ENDS_BYTES + CHECKSUM_BYTES);
    row.extend(step.to_le_bytes());
    row.extend(steps.iter().map(|steps| (steps >> 2) as u8));
    row.extend((0..quarter).map(|at| {
        (0..4).fold(0, |low, part| low | (steps[part * quarter + at] as u8 & 3) << (2 * part))
    }));
    if let Entity::Edge(edge) = of {
        row.extend([edge.from, edge.to].iter().flat_map(|end| end.0.to_le_bytes()));
    }
    row.extend(checksum(id_of(of), &row));
    row
}

pub(super) fn is_intact(id: u64, row: &[u8]) -> bool {
    row.split_last_chunk().is_some_and(|(bytes, stored)| checksum(id, bytes) == *stored)
}

/// Fills `point`, which has the width of the row. Returns the most that it can differ from the
/// vector that was encoded.
pub(super) fn decode(row: &[u8], point: &mut [f32]) -> f32 {
    let Some((step, rest)) = row.split_first_chunk() else { return 0.0 };
    let (step, quarter) = (f32::from_le_bytes(*step), point.len() / 4);
    let (high, low) = rest.split_at(point.len());
    for (part, (numbers, high)) in point.chunks_mut(quarter).zip(high.chunks(quarter)).enumerate() {
        for ((number, high), low) in numbers.iter_mut().zip(high).zip(low) {
            let steps = i32::from(*high as i8) << 2 | i32::from(*low) >> (2 * part) & 3;
            *number = steps as f32 * step;
        }
    }
    step * (point.len() as f32).sqrt() / 2.0
}

/// Returns the edge of a row that has ends.
pub(super) fn edge(id: u64, kind: Name, row: &[u8]) -> Option<Edge> {
    let (row, _) = row.split_last_chunk::<CHECKSUM_BYTES>()?;
    let (row, to) = row.split_last_chunk()?;
    let [from, to] = [row.last_chunk()?, to].map(|end| NodeId(u64::from_le_bytes(*end)));
    Some(Edge { id, kind, from, to })
}

/// Adds up `term` over two points in eight separate sums, which the compiler can vectorise.
#[inline]
pub(super) fn sum_over(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        (0..8).for_each(|lane| sums[lane] += term(a[lane], b[lane]));
    }
    sums.iter().sum()
}

pub(super) fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    sum_over(a, b, |a, b| (a - b) * (a - b))
}
