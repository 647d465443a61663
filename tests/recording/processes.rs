//! Tests several processes that share one screen: which of them captures, and how the others
//! control it.

use serde_json::json;

use super::desktop::{Desktop, signal};
use crate::support::{CHRONICLE, Running, assert_has, eventually, succeeds};

/// Starts a desktop with an editor in front. Screenshots are off, to keep the tests quick.
fn desktop() -> Desktop {
    let desktop = Desktop::start();
    desktop.sandbox.ok(&["config", "screenshots", "off"]);
    desktop.sandbox.ok(&["config", "capture_interval", "0.5"]);
    desktop.editor("notes.txt", "first words\n");
    desktop
}

fn await_holder(desktop: &Desktop, process: &Running) {
    let home = chronicle_capture::home::Home::at(desktop.sandbox.home());
    eventually("the lock to be taken", || {
        (chronicle_capture::recorder::capturing(&home) == Some(process.0.id())).then_some(())
    });
}

fn serve(desktop: &Desktop) -> Running {
    desktop.spawn(&mut desktop.command(CHRONICLE, &["serve", "--port", "0"]))
}

#[test]
fn the_lock_passes_on_when_its_holder_is_killed() {
    let desktop = desktop();
    let recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'first words'");
    await_holder(&desktop, &recorder);
    let server = serve(&desktop);
    drop(recorder);
    await_holder(&desktop, &server);
    desktop.run("xdotool", &["type", "second words"]);
    assert_eq!(desktop.frame("f.text CONTAINS 'second words'")["session"], 1);
    assert_has(&desktop.sandbox.ok(&["stop", "1"]), "Session 1 ended");
}

#[test]
fn a_process_with_no_display_has_another_record_for_it() {
    let desktop = desktop();
    let _server = serve(&desktop);
    let started = eventually("the server to be ready", || {
        Some(desktop.sandbox.command(&["record", "--detach"]).output().unwrap())
            .filter(|output| output.status.success())
    });
    assert_has(&succeeds(started), "session 1");
    desktop.frame("f.text CONTAINS 'first words'");
    desktop.sandbox.ok(&["stop"]);
    assert_eq!(
        desktop.sandbox.rows("MATCH (e:event {kind: 'gap_start'}) RETURN e.text"),
        json!([])
    );
}

#[test]
fn a_detached_recording_pauses_resumes_and_stops_from_other_processes() {
    let desktop = desktop();
    assert_has(
        &desktop.run(CHRONICLE, &["record", "10m", "--detach", "--label", "for maya@corp.example"]),
        "session 1",
    );
    desktop.frame("f.text CONTAINS 'first words'");
    desktop.sandbox.ok(&["pause", "15m"]);
    desktop.event("e.kind = 'gap_start' AND e.text STARTS WITH 'paused until'");
    desktop.editor("diary.txt", "seen while paused");
    desktop.run("xdotool", &["key", "ctrl+a", "ctrl+c"]);
    desktop.editor("later.txt", "seen after resuming");
    assert_has(&desktop.sandbox.ok(&["resume"]), "Resumed");
    desktop.frame("f.text CONTAINS 'seen after resuming'");
    desktop.sandbox.ok(&["stop"]);
    assert_eq!(
        desktop.sandbox.rows("MATCH (s:session) RETURN s.label, s.end IS NULL"),
        json!([["for [email]", false]])
    );
    assert!(
        !desktop
            .sandbox
            .rows("MATCH (n) RETURN properties(n)")
            .to_string()
            .contains("while paused")
    );
}

#[test]
fn ctrl_c_ends_the_session_with_its_last_frame() {
    let desktop = desktop();
    let mut recorder = desktop.record_counting();
    desktop.await_samples(3);
    signal("INT", recorder.0.id());
    assert!(eventually("the recorder to end", || recorder.0.try_wait().unwrap()).success());
    assert_eq!(
        desktop.sandbox.rows("MATCH (s:session) RETURN s.end IS NULL, s.secs > 0.9"),
        json!([[false, true]])
    );
}

#[test]
fn serve_captures_between_sessions_only_if_always_on() {
    let desktop = desktop();
    let _server = serve(&desktop);
    eventually("the server to listen", || desktop.log().contains("http://").then_some(()));
    desktop.editor("later.txt", "later words");
    desktop.sandbox.ok(&["config", "always_on", "on"]);
    assert_eq!(desktop.frame("f.text CONTAINS 'later words'")["session"], json!(null));
    assert_eq!(
        desktop.sandbox.rows("MATCH (f:frame) WHERE f.text CONTAINS 'first words' RETURN f.id"),
        json!([])
    );
    desktop.sandbox.ok(&["config", "always_on", "off"]);
    let home = chronicle_capture::home::Home::at(desktop.sandbox.home());
    eventually("capture to end", || {
        chronicle_capture::recorder::capturing(&home).is_none().then_some(())
    });
}

#[test]
fn a_session_deleted_while_it_is_recorded_stays_gone() {
    let desktop = desktop();
    let mut recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'first words'");
    desktop.sandbox.ok(&["forget", "--session", "1", "--yes"]);
    assert!(eventually("the recorder to end", || recorder.0.try_wait().unwrap()).success());
    assert_eq!(
        desktop.sandbox.rows("MATCH (n) WHERE n:frame OR n:session OR n:event RETURN n.id"),
        json!([])
    );
}

#[test]
fn a_window_that_stays_the_same_gets_a_new_frame_after_its_frame_is_forgotten() {
    let desktop = desktop();
    desktop.sandbox.ok(&["config", "screenshots", "on"]);
    let _recorder = desktop.record_counting();
    desktop.frame("f.text CONTAINS 'first words' AND f.image IS NOT NULL");
    desktop.await_samples(4);
    let before = jiff::Timestamp::now();
    desktop.sandbox.ok(&["forget", "--app", "Mousepad", "--yes"]);
    desktop.frame("f.text CONTAINS 'first words' AND f.image IS NOT NULL");
    desktop.await_samples(2);
    desktop.sandbox.ok(&["stop"]);
    let frames = format!(
        "MATCH (f:frame) RETURN min(f.ts) > datetime('{before}') - duration('PT1S'), sum(f.secs) > 0"
    );
    assert_eq!(desktop.sandbox.rows(&frames), json!([[true, true]]));
}

#[test]
fn a_pause_that_is_over_is_not_reported_even_if_the_recorder_has_died() {
    let desktop = desktop();
    let recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'first words'");
    desktop.sandbox.ok(&["pause"]);
    desktop.event("e.kind = 'gap_start'");
    assert_has(&desktop.sandbox.ok(&["status"]), "Gap: ");
    signal("KILL", recorder.0.id());
    desktop.sandbox.ok(&["resume"]);
    let status = desktop.sandbox.ok(&["status"]);
    assert!(!status.contains("paused"), "{status}");
}

#[test]
fn settings_that_cannot_be_read_stop_capture_until_they_can() {
    let desktop = desktop();
    let _recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'first words'");
    let file = desktop.sandbox.home().join("settings.toml");
    std::fs::write(&file, "exclude_apps = ['mousepad']").unwrap();
    desktop.event("e.kind = 'gap_start' AND e.text CONTAINS 'exclude_apps'");
    std::fs::write(&file, "").unwrap();
    desktop.event("e.kind = 'gap_end'");
}
