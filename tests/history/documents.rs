//! Tests `chronicle read`, `GET /document` and the tool `read_document`.

use serde_json::{Value, json};

use super::assert_lacks;
use crate::agents::{Agent, Server};
use crate::support::desk::{self, MANUAL_ROWS, SENT, manual, manual_line};
use crate::support::{Sandbox, assert_has};

fn texts(page: &Value) -> Vec<&str> {
    page["passages"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()).collect()
}

fn lines(page: &Value) -> Vec<String> {
    texts(page).into_iter().flat_map(str::lines).map(String::from).collect()
}

fn manual_lines(numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(manual_line).collect()
}

#[test]
fn however_a_page_is_scrolled_each_line_is_read_once_and_in_order() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut tops = vec![200_usize];
        for _ in 0..25 {
            tops.push(tops[tops.len() - 1] + random.usize(..=16) - 8);
        }
        let sandbox = desk::imported(tops.iter().map(|top| manual(*top)).collect());
        let (first, last) = (tops.iter().min().unwrap(), tops.iter().max().unwrap());
        let page = sandbox.json(&["read", "kiln", "manual", "--limit", "200", "--json"]);
        assert_eq!(lines(&page), manual_lines(*first..last + MANUAL_ROWS), "{tops:?}");
    }
}

#[test]
fn pages_add_up_to_the_document_at_every_door() {
    let sandbox = desk::imported((0..10).map(|step| manual(8 * step)).collect());
    let server = Server::start(&sandbox, &[]);
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    let (mut next, mut read, mut pages) = (Some(0), Vec::new(), 0);
    while let Some(offset) = next {
        let command = ["read", "document:1", "--limit", "5", "--offset", &offset.to_string()];
        let page = sandbox.json(&[&command[..], &["--json"]].concat());
        let route = format!("/document?document=document:1&limit=5&offset={offset}");
        assert_eq!(server.get(&route).json(200), page);

        let arguments = json!({"document": "document:1", "limit": 5, "offset": offset});
        let text = agent.call("read_document", arguments);
        assert_eq!(text.trim_end(), sandbox.ok(&command).trim_end());
        let quoted: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("> ")).collect();
        assert_eq!(quoted, lines(&page));

        read.extend(lines(&page));
        (next, pages) = (page["next_offset"].as_u64(), pages + 1);
        match next {
            Some(next) => assert_has(&text, &format!("continue with offset {next}.")),
            None => assert_lacks(&text, "left out"),
        }
    }
    assert!(pages > 2);
    assert_eq!(read, manual_lines(0..72 + MANUAL_ROWS));
    assert_has(&sandbox.ok(&["read", "document:1", "--offset", "4000000000"]), "No more.");
}

#[test]
fn a_frame_opens_its_document_at_what_it_shows() {
    let sandbox = desk::imported((0..10).map(|step| manual(8 * step)).collect());
    let page = sandbox.json(&["read", "--frame", "6", "--limit", "3", "--json"]);
    let read = lines(&page);
    assert!(read.contains(&manual_line(44)) && !read.contains(&manual_line(30)), "{page}");
    for passage in page["passages"].as_array().unwrap() {
        let cited =
            sandbox.rows(&format!("MATCH (f:frame {{id: {}}}) RETURN f.text", passage["frame"]));
        assert_has(cited[0][0].as_str().unwrap(), passage["text"].as_str().unwrap());
    }
}

#[test]
fn a_chat_and_a_meeting_have_their_speakers_and_a_file_its_last_text() {
    let sandbox = desk::imported(desk::morning());
    let cue = |minute: u32, speaker: &str, text: &str| {
        let ts = format!("2026-03-02T10:0{minute}:00Z");
        json!({"type": "transcript", "ts": ts, "duration": 5, "speaker": speaker, "meeting": "Firing plan", "text": text})
    };
    super::import(&sandbox, [cue(2, "Tom Berg", "Then cone six."), cue(1, "Ana Silva", "It ran.")]);
    let said = |name: &str| -> Value {
        let page = sandbox.json(&["read", name, "--json"]);
        page["passages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["speaker"], it["text"]]))
            .collect()
    };
    assert_eq!(
        said("firing plan"),
        json!([["Ana Silva", "It ran."], ["Tom Berg", "Then cone six."]])
    );
    assert_eq!(
        said("studio"),
        json!([
            ["Ana Silva", "Is the glaze firing still on for tonight?"],
            ["Tom Berg", "Only if the controller builds again"],
            ["You", SENT]
        ])
    );
    let source = sandbox.ok(&["read", "fire.c"]);
    assert_has(&source, &format!(">     {}\n", desk::MENDED));
    assert_lacks(&source, desk::BROKEN);
    assert_has(&sandbox.ok(&["read", "fire.c", "--until", "2026-03-02T09:02:00Z"]), desk::BROKEN);
    let shell = sandbox.ok(&["read", "--frame", "5"]);
    assert_eq!(shell.matches(desk::COMPILER).count(), 1, "{shell}");
    assert_lacks(&shell, "git reba");
}

#[test]
fn a_long_page_ends_before_a_reply_would_be_cut() {
    let text: Vec<_> = manual_lines(0..900);
    let sandbox = desk::imported(vec![desk::frame("Preview", "Long.pdf", &text.join("\n"))]);
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    let reply = agent.call("read_document", json!({"document": "long", "limit": 200}));
    assert_has(&reply, "more passages left out: continue with offset ");
    assert_lacks(&reply, "too long");
}

#[test]
fn mistakes_say_how_to_go_on() {
    assert_has(&Sandbox::new().fails(&["read", "anything"]), "no document is called `anything`");
    let sandbox = desk::imported(desk::morning());
    let server = Server::start(&sandbox, &[]);
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    for (arguments, status, why) in [
        (json!({}), 400, "either a document or a frame"),
        (json!({"document": "kiln", "frame": 1}), 400, "either a document or a frame"),
        (json!({"document": "kiln", "limit": 0}), 400, "from 1 to"),
        (json!({"document": "kiln", "since": "soonish"}), 400, "not a time"),
        (json!({"document": "zeppelin"}), 404, "no document is called `zeppelin`"),
        (json!({"document": "document:99"}), 404, "a context pack gives the ids"),
        (json!({"document": "kiln", "until": "2020-01-01"}), 404, "in that time"),
        (json!({"document": "kiln", "session": 7}), 404, "no session 7"),
        (json!({"frame": 999}), 404, "no frame 999"),
    ] {
        assert_has(&agent.refused("read_document", arguments.clone()), why);
        let pair = |(name, value): (&String, &Value)| format!("{name}={value}").replace('"', "");
        let query: Vec<_> = arguments.as_object().unwrap().iter().map(pair).collect();
        let error = server.get(&format!("/document?{}", query.join("&"))).json(status);
        assert_has(error["error"]["message"].as_str().unwrap(), why);
    }
    assert_has(&sandbox.fails(&["read"]), "required");
    assert_has(&sandbox.fails(&["read", "--frame", "18446744073709551615"]), "there is no frame");
    for words in ["", " ", "\"", "(", "*", "a:[b TO", "\u{1b}[2J"] {
        assert_has(&sandbox.fails(&["read", "--", words]), "no document is called");
    }
}
