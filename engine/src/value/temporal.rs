//! Defines how dates, times and durations are represented, ordered and printed.
//!
//! Cypher's years run to ±999,999,999, which is far beyond the range of calendar libraries. A date
//! is therefore a plain count of days.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const SECONDS_PER_DAY: i64 = 86_400;

/// A point in time or an amount of time.
///
/// `days` counts from 1970-01-01 and `nanos` counts from midnight, both on the local clock.
/// `offset` is in seconds east of UTC.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Temporal {
    DateTime { days: i64, nanos: i64, offset: i32, zone: Option<Arc<str>> },
    LocalDateTime { days: i64, nanos: i64 },
    Date { days: i64 },
    Time { nanos: i64, offset: i32 },
    LocalTime { nanos: i64 },
    Duration(Duration),
}

/// An amount of time. Months, days and seconds are kept separately, because a month has no fixed
/// number of days and a day has no fixed number of seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Duration {
    pub months: i64,
    pub days: i64,
    pub seconds: i64,
    /// This is always in `0..1_000_000_000`. Minus half a second is
    /// `seconds: -1, nanos: 500_000_000`.
    pub nanos: i32,
}

impl Temporal {
    /// Returns the UTC datetime that lies `millis` milliseconds after the Unix epoch.
    pub fn from_epoch_millis(millis: i64) -> Self {
        let per_day = SECONDS_PER_DAY * 1000;
        let (days, rest) = (millis.div_euclid(per_day), millis.rem_euclid(per_day));
        Self::DateTime { days, nanos: rest * 1_000_000, offset: 0, zone: None }
    }

    /// Returns the milliseconds since the Unix epoch, if this is a datetime with an offset.
    pub fn epoch_millis(&self) -> Option<i64> {
        let Self::DateTime { .. } = self else { return None };
        i64::try_from(self.position().div_euclid(1_000_000)).ok()
    }

    /// Returns the name of the value's Cypher type.
    pub fn type_name(&self) -> &'static str {
        ["DATETIME", "LOCAL DATETIME", "DATE", "TIME", "LOCAL TIME", "DURATION"]
            [self.kind() as usize]
    }

    /// Returns the place of this variant in `ORDER BY`.
    pub(crate) fn kind(&self) -> u8 {
        match self {
            Self::DateTime { .. } => 0,
            Self::LocalDateTime { .. } => 1,
            Self::Date { .. } => 2,
            Self::Time { .. } => 3,
            Self::LocalTime { .. } => 4,
            Self::Duration(_) => 5,
        }
    }

    /// Returns a number of nanoseconds by which values of one variant are ordered. In a duration, a
    /// month counts as a month of average length.
    pub(crate) fn position(&self) -> i128 {
        let at = |days: i64, nanos: i64, offset: i32| {
            let seconds = i128::from(days) * i128::from(SECONDS_PER_DAY) - i128::from(offset);
            seconds * i128::from(NANOS_PER_SECOND) + i128::from(nanos)
        };
        match *self {
            Self::DateTime { days, nanos, offset, .. } => at(days, nanos, offset),
            Self::LocalDateTime { days, nanos } => at(days, nanos, 0),
            Self::Date { days } => at(days, 0, 0),
            Self::Time { nanos, offset } => at(0, nanos, offset),
            Self::LocalTime { nanos } => at(0, nanos, 0),
            Self::Duration(d) => {
                let seconds = i128::from(d.months) * 2_629_746 + i128::from(d.seconds);
                at(d.days, d.nanos.into(), 0) + seconds * i128::from(NANOS_PER_SECOND)
            }
        }
    }

    /// Returns what orders two values that have the same variant and the same position.
    pub(crate) fn tie_break(&self) -> (i64, i64, &str) {
        match self {
            Self::DateTime { offset, zone, .. } => {
                ((*offset).into(), 0, zone.as_deref().unwrap_or(""))
            }
            Self::Time { offset, .. } => ((*offset).into(), 0, ""),
            Self::Duration(d) => (d.months, d.days, ""),
            _ => (0, 0, ""),
        }
    }
}

