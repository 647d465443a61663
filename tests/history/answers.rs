//! Tests that `chronicle context` finds the user's actions and text that has scrolled away.

use chronicle_capture::record::{Frame, TextSource};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::context::section;
use super::{assert_lacks, frame, imported, minutes_ago};
use crate::support::desk::{self, COMPILER, MENDED, REJECTED, SENT, manual_line};
use crate::support::{Sandbox, assert_has};

const ANSWER: &str = "The thermocouple is replaced after 1,400 firings.";

/// Returns the frames of a 200-line manual that is scrolled to its end beside a fixed sidebar. The
/// answer is near its top.
fn scrolled_manual() -> Vec<Frame> {
    let mut lines: Vec<_> = (0..200).map(manual_line).collect();
    lines[21] = ANSWER.into();
    let view = |top: usize| {
        let text =
            format!("Contents\nSafety\nThermocouple\nIndex\n{}", lines[top..top + 12].join("\n"));
        desk::frame("Preview", "Kiln manual.pdf", &text)
    };
    (0..188).step_by(8).map(view).collect()
}

#[test]
fn an_answer_that_scrolled_away_makes_a_short_pack() {
    let sandbox = desk::imported([scrolled_manual(), desk::fix(), desk::chat()].concat());
    let pack = sandbox.json(&["context", "when is the thermocouple replaced?", "--json"]);
    let text = pack["markdown"].as_str().unwrap();
    assert_has(section(text, "Cited frames"), ANSWER);
    for other in [manual_line(190).as_str(), REJECTED, SENT, "is weak"] {
        assert_lacks(text, other);
    }
    assert!(text.len() < 3000, "{text}");
    let cited = format!("MATCH (f:frame) WHERE f.id IN {} RETURN f.text", pack["frames"]);
    assert_has(&sandbox.rows(&cited).to_string(), ANSWER);
}

#[test]
fn a_weak_match_says_so() {
    let sandbox = desk::imported(scrolled_manual());
    let pack = sandbox.ok(&["context", "thermocouple invoices from the Lisbon warehouse"]);
    assert_has(&pack, "The match is weak");
}

/// Creates a history of ten visits to one chat, a month apart.
fn chat_over_months() -> Sandbox {
    let visit = |month: usize| {
        let said = match month {
            2 => "I relax by throwing pots".to_owned(),
            7 => "Long swims relax me too".to_owned(),
            _ => manual_line(month),
        };
        let text = format!("Tom Berg 10:00\n{}\nAna Silva 10:01\n{said}", manual_line(100 + month));
        frame(&format!("2023-{month:02}-05T10:02:00Z"), "Slack", "Ana Silva - Slack", &text)
    };
    imported((1..=10).map(visit))
}

#[test]
fn a_chat_gives_its_best_messages_of_all_visits_with_speaker_and_date() {
    let pack = chat_over_months().ok(&["context", "what does Ana do to relax?", "--budget", "300"]);
    for (date, said) in [("05 Feb 2023", "I relax by throwing pots"), ("05 Jul 2023", "Long swims")]
    {
        let (before, _) =
            pack.split_once(&format!("> Ana Silva: {said}")).unwrap_or_else(|| panic!("{pack}"));
        assert_has(before.lines().rfind(|line| !line.starts_with('>')).unwrap(), date);
    }
}

#[test]
fn a_date_in_the_task_guides_the_ranking_and_hides_nothing() {
    let sandbox = chat_over_months();
    let best = |task: &str| {
        let query = format!(
            "CALL time.period('{task}', datetime()) YIELD start, end, rest
             CALL context_choice(rest, {{from: start, to: end}}) YIELD matches
             RETURN matches[0].node.text"
        );
        sandbox.rows(&query)[0][0].take()
    };
    assert_eq!(best("how did Ana relax in February 2023"), "I relax by throwing pots");
    assert_eq!(best("how did Ana relax in July 2023"), "Long swims relax me too");
    assert_has(&sandbox.ok(&["context", "how did Ana relax in April 2023"]), "throwing pots");
}

#[test]
fn a_question_on_one_agenda_item_gets_that_stretch_of_the_talk() {
    let start = desk::nine_o_clock();
    let said = |turn: usize| match turn {
        100 => "Next is the parking permit budget.".to_owned(),
        104 => "So the parking permits stay in the budget.".to_owned(),
        _ => manual_line(turn),
    };
    let cue = |turn: usize| {
        let ts = start + SignedDuration::from_secs(15 * turn as i64);
        let speaker = ["Ana Silva", "Tom Berg"][turn % 2];
        json!({"type": "transcript", "ts": ts, "duration": 15, "speaker": speaker, "meeting": "Board", "text": said(turn)})
    };
    let pack = imported((0..240).map(cue)).ok(&["context", "what was said on the parking budget?"]);
    (100..=105).for_each(|turn| assert_has(&pack, &said(turn)));
    assert_lacks(&pack, &said(200));
}

#[test]
fn the_latest_outcome_wins_and_the_failed_push_is_open() {
    let sandbox = desk::imported(desk::fix());
    for task in ["finish the fix", "where I left off", "finish the fix in fire.c"] {
        let pack = sandbox.ok(&["context", task]);
        let (open, done) =
            (section(&pack, "Still open"), section(&pack, "What you changed, ran and sent"));
        assert_has(open, REJECTED);
        assert_lacks(open, "make");
        assert_has(done, MENDED);
        assert_has(done, "ran `make` in `~/src/kiln`: it showed no error");
        assert_lacks(&pack, "git reba");
        if let Some((above, _)) = section(&pack, "Cited frames").split_once(COMPILER) {
            assert_has(
                above.lines().rfind(|line| !line.starts_with('>')).unwrap(),
                "an earlier run",
            );
        }
        assert!(pack.find("## Still open") < pack.find("## What you were doing"), "{pack}");
    }
}

