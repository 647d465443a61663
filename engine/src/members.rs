//! Which nodes exist and which have each label: one bit a node, 4,096 nodes to a key.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytes::Reader;
use crate::kv::{Kv, Space};
use crate::{Name, NodeId, Result};

const PER_PAGE: u64 = 4096;
/// Pages that have not changed are dropped past this many.
const CACHED_PAGES: usize = 16_384;

/// The label plus one, or zero for all nodes; and the number of the page.
type Place = (u32, u64);

/// A page's bits, without the zeros at its end.
type Page = Vec<u8>;

fn place(label: Option<Name>, node: NodeId) -> Place {
    (label.map_or(0, |label| label.0.wrapping_add(1)), node.0 / PER_PAGE)
}

fn key((label, page): Place) -> Vec<u8> {
    Space::Labels.key(&[&label.to_be_bytes(), &page.to_be_bytes()])
}

/// The byte within its page, and the bit within that.
#[inline]
fn bit(node: NodeId) -> (usize, u8) {
    ((node.0 % PER_PAGE / 8) as usize, 1 << (node.0 % 8))
}

#[derive(Default)]
pub(crate) struct Members {
    pages: RefCell<FxHashMap<Place, Page>>,
    /// Each of these has a key in the table already, so a scan that skips ahead finds it.
    dirty: FxHashSet<Place>,
}

impl Members {
    #[inline]
    pub fn has(&self, kv: &Kv, label: Option<Name>, node: NodeId) -> Result<bool> {
        let (byte, mask) = bit(node);
        self.read(kv, place(label, node), |page| page.get(byte).is_some_and(|b| b & mask != 0))
    }

    /// Visits the members from `from` on, in order, for as long as `visit` returns true.
    pub fn scan(
        &self,
        kv: &Kv,
        label: Option<Name>,
        from: NodeId,
        mut visit: impl FnMut(NodeId) -> bool,
    ) -> Result<()> {
        let (label, first) = place(label, from);
        let mut next = Some(first);
        while let Some(number) = next {
            let skip = if number == first { bit(from).0 } else { 0 };
            let wants_more = self.read(kv, (label, number), |page| {
                page.iter().zip(0..).skip(skip).filter(|(bits, _)| **bits != 0).all(|(bits, at)| {
                    let set = (0..8).filter(|bit| bits >> bit & 1 == 1);
                    let mut nodes = set.map(|bit| NodeId(number * PER_PAGE + at * 8 + bit));
                    nodes.all(|node| node < from || visit(node))
                })
            })?;
            next = None;
            if wants_more {
                let end = key((label, u64::MAX / PER_PAGE));
                kv.scan(&key((label, number + 1)), &end, false, |key, _| {
                    next = Some(u64::from_be_bytes(Reader(key.get(5..).unwrap_or(&[])).array()?));
                    Ok(false)
                })?;
            }
        }
        Ok(())
    }

    pub fn set(&mut self, kv: &mut Kv, label: Option<Name>, node: NodeId, on: bool) -> Result<()> {
        let (place, (byte, mask)) = (place(label, node), bit(node));
        let page = load(self.pages.get_mut(), kv, place)?;
        if self.dirty.insert(place) && page.is_empty() {
            kv.put(&key(place), &[])?;
        }
        if page.len() <= byte {
            page.resize(byte + 1, 0);
        }
        page[byte] = if on { page[byte] | mask } else { page[byte] & !mask };
        if self.dirty.len() > CACHED_PAGES / 2 { self.flush(kv) } else { Ok(()) }
    }

    pub fn flush(&mut self, kv: &mut Kv) -> Result<()> {
        for place in self.dirty.drain() {
            let page = load(self.pages.get_mut(), kv, place)?;
            while page.pop_if(|byte| *byte == 0).is_some() {}
            if page.is_empty() { kv.remove(&key(place))? } else { kv.put(&key(place), page)? }
        }
        Ok(())
    }

    #[inline]
    fn read<T>(&self, kv: &Kv, place: Place, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let mut pages = self.pages.borrow_mut();
        if let Some(page) = pages.get(&place) {
            return Ok(read(page));
        }
        if pages.len() > CACHED_PAGES {
            pages.retain(|place, _| self.dirty.contains(place));
        }
        Ok(read(load(&mut pages, kv, place)?))
    }
}

fn load<'p>(pages: &'p mut FxHashMap<Place, Page>, kv: &Kv, place: Place) -> Result<&'p mut Page> {
    Ok(match pages.entry(place) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            entry.insert(kv.get(&key(place), |page| Ok(page.to_vec()))?.unwrap_or_default())
        }
    })
}
