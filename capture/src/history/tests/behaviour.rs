//! Tests the behaviour of a history, with one test for each guarantee.

use chronicle_engine::WriteTx;

use super::*;
use crate::history::{Error, Result, decayed, edits, find, on_change, similar};

/// Returns the lines of a scope that contain `part`, showing only the property `key`.
fn select(history: &History, scope: &Scope, part: &str, key: &str) -> Vec<String> {
    let edges = part.contains('>');
    scoped(history, scope, |other| other == key)
        .into_iter()
        .filter(|line| line.contains(part) && line.contains("->") == edges)
        .collect()
}

fn all(history: &History, part: &str, key: &str) -> Vec<String> {
    select(history, &Scope::default(), part, key)
}

fn node(history: &History, id: &str) -> NodeId {
    find(&history.store().snapshot().unwrap(), id).unwrap()[0]
}

/// Writes to the store in the way that a query does.
fn query<T>(
    history: &History,
    change: impl FnOnce(&mut WriteTx) -> chronicle_engine::Result<T>,
) -> Result<T> {
    history.store().write(|tx| {
        tx.journal(true);
        let value = change(tx)?;
        let changes = tx.journal(false);
        on_change(tx, &changes).map(|()| value)
    })
}

fn set(history: &History, node: NodeId, key: &str, value: &str) -> Result<()> {
    query(history, |tx| {
        let key = tx.name(key);
        tx.set_properties(node.into(), &[(key, value.into())])
    })
}

fn morning() -> Vec<Record> {
    vec![
        frame(
            0,
            100,
            "Code",
            "export.ts — billing",
            "// BILL-142\nexport function amount_usd(row) {",
        ),
        copy(50, "rows.ts"),
        frame(
            100,
            50,
            "Safari",
            "Acme export spec @ https://docs.example/spec",
            "Maya Chen 10:12\nThis is for ticket BILL-142",
        ),
        frame(150, 10, "Safari", "csv - Google Search @ https://www.google.com/search?q=csv", ""),
        frame(160, 600, "zoom.us", "Zoom Meeting", ""),
        speech(200, "Maya Chen", "Sprint review", "The Acme export needs PR 882."),
    ]
}

#[test]
fn evidence_gives_every_observed_edge() {
    let typed = Record::Event(Event {
        ts: at(60),
        kind: "typed".into(),
        text: "PR 882".into(),
        app: Some("Slack".into()),
    });
    let history = history(&[]);
    session(&history, &[morning(), vec![typed]].concat());
    let lines = scoped(&history, &Scope::default(), |key| key == "secs");
    for expected in [
        "app:code -has_window-> window:code/export-ts-billing secs=100",
        "app:safari -visited-> page:docs.example/spec secs=50",
        "page:docs.example/spec -on_site-> site:docs.example secs=50",
        "page:docs.example/spec -shows-> person:maya-chen secs=50",
        "page:docs.example/spec -about-> topic:acme-export secs=50",
        "site:google.com -searched-> search:csv secs=10",
        "person:maya-chen -co_occurs-> ticket:bill-142 secs=50",
        "app:code -switched_to-> app:safari secs=50",
        "file:billing/export.ts -then-> page:docs.example/spec secs=50",
        "person:maya-chen -spoke_in-> meeting:2026-03-02/sprint-review secs=8",
        "meeting:2026-03-02/sprint-review -discussed-> pr:882 secs=8",
        "meeting:2026-03-02/sprint-review -discussed-> topic:acme-export secs=8",
        "app:code -copied-> file:rows.ts secs=0",
        "app:slack -typed-> pr:882 secs=0",
        "session:1 -captured-> frame#1",
        "symbol:amount_usd -seen_in-> frame#1",
        "ticket:bill-142 secs=150",
        "meeting:2026-03-02/sprint-review secs=600",
        "session:1 secs=760",
    ] {
        assert!(lines.contains(expected), "no {expected} in {lines:#?}");
    }
}

