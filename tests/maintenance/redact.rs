//! Tests `chronicle redact` on histories that were written with the masks off. Every secret here is
//! made up.

use std::fs;

use serde_json::{Value, json};

use super::{count, files, hours_ago, import, line, record, traces};
use crate::support::{Sandbox, assert_has, succeeds};

const PASSWORD: &str = "plumOtter4471";
const NOTHING: &str = "Nothing that is stored is excluded or holds a secret.";

/// Checks that a word is nowhere, not even in a compressed block of the store.
#[track_caller]
fn assert_erased(sandbox: &Sandbox, word: &str) {
    let word = word.to_lowercase();
    assert_eq!(traces(sandbox, &word), [""; 0], "{word}");
    for file in files(&sandbox.home()) {
        let bytes = fs::read(&file).unwrap();
        for at in (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"\x28\xb5\x2f\xfd")) {
            let mut block = Vec::new();
            let mut decoder = zstd::Decoder::new(&bytes[at..]).unwrap().single_frame();
            let _ = std::io::copy(&mut decoder, &mut block);
            let text = String::from_utf8_lossy(&block).to_lowercase();
            assert!(!text.contains(&word), "{word} is in a block of {}", file.display());
        }
    }
}

#[track_caller]
fn assert_settled(sandbox: &Sandbox) {
    assert_has(&sandbox.ok(&["redact"]), NOTHING);
    let report = sandbox.json(&["check", "--json"]);
    assert_eq!([&report["repaired"], &report["missing_screenshots"]], [0, 0]);
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn a_secret_is_masked_in_the_evidence_and_in_all_that_came_from_it() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["config", "redaction", "off"]);
    let (labelled, alone) =
        (format!("Staging\nPassword:\n{PASSWORD}\nBILL-142"), format!("{PASSWORD}\nBILL-143"));
    let command = format!("mysql -u app -p{PASSWORD} billing");
    let at = |hours| hours_ago(hours).to_string();
    let evidence = [
        line(hours_ago(9), "Notes", "Servers", &labelled),
        line(hours_ago(8), "Terminal", &command, &format!("$ {command}\nWelcome\n$ ")),
        line(hours_ago(7), "Code", "export.ts — billing", "fn export_rows()"),
        lines(&[
            json!({"type": "frame", "ts": at(6), "app": "Firefox", "window": "Admin", "url": format!("https://a.example/in?pwd={PASSWORD}")}),
            json!({"type": "event", "ts": at(5), "kind": "clipboard", "text": PASSWORD}),
            json!({"type": "transcript", "ts": at(4), "speaker": "Maya Chen", "text": format!("try {PASSWORD} there")}),
        ]),
    ]
    .concat();
    import(&sandbox, &evidence);
    let label = format!("with {PASSWORD}");
    let shots =
        record(&sandbox, Some(&label), &[(hours_ago(3), &alone), (hours_ago(2), "plain")], 100);
    sandbox.ok(&["contexts", "new", &label, "--task", &label]);
    sandbox.ok(&["graph", "rename", "app:notes", &label]);
    sandbox.ok(&[
        "query",
        &format!("CREATE (:note {{texts: ['{label}'], mail: 'dana@corp.example'}})"),
    ]);
    sandbox.ok(&["query", &format!("CREATE QUERY mine() AS RETURN '{PASSWORD}' AS it")]);
    sandbox.ok(&[
        "pipes",
        "add",
        "all",
        "--schedule",
        "0 0 1 1 *",
        "--query",
        "MATCH (f:frame) RETURN f.text",
    ]);
    sandbox.ok(&["pipes", "run", "all"]);
    sandbox.write("chronicle/repl-history", format!("RETURN 1\nRETURN '{PASSWORD}'\n"));
    let history =
        chronicle_capture::history::History::open(&super::Home::at(sandbox.home())).unwrap();
    history.remember(&super::Rules::default().mask_text(&label), hours_ago(1)).unwrap();
    drop(history);
    let identity = "MATCH (f:frame) RETURN f.id, f.ts, f.secs ORDER BY f.id";
    let before = sandbox.rows(identity);

    assert_has(&sandbox.ok(&["redact"]), "`redaction` is off");
    sandbox.ok(&["config", "redaction", "on"]);
    for arguments in [&["redact"][..], &["redact", "--json"]] {
        let output = sandbox.command(arguments).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), "add --yes");
        let preview = String::from_utf8(output.stdout).unwrap();
        assert!(preview.contains("Terminal") && !preview.contains(PASSWORD), "{preview}");
    }
    assert!(shots[0].exists() && !traces(&sandbox, &PASSWORD.to_lowercase()).is_empty());

    let done = sandbox.json(&["redact", "--yes", "--json"]);
    let masked =
        ["frames", "screenshots", "events", "utterances", "memories"].map(|it| &done["masked"][it]);
    assert_eq!(masked, [4, 1, 3, 1, 1], "{done}");
    assert_eq!(
        ["annotations", "contexts", "repl_lines", "outputs"].map(|it| &done[it]),
        [3, 1, 1, 1]
    );
    assert_erased(&sandbox, PASSWORD);
    assert_eq!(sandbox.rows(identity), before);
    assert_eq!([shots[0].exists(), shots[1].exists()], [false, true]);
    for (query, expected) in [
        (
            "MATCH (f:frame {app: 'Notes'}) RETURN f.text",
            "Staging\nPassword:\n[password]\nBILL-142",
        ),
        ("MATCH (f:frame {app: 'Terminal'}) RETURN f.title", "mysql -u app -p[password] billing"),
        ("MATCH (a:action {kind: 'command'}) RETURN a.text", "mysql -u app -p[password] billing"),
        ("MATCH (s:session) RETURN s.label", "with [password]"),
        ("MATCH (n:note) RETURN n.texts[0] + ' ' + n.mail", "with [password] dana@corp.example"),
    ] {
        assert_eq!(sandbox.rows(query), json!([[expected]]), "{query}");
    }
    assert_has(&sandbox.ok(&["search", "BILL-143"]), "BILL-143");
    assert_settled(&sandbox);

    // The masked frames are recognised when the file is imported again.
    import(
        &sandbox,
        evidence
            .lines()
            .take(2)
            .map(|it| {
                let mut record: Value = serde_json::from_str(it).unwrap();
                record["ts"] = record["ts"].as_str().map(|ts| format!("{}Z", &ts[..23])).into();
                format!("{record}\n")
            })
            .collect::<String>(),
    );
    assert_eq!(sandbox.rows(identity), before);
}

