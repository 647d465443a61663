//! Tests agents while the test desktop is being captured.

use std::fs::File;
use std::io::Write;
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::peers::python_tool;
use super::tools::number_after;
use super::{Agent, Server, TOKEN};
use crate::query::ENDLESS;
use crate::recording::desktop::{Desktop, serve_page};
use crate::support::{CHRONICLE, Running, assert_has, eventually, repository, succeeds};

/// Starts `serve` so that it can capture this desktop.
fn serve(desktop: &Desktop, variables: &[(&str, &str)]) -> Server {
    let mut command = desktop.command(CHRONICLE, &["serve", "--port", "0"]);
    command.envs(variables.iter().copied());
    Server::spawn(&desktop.sandbox, command)
}

#[test]
fn an_agent_records_a_demonstration_and_learns_its_steps() {
    let desktop = Desktop::start();
    let url = serve_page("Rates", "<p>The quokka rate is 1.08 today.</p>");
    desktop.launch(&mut desktop.chromium(&[&url]));
    desktop.focus("Rates");
    desktop.editor("invoice.txt", "wombat invoice total\n");

    let mut bystander = Agent::connect(desktop.command(CHRONICLE, &["mcp", "--no-record"]));
    assert_has(&bystander.refused("start_recording", json!({})), "chronicle serve");

    let mut agent = Agent::connect(desktop.command(CHRONICLE, &["mcp"]));
    let started =
        agent.call("start_recording", json!({"label": "convert an invoice", "interval": 0.5}));
    desktop.frame("f.text CONTAINS 'wombat'");
    desktop.run("xdotool", &["key", "ctrl+a", "ctrl+c"]);
    desktop.event("e.kind = 'clipboard'");
    desktop.focus("Rates");
    desktop.frame("f.text CONTAINS 'quokka'");
    assert_has(&agent.call("stop_recording", json!({})), "Stopped session 1");

    let steps = agent
        .call("learn_from_recording", json!({"session_id": number_after(&started, "session ")}));
    let (first, rest) = steps.split_once("\n2. ").unwrap_or_else(|| panic!("{steps}"));
    for part in
        ["convert an invoice", "1. `Mousepad`", "invoice.txt", "copied: `wombat invoice total`"]
    {
        assert_has(first, part);
    }
    assert_has(rest, &url);
    assert_has(rest, "quokka rate is 1.08");

    let frame = agent
        .result("get_frame", json!({"id": number_after(first, "frames "), "include_image": true}));
    assert_has(frame["content"][0]["text"].as_str().unwrap(), "> wombat invoice total");
    assert_eq!(frame["content"][1]["mimeType"], "image/webp");
    let image = BASE64_STANDARD.decode(frame["content"][1]["data"].as_str().unwrap()).unwrap();
    assert_eq!((&image[..4], &image[8..12]), (&b"RIFF"[..], &b"WEBP"[..]));
    eventually("the screenshot in the access log", || {
        let log = desktop.sandbox.json(&["access", "--json"]);
        let with_image = log["rows"].as_array()?.iter().filter(|entry| entry["screenshot"] == true);
        (with_image.map(|entry| &entry["operation"]).eq([&json!("get_frame")])).then_some(())
    });

    let is_logged = || desktop.sandbox.ok(&["access", "--json"]).contains("convert an invoice");
    assert!(is_logged());
    desktop.sandbox.ok(&["forget", "--session", "1", "--yes"]);
    assert!(!is_logged());
}

#[test]
fn the_official_sdk_uses_everything_while_a_recorder_and_a_query_share_the_store() {
    let desktop = Desktop::start();
    let sandbox = &desktop.sandbox;
    sandbox.ok(&["demo"]);
    desktop.editor("notes.txt", "the numbat figure was only on this screen");
    let _recorder = desktop.record();
    desktop.frame("f.text CONTAINS 'numbat'");
    let mut query = Agent::spawn(sandbox.command(&["query", "--batch"]));
    let mut write = || {
        query.write(
            json!({"query": "MERGE (n:Mine) SET n.runs = coalesce(n.runs, 0) + 1 RETURN n.runs"}),
        );
        query.lines.next().unwrap().unwrap()
    };

    let server = serve(&desktop, &[("CHRONICLE_TOKEN", TOKEN)]);
    let url = format!("{}/mcp/{TOKEN}", server.base);
    let ways = [
        ("auto", CHRONICLE, "2026-07-28"),
        ("legacy", CHRONICLE, "2025-11-25"),
        ("auto", &url, "2026-07-28"),
        ("legacy", &url, "2025-11-25"),
    ];
    for (run, (mode, target, version)) in (1..).zip(ways) {
        assert_has(&write(), &format!("[[{run}]]"));
        let mut client = python_tool(sandbox, "python");
        client.arg(repository().join("tests/agents/sdk_client.py")).args([mode, target]);
        let output = succeeds(client.output().unwrap());
        assert_has(&output, version);
        assert_has(&output, "numbat figure was only on this screen");
    }
    desktop.editor("later.txt", "the recorder went on");
    desktop.frame("f.session = 2 AND f.text CONTAINS 'went on'");
}

