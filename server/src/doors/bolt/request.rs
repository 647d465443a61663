//! Decodes a client's message into a request, within limits on its size.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use boltr::message::ClientMessage;
use boltr::message::decode::decode_client_message;
use boltr::packstream::marker;
use boltr::types::{BoltDict, BoltValue};
use chronicle_engine::{Crs, Point};
use chronicle_lang::{Category, Map, Value, from_counts, quoting};

use super::failure::{self, Failure};

pub const MESSAGE_BYTES: usize = 32 << 20;
/// A value of one byte takes well over a hundred once it is decoded, so their number is limited too.
const MESSAGE_VALUES: usize = 2_000_000;
/// Messages of more bytes than this are decoded one at a time.
const SMALL_BYTES: usize = 16 << 10;

/// The name of the one database.
pub const DATABASE: &str = "neo4j";

pub enum Request {
    /// Only Bolt 5.0 gives its password here.
    Hello {
        agent: String,
        password: String,
        muted: Muted,
    },
    Logon {
        password: String,
    },
    Logoff,
    Goodbye,
    Reset,
    Telemetry,
    /// `address` is the one at which the client has reached the server.
    Route {
        address: Option<String>,
        database: &'static str,
    },
    Begin(Settings),
    Run {
        text: String,
        parameters: Map,
        settings: Settings,
    },
    Pull(Fetch),
    Discard(Fetch),
    Commit,
    Rollback,
}

/// What a client asks of a transaction.
pub struct Settings {
    pub database: &'static str,
    pub read_only: bool,
    /// `Duration::MAX` asks for no limit.
    pub timeout: Option<Duration>,
    pub muted: Muted,
}

/// Says which warnings a client does not want. What a transaction leaves unset is taken from `HELLO`.
#[derive(Clone, Default)]
pub struct Muted {
    all: Option<bool>,
    categories: Option<Vec<Category>>,
}

impl Muted {
    pub fn inherit(&mut self, outer: &Self) {
        self.all = self.all.or(outer.all);
        self.categories = self.categories.take().or_else(|| outer.categories.clone());
    }

    pub fn hides(&self, category: Category) -> bool {
        self.all == Some(true) || self.categories.as_ref().is_some_and(|it| it.contains(&category))
    }
}

pub fn category_name(category: Category) -> &'static str {
    ["UNRECOGNIZED", "PERFORMANCE", "GENERIC"][category as usize]
}

#[derive(Clone, Copy)]
pub struct Fetch {
    /// `None` asks for all the rows.
    pub rows: Option<u64>,
    /// `None` means the result of the latest statement.
    pub result: Option<i64>,
}

impl Request {
    /// Decodes what `frames::read_message` has returned.
    pub fn decode(message: Option<Vec<u8>>) -> Result<Self, Failure> {
        static LARGE: Mutex<()> = Mutex::new(());
        let Some(bytes) = message.filter(|it| count_values(it) <= MESSAGE_VALUES) else {
            let (size, values) = (MESSAGE_BYTES >> 20, MESSAGE_VALUES / 1_000_000);
            return Err(invalid(format!(
                "a message holds at most {size} MiB and {values} million values; send less at once"
            )));
        };
        let _turn = (bytes.len() > SMALL_BYTES)
            .then(|| LARGE.lock().unwrap_or_else(PoisonError::into_inner));
        let message = decode_client_message(&bytes)
            .map_err(|error| Failure::new(failure::INVALID_FORMAT, error.to_string()))?;
        Ok(match message {
            ClientMessage::Hello { extra } => Self::Hello {
                agent: text(&extra, "user_agent").unwrap_or_default().into(),
                password: password(&extra),
                muted: muted(&extra),
            },
            ClientMessage::Logon { auth } => Self::Logon { password: password(&auth) },
            ClientMessage::Logoff => Self::Logoff,
            ClientMessage::Goodbye => Self::Goodbye,
            ClientMessage::Reset => Self::Reset,
            ClientMessage::Telemetry { .. } => Self::Telemetry,
            ClientMessage::Route { routing, extra, .. } => Self::Route {
                address: text(&routing, "address").map(Into::into),
                database: database(&extra)?,
            },
            ClientMessage::Begin { extra } => Self::Begin(settings(&extra)?),
            ClientMessage::Run { query, parameters, extra } => Self::Run {
                text: query,
                settings: settings(&extra)?,
                parameters: parameters.into_iter().map(parameter).collect::<Result<_, _>>()?,
            },
            ClientMessage::Pull { extra } => Self::Pull(fetch(&extra)?),
            ClientMessage::Discard { extra } => Self::Discard(fetch(&extra)?),
            ClientMessage::Commit => Self::Commit,
            ClientMessage::Rollback => Self::Rollback,
        })
    }
}

