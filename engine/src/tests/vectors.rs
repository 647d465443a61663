//! Compares vector indexes with a search of every vector, through changes, damage, erasure and
//! restoring.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::vector::{Neighbour, Similarity, VectorOptions, VectorQuery, Waiting};
use crate::{
    Backend, Encryption, Entity, Error, Graph, Key, Name, NodeId, Result, Store, Value, View,
};

const ITEM: Name = Name(0);
const KEY: Name = Name(1);
const DIMENSIONS: usize = 100;
/// A score that comes from a row differs from the exact one by less than this.
const ROUNDING: f64 = 1e-3;

/// Returns the vector that stands for a number. All of them lean the same way, as embeddings do.
fn vector(seed: i64) -> Vec<f64> {
    let mut random = Rng::with_seed(seed as u64);
    (0..DIMENSIONS).map(|at| f64::from(random.f32() - 0.5 + (at % 3) as f32 / 4.0) / 4.0).collect()
}

fn score(similarity: Similarity, a: &[f64], b: &[f64]) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| a.iter().zip(b).map(|(a, b)| term(*a, *b)).sum::<f64>();
    match similarity {
        Similarity::Cosine => {
            0.5 + 0.5 * sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt()
        }
        Similarity::Euclidean => 1.0 / (1.0 + sum(|a, b| (a - b) * (a - b))),
    }
}

fn supplied() -> VectorOptions {
    VectorOptions {
        dimensions: Some(DIMENSIONS),
        model: Some("seeds".into()),
        ..Default::default()
    }
}

fn define(store: &Store, options: &VectorOptions) -> Result<()> {
    store.write(|tx| {
        assert_eq!([tx.name("item"), tx.name("key")], [ITEM, KEY]);
        tx.create_vector_index("v", ITEM, &[KEY], options.clone())
    })
}

fn create(store: &Store, values: impl IntoIterator<Item = Value>) -> Result<Vec<NodeId>> {
    store.write(|tx| values.into_iter().map(|it| tx.create_node(&[ITEM], &[(KEY, it)])).collect())
}

fn embed(waiting: Vec<Waiting>) -> Vec<(Waiting, Vec<f32>)> {
    let of = |it: &Waiting| vector(it.values[0].as_int().unwrap_or(-1));
    let pairs = waiting.into_iter().map(|it| (of(&it), it));
    pairs.map(|(vector, it)| (it, vector.iter().map(|it| *it as f32).collect())).collect()
}

fn supply(store: &Store, limit: usize) -> Result<usize> {
    store.add_vectors("v", &embed(store.waiting_for_vectors("v", limit)?))
}

fn nearest(graph: &dyn Graph, vector: &[f64], limit: usize) -> Result<Vec<Entity>> {
    Ok(graph.nearest("v", &VectorQuery::new(vector, limit))?.iter().map(|it| it.of).collect())
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries(&folder.join("vectors")).flat_map(|index| entries(&index.path()));
    let mut files: Vec<_> = files.map(|file| file.path()).collect();
    files.sort_by_key(|file| (file.metadata().unwrap().len(), file.clone()));
    files
}

fn damage(folder: &Path, random: &mut Rng) -> Result<()> {
    let Some(file) = random.choice(files(folder)) else { return Ok(()) };
    let mut bytes = fs::read(&file)?;
    fs::remove_file(&file)?;
    let at = random.usize(..bytes.len().max(1));
    match random.u8(..4) {
        0 => return Ok(()),
        1 => bytes.truncate(at),
        _ => bytes.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << random.u8(..8)),
    }
    Ok(fs::write(&file, bytes)?)
}

/// The number that each entity's vector stands for.
type Model = BTreeMap<Entity, i64>;

