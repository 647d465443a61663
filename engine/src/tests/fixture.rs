//! Opens a store that format 2 wrote, with everything that this format added.

use std::fs;

use crate::text::{Occur, TextQuery};
use crate::vector::{VectorOptions, VectorQuery};
use crate::{
    Constraint, Crs, Edge, Entity, Error, Graph, IndexKind, Name, NodeId, Point, PropertyType,
    Requirement, Result, Scalar, Seek, Store, Value, WriteTx,
};

const FIXTURE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/format-2/graph.redb.zst");
/// `site` is both a label and a type, and the others are keys.
const NAMES: [&str; 6] = ["site", "id", "code", "name", "place", "vector"];
const SITE: Name = Name(0);
const ID: Name = Name(1);
const CODE: Name = Name(2);
const NAME: Name = Name(3);
const PLACE: Name = Name(4);
const VECTOR: Name = Name(5);

/// Returns the properties of the node and of the edge with this id.
fn properties(id: u64) -> Vec<(Name, Value)> {
    let crs = [Crs::Wgs84, Crs::Wgs84_3d, Crs::Cartesian, Crs::Cartesian3d][id as usize % 4];
    let point = Point::new(crs, &[id as f64, -1.5, 20.0][..crs.dimensions()]).unwrap();
    let place = if id < 4 { point.into() } else { Value::from_iter([point; 2]) };
    let (number, vector) = (Value::Int(id as i64), Value::from_iter([1.0, id as f64]));
    let name = format!("site number{id}").into();
    vec![(ID, number.clone()), (CODE, number), (NAME, name), (PLACE, place), (VECTOR, vector)]
}

fn edge(id: u64) -> Edge {
    Edge { id, kind: SITE, from: NodeId(id), to: NodeId((id + 1) % 8) }
}

fn fill(tx: &mut WriteTx) -> Result<()> {
    NAMES.into_iter().for_each(|text| _ = tx.name(text));
    (0..8).try_for_each(|id| tx.create_node(&[SITE], &properties(id)).map(drop))?;
    for Edge { id, kind, from, to } in (0..8).map(edge) {
        tx.create_edge(from, kind, to, &properties(id))?;
    }
    tx.create_index("node places", IndexKind::Range, &[SITE], &[PLACE])?;
    tx.create_index("node codes", IndexKind::Unique, &[SITE], &[CODE])?;
    tx.create_edge_index("edge places", IndexKind::Range, &[SITE], &[PLACE, ID])?;
    tx.create_edge_index("edge codes", IndexKind::Unique, &[SITE], &[CODE])?;
    tx.create_edge_index("edge names", IndexKind::FullText, &[SITE], &[NAME])?;
    let points = vec![PropertyType::One(Scalar::Point), PropertyType::ListOf(Scalar::Point)];
    for (side, on_edges) in [("node", false), ("edge", true)] {
        let options = VectorOptions { dimensions: Some(2), on_edges, ..Default::default() };
        tx.create_vector_index(&format!("{side} vectors"), SITE, &[VECTOR], options)?;
        let types = Requirement::Type(points.clone());
        for (key, requirement) in
            [(ID, Requirement::Key), (NAME, Requirement::Exists), (PLACE, types)]
        {
            let name = format!("{side} {}", NAMES[key.0 as usize]);
            let keys = vec![key];
            tx.create_constraint(Constraint { name, on_edges, label: SITE, keys, requirement })?;
        }
    }
    Ok(())
}

#[test]
#[ignore = "this wrote the fixture, which must not change once it is released"]
fn write_the_fixture() -> Result<()> {
    let folder = tempfile::tempdir()?;
    Store::open(&folder)?.write(fill)?;
    let file = fs::File::open(folder.path().join("graph.redb"))?;
    Ok(zstd::stream::copy_encode(file, fs::File::create_new(FIXTURE)?, 19)?)
}

#[test]
fn a_store_of_format_2_opens_whole() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("graph.redb"), zstd::decode_all(fs::File::open(FIXTURE)?)?)?;
    let store = Store::open(&folder)?;
    store.check()?;
    let graph = store.snapshot()?;
    assert_eq!((graph.catalog().indexes().len(), graph.catalog().constraints().len()), (9, 6));
    for id in 0..8 {
        let (expected, mut edges) = (properties(id), Vec::new());
        let (place, vector) = (&expected[3].1, &[1.0, id as f64]);
        assert_eq!(graph.find(SITE, PLACE, place)?, Some(NodeId(id)));
        let places = graph.catalog().index("edge places").unwrap();
        graph.seek_edges(&mut Seek::equal(places, std::slice::from_ref(place)), 9, &mut edges)?;
        let word = TextQuery::words(Occur::Must, &format!("number{id}"));
        edges.extend(
            graph.search_edges("edge names", &word, 9, &|_| Ok(true))?.iter().map(|it| it.0),
        );
        assert_eq!(edges, [edge(id); 2]);
        let query = VectorQuery::new(vector, 1);
        for (index, of) in [("node vectors", NodeId(id).into()), ("edge vectors", edge(id).into())]
        {
            assert_eq!(graph.properties(of)?, expected);
            assert_eq!(graph.nearest(index, &query)?[0].of, of);
        }
    }
    let breaches = [
        (ID, 1.into()),
        (ID, Value::Null),
        (CODE, 1.into()),
        (NAME, Value::Null),
        (PLACE, 1.into()),
    ];
    for of in [Entity::Node(NodeId(0)), edge(0).into()] {
        for breach in breaches.chunks(1) {
            let outcome = store.write(|tx| tx.set_properties(of, breach));
            assert!(matches!(outcome, Err(Error::Constraint(_))), "{breach:?}");
        }
    }
    Ok(())
}
