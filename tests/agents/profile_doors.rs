//! Tests how a client gets a profile, and which tools and routes it then reaches.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::access::logged;
use super::{Agent, Answer, MCP_HEADERS, Server, TOKEN, with_demo};
use crate::support::{Sandbox, assert_has};

const WRITING: [&str; 3] = ["rebuild_graph", "remember", "tune_graph"];
const RECORDING: [&str; 3] = ["doctor", "start_recording", "stop_recording"];

fn run(sandbox: &Sandbox, command: &str) -> String {
    sandbox.ok(&command.split(' ').collect::<Vec<_>>()).trim().into()
}

fn with_token(server: &Server, token: &str, method: &str, path: &str, body: Value) -> Answer {
    let bearer = format!("Bearer {token}");
    let headers = [&MCP_HEADERS[..], &[("Authorization", &bearer)]].concat();
    let body = if body.is_null() { String::new() } else { body.to_string() };
    server.send(method, path, &headers, &body)
}

fn names(reply: &Value) -> BTreeSet<String> {
    let tools = reply["result"]["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

#[test]
fn changing_a_profile_keeps_what_is_not_mentioned() {
    let sandbox = Sandbox::new();
    assert_has(&run(&sandbox, "profile"), "There is no profile");
    run(&sandbox, "profile set work --days 7 --except-apps Slack,Signal --allow record,write");
    let mut expected = json!({
        "name": "work", "days": 7, "apps": [], "except_apps": ["Slack", "Signal"], "sites": ["a.example"],
        "except_sites": [], "screenshots": false, "record": true, "write": false, "token_created": null
    });
    run(&sandbox, "profile set work --sites a.example --deny write");
    assert_eq!(sandbox.json(&["profile", "--json"])["profiles"], json!([expected]));
    (expected["days"], expected["except_apps"]) = (Value::Null, json!([]));
    let changed =
        sandbox.json(&["profile", "set", "work", "--days", "0", "--except-apps", "", "--json"]);
    assert_eq!((&changed["days"], &changed["except_apps"]), (&Value::Null, &json!([])));

    for (command, complaint) in [
        ("profile set ../up", "cannot be the name"),
        ("profile set work --allow write --deny write", "both allowed and denied"),
        ("profile set work --allow everything", "screenshots"),
        ("profile token typo", "no profile `typo`"),
        ("profile revoke typo", "no profile `typo`"),
        ("profile remove typo", "no profile `typo`"),
        ("mcp --profile typo", "no profile `typo`"),
        ("mcp config cursor --profile typo", "no profile `typo`"),
        ("mcp install cursor --profile typo", "no profile `typo`"),
    ] {
        assert_has(&sandbox.fails(&command.split(' ').collect::<Vec<_>>()), complaint);
    }
    assert_eq!(sandbox.json(&["profile", "--json"])["profiles"], json!([expected]));
}

#[test]
fn the_user_is_told_of_a_profile_that_may_not_do_what_they_think() {
    let sandbox = with_demo();
    let report = run(&sandbox, "profile set work --except-apps Slack,Slakc");
    assert_has(&report, "`Slakc` matches no app");
    assert!(!report.contains("`Slack` matches no app"), "{report}");

    let saved =
        sandbox.json(&["profile", "set", "work", "--except-sites", "a.de; b.de;", "--json"]);
    assert_eq!(saved["except_sites"], json!(["a.de", "b.de"]));

    run(&sandbox, "profile token work");
    for (variables, warns) in [(&[][..], true), (&[("CHRONICLE_TOKEN", TOKEN)], false)] {
        Server::start(&sandbox, variables).get("/health").json(200);
        let log = fs::read_to_string(sandbox.path().join("serve.log")).unwrap();
        assert_eq!(log.contains("gets full access"), warns, "{log}");
    }

    assert_has(&run(&sandbox, "mcp install cursor"), "sees everything");
    run(&sandbox, "mcp install cursor --profile work");
    run(&sandbox, "profile remove work");
    assert_has(&run(&sandbox, "mcp clients"), "work (removed");
}

#[test]
fn installing_again_keeps_the_profile_until_it_is_replaced_or_removed() {
    let sandbox = Sandbox::new();
    run(&sandbox, "profile set one");
    run(&sandbox, "profile set two");
    for (client, file, old) in [
        (
            "cursor",
            ".cursor/mcp.json",
            r#"{"mcpServers": {"chronicle": {"args": ["mcp", "--profile=one", "--no-record"]}}}"#,
        ),
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers.chronicle]\nargs = ['mcp', '--profile', 'one', '--no-record']",
        ),
    ] {
        let file = sandbox.write(file, old);
        for (flags, profile) in [
            ("", Some("one")),
            (" --profile two", Some("two")),
            ("", Some("two")),
            (" --no-profile", None),
        ] {
            let report = run(&sandbox, &format!("mcp install {client}{flags}"));
            assert_has(&report, profile.unwrap_or("sees everything"));
            let text = fs::read_to_string(&file).unwrap();
            assert_has(&text, "--no-record");
            assert_eq!(text.matches("--profile").count(), usize::from(profile.is_some()), "{text}");
            let clients = sandbox.json(&["mcp", "clients", "--json"]);
            let status =
                clients.as_array().unwrap().iter().find(|it| it["name"] == client).unwrap();
            assert_eq!(status["profile"], json!(profile));
        }
    }
    for client in sandbox.json(&["mcp", "clients", "--json"]).as_array().unwrap() {
        let name = client["name"].as_str().unwrap();
        let snippet = run(&sandbox, &format!("mcp config {name} --profile two"));
        assert_has(&snippet, if name == "http" { "Bearer $PROFILE_TOKEN" } else { "--profile" });
        assert_has(&snippet, "two");
    }
}

