//! Tests the interfaces that agents use: MCP over stdio and HTTP, and REST.

mod access;
mod files;
mod guards;
#[cfg(unix)]
pub mod limits;
#[cfg(target_os = "linux")]
mod live;
pub mod peers;
mod profile_doors;
mod profile_views;
mod protocol;
mod rest;
mod tools;

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Running, Sandbox, eventually};

const TOKEN: &str = "0123456789abcdef-test-token";

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    sandbox
}

/// Runs `chronicle serve` on a free loopback port.
pub struct Server {
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix tests send it signals"))]
    process: Running,
    pub base: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }
}

impl Server {
    pub fn start(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Self {
        let mut command = sandbox.command(&["serve", "--port", "0"]);
        command.envs(variables.iter().copied());
        Self::spawn(sandbox, command)
    }

    /// Starts the server. Its stderr goes to `serve.log` in the sandbox.
    fn spawn(sandbox: &Sandbox, mut command: Command) -> Self {
        let log = sandbox.write("serve.log", "");
        command.stderr(std::fs::File::create(&log).unwrap());
        let mut process = Running(command.spawn().unwrap());
        let base = eventually("the server to listen", || {
            let log = std::fs::read_to_string(&log).unwrap();
            assert!(process.0.try_wait().unwrap().is_none(), "{log}");
            log.split_inclusive(' ')
                .find(|word| word.starts_with("http://") && word.ends_with(' '))
                .map(|url| url.trim().into())
        });
        Self { process, base }
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .build()
            .new_agent();
        let mut request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.base));
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let (head, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.read_to_string().unwrap(),
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &[], &body.to_string())
    }
}

const MCP_HEADERS: [(&str, &str); 2] =
    [("Content-Type", "application/json"), ("Accept", "application/json, text/event-stream")];

fn initialize(version: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

/// Talks plain JSON-RPC to `chronicle mcp`, to test details that an SDK would hide.
pub struct Agent {
    process: Running,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Agent {
    fn spawn(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { process: Running(child), lines, last_id: 0 }
    }

    pub fn connect(command: Command) -> Self {
        let mut agent = Self::spawn(command);
        agent.request("initialize", initialize("2025-11-25"));
        agent.notify("notifications/initialized", json!({}));
        agent
    }

    fn reading(sandbox: &Sandbox) -> Self {
        Self::connect(sandbox.command(&["mcp", "--no-record"]))
    }

    fn write(&mut self, message: Value) {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Sends a request and returns its id.
    fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let mut messages =
            self.lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == id).unwrap()
    }

    fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take()
    }

    /// Calls a tool that must succeed, and returns its text.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.result(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }

    /// Calls a tool that must fail, and returns its text.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.result(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }
}