/// Searches in several ways, and returns how many of the best results were found and wanted.
fn compare(graph: &dyn Graph, model: &Model, random: &mut Rng) -> Result<[usize; 2]> {
    let options = graph.catalog().index("v").and_then(|it| it.vector()).unwrap();
    let tolerance = if options.model.is_some() { ROUNDING } else { 1e-12 };
    let (query, one_in) = (vector(random.i64(..)), random.choice([1, 1, 3, 40]).unwrap());
    let exact = |of: &Entity| score(options.similarity, &vector(model[of]), &query);
    let kept: Vec<Entity> = model.keys().copied().filter(|_| random.u8(..one_in) == 0).collect();
    let mut scores: Vec<f64> = kept.iter().map(exact).collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    let mut counts = [0, 0];
    for limit in [10, usize::MAX] {
        let plain = VectorQuery::new(&query, limit);
        let keep = |of| Ok(one_in == 1 || kept.binary_search(&of).is_ok());
        for query in
            [VectorQuery { keep: &keep, ..plain }, VectorQuery { among: Some(&kept), ..plain }]
        {
            let found = graph.nearest("v", &query)?;
            assert_eq!(found.len(), limit.min(kept.len()));
            assert!(found.is_sorted_by(|a, b| a.score >= b.score && a.of != b.of));
            for Neighbour { of, score } in &found {
                assert!(kept.contains(of) && (score - exact(of)).abs() < tolerance, "{of:?}");
                if limit == 10 {
                    counts[0] += usize::from(exact(of) >= scores[found.len() - 1] - tolerance);
                    counts[1] += 1;
                }
            }
        }
    }
    Ok(counts)
}

fn change(
    store: &Store,
    options: &VectorOptions,
    model: &mut Model,
    random: &mut Rng,
) -> Result<Vec<Entity>> {
    let value = |seed: i64| match options.model {
        Some(_) => Value::from(seed),
        None => vector(seed).into_iter().collect(),
    };
    store.write(|tx| {
        let mut changed = Vec::new();
        for _ in 0..random.choice([1, 5, 150]).unwrap() {
            let (seed, old) = (random.i64(..), random.choice(model.keys().copied()));
            let of = match (random.u8(..8), old) {
                (0, Some(of)) => {
                    match of {
                        Entity::Node(node) if random.bool() => tx.set_label(node, ITEM, false)?,
                        Entity::Node(node) => tx.delete_node(node)?,
                        Entity::Edge(edge) => tx.delete_edge(edge)?,
                    };
                    model.remove(&of);
                    changed.push(of);
                    continue;
                }
                (1, Some(of)) => tx.set_properties(of, &[(KEY, value(seed))]).map(|()| of)?,
                _ if options.on_edges => {
                    let [from, to] = [tx.create_node(&[ITEM], &[(KEY, value(0))])?, NodeId(0)];
                    tx.create_edge(from, KEY, to, &[(KEY, value(seed))])?;
                    tx.create_edge(from, ITEM, to, &[(KEY, value(seed))])?.into()
                }
                _ => tx.create_node(&[ITEM], &[(KEY, value(seed))])?.into(),
            };
            model.insert(of, seed);
            changed.push(of);
        }
        if options.model.is_none() {
            compare(&**tx, model, random)?;
        }
        Ok(changed)
    })
}

#[test]
fn an_index_of_properties_agrees_with_a_search_of_everything() -> Result<()> {
    for (seed, similarity, on_edges) in
        [(1, Similarity::Cosine, false), (2, Similarity::Euclidean, true)]
    {
        let (folder, mut random) = (tempfile::tempdir()?, Rng::with_seed(seed));
        let options = VectorOptions { similarity, on_edges, ..Default::default() };
        let mut stores = [Store::open(&folder)?, Store::open(&folder)?];
        define(&stores[0], &options)?;
        let (mut model, mut recall) = (Model::new(), [0, 0]);
        for round in 0..16 {
            let (before, old_model) = (stores[1].snapshot()?, model.clone());
            change(&stores[round % 2], &options, &mut model, &mut random)?;
            compare(&before, &old_model, &mut random)?;
            if round % 3 == 2 {
                damage(folder.path(), &mut random)?;
                stores[0] = Store::open(&folder)?;
            }
            for store in &stores {
                let counts = compare(&store.snapshot()?, &model, &mut random)?;
                recall = [recall[0] + counts[0], recall[1] + counts[1]];
            }
        }
        assert!(model.len() > 200 && recall[0] * 100 >= recall[1] * 98, "{recall:?}");
        stores[0].rebuild_text()?;
        assert!(files(folder.path()).len() > 1);
    }
    Ok(())
}

