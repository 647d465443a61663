//! Reads and writes typed rows in the engine's side tables, where the history keeps the data that
//! is not part of the graph.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::marker::PhantomData;

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::history::Result;

/// A row that is longer than this is compressed with zstd, if that makes it smaller.
const PLAIN_BYTES: usize = 1 << 10;
/// The magic number that begins zstd data. A row that happens to begin with these bytes is always
/// compressed, so that a reader cannot misread it.
const COMPRESSED: [u8; 4] = zstd::zstd_safe::MAGICNUMBER.to_le_bytes();

/// A side table whose values have the type `T` and are encoded with postcard. `T` must be a plain
/// value or a frozen type from [`rows`](super::rows).
pub struct SideTable<T>(&'static str, PhantomData<fn() -> T>);

impl<T: Serialize + DeserializeOwned> SideTable<T> {
    pub const fn new(name: &'static str) -> Self {
        SideTable(name, PhantomData)
    }

    pub fn get(&self, graph: &Snapshot, key: impl AsRef<[u8]>) -> Result<Option<T>> {
        graph.side_get(self.0, key.as_ref())?.map(|bytes| self.decode(&bytes)).transpose()
    }

    pub fn put(&self, tx: &mut WriteTx, key: impl AsRef<[u8]>, row: &T) -> Result<()> {
        let bytes = postcard::to_stdvec(row).map_err(|error| self.damaged(error))?;
        let is_ambiguous = bytes.starts_with(&COMPRESSED);
        let compressed = (is_ambiguous || bytes.len() > PLAIN_BYTES)
            .then(|| zstd::bulk::compress(&bytes, 1).map_err(|error| self.damaged(error)))
            .transpose()?
            .filter(|compressed| is_ambiguous || compressed.len() < bytes.len());
        Ok(tx.side_put(self.0, key.as_ref(), &compressed.unwrap_or(bytes))?)
    }

    pub fn remove(&self, tx: &mut WriteTx, key: impl AsRef<[u8]>) -> Result<()> {
        Ok(tx.side_remove(self.0, key.as_ref())?)
    }

    /// Returns the keys from `from` (inclusive) to `to` (exclusive), or to the end of the table if
    /// `to` is `None`. It decodes no row.
    pub fn keys(&self, graph: &Snapshot, from: &[u8], to: Option<&[u8]>) -> Result<Vec<Vec<u8>>> {
        let mut keys = Vec::new();
        graph.side_range(self.0, from, to, false, |key, _| {
            keys.push(key.to_vec());
            true
        })?;
        Ok(keys)
    }

    /// Returns the first key from `from` on, with its row.
    pub fn first_from(&self, graph: &Snapshot, from: &[u8]) -> Result<Option<(Vec<u8>, T)>> {
        let mut first = None;
        graph.side_range(self.0, from, None, false, |key, row| {
            first = Some(self.decode(row).map(|row| (key.to_vec(), row)));
            false
        })?;
        first.transpose()
    }

    /// Returns the keys from `from` on, each with a hash of its row. It decodes no row.
    pub fn digests(&self, graph: &Snapshot, from: &[u8]) -> Result<Vec<(Vec<u8>, u64)>> {
        let mut digests = Vec::new();
        graph.side_range(self.0, from, None, false, |key, row| {
            digests.push((key.to_vec(), FxBuildHasher.hash_one(row)));
            true
        })?;
        Ok(digests)
    }

    /// Whether the table has any row. It costs one seek.
    pub fn has_rows(&self, graph: &Snapshot) -> Result<bool> {
        let mut found = false;
        graph.side_range(self.0, &[], None, false, |_, _| {
            found = true;
            false
        })?;
        Ok(found)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T> {
        let bytes = match bytes.starts_with(&COMPRESSED) {
            true => Cow::Owned(zstd::decode_all(bytes).map_err(|error| self.damaged(error))?),
            false => Cow::Borrowed(bytes),
        };
        postcard::from_bytes(&bytes).map_err(|error| self.damaged(error))
    }

    pub fn damaged(&self, cause: impl std::fmt::Display) -> crate::history::Error {
        chronicle_engine::Error::Damaged(
            format!("a row of `{}` is unreadable: {cause}", self.0).into(),
        )
        .into()
    }
}