#[test]
fn spellings_merge_but_different_things_do_not() {
    let records = [
        frame(0, 10, "Mail", "a", "Customer: ACME\nticket BILL-142"),
        frame(10, 10, "Mail", "b", "Customer: Acme\nticket BILL-143"),
        frame(20, 10, "Safari", "c @ https://github.com/acme/billing/pull/882", ""),
        frame(30, 10, "Safari", "d @ https://github.com/acme/web/pull/882", ""),
    ];
    let history = history(&records);
    assert_eq!(all(&history, "customer:", "secs"), ["customer:acme secs=20"]);
    assert_eq!(
        all(&history, "ticket:", "name"),
        ["ticket:bill-142 name=BILL-142", "ticket:bill-143 name=BILL-143"]
    );
    assert_eq!(
        all(&history, "pr:", "name"),
        ["pr:acme/billing/882 name=PR 882", "pr:acme/web/882 name=PR 882"]
    );
    assert!(matches!(history.rename("pr:882", &masked("x")), Err(Error::Ambiguous { .. })));

    let before = everything(&history);
    assert_eq!(history.append(&redacted(&records), None).unwrap().duplicates, 4);
    assert_same(&everything(&history), &before, "imported twice");
}

#[test]
fn merges_and_renames_can_be_undone() {
    let history = history(
        &[morning(), vec![frame(900, 7, "Mail", "a", "see export.ts, says Maja Chen")]].concat(),
    );
    let before = everything(&history);
    assert_eq!(
        all(&history, "file:billing", "aliases"),
        ["file:billing/export.ts aliases=file:export.ts"]
    );
    let graph = history.store().snapshot().unwrap();
    let pairs: Vec<_> =
        similar(&graph, 0.85, &|| Ok(())).unwrap().iter().map(|pair| (pair.0, pair.1)).collect();
    assert_eq!(pairs, [(node(&history, "person:maja-chen"), node(&history, "person:Maya Chen"))]);

    let merge = history.merge("person:maja-chen", "person:maya-chen").unwrap();
    let rename = history.rename("person:maja-chen", &masked("Maya C.")).unwrap();
    let separate = history.undo("file:export.ts").unwrap();
    assert_eq!(all(&history, "person:", "name"), ["person:maya-chen name=Maya C."]);
    assert_eq!(all(&history, "person:", "secs"), ["person:maya-chen secs=65"]);
    assert_eq!(
        all(&history, "export.ts", "secs"),
        ["file:billing/export.ts secs=100", "file:export.ts secs=7"]
    );

    for edit in [merge, separate, rename] {
        assert_eq!(history.undo(&edit.id.to_string()).unwrap(), edit);
    }
    assert_same(&everything(&history), &before, "undone");
}

#[test]
fn a_scope_is_exact_at_its_edges() {
    // The first frame runs from 23:40 to 00:20, and the second until 00:30.
    let history = history(&[
        frame(2400, 2400, "Code", "a.rs — x", "one"),
        frame(4800, 600, "Code", "b.rs — x", "two"),
    ]);
    let span = |from, to| Scope { from: Some(at(from)), to: Some(at(to)), ..Scope::default() };
    assert_eq!(select(&history, &span(0, 3600), "file:", "secs"), ["file:x/a.rs secs=1200"]);
    assert_eq!(
        select(&history, &span(3600, 4800), "file:", "first"),
        ["file:x/a.rs first=2026-03-03T00:00Z"]
    );
    assert_eq!(
        select(&history, &span(3600, 4860), "frame#", "secs"),
        ["frame#1 secs=1200", "frame#2 secs=60"]
    );
    assert_eq!(
        select(&history, &span(3600, 4860), "-then->", "count"),
        ["file:x/a.rs -then-> file:x/b.rs count=1"]
    );
    assert!(select(&history, &span(4800, 9000), "-then->", "count").is_empty());
    assert!(scoped(&history, &span(3000, 3000), |_| true).is_empty());
}

#[test]
fn a_scope_shows_only_its_sessions() {
    let history = history(&[]);
    for (secs, text) in [(10, "a\nb\nfirst"), (20, "a\nb\nsecond"), (40, "a\nb\nthird")] {
        session(&history, &[frame(secs, secs, "Code", "a.rs — x", text)]);
    }
    let of = |sessions: &[u64]| Scope { sessions: sessions.into(), ..Scope::default() };
    assert_eq!(select(&history, &of(&[1, 3]), "file:", "secs"), ["file:x/a.rs secs=50"]);
    assert_eq!(select(&history, &of(&[2]), "screen:", "text"), ["screen:1 text=a\nb\nsecond"]);
    assert!(matches!(
        crate::history::scope(&history.store().snapshot().unwrap(), &of(&[4]), &|| Ok(())),
        Err(Error::NoSession(4))
    ));
}

