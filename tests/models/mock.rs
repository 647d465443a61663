//! Mocks the hosted APIs on loopback. It rejects the requests that they reject, and otherwise
//! follows a script.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use super::strict;

/// The mock accepts only this key.
pub const KEY: &str = "mock-key-0001";

/// Says how to answer one request.
#[derive(Clone, Default)]
pub struct MockReply {
    text: Option<String>,
    calls: Vec<(String, Value)>,
    /// This uses the terms of chat completions: `length`, `content_filter` or `refusal`.
    end: Option<&'static str>,
    /// If this status and body are set, they replace the fields above.
    raw: Option<(u16, String)>,
    headers: Vec<(&'static str, String)>,
    held: bool,
}

impl MockReply {
    pub fn text(text: &str) -> MockReply {
        MockReply { text: Some(text.into()), ..MockReply::default() }
    }

    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> MockReply {
        let calls = calls.into_iter().map(|(name, arguments)| (name.into(), arguments)).collect();
        MockReply { calls, ..MockReply::default() }
    }

    pub fn raw(status: u16, body: impl ToString) -> MockReply {
        MockReply { raw: Some((status, body.to_string())), ..MockReply::default() }
    }

    /// Returns an error that asks for no wait, so that retries are quick.
    pub fn error(status: u16, code: &str) -> MockReply {
        let error = json!({"message": format!("mock says {code}"), "type": "error", "param": null, "code": code});
        MockReply::raw(status, json!({"error": error})).header("retry-after", "0")
    }

    pub fn header(mut self, name: &'static str, value: &str) -> MockReply {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.into()));
        self
    }

    pub fn ending(self, reason: &'static str) -> MockReply {
        MockReply { end: Some(reason), ..self }
    }

    /// Holds the reply back until [`Mock::release`] is called.
    pub fn held(self) -> MockReply {
        MockReply { held: true, ..self }
    }

    fn body(&self, path: &str) -> Value {
        let (calls, end) = (self.calls.iter(), self.end);
        // A string is sent as it is, to simulate arguments that are not valid JSON.
        let text =
            |arguments: &Value| arguments.as_str().map_or(arguments.to_string(), String::from);
        if path.ends_with("/messages") {
            let tools = calls.map(|(name, input)| json!({"type": "tool_use", "id": "t", "name": name, "input": input}));
            let texts = self.text.iter().map(|text| json!({"type": "text", "text": text}));
            let reason =
                end.map_or("end_turn", |end| if end == "length" { "max_tokens" } else { end });
            json!({"content": texts.chain(tools).collect::<Value>(), "stop_reason": reason})
        } else if path.ends_with("/responses") {
            let calls = calls.map(|(name, arguments)| json!({"type": "function_call", "call_id": "c", "name": name, "arguments": text(arguments)}));
            let refusal =
                json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
            let output: Value = calls.chain((end == Some("refusal")).then_some(refusal)).collect();
            let status = if end == Some("length") { "incomplete" } else { "completed" };
            json!({"status": status, "error": null, "output": output})
        } else {
            let calls = calls.map(|(name, arguments)| json!({"id": "c", "type": "function", "function": {"name": name, "arguments": text(arguments)}}));
            let refusal = (end == Some("refusal")).then_some("No.");
            let message = json!({"role": "assistant", "content": self.text, "refusal": refusal, "tool_calls": calls.collect::<Value>()});
            let reason = end.filter(|_| refusal.is_none()).unwrap_or("stop");
            json!({"choices": [{"message": message, "finish_reason": reason}]})
        }
    }
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub at: Instant,
}

#[derive(Default)]
struct State {
    script: VecDeque<MockReply>,
    requests: Vec<Request>,
    connections: usize,
    released: bool,
    /// If this is true, the mock acts as a local server, which needs no key.
    keyless: bool,
}

pub struct Mock {
    /// The URL ends in `/v1`.
    pub url: String,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl Mock {
    pub fn start() -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let state = Arc::<(Mutex<State>, Condvar)>::default();
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                shared.0.lock().unwrap().connections += 1;
                let shared = shared.clone();
                std::thread::spawn(move || answer(&stream, &shared));
            }
        });
        Mock { url, state }
    }

    pub fn keyless() -> Mock {
        let mock = Mock::start();
        mock.state.0.lock().unwrap().keyless = true;
        mock
    }

    /// Returns the variables that make the mock the `openai` provider.
    pub fn variables(&self) -> [(&str, &str); 2] {
        [("OPENAI_API_KEY", KEY), ("OPENAI_BASE_URL", &self.url)]
    }

    /// Replaces the script. Once it runs out, each reply has one word of text and no tool calls.
    pub fn script(&self, replies: impl IntoIterator<Item = MockReply>) {
        self.state.0.lock().unwrap().script = replies.into_iter().collect();
    }

    pub fn release(&self) {
        self.state.0.lock().unwrap().released = true;
        self.state.1.notify_all();
    }

    /// Returns all requests so far, including rejected ones.
    pub fn log(&self) -> Vec<Request> {
        self.state.0.lock().unwrap().requests.clone()
    }

    /// Returns the bodies of all requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.log().into_iter().map(|request| request.body).collect()
    }

    pub fn connections(&self) -> usize {
        self.state.0.lock().unwrap().connections
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.release();
    }
}

fn answer(mut stream: &TcpStream, shared: &(Mutex<State>, Condvar)) -> Option<()> {
    let request = read(stream)?;
    let mut state = shared.0.lock().unwrap();
    let scripted = match strict::objection(&request, state.keyless) {
        Some((status, param, message)) => {
            let error =
                json!({"message": message, "type": "invalid_request_error", "param": param});
            MockReply::raw(status, json!({"error": error}))
        }
        None => state.script.pop_front().unwrap_or_else(|| MockReply::text("Done.")),
    };
    state.requests.push(request.clone());
    drop(shared.1.wait_while(state, |state| scripted.held && !state.released));
    let (status, body) =
        scripted.raw.clone().unwrap_or_else(|| (200, scripted.body(&request.path).to_string()));
    let headers: String =
        scripted.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!(
        "HTTP/1.1 {status} Mock\r\nconnection: close\r\ncontent-length: {}\r\n",
        body.len()
    );
    stream.write_all(format!("{head}{headers}\r\n{body}").as_bytes()).ok()
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.strip_prefix("POST ")?.split(' ').next()?.to_owned();
    let header =
        |line: String| line.split_once(": ").map(|(name, it)| (name.to_lowercase(), it.into()));
    let headers: BTreeMap<String, String> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Request { path, headers, body: serde_json::from_slice(&body).ok()?, at: Instant::now() })
}
