//! Defines the functions `apoc.date.*` and `apoc.temporal.format`. The default time zone is UTC.

use jiff::Timestamp;

use super::java_time;
use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{invalid, string};
use crate::temporal::{self, Kind};
use crate::{Error, ErrorKind, Map, Result, Temporal, Value};

pub const FUNCTIONS: &[FunctionDefinition] = &[
    (
        "apoc.date.format(time :: INTEGER, unit :: STRING = 'ms', \
         format :: STRING NOT NULL = 'yyyy-MM-dd HH:mm:ss', timezone :: STRING = '') :: STRING",
        |meter, arguments| {
            let utc = Temporal::from_epoch_millis(millis(arguments)?);
            let time = datetime(Map::from([("datetime".into(), utc.into())]), &arguments[3])?;
            Ok(java_time::format(meter, &time, string(&arguments[2]))?.into())
        },
    ),
    (
        "apoc.date.parse(time :: STRING, unit :: STRING = 'ms', \
         format :: STRING NOT NULL = 'yyyy-MM-dd HH:mm:ss', timezone :: STRING = '') :: INTEGER",
        |meter, arguments| {
            let unit = unit(&arguments[1])?;
            let time = parse(meter, &arguments[0], &arguments[2], &arguments[3])?;
            let millis = time.map(|time| time.epoch_millis().ok_or_else(too_far)).transpose()?;
            Ok(millis.map(|millis| millis / unit).into())
        },
    ),
    (
        "apoc.date.convertFormat(time :: STRING, from :: STRING NOT NULL, \
         to :: STRING NOT NULL = 'yyyy-MM-dd') :: STRING",
        |meter, arguments| {
            let time = parse(meter, &arguments[0], &arguments[1], &Value::Null)?;
            let text = time.map(|time| java_time::format(meter, &time, string(&arguments[2])));
            Ok(text.transpose()?.into())
        },
    ),
    (
        "apoc.date.convert(time :: INTEGER, unit :: STRING, toUnit :: STRING) :: INTEGER",
        |_, arguments| Ok((millis(arguments)? / unit(&arguments[2])?).into()),
    ),
    (
        "apoc.date.toISO8601(time :: INTEGER, unit :: STRING = 'ms') :: STRING",
        |meter, arguments| {
            let time = Temporal::from_epoch_millis(millis(arguments)?);
            Ok(java_time::format(meter, &time, "yyyy-MM-dd'T'HH:mm:ss.SSSX")?.into())
        },
    ),
    ("apoc.date.fromISO8601(time :: STRING) :: INTEGER", |_, arguments| {
        let time = temporal::parse("datetime", string(&arguments[0]))?;
        Ok(time.epoch_millis().ok_or_else(too_far)?.into())
    }),
    (
        "apoc.temporal.format(time :: ANY, format :: STRING NOT NULL = 'yyyy-MM-dd') :: STRING",
        |meter, arguments| match arguments[0].as_temporal() {
            None | Some(Temporal::Duration(_)) => {
                let message =
                    format!("expected a date or a time, not {}", arguments[0].type_name());
                Err(Error::new(ErrorKind::TypeError, message))
            }
            Some(time) => Ok(java_time::format(meter, time, string(&arguments[1]))?.into()),
        },
    ),
];

/// Returns the milliseconds in a unit.
fn unit(name: &Value) -> Result<i64> {
    Ok(match name.as_str().unwrap_or("ms").to_ascii_lowercase().as_str() {
        "ms" | "milli" | "millis" | "milliseconds" => 1,
        "s" | "second" | "seconds" => 1000,
        "m" | "minute" | "minutes" => 60_000,
        "h" | "hour" | "hours" => 3_600_000,
        "d" | "day" | "days" => 86_400_000,
        _ => return Err(invalid("the unit must be 'ms', 's', 'm', 'h' or 'd'")),
    })
}

/// Reads the first two arguments, which are a number and its unit.
fn millis(arguments: &[Value]) -> Result<i64> {
    arguments[0].as_int().unwrap_or(0).checked_mul(unit(&arguments[1])?).ok_or_else(too_far)
}

fn too_far() -> Error {
    Error::new(ErrorKind::ArithmeticError, "the time is too far from 1970 to count in milliseconds")
}

/// Makes a datetime, which is in `zone` unless its components name one.
fn datetime(mut parts: Map, zone: &Value) -> Result<Temporal> {
    let zone = zone.as_str().filter(|zone| !zone.is_empty()).map_or("Z", java_time::zone);
    parts.entry("timezone".into()).or_insert_with(|| zone.into());
    temporal::construct(Kind::DateTime, &parts.into(), Timestamp::UNIX_EPOCH)
}

/// Returns `None` for a blank text.
fn parse(meter: &Meter, text: &Value, pattern: &Value, zone: &Value) -> Result<Option<Temporal>> {
    let text = Some(string(text).trim()).filter(|text| !text.is_empty());
    text.map(|text| datetime(java_time::parse(meter, text, string(pattern))?, zone)).transpose()
}
