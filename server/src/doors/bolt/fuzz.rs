//! Feeds random conversations to a session, whole or damaged, and checks every reply with `boltr`.
//!
//! `CHRONICLE_FUZZ_SECONDS` sets how long the run lasts, and `CHRONICLE_FUZZ_SEED` sets its first
//! seed.

use std::net::Ipv4Addr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use boltr::message::decode::decode_server_message;
use boltr::message::encode::encode_client_message;
use boltr::message::{ClientMessage, ServerMessage};
use boltr::packstream::encode_value;
use boltr::types::*;
use boltr::version::BOLT_MAGIC;
use bytes::BytesMut;
use chronicle_lang::Database;
use fastrand::Rng;

use super::connection::agree_on_version;
use super::frames::read_message;
use super::request::{Request, count_values};
use super::session::{Peer, Session};
use super::{Limits, Source, Target};

const QUICK_CASES: u64 = 1500;
const MESSAGE_BYTES: usize = 80_000;

const STATEMENTS: &[&str] = &[
    "RETURN $v AS v",
    "UNWIND range(1, 5) AS i RETURN i, $v",
    "RETURN toString($v), $v + $v, $v < $v",
    "RETURN $v + duration('P1M1DT1S'), duration.between($v, datetime())",
    "RETURN $v.year, $v.epochMillis",
    "CREATE p = (a:A {v: $v})<-[:R {v: $v}]-(b) DETACH DELETE a, b RETURN p",
    "MERGE (a:B) SET a.v = $v RETURN a",
    "PROFILE MATCH (n:Missing) RETURN n",
    "UNWIND [1, 0] AS i RETURN 1 / i",
];

fn source() -> Source {
    let timeout = Some(Duration::from_secs(2));
    let limits = Limits { timeout, memory: Some(16 << 20), idle_writer: Duration::MAX };
    let target = Target::Plain(Box::new(Database::in_memory().unwrap()));
    Source::open(target, limits, None, Ipv4Addr::LOCALHOST.into()).unwrap()
}

/// Returns a number of any size, which is often at the edge of a range.
fn integer(random: &mut Rng) -> i64 {
    let edges = [0, -16, 127, 64_800, 1_000_000_000, 86_400_000_000_000, 365_241_780_471, i64::MAX];
    match random.bool() {
        true => {
            (edges[random.usize(..edges.len())] ^ -random.i64(0..2)).wrapping_add(random.i64(-1..2))
        }
        false => random.i64(..) >> random.u32(..64),
    }
}

fn text(random: &mut Rng) -> String {
    let length = [0, 1, 15, 16, 255, 256, 3, 4, 5][random.usize(..9)];
    let length = if random.u8(..) == 0 { 66_000 } else { length };
    (0..length).map(|_| if random.u8(..8) == 0 { random.char(..) } else { 'a' }).collect()
}

/// Returns a value that must come back as it was sent, and the number of values in it.
fn valid(random: &mut Rng, depth: usize) -> (BoltValue, usize) {
    let (seconds, nanoseconds) = (random.i64(-1 << 54..1 << 54), random.i64(0..1_000_000_000));
    let (of_day, tz_offset_seconds) =
        (random.i64(0..86_400_000_000_000), random.i64(-64_800..=64_800));
    let size = [0, 1, 2, 15, 16, 256][random.usize(..if depth == 0 { 6 } else { 3 })];
    match random.u8(..if depth < 4 { 16 } else { 14 }) {
        0 => (BoltValue::Null, 1),
        1 => (random.bool().into(), 1),
        2 | 3 => (integer(random).into(), 1),
        4 => ((random.f64() * 1e9).into(), 1),
        5 => (text(random).into(), 1),
        6 => (BoltValue::Date(BoltDate { days: seconds / 86_400 }), 2),
        7 => (BoltValue::LocalTime(BoltLocalTime { nanoseconds: of_day }), 2),
        8 => (BoltValue::Time(BoltTime { nanoseconds: of_day, tz_offset_seconds }), 3),
        9 => (BoltValue::LocalDateTime(BoltLocalDateTime { seconds, nanoseconds }), 3),
        10 => (BoltValue::DateTime(BoltDateTime { seconds, nanoseconds, tz_offset_seconds }), 4),
        11 => {
            let tz_id = "Australia/Lord_Howe".into();
            (BoltValue::DateTimeZoneId(BoltDateTimeZoneId { seconds, nanoseconds, tz_id }), 4)
        }
        12 => {
            let (months, days) = (integer(random), integer(random));
            (BoltValue::Duration(BoltDuration { months, days, seconds, nanoseconds }), 5)
        }
        13 => (BoltValue::Point2D(BoltPoint2D { srid: 4326, x: random.f64(), y: -89.5 }), 4),
        kind => {
            let (items, counts): (Vec<_>, Vec<_>) =
                (0..size).map(|_| valid(random, depth + 1)).unzip();
            let count = 1 + counts.iter().sum::<usize>();
            let keys = (0..).map(|at: usize| format!("k{at}"));
            match kind {
                14 => (items.into(), count),
                _ => (keys.zip(items).collect::<BoltDict>().into(), count + size),
            }
        }
    }
}

