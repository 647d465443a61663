//! Bulk loading of CSV files with neo4j-admin headers, in one transaction.
//!
//! The cost is one pass over each file, and memory for every node's id.

mod cell;
mod header;
mod sheet;

use std::collections::hash_map::Entry;
use std::path::Path;

use chronicle_engine::{Name, NodeId, Store, Value, WriteTx};
use csv::StringRecord;
use rustc_hash::FxHashMap;

use crate::{Error, Result};
use header::Column;
use sheet::Sheet;

/// Rows between two reports of progress.
const REPORT_EVERY: u64 = 4096;

/// How far a load has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub nodes: u64,
    pub relationships: u64,
    pub bytes_read: u64,
    pub bytes_total: u64,
}

/// Adds the nodes and relationships in `files`, given in any order: all of them, or after an
/// error none. Relationships name their ends by the ids in the node files of the same call.
pub fn load(
    store: &Store,
    files: &[impl AsRef<Path>],
    mut report: impl FnMut(Progress),
) -> Result<Progress> {
    let mut sheets: Vec<Sheet> =
        files.iter().map(|file| Sheet::open(file.as_ref())).collect::<Result<_>>()?;
    sheets.sort_by_key(|sheet| !sheet.holds_nodes());
    let mut progress = Progress {
        bytes_total: sheets.iter().map(|sheet| sheet.bytes).sum(),
        ..Progress::default()
    };
    store.write(|tx| {
        let mut loader =
            Loader { tx, spaces: FxHashMap::default(), labels: Vec::new(), properties: Vec::new() };
        for sheet in &sheets {
            let (keys, before) = (loader.keys(sheet), progress.bytes_read);
            let holds_nodes = sheet.holds_nodes();
            sheet.read(|row| {
                loader.add(sheet, &keys, row)?;
                *(if holds_nodes { &mut progress.nodes } else { &mut progress.relationships }) += 1;
                if (progress.nodes + progress.relationships).is_multiple_of(REPORT_EVERY) {
                    progress.bytes_read = before + sheet::start(row).min(sheet.bytes);
                    report(progress);
                }
                Ok(())
            })?;
            progress.bytes_read = before + sheet.bytes;
            report(progress);
        }
        Ok(progress)
    })
}

struct Loader<'a> {
    tx: &'a mut WriteTx,
    /// The nodes loaded so far, by id space and id.
    spaces: FxHashMap<&'a str, FxHashMap<Box<str>, NodeId>>,
    // Reused from row to row.
    labels: Vec<Name>,
    properties: Vec<(Name, Value)>,
}

impl<'a> Loader<'a> {
    /// The property key of each column that has one.
    fn keys(&mut self, sheet: &Sheet) -> Vec<Option<Name>> {
        let key = |column: &Column| match column {
            Column::Id { key, .. } | Column::Property { key, .. } if !key.is_empty() => {
                Some(self.tx.name(key))
            }
            _ => None,
        };
        sheet.columns.iter().map(key).collect()
    }

    fn add(&mut self, sheet: &'a Sheet, keys: &[Option<Name>], row: &StringRecord) -> Result<()> {
        let at_row = |why: String| sheet.error(sheet::start(row), why);
        let (mut id, mut start, mut kind, mut end) = (None, None, None, None);
        self.labels.clear();
        self.properties.clear();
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
                    self.properties.extend(keys[index].map(|key| (key, word.into())));
                    self.labels.extend(label.as_ref().map(|label| self.tx.name(label)));
                }
                Column::Labels => {
                    let labels = cell.split(';').map(str::trim).filter(|label| !label.is_empty());
                    self.labels.extend(labels.map(|label| self.tx.name(label)));
                }
                Column::Start { space } => {
                    start = Some(self.find(space, word()?).map_err(in_cell)?)
                }
                Column::End { space } => end = Some(self.find(space, word()?).map_err(in_cell)?),
                Column::Type => kind = Some(self.tx.name(word()?)),
                Column::Property { scalar, list, .. } => {
                    let value =
                        scalar.read(cell, *list, sheet.comma_separated()).map_err(in_cell)?;
                    self.properties
                        .extend(keys[index].filter(|_| !value.is_null()).map(|key| (key, value)));
                }
                Column::Ignored | Column::Unnamed => {}
            }
        }

        let refused = |error: chronicle_engine::Error| {
            let error = Error::from(error);
            Error::new(error.kind(), at_row(error.to_string()).to_string())
        };
        if let Some((space, id)) = id {
            if self.labels.is_empty()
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
            free.insert(self.tx.create_node(&self.labels, &self.properties).map_err(refused)?);
        } else if let (Some(start), Some(kind), Some(end)) = (start, kind, end) {
            self.tx.create_edge(start, kind, end, &self.properties).map_err(refused)?;
        }
        Ok(())
    }

    fn find(&self, space: &str, id: &str) -> Result<NodeId, String> {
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
