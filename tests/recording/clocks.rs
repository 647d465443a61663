//! Tests a real recorder whose wall clock jumps, as it does after a suspend or a clock correction.

use std::time::Instant;

use super::desktop::{Desktop, signal};
use crate::support::{CHRONICLE, succeeds};

const HOUR: i64 = 3600;

/// Records one unchanging window while the wall clock's offset from the true time changes from
/// `before` to `after` seconds. Returns the desktop, and each frame's start and length.
fn record_across(before: i64, after: i64) -> (Desktop, Vec<(i64, f64)>) {
    let desktop = Desktop::start();
    let sandbox = &desktop.sandbox;
    let source = sandbox.write("clock.c", include_str!("clock.c"));
    let mut compiler = sandbox.program("cc");
    succeeds(compiler.args(["-shared", "-fPIC", "-o", "clock.so"]).arg(source).output().unwrap());
    let offset = sandbox.path().join("offset");
    let set_clock = |secs: i64| std::fs::rename(sandbox.write("next", secs.to_string()), &offset);
    set_clock(before).unwrap();
    sandbox.ok(&["config", "ocr", "off"]);
    desktop.terminal("Quarterly report", &[], "");

    let began = Instant::now();
    let mut command = desktop.command(CHRONICLE, &["record", "--interval", "0.5"]);
    command.env("LD_PRELOAD", sandbox.path().join("clock.so")).env("CLOCK_OFFSET", &offset);
    let recorder = desktop.spawn(command.env("CHRONICLE_LOG", "debug"));
    desktop.await_samples(5);
    // This simulates a suspend: the process stops running, and the clock has moved on when it
    // resumes.
    signal("STOP", recorder.0.id());
    set_clock(after).unwrap();
    signal("CONT", recorder.0.id());
    desktop.await_samples(5);
    sandbox.ok(&["stop"]);

    let rows = sandbox.rows("MATCH (f:frame) RETURN f.ts.epochSeconds, f.secs ORDER BY f.id");
    let frames: Vec<(i64, f64)> = serde_json::from_value(rows).unwrap();
    let [(first, _), (second, _)] = frames[..] else { panic!("not two frames: {frames:?}") };
    let elapsed = began.elapsed().as_secs_f64();
    assert!((0..=elapsed as i64 + 1).contains(&(second - first - (after - before))), "{frames:?}");
    assert!(frames.iter().all(|(_, secs)| *secs >= 1.0), "{frames:?}");
    let total: f64 = frames.iter().map(|(_, secs)| secs).sum();
    let counted = sandbox.rows("MATCH (a:app) RETURN a.secs")[0][0].as_f64().unwrap();
    assert!(
        total < elapsed && (counted - total).abs() < 0.01,
        "{frames:?}, {counted} in the graph"
    );
    (desktop, frames)
}

#[test]
fn a_night_asleep_parts_two_blocks_and_counts_for_nothing() {
    let (desktop, _) = record_across(-9 * HOUR, 0);
    let tasks = desktop.sandbox.rows("MATCH (t:task) RETURN t.secs < 600");
    assert_eq!(tasks, serde_json::json!([[true], [true]]));
}

#[test]
fn a_clock_set_back_an_hour_costs_no_time_and_overwrites_nothing() {
    let (desktop, frames) = record_across(0, -HOUR);
    assert!(frames[1].0 < frames[0].0);
    let spans = desktop.sandbox.rows("MATCH (s:session) RETURN s.end >= s.start");
    assert_eq!(spans, serde_json::json!([[true]]));
    desktop.sandbox.ok(&["check"]);
}
