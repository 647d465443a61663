//! Tests that scopes, `forget`, retention, backup and export cover documents, passages and actions.

use serde_json::Value;

use super::*;
use crate::support::assert_has;
use crate::support::desk::{
    self, BROKEN, MENDED, SENT, assert_same, documents, manual, manual_line,
};

const COUNTS: &str = "RETURN COUNT { (:document) }, COUNT { (:passage) }, COUNT { (:action) }";

/// Returns the names of a scope's documents, and the texts of its passages and actions.
fn text_in(sandbox: &Sandbox, scope: &str) -> String {
    let all = "MATCH (n:document|passage|action) RETURN n.name, n.text, n.before, n.output";
    sandbox.rows(&format!("USE scope({scope}) {all}")).to_string()
}

#[test]
fn a_scope_has_what_its_frames_showed() {
    let (sandbox, nine) = (Sandbox::new(), desk::nine_o_clock());
    let ten = nine + SignedDuration::from_hours(1);
    desk::record(&sandbox, &desk::from(nine, [vec![manual(0)], desk::fix()].concat()));
    desk::record(&sandbox, &desk::from(ten, [vec![manual(0), manual(40)], desk::chat()].concat()));
    let chat = sandbox.rows("MATCH (f:frame {app: 'Slack'}) RETURN collect(f.screen)");
    let parts = [&*manual_line(3), &manual_line(43), "fire.c", MENDED, "git push", SENT];
    for (scope, expected) in [
        ("{session: 1}".to_owned(), [true, false, true, true, true, false]),
        ("{session: 2}".to_owned(), [true, true, false, false, false, true]),
        ("{to: '2026-03-02T09:01:00Z'}".to_owned(), [true, false, true, false, false, false]),
        (format!("{{sources: {}}}", chat[0][0]), [false, false, false, false, false, true]),
    ] {
        let text = text_in(&sandbox, &scope);
        assert_eq!(parts.map(|part| text.contains(part)), expected, "{scope}: {text}");
    }

    let seen =
        "MATCH (p:passage) WHERE p.text STARTS WITH 'Step 0 ' RETURN p.secs, p.frame, p.frames";
    assert_eq!(sandbox.rows(seen), json!([[40.0, 1, [9, 1]]]));
    assert_eq!(sandbox.rows(&format!("USE scope({{session: 2}}) {seen}")), json!([[20.0, 9, [9]]]));
    let found = "CALL text.search('history_passages', 'bounced') YIELD node RETURN count(node)";
    let hits = [1, 2].map(|id| count(&sandbox, &format!("USE scope({{session: {id}}}) {found}")));
    assert_eq!(hits, [0, 1]);
}

#[test]
fn forgotten_text_is_in_no_passage_action_or_index() {
    let selections: [(&[&str], &str); 5] = [
        (&["--matching", "undeclared"], "undeclared"),
        (&["--matching", "bounced"], "bounced"),
        (&["--app", "Slack"], "glaze"),
        (&["--app", "Code"], "ramp"),
        (&["--since", "2026-03-02T09:02:40Z", "--until", "2026-03-02T09:03:20Z"], "rejected"),
    ];
    for (selection, word) in selections {
        let sandbox = desk::imported(desk::morning());
        sandbox.ok(&["check"]);
        assert_has(&text_in(&sandbox, "null"), word);
        assert_has(&traces(&sandbox, word).join("\n"), "index term");
        sandbox.ok(&[&["forget", "--yes"], selection].concat());
        assert_eq!(traces(&sandbox, word), [""; 0], "{selection:?}");
        assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
        assert_has(&sandbox.ok(&["read", "kiln manual"]), &manual_line(20));
    }
}

#[test]
fn a_line_that_was_edited_away_is_forgotten_with_the_frames_that_showed_it() {
    let sandbox = desk::imported(desk::fix());
    assert_has(&sandbox.rows("MATCH (a:action) RETURN a.before").to_string(), BROKEN);
    sandbox.ok(&["forget", "--app", "Code", "--until", "2026-03-02T09:01:00Z", "--yes"]);
    let left = text_in(&sandbox, "null");
    assert!(left.contains(MENDED) && !left.contains(BROKEN), "{left}");
    sandbox.ok(&["forget", "--since", "2026-03-01", "--yes"]);
    assert_eq!(sandbox.rows(COUNTS), json!([[0, 0, 0]]));
}