/// Converts a count of days since 1970-01-01 to a year, month and day of the proleptic Gregorian
/// calendar.
pub fn civil_from_days(days: i64) -> (i64, i64, i64) {
    // In this calculation a year starts in March, which puts the leap day last. An era is 400
    // years.
    let shifted = days.saturating_add(719_468);
    let (era, day) = (shifted.div_euclid(146_097), shifted.rem_euclid(146_097));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    (era * 400 + year + month / 10, (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1)
}

/// Reverses [`civil_from_days`], for years within ±999,999,999.
pub fn days_from_civil(year: i64, month: i64, day: i64) -> i64 {
    let year = year - i64::from(month <= 2);
    let (era, year) = (year.div_euclid(400), year.rem_euclid(400));
    let day = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
    era * 146_097 + year * 365 + year / 4 - year / 100 + day - 719_468
}

impl Display for Temporal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::DateTime { days, nanos, offset, zone } => {
                write!(f, "{}", Self::LocalDateTime { days: *days, nanos: *nanos })?;
                write_offset(f, *offset)?;
                zone.iter().try_for_each(|zone| write!(f, "[{zone}]"))
            }
            Self::LocalDateTime { days, nanos } => {
                write!(f, "{}T", Self::Date { days: *days })?;
                write_time(f, *nanos)
            }
            Self::Date { days } => match civil_from_days(*days) {
                (year @ 0..=9999, month, day) => write!(f, "{year:04}-{month:02}-{day:02}"),
                (year, month, day) => write!(f, "{year:+05}-{month:02}-{day:02}"),
            },
            Self::Time { nanos, offset } => {
                write_time(f, *nanos)?;
                write_offset(f, *offset)
            }
            Self::LocalTime { nanos } => write_time(f, *nanos),
            Self::Duration(duration) => duration.fmt(f),
        }
    }
}

fn write_time(f: &mut Formatter<'_>, nanos: i64) -> fmt::Result {
    let (seconds, fraction) = (nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND);
    write!(f, "{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
    if seconds % 60 != 0 || fraction != 0 {
        write!(f, ":{:02}", seconds % 60)?;
    }
    match fraction {
        0 => Ok(()),
        _ if fraction % 1_000_000 == 0 => write!(f, ".{:03}", fraction / 1_000_000),
        _ if fraction % 1000 == 0 => write!(f, ".{:06}", fraction / 1000),
        _ => write!(f, ".{fraction:09}"),
    }
}

fn write_offset(f: &mut Formatter<'_>, offset: i32) -> fmt::Result {
    if offset == 0 {
        return f.write_str("Z");
    }
    let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    write!(f, "{sign}{:02}:{:02}", size / 3600, size / 60 % 60)?;
    if size % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", size % 60) }
}

impl Display for Duration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let part = |f: &mut Formatter<'_>, amount: i128, unit: char| match amount {
            0 => Ok(()),
            _ => write!(f, "{amount}{unit}"),
        };
        if *self == Self::default() {
            return f.write_str("PT0S");
        }
        f.write_str("P")?;
        part(f, (self.months / 12).into(), 'Y')?;
        part(f, (self.months % 12).into(), 'M')?;
        part(f, self.days.into(), 'D')?;
        let second = i128::from(NANOS_PER_SECOND);
        let total = i128::from(self.seconds) * second + i128::from(self.nanos);
        if total == 0 {
            return Ok(());
        }
        f.write_str("T")?;
        part(f, total / (3600 * second), 'H')?;
        part(f, total / (60 * second) % 60, 'M')?;
        let rest = total % (60 * second);
        if rest == 0 {
            return Ok(());
        }
        let sign = if rest < 0 { "-" } else { "" };
        let digits = format!("{}.{:09}", rest.abs() / second, rest.abs() % second);
        write!(f, "{sign}{}S", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}
