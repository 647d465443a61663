//! Tests that snapshots which share a read transaction still show the latest commit.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::{Error, Graph, Key, Result, Store, WriteTx};

fn add(tx: &mut WriteTx) -> Result<()> {
    tx.create_node(&[], &[]).map(drop)
}

fn count(store: &Store) -> Result<u64> {
    store.snapshot()?.node_count(None)
}

fn read_until_kept(store: &Store) -> Result<()> {
    for _ in 0..1000 {
        if count(store).map(|_| store.file().keeps_a_read())? {
            return Ok(());
        }
    }
    panic!("no read was kept");
}

#[test]
fn a_kept_read_gives_way_to_any_commit_erasure_or_restore() -> Result<()> {
    for key in [None, Some(Key::from_bytes([7; 32]))] {
        let (rng, folder) = (&mut Rng::with_seed(3), tempfile::tempdir()?);
        let open = || match &key {
            Some(key) => Store::open_with_key(&folder, key),
            None => Store::open(&folder),
        };
        // The last of these never writes, so its file stays open for reading only.
        let (peers, mut nodes) = ([open()?, open()?, open()?], 0);
        for round in 0..24 {
            peers.iter().try_for_each(read_until_kept)?;
            let writer = &peers[rng.usize(..2)];
            match round % 8 {
                3 => nodes = writer.erase(add).map(|()| nodes + 1)?,
                5 => _ = writer.write(|tx| add(tx).and(Err::<(), _>(Error::DiskFull))),
                7 => nodes = writer.restore(&Store::in_memory()?.snapshot()?).map(|()| 0)?,
                _ => nodes = writer.write(add).map(|()| nodes + 1)?,
            }
            for peer in &peers {
                assert_eq!(count(peer)?, nodes, "round {round}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_busy_reader_sees_every_commit_that_was_acknowledged() -> Result<()> {
    const COMMITS: u64 = 40;
    let folder = tempfile::tempdir()?;
    let (writer, reader) = (Store::open(&folder)?, Store::open(&folder)?);
    let acknowledged = AtomicU64::new(0);
    thread::scope(|scope| {
        let writing = scope.spawn(|| {
            let commit = |n| writer.write(add).map(|()| acknowledged.store(n, Ordering::SeqCst));
            (1..=COMMITS).try_for_each(commit)
        });
        while !writing.is_finished() {
            let least = acknowledged.load(Ordering::SeqCst);
            assert!(count(&reader)? >= least);
        }
        writing.join().unwrap()
    })?;
    assert_eq!(count(&reader)?, COMMITS);
    Ok(())
}

#[test]
fn an_idle_reader_lets_a_writer_reuse_pages() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (writer, reader) = (Store::open(&folder)?, Store::open(&folder)?);
    let size_after_rewrites = || -> Result<u64> {
        (0..30).try_for_each(|n| writer.write(|tx| tx.side_put("t", b"k", &vec![n; 400_000])))?;
        Ok(folder.path().join("graph.redb").metadata()?.len())
    };
    let usual = size_after_rewrites()?;
    read_until_kept(&reader)?;
    let is_released = |_| {
        thread::sleep(Duration::from_millis(10));
        !reader.file().keeps_a_read()
    };
    assert!((0..3000).any(is_released));
    assert!(size_after_rewrites()? <= 2 * usual);
    Ok(())
}
