//! Tests capture of a real Firefox.

use std::process::Command;

use serde_json::json;

use super::desktop::{Desktop, serve_page};
use crate::support::{CHRONICLE, assert_has, desk};

/// These keep Firefox from reaching any other machine, and from showing pages of its own.
const PREFERENCES: [(&str, &str); 19] = [
    ("network.dns.disabled", "true"),
    ("network.trr.mode", "5"),
    ("network.proxy.type", "0"),
    ("network.captive-portal-service.enabled", "false"),
    ("network.connectivity-service.enabled", "false"),
    ("app.normandy.enabled", "false"),
    ("browser.region.network.url", "''"),
    ("browser.safebrowsing.malware.enabled", "false"),
    ("browser.safebrowsing.phishing.enabled", "false"),
    ("dom.push.connection.enabled", "false"),
    ("extensions.update.enabled", "false"),
    ("media.gmp-manager.updateEnabled", "false"),
    ("datareporting.healthreport.uploadEnabled", "false"),
    ("datareporting.policy.dataSubmissionEnabled", "false"),
    ("browser.aboutwelcome.enabled", "false"),
    ("browser.newtabpage.enabled", "false"),
    ("browser.preonboarding.enabled", "false"),
    ("browser.shell.checkDefaultBrowser", "false"),
    ("browser.startup.homepage_override.mstone", "'ignore'"),
];

/// Returns the text of a profile's `user.js`.
pub fn preferences() -> String {
    PREFERENCES.map(|(name, value)| format!("user_pref('{name}', {value});\n")).concat()
}

/// Returns a command for a Firefox that can reach only this machine. A second one opens its page in
/// the first.
pub fn firefox(desktop: &Desktop, arguments: &[&str]) -> Command {
    let preferences = desktop.sandbox.write("firefox/user.js", preferences());
    let program =
        if std::fs::exists("/usr/bin/firefox-esr").unwrap() { "firefox-esr" } else { "firefox" };
    let mut command = desktop.command(program, &["--profile"]);
    command.arg(preferences.parent().unwrap()).args(arguments);
    command.env("MOZ_CRASHREPORTER_DISABLE", "1");
    command
}

/// A page with a word in each of two opposite corners, which a picture shows only if it is cropped
/// exactly to the page.
pub const CORNERS: &str = "<p style='position: fixed; margin: 4px; top: 0; left: 0'>northwest</p>\
    <p style='position: fixed; margin: 4px; bottom: 0; right: 0'>southeast</p>\
    <p style='margin-top: 99px'>an ordinary <a href=/>article</a> about kilns</p>\
    <input type=password value=swordfish99>";

/// Asserts that a screenshot shows all of [`CORNERS`], and that none shows the address bar.
#[track_caller]
pub fn assert_cropped_to_the_page(desktop: &Desktop) {
    let seen = desktop.screenshots().concat();
    assert_has(&seen, "northwest");
    assert_has(&seen, "southeast");
    assert!(!seen.contains("127.0"), "{seen}");
}

/// These are the endings of Firefox 153's titles that do not keep its name and the marker together
/// after the last dash.
#[test]
fn a_private_window_is_recognised_however_a_language_words_its_title() {
    let endings = [
        "Mozilla Firefox — Yksityinen selaus",
        "Mozilla Firefox - приватно прегледање",
        "Anonymní prohlížení Mozilly Firefoxu",
        "Súkromné prehliadanie Mozilly Firefoxu",
        "Ichinan okem pa k'amaya'l",
        "Mozilla Firefox",
    ];
    let frames =
        endings.map(|ending| desk::frame("Firefox", &format!("Clinic — {ending}"), "hours"));
    let titles = desk::imported(frames.into()).rows("MATCH (f:frame) RETURN f.title");
    assert_eq!(titles, json!([["Clinic — Mozilla Firefox"]]));
}

#[test]
#[ignore = "needs Firefox; run `.ci/extended desktops`"]
fn a_page_is_read_but_not_a_hidden_tab_an_excluded_site_or_a_private_window() {
    let desktop = Desktop::start();
    let public = serve_page("The private life of plants", CORNERS);
    let hidden = serve_page("Behind", "unopened letter");
    let bank = serve_page("My bank", "mortgage statement");
    let private = serve_page("Clinic hours", "dermatology on Tuesday");
    desktop.sandbox.ok(&["config", "excluded_sites", &bank]);
    // Firefox exposes its pages because the recording began before it started.
    let _recorder = desktop.record_counting();
    desktop.await_samples(1);
    desktop.launch(&mut firefox(&desktop, &[&public, &hidden]));
    desktop.focus("The private life");
    let frame = desktop.frame("f.text CONTAINS 'ordinary article about' AND f.image IS NOT NULL");
    assert_eq!(frame["url"], json!(public));
    assert_has(frame["app"].as_str().unwrap(), "Firefox");
    assert_has(&desktop.run(CHRONICLE, &["doctor"]), "read from Firefox");

    desktop.launch(&mut firefox(&desktop, &["--new-tab", &bank]));
    desktop.focus("My bank");
    desktop.await_samples(3);
    desktop.launch(&mut firefox(&desktop, &["--private-window", &private]));
    desktop.focus("Clinic hours");
    desktop.await_samples(3);
    assert_has(&desktop.run(CHRONICLE, &["doctor"]), "excluded or private");

    let later = serve_page("Afterwards", "glaze recipes");
    desktop.launch(&mut firefox(&desktop, &["--new-window", &later]));
    desktop.focus("Afterwards");
    desktop.frame(&format!("f.text = 'glaze recipes' AND f.url = '{later}'"));
    desktop.sandbox.ok(&["stop"]);
    assert_cropped_to_the_page(&desktop);
    desktop.assert_never_stored(&[
        "swordfish",
        "unopened",
        "My bank",
        "mortgage",
        "Clinic",
        "dermatology",
        &private,
    ]);
}

#[test]
#[ignore = "needs Firefox; run `.ci/extended desktops`"]
fn a_firefox_that_exposes_nothing_is_read_by_ocr_but_not_its_private_window() {
    let desktop = Desktop::start();
    desktop.launch(&mut firefox(&desktop, &[&serve_page("Pottery", CORNERS)]));
    desktop.focus("Pottery");
    let private = serve_page("Clinic hours", "dermatology on Tuesday");
    desktop.launch(&mut firefox(&desktop, &["--private-window", &private]));
    desktop.focus("Clinic hours");
    let _recorder = desktop.record_counting();
    desktop.await_samples(3);
    desktop.focus("Pottery");
    desktop.frame("f.title STARTS WITH 'Pottery' AND f.text CONTAINS 'about kilns'");
    desktop.sandbox.ok(&["stop"]);
    desktop.assert_never_stored(&["Clinic", "dermatology", &private]);
}
