//! Tests opening a store, sharing it between handles, and the writes and files that it refuses.

use crate::storage::migrate::{Migration, migrate};
use crate::storage::table::Keyspace;
use crate::{Entity, Error, FORMAT_VERSION, Graph, IndexKind, NodeId, Result, Store};

#[test]
fn a_newer_format_is_refused() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut table = Store::open(&folder)?.begin_write()?.table;
    table.put(&[Keyspace::Header as u8], &[FORMAT_VERSION as u8 + 1])?;
    table.commit()?;
    assert!(matches!(Store::open(&folder), Err(Error::NewerFormat(v)) if v == FORMAT_VERSION + 1));
    Ok(())
}

#[test]
fn migrations_run_in_order_and_once() -> Result<()> {
    let store = Store::in_memory()?;
    let mut table = store.begin_write()?.table;
    table.put(&[Keyspace::Header as u8], &[2, 9])?;
    let steps: [Migration; 3] = [
        |table| table.put(b"a", b""),
        |table| table.put(b"b", b"2"),
        |table| table.put(b"b", b"3"),
    ];
    migrate(&mut table, &steps)?;
    let get = |key: &[u8]| table.get(key, |value| Ok(value.to_vec()));
    assert_eq!((get(b"a")?, get(b"b")?), (None, Some(b"3".into())));
    assert_eq!(get(&[Keyspace::Header as u8])?, Some(vec![4, 9]));
    Ok(())
}

#[test]
fn a_file_that_is_no_store_is_named_and_left_alone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("graph.redb");
    std::fs::write(&file, "shopping list ".repeat(500))?;
    let message = Store::open(&folder).err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(&*folder.path().to_string_lossy()), "{message}");
    assert_eq!(std::fs::read_to_string(file)?, "shopping list ".repeat(500));
    Ok(())
}

#[test]
fn handles_that_open_and_write_at_once_lose_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let count_up = || -> Result<()> {
        let store = Store::open(folder.path().join("new"))?;
        (0..10).try_for_each(|_| {
            store.write(|tx| {
                let key = tx.name("n");
                match tx.property(NodeId(0).into(), key)?.as_int() {
                    Some(count) => {
                        tx.set_properties(NodeId(0).into(), &[(key, (count + 1).into())])
                    }
                    None => tx.create_node(&[], &[(key, 1.into())]).map(drop),
                }
            })
        })
    };
    std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(count_up)).into_iter().try_for_each(|t| t.join().unwrap())
    })?;
    let graph = Store::open(folder.path().join("new"))?.snapshot()?;
    assert_eq!(graph.get(NodeId(0).into(), "n")?, 40.into());
    Ok(())
}

#[test]
fn closing_an_idle_store_spares_an_open_transaction() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    let rest = || (0..2).for_each(|_| store.rest());
    let add =
        |count| store.write(|tx| (0..count).try_for_each(|_| tx.create_node(&[], &[]).map(drop)));
    let count = |graph: &crate::Snapshot| {
        let mut nodes = Vec::new();
        graph.scan(None, NodeId(0), usize::MAX, &mut nodes).map(|()| nodes.len())
    };
    add(50_000)?;
    rest();
    add(1)?;
    let graph = store.snapshot()?;
    rest();
    assert_eq!(count(&graph)?, 50_001);
    Ok(())
}

#[test]
fn a_snapshot_outlasts_the_replacing_of_its_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    let node = store.write(|tx| tx.create_node(&[], &[]))?;
    store.write(|tx| (0..500u32).try_for_each(|n| tx.side_put("t", &n.to_be_bytes(), &[1; 99])))?;
    store.caches().clear();
    let earlier = store.snapshot()?;
    store.erase(|tx| tx.delete_node(node))?;
    assert!(earlier.contains(node)? && !store.snapshot()?.contains(node)?);
    assert_eq!(earlier.side_prefix("t", b"")?.len(), 500);
    Ok(())
}

#[test]
fn the_cache_is_not_stale_after_a_failed_write_or_a_peers_commit() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (store, peer) = (Store::open(&folder)?, Store::open(&folder)?);
    let node = store.write(|tx| tx.create_node(&[], &[]))?;
    let set = |store: &Store, value: i32, outcome| {
        store.write(|tx| {
            let key = tx.name("n");
            tx.set_properties(node.into(), &[(key, value.into())]).and(outcome)
        })
    };
    let read = || store.snapshot()?.get(node.into(), "n");
    set(&store, 1, Ok(()))?;
    assert!(set(&store, 2, Err(Error::DiskFull)).is_err());
    assert_eq!(read()?, 1.into());
    let earlier = store.snapshot()?;
    set(&peer, 3, Ok(()))?;
    assert_eq!((read()?, earlier.get(node.into(), "n")?), (3.into(), 1.into()));
    drop(earlier);
    assert_eq!(read()?, 3.into());
    Ok(())
}

#[test]
fn scattered_reads_of_many_blocks_see_merged_and_logged_changes() -> Result<()> {
    let (folder, mut rng) = (tempfile::tempdir()?, fastrand::Rng::with_seed(7));
    let (writer, reader) = (Store::open(&folder)?, Store::open(&folder)?);
    let (key, mut nodes) = writer.write(|tx| {
        let key = tx.name("n");
        let nodes = (0..5_000i64).map(|n| Ok((tx.create_node(&[], &[(key, n.into())])?, n)));
        Ok::<_, Error>((key, nodes.collect::<Result<Vec<_>>>()?))
    })?;
    for changed in [0, 10, 3_000, 10] {
        writer.write(|tx| {
            nodes[..changed].iter_mut().try_for_each(|(node, n)| {
                *n += 1;
                tx.set_properties(Entity::Node(*node), &[(key, (*n).into())])
            })
        })?;
        rng.shuffle(&mut nodes);
        let snapshot = reader.snapshot()?;
        for (node, n) in &nodes {
            assert_eq!(snapshot.property(Entity::Node(*node), key)?, (*n).into());
        }
    }
    Ok(())
}

#[test]
fn a_unique_index_refuses_a_duplicate() -> Result<()> {
    let store = Store::in_memory()?;
    let add = |id: crate::Value| {
        store.write(|tx| {
            let (label, key) = (tx.name("file"), tx.name("id"));
            tx.create_node(&[label], &[(key, id)])
        })
    };
    let constrain = || {
        store.write(|tx| {
            let (label, key) = (tx.name("file"), tx.name("id"));
            tx.create_index("ids", IndexKind::Unique, &[label], &[key])
        })
    };
    let (_, twin) = (add(1.into())?, add(1.into())?);
    assert!(matches!(constrain(), Err(Error::Constraint(_))));
    store.write(|tx| tx.delete_node(twin))?;
    constrain()?;
    assert!(matches!(add(1.0.into()), Err(Error::Constraint(_))));
    add("1".into())?;
    assert_eq!(store.snapshot()?.node_count(None)?, 2);
    Ok(())
}

#[test]
fn side_tables_do_not_see_each_others_keys() -> Result<()> {
    let store = Store::in_memory()?;
    let entries = [("a", "k1"), ("a", "k2"), ("a", "l"), ("ab", "k3")];
    store.write(|tx| {
        entries.iter().try_for_each(|(table, key)| tx.side_put(table, key.as_bytes(), b""))
    })?;
    let keys = |prefix: &[u8]| store.snapshot()?.side_prefix("a", prefix).map(|found| found.len());
    assert_eq!((keys(b"")?, keys(b"k")?, keys(b"m")?), (3, 2, 0));
    Ok(())
}
