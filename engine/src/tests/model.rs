//! Applies random transactions to a store and to plain maps, and compares them. Some of the
//! transactions are rolled back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, RangeBounds};

use fastrand::Rng;

use crate::{
    Direction, Edge, Entity, Error, Graph, IndexKind, Name, NodeId, Result, Seek, Store, Value,
    View, WriteTx,
};

/// Each of these names serves as a label, an edge type and a property key.
const NAMES: [Name; 3] = [Name(0), Name(1), Name(2)];

type Properties = BTreeMap<Name, Value>;

#[derive(Clone, Default)]
struct Model {
    nodes: BTreeMap<NodeId, (BTreeSet<Name>, Properties)>,
    edges: BTreeMap<Edge, Properties>,
}

fn name(rng: &mut Rng) -> Name {
    NAMES[rng.usize(..NAMES.len())]
}

fn value(rng: &mut Rng) -> Value {
    match rng.u8(..7) {
        0 => Value::Null,
        1 | 2 => rng.i64(-5..5).into(),
        3 => (f64::from(rng.i8(-10..10)) / 2.0).into(),
        4 => "ab".repeat(rng.usize(..3)).into(),
        5 => "long enough to be stored apart ".repeat(rng.usize(5..8)).into(),
        _ => (0..rng.i64(..3).max(0)).collect(),
    }
}

fn properties(rng: &mut Rng) -> Vec<(Name, Value)> {
    (0..rng.usize(..4)).map(|_| (name(rng), value(rng))).collect()
}

fn apply(to: &mut Properties, changes: &[(Name, Value)]) {
    to.extend(changes.iter().cloned());
    to.retain(|_, value| !value.is_null());
}

impl Model {
    /// Picks a node. It favours the oldest, so that this node's edges span several chunks.
    fn node(&self, rng: &mut Rng) -> Option<NodeId> {
        let at = if rng.bool() { 0 } else { rng.usize(..self.nodes.len().max(1)) };
        self.nodes.keys().nth(at).copied()
    }

    fn step(&mut self, tx: &mut WriteTx, rng: &mut Rng) -> Result<()> {
        let (a, b, changes) = (self.node(rng), self.node(rng), properties(rng));
        let edge = self.edges.keys().nth(rng.usize(..self.edges.len().max(1))).copied();
        match (rng.u8(..40), a.zip(b), edge) {
            (0..20, Some((a, b)), _) => {
                let edge = tx.create_edge(a, name(rng), b, &changes)?;
                apply(self.edges.entry(edge).or_default(), &changes);
            }
            (20..24, Some((a, _)), _) => {
                tx.set_properties(a.into(), &changes)?;
                apply(&mut self.nodes.get_mut(&a).unwrap().1, &changes);
            }
            (24..27, Some((a, _)), _) => {
                let (label, on, labels) =
                    (name(rng), rng.bool(), &mut self.nodes.get_mut(&a).unwrap().0);
                let changed = if on { labels.insert(label) } else { labels.remove(&label) };
                assert_eq!(tx.set_label(a, label, on)?, changed);
            }
            (27..29, _, Some(edge)) => {
                tx.set_properties(edge.into(), &changes)?;
                apply(self.edges.get_mut(&edge).unwrap(), &changes);
            }
            (29..32, _, Some(edge)) => {
                assert!(tx.delete_edge(edge)? && !tx.delete_edge(edge)?);
                self.edges.remove(&edge);
            }
            (32, Some((a, b)), _) if a > b => self.delete(tx, a)?,
            _ => {
                let labels: Vec<Name> = (0..rng.usize(..3)).map(|_| name(rng)).collect();
                let node = self.nodes.entry(tx.create_node(&labels, &changes)?).or_default();
                node.0.extend(labels);
                apply(&mut node.1, &changes);
            }
        }
        Ok(())
    }

    fn delete(&mut self, tx: &mut WriteTx, node: NodeId) -> Result<()> {
        let attached = self.edges.extract_if(.., |e, _| e.from == node || e.to == node).count();
        if attached > 0 {
            assert!(matches!(tx.delete_node(node), Err(Error::Constraint(_))));
        }
        assert_eq!(tx.detach(node)?.len(), attached);
        assert!(tx.delete_node(node)? && !tx.contains(node)?);
        self.nodes.remove(&node);
        Ok(())
    }

