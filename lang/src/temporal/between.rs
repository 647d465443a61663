//! Computes the duration from one instant to another.

use chronicle_engine::Duration;

use super::{Moment, calendar, duration};
use crate::{Result, Temporal};

/// The unit in which a difference is counted.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    /// Counts whole months first, then whole days, and then seconds.
    Mixed,
    Months,
    Days,
    Seconds,
}

pub(crate) fn between(from: &Temporal, to: &Temporal, unit: Unit) -> Result<Duration> {
    let (from, to) = (Moment::of(from)?, Moment::of(to)?);
    let dated = from.kind.has_date() && to.kind.has_date();
    let (mut from, to) = (completed(&from, &to)?, completed(&to, &from)?);
    let to = Moment::at(to.instant(), from.zone.clone())?;
    let (mut months, mut days, mut nanos) = (0, 0, 0);
    if dated && matches!(unit, Unit::Mixed | Unit::Months) {
        months = calendar::months_between(from.days, last_whole_day(&from, &to));
        from = from.on(calendar::add_months(from.days, months)?)?;
    }
    if dated && matches!(unit, Unit::Mixed | Unit::Days) {
        days = last_whole_day(&from, &to) - from.days;
        from = from.on(from.days + days)?;
    }
    if matches!(unit, Unit::Mixed | Unit::Seconds) {
        nanos = to.instant() - from.instant();
    }
    duration::from_parts(months.into(), days.into(), nanos)
}

/// Converts `moment` to a datetime. If it has no date or no zone, it takes that from `other`.
fn completed(moment: &Moment, other: &Moment) -> Result<Moment> {
    let days = if moment.kind.has_date() { moment.days } else { other.days };
    let zone = if moment.kind.has_zone() { &moment.zone } else { &other.zone };
    Moment { days, ..moment.clone() }.placed(zone.clone())
}

/// Returns the furthest date towards `to` that is a whole number of days from `from`, without going
/// past `to`.
fn last_whole_day(from: &Moment, to: &Moment) -> i64 {
    to.days - i64::from(to.days > from.days && to.nanos < from.nanos)
        + i64::from(to.days < from.days && to.nanos > from.nanos)
}
