//! Tests importing ActivityWatch exports, including the defects that real ones have.

use serde_json::{Value, json};

use super::{frames, resaved};
use crate::support::{Sandbox, assert_has, succeeds};

/// Returns an event that starts this many seconds after nine o'clock.
fn event(start: u32, secs: impl Into<Value>, data: Value) -> Value {
    let (hour, minute, second) = (9 + start / 3600, start / 60 % 60, start % 60);
    let timestamp = format!("2026-03-02T{hour:02}:{minute:02}:{second:02}.000000+00:00");
    json!({"timestamp": timestamp, "duration": secs.into(), "data": data})
}

fn window(start: u32, secs: u32, app: &str, title: &str) -> Value {
    event(start, secs, json!({"app": app, "title": title}))
}

fn tab(start: u32, secs: u32, url: &str, title: &str) -> Value {
    event(start, secs, json!({"url": url, "title": title, "incognito": false, "tabCount": 3}))
}

fn status(start: u32, secs: u32, status: &str) -> Value {
    event(start, secs, json!({"status": status}))
}

/// Returns a bucket that lists its events newest first and its type after its events.
fn bucket(kind: &str, host: &str, mut events: Vec<Value>) -> Value {
    events.reverse();
    json!({"events": events, "hostname": host, "name": null, "type": kind})
}

fn workday() -> String {
    let windows = vec![
        window(0, 0, "explorer.exe", ""),
        window(0, 200, "Code.exe", "export.ts - billing - Visual Studio Code"),
        window(200, 100, "chrome.exe", "Spec - Google Chrome"),
        window(300, 50, "firefox.exe", "Clinic — Mozilla Firefox Private Browsing"),
        window(350, 50, "LockApp.exe", "Windows Default Lock Screen"),
        window(400, 20, "chrome.exe", "Vault - Google Chrome"),
        window(420, 30, "OUTLOOK.EXE", "Inbox - dana@corp.example"),
        window(430, 5, "OUTLOOK.EXE", "Inbox - dana@corp.example"),
        window(450, 10, "", ""),
        window(900, 60, "vlc.exe", "Film"),
    ];
    let presence = vec![
        status(0, 60, "not-afk"),
        status(0, 100, "not-afk"),
        status(90, 70, "afk"),
        status(160, 340, "not-afk"),
        status(200, 100, "not-afk"),
        status(500, 1000, "afk"),
    ];
    let chrome = vec![
        tab(0, 260, "https://docs.example/spec?token=abc123def456", "Spec"),
        tab(260, 140, "https://docs.example/plan", "Plan"),
        tab(402, 500, "https://vault.bitwarden.com/", "Vault"),
    ];
    let file = json!({"file": "/src/billing/export.ts", "project": "/src/billing"});
    let firefox = vec![tab(0, 900, "https://news.example/", "News")];
    let buckets = json!({
        "aw-watcher-window_desk": bucket("currentwindow", "desk", windows),
        "aw-watcher-afk_desk": bucket("afkstatus", "desk", presence),
        "aw-watcher-web-chrome": bucket("web.tab.current", "unknown", chrome),
        "aw-watcher-web-firefox": bucket("web.tab.current", "unknown", firefox),
        "aw-watcher-vscode_desk": bucket("app.editor.activity", "desk", vec![event(160, 900, file)]),
        "aw-watcher-input_desk": bucket("os.hid.input", "desk", vec![event(0, 5, json!({"title": 1}))]),
    });
    serde_json::to_string_pretty(&json!({"buckets": buckets})).unwrap()
}

#[test]
fn work_time_is_window_time_while_present() {
    let sandbox = Sandbox::new();
    sandbox.write("aw.json", workday());
    let report = sandbox.ok(&["import", "aw.json"]);
    let expected = [
        "09:00:00 100.0 Code.exe|export.ts - billing - Visual Studio Code||",
        "09:02:40 40.0 Code.exe|export.ts - billing - Visual Studio Code||/src/billing/export.ts",
        "09:03:20 60.0 chrome.exe|Spec - Google Chrome|https://docs.example/spec?token=[token]|",
        "09:04:20 40.0 chrome.exe|Plan|https://docs.example/plan|",
        "09:07:00 30.0 OUTLOOK.EXE|Inbox - [email]||",
        "09:07:30 10.0 Unknown|||",
    ];
    assert_eq!(frames(&sandbox), expected);
    for part in [
        "6 frames",
        "4 excluded",
        "1 event of no length",
        "1 event while away",
        "1 event within another",
        "1 event in buckets of other types",
    ] {
        assert_has(&report, part);
    }

    for bytes in resaved(&workday().replace(".000000+00:00", "").replace("02T09", "02 09")) {
        assert_has(&succeeds(sandbox.pipe(&["import", "-"], bytes)), "6 already there");
    }
    assert_eq!(frames(&sandbox), expected);
}

