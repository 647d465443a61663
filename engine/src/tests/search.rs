//! Checks that full-text search sees every commit, whatever state the index's files are in.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use crate::text::{Occur, Phrase, TextQuery};
use crate::{Error, Graph, IndexKind, Name, NodeId, Result, Store};

const NOTE: Name = Name(0);
const TEXT: Name = Name(1);

fn index(store: &Store) -> Result<()> {
    store.write(|tx| {
        let (note, text) = (tx.name("note"), tx.name("text"));
        tx.create_index("notes", IndexKind::FullText, &[note], &[text])
    })
}

fn find(graph: &dyn Graph, query: &TextQuery) -> Result<BTreeSet<u64>> {
    let hits = graph.search("notes", query, usize::MAX, &|_| Ok(true))?;
    let found: BTreeSet<u64> = hits.iter().map(|hit| hit.node.0).collect();
    assert_eq!(found.len(), hits.len(), "a node came twice");
    Ok(found)
}

#[test]
fn phrases_match_as_people_mean_them() -> Result<()> {
    let store = Store::in_memory()?;
    index(&store)?;
    let texts = [
        "明天中午评审导出方案",
        "明 天 中 午 开 会",
        "修改export.ts后重跑",
        "Café C++ amountUsd",
        "ts export c",
    ];
    store.write(|tx| {
        texts.iter().try_for_each(|t| tx.create_node(&[NOTE], &[(TEXT, (*t).into())]).map(drop))
    })?;
    let cases: [(&str, &[u64]); 9] = [
        ("中午", &[0, 1]),
        ("导出方案", &[0]),
        ("会", &[1]),
        ("export.ts", &[2]),
        ("CAFE", &[3]),
        ("c++", &[3]),
        ("usd", &[3]),
        ("export c", &[4]),
        ("\" --", &[]),
    ];
    for _ in ["from the outbox", "from the index"] {
        for (words, expected) in cases {
            let found = find(&store.snapshot()?, &TextQuery::words(Occur::Must, words))?;
            assert_eq!(Vec::from_iter(found), expected, "{words}");
        }
        let prefix = TextQuery(vec![Phrase { prefix: true, ..Phrase::new(Occur::Should, "expo") }]);
        assert_eq!(store.snapshot()?.frequency("notes", &prefix)?, (2, 5));
        for (start, expected) in [("ts exp", 4), ("ts export c", 4), ("cafe c++ amo", 3)] {
            let query = TextQuery(vec![Phrase { prefix: true, ..Phrase::new(Occur::Must, start) }]);
            assert_eq!(Vec::from_iter(find(&store.snapshot()?, &query)?), [expected], "{start}");
        }
        store.rebuild_text()?;
    }
    Ok(())
}

#[test]
fn the_forms_of_a_word_score_as_one_word() -> Result<()> {
    let store = Store::in_memory()?;
    index(&store)?;
    let texts = ["lifts a", "lifts b", "lifts c", "lifted d", "liftoff e", "stairs f"];
    store.write(|tx| {
        texts.iter().try_for_each(|t| tx.create_node(&[NOTE], &[(TEXT, (*t).into())]).map(drop))
    })?;
    let stems = |occur, word| Phrase { stems: true, ..Phrase::new(occur, word) };
    for _ in ["from the outbox", "from the index"] {
        let graph = store.snapshot()?;
        let scores = |phrases| -> Result<BTreeMap<u64, f32>> {
            let hits = graph.search("notes", &TextQuery(phrases), 9, &|_| Ok(true))?;
            Ok(hits.iter().map(|hit| (hit.node.0, hit.score)).collect())
        };
        for occur in [Occur::Should, Occur::Must] {
            let found = scores(vec![stems(occur, "Lifting")])?;
            assert_eq!(Vec::from_iter(found.keys().copied()), [0, 1, 2, 3]);
            assert!((found[&0] - found[&3]).abs() < 1e-5, "the rare form counts for no more");
            let doubled = scores(vec![Phrase { boost: 2.0, ..stems(occur, "lift") }])?;
            assert!((doubled[&3] - 2.0 * found[&3]).abs() < 1e-5);
        }
        let either = scores(vec![stems(Occur::Should, "lift"), stems(Occur::Should, "stair")])?;
        assert!(either[&5] > either[&3], "the rare word counts for more");
        assert!(
            scores(vec![stems(Occur::Must, "absent"), stems(Occur::Should, "lift")])?.is_empty()
        );
        let lift = TextQuery(vec![stems(Occur::Must, "lift")]);
        assert_eq!(graph.frequency("notes", &lift)?, (4, 6));
        drop(graph);
        store.rebuild_text()?;
    }
    Ok(())
}

