//! Tests that a name which a user took keeps its meaning when a later version builds in the same
//! name.

use serde_json::Value;

use super::*;
use crate::agents::{Agent, Server};
use crate::support::{assert_has, repository};

/// Each of the user's queries returns this value.
const MARK: &str = "theirs-7f3";

/// Stores queries as a user of an earlier release could have done. It uses the language crate
/// directly, which knows none of the server's built-in names.
fn store_queries(sandbox: &Sandbox, names: &[String], marks: &str) {
    let db = chronicle_lang::Database::open(sandbox.home().join("store")).unwrap();
    for name in names {
        let query = format!("CREATE QUERY {name}() {marks} AS RETURN '{MARK}' AS mark");
        db.query(&query, &Default::default()).unwrap();
    }
}

fn built_in_names(sandbox: &Sandbox) -> Vec<String> {
    let all = "CALL () { CALL db.queries() YIELD name RETURN name \
        UNION CALL db.procedures() YIELD name RETURN name } RETURN collect(name)";
    serde_json::from_value(sandbox.rows(all)[0][0].take()).unwrap()
}

/// Stores a query under every name that the server builds in.
fn take_all_names(sandbox: &Sandbox) -> Vec<String> {
    let mut names = built_in_names(sandbox);
    names.retain(|name| !name.starts_with("db."));
    names.push("export.take".into());
    store_queries(sandbox, &names, "");
    names
}

#[test]
fn a_users_query_with_a_built_in_name_answers_the_user() {
    let sandbox = Sandbox::new();
    let names = take_all_names(&sandbox);
    let calls: Vec<_> =
        names.iter().map(|it| format!("CALL {it}() YIELD mark RETURN mark")).collect();
    let all = calls.join(" UNION ALL ");
    sandbox.ok(&["query", &format!("CREATE QUERY mine() TOOL AS {all}")]);
    let marks = json!(vec![[MARK]; names.len()]);
    assert_eq!(sandbox.rows(&all), marks);
    assert_eq!(sandbox.rows("CALL mine()"), marks);

    let server = Server::start(&sandbox, &[]);
    assert_eq!(server.post("/query", json!({"query": all})).json(200)["rows"], marks);
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    assert_has(&agent.call("cypher", json!({"query": all})), MARK);
    assert_has(&agent.call("mine", json!({})), MARK);
    sandbox.ok(&["pipes", "add", "own", "--schedule", "0 0 1 1 *", "--query", &all]);
    assert_has(&sandbox.ok(&["pipes", "run", "own"]), MARK);

    sandbox.ok(&["query", "CREATE OR REPLACE QUERY text.search() AS RETURN 2 AS mark"]);
    assert_eq!(sandbox.rows("CALL text.search()"), json!([[2]]));
    sandbox.ok(&["forget", "--matching", MARK, "--yes"]);
    assert_eq!(sandbox.rows("CALL graph_counts()"), json!([]));
}

#[test]
fn a_users_query_never_runs_for_a_built_in_one() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    take_all_names(&sandbox);
    let commands: [(&[&str], &str); 10] = [
        (&["context", "finish the Acme export"], "export.ts"),
        (&["search", "amount_usd"], "export.ts"),
        (&["ask", "who is reviewing PR 882?"], "882"),
        (&["graph", "show"], "Maya Chen"),
        (&["graph", "node", "pr:882"], "882"),
        (&["graph", "merges"], "export.ts"),
        (&["graph", "export"], "Maya Chen"),
        (&["graph", "export", "--format", "json"], "Maya Chen"),
        (&["contexts", "file", "coding", "--task", "Acme export"], "export.ts"),
        (&["workflows"], "recording"),
    ];
    for (command, expected) in commands {
        let output = sandbox.ok(command);
        assert_has(&output, expected);
        assert!(!output.contains(MARK), "{command:?}");
    }
    let activity = Server::start(&sandbox, &[]).get("/activity").json(200);
    assert!(activity["groups"][0]["secs"].as_f64().unwrap() > 0.0);
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    assert_has(&agent.call("learn_from_recording", json!({"session_id": 1})), "export.ts");
}

