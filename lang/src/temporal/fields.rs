//! Applies named components, such as `week` or `minute`, to a date or a time of day.

use std::ops::RangeInclusive;

use chronicle_engine::civil_from_days;

use super::calendar::{self, MAX_YEAR, month_length, month_start, quarter_start, week_year_start};
use super::{HOUR, MINUTE, SECOND, invalid};
use crate::Result;

#[derive(Default)]
pub(super) struct DateFields {
    pub year: Option<i64>,
    pub month: Option<i64>,
    pub day: Option<i64>,
    pub week: Option<i64>,
    pub day_of_week: Option<i64>,
    pub quarter: Option<i64>,
    pub day_of_quarter: Option<i64>,
    pub ordinal_day: Option<i64>,
}

#[derive(Default)]
pub(super) struct TimeFields {
    pub hour: Option<i64>,
    pub minute: Option<i64>,
    pub second: Option<i64>,
    pub millisecond: Option<i64>,
    pub microsecond: Option<i64>,
    pub nanosecond: Option<i64>,
}

impl DateFields {
    /// Returns the field for a component. The name must be in lower case.
    pub fn slot(&mut self, name: &str) -> Option<&mut Option<i64>> {
        Some(match name {
            "year" => &mut self.year,
            "month" => &mut self.month,
            "day" => &mut self.day,
            "week" => &mut self.week,
            "dayofweek" => &mut self.day_of_week,
            "quarter" => &mut self.quarter,
            "dayofquarter" => &mut self.day_of_quarter,
            "ordinalday" => &mut self.ordinal_day,
            _ => return None,
        })
    }

    /// Returns the date as a day count. A missing component comes from `base`, or takes its lowest
    /// value if there is no base.
    pub fn over(&self, base: Option<i64>) -> Result<i64> {
        let by_week = self.week.or(self.day_of_week).is_some();
        let by_quarter = self.quarter.or(self.day_of_quarter).is_some();
        let ways =
            [by_week, by_quarter, self.month.or(self.day).is_some(), self.ordinal_day.is_some()];
        if ways.into_iter().filter(|used| *used).count() > 1 {
            return Err(invalid(
                "a date goes by month, week, quarter or ordinalDay: only one of them",
            ));
        }
        if base.is_none() {
            self.year.ok_or_else(|| invalid("a date needs a year"))?;
            needs(("day", self.day), ("month", self.month))?;
            needs(("dayOfWeek", self.day_of_week), ("week", self.week))?;
            needs(("dayOfQuarter", self.day_of_quarter), ("quarter", self.quarter))?;
        }
        let (base_year, month, day) = base.map_or((0, 1, 1), civil_from_days);
        let year = within("year", self.year, -MAX_YEAR..=MAX_YEAR)?;
        let days = if by_week {
            let (base_year, week) = base.map_or((0, 1), calendar::week_of);
            let year = year.unwrap_or(base_year);
            let weeks = (week_year_start(year + 1) - week_year_start(year)) / 7;
            let week = within("week", self.week, 1..=weeks)?.unwrap_or(week.min(weeks));
            let day =
                within("dayOfWeek", self.day_of_week, 1..=7)?.or(base.map(calendar::day_of_week));
            week_year_start(year) + (week - 1) * 7 + day.unwrap_or(1) - 1
        } else {
            self.in_year(year.unwrap_or(base_year), month, day)?
        };
        calendar::checked(days.into())
    }

    fn in_year(&self, year: i64, month: i64, day: i64) -> Result<i64> {
        let nth = |name, nth, start: i64, end: i64| {
            within(name, nth, 1..=end - start).map(|nth| nth.map(|nth| start + nth - 1))
        };
        let month = match within("quarter", self.quarter, 1..=4)? {
            Some(quarter) => month + 3 * (quarter - calendar::quarter_of(month)),
            None => within("month", self.month, 1..=12)?.unwrap_or(month),
        };
        let (start, quarter) = (month_start(year, month), calendar::quarter_of(month));
        let given = [
            nth("day", self.day, start, month_start(year, month + 1))?,
            nth("ordinalDay", self.ordinal_day, month_start(year, 1), month_start(year, 13))?,
            nth(
                "dayOfQuarter",
                self.day_of_quarter,
                quarter_start(year, quarter),
                quarter_start(year, quarter + 1),
            )?,
        ];
        Ok(given
            .into_iter()
            .flatten()
            .next()
            .unwrap_or(start + day.min(month_length(year, month)) - 1))
    }
}

impl TimeFields {
    /// Returns the field for a component. The name must be in lower case.
    pub fn slot(&mut self, name: &str) -> Option<&mut Option<i64>> {
        Some(match name {
            "hour" => &mut self.hour,
            "minute" => &mut self.minute,
            "second" => &mut self.second,
            "millisecond" => &mut self.millisecond,
            "microsecond" => &mut self.microsecond,
            "nanosecond" => &mut self.nanosecond,
            _ => return None,
        })
    }

    /// Returns the time as nanoseconds since midnight. A missing component comes from `base`, or is
    /// zero if there is no base.
    pub fn over(&self, base: Option<i64>) -> Result<i64> {
        let fraction = self.fraction()?;
        if base.is_none() {
            needs(("minute", self.minute), ("hour", self.hour))?;
            needs(("second", self.second), ("minute", self.minute))?;
            needs(("a fraction of a second", fraction), ("second", self.second))?;
        }
        let base = base.unwrap_or(0);
        let hour = within("hour", self.hour, 0..=23)?.unwrap_or(base / HOUR);
        let minute = within("minute", self.minute, 0..=59)?.unwrap_or(base / MINUTE % 60);
        let second = within("second", self.second, 0..=59)?.unwrap_or(base / SECOND % 60);
        Ok(hour * HOUR + minute * MINUTE + second * SECOND + fraction.unwrap_or(base % SECOND))
    }

    /// Adds up the milliseconds, microseconds and nanoseconds. Each must be less than one of the
    /// next larger unit that is given, or less than a second if none is.
    fn fraction(&self) -> Result<Option<i64>> {
        let (mut total, mut ceiling) = (None, SECOND);
        for (name, value, unit) in [
            ("millisecond", self.millisecond, 1_000_000),
            ("microsecond", self.microsecond, 1000),
            ("nanosecond", self.nanosecond, 1),
        ] {
            if let Some(value) = within(name, value, 0..=ceiling / unit - 1)? {
                (total, ceiling) = (Some(total.unwrap_or(0) + value * unit), unit);
            }
        }
        Ok(total)
    }
}

fn within(name: &str, value: Option<i64>, range: RangeInclusive<i64>) -> Result<Option<i64>> {
    match value {
        Some(value) if !range.contains(&value) => Err(invalid(format!(
            "{name} must be from {} to {}, not {value}",
            range.start(),
            range.end()
        ))),
        _ => Ok(value),
    }
}

fn needs(smaller: (&str, Option<i64>), larger: (&str, Option<i64>)) -> Result<()> {
    match (smaller, larger) {
        ((smaller, Some(_)), (larger, None)) => {
            Err(invalid(format!("{smaller} cannot be given without {larger}")))
        }
        _ => Ok(()),
    }
}
