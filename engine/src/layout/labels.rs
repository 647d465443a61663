//! Records which nodes exist and which have each label, as bitmaps with one bit for each node. A
//! bitmap is stored in pages of 4,096 nodes, with one key for each page.

use std::cell::{RefCell, RefMut};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::storage::bytes::Reader;
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Name, NodeId, Result};

const PER_PAGE: u64 = 4096;
/// This many pages hold about 68 billion nodes. No store has that many, so a later page means
/// damage.
const MAX_PAGES: usize = 1 << 24;

/// Identifies a bitmap. It is the label plus one, or zero for the bitmap of all nodes.
type Set = u32;

/// The pages of a bitmap that have been read, by number. A page omits its trailing zero bytes.
type Pages = Vec<Option<Vec<u8>>>;

fn set_of(label: Option<Name>) -> Set {
    label.map_or(0, |label| label.0.saturating_add(1))
}

fn key(set: Set, page: u64) -> Vec<u8> {
    Keyspace::Labels.key(&[&set.to_be_bytes(), &page.to_be_bytes()])
}

/// Returns the place of a node's byte within its page, and the mask of its bit in that byte.
#[inline]
fn bit(node: NodeId) -> (usize, u8) {
    ((node.0 % PER_PAGE / 8) as usize, 1 << (node.0 % 8))
}

/// The bitmaps of one transaction. Every page that is read stays in memory, which takes at most one
/// bit a node for each label that is asked about.
pub(crate) struct LabelBitmaps {
    sets: RefCell<FxHashMap<Set, Pages>>,
    /// No node has this id or a higher one.
    end: u64,
    /// These pages have changed. Each already has a key in the table, so that a scan, which skips
    /// from key to key, finds it.
    dirty: FxHashSet<(Set, u64)>,
}

/// One bitmap, borrowed for testing many nodes.
pub(crate) struct Bitmap<'m> {
    set: Set,
    pages: RefMut<'m, Pages>,
    end: u64,
}

impl Bitmap<'_> {
    #[inline(always)]
    pub fn has(&mut self, table: &Table, node: NodeId) -> Result<bool> {
        let (number, (byte, mask)) = (node.0 / PER_PAGE, bit(node));
        let page = match self.pages.get(number as usize) {
            Some(Some(page)) => page,
            _ if node.0 >= self.end => return Ok(false),
            _ => &*self.page(table, number)?,
        };
        Ok(page.get(byte).is_some_and(|bits| bits & mask != 0))
    }

    /// Works like [`Self::has`], but leaves a failure in `outcome` and then returns false.
    #[inline(always)]
    pub fn keeps(&mut self, table: &Table, node: NodeId, outcome: &mut Result<()>) -> bool {
        self.has(table, node).unwrap_or_else(|error| {
            *outcome = Err(error);
            false
        })
    }

    /// Returns a page, and reads it if necessary. The page must start below `self.end`.
    #[inline(never)]
    fn page(&mut self, table: &Table, number: u64) -> Result<&mut Vec<u8>> {
        let (at, set) = (number as usize, self.set);
        if at > MAX_PAGES {
            return Err(Error::damaged("a node's id is out of range"));
        } else if self.pages.len() <= at {
            self.pages.resize(at + 1, None);
        }
        Ok(match &mut self.pages[at] {
            Some(page) => page,
            unread => unread.insert(
                table.get(&key(set, number), |page| Ok(page.to_vec()))?.unwrap_or_default(),
            ),
        })
    }
}

impl LabelBitmaps {
    pub fn new(end: u64) -> Self {
        Self { sets: RefCell::default(), end, dirty: FxHashSet::default() }
    }

    /// Returns the bitmap of the nodes that have a label, or of all nodes.
    #[inline]
    pub fn of(&self, label: Option<Name>) -> Bitmap<'_> {
        self.bitmap(set_of(label))
    }

    #[inline]
    fn bitmap(&self, set: Set) -> Bitmap<'_> {
        let pages = RefMut::map(self.sets.borrow_mut(), |sets| sets.entry(set).or_default());
        Bitmap { set, pages, end: self.end }
    }

    /// Visits the nodes that have a label, or all nodes, in order of id from `from` on. It stops
    /// when `visit` returns false.
    pub fn scan(
        &self,
        table: &Table,
        label: Option<Name>,
        from: NodeId,
        mut visit: impl FnMut(NodeId) -> bool,
    ) -> Result<()> {
        let (mut bitmap, first) = (self.of(label), from.0 / PER_PAGE);
        let mut next = Some(first);
        while let Some(number) = next.take().filter(|number| *number < self.end.div_ceil(PER_PAGE))
        {
            let skip = if number == first { bit(from).0 } else { 0 };
            let bytes = bitmap.page(table, number)?.iter().zip(0..).skip(skip);
            let wants_more = bytes.filter(|(bits, _)| **bits != 0).all(|(bits, at)| {
                let set = (0..8).filter(|bit| bits >> bit & 1 == 1);
                let mut nodes = set.map(|bit| NodeId(number * PER_PAGE + at * 8 + bit));
                nodes.all(|node| node < from || visit(node))
            });
            if wants_more {
                let end = key(bitmap.set, u64::MAX / PER_PAGE);
                table.scan(&key(bitmap.set, number + 1), &end, false, |key, _| {
                    next = Some(u64::from_be_bytes(Reader(key.get(5..).unwrap_or(&[])).array()?));
                    Ok(false)
                })?;
            }
        }
        Ok(())
    }

    pub fn set(
        &mut self,
        table: &mut Table,
        label: Option<Name>,
        node: NodeId,
        on: bool,
    ) -> Result<()> {
        let (set, number, (byte, mask)) = (set_of(label), node.0 / PER_PAGE, bit(node));
        self.end = self.end.max(node.0 + 1);
        let is_first_change = self.dirty.insert((set, number));
        let mut bitmap = self.bitmap(set);
        let page = bitmap.page(table, number)?;
        if is_first_change && page.is_empty() {
            table.put(&key(set, number), &[])?;
        }
        if page.len() <= byte {
            page.resize(byte + 1, 0);
        }
        page[byte] = if on { page[byte] | mask } else { page[byte] & !mask };
        Ok(())
    }

    pub fn flush(&mut self, table: &mut Table) -> Result<()> {
        for (set, number) in std::mem::take(&mut self.dirty) {
            let mut bitmap = self.bitmap(set);
            let page = bitmap.page(table, number)?;
            while page.pop_if(|byte| *byte == 0).is_some() {}
            if page.is_empty() {
                table.remove(&key(set, number))?
            } else {
                table.put(&key(set, number), page)?
            }
        }
        Ok(())
    }
}
