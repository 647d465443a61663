//! Tests that packs and searches find text by its meaning, with the real model.

use serde_json::{Value, json};

use super::{frame, import, with_model};
use crate::agents::{Agent, Server};
use crate::support::{Sandbox, assert_has};

const STOCK: &str = "The inventory in the warehouse is valued at 48,200 euros.";
const GERMAN: &str = "Die Heizung im Keller ist ausgefallen, der Installateur kommt gleich vorbei.";
const CHINESE: &str = "大熊猫主要以竹子为食，每天要花十几个小时进食。";
const ALLERGY: &str = "For the dinner, please remember that I cannot eat walnuts.";

/// The last frame is about something else, so that the latest work answers no question.
fn indexed() -> Sandbox {
    let pages = [
        ("Sheets", "Q3", STOCK),
        ("Mail", "Posteingang", GERMAN),
        ("Reader", "百科", CHINESE),
        ("Signal", "Friends", ALLERGY),
        ("Reader", "Manual", "A commit records a snapshot of the files in a repository."),
        ("Reader", "Timetable", "Trains to the airport leave every twenty minutes."),
        ("Reader", "League", "The home side won the match with a late penalty."),
        ("Editor", "Poem", "Autumn leaves drift over the quiet river."),
    ];
    let sandbox = with_model();
    let frames =
        (0..).zip(pages).map(|(at, (app, title, text))| frame(200 - 20 * at, app, title, text));
    import(&sandbox, frames);
    assert_eq!(sandbox.json(&["models", "index", "--json"]), json!({"indexed": 8, "waiting": 0}));
    sandbox
}

fn first_quote(pack: &str) -> &str {
    let cited = pack.split_once("## Cited frames").map_or("", |(_, cited)| cited);
    cited.lines().find_map(|line| line.strip_prefix("> ")).unwrap_or(pack)
}

fn snippets(hits: &Value) -> Vec<&str> {
    hits["rows"].as_array().unwrap().iter().map(|hit| hit["snippet"].as_str().unwrap()).collect()
}

#[test]
fn a_question_finds_an_answer_that_shares_no_word_with_it_in_any_language() {
    let sandbox = indexed();
    let questions = [
        ("what is our stock worth?", STOCK),
        ("is the boiler broken?", GERMAN),
        ("what do pandas feed on?", CHINESE),
        ("库存值多少钱？", STOCK),
    ];
    for (question, answer) in questions {
        assert_eq!(first_quote(&sandbox.ok(&["context", question])), answer, "{question}");
        assert_has(&sandbox.ok(&["ask", question]), answer);
    }
    let hits = sandbox.json(&["search", "what do pandas feed on", "--json"]);
    assert_eq!((snippets(&hits), &hits["rows"][0]["by_meaning"]), (vec![CHINESE], &json!(true)));
    assert_has(&sandbox.ok(&["search", "what do pandas feed on"]), "close in meaning");

    sandbox.ok(&["config", "meaning_model", "off"]);
    for (question, answer) in questions {
        assert!(!sandbox.ok(&["context", question]).contains(answer), "{question}");
    }
}

#[test]
fn something_never_seen_is_said_to_be_missing() {
    let sandbox = indexed();
    for task in ["how do I renew my passport?", "xylophone", "量子力学的基本原理"] {
        assert_has(&sandbox.ok(&["context", task]), "Nothing recorded matches");
        assert_eq!(sandbox.json(&["search", task, "--json"])["total"], 0, "{task}");
    }
    assert_has(&sandbox.ok(&["context", "passport renewal in 2019"]), "Nothing was recorded then.");
}

