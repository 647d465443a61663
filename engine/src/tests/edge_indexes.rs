//! Checks that the indexes of edges follow every write, and last through copies and erasure.

use std::collections::BTreeMap;
use std::ops::Bound;

use fastrand::Rng;

use super::replace::occurrences;
use crate::text::{Occur, TextQuery};
use crate::{
    Edge, Error, Graph, IndexKind, Name, NodeId, Result, Seek, Snapshot, Store, Value, WriteTx,
};

const KINDS: [Name; 3] = [Name(0), Name(1), Name(2)];
const RANK: Name = Name(3);
const TEXT: Name = Name(4);

/// The rank and the text of each edge.
type Model = BTreeMap<Edge, [Value; 2]>;

fn name_all(tx: &mut WriteTx) {
    for text in ["a", "b", "c", "rank", "text"] {
        tx.name(text);
    }
}

fn define(tx: &mut WriteTx) -> Result<()> {
    tx.create_edge_index("ranks", IndexKind::Range, &KINDS[..1], &[RANK, TEXT])?;
    tx.create_edge_index("words", IndexKind::FullText, &KINDS[..2], &[TEXT])
}

fn change(tx: &mut WriteTx, model: &mut Model, rng: &mut Rng) -> Result<()> {
    let rank = Value::from(Some(rng.i64(0..5)).filter(|rank| *rank > 0));
    let text = Value::from(rng.choice([None, Some("red"), Some("green")]).flatten());
    let (values, properties) = ([rank.clone(), text.clone()], [(RANK, rank), (TEXT, text)]);
    let [from, to] = [(); 2].map(|()| NodeId(rng.u64(..30)));
    match (model.keys().nth(rng.usize(..=model.len())).copied(), rng.u8(..20)) {
        (_, 0) => tx.detach(from)?.iter().for_each(|edge| _ = model.remove(edge)),
        (Some(edge), 1..3) => _ = (tx.delete_edge(edge)?, model.remove(&edge)),
        (Some(edge), 3..9) => {
            tx.set_properties(edge.into(), &properties)?;
            model.insert(edge, values);
        }
        _ => {
            _ = model.insert(tx.create_edge(from, KINDS[rng.usize(..3)], to, &properties)?, values)
        }
    }
    Ok(())
}

fn compare(graph: &Snapshot, model: &Model) -> Result<()> {
    let is_in_range = |(edge, [rank, text]): &(&Edge, &[Value; 2])| {
        edge.kind == KINDS[0] && rank.as_int() >= Some(2) && !text.is_null()
    };
    let mut expected: Vec<_> = model.iter().filter(is_in_range).map(|(a, b)| (b, *a)).collect();
    expected.sort_by(|a, b| b.cmp(a));
    let (index, mut found) = (graph.catalog().index("ranks").unwrap(), Vec::new());
    let mut seek =
        Seek::range(index, &[], Bound::Included(&2.into()), Bound::Unbounded).descending();
    for _ in 0..model.len() {
        graph.seek_edges(&mut seek, 3, &mut found)?;
    }
    assert_eq!(found, Vec::from_iter(expected.into_iter().map(|(_, edge)| edge)));

    let red = TextQuery::words(Occur::Must, "red");
    let mut hits = graph.search_edges("words", &red, usize::MAX, &|_| Ok(true))?;
    hits.sort_by_key(|hit| hit.0);
    let expected = model.iter().filter(|(edge, it)| edge.kind != KINDS[2] && it[1] == "red".into());
    assert!(hits.iter().map(|hit| &hit.0).eq(expected.map(|(edge, _)| edge)));
    Ok(())
}

#[test]
fn indexes_of_edges_agree_with_a_model() -> Result<()> {
    let (rng, mut model) = (&mut Rng::with_seed(4), Model::new());
    let [folder, backup] = [tempfile::tempdir()?, tempfile::tempdir()?];
    let store = Store::open(&folder)?;
    store.write(|tx| {
        name_all(tx);
        // The nodes have a label with the name of a type, and the same properties.
        let properties = [(RANK, 3.into()), (TEXT, "red".into())];
        (0..30).try_for_each(|_| tx.create_node(&KINDS[..1], &properties).map(drop))?;
        (0..100).try_for_each(|_| change(tx, &mut model, rng))?;
        define(tx)
    })?;
    for _ in 0..15 {
        let (before, old) = (store.snapshot()?, model.clone());
        store.write(|tx| {
            (0..rng.usize(..90)).try_for_each(|_| change(tx, &mut model, rng))?;
            compare(tx, &model)
        })?;
        compare(&before, &old)?;
        compare(&store.snapshot()?, &model)?;
        store.check()?;
    }
    store.snapshot()?.copy_to(backup.path())?;
    store.write(|tx| (0..30).try_for_each(|id| tx.detach(NodeId(id)).map(drop)))?;
    compare(&store.snapshot()?, &Model::new())?;
    store.restore(&Store::open(&backup)?.snapshot()?)?;
    compare(&store.snapshot()?, &model)?;
    store.write(|tx| ["ranks", "words"].into_iter().try_for_each(|name| tx.drop_index(name)))?;
    store.check()
}

#[test]
fn an_erased_edge_leaves_no_trace_in_its_indexes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    let edge = store.write(|tx| {
        name_all(tx);
        define(tx)?;
        let node = tx.create_node(&[], &[])?;
        tx.create_edge(node, KINDS[0], node, &[(RANK, 1.into()), (TEXT, "zyxwv".into())])
    })?;
    // The second is the first as the key of a range index holds it.
    let traces = || ["zyxwv", "{zyxw"].map(|word| occurrences(folder.path(), word).unwrap() > 0);
    assert_eq!(traces(), [true; 2]);
    store.erase(|tx| tx.delete_edge(edge))?;
    assert_eq!(traces(), [false; 2]);
    Ok(())
}

#[test]
fn an_index_of_edges_is_never_taken_for_one_of_nodes() -> Result<()> {
    Store::in_memory()?.write(|tx| {
        name_all(tx);
        define(tx)?;
        tx.create_edge_index("ids", IndexKind::Unique, &KINDS[..1], &[RANK])?;
        let node = tx.create_node(&KINDS[..1], &[(RANK, 1.into())])?;
        tx.create_edge(node, KINDS[0], node, &[(RANK, 1.into()), (TEXT, "red".into())])?;
        assert_eq!(tx.catalog().index_on(KINDS[0], RANK), None);
        let hits = tx.search("words", &TextQuery::words(Occur::Must, "red"), 9, &|_| Ok(true));
        assert!(matches!(hits, Err(Error::Schema(_))));
        let twin = tx.create_edge(node, KINDS[0], node, &[(RANK, 1.0.into())]);
        assert!(matches!(twin, Err(Error::Constraint(_))));
        Ok(())
    })
}
