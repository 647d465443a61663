//! Tests that a canary word is in no query result, file or index term after `forget`.

use serde_json::json;

use super::*;
use crate::agents::Server;
use crate::support::assert_has;

const CANARY: &str = "quetzalith";

#[track_caller]
fn assert_gone(sandbox: &Sandbox) {
    assert_eq!(traces(sandbox, CANARY), [""; 0]);
    assert_eq!(sandbox.json(&["search", CANARY, "--json"])["total"], 0);
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
}

#[test]
fn text_is_forgotten_wherever_it_got_to_while_a_server_runs() {
    let sandbox = Sandbox::new();
    let long = format!("{}\nQuetzalith merger\n", "a line that makes this long\n".repeat(20));
    let shown = [(hours_ago(5), "ticket BILL-142 is open"), (hours_ago(4), &long)];
    let pictures = record(&sandbox, Some("Quetzalith talks"), &shown, 100);
    let others = [
        json!({"type": "frame", "app": "Safari", "window": "Plan", "url": "https://quetzalith.example/a"}),
        json!({"type": "frame", "app": "Word", "window": "QUETZALITH.docx", "text": "terms"}),
        json!({"type": "event", "kind": "clipboard", "text": "quetzalith_id"}),
        json!({"type": "transcript", "speaker": "Ana Quetzalith", "meeting": "Sync", "text": "hi"}),
    ];
    import(&sandbox, others.map(|record| format!("{record}\n")).concat());
    sandbox.ok(&["graph", "rename", "ticket:bill-142", "Quetzalith ticket"]);
    sandbox.rows(
        "MATCH (t:ticket) SET t.note = 'for Quetzalith' \
         CREATE (:idea {text: ['quetzalith'], rank: 1})-[:related_to {why: 'Quetzalith'}]->(t)",
    );
    sandbox.rows("CREATE QUERY deal() AS RETURN 'quetzalith' AS name");
    let repl = sandbox.write("chronicle/repl-history", "RETURN 1;\nRETURN<\\n>'Quetzalith';\n");
    // A recorder and a backup leave files like these when they are killed.
    sandbox.write("chronicle/screenshots/2026-03-02/.tmp123", CANARY);
    sandbox.ok(&["check"]);
    sandbox.write("chronicle/run/scratch/store/graph.redb", CANARY);
    let server = Server::start(&sandbox, &[]);
    server.post("/memories", json!({"text": "Quetzalith signs on Friday"})).json(200);
    assert_ne!(server.get("/search?query=quetzalith").json(200)["total"], 0);
    // The server writes its access log a moment after a call.
    let settled = || {
        let places = traces(&sandbox, CANARY).into_iter();
        places.filter(|place| !place.ends_with(".jsonl")).collect::<Vec<_>>().join("\n")
    };
    let before = settled();
    for place in ["store/graph.redb", ".webp", "index term", "query result"] {
        assert_has(&before, place);
    }

    let preview = sandbox.command(&["forget", "--matching", "quetzalith"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&preview.stdout), "would delete 3 frames, 1 screenshot");
    assert_has(&crate::support::fails(preview), "--yes");
    assert_eq!(settled(), before);

    sandbox.ok(&["forget", "--matching", "quetzalith", "--yes"]);
    assert_gone(&sandbox);
    assert_eq!(pictures.iter().map(|path| path.exists()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(fs::read_to_string(repl).unwrap(), "RETURN 1;\n");
    let kept = "MATCH (i:idea)-[:related_to]->(t), (s:session) RETURN i.rank, t.name, s.count";
    assert_eq!(sandbox.rows(kept), json!([[1, "BILL-142", 1]]));

    // The running server switches to the rewritten file, for both reading and writing.
    assert_eq!(server.get("/search?query=quetzalith").json(200)["total"], 0);
    server.post("/memories", json!({"text": "afterwards"})).json(200);
    assert_eq!(sandbox.json(&["search", "afterwards", "--json"])["total"], 1);
}

#[test]
fn a_session_a_time_and_an_app_are_each_forgotten_without_trace() {
    let (since, until) = (hours_ago(7).to_string(), hours_ago(4).to_string());
    let selections: [&[&str]; 3] =
        [&["--session", "1"], &["--since", &since, "--until", &until], &["--app", "code"]];
    for selection in selections {
        let sandbox = Sandbox::new();
        let shown = [(hours_ago(6), "Quetzalith merger"), (hours_ago(5), "quetzalith.ts")];
        record(&sandbox, Some("Talks"), &shown, 100);
        import(&sandbox, [8, 3].map(|n| line(hours_ago(n), "Xcode", "a.swift", "kept")).concat());
        sandbox.ok(&["check"]);
        let gone = sandbox.json(&[&["forget", "--yes", "--json"], selection].concat());
        assert_eq!((&gone["frames"], &gone["screenshots"]), (&json!(2), &json!(2)));
        assert_gone(&sandbox);
        assert_eq!(frames(&sandbox), 2);
    }
}

/// A recorder that is storing its last frame no longer announces that it is running, but it still
/// holds the lock.
#[test]
fn a_screenshot_whose_frame_is_on_its_way_is_no_stray() {
    let sandbox = Sandbox::new();
    let picture = sandbox.write("chronicle/screenshots/2026-03-02/090000000-0.webp", "");
    let recorder = fs::File::open(sandbox.write("chronicle/capture.lock", "")).unwrap();
    recorder.lock().unwrap();
    sandbox.ok(&["forget", "--app", "Slack", "--yes"]);
    assert!(picture.exists());
    recorder.unlock().unwrap();
    sandbox.ok(&["forget", "--app", "Slack", "--yes"]);
    assert!(!picture.exists());
}

#[test]
fn rest_previews_unless_told_yes_and_nothing_blank_widens_a_selection() {
    let sandbox = Sandbox::new();
    record(&sandbox, Some("Talks"), &[(hours_ago(2), CANARY), (hours_ago(1), "kept")], 100);
    let server = Server::start(&sandbox, &[]);
    for blank in ["matching", "app", "since", "until"] {
        server.post("/forget", json!({"session": 1, blank: "", "yes": true})).json(400);
        sandbox.fails(&["forget", "--session", "1", &format!("--{blank}"), " ", "--yes"]);
    }
    server.post("/forget", json!({"yes": true})).json(400);
    server.post("/forget", json!({"session": 9, "yes": true})).json(404);
    assert_has(&sandbox.ok(&["forget", "--app", "Slack"]), "Nothing matches");

    let preview = server.post("/forget", json!({"matching": CANARY})).json(200);
    assert_eq!((&preview["deleted"], &preview["apps"]), (&json!(false), &json!({"Code": 1})));
    assert_eq!(frames(&sandbox), 2);
    server.post("/forget", json!({"matching": CANARY, "yes": true})).json(200);
    assert_gone(&sandbox);
    assert_eq!(frames(&sandbox), 1);
}

#[test]
fn a_confirmation_deletes_exactly_what_was_previewed() {
    let sandbox = Sandbox::new();
    let seconds_ago = |seconds| Timestamp::now() - SignedDuration::from_secs(seconds);
    import(&sandbox, line(hours_ago(1), "Code", "a.ts", "before"));
    import(&sandbox, line(seconds_ago(60), "Code", "a.ts", CANARY));
    let server = Server::start(&sandbox, &[("TZ", "Asia/Kolkata")]);
    let preview = server.post("/forget", json!({"since": "2 minutes ago", "until": "now"}));
    let preview = preview.json(200);
    let time = |key: &str| preview[key].as_str().unwrap().parse::<Timestamp>().unwrap();
    assert_eq!(time("until").duration_since(time("since")), SignedDuration::from_mins(2));
    assert_eq!(preview["confirm"]["since"], preview["since"]);
    let on_the_clock = time("since").in_tz("Asia/Kolkata").unwrap().strftime("%FT%T+05:30");
    assert_has(preview["message"].as_str().unwrap(), &format!("since {on_the_clock} until"));

    import(&sandbox, line(seconds_ago(30), "Code", "a.ts", "stored after the preview"));
    let gone = server.post("/forget", preview["confirm"].clone()).json(200);
    assert_eq!((&gone["frames"], &gone["newer"]), (&json!(1), &json!(1)));
    assert_eq!((&gone["since"], &gone["confirm"]), (&preview["since"], &json!(null)));
    assert_gone(&sandbox);
    assert_eq!(frames(&sandbox), 2);
}

#[test]
fn rest_previews_all_that_the_command_shows_even_if_no_evidence_matches() {
    let sandbox = Sandbox::new();
    import(&sandbox, line(hours_ago(1), "Code", "a.ts", "kept"));
    sandbox.ok(&["contexts", "new", "Quetzalith deal", "--task", "merger"]);
    let query = "RETURN 'quetzalith' AS name";
    sandbox.ok(&["pipes", "add", "deal", "--schedule", "0 0 1 1 *", "--query", query]);
    sandbox.ok(&["pipes", "run", "deal"]);
    let server = Server::start(&sandbox, &[]);
    let preview = server.post("/forget", json!({"matching": CANARY})).json(200);
    let shown = sandbox.command(&["forget", "--matching", CANARY]).output().unwrap().stdout;
    assert_eq!(preview["message"], String::from_utf8(shown).unwrap().trim());
    assert_has(preview["message"].as_str().unwrap(), "1 saved context, 1 pipe output, the pipe");
    assert_eq!((&preview["empty"], &preview["frames"]), (&json!(false), &json!(0)));
    server.post("/forget", preview["confirm"].clone()).json(200);
    assert_eq!(server.post("/forget", json!({"matching": CANARY})).json(200)["empty"], true);
}

#[test]
fn an_entity_is_forgotten_under_every_name_that_it_has_had() {
    let sandbox = Sandbox::new();
    let speech = [(9, "Ana Quetzalith"), (8, "Bashir Zebulun")].map(|(hours, speaker)| {
        let ts = hours_ago(hours).to_string();
        format!("{}\n", json!({"type": "transcript", "ts": ts, "speaker": speaker, "text": "hi"}))
    });
    import(&sandbox, speech.concat());
    let texts = ["ask ana quetzalith", "/bashir-zebulun/", "cc nanou", "sam left", "a sample"];
    let shown = texts.into_iter().zip(1..).map(|(text, n)| line(hours_ago(n), "Notes", "a", text));
    import(&sandbox, shown.collect::<String>());
    let id = "person:ana-quetzalith";
    sandbox.ok(&["graph", "merge", "person:bashir-zebulun", id]);
    sandbox.ok(&["graph", "rename", id, "Nanou"]);
    sandbox.ok(&["graph", "rename", id, "Sam"]);
    let repl = sandbox.write("chronicle/repl-history", "RETURN 'Nanou';\nRETURN 'same';\n");

    assert_has(&sandbox.fails(&["forget", "--entity", "person:nobody"]), "no entity");
    assert_has(&sandbox.fails(&["forget", "--entity", id, "--matching", "a"]), "not both");
    let gone = sandbox.json(&["forget", "--entity", "person:bashir-zebulun", "--yes", "--json"]);
    assert_eq!(gone["names"], json!(["Ana Quetzalith", "Bashir Zebulun", "Nanou", "Sam"]));
    assert_eq!(sandbox.rows("MATCH (f:frame) RETURN f.text"), json!([["a sample"]]));
    assert_eq!(fs::read_to_string(repl).unwrap(), "RETURN 'same';\n");
    assert_gone(&sandbox);
    assert_eq!([traces(&sandbox, "zebulun"), traces(&sandbox, "nanou")].concat(), [""; 0]);
}