#[test]
fn filters_scopes_and_exact_searches_hold_for_meaning_too() {
    let (sandbox, question) = (indexed(), "what do pandas feed on");
    let count =
        |more: &[&str]| sandbox.json(&[&["search", "--json"], more].concat())["total"].take();
    assert_eq!(count(&[question, "--app", "reader", "--since", "3h ago"]), 1);
    assert_eq!(count(&[question, "--app", "mail"]), 0);
    assert_eq!(count(&[question, "--since", "2h ago"]), 0);
    assert_eq!(count(&[question, "--until", "3h ago"]), 0);
    assert_eq!(count(&[&format!("\"{question}\"")]), 0);
    assert_has(&sandbox.ok(&["context", question, "--minutes", "170"]), CHINESE);
    // Without a sure match, a pack for a period is an overview of it, which meaning still orders.
    let overview = sandbox.ok(&["context", "does anyone have a food allergy?", "--minutes", "170"]);
    assert_eq!(first_quote(&overview), ALLERGY);
    assert!(!sandbox.ok(&["context", question, "--minutes", "130"]).contains(CHINESE));
}

#[test]
fn a_profile_finds_by_meaning_only_what_it_may_see() {
    let sandbox = indexed();
    sandbox.ok(&["profile", "set", "work", "--except-apps", "Signal"]);
    let question = "does anyone have a food allergy?";
    assert_has(&sandbox.ok(&["context", question]), ALLERGY);
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record", "--profile", "work"]));
    let mut call = |tool: &str, arguments| agent.call(tool, arguments).to_string();
    assert_has(&call("get_context", json!({"task": "what do pandas feed on?"})), CHINESE);
    assert!(!call("get_context", json!({"task": question})).contains("walnuts"));
    assert!(!call("search_history", json!({"query": question})).contains("walnuts"));
}

#[test]
fn a_forgotten_passage_loses_its_vector_in_a_running_server() {
    let sandbox = indexed();
    let server = Server::start(&sandbox, &[]);
    let pack = || server.get("/context?task=what+do+pandas+feed+on").text;
    assert_has(&pack(), CHINESE);
    sandbox.ok(&["forget", "--matching", "大熊猫", "--yes"]);
    assert!(!pack().contains("竹子"));
    assert_eq!(server.get("/models").json(200)["passages"], json!({"indexed": 7, "waiting": 0}));
    assert_has(&server.get("/context?task=what+is+our+stock+worth").text, STOCK);
}

#[test]
fn vectors_outlast_encryption() {
    let sandbox = indexed();
    let run = |arguments: &[&str]| {
        let mut command = sandbox.command(arguments);
        command.env("CHRONICLE_PASSPHRASE", "a long enough passphrase");
        crate::support::succeeds(command.output().unwrap())
    };
    run(&["encryption", "on", "--passphrase"]);
    assert_has(&run(&["models"]), "8 passages indexed\n");
    assert_eq!(first_quote(&run(&["context", "what do pandas feed on?"])), CHINESE);
}

#[test]
fn a_subject_is_still_found_when_much_of_the_history_is_about_it() {
    let sandbox = indexed();
    let organs = ["lung", "breast", "skin", "colon", "liver", "brain", "bone", "kidney"];
    let tests = ["A biopsy", "An MRI scan", "A blood test", "Screening", "Ultrasound", "An X-ray"];
    let findings = organs.iter().flat_map(|organ| {
        tests.map(|test| format!("{test} can show that a patient has {organ} cancer."))
    });
    let repository = crate::support::repository();
    let manual = std::fs::read_to_string(repository.join("docs/http.md")).unwrap();
    let other = manual.lines().filter(|line| line.len() > 60).map(String::from);
    let frames = (0..).zip(findings.chain(other));
    import(
        &sandbox,
        frames.map(|(at, text)| frame(900 - 2 * at, "Reader", &format!("{at}"), &text)),
    );
    sandbox.ok(&["models", "index"]);
    let hits = sandbox.json(&["search", "Krebsdiagnose", "--json"]);
    assert!(hits["total"] != 0 && snippets(&hits).iter().all(|it| it.contains("cancer")), "{hits}");
}
