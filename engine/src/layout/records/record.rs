//! A record: the labels and properties of one node or edge, copied out of their columns so that
//! they can be changed.

use crate::layout::codec::{Cell, Stored};
use crate::storage::bytes::{Reader, put_uint};
use crate::{Name, Result};

impl Stored {
    /// Encodes a node's labels. A single label, which is the usual case, becomes an integer, so
    /// that a column of equal labels takes no space.
    pub fn labels(labels: &[Name]) -> Self {
        if let [only] = labels {
            return Self::Int(only.0.into());
        }
        let mut bytes = vec![crate::layout::codec::LABELS];
        labels.iter().for_each(|label| put_uint(&mut bytes, label.0.into()));
        Self::Other(bytes.into())
    }
}

/// Visits the labels in a cell that [`Stored::labels`] made.
#[inline]
pub(crate) fn read_labels(cell: Option<Cell>, mut visit: impl FnMut(Name)) -> Result<()> {
    match cell {
        Some(Cell::Int(only)) => visit(Name(only as u32)),
        Some(Cell::Other([_, labels @ ..])) => {
            let mut reader = Reader(labels);
            while !reader.is_empty() {
                visit(Name(reader.uint()? as u32));
            }
        }
        _ => {}
    }
    Ok(())
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Record {
    pub labels: Vec<Name>,
    /// The properties are sorted by key.
    pub properties: Vec<(Name, Stored)>,
}

impl Record {
    pub fn get(&self, key: Name) -> Option<Cell<'_>> {
        let at = self.properties.binary_search_by_key(&key, |(name, _)| *name).ok()?;
        Some(self.properties[at].1.cell())
    }

    /// Sets or removes a property, and returns its previous value.
    pub fn replace(&mut self, key: Name, value: Option<Stored>) -> Option<Stored> {
        match (self.properties.binary_search_by_key(&key, |(name, _)| *name), value) {
            (Ok(at), Some(value)) => Some(std::mem::replace(&mut self.properties[at].1, value)),
            (Ok(at), None) => Some(self.properties.remove(at).1),
            (Err(at), Some(value)) => {
                self.properties.insert(at, (key, value));
                None
            }
            (Err(_), None) => None,
        }
    }
}
