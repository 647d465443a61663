//! Stores which frames have an estimated duration, and the times that the user has forgotten. Both
//! tables hold only times, and serve imports from the history of a browser or a shell.

use chronicle_engine::{Snapshot, WriteTx};

use super::side_table::SideTable;
use crate::history::Result;

/// Lists the estimated frames by their start and node. A row stays when its frame expires.
const ESTIMATED: SideTable<()> = SideTable::new("estimated");

/// Maps the end of each forgotten span to its start. The spans do not touch each other.
const FORGOTTEN: SideTable<i64> = SideTable::new("forgotten");

fn time_key(millis: i64) -> [u8; 8] {
    millis.max(0).to_be_bytes()
}

fn frame_key(start: i64, node: u64) -> Vec<u8> {
    [time_key(start), node.to_be_bytes()].concat()
}

pub fn mark(tx: &mut WriteTx, start: i64, node: u64) -> Result<()> {
    ESTIMATED.put(tx, frame_key(start, node), &())
}

pub fn unmark(tx: &mut WriteTx, start: i64, node: u64) -> Result<()> {
    match is_marked(tx, start, node)? {
        true => ESTIMATED.remove(tx, frame_key(start, node)),
        false => Ok(()),
    }
}

pub fn is_marked(graph: &Snapshot, start: i64, node: u64) -> Result<bool> {
    Ok(ESTIMATED.get(graph, frame_key(start, node))?.is_some())
}

/// Returns the start and the node of each estimated frame that begins from `from` to `to`, both
/// inclusive.
pub fn marked(graph: &Snapshot, (from, to): (i64, i64)) -> Result<Vec<(i64, u64)>> {
    let keys = ESTIMATED.keys(graph, &time_key(from), Some(&time_key(to.max(0) + 1)))?;
    let read = |key: &Vec<u8>| {
        let (start, node) = key.split_first_chunk()?;
        Some((i64::from_be_bytes(*start), u64::from_be_bytes(node.try_into().ok()?)))
    };
    Ok(keys.iter().filter_map(read).collect())
}

/// Returns the first forgotten span that ends at or after a time.
fn next_forgotten(graph: &Snapshot, millis: i64) -> Result<Option<(i64, i64)>> {
    let row = FORGOTTEN.first_from(graph, &time_key(millis))?;
    Ok(row.and_then(|(end, start)| Some((start, i64::from_be_bytes(end.try_into().ok()?)))))
}

/// Notes that a span of time was forgotten. Its end is exclusive.
pub fn forget(tx: &mut WriteTx, (from, to): (i64, i64)) -> Result<()> {
    let (mut from, mut to) = (from.max(0), to);
    if from >= to {
        return Ok(());
    }
    while let Some((start, end)) = next_forgotten(tx, from)?.filter(|(start, _)| *start <= to) {
        FORGOTTEN.remove(tx, time_key(end))?;
        (from, to) = (from.min(start), to.max(end));
    }
    FORGOTTEN.put(tx, time_key(to), &from)
}

pub fn is_forgotten(graph: &Snapshot, millis: i64) -> Result<bool> {
    Ok(next_forgotten(graph, millis + 1)?.is_some_and(|(start, _)| start <= millis))
}
