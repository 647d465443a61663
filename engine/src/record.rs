//! The labels and properties of one node or edge, as bytes.

use crate::bytes::{Reader, put_slice, put_uint};
use crate::{Name, Result};

/// A record taken apart for changing. Values stay as [`crate::blobs::store`] wrote them.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Record {
    pub labels: Vec<Name>,
    pub properties: Vec<(Name, Vec<u8>)>,
}

impl Record {
    /// No bytes at all give an empty record.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut record = Self::default();
        let mut reader = read_labels(bytes, |label| record.labels.push(label))?;
        while !reader.is_empty() {
            record.properties.push((Name(reader.uint()? as u32), reader.slice()?.to_vec()));
        }
        Ok(record)
    }

    /// Never empty, which is how a node without labels or properties differs from no node.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(64);
        put_uint(&mut out, self.labels.len() as u64);
        self.labels.iter().for_each(|label| put_uint(&mut out, label.0.into()));
        for (key, value) in &self.properties {
            put_uint(&mut out, key.0.into());
            put_slice(&mut out, value);
        }
        out
    }

    pub fn get(&self, key: Name) -> Option<&[u8]> {
        self.properties.iter().find(|(name, _)| *name == key).map(|(_, value)| &value[..])
    }

    /// Sets or removes a property, and returns what it was.
    pub fn replace(&mut self, key: Name, value: Option<Vec<u8>>) -> Option<Vec<u8>> {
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

/// Visits the labels and returns a reader at the first property.
#[inline]
pub(crate) fn read_labels(bytes: &[u8], mut visit: impl FnMut(Name)) -> Result<Reader<'_>> {
    let mut reader = Reader(bytes);
    if !reader.is_empty() {
        for _ in 0..reader.uint()? {
            visit(Name(reader.uint()? as u32));
        }
    }
    Ok(reader)
}

/// Finds one property without taking the record apart.
#[inline]
pub(crate) fn find(bytes: &[u8], key: Name) -> Result<Option<&[u8]>> {
    let mut reader = read_labels(bytes, |_| {})?;
    while !reader.is_empty() {
        let (name, value) = (reader.uint()?, reader.slice()?);
        if name == u64::from(key.0) {
            return Ok(Some(value));
        }
    }
    Ok(None)
}
