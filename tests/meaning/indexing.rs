//! Tests how passages get their vectors, and what happens without a usable model.

use std::fs;

use chronicle_capture::home::{Home, HomeFile};
use serde_json::{Value, json};

use super::{frame, import, use_models, with_model};
use crate::agents::{Agent, Server};
use crate::support::models::{self, ENGLISH};
use crate::support::{Sandbox, assert_has, eventually};

const QUESTION: &str = "what is our stock worth?";
const ANSWER: &str = "The inventory in the warehouse is valued at 48,200 euros.";

fn import_two(sandbox: &Sandbox) {
    let other =
        frame(10, "Reader", "Timetable", "Trains to the airport leave every twenty minutes.");
    import(sandbox, [frame(90, "Sheets", "Q3", ANSWER), other]);
}

fn backlog(sandbox: &Sandbox) -> Value {
    sandbox.json(&["models", "--json"])["passages"].take()
}

fn counts(indexed: u64, waiting: u64) -> Value {
    json!({"indexed": indexed, "waiting": waiting})
}

fn is_found(sandbox: &Sandbox) -> bool {
    sandbox.ok(&["context", QUESTION]).contains(ANSWER)
}

#[test]
fn a_server_embeds_what_waits_and_what_comes_without_a_restart() {
    let sandbox = Sandbox::new();
    import_two(&sandbox);
    let folder = sandbox.path().join("models");
    use_models(&sandbox, &folder);
    sandbox.ok(&["config", "meaning_model", ENGLISH.setting]);
    let server = Server::start(&sandbox, &[]);
    sandbox.ok(&["models", "pull", "meaning", "--from", models::installed().to_str().unwrap()]);
    eventually("the backlog", || (backlog(&sandbox) == counts(2, 0)).then_some(()));
    server.post("/add", frame(5, "Reader", "League", "The home side won the match.")).json(200);
    eventually("the new passage", || (backlog(&sandbox) == counts(3, 0)).then_some(()));
    assert!(is_found(&sandbox));
}

#[test]
fn another_model_or_lost_files_make_the_passages_wait_again() {
    let sandbox = with_model();
    import_two(&sandbox);
    let index_again = || {
        assert_eq!(backlog(&sandbox), counts(0, 2));
        assert_has(&sandbox.ok(&["status"]), "2 waiting");
        assert!(!is_found(&sandbox));
        let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
        // Holding this lock keeps the server from embedding the passages first.
        let lock = Home::at(sandbox.home()).lock(HomeFile::EmbeddingLock).unwrap();
        assert_has(&agent.call("search_history", json!({"query": "boiler"})), "2 waiting");
        drop((agent, lock));
        assert_eq!(sandbox.ok(&["models", "index"]), "2 passages indexed.\n");
        assert!(is_found(&sandbox));
    };
    index_again();
    sandbox.ok(&["config", "meaning_model", ENGLISH.setting]);
    index_again();
    fs::remove_dir_all(sandbox.home().join("store/vectors")).unwrap();
    index_again();
    sandbox.ok(&["backup", "saved.tar"]);
    sandbox.ok(&["restore", "saved.tar", "--force"]);
    index_again();
    sandbox.ok(&["query", "DROP INDEX history_meaning"]);
    index_again();

    sandbox.ok(&[
        "query",
        "DROP INDEX history_meaning; CREATE INDEX history_meaning FOR (n:a) ON (n.b)",
    ]);
    assert_has(&sandbox.fails(&["models", "index"]), "one of your indexes");
    assert!(!is_found(&sandbox));
}

#[test]
fn without_a_usable_model_words_alone_are_searched_and_it_says_so() {
    let sandbox = Sandbox::new();
    import_two(&sandbox);
    sandbox.ok(&["config", "meaning_model", ENGLISH.setting]);
    let run = |arguments: &[&str]| {
        let output = sandbox.command(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        // The line that gives the time is left out.
        let [out, note] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        (out.lines().filter(|line| line.starts_with(['>', '#'])).collect::<String>(), note)
    };
    let (before, note) = run(&["context", "stock inventory"]);
    assert_eq!((before.contains(ANSWER), &*note), (true, ""));
    assert_has(&run(&["search", "boiler"]).1, "not installed; run `chronicle models pull meaning`");
    assert_has(&sandbox.ok(&["status"]), "Search by meaning: off");
    assert_has(&sandbox.fails(&["models", "index"]), "not installed");

    sandbox.ok(&["models", "pull", "meaning", "--from", models::installed().to_str().unwrap()]);
    sandbox.ok(&["models", "index"]);
    let file = ENGLISH.file_in(&sandbox.home().join("models"));
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 4] ^= 1;
    for damaged in [&whole[..whole.len() / 2], &flipped] {
        fs::write(&file, damaged).unwrap();
        let (pack, note) = run(&["context", "stock inventory"]);
        assert_eq!(pack, before);
        assert_has(&sandbox.ok(&["status"]), "Search by meaning: off, because");
        assert_has(&note, "Searched by words alone: the model for search by meaning is damaged");
    }
}
