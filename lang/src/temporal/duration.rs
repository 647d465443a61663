//! Builds durations from maps and text, and does arithmetic on them.
//!
//! A fraction of a month carries over into days, and a fraction of a day into seconds. To keep that
//! exact, the months, days and seconds are each summed in nanoseconds first. A month counts as its
//! average length.

use chronicle_engine::Duration;

use super::text::{clock, number};
use super::{DAY, HOUR, MINUTE, SECOND, excerpt, invalid};
use crate::{Error, ErrorKind, Map, Result, Value};

const MONTH: i64 = 2_629_746 * SECOND;

/// Holds a unit's name, the index in [`Sums`] that it counts towards, and its length in
/// nanoseconds.
type Unit = (&'static str, usize, i64);

const UNITS: [Unit; 11] = [
    ("years", 0, 12 * MONTH),
    ("quarters", 0, 3 * MONTH),
    ("months", 0, MONTH),
    ("weeks", 1, 7 * DAY),
    ("days", 1, DAY),
    ("hours", 2, HOUR),
    ("minutes", 2, MINUTE),
    ("seconds", 2, SECOND),
    ("milliseconds", 2, 1_000_000),
    ("microseconds", 2, 1000),
    ("nanoseconds", 2, 1),
];

/// Holds the months, the days and the seconds, each in nanoseconds.
#[derive(Default)]
struct Sums([i128; 3]);

impl Sums {
    fn of(duration: &Duration) -> Self {
        let Duration { months, days, .. } = *duration;
        Self([
            i128::from(months) * i128::from(MONTH),
            i128::from(days) * i128::from(DAY),
            nanos(duration),
        ])
    }

    /// Adds a decimal number of the unit with this name.
    fn add(&mut self, amount: &str, name: &str) -> Option<()> {
        let (_, level, size) = UNITS.into_iter().find(|unit| unit.0.eq_ignore_ascii_case(name))?;
        self.0[level] = self.0[level].checked_add(decimal(amount, size)?)?;
        Some(())
    }

    fn into_duration(self) -> Result<Duration> {
        let [months, days, nanos] = self.0;
        let days = days.saturating_add(months % i128::from(MONTH));
        let nanos = nanos.saturating_add(days % i128::from(DAY));
        from_parts(months / i128::from(MONTH), days / i128::from(DAY), nanos)
    }
}

/// Multiplies a decimal such as `-12.75` by `size`, and rounds to the nearest integer. A tie rounds
/// towards zero.
fn decimal(text: &str, size: i64) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, "0"));
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let fraction = &fraction[..fraction.len().min(20)];
    let scale = 10_i128.pow(fraction.len() as u32);
    let part = (fraction.parse::<i128>().ok()? * i128::from(size) + (scale - 1) / 2) / scale;
    let total = whole.parse::<i128>().ok()?.checked_mul(size.into())?.checked_add(part)?;
    Some(if text.starts_with('-') { -total } else { total })
}

fn too_large() -> Error {
    Error::new(ErrorKind::ArithmeticError, "the duration is too large, or not a number")
}

pub(super) fn from_parts(months: i128, days: i128, nanos: i128) -> Result<Duration> {
    let narrow = |wide: i128| i64::try_from(wide).map_err(|_| too_large());
    Ok(Duration {
        months: narrow(months)?,
        days: narrow(days)?,
        seconds: narrow(nanos.div_euclid(SECOND.into()))?,
        nanos: nanos.rem_euclid(SECOND.into()) as i32,
    })
}

/// Returns a duration's seconds and their fraction in nanoseconds. It ignores the months and days.
pub(super) fn nanos(duration: &Duration) -> i128 {
    i128::from(duration.seconds) * i128::from(SECOND) + i128::from(duration.nanos)
}

pub(crate) fn from_map(map: &Map) -> Result<Duration> {
    let mut sums = Sums::default();
    for (key, value) in map {
        if !UNITS.iter().any(|unit| unit.0.eq_ignore_ascii_case(key)) {
            return Err(invalid(format!("duration() has no component {}", excerpt(key)))
                .with_hint(format!("it takes {}", UNITS.map(|unit| unit.0).join(", "))));
        }
        // The amount goes through its text, so that a float such as 0.1 counts as that decimal and
        // not as its binary approximation.
        let amount = match value {
            Value::Int(amount) => amount.to_string(),
            Value::Float(amount) => amount.to_string(),
            _ => {
                return Err(Error::new(
                    ErrorKind::TypeError,
                    format!("{key} takes a number, not {}", value.type_name()),
                ));
            }
        };
        sums.add(&amount, key).ok_or_else(too_large)?;
    }
    sums.into_duration()
}