#[test]
fn a_client_on_stdio_has_the_rights_that_its_profile_has_at_that_moment() {
    let sandbox = with_demo();
    let all = names(&Agent::reading(&sandbox).request("tools/list", json!({})));
    run(&sandbox, "profile set work");
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record", "--profile", "work"]));
    let missing = |agent: &mut Agent| -> Vec<String> {
        all.difference(&names(&agent.request("tools/list", json!({})))).cloned().collect()
    };
    assert_eq!(missing(&mut agent).len(), WRITING.len() + RECORDING.len());
    for tool in WRITING.iter().chain(&RECORDING) {
        assert_has(&agent.refused(tool, json!({})), "lacks the right");
    }
    assert_has(
        &agent.refused("chronicle_remember", json!({"text": "x"})),
        "lacks the right `write`",
    );
    assert_has(
        &agent.refused("get_frame", json!({"id": 1, "include_image": true})),
        "`screenshots`",
    );
    agent.call("get_frame", json!({"id": 1}));
    let log = logged(&sandbox, 9);
    assert!(log.iter().all(|entry| entry["profile"] == "work"));
    assert_eq!(sandbox.json(&["access", "--refused", "--json"])["total"], 8);

    run(&sandbox, "profile set work --allow write,screenshots");
    assert_eq!(missing(&mut agent), RECORDING);
    agent.call("remember", json!({"text": "The export is done."}));
    agent.call("get_frame", json!({"id": 1, "include_image": true}));
    agent.refused("cypher", json!({"query": "CREATE (:mine)"}));

    run(&sandbox, "profile set work --days 7 --allow record");
    assert_eq!(missing(&mut agent), ["doctor", "tune_graph"]);
    assert_has(&agent.refused("tune_graph", json!({})), "only part of the history");

    run(&sandbox, "profile remove work");
    assert_eq!(missing(&mut agent).len(), all.len());
    assert_has(&agent.refused("get_context", json!({})), "has been removed");
    assert_has(&agent.refused("read_document", json!({"frame": 1})), "has been removed");
    let resource = agent.request("resources/read", json!({"uri": "chronicle://frame/1"}));
    assert_has(resource["error"]["message"].as_str().unwrap(), "has been removed");
}

