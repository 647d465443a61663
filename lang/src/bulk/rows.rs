//! Turns the rows of CSV files into nodes and relationships, without using a store.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use chronicle_engine::Value;
use csv::StringRecord;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unicode_normalization::UnicodeNormalization;

use super::Settings;
use super::cell::Scalar;
use super::csv_file::CsvFile;
use super::header::Column;
use crate::Result;
use crate::rows::csv::Record;

/// A batch is sent once it has this many rows or uses about `BATCH_BYTES` of memory.
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 1 << 20;

/// Identifies a label, type or key by the order in which the reader first saw it.
pub(super) type NameIndex = usize;

pub(super) enum Item {
    /// A node that owns this many of the batch's next labels.
    Node(usize),
    /// A relationship with its start, type and end. Nodes are numbered in the order they were read.
    Edge(usize, NameIndex, usize),
}

pub(super) struct Row {
    pub item: Item,
    /// The row owns this many of the batch's next properties.
    pub properties: usize,
    /// The byte offset at which the row starts in its file.
    pub at: u64,
}

/// Holds consecutive rows of one file.
#[derive(Default)]
pub(super) struct RowBatch {
    /// The labels, types and keys that first appear in this batch.
    pub names: Vec<Box<str>>,
    pub rows: Vec<Row>,
    pub labels: Vec<NameIndex>,
    pub properties: Vec<(NameIndex, Value)>,
    pub skipped_nodes: u64,
    pub skipped_relationships: u64,
}

pub(super) struct Reader<'a> {
    settings: &'a Settings,
    /// Maps an id space and an id to the number of a node that has been read.
    spaces: FxHashMap<&'a str, FxHashMap<Box<str>, usize>>,
    nodes: usize,
    names: IndexSet<Box<str>, FxBuildHasher>,
    batch: RowBatch,
}