#[test]
fn supplied_vectors_agree_with_a_search_of_everything_and_the_rest_waits() -> Result<()> {
    for (seed, key) in [(3, None), (4, Some(Key::from_bytes([7; 32])))] {
        let (folder, mut random) = (tempfile::tempdir()?, Rng::with_seed(seed));
        let open = || {
            key.as_ref()
                .map_or_else(|| Store::open(&folder), |it| Store::open_with_key(&folder, it))
        };
        let mut stores = [open()?, open()?];
        define(&stores[0], &supplied())?;
        let (mut all, mut indexed, mut recall) = (Model::new(), Model::new(), [0, 0]);
        for round in 0..30 {
            let batch = embed(stores[0].waiting_for_vectors("v", random.usize(1..200))?);
            let changed = change(&stores[1], &supplied(), &mut all, &mut random)?;
            indexed.retain(|of, _| !changed.contains(of));
            let nodes = batch.iter().map(|(it, _)| Entity::Node(it.node));
            let current: Vec<_> = nodes.filter(|of| !changed.contains(of)).collect();
            assert_eq!(stores[round % 2].add_vectors("v", &batch)?, current.len());
            indexed.extend(current.iter().map(|of| (*of, all[of])));
            if round % 6 == 5 {
                damage(folder.path(), &mut random)?;
                stores[0] = open()?;
                if round % 12 == 5 {
                    stores[0].rebuild_text()?;
                }
                let left = nearest(&stores[0].snapshot()?, &vector(0), usize::MAX)?;
                indexed.retain(|of, _| left.contains(of));
            }
            for store in &stores {
                let counts = compare(&store.snapshot()?, &indexed, &mut random)?;
                recall = [recall[0] + counts[0], recall[1] + counts[1]];
                let waiting = store.waiting_for_vectors("v", usize::MAX)?;
                let waiting =
                    waiting.iter().map(|it| (it.node.into(), it.values[0].as_int().unwrap()));
                let expected = all.iter().rev().filter(|(of, _)| !indexed.contains_key(of));
                assert!(waiting.eq(expected.map(|(of, seed)| (*of, *seed))), "round {round}");
                let counts = store.vector_counts("v")?;
                assert_eq!(
                    [counts.with_vector, counts.total],
                    [indexed.len(), all.len()].map(|it| it as u64)
                );
            }
        }
        assert!(indexed.len() > 200 && recall[0] * 100 >= recall[1] * 98, "{recall:?}");
    }
    Ok(())
}

#[test]
fn small_batches_are_merged_and_lose_no_precision() -> Result<()> {
    let (folder, memory) = (tempfile::tempdir()?, Store::in_memory()?);
    for store in [&Store::open(&folder)?, &memory] {
        define(store, &supplied())?;
        let nodes = create(store, (0..600).map(Value::from))?;
        supply(store, 1)?;
        let first = store.snapshot()?.vectors("v", &nodes[598..])?;
        while supply(store, 5)? > 0 {}
        assert_eq!(store.snapshot()?.vectors("v", &nodes[599..])?, first[1..]);
        assert!(first[0].is_none());
        assert!(score(Similarity::Cosine, first[1].as_ref().unwrap(), &vector(599)) > 0.9999);
    }
    let sizes: Vec<_> =
        files(folder.path()).iter().map(|it| it.metadata().unwrap().len()).collect();
    assert!(sizes.len() < 20 && sizes.iter().all(|size| *size < 80 << 10), "{sizes:?}");
    Ok(())
}

#[test]
fn a_snapshot_never_finds_the_vector_of_other_values() -> Result<()> {
    let store = Store::in_memory()?;
    define(&store, &supplied())?;
    let nodes = create(&store, (0..2).map(Value::from))?;
    supply(&store, 2)?;
    let before = store.snapshot()?;
    store.write(|tx| tx.set_properties(nodes[0].into(), &[(KEY, 7.into())]))?;
    create(&store, [8.into()])?;
    assert_eq!(supply(&store, 9)?, 2);
    assert_eq!(nearest(&before, &vector(7), 9)?, [nodes[1].into()]);
    assert_eq!(nearest(&store.snapshot()?, &vector(7), 1)?, [nodes[0].into()]);
    Ok(())
}

