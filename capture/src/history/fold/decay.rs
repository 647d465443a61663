//! Computes heat, a measure of time spent that decays without ever being rewritten.
//!
//! The formula is `heat = log2 Σ w·2^(t/H)`, where `w` is the weight in seconds, `t` the hour of
//! the shard and `H` the half-life. Decay scales all weights by the same factor, so the order by
//! heat never changes as time passes. Heat can therefore be stored once and indexed.

use super::shard::HOUR_MILLIS;

/// Returns the heat of `weight` seconds in the shard of `hour`.
pub fn heat(weight: f64, hour: u32, half_life_hours: Option<f64>) -> f64 {
    // The seconds are dated at the middle of the hour, which is where they fall on average.
    weight.log2() + half_life_hours.map_or(0.0, |half_life| (f64::from(hour) + 0.5) / half_life)
}

/// Returns the heat of the sum of two weights, given the heat of each.
pub fn add(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY { high } else { high + (1.0 + (low - high).exp2()).log2() }
}

/// Whether two heats are equal apart from the rounding errors of adding in a different order.
pub fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-11 * a.abs().max(100.0)
}

/// Converts a `heat` to the seconds that it is still worth at `now_millis`. The value halves with
/// each half-life that passes.
pub fn decayed(heat: f64, now_millis: i64, half_life_hours: Option<f64>) -> f64 {
    let now = now_millis as f64 / HOUR_MILLIS as f64;
    // The limit keeps evidence that is dated far in the future from causing an overflow.
    (heat - half_life_hours.map_or(0.0, |half_life| now / half_life)).min(1000.0).exp2()
}
