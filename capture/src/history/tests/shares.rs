//! Checks that a profile's share is the graph of the permitted evidence alone, however the history
//! changes.

use chronicle_engine::text::{Occur, Phrase, TextQuery};
use chronicle_engine::vector::{VectorOptions, VectorQuery};
use chronicle_engine::{Edge, IndexKind, Seek};
use fastrand::Rng;

use super::property::{records, seeds, step};
use super::*;
use crate::history::{Error, Share, ShareGraph};
use crate::home::profiles::Profile;

const DAY: i64 = 86_400;

fn list(names: &str) -> Vec<String> {
    names.split_whitespace().map(String::from).collect()
}

fn one_day() -> Profile {
    Profile { days: Some(1), ..Profile::default() }
}

fn without(apps: &str) -> Profile {
    Profile { except_apps: list(apps), ..Profile::default() }
}

/// Opens a share at the moment at which a limit of one day begins at `cutoff`.
fn open(share: &Share, cutoff: i64) -> ShareGraph {
    share.open(at(cutoff + DAY), &|| Ok(())).unwrap()
}

/// Returns a sorted line for each node and edge, in which nothing is named by its number.
fn outline(graph: &dyn Graph) -> Vec<String> {
    let numbered = ["id", "frame", "frames", "screen", "document", "utterance"];
    let describe = |of: chronicle_engine::Entity| {
        let all = graph.property_map(of).unwrap();
        let is_number = |id: &Value| id.as_str().is_none_or(|id| id.contains(char::is_numeric));
        let kept = all.iter().filter(|(key, value)| match &***key {
            "id" => !is_number(value),
            key => !numbered.contains(&key),
        });
        kept.map(|(key, value)| format!(" {key}={}", show(value))).collect::<String>()
    };
    let name = |node: NodeId| {
        graph.catalog().text(graph.labels(node).unwrap()[0]).to_string() + &describe(node.into())
    };
    let (nodes, edges) = nodes_and_edges(graph);
    let edges = edges.iter().map(|edge| {
        let kind = graph.catalog().text(edge.kind);
        format!("({}) -{kind}{}-> ({})", name(edge.from), describe((*edge).into()), name(edge.to))
    });
    let mut lines: Vec<_> = nodes.iter().map(|node| name(*node)).chain(edges).collect();
    lines.sort();
    lines
}

fn nodes_and_edges(graph: &dyn Graph) -> (Vec<NodeId>, Vec<Edge>) {
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    graph.scan(None, NodeId(0), usize::MAX, &mut nodes).unwrap();
    nodes.iter().for_each(|node| graph.expand(*node, Direction::Out, None, &mut edges).unwrap());
    (nodes, edges)
}

/// Returns the scores and frequencies of some searches in each full-text index.
fn searches(graph: &dyn Graph) -> Vec<String> {
    let mut lines = Vec::new();
    for index in graph.catalog().indexes().iter().filter(|it| it.kind == IndexKind::FullText) {
        for words in ["maya", "export", "tax rou", "a", "acme export", "canary"] {
            for (prefix, stems) in [(false, true), (true, false)] {
                let mut phrase = Phrase::new(Occur::Should, words);
                (phrase.prefix, phrase.stems) = (prefix, stems);
                let query = TextQuery(vec![phrase]);
                let hits = graph.search(&index.name, &query, usize::MAX, &|_| Ok(true)).unwrap();
                assert!(hits.iter().all(|hit| graph.contains(hit.node).unwrap()));
                let scores = hits.iter().map(|hit| (f64::from(hit.score) * 997.0).round());
                let frequency = graph.frequency(&index.name, &query).unwrap();
                let scores: Vec<_> = scores.collect();
                lines.push(format!("{} {words} {prefix}: {frequency:?} {scores:?}", index.name));
            }
        }
    }
    lines
}

#[track_caller]
fn assert_equal(actual: &[String], expected: &[String], context: &str) {
    let set = |lines: &[String]| lines.iter().cloned().collect();
    assert_same(&set(actual), &set(expected), context);
    assert_eq!(actual, expected, "{context}");
}