#[test]
fn a_command_that_printed_nothing_is_in_the_pack_unless_it_only_looked_around() {
    let (looked, moved) = ("# cd .\n", "# mv celadon.txt glazes\n");
    let screens = ["# ".to_owned(), format!("{looked}# "), format!("{looked}{moved}# ")];
    let sandbox = desk::imported(screens.iter().map(|text| desk::terminal(text)).collect());
    let pack = sandbox.ok(&["context", "where did I move celadon.txt?"]);
    assert_has(section(&pack, "What you changed, ran and sent"), "ran `mv celadon.txt glazes`");
    let pack = sandbox.ok(&["context", "carry on"]);
    assert_has(&pack, "ran `mv celadon.txt glazes`");
    assert_lacks(&pack, "ran `cd");
}

#[test]
fn a_question_on_a_change_gets_the_changed_line() {
    let sandbox = desk::imported([desk::fix(), scrolled_manual()].concat());
    let pack = sandbox.ok(&["context", "what did I change in fire.c?"]);
    let done = section(&pack, "What you changed, ran and sent");
    assert_has(done, MENDED);
    assert_has(done, &format!("in place of `{}`", desk::BROKEN));
}

#[test]
fn a_broken_build_is_its_error_and_not_a_page_on_builds() {
    let page = "An index build reads the whole table.\nA concurrent index build takes longer.";
    let mut frames = desk::fix()[..2].to_vec();
    frames.extend(vec![desk::frame("Firefox", "Index build", page); 3]);
    let sandbox = desk::imported(frames);
    for task in ["why did the build break?", "Why did the build break?"] {
        assert_has(section(&sandbox.ok(&["context", task]), "Still open"), COMPILER);
    }
}

#[test]
fn a_glance_elsewhere_hides_no_failure_and_a_typo_is_none() {
    let typo = "# gti status\nbash: gti: command not found\n# git status\nOn branch main\n# ";
    let glance = Frame { duration: 5.0, ..desk::frame("Thunar", "Downloads", "a.pdf\nb.pdf") };
    let sandbox = desk::imported(vec![desk::terminal(typo), desk::fix().remove(1), glance]);
    for task in ["finish the fix", "what is still open?"] {
        let pack = sandbox.ok(&["context", task]);
        assert_has(section(&pack, "Still open"), COMPILER);
        assert_lacks(section(&pack, "Still open"), "gti");
    }
}

#[test]
fn text_from_ocr_is_marked() {
    let ask = |source| {
        let sandbox = Sandbox::new();
        let frame = Frame { source, ..desk::frame("Preview", "Kiln manual.pdf", ANSWER) };
        desk::record(&sandbox, &desk::from(desk::nine_o_clock(), vec![frame]));
        sandbox.ok(&["context", "thermocouple"])
    };
    let pack = ask(TextSource::Ocr);
    assert_has(&pack, "may be misread");
    assert_has(&pack, &format!("frame 1 · OCR\n> {ANSWER}"));
    assert_lacks(&ask(TextSource::Accessibility), "OCR");
}

#[test]
fn with_titles_alone_the_named_file_comes_first() {
    let windows = [
        ("Firefox", "Weather in Porto"),
        ("Code", "ramp.py — kiln — Visual Studio Code"),
        ("Firefox", "Train times"),
        ("Code", "ramp.py — skatepark — Visual Studio Code"),
    ];
    let visit = |minute: usize| -> Value {
        let (app, title) = windows[minute % 4];
        frame(&minutes_ago(500 - minute as i64), app, title, "")
    };
    let pack = imported((0..40).map(visit)).ok(&["context", "carry on with ramp.py in kiln"]);
    let first = section(&pack, "Cited frames").lines().next().unwrap();
    assert!(first.contains("ramp.py") && first.contains("kiln"), "{pack}");
}

#[test]
fn a_frame_from_next_year_is_not_the_latest_work() {
    let ahead = Timestamp::now() + SignedDuration::from_hours(24 * 400);
    let sandbox = imported([
        frame(&minutes_ago(30), "Notes", "Plan", "Paint the shed green"),
        frame(&ahead.to_string(), "Notes", "Later", "Sell the tandem"),
    ]);
    let pack = sandbox.ok(&["context", "where I left off"]);
    assert_has(&pack, "Paint the shed green");
    assert_lacks(&pack, "tandem");
    let found = sandbox.ok(&["context", "sell tandem"]);
    assert_has(section(&found, "Cited frames"), &ahead.strftime(" %Y ").to_string());
}

#[test]
fn the_parts_of_the_first_pack_still_answer() {
    let sandbox = desk::imported([scrolled_manual(), desk::fix()].concat());
    for call in ["task_sources", "task_clues"] {
        let names =
            sandbox.rows(&format!("CALL {call}('thermocouple') YIELD source RETURN source.name"));
        assert_has(&names.to_string(), "Kiln manual");
    }
    let quotes = sandbox.rows(
        "CALL context_sources('thermocouple firings') YIELD sources
         CALL context_quotes(sources, null, 'thermocouple firings') YIELD item RETURN item.text",
    );
    assert_has(&quotes.to_string(), ANSWER);
}