#[test]
fn a_script_can_create_any_query_that_the_first_release_let_it_create() {
    let sandbox = Sandbox::new();
    let first = fs::read_to_string(repository().join("tests/fixtures/surface/0.1.0.txt")).unwrap();
    let (released, later): (Vec<_>, Vec<_>) =
        built_in_names(&sandbox).into_iter().partition(|name| {
            ["query", "procedure"].iter().any(|kind| first.contains(&format!("\n{kind} {name} |")))
        });
    assert!(!released.is_empty() && !later.is_empty());

    let server = Server::start(&sandbox, &[]);
    let run = |query: String| server.post("/query", json!({"query": query, "write": true}));
    for name in released {
        let refusal = run(format!("CREATE QUERY {name}() AS RETURN 1")).json(400);
        assert_has(&refusal.to_string(), "is built in");
    }
    for name in later {
        for clause in ["", "IF NOT EXISTS"] {
            run(format!("DROP QUERY {name} IF EXISTS")).json(200);
            run(format!("CREATE QUERY {name}() {clause} AS RETURN '{MARK}'")).json(200);
            assert_eq!(run(format!("CALL {name}()")).json(200)["rows"], json!([[MARK]]));
        }
    }
}

#[test]
fn only_a_tool_of_the_first_release_keeps_its_name_from_a_users_tool() {
    let sandbox = Sandbox::new();
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    let listed = |agent: &mut Agent| -> Vec<String> {
        let tools = agent.request("tools/list", json!({}))["result"]["tools"].take();
        let name = |tool: &Value| tool["name"].as_str().unwrap().to_owned();
        tools.as_array().unwrap().iter().map(name).collect()
    };
    agent.call("list_sessions", json!({}));
    let ours = listed(&mut agent);
    store_queries(&sandbox, &ours, "TOOL");

    let first = fs::read_to_string(repository().join("tests/fixtures/surface/0.1.0.txt")).unwrap();
    let now = listed(&mut agent);
    for name in &ours {
        let is_later = !first.contains(&format!("\ntool {name} |"));
        assert_eq!(now.iter().filter(|it| *it == name).count(), 1, "{name}");
        assert_eq!(now.contains(&format!("chronicle_{name}")), is_later, "{name}");
        if is_later {
            assert_has(&agent.call(name, json!({})), MARK);
        }
    }
    for name in ["list_sessions", "chronicle_list_sessions"] {
        assert!(!agent.call(name, json!({})).contains(MARK));
    }
}

/// Release 0.1.0 wrote this backup. `taken-names.cypher` beside it says what the user had made.
#[test]
fn a_users_documents_passages_and_actions_stay_their_own() {
    let sandbox = Sandbox::new();
    let backup = repository().join("tests/fixtures/format-1/taken-names.tar");
    sandbox.ok(&["restore", backup.to_str().unwrap()]);
    let own = "MATCH (d:document {owner: 'me'})-[:has_passage]->(p:passage)<-[:about]-(a:action) \
        RETURN d.id, d.name, p.text, a.kind";
    let assert_kept = |name: &str| {
        assert_eq!(
            sandbox.rows(own),
            json!([["document:lease", name, "zebra export clause", "sign"]])
        );
        assert_has(&sandbox.fails(&["query", "CREATE (:document {code: 7})"]), "document_id");
        let found =
            "CALL db.index.fulltext.queryNodes('passages', 'zebra') YIELD node RETURN node.id";
        assert_eq!(sandbox.rows(found), json!([[1]]));
    };
    let tagged = "MATCH (f:file:document) RETURN f.name";
    assert_kept("Lease");
    assert_eq!(sandbox.rows(tagged), json!([["export.ts"]]));

    import(&sandbox, line(hours_ago(0), "Code", "export.ts — billing", "BILL-142 quince export"));
    sandbox.ok(&["graph", "build", "--full"]);
    sandbox.ok(&["check"]);
    assert_eq!(sandbox.rows(tagged), json!([["export.ts"]]));
    for command in [["context", "quince export clause"], ["search", "export"]] {
        let output = sandbox.ok(&command);
        assert_has(&output, "quince");
        assert!(!output.contains("zebra") && !output.contains("· file:"), "{output}");
    }

    let writes = "MATCH (d:document {owner: 'me'}) SET d.name = 'Deed'; \
        CREATE (:document {code: 8})-[:has_passage]->(:passage {text: 'new'}); \
        MATCH (d:document {code: 8})-->(p) DETACH DELETE d, p";
    sandbox.ok(&["query", writes]);
    sandbox.ok(&["forget", "--app", "Code", "--yes"]);
    sandbox.ok(&["check"]);
    assert_kept("Deed");
}
