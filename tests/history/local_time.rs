//! Tests that days follow the local calendar.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{assert_lacks, column, frame, imported};
use crate::support::{Sandbox, assert_has, succeeds};

fn in_los_angeles(sandbox: &Sandbox, arguments: &[&str]) -> String {
    succeeds(sandbox.command(arguments).env("TZ", "America/Los_Angeles").output().unwrap())
}

fn json_in_los_angeles(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    serde_json::from_str(&in_los_angeles(sandbox, arguments)).unwrap()
}

#[test]
fn today_starts_at_local_midnight_and_may_last_25_hours() {
    let period = |text: &str, now: &str| {
        let query = format!(
            "CALL time.period('{text}', datetime('{now}')) YIELD start, end
             RETURN toString(start), duration.inSeconds(start, end).hours"
        );
        json_in_los_angeles(&Sandbox::new(), &["query", "--format", "json", &query])["rows"][0]
            .take()
    };
    assert_eq!(period("today", "2026-08-15T00:10Z"), json!(["2026-08-14T07:00Z", 24]));
    assert_eq!(period("2026-11-01", "2026-11-05T12:00Z"), json!(["2026-11-01T07:00Z", 25]));
    assert_eq!(period("昨天", "2026-11-02T20:00Z"), json!(["2026-11-01T07:00Z", 25]));
}

#[test]
fn a_span_over_midnight_gives_each_day_its_part() {
    let mut late = frame("2026-08-13T23:40:00-07:00", "Notes", "Late shift", "Count the stock");
    late["duration"] = json!(2400);
    let sandbox = imported([late]);
    for (day, start) in
        [("2026-08-13", "2026-08-13T23:40:00-07:00"), ("2026-08-14", "2026-08-14T00:00:00-07:00")]
    {
        let tasks = json_in_los_angeles(
            &sandbox,
            &["graph", "tasks", "--json", "--since", day, "--until", day],
        );
        assert_eq!(
            (column(&tasks, "start"), column(&tasks, "secs")),
            (vec![start.into()], vec!["1200.0".into()])
        );
    }
}

#[test]
fn the_pack_uses_the_local_clock_and_names_its_offset() {
    let sandbox = imported([
        frame("2026-08-13T16:00:00Z", "Notes", "Early", "Water the ferns"),
        frame("2026-08-14T00:30:00Z", "Notes", "Late", "Lock the greenhouse"),
    ]);
    let query =
        "CALL get_context('yesterday afternoon', null, null, 2000, datetime('2026-08-15T00:10Z'))";
    let pack = in_los_angeles(&sandbox, &["query", "--format", "csv", query]);
    assert_has(&pack, "Now: Fri 2026-08-14 17:10 (UTC-07:00)");
    assert_has(&pack, "Thu 13 Aug 17:30-17:31");
    assert_has(&pack, "Lock the greenhouse");
    assert_lacks(&pack, "Water the ferns");
}

#[test]
fn the_days_of_an_entity_split_random_frames_at_local_midnights() {
    let zone = jiff::tz::TimeZone::get("America/Los_Angeles").unwrap();
    let (mut random, mut frames) = (fastrand::Rng::with_seed(7), Vec::new());
    let mut expected = BTreeMap::<String, f64>::new();
    // The frames run through the day that has 25 hours, and some of them last for days.
    let mut at: Timestamp = "2025-10-28T00:00Z".parse().unwrap();
    for number in 0..60 {
        let longest = random.choice([2, 60, 600, 3_000]).unwrap();
        let minutes = random.i64(1..=longest);
        let mut next = frame(&at.to_string(), "Notes", &format!("Shift {number}"), "");
        next["duration"] = json!(minutes * 60);
        frames.push(next);
        for _ in 0..minutes {
            *expected.entry(zone.to_datetime(at).date().to_string()).or_default() += 60.0;
            at += SignedDuration::from_mins(1);
        }
        at += SignedDuration::from_mins(random.i64(0..30));
    }
    let query = "CALL subject_days('app:notes') YIELD day, secs RETURN day, secs ORDER BY day";
    let days = json_in_los_angeles(&imported(frames), &["query", "--format", "json", query]);
    assert_eq!(days["rows"], json!(Vec::from_iter(expected)));
}