/// Parses an ISO 8601 duration such as `P1Y2M3DT4H5M6.7S`, `-P2W` or `P0001-02-03T04:05:06.7`.
pub(crate) fn parse(text: &str) -> Result<Duration> {
    let upper = text.to_ascii_uppercase();
    let body = upper.strip_prefix(['+', '-']).unwrap_or(&upper).strip_prefix('P');
    let sums = body.filter(|body| !body.is_empty() && !body.ends_with('T')).and_then(|body| {
        let (date, time) = body.split_once('T').unwrap_or((body, ""));
        by_letters(date, time).or_else(|| as_datetime(date, time))
    });
    let duration = sums
        .ok_or_else(|| {
            invalid(format!("{} is not a duration", excerpt(text)))
                .with_hint("write 'P1Y2M3DT4H5M6S', or a map such as {hours: 4}")
        })?
        .into_duration()?;
    if text.starts_with('-') { multiply(&duration, -1) } else { Ok(duration) }
}

fn by_letters(date: &str, time: &str) -> Option<Sums> {
    let mut sums = Sums::default();
    let date_units = [('Y', "years"), ('M', "months"), ('W', "weeks"), ('D', "days")];
    let time_units = [('H', "hours"), ('M', "minutes"), ('S', "seconds")];
    for (mut rest, units) in [(date, &date_units[..]), (time, &time_units[..])] {
        for (letter, name) in units {
            if let Some((amount, after)) = rest.split_once(*letter) {
                sums.add(amount, name)?;
                rest = after;
            }
        }
        if !rest.is_empty() {
            return None;
        }
    }
    Some(sums)
}

fn as_datetime(date: &str, time: &str) -> Option<Sums> {
    let mut sums = Sums::default();
    if !date.is_empty() {
        let digits = date.replacen('-', "", 2);
        number(&digits, 8, 8).filter(|n| n / 100 % 100 <= 12 && n % 100 <= 31)?;
        for (range, name) in [(0..4, "years"), (4..6, "months"), (6..8, "days")] {
            sums.add(&digits[range], name)?;
        }
    }
    if !time.is_empty() {
        let (whole, fraction) = time.split_once(['.', ',']).unwrap_or((time, "0"));
        let [hours, minutes, seconds] =
            clock(whole).filter(|parts| parts[1].is_some())?.map(|part| part.unwrap_or(0));
        (hours <= 24 && minutes <= 60 && seconds <= 60).then_some(())?;
        sums.add(&format!("{}.{fraction}", (hours * 60 + minutes) * 60 + seconds), "seconds")?;
    }
    Some(sums)
}

pub(super) fn add(a: &Duration, b: &Duration) -> Result<Duration> {
    let (a, b) = (Sums::of(a).0, Sums::of(b).0);
    Sums([a[0] + b[0], a[1] + b[1], a[2] + b[2]]).into_duration()
}

pub(crate) fn multiply(duration: &Duration, factor: i64) -> Result<Duration> {
    Sums(Sums::of(duration).0.map(|sum| sum.saturating_mul(factor.into()))).into_duration()
}

/// Divides a duration. The caller must make sure that `divisor` is not zero.
pub(crate) fn divide(duration: &Duration, divisor: i64) -> Result<Duration> {
    Sums(Sums::of(duration).0.map(|sum| sum / i128::from(divisor))).into_duration()
}

/// Applies a float multiplication or division to each part.
pub(crate) fn scale(duration: &Duration, by: impl Fn(f64) -> f64) -> Result<Duration> {
    let (nanos, second) = (nanos(duration), i128::from(SECOND));
    let mut sums = Sums::default();
    for (amount, name) in [
        (duration.months as f64, "months"),
        (duration.days as f64, "days"),
        ((nanos / second) as f64, "seconds"),
        ((nanos % second) as f64, "nanoseconds"),
    ] {
        sums.add(&by(amount).to_string(), name).ok_or_else(too_large)?;
    }
    sums.into_duration()
}
