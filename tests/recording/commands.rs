//! Tests the recording commands on a machine with no screen.

use serde_json::json;

use crate::support::{Sandbox, assert_has, fails};

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_the_fix_is_told_and_no_session_is_left_behind() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.fails(&["record", "30s"]), "set DISPLAY");
    let mut wayland = sandbox.command(&["record"]);
    assert_has(
        &fails(wayland.env("WAYLAND_DISPLAY", sandbox.path().join("gone")).output().unwrap()),
        "cannot open the Wayland display",
    );
    let doctor = sandbox.command(&["doctor"]).output().unwrap();
    assert!(!doctor.status.success());
    assert_has(
        &String::from_utf8_lossy(&doctor.stdout),
        "fix: run Chronicle inside your desktop session",
    );
    assert_eq!(sandbox.rows("MATCH (s:session) RETURN s.id"), json!([]));
}

#[test]
fn a_process_that_must_never_record_says_so() {
    let sandbox = Sandbox::new();
    let output =
        sandbox.command(&["record", "30s"]).env("CHRONICLE_DISABLE_CAPTURE", "1").output().unwrap();
    assert_has(&fails(output), "CHRONICLE_DISABLE_CAPTURE");
}

#[test]
fn bad_arguments_are_named() {
    let sandbox = Sandbox::new();
    for (arguments, expected) in [
        (&["record", "30"][..], "90s, 30m or 1h30m"),
        (&["pause", "soon"], "not a duration"),
        (&["record", "--interval", "0"], "from 0.1 to 3600"),
        (&["record", "--interval", "NaN"], "from 0.1 to 3600"),
        (&["stop", "7"], "no session 7"),
        (&["config", "screenshot", "off"], "did you mean `screenshots`"),
        (&["config", "ocr", "--add", "on"], "not a list"),
    ] {
        let output = sandbox.command(arguments).output().unwrap();
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr), expected);
    }
}

#[test]
fn stopping_and_resuming_nothing_is_no_error() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.ok(&["stop"]), "No session is running");
    assert_has(&sandbox.ok(&["resume"]), "not paused");
    sandbox.ok(&["pause"]);
    assert_has(&sandbox.ok(&["status"]).to_lowercase(), "paused");
    assert_has(&sandbox.ok(&["resume"]), "Resumed");
}

#[test]
fn an_ocr_language_that_does_not_exist_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["config", "ocr_languages", "German, zh-TW", "eng+jpn"]);
    for words in [&["English", "Germna"][..], &["--add", "Germna"]] {
        let error = sandbox.fails(&[&["config", "ocr_languages"], words].concat());
        assert_has(&error, "`Germna` is not a language");
    }
    let server = crate::agents::Server::start(&sandbox, &[]);
    server.post("/settings", json!({"ocr_languages": ["Germna"]})).json(400);
    assert_eq!(
        sandbox.json(&["config", "ocr_languages", "--json"]),
        json!(["German", "zh-TW", "eng+jpn"])
    );
}

#[test]
fn settings_are_kept_and_apply_to_imports() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["config", "excluded_apps", "Signal"]);
    assert_eq!(
        sandbox.json(&["config", "excluded_apps", "--add", "微信", "--json"]),
        json!(["Signal", "微信"])
    );
    sandbox.ok(&["config", "set", "mask_patterns", r"EMP-\d+"]);
    assert_eq!(sandbox.ok(&["config", "capture_interval=2.5"]).trim(), "2.5");
    assert_eq!(sandbox.ok(&["config", "capture_interval", "--reset"]).trim(), "5");
    assert_eq!(sandbox.json(&["config", "--json"])["screenshots"], true);

    let lines = [
        json!({"type": "frame", "ts": "2026-03-02T09:00:00Z", "duration": 60, "app": "微信", "text": "chat"}),
        json!({"type": "frame", "ts": "2026-03-02T09:01:00Z", "duration": 60, "app": "Code", "text": "for EMP-77"}),
    ];
    sandbox.write("day.jsonl", format!("{}\n{}\n", lines[0], lines[1]));
    sandbox.ok(&["import", "day.jsonl"]);
    assert_eq!(sandbox.rows("MATCH (f:frame) RETURN f.text"), json!([["for [masked]"]]));
}

#[test]
fn a_command_that_does_not_mean_to_replace_a_setting_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["config", "excluded_apps", "Slack, WhatsApp"]);
    let before = sandbox.json(&["config", "--json"]);
    assert_eq!(before["excluded_apps"], json!(["Slack", "WhatsApp"]));
    for command in [
        "get excluded_apps Signal",
        "get redaction off",
        "get redaction=off",
        "get excluded_apps --add Signal",
        "list redaction off",
        "unset excluded_apps Slack",
        "excluded_apps=Slack --reset",
        "excluded_apps add Signal",
        "set excluded_apps Remove Slack",
        "excluded_sites += bank.example",
        "excluded_apps list",
        "llm_model get",
        "excluded_apps --remove Signal",
    ] {
        let words: Vec<_> = ["config"].into_iter().chain(command.split(' ')).collect();
        sandbox.fails(&words);
        assert_eq!(sandbox.json(&["config", "--json"]), before, "{command}");
    }
    assert_eq!(sandbox.ok(&["config", "get", "redaction"]).trim(), "on");
    assert_eq!(sandbox.ok(&["config", "excluded_titles=add"]).trim(), "add");
    assert_eq!(sandbox.ok(&["config", "excluded_apps", "--remove", "slack"]).trim(), "WhatsApp");
}

#[test]
fn adding_an_app_shows_which_recorded_apps_it_matches() {
    let sandbox = Sandbox::new();
    let import = |minute: u8| {
        let frame = |app| json!({"type": "frame", "ts": format!("2026-03-02T09:0{minute}:00Z"), "app": app});
        sandbox.write("day.jsonl", format!("{}\n{}\n", frame("obs64.exe"), frame("Obsidian")));
        sandbox.ok(&["import", "day.jsonl"]);
    };
    import(0);
    let output = sandbox.command(&["config", "excluded_apps", "--add", "OBS, Zulip"]).output();
    let notes = String::from_utf8(output.unwrap().stderr).unwrap();
    assert_has(&notes, "`OBS` matches `obs64.exe`.");
    assert_has(&notes, "`Zulip` matches no app that was recorded");
    let output = sandbox.command(&["config", "excluded_sites", "--add", "my bank"]).output();
    assert_has(&String::from_utf8(output.unwrap().stderr).unwrap(), "`bank` matches only a host");
    import(1);
    let counts = sandbox.rows("MATCH (f:frame) RETURN f.app, count(f) ORDER BY f.app");
    assert_eq!(counts, json!([["Obsidian", 2], ["obs64.exe", 1]]));
}

#[test]
fn autostart_writes_and_removes_this_systems_entry() {
    let sandbox = Sandbox::new();
    let entry = sandbox.path().join(match std::env::consts::OS {
        "macos" => "Library/LaunchAgents/local.chronicle.plist",
        "windows" => "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup/Chronicle.cmd",
        _ => ".config/systemd/user/graphical-session.target.wants/chronicle.service",
    });
    for _ in 0..2 {
        sandbox.ok(&["autostart", "on"]);
        let text = std::fs::read_to_string(&entry).unwrap();
        assert_has(&text, "serve");
        assert_has(&text, sandbox.home().to_str().unwrap());
    }
    assert_has(&sandbox.ok(&["autostart", "off"]), "no longer");
    assert!(entry.symlink_metadata().is_err());
    assert_has(&sandbox.ok(&["autostart", "off"]), "was not on");
}