#[test]
fn heat_halves_with_each_half_life() {
    let history = history(&[frame(0, 99, "Code", "a.rs", "")]);
    let worth = |half_life: Option<f64>| {
        history.set_half_life_hours(half_life).unwrap();
        let heat = history
            .store()
            .snapshot()
            .unwrap()
            .get(node(&history, "file:a.rs").into(), "heat")
            .unwrap();
        decayed(heat.as_float().unwrap(), at(72 * 3600 + 1800).as_millisecond(), half_life).round()
    };
    assert_eq!([Some(72.0), Some(36.0), None].map(worth), [50.0, 25.0, 100.0]);
}

#[test]
fn a_forgotten_session_leaves_nothing_and_takes_no_more() {
    let history = history(&[]);
    let id = session(&history, &morning());
    history.rename("person:maya-chen", &masked("Maya")).unwrap();
    set(&history, node(&history, "ticket:bill-142"), "note", "mine").unwrap();
    assert_eq!(history.forget_session(id).unwrap().frames, 4);
    assert!(matches!(history.append(&redacted(&morning()), Some(id)), Err(Error::NoSession(1))));
    history.build(true, None).unwrap();

    let graph = history.store().snapshot().unwrap();
    assert_eq!((everything(&history), edits(&graph).unwrap()), Default::default());
    for table in ["shards", "ids", "families", "screens", "sessions"] {
        assert!(graph.side_prefix(table, &[]).unwrap().is_empty(), "{table}");
    }
}

#[test]
fn facts_outlive_their_frames() {
    let history = history(&morning());
    let before = all(&history, "ticket:", "secs");
    let expire = |tx: &mut WriteTx| {
        let mut frames = Vec::new();
        tx.scan(tx.catalog().find("frame"), NodeId(0), usize::MAX, &mut frames)?;
        frames
            .into_iter()
            .try_for_each(|frame| tx.detach(frame).and_then(|_| tx.delete_node(frame)).map(drop))
    };
    history.store().write(expire).unwrap();
    history.build(true, None).unwrap();
    assert_eq!(all(&history, "ticket:", "secs"), before);
    assert_eq!(all(&history, "screen:1", "text"), ["screen:1"]);
}

#[test]
fn what_a_query_changes_is_kept_or_refused() {
    let history = history(&morning());
    let (maya, file, rows) = (
        node(&history, "person:maya-chen"),
        node(&history, "file:export.ts"),
        node(&history, "file:rows.ts"),
    );
    let link = |from, kind: &str, to| {
        query(&history, |tx| {
            let kind = tx.name(kind);
            tx.create_edge(from, kind, to, &[])
        })
    };
    let own = query(&history, |tx| {
        let (label, id) = (tx.name("person"), tx.name("id"));
        tx.create_node(&[label], &[(id, "mine".into())])
    });
    link(maya, "then", own.unwrap()).unwrap();
    link(maya, "works_on", file).unwrap();
    set(&history, maya, "name", "Maya (PM)").unwrap();
    set(&history, maya, "team", "billing").unwrap();
    query(&history, |tx| tx.detach(rows).and_then(|_| tx.delete_node(rows))).unwrap();

    let mut cited = Vec::new();
    history.store().snapshot().unwrap().expand(file, Direction::Out, None, &mut cited).unwrap();
    let seen_in = history.store().snapshot().unwrap().catalog().find("seen_in");
    let cited = cited.into_iter().find(|edge| Some(edge.kind) == seen_in).unwrap();
    for refused in [
        set(&history, maya, "secs", "0"),
        set(&history, maya, "name", " "),
        set(&history, cited.to, "text", "other"),
        link(maya, "then", file).map(drop),
        query(&history, |tx| tx.delete_edge(cited)).map(drop),
        query(&history, |tx| tx.detach(cited.to).and_then(|_| tx.delete_node(cited.to))).map(drop),
    ] {
        assert!(matches!(refused, Err(Error::Refused(_))), "{refused:?}");
    }

    let before = everything(&history);
    history.build(true, None).unwrap();
    assert_same(&everything(&history), &before, "rebuilt");
    assert_eq!(all(&history, "person:", "name"), ["person:maya-chen name=Maya (PM)"]);
    assert_eq!(all(&history, "file:", ""), ["file:billing/export.ts"]);

    history.merge("person:maya-chen", "ticket:bill-142").unwrap();
    assert_eq!(all(&history, "ticket:", "team"), ["ticket:bill-142 team=billing"]);
    assert_eq!(all(&history, "-> mine", ""), ["ticket:bill-142 -then-> mine"]);
    history.undo("file:rows.ts").unwrap();
    assert_eq!(all(&history, "file:rows", ""), ["file:rows.ts"]);
}

