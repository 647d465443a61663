//! Defines the temporal functions, which are thin wrappers around [`crate::temporal`].

use jiff::Timestamp;

use super::argument_error;
use super::registry::{Args, Definition, define};
use crate::temporal::{self, Kind, Unit, duration};
use crate::{Map, Result, Temporal, Value};

/// Defines the functions for one kind of instant. They are its constructor, `truncate`, and the
/// clocks `statement`, `transaction` and `realtime`.
macro_rules! instant {
    ($name:literal, $type:literal, $kind:expr) => {
        &[
            define(
                concat!($name, "(input :: ANY = null) :: ", $type),
                concat!("The current ", $name, ", or one from text, a map or another instant."),
                |args, env| match args.first() {
                    Some(input) => temporal::construct($kind, input, env.now).map(Value::from),
                    None => temporal::current($kind, None, env.now).map(Value::from),
                },
            ),
            instant!($name, $type, $kind, "statement", "when the statement began", |env| env.now),
            instant!($name, $type, $kind, "transaction", "when the statement began", |env| env.now),
            instant!(
                $name,
                $type,
                $kind,
                "realtime",
                "at this very moment",
                |_env| Timestamp::now()
            )
            .volatile(),
            define(
                concat!(
                    $name,
                    ".truncate(unit :: STRING, input :: ANY = null, components :: MAP = {}) :: ",
                    $type
                ),
                "The start of the unit that holds the input, with the components then set.",
                |args, env| truncate($kind, args, env.now),
            ),
        ]
    };
    ($name:literal, $type:literal, $kind:expr, $clock:literal, $when:literal, |$env:ident| $now:expr) => {
        define(
            concat!($name, ".", $clock, "(timezone :: STRING | MAP = 'Z') :: ", $type),
            concat!("The ", $name, " ", $when, "."),
            |args, $env| temporal::current($kind, args.first(), $now).map(Value::from),
        )
    };
}

pub(super) const ALL: &[&[Definition]] = &[
    instant!("date", "DATE", Kind::Date),
    instant!("localtime", "LOCAL TIME", Kind::LocalTime),
    instant!("time", "ZONED TIME", Kind::Time),
    instant!("localdatetime", "LOCAL DATETIME", Kind::LocalDateTime),
    instant!("datetime", "ZONED DATETIME", Kind::DateTime),
    OTHERS,
];

const OTHERS: &[Definition] = &[
    define(
        "timestamp() :: INTEGER",
        "When the statement began, in milliseconds since 1970.",
        |_, env| Ok(env.now.as_millisecond().into()),
    ),
    define(
        "datetime.fromEpoch(seconds :: INTEGER, nanoseconds :: INTEGER) :: ZONED DATETIME",
        "The UTC datetime so long after the start of 1970.",
        |args, _| {
            let [seconds, nanos] = [0, 1].map(|index| i128::from(args.int(index).unwrap_or(0)));
            if !(0..1_000_000_000).contains(&nanos) {
                return Err(argument_error("nanoseconds must be from 0 to 999999999"));
            }
            temporal::from_epoch(seconds * 1_000_000_000 + nanos).map(Value::from)
        },
    ),
    define(
        "datetime.fromEpochMillis(milliseconds :: INTEGER) :: ZONED DATETIME",
        "The UTC datetime so long after the start of 1970.",
        |args, _| {
            temporal::from_epoch(i128::from(args.int(0).unwrap_or(0)) * 1_000_000).map(Value::from)
        },
    ),
    define(
        "duration(input :: STRING | MAP | DURATION) :: DURATION",
        "A duration from text or a map.",
        |args, _| {
            let made = match &args[0] {
                Value::Str(text) => duration::parse(text)?,
                Value::Map(map) => duration::from_map(map)?,
                same => return Ok(same.clone()),
            };
            Ok(Temporal::Duration(made).into())
        },
    ),
    define(
        "duration.between(from :: ANY, to :: ANY) :: DURATION",
        "The difference in months, days and seconds.",
        |args, _| between(args, Unit::Mixed),
    ),
    define(
        "duration.inMonths(from :: ANY, to :: ANY) :: DURATION",
        "The difference in whole months.",
        |args, _| between(args, Unit::Months),
    ),
    define(
        "duration.inDays(from :: ANY, to :: ANY) :: DURATION",
        "The difference in whole days.",
        |args, _| between(args, Unit::Days),
    ),
    define(
        "duration.inSeconds(from :: ANY, to :: ANY) :: DURATION",
        "The difference in seconds.",
        |args, _| between(args, Unit::Seconds),
    ),
];

fn between(args: Args, unit: Unit) -> Result<Value> {
    Ok(Temporal::Duration(temporal::between(args.temporal(0)?, args.temporal(1)?, unit)?).into())
}

fn truncate(kind: Kind, args: Args, now: Timestamp) -> Result<Value> {
    let input =
        if args.len() > 1 { args.temporal(1)? } else { &temporal::current(kind, None, now)? };
    let unit = args.text(0).unwrap_or_default();
    temporal::truncate(kind, unit, input, args.map(2).unwrap_or(&Map::new()), now).map(Value::from)
}