/// Counts the values in a message without decoding them. Their nesting does not matter, because a
/// list, a map or a structure is only a header before its items.
pub fn count_values(mut bytes: &[u8]) -> usize {
    let mut count = 0;
    while let Some((&first, rest)) = bytes.split_first() {
        let sized = |width: usize| {
            let digits = rest.iter().take(width);
            digits.fold(0_usize, |size, it| size << 8 | usize::from(*it)).saturating_add(width)
        };
        let length = match first {
            0x80..=0x8F => usize::from(first & 0x0F),
            0xB0..=0xBF => 1,
            marker::FLOAT_64 => 8,
            marker::INT_8..=marker::INT_64 => 1 << (first & 3),
            marker::LIST_8..=marker::LIST_32 | marker::DICT_8..=marker::DICT_32 => 1 << (first & 3),
            marker::BYTES_8..=marker::BYTES_32 | marker::STRING_8..=marker::STRING_32 => {
                sized(1 << (first & 3))
            }
            _ => 0,
        };
        (bytes, count) = (rest.get(length..).unwrap_or_default(), count + 1);
    }
    count
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure::new(failure::INVALID, message)
}

fn text<'d>(fields: &'d BoltDict, name: &str) -> Option<&'d str> {
    fields.get(name)?.as_str()
}

fn integer(fields: &BoltDict, name: &str) -> Option<i64> {
    fields.get(name)?.as_int()
}

fn password(fields: &BoltDict) -> String {
    text(fields, "credentials").unwrap_or_default().into()
}

fn muted(fields: &BoltDict) -> Muted {
    let categories = match fields.get("notifications_disabled_categories") {
        Some(BoltValue::List(names)) => {
            let known = [Category::Unrecognized, Category::Performance, Category::Generic];
            Some(
                known.into_iter().filter(|it| names.contains(&category_name(*it).into())).collect(),
            )
        }
        _ => None,
    };
    let all = text(fields, "notifications_minimum_severity").map(|level| level == "OFF");
    Muted { all, categories }
}

/// Any other name is refused, because a client would take it for a separate database. Tools ask
/// `system` about the server.
fn database(fields: &BoltDict) -> Result<&'static str, Failure> {
    if text(fields, "imp_user").is_some_and(|user| !user.is_empty()) {
        return Err(Failure::new(failure::FORBIDDEN, "there are no users to impersonate"));
    }
    let name = text(fields, "db").filter(|name| !name.is_empty()).unwrap_or(DATABASE);
    [DATABASE, "system"].into_iter().find(|it| it.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let name = quoting::code(name, 80);
        let why = format!("there is no database {name}; this server has only `{DATABASE}`");
        Failure::new(failure::NO_SUCH_DATABASE, why)
    })
}

