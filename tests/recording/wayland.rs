//! Tests capture on Wayland, using a real headless sway.

use serde_json::json;

use super::desktop::Desktop;
use crate::support::{CHRONICLE, assert_has, eventually};

/// Opens a native Wayland terminal, which takes the focus.
fn foot(desktop: &Desktop, app_id: &str, title: &str, text: &str) {
    let flags = ["--font=DejaVu Sans Mono:size=16", "--app-id", app_id, "--title", title];
    desktop.launch(desktop.command("foot", &flags).args([
        "sh",
        "-c",
        "echo \"$0\"; exec cat",
        text,
    ]));
    eventually(title, || desktop.run("swaymsg", &["-t", "get_tree"]).contains(title).then_some(()));
}

#[test]
fn the_compositor_names_the_window_and_only_that_window_is_seen() {
    let (desktop, x11) = (Desktop::sway(), Desktop::start());
    x11.terminal("Stale X11 window", &[], "CANARY-7731");
    foot(&desktop, "org.keepassxc.KeePassXC", "Vault beside", "CANARY-7731");
    foot(&desktop, "org.keepassxc.KeePassXC", "Vault above", "CANARY-7731");
    desktop.run("swaymsg", &["floating enable, resize set 500 200, move position 1200 500"]);
    foot(
        &desktop,
        "foot",
        "Native window",
        &"\n  these are the quarterly numbers for the board".repeat(6),
    );
    let mut command = desktop.command(CHRONICLE, &["record", "--interval", "0.5"]);
    let _recorder = desktop.spawn(command.env("DISPLAY", x11.variable("DISPLAY")));
    let frame = desktop.frame("f.text CONTAINS 'quarterly numbers' AND f.image IS NOT NULL");
    assert_eq!((&frame["app"], &frame["title"]), (&json!("Foot"), &json!("Native window")));
    desktop.launch(&mut desktop.command("wl-copy", &["--foreground", "copied under Wayland"]));
    desktop.event("e.kind = 'clipboard' AND e.text = 'copied under Wayland'");
    desktop.sandbox.ok(&["stop"]);
    assert_has(&desktop.screenshots().concat(), "numbers");
    desktop.assert_never_stored(&["CANARY", "Vault", "Stale"]);
}

#[test]
fn where_the_window_cannot_be_placed_no_image_is_taken_and_the_doctor_says_so() {
    let desktop = Desktop::sway();
    foot(&desktop, "foot", "Native window", "quarterly numbers");
    let _recorder = desktop.spawn(desktop.command(CHRONICLE, &["record"]).env_remove("SWAYSOCK"));
    assert_eq!(desktop.frame("f.title = 'Native window'")["image"], json!(null));
    let report = desktop.command(CHRONICLE, &["doctor"]).env_remove("SWAYSOCK").output().unwrap();
    assert_has(&String::from_utf8_lossy(&report.stdout), "no image is taken");
}

#[test]
fn a_second_monitor_adds_no_time_or_text_and_may_be_unplugged() {
    let desktop = Desktop::sway();
    desktop.run("swaymsg", &["create_output"]);
    desktop.run("swaymsg", &["focus output HEADLESS-2"]);
    foot(&desktop, "foot", "Dashboard", "OPS-77");
    desktop.run("swaymsg", &["focus output HEADLESS-1"]);
    foot(&desktop, "zoom", "Zoom Meeting", "weekly planning");
    let _recorder = desktop.record_counting();
    desktop.frame("f.text CONTAINS 'weekly planning'");
    desktop.run("swaymsg", &["output HEADLESS-2 disable"]);
    desktop.await_samples(2);
    foot(&desktop, "foot", "Afterwards", "still recording");
    desktop.frame("f.text CONTAINS 'still recording'");
    desktop.sandbox.ok(&["stop"]);
    desktop.assert_never_stored(&["OPS-77", "Dashboard"]);
    let times = desktop
        .sandbox
        .rows("MATCH (s:session) RETURN s.secs, s.end.epochMillis - s.start.epochMillis");
    assert!(
        times[0][0].as_f64().unwrap() <= times[0][1].as_f64().unwrap() / 1000.0 + 0.01,
        "{times}"
    );
    assert_eq!(
        desktop.sandbox.rows("MATCH (e:event {kind: 'gap_start'}) RETURN e.text"),
        json!([])
    );
}
