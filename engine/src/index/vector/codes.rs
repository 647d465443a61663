//! The codes of a segment: one bit for each dimension of each vector, which says on which side of
//! the segment's centre the vector lies.
//!
//! Distances are estimated from them as in RaBitQ, by Gao and Long. The codes of 32 vectors are
//! interleaved in a block, so that one shuffle instruction looks up four bits of them all in a table.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u16x16};

use super::row::{squared_distance, sum_over};

pub(super) const PER_BLOCK: usize = 32;
/// Four entries of the tables must add up within a byte, and 1,024 within two bytes.
const MAX_ENTRY: f32 = 63.0;
/// The standard error of an estimated cosine is this, divided by the root of the width.
const STANDARD_ERROR: f32 = 0.755;
/// A bound lies this many standard errors below the estimate. More finds more, and reads more rows.
const MARGIN: f32 = 2.0;

fn block_bytes(width: usize) -> usize {
    PER_BLOCK * (width / 8 + 8)
}

fn header_bytes(width: usize) -> usize {
    4 + width * 4
}

pub(super) fn total_bytes(width: usize, count: usize) -> usize {
    header_bytes(width) + count.div_ceil(PER_BLOCK) * block_bytes(width)
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|number| f32::from_le_bytes(*number))
}

/// Returns the most by which a row of the segment differs from the vector that it was made from.
pub(super) fn row_error(codes: &[u8]) -> f32 {
    floats(codes).next().unwrap_or(0.0)
}

pub(super) struct Encoder {
    centre: Vec<f32>,
    bytes: Vec<u8>,
    count: usize,
    row_error: f32,
}

impl Encoder {
    pub fn new(centre: Vec<f32>, count: usize) -> Self {
        let mut bytes = vec![0; 4];
        bytes.extend(centre.iter().flat_map(|number| number.to_le_bytes()));
        bytes.resize(total_bytes(centre.len(), count), 0);
        Self { centre, bytes, count: 0, row_error: 0.0 }
    }

    pub fn push(&mut self, point: &[f32], row_error: f32) {
        let (width, at) = (self.centre.len(), self.count % PER_BLOCK);
        let start = header_bytes(width) + self.count / PER_BLOCK * block_bytes(width);
        let (bits, numbers) = self.bytes[start..].split_at_mut(PER_BLOCK * width / 8);
        // The scan adds up the even and the odd bytes apart, and so gets the vectors in order.
        let lane = at % 16 * 2 + at / 16;
        let eights = point.as_chunks::<8>().0.iter().zip(self.centre.as_chunks::<8>().0);
        for (lanes, (point, centre)) in bits.chunks_exact_mut(PER_BLOCK).zip(eights) {
            lanes[lane] =
                (0..8).fold(0, |byte, bit| byte | u8::from(point[bit] > centre[bit]) << bit);
        }
        let squared = squared_distance(point, &self.centre);
        let absolute = sum_over(point, &self.centre, |a, b| (a - b).abs());
        let factor = if absolute > 0.0 { squared / absolute } else { 0.0 };
        numbers[at * 4..][..4].copy_from_slice(&squared.sqrt().to_le_bytes());
        numbers[(PER_BLOCK + at) * 4..][..4].copy_from_slice(&factor.to_le_bytes());
        (self.count, self.row_error) = (self.count + 1, self.row_error.max(row_error));
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes[..4].copy_from_slice(&self.row_error.to_le_bytes());
        self.bytes
    }
}

/// Compares one point with the codes of one segment.
pub(super) struct Scanner<'c> {
    blocks: &'c [u8],
    width: usize,
    /// For each four dimensions, what each of their 16 codes adds to the product with the point. A
    /// table is held twice, once for each half of a register.
    tables: Vec<[u8; 32]>,
    /// The product is the sum of the entries times `step`, less `offset`.
    step: f32,
    offset: f32,
    /// This is the squared distance of the point from the centre.
    squared: f32,
    /// A bound is below its estimate by this, times the vector's distance from the centre.
    margin: f32,
}

