//! Tests forgetting and expiry by inspecting the graph and the side tables.

use fastrand::Rng;

use super::*;
use crate::history::{Forgotten, Pattern, Result, Selection, edits};

impl History {
    pub(super) fn forget_session(&self, id: u64) -> Result<Forgotten> {
        self.forget(&Selection { session: Some(id), ..Selection::default() }, |_| Ok(()))
    }
}

fn forget(history: &History, selection: &Selection) -> Forgotten {
    let preview = history.preview(selection).unwrap();
    assert_eq!(history.forget(selection, |_| Ok(())).unwrap(), preview);
    history.verify().unwrap();
    assert_eq!(history.build(true, None).unwrap().changed, 0);
    preview
}

fn matching(text: &str) -> Selection {
    Selection { matching: Pattern::new(text), ..Selection::default() }
}

/// Returns the graph and the rows of the side tables as lower-case text.
fn all_text(history: &History) -> String {
    let graph = history.store().snapshot().unwrap();
    let tables = ["shards", "ids", "families", "edits", "sessions", "chrome", "screens"];
    let rows = tables.iter().flat_map(|table| graph.side_prefix(table, &[]).unwrap());
    let rows = rows.map(|(key, row)| String::from_utf8_lossy(&[key, row].concat()).into_owned());
    everything(history).into_iter().chain(rows).collect::<Vec<_>>().join("\n").to_lowercase()
}

/// Returns random records. About half of them contain the word "Zebu", in a variety of fields.
fn day(random: &mut Rng) -> Vec<Record> {
    let record = |n: i64| {
        let (secs, word) = (n * 240, random.choice(["Zebu", "Acme"]).unwrap());
        match random.u8(..7) {
            0 => frame(secs, 200, "Code", &format!("{word}.ts — billing"), "see rows.ts"),
            1 => frame(secs, 200, "Slack", "Slack", &format!("Maya Chen 10:01\n{word} export")),
            2 => frame(secs, 200, "Safari", &format!("Docs @ https://{word}.example/a"), "BILL-2"),
            3 => frame(secs, 200, "zoom.us", "Zoom Meeting", "Maya Chen"),
            4 => copy(secs, &format!("{word}_id")),
            5 => speech(secs, &format!("Maya {word}"), "Sync", "PR 7 is up"),
            _ => speech(secs, "Maya Chen", &format!("{word} review"), "hello"),
        }
    };
    (0..30).map(record).collect()
}

#[test]
fn forgotten_text_is_nowhere_even_if_its_frames_had_expired() {
    for seed in 0..6 {
        let mut random = Rng::with_seed(seed);
        let (history, records) = (History::in_memory().unwrap(), day(&mut random));
        history.append(&redacted(&records[..15]), None).unwrap();
        session(&history, &records[15..]);
        history.expire(at(random.i64(0..7200)).as_millisecond()).unwrap();
        assert!(all_text(&history).contains("zebu"));
        forget(&history, &matching("ZEBU"));
        let left = all_text(&history);
        assert!(!left.contains("zebu") && left.contains("acme"), "seed {seed}\n{left}");
    }
}

#[test]
fn conditions_narrow_one_another() {
    let history = history(&[
        frame(0, 100, "Slack", "Slack", "one"),
        copy(50, "copied in Slack"),
        frame(100, 100, "Code", "a.ts", "two"),
        frame(200, 100, "Slack", "Slack", "three"),
        frame(300, 100, "Slackline", "Walk", "four"),
    ]);
    let slack = Selection { app: Pattern::new("slack"), ..Selection::default() };
    let count = |selection: &Selection| {
        history.preview(selection).map(|gone| (gone.frames, gone.events)).unwrap()
    };
    assert_eq!(count(&slack), (2, 1));
    assert_eq!(count(&Selection { from: Some(at(100)), ..slack.clone() }), (1, 0));
    assert_eq!(count(&Selection { matching: Pattern::new("one"), ..slack.clone() }), (1, 0));
    // A frame that only partly overlaps the range is selected, because it shows what was on screen
    // during it.
    let range = Selection { from: Some(at(150)), to: Some(at(200)), ..Selection::default() };
    assert_eq!(count(&range), (1, 0));
    assert!(history.preview(&Selection::default()).is_err());
    forget(&history, &slack);
    assert!(!all_text(&history).replace("slackline", "").contains("slack"));
}