#[test]
fn a_profiles_token_reaches_only_the_routes_that_read_through_its_view() {
    let sandbox = with_demo();
    run(&sandbox, "profile set work --allow screenshots,record,write");
    let token = run(&sandbox, "profile token work");
    let server = Server::start(&sandbox, &[]);
    let mut open = Vec::new();
    for (path, methods) in server.get("/openapi.json").json(200)["paths"].as_object().unwrap() {
        let filled: Vec<_> =
            path.split('/').map(|it| if it.starts_with('{') { "1" } else { it }).collect();
        for method in methods.as_object().unwrap().keys().map(|it| it.to_uppercase()) {
            if with_token(&server, &token, &method, &filled.join("/"), Value::Null).status != 403 {
                open.push(format!("{method} {path}"));
            }
        }
    }
    open.retain(|route| !route.contains("/health") && !route.contains("/mcp"));
    open.sort();
    let expected = "GET /activity, GET /context, GET /document, GET /fetch, GET /frames/{id}, \
        GET /frames/{id}/thumbnail, GET /graph, GET /graph/find, GET /graph/node, GET /graph/tasks, \
        GET /meetings, GET /search, GET /sessions, GET /sessions/{session_id}/steps, \
        POST /queries/{name}, POST /query";
    assert_eq!(open.join(", "), expected);
    for path in ["/docs", "/openapi.json", "/not/yet/a/route"] {
        with_token(&server, &token, "GET", path, Value::Null).json(403);
    }
    let query = |body| with_token(&server, &token, "POST", "/query", body);
    let refused = query(json!({"query": "CREATE (:mine)", "write": true})).json(403);
    assert_has(refused["error"]["message"].as_str().unwrap(), "Cypher that writes");
    query(json!({"query": "CREATE (:mine)"})).json(400);
    assert_eq!(
        query(json!({"query": "MATCH (n:mine) RETURN count(n)"})).json(200)["rows"],
        json!([[0]])
    );

    // The web UI's header does not keep a profile out of the log.
    let bearer = format!("Bearer {token}");
    server
        .send("GET", "/frames/9", &[("Authorization", &bearer), ("X-Chronicle-UI", "1")], "")
        .json(200);
    crate::support::eventually("the entry", || {
        let page = sandbox.json(&["access", "--profile", "work", "--limit", "1", "--json"]);
        (page["rows"][0]["frames"] == json!([9])).then_some(())
    });
}

#[test]
fn a_token_works_until_it_is_revoked_and_never_falls_back_to_full_access() {
    for variables in [&[][..], &[("CHRONICLE_TOKEN", TOKEN)]] {
        let sandbox = with_demo();
        let server = Server::start(&sandbox, variables);
        let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
        let tools = |token: &str| {
            let in_path =
                server.send("POST", &format!("/mcp/{token}"), &MCP_HEADERS, &list.to_string());
            let in_header = with_token(&server, token, "POST", "/mcp", list.clone());
            let rest = with_token(&server, token, "GET", "/sessions", Value::Null);
            assert_eq!([in_path.status, rest.status], [in_header.status; 2]);
            assert_eq!(in_path.text, in_header.text);
            assert!([200, 401].contains(&rest.status), "{}", rest.text);
            (rest.status == 200).then(|| names(&in_path.json(200)).contains("remember"))
        };
        assert_eq!(tools(TOKEN), Some(true));

        run(&sandbox, "profile set work");
        let first = run(&sandbox, "profile token work");
        assert_eq!(tools(&first), Some(false));
        for wrong in [&first[1..], &first[..first.len() - 1], "typo"] {
            assert_eq!(tools(wrong), None, "{wrong}");
        }
        with_token(&server, "", "GET", "/sessions", Value::Null).json(401);
        let both = with_token(&server, TOKEN, "POST", &format!("/mcp/{first}"), list.clone());
        assert!(!names(&both.json(200)).contains("remember"));
        let stored = fs::read_to_string(sandbox.home().join("keys/profile-tokens.json")).unwrap();
        assert!(!stored.contains(&first[first.len() - 16..]));

        let second = run(&sandbox, "profile token work");
        assert_eq!((tools(&first), tools(&second)), (None, Some(false)));
        assert_eq!(run(&sandbox, "profile revoke work"), "Revoked.");
        assert_eq!(tools(&second), None);

        let third = run(&sandbox, "profile token work");
        run(&sandbox, "profile remove work");
        assert_eq!(tools(&third), None);
        run(&sandbox, "profile set work");
        assert_eq!(tools(&third), None);

        let fourth = run(&sandbox, "profile token work");
        sandbox.write("chronicle/keys/profile-tokens.json", "{");
        with_token(&server, &fourth, "GET", "/sessions", Value::Null).json(500);
    }
}
