//! Turning the rows of CSV files into nodes and relationships, without a store.

use std::collections::hash_map::Entry;

use chronicle_engine::Value;
use csv::StringRecord;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::csv_file::{self, Sheet};
use super::header::Column;
use crate::Result;

/// A parcel goes on once it has this many rows, or they take about this much memory.
const PARCEL_ROWS: usize = 4096;
const PARCEL_BYTES: usize = 1 << 20;

/// A label, type or key, by the order in which they were met.
pub(super) type Word = usize;

pub(super) enum Item {
    /// It takes this many of the parcel's labels.
    Node(usize),
    /// The ends are nodes by the order in which they were met.
    Edge(usize, Word, usize),
}

pub(super) struct Row {
    pub item: Item,
    /// It takes this many of the parcel's properties.
    pub properties: usize,
    /// Where it starts in its file.
    pub at: u64,
}

/// Some rows of one file.
#[derive(Default)]
pub(super) struct Parcel {
    /// The words that no earlier parcel had.
    pub words: Vec<Box<str>>,
    pub rows: Vec<Row>,
    pub labels: Vec<Word>,
    pub properties: Vec<(Word, Value)>,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    /// The nodes met so far, by id space and id.
    spaces: FxHashMap<&'a str, FxHashMap<Box<str>, usize>>,
    nodes: usize,
    words: IndexSet<Box<str>, FxBuildHasher>,
    parcel: Parcel,
}

impl<'a> Reader<'a> {
    pub fn read(
        &mut self,
        sheet: &'a Sheet,
        mut send: impl FnMut(Parcel) -> Result<()>,
    ) -> Result<()> {
        let key = |column: &Column| match column {
            Column::Id { key, .. } | Column::Property { key, .. } if !key.is_empty() => {
                Some(self.word(key))
            }
            _ => None,
        };
        let (keys, mut bytes): (Vec<_>, _) = (sheet.columns.iter().map(key).collect(), 0);
        sheet.read(|row| {
            let before = self.parcel.properties.len();
            self.add(sheet, &keys, row)?;
            let lists =
                self.parcel.properties[before..].iter().filter_map(|(_, value)| value.as_list());
            let values = row.len() + lists.map(<[Value]>::len).sum::<usize>();
            bytes += row.as_slice().len() + values * size_of::<(Word, Value)>();
            if self.parcel.rows.len() < PARCEL_ROWS && bytes < PARCEL_BYTES {
                return Ok(());
            }
            bytes = 0;
            send(std::mem::take(&mut self.parcel))
        })?;
        send(std::mem::take(&mut self.parcel))
    }

    fn word(&mut self, text: &str) -> Word {
        self.words.get_index_of(text).unwrap_or_else(|| {
            self.parcel.words.push(text.into());
            self.words.insert_full(text.into()).0
        })
    }

    fn add(&mut self, sheet: &'a Sheet, keys: &[Option<Word>], row: &StringRecord) -> Result<()> {
        let at_row = |why: String| sheet.error(csv_file::start(row), why);
        let (mut id, mut start, mut kind, mut end) = (None, None, None, None);
        let before = (self.parcel.labels.len(), self.parcel.properties.len());
        for (index, (column, cell)) in sheet.columns.iter().zip(row).enumerate() {
            let in_cell =
                |why: String| at_row(format!("column `{}`: {why}", sheet.titles[index].trim()));
            let word = || {
                Some(cell.trim())
                    .filter(|word| !word.is_empty())
                    .ok_or_else(|| in_cell("it is empty".into()))
            };
            match column {
                Column::Id { space, label, .. } => {
                    let word = word()?;
                    id = Some((space.as_str(), word));
                    self.parcel.properties.extend(keys[index].map(|key| (key, word.into())));
                    let label = label.as_ref().map(|label| self.word(label));
                    self.parcel.labels.extend(label);
                }
                Column::Labels => {
                    for label in cell.split(';').map(str::trim).filter(|label| !label.is_empty()) {
                        let label = self.word(label);
                        self.parcel.labels.push(label);
                    }
                }
                Column::Start { space } => {
                    start = Some(self.find(space, word()?).map_err(in_cell)?)
                }
                Column::End { space } => end = Some(self.find(space, word()?).map_err(in_cell)?),
                Column::Type => kind = Some(self.word(word()?)),
                Column::Property { scalar, list, .. } => {
                    let value =
                        scalar.read(cell, *list, sheet.comma_separated()).map_err(in_cell)?;
                    self.parcel
                        .properties
                        .extend(keys[index].filter(|_| !value.is_null()).map(|key| (key, value)));
                }
                Column::Ignored | Column::Unnamed => {}
            }
        }

        let labels = self.parcel.labels.len() - before.0;
        let properties = self.parcel.properties.len() - before.1;
        let item = if let Some((space, id)) = id {
            if labels == 0
                && id.eq_ignore_ascii_case("total")
                && sheet.columns.contains(&Column::Labels)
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
            self.parcel.labels.truncate(before.0);
            Item::Edge(start, kind, end)
        } else {
            return Err(at_row("this is neither a node nor a relationship".into()));
        };
        self.parcel.rows.push(Row { item, properties, at: csv_file::start(row) });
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