impl<'a> Reader<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let (spaces, names, batch) = Default::default();
        Self { settings, spaces, nodes: 0, names, batch }
    }

    pub fn read(
        &mut self,
        file: &'a CsvFile,
        mut send: impl FnMut(RowBatch) -> Result<()>,
    ) -> Result<()> {
        let key = |column: &Column| match column {
            Column::Id { key, .. } | Column::Property { key, .. } if !key.is_empty() => {
                Some(self.intern(key))
            }
            _ => None,
        };
        let (keys, mut bytes): (Vec<_>, _) = (file.header.columns.iter().map(key).collect(), 0);
        let names: Vec<_> = file.header.names.iter().map(|name| self.intern(name)).collect();
        file.read(self.settings, |record, row| {
            let before = self.batch.properties.len();
            self.add(file, &keys, &names, record, row)?;
            let lists =
                self.batch.properties[before..].iter().filter_map(|(_, value)| value.as_list());
            let values = row.len() + lists.map(<[Value]>::len).sum::<usize>();
            bytes += row.as_slice().len() + values * size_of::<(NameIndex, Value)>();
            if self.batch.rows.len() < BATCH_ROWS && bytes < BATCH_BYTES {
                return Ok(());
            }
            bytes = 0;
            send(std::mem::take(&mut self.batch))
        })?;
        send(std::mem::take(&mut self.batch))
    }

    /// An accent may be written as part of its letter or after it. Both give the same name.
    fn intern(&mut self, text: &str) -> NameIndex {
        let text = if text.is_ascii() { Cow::from(text) } else { text.nfc().collect() };
        self.names.get_index_of(&*text).unwrap_or_else(|| {
            self.batch.names.push((*text).into());
            self.names.insert_full(text.into()).0
        })
    }

    /// Adds a row to the batch. `names` are the labels or the type that the whole file has.
    fn add(
        &mut self,
        file: &'a CsvFile,
        keys: &[Option<NameIndex>],
        names: &[NameIndex],
        record: &Record,
        row: &StringRecord,
    ) -> Result<()> {
        let (settings, header) = (self.settings, &*file.header);
        let at_row = |why: String| file.error(record.at, why);
        let (mut id, mut start, mut kind, mut end) = (None, None, names.first().copied(), None);
        let before = (self.batch.labels.len(), self.batch.properties.len());
        let quoted = if settings.ignore_empty_strings { Vec::new() } else { record.quoted_cells() };
        for (index, (column, cell)) in header.columns.iter().zip(row).enumerate() {
            let in_cell =
                |why: String| at_row(format!("column `{}`: {why}", header.titles[index].trim()));
            match column {
                Column::Id { space, label, .. } => {
                    let (text, number) = self.id(cell).map_err(in_cell)?;
                    let value = || number.map_or_else(|| Value::from(&*text), Value::Int);
                    self.batch.properties.extend(keys[index].map(|key| (key, value())));
                    id = Some((space.as_str(), text));
                    let label = label.as_ref().map(|label| self.intern(label));
                    self.batch.labels.extend(label);
                }
                Column::Labels => {
                    let labels = cell.split(settings.array_delimiter).map(str::trim);
                    for label in labels.filter(|label| !label.is_empty()) {
                        let label = self.intern(label);
                        self.batch.labels.push(label);
                    }
                }
                Column::Start { space } | Column::End { space } => {
                    let node = match self.id(cell).and_then(|(id, _)| self.find(space, &id)) {
                        Ok(node) => Some(node),
                        Err(_) if settings.skip_bad_relationships => None,
                        Err(why) => return Err(in_cell(why)),
                    };
                    *if matches!(column, Column::Start { .. }) { &mut start } else { &mut end } =
                        node;
                }
                Column::Type if !cell.trim().is_empty() => kind = Some(self.intern(cell.trim())),
                Column::Type if kind.is_none() => return Err(in_cell("it is empty".into())),
                Column::Property { scalar: Scalar::String, list: false, .. }
                    if cell.is_empty() && quoted.get(index) == Some(&true) =>
                {
                    self.batch.properties.extend(keys[index].map(|key| (key, "".into())));
                }
                Column::Property { scalar, list, .. } => {
                    let cell = if settings.trim_strings { cell.trim() } else { cell };
                    let list = list.then_some(settings.array_delimiter);
                    let value =
                        scalar.read(cell, list, header.comma_separated()).map_err(in_cell)?;
                    self.batch
                        .properties
                        .extend(keys[index].filter(|_| !value.is_null()).map(|key| (key, value)));
                }
                Column::Type | Column::Ignored | Column::Unnamed => {}
            }
        }

        let item = if header.holds_nodes {
            self.batch.labels.extend(names);
            let labels = self.batch.labels.len() - before.0;
            let is_new = match id {
                Some((_, id))
                    if labels == 0
                        && id.eq_ignore_ascii_case("total")
                        && header.columns.contains(&Column::Labels) =>
                {
                    let why = "this looks like a row of totals; delete it, or give it a label";
                    return Err(at_row(why.into()));
                }
                Some((space, id)) => self.claim(space, &id).map_err(|why| {
                    at_row(why).with_hint(
                        "if ids repeat across files, give each kind an id space, as in `id:ID(people)`",
                    )
                })?,
                None => true,
            };
            self.nodes += usize::from(is_new);
            self.batch.skipped_nodes += u64::from(!is_new);
            is_new.then_some(Item::Node(labels))
        } else {
            let edge = start.zip(kind).zip(end);
            self.batch.skipped_relationships += u64::from(edge.is_none());
            edge.map(|((start, kind), end)| Item::Edge(start, kind, end))
        };
        let properties = self.batch.properties.len() - before.1;
        match item {
            Some(item) => self.batch.rows.push(Row { item, properties, at: record.at }),
            None => {
                self.batch.labels.truncate(before.0);
                self.batch.properties.truncate(before.1);
            }
        }
        Ok(())
    }

    /// Returns the text by which an id is looked up, and its value if ids are integers.
    fn id<'c>(&self, cell: &'c str) -> Result<(Cow<'c, str>, Option<i64>), String> {
        match cell.trim() {
            "" => Err("it is empty".into()),
            text if self.settings.integer_ids => {
                let number: i64 = text.parse().map_err(|_| {
                    format!("`{text:.80}` is not a 64-bit integer, as the type of the ids requires")
                })?;
                let is_plain = !text.starts_with(['0', '+', '-']);
                Ok((if is_plain { text.into() } else { number.to_string().into() }, Some(number)))
            }
            text => Ok((text.into(), None)),
        }
    }

    /// Gives an id to the next node. Returns false if that node is a duplicate to be skipped.
    fn claim(&mut self, space: &'a str, id: &str) -> Result<bool, String> {
        match self.spaces.entry(space).or_default().entry(id.into()) {
            Entry::Vacant(free) => {
                free.insert(self.nodes);
                Ok(true)
            }
            Entry::Occupied(_) if self.settings.skip_duplicate_nodes => Ok(false),
            Entry::Occupied(_) => Err(format!("another node has the id `{id:.80}`")),
        }
    }

    fn find(&self, space: &str, id: &str) -> Result<usize, String> {
        let node = self.spaces.get(space).and_then(|ids| ids.get(id));
        node.copied().ok_or_else(|| {
            match self.spaces.iter().find(|(_, ids)| ids.contains_key(id)) {
                Some((other, _)) => {
                    format!("`{id:.80}` is in the id space ({other}), not ({space})")
                }
                None => format!("no node in these files has the id `{id:.80}`"),
            }
        })
    }
}
