//! Defines the procedure and the functions `time.*`, which read and write times as people do, in
//! the local time zone.
//!
//! `time_words` finds the words about time in a sentence, `dates` joins them into dates, and
//! `periods` works out the period that they name. Cypher's own dates and times are in `temporal`.
//!
//! May use: `text`, `arguments`.

mod dates;
mod periods;
mod time_words;

use crate::{Result, Temporal, Value};
use jiff::{Timestamp, ZonedDateTime};

use super::ProcedureRows;
use super::arguments::{invalid, string};
use crate::budget::Meter;
use crate::host::{Context, FunctionDefinition, ProcedureDefinition};
#[doc(hidden)]
pub use crate::temporal::local::{in_zone, now, zone};

/// Only this much of a request is read. A time phrase comes near the start, and the other words are
/// needed only for their first keywords.
const MAX_SENTENCE_BYTES: usize = 4096;

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[(
    "time.period(text :: STRING, now :: ZONED DATETIME = null) :: (start, end, latest, rest)",
    "One row: the past period that the text names, or nulls; whether it means the latest work; \
     and its other words",
    period,
)];

pub(super) const FUNCTIONS: &[FunctionDefinition] = &[
    // Formats a datetime as RFC 3339 in local time, with its offset.
    ("time.local(moment :: ZONED DATETIME) :: STRING", |_, arguments| {
        Ok(local(zoned(&arguments[0])?.timestamp()).into())
    }),
    // Formats a datetime in local time with a `strftime` format.
    ("time.format(moment :: ZONED DATETIME, format :: STRING) :: STRING", |meter, arguments| {
        let format = string(&arguments[1]);
        // A directive can be padded to 255 characters.
        meter.require_room(format.len() + format.matches('%').count() * 255)?;
        let text = jiff::fmt::strtime::format(format, &zoned(&arguments[0])?);
        Ok(text.map_err(|error| invalid(error.to_string()))?.into())
    }),
    // Formats a local time as in `Tue 04 Aug 14:02`, or as in `Mon 08 May 2023 13:56` if it is not
    // in the current year.
    ("time.stamp(moment :: ZONED DATETIME) :: STRING", |_, arguments| {
        Ok(stamp(&zoned(&arguments[0])?, now().year()).into())
    }),
    // Formats two local times as in `Mon 02 Mar 09:00-09:45`. It shows the year if that is not the
    // current one.
    ("time.span(start :: ZONED DATETIME, end :: ZONED DATETIME) :: STRING", |_, arguments| {
        let (start, end) = (zoned(&arguments[0])?, zoned(&arguments[1])?);
        Ok(span(&start, &end, now().year()).into())
    }),
    // Formats a rounded length of time, as in `1h 20m`.
    ("time.length(seconds :: FLOAT) :: STRING", |_, arguments| {
        Ok(arguments[0].as_float().map(length).into())
    }),
];

/// Converts a timestamp to a datetime value with millisecond precision.
pub fn value(moment: Timestamp) -> Value {
    Temporal::from_epoch_millis(moment.as_millisecond()).into()
}

/// Converts a datetime value to a timestamp. Returns `None` for any other value, and for one
/// outside the years ±9999.
pub fn timestamp(value: &Value) -> Option<Timestamp> {
    Timestamp::from_millisecond(value.as_temporal()?.epoch_millis()?).ok()
}

fn zoned(value: &Value) -> Result<ZonedDateTime> {
    let moment =
        timestamp(value).ok_or_else(|| invalid("expected a datetime in the years ±9999"))?;
    Ok(moment.to_zoned_datetime(zone()))
}

/// Formats a timestamp as RFC 3339 in local time.
pub fn local(moment: Timestamp) -> String {
    moment.to_zoned_datetime(zone()).strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
}

fn stamp(moment: &ZonedDateTime, this_year: i16) -> String {
    let format = if moment.year() == this_year { "%a %d %b %H:%M" } else { "%a %d %b %Y %H:%M" };
    moment.strftime(format).to_string()
}

/// Formats a span of time. It names the day only once if both ends are on the same day, and shows
/// the UTC offsets if they differ.
fn span(start: &ZonedDateTime, end: &ZonedDateTime, this_year: i16) -> String {
    let [from, to] = [start, end].map(|moment| stamp(moment, this_year));
    match (start.offset() == end.offset(), start.date() == end.date()) {
        (true, true) => format!("{from}-{}", end.strftime("%H:%M")),
        (true, false) => format!("{from} to {to}"),
        (false, _) => {
            format!("{from} (UTC{}) to {to} (UTC{})", start.strftime("%:z"), end.strftime("%:z"))
        }
    }
}