/// Asserts that every way to reach a node or an edge agrees with a scan.
fn assert_is_consistent(graph: &dyn Graph) {
    let (nodes, mut edges) = nodes_and_edges(graph);
    assert!(nodes.is_sorted());
    let mut incoming = Vec::new();
    nodes.iter().for_each(|node| graph.expand(*node, Direction::In, None, &mut incoming).unwrap());
    edges.sort_by_key(|edge| edge.id);
    incoming.sort_by_key(|edge| edge.id);
    assert!(edges.windows(2).all(|pair| pair[0].id < pair[1].id && pair[1].id < 1 << 53));
    assert_eq!(edges, incoming);
    for edge in &edges {
        let (mut direct, mut typed) = (Vec::new(), Vec::new());
        graph.between(edge.from, edge.kind, edge.to, &mut direct).unwrap();
        graph.expand(edge.from, Direction::Out, Some(edge.kind), &mut typed).unwrap();
        assert!(direct == [*edge] && typed.contains(edge), "{edge:?}");
    }
    assert_eq!(graph.node_count(None).unwrap(), nodes.len() as u64);
    for (name, text) in graph.catalog().names() {
        let labelled = nodes.iter().filter(|node| graph.has_label(**node, name).unwrap());
        let (labelled, mut scanned): (Vec<_>, Vec<NodeId>) = (labelled.copied().collect(), vec![]);
        for _ in 0..=labelled.len() / 3 {
            let from = scanned.last().map_or(NodeId(0), |last| NodeId(last.0 + 1));
            graph.scan(Some(name), from, 3, &mut scanned).unwrap();
        }
        assert_eq!(scanned, labelled, "{text}");
        assert_eq!(graph.node_count(Some(name)).unwrap(), labelled.len() as u64, "{text}");
        let typed = edges.iter().filter(|edge| edge.kind == name).count();
        assert_eq!(graph.edge_count(Some(name)).unwrap(), typed as u64, "{text}");
    }
    for index in graph.catalog().indexes().iter().filter(|index| index.kind.can_seek()) {
        let key = |node: &NodeId| {
            let values = index.keys.iter().map(|key| graph.property((*node).into(), *key).unwrap());
            (values.collect::<Vec<_>>(), *node)
        };
        let mut expected = Vec::new();
        graph.scan(Some(index.labels[0]), NodeId(0), usize::MAX, &mut expected).unwrap();
        expected.sort_by_key(key);
        for mut seek in [Seek::equal(index, &[]), Seek::equal(index, &[]).descending()] {
            let mut found = Vec::new();
            (0..=expected.len() / 3).for_each(|_| graph.seek(&mut seek, 3, &mut found).unwrap());
            assert_eq!(found, expected, "{}", index.name);
            expected.reverse();
        }
    }
}

#[test]
fn a_share_that_follows_a_history_equals_one_that_is_built_afresh() {
    let only = Profile { apps: list("Code zoom"), sites: list("github.com"), ..one_day() };
    let profiles = [one_day(), without("Slack"), only];
    for seed in seeds() {
        let (history, mut random) = (History::in_memory().unwrap(), Rng::with_seed(seed));
        let profile = &profiles[seed as usize % profiles.len()];
        let (share, mut sessions) = (Share::new(&history, profile), Vec::new());
        let mut story = format!("seed {seed}");
        for round in 0..24 {
            match step(&history, &mut random, &mut sessions) {
                Ok(done) => story += &format!("\n{done}"),
                Err(Error::NoEntity(_) | Error::NoEdit(_) | Error::Refused(_)) => {}
                Err(error) => panic!("{story}\n{error}"),
            }
            if round % 8 == 7 {
                history.expire(at(round * 300).as_millisecond()).unwrap();
            }
            let cutoff = round / 2 * 480;
            let live = open(&share, cutoff);
            if round % 6 < 5 {
                continue;
            }
            let fresh = open(&Share::new(&history, profile), cutoff);
            assert_equal(&outline(&live), &outline(&fresh), &story);
            assert_equal(&searches(&live), &searches(&fresh), &story);
            assert_is_consistent(&live);
        }
    }
}

#[test]
fn a_share_that_hides_nothing_equals_the_whole_graph_and_so_do_its_scopes() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let history = history(&(0..3).flat_map(|_| records(&mut random)).collect::<Vec<_>>());
        let number = session(&history, &[records(&mut random), records(&mut random)].concat());
        history.remember(&masked("Ask Maya Chen about PR 7"), at(4000)).unwrap();
        let (share, context) = (open(&Share::new(&history, &one_day()), 0), format!("seed {seed}"));
        let whole = history.store().snapshot().unwrap();
        assert_equal(&outline(&share), &outline(&whole), &context);
        for scope in [
            Scope { from: Some(at(2000)), to: Some(at(7000)), ..Scope::default() },
            Scope { sessions: vec![number], ..Scope::default() },
            Scope { sources: Some(list("screen:1 screen:2 memory:1")), ..Scope::default() },
        ] {
            let narrow = share.scope(&scope, &|| Ok(())).unwrap().unwrap();
            let expected = crate::history::scope(&whole, &scope, &|| Ok(())).unwrap().unwrap();
            assert_equal(
                &outline(&narrow.over(&share)),
                &outline(&expected.over(&whole)),
                &context,
            );
        }
    }
}

