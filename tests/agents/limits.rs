//! Tests that a server stays usable beside a stopped writer and slow clients, and drops the work of a
//! client that has left.

use std::io::Read;
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::*;
use crate::support::{CHRONICLE, assert_has, succeeds};

const ENDLESS: &str = "UNWIND range(1, 9999999999999) AS i WITH i WHERE i < 0";

pub fn signal(sandbox: &Sandbox, name: &str, process: &Running) {
    let command = format!("kill -{name} {}", process.0.id());
    succeeds(sandbox.program("sh").args(["-c", &command]).output().unwrap());
}

/// Starts a write that never ends, and returns once it holds the store.
pub fn endless_writer(sandbox: &Sandbox) -> Running {
    let query = format!("{ENDLESS} CREATE (:quetzalith)");
    let writer = Running(sandbox.command(&["query", &query]).spawn().unwrap());
    let note = || std::fs::read_to_string(sandbox.home().join("store/writer.lock")).ok();
    let expected = format!("{} chronicle query\n", writer.0.id());
    eventually("the writer", || note().filter(|note| *note == expected));
    // It opens the file next. A writer that is stopped during that keeps even readers out.
    let beat = || std::fs::metadata(sandbox.home().join("store/writer.lock")).unwrap().modified();
    let first = beat().unwrap();
    eventually("a heartbeat", || (beat().unwrap() > first).then_some(()));
    sandbox.rows("RETURN 1");
    writer
}

fn add(server: &Server, n: usize) -> Answer {
    server.post("/add", json!([{"type": "frame", "app": "Notes", "text": format!("added {n}")}]))
}

fn log(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path().join("serve.log")).unwrap()
}

fn connect(server: &Server, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream
}

fn head(path: &str, length: usize) -> String {
    let accepted = MCP_HEADERS.map(|(name, value)| format!("{name}: {value}\r\n")).concat();
    format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{accepted}Content-Length: {length}\r\n\r\n")
}

#[test]
fn reads_and_pause_answer_beside_a_stopped_writer_and_other_writers_name_it() {
    let sandbox = with_demo();
    let (server, writer) = (Server::start(&sandbox, &[]), endless_writer(&sandbox));
    let holder = format!("process {} (`chronicle query`)", writer.0.id());
    signal(&sandbox, "STOP", &writer);
    let ended = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for n in 0..16 {
            let (server, holder, ended) = (&server, &holder, &ended);
            scope.spawn(move || {
                let refused = add(server, n);
                ended.fetch_add(1, Ordering::Relaxed);
                assert_has(refused.json(409)["error"]["message"].as_str().unwrap(), holder);
            });
        }
        eventually("the wait", || (log(&sandbox).matches(&holder).count() == 16).then_some(()));
        let write = json!({"query": "CREATE (:note)", "write": true});
        scope.spawn(|| server.post("/query", write).json(409));
        server.post("/pause", json!({})).json(200);
        assert_ne!(server.get("/search?query=export").json(200)["total"], 0);
        assert_eq!(ended.load(Ordering::Relaxed), 0);
    });
    let message = sandbox.fails(&["forget", "--app", "Slack", "--yes"]);
    assert_has(&message, &format!("gave up waiting for {holder}"));
    drop(writer);
    add(&server, 0).json(200);
}

#[test]
fn a_writer_outwaits_a_long_live_one_unless_it_has_a_time_limit() {
    let sandbox = with_demo();
    let (server, writer) = (Server::start(&sandbox, &[]), endless_writer(&sandbox));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| add(&server, 0));
        // This limit is longer than the wait for a writer that is stopped.
        let message = sandbox.fails(&["query", "--timeout", "12", "CREATE (:note)"]);
        assert_has(&message, "Waiting for process");
        assert_has(&message, "time limit");
        drop(writer);
        waiting.join().unwrap().json(200);
    });
}

#[test]
fn silent_connections_are_dropped_and_keep_no_one_out() {
    let sandbox = with_demo();
    let mut command = sandbox.program("sh");
    command.args(["-c", "ulimit -n 256 && exec \"$0\" serve --port 0", CHRONICLE]);
    let server = Server::spawn(&sandbox, command);
    let sent =
        ["", "GET /health HTTP/1.1\r\nHo", &head("/add", 9), &head("/mcp", 9)].map(String::from);
    let streams: Vec<_> = (0..300).map(|n| connect(&server, &sent[n % 4])).collect();
    server.get("/health").json(200);
    assert_ne!(server.get("/search?query=export").json(200)["total"], 0);
    // The newest ones are still open, so it was not their time limit that made room.
    streams[296].set_nonblocking(true).unwrap();
    assert!(streams[296].peek(&mut [0]).is_err());
    streams[296].set_nonblocking(false).unwrap();
    for (n, mut stream) in streams.into_iter().enumerate().skip(296) {
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert_eq!(reply.starts_with("HTTP/1.1 408"), n % 4 >= 2, "{n}: {reply}");
    }
}

#[test]
fn a_query_stops_when_its_client_hangs_up() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[("CHRONICLE_LOG", "debug")]);
    let query = json!({"query": format!("{ENDLESS} RETURN i")});
    let call = json!({"name": "cypher", "arguments": query});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call});
    for (n, (path, body)) in [("/query", query), ("/mcp", call)].into_iter().enumerate() {
        let body = body.to_string();
        let stream = connect(&server, &(head(path, body.len()) + &body));
        let logged = |words: &str| (log(&sandbox).matches(words).count() > n).then_some(());
        eventually("the call", || logged("a call began"));
        drop(stream);
        eventually("its end", || logged("a call failed"));
        assert!(logged("Cancelled").is_some(), "{path}: {}", log(&sandbox));
    }
}