#[test]
fn thirty_cancelled_queries_stop_and_capture_loses_nothing() {
    let desktop = Desktop::start();
    let slow = json!({"name": "cypher", "arguments": {"query": ENDLESS}});
    let log = |name: &str| std::fs::read_to_string(desktop.sandbox.path().join(name)).unwrap();
    // Sixteen calls run at once and the rest wait. Each call that began must end because it was
    // cancelled, not because it reached its time limit.
    let await_lines = |name: &str, line: &str, count: usize| {
        eventually(line, || (log(name).matches(line).count() >= count).then_some(()));
    };
    let await_quiet = |name: &str, before: usize| {
        eventually("every call to end", || {
            let log = log(name);
            assert!(!log.contains("LimitExceeded"), "{log}");
            (log.matches("Query(Cancelled)").count() + before
                == log.matches("a call began").count())
            .then_some(())
        });
    };

    // First, cancel calls over stdio, in the same process that captures.
    let mut command = desktop.command(CHRONICLE, &["mcp"]);
    let file = std::fs::File::create(desktop.sandbox.write("mcp.log", "")).unwrap();
    command.env("CHRONICLE_LOG", "debug").stderr(file);
    let mut agent = Agent::connect(command);
    let window = desktop.terminal("before", &[], "");
    agent.call("start_recording", json!({"interval": 0.5}));
    desktop.frame("f.title = 'before'");
    let requests: Vec<u64> = (0..30).map(|_| agent.begin("tools/call", slow.clone())).collect();
    desktop.run("xdotool", &["set_window", "--name", "during", &window]);
    await_lines("mcp.log", "a call began", 1 + 16);
    for id in requests {
        agent.notify("notifications/cancelled", json!({"requestId": id}));
    }
    await_quiet("mcp.log", 1);
    desktop.frame("f.title = 'during'");

    // Then cancel calls over HTTP, by closing the connection.
    let server = serve(&desktop, &[("CHRONICLE_LOG", "debug")]);
    let mcp = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": slow});
    let send = |(path, body): &(&str, serde_json::Value)| {
        let (mut stream, body) =
            (TcpStream::connect(&server.base["http://".len()..]).unwrap(), body.to_string());
        let headers: String =
            super::MCP_HEADERS.map(|(name, value)| format!("{name}: {value}\r\n")).concat();
        let length = body.len();
        write!(stream, "POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {length}\r\n\r\n{body}").unwrap();
        stream
    };
    let both = [("/mcp", mcp), ("/query", json!({"query": ENDLESS}))];
    let connections: Vec<TcpStream> = both.iter().cycle().take(30).map(send).collect();
    await_lines("serve.log", "a call began", 16);
    drop(connections);
    await_quiet("serve.log", 0);

    desktop.run("xdotool", &["set_window", "--name", "after", &window]);
    desktop.frame("f.title = 'after'");
    agent.call("stop_recording", json!({}));
    assert_eq!(
        desktop.sandbox.rows("MATCH (e:event {kind: 'gap_start'}) RETURN e.text"),
        json!([])
    );
}

#[test]
fn serve_captures_between_sessions_only_when_always_on() {
    let desktop = Desktop::start();
    desktop.terminal("unasked", &[], "");
    let server = serve(&desktop, &[]);
    assert_eq!(server.get("/status").json(200)["capture_pid"], json!(null));
    server.post("/settings", json!({"always_on": true, "capture_interval": 0.5})).json(200);
    assert_eq!(desktop.frame("f.title = 'unasked'")["session"], json!(null));
}

#[test]
fn a_server_that_may_not_record_has_serve_do_it() {
    let desktop = Desktop::start();
    desktop.terminal("by proxy", &[], "");
    let _server = serve(&desktop, &[]);
    let mut agent = Agent::reading(&desktop.sandbox);
    eventually("serve to stand by", || {
        (agent.result("start_recording", json!({}))["isError"] == false).then_some(())
    });
    assert_eq!(desktop.frame("f.title = 'by proxy'")["session"], 1);
}

#[test]
fn the_desktop_announces_each_recording_that_a_client_starts() {
    let desktop = Desktop::start();
    let printed = desktop.sandbox.write("notifications", "");
    let mut dunst = desktop.command("stdbuf", &["-oL", "dunst", "-print"]);
    let _dunst = Running(dunst.stdout(File::create(&printed).unwrap()).spawn().unwrap());
    let owner = "--session --print-reply --dest=org.freedesktop.DBus / \
        org.freedesktop.DBus.NameHasOwner string:org.freedesktop.Notifications";
    let owner: Vec<_> = owner.split(' ').collect();
    eventually("dunst", || desktop.run("dbus-send", &owner).contains("true").then_some(()));
    let announced = |text: &str| {
        eventually(text, || std::fs::read_to_string(&printed).ok().filter(|all| all.contains(text)))
    };

    let server = serve(&desktop, &[]);
    server.send("POST", "/sessions", &[("X-Chronicle-UI", "1")], "").json(200);
    desktop.sandbox.ok(&["profile", "set", "tutor", "--days", "1", "--allow", "record"]);
    let mut agent =
        Agent::spawn(desktop.command(CHRONICLE, &["mcp", "--no-record", "--profile", "tutor"]));
    let mut hello = super::initialize("2025-11-25");
    hello["clientInfo"]["name"] = json!("<i>Tutor\n9");
    agent.request("initialize", hello);
    agent.notify("notifications/initialized", json!({}));
    assert_has(&agent.call("start_recording", json!({})), "session 2");
    assert_has(&agent.call("stop_recording", json!({"session": 2})), "Stopped session 2");
    announced("The client “i Tutor 9” started recording 2.");
    server.send("POST", "/sessions", &[("User-Agent", "curl/8")], "").json(200);
    let all = announced("The client “curl/8” started recording 3.");
    assert_has(&all, "Chronicle is recording your screen");
    assert!(!all.contains("started recording 1"), "{all}");

    // This client has no bus, which stops nothing.
    assert_has(&Agent::reading(&desktop.sandbox).call("start_recording", json!({})), "session 4");
}
