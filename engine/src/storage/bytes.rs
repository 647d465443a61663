//! Writes variable-length integers, and reads them in a way that reports damage instead of
//! panicking.

use std::sync::Arc;

use crate::{Error, Result};

/// Appends an integer as LEB128, which has seven bits in each byte, lowest bits first.
pub(crate) fn put_uint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends a signed integer in zigzag encoding, which is short for small values of either sign.
pub(crate) fn put_int(out: &mut Vec<u8>, value: i64) {
    put_uint(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// Appends the length of `bytes` and then the bytes.
pub(crate) fn put_slice(out: &mut Vec<u8>, bytes: &[u8]) {
    put_uint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Returns a copy of `bytes` followed by eight zeros, so that any number in it can be loaded as a
/// whole word.
pub(crate) fn padded(bytes: &[u8]) -> Arc<[u8]> {
    let mut padded: Arc<[u8]> = std::iter::repeat_n(0, bytes.len() + 8).collect();
    Arc::make_mut(&mut padded)[..bytes.len()].copy_from_slice(bytes);
    padded
}

/// The bytes that are still to be read.
pub(crate) struct Reader<'a>(pub &'a [u8]);

#[cold]
fn cut_short() -> Error {
    Error::damaged("a record is cut short")
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(cut_short)
    }

    #[inline]
    pub fn uint(&mut self) -> Result<u64> {
        let first = self.byte()?;
        if first < 0x80 { Ok(first.into()) } else { self.rest_of(first) }
    }

    fn rest_of(&mut self, first: u8) -> Result<u64> {
        let mut value = u64::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Error::damaged("a number is too long"))
    }

    #[inline]
    pub fn int(&mut self) -> Result<i64> {
        self.uint().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    #[inline]
    pub fn slice(&mut self) -> Result<&'a [u8]> {
        let length = self.uint()? as usize;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*first)
    }
}