impl<'c> Scanner<'c> {
    /// `codes` must have the width of `point`.
    pub fn new(codes: &'c [u8], point: &[f32]) -> Self {
        let (header, blocks) = codes.split_at(header_bytes(point.len()));
        let relative: Vec<f32> =
            point.iter().zip(floats(header).skip(1)).map(|(at, centre)| at - centre).collect();
        let fours = relative.as_chunks::<4>().0;
        let reach = |four: &[f32; 4]| four.iter().map(|number| number.abs()).sum::<f32>();
        let step = 2.0 * fours.iter().map(reach).fold(0.0, f32::max) / MAX_ENTRY;
        let table = |four: &[f32; 4]| {
            let mut sums = [four.iter().map(|number| (-number).max(0.0)).sum::<f32>(); 16];
            for code in 1..16usize {
                sums[code] = sums[code & (code - 1)] + four[code.trailing_zeros() as usize];
            }
            let entries = sums.map(|sum| (2.0 * sum / step + 0.5).min(MAX_ENTRY) as u8);
            std::array::from_fn(|at| entries[at % 16])
        };
        let squared: f32 = relative.iter().map(|number| number * number).sum();
        Self {
            blocks,
            width: point.len(),
            tables: fours.iter().map(table).collect(),
            step,
            offset: fours.iter().map(reach).sum(),
            squared,
            margin: 2.0 * MARGIN * STANDARD_ERROR * (squared / point.len() as f32).sqrt(),
        }
    }

    /// Gives `visit` the bounds of each of these blocks. A bound is a squared distance that the
    /// vector is unlikely to be nearer than. It is finite and not negative, so its bits sort as it
    /// does.
    pub fn scan(
        &self,
        blocks: impl IntoIterator<Item = usize>,
        mut visit: impl FnMut(usize, &[f32; PER_BLOCK]),
    ) {
        dispatch!(Level::new(), simd => {
            for block in blocks {
                visit(block, &self.bounds(simd, block));
            }
        });
    }

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, block: usize) -> [f32; PER_BLOCK] {
        let size = block_bytes(self.width);
        let (bits, numbers) =
            self.blocks[block * size..][..size].split_at(PER_BLOCK * self.width / 8);
        let (sums, mut bounds) = (self.look_up(simd, bits), [0.0; PER_BLOCK]);
        let (lengths, factors) = numbers.as_chunks::<4>().0[..2 * PER_BLOCK].split_at(PER_BLOCK);
        for at in 0..PER_BLOCK {
            let length = f32::from_le_bytes(lengths[at]);
            let product = f32::from(sums[at]) * self.step - self.offset;
            let product = product * f32::from_le_bytes(factors[at]);
            let bound = length * (length - self.margin) + self.squared - 2.0 * product;
            bounds[at] = if (bound > 0.0) & (bound < f32::MAX) { bound } else { 0.0 };
        }
        bounds
    }

    /// Adds up the entries that each code of a block selects.
    #[inline(always)]
    fn look_up<S: Simd>(&self, simd: S, bits: &[u8]) -> [u16; PER_BLOCK] {
        let nibble = u8x32::splat(simd, 15);
        let (mut both, mut odd) = (u16x16::splat(simd, 0), u16x16::splat(simd, 0));
        let pairs = bits.as_chunks::<PER_BLOCK>().0.as_chunks::<2>().0;
        for (pair, tables) in pairs.iter().zip(self.tables.as_chunks::<4>().0) {
            let mut sum = u8x32::splat(simd, 0);
            for at in 0..2 {
                let codes = u8x32::from_slice(simd, &pair[at]);
                let low = u8x32::from_slice(simd, &tables[2 * at]);
                let high = u8x32::from_slice(simd, &tables[2 * at + 1]);
                sum += simd.swizzle_dyn_within_blocks_u8x32(low, codes & nibble);
                sum += simd.swizzle_dyn_within_blocks_u8x32(high, codes >> 4);
            }
            let sum: u16x16<S> = sum.bitcast();
            both += sum;
            odd += sum >> 8;
        }
        let mut sums = [0; PER_BLOCK];
        sums[..16].copy_from_slice((both - (odd << 8)).as_slice());
        sums[16..].copy_from_slice(odd.as_slice());
        sums
    }
}
