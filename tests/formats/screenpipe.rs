//! Tests importing screenpipe's databases, in each of their layouts.

use std::path::Path;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use rusqlite::Connection;
use serde_json::json;
use sha2::{Digest, Sha256};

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
    let script = format!(
        "{PLAIN} CREATE TABLE frame_payloads (frame_id, state); INSERT INTO frame_payloads VALUES (7, 'sealed');"
    );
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

const SPEECH: &str = "
    CREATE TABLE audio_transcriptions (id INTEGER PRIMARY KEY, timestamp, transcription, device,
        is_input_device, start_time, end_time);
    CREATE TABLE meeting_transcript_segments (id INTEGER PRIMARY KEY, meeting_id, captured_at,
        transcript, device_name, device_type, speaker_name, speaker_id);
    CREATE TABLE meetings (id INTEGER PRIMARY KEY, meeting_start, meeting_end, title);
    CREATE TABLE speakers (id INTEGER PRIMARY KEY, name, hallucination);";

#[test]
fn what_the_microphone_hears_of_the_loudspeakers_is_imported_once() {
    let sandbox = Sandbox::new();
    let script = "INSERT INTO audio_transcriptions VALUES
        (1, '2026-03-02 10:00:00.0', 'we will ship the export on friday then', 'Mic', 1, 0, 3),
        (2, '2026-03-02 10:00:00.3', 'We will ship the exports on Friday, then.', 'Out', 0, 0, 3),
        (3, '2026-03-02 10:00:05', 'We will ship the exports on Friday, then?', 'Mic', 1, 0, 3),
        (4, '2026-03-02 10:01:00', 'Yes.', 'Out', 0, 0, 1),
        (5, '2026-03-02 10:01:00.3', 'yes', 'Mic', 1, 0, 1),
        (6, '2026-03-02 10:01:02', 'Yes.', 'Mic', 1, 0, 1),
        (7, '2026-03-02 10:02:00', '我们周五发布导出功能', 'Out', 0, 0, 2),
        (8, '2026-03-02 10:02:00.3', '我们周五发布导出功能。好的，我来写发布说明', 'Mic', 1, 0, 5),
        (9, '2026-03-02 10:03:00', 'Can you see my screen now?', 'Out', 0, 0, 2),
        (10, '2026-03-02 10:03:00.3', 'Sorry, I was on mute again.', 'Mic', 1, 0, 2),
        (11, '2026-03-02 10:04:00', 'The totals match the ledger for all of the last quarter.', 'Out', 0, 0, 5),
        (12, '2026-03-02 10:04:00.3', 'The totals match the ledger for all of the last quarter. I will tell finance.', 'Mic', 1, 0, 7);";
    drop(database(&sandbox, &format!("{PLAIN}{SPEECH}{script}")));
    assert_has(&import(&sandbox), "4 rows of speech that was transcribed twice");
    let expected = [
        "10:00:00.3 3.0 ||We will ship the exports on Friday, then.",
        "10:00:05 3.0 ||We will ship the exports on Friday, then?",
        "10:01:00 1.0 ||Yes.",
        "10:01:02 1.0 ||Yes.",
        "10:02:00.3 5.0 ||我们周五发布导出功能。好的，我来写发布说明",
        "10:03:00 2.0 ||Can you see my screen now?",
        "10:03:00.3 2.0 ||Sorry, I was on mute again.",
        "10:04:00.3 7.0 ||The totals match the ledger for all of the last quarter. I will tell finance.",
    ];
    assert_eq!(utterances(&sandbox), expected);
}

#[test]
fn a_meeting_that_was_transcribed_live_is_imported_once() {
    let sandbox = Sandbox::new();
    let script = "
        INSERT INTO speakers VALUES (1, 'Maya Chen', 0);
        INSERT INTO meetings VALUES (4, '2026-03-02T10:00:00Z', '2026-03-02T10:01:00Z', 'Review');
        INSERT INTO meeting_transcript_segments VALUES
            (1, 4, '2026-03-02T10:00:05+00:00', 'The refunds are negative now.', 'Out', 'output', 'speaker 1', 1),
            (2, 4, '2026-03-02T10:00:12+00:00', 'So the totals finally match.', 'Out', 'output', 'Tom Berg', NULL),
            (3, 4, '2026-03-02T10:01:30+00:00', 'Bye.', 'Mic', 'input', NULL, NULL);
        INSERT INTO audio_transcriptions VALUES
            (1, '2026-03-02T10:00:00Z', 'the refunds are negative now so the totals finally match', 'Out', 0, 0, 11),
            (2, '2026-03-02T10:01:30Z', 'Bye.', 'Mic', 1, 0, 0);";
    drop(database(&sandbox, &format!("{PLAIN}{SPEECH}{script}")));
    import(&sandbox);
    let expected = [
        "10:00:05 0.0 Review|Maya Chen|The refunds are negative now.",
        "10:00:12 0.0 Review|Tom Berg|So the totals finally match.",
        "10:01:30 0.0 Review||Bye.",
    ];
    assert_eq!(utterances(&sandbox), expected);
}

