//! Tests the access log: what it notes through each door, and how `forget` reaches it.

use std::fs::{self, File};

use serde_json::{Value, json};

use super::{Agent, MCP_HEADERS, Server, initialize, with_demo};
use crate::support::{Sandbox, assert_has, eventually};

/// Waits until the log has this many entries, and returns them, oldest first.
#[track_caller]
pub(super) fn logged(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    let mut rows = eventually("the entries of the access log", || {
        let page = sandbox.json(&["access", "--json", "--limit", "1000"]);
        page["rows"].as_array().filter(|rows| rows.len() >= count).cloned()
    });
    assert_eq!(rows.len(), count, "{rows:#?}");
    rows.reverse();
    rows
}

fn log_bytes(sandbox: &Sandbox) -> String {
    let files = fs::read_dir(sandbox.home().join("access")).unwrap();
    let bytes = files.flat_map(|file| fs::read(file.unwrap().path()).unwrap_or_default());
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into()
}

fn ids(sandbox: &Sandbox, query: &str) -> Value {
    let mut ids: Vec<_> = sandbox
        .rows(query)
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row[0].as_u64().unwrap())
        .collect();
    ids.sort_unstable();
    ids.dedup();
    assert!(!ids.is_empty(), "{query}");
    json!(ids)
}

#[test]
fn tools_resources_and_prompts_are_logged_with_their_frames() {
    let sandbox = with_demo();
    let mut agent = Agent::reading(&sandbox);
    let frame = agent.call("get_frame", json!({"id": 3}));
    let hits = agent.call("search_history", json!({"query": "BILL-142", "limit": 3}));
    agent.request("resources/read", json!({"uri": "chronicle://frame/5"}));
    let prompt = json!({"name": "use_my_computer_context", "arguments": {"task": "Acme export"}});
    agent.request("prompts/get", prompt);
    agent.result("fetch", json!({"id": "frame:7"}));
    agent.refused("get_frame", json!({"id": 99999}));
    // The process writes its last entries as it ends.
    drop(agent.process.0.stdin.take());
    agent.process.0.wait().unwrap();
    assert_eq!(log_bytes(&sandbox).lines().count(), 6);

    let log = logged(&sandbox, 6);
    let expected = json!({
        "time": log[0]["time"], "client": "test", "door": "stdio", "profile": null,
        "operation": "get_frame", "via": null, "asked": "id: 3", "outcome": "answered",
        "frames": [3], "more_frames": 0, "screenshot": false, "bytes": frame.len(),
        "session": null
    });
    assert_eq!(log[0], expected);
    let shown = hits.lines().filter_map(|line| line.strip_prefix("- frame ")?.split(' ').next());
    let mut shown: Vec<u64> = shown.map(|id| id.parse().unwrap()).collect();
    shown.sort_unstable();
    assert!(!shown.is_empty());
    assert_eq!(log[1]["frames"], json!(shown));
    assert_eq!(log[2]["via"], "resource chronicle://frame/5");
    assert_eq!(log[2]["frames"], json!([5]));
    assert_eq!(log[3]["via"], "prompt use_my_computer_context");
    assert_eq!(log[3]["frames"], sandbox.json(&["context", "Acme export", "--json"])["frames"]);
    assert_eq!(log[4]["frames"], json!([7]));
    assert_eq!((&log[5]["outcome"], &log[5]["frames"]), (&json!("failed"), &json!([])));

    let total =
        |filter: &[&str]| sandbox.json(&[&["access", "--json"], filter].concat())["total"].take();
    assert_eq!(total(&["--client", "TEST", "--since", "1h ago"]), 6);
    for filter in
        [["--client", "other"], ["--until", "1h ago"], ["--profile", "x"], ["--frame", "99999"]]
    {
        assert_eq!(total(&filter), 0, "{filter:?}");
    }
    assert_has(&sandbox.ok(&["access", "--frame", "5"]), "chronicle://frame/5");
    assert_has(&sandbox.ok(&["access", "--limit", "2"]), "4 more left out: continue with offset 2");
}

