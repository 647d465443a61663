//! Parses instants from ISO 8601 text, in its calendar, week, quarter and ordinal forms. A space
//! may stand for the `T` before the time, as it does in SQL.

use jiff::Timestamp;

use super::fields::{DateFields, TimeFields};
use super::zone::{Zone, parse_offset};
use super::{Kind, Moment, excerpt, invalid};
use crate::{Result, Temporal};

pub(super) fn parse(kind: Kind, text: &str, now: Timestamp) -> Result<Temporal> {
    let parts = Parts::read(kind, text).ok_or_else(|| {
        let example = match kind {
            Kind::Date if Parts::read(Kind::DateTime, text).is_some() => {
                "date(datetime(text)) for the date of a datetime"
            }
            Kind::Date => "'2015-07-21'",
            Kind::LocalTime => "'21:40:32.142'",
            Kind::Time => "'21:40:32+01:00'",
            Kind::LocalDateTime => "'2015-07-21T21:40:32'",
            Kind::DateTime => "'2015-07-21T21:40:32Z' or '2015-07-21T21:40[Europe/Stockholm]'",
        };
        invalid(format!("{} is not a {}", excerpt(text), kind.function()))
            .with_hint(format!("write {example}"))
    })?;
    let days = if kind.has_date() { parts.date.over(None)? } else { 0 };
    let local = Moment {
        kind: Kind::LocalDateTime,
        days,
        nanos: parts.time.over(None)?,
        zone: Zone::UTC,
        offset: 0,
    };
    let moment = match (parts.offset, parts.zone.map(Zone::parse).transpose()?) {
        (None, zone) => local.placed_as(kind, zone.unwrap_or(Zone::UTC), now)?,
        (Some(offset), Some(zone)) if kind.has_date() => {
            let moment = Moment::at(Moment { offset, ..local }.instant(), zone)?;
            if moment.offset != offset {
                return Err(invalid(format!(
                    "the offset and the time zone of {} disagree",
                    excerpt(text)
                )));
            }
            moment
        }
        (Some(offset), _) => Moment { offset, ..local },
    };
    Ok(moment.into_value(kind))
}

#[derive(Default)]
struct Parts<'t> {
    date: DateFields,
    time: TimeFields,
    offset: Option<i32>,
    zone: Option<&'t str>,
}

impl<'t> Parts<'t> {
    fn read(kind: Kind, mut text: &'t str) -> Option<Self> {
        let mut parts = Self::default();
        if kind.has_zone()
            && let Some(open) = text.strip_suffix(']')
        {
            let (rest, zone) = open.split_once('[')?;
            (text, parts.zone) = (rest, Some(zone));
        }
        let mut time = match text.split_once(['T', 't', ' ']) {
            Some(("", time)) if !kind.has_date() => time,
            _ if !kind.has_date() => text,
            Some((day, time)) if kind.has_time() => {
                parts.date = date(day)?;
                time
            }
            _ => return Some(Self { date: date(text)?, ..parts }),
        };
        if let Some(at) = time.find(['Z', 'z', '+', '-']).filter(|_| kind.has_zone()) {
            (time, parts.offset) = (&time[..at], Some(parse_offset(&time[at..])?));
        }
        if let Some((whole, fraction)) = time.split_once(['.', ',']) {
            parts.time.nanosecond =
                Some(number(fraction, 1, 9)? * 10_i64.pow(9 - fraction.len() as u32));
            time = whole;
        }
        [parts.time.hour, parts.time.minute, parts.time.second] = clock(time)?;
        Some(parts)
    }
}

fn date(text: &str) -> Option<DateFields> {
    // A signed year has any number of digits, so a dash must end it.
    let (year, rest) = match text.strip_prefix(['+', '-']) {
        Some(unsigned) => {
            let (digits, rest) = unsigned.split_at(unsigned.find('-').unwrap_or(unsigned.len()));
            (number(digits, 1, 9)? * if text.starts_with('-') { -1 } else { 1 }, rest)
        }
        None => (number(text.get(..4)?, 4, 4)?, &text[4..]),
    };
    let mut fields = DateFields { year: Some(year), ..DateFields::default() };
    if rest.is_empty() {
        return Some(fields);
    }
    let (dashed, rest) = rest.strip_prefix('-').map_or((false, rest), |rest| (true, rest));
    // This reads a larger unit and an optional smaller one, such as a month and a day. They have at
    // most `first` and `second` digits.
    let pair = |text: &str, first: usize, second: usize| {
        let (larger, smaller) = match text.split_once('-') {
            Some((larger, smaller)) => (larger, Some(smaller)),
            None if dashed => (text, None),
            None => {
                text.split_at_checked(first).map(|(a, b)| (a, Some(b).filter(|b| !b.is_empty())))?
            }
        };
        let smaller = match smaller {
            Some(digits) => Some(number(digits, if dashed { 1 } else { second }, second)?),
            None => None,
        };
        Some((Some(number(larger, 1, first)?), smaller))
    };
    if let Some(rest) = rest.strip_prefix('W') {
        (fields.week, fields.day_of_week) = pair(rest, 2, 1)?;
    } else if let Some(rest) = rest.strip_prefix('Q') {
        (fields.quarter, fields.day_of_quarter) = pair(rest, 1, 2)?;
    } else if let Some(day) = number(rest, 3, 3) {
        fields.ordinal_day = Some(day);
    } else {
        (fields.month, fields.day) = pair(rest, 2, 2)?;
    }
    Some(fields)
}

/// Parses `HH`, `HHMM` or `HHMMSS`, with or without colons.
pub(super) fn clock(text: &str) -> Option<[Option<i64>; 3]> {
    let mut parts = [None; 3];
    if text.contains(':') || text.len() < 2 {
        for (index, digits) in text.split(':').enumerate() {
            *parts.get_mut(index)? = Some(number(digits, 1, 2)?);
        }
    } else {
        for at in (0..text.len()).step_by(2) {
            *parts.get_mut(at / 2)? = Some(number(text.get(at..at + 2)?, 2, 2)?);
        }
    }
    Some(parts)
}

/// Parses a text that consists only of digits, of which there must be from `fewest` to `most`.
pub(super) fn number(text: &str, fewest: usize, most: usize) -> Option<i64> {
    let fits =
        (fewest..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| fits)
}
