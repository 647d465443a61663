//! Tests pipes when they are run by hand, on their schedule and over HTTP, and how `forget` affects
//! them.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{frame, import, with_demo};
use crate::agents::Server;
use crate::maintenance::traces;
use crate::models::mock::{Mock, MockReply};
use crate::support::{Sandbox, assert_has, eventually, succeeds};

const COUNT: &str = "MATCH (f:frame) RETURN count(f) AS frames";

fn add(sandbox: &Sandbox, name: &str, more: &[&str]) {
    sandbox.ok(&[&["pipes", "add", name, "--schedule", "@yearly"], more].concat());
}

fn last(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.json(&["pipes", "show", name, "--json"])["last"].take()
}

/// Writes a pipe's file with a modification time of three years ago.
fn write_old(sandbox: &Sandbox, name: &str, text: &str) {
    let path = sandbox.write(&format!("chronicle/pipes/{name}.toml"), text);
    let then = SystemTime::now() - Duration::from_secs(3 * 366 * 86_400);
    fs::File::options().write(true).open(path).unwrap().set_modified(then).unwrap();
}

#[test]
fn the_shipped_pipes_are_off_but_run_by_hand() {
    let sandbox = with_demo();
    let listed = sandbox.json(&["pipes", "--json"]);
    let states: Vec<_> = listed["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["enabled"], it["problem"]]))
        .collect();
    assert_eq!(json!(states), json!([["standup", false, null], ["timesheet", false, null]]));

    let note = sandbox.ok(&["pipes", "run", "standup"]);
    for part in [
        "## Done\n\n- `Acme export`",
        "## In the way\n\n- `Waiting for a second review",
        "refunds still come out positive",
    ] {
        assert_has(&note, part);
    }
    assert_eq!(
        fs::read_to_string(last(&sandbox, "standup")["path"].as_str().unwrap()).unwrap(),
        note
    );
    assert!(sandbox.ok(&["pipes", "run", "timesheet"]).starts_with("date,topic,hours,"));

    assert!(
        sandbox.json(&["pipes", "enable", "timesheet", "--json"])["next"]
            .as_str()
            .unwrap()
            .contains("T23:59")
    );
    sandbox.ok(&["pipes", "delete", "timesheet"]);
    assert_eq!(sandbox.json(&["pipes", "show", "timesheet", "--json"])["enabled"], false);
}

#[test]
fn a_time_sheet_splits_work_at_local_midnight() {
    let sandbox = Sandbox::new();
    // This frame runs from 23:30 to 00:15 in Los Angeles.
    import(&sandbox, &[frame("2026-08-14T06:30:00Z", 2700, "Word", "=Budget plan", "")]);
    sandbox.ok(&["contexts", "new", "--since", "2026-08-10", "--until", "2026-08-16"]);
    add(&sandbox, "hours", &["--preset", "timesheet", "--context", "saved-1"]);
    let sheet = succeeds(
        sandbox
            .command(&["pipes", "run", "hours"])
            .env("TZ", "America/Los_Angeles")
            .output()
            .unwrap(),
    );
    let rows: Vec<Vec<_>> = sheet.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let hours: Vec<_> = rows.iter().map(|row| (row[0], row[2])).collect();
    assert_eq!(hours, [("2026-08-13", "0.5"), ("2026-08-14", "0.25")]);
    assert!(!rows[0][1].starts_with('='));
}

#[test]
fn missed_runs_are_made_up_for_once_by_one_of_two_servers() {
    let (sandbox, mock) = (with_demo(), Mock::start());
    mock.script([MockReply::text("A quiet year.")]);
    // This file has a byte order mark and CRLF line endings, as Notepad saves it.
    write_old(
        &sandbox,
        "a-review",
        "\u{feff}schedule = \"@yearly\"\r\nprompt = \"Review my year\"\r\n",
    );
    write_old(&sandbox, "b-broken", "schedule = \"@yearly\"\nshell = \"ls\"\n");
    write_old(
        &sandbox,
        "c-off",
        &format!("schedule = \"@yearly\"\nenabled = false\nquery = \"{COUNT}\""),
    );
    add(&sandbox, "d-new", &["--query", COUNT]);
    let witness = format!("schedule = \"@yearly\"\nquery = \"{COUNT}\"");
    write_old(&sandbox, "z-first", &witness);
    let ran = |name| eventually(name, || Some(last(&sandbox, name)).filter(|last| !last.is_null()));

    let servers = [(); 2].map(|()| Server::start(&sandbox, &mock.variables()));
    let review = ran("a-review");
    ran("z-first");
    assert_eq!(
        (&review["trigger"], &review["model"]),
        (&json!("catch-up"), &json!("gpt-4.1-mini"))
    );
    assert!(review["path"].as_str().unwrap().ends_with("-01-01.md"));
    assert_has(&sandbox.ok(&["pipes", "show", "a-review"]), "A quiet year.");
    drop(servers);

    // Pipes are checked in order of name, so once the last one has run, the scheduler has checked
    // them all.
    write_old(&sandbox, "z-second", &witness);
    let server = Server::start(&sandbox, &mock.variables());
    ran("z-second");
    assert_eq!((last(&sandbox, "a-review"), mock.requests().len()), (review, 1));
    assert_eq!(fs::read_dir(sandbox.home().join("outputs")).unwrap().count(), 3);
    let broken = server.get("/pipes/b-broken").json(200);
    assert_has(broken["problem"].as_str().unwrap(), "line 2: unknown field `shell`");
}

#[test]
fn a_pipe_made_over_http_only_reads_and_writes_only_outputs() {
    let sandbox = with_demo();
    let server = Server::start(&sandbox, &[]);
    let save = |fields: Value| {
        let mut pipe = json!({"name": "count", "schedule": "@yearly", "query": COUNT});
        pipe.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        server.post("/pipes", pipe)
    };
    let outside = sandbox.path().join("outside.md");
    for (fields, why) in [
        (json!({"output": outside}), "must be a relative path"),
        (json!({"output": "~/outside.md"}), "must be a relative path"),
        (json!({"output": "../settings.toml"}), "must stay inside"),
        (json!({"name": "../settings"}), "a pipe's name"),
        (json!({"schedule": "every day"}), "is not a schedule"),
        (json!({"period": "sometime"}), "is not a period"),
        (json!({"preset": "coding"}), "exactly one"),
        (json!({"query": "MATCH (f RETURN f"}), "`query`"),
        (json!({"query": "MATCH (a:app) RETURN b"}), "unknown variable"),
        (json!({"query": "MATCH (a:app) SET a.note = 1"}), "only reading"),
        (json!({"query": "CREATE (:note)"}), "only reading"),
        (json!({"command": "ls"}), "unknown argument"),
    ] {
        assert_has(&save(fields).json(400).to_string(), why);
    }
    save(json!({"output": "counts/{month}.json", "period": "2020-01-01"})).json(200);
    save(json!({})).json(409);
    let run = || server.post("/pipes/count/run", json!({})).json(200);
    let rows = |pipe: Value| serde_json::from_str::<Value>(pipe["text"].as_str().unwrap()).unwrap();
    assert_eq!(rows(run()), json!([{"frames": 0}]));
    save(json!({"format": "json", "replace": true})).json(200);
    assert_eq!(rows(run())[0]["frames"], sandbox.rows(COUNT)[0][0]);

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(sandbox.path(), sandbox.home().join("outputs/door")).unwrap();
        save(json!({"output": "door/outside.md", "replace": true})).json(200);
        assert_has(run()["last"]["error"].as_str().unwrap(), "is a link");
    }
    assert!(!outside.exists());
    assert_eq!(
        server.post("/pipes/count", json!({"enabled": false})).json(200)["next"],
        Value::Null
    );
    server.send("DELETE", "/pipes/count", &[], "").json(200);
    server.get("/pipes/count").json(404);
}