#[test]
fn a_window_named_like_a_running_transcript_is_that_meeting() {
    let window = |secs| frame(secs, 300, "Teams", "Beirat | Microsoft Teams", "");
    let history = history(&[window(0), speech(10, "Maya Chen", "Beirat", "hello"), window(3000)]);
    assert_eq!(all(&history, "meeting:", "secs"), ["meeting:2026-03-02/beirat secs=300"]);
}

/// Midnight UTC can fall in the working day: it is 16:00 in Los Angeles.
#[test]
fn a_meeting_or_task_goes_on_over_midnight() {
    let call = (55..65).flat_map(|minute| {
        [frame(minute * 60, 60, "zoom.us", "Zoom Meeting", ""), speech(minute * 60, "", "Sync", "")]
    });
    let work = (24 * 60 + 50..26 * 60 + 10).step_by(4);
    let work = work.map(|minute| frame(minute * 60, 240, "Word", "Hiring plan", ""));
    let mut records: Vec<_> = call.chain(work).collect();
    for seed in 0..3 {
        let history = history(&[]);
        records.chunks(4).for_each(|some| _ = history.append(&redacted(some), None).unwrap());
        assert_eq!(all(&history, "meeting:", "secs"), ["meeting:2026-03-02/sync secs=600"]);
        assert_eq!(
            all(&history, "task:", "secs"),
            ["task:2026-03-02T235500 secs=600", "task:2026-03-03T235000 secs=4800"]
        );
        assert_is_the_fold(&history, "over midnight");
        fastrand::Rng::with_seed(seed).shuffle(&mut records);
    }
}

#[test]
fn a_frame_that_fills_the_pause_after_midnight_joins_two_days() {
    let work = |minute: i64, minutes: i64| frame(minute * 60, minutes * 60, "Word", "Plan", "");
    let history = history(&[work(30, 45), work(200, 10)]);
    assert_eq!(all(&history, "task:", "").len(), 2);
    history.append(&redacted(&[work(76, 124)]), None).unwrap();
    assert_eq!(all(&history, "task:", "secs"), ["task:2026-03-02T233000 secs=10740"]);
    assert_is_the_fold(&history, "joined");
}

#[test]
fn work_without_any_pause_is_cut_at_noon() {
    let hours: Vec<_> = (0..16).map(|hour| frame(hour * 3600, 3600, "Word", "Plan", "")).collect();
    assert_eq!(
        all(&history(&hours), "task:", ""),
        ["task:2026-03-02T230000", "task:2026-03-03T120000"]
    );
}

#[test]
fn a_transcript_imported_within_a_recorded_call_is_that_calls() {
    let history = history(&[]);
    let (call, notes) = (("zoom.us", "Zoom Meeting"), ("Word", "Notes"));
    let frames = [(0, 600, call), (600, 1500, notes), (2100, 300, call)];
    let frames = frames.map(|(secs, long, (app, title))| frame(secs, long, app, title, ""));
    let id = session(&history, &frames);
    history.stop_session(id, at(2400)).unwrap();
    let cues = (0..10).map(|cue| speech(10 + cue * 240, "Maya Chen", "Budget review", "yes"));
    let cues: Vec<_> = cues.chain([speech(2500, "Maya Chen", "Hallway", "later")]).collect();
    history.append(&redacted(&cues), None).unwrap();

    let recording = Scope { sessions: vec![id], ..Scope::default() };
    assert_eq!(
        select(&history, &recording, "meeting:", "count"),
        ["meeting:2026-03-02/budget-review count=12"]
    );
    assert_eq!(
        all(&history, "meeting:", "secs"),
        ["meeting:2026-03-02/budget-review secs=900", "meeting:2026-03-02/hallway secs=8"]
    );
    assert_eq!(history.append(&redacted(&cues), None).unwrap().duplicates, 11);
    assert_is_the_fold(&history, "imported");
}

