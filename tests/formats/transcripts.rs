//! Tests importing transcripts as Zoom, Teams and Whisper write them.

use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{resaved, utterances};
use crate::support::{Sandbox, assert_has, fails};

const ZOOM: &str = "WEBVTT\r\n\r\n1\r\n00:00:01.500 --> 00:00:04.000\r\nMaya Chen: One thing: mail dana@corp.example\r\n\r\n\
    2\r\n00:00:04.000 --> 00:01:00.000\r\n李明: 好的\r\n";

fn import(name: &str, file: impl AsRef<[u8]>) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write(name, file);
    sandbox.ok(&["import", name, "--start", "2026-03-02 10:00"]);
    utterances(&sandbox)
}

#[test]
fn zoom_names_its_speakers_in_the_text() {
    let expected = [
        "10:00:01.5 2.5 Sprint review|Maya Chen|One thing: mail [email]",
        "10:00:04 56.0 Sprint review|李明|好的",
    ];
    assert_eq!(import("Sprint_review.transcript.vtt", ZOOM), expected);
    for bytes in resaved(ZOOM) {
        assert_eq!(import("Sprint review.txt", bytes), expected);
    }
}

#[test]
fn teams_has_voices_ids_and_unpadded_times() {
    let file = "WEBVTT\r\n\r\n0:2:2.40 --> 0:2:3.540\r\n<v Chen, Maya>Q&amp;A next</v>\r\n\r\n\
        3f2a9c1e-5b7d-4e8f-9a0b-1c2d3e4f5a6b/12-0\r\n00:02:04.000 --> 00:02:06.000\r\n<v Tom Berg>Note: two\r\nlines</v>\r\n";
    assert_eq!(
        import("call.vtt", file),
        ["10:02:02.04 1.5 call|Chen, Maya|Q&A next", "10:02:04 2.0 call|Tom Berg|Note: two lines"]
    );
}

#[test]
fn whispers_three_files_agree() {
    let vtt =
        "WEBVTT\n\n00:00.380 --> 00:02.000\nStep one: open it\n\n00:02.000 --> 00:03.000\n42\n";
    let srt = "1\n00:00:00,380 --> 00:00:02,000\nStep one: open it\n\n2\n00:00:02,000 --> 00:00:03,000\n42\n";
    let json = r#"{"text": " Step one: open it 42", "segments": [
        {"id": 0, "start": 0.38, "end": 2.0, "text": " Step one: open it", "tokens": [1], "avg_logprob": NaN},
        {"id": 1, "start": 2, "end": 3, "text": " 42"}, {"start": 3, "end": 3, "text": ""}], "language": "en"}"#;
    for (name, file) in [("talk.vtt", vtt), ("talk.srt", srt), ("talk.json", json)] {
        let expected = ["10:00:00.38 1.62 talk||Step one: open it", "10:00:02 1.0 talk||42"];
        assert_eq!(import(name, file), expected, "{name}");
    }
}

#[test]
fn rolling_captions_give_each_word_once() {
    let cues = [
        ("00.160", "02.000", " \nwe<00:00:00.400><c> ship</c><00:00:00.900><c> in</c>"),
        ("02.000", "02.010", "we ship in\n "),
        ("02.010", "04.000", "we ship in\nMay<00:00:02.500><c> no</c>"),
        ("04.000", "04.010", "May no\n "),
        ("04.010", "05.000", "May no\nMay<00:00:04.500><c> no</c>"),
        ("05.000", "05.010", " \n "),
        ("09.000", "10.000", " \n2026"),
        ("10.000", "10.010", "2026\n "),
    ];
    let cues = cues.map(|(start, end, text)| {
        format!("00:00:{start} --> 00:00:{end} align:start position:0%\n{text}\n\n")
    });
    let file = format!("WEBVTT\nKind: captions\nLanguage: en\n\n{}", cues.concat());
    let expected = [
        "10:00:00.16 1.84 talk||we ship in",
        "10:00:02.01 1.99 talk||May no",
        "10:00:04.01 0.99 talk||May no",
        "10:00:09 1.0 talk||2026",
    ];
    assert_eq!(import("talk.vtt", &file), expected);
    assert_eq!(import("talk.vtt", file.replace("\n \n", "\n\n").replace('\n', "\r\n")), expected);
}

#[test]
fn a_cue_that_whisper_repeats_to_underline_each_word_is_one_utterance() {
    let file = "1\n00:00:01,000 --> 00:00:01,400\n<u>Ship</u> it\n\n\
        2\n00:00:01,400 --> 00:00:01,600\nShip it\n\n\
        3\n00:00:01,600 --> 00:00:02,000\nShip <u>it</u>\n\n\
        4\n00:00:02,000 --> 00:00:03,000\nNo.\n\n5\n00:00:03,000 --> 00:00:04,000\nNo.\n";
    let expected = ["10:00:01 1.0 a||Ship it", "10:00:02 1.0 a||No.", "10:00:03 1.0 a||No."];
    assert_eq!(import("a.srt", file), expected);
}

#[test]
fn without_a_start_it_ended_when_the_file_was_saved() {
    let sandbox = Sandbox::new();
    let file = std::fs::File::options().write(true).open(sandbox.write("call.vtt", ZOOM)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_772_445_660)).unwrap();
    let report = sandbox.ok(&["import", "call.vtt"]);
    assert_has(&report, "starts at 2026-03-02 10:00:00 +00:00, the file's modification time");
    assert_has(&sandbox.ok(&["import", "call.vtt"]), "2 already there");
    assert_eq!(
        sandbox.rows("MATCH (:person {name: 'Maya Chen'})-[:spoke_in]->(m) RETURN m.name, m.secs"),
        json!([["call", 58.5]])
    );
    assert_has(&fails(sandbox.pipe(&["import", "-"], ZOOM)), "--start");
}

#[test]
fn what_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vtt", ZOOM.replace("00:00:04.000 -->", "00:0x:04.000 -->"));
    sandbox.write("b.srt", b"1\n00:00:01,000 --> 00:00:02,000\ncaf\xe9\n");
    assert_has(&sandbox.fails(&["import", "a.vtt", "--start", "03/02/2026"]), "is not a time");
    assert_has(&sandbox.fails(&["import", "b.srt"]), "line 3 is not UTF-8");
    assert_has(&sandbox.fails(&["import", "a.vtt"]), "a.vtt: line 8");
    assert_eq!(utterances(&sandbox).len(), 1);

    let prose = sandbox.pipe(&["import", "-"], "Maya: hello").stderr;
    assert_has(&String::from_utf8(prose).unwrap(), "WebVTT, SRT and Whisper transcripts");
    sandbox.write("empty.vtt", "");
    assert_has(&sandbox.ok(&["import", "empty.vtt"]), "the file is empty");
}
