//! Tests the formats, scripts, limits and batch protocol of `chronicle query`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Running, Sandbox, assert_has, succeeds};

/// This query runs far longer than any test waits, and uses little memory.
pub const ENDLESS: &str = "UNWIND range(1, 2000) AS a UNWIND range(1, 2000) AS b UNWIND range(1, 2000) AS c \
                           WITH a + b + c AS sum WHERE sum < 0 RETURN count(*)";

fn in_memory<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [&["query", "--db", ":memory:"], arguments].concat()
}

fn batch(sandbox: &Sandbox, input: impl AsRef<[u8]>) -> Vec<Value> {
    let output = succeeds(sandbox.pipe(&in_memory(&["--batch"]), input));
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_has_the_promised_shapes() {
    let sandbox = Sandbox::new();
    let query = "CREATE p = (a:A {x: 1.0})<-[r:T]-(b) RETURN a, r, p, 1.0 / 0 AS big, date('2026-03-02') AS day";
    let text = sandbox.ok(&in_memory(&["--format", "json", query]));
    assert_has(&text, r#""x":1.0"#);
    let answer: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(answer["columns"], json!(["a", "r", "p", "big", "day"]));
    let [a, r, p, big, day] = &answer["rows"][0].as_array().unwrap()[..] else { panic!("{text}") };
    assert_eq!((&a["labels"], &r["type"], &r["end"]), (&json!(["A"]), &json!("T"), &a["$node"]));
    assert_eq!((&p["$path"][0], &p["$path"][1]), (a, r));
    assert_eq!((big, day), (&json!({"$float": "Infinity"}), &json!("2026-03-02")));
    assert_eq!(answer["stats"]["nodes_created"], 2);
    assert!(answer["elapsed_ms"].is_f64());
    assert!(!sandbox.home().exists(), "--db must not touch the history");
}

#[test]
fn parameters_are_json_or_else_text() {
    let parameters =
        ["--param", "n=3", "--param", "s=007", "--param", "l=[1.5, \"a\"]", "--param", "e=a=b"];
    let arguments = [&["--format", "json", "RETURN $n, $s, $l, $e"], &parameters[..]].concat();
    assert_eq!(
        Sandbox::new().json(&in_memory(&arguments))["rows"],
        json!([[3, "007", [1.5, "a"], "a=b"]])
    );
}

#[test]
fn data_never_commands_a_terminal_or_a_spreadsheet() {
    let sandbox = Sandbox::new();
    let query = r"UNWIND ['=1+1', ' @a', '-x', -2, 'a,\u001b[2J', null] AS cell RETURN cell AS `+c`, 1 AS n";
    let csv = sandbox.ok(&in_memory(&["--format", "csv", query]));
    assert_eq!(csv, "'+c,n\n'=1+1,1\n' @a,1\n'-x,1\n-2,1\n\"a,\\u001b[2J\",1\n,1\n");
    assert_has(&sandbox.ok(&in_memory(&[query])), r"a,\u001b[2J");
    assert!(!sandbox.fails(&in_memory(&["RETURN \u{1b}[2J"])).contains('\u{1b}'));
}

#[test]
fn a_script_stops_at_its_first_error_and_names_the_line() {
    let sandbox = Sandbox::new();
    let script = "// two, then a slip\r\nCREATE (:A {s: ';'});\r\nCREATE (:A);\r\nMATCH (file:A)\r\nRETURN fil;\r\nCREATE (:A)";
    let utf16: Vec<u8> =
        format!("\u{feff}{script}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("script.cypher", utf16);
    let error = sandbox.fails(&["query", "--db", "db", "--file", "script.cypher"]);
    for part in ["script.cypher, line 5", "RETURN fil", "^^^", "`file`"] {
        assert_has(&error, part);
    }
    let count = sandbox
        .pipe(&["query", "--db", "db", "--format", "csv"], "MATCH (a:A) RETURN count(a) AS n");
    assert_eq!(succeeds(count), "n\n2\n");
}

#[test]
fn a_batch_answers_every_line_and_goes_on_after_errors() {
    let mut input = Vec::new();
    for line in [
        r#"{"query": "CREATE (:A {x: $x})", "params": {"x": 0.1}}"#,
        r#"{"query": "CREATE (:A) WITH 0 AS zero RETURN 1 / zero"}"#,
        r#"{"query": "RETRUN 1", "params": null}"#,
        "not json",
    ] {
        writeln!(input, "{line}\r").unwrap();
    }
    input.extend(b"\xff\n\n{\"query\": \"MATCH (a:A) RETURN a.x\"}");
    let answers = batch(&Sandbox::new(), input);
    assert_eq!((&answers[0]["columns"], &answers[0]["rows"]), (&json!([]), &json!([])));
    let kinds: Vec<_> =
        answers[1..5].iter().map(|answer| answer["error"]["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["ArithmeticError", "SyntaxError", "ArgumentError", "ArgumentError"]);
    assert_eq!(answers[5]["rows"], json!([[0.1]]));
}

#[test]
fn an_answered_line_survives_a_kill() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["query", "--db", "db", "--batch"]);
    let mut process =
        Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    writeln!(process.0.stdin.as_ref().unwrap(), r#"{{"query": "CREATE (:Kept)"}}"#).unwrap();
    let answer = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_has(&answer, "nodes_created");
    drop(process);
    assert_eq!(
        sandbox.ok(&[
            "query",
            "--db",
            "db",
            "--format",
            "csv",
            "MATCH (k:Kept) RETURN count(k) AS n"
        ]),
        "n\n1\n"
    );
}

#[test]
fn limits_are_adjustable() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.fails(&in_memory(&["--timeout", "50ms", ENDLESS])), "--timeout");
    let hungry = "UNWIND range(1, 200000) AS n RETURN size(collect(toString(n))) AS n";
    assert_has(&sandbox.fails(&in_memory(&["--memory", "1MB", hungry])), "--memory");
    assert_has(&sandbox.fails(&in_memory(&["--memory", "100KB", hungry])), "limit of 100 KB");
    assert_has(&sandbox.ok(&in_memory(&["--memory", "2gb", "--timeout", "0", hungry])), "200000");
    assert_has(&sandbox.fails(&in_memory(&["--timeout", "soon", "RETURN 1"])), "30s");
}

#[cfg(unix)]
#[test]
fn an_interrupt_undoes_the_running_statement() {
    let sandbox = Sandbox::new();
    let script = format!("RETURN 'started' AS state; CREATE (:Undone) WITH 1 AS one {ENDLESS}");
    let mut command = sandbox.command(&["query", "--db", "db", "--format", "json", &script]);
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(process.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    succeeds(
        sandbox
            .program("sh")
            .args(["-c", &format!("kill -INT {}", process.id())])
            .output()
            .unwrap(),
    );
    assert_has(&crate::support::fails(process.wait_with_output().unwrap()), "cancelled");
    assert_eq!(
        sandbox.ok(&["query", "--db", "db", "--format", "csv", "MATCH (n) RETURN count(n) AS n"]),
        "n\n0\n"
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let sandbox = Sandbox::new();
    for format in ["table", "json", "csv"] {
        let mut command = sandbox.command(&in_memory(&[
            "--format",
            format,
            "UNWIND range(1, 30000) AS n RETURN n",
        ]));
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(process.stdout.take());
        let output = process.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    }
}

#[test]
fn a_session_narrows_any_query() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["demo"]);
    sandbox.write(
        "more.jsonl",
        r#"{"type":"frame","duration":60,"app":"Outside","window":"elsewhere","text":"x"}"#,
    );
    sandbox.ok(&["import", "more.jsonl"]);
    let query = "MATCH (a:app {name: 'Outside'}) RETURN count(a)";
    assert_eq!(sandbox.rows(query), json!([[1]]));
    assert_eq!(
        sandbox.json(&["query", "--format", "json", "--session", "1", query])["rows"],
        json!([[0]])
    );
    assert_has(&sandbox.fails(&["query", "--session", "9", query]), "session 9");
}

#[test]
fn float_parameters_come_back_to_the_last_digit() {
    let mut rng = fastrand::Rng::with_seed(1);
    let floats = json!((0..500).map(|_| rng.f64() * 1e6).collect::<Vec<_>>());
    let request = json!({"query": "RETURN $x", "params": {"x": floats}});
    let sandbox = Sandbox::new();
    let output = succeeds(sandbox.pipe(&in_memory(&["--batch"]), format!("{request}\n")));
    assert_has(&output, &floats.to_string());
}

#[test]
fn json_and_csv_stream_a_result_that_is_over_the_memory_limit() {
    let sandbox = Sandbox::new();
    let query = "UNWIND range(1, 60000) AS i RETURN i, 'row \\u001b' + i AS text";
    let arguments =
        |format| in_memory(&["--memory", "2MB", "--timeout", "0", "--format", format, query]);
    assert_has(&sandbox.fails(&arguments("table")), "memory limit");
    let csv = sandbox.ok(&arguments("csv"));
    assert!(csv.starts_with("i,text\n1,row \\u001b1\n") && csv.lines().count() == 60_001);
    let json = sandbox.json(&arguments("json"));
    assert_eq!(
        (&json["rows"][59_999], &json["stats"]),
        (&json!([60_000, "row \u{1b}60000"]), &json!({}))
    );
}

#[test]
fn a_stream_that_fails_or_loses_its_reader_ends_cleanly() {
    let sandbox = Sandbox::new();
    for format in ["json", "csv"] {
        let failing = |rows: usize| {
            let query = format!("UNWIND range({rows}, 0, -1) AS i RETURN i, i / i");
            let arguments = in_memory(&["--timeout", "0", "--format", format, &query]);
            let output = sandbox.command(&arguments).output().unwrap();
            assert_eq!(output.status.code(), Some(1));
            String::from_utf8(output.stdout).unwrap()
        };
        assert_eq!(failing(100), "");
        let cut = failing(80_000);
        assert!(cut.ends_with('\n') && serde_json::from_str::<Value>(&cut).is_err());

        let endless = "UNWIND range(1, 1000000000000) AS i RETURN i";
        let mut command =
            sandbox.command(&in_memory(&["--timeout", "0", "--format", format, endless]));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert!(!BufReader::new(child.stdout.take().unwrap()).fill_buf().unwrap().is_empty());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
    }
}
