//! Computes months, quarters and ISO weeks from day counts. Cypher allows years far outside the
//! range of calendar libraries.

use chronicle_engine::{civil_from_days, days_from_civil};

use super::invalid;
use crate::{Error, Result};

pub(super) const MAX_YEAR: i64 = 999_999_999;

pub(super) fn out_of_range() -> Error {
    invalid(format!("the year must be from -{MAX_YEAR} to {MAX_YEAR}"))
}

/// Returns the day count as an `i64`, or an error if its year is out of range.
pub(super) fn checked(days: i128) -> Result<i64> {
    let range = days_from_civil(-MAX_YEAR, 1, 1)..=days_from_civil(MAX_YEAR, 12, 31);
    i64::try_from(days).ok().filter(|days| range.contains(days)).ok_or_else(out_of_range)
}

/// Returns the first day of a month. A month outside 1 to 12 carries over into another year.
pub(super) fn month_start(year: i64, month: i64) -> i64 {
    days_from_civil(year + (month - 1).div_euclid(12), (month - 1).rem_euclid(12) + 1, 1)
}

pub(super) fn month_length(year: i64, month: i64) -> i64 {
    month_start(year, month + 1) - month_start(year, month)
}

pub(super) fn quarter_of(month: i64) -> i64 {
    (month + 2) / 3
}

pub(super) fn quarter_start(year: i64, quarter: i64) -> i64 {
    month_start(year, quarter * 3 - 2)
}

/// Returns the day of the week, from 1 for Monday to 7 for Sunday.
pub(super) fn day_of_week(days: i64) -> i64 {
    (days + 3).rem_euclid(7) + 1
}

/// Returns the Monday of ISO week 1, which is the week that contains 4 January.
pub(super) fn week_year_start(year: i64) -> i64 {
    let fourth = days_from_civil(year, 1, 4);
    fourth - day_of_week(fourth) + 1
}

/// Returns the ISO week-based year and the week number. A week belongs to the year of its Thursday.
pub(super) fn week_of(days: i64) -> (i64, i64) {
    let (year, ..) = civil_from_days(days - day_of_week(days) + 4);
    (year, (days - week_year_start(year)) / 7 + 1)
}

/// Adds months to a date. If the new month is too short for the day, the result is that month's
/// last day.
pub(super) fn add_months(days: i64, months: i64) -> Result<i64> {
    if months.unsigned_abs() > 25 * MAX_YEAR.unsigned_abs() {
        return Err(out_of_range());
    }
    let (year, month, day) = civil_from_days(days);
    let month = month + months;
    checked((month_start(year, month) + day.min(month_length(year, month)) - 1).into())
}

/// Returns the number of whole months from one date to another, rounded towards zero.
pub(super) fn months_between(from: i64, to: i64) -> i64 {
    let packed = |days| {
        let (year, month, day) = civil_from_days(days);
        (year * 12 + month) * 32 + day
    };
    (packed(to) - packed(from)) / 32
}