    fn check(&self, graph: &dyn Graph, rng: &mut Rng) -> Result<()> {
        let stored = |of: Entity| graph.properties(of).map(Properties::from_iter);
        for (node, (labels, properties)) in &self.nodes {
            assert_eq!(BTreeSet::from_iter(graph.labels(*node)?), *labels);
            assert_eq!(stored((*node).into())?, *properties);
            let (key, kind) = (name(rng), rng.bool().then(|| name(rng)));
            if let Some(number) = graph.number(&(*node).into(), key).value() {
                assert_eq!(format!("{number:?}"), format!("{:?}", properties[&key]));
            }
            assert_eq!(
                graph.property((*node).into(), key)?,
                properties.get(&key).cloned().unwrap_or_default()
            );
            for direction in [Direction::Out, Direction::In] {
                let near =
                    |edge: &Edge| if direction == Direction::Out { edge.from } else { edge.to };
                self.expect_edges(
                    |e| near(e) == *node && kind.is_none_or(|kind| kind == e.kind),
                    |into| graph.expand(*node, direction, kind, into),
                )?;
                let has_label = |e: &Edge| self.nodes[&e.other(*node)].0.contains(&key);
                self.expect_edges(
                    |e| near(e) == *node && kind.is_none_or(|kind| kind == e.kind) && has_label(e),
                    |into| graph.expand_to(*node, direction, kind, key, into),
                )?;
            }
        }
        for (edge, properties) in self.edges.iter().skip(rng.usize(..7)).step_by(7) {
            assert_eq!(stored((*edge).into())?, *properties);
            self.expect_edges(
                |e| Edge { id: edge.id, ..*e } == *edge,
                |into| graph.between(edge.from, edge.kind, edge.to, into),
            )?;
            self.expect_edges(
                |e| Edge { id: edge.id, ..*e } == *edge,
                |into| graph.edges_with(edge.to, (Direction::In, edge.kind), edge.from, into),
            )?;
        }
        for name in NAMES.map(Some).into_iter().chain([None]) {
            let labelled =
                self.nodes.iter().filter(|(_, n)| name.is_none_or(|name| n.0.contains(&name)));
            let (expected, mut found): (Vec<_>, Vec<NodeId>) =
                (labelled.map(|(id, _)| *id).collect(), vec![]);
            for _ in 0..=expected.len() / 50 {
                graph.scan(
                    name,
                    NodeId(found.last().map_or(0, |last| last.0 + 1)),
                    50,
                    &mut found,
                )?;
            }
            assert_eq!(found, expected);
            assert_eq!(graph.node_count(name)?, expected.len() as u64);
            let edges = self.edges.keys().filter(|edge| name.is_none_or(|name| name == edge.kind));
            assert_eq!(graph.edge_count(name)?, edges.count() as u64);
        }
        (0..20).try_for_each(|_| self.check_index(graph, rng))
    }

    fn expect_edges(
        &self,
        wanted: impl Fn(&Edge) -> bool,
        read: impl Fn(&mut Vec<Edge>) -> Result<()>,
    ) -> Result<()> {
        let mut found = Vec::new();
        read(&mut found)?;
        found.sort();
        assert_eq!(found, self.edges.keys().copied().filter(wanted).collect::<Vec<_>>());
        Ok(())
    }

    fn check_index(&self, graph: &dyn Graph, rng: &mut Rng) -> Result<()> {
        let Some(index) = graph.catalog().indexes().first() else { return Ok(()) };
        let mut bound = || match rng.u8(..3) {
            0 => Bound::Unbounded,
            1 => Bound::Included(value(rng)),
            _ => Bound::Excluded(value(rng)),
        };
        let range = (bound(), bound());
        let of_type = |value: &Value| {
            [&range.0, &range.1].iter().all(|bound| match bound {
                Bound::Included(end) | Bound::Excluded(end) => end.rank() == value.rank(),
                Bound::Unbounded => true,
            })
        };
        let labelled = self.nodes.iter().filter(|(_, node)| node.0.contains(&index.labels[0]));
        let keyed = labelled.filter_map(|(id, node)| Some((node.1.get(&index.keys[0])?, *id)));
        let within: BTreeSet<_> =
            keyed.filter(|(value, _)| of_type(value) && range.contains(*value)).collect();
        let mut expected: Vec<NodeId> = within.into_iter().map(|(_, id)| id).collect();
        let (mut seek, mut found) =
            (Seek::range(index, &[], range.0.as_ref(), range.1.as_ref()), Vec::new());
        if rng.bool() {
            seek = seek.descending();
            expected.reverse();
        }
        (0..expected.len() / 3 + 2).try_for_each(|_| graph.seek(&mut seek, 3, &mut found))?;
        assert_eq!(found, expected, "{range:?}");
        Ok(())
    }

