//! Which nodes exist and which have each label: one bit a node, 4,096 nodes to a key.

use std::cell::{RefCell, RefMut};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::storage::bytes::Reader;
use crate::storage::table::{Keyspace, Table};
use crate::{Error, Name, NodeId, Result};

const PER_PAGE: u64 = 4096;
/// No store makes this many nodes, about 68 billion, so a page past it is damage.
const MAX_PAGES: usize = 1 << 24;

/// The label plus one, or zero for all nodes.
type Set = u32;

/// A set's pages by number, as far as they have been read. Each is without the zeros at its end.
type Pages = Vec<Option<Vec<u8>>>;

fn set_of(label: Option<Name>) -> Set {
    label.map_or(0, |label| label.0.saturating_add(1))
}

fn key(set: Set, page: u64) -> Vec<u8> {
    Keyspace::Labels.key(&[&set.to_be_bytes(), &page.to_be_bytes()])
}

/// The byte within its page, and the bit within that.
#[inline]
fn bit(node: NodeId) -> (usize, u8) {
    ((node.0 % PER_PAGE / 8) as usize, 1 << (node.0 % 8))
}

/// All that has been read stays in memory: at most a bit a node for each label that is asked for.
pub(crate) struct LabelBitmaps {
    sets: RefCell<FxHashMap<Set, Pages>>,
    /// No node has this id or a higher one.
    end: u64,
    /// Each of these has a key in the table already, so a scan that skips ahead finds it.
    dirty: FxHashSet<(Set, u64)>,
}

/// The members of one set.
pub(crate) struct Bitmap<'m> {
    set: Set,
    pages: RefMut<'m, Pages>,
    end: u64,
}

impl Bitmap<'_> {
    #[inline]
    pub fn has(&mut self, table: &Table, node: NodeId) -> Result<bool> {
        let (number, (byte, mask)) = (node.0 / PER_PAGE, bit(node));
        let page = match self.pages.get(number as usize) {
            Some(Some(page)) => page,
            _ if node.0 >= self.end => return Ok(false),
            _ => &*self.page(table, number)?,
        };
        Ok(page.get(byte).is_some_and(|bits| bits & mask != 0))
    }

    /// The page must start below the end.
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

    /// The nodes with a label, or all nodes.
    #[inline]
    pub fn of(&self, label: Option<Name>) -> Bitmap<'_> {
        self.bitmap(set_of(label))
    }

    #[inline]
    fn bitmap(&self, set: Set) -> Bitmap<'_> {
        let pages = RefMut::map(self.sets.borrow_mut(), |sets| sets.entry(set).or_default());
        Bitmap { set, pages, end: self.end }
    }

    /// Visits the members from `from` on, in order, for as long as `visit` returns true.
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