/// Each window keeps its own first lines, so that its frames are one screen and teach no
/// boilerplate. The last line changes with every frame.
fn visit(random: &mut Rng, secs: i64, app: &str, word: &str) -> Record {
    let (app, window, body) = match (app, random.u8(..3)) {
        ("", 0) => ("Code", "● export.ts — billing", "import rows\nconst total = 1\nexport total"),
        ("", 1) => ("Mail", "Tax rounding", "Dear all,\nthe tax is off.\nSee BILL-2 and rows.ts."),
        ("", _) | ("Brave", _) => (
            if app.is_empty() { "Safari" } else { app },
            "Acme export @ https://github.com/acme/billing/pull/7",
            "Acme export adds a column.\nIt needs a review.\nMaya commented",
        ),
        _ => (app, "Maya Chen (DM)", "Maya Chen 10:01\nfixes BILL-1, see PR 7\nCustomer: Acme"),
    };
    let last =
        format!("Then {word} {} came up in the export", random.alphabetic().to_string().repeat(9));
    frame(secs, 60, app, window, &format!("{body}\n{last} at {secs}."))
}

#[test]
fn a_share_equals_a_history_of_the_permitted_evidence_alone() {
    let profile = Profile { days: Some(1), ..without("Signal Brave") };
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let (both, alone) = (history(&[]), history(&[]));
        for secs in (-20..50).map(|step| step * 90) {
            let app = random.choice(["", "", "", "", "Signal", "Brave"]).unwrap();
            let is_permitted = secs >= 0 && app.is_empty();
            let word = if is_permitted { "something" } else { "canary" };
            let records = redacted(&[
                visit(&mut random, secs, app, word),
                copy(secs + 30, &format!("{word} PR 7")),
            ]);
            both.append(&records, None).unwrap();
            if is_permitted {
                alone.append(&records, None).unwrap();
            }
        }
        // With odd seeds, the frames before the limit have expired, and left their traces behind.
        both.expire(at(if seed % 2 == 1 { 0 } else { -DAY }).as_millisecond()).unwrap();
        let (share, context) = (open(&Share::new(&both, &profile), 0), format!("seed {seed}"));
        let expected = outline(&alone.store().snapshot().unwrap());
        assert!(expected.iter().any(|line| line.starts_with("action")), "{context}");
        assert_equal(&outline(&share), &expected, &context);
        let unhidden = open(&Share::new(&alone, &one_day()), 0);
        assert_equal(&searches(&share), &searches(&unhidden), &context);
    }
}

fn texts(graph: &dyn Graph, label: &str) -> Vec<String> {
    let mut nodes = Vec::new();
    graph.scan(graph.catalog().find(label), NodeId(0), usize::MAX, &mut nodes).unwrap();
    nodes.iter().map(|node| show(&graph.get((*node).into(), "text").unwrap())).collect()
}

#[test]
fn evidence_that_names_no_window_needs_permitted_frames_to_vouch_for_it() {
    let event = |secs, kind: &str, app: &str, text: &str| {
        let app = (!app.is_empty()).then(|| app.into());
        Record::Event(Event { ts: at(secs), kind: kind.into(), text: text.into(), app })
    };
    let history = history(&[
        frame(-30, 60, "Notes", "Old", "crosses the limit"),
        frame(30, 70, "Code", "a.rs", "first"),
        event(30, "app_switch", "Code", "Notes → Code"),
        frame(100, 100, "Signal", "Bo", "hidden"),
        event(100, "window_focus", "Signal", "Bo"),
        copy(150, "in Signal"),
        frame(200, 100, "Code", "a.rs", "second"),
        event(200, "app_switch", "Code", "Signal → Code"),
        event(201, "clipboard", "Code", "noticed late"),
        copy(250, "in Code"),
        frame(300, 100, "Safari", "Bank @ https://bank.example/", "hidden"),
        event(300, "window_focus", "Safari", "Bank"),
        event(300, "url_change", "Safari", "https://bank.example/"),
        frame(400, 100, "zoom.us", "Zoom Meeting", "call"),
        event(400, "app_switch", "zoom.us", "Safari → zoom.us"),
        speech(410, "Maya", "Sync", "in Zoom"),
        frame(500, 100, "Code", "a.rs", "third"),
        event(500, "app_switch", "Code", "zoom.us → Code"),
        event(590, "idle_start", "", ""),
        copy(5000, "with no window"),
        speech(9000, "Maya", "Retro", "with no window"),
    ]);
    let profile = Profile {
        name: "work".into(),
        days: Some(1),
        except_sites: list("bank.example"),
        ..without("Signal")
    };
    history.remember(&masked("by anyone"), at(10)).unwrap();
    history.remember_through(Some(&profile), &masked("by this profile"), at(10)).unwrap();
    let share = open(&Share::new(&history, &profile), 0);
    assert_eq!(texts(&share, "frame"), ["first", "second", "call", "third"]);
    assert_eq!(texts(&share, "event"), ["in Code", "zoom.us → Code"]);
    assert_eq!(texts(&share, "utterance"), ["in Zoom"]);
    assert_eq!(texts(&share, "memory"), ["by this profile"]);
    assert!(texts(&open(&Share::new(&history, &without("zoom")), 0), "utterance").is_empty());
    let by_time = open(&Share::new(&history, &one_day()), 0);
    assert_eq!(["event", "utterance", "memory"].map(|it| texts(&by_time, it).len()), [11, 2, 2]);
}

