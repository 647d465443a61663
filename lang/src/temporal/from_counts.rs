//! Builds dates, times and durations from the plain counts in which other programs hand them over,
//! and refuses counts that are out of range.
//!
//! Days and instants count from the Unix epoch, instants in nanoseconds. An offset is in seconds
//! east of UTC.

use super::zone::{MAX_OFFSET, Zone};
use super::{DAY, Kind, Moment, calendar, invalid};
use crate::{Result, Temporal};

pub fn date(days: i64) -> Result<Temporal> {
    Ok(Temporal::Date { days: calendar::checked(days.into())? })
}

/// `nanos` counts from midnight. Without an offset, the result is a local time.
pub fn time(nanos: i64, offset: Option<i64>) -> Result<Temporal> {
    if !(0..DAY).contains(&nanos) {
        return Err(invalid(format!("no time of day is {nanos} nanoseconds after midnight")));
    }
    Ok(match offset {
        Some(offset) => Temporal::Time { nanos, offset: checked_offset(offset)? },
        None => Temporal::LocalTime { nanos },
    })
}

pub fn local_datetime(instant: i128) -> Result<Temporal> {
    Ok(Moment::at(instant, Zone::UTC)?.into_value(Kind::LocalDateTime))
}

pub fn datetime_with_offset(instant: i128, offset: i64) -> Result<Temporal> {
    Ok(Moment::at(instant, Zone::Fixed(checked_offset(offset)?))?.into_value(Kind::DateTime))
}

pub fn datetime_in_zone(instant: i128, zone: &str) -> Result<Temporal> {
    Ok(Moment::at(instant, Zone::parse(zone)?)?.into_value(Kind::DateTime))
}

pub fn duration(months: i64, days: i64, nanos: i128) -> Result<Temporal> {
    super::duration::from_parts(months.into(), days.into(), nanos).map(Temporal::Duration)
}

fn checked_offset(seconds: i64) -> Result<i32> {
    if !(-MAX_OFFSET..=MAX_OFFSET).contains(&seconds) {
        return Err(invalid(format!("an offset of {seconds} seconds is over 18 hours")));
    }
    Ok(seconds as i32)
}