#[test]
fn forgetting_takes_the_outputs_that_may_quote_it() {
    let sandbox = Sandbox::new();
    import(
        &sandbox,
        &[
            frame(
                "2020-03-02T09:00:00Z",
                600,
                "Word",
                "Garden plan",
                "Plant the beans in early May",
            ),
            frame(
                "2020-03-09T09:00:00Z",
                600,
                "Signal",
                "Quokka club",
                "The quokka is arriving on Monday",
            ),
        ],
    );
    let elsewhere = sandbox.path().join("notes/all.md");
    add(&sandbox, "before", &["--preset", "general", "--period", "2020-03-02"]);
    add(&sandbox, "during", &["--preset", "general", "--period", "2020-03-09"]);
    add(&sandbox, "titles", &["--query", "MATCH (f:frame) RETURN f.title"]);
    add(&sandbox, "mine", &["--preset", "general", "--output", elsewhere.to_str().unwrap()]);
    add(&sandbox, "asked", &["--prompt", "How is Falconry going?"]);
    for name in ["before", "during", "titles", "mine"] {
        sandbox.ok(&["pipes", "run", name]);
    }
    let unanswered = sandbox.ok(&["pipes", "run", "asked"]);
    assert!(
        unanswered.starts_with("How is Falconry going?") && unanswered.contains("Plant the beans")
    );
    assert_eq!(last(&sandbox, "asked")["fallback"], "no model is set");

    let said = sandbox.ok(&["forget", "--app", "Signal", "--yes"]);
    assert_has(&said, "3 pipe outputs");
    assert_has(&said, "all.md`, which may quote it and stays");
    assert_eq!(traces(&sandbox, "quokka"), [""; 0]);
    assert_has(&sandbox.ok(&["pipes", "show", "before"]), "Garden plan");
    assert!(elsewhere.exists());

    sandbox.ok(&["pipes", "run", "asked"]);
    assert_has(&sandbox.ok(&["forget", "--matching", "falconry", "--yes"]), "the pipe `asked`");
    assert_eq!(traces(&sandbox, "falconry"), [""; 0]);
}

