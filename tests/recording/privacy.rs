//! Tests what must never be recorded, using a real browser and a real clipboard.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::desktop::{Desktop, serve_page};
use crate::support::{CHRONICLE, assert_has};

/// Puts text on the clipboard as `target`, and waits until it is there.
fn copy(desktop: &Desktop, text: &str, target: &str) {
    let file = desktop.sandbox.write("copied", text);
    desktop.launch(
        desktop.command("xclip", &["-quiet", "-selection", "clipboard", "-t", target]).arg(file),
    );
    let pasted = || {
        desktop
            .command("xclip", &["-o", "-selection", "clipboard", "-t", target])
            .output()
            .unwrap()
            .stdout
    };
    crate::support::eventually("the copy", || (pasted() == text.as_bytes()).then_some(()));
}

#[test]
fn an_incognito_window_of_a_chinese_chromium_leaves_no_trace() {
    let desktop = Desktop::start();
    let public = serve_page("How incognito works", "an ordinary article");
    let private = serve_page("Clinic hours", "dermatology on Tuesday");
    desktop.launch(desktop.chromium(&[&public]).env("LANGUAGE", "zh_CN"));
    desktop.focus("How incognito works");
    let _recorder = desktop.record_counting();
    desktop.frame("f.text CONTAINS 'an ordinary article' AND f.image IS NOT NULL");

    desktop.launch(&mut desktop.chromium(&["--incognito", &private]));
    let window = desktop.focus("Clinic hours");
    assert_eq!(
        desktop.run("xdotool", &["getwindowname", &window]).trim(),
        "Clinic hours - Chromium",
        "only the accessible title tells"
    );
    desktop.await_samples(2);
    copy(&desktop, "dermatology referral", "UTF8_STRING");
    desktop.await_samples(3);
    assert_has(&desktop.run(CHRONICLE, &["doctor"]), "excluded or private");

    desktop.focus("How incognito works");
    desktop.await_samples(2);
    copy(&desktop, "a public quote", "UTF8_STRING");
    desktop.event("e.text = 'a public quote'");
    desktop.sandbox.ok(&["stop"]);
    desktop.assert_never_stored(&["Clinic", "dermatology", &private]);
}

#[test]
fn a_browser_that_hides_its_state_gives_only_its_name_until_the_risk_is_accepted() {
    let desktop = Desktop::start();
    let url = serve_page("Clinic hours", "dermatology on Tuesday");
    desktop.launch(desktop.chromium(&[&url]).env("ACCESSIBILITY_ENABLED", "0"));
    desktop.focus("Clinic hours");
    let _recorder = desktop.record_counting();
    desktop.await_samples(3);
    desktop.sandbox.ok(&["stop"]);
    desktop.frame("f.app = 'Chromium' AND f.secs > 0");
    desktop.assert_never_stored(&["Clinic", "dermatology", &url]);
    desktop.terminal("Where the doctor is run", &[], "");
    let report = desktop.run(CHRONICLE, &["doctor"]);
    for part in [
        "does not tell whether its window is private",
        "ACCESSIBILITY_ENABLED=1",
        "record_unverified_browsers",
    ] {
        assert_has(&report, part);
    }

    desktop.sandbox.ok(&["config", "record_unverified_browsers", "on"]);
    desktop.focus("Clinic hours");
    let _recorder = desktop.record();
    desktop.frame("f.title CONTAINS 'Clinic hours' AND f.text CONTAINS 'dermatology'");
}

#[test]
fn secrets_in_a_title_an_address_a_page_and_a_password_field_are_in_no_file() {
    let desktop = Desktop::start();
    let kept = "dana@host: ~/billing 9fceb02d0ae598e95dc970b74767f19372d61af8 550e8400-e29b-41d4-a716-446655440000 4111111111111112";
    let key = format!("sk-{}", "proj-4eC39HqLyjWDarjtT1zdp7dcXq81Lm");
    let inbox = serve_page(
        "Inbox - maya@corp.example",
        "<p>nothing to hide here</p><input type=password value=swordfish99>",
    );
    let keys = serve_page(
        "Keys",
        &format!("<p>{kept}</p><p>use {key}</p><label>Password <input value=marlin77></label>"),
    );
    let bank = serve_page("My bank", "mortgage statement");
    desktop.sandbox.ok(&["config", "excluded_sites", &bank]);
    desktop.launch(&mut desktop.chromium(&[&format!("{inbox}?token=abc123def456")]));
    desktop.focus("Inbox");
    let _recorder = desktop.record_counting();
    let frame = desktop.frame("f.text CONTAINS 'nothing to hide' AND f.image IS NOT NULL");
    assert_eq!(
        (&frame["title"], &frame["url"]),
        (&json!("Inbox - [email] - Chromium"), &json!(format!("{inbox}?token=[token]")))
    );

    desktop.launch(&mut desktop.chromium(&[&keys]));
    desktop.focus("Keys");
    let frame = desktop.frame("f.text CONTAINS 'use [key]'");
    assert_has(frame["text"].as_str().unwrap(), kept);
    desktop.launch(&mut desktop.chromium(&[&bank]));
    desktop.focus("My bank");
    desktop.await_samples(3);
    desktop.sandbox.ok(&["stop"]);

    assert_has(&desktop.screenshots().concat(), "nothing to hide");
    desktop.assert_never_stored(&[
        "maya@",
        "abc123def456",
        "4eC39",
        "WDarjt",
        "swordfish",
        "marlin77",
        "mortgage",
        "My bank",
    ]);
    assert_eq!(desktop.sandbox.home().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_password_copied_in_a_password_manager_is_in_no_event() {
    let desktop = Desktop::start();
    desktop.sandbox.ok(&["config", "ocr", "off"]);
    desktop.terminal("Vault", &["-class", "KeePassXC"], "");
    desktop.editor("notes.txt", "some words");
    copy(&desktop, "copied before recording", "UTF8_STRING");
    // The interval is so long that the visit to the password manager falls between two samples.
    let _recorder =
        desktop.spawn(&mut desktop.command(CHRONICLE, &["record", "--interval", "600"]));
    desktop.frame("f.text CONTAINS 'some words'");

    desktop.focus("Vault");
    copy(&desktop, "correct horse battery", "UTF8_STRING");
    desktop.focus("notes.txt");
    desktop.run("xdotool", &["key", "ctrl+a", "ctrl+c"]);
    desktop.event("e.text = 'some words'");
    copy(&desktop, "marked as secret", "x-kde-passwordManagerHint");
    copy(&desktop, "write to maya@corp.example", "UTF8_STRING");
    desktop.event("e.text STARTS WITH 'write to'");
    desktop.sandbox.ok(&["stop"]);
    assert_eq!(
        desktop
            .sandbox
            .rows("MATCH (e:event {kind: 'clipboard'}) RETURN e.app, e.text ORDER BY e.id"),
        json!([["Mousepad", "some words"], ["Mousepad", "write to [email]"]])
    );
    desktop.assert_never_stored(&["correct horse"]);
}
