//! Loads CSV files with plain or neo4j-admin headers, in one transaction.
//!
//! A load makes one pass over each file, and keeps the id of every node in memory. One thread reads
//! the files while the calling thread writes the graph. `table` loads rows that are already in
//! memory instead.
//!
//! May use: `rows`, `temporal`, `budget`, `error`.

mod cell;
mod csv_file;
mod header;
mod input;
mod rows;
mod table;

use std::path::Path;
use std::sync::mpsc;
use std::thread;

use chronicle_engine::{Name, NodeId, Store, WriteTx};

use crate::{Error, ErrorKind, Result};
use csv_file::CsvFile;
#[doc(hidden)]
pub use input::{Content, Group, Settings};
use rows::{Item, Reader, RowBatch};
#[doc(hidden)]
pub use table::{End, Table, Target};

/// The reader may be this many batches ahead of the writer, which pauses now and then while the
/// store merges its writes.
const BATCHES_AHEAD: usize = 64;

/// Reports how much of a load is done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub nodes: u64,
    pub relationships: u64,
    pub bytes_read: u64,
    pub bytes_total: u64,
    #[doc(hidden)]
    pub skipped_nodes: u64,
    #[doc(hidden)]
    pub skipped_relationships: u64,
}

/// Adds the nodes and relationships in `files` to the store, and returns the final counts. If there
/// is an error, nothing is added.
///
/// The files may be in any order. A relationship names its ends by their ids in the node files of
/// the same call. `report` is called after each batch of rows and once at the end.
///
/// A file whose header has no id column holds nodes. Unless it has a `:LABEL` column, their label
/// is the file's name without its ending.
pub fn load(
    store: &Store,
    files: &[impl AsRef<Path>],
    report: impl FnMut(Progress),
) -> Result<Progress> {
    let group = |file: &Path| Group { content: Content::Either, files: vec![file.into()] };
    let groups: Vec<_> = files.iter().map(|file| group(file.as_ref())).collect();
    load_with(store, &groups, &Settings::default(), report)
}

/// Works like [`load`], with all that the flags of `chronicle import --db` can say.
#[doc(hidden)]
pub fn load_with(
    store: &Store,
    groups: &[Group],
    settings: &Settings,
    mut report: impl FnMut(Progress),
) -> Result<Progress> {
    let mut csv_files = csv_file::open(groups, settings)?;
    csv_files.sort_by_key(|file| !file.header.holds_nodes);
    let bytes_total = csv_files.iter().map(|file| file.bytes).sum();
    let csv_files = &csv_files;
    store.write(|tx| {
        thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
            let read = move || {
                let (mut reader, mut before) = (Reader::new(settings), 0);
                for file in csv_files {
                    let ended = |_| Error::new(ErrorKind::Cancelled, "the load has ended");
                    reader.read(file, |batch| sender.send((file, before, batch)).map_err(ended))?;
                    before += file.bytes;
                }
                Ok::<_, Error>(())
            };
            let reading = thread::Builder::new().spawn_scoped(scope, read);
            let reading = reading.map_err(chronicle_engine::Error::from)?;
            let progress = Progress { bytes_total, ..Progress::default() };
            let mut writer = Writer { tx, names: Vec::new(), nodes: Vec::new(), progress };
            for (file, before, batch) in batches {
                let at = batch.rows.last().map_or(file.bytes, |row| row.at.min(file.bytes));
                writer.write(file, batch)?;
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
    /// The labels, types and keys, in the order in which the reader first saw them.
    names: Vec<Name>,
    nodes: Vec<NodeId>,
    progress: Progress,
}

impl Writer<'_> {
    fn write(&mut self, file: &CsvFile, batch: RowBatch) -> Result<()> {
        self.names.extend(batch.names.iter().map(|name| self.tx.name(name)));
        self.progress.skipped_nodes += batch.skipped_nodes;
        self.progress.skipped_relationships += batch.skipped_relationships;
        let labels: Vec<Name> = batch.labels.iter().map(|name| self.names[*name]).collect();
        let properties = batch.properties.into_iter().map(|(key, value)| (self.names[key], value));
        let properties: Vec<_> = properties.collect();
        let (mut labels, mut properties) = (&labels[..], &properties[..]);
        for row in batch.rows {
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
            written.and_then(|()| self.tx.verify_constraints()).map_err(|error| {
                let error = Error::from(error);
                Error::new(error.kind(), file.error(row.at, &error).to_string())
            })?;
        }
        Ok(())
    }
}
