//! Writes values in PackStream, as Bolt 5 defines them.

use std::hash::Hash;

use boltr::packstream::encode::{
    encode_bool, encode_float, encode_int, encode_null, encode_string, encode_struct_header,
};
use boltr::packstream::marker;
use boltr::types::tag;
use bytes::{BufMut, BytesMut};
use chronicle_lang::{Edge, Map, NodeId, Path, Row, Temporal, Value};
use rustc_hash::FxHashMap;

const SECOND: i64 = 1_000_000_000;
const SECONDS_PER_DAY: i64 = 86_400;

/// Writes a row as a list of its values. It stops early once `out` has more than `limit` bytes.
pub fn row(out: &mut BytesMut, row: &Row, limit: usize) {
    Encoder { out, row: Some(row), limit }.list(row);
}

/// Writes a value that holds no node or relationship.
pub fn plain(out: &mut BytesMut, value: &Value) {
    Encoder { out, row: None, limit: usize::MAX }.value(value);
}

struct Encoder<'e> {
    out: &'e mut BytesMut,
    /// This has the labels and the properties of the nodes and relationships.
    row: Option<&'e Row>,
    limit: usize,
}

impl Encoder<'_> {
    fn value(&mut self, value: &Value) {
        match value {
            _ if self.out.len() > self.limit => {}
            Value::Bool(value) => encode_bool(self.out, *value),
            Value::Int(value) => encode_int(self.out, *value),
            Value::Float(value) => encode_float(self.out, *value),
            Value::Str(text) => encode_string(self.out, text),
            Value::List(items) => self.list(items),
            Value::Map(entries) => self.map(entries),
            Value::Temporal(temporal) => self.temporal(temporal),
            Value::Node(node) => self.node(*node),
            Value::Edge(edge) => self.relationship(*edge),
            Value::Path(path) => self.path(path),
            Value::Point(point) => {
                let coordinates = point.coordinates();
                let tag = if coordinates.len() == 2 { tag::POINT_2D } else { tag::POINT_3D };
                self.structure(tag, 1 + coordinates.len(), &[point.crs().srid()]);
                coordinates.iter().for_each(|it| encode_float(self.out, *it));
            }
            _ => encode_null(self.out),
        }
    }

    /// Writes the size of a list or a map. The markers of its three wide forms are consecutive.
    fn size(&mut self, tiny: u8, wide: u8, size: usize) {
        match size {
            0..16 => self.out.put_u8(tiny | size as u8),
            16..0x100 => self.out.put_slice(&[wide, size as u8]),
            0x100..0x1_0000 => {
                self.out.put_u8(wide + 1);
                self.out.put_u16(size as u16);
            }
            _ => {
                self.out.put_u8(wide + 2);
                self.out.put_u32(size as u32);
            }
        }
    }

    fn each<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.size(marker::TINY_LIST_NIBBLE, marker::LIST_8, items.len());
        for item in items {
            if self.out.len() <= self.limit {
                write(self, item);
            }
        }
    }

    fn list(&mut self, items: &[Value]) {
        self.each(items, Self::value);
    }

    fn map(&mut self, entries: &Map) {
        self.size(marker::TINY_DICT_NIBBLE, marker::DICT_8, entries.len());
        for (key, value) in entries {
            encode_string(self.out, key);
            self.value(value);
        }
    }

    /// Begins a structure of so many fields, and writes the first ones.
    fn structure(&mut self, tag: u8, fields: usize, integers: &[i64]) {
        encode_struct_header(self.out, tag, fields);
        integers.iter().for_each(|it| encode_int(self.out, *it));
    }

    fn temporal(&mut self, temporal: &Temporal) {
        match *temporal {
            Temporal::Date { days } => self.structure(tag::DATE, 1, &[days]),
            Temporal::LocalTime { nanos } => self.structure(tag::LOCAL_TIME, 1, &[nanos]),
            Temporal::Time { nanos, offset } => {
                self.structure(tag::TIME, 2, &[nanos, offset.into()])
            }
            Temporal::LocalDateTime { days, nanos } => {
                let seconds = days * SECONDS_PER_DAY + nanos / SECOND;
                self.structure(tag::LOCAL_DATE_TIME, 2, &[seconds, nanos % SECOND]);
            }
            Temporal::DateTime { days, nanos, offset, ref zone } => {
                let seconds = days * SECONDS_PER_DAY + nanos / SECOND - i64::from(offset);
                let tag = if zone.is_some() { tag::DATE_TIME_ZONE_ID } else { tag::DATE_TIME };
                self.structure(tag, 3, &[seconds, nanos % SECOND]);
                match zone {
                    Some(zone) => encode_string(self.out, zone),
                    None => encode_int(self.out, offset.into()),
                }
            }
            Temporal::Duration(it) => {
                self.structure(
                    tag::DURATION,
                    4,
                    &[it.months, it.days, it.seconds, it.nanos.into()],
                );
            }
        }
    }

    fn properties(&mut self, entity: &Value) {
        self.map(self.row.and_then(|row| row.properties(entity)).unwrap_or(&Map::new()));
    }

    /// Writes what Cypher's `elementId` returns.
    fn element_id(&mut self, kind: char, id: u64) {
        encode_string(self.out, &format!("{kind}:{id}"));
    }

    fn node(&mut self, node: NodeId) {
        let value = Value::Node(node);
        self.structure(tag::NODE, 4, &[node.0 as i64]);
        let labels = self.row.map_or(&[][..], |row| row.labels(&value));
        self.each(labels, |encoder, label| encode_string(encoder.out, label));
        self.properties(&value);
        self.element_id('n', node.0);
    }

    fn relationship(&mut self, edge: Edge) {
        let ids = [edge.id, edge.from.0, edge.to.0].map(|id| id as i64);
        self.structure(tag::RELATIONSHIP, 8, &ids);
        self.relationship_without_ends(edge);
        self.element_id('n', edge.from.0);
        self.element_id('n', edge.to.0);
    }

    fn relationship_without_ends(&mut self, edge: Edge) {
        let value = Value::Edge(edge);
        let kind = self.row.and_then(|row| row.labels(&value).first());
        encode_string(self.out, kind.map_or("", |kind| kind));
        self.properties(&value);
        self.element_id('r', edge.id);
    }

    /// A path lists each of its nodes and relationships once, and then gives two numbers for each
    /// step. The first counts relationships from 1, and is negative for a step against the arrow.
    fn path(&mut self, path: &Path) {
        let (mut nodes, mut edges, mut steps) = (Distinct::new(), Distinct::new(), Vec::new());
        nodes.place(path.start);
        for (edge, from) in path.edges.iter().zip(path.nodes()) {
            let sign = if edge.from == from { 1 } else { -1 };
            steps.extend([sign * (edges.place(*edge) + 1), nodes.place(edge.other(from))]);
        }
        self.structure(tag::PATH, 3, &[]);
        self.each(&nodes.items, |encoder, node| encoder.node(*node));
        self.each(&edges.items, |encoder, edge| {
            encoder.structure(tag::UNBOUND_RELATIONSHIP, 4, &[edge.id as i64]);
            encoder.relationship_without_ends(*edge);
        });
        self.each(&steps, |encoder, number| encode_int(encoder.out, *number));
    }
}

/// Lists items in the order in which they first come.
struct Distinct<T> {
    items: Vec<T>,
    places: FxHashMap<T, i64>,
}

impl<T: Copy + Eq + Hash> Distinct<T> {
    fn new() -> Self {
        Self { items: Vec::new(), places: FxHashMap::default() }
    }

    fn place(&mut self, item: T) -> i64 {
        *self.places.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as i64 - 1
        })
    }
}