#[test]
fn cypher_is_logged_with_the_frames_whose_content_it_returned() {
    let sandbox = with_demo();
    sandbox.ok(&["query", "CREATE QUERY second() TOOL AS MATCH (f:frame {id: 2}) RETURN f.title"]);
    let mut agent = Agent::reading(&sandbox);
    let cases = [
        ("MATCH (f:frame) WHERE f.text CONTAINS 'BILL-142' RETURN {}", "f.text", "f.id"),
        ("MATCH (f:frame) RETURN {} ORDER BY f.ts DESC LIMIT 3", "toUpper(f.text)", "f.id"),
        ("MATCH (f:frame) RETURN {} ORDER BY f.title, f.id LIMIT 2", "f", "f.id"),
        ("MATCH (f:frame) RETURN {} LIMIT 5", "properties(f)", "f.id"),
        ("MATCH (f:frame) WHERE f.id < 4 RETURN {}", "collect(f {.title})", "f.id"),
        ("MATCH (f:frame) WHERE f.id < 4 RETURN {}", "collect(f['text'])", "f.id"),
        ("MATCH (f:frame) WHERE f.id < 4 RETURN {}", "f {.*}.text", "f.id"),
        ("USE scope({session: 1}) MATCH (f:frame {id: 9}) RETURN {}", "f.text", "f.id"),
        ("MATCH (p:passage) WHERE p.frame < 6 RETURN {}", "p.text", "p.frame"),
        (
            "CALL text.search('evidence', 'refund') YIELD node WHERE node:frame RETURN {}",
            "node.text",
            "node.id",
        ),
    ];
    for (query, content, _) in cases {
        agent.call("cypher", json!({"query": query.replace("{}", content)}));
    }
    agent.call("cypher", json!({"query": "MATCH (f:frame) WHERE f.text <> '' RETURN count(f)"}));
    agent.call("second", json!({}));

    let log = logged(&sandbox, cases.len() + 2);
    for ((query, _, id), entry) in cases.iter().zip(&log) {
        assert_eq!(entry["frames"], ids(&sandbox, &query.replace("{}", id)), "{entry}");
    }
    assert_eq!(log[cases.len()]["frames"], json!([]));
    assert_eq!(log[cases.len() + 1]["operation"], "second");
    assert_eq!(log[cases.len() + 1]["frames"], json!([2]));
}

#[test]
fn http_clients_are_logged_by_name_and_the_web_ui_is_not() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    let mcp = |agent: &str, method: &str, params: Value| {
        let own = [("User-Agent", agent), ("X-Chronicle-UI", "1")];
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        server.send("POST", "/mcp", &[MCP_HEADERS, own].concat(), &body.to_string()).json(200);
    };
    server.send("GET", "/frames/1", &[("X-Chronicle-UI", "1")], "").json(200);
    server.get("/health").json(200);
    server.send("GET", "/frames/2", &[("User-Agent", "report/2")], "").json(200);
    mcp("sdk/1", "initialize", initialize("2025-11-25"));
    for agent in ["sdk/1", "curl/8"] {
        mcp(agent, "tools/call", json!({"name": "get_frame", "arguments": {"id": 3}}));
    }
    let log = logged(&sandbox, 3);
    let seen: Vec<_> =
        log.iter().map(|it| json!([it["client"], it["door"], it["frames"]])).collect();
    assert_eq!(
        json!(seen),
        json!([["report/2", "rest", [2]], ["test", "http", [3]], ["curl/8", "http", [3]]])
    );
    assert_eq!(server.get("/access?frame=2").json(200)["rows"], json!([log[0]]));
}

#[test]
fn no_secret_reaches_the_log() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    sandbox.ok(&["profile", "set", "one"]);
    let token = sandbox.ok(&["profile", "token", "one"]);
    server
        .post("/settings", json!({"mask_patterns": ["EMP-\\d+"], "openai_api_key": "plainword"}))
        .json(200);
    let frame = json!({"type": "frame", "ts": "2026-03-02T09:00:00Z", "app": "1Password", "window": "Vault", "text": "walrus"});
    server.post("/add", json!([frame])).json(200);
    server.post("/forget", json!({"matching": "narwhal"})).json(200);
    let query = format!("// EMP-4471 ana@example.com {token}RETURN $password");
    server
        .post("/query", json!({"query": query, "params": {"password": "plumOtter4471"}}))
        .json(200);
    assert_has(logged(&sandbox, 4)[3]["asked"].as_str().unwrap(), "RETURN $password");

    // While the settings cannot be read, the user's patterns are unknown.
    sandbox.write("chronicle/settings.toml", "mask_patterns = [");
    server.post("/query", json!({"query": "RETURN 'EMP-4471'"}));
    assert_eq!(logged(&sandbox, 5)[4]["asked"], Value::Null);
    let bytes = log_bytes(&sandbox);
    for secret in ["plainword", "walrus", "narwhal", "EMP-4471", "ana@", "plumOtter", token.trim()]
    {
        assert!(!bytes.contains(secret), "{secret} is in {bytes}");
    }
}