#[test]
fn a_filter_gives_the_best_of_what_it_keeps() -> Result<()> {
    let (rng, store) = (&mut Rng::with_seed(5), Store::in_memory()?);
    index(&store)?;
    store.write(|tx| {
        (0..2000).try_for_each(|_| {
            let text = "red ".repeat(rng.usize(..6)) + &"green ".repeat(rng.usize(..30));
            tx.create_node(&[NOTE], &[(TEXT, text.into())]).map(drop)
        })
    })?;
    store.rebuild_text()?;
    store.write(|tx| (0..50).try_for_each(|id| tx.delete_node(NodeId(id * 7)).map(drop)))?;
    let graph = store.snapshot()?;
    for words in ["red", "red green"] {
        let query = TextQuery::words(Occur::Should, words);
        let all = graph.search("notes", &query, usize::MAX, &|_| Ok(true))?;
        for (every, limit) in [(2, 40), (7, 1), (7, 40), (90, 5), (90, 40), (5000, 40)] {
            let keeps = |node: NodeId| node.0 % every == 1;
            let found = graph.search("notes", &query, limit, &|node| Ok(keeps(node)))?;
            let expected: Vec<_> = all.iter().filter(|hit| keeps(hit.node)).take(limit).collect();
            assert_eq!(found.len(), expected.len(), "{words} {every} {limit}");
            for (hit, expected) in found.iter().zip(expected) {
                assert!(keeps(hit.node) && (hit.score - expected.score).abs() < 1e-5);
            }
        }
    }
    Ok(())
}

#[test]
fn search_agrees_with_the_graph() -> Result<()> {
    let (rng, folder) = (&mut Rng::with_seed(3), tempfile::tempdir()?);
    let peers = [Store::open(&folder)?, Store::open(&folder)?];
    index(&peers[0])?;
    let mut model = BTreeMap::<u64, u8>::new();
    let check = |graph: &dyn Graph, model: &BTreeMap<u64, u8>, word: u8| -> Result<()> {
        let expected =
            model.iter().filter(|(_, has)| **has == word).map(|(node, _)| *node).collect();
        assert_eq!(find(graph, &TextQuery::words(Occur::Should, &format!("w{word}")))?, expected);
        Ok(())
    };
    for round in 0..24 {
        let mut uncommitted = model.clone();
        let outcome = peers[round % 2].write(|tx| {
            for _ in 0..rng.usize(..90) {
                let (old, word) = (
                    uncommitted.keys().nth(rng.usize(..=uncommitted.len() * 2)).copied(),
                    rng.u8(..4),
                );
                let text = [(TEXT, format!("w{word}").into())];
                match old.map(NodeId) {
                    Some(node) if word == 0 => {
                        _ = (tx.delete_node(node)?, uncommitted.remove(&node.0))
                    }
                    Some(node) => {
                        _ = (
                            tx.set_properties(node.into(), &text)?,
                            uncommitted.insert(node.0, word),
                        )
                    }
                    None => _ = uncommitted.insert(tx.create_node(&[NOTE], &text)?.0, word),
                }
            }
            check(&**tx, &uncommitted, 1)?;
            if round % 5 == 2 { Err(Error::NoSuchNode(0)) } else { Ok(()) }
        });
        assert_eq!(outcome.is_err(), round % 5 == 2, "{outcome:?}");
        model = if outcome.is_ok() { uncommitted } else { model };
        for entry in std::fs::read_dir(folder.path().join("text"))? {
            match entry?.path() {
                path if path.is_dir() && round == 9 => std::fs::remove_dir_all(path)?,
                path if path.is_dir() && round == 16 => {
                    std::fs::write(path.join("meta.json"), "{")?
                }
                _ => {}
            }
        }
        for store in peers.iter().chain([&Store::open(&folder)?]) {
            check(&store.snapshot()?, &model, rng.u8(..4))?;
        }
    }
    Ok(())
}
