//! The ids of a segment's rows, as a bitmap that leaves out its empty words. The rows are in order
//! of id, so the position of a row is the number of bits before its own.

pub(super) const WORD_BYTES: usize = 16;

/// The bits of the 64 ids from `64 * number` on.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub number: u64,
    pub bits: u64,
    /// This counts the bits of the earlier words.
    before: usize,
}

pub(super) struct Ids(Vec<Word>);

/// `ids` must be in ascending order.
pub(super) fn encode(ids: &[u64]) -> Vec<u8> {
    let words = ids.chunk_by(|a, b| a / 64 == b / 64);
    let words = words.flat_map(|ids| [ids[0] / 64, ids.iter().map(|id| 1 << (id % 64)).sum()]);
    words.flat_map(u64::to_le_bytes).collect()
}

impl Word {
    fn ids(mut self) -> impl Iterator<Item = u64> {
        std::iter::from_fn(move || {
            let bit = (self.bits != 0).then(|| self.bits.trailing_zeros())?;
            self.bits &= self.bits - 1;
            Some(self.number << 6 | u64::from(bit))
        })
    }
}

impl Ids {
    /// Returns `None` unless the bytes hold `count` ids.
    pub fn decode(bytes: &[u8], count: usize) -> Option<Self> {
        let mut total = 0;
        let words = bytes.as_chunks().0.as_chunks().0.iter().map(|word: &[_; 2]| {
            let ([number, bits], before) = (word.map(u64::from_le_bytes), total);
            total += bits.count_ones() as usize;
            Word { number, bits, before }
        });
        let words = words.collect();
        (total == count).then_some(Self(words))
    }

    pub fn words(&self) -> &[Word] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|word| word.ids())
    }

    pub fn position(&self, id: u64) -> Option<usize> {
        let word = self.0[self.0.binary_search_by_key(&(id / 64), |word| word.number).ok()?];
        let bit = 1 << (id % 64);
        (word.bits & bit != 0).then(|| word.before + (word.bits & (bit - 1)).count_ones() as usize)
    }

    pub fn at(&self, position: usize) -> Option<u64> {
        let word = self.0[..self.0.partition_point(|word| word.before <= position)].last()?;
        word.ids().nth(position - word.before)
    }
}
