//! A fixed rotation that spreads a vector evenly over its dimensions, so that each is worth the same
//! number of bits. It is part of the stored format, and depends on no data.

use std::f32::consts::FRAC_1_SQRT_2;

const ROUNDS: u64 = 4;

/// Returns how many dimensions a vector has once it is rotated.
pub(super) fn width(dimensions: usize) -> usize {
    dimensions.next_multiple_of(64)
}

pub(super) fn rotate(mut point: Vec<f32>) -> Vec<f32> {
    point.resize(width(point.len()), 0.0);
    for round in 0..ROUNDS {
        flip_signs(&mut point, round);
        hadamard(part(&mut point, round));
        mix_halves(&mut point, round);
    }
    point
}

/// Reverses [`rotate`]. Each of its steps is its own inverse.
pub(super) fn rotate_back(mut point: Vec<f32>, dimensions: usize) -> Vec<f32> {
    for round in (0..ROUNDS).rev() {
        mix_halves(&mut point, round);
        hadamard(part(&mut point, round));
        flip_signs(&mut point, round);
    }
    point.truncate(dimensions);
    point
}

/// Returns the longest start or end of a point whose length is a power of two.
fn part(point: &mut [f32], round: u64) -> &mut [f32] {
    let length = 1 << point.len().ilog2();
    let start = if round.is_multiple_of(2) { 0 } else { point.len() - length };
    &mut point[start..start + length]
}

/// Negates the dimensions that SplitMix64 picks.
fn flip_signs(point: &mut [f32], round: u64) {
    for (numbers, at) in point.chunks_mut(64).zip(1u64..) {
        let mut bits = (round << 32 | at).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^= bits >> 31;
        for (bit, number) in numbers.iter_mut().enumerate() {
            *number = f32::from_bits(number.to_bits() ^ ((bits >> bit) as u32) << 31);
        }
    }
}

fn hadamard(point: &mut [f32]) {
    for level in 1..=point.len().ilog2() {
        point.chunks_exact_mut(1 << level).for_each(butterfly);
    }
}

/// Carries values between the two parts, which may hardly overlap.
fn mix_halves(point: &mut [f32], round: u64) {
    if round + 1 < ROUNDS && !point.len().is_power_of_two() {
        butterfly(point);
    }
}

#[inline]
fn butterfly(point: &mut [f32]) {
    let (first, second) = point.split_at_mut(point.len() / 2);
    for (a, b) in first.iter_mut().zip(second) {
        (*a, *b) = ((*a + *b) * FRAC_1_SQRT_2, (*a - *b) * FRAC_1_SQRT_2);
    }
}
