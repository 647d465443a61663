//! Provides helpers that build histories in memory and print their graphs as lines of text.

mod behaviour;
mod erasing;
mod estimates;
mod patches;
mod property;
mod redacting;
mod shares;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use chronicle_engine::{Direction, Graph, NodeId, Value};
use jiff::Timestamp;

use super::{History, NewSession, Scope};
use crate::privacy::{Masked, Redacted, Rules};
use crate::record::{Event, Frame, Record, Transcript};

/// This is 2026-03-02T23:00:00Z, so that an hour or two of evidence crosses midnight.
const START: i64 = 1_772_492_400;

fn at(secs: i64) -> Timestamp {
    Timestamp::from_second(START + secs).unwrap()
}

fn frame(secs: i64, duration: i64, app: &str, window: &str, text: &str) -> Record {
    let (window, url) =
        window.split_once(" @ ").map_or((window, None), |(window, url)| (window, Some(url.into())));
    Record::Frame(Frame {
        ts: at(secs),
        duration: duration as f64,
        app: app.into(),
        window: window.into(),
        url,
        text: text.into(),
        ..Frame::default()
    })
}

fn copy(secs: i64, text: &str) -> Record {
    Record::Event(Event { ts: at(secs), kind: "clipboard".into(), text: text.into(), app: None })
}

fn speech(secs: i64, speaker: &str, meeting: &str, text: &str) -> Record {
    Record::Transcript(Transcript {
        ts: at(secs),
        duration: 8.0,
        speaker: speaker.into(),
        meeting: meeting.into(),
        text: text.into(),
    })
}

static PRIVACY: LazyLock<Rules> = LazyLock::new(Rules::default);

fn redacted(records: &[Record]) -> Vec<Redacted> {
    records.iter().map(|record| PRIVACY.redact(record.clone()).unwrap()).collect()
}

fn masked(text: &str) -> Masked {
    PRIVACY.mask_text(text)
}

fn history(records: &[Record]) -> History {
    let history = History::in_memory().unwrap();
    history.append(&redacted(records), None).unwrap();
    history
}

fn session(history: &History, records: &[Record]) -> u64 {
    let id =
        history.start_session(NewSession { start: at(0), ..NewSession::default() }).unwrap().id;
    history.append(&redacted(records), Some(id)).unwrap();
    id
}

fn show(value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => format!("{}", (number * 1e4).round() / 1e4),
        Value::Temporal(time) => time.to_string(),
        Value::List(items) => items.iter().map(show).collect::<Vec<_>>().join(","),
        other => format!("{other:?}"),
    }
}

/// Returns one line for each node and edge, with the `wanted` properties. It asserts that no line
/// occurs twice.
fn lines(graph: &dyn Graph, wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let name = |node: NodeId| match graph.get(node.into(), "id").unwrap() {
        Value::Str(id) => id.to_string(),
        // Passages and actions have no `id`.
        Value::Null => format!("text#{}", node.0),
        id => format!("{}#{}", graph.catalog().text(graph.labels(node).unwrap()[0]), show(&id)),
    };
    let properties = |of| {
        let all = graph.property_map(of).unwrap();
        all.iter()
            .filter(|(key, _)| wanted(key))
            .map(|(key, value)| format!(" {key}={}", show(value)))
            .collect::<String>()
    };
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    graph.scan(None, NodeId(0), usize::MAX, &mut nodes).unwrap();
    nodes.iter().for_each(|node| graph.expand(*node, Direction::Out, None, &mut edges).unwrap());
    let edges = edges.into_iter().map(|edge| {
        format!(
            "{} -{}-> {}{}",
            name(edge.from),
            graph.catalog().text(edge.kind),
            name(edge.to),
            properties(edge.into())
        )
    });
    let mut lines = BTreeSet::new();
    for line in nodes.iter().map(|node| name(*node) + &properties((*node).into())).chain(edges) {
        assert!(lines.insert(line.clone()), "twice: {line}");
    }
    lines
}

/// Returns the lines of a scope, or of the whole graph for the default scope.
fn scoped(history: &History, scope: &Scope, wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let graph = history.store().snapshot().unwrap();
    match super::scope(&graph, scope, &|| Ok(())).unwrap() {
        Some(view) => lines(&view.over(&graph), wanted),
        None => lines(&graph, wanted),
    }
}

fn everything(history: &History) -> BTreeSet<String> {
    scoped(history, &Scope::default(), |_| true)
}

#[track_caller]
fn assert_same(actual: &BTreeSet<String>, expected: &BTreeSet<String>, context: &str) {
    assert!(
        actual == expected,
        "{context}\nlacks {:#?}\nhas {:#?}",
        expected - actual,
        actual - expected
    );
}

/// Asserts that the incrementally maintained graph equals both a scope of all time and a full
/// build.
#[track_caller]
fn assert_is_the_fold(history: &History, story: &str) {
    let live = everything(history);
    // A scope is a second, independent fold: it is summed from the shards into an empty view.
    let all_time = Scope { from: Some(at(-1)), ..Scope::default() };
    assert_same(&live, &scoped(history, &all_time, |_| true), story);
    let built = history.build(true, None).unwrap();
    assert_same(&live, &everything(history), story);
    assert_eq!(built.changed, 0, "{story}");
}
