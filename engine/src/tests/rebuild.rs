//! Tests searching while an index is built, and continuing a build that was cut short. In tests, an
//! index counts as large from 256 KB of text on.

use std::fs;

use super::erase::index_files;
use super::replace::hits;
use crate::layout::codec::Stored;
use crate::{Error, IndexKind, Name, NodeId, Result, Store};

const TEXT: Name = Name(1);

/// Stores this many texts of 4 KB, and deletes their index.
fn without_index(count: u64) -> Result<(Store, tempfile::TempDir)> {
    let folder = tempfile::tempdir()?;
    Store::open(&folder)?.write(|tx| {
        let (label, key) = (tx.name("note"), tx.name("text"));
        tx.create_index("words", IndexKind::FullText, &[label], &[key])?;
        let text = |n| format!("sparrow n{n} {}", ".".repeat(4000));
        (0..count).try_for_each(|n| tx.create_node(&[label], &[(key, text(n).into())]).map(drop))
    })?;
    fs::remove_dir_all(folder.path().join("text"))?;
    Ok((Store::open(&folder)?, folder))
}

#[test]
fn a_search_during_a_build_is_answered_if_the_index_is_small_and_refused_otherwise() -> Result<()> {
    for count in [20, 200] {
        let (store, folder) = without_index(count)?;
        let builder = Store::open(&folder)?.indexes().lock()?;
        match hits(&store, "sparrow") {
            Err(Error::Rebuilding(name)) => assert_eq!((&*name, count), ("words", 200)),
            found => assert_eq!((found?, count), (20, 20)),
        }
        drop(builder);
        assert_eq!(hits(&store, "sparrow")?, count);
    }
    Ok(())
}

#[test]
fn a_server_builds_a_missing_index_on_another_thread() -> Result<()> {
    let (store, folder) = without_index(200)?;
    store.tune_for_server(1 << 20);
    let mut answers = (0..100).map(|_| hits(&store, "sparrow"));
    assert_eq!(answers.find(|it| !matches!(it, Err(Error::Rebuilding(_)))).unwrap()?, 200);
    assert!(!index_files(folder.path(), "term")?.is_empty());
    store.indexes().lock().map(drop)
}

/// The build stops at a text that is missing from the table for a while.
#[test]
fn a_build_that_was_cut_short_goes_on_and_sees_the_changes_since() -> Result<()> {
    for is_by_search in [false, true] {
        let (store, folder) = without_index(200)?;
        // The estimate of the index's size reads only every fourth text, so it misses this one.
        let record = store.snapshot()?.tx.record(NodeId(197).into())?;
        let Stored::Long(number) = record.properties[0].1 else { panic!("the text is long") };
        let text = store.snapshot()?.tx.long_value(number, |bytes| Ok(bytes.to_vec()))?;
        let put = |bytes: &[u8]| {
            store.write(|tx| {
                let tx = &mut tx.snapshot.tx;
                tx.data.long_values.write(&mut tx.table, number, bytes)
            })
        };
        put(&[])?;
        assert!(matches!(store.rebuild_text(), Err(Error::Damaged(_))));
        let written = index_files(folder.path(), "term")?;
        assert!(written.len() >= 2);

        put(&text)?;
        store.write(|tx| {
            tx.delete_node(NodeId(1))?;
            [2, 198]
                .into_iter()
                .try_for_each(|n| tx.set_properties(NodeId(n).into(), &[(TEXT, "robin".into())]))
        })?;
        if !is_by_search {
            store.rebuild_text()?;
        }
        let found =
            ["sparrow", "robin", "n1", "n2", "n199"].map(|word| hits(&store, word).unwrap());
        assert_eq!(found, [197, 2, 0, 0, 1]);
        assert!(index_files(folder.path(), "term")?.is_superset(&written));
    }
    Ok(())
}