#[test]
fn each_machine_has_its_own_presence_or_none() {
    let sandbox = Sandbox::new();
    let buckets = json!({
        "a": bucket("currentwindow", "desk", vec![window(0, 60, "Notes", "a")]),
        "b": bucket("afkstatus", "desk", vec![status(0, 10, "not-afk")]),
        "c": bucket("currentwindow", "laptop", vec![window(30, 60, "Notes", "b")]),
        "d": bucket("web.tab.current", "phone", vec![tab(0, 9, "https://a.example", "A")]),
    });
    sandbox.write("aw.json", json!({"buckets": buckets}).to_string());
    let report = sandbox.ok(&["import", "aw.json"]);
    assert_eq!(frames(&sandbox), ["09:00:00 10.0 Notes|a||", "09:00:30 60.0 Notes|b||"]);
    assert_has(&report, "no AFK events for `laptop`");
    assert_has(&report, "1 event without their machine's window bucket");
}

#[test]
fn totals_agree_with_counting_every_second() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(3));
    let mut spans = |count, longest| -> Vec<(u32, u32)> {
        (0..count).map(|_| (random.u32(..5000), random.u32(..longest))).collect()
    };
    let (windows, present, tabs) = (spans(150, 60), spans(40, 200), spans(60, 100));
    let seconds = |all: &[&Vec<(u32, u32)>]| {
        let within = |at, (start, secs): &(u32, u32)| (*start..start + secs).contains(&at);
        (0..6000).filter(|at| all.iter().all(|spans| spans.iter().any(|s| within(*at, s)))).count()
    };
    let events = |spans: &[(u32, u32)], data: Value| -> Vec<Value> {
        spans.iter().map(|(start, secs)| event(*start, *secs, data.clone())).collect()
    };
    let buckets = json!({
        "window": bucket("currentwindow", "h", events(&windows, json!({"app": "firefox", "title": "A"}))),
        "afk": bucket("afkstatus", "h", events(&present, json!({"status": "not-afk"}))),
        "aw-watcher-web-firefox": bucket("web.tab.current", "h", events(&tabs, json!({"url": "https://a.example"}))),
    });
    sandbox.write("aw.json", json!({"buckets": buckets}).to_string());
    sandbox.ok(&["import", "aw.json"]);
    let expected = [seconds(&[&windows, &present]), seconds(&[&windows, &present, &tabs])];
    assert_eq!(
        sandbox.rows("MATCH (a:app), (s:site) RETURN a.secs, s.secs"),
        json!([expected.map(|secs| secs as f64)])
    );
}

#[test]
fn a_bad_event_is_named_and_a_cut_file_adds_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.json", &workday()[..3000]);
    assert_has(&sandbox.fails(&["import", "cut.json"]), "cut short");
    assert!(frames(&sandbox).is_empty());

    let events = vec![json!({"timestamp": "01/02/2026"}), window(0, 5, "Notes", "a")];
    sandbox.write(
        "aw.json",
        json!({"buckets": {"w": bucket("currentwindow", "h", events)}}).to_string(),
    );
    assert_has(&sandbox.fails(&["import", "aw.json"]), "event 2: `timestamp`");
    assert_eq!(frames(&sandbox).len(), 1);
}

#[test]
fn a_window_of_any_app_with_the_title_of_a_hidden_tab_is_skipped() {
    let incognito = |start, secs: u32, title| {
        event(start, secs, json!({"url": "https://a.example/", "title": title, "incognito": true}))
    };
    let windows = vec![
        window(0, 60, "Comet", "Clinic hours"),
        window(60, 60, "Dia", "Clinic fees - Dia"),
        window(120, 60, "Navigator", "Clinic map — Some Browser"),
        window(180, 60, "Surf", "Clinic results for the la…"),
        window(240, 60, "Surf", "My items"),
        window(300, 60, "Dia", "Spec - Dia"),
        window(360, 60, "Code", "Clinic hours parser — billing"),
    ];
    let tabs = vec![
        incognito(0, 60, "Clinic hours"),
        tab(60, 5, "https://docs.example/a", "Other"),
        tab(65, 5, "https://docs.example/b", "Another"),
        incognito(70, 20, "Clinic fees"),
        incognito(150, 0, "Clinic map"),
        incognito(180, 60, "Clinic results for the last year"),
        tab(240, 60, "chrome-extension://abcdef/popup.html", "My items"),
        tab(300, 60, "https://docs.example/spec", "Spec"),
    ];
    let buckets = json!({
        "aw-watcher-window_desk": bucket("currentwindow", "desk", windows),
        "aw-watcher-web-chrome": bucket("web.tab.current", "unknown", tabs),
    });
    let sandbox = Sandbox::new();
    sandbox.write("aw.json", json!({"buckets": buckets}).to_string());
    sandbox.ok(&["import", "aw.json"]);
    assert_eq!(
        sandbox.rows("MATCH (f:frame) RETURN f.title ORDER BY f.ts"),
        json!([["Spec - Dia"], ["Clinic hours parser — billing"]])
    );
}