/// Returns the frames of the fix and the chat, mixed with random parts of the manual.
fn mixed_work(random: &mut fastrand::Rng) -> Vec<Frame> {
    let mut frames = [desk::fix(), desk::chat()].concat();
    for _ in 0..10 {
        frames.insert(random.usize(..=frames.len()), manual(random.usize(..30)));
    }
    desk::from(desk::nine_o_clock(), frames)
}

#[test]
fn forgetting_leaves_the_documents_that_the_other_frames_give() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut frames, [all, rest]) = (mixed_work(&mut random), [(); 2].map(|()| Sandbox::new()));
        desk::import(&all, &frames);
        let first = random.usize(..12);
        let gone = first..first + random.usize(1..7);
        let [since, until] = [gone.start, gone.end].map(|at| frames[at].ts.to_string());
        all.ok(&["forget", "--since", &since, "--until", &until, "--yes"]);
        frames.drain(gone);
        desk::import(&rest, &frames);
        assert_same(&documents(&all), &documents(&rest), &format!("seed {seed}"));
    }
}

#[test]
fn recording_frame_by_frame_gives_the_documents_of_one_import() {
    for seed in 0..4 {
        let frames = mixed_work(&mut fastrand::Rng::with_seed(seed));
        let [recorded, imported] = [(); 2].map(|()| Sandbox::new());
        desk::record(&recorded, &frames);
        desk::import(&imported, &frames);
        assert_same(&documents(&recorded), &documents(&imported), &format!("seed {seed}"));
    }
}

#[test]
fn text_expires_with_the_last_frame_that_showed_it() {
    let sandbox = Sandbox::new();
    desk::import(&sandbox, &desk::from(hours_ago(20 * 24), desk::morning()));
    sandbox.ok(&["config", "text_retention_days", "14"]);
    desk::import(&sandbox, &desk::from(hours_ago(1), vec![manual(0)]));
    assert_eq!(
        sandbox.rows("MATCH (n:document|action) RETURN n.name"),
        json!([["Kiln manual.pdf"]])
    );
    let page = sandbox.json(&["read", "kiln manual", "--json"]);
    let passages = page["passages"].as_array().unwrap();
    let text: Vec<_> = passages.iter().map(|it| it["text"].as_str().unwrap()).collect();
    assert_eq!(text.join("\n"), manual(0).text);
    assert!(passages.iter().all(|it| it["frame"] == 13), "{page}");
    let found = "CALL text.search('history_passages', 'bounced') YIELD node RETURN count(node)";
    assert_eq!(count(&sandbox, found), 0);

    // Text that has expired is stored again when it comes back into view.
    desk::import(&sandbox, &desk::from(hours_ago(0), vec![manual(8)]));
    assert_has(&sandbox.ok(&["read", "kiln manual"]), &manual_line(19));
    assert_eq!(sandbox.json(&["check", "--json"])["repaired"], 0);
}

#[test]
fn an_action_keeps_no_text_of_a_frame_that_has_expired() {
    let flood = "Rotating the keys of the first host\nRotating the keys of the second host\n# ";
    let (fix, sandbox) = (desk::fix(), Sandbox::new());
    let old = vec![fix[2].clone(), desk::terminal("# ./rotate quetzalith")];
    // This is one visit, and the half before nine o'clock will expire. Text expires in whole hours.
    let minutes = |count| desk::nine_o_clock() + jiff::SignedDuration::from_mins(count);
    desk::import(&sandbox, &desk::from(minutes(-1), old));
    desk::import(&sandbox, &desk::from(minutes(3), vec![fix[3].clone(), desk::terminal(flood)]));
    let actions = sandbox.rows("MATCH (a:action) RETURN a.text, a.before").to_string();
    assert!(actions.contains(BROKEN) && actions.contains("quetzalith"), "{actions}");

    let days = hours_ago(0).duration_since(minutes(30)).as_secs_f64() / 86_400.0;
    sandbox.ok(&["config", "text_retention_days", &days.to_string()]);
    desk::import(&sandbox, &desk::from(hours_ago(1), vec![manual(0)]));
    let left = text_in(&sandbox, "null");
    assert!(left.contains(MENDED) && !left.contains(BROKEN) && !left.contains("quetz"), "{left}");
}

