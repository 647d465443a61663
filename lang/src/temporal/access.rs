//! Reads the components of temporal values, such as `value.year`, `value.offsetMinutes` and
//! `duration.minutesOfHour`.

use chronicle_engine::{Duration, civil_from_days};

use super::zone::offset_text;
use super::{HOUR, Kind, MINUTE, Moment, SECOND, calendar, duration, excerpt, invalid};
use crate::{Error, ErrorKind, Result, Temporal, Value};

/// Returns the component with this name, ignoring case.
pub(crate) fn field(value: &Temporal, name: &str) -> Result<Value> {
    let lower = name.to_ascii_lowercase();
    let number = match value {
        Temporal::Duration(duration) => of_duration(duration, &lower),
        _ => {
            let moment = Moment::of(value)?;
            match (lower.as_str(), moment.zone.name()) {
                ("timezone", Some(name)) => return Ok(name.into()),
                ("timezone" | "offset", _) if moment.kind.has_zone() => {
                    return Ok(offset_text(moment.offset).into());
                }
                _ => of_moment(&moment, &lower),
            }
        }
    };
    let number = number.ok_or_else(|| {
        let hint = match value {
            Temporal::Duration(_) => {
                "a duration's components are plural, as in days or minutesOfHour"
            }
            _ => {
                "dates have year, month, day, week and the like; times have hour, minute and second"
            }
        };
        invalid(format!("a {} has no component {}", value.type_name(), excerpt(name)))
            .with_hint(hint)
    })?;
    i64::try_from(number).map(Value::Int).map_err(|_| {
        Error::new(ErrorKind::ArithmeticError, format!("{name} is too large for an integer"))
    })
}

fn of_moment(moment: &Moment, name: &str) -> Option<i128> {
    let kind = moment.kind;
    match name {
        "epochseconds" if kind == Kind::DateTime => {
            Some(moment.instant().div_euclid(SECOND.into()))
        }
        "epochmillis" if kind == Kind::DateTime => Some(moment.instant().div_euclid(1_000_000)),
        "offsetminutes" if kind.has_zone() => Some((moment.offset / 60).into()),
        "offsetseconds" if kind.has_zone() => Some(moment.offset.into()),
        _ => {
            let date = of_date(moment.days, name).filter(|_| kind.has_date());
            date.or(of_time(moment.nanos, name).filter(|_| kind.has_time())).map(i128::from)
        }
    }
}

fn of_date(days: i64, name: &str) -> Option<i64> {
    let (year, month, day) = civil_from_days(days);
    Some(match name {
        "year" => year,
        "quarter" => calendar::quarter_of(month),
        "month" => month,
        "week" => calendar::week_of(days).1,
        "weekyear" => calendar::week_of(days).0,
        "day" => day,
        "ordinalday" | "dayofyear" => days - calendar::month_start(year, 1) + 1,
        "dayofweek" | "weekday" => calendar::day_of_week(days),
        "dayofquarter" | "quarterday" => {
            days - calendar::quarter_start(year, calendar::quarter_of(month)) + 1
        }
        _ => return None,
    })
}

fn of_time(nanos: i64, name: &str) -> Option<i64> {
    Some(match name {
        "hour" => nanos / HOUR,
        "minute" => nanos / MINUTE % 60,
        "second" => nanos / SECOND % 60,
        "millisecond" => nanos % SECOND / 1_000_000,
        "microsecond" => nanos % SECOND / 1000,
        "nanosecond" => nanos % SECOND,
        _ => return None,
    })
}

fn of_duration(value: &Duration, name: &str) -> Option<i128> {
    let [months, days, seconds, nanos] =
        [value.months, value.days, value.seconds, value.nanos.into()].map(i128::from);
    Some(match name {
        "years" => months / 12,
        "quarters" => months / 3,
        "months" => months,
        "weeks" => days / 7,
        "days" => days,
        "hours" => seconds / 3600,
        "minutes" => seconds / 60,
        "seconds" => seconds,
        "milliseconds" => duration::nanos(value).div_euclid(1_000_000),
        "microseconds" => duration::nanos(value).div_euclid(1000),
        "nanoseconds" => duration::nanos(value),
        "quartersofyear" => months / 3 % 4,
        "monthsofquarter" => months % 3,
        "monthsofyear" => months % 12,
        "daysofweek" => days % 7,
        "minutesofhour" => seconds / 60 % 60,
        "secondsofminute" => seconds % 60,
        "millisecondsofsecond" => nanos / 1_000_000,
        "microsecondsofsecond" => nanos / 1000,
        "nanosecondsofsecond" => nanos,
        _ => return None,
    })
}