/// Imports the events of one machine, and returns the frames.
fn import(windows: Vec<Value>, presence: Vec<Value>, tabs: Vec<Value>) -> Vec<String> {
    let buckets = json!({
        "aw-watcher-window_desk": bucket("currentwindow", "desk", windows),
        "aw-watcher-afk_desk": bucket("afkstatus", "desk", presence),
        "aw-watcher-web-chrome": bucket("web.tab.current", "unknown", tabs),
    });
    let sandbox = Sandbox::new();
    sandbox.write("aw.json", json!({"buckets": buckets}).to_string());
    sandbox.ok(&["import", "aw.json"]);
    frames(&sandbox)
}

#[test]
fn a_call_needs_no_input_but_ends_when_the_machine_sleeps() {
    let windows = vec![
        window(0, 2400, "zoom.us", "Zoom Meeting"),
        window(2400, 600, "zoom.us", "Zoom Workplace"),
        window(3000, 600, "chrome.exe", "Sync - Google Chrome"),
        window(3600, 600, "Notes", "a"),
        window(4200, 134 * 3600, "zoom.us", "Zoom Meeting"),
    ];
    let presence = vec![
        status(0, 60, "not-afk"),
        status(60, 4140, "afk"),
        status(3400, 700, "hibernating"),
        status(4200, 30, "not-afk"),
    ];
    let tabs = vec![tab(3000, 600, "https://meet.google.com/abc-defg-hij", "Sync")];
    let expected = [
        "09:00:00 2400.0 zoom.us|Zoom Meeting||",
        "09:50:00 400.0 chrome.exe|Sync - Google Chrome|https://meet.google.com/abc-defg-hij|",
        "10:10:00 30.0 zoom.us|Zoom Meeting||",
    ];
    assert_eq!(import(windows, presence, tabs), expected);
}

#[test]
fn ordinary_events_within_one_that_lasts_for_days_are_kept() {
    let windows = vec![
        window(0, 134 * 3600, "Preview", "a.pdf"),
        window(100, 50, "Code", "export.ts"),
        window(151, 49, "Slack", "ops"),
        window(201, 29, "Preview", "a.pdf"),
        window(220, 40, "Notes", "milk"),
    ];
    let expected = [
        "09:00:00 100.0 Preview|a.pdf||",
        "09:01:40 50.0 Code|export.ts||",
        "09:02:31 49.0 Slack|ops||",
        "09:03:21 29.0 Preview|a.pdf||",
        "09:03:50 30.0 Notes|milk||",
        "09:04:20 40.0 Preview|a.pdf||",
    ];
    assert_eq!(import(windows, vec![status(0, 300, "not-afk")], vec![]), expected);
}

#[test]
fn overlapping_windows_share_their_time_without_counting_any_twice() {
    let mut random = fastrand::Rng::with_seed(5);
    // All times are multiples of 10 s, so that no gap is taken for the watcher's own.
    let spans: Vec<_> = (0..200).map(|_| (random.u32(..600), random.u32(1..12))).collect();
    let windows = spans.iter().map(|(start, length)| {
        window(start * 10, length * 10, "Notes", &random.u8(..5).to_string())
    });
    let frames = import(windows.collect(), vec![], vec![]);
    let secs = frames.iter().map(|it| it.split(' ').nth(1).unwrap().parse::<f64>().unwrap());
    let is_covered = |at: &u32| spans.iter().any(|(start, n)| (*start..start + n).contains(at));
    assert_eq!(secs.sum::<f64>(), (0..700).filter(is_covered).count() as f64 * 10.0);
}

#[test]
fn an_unknown_browser_gets_the_url_of_the_tab_in_its_title() {
    let windows = vec![
        window(0, 10, "Navigator", "Spec — Some Browser"),
        window(10, 10, "Surf", "Spec"),
        window(20, 10, "Code", "a.ts - Spec - Visual Studio Code"),
        window(30, 10, "Notes", "Spec review"),
        window(40, 10, "", ""),
        window(50, 10, "Spotify.exe", "Spotify"),
    ];
    let tabs = vec![
        tab(0, 50, "https://docs.example/spec", "Spec"),
        tab(50, 10, "https://open.spotify.example/", "Spotify"),
    ];
    let expected = [
        "09:00:00 10.0 Navigator|Spec — Some Browser|https://docs.example/spec|",
        "09:00:10 10.0 Surf|Spec|https://docs.example/spec|",
        "09:00:20 10.0 Code|a.ts - Spec - Visual Studio Code||",
        "09:00:30 10.0 Notes|Spec review||",
        "09:00:40 10.0 Unknown|||",
        "09:00:50 10.0 Spotify.exe|Spotify||",
    ];
    assert_eq!(import(windows, vec![], tabs), expected);
}