/// Returns a well-formed value whose fields may be out of range.
fn any(random: &mut Rng) -> BoltValue {
    let [seconds, nanoseconds, other] = [(); 3].map(|()| integer(random));
    let [x, y, z] = [(); 3].map(|()| f64::from_bits(random.u64(..)));
    match random.u8(..14) {
        0 => BoltValue::Date(BoltDate { days: other }),
        1 => BoltValue::Time(BoltTime { nanoseconds, tz_offset_seconds: other }),
        2 => BoltValue::LocalDateTime(BoltLocalDateTime { seconds, nanoseconds }),
        3 => BoltValue::DateTime(BoltDateTime { seconds, nanoseconds, tz_offset_seconds: other }),
        4 => {
            let tz_id = if random.bool() { text(random) } else { "Europe/Oslo".into() };
            BoltValue::DateTimeZoneId(BoltDateTimeZoneId { seconds, nanoseconds, tz_id })
        }
        5 => BoltValue::Duration(BoltDuration { months: other, days: other, seconds, nanoseconds }),
        6 => BoltValue::Point3D(BoltPoint3D {
            srid: [4979, 9157, other][random.usize(..3)],
            x,
            y,
            z,
        }),
        7 => text(random).into_bytes().into(),
        8 => (0..random.usize(120..135)).fold(BoltValue::Null, |inner, _| vec![inner].into()),
        _ => valid(random, 1).0,
    }
}

fn dict<const N: usize>(entries: [(&str, BoltValue); N]) -> BoltDict {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

fn run(query: &str, value: BoltValue, extra: BoltDict) -> ClientMessage {
    ClientMessage::Run { query: query.into(), parameters: dict([("v", value)]), extra }
}

fn message(random: &mut Rng) -> ClientMessage {
    let mut extra = dict([("n", [-1, -1, 1, 2][random.usize(..4)].into())]);
    if random.u8(..4) == 0 {
        let keys = ["n", "qid", "tx_timeout", "mode", "db", "imp_user", "address"];
        let values = [any(random), integer(random).into(), 0.into(), "r".into(), "system".into()];
        extra.insert(random.choice(keys).unwrap().into(), random.choice(values).unwrap());
    }
    match random.u8(..24) {
        0..8 => run(STATEMENTS[random.usize(..STATEMENTS.len())], any(random), extra),
        8..13 => ClientMessage::Pull { extra },
        13 => ClientMessage::Discard { extra },
        14 | 15 => ClientMessage::Begin { extra },
        16 => ClientMessage::Commit,
        17 => ClientMessage::Rollback,
        18 => ClientMessage::Route { routing: extra.clone(), bookmarks: Vec::new(), extra },
        19 => {
            let (hello, logon) = (
                ClientMessage::Hello { extra: extra.clone() },
                ClientMessage::Logon { auth: extra },
            );
            let rare = [hello, logon, ClientMessage::Logoff, ClientMessage::Telemetry { api: 1 }];
            random.choice(rare).unwrap()
        }
        _ => ClientMessage::Reset,
    }
}

/// Returns a message, and usually what a driver would send after it, so that a conversation gets far.
fn exchange(random: &mut Rng) -> Vec<ClientMessage> {
    let mut messages = vec![message(random)];
    if matches!(messages[0], ClientMessage::Run { .. }) && random.u8(..4) > 0 {
        messages.push(ClientMessage::pull_all());
    }
    if !matches!(messages[0], ClientMessage::Begin { .. }) && random.u8(..3) > 0 {
        messages.push(ClientMessage::Reset);
    }
    messages
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..=bytes.len());
        let end = random.usize(at..=bytes.len().min(at + 8));
        let with = match random.u8(..5) {
            0 => Vec::new(),
            1 => bytes[at..end].repeat(random.usize(2..200)),
            2 => vec![random.u8(0xB0..=0xDF), 0xFF, 0xFF, 0xFF, 0xFF],
            _ => (at..end).map(|_| random.u8(..)).collect(),
        };
        bytes.splice(at..end, with);
    }
}