#[test]
fn forgetting_empties_a_share_that_nobody_reads() {
    let history = history(&[]);
    let number = session(&history, &[frame(0, 5, "Code", "a.rs", "to forget")]);
    let share = Share::new(&history, &one_day());
    assert_eq!(texts(&open(&share, 0), "passage"), ["to forget"]);
    assert!(share.is_in_memory());
    history.forget_session(number).unwrap();
    let is_dropped = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        !share.is_in_memory()
    });
    assert!(is_dropped);
    assert_eq!(open(&share, 0).node_count(None).unwrap(), 0);
}

fn meaning(text: &str) -> Vec<f64> {
    let mut random = Rng::with_seed(text.bytes().fold(0, |hash, byte| hash << 1 ^ u64::from(byte)));
    (0..8).map(|_| random.f64() - 0.5).collect()
}

#[test]
fn a_share_finds_only_vectors_of_texts_that_it_shows() {
    const INDEX: &str = "history_meaning";
    let history = history(&[
        speech(-600, "Maya", "Sync", "said before the limit"),
        speech(-300, "Bo", "Sync", "said twice"),
        speech(60, "Maya", "Sync", "said after the limit"),
        speech(400, "Bo", "Sync", "said twice"),
        speech(700, "Al", "Sync", "said last"),
        frame(-500, 60, "Notes", "Plan", "the first line is hidden\nthe second line stays"),
        frame(1000, 60, "Notes", "Plan", "the second line stays"),
        frame(2000, 60, "Code", "a.rs", "shown as stored"),
    ]);
    let store = history.store();
    let define = |tx: &mut chronicle_engine::WriteTx| {
        let [passage, speaker, text] = ["passage", "speaker", "text"].map(|name| tx.name(name));
        let options =
            VectorOptions { dimensions: Some(8), model: Some("test".into()), ..Default::default() };
        if tx.catalog().index(INDEX).is_some() {
            tx.drop_index(INDEX)?;
        }
        tx.create_vector_index(INDEX, passage, &[speaker, text], options)?;
        tx.create_vector_index("mine", passage, &[text], VectorOptions::default())
    };
    store.write(define).unwrap();
    let batch = store.waiting_for_vectors(INDEX, 99).unwrap().into_iter().map(|waiting| {
        let vector = meaning(&show(&waiting.values[1])).iter().map(|it| *it as f32).collect();
        (waiting, vector)
    });
    store.add_vectors(INDEX, &batch.collect::<Vec<_>>()).unwrap();

    let share = open(&Share::new(&history, &one_day()), 0);
    let text = |of| show(&share.get(of, "text").unwrap());
    let hidden = meaning("said before the limit");
    let all = VectorQuery::new(&hidden, 99);
    let found = share.nearest(INDEX, &all).unwrap();
    let mut found_texts: Vec<_> = found.iter().map(|it| text(it.of)).collect();
    found_texts.sort();
    let twins = ["said after the limit", "said last", "said twice", "shown as stored"];
    assert_eq!(found_texts, twins);
    assert!(texts(&share, "passage").contains(&"the second line stays".into()));
    for limit in 0..found.len() {
        assert_eq!(share.nearest(INDEX, &VectorQuery { limit, ..all }).unwrap(), found[..limit]);
        let among = Some(&[found[limit].of][..]);
        assert_eq!(share.nearest(INDEX, &VectorQuery { among, ..all }).unwrap(), [found[limit]]);
    }

    let mut nodes = nodes_and_edges(&share).0;
    nodes.extend(nodes_and_edges(&store.snapshot().unwrap()).0);
    for (node, vector) in nodes.iter().zip(share.vectors(INDEX, &nodes).unwrap()) {
        assert_eq!(vector.is_some(), found.iter().any(|it| it.of == (*node).into()));
        if let Some(vector) = vector {
            let own = meaning(&text((*node).into()));
            assert!(vector.iter().zip(own).all(|(a, b)| a * b > -1e-4));
        }
    }
    let everything: Vec<_> = nodes.iter().map(|node| (*node).into()).collect();
    let among = Some(&everything[..]);
    assert_eq!(share.nearest(INDEX, &VectorQuery { among, ..all }).unwrap(), found);
    let refusal = |name| share.nearest(name, &all).unwrap_err().to_string().replace(name, "");
    assert_eq!(refusal("mine"), refusal("absent"));
}
