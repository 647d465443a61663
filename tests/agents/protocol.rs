//! Tests the MCP protocol: versions, schemas, and how a connection starts and ends.

use serde_json::{Value, json};

use super::{Agent, MCP_HEADERS, Server, initialize, with_demo};
use crate::support::{Sandbox, assert_has, repository, succeeds};

#[test]
fn each_protocol_version_is_answered() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    let post = |headers: &[(&str, &str)], method: &str, params: &Value| {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        server.send("POST", "/mcp", &[&MCP_HEADERS[..], headers].concat(), &body).json(200)
    };
    let mut call = json!({"name": "get_context", "arguments": {"task": "finish the Acme export"}});
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut agent = Agent::spawn(sandbox.command(&["mcp", "stdio", "--no-record"]));
        for hello in [
            agent.request("initialize", initialize(version)),
            post(&[], "initialize", &initialize(version)),
        ] {
            assert_eq!(hello["result"]["protocolVersion"], version);
            assert_eq!(hello["result"]["serverInfo"]["name"], "chronicle");
            assert_has(hello["result"]["instructions"].as_str().unwrap(), "Call get_context");
        }
        agent.notify("notifications/initialized", json!({}));
        assert_has(&agent.request("tools/call", call.clone()).to_string(), "export.ts");
        assert_has(
            &post(&[("MCP-Protocol-Version", version)], "tools/call", &call).to_string(),
            "export.ts",
        );
    }

    // This version has no handshake.
    let version = "2026-07-28";
    call["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
    let headers = [
        ("MCP-Protocol-Version", version),
        ("Mcp-Method", "tools/call"),
        ("Mcp-Name", "get_context"),
    ];
    let mut agent = Agent::spawn(sandbox.command(&["mcp", "--no-record"]));
    for answer in [agent.request("tools/call", call.clone()), post(&headers, "tools/call", &call)] {
        assert_eq!(answer["result"]["resultType"], "complete");
        assert_has(&answer.to_string(), "export.ts");
    }
}

#[test]
fn schemas_are_flat_and_annotations_true() {
    let sandbox = Sandbox::new();
    let listing = Agent::reading(&sandbox).request("tools/list", json!({}));
    let mut writers = Vec::new();
    for tool in listing["result"]["tools"].as_array().unwrap() {
        assert!(tool["description"].as_str().unwrap().chars().count() <= 2048, "{tool}");
        for property in tool["inputSchema"]["properties"].as_object().unwrap().values() {
            assert!(property["type"].is_string() && property["description"].is_string(), "{tool}");
        }
        for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
            assert!(tool["annotations"][hint].is_boolean(), "{tool}");
        }
        writers
            .extend(tool["name"].as_str().filter(|_| tool["annotations"]["readOnlyHint"] == false));
    }
    writers.sort_unstable();
    assert_eq!(
        writers,
        ["rebuild_graph", "remember", "start_recording", "stop_recording", "tune_graph"]
    );
}

#[test]
fn tools_are_listed_even_when_the_store_cannot_open() {
    let sandbox = Sandbox::new();
    sandbox.write("chronicle", "a file where the folder should be");
    let mut agent = Agent::reading(&sandbox);
    assert_has(&agent.request("tools/list", json!({})).to_string(), "get_context");
    assert_has(&agent.refused("get_context", json!({})), "chronicle");

    std::fs::remove_file(sandbox.home()).unwrap();
    assert_has(&agent.call("get_context", json!({})), "# Computer context");
}

#[test]
fn a_piped_conversation_is_answered_before_the_server_ends() {
    let sandbox = with_demo();
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": initialize("2025-06-18")});
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "list_sessions"}});
    assert_has(
        &succeeds(sandbox.pipe(&["mcp"], format!("{hello}\n{ready}\nnot json\n{call}\n"))),
        "synthetic",
    );
    assert_eq!(succeeds(sandbox.pipe(&["mcp"], "")), "");
}

#[test]
fn manifests_carry_this_version_and_name_files_that_exist() {
    let read = |path: &str| {
        serde_json::from_slice::<Value>(&std::fs::read(repository().join(path)).unwrap()).unwrap()
    };
    let marketplace = read(".claude-plugin/marketplace.json");
    let plugin = read(&format!(
        "{}/.claude-plugin/plugin.json",
        marketplace["plugins"][0]["source"].as_str().unwrap()
    ));
    let (gemini, registry) = (read("gemini-extension.json"), read("server.json"));
    for manifest in [&plugin, &gemini, &registry, &registry["packages"][0]] {
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
    assert!(repository().join(gemini["contextFileName"].as_str().unwrap()).is_file());
    assert!(registry["description"].as_str().unwrap().len() <= 100);
}