fn settings(fields: &BoltDict) -> Result<Settings, Failure> {
    let timeout = match integer(fields, "tx_timeout") {
        None => None,
        Some(0) => Some(Duration::MAX),
        Some(millis @ 1..) => Some(Duration::from_millis(millis.unsigned_abs())),
        Some(_) => return Err(invalid("a transaction's timeout cannot be negative")),
    };
    Ok(Settings {
        database: database(fields)?,
        read_only: text(fields, "mode") == Some("r"),
        timeout,
        muted: muted(fields),
    })
}

fn fetch(fields: &BoltDict) -> Result<Fetch, Failure> {
    let rows = match integer(fields, "n") {
        Some(-1) => None,
        Some(count @ 1..) => Some(count.unsigned_abs()),
        _ => return Err(invalid("`n` must be a positive number of rows, or -1 for all")),
    };
    Ok(Fetch { rows, result: integer(fields, "qid").filter(|id| *id != -1) })
}

fn parameter((name, given): (String, BoltValue)) -> Result<(std::sync::Arc<str>, Value), Failure> {
    let value = value(given).map_err(|Failure { code, message }| {
        Failure::new(code, format!("in the parameter {}: {message}", quoting::code(&name, 80)))
    })?;
    Ok((name.into(), value))
}

fn value(given: BoltValue) -> Result<Value, Failure> {
    let nanos = |seconds: i64, nanos: i64| i128::from(seconds) * 1_000_000_000 + i128::from(nanos);
    let temporal = match given {
        BoltValue::Null => return Ok(Value::Null),
        BoltValue::Boolean(value) => return Ok(value.into()),
        BoltValue::Integer(value) => return Ok(value.into()),
        BoltValue::Float(value) => return Ok(value.into()),
        BoltValue::String(text) => return Ok(text.into()),
        BoltValue::List(items) => return items.into_iter().map(value).collect(),
        BoltValue::Dict(entries) => {
            let entries = entries.into_iter().map(|(key, item)| Ok((key.into(), value(item)?)));
            return entries.collect::<Result<Map, _>>().map(Value::from);
        }
        BoltValue::Point2D(it) => return point(it.srid, &[it.x, it.y]),
        BoltValue::Point3D(it) => return point(it.srid, &[it.x, it.y, it.z]),
        BoltValue::Bytes(_) => {
            let why = "byte arrays are not supported; send the bytes as text, such as Base64";
            return Err(Failure::new(failure::TYPE_ERROR, why));
        }
        BoltValue::Node(_)
        | BoltValue::Relationship(_)
        | BoltValue::UnboundRelationship(_)
        | BoltValue::Path(_) => {
            let why = "a node, a relationship or a path cannot be sent; send its element id";
            return Err(Failure::new(failure::TYPE_ERROR, why));
        }
        BoltValue::Date(it) => from_counts::date(it.days),
        BoltValue::LocalTime(it) => from_counts::time(it.nanoseconds, None),
        BoltValue::Time(it) => from_counts::time(it.nanoseconds, Some(it.tz_offset_seconds)),
        BoltValue::LocalDateTime(it) => {
            from_counts::local_datetime(nanos(it.seconds, it.nanoseconds))
        }
        BoltValue::DateTime(it) => from_counts::datetime_with_offset(
            nanos(it.seconds, it.nanoseconds),
            it.tz_offset_seconds,
        ),
        BoltValue::DateTimeZoneId(it) => {
            from_counts::datetime_in_zone(nanos(it.seconds, it.nanoseconds), &it.tz_id)
        }
        BoltValue::Duration(it) => {
            from_counts::duration(it.months, it.days, nanos(it.seconds, it.nanoseconds))
        }
    };
    Ok(temporal?.into())
}

fn point(srid: i64, coordinates: &[f64]) -> Result<Value, Failure> {
    let point = Crs::from_srid(srid).and_then(|crs| Point::new(crs, coordinates));
    point.map(Value::from).ok_or_else(|| {
        let why = format!("no point has the SRID {srid} and the coordinates {coordinates:?}");
        Failure::new(failure::ARGUMENT_ERROR, why)
    })
}
