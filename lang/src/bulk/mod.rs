//! Bulk loading of CSV files with neo4j-admin headers, in one transaction.
//!
//! The cost is one pass over each file, and memory for every node's id. One thread reads the
//! files while the caller's writes the graph.

mod cell;
mod csv_file;
mod header;
mod rows;

use std::path::Path;
use std::sync::mpsc;
use std::thread;

use chronicle_engine::{Name, NodeId, Store, WriteTx};

use crate::{Error, ErrorKind, Result};
use csv_file::Sheet;
use rows::{Item, Parcel, Reader};

/// Reading may be this many parcels ahead of writing, which stops now and then to merge.
const PARCELS_AHEAD: usize = 64;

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
    let bytes_total = sheets.iter().map(|sheet| sheet.bytes).sum();
    let sheets = &sheets;
    store.write(|tx| {
        thread::scope(|scope| {
            let (sender, parcels) = mpsc::sync_channel(PARCELS_AHEAD);
            let read = move || {
                let (mut reader, mut before) = (Reader::default(), 0);
                for sheet in sheets {
                    let unheard = |_| Error::new(ErrorKind::Cancelled, "the load has ended");
                    reader.read(sheet, |parcel| {
                        sender.send((sheet, before, parcel)).map_err(unheard)
                    })?;
                    before += sheet.bytes;
                }
                Ok::<_, Error>(())
            };
            let reading = thread::Builder::new().spawn_scoped(scope, read);
            let reading = reading.map_err(chronicle_engine::Error::from)?;
            let progress = Progress { bytes_total, ..Progress::default() };
            let mut writer = Writer { tx, names: Vec::new(), nodes: Vec::new(), progress };
            for (sheet, before, parcel) in parcels {
                let at = parcel.rows.last().map_or(sheet.bytes, |row| row.at.min(sheet.bytes));
                writer.write(sheet, parcel)?;
                writer.progress.bytes_read = before + at;
                report(writer.progress);
            }
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            writer.progress.bytes_read = bytes_total;
            report(writer.progress);
            Ok(writer.progress)
        })
    })
}

struct Writer<'a> {
    tx: &'a mut WriteTx,
    /// In the order in which the reader met them.
    names: Vec<Name>,
    nodes: Vec<NodeId>,
    progress: Progress,
}

impl Writer<'_> {
    fn write(&mut self, sheet: &Sheet, parcel: Parcel) -> Result<()> {
        self.names.extend(parcel.words.iter().map(|word| self.tx.name(word)));
        let labels: Vec<Name> = parcel.labels.iter().map(|word| self.names[*word]).collect();
        let properties = parcel.properties.into_iter().map(|(key, value)| (self.names[key], value));
        let properties: Vec<_> = properties.collect();
        let (mut labels, mut properties) = (&labels[..], &properties[..]);
        for row in parcel.rows {
            let properties = properties.split_off(..row.properties).unwrap_or_default();
            let written = match row.item {
                Item::Node(count) => {
                    self.progress.nodes += 1;
                    let labels = labels.split_off(..count).unwrap_or_default();
                    self.tx.create_node(labels, properties).map(|node| self.nodes.push(node))
                }
                Item::Edge(start, kind, end) => {
                    self.progress.relationships += 1;
                    let (start, end) = (self.nodes[start], self.nodes[end]);
                    self.tx.create_edge(start, self.names[kind], end, properties).map(drop)
                }
            };
            written.map_err(|error| {
                let error = Error::from(error);
                Error::new(error.kind(), sheet.error(row.at, &error).to_string())
            })?;
        }
        Ok(())
    }
}
