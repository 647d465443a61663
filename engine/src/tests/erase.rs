//! Tests that an erasure leaves no trace, and rewrites no more than it must.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::replace::{add, hits, occurrences};
use crate::{Graph, Name, NodeId, Result, Store};

const NOTE: Name = Name(0);
const TEXT: Name = Name(1);

/// Returns the files of the store's one text index that have this ending.
pub(super) fn index_files(folder: &Path, ending: &str) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for index in fs::read_dir(folder.join("text"))? {
        for file in fs::read_dir(index?.path()).into_iter().flatten() {
            files.extend(Some(file?.path()).filter(|it| it.extension() == Some(ending.as_ref())));
        }
    }
    Ok(files)
}

fn delete_for_good(store: &Store, node: NodeId) -> Result<()> {
    store.write(|tx| {
        tx.request_erasure();
        tx.delete_node(node).map(drop)
    })
}

/// The texts repeat a few pages, so they form groups. Each also has a word of its own.
#[test]
fn nothing_that_any_write_removed_outlasts_an_erasure() -> Result<()> {
    let (rng, folder) = (&mut Rng::with_seed(5), tempfile::tempdir()?);
    let peers = [Store::open(&folder)?, Store::open(&folder)?];
    peers[0].write(|tx| {
        let (label, key) = (tx.name("note"), tx.name("text"));
        tx.create_index("words", crate::IndexKind::FullText, &[label], &[key])
    })?;
    let (mut live, mut gone) = (BTreeMap::<NodeId, String>::new(), Vec::new());
    for round in 0..8 {
        let store = &peers[round % 2];
        store.write(|tx| {
            for _ in 0..rng.usize(10..70) {
                let word: String = (0..12).map(|_| rng.lowercase()).collect();
                let page = rng.u8(..3);
                let lines = (0..rng.choice([0, 50]).unwrap())
                    .map(|n| format!("line {n} of the page called p{page}\n"));
                let text = [(TEXT, (lines.collect::<String>() + &word).into())];
                match live.keys().nth(rng.usize(..=live.len() * 4)).copied() {
                    Some(node) if rng.bool() => {
                        tx.delete_node(node)?;
                        gone.extend(live.remove(&node));
                    }
                    Some(node) => {
                        tx.set_properties(node.into(), &text)?;
                        gone.extend(live.insert(node, word));
                    }
                    None => _ = live.insert(tx.create_node(&[NOTE], &text)?, word),
                }
            }
            Ok::<_, crate::Error>(())
        })?;
        if round % 2 == 0 {
            continue;
        }
        let (node, word) = live.pop_first().unwrap();
        assert!(hits(&peers[0], &word)? == 1 && occurrences(folder.path(), &word)? > 0);
        match round % 4 {
            1 => store.erase(|tx| tx.delete_node(node).map(drop))?,
            _ => delete_for_good(store, node).and_then(|()| store.finish_erasure())?,
        }
        for word in gone.drain(..).chain([word]) {
            assert_eq!((occurrences(folder.path(), &word)?, hits(&peers[0], &word)?), (0, 0));
        }
        for word in live.values() {
            assert_eq!(hits(&peers[0], word)?, 1);
        }
    }
    peers[0].check()
}

#[test]
fn only_the_segments_with_deleted_text_and_unused_files_go() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    let add_segment = |text: &str| {
        store.write(|tx| {
            (0..60).try_for_each(|_| tx.create_node(&[NOTE], &[(TEXT, text.into())]).map(drop))
        })
    };
    add(&store, "first").and(add_segment("sparrow"))?;
    let untouched = index_files(folder.path(), "term")?;
    let secret = add(&store, "canary")?;
    add_segment("robin")?;
    let before = index_files(folder.path(), "term")?;
    let strays = [".tmpAb12Cd", "0123456789abcdef0123456789abcdef.term"];
    let strays = strays.map(|name| before.first().unwrap().with_file_name(name));
    strays.iter().try_for_each(|stray| fs::write(stray, "canary"))?;

    store.erase(|tx| tx.delete_node(secret))?;
    assert!(before.len() > untouched.len() && !untouched.is_empty());
    assert_eq!(&index_files(folder.path(), "term")? & &before, untouched);
    assert!(!strays.iter().any(|stray| stray.exists()));
    assert_eq!((occurrences(folder.path(), "canary")?, hits(&store, "robin")?), (0, 60));
    Ok(())
}

#[test]
fn a_requested_erasure_hides_at_once_and_any_process_finishes_it() -> Result<()> {
    let (folder, copy) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let (store, peer) = (Store::open(&folder)?, Store::open(&folder)?);
    let secret = add(&store, "canary")?;
    store.rebuild_text()?;
    assert_eq!(hits(&peer, "canary")?, 1);
    delete_for_good(&store, secret)?;
    drop(store);
    assert!(hits(&peer, "canary")? == 0 && !peer.snapshot()?.contains(secret)?);
    assert!(occurrences(folder.path(), "canary")? > 0);
    peer.snapshot()?.copy_to(copy.path())?;

    peer.finish_erasure()?;
    assert_eq!(occurrences(folder.path(), "canary")?, 0);
    for folder in [folder.path(), copy.path()] {
        let (store, before) = (Store::open(folder)?, fs::read(folder.join("graph.redb"))?);
        store.finish_erasure()?;
        assert!(fs::read(folder.join("graph.redb"))? == before, "nothing is owed");
    }
    Ok(())
}

#[test]
fn a_damaged_index_is_erased_too() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    let secret = add(&store, "canary")?;
    add(&store, "sparrow").and(store.rebuild_text())?;
    let before = index_files(folder.path(), "term")?;
    index_files(folder.path(), "idx")?.iter().try_for_each(fs::remove_file)?;
    store.erase(|tx| tx.delete_node(secret))?;
    assert!(before.iter().all(|file| !file.exists()));
    assert_eq!((occurrences(folder.path(), "canary")?, hits(&store, "sparrow")?), (0, 1));
    Ok(())
}
