//! Implements `round`. It works on the decimal form of a float, so 2.675 rounds to 2.68 although
//! its binary value is slightly less.

use super::argument_error;
use crate::Result;

/// Rounds `x` to `places` decimal places. Without a mode, a tie rounds away from zero, except that
/// at zero places it rounds towards positive infinity, as in Neo4j.
pub(crate) fn round(x: f64, places: i32, mode: Option<&str>) -> Result<f64> {
    if mode.is_none() && places == 0 {
        return Ok(if x - x.floor() >= 0.5 { x.ceil() + 0.0 } else { x.floor() });
    }
    // The absolute value of `x` is `digits` times ten to the power of `exponent`.
    let scientific = format!("{:e}", x.abs());
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or(("0", "0"));
    let mantissa = mantissa.replace('.', "");
    let digits: u128 = mantissa.parse().unwrap_or(0);
    let exponent = exponent.parse::<i64>().unwrap_or(0) + 1 - mantissa.len() as i64;

    // A float has at most 17 significant digits, so there is never a need to drop more than 20.
    let dropped = (-i64::from(places) - exponent).clamp(0, 20);
    let unit = 10_u128.pow(dropped as u32);
    let (kept, rest) = (digits / unit, digits % unit);
    let away_from_zero = match mode.unwrap_or("HALF_UP").to_ascii_uppercase().as_str() {
        "UP" => true,
        "DOWN" => false,
        "CEILING" => x > 0.0,
        "FLOOR" => x < 0.0,
        "HALF_UP" => 2 * rest >= unit,
        "HALF_DOWN" => 2 * rest > unit,
        "HALF_EVEN" => 2 * rest + kept % 2 > unit,
        _ => {
            return Err(argument_error("unknown rounding mode")
                .with_hint("use UP, DOWN, CEILING, FLOOR, HALF_UP, HALF_DOWN or HALF_EVEN"));
        }
    };
    if rest == 0 {
        return Ok(x);
    }
    let size = format!("{}e{}", kept + u128::from(away_from_zero), -i64::from(places));
    Ok(size.parse().map_or(x, |size: f64| size.copysign(x) + 0.0))
}