#[test]
fn the_log_follows_the_home_into_encryption() {
    let sandbox = with_demo();
    let mut agent = Agent::reading(&sandbox);
    agent.call("search_history", json!({"query": "zeppelin before"}));
    logged(&sandbox, 1);
    assert_has(&log_bytes(&sandbox), "zeppelin");
    sandbox.ok(&["encryption", "on", "--key-file", "history.key"]);
    agent.call("search_history", json!({"query": "zeppelin after"}));
    assert_eq!(logged(&sandbox, 2)[1]["asked"], "query: zeppelin after");
    assert!(!log_bytes(&sandbox).contains("zeppelin"));
    sandbox.ok(&["forget", "--matching", "zeppelin after", "--yes"]);
    assert_eq!(logged(&sandbox, 1)[0]["asked"], "query: zeppelin before");
    fs::remove_file(sandbox.path().join("history.key")).unwrap();
    assert_has(&sandbox.fails(&["access"]), "history.key");
}

#[test]
fn forget_removes_the_entries_with_its_text_its_frames_or_its_time() {
    let sandbox = with_demo();
    let in_slack = ids(&sandbox, "MATCH (f:frame {app: 'Slack'}) RETURN f.id")[0].take();
    let elsewhere = ids(&sandbox, "MATCH (f:frame) WHERE f.app <> 'Slack' RETURN f.id")[0].take();
    let mut agent = Agent::reading(&sandbox);
    agent.call("search_history", json!({"query": "Zeppelin\n\"Hangar\""}));
    agent.call("get_frame", json!({"id": in_slack}));
    agent.call("get_frame", json!({"id": elsewhere}));
    logged(&sandbox, 3);

    let preview = sandbox.command(&["forget", "--matching", "zeppelin hangar"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&preview.stdout), "This would delete 1 logged call.");
    logged(&sandbox, 3);
    let forget = |selection: [&str; 2]| {
        sandbox.json(&[&["forget", "--yes", "--json"], &selection[..]].concat())["access_entries"]
            .take()
    };
    assert_eq!(forget(["--matching", "zeppelin hangar"]), 1);
    assert!(!log_bytes(&sandbox).contains("Zeppelin"));
    assert_eq!(forget(["--app", "Slack"]), 1);
    assert_eq!(logged(&sandbox, 1)[0]["frames"], json!([elsewhere]));
    assert_eq!(forget(["--until", "2001-01-01"]), 0);
    assert_eq!(forget(["--since", "5 minutes ago"]), 1);
    assert_eq!(log_bytes(&sandbox), "");

    agent.call("search_history", json!({"query": "later"}));
    assert_eq!(logged(&sandbox, 1)[0]["asked"], "query: later");
}

#[test]
fn a_log_that_cannot_be_written_stops_no_read_and_is_still_reached_by_forget() {
    let sandbox = with_demo();
    // The server's next write fails, because this file cannot be read. The entry stays in its memory.
    let obstacle = sandbox.home().join("run/last-forget");
    fs::create_dir_all(&obstacle).unwrap();
    let server = Server::start(&sandbox, &[]);
    server.get("/search?query=zeppelin").json(200);
    let output = sandbox.path().join("serve.log");
    eventually("a warning", || {
        fs::read_to_string(&output).unwrap().contains("access log cannot be written").then_some(())
    });
    let lock = File::create(sandbox.home().join("run/access.lock")).unwrap();
    lock.lock().unwrap();
    server.get("/frames/1").json(200);
    drop(lock);

    #[cfg(unix)]
    {
        let signal = |name: &str| {
            let pid = server.process.0.id().to_string();
            assert!(sandbox.program("kill").args([name, &pid]).status().unwrap().success());
        };
        // The server is stopped at a moment when it does not hold the log's lock.
        let lock = File::create(sandbox.home().join("run/access.lock")).unwrap();
        lock.lock().unwrap();
        signal("-STOP");
        drop(lock);
        fs::remove_dir(&obstacle).unwrap();
        sandbox.ok(&["forget", "--matching", "zeppelin", "--yes"]);
        signal("-CONT");
        let log = logged(&sandbox, 2);
        assert_eq!(
            (&log[0]["operation"], &log[0]["asked"]),
            (&json!("search_history"), &Value::Null)
        );
        assert!(!log_bytes(&sandbox).contains("zeppelin"));
    }
}