#[test]
fn what_was_touched_is_told_from_what_was_mentioned() {
    let history = history(&[
        frame(0, 10, "Safari", "Manual @ https://manual.example/", "Try rows.ts or sample.ts."),
        frame(10, 10, "Mail", "Hello", "Maya Chen changed rows.ts and totals.csv"),
        frame(20, 10, "Code", "rows.ts — billing", ""),
        speech(30, "Maya", "Sync", "yes"),
    ]);
    assert_eq!(
        all(&history, "file:", "touched"),
        ["file:billing/rows.ts touched=Bool(true)", "file:totals.csv touched=Bool(false)"]
    );
    assert_eq!(all(&history, "person:", "touched"), ["person:maya-chen touched=Bool(true)"]);
    assert_eq!(all(&history, "example -shows->", "").len(), 1);
    let before = Scope { to: Some(at(20)), ..Scope::default() };
    assert_eq!(
        select(&history, &before, "person:", "touched"),
        ["person:maya-chen touched=Bool(false)"]
    );
}

#[test]
fn a_meeting_discusses_the_noun_phrases_that_it_returns_to() {
    let said = |cue: i64| {
        let text = ["Sounds superb. And the loading dock?", "Sounds superb, a fair point."];
        speech(cue * 10, "Maya Chen", "Sync", text[usize::from(cue % 3 == 2)])
    };
    let history = history(&(0..4).map(said).collect::<Vec<_>>());
    assert!(all(&history, "topic:", "").is_empty());
    history.append(&redacted(&(4..9).map(said).collect::<Vec<_>>()), None).unwrap();
    assert_eq!(
        all(&history, "-discussed->", "count"),
        ["meeting:2026-03-02/sync -discussed-> topic:loading-dock count=6"]
    );
    assert_is_the_fold(&history, "discussed");
}

#[test]
fn a_memory_is_linked_to_what_it_names() {
    let history = history(&morning());
    history.remember(&masked("Maya Chen wants the Acme export by Friday"), at(5000)).unwrap();
    assert_eq!(
        all(&history, "-> memory#", ""),
        ["person:maya-chen -seen_in-> memory#1", "topic:acme-export -seen_in-> memory#1"]
    );
}

#[test]
fn early_frames_lose_their_boilerplate_once_it_is_learned() {
    let history = history(&[]);
    for (secs, name) in [(0, "a"), (5, "b")] {
        let text = format!("Akten\nvorlage.docx\nabout {name}");
        history.append(&redacted(&[frame(secs, 5, "Aktenwerk", name, &text)]), None).unwrap();
    }
    assert_eq!(
        all(&history, "screen:", "text"),
        ["screen:1 text=about a", "screen:2 text=about b"]
    );
    assert!(all(&history, "file:", "").is_empty());
}

#[test]
fn tasks_survive_a_glance_and_end_with_their_topic() {
    let work = |minute: i64| match minute {
        9 => frame(minute * 60, 60, "Mail", "Inbox", ""),
        0..20 => frame(
            minute * 60,
            60,
            "Word",
            ["Acme export spec", "Acme export notes"][minute as usize % 2],
            "",
        ),
        _ => frame(
            minute * 60,
            60,
            "Word",
            ["Hiring plan", "Hiring plan draft"][minute as usize % 2],
            "",
        ),
    };
    let history = history(&(0..35).chain(50..55).map(work).collect::<Vec<_>>());
    let tasks = scoped(&history, &Scope::default(), |key| key == "name" || key == "secs");
    let tasks: Vec<_> =
        tasks.iter().filter(|line| line.starts_with("task:") && !line.contains("->")).collect();
    assert_eq!(
        tasks,
        [
            "task:2026-03-02T230000 name=Acme export secs=1200",
            "task:2026-03-02T232000 name=Hiring plan secs=900",
            "task:2026-03-02T235000 name=Hiring plan secs=300"
        ]
    );
}

#[test]
fn a_mistake_in_the_users_tables_is_named_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("extract.toml"), "\u{feff}[[app]]\r\nnames = 3").unwrap();
    let history = History::open(&crate::home::Home::at(folder.path())).unwrap();
    assert_eq!(history.append(&redacted(&morning()), None).unwrap().frames, 4);
    let message = history.build(true, None).unwrap_err().to_string();
    assert!(message.contains("extract.toml") && message.contains("line 2"), "{message}");
}
