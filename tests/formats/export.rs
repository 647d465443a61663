//! Tests exports by reading them with Chronicle itself, with Neo4j's linter and with networkx.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::text;
use crate::agents::Server;
use crate::support::{Sandbox, assert_has, repository, succeeds, tool};

const TITLE: &str = "it's C:\\users\\u0027 \"x\"; // ``` <b>&amp; ]]> $p\r\n## 导出\t😀\u{1b}[2J\u{85}\u{2028}\u{202e} end";

/// Prints what Neo4j's linter finds in each line of a script.
const LINT: &str = r#"
    const { lintCypherQuery } = require("@neo4j-cypher/language-support");
    fs.readFileSync(process.argv[1], "utf8").split("\n").forEach((statement, index) => {
      const { diagnostics } = lintCypherQuery(statement, { defaultLanguage: "CYPHER 5" });
      for (const { message } of diagnostics) console.log(`line ${index + 1}: ${message}`);
    });"#;

/// Creates a history with the demo, a frame with a troublesome title, and data that a user might
/// add by hand.
fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    let frame = json!({"type": "frame", "ts": "2020-03-02T09:00:00.25Z", "duration": 60, "app": "Notes", "window": TITLE, "text": TITLE});
    succeeds(sandbox.pipe(&["import", "-"], frame.to_string()));
    sandbox.rows(
        "CREATE (a:`my label`:note {`a ``key`: 1e300, due: date('2026-03-02'), tags: ['x', 'y'], done: true}),
           (b {id: 1}), (a)-[:`is like` {n: 1}]->(b), (a)-[:`is like` {n: 2}]->(b), (b)-[:uses]->(b)",
    );
    sandbox
}

fn export(sandbox: &Sandbox, format: &str, more: &[&str]) -> String {
    let file = sandbox.ok(&[&["graph", "export", "--format", format], more].concat());
    assert!(!file.contains(['\u{1b}', '\u{85}', '\u{202e}']), "a terminal would obey the {format}");
    file
}

/// Sorts nodes and edges. A node is `[key, labels, properties]`, and an edge is
/// `[start, type, end, properties]`.
fn sorted(nodes: Value, edges: Value) -> [Vec<String>; 2] {
    [nodes, edges].map(|items| {
        let mut items: Vec<_> = items.as_array().unwrap().iter().map(Value::to_string).collect();
        items.sort();
        items
    })
}

/// Returns the graph that queries see, in the history or in `--db`. `key` is the expression for the
/// key of node `n`.
fn graph(sandbox: &Sandbox, options: &[&str], key: &str) -> [Vec<String>; 2] {
    let rows = |query: &str| {
        sandbox.json(&[&["query", "--format", "json", "--timeout", "0", query], options].concat())["rows"].take()
    };
    let labels =
        "COLLECT { UNWIND labels(n) AS l WITH l WHERE l <> 'Chronicle' RETURN l ORDER BY l }";
    let mut nodes = rows(&format!("MATCH (n) RETURN {key}, {labels}, properties(n)"));
    for node in nodes.as_array_mut().unwrap() {
        node[2].as_object_mut().unwrap().remove("chronicle_key");
    }
    let edges = format!(
        "MATCH (n)-[r]->(m) WITH {key} AS start, r, m AS n RETURN start, type(r), {key}, properties(r)"
    );
    sorted(nodes, rows(&edges))
}

#[track_caller]
fn assert_same(found: [Vec<String>; 2], expected: [Vec<String>; 2]) {
    for (found, expected) in found.iter().zip(&expected) {
        found.iter().zip(expected).for_each(|(found, expected)| assert_eq!(found, expected));
        assert_eq!(found.len(), expected.len());
        assert!(!found.is_empty());
    }
}

#[test]
fn cypher_loads_back_equal_and_passes_neo4js_linter() {
    let sandbox = history();
    sandbox.write("all.cypher", export(&sandbox, "cypher", &[]));
    sandbox.ok(&["query", "--db", "copy", "--file", "all.cypher"]);
    assert_same(
        graph(&sandbox, &["--db", "copy"], "n.chronicle_key"),
        graph(&sandbox, &[], "'me/' + id(n)"),
    );
    let typed = "MATCH (f:frame) WHERE f.ts < datetime('2021-01-01T00:00Z') RETURN f.title";
    assert_eq!(
        sandbox.json(&["query", "--db", "copy", "--format", "json", typed])["rows"],
        json!([[TITLE]])
    );

    let lint = |file: &str| {
        let mut node = sandbox.program("node");
        node.env("NODE_PATH", tool("cypher-linter/node_modules"));
        succeeds(node.args(["-e", LINT, file]).output().unwrap())
    };
    assert_eq!(lint("all.cypher"), "");
    sandbox.write("bad.cypher", "RETURN 1;\nRETURN missing;\n");
    assert_has(&lint("bad.cypher"), "line 2: Variable `missing` not defined");
}

