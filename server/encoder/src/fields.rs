//! Writes and reads the sequence of little-endian fields that makes up the body of a prepared file.
//!
//! May use: `error`.

use crate::error::{Error, Result};

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: usize) {
        self.0.extend((number as u64).to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend(bytes);
    }

    pub fn floats(&mut self, floats: &[f32]) {
        self.number(size_of_val(floats));
        self.0.extend(floats.iter().flat_map(|float| float.to_le_bytes()));
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let (number, rest) = self.0.split_first_chunk().ok_or(Error::MALFORMED)?;
        self.0 = rest;
        u64::from_le_bytes(*number).try_into().map_err(|_| Error::MALFORMED)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length).ok_or(Error::MALFORMED)
    }

    pub fn floats(&mut self) -> Result<Vec<f32>> {
        Ok(self.bytes()?.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
    }

    /// Reads a list of floats that must have this length.
    pub fn exactly(&mut self, length: usize) -> Result<Vec<f32>> {
        Some(self.floats()?).filter(|floats| floats.len() == length).ok_or(Error::MALFORMED)
    }
}
