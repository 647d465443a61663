//! Checks that an encrypted store gives back what was stored, shows none of it on disk, and answers
//! any change to its bytes with an error.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::text::{Occur, TextQuery};
use crate::{DecryptingReader, Error, Graph, IndexKind, Key, Name, NodeId, Result, Store, Value};

const NOTE: Name = Name(0);
const NOTES: u64 = 200;

fn key() -> Key {
    Key::from_bytes([7; 32])
}

fn text(note: u64) -> String {
    format!("canary note{note} {}", "and so on ".repeat(note as usize % 30))
}

fn fill(store: &Store) -> Result<()> {
    store.write(|tx| {
        tx.name("note");
        tx.create_index("notes", IndexKind::FullText, &[NOTE], &[NOTE])?;
        (0..NOTES).try_for_each(|n| tx.create_node(&[NOTE], &[(NOTE, text(n).into())]).map(drop))
    })
}

/// Reads and searches everything. Whatever it is given must be right.
fn read_back(folder: &Path) -> Result<()> {
    let graph = Store::open_with_key(folder, &key())?.snapshot()?;
    for note in 0..NOTES {
        assert_eq!(graph.property(NodeId(note).into(), NOTE)?, Value::from(text(note)));
    }
    for (word, count) in [("canary", NOTES), ("note17", 1)] {
        let hits =
            graph
                .search("notes", &TextQuery::words(Occur::Must, word), usize::MAX, &|_| Ok(true))?;
        assert_eq!(hits.len() as u64, count);
    }
    Ok(())
}

fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let read = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => vec![(path.clone(), fs::read(path).unwrap())],
    };
    paths.into_iter().flat_map(read).collect()
}

fn put_back(folder: &Path, files: &[(PathBuf, Vec<u8>)]) {
    fs::remove_dir_all(folder).unwrap();
    for (path, bytes) in files {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn only_the_right_key_opens_a_store_and_no_other_changes_it() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (plain, encrypted) = (folder.path().join("plain"), folder.path().join("encrypted"));
    fill(&Store::open(&plain)?)?;
    fill(&Store::open_with_key(&encrypted, &key())?)?;
    let legible = |folder| {
        let shows = |bytes: &[u8]| bytes.windows(4).any(|it| it == b"note" || it == b"text");
        files(folder).iter().filter(|(_, bytes)| shows(bytes)).count()
    };
    assert!(legible(&plain) > 1 && legible(&encrypted) == 0);

    let before = files(folder.path());
    assert!(matches!(Store::open(&encrypted), Err(Error::Key(_))));
    assert!(matches!(Store::open_with_key(&encrypted, &Key::generate()?), Err(Error::Key(_))));
    assert!(Store::open_with_key(&plain, &key()).is_err());
    assert!(before == files(folder.path()));
    read_back(&encrypted)
}

#[test]
fn a_changed_file_gives_an_error_or_the_right_answer() -> Result<()> {
    let (folder, rng) = (tempfile::tempdir()?, &mut Rng::with_seed(1));
    let folder = &folder.path().join("store");
    fill(&Store::open_with_key(folder, &key())?)?;
    let (whole, mut refused) = (files(folder), 0);
    for round in 0..120 {
        let mut changed = whole.clone();
        changed.retain(|(_, bytes)| !bytes.is_empty());
        let which = if round % 3 == 0 { rng.usize(..changed.len()) } else { 0 };
        let bytes = &mut changed[which].1;
        let written: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at] != 0).collect();
        let (at, other) = (*rng.choice(&written).unwrap(), *rng.choice(&written).unwrap());
        let length = 5000.min(bytes.len() - at.max(other));
        match rng.u8(..4) {
            0 => bytes[at] ^= 1 << rng.u8(..8),
            1 => bytes[at..at + length].fill(0),
            2 => bytes.copy_within(other..other + length, at),
            _ => bytes.truncate(at),
        }
        put_back(folder, &changed);
        refused += usize::from(read_back(folder).is_err());
    }
    assert!(refused > 20, "only {refused} changes were noticed");
    Ok(())
}

#[test]
fn a_page_cannot_be_moved_and_check_finds_one_from_an_earlier_copy() -> Result<()> {
    const PAGE: usize = 4096 + 28;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("graph.redb");
    let put = |value: u8| {
        let store = Store::open_with_key(folder.path(), &key())?;
        store.write(|tx| tx.side_put("t", b"key", &[value; 100]))
    };
    let get = || Store::open_with_key(folder.path(), &key())?.snapshot()?.side_get("t", b"key");
    (0..5).try_for_each(put)?;
    let earlier = fs::read(&path)?;
    (5..10).try_for_each(put)?;
    let (whole, mut in_use) = (fs::read(&path)?, 0);
    for start in (4096..earlier.len().min(whole.len()) - 2 * PAGE).step_by(PAGE).take(40) {
        let (page, mut changed) = (start..start + PAGE, whole.clone());
        changed.copy_within(page.end..page.end + PAGE, start);
        fs::write(&path, &changed)?;
        match get() {
            Ok(value) => assert_eq!(value.unwrap(), [9; 100]),
            Err(_) if earlier[page.clone()] == whole[page.clone()] => {}
            Err(_) => {
                in_use += 1;
                changed[page.clone()].copy_from_slice(&earlier[page]);
                fs::write(&path, &changed)?;
                assert!(
                    Store::open_with_key(folder.path(), &key()).and_then(|it| it.check()).is_err()
                );
            }
        }
    }
    assert!(in_use > 0);
    Ok(())
}

#[test]
fn a_stream_of_any_length_comes_back_only_if_it_is_unchanged() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    let both_ways = |name, file: &[u8]| {
        let mut read = Vec::new();
        let streamed = DecryptingReader::new(&key(), name, file);
        let streamed = streamed.and_then(|mut it| it.read_to_end(&mut read)).ok().map(|_| read);
        assert_eq!(streamed, key().decrypt(name, file).ok());
        streamed
    };
    for length in [0, 1, 4095, 4096, 4097, 8192, 20_000] {
        let plain: Vec<u8> = (0..length).map(|_| rng.u8(..)).collect();
        let file = key().encrypt("a", &plain)?;
        assert_eq!(both_ways("a", &file).as_ref(), Some(&plain));
        assert_ne!(file, key().encrypt("a", &plain)?);
        assert_eq!(both_ways("b", &file), None);
        assert_eq!(both_ways("a", &[&file[..], &[0; 16]].concat()), None);
        let cuts =
            (40..file.len()).step_by(4096 + 16).chain((0..30).map(|_| rng.usize(..file.len())));
        for at in cuts {
            let mut flipped = file.clone();
            flipped[at] ^= 1;
            assert_eq!(
                (both_ways("a", &file[..at]), both_ways("a", &flipped)),
                (None, None),
                "{at}"
            );
        }
    }
    Ok(())
}