#[test]
fn a_batch_is_refused_or_left_out_if_it_does_not_fit() -> Result<()> {
    let store = Store::in_memory()?;
    define(&store, &supplied())?;
    create(&store, [Value::Null, 1.into()])?;
    let batch = embed(store.waiting_for_vectors("v", 9)?);
    for wrong in [vec![1.0], vec![0.0; DIMENSIONS], vec![f32::NAN; DIMENSIONS]] {
        let outcome = store.add_vectors("v", &[batch[0].clone(), (batch[1].0.clone(), wrong)]);
        assert!(matches!(outcome, Err(Error::Unstorable(_))));
    }
    store.write(|tx| tx.drop_index("v"))?;
    assert!(matches!(store.add_vectors("v", &batch), Err(Error::Schema(_))));
    define(&store, &VectorOptions { model: Some("another".into()), ..supplied() })?;
    assert_eq!((store.add_vectors("v", &batch)?, supply(&store, 9)?), (0, 2));
    store.write(|tx| tx.delete_node(NodeId(0)))?;
    assert_eq!(store.vector_counts("v")?.with_vector, 1);
    Ok(())
}

#[test]
fn few_dimensions_and_extreme_numbers_are_ranked_exactly() -> Result<()> {
    let (store, mut random) = (Store::in_memory()?, Rng::with_seed(5));
    define(&store, &VectorOptions { similarity: Similarity::Euclidean, ..Default::default() })?;
    let mut points: Vec<_> = (0..400).map(|_| vec![5000.0 + random.f64(), random.f64()]).collect();
    points.extend([vec![3e38, -3e38], vec![0.0, 0.0], vec![1e-30, 0.0, 0.0], vec![1.0; 4096]]);
    let nodes = create(&store, points.iter().map(|point| point.iter().copied().collect()))?;
    for (point, node) in points.iter().zip(nodes).skip(390) {
        assert_eq!(nearest(&store.snapshot()?, point, 1)?, [node.into()]);
    }
    Ok(())
}

#[test]
fn a_view_finds_as_many_as_are_asked_for_among_what_it_shows() -> Result<()> {
    let (store, mut view) = (Store::in_memory()?, View::default());
    define(&store, &supplied())?;
    let nodes = create(&store, (0..500).map(Value::from))?;
    supply(&store, 500)?;
    nodes.iter().step_by(20).for_each(|node| view.show_node(*node, Vec::new()));
    let graph = store.snapshot()?;
    let found = nearest(&view.over(&graph), &vector(1), 20)?;
    assert_eq!(found.len(), 20);
    assert!(found.iter().all(|of| matches!(of, Entity::Node(node) if view.shows(*node))));
    let vectors = view.over(&graph).vectors("v", &nodes[..2])?;
    assert!(vectors[0].is_some() && vectors[1].is_none());
    Ok(())
}

/// Returns the start of the row that a vector has in any index.
fn row_of(seed: i64) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let store = Store::open(&folder)?;
    define(&store, &supplied())?;
    create(&store, [seed.into()])?;
    supply(&store, 1)?;
    Ok(fs::read(files(folder.path()).pop().unwrap())?[..32].to_vec())
}

fn holds(folder: &Path, row: &[u8]) -> bool {
    files(folder).iter().any(|file| fs::read(file).unwrap().windows(row.len()).any(|it| it == row))
}