/// Formats a rounded length of time, such as `45s`, `20m`, `1h 20m` or `130h`.
pub fn length(seconds: f64) -> String {
    let minutes = (seconds / 60.0).round() as u64;
    match (minutes / 60, minutes % 60) {
        _ if seconds < 59.5 => format!("{}s", seconds.round() as u64),
        (0, minutes) => format!("{minutes}m"),
        (hours, 0) | (hours @ 24.., _) => format!("{hours}h"),
        (hours, minutes) => format!("{hours}h {minutes}m"),
    }
}

fn period(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let now = if arguments[1].is_null() { now() } else { zoned(&arguments[1])? };
    let text = string(&arguments[0]);
    let sentence = &text[..text.floor_char_boundary(MAX_SENTENCE_BYTES)];
    let reading = periods::read(sentence, &now, context.meter)?;
    let (start, end) =
        reading.period.map(|period| (value(period.start), value(period.end))).unzip();
    context.meter.rows([vec![start.into(), end.into(), reading.latest.into(), reading.rest.into()]])
}

/// Selects the start or the end of a period such as "yesterday".
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Start,
    End,
}

/// Parses a moment that is written in RFC 3339, as a local time, or in words such as "2h ago". For
/// a period, `bound` selects which end to return. Returns `None` unless every word is understood.
pub fn moment(text: &str, bound: Bound, now: &ZonedDateTime) -> Option<Timestamp> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("now") {
        return Some(now.timestamp());
    } else if text.len() > MAX_SENTENCE_BYTES {
        return None;
    }
    let on_local_clock = || {
        let clock = text.parse().ok().filter(|_| text.contains(':'))?;
        now.time_zone().to_timestamp(clock).ok()
    };
    let in_words = |text: &str| {
        let reading = Meter::unlimited(|meter| periods::read(text, now, meter)).ok()?;
        let mut others = reading.rest.split(|c: char| !c.is_alphanumeric());
        let period =
            reading.period.filter(|_| others.all(|word| matches!(word, "" | "the" | "this")))?;
        Some(reading.moment.unwrap_or(if bound == Bound::Start {
            period.start
        } else {
            period.end
        }))
    };
    let whole_day = || {
        let day: jiff::civil::Date = text.parse().ok()?;
        let day = if bound == Bound::Start { day } else { day.tomorrow().ok()? };
        Some(day.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    let exact = text.parse().ok().or_else(on_local_clock).or_else(whole_day);
    let spelled = || {
        [text.into(), format!("{text} ago"), format!("at {text}"), format!("in {text}")].into_iter()
    };
    exact.or_else(|| spelled().find_map(|text: String| in_words(&text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moment_may_be_written_many_ways() {
        let now = "2026-08-14T17:10[America/Los_Angeles]".parse().unwrap();
        let read = |text, bound| moment(text, bound, &now).map(|moment| moment.to_string());
        for text in
            ["2h ago", "2h", "120 minutes ago", "15:10", "2026-08-14 15:10", "2026-08-14T22:10:00Z"]
        {
            assert_eq!(read(text, Bound::Start).as_deref(), Some("2026-08-14T22:10:00Z"), "{text}");
        }
        for text in ["yesterday", "2026-08-13"] {
            assert_eq!(read(text, Bound::Start).unwrap(), "2026-08-13T07:00:00Z");
            assert_eq!(read(text, Bound::End).unwrap(), "2026-08-14T07:00:00Z");
        }
        assert_eq!(read(" Now", Bound::End).unwrap(), "2026-08-15T00:10:00Z");
        for text in ["", "soon", "03/04/2026", "yesterday or so"] {
            assert_eq!(read(text, Bound::Start), None, "{text}");
        }
    }

    #[test]
    fn a_date_outside_this_year_carries_its_year() {
        let at = |text: &str| format!("{text}[UTC]").parse::<ZonedDateTime>().unwrap();
        let (old, new) = (at("2023-05-08T13:56"), at("2026-08-04T14:02"));
        assert_eq!(stamp(&new, 2026), "Tue 04 Aug 14:02");
        assert_eq!(span(&old, &at("2023-05-08T14:10"), 2026), "Mon 08 May 2023 13:56-14:10");
        assert_eq!(span(&old, &new, 2026), "Mon 08 May 2023 13:56 to Tue 04 Aug 14:02");
    }

    #[test]
    fn lengths_are_round() {
        let lengths = [0.0, 44.6, 59.9, 1190.0, 3599.0, 4800.0, 468_100.0].map(length);
        assert_eq!(lengths, ["0s", "45s", "1m", "20m", "1h", "1h 20m", "130h"]);
    }
}
