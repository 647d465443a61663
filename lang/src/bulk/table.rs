//! Loads a table that is already in memory, such as a data frame.

use std::collections::hash_map::Entry;

use chronicle_engine::{Graph, Index, Name, NodeId, Seek, Value, WriteTx};
use rustc_hash::FxHashMap;

use crate::budget::Budget;
use crate::{Error, ErrorKind, Result, Rows, Stats};

/// Writing one row counts as this many units of work.
const ROW_WORK: usize = 8;
/// One seek in an index costs about as much as scanning this many nodes.
const NODES_PER_SEEK: u64 = 8;
const NODES_PER_SCAN: usize = 4096;

/// Rows that become nodes or relationships. A column becomes a property of the same name, unless it
/// names an end of the relationships.
#[doc(hidden)]
pub struct Table {
    pub columns: Vec<(String, Vec<Value>)>,
    pub rows: usize,
    pub target: Target,
}

#[doc(hidden)]
pub enum Target {
    /// Nodes with these labels.
    Nodes(Vec<String>),
    /// Relationships of this type, with their start and their end.
    Relationships(String, [End; 2]),
}

/// Says that a row's end is the node with `label` whose property `key` equals the cell in `column`.
#[doc(hidden)]
pub struct End {
    pub column: String,
    pub label: String,
    pub key: String,
}

impl Table {
    /// Writes every row. After an error, the caller must roll the transaction back.
    pub(crate) fn write(&self, tx: &mut WriteTx, budget: &Budget) -> Result<Stats> {
        let (names, ends) = match &self.target {
            Target::Nodes(labels) => (&labels[..], &[][..]),
            Target::Relationships(kind, ends) => (std::slice::from_ref(kind), &ends[..]),
        };
        if names.iter().any(String::is_empty) {
            return Err(invalid("a label or a type cannot be empty".into()));
        }
        let mut names: Vec<Name> = names.iter().map(|name| tx.name(name)).collect();
        names.sort_unstable();
        names.dedup();
        let mut columns: Vec<(Name, &str, &[Value])> = Vec::new();
        let mut titles = FxHashMap::default();
        for (title, cells) in &self.columns {
            let key = tx.name(title);
            if titles.insert(key, title).is_some() {
                return Err(invalid(format!("two columns are named `{title}`")));
            } else if ends.iter().all(|end| end.column != *title) {
                columns.push((key, title, cells));
            }
        }
        let finder = |end| Finder::new(self, end, tx, budget);
        let mut finders = ends.iter().map(finder).collect::<Result<Vec<_>>>()?;

        let (mut stats, mut properties) = (Stats::default(), Vec::new());
        for row in 0..self.rows {
            budget.tick(ROW_WORK + columns.len())?;
            let cells = columns.iter().filter(|(.., cells)| !cells[row].is_null());
            properties.clear();
            properties.extend(cells.clone().map(|(key, _, cells)| (*key, cells[row].clone())));
            let written = if let [start, end] = &mut finders[..] {
                let (start, end) = (start.find(tx, row)?, end.find(tx, row)?);
                stats.relationships_created += 1;
                tx.create_edge(start, names[0], end, &properties).map(drop)
            } else {
                stats.nodes_created += 1;
                stats.labels_added += names.len() as u64;
                tx.create_node(&names, &properties).map(drop)
            };
            stats.properties_set += properties.len() as u64;
            if let Err(error) = written.and_then(|()| tx.verify_constraints()) {
                let error = Error::from(error);
                // The store does not say which value it cannot hold, so each is tried alone.
                let mut suspects = cells.filter(|_| error.kind() == ErrorKind::TypeError);
                let culprit = suspects.find(|(key, _, cells)| {
                    tx.create_node(&[], &[(*key, cells[row].clone())]).is_err()
                });
                return Err(at(row, culprit.map(|(_, title, _)| *title), &error));
            }
        }
        Ok(stats)
    }
}

/// Finds the nodes at one end of the relationships.
struct Finder<'t> {
    end: &'t End,
    cells: &'t [Value],
    /// Unless an index is used, `known` holds every node from the start.
    index: Option<Index>,
    /// A value that several nodes have leads to `None`.
    known: FxHashMap<Value, Option<NodeId>>,
}

impl<'t> Finder<'t> {
    fn new(table: &'t Table, end: &'t End, tx: &WriteTx, budget: &Budget) -> Result<Self> {
        let Some((_, cells)) = table.columns.iter().find(|(title, _)| *title == end.column) else {
            let titles = table.columns.iter().map(|(title, _)| title.as_str());
            let error = invalid(format!("there is no column `{}`", end.column));
            return Err(error.suggesting(&end.column, titles));
        };
        let mut finder = Self { end, cells, index: None, known: FxHashMap::default() };
        let catalog = tx.catalog();
        let Some((label, key)) = catalog.find(&end.label).zip(catalog.find(&end.key)) else {
            return Ok(finder);
        };
        let is_few =
            (table.rows as u64).saturating_mul(NODES_PER_SEEK) < tx.node_count(Some(label))?;
        finder.index = catalog.index_on(label, key).filter(|_| is_few).cloned();
        let (mut nodes, mut from) = (Vec::new(), finder.index.is_none().then_some(NodeId(0)));
        while let Some(first) = from {
            tx.scan(Some(label), first, NODES_PER_SCAN, &mut nodes)?;
            budget.tick(nodes.len())?;
            from = nodes.last().map(|last| NodeId(last.0 + 1));
            for node in nodes.drain(..) {
                finder.add(tx.property(node.into(), key)?, node);
            }
        }
        Ok(finder)
    }

    fn add(&mut self, value: Value, node: NodeId) {
        match self.known.entry(value) {
            Entry::Vacant(entry) => _ = entry.insert(Some(node)),
            Entry::Occupied(mut entry) => _ = entry.insert(None),
        }
    }

    fn find(&mut self, tx: &WriteTx, row: usize) -> Result<NodeId> {
        let (End { column, label, key }, value) = (self.end, &self.cells[row]);
        let refuse = |kind, why| Err(at(row, Some(column), &Error::new(kind, why)));
        if value.is_null() {
            return refuse(ErrorKind::ArgumentError, "it is null, so it names no node".into());
        }
        if let Some(index) = self.index.as_ref().filter(|_| !self.known.contains_key(value)) {
            let mut nodes = Vec::new();
            tx.seek(&mut Seek::equal(index, std::slice::from_ref(value)), 2, &mut nodes)?;
            nodes.into_iter().for_each(|node| self.add(value.clone(), node));
        }
        let (kind, count) = match self.known.get(value) {
            Some(Some(node)) => return Ok(*node),
            Some(None) => (ErrorKind::ArgumentError, "more than one"),
            None => (ErrorKind::EntityNotFound, "no"),
        };
        let value = Rows::default().json(value).to_string();
        refuse(kind, format!("{count} `{label}` node has the `{key}` {value:.80}"))
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::ArgumentError, message)
}

/// Says where an error arose. Rows count from zero.
fn at(row: usize, column: Option<&str>, error: &Error) -> Error {
    let column = column.map_or(String::new(), |title| format!(", column `{title}`"));
    Error::new(error.kind(), format!("row {row}{column}: {error}"))
}