#[test]
fn labels_and_names_that_match_go_and_their_owners_stay() {
    let (history, label) = (History::in_memory().unwrap(), masked("Zebu talks"));
    let new = NewSession { label: Some(&label), start: at(0), ..NewSession::default() };
    let id = history.start_session(new).unwrap().id;
    history
        .append(&redacted(&[frame(1, 60, "Code", "a.ts", "ticket BILL-1 and BILL-2")]), Some(id))
        .unwrap();
    history.stop_session(id, at(99)).unwrap();
    history.rename("ticket:bill-1", &masked("The zebu ticket")).unwrap();
    history.rename("ticket:bill-2", &masked("Rounding")).unwrap();
    history.remember(&masked("ask about the zebu"), at(500)).unwrap();

    let gone = forget(&history, &matching("zebu"));
    assert_eq!((gone.frames, gone.memories, gone.annotations), (0, 1, 2));
    let left = all_text(&history);
    assert!(!left.contains("zebu") && left.contains("name=bill-1"), "{left}");
    assert_eq!(edits(&history.store().snapshot().unwrap()).unwrap().len(), 1);
    assert_eq!(history.session(id).unwrap().unwrap().frames, 1);

    let rest = Selection { to: Some(at(100)), ..Selection::default() };
    assert_eq!(forget(&history, &rest).sessions, [id]);
    assert_eq!(everything(&history), BTreeSet::new());
}

#[test]
fn nothing_learned_from_a_forgotten_frame_is_kept() {
    let history = history(&[frame(0, 60, "Code", "a.ts", "Akten\nFristen\nzebu")]);
    history.append(&redacted(&[frame(60, 60, "Code", "a.ts", "")]), None).unwrap();
    let learned = || {
        let graph = history.store().snapshot().unwrap();
        ["chrome", "screens"].map(|table| graph.side_prefix(table, &[]).unwrap().len())
    };
    assert_eq!(learned(), [2, 1]);
    forget(&history, &matching("zebu"));
    assert_eq!(learned(), [0, 0]);
}

#[test]
fn the_graph_outlives_its_frames() {
    let history = history(&day(&mut Rng::with_seed(1)));
    let of_entities = |key: &str| ["name", "secs", "count", "first", "last", "heat"].contains(&key);
    let graph = || {
        let mut lines = scoped(&history, &Scope::default(), of_entities);
        let recorded = ["frame#", "event#", "utterance#", "document:", "text#"];
        lines.retain(|line| recorded.iter().all(|it| !line.contains(it)));
        lines
    };
    let before = graph();
    history.expire(at(9000).as_millisecond()).unwrap();
    let left = everything(&history);
    assert!(
        !left.iter().any(|line| line.contains("frame#") || line.contains(" text=")),
        "{left:?}"
    );
    assert_same(&graph(), &before, "after expiry");
    assert_eq!(history.build(true, None).unwrap().changed, 0);
    assert_same(&graph(), &before, "after a full build");
    history.verify().unwrap();
}

#[test]
fn evidence_that_no_shard_lists_is_damage() {
    let history = history(&[frame(0, 60, "Code", "a.ts", "text")]);
    let key = history.store().snapshot().unwrap().side_prefix("shards", &[]).unwrap().remove(0).0;
    history.store().write(|tx| tx.side_remove("shards", &key)).unwrap();
    assert!(history.verify().unwrap_err().to_string().contains("in no shard"));
}