/// Writes a Parquet file with one row, and returns its checksum.
fn archive(path: &Path, id: i64, texts: &[(&str, &str)]) -> String {
    let columns: String =
        texts.iter().map(|(name, _)| format!("optional binary {name} (STRING);")).collect();
    let schema = format!("message row {{ required int64 id; {columns} }}");
    let schema = parquet::schema::parser::parse_message_type(&schema).unwrap();
    let zstd = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), zstd.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut ids = group.next_column().unwrap().unwrap();
    ids.typed::<Int64Type>().write_batch(&[id], None, None).unwrap();
    ids.close().unwrap();
    for (_, text) in texts {
        let (mut column, text) = (group.next_column().unwrap().unwrap(), [ByteArray::from(*text)]);
        column.typed::<ByteArrayType>().write_batch(&text, Some(&[1]), None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let bytes = file.into_inner().unwrap();
    std::fs::write(path, &bytes).unwrap();
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Makes a folder whose storage screenpipe has compressed, with a stale `db.sqlite`.
fn compressed() -> Sandbox {
    let sandbox = Sandbox::new();
    drop(database(&sandbox, PLAIN));
    let descriptor = r#"{"format": 1, "database_id": "d", "index": "storage/g/index.sqlite"}"#;
    sandbox.write("screen pipe #1/storage.json", descriptor);
    let index = sandbox.write("screen pipe #1/storage/g/index.sqlite", "");
    let file = |name, id, texts: &[_]| archive(&index.with_file_name(name), id, texts);
    let screen = file("f.parquet", 1, &[("full_text", "ask dana@corp.example")]);
    let speech = file("s.parquet", 1, &[("transcription", "Ship it.")]);
    let private = [("text_content", "clinic"), ("window_title", "Firefox Private Browsing")];
    let private = file("p.parquet", 1, &private);
    let copied = file("c.parquet", 2, &[("text_content", "an older text"), ("window_title", "a")]);
    let script = format!(
        "CREATE TABLE frames (id INTEGER PRIMARY KEY, timestamp, app_name, full_text);
        CREATE TABLE frame_payloads (frame_id INTEGER PRIMARY KEY, state, file_id);
        CREATE TABLE payload_files (id TEXT PRIMARY KEY, search_path, search_checksum);
        CREATE TABLE _bulk_files (id INTEGER PRIMARY KEY, path, checksum);
        CREATE TABLE audio_transcriptions (id INTEGER PRIMARY KEY, timestamp, transcription,
            _archive_file, _archive_mask);
        CREATE TABLE ui_events (id INTEGER PRIMARY KEY, timestamp, event_type, app_name,
            text_content, window_title, _archive_file, _archive_mask);
        INSERT INTO frames VALUES (1, '2026-09-20 09:00:00', 'Mail', NULL),
            (2, '2026-09-20 09:00:10', 'Notes', 'milk');
        INSERT INTO frame_payloads VALUES (1, 'sealed', 'f'), (2, 'staged', NULL);
        INSERT INTO payload_files VALUES ('f', 'storage/g/f.parquet', '{screen}');
        INSERT INTO _bulk_files VALUES (1, 'storage\\g\\s.parquet', '{speech}'),
            (2, 'storage/g/p.parquet', '{private}'), (3, 'storage/g/c.parquet', '{copied}');
        INSERT INTO audio_transcriptions VALUES (1, '2026-09-20 10:00:00', '', 1, 0),
            (2, '2026-09-20 10:01:00', 'Lunch?', NULL, 1);
        INSERT INTO ui_events VALUES (1, '2026-09-20 11:00:00', 'clipboard', 'Firefox', NULL, NULL, 2, 0),
            (2, '2026-09-20 12:00:00', 'clipboard', 'Notes', 'copied words', NULL, 3, 1);
        -- One of screenpipe's indexes calls a function that only screenpipe has.
        CREATE INDEX digests ON audio_transcriptions (lower(transcription));
        PRAGMA writable_schema = ON;
        UPDATE sqlite_schema SET sql = replace(sql, 'lower', 'own_hash') WHERE name = 'digests';"
    );
    Connection::open(index).unwrap().execute_batch(&script).unwrap();
    sandbox
}

#[test]
fn compressed_storage_is_followed_and_its_archives_are_read() {
    let sandbox = compressed();
    assert_has(&import(&sandbox), "screenpipe has moved its database");
    assert_eq!(frames(&sandbox), ["09:00:00 10.0 Mail|||ask [email]", "09:00:10 5.0 Notes|||milk"]);
    assert_eq!(utterances(&sandbox), ["10:00:00 0.0 ||Ship it.", "10:01:00 0.0 ||Lunch?"]);
    assert_eq!(sandbox.rows("MATCH (e:event) RETURN e.text"), json!([["copied words"]]));
    for file in ["screen pipe #1/storage.json", "screen pipe #1/storage/g/index.sqlite"] {
        assert_has(&sandbox.ok(&["import", file]), "0 events, 0 utterances; 5 already there");
    }
}

#[test]
fn archives_and_databases_that_cannot_be_read_are_reported() {
    let sandbox = compressed();
    std::fs::remove_file(sandbox.path().join("screen pipe #1/storage/g/f.parquet")).unwrap();
    for damaged in ["s", "p"] {
        sandbox.write(&format!("screen pipe #1/storage/g/{damaged}.parquet"), "PAR1");
    }
    let report = import(&sandbox);
    for part in [
        "2 frames, 1 event, 1 utterance",
        "skipped 2 rows whose text is archived",
        "frames without text: 1",
        "cannot be read: 3, such as \"storage/g/f.parquet\" (it is missing)",
    ] {
        assert_has(&report, part);
    }
    for (descriptor, why) in [
        (r#"{"index": "storage/h/index.sqlite"}"#, "which is missing"),
        (r#"{"index": "../db.sqlite"}"#, "outside its folder"),
        ("{", "does not name a database"),
    ] {
        sandbox.write("screen pipe #1/storage.json", descriptor);
        assert_has(&sandbox.fails(&["import", FILE]), why);
    }
}
