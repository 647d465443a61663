//! Tests that the user's actions come first in the coding file, the stand-up note and a recording's
//! steps.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::files::section;
use crate::agents::{Agent, Server};
use crate::support::desk::{self, BROKEN, COMPILER, MENDED, REJECTED, SENT, terminal};
use crate::support::{Sandbox, assert_has};

fn headings(file: &str) -> Vec<&str> {
    file.lines().filter_map(|line| line.strip_prefix("## ")).collect()
}

fn coding_file(sandbox: &Sandbox) -> String {
    sandbox.ok(&["contexts", "file", "coding"])
}

#[test]
fn the_coding_file_leads_with_what_is_open_and_what_was_changed() {
    let sandbox = desk::imported(desk::fix());
    let file = coding_file(&sandbox);
    assert_eq!(headings(&file)[..4], ["Still open", "Edits", "Commands", "Errors"]);
    let open = section(&file, "Still open");
    assert!(open.contains("`git push`") && open.contains(REJECTED), "{file}");
    assert!(!open.contains("make"), "{file}");
    assert_has(section(&file, "Edits"), &format!("[frame 4]\n  - `{MENDED}`"));

    let commands: Vec<_> = section(&file, "Commands").trim().lines().collect();
    assert_eq!(commands.len(), 2, "{file}");
    assert!(commands[0].contains("`make`") && commands[0].contains("it showed no error"), "{file}");
    assert!(commands[1].contains("`git push`") && commands[1].contains("it failed"), "{file}");

    let (standing, mended) = section(&file, "Errors").split_once("may be fixed").unwrap();
    assert_has(standing, REJECTED);
    assert_has(mended, &format!("`{COMPILER}` [frame 2]"));
    assert!(!file.contains("git reba"), "{file}");
    for task in ["", "fire.c in kiln"] {
        let query = format!("CALL coding_file(null, '{task}') YIELD edits RETURN size(edits)");
        assert_eq!(sandbox.rows(&query), json!([[1]]));
    }
}

#[test]
fn source_code_is_no_error_and_a_build_pane_has_some() {
    let source =
        "if (failed)\n    goto fail;\nraise ValueError(\"no such cone\")\nerror: return -1;";
    let sandbox = desk::imported(vec![
        desk::frame("Xfce4 Terminal", "Terminal", source),
        terminal(&format!("# cat fire.c\n{source}\n# ")),
        desk::frame("Geany", "fire.c - /root/src/kiln - Geany", &format!("{source}\n{COMPILER}")),
    ]);
    let errors = sandbox.rows("CALL coding_file() YIELD errors RETURN [it IN errors | it.text]");
    assert_eq!(errors, json!([[[COMPILER]]]));
}

#[test]
fn a_bare_root_prompt_is_a_command() {
    let shown = "# apt-get install kiln\nE: Unable to locate package kiln\n# ./configure\n\
        configure: error: no C compiler found\n#";
    let file = coding_file(&desk::imported(vec![desk::frame("xterm", "xterm", shown)]));
    assert_has(section(&file, "Commands"), "`apt-get install kiln`");
    assert_has(section(&file, "Still open"), "no C compiler found");
}

#[test]
fn the_latest_run_of_each_command_says_whether_it_is_open() {
    const COMMANDS: [&str; 3] = ["make check", "cargo build", "npm run lint"];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut screen, mut frames, mut failing) = (String::new(), Vec::new(), Vec::new());
        for run in 0..8 {
            let (command, fails) = (random.choice(COMMANDS).unwrap(), random.bool());
            let output = if fails { "error: gave up at step" } else { "all done at step" };
            screen += &format!("# {command}\n{output} {run}\n");
            frames.push(terminal(&format!("{screen}# ")));
            failing.retain(|other| *other != command);
            failing.extend(fails.then_some(command));
        }
        failing.reverse();
        let sandbox = desk::imported(frames);
        for file in ["coding_file", "standup_file"] {
            let open = format!("CALL {file}() YIELD open RETURN [it IN open | it.command]");
            assert_eq!(sandbox.rows(&open), json!([[failing]]), "{screen}");
        }
    }
}

#[test]
fn the_stand_up_note_leads_with_what_is_open_and_what_was_done() {
    let sandbox = Sandbox::new();
    let start = Timestamp::now() - SignedDuration::from_mins(10);
    desk::import(&sandbox, &desk::from(start, desk::morning()));
    let note = sandbox.ok(&["pipes", "run", "standup"]);
    assert_eq!(headings(&note)[..3], ["Still open", "What you did", "Done"]);
    assert_has(section(&note, "Still open"), REJECTED);
    let did = section(&note, "What you did");
    let places = [MENDED, "Ran `make`", SENT].map(|part| did.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{note}");
    assert!(!note.contains("undeclared") && !did.contains("push`"), "{note}");
}

#[test]
fn a_recording_leads_with_what_it_came_to_and_its_steps_have_every_action() {
    let sandbox = Sandbox::new();
    desk::record(&sandbox, &desk::from(desk::nine_o_clock(), desk::morning()));
    let later = desk::nine_o_clock() + SignedDuration::from_mins(4);
    desk::record(
        &sandbox,
        &desk::from(later, vec![terminal("# git push\nEverything is there\n# ")]),
    );
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    let text = agent.call("learn_from_recording", json!({"session_id": 1}));
    assert_eq!(headings(&text), ["Still open", "What was done", "Steps"]);
    assert_has(section(&text, "Still open"), REJECTED);
    assert_has(
        section(&text, "What was done"),
        "- ran `make` in `~/src/kiln`: it showed no error · frame 8",
    );
    assert_has(
        section(&text, "Steps"),
        &format!("- removed: `{BROKEN}`\n     - wrote: `{MENDED}`"),
    );
    let second_page = agent.call("learn_from_recording", json!({"session_id": 1, "offset": 2}));
    assert_eq!(headings(&second_page), ["Steps"]);

    let reply = Server::start(&sandbox, &[]).get("/sessions/1/steps").json(200);
    let brief = |actions: &Value| -> Value {
        let all = actions.as_array().unwrap().iter();
        all.map(|it| json!([it["text"].as_str().map(str::trim), it["outcome"]])).collect()
    };
    let steps: Value =
        reply["rows"].as_array().unwrap().iter().map(|it| brief(&it["actions"])).collect();
    assert_eq!(
        steps,
        json!([
            [],
            [],
            [["make", "failed"]],
            [[MENDED, null]],
            [["make", "ended"], ["git push", "failed"]],
            [[SENT, null]]
        ])
    );
    assert_eq!(brief(&reply["open"]), json!([["git push", "failed"]]));
}

#[test]
fn what_was_run_and_printed_stays_in_code_spans() {
    let markup = "` <img src=x> {{ 7 * 7 }} MARK";
    let sandbox = Sandbox::new();
    let start = Timestamp::now() - SignedDuration::from_mins(10);
    let shown = terminal(&format!("# run {markup}\nerror: {markup}\n# "));
    desk::record(&sandbox, &desk::from(start, vec![shown]));
    let mut agent = Agent::connect(sandbox.command(&["mcp", "--no-record"]));
    for text in [
        coding_file(&sandbox),
        sandbox.ok(&["pipes", "run", "standup"]),
        agent.call("learn_from_recording", json!({"session_id": 1})),
    ] {
        assert_has(section(&text, "Still open"), "{{ 7 * 7 }}");
        for line in text.lines() {
            let outside: String = line.split('`').step_by(2).collect();
            assert!(!outside.contains(['<', '{']) && !outside.contains("MARK"), "{line}");
        }
    }
}
