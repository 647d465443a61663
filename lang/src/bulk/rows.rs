//! Turns the rows of CSV files into nodes and relationships, without using a store.

use std::collections::hash_map::Entry;

use chronicle_engine::Value;
use csv::StringRecord;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::csv_file::{self, CsvFile};
use super::header::Column;
use crate::Result;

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
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    /// Maps an id space and an id to the number of a node that has been read.
    spaces: FxHashMap<&'a str, FxHashMap<Box<str>, usize>>,
    nodes: usize,
    names: IndexSet<Box<str>, FxBuildHasher>,
    batch: RowBatch,
}

impl<'a> Reader<'a> {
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
        let (keys, mut bytes): (Vec<_>, _) = (file.columns.iter().map(key).collect(), 0);
        file.read(|row| {
            let before = self.batch.properties.len();
            self.add(file, &keys, row)?;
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

    fn intern(&mut self, text: &str) -> NameIndex {
        self.names.get_index_of(text).unwrap_or_else(|| {
            self.batch.names.push(text.into());
            self.names.insert_full(text.into()).0
        })
    }

    fn add(
        &mut self,
        file: &'a CsvFile,
        keys: &[Option<NameIndex>],
        row: &StringRecord,
    ) -> Result<()> {
        let at_row = |why: String| file.error(csv_file::start(row), why);
        let (mut id, mut start, mut kind, mut end) = (None, None, None, None);
        let before = (self.batch.labels.len(), self.batch.properties.len());
        for (index, (column, cell)) in file.columns.iter().zip(row).enumerate() {
            let in_cell =
                |why: String| at_row(format!("column `{}`: {why}", file.titles[index].trim()));
            let word = || {
                Some(cell.trim())
                    .filter(|word| !word.is_empty())
                    .ok_or_else(|| in_cell("it is empty".into()))
            };
            match column {
                Column::Id { space, label, .. } => {
                    let word = word()?;
                    id = Some((space.as_str(), word));
                    self.batch.properties.extend(keys[index].map(|key| (key, word.into())));
                    let label = label.as_ref().map(|label| self.intern(label));
                    self.batch.labels.extend(label);
                }
                Column::Labels => {
                    for label in cell.split(';').map(str::trim).filter(|label| !label.is_empty()) {
                        let label = self.intern(label);
                        self.batch.labels.push(label);
                    }
                }
                Column::Start { space } => {
                    start = Some(self.find(space, word()?).map_err(in_cell)?)
                }
                Column::End { space } => end = Some(self.find(space, word()?).map_err(in_cell)?),
                Column::Type => kind = Some(self.intern(word()?)),
                Column::Property { scalar, list, .. } => {
                    let value =
                        scalar.read(cell, *list, file.comma_separated()).map_err(in_cell)?;
                    self.batch
                        .properties
                        .extend(keys[index].filter(|_| !value.is_null()).map(|key| (key, value)));
                }
                Column::Ignored | Column::Unnamed => {}
            }
        }

        let labels = self.batch.labels.len() - before.0;
        let properties = self.batch.properties.len() - before.1;
        let item = if let Some((space, id)) = id {
            if labels == 0
                && id.eq_ignore_ascii_case("total")
                && file.columns.contains(&Column::Labels)
            {
                return Err(at_row(
                    "this looks like a row of totals; delete it, or give it a label".into(),
                ));
            }
            let Entry::Vacant(free) = self.spaces.entry(space).or_default().entry(id.into()) else {
                return Err(at_row(format!("another node has the id `{id:.80}`")).with_hint(
                    "if ids repeat across files, give each kind an id space, as in `id:ID(people)`",
                ));
            };
            free.insert(self.nodes);
            self.nodes += 1;
            Item::Node(labels)
        } else if let (Some(start), Some(kind), Some(end)) = (start, kind, end) {
            self.batch.labels.truncate(before.0);
            Item::Edge(start, kind, end)
        } else {
            return Err(at_row("this is neither a node nor a relationship".into()));
        };
        self.batch.rows.push(Row { item, properties, at: csv_file::start(row) });
        Ok(())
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
