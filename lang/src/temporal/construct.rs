//! Builds instants from the clock, from maps, from other instants and by truncation.

use chronicle_engine::civil_from_days;
use jiff::Timestamp;

use super::calendar::{self, month_start};
use super::fields::{DateFields, TimeFields};
use super::zone::Zone;
use super::{DAY, HOUR, Kind, MINUTE, Moment, SECOND, excerpt, invalid, text};
use crate::{Error, ErrorKind, Map, Result, Temporal, Value};

/// Implements `date(input)`, `datetime(input)` and the constructors of the other kinds of instant.
pub(crate) fn construct(kind: Kind, input: &Value, now: Timestamp) -> Result<Temporal> {
    match input {
        Value::Str(text) => text::parse(kind, text, now),
        Value::Map(map)
            if map.len() == 1 && map.keys().all(|key| key.eq_ignore_ascii_case("timezone")) =>
        {
            current(kind, map.values().next(), now)
        }
        Value::Map(map) => Components::read(kind, map)?.make(kind, now),
        Value::Temporal(value) => {
            let source = Moment::of(value)?;
            require(kind, &source)?;
            Ok(source.into_value(kind))
        }
        _ => Err(wrong_type(
            &format!("{}()", kind.function()),
            "a STRING, a MAP or a date or time",
            input,
        )),
    }
}

/// Returns the instant `now` in `zone`, which is a name or a map with a `timezone` entry.
pub(crate) fn current(kind: Kind, zone: Option<&Value>, now: Timestamp) -> Result<Temporal> {
    let zone = zone.map(|zone| zone.as_map().and_then(|map| map.get("timezone")).unwrap_or(zone));
    let zone = zone.map_or(Ok(Zone::UTC), zone_from)?;
    Ok(Moment::at(now.as_nanosecond(), zone)?.into_value(kind))
}

/// Returns the UTC datetime that is `nanos` nanoseconds after the Unix epoch.
pub(crate) fn from_epoch(nanos: i128) -> Result<Temporal> {
    Ok(Moment::at(nanos, Zone::UTC)?.into_value(Kind::DateTime))
}

/// Implements `date.truncate(unit, value, fields)`, and the same function for the other kinds. A
/// `timezone` in `fields` replaces the zone and keeps the local time.
pub(crate) fn truncate(
    kind: Kind,
    unit: &str,
    value: &Temporal,
    fields: &Map,
    now: Timestamp,
) -> Result<Temporal> {
    let mut moment = Moment::of(value)?;
    require(kind, &moment)?;
    let mut components = Components::read(kind, fields)?;
    if components.base_date.is_some()
        || components.base_time.is_some()
        || components.epoch.is_some()
    {
        return Err(invalid("truncate takes only components and a timezone in its map"));
    }
    let lower = unit.to_ascii_lowercase();
    match (start_of(&lower, moment.days), length_of(&lower)) {
        (Some(days), _) if kind.has_date() => {
            (moment.days, moment.nanos) = (calendar::checked(days.into())?, 0)
        }
        (_, Some(length)) if kind.has_time() => moment.nanos -= moment.nanos % length,
        _ => {
            return Err(invalid(format!("{}.truncate has no unit {}", kind.function(), excerpt(unit))).with_hint(
                "dates take millennium, century, decade, year, weekYear, quarter, month, week or day; \
                 times take day, hour, minute, second, millisecond or microsecond",
            ));
        }
    }
    // Setting a smaller part of a second must not erase the milliseconds or microseconds that the
    // truncation kept.
    if matches!(lower.as_str(), "millisecond" | "microsecond") {
        components.time.millisecond.get_or_insert(moment.nanos / 1_000_000 % 1000);
    }
    if lower == "microsecond" {
        components.time.microsecond.get_or_insert(moment.nanos / 1000 % 1000);
    }
    moment.days = components.date.over(Some(moment.days))?;
    moment.nanos = components.time.over(Some(moment.nanos))?;
    Ok(match components.zone {
        Some(zone) => moment.placed_as(kind, zone, now)?,
        None if kind == Kind::DateTime => moment.placed(moment.zone.clone())?,
        None => moment,
    }
    .into_value(kind))
}

/// Returns the first day of the `unit`, such as the month, that contains the date `days`.
fn start_of(unit: &str, days: i64) -> Option<i64> {
    let (year, month, _) = civil_from_days(days);
    let every = |years: i64| month_start(year - year.rem_euclid(years), 1);
    Some(match unit {
        "millennium" => every(1000),
        "century" => every(100),
        "decade" => every(10),
        "year" => every(1),
        "weekyear" => calendar::week_year_start(calendar::week_of(days).0),
        "quarter" => calendar::quarter_start(year, calendar::quarter_of(month)),
        "month" => month_start(year, month),
        "week" => days - calendar::day_of_week(days) + 1,
        "day" => days,
        _ => return None,
    })
}

fn length_of(unit: &str) -> Option<i64> {
    Some(match unit {
        "day" => DAY,
        "hour" => HOUR,
        "minute" => MINUTE,
        "second" => SECOND,
        "millisecond" => 1_000_000,
        "microsecond" => 1000,
        _ => return None,
    })
}

