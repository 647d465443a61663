//! A record: the labels and properties of one node or edge, copied out of their columns so that
//! they can be changed.

use crate::storage::bytes::{Reader, put_uint};
use crate::{Name, Result};

/// A value in the form in which a record holds it. `B` is the type of its encoded bytes, which may
/// be owned or borrowed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stored<B = Box<[u8]>> {
    Int(i64),
    /// A float is held as its bits, so that `0.0` and `-0.0` differ and NaN equals itself.
    Float(u64),
    /// This is the number of a [long value](crate::layout::long_values).
    Long(u64),
    Other(B),
}

/// A stored value that borrows its bytes.
pub(crate) type Cell<'b> = Stored<&'b [u8]>;

impl<B> Stored<B> {
    #[inline]
    fn map<'s, C>(&'s self, other: impl FnOnce(&'s B) -> C) -> Stored<C> {
        match self {
            Self::Int(int) => Stored::Int(*int),
            Self::Float(bits) => Stored::Float(*bits),
            Self::Long(number) => Stored::Long(*number),
            Self::Other(bytes) => Stored::Other(other(bytes)),
        }
    }
}

impl Stored {
    #[inline]
    pub fn cell(&self) -> Cell<'_> {
        self.map(|bytes| &**bytes)
    }

    pub fn of(cell: Cell) -> Self {
        cell.map(|bytes| (*bytes).into())
    }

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