#[test]
fn a_run_that_a_forget_overtakes_writes_nothing() {
    let (sandbox, mock) = (with_demo(), Mock::start());
    mock.script([MockReply::text("The Acme export went well.").held()]);
    add(&sandbox, "review", &["--prompt", "Review my day"]);
    let mut command = sandbox.command(&["pipes", "run", "review"]);
    command.envs(mock.variables());
    let output = std::thread::scope(|scope| {
        let run = scope.spawn(|| command.output().unwrap());
        eventually("the request", || mock.requests().pop());
        sandbox.ok(&["forget", "--session", "1", "--yes"]);
        mock.release();
        run.join().unwrap()
    });
    assert_has(&crate::support::fails(output), "forgotten during the run");
    assert_eq!(traces(&sandbox, "acme"), [""; 0]);
}

#[test]
fn a_backup_holds_pipes_but_cannot_make_one_write_elsewhere() {
    let (sandbox, other) = (with_demo(), Sandbox::new());
    add(&sandbox, "Übersicht 1", &["--query", COUNT]);
    add(&sandbox, "notes", &["--query", COUNT, "--output", "~/notes.md"]);
    sandbox.ok(&["backup", "copy.tar"]);
    let archive = sandbox.path().join("copy.tar");
    let enabled_after_restoring = |into: &Sandbox| {
        into.ok(&["restore", archive.to_str().unwrap(), "--force"]);
        ["Übersicht 1", "notes"]
            .map(|name| into.json(&["pipes", "show", name, "--json"])["enabled"].take())
    };
    assert_eq!(enabled_after_restoring(&other), [true, false]);
    assert_eq!(enabled_after_restoring(&sandbox), [true, true]);
}

#[test]
fn a_heading_names_the_period_and_a_long_output_is_printed_whole() {
    let sandbox = Sandbox::new();
    import(&sandbox, &[frame("2020-03-02T09:00:00Z", 600, "Word", "Garden plan", "Plant beans")]);
    sandbox.ok(&["contexts", "new", "Garden", "--since", "2020-01-01"]);
    for (more, heading) in [
        (&["--period", "2020-03-02"][..], "`Monday 02 March 2020`"),
        (&["--period", "March 2020"], "`Sunday 01 March 2020 to Tuesday 31 March 2020`"),
        (&["--period", "2020-03-02", "--context", "Garden"], "`Garden · Monday 02 March 2020`"),
    ] {
        add(&sandbox, "note", &[&["--preset", "general", "--replace"], more].concat());
        assert_has(sandbox.ok(&["pipes", "run", "note"]).lines().next().unwrap(), heading);
    }
    add(&sandbox, "long", &["--query", "UNWIND range(1, 60000) AS n RETURN n", "--format", "csv"]);
    assert_eq!(sandbox.ok(&["pipes", "run", "long"]).lines().last(), Some("60000"));
}

#[test]
fn a_run_whose_model_fails_is_a_failure_and_its_file_says_so() {
    let (sandbox, mock) = (with_demo(), Mock::start());
    mock.script([MockReply::error(401, "invalid_api_key")]);
    add(&sandbox, "review", &["--prompt", "Review my day"]);
    let mut command = sandbox.command(&["pipes", "run", "review"]);
    let output = command.envs(mock.variables()).output().unwrap();
    assert_has(&crate::support::fails(output), "the model did not answer");
    let last = last(&sandbox, "review");
    assert_eq!(last["ok"], false);
    let file = fs::read_to_string(last["path"].as_str().unwrap()).unwrap();
    assert!(file.starts_with("**The model did not answer:**"), "{file}");
    assert_has(&file, "Review my day");
}

#[test]
fn a_program_may_change_when_a_pipe_writes_elsewhere_but_not_what() {
    let sandbox = with_demo();
    let file =
        format!("# Mine\nschedule = '@yearly' # For now\nquery = '{COUNT}'\noutput = '~/a.md'\n");
    let path = sandbox.write("chronicle/pipes/mine.toml", &file);
    let server = Server::start(&sandbox, &[]);
    let ran = server.post("/pipes/mine/run", json!({})).json(200);
    assert_eq!((&ran["last_output"], &ran["text"]), (&json!("elsewhere"), &Value::Null));

    let save = |query: &str, output: &str| {
        let pipe = json!({"name": "mine", "replace": true, "schedule": "0 7 1 1 *", "query": query, "output": output});
        server.post("/pipes", pipe)
    };
    save("RETURN 1", "~/a.md").json(400);
    save(COUNT, "~/b.md").json(400);
    server.post("/pipes/mine/source", json!({"source": file.replace("a.md", "b.md")})).json(400);
    assert_eq!(save(COUNT, "~/a.md").json(200)["last"], ran["last"]);
    assert_has(&fs::read_to_string(path).unwrap(), "# Mine\nschedule = \"0 7 1 1 *\" # For now\n");

    let taken = ["pipes", "add", "standup", "--schedule", "@yearly", "--query", COUNT];
    assert_has(&sandbox.fails(&taken), "there is a pipe `standup`");
}
