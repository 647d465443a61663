//! Checks that comparing, hashing, index keys and stored bytes all agree on values.

use std::hash::{BuildHasher, RandomState};

use fastrand::Rng;

use crate::layout::codec;
use crate::{Crs, Duration, Point, Temporal, Value, civil_from_days, days_from_civil};

fn scalar(rng: &mut Rng) -> Value {
    let edge = [0, 1 << 53, i64::MAX, i64::MIN][rng.usize(..4)].saturating_add(rng.i64(-2..3));
    let (days, nanos, offset) =
        (rng.i64(-2..2), rng.i64(0..3) * 3_600_000_000_000, rng.i32(-1..2) * 3600);
    match rng.u8(..13) {
        0 | 1 => edge.into(),
        2 => (edge as f64).into(),
        3 => [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.5][rng.usize(..5)].into(),
        4 => rng.bool().into(),
        5 | 6 => (0..rng.usize(..3))
            .map(|_| ['\0', 'a', '中'][rng.usize(..3)])
            .collect::<String>()
            .into(),
        7 => Temporal::DateTime { days, nanos, offset, zone: rng.bool().then(|| "UTC".into()) }
            .into(),
        8 => Temporal::Time { nanos, offset }.into(),
        9 => Temporal::Date { days }.into(),
        10 | 11 => {
            let crs = Crs::from_srid([4326, 4979, 7203, 9157][rng.usize(..4)]).unwrap();
            let coordinates = [(); 3].map(|()| [-1.5, -0.0, 0.0, 2.0][rng.usize(..4)]);
            Point::new(crs, &coordinates[..crs.dimensions()]).unwrap().into()
        }
        _ => Temporal::Duration(Duration { months: days, days, seconds: offset.into(), nanos: 1 })
            .into(),
    }
}

fn storable(rng: &mut Rng) -> Value {
    if rng.u8(..4) == 0 { (0..rng.usize(..3)).map(|_| scalar(rng)).collect() } else { scalar(rng) }
}

#[test]
fn keys_sort_as_values_do() {
    let (rng, hasher) = (&mut Rng::with_seed(1), RandomState::new());
    for _ in 0..30_000 {
        let pair = [storable(rng), storable(rng)];
        let [a, b] = pair.each_ref().map(|value| {
            let (mut key, mut bytes) = (Vec::new(), Vec::new());
            value.write_key(&mut key);
            codec::encode(value, &mut bytes).unwrap();
            assert_eq!(format!("{:?}", codec::decode(&bytes).unwrap()), format!("{value:?}"));
            key
        });
        assert_eq!(a.cmp(&b), pair[0].cmp(&pair[1]), "{pair:?}");
        assert!(a != b || hasher.hash_one(&pair[0]) == hasher.hash_one(&pair[1]), "{pair:?}");
    }
    assert!(Value::Int((1 << 53) + 1) > Value::Float((1u64 << 53) as f64));
}

#[test]
fn a_point_has_the_components_of_its_system() {
    let place = Point::new(Crs::Wgs84_3d, &[190.0, 50.5, 8.0]).unwrap();
    assert_eq!(place.to_string(), "point({srid:4979, x:-170.0, y:50.5, z:8.0})");
    let fields = ["longitude", "Y", "height", "crs", "srid"].map(|key| place.field(key).unwrap());
    assert_eq!(fields, [Value::from(-170), 50.5.into(), 8.into(), "wgs-84-3d".into(), 4979.into()]);
    let flat = Point::new(Crs::Cartesian, &[190.0, 95.0]).unwrap();
    assert_eq!(["x", "z", "latitude"].map(|key| flat.field(key)), [Some(190.into()), None, None]);
    for wrong in [&[0.0, 90.5][..], &[f64::NAN, 0.0], &[0.0], &[0.0; 3]] {
        assert_eq!(Point::new(Crs::Wgs84, wrong), None);
    }
    let date = Value::from(Temporal::from_epoch_millis(0));
    assert!([Value::from(vec![]), place.into(), flat.into(), date].is_sorted());
    assert_eq!(size_of::<Value>(), 40);
}

#[test]
fn day_counts_are_the_calendar() {
    assert_eq!(days_from_civil(2000, 3, 1), 11_017);
    assert_eq!(civil_from_days(11_016), (2000, 2, 29));
    for days in (-800_000..800_000).step_by(37).chain([-365_000_000_000, 365_000_000_000]) {
        let (year, month, day) = civil_from_days(days);
        assert_eq!(days_from_civil(year, month, day), days);
    }
}