/// The components from a map, checked against the kind of instant that they are meant to build.
#[derive(Default)]
struct Components {
    date: DateFields,
    time: TimeFields,
    zone: Option<Zone>,
    base_date: Option<Moment>,
    base_time: Option<Moment>,
    epoch: Option<i128>,
}

impl Components {
    fn read(kind: Kind, map: &Map) -> Result<Self> {
        let mut components = Self::default();
        for (key, value) in map {
            let integer = || value.as_int().ok_or_else(|| wrong_type(key, "an INTEGER", value));
            let base = |needed: Kind| {
                let temporal =
                    value.as_temporal().ok_or_else(|| wrong_type(key, "a date or time", value))?;
                let moment = Moment::of(temporal)?;
                require(needed, &moment).map(|()| Some(moment))
            };
            match key.to_ascii_lowercase().as_str() {
                "timezone" if kind.has_zone() => components.zone = Some(zone_from(value)?),
                "date" if kind.has_date() => components.base_date = base(Kind::Date)?,
                "time" if kind.has_time() => components.base_time = base(Kind::LocalTime)?,
                "datetime" => {
                    components.base_date = base(Kind::Date)?;
                    components.base_time = base(Kind::LocalTime)?;
                }
                "epochseconds" if kind == Kind::DateTime => {
                    components.epoch = Some(i128::from(integer()?) * i128::from(SECOND))
                }
                "epochmillis" if kind == Kind::DateTime => {
                    components.epoch = Some(i128::from(integer()?) * 1_000_000)
                }
                name => {
                    let date = components.date.slot(name).filter(|_| kind.has_date());
                    let slot = date.or(components.time.slot(name).filter(|_| kind.has_time()));
                    *slot.ok_or_else(|| unknown_component(kind, key))? = Some(integer()?);
                }
            }
        }
        Ok(components)
    }

    fn make(mut self, kind: Kind, now: Timestamp) -> Result<Temporal> {
        if let Some(instant) = self.epoch {
            let base = Moment::at(instant, self.zone.take().unwrap_or(Zone::UTC))?;
            (self.base_date, self.base_time) = (Some(base.clone()), Some(base));
        }
        if !kind.has_date() && self.base_time.is_none() && self.time.hour.is_none() {
            return Err(invalid("a time needs an hour"));
        }
        let days = if kind.has_date() {
            self.date.over(self.base_date.map(|base| base.days))?
        } else {
            0
        };
        let nanos = self.time.over(self.base_time.as_ref().map(|base| base.nanos))?;
        let local = Moment { kind: Kind::LocalDateTime, days, nanos, zone: Zone::UTC, offset: 0 };
        let moment = match self.base_time.filter(|base| base.kind.has_zone() && kind.has_zone()) {
            None => local.placed_as(kind, self.zone.unwrap_or(Zone::UTC), now)?,
            // A time that already has a zone is converted to the given zone.
            Some(base) if kind == Kind::DateTime => {
                let there = Moment { nanos, ..base }.on(days)?;
                Moment::at(there.instant(), self.zone.unwrap_or(there.zone))?
            }
            Some(Moment { offset, .. }) => {
                let wanted = self.zone.map_or(offset, |zone| zone.offset_at(now.as_nanosecond()));
                Moment::at(Moment { offset, ..local }.instant(), Zone::Fixed(wanted))?
            }
        };
        Ok(moment.into_value(kind))
    }
}

/// Fails unless `source` has what `kind` needs. A kind with a date needs a date, and a kind with
/// only a time needs a time.
fn require(kind: Kind, source: &Moment) -> Result<()> {
    match (kind.has_date(), source.kind) {
        (true, found) if !found.has_date() => {
            Err(invalid(format!("a {} has no date", found.function())))
        }
        (false, Kind::Date) => Err(invalid("a date has no time")),
        _ => Ok(()),
    }
}

fn zone_from(value: &Value) -> Result<Zone> {
    Zone::parse(value.as_str().ok_or_else(|| wrong_type("timezone", "a STRING", value))?)
}

fn unknown_component(kind: Kind, key: &str) -> Error {
    let names = [
        (
            kind.has_date(),
            "year, month, day, week, dayOfWeek, quarter, dayOfQuarter, ordinalDay, date",
        ),
        (kind.has_time(), "hour, minute, second, millisecond, microsecond, nanosecond, time"),
        (kind.has_zone(), "timezone"),
        (kind == Kind::DateTime, "epochSeconds, epochMillis"),
    ];
    let names: Vec<_> = names.into_iter().filter_map(|(has, names)| has.then_some(names)).collect();
    invalid(format!("{}() has no component {}", kind.function(), excerpt(key)))
        .with_hint(format!("it takes {}", names.join(", ")))
}

fn wrong_type(subject: &str, expected: &str, found: &Value) -> Error {
    Error::new(
        ErrorKind::TypeError,
        format!("{subject} takes {expected}, not {}", found.type_name()),
    )
}
