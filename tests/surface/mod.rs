//! Tests that programs written against a release keep working: everything listed in
//! `tests/fixtures/surface` must still exist.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use crate::agents::peers::python_tool;
use crate::support::{CHRONICLE, Sandbox, assert_has, fails, repository, succeeds};

fn records() -> Vec<PathBuf> {
    let folder = fs::read_dir(repository().join("tests/fixtures/surface")).unwrap();
    folder.map(|entry| entry.unwrap().path()).collect()
}

fn check(sandbox: &Sandbox, records: &[PathBuf]) -> Output {
    let mut command = sandbox.program("python3");
    command.arg("-B").arg(repository().join("tests/surface/surface.py"));
    command.args(["check", CHRONICLE]).args(records).output().unwrap()
}

#[test]
fn all_that_a_release_offered_is_still_there() {
    succeeds(check(&Sandbox::new(), &records()));
}

#[test]
fn wrong_usage_exits_with_2_and_any_other_failure_with_1() {
    let sandbox = Sandbox::new();
    for (command, status) in [
        ("record 30", 2),
        ("pause soon", 2),
        ("contexts file --context all --task export", 2),
        ("search export --limit=-1", 2),
        ("search export --limit 5000000000", 2),
        ("search export --session=-1", 2),
        ("search export --limit 0", 1),
        ("search export --session 5000000000", 1),
        ("search export --since never", 1),
    ] {
        let output = sandbox.command(&command.split(' ').collect::<Vec<_>>()).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{command}");
    }
}

#[test]
fn every_route_replies_as_the_openapi_document_says() {
    let sandbox = Sandbox::new();
    let mut command = python_tool(&sandbox, "python3");
    command.arg("-B").arg(repository().join("tests/surface/openapi.py")).arg(CHRONICLE);
    succeeds(command.output().unwrap());
}

#[test]
fn what_has_gone_or_become_required_is_reported() {
    let gone = [
        "chronicle rewind | exists",
        "chronicle search | --fuzzy is a switch",
        "chronicle status | reply.mood: string",
        "GET /health | reply.version: number",
        "label planet | exists",
        "query get_frame | column 1 is title",
        "tool get_context | arguments.depth: integer",
    ];
    let sandbox = Sandbox::new();
    let record = sandbox.write("made-up.txt", gone.join("\n") + "\nchronicle search | argument 1");
    let report = fails(check(&sandbox, &[record]));
    for fact in gone {
        assert_has(&report, &format!("gone: {fact}"));
    }
    assert_has(&report, "new: chronicle search | requires argument 1");
    assert!(!report.contains("gone: chronicle search | argument 1"), "{report}");
}