#[test]
fn two_histories_pool_without_a_clash_and_a_second_load_adds_nothing() {
    let sandbox = Sandbox::new();
    succeeds(sandbox.pipe(&["import", "-"], r#"{"type":"frame","app":"Notes","window":"List"}"#));
    for source in ["maya", "tom", "maya"] {
        sandbox.write("part.cypher", export(&sandbox, "cypher", &["--source", source]));
        sandbox.ok(&["query", "--db", "team", "--file", "part.cypher"]);
    }
    let query = "MATCH (:app)-[:seen_in]->(f:frame {id: 1}) RETURN split(f.chronicle_key, '/')[0] AS who ORDER BY who";
    assert_eq!(
        sandbox.json(&["query", "--db", "team", "--format", "json", query])["rows"],
        json!([["maya"], ["tom"]])
    );
    assert_has(&sandbox.fails(&["graph", "export", "--source", "a'b"]), "`source`");
}

#[test]
fn json_holds_exactly_its_scope() {
    let sandbox = history();
    for scope in [&[][..], &["--session", "1"]] {
        let file: Value = serde_json::from_str(&export(&sandbox, "json", scope)).unwrap();
        let pick = |list: &str, keys: &[&str]| -> Value {
            let items = file[list].as_array().unwrap().iter();
            items.map(|item| keys.iter().map(|key| item[key].clone()).collect::<Value>()).collect()
        };
        let mut nodes = pick("nodes", &["id", "labels", "properties"]);
        for node in nodes.as_array_mut().unwrap() {
            node[1].as_array_mut().unwrap().sort_by_key(Value::to_string);
        }
        let edges = pick("edges", &["start", "type", "end", "properties"]);
        assert_same(sorted(nodes, edges), graph(&sandbox, scope, "id(n)"));
    }

    let range =
        ["graph", "export", "--json", "--since", "2020-03-02 09:00:30", "--until", "2020-03-02"];
    let nodes = sandbox.json(&range)["nodes"].take();
    let frames = nodes.as_array().unwrap().iter().filter(|node| node["labels"][0] == "frame");
    assert_eq!(frames.map(|frame| &frame["properties"]["secs"]).collect::<Vec<_>>(), [30.25]);
    assert_eq!(Sandbox::new().json(&range), json!({"nodes": [], "edges": []}));
    assert_has(&sandbox.fails(&["graph", "export", "--session", "9"]), "no session 9");
}

#[test]
fn networkx_reads_the_graphml() {
    let sandbox = history();
    sandbox.write("all.graphml", export(&sandbox, "graphml", &[]));
    let mut python = sandbox.program(tool("bin/python3"));
    python.arg(repository().join("tests/formats/read_graphml.py")).arg("all.graphml");
    let read: Value = serde_json::from_str(&succeeds(python.output().unwrap())).unwrap();

    let nodes = read["nodes"].as_object().unwrap();
    assert_eq!(json!([[nodes.len()]]), sandbox.rows("MATCH (n) RETURN count(n)"));
    let mut types = BTreeMap::<&str, usize>::new();
    for edge in read["edges"].as_array().unwrap() {
        *types.entry(text(&edge["label"])).or_default() += 1;
        assert_eq!(edge["weight"], edge["secs"]);
    }
    let counts = sandbox.rows("MATCH ()-[r]->() RETURN type(r) AS type, count(r) ORDER BY type");
    assert_eq!(json!(types.into_iter().collect::<Vec<_>>()), counts);

    let frame =
        nodes.values().find(|node| node["labels"] == ":frame" && node["app"] == "Notes").unwrap();
    assert_eq!(frame["title"], TITLE.replace('\u{1b}', ""));
    assert!(frame["id"].is_i64() && frame["secs"] == 60.0, "{frame}");
    let person = nodes.values().find(|node| node["id"] == "person:maya-chen").unwrap();
    assert_eq!(person["label"], "Maya Chen");
}

#[test]
fn markdown_keeps_recorded_text_inside_code() {
    let sandbox = history();
    let file = sandbox.ok(&["graph", "export"]);
    for part in ["Scope: all history", "- `Maya Chen` · `person:maya-chen`", "  - `spoke_in` → "]
    {
        assert_has(&file, part);
    }
    assert_has(&file, "### Monday 2020-03-02 (UTC+00:00)\n\n- 09:00:00 frame ");
    assert_has(
        &file,
        "```` it's C:\\users\\u0027 \"x\"; // ``` <b>&amp; ]]> $p ## 导出 😀 [2J end ````\n  ````text\n",
    );
    let sections: Vec<_> = file.lines().filter(|line| line.starts_with("## ")).collect();
    assert_eq!(sections, ["## Knowledge graph", "## Timeline"]);
    assert!(!export(&sandbox, "md", &["--session", "1"]).contains("导出"));
}

#[test]
fn rest_streams_the_same_files() {
    let sandbox = history();
    let server = Server::start(&sandbox, &[]);
    for (format, media_type) in [
        ("md", "text/markdown"),
        ("json", "application/json"),
        ("graphml", "application/graphml+xml"),
        ("cypher", "text/plain"),
    ] {
        let answer = server.get(&format!("/contexts/export?format={format}&session=1"));
        assert_has(answer.headers["content-type"].to_str().unwrap(), media_type);
        assert_eq!(answer.headers["transfer-encoding"], "chunked");
        assert!(answer.text == export(&sandbox, format, &["--session", "1"]), "{format} differs");
    }
    server.get("/contexts/export?session=9").json(404);
    server.get("/contexts/export?format=xml").json(400);
}
