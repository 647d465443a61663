//! The log of the small commits that have not been merged yet.
//!
//! Storing one new node with its edges would rewrite a page for each block and chunk that it
//! touches, and the B-tree pages above those. A small commit avoids that by appending its changes
//! to this log as one entry. A reader applies the entries on top of the blocks and chunks. A reader
//! that has seen an earlier commit applies only the later entries, and keeps what it has cached.
//!
//! This file numbers and chains the entries. `layout/changes.rs` says what is in one.

use std::ops::Range;

use super::bytes::{Reader, put_uint};
use super::header::{Counter, Header};
use super::table::{Keyspace, Table};
use crate::{Error, Result};

/// Opening a store reads the whole log, so the log may pass neither of these limits.
const MAX_ENTRIES: u64 = 64;
const MAX_BYTES: u64 = 128 << 10;

fn key(entry: u64) -> Vec<u8> {
    Keyspace::Log.key(&[&entry.to_be_bytes()])
}

/// Appends an entry with the bytes that `encode` writes. If the log has no room or `encode` returns
/// `None`, this changes nothing and returns false, and the caller must merge the log.
pub(crate) fn append(
    table: &mut Table,
    header: &mut Header,
    encode: impl FnOnce(&mut Vec<u8>) -> Option<()>,
) -> Result<bool> {
    let (entries, mut bytes) = (header.get(Counter::LogEntries), Vec::new());
    put_uint(&mut bytes, header.commit);
    let fits = entries < MAX_ENTRIES
        && encode(&mut bytes).is_some()
        && header.get(Counter::LogBytes).saturating_add(bytes.len() as u64) <= MAX_BYTES;
    if fits {
        header.add(Counter::LogEntries, 1);
        header.add(Counter::LogBytes, bytes.len() as i64);
        table.put(&key(entries), &bytes)?;
    }
    Ok(fits)
}

/// Empties the log. The caller merges its changes in the same transaction.
pub(crate) fn clear(table: &mut Table, header: &mut Header) -> Result<()> {
    header.set(Counter::LogEntries, 0);
    header.set(Counter::LogBytes, 0);
    table.clear(&key(0), &key(u64::MAX))
}

/// Whether entry number `entry` came directly after the commit that has the stamp `commit`.
pub(crate) fn follows(table: &Table, entry: u64, commit: u64) -> Result<bool> {
    Ok(table.get(&key(entry), |bytes| Reader(bytes).uint())? == Some(commit))
}

/// Returns the stamp of the last commit that merged the log. The blocks and chunks have not changed
/// since then.
pub(crate) fn last_merge(table: &Table, header: &Header) -> Result<u64> {
    Ok(table.get(&key(0), |bytes| Reader(bytes).uint())?.unwrap_or(header.commit))
}

/// Passes the contents of each of these entries to `apply`, in order.
pub(crate) fn replay(
    table: &Table,
    entries: Range<u64>,
    mut apply: impl FnMut(Reader) -> Result<()>,
) -> Result<()> {
    let mut reached = entries.start;
    table.scan(&key(entries.start), &key(entries.end), false, |_, bytes| {
        let mut reader = Reader(bytes);
        let _previous_commit = reader.uint()?;
        apply(reader)?;
        reached += 1;
        Ok(true)
    })?;
    if reached == entries.end {
        Ok(())
    } else {
        Err(Error::damaged("an entry of its log is missing"))
    }
}