#[test]
fn what_is_excluded_today_is_forgotten_with_what_was_copied_there() {
    let sandbox = Sandbox::new();
    let at = |second: u8| format!("2026-03-02T09:00:{second:02}Z");
    let frame = |second, app, url: Option<&str>, text| json!({"type": "frame", "ts": at(second), "duration": 10, "app": app, "window": text, "url": url, "text": text});
    let event =
        |second, kind, text| json!({"type": "event", "ts": at(second), "kind": kind, "text": text});
    import(
        &sandbox,
        lines(&[
            frame(0, "Zulip", None, "wombat"),
            event(5, "clipboard", "numbat"),
            event(10, "app_switch", "Zulip"),
            frame(10, "Notes", None, "kept"),
            event(15, "clipboard", "kept too"),
            frame(20, "Firefox", Some("https://my.bank.example/"), "quokka"),
        ]),
    );
    let shots = record(&sandbox, None, &[(hours_ago(2), "bilby")], 100);
    sandbox.ok(&["config", "excluded_apps", "Zulip, Code"]);
    sandbox.ok(&["config", "excluded_sites", "bank.example"]);
    assert_has(
        &sandbox.ok(&["redact", "--yes"]),
        "Deleted 3 frames, 2 events of excluded windows.",
    );
    for word in ["wombat", "numbat", "quokka", "bilby"] {
        assert_erased(&sandbox, word);
    }
    assert!(!shots[0].exists());
    let left = "MATCH (n) WHERE n:frame OR n:event RETURN n.text ORDER BY n.ts";
    assert_eq!(sandbox.rows(left), json!([["kept"], ["kept too"]]));
    assert_settled(&sandbox);
}

#[test]
fn the_windows_and_pages_of_expired_frames_are_masked_and_keep_their_time() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["config", "redaction", "off"]);
    let at = |days: i64| hours_ago(days * 24);
    let page = |days, title, url| {
        lines(&[
            json!({"type": "frame", "ts": at(days).to_string(), "duration": 5, "app": "Firefox", "window": title, "url": url}),
        ])
    };
    let frames = [
        line(at(40), "Terminal", &format!("sshpass -p {PASSWORD} ssh build"), "$ ls"),
        page(39, "Admin".to_owned(), "https://a.example/in?token=heronQuartz8812".to_owned()),
        page(
            38,
            format!("{PASSWORD} - Google Search"),
            format!("https://google.com/search?q={PASSWORD}"),
        ),
        line(at(37), "Zulip", "wombat", "text"),
    ];
    import(&sandbox, frames.concat());
    sandbox.ok(&["config", "text_retention_days", "14"]);
    import(&sandbox, line(hours_ago(1), "Notes", "Today", "text"));
    assert_eq!(count(&sandbox, "MATCH (f:frame) RETURN count(f)"), 1);

    sandbox.ok(&["config", "redaction", "on"]);
    sandbox.ok(&["config", "excluded_apps", "Zulip"]);
    sandbox.ok(&["redact", "--yes"]);
    for word in [PASSWORD, "heronQuartz8812", "wombat"] {
        assert_erased(&sandbox, word);
    }
    let secs = "MATCH (n) WHERE n:window OR n:page RETURN toInteger(sum(n.secs))";
    assert_eq!(count(&sandbox, secs), 20);
    assert_eq!(
        count(&sandbox, "MATCH (w:window) WHERE w.name CONTAINS '-p [password]' RETURN count(w)"),
        1
    );
    assert_settled(&sandbox);
}

#[test]
fn a_new_pattern_reaches_the_history_of_the_first_release() {
    let sandbox = Sandbox::new();
    let backup = crate::support::repository().join("tests/fixtures/format-1/backup.tar");
    succeeds(sandbox.command(&["restore"]).arg(backup).output().unwrap());
    let frames = count(&sandbox, "MATCH (f:frame) RETURN count(f)");
    assert!(!traces(&sandbox, "acme").is_empty());
    sandbox.ok(&["config", "mask_patterns", "--add", "(?i)acme"]);
    sandbox.ok(&["redact", "--yes"]);
    sandbox.ok(&["config", "mask_patterns", "--reset"]);
    assert_erased(&sandbox, "acme");
    assert_eq!(count(&sandbox, "MATCH (f:frame) RETURN count(f)"), frames);
    sandbox.ok(&["config", "mask_patterns", "--add", "(?i)acme"]);
    assert_settled(&sandbox);
}
