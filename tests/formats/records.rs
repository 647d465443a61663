//! Tests the shapes in which records arrive, and files that hold none.

use serde_json::{json, to_string_pretty};

use super::frames;
use crate::support::{Sandbox, assert_has, fails, succeeds};

#[test]
fn records_may_be_in_a_list_or_indented() {
    let sandbox = Sandbox::new();
    let records = ["09:00", "09:01"].map(|time| {
        json!({"type": "frame", "ts": format!("2026-03-02T{time}:00Z"), "duration": 5, "app": "Code"})
    });
    let list = to_string_pretty(&records).unwrap();
    assert_has(&succeeds(sandbox.pipe(&["import", "-"], &list)), "imported 2 frames");
    for text in [
        json!(records).to_string(),
        format!("// exported today\n```json\n{list}\n```\n"),
        to_string_pretty(&json!({"records": records})).unwrap(),
        records.each_ref().map(|record| to_string_pretty(record).unwrap()).join("\n"),
        format!("[\n{},\n{},\n]", records[0], records[1]),
    ] {
        assert_has(&succeeds(sandbox.pipe(&["import", "-"], text)), "2 already there");
    }
    let damaged = list.replacen("Code", "Vim", 1).replace("\"Code\"", "7");
    assert_has(&fails(sandbox.pipe(&["import", "-"], damaged)), "record 2: `app` must be a string");
    let cut = list.replace("Code", "Zed");
    assert_has(&fails(sandbox.pipe(&["import", "-"], &cut[..cut.len() - 9])), "cut short");
    assert_eq!(frames(&sandbox).len(), 4);
}

#[test]
fn a_file_of_no_known_format_gets_one_message_that_lists_the_formats() {
    let sandbox = Sandbox::new();
    for content in [
        "<p>a web page</p>\n".repeat(3000),
        "{\"level\": \"info\"}\n".repeat(3000),
        "PK\u{3}\u{4}\0\0".into(),
        to_string_pretty(&json!({"name": "billing", "history": [1, 2]})).unwrap(),
        to_string_pretty(&json!({"name": "billing"})).unwrap(),
        to_string_pretty(&vec![json!({"name": "billing"}); 99]).unwrap(),
    ] {
        let message = fails(sandbox.pipe(&["import", "-"], content));
        assert!(message.starts_with("error: ") && message.lines().count() < 10, "{message}");
        assert_has(&message, "ActivityWatch exports");
    }
    sandbox.write(".zsh_history", "ls\ncd\n");
    assert_has(&sandbox.fails(&["import", ".zsh_history"]), "setopt EXTENDED_HISTORY");
}