#[test]
fn erasing_removes_a_vector_and_rewrites_only_its_segment() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (store, row) = (Store::open(&folder)?, row_of(7)?);
    define(&store, &supplied())?;
    let nodes = create(&store, (0..1200).map(Value::from))?;
    let late = embed(store.waiting_for_vectors("v", 1200)?);
    store.add_vectors("v", &late)?;
    let before = files(folder.path());
    let killed_writer = before[0].with_file_name("0000000000000000.segment");
    fs::write(killed_writer, &row)?;
    store.write(|tx| tx.delete_node(nodes[7]).map(|_| tx.request_erasure()))?;
    Store::open(&folder)?.finish_erasure()?;
    assert!(!holds(folder.path(), &row) && holds(folder.path(), &row_of(8)?));
    assert_eq!(files(folder.path()).iter().filter(|it| !before.contains(it)).count(), 1);
    assert_eq!(store.add_vectors("v", &late[1190..])?, 9);
    assert!(!holds(folder.path(), &row));
    assert_eq!(store.vector_counts("v")?.with_vector, 1199);
    store.erase(|tx| nodes.iter().try_for_each(|node| tx.delete_node(*node).map(drop)))?;
    assert_eq!(files(folder.path()).len(), 1, "only the manifest is left");
    store.write(|tx| tx.drop_index("v"))?;
    assert!(files(folder.path()).is_empty());
    Ok(())
}

#[test]
fn encrypting_keeps_every_vector_and_shows_none() -> Result<()> {
    let (folder, key, row) = (tempfile::tempdir()?, Key::from_bytes([7; 32]), row_of(7)?);
    let store = Store::open(&folder)?;
    define(&store, &supplied())?;
    let nodes = create(&store, (0..50).map(Value::from))?;
    supply(&store, 45)?;
    assert!(holds(folder.path(), &row));
    drop(store);
    let encrypting = Encryption::Encrypting(key.clone());
    Store::open_with(&folder, Backend::new(folder.path(), move || Ok(encrypting.clone())))?
        .convert()?;
    let store = Store::open_with_key(&folder, &key)?;
    assert_eq!(supply(&store, 50)?, 5);
    assert!(!holds(folder.path(), &row) && !holds(folder.path(), &row_of(0)?));
    assert_eq!(nearest(&store.snapshot()?, &vector(7), 1)?, [nodes[7].into()]);
    Ok(())
}

#[test]
fn after_a_restore_no_node_has_the_vector_of_another() -> Result<()> {
    let (folder, source) = (tempfile::tempdir()?, Store::in_memory()?);
    let (store, other) = (Store::open(&folder)?, Store::open(&folder)?);
    define(&store, &supplied())?;
    let backup = tempfile::tempdir()?;
    store.snapshot()?.copy_to(backup.path())?;
    create(&Store::open(&backup)?, [1.into(), 2.into()])?;
    create(&store, [3.into(), 4.into()])?;
    let batch = embed(store.waiting_for_vectors("v", 2)?);
    store.add_vectors("v", &batch)?;
    assert_eq!(nearest(&other.snapshot()?, &vector(3), 9)?.len(), 2);
    store.restore(&Store::open(&backup)?.snapshot()?)?;
    assert_eq!(other.add_vectors("v", &batch)?, 0);
    assert!(nearest(&other.snapshot()?, &vector(3), 9)?.is_empty());
    assert_eq!(supply(&other, 9)?, 2);

    define(&source, &VectorOptions::default())?;
    let nodes = create(&source, (0..9).map(|seed| vector(seed).into_iter().collect()))?;
    store.restore(&source.snapshot()?)?;
    assert_eq!(files(folder.path()).len(), 2);
    assert_eq!(nearest(&other.snapshot()?, &vector(3), 1)?, [nodes[3].into()]);
    Ok(())
}

#[test]
fn a_property_finds_itself_among_very_many_whose_codes_are_alike() -> Result<()> {
    let (store, mut random) = (Store::in_memory()?, Rng::with_seed(1));
    let similarity = Similarity::Euclidean;
    define(&store, &VectorOptions { similarity, ..Default::default() })?;
    // Two distant clusters leave one bit nothing to tell within either.
    let mut point = |at: usize| -> Vec<f64> {
        (0..128).map(|_| random.f64() + (at % 2) as f64 * 1e3).collect()
    };
    let points: Vec<_> = (0..20_000).map(&mut point).collect();
    let nodes = create(&store, points.iter().map(|it| it.iter().copied().collect()))?;
    for at in (0..points.len()).step_by(1999) {
        assert_eq!(nearest(&store.snapshot()?, &points[at], 1)?, [nodes[at].into()]);
    }
    Ok(())
}
