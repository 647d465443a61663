//! Tests importing screenpipe's databases, in each of their layouts.

use rusqlite::Connection;
use serde_json::json;

use super::{frames, listing, utterances};
use crate::support::{Sandbox, assert_has};

const FILE: &str = "screen pipe #1/db.sqlite";

fn database(sandbox: &Sandbox, script: &str) -> Connection {
    let database = Connection::open(sandbox.write(FILE, "")).unwrap();
    database.execute_batch(&format!("PRAGMA journal_mode = WAL; {script}")).unwrap();
    database
}

fn import(sandbox: &Sandbox) -> String {
    sandbox.ok(&["import", FILE])
}

const PLAIN: &str = "
    CREATE TABLE frames (id INTEGER PRIMARY KEY, timestamp TIMESTAMP, app_name, window_name,
        browser_url, focused BOOLEAN, device_name, full_text, text_source);
    INSERT INTO frames VALUES
        (1, '2026-03-02 09:00:30', 'Arc', 'Spec', 'https://docs.example/spec', 1, 'm1', 'ask dana@corp.example', 'ocr'),
        (2, '2026-03-02T09:00:00.000000000+00:00', 'Code', 'export.ts', NULL, 1, 'm1', 'amount_usd', 'accessibility'),
        (3, '2026-03-02T09:00:01+00:00', 'Slack', 'OPS-77', NULL, 0, 'm2', 'OPS-77', 'ocr'),
        (4, '2026-03-02T09:00:02+00:00', '', '', NULL, 1, 'm2', 'OPS-77', 'ocr'),
        (5, '2026-03-02T09:00:50+00:00', '1Password', 'Vault', NULL, 1, 'm1', 'hunter2', 'ocr'),
        (6, '2026-03-02T09:01:00+00:00', 'Code', 'export.ts', NULL, 1, 'm1', 'done', 'ocr'),
        (7, '2026-03-02T18:00:00+00:00', NULL, NULL, NULL, NULL, 'm1', NULL, NULL);";

#[test]
fn frames_last_until_the_next_in_focus_and_the_file_is_untouched() {
    let sandbox = Sandbox::new();
    drop(database(&sandbox, PLAIN));
    let path = sandbox.path().join(FILE);
    let before = std::fs::read(&path).unwrap();

    assert_has(&import(&sandbox), "2 rows of windows not in focus");
    let expected = [
        "09:00:00 30.0 Code|export.ts||amount_usd",
        "09:00:30 20.0 Arc|Spec|https://docs.example/spec|ask [email]",
        "09:01:00 5.0 Code|export.ts||done",
        "18:00:00 5.0 Unknown|||",
    ];
    assert_eq!(frames(&sandbox), expected);
    assert_has(&import(&sandbox), "4 already there");
    assert_eq!(frames(&sandbox), expected);
    assert_eq!(std::fs::read(&path).unwrap(), before);
    assert_eq!(listing(path.parent().unwrap()), ["db.sqlite"]);
}

#[test]
fn a_running_screenpipe_is_read_with_its_log_and_text_in_parquet_is_reported() {
    let sandbox = Sandbox::new();
    let script = format!("{PLAIN} CREATE TABLE frame_payloads (frame_id, state);");
    let _running = database(&sandbox, &script);
    assert_has(&import(&sandbox), "frames without text: 1");
    assert_eq!(frames(&sandbox).len(), 4);
}

#[test]
fn the_oldest_layout_has_its_windows_in_ocr_text() {
    let sandbox = Sandbox::new();
    let script = "
        CREATE TABLE frames (id INTEGER PRIMARY KEY, timestamp, app_name, accessibility_text);
        CREATE TABLE ocr_text (frame_id, text, app_name, window_name, focused);
        INSERT INTO frames VALUES (1, '2026-03-02T09:00:00Z', NULL, NULL), (2, '2026-03-02T09:00:10Z', 'Notes', 'milk');
        INSERT INTO ocr_text VALUES (1, 'OPS-77', 'Slack', 'ops', 0), (1, 'amount_usd', 'Code', 'export.ts', 1);";
    drop(database(&sandbox, script));
    import(&sandbox);
    assert_eq!(
        frames(&sandbox),
        ["09:00:00 10.0 Code|export.ts||amount_usd", "09:00:10 5.0 Notes|||milk"]
    );
}

#[test]
fn speech_and_copies_come_in_and_keystrokes_never() {
    let sandbox = Sandbox::new();
    let script = "
        CREATE TABLE audio_transcriptions (id INTEGER PRIMARY KEY, timestamp, transcription, speaker_id, start_time, end_time);
        CREATE TABLE speakers (id INTEGER PRIMARY KEY, name, hallucination);
        CREATE TABLE meetings (meeting_start, meeting_end, title);
        CREATE TABLE ui_events (timestamp, event_type, text_content, app_name, window_title);
        INSERT INTO speakers VALUES (1, 'Maya Chen', 0), (2, NULL, 1);
        INSERT INTO meetings VALUES ('2026-03-02T10:00:00Z', '2026-03-02T10:30:00Z', 'Sprint review');
        INSERT INTO audio_transcriptions VALUES (1, '2026-03-02T10:01:00Z', ' Ship it.', 1, 2.0, 4.5),
            (2, '2026-03-02T10:02:00Z', 'Thanks for watching', 2, 0, 1),
            (3, '2026-03-02 11:00:00', 'Lunch?', NULL, NULL, NULL);
        INSERT INTO ui_events VALUES ('2026-03-02T09:00:05Z', 'text', 'typed words', 'Code', ''),
            ('2026-03-02T09:00:06Z', 'key', 'k', 'Code', ''),
            ('2026-03-02T09:00:07Z', 'clipboard', 'copied words', 'Code', ''),
            ('2026-03-02T09:00:55Z', 'clipboard', 'while in the vault', NULL, NULL),
            ('2026-03-02T12:00:00Z', 'clipboard', 'clinic hours', 'Firefox', 'A — Mozilla Firefox Private Browsing');";
    drop(database(&sandbox, &format!("{PLAIN}{script}")));
    assert_has(&import(&sandbox), "2 rows of keys");
    assert_eq!(
        utterances(&sandbox),
        ["10:01:02 2.5 Sprint review|Maya Chen|Ship it.", "11:00:00 0.0 ||Lunch?"]
    );
    assert_eq!(sandbox.rows("MATCH (e:event) RETURN e.text"), json!([["copied words"]]));
}

#[test]
fn other_databases_and_bad_rows_are_named() {
    let sandbox = Sandbox::new();
    drop(database(&sandbox, "CREATE TABLE notes (text)"));
    assert_has(&sandbox.fails(&["import", FILE]), "not screenpipe's");
    drop(database(&sandbox, &format!("{PLAIN} UPDATE frames SET timestamp = 'soon' WHERE id = 6")));
    assert_has(&sandbox.fails(&["import", FILE]), "row 6: `frames.timestamp`");
    assert_eq!(frames(&sandbox).len(), 3);
}
