//! Tests that transactions share what they read, and that each still sees its own commit.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::storage::pool::{Member, Pool};
use crate::text::{Occur, TextQuery};
use crate::{Direction, Error, Graph, IndexKind, Name, NodeId, Result, Snapshot, Store};

const NOTE: Name = Name(0);
const TEXT: Name = Name(1);

#[test]
fn readers_of_one_version_share_entries_until_the_pool_is_full() {
    let pool = Pool::<u64, &str>::default();
    pool.set_limit(100);
    let [mut old, mut first, mut second, mut writer] =
        [Some(1), Some(2), Some(2), None].map(|version| {
            let mut member = Member::default();
            member.join(&pool, version);
            member.must_drop_entries();
            member
        });
    first.add(7, &"shared", 60);
    old.add(7, &"outdated", 10);
    writer.add(7, &"uncommitted", 10);
    let found = [&mut second, &mut old, &mut writer].map(|it| it.find(&7, |_, _| Some(60)));
    assert_eq!(found, [Some("shared"), None, None]);
    assert!(!first.must_drop_entries());

    second.add(8, &"too much", 30);
    assert!(first.must_drop_entries() && second.must_drop_entries() && writer.must_drop_entries());
    assert_eq!(first.find(&7, |_, _| Some(60)), None);
}

/// Maps each node to the word in its text and to the number of its edges.
type Model = BTreeMap<NodeId, (u8, usize)>;

fn text(word: u8) -> String {
    format!("w{word} {}", ".".repeat(usize::from(word) * 100))
}

fn assert_shows(graph: &Snapshot, model: &Model, word: u8) -> Result<()> {
    for (node, (word, degree)) in model {
        let mut edges = Vec::new();
        graph.expand(*node, Direction::In, None, &mut edges)?;
        assert_eq!(
            (graph.property((*node).into(), TEXT)?, edges.len()),
            (text(*word).into(), *degree)
        );
    }
    let query = TextQuery::words(Occur::Must, &format!("w{word}"));
    let hits = graph.search("notes", &query, usize::MAX, &|_| Ok(true))?;
    let mut found: Vec<_> = hits.iter().map(|hit| hit.node).collect();
    found.sort();
    assert_eq!(found, Vec::from_iter(model.keys().copied().filter(|it| model[it].0 == word)));
    assert_eq!(graph.frequency("notes", &query)?, (found.len() as u64, model.len() as u64));
    Ok(())
}

/// A snapshot is first read some commits after it was taken, when the index has moved past it.
#[test]
fn held_snapshots_show_their_own_records_links_and_texts() -> Result<()> {
    for cache_bytes in [20 << 10, 20 << 20] {
        let (rng, folder) = (&mut Rng::with_seed(cache_bytes as u64), tempfile::tempdir()?);
        let peers = [Store::open(&folder)?, Store::open(&folder)?];
        peers.iter().for_each(|store| store.caches().pools.set_limit(cache_bytes));
        peers[0].write(|tx| {
            let (note, text) = (tx.name("note"), tx.name("text"));
            tx.create_index("notes", IndexKind::FullText, &[note], &[text])
        })?;
        let (mut model, mut held) = (Model::new(), Vec::new());
        for round in 0..16 {
            let store = &peers[rng.usize(..2)];
            store.write(|tx| {
                for _ in 0..rng.choice([3, 70]).unwrap() {
                    let word = rng.u8(..4);
                    let text = [(TEXT, text(word).into())];
                    match model.keys().nth(rng.usize(..=model.len() * 3 / 2)).copied() {
                        Some(node) if rng.u8(..30) == 0 => {
                            tx.detach(node).and(tx.delete_node(node))?;
                            model.remove(&node);
                        }
                        Some(node) => {
                            tx.set_properties(node.into(), &text)?;
                            tx.create_edge(node, NOTE, node, &[])?;
                            model.insert(node, (word, model[&node].1 + 1));
                        }
                        None => _ = model.insert(tx.create_node(&[NOTE], &text)?, (word, 0)),
                    }
                }
                Ok::<_, Error>(())
            })?;
            if round == 9 {
                store.erase(|_| Ok::<_, Error>(()))?;
            }
            held.push((peers[rng.usize(..2)].snapshot()?, model.clone()));
            let (graph, model) = &held[rng.usize(..held.len())];
            assert_shows(graph, model, rng.u8(..4))?;
        }
        rng.shuffle(&mut held);
        held.iter().try_for_each(|(graph, model)| assert_shows(graph, model, rng.u8(..4)))?;
    }
    Ok(())
}

#[test]
fn a_snapshot_of_a_small_index_outlasts_any_number_of_changes() -> Result<()> {
    let store = Store::in_memory()?;
    let node = store.write(|tx| {
        let (note, key) = (tx.name("note"), tx.name("text"));
        tx.create_index("notes", IndexKind::FullText, &[note], &[key])?;
        tx.create_node(&[note], &[(key, text(0).into())])
    })?;
    let held = store.snapshot()?;
    store.write(|tx| {
        (0..5000).try_for_each(|n| tx.set_properties(node.into(), &[(TEXT, n.to_string().into())]))
    })?;
    assert_shows(&held, &Model::from([(node, (0, 0))]), 0)
}