/// Returns what a client sends to log on and then say this. `edit` may change each later message.
fn conversation(
    messages: Vec<ClientMessage>,
    random: &mut Rng,
    edit: impl Fn(&mut Vec<u8>, &mut Rng),
) -> Vec<u8> {
    let mut input = [&BOLT_MAGIC[..], &[0, 4, 4, 5], &[0; 12]].concat();
    let greeting =
        [ClientMessage::Hello { extra: dict([]) }, ClientMessage::Logon { auth: dict([]) }];
    for (at, message) in greeting.into_iter().chain(messages).enumerate() {
        let mut encoded = BytesMut::new();
        encode_client_message(&mut encoded, &message);
        let mut bytes = encoded.to_vec();
        if at >= 2 {
            edit(&mut bytes, random);
        }
        for chunk in bytes.chunks([1, 7, 65_535, 65_535][random.usize(..4)]) {
            input.extend((chunk.len() as u16).to_be_bytes().iter().chain(chunk));
        }
        input.extend([0, 0].repeat(random.usize(1..3)));
    }
    input
}

/// Returns the replies, after checking that each request got one and that all are well formed.
fn replies(source: &Source, mut input: &[u8], limit: usize) -> Vec<ServerMessage> {
    let Ok(Some(minor)) = agree_on_version(&mut input, &mut Vec::new()) else { return Vec::new() };
    let peer = Peer { id: 1, minor, address: "here:1".into(), cancel: Default::default() };
    let (mut output, mut requests) = (Vec::new(), 0);
    let mut session = Session::new(source, &mut output, peer);
    while let (false, Ok(message)) = (session.is_closed(), read_message(&mut input, limit)) {
        let request = Request::decode(message);
        requests += usize::from(!matches!(request, Ok(Request::Goodbye)));
        session.answer(request).unwrap();
    }
    drop(session);
    let (mut rest, mut replies) = (&output[..], Vec::new());
    while !rest.is_empty() {
        let bytes = read_message(&mut rest, usize::MAX).unwrap().unwrap();
        match decode_server_message(&bytes) {
            Ok(reply) => replies.push(reply),
            // A statement may wrap a parameter that was already as deep as `boltr` allows.
            Err(error) => assert!(error.to_string().contains("nested deeper"), "{error}"),
        }
    }
    let summaries = replies.iter().filter(|it| !matches!(it, ServerMessage::Record { .. }));
    assert_eq!(summaries.count(), requests);
    replies
}

#[test]
fn a_value_is_counted_and_comes_back_as_it_was_sent() {
    let source = source();
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let ((value, count), mut bytes) = (valid(random, 0), BytesMut::new());
        encode_value(&mut bytes, &value);
        assert_eq!(count_values(&bytes), count, "seed {seed}");
        let messages = vec![run("RETURN $v", value.clone(), dict([])), ClientMessage::pull_all()];
        let replies = replies(&source, &conversation(messages, random, |_, _| ()), usize::MAX);
        assert_eq!(replies[3], ServerMessage::Record { data: vec![value] }, "seed {seed}");
    }
}

#[test]
fn random_conversations_are_answered_or_fail_cleanly() {
    let setting = |name| std::env::var(name).map_or(0, |value| value.parse::<u64>().expect(name));
    let (first, seconds) = (setting("CHRONICLE_FUZZ_SEED"), setting("CHRONICLE_FUZZ_SECONDS"));
    let (source, start, mut cases, mut records) = (source(), Instant::now(), 0, 0);
    while cases < QUICK_CASES || start.elapsed().as_secs() < seconds {
        let random = &mut Rng::with_seed(first + cases);
        let messages = (0..random.usize(1..10)).flat_map(|_| exchange(random)).collect();
        let mut input = conversation(messages, random, |bytes, random| {
            if random.u8(..6) == 0 {
                damage(bytes, random);
            }
        });
        if random.u8(..6) == 0 {
            damage(&mut input, random);
        }
        let replies = catch_unwind(AssertUnwindSafe(|| replies(&source, &input, MESSAGE_BYTES)));
        for reply in replies.unwrap_or_else(|_| panic!("seed {}", first + cases)) {
            records += u64::from(matches!(reply, ServerMessage::Record { .. }));
            // A panic on a statement's thread would reach the client as this.
            assert!(!format!("{reply:?}").contains("panicked"), "seed {}", first + cases);
        }
        cases += 1;
    }
    println!("{cases} conversations, {records} records");
    assert!(records > cases / 4, "only {records} records were sent");
}
