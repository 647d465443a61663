//! Tests `chronicle search`.

use serde_json::{Value, json};

use super::{assert_lacks, column, demo, frame, imported, minutes_ago};
use crate::support::{Sandbox, assert_has};

/// Creates a history with one window for each text.
fn showing(texts: &[&str]) -> Sandbox {
    let frames = texts.iter().zip(1..).map(|(text, n)| {
        frame(&minutes_ago(100 - n), &format!("App{n}"), &format!("Window{n}"), text)
    });
    imported(frames)
}

/// Returns each hit's line. A partial match is followed by the words that it lacks.
fn hits(sandbox: &Sandbox, query: &str) -> Vec<String> {
    let reply = sandbox.json(&["search", "--json", "--", query]);
    let line = |row: &Value| {
        let missing = row["missing"].as_array().unwrap().iter();
        let missing = missing.map(|word| format!(" -{}", word.as_str().unwrap()));
        row["snippet"].as_str().unwrap().to_owned() + &missing.collect::<String>()
    };
    reply["rows"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn check(sandbox: &Sandbox, query: &str, expected: &[&str]) {
    let mut found = hits(sandbox, query);
    found.sort();
    assert_eq!(found, expected, "{query}");
}

#[test]
fn chinese_is_found_however_it_is_spaced() {
    let sandbox = showing(&["明天中午评审导出方案", "明 天 中 午 开 会", "修改export.ts后重跑"]);
    check(&sandbox, "中午", &["明 天 中 午 开 会", "明天中午评审导出方案"]);
    check(&sandbox, "export.ts", &["修改export.ts后重跑"]);
    check(&sandbox, "跑", &["修改export.ts后重跑"]);
}

#[test]
fn punctuation_is_literal() {
    let sandbox = showing(&[
        "join at zoom.us now",
        "zoom us in",
        "BILL-142 is open",
        "BILL-1420 and bill 142",
        "error: timeout",
        "a timeout is no error",
        "written in C++",
        "written in C",
        "Don’t panic",
        "don t",
    ]);
    check(&sandbox, "zoom.us", &["join at zoom.us now"]);
    check(&sandbox, "BILL-142 is", &["BILL-142 is open"]);
    check(&sandbox, "BILL-142", &["BILL-142 is open"]);
    check(&sandbox, "error: timeout", &["error: timeout"]);
    check(&sandbox, "C++", &["written in C++"]);
    check(&sandbox, "don't", &["Don’t panic"]);
    check(&sandbox, "AND", &["BILL-1420 and bill 142"]);
    check(&sandbox, "\"no error\"", &["a timeout is no error"]);
    for query in ["\"", "", " ", "(", "*", "-", "\\", "a:[b TO", "$x {y} '"] {
        check(&sandbox, query, &[]);
    }
}

#[test]
fn case_accents_and_the_rest_of_an_identifier_do_not_matter() {
    let sandbox = showing(&["Café Zürich", "call buildMonthlyCsv()", "set amount_usd"]);
    check(&sandbox, "CAFE zurich", &["Café Zürich"]);
    for query in ["monthly", "MonthlyCsv", "buildmonthlycsv"] {
        check(&sandbox, query, &["call buildMonthlyCsv()"]);
    }
    check(&sandbox, "usd", &["set amount_usd"]);
}

#[test]
fn many_large_duplicates_give_a_short_reply_that_can_be_paged() {
    let page: String =
        (0..250).map(|n| format!("Row {n} of the ledger {:.<180} nil\n", "")).collect();
    assert!(page.len() > 50_000);
    let copies = (0..200).map(|n| {
        frame(
            &minutes_ago(300 - n),
            "Ledger",
            "Ledger",
            &format!("{page}The invoice is overdue\nSaved {n} s ago"),
        )
    });
    let others = (0..14).map(|n| {
        frame(&minutes_ago(50 - n), "Mail", &format!("Letter {n}"), &format!("invoice {n}{n}7"))
    });
    let sandbox = imported(copies.chain(others));

    let reply = sandbox.ok(&["search", "invoice"]);
    assert!(reply.len() < 4 * 4000);
    assert_has(&reply, "- frame ");
    assert_has(&reply, "5 more left out: continue with offset 10");
    let rest = sandbox.ok(&["search", "invoice", "--offset", "10"]);
    assert_lacks(&rest, "left out");
    let both = reply + &rest;
    assert_eq!(both.matches("> The invoice is overdue").count(), 1);
    assert_eq!(both.matches("> invoice ").count(), 14);
    assert_has(&both, "199 more like it");

    let folded = both.lines().find(|line| line.ends_with("199 more like it")).unwrap();
    let like = folded.split(' ').skip(1).take(2).collect::<Vec<_>>().join(":");
    assert_has(&both, &format!("search again with like {like}"));
    let open = |offset| {
        sandbox.json(&["search", "invoice", "--like", &like, "--offset", offset, "--json"])
    };
    assert_eq!((&open("0")["total"], &open("0")["left_out"]), (&json!(200), &json!(190)));
    assert_eq!((&open("199")["rows"][0]["id"], &open("199")["left_out"]), (&json!(1), &json!(0)));
    assert_has(&sandbox.fails(&["search", "absent", "--like", &like]), "does not find");
    assert_has(&sandbox.fails(&["search", "invoice", "--like", "it"]), "such as frame:12");
}

#[test]
fn a_word_finds_its_other_forms_unless_it_is_quoted() {
    let sandbox = showing(&["menu\nboth lifts stopped", "the lift stopped", "liftoff was late"]);
    assert_eq!(hits(&sandbox, "lift"), ["the lift stopped", "both lifts stopped"]);
    assert_eq!(hits(&sandbox, "lifts"), ["both lifts stopped", "the lift stopped"]);
    check(&sandbox, "lifting stops", &["both lifts stopped", "the lift stopped"]);
    check(&sandbox, "\"lift\"", &["the lift stopped"]);
}

#[test]
fn partial_matches_follow_and_say_what_they_lack() {
    let sandbox = showing(&["slow query log", "a slow train", "queries in the log", "the end"]);
    assert_eq!(
        hits(&sandbox, "slow query log"),
        ["slow query log", "queries in the log -slow", "a slow train -query -log"]
    );
    check(&sandbox, "the train", &["a slow train -the"]);
    check(&sandbox, "slow api.rs", &[]);
    check(&sandbox, "slow \"bus stop\"", &[]);
    assert_has(&sandbox.ok(&["search", "slow", "bus"]), "partial match, without `bus`");
}

#[test]
fn different_figures_are_different_hits() {
    let days = [("02", "41,200"), ("03", "43,950"), ("04", "39,010"), ("05", "41,200")];
    let sandbox = imported(days.iter().flat_map(|(day, figure)| {
        let text = format!(
            "Sales overview\nAll regions and all of the plans\nRecurring revenue {figure}\n\
             Open orders\n{figure}\nCompared with the same day of last year\nShared with the team\n\
             Refreshed every hour from the ledger\nAsk the data team for access"
        );
        ["00", "01"].map(|minute| {
            frame(&format!("2026-03-{day}T09:{minute}:00Z"), "Board", "Sales overview", &text)
        })
    }));
    assert_eq!(sandbox.rows("MATCH (s:screen) RETURN count(s)"), json!([[1]]));
    for label in ["Recurring revenue", "Open orders"] {
        let expected = ["41,200", "39,010", "43,950"].map(|figure| format!("{label} {figure}"));
        assert_eq!(hits(&sandbox, label), expected);
    }
    assert_eq!(hits(&sandbox, "sales overview").len(), 3);
    assert_eq!(hits(&sandbox, "regions").len(), 1);
    let opened = sandbox.json(&["search", "revenue", "--like", "frame:8", "--json"]);
    let ids: Vec<_> =
        opened["rows"].as_array().unwrap().iter().map(|row| row["id"].clone()).collect();
    assert_eq!(ids, [8, 7, 2, 1]);
}

#[test]
fn speech_and_the_clipboard_are_searched() {
    let sandbox = demo();
    let hits = sandbox.json(&["search", "touches money", "--json"]);
    assert_eq!(
        (&hits["rows"][0]["type"], &hits["rows"][0]["speaker"]),
        (&json!("utterance"), &json!("Luis Ortega"))
    );
    let types = column(&sandbox.json(&["search", "1249.8999999999999", "--json"]), "type");
    assert!(types.contains(&"event".into()) && types.contains(&"frame".into()), "{types:?}");
}

#[test]
fn filters_narrow_by_time_and_app() {
    let sandbox = imported([
        frame("2026-03-02T09:00:00Z", "Google Chrome", "One", "budget draft"),
        frame("2026-03-03T09:00:00Z", "Slack", "Two", "budget approved"),
    ]);
    let titles = |flags: &[&str]| {
        column(&sandbox.json(&[&["search", "budget", "--json"], flags].concat()), "title")
    };
    assert_eq!(titles(&["--app", "chrome"]), ["One"]);
    assert_eq!(titles(&["--since", "2026-03-03"]), ["Two"]);
    assert_eq!(titles(&["--until", "2026-03-02"]), ["One"]);
    assert_has(
        &sandbox.fails(&["search", "budget", "--since", "soonish"]),
        "`soonish` is not a time",
    );
    assert_has(&sandbox.fails(&["search", "budget", "--limit", "0"]), "limit");
    assert_eq!(sandbox.ok(&["search", "absent"]), "Nothing found.\n");
}

/// A screen's text is combined from several frames. A search once cited the newest of them for
/// words that had already scrolled out of it.
#[test]
fn a_hit_is_a_frame_that_holds_the_words() {
    let line = |n: usize| match n {
        0 => "the quokka opens this document".to_string(),
        11 => "the wombat closes this document".to_string(),
        n => format!("paragraph {n} goes on about matter {}", n * 7),
    };
    let scrolled = (0..3).map(|step| {
        let text = (2 * step..2 * step + 8).map(line).collect::<Vec<_>>().join("\n");
        frame(&minutes_ago(30 - step as i64), "Reader", "Field notes", &text)
    });
    let sandbox = imported(scrolled);
    assert_eq!(sandbox.rows("MATCH (s:screen) RETURN count(s)"), json!([[1]]));
    check(&sandbox, "quokka", &["the quokka opens this document"]);
    check(&sandbox, "quokka wombat", &["the wombat closes this document -quokka"]);
}

#[test]
fn a_thousand_frames_of_one_screen_hide_no_other() {
    let ledger = (0..1100).map(|n| {
        frame(
            &minutes_ago(2000 - n),
            "Sheets",
            "Ledger",
            &format!("invoice invoice\ntotal\nrow {n}"),
        )
    });
    let letter = "a long letter that names the invoice only once among many other words";
    let sandbox = imported(ledger.chain([frame(&minutes_ago(5), "Mail", "Letter", letter)]));
    let found = column(&sandbox.json(&["search", "--json", "invoice"]), "snippet");
    assert!(found.iter().any(|snippet| snippet == letter), "{found:?}");
}
