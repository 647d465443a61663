//! Checks that a transaction commits exactly if it leaves every constraint kept.

use fastrand::Rng;

use crate::{
    Constraint, Direction, Entity, Error, Graph, Name, NodeId, PropertyType, Requirement, Result,
    Scalar, Store, Value, WriteTx,
};

const LABEL: Name = Name(0);
const KEY: Name = Name(1);

fn constrain(tx: &mut WriteTx, on_edges: bool, requirement: Requirement) -> Result<()> {
    let (name, label, keys) = (format!("{on_edges} {requirement:?}"), tx.name("a"), tx.name("k"));
    tx.create_constraint(Constraint { name, on_edges, label, keys: vec![keys], requirement })
}

/// Returns every node and edge, each with whether it has the label or the type.
fn entities(graph: &WriteTx) -> Result<Vec<(Entity, bool)>> {
    let (mut nodes, mut edges, mut all) = (Vec::new(), Vec::new(), Vec::new());
    graph.scan(None, NodeId(0), usize::MAX, &mut nodes)?;
    for node in nodes {
        graph.expand(node, Direction::Out, None, &mut edges)?;
        all.push((node.into(), graph.has_label(node, LABEL)?));
    }
    all.extend(edges.into_iter().map(|edge| (edge.into(), edge.kind == LABEL)));
    Ok(all)
}

fn change(tx: &mut WriteTx, rng: &mut Rng) -> Result<()> {
    let values = [Value::Null, 1.into(), 1.5.into(), Value::from_iter(["x".repeat(200)])];
    let (properties, name) = ([(KEY, values[rng.usize(..4)].clone())], Name(rng.u32(..2)));
    let given = &properties[..rng.usize(..2)];
    match (rng.choice(entities(tx)?).map(|(of, _)| of), rng.u8(..6)) {
        (Some(of), 0 | 1) => tx.set_properties(of, &properties),
        (Some(Entity::Node(node)), 2) => tx.set_label(node, LABEL, rng.bool()).map(drop),
        (Some(Entity::Node(node)), 3) => tx.create_edge(node, name, node, given).map(drop),
        (Some(Entity::Node(node)), 4) => tx.detach(node).and(tx.delete_node(node)).map(drop),
        (Some(Entity::Edge(edge)), 2..5) => tx.delete_edge(edge).map(drop),
        _ => tx.create_node(&[name], given).map(drop),
    }
}

#[test]
fn a_transaction_commits_exactly_if_it_keeps_the_constraints() -> Result<()> {
    let (store, rng, mut outcomes) = (Store::in_memory()?, &mut Rng::with_seed(9), [0; 2]);
    let types = vec![PropertyType::One(Scalar::Integer), PropertyType::ListOf(Scalar::String)];
    for on_edges in [false, true] {
        store.write(|tx| constrain(tx, on_edges, Requirement::Exists))?;
        store.write(|tx| constrain(tx, on_edges, Requirement::Type(types.clone())))?;
    }
    for _ in 0..600 {
        let mut is_kept = true;
        let outcome = store.write(|tx| {
            (0..rng.usize(1..6)).try_for_each(|_| change(tx, rng))?;
            for (of, is_covered) in entities(tx)? {
                let is_allowed = matches!(tx.property(of, KEY)?, Value::Int(_) | Value::List(_));
                is_kept &= is_allowed || !is_covered;
            }
            Ok::<_, Error>(())
        });
        assert!(matches!((is_kept, outcome), (true, Ok(())) | (false, Err(Error::Constraint(_)))));
        outcomes[usize::from(is_kept)] += 1;
    }
    assert!(outcomes.iter().all(|count| *count > 100), "{outcomes:?}");
    store.check()
}

#[test]
fn an_erasure_obeys_a_key_until_it_is_dropped() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    store.write(|tx| constrain(tx, false, Requirement::Key))?;
    let add = |tx: &mut WriteTx| tx.create_node(&[LABEL], &[]);
    assert!(matches!(store.erase(add), Err(Error::Constraint(_))));
    assert!(matches!(store.write(add), Err(Error::Constraint(_))));
    assert_eq!(store.snapshot()?.node_count(None)?, 0);
    store.write(|tx| add(tx).and(tx.drop_constraint("false Key")))?;
    assert!(store.snapshot()?.catalog().indexes().is_empty());
    let again = store.write(|tx| constrain(tx, false, Requirement::Key));
    assert!(matches!(again, Err(Error::Constraint(_))));
    store.check()
}
