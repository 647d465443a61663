//! Decay that needs no upkeep.
//!
//! `heat = log2 Σ w·2^(t/H)` puts things in the same order at every moment, so it is stored once and
//! can be indexed. `w` is seconds, `t` the hour of the shard and `H` the half-life.

use super::shard::HOUR_MILLIS;

/// The heat of `weight` seconds in the shard of `hour`.
pub fn heat(weight: f64, hour: u32, half_life_hours: Option<f64>) -> f64 {
    // The middle of the hour is where its seconds are on average.
    weight.log2() + half_life_hours.map_or(0.0, |half_life| (f64::from(hour) + 0.5) / half_life)
}

/// The heat of two weights together.
pub fn add(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if low == f64::NEG_INFINITY { high } else { high + (1.0 + (low - high).exp2()).log2() }
}

/// Whether two heats differ only by the order in which they were added up.
pub fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-11 * a.abs().max(100.0)
}

/// The seconds that a `heat` is still worth at `now_millis`, halved for each half-life gone by.
pub fn decayed(heat: f64, now_millis: i64, half_life_hours: Option<f64>) -> f64 {
    let now = now_millis as f64 / HOUR_MILLIS as f64;
    // Evidence from the far future would overflow.
    (heat - half_life_hours.map_or(0.0, |half_life| now / half_life)).min(1000.0).exp2()
}
