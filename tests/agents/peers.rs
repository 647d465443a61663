//! Tests third-party clients: the SDKs that the examples use, and schemathesis.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{Server, TOKEN, with_demo};
use crate::support::{CHRONICLE, Sandbox, assert_has, repository, succeeds, tool};

/// Returns a command for a Python tool that `./dev test` installs, with `chronicle` on its `PATH`.
pub fn python_tool(sandbox: &Sandbox, name: &str) -> Command {
    let binaries = Path::new(CHRONICLE).parent().unwrap();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::iter::once(binaries.to_owned()).chain(std::env::split_paths(&inherited));
    let mut command = sandbox.program(tool(&format!("bin/{name}")));
    command.env("PATH", std::env::join_paths(path).unwrap());
    command
}

fn example(sandbox: &Sandbox, name: &str) -> Command {
    let mut command = python_tool(sandbox, "python");
    command.arg(repository().join("examples").join(name)).arg("finish the Acme export");
    command
}

/// Starts a mock model API on loopback that gives these replies in order. Returns its address and
/// the requests that it receives.
fn mock_api(replies: Vec<Value>) -> (String, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (base, (sender, requests)) =
        (format!("http://{}", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        for reply in replies {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<String> = stream
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            let length = head.iter().find_map(|line| {
                line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
            });
            sender
                .send(serde_json::from_reader(stream.by_ref().take(length.unwrap())).unwrap())
                .unwrap();
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n{reply}").unwrap();
        }
    });
    (base, requests)
}

#[test]
fn the_stdio_example_prints_the_pack() {
    let sandbox = with_demo();
    assert_has(&succeeds(example(&sandbox, "stdio_client.py").output().unwrap()), "export.ts");
}

#[test]
fn the_openai_example_hands_over_an_address_and_token_that_work() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[("CHRONICLE_TOKEN", TOKEN)]);
    let message = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "from the mock"}]});
    let (api, requests) =
        mock_api(vec![json!({"id": "r", "object": "response", "output": [message]})]);
    let mut command = example(&sandbox, "openai_responses.py");
    command.env("OPENAI_BASE_URL", api).env("OPENAI_API_KEY", "mock");
    command.env("CHRONICLE_PUBLIC_URL", &server.base).env("CHRONICLE_TOKEN", TOKEN);
    assert_eq!(succeeds(command.output().unwrap()), "from the mock\n");

    let tool = requests.recv().unwrap()["tools"][0].take();
    let bearer = format!("Bearer {}", tool["authorization"].as_str().unwrap());
    let path = tool["server_url"].as_str().unwrap().strip_prefix(&server.base).unwrap();
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string();
    let headers = [&super::MCP_HEADERS[..], &[("Authorization", &bearer)]].concat();
    assert_has(&server.send("POST", path, &headers, &list).text, "get_context");
}

#[test]
fn the_anthropic_example_gives_the_model_the_pack_that_it_asks_for() {
    let sandbox = with_demo();
    let reply = |block: Value| json!({"id": "m", "type": "message", "role": "assistant", "content": [block]});
    let (api, requests) = mock_api(vec![
        reply(
            json!({"type": "tool_use", "id": "t", "name": "get_context", "input": {"task": "finish the Acme export"}}),
        ),
        reply(json!({"type": "text", "text": "from the mock"})),
    ]);
    let mut command = example(&sandbox, "anthropic_computer_use.py");
    command.env("ANTHROPIC_BASE_URL", api).env("ANTHROPIC_API_KEY", "mock");
    assert_eq!(succeeds(command.output().unwrap()), "from the mock\n");
    assert_has(&requests.recv().unwrap()["tools"].to_string(), r#""name":"computer""#);
    assert_has(&requests.recv().unwrap()["messages"][2].to_string(), "export.ts");
}

#[test]
fn schemathesis_finds_no_server_error_and_no_reply_outside_the_document() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[("CHRONICLE_DISABLE_CAPTURE", "1")]);
    let mut command = python_tool(&sandbox, "schemathesis");
    command.args([
        "run",
        &format!("{}/openapi.json", server.base),
        "--seed",
        "1",
        "--max-examples",
        "10",
    ]);
    command.args([
        "--phases",
        "coverage,fuzzing",
        "--suppress-health-check",
        "all",
        "--request-timeout",
        "60",
    ]);
    command.args([
        "--checks",
        "not_a_server_error,content_type_conformance,response_schema_conformance",
    ]);
    assert_has(&succeeds(command.output().unwrap()), "passed");
}
