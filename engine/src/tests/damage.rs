//! Checks that damage gives an error and never a panic, and that a bug is never called damage.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use crate::storage::log;
use crate::storage::table::Keyspace;
use crate::{Direction, Error, Graph, IndexKind, Name, NodeId, Result, Seek, Store, WriteTx};

const NAME: Name = Name(0);

/// Adds nodes in a chain, with short and long values.
fn add_chain(tx: &mut WriteTx, count: usize) -> Result<()> {
    let mut last = None;
    for n in 0..count {
        let node = tx.create_node(&[NAME], &[(NAME, format!("{n} ").repeat(n % 90).into())])?;
        tx.create_edge(last.replace(node).unwrap_or(node), NAME, node, &[(NAME, 1.5.into())])?;
    }
    Ok(())
}

/// Gives a store merged records, long values, an index, a side table and an entry in its log.
fn fill(store: &Store) -> Result<()> {
    store.write(|tx| {
        tx.name("n");
        tx.changes.force_merge();
        tx.create_index("i", IndexKind::Range, &[NAME], &[NAME])?;
        tx.side_put("t", b"key", b"value")?;
        add_chain(tx, 70)
    })?;
    store.write(|tx| add_chain(tx, 3))
}

fn read_everything(store: &Store) -> Result<()> {
    let (graph, mut nodes, mut edges) = (store.snapshot()?, Vec::new(), Vec::new());
    graph.scan(Some(NAME), NodeId(0), usize::MAX, &mut nodes)?;
    for &node in &nodes {
        graph.properties(node.into())?;
        graph.expand_to(node, Direction::In, None, NAME, &mut Vec::new())?;
        graph.expand(node, Direction::Out, None, &mut edges)?;
    }
    edges.into_iter().try_for_each(|edge| graph.properties(edge.into()).map(drop))?;
    for index in graph.catalog().indexes() {
        graph.seek(&mut Seek::equal(index, &[]), usize::MAX, &mut nodes)?;
    }
    graph.side_prefix("t", b"").map(drop)
}

fn is_passed_on<T>(bug: impl FnOnce() -> Result<T>) -> bool {
    catch_unwind(AssertUnwindSafe(bug)).is_err_and(|panic| panic.downcast_ref() == Some(&"a bug"))
}

#[test]
fn a_panic_outside_redb_is_not_reported_as_damage() -> Result<()> {
    let store = Store::in_memory()?;
    fill(&store)?;
    let (snapshot, mut write) = (store.snapshot()?, store.begin_write()?);
    for table in [&snapshot.tx.table, &write.table] {
        assert!(is_passed_on(|| log::replay(table, 0..1, |_| panic!("a bug"))));
        assert!(is_passed_on(|| table.get::<()>(&[Keyspace::Header as u8], |_| panic!("a bug"))));
    }
    let entries = std::iter::from_fn(|| -> Option<(&[u8], &[u8])> { panic!("a bug") });
    assert!(is_passed_on(|| write.table.put_sorted(entries)));
    drop(write);
    assert!(is_passed_on(|| store.with_retries::<()>(|| panic!("a bug"))));
    assert!(is_passed_on(|| snapshot.side_range("t", &[], None, false, |_, _| panic!("a bug"))));
    store.check()
}

/// redb returns damaged bytes unchecked, so every decoder must cope with them by itself.
#[test]
fn a_damaged_value_causes_no_panic() -> Result<()> {
    let (store, rng, mut stored) = (Store::in_memory()?, &mut Rng::with_seed(0), Vec::new());
    fill(&store)?;
    store.snapshot()?.tx.table.scan(&[], &[Keyspace::RefCounts as u8], false, |key, value| {
        stored.extend((!value.is_empty()).then(|| (key.to_vec(), value.to_vec())));
        Ok(true)
    })?;
    let put = |key: &[u8], value: &[u8]| {
        let (mut table, _guard) = store.file().begin_write()?;
        table.put(key, value)?;
        store.caches().clear();
        table.commit()
    };
    let mut refused = 0;
    for (key, whole) in &stored {
        for _ in 0..40 {
            let mut bytes = whole.clone();
            let at = rng.usize(..bytes.len());
            match rng.u8(..4) {
                0 => bytes.truncate(at),
                // This makes a variable-length number as large as it can be.
                1 => _ = bytes.splice(at..at, [u8::MAX; 8]),
                _ => bytes[at] = rng.u8(..),
            }
            put(key, &bytes)?;
            refused += usize::from(read_everything(&store).is_err());
        }
        put(key, whole)?;
    }
    assert!(refused > 100, "{refused}");
    store.check()
}

#[test]
fn writing_to_a_file_with_a_zeroed_page_causes_no_panic() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fill(&Store::open(&folder)?)?;
    let (file, mut damaged) = (folder.path().join("graph.redb"), 0);
    let whole = fs::read(&file)?;
    for (at, page) in whole.chunks(4096).enumerate() {
        if page.iter().all(|byte| *byte == 0) {
            continue;
        }
        let mut bytes = whole.clone();
        bytes[at * 4096..][..4096].fill(0);
        fs::write(&file, &bytes)?;
        let outcome = Store::open(&folder).and_then(|store| {
            store.write(|tx| {
                tx.changes.force_merge();
                add_chain(tx, 70)
            })?;
            read_everything(&store)
        });
        damaged += usize::from(matches!(outcome, Err(Error::Damaged(_))));
    }
    assert!(damaged > 5, "{damaged}");
    Ok(())
}
