//! Long values: compressed, stored once under their hash, and kept out of the records so that
//! scanning numbers never reads text.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use crate::bytes::{Reader, put_uint};
use crate::codec::{self, BLOB};
use crate::kv::{Kv, Space};
use crate::{Error, Result, Value};

/// Encoded values longer than this are stored apart.
const INLINE_BYTES: usize = 128;
const HASH_BYTES: usize = 16;
/// No zstd frame expands further than this, so a longer stated length is damage.
const MAX_RATIO: usize = 1 << 16;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The bytes that stand for `value` in a record. Pair each call with one [`release`].
pub(crate) fn store(kv: &mut Kv, value: &Value) -> Result<Vec<u8>> {
    let mut plain = Vec::with_capacity(16);
    codec::encode(value, &mut plain)?;
    if plain.len() <= INLINE_BYTES {
        return Ok(plain);
    }
    let hash = blake3::hash(&plain);
    let hash = &hash.as_bytes()[..HASH_BYTES];
    if !count(kv, hash, 1)? {
        let mut blob = vec![1];
        put_uint(&mut blob, plain.len() as u64);
        blob.extend(COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&plain))?);
        kv.put(&Space::Blobs.key(&[hash]), &blob)?;
    }
    Ok([&[BLOB], hash].concat())
}

/// Costs one seek and a decompression for a long value, and nothing for a short one.
#[inline]
pub(crate) fn load(kv: &Kv, stored: &[u8]) -> Result<Value> {
    match stored.split_first() {
        Some((&BLOB, hash)) => fetch(kv, hash),
        _ => codec::decode(stored),
    }
}

/// Gives up one use of a stored value.
pub(crate) fn release(kv: &mut Kv, stored: &[u8]) -> Result<()> {
    match stored.split_first() {
        Some((&BLOB, hash)) => count(kv, hash, -1).map(drop),
        _ => Ok(()),
    }
}

fn fetch(kv: &Kv, hash: &[u8]) -> Result<Value> {
    kv.get(&Space::Blobs.key(&[hash]), decode)?
        .ok_or_else(|| Error::damaged("a long value is missing"))
}

pub(crate) fn decode(blob: &[u8]) -> Result<Value> {
    let mut reader = Reader(blob);
    let (_uses, length) = (reader.uint()?, reader.uint()? as usize);
    let length = length.min(blob.len().saturating_mul(MAX_RATIO));
    let plain = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(reader.0, length));
    codec::decode(&plain.map_err(|_| Error::damaged("a long value does not decompress"))?)
}

/// Changes a blob's number of uses, removing it at zero. False if there is no such blob.
fn count(kv: &mut Kv, hash: &[u8], change: i64) -> Result<bool> {
    let key = Space::Blobs.key(&[hash]);
    let found = kv.get(&key, |blob| {
        let mut reader = Reader(blob);
        Ok((reader.uint()?.saturating_add_signed(change), reader.0.to_vec()))
    })?;
    match found {
        None => return Ok(false),
        Some((0, _)) => kv.remove(&key)?,
        Some((uses, rest)) => {
            let mut blob = Vec::with_capacity(rest.len() + 2);
            put_uint(&mut blob, uses);
            blob.extend(rest);
            kv.put(&key, &blob)?;
        }
    }
    Ok(true)
}
