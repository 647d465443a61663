//! Checks properties that must hold for all values, using seeded random values and extreme ones.

use chronicle_engine::{Crs, Duration, Point, days_from_civil};
use chronicle_grammar::ast::ArithmeticOp::*;
use fastrand::Rng;

use crate::functions::{Env, all, find, operators};
use crate::{Edge, ErrorKind, NodeId, Path, Result, Temporal, Value};

const ENV: Env = Env { now: jiff::Timestamp::UNIX_EPOCH, max_bytes: 1 << 20 };

fn call(name: &str, args: &[Value]) -> Result<Value> {
    find(name).unwrap().call(args, &ENV)
}

fn extremes() -> Vec<Value> {
    let edge = Edge { id: 1, kind: chronicle_engine::Name(0), from: NodeId(1), to: NodeId(2) };
    let mut values = vec![Value::Null, true.into(), NodeId(1).into(), edge.into()];
    values.push(Path { start: NodeId(1), edges: vec![edge] }.into());
    values.extend([0, 1, -1, 12, 999_999_999, i64::MAX, i64::MIN].map(Value::Int));
    values.extend([0.0, -0.5, 5e-324, 1e300, f64::NAN, f64::INFINITY].map(Value::Float));
    let texts =
        ["", "é😀", "1", "week", "millennium", "millisecond", "HALF_EVEN", "Asia/Tokyo", "-18"];
    values.extend(texts.map(Value::from));
    for (kind, text) in [
        ("date", "-999999999-01-01"),
        ("localdatetime", "+999999999-12-31T23:59:59.999999999"),
        ("datetime", "+999999999-12-31T23:59-18:00"),
        ("datetime", "-999999999-01-01T00[Europe/Berlin]"),
        ("time", "00+18"),
        ("localtime", "23:59"),
    ] {
        values.push(call(kind, &[text.into()]).unwrap());
    }
    for size in [1, i64::MAX, i64::MIN] {
        values.push(
            Temporal::Duration(Duration { months: size, days: size, seconds: size, nanos: 1 })
                .into(),
        );
        values.push(Temporal::Duration(Duration { seconds: size, ..Duration::default() }).into());
    }
    for (crs, x) in [(Crs::Cartesian, f64::MAX), (Crs::Cartesian, f64::MIN), (Crs::Wgs84, 180.0)] {
        values.push(Point::new(crs, &[x, 90.0]).unwrap().into());
    }
    values.extend([Value::from(vec![]), values.clone().into()]);
    values
}

#[test]
fn no_arguments_make_a_function_panic_or_break_its_signature() {
    let keys = "year month day week dayOfWeek quarter dayOfQuarter ordinalDay hour nanosecond timezone \
                date time datetime epochSeconds epochMillis years weeks nanoseconds x y crs";
    let (keys, values) = (keys.split(' ').collect::<Vec<_>>(), extremes());
    let mut rng = Rng::with_seed(1);
    for function in all() {
        for _ in 0..1500 {
            let mut any =
                || match rng.usize(..8) {
                    size @ 0..3 => Value::map((0..size).map(|_| {
                        (*rng.choice(&keys).unwrap(), rng.choice(&values).unwrap().clone())
                    })),
                    _ => rng.choice(&values).unwrap().clone(),
                };
            let args: Vec<_> = (0..4)
                .map(|at| {
                    std::iter::repeat_with(&mut any)
                        .find(|arg| function.param(at).admits(arg))
                        .unwrap()
                })
                .collect();
            for count in (0..=4).filter(|count| function.accepts(*count)) {
                if let Ok(result) = function.call(&args[..count], &ENV) {
                    assert!(function.returns.admits(&result), "{}{args:?}", function.name);
                }
            }
        }
    }
}

#[test]
fn sums_and_products_do_not_depend_on_order() {
    let joins = |value: &Value| matches!(value, Value::Str(_) | Value::List(_));
    for (a, b) in extremes().iter().flat_map(|a| extremes().into_iter().map(move |b| (a, b))) {
        for op in [Add, Subtract, Concatenate, Multiply, Divide, Modulo, Power] {
            let [ab, ba] =
                [(a, &b), (&b, a)].map(|(a, b)| operators::arithmetic(op, a, b, &ENV).ok());
            if matches!(op, Add | Multiply) && !joins(a) && !joins(&b) {
                assert_eq!(ab, ba, "{a:?} {op:?} {b:?}");
            }
        }
        assert_eq!(operators::equals(a, &b), operators::equals(&b, a));
    }
}

#[test]
fn large_results_are_refused() {
    let text = Value::from("a".repeat(600_000));
    let list = call("range", &[1.into(), 20_000.into()]).unwrap();
    for result in [
        call("replace", &[text.clone(), "a".into(), text.clone()]),
        call("split", &[text.clone(), "".into()]),
        operators::add(&text, &text, &ENV),
        operators::add(&list, &list, &ENV),
    ] {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::LimitExceeded);
    }
}

#[test]
fn the_calendar_agrees_with_jiff() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..3000 {
        let zone = rng
            .choice(["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"])
            .unwrap();
        let seconds = rng.i64(-4_000_000_000..40_000_000_000) / rng.choice([1, 25]).unwrap();
        let theirs = jiff::Timestamp::from_second(seconds).unwrap().in_tz(zone).unwrap();
        let ours = call(
            "datetime",
            &[Value::map([("epochSeconds", seconds.into()), ("timezone", zone.into())])],
        )
        .unwrap();
        let field = |value: &Value, name: &str| {
            operators::index(value, &name.into()).unwrap().as_int().unwrap()
        };
        let week = theirs.date().iso_week_date();
        assert_eq!(
            ["year", "ordinalDay", "weekYear", "week", "hour"].map(|name| field(&ours, name)),
            [
                theirs.year(),
                theirs.day_of_year(),
                week.year(),
                week.week().into(),
                theirs.hour().into()
            ]
            .map(i64::from),
        );
        let days = rng.i64(-400..400);
        let by = Temporal::Duration(Duration { days, ..Duration::default() }).into();
        let (moved, expected) =
            (operators::add(&ours, &by, &ENV).unwrap(), &theirs + jiff::Span::new().days(days));
        let (date, time) = (expected.date(), expected.time());
        assert_eq!(
            ["ordinalDay", "hour", "minute"].map(|name| field(&moved, name)),
            [date.day_of_year(), time.hour().into(), time.minute().into()].map(i64::from),
            "{theirs} + {days} days",
        );
    }
}

#[test]
fn text_and_differences_lead_back_to_the_same_value() {
    let mut rng = Rng::with_seed(3);
    let mut instant = || {
        let years = rng.choice([3, 3000, 999_999_000]).unwrap();
        let days = days_from_civil(rng.i64(-years..years), 1, 1) + rng.i64(0..366);
        let nanos = rng.i64(0..86_400_000_000_000);
        Value::from(Temporal::DateTime { days, nanos, offset: -5400, zone: None })
    };
    for _ in 0..1000 {
        let (from, to) = (instant(), instant());
        for kind in ["date", "time", "localtime", "datetime", "localdatetime"] {
            let [from, to] =
                [&from, &to].map(|value| call(kind, std::slice::from_ref(value)).unwrap());
            let apart = call("duration.between", &[from.clone(), to.clone()]).unwrap();
            assert_eq!(operators::add(&from, &apart, &ENV).unwrap(), to);
            for (kind, value) in [(kind, from), ("duration", apart)] {
                let text = call("toString", std::slice::from_ref(&value)).unwrap();
                assert_eq!(call(kind, &[text]).unwrap(), value);
            }
        }
    }
}