#[test]
fn a_restored_backup_has_the_documents_and_goes_on_with_them() {
    let frames = desk::from(desk::nine_o_clock(), desk::morning());
    let [old, new] = [(); 2].map(|()| Sandbox::new());
    desk::import(&old, &frames[..6]);
    old.ok(&["backup", "saved.tar"]);
    new.ok(&["restore", old.path().join("saved.tar").to_str().unwrap()]);
    assert_same(&documents(&new), &documents(&old), "restored");
    desk::import(&new, &frames[6..]);
    assert_same(&documents(&new), &documents(&desk::imported(desk::morning())), "continued");
}

#[test]
fn exports_hold_them_and_markdown_has_actions_in_its_timeline() {
    let sandbox = desk::imported(desk::morning());
    let export = |more: &[&str]| sandbox.ok(&[&["graph", "export"], more].concat());
    let graph: Value = serde_json::from_str(&export(&["--format", "json"])).unwrap();
    let nodes = |label| {
        graph["nodes"].as_array().unwrap().iter().filter(move |it| it["labels"][0] == label)
    };
    let counts = ["document", "passage", "action"].map(|label| nodes(label).count());
    assert_eq!(sandbox.rows(COUNTS), json!([counts]));
    for format in ["md", "json", "graphml", "cypher"] {
        let early = export(&["--format", format, "--until", "2026-03-02T09:02:00Z"]);
        assert!(early.contains("failed") && !early.contains("bounced"), "{early}");
        assert_eq!(early.contains("has_passage"), format != "md");
    }

    sandbox.rows("CREATE (:action {name: 'Sign'}), (:document {name: 'Lease'})-[:has_passage]->(:passage {name: 'Rent'})");
    let markdown = export(&[]);
    let (entities, timeline) = markdown.split_once("## Timeline").unwrap();
    for (label, name) in [("action", "Sign"), ("document", "Lease"), ("passage", "Rent")] {
        let listed = entities.split_once(&format!("### `{label}`\n\n")).unwrap().1;
        let listed: Vec<_> = listed.lines().take_while(|line| !line.is_empty()).collect();
        assert_eq!(
            listed.iter().filter(|line| line.starts_with('-')).collect::<Vec<_>>(),
            [&format!("- `{name}`")]
        );
    }
    let actions: Vec<_> = timeline.lines().filter(|line| line.contains(" action · ")).collect();
    let kinds: Vec<_> = actions.iter().map(|line| line.split('`').nth(1).unwrap()).collect();
    assert_eq!(kinds, ["command", "edit", "command", "command", "message"]);
    assert!(actions[0].starts_with("- 09:01:20") && actions[0].ends_with("`failed` · frame 5"));
    assert_has(timeline, &format!("  - {BROKEN}\n  + {MENDED}\n"));
    assert!(timeline.find("frame 7 ·").unwrap() < timeline.find("`edit`").unwrap());
}

#[test]
fn a_query_can_annotate_them_and_cannot_change_them() {
    let sandbox = desk::imported(desk::morning());
    for (write, why) in [
        ("MATCH (p:passage) SET p.text = 'mine'", "part of the recording"),
        ("MATCH (a:action) SET a.outcome = 'passed'", "part of the recording"),
        ("MATCH (d:document) DETACH DELETE d", "chronicle forget"),
        ("MATCH (p:passage) REMOVE p:passage", "use one of your own"),
        ("MATCH ()-[r:done_in]->() DELETE r", "derived from the recording"),
    ] {
        assert_has(&sandbox.fails(&["query", write]), why);
    }
    sandbox.rows("MATCH (p:passage) WHERE p.text STARTS WITH 'Step 0 ' SET p.note = 'quetzalith'");
    sandbox.ok(&["graph", "build", "--full"]);
    sandbox.ok(&["forget", "--matching", &manual_line(27), "--yes"]);
    assert_eq!(count(&sandbox, "MATCH (p:passage) RETURN count(p.note)"), 1);
    sandbox.ok(&["forget", "--matching", "quetzalith", "--yes"]);
    assert_eq!(traces(&sandbox, "quetzalith"), [""; 0]);
}