    /// Builds a view of about half the nodes, with one property overridden and one type of edge
    /// shown. Returns it with the model of what it should show.
    fn view(&self, rng: &mut Rng) -> (View, Self) {
        let (mut view, mut seen) = (View::default(), self.clone());
        seen.nodes.retain(|_, _| rng.bool());
        let (mut computed, mut values) = (Vec::new(), Vec::new());
        for (id, node) in &mut seen.nodes {
            let overrides = vec![(NAMES[1], value(rng))];
            apply(&mut node.1, &overrides);
            if rng.bool() {
                view.show_node(*id, overrides);
            } else {
                computed.push(*id);
                values.push(overrides);
            }
        }
        view.show_computed_nodes(computed, move |position| values[position].clone());
        view.show_edges(NAMES[0]);
        let shown =
            |edge: &Edge| edge.kind == NAMES[0] && view.shows(edge.from) && view.shows(edge.to);
        seen.edges.retain(|edge, _| shown(edge));
        (view, seen)
    }
}

#[test]
fn the_store_agrees_with_the_model() -> Result<()> {
    for seed in 0..4 {
        let (rng, folder) = (&mut Rng::with_seed(seed), tempfile::tempdir()?);
        let (mut store, mut model) = (Store::open(&folder)?, Model::default());
        store.write(|tx| Ok::<_, Error>(["a", "b", "c"].map(|text| tx.name(text))))?;
        for round in 0..12 {
            let (before, mut uncommitted) = (store.snapshot()?, model.clone());
            let outcome = store.write(|tx| {
                if round % 4 == 1 {
                    match tx.catalog().index("i") {
                        Some(_) => tx.drop_index("i")?,
                        None => {
                            tx.create_index("i", IndexKind::Range, &NAMES[..1], &NAMES[1..2])?
                        }
                    }
                }
                (0..rng.usize(..300)).try_for_each(|_| uncommitted.step(tx, rng))?;
                uncommitted.check(&**tx, rng)?;
                if round % 5 == 3 { Err(Error::NoSuchNode(u64::MAX)) } else { Ok(()) }
            });
            model.check(&before, rng)?;
            match outcome {
                Err(Error::NoSuchNode(u64::MAX)) => store = Store::open(&folder)?,
                other => model = other.map(|()| uncommitted)?,
            }
            let (graph, (view, seen)) = (store.snapshot()?, model.view(rng));
            store.check()?;
            model.check(&graph, rng)?;
            seen.check(&view.over(&graph), rng)?;
        }
        store
            .write(|tx| model.nodes.clone().keys().try_for_each(|node| model.delete(tx, *node)))?;
        // No block, chunk, index key or long value may be left behind.
        store.snapshot()?.tx.table.scan(
            &[crate::storage::table::Keyspace::Outbox as u8],
            &[u8::MAX],
            false,
            |key, _| panic!("seed {seed} left {key:?}"),
        )?;
    }
    Ok(())
}

/// The test runs long enough for the log to be merged both because it is full and because a value
/// was deleted.
#[test]
fn peers_follow_each_others_small_commits() -> Result<()> {
    let (rng, folder) = (&mut Rng::with_seed(1), tempfile::tempdir()?);
    let (peers, mut model) = ([Store::open(&folder)?, Store::open(&folder)?], Model::default());
    peers[0].write(|tx| Ok::<_, Error>(["a", "b", "c"].map(|text| tx.name(text))))?;
    let mut lengths = Vec::new();
    for round in 0..200 {
        let (earlier, known) = (peers[rng.usize(..2)].snapshot()?, model.clone());
        let earlier = rng.bool().then_some(earlier);
        peers[rng.usize(..2)].write(|tx| match round {
            100..170 => tx.side_put("t", b"k", b"v"),
            _ => (0..rng.usize(..6)).try_for_each(|_| model.step(tx, rng)),
        })?;
        earlier.iter().try_for_each(|graph| known.check(graph, rng))?;
        drop(earlier);
        let reader = if round % 10 == 0 { &Store::open(&folder)? } else { &peers[rng.usize(..2)] };
        let graph = reader.snapshot()?;
        model.check(&graph, rng)?;
        lengths.push(graph.tx.data.header.get(crate::storage::header::Counter::LogEntries));
    }
    assert_eq!(lengths.iter().max(), Some(&64));
    assert!(lengths.iter().filter(|length| **length == 0).count() > 1, "{lengths:?}");
    peers[0].check()
}
