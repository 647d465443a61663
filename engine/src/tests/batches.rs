//! Checks reads of many nodes or edges at once against what was written, whatever is cached.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::{
    Direction, Edge, Entities, Entity, Error, Graph, Name, NodeId, Result, Store, Value, WriteTx,
};

const NAMES: [Name; 2] = [Name(0), Name(1)];
const NODES: u64 = 1500;

#[derive(Default)]
struct Model {
    /// Each edge is listed under both its ends.
    edges: BTreeMap<NodeId, Vec<Edge>>,
    values: BTreeMap<Entity, Value>,
}

fn label(node: NodeId) -> Name {
    NAMES[usize::from(node.0.is_multiple_of(3))]
}

/// Picks any node, or one of a few hubs.
fn node(rng: &mut Rng) -> NodeId {
    NodeId(if rng.u8(..4) == 0 { 400 * rng.u64(..3) } else { rng.u64(..NODES) })
}

impl Model {
    fn grow(&mut self, tx: &mut WriteTx, rng: &mut Rng) -> Result<()> {
        let edge = tx.create_edge(node(rng), NAMES[rng.usize(..2)], node(rng), &[])?;
        for end in [edge.from, edge.to] {
            self.edges.entry(end).or_default().push(edge);
        }
        for of in [Entity::from(edge), edge.from.into()] {
            let values =
                [rng.i64(..).into(), rng.f64().into(), "a".into(), "ab".into(), true.into()];
            let value: Value = rng.choice(values).unwrap();
            tx.set_properties(of, &[(NAMES[0], value.clone())])?;
            self.values.insert(of, value);
        }
        Ok(())
    }

    fn check(&self, graph: &dyn Graph, rng: &mut Rng) -> Result<()> {
        let nodes: Vec<_> = match rng.bool() {
            true => (rng.u64(..NODES)..NODES + 5).take(300).map(NodeId).collect(),
            false => (0..80).map(|_| node(rng)).collect(),
        };
        let side = rng.choice([Direction::Out, Direction::In]).unwrap();
        let [kind, far] = [(); 2].map(|()| NAMES.get(rng.usize(..3)).copied());
        let (mut edges, mut ends) = (Vec::new(), vec![0]);
        while let Some(rest @ [_, ..]) = nodes.get(ends.len() - 1..) {
            graph.expand_each(rest, (side, kind, far), &mut edges, &mut ends)?;
        }
        for (node, bounds) in nodes.iter().zip(ends.windows(2)) {
            let mut expected = self.edges.get(node).cloned().unwrap_or_default();
            expected.retain(|edge| {
                *node == if side == Direction::Out { edge.from } else { edge.to }
                    && kind.is_none_or(|kind| kind == edge.kind)
                    && far.is_none_or(|far| far == label(edge.other(*node)))
            });
            expected.sort_by_key(|edge| (edge.kind, edge.other(*node), edge.id));
            expected.dedup();
            assert_eq!(edges[bounds[0]..bounds[1]], expected);
        }
        edges.truncate(200);
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        for of in [Entities::Nodes(&nodes), Entities::Edges(&edges)] {
            graph.numbers(of, NAMES[0], &mut numbers);
            graph.equal_texts(of, NAMES[0], "a", &mut texts);
        }
        let all =
            nodes.iter().map(|it| Entity::from(*it)).chain(edges.iter().map(|it| (*it).into()));
        for (at, of) in all.enumerate() {
            let value = self.values.get(&of).cloned().unwrap_or_default();
            assert_eq!(texts[at], value.as_str().map(|text| text == "a"));
            assert_eq!(numbers[at].value(), value.as_float().map(|_| value));
        }
        Ok(())
    }
}

#[test]
fn reads_of_many_entities_agree_with_the_model() -> Result<()> {
    for cache_bytes in [30 << 10, 30 << 20] {
        let (rng, folder) = (&mut Rng::with_seed(cache_bytes as u64), tempfile::tempdir()?);
        let (peers, mut model) = ([Store::open(&folder)?, Store::open(&folder)?], Model::default());
        peers.iter().for_each(|store| store.caches().pools.set_limit(cache_bytes));
        peers[0].write(|tx| {
            assert_eq!(["a", "b"].map(|text| tx.name(text)), NAMES);
            (0..NODES).try_for_each(|id| tx.create_node(&[label(NodeId(id))], &[]).map(drop))
        })?;
        // The large commits are merged, and the small ones stay in the log.
        for edges in [4000, 5, 5, 1000, 5, 1000] {
            peers[rng.usize(..2)].write(|tx| {
                (0..edges).try_for_each(|_| model.grow(tx, rng))?;
                (0..3).try_for_each(|_| model.check(&**tx, rng))?;
                Ok::<_, Error>(())
            })?;
            (0..12).try_for_each(|_| model.check(&peers[rng.usize(..2)].snapshot()?, rng))?;
        }
    }
    Ok(())
}
