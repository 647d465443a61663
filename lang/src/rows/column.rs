//! Holds the values of one column of a result side by side, as data frames do.

use chronicle_engine::Value;

/// The values of a column. A null takes the place of a zero or an empty string.
#[derive(Clone, Debug, Default)]
pub enum Cells {
    /// Every value so far is null.
    #[default]
    Null,
    Bool(Vec<bool>),
    Int(Vec<i64>),
    Float(Vec<f64>),
    /// All the strings in one, and the offsets between them, from zero to its length.
    Str(String, Vec<i64>),
    /// Values of any other type, or of several types.
    Any(Vec<Value>),
}

#[derive(Clone, Debug, Default)]
pub struct Column {
    cells: Cells,
    len: usize,
    nulls: Vec<u8>,
}

impl Column {
    pub fn cells(&self) -> &Cells {
        &self.cells
    }

    pub fn rows(&self) -> usize {
        self.len
    }

    /// Returns one bit for each row, lowest first, which is set for a null. The bytes after the last
    /// null are left out.
    pub fn nulls(&self) -> &[u8] {
        &self.nulls
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row / 8).is_some_and(|byte| byte >> (row % 8) & 1 == 1)
    }

    pub fn value(&self, row: usize) -> Value {
        match &self.cells {
            _ if self.is_null(row) => Value::Null,
            Cells::Null => Value::Null,
            Cells::Bool(all) => all[row].into(),
            Cells::Int(all) => all[row].into(),
            Cells::Float(all) => all[row].into(),
            Cells::Str(text, at) => text[at[row] as usize..at[row + 1] as usize].into(),
            Cells::Any(all) => all[row].clone(),
        }
    }

    /// Adds values for as long as they have the column's own plain type, and have taken no more than
    /// `room` bytes. Returns the bytes that they took, and the first value that it did not add.
    #[inline]
    pub(crate) fn extend<'v>(
        &mut self,
        values: &mut impl Iterator<Item = &'v Value>,
        room: usize,
    ) -> (usize, Option<&'v Value>) {
        let (mut rows, mut text_bytes) = (0, 0);
        let mut is_left = |added: Option<()>| added.map(|()| rows += 1).is_none();
        let other = match &mut self.cells {
            Cells::Bool(all) => values.find(|it| is_left(it.as_bool().map(|it| all.push(it)))),
            Cells::Int(all) => values.find(|it| is_left(it.as_int().map(|it| all.push(it)))),
            Cells::Float(all) => values.find(|it| {
                is_left(
                    if let Value::Float(it) = it { Some(*it) } else { None }.map(|it| all.push(it)),
                )
            }),
            Cells::Str(text, at) => values.find(|it| {
                is_left(it.as_str().filter(|_| text_bytes <= room).map(|it| {
                    text.push_str(it);
                    at.push(text.len() as i64);
                    text_bytes += it.len();
                }))
            }),
            Cells::Null | Cells::Any(_) => values.next(),
        };
        self.len += rows;
        (rows * size_of::<i64>() + text_bytes, other)
    }

    /// Adds a value. Returns the bytes that this took, or `None` if it is kept as a [`Value`].
    pub(crate) fn push(&mut self, value: &Value) -> Option<usize> {
        match self.extend(&mut std::iter::once(value), usize::MAX) {
            (bytes, None) => Some(bytes),
            _ => self.push_other(value),
        }
    }

    fn push_other(&mut self, value: &Value) -> Option<usize> {
        if !value.is_null() && !matches!(self.cells, Cells::Any(_)) {
            self.cells = self.widened(value);
            return self.push(value);
        }
        match &mut self.cells {
            Cells::Null => {}
            Cells::Bool(all) => all.push(false),
            Cells::Int(all) => all.push(0),
            Cells::Float(all) => all.push(0.0),
            Cells::Str(text, at) => at.push(text.len() as i64),
            Cells::Any(all) => all.push(value.clone()),
        }
        if value.is_null() {
            self.nulls.resize(self.len / 8 + 1, 0);
            self.nulls[self.len / 8] |= 1 << (self.len % 8);
        }
        self.len += 1;
        (!matches!(self.cells, Cells::Any(_))).then_some(size_of::<i64>())
    }

    /// Returns the same values in cells that can also hold `value`.
    #[cold]
    fn widened(&self, value: &Value) -> Cells {
        match (&self.cells, value) {
            (Cells::Null, Value::Bool(_)) => Cells::Bool(vec![false; self.len]),
            (Cells::Null, Value::Int(_)) => Cells::Int(vec![0; self.len]),
            (Cells::Null, Value::Float(_)) => Cells::Float(vec![0.0; self.len]),
            (Cells::Null, Value::Str(_)) => Cells::Str(String::new(), vec![0; self.len + 1]),
            _ => Cells::Any((0..self.len).map(|row| self.value(row)).collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_gives_back_any_mix_of_values() {
        let mut random = fastrand::Rng::with_seed(1);
        let all: [Value; 8] =
            [Value::Null, true.into(), 0.into(), 7.into(), 7.0.into(), "".into(), "é".into(), {
                vec![Value::Null].into()
            }];
        for _ in 0..2000 {
            let mix: Vec<_> = (0..random.usize(1..4)).map(|_| &all[random.usize(..8)]).collect();
            let values: Vec<_> =
                (0..random.usize(..40)).map(|_| mix[random.usize(..mix.len())]).collect();
            let mut column = Column::default();
            values.iter().for_each(|value| _ = column.push(value));
            let found: Vec<_> = (0..column.rows()).map(|row| column.value(row)).collect();
            assert_eq!(format!("{found:?}"), format!("{values:?}"));
        }
    }
}
