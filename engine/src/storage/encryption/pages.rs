//! The format of an encrypted redb file.
//!
//! Each page is stored as a random nonce, the encrypted page and a tag. The tag also covers the
//! page's number, so a page cannot be moved. Encryption adds no new way to lose data in a crash:
//!
//! - redb never overwrites a page that a commit refers to, and syncs new pages before the header
//!   that refers to them. So a page whose write was torn is never read.
//! - redb's header is stored within the first 512 bytes, which a disk writes completely or not at
//!   all.

use std::io::{self, ErrorKind};
use std::ops::Bound;

use redb::{BackendError, StorageBackend};
use ring::aead::{Aad, LessSafeKey, NONCE_LEN, Nonce};

use super::key::{Key, SALT_BYTES, TAG_BYTES, fill_randomly, random};
use super::not_authentic;
use crate::error::KeyError;

pub(crate) const PAGE_BYTES: usize = 4096;
const OVERHEAD: usize = NONCE_LEN + TAG_BYTES;
const SEALED_BYTES: usize = PAGE_BYTES + OVERHEAD;
/// This much of the first page is stored. redb's header takes 320 bytes, and the rest is unused.
const HEADER_BYTES: usize = 448;

/// The preamble holds the magic number, the salt, and a tag that tells whether a key is the right
/// one. It never changes, and lies outside the bytes that redb locks.
const PREAMBLE_AT: u64 = 512;
const PREAMBLE_BYTES: usize = MAGIC.len() + SALT_BYTES + OVERHEAD;
/// The last byte is the version of the format.
const MAGIC: &[u8; 8] = b"\x89CHRPAG\x01";
/// The tag in the preamble is that of an empty page with this number.
const KEY_CHECK: u64 = u64::MAX;

type Outcome<T> = Result<T, BackendError>;

/// Presents an encrypted file to redb as a plain one.
#[derive(Debug)]
pub(crate) struct EncryptedPages<F> {
    file: F,
    key: LessSafeKey,
}

/// Returns what follows the magic number in the preamble, or `None` if the file is not encrypted.
pub(crate) fn preamble(file: &impl StorageBackend) -> Outcome<Option<Vec<u8>>> {
    let mut bytes = [0; PREAMBLE_BYTES];
    if file.len()? >= PAGE_BYTES as u64 {
        file.read(PREAMBLE_AT, &mut bytes)?;
    }
    Ok(bytes.strip_prefix(MAGIC).map(Vec::from))
}

/// Returns where a page is stored.
fn position(number: u64) -> u64 {
    number.checked_sub(1).map_or(0, |before| PAGE_BYTES as u64 + before * SEALED_BYTES as u64)
}

/// Returns the number of the page at `offset`, if `length` bytes from there are whole pages.
fn first_page(offset: u64, length: usize) -> io::Result<u64> {
    if offset == 0
        || !offset.is_multiple_of(PAGE_BYTES as u64)
        || !length.is_multiple_of(PAGE_BYTES)
    {
        return Err(io::Error::new(ErrorKind::InvalidInput, "only whole pages can be encrypted"));
    }
    Ok(offset / PAGE_BYTES as u64)
}

impl<F: StorageBackend> EncryptedPages<F> {
    /// Starts the encryption of an empty file.
    pub fn create(file: F, key: &Key) -> Outcome<Self> {
        let salt = random::<SALT_BYTES>()?;
        let pages = Self { file, key: key.for_file(&salt, MAGIC, "") };
        let mut preamble = [&MAGIC[..], &salt].concat();
        pages.seal(KEY_CHECK, &random::<NONCE_LEN>()?, &[], &mut preamble);
        pages.file.write(PREAMBLE_AT, &preamble)?;
        Ok(pages)
    }

    pub fn open(file: F, preamble: &[u8], key: &Key) -> Outcome<Self> {
        let (salt, check) = preamble.split_at(SALT_BYTES);
        let pages = Self { file, key: key.for_file(salt, MAGIC, "") };
        let wrong = |_| KeyError::io("this is not its key, or the start of its file is damaged");
        pages.unseal(KEY_CHECK, &mut check.to_vec()).map_err(wrong)?;
        Ok(pages)
    }

    /// Reads one page for a copy of the whole file. A page that was never written reads as zeros.
    pub fn read_any_page(&self, number: u64, page: &mut [u8; PAGE_BYTES]) -> Outcome<()> {
        page.fill(0);
        let length = if number == 0 { HEADER_BYTES } else { PAGE_BYTES };
        let mut sealed = vec![0; length + OVERHEAD];
        self.file.read(position(number), &mut sealed)?;
        if sealed.iter().any(|byte| *byte != 0) {
            page[..length].copy_from_slice(self.unseal(number, &mut sealed)?);
        }
        Ok(())
    }

    /// Writes one page of a copy of a whole file.
    pub fn write_any_page(&self, number: u64, page: &[u8; PAGE_BYTES]) -> Outcome<()> {
        let length = if number == 0 { HEADER_BYTES } else { PAGE_BYTES };
        self.write(number * PAGE_BYTES as u64, &page[..length])
    }

    fn seal(&self, number: u64, nonce: &[u8; NONCE_LEN], page: &[u8], to: &mut Vec<u8>) {
        let start = to.len() + NONCE_LEN;
        to.extend_from_slice(nonce);
        to.extend_from_slice(page);
        let (nonce, number) = (Nonce::assume_unique_for_key(*nonce), number.to_be_bytes());
        let tag = self.key.seal_in_place_separate_tag(nonce, Aad::from(number), &mut to[start..]);
        to.extend_from_slice(tag.expect("a page is far below the size limit of AES-GCM").as_ref());
    }

    fn unseal<'s>(&self, number: u64, sealed: &'s mut [u8]) -> io::Result<&'s [u8]> {
        let (nonce, rest) = sealed.split_first_chunk_mut().ok_or_else(not_authentic)?;
        let (nonce, number) = (Nonce::assume_unique_for_key(*nonce), number.to_be_bytes());
        Ok(self.key.open_in_place(nonce, Aad::from(number), rest).map_err(|_| not_authentic())?)
    }
}

impl<F: StorageBackend> StorageBackend for EncryptedPages<F> {
    fn len(&self) -> Outcome<u64> {
        let after_first = self.file.len()?.checked_sub(PAGE_BYTES as u64);
        Ok(after_first.map_or(0, |bytes| 1 + bytes / SEALED_BYTES as u64) * PAGE_BYTES as u64)
    }

    fn set_len(&self, len: u64) -> Outcome<()> {
        self.file.set_len(position(first_page(len, 0)?))
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Outcome<()> {
        if offset == 0 && out.len() <= HEADER_BYTES {
            let mut sealed = [0; HEADER_BYTES + OVERHEAD];
            self.file.read(0, &mut sealed)?;
            out.copy_from_slice(&self.unseal(0, &mut sealed)?[..out.len()]);
            return Ok(());
        }
        let first = first_page(offset, out.len())?;
        let mut sealed = vec![0; out.len() / PAGE_BYTES * SEALED_BYTES];
        self.file.read(position(first), &mut sealed)?;
        let pages = out.chunks_mut(PAGE_BYTES).zip(sealed.chunks_mut(SEALED_BYTES));
        for (number, (page, sealed)) in (first..).zip(pages) {
            page.copy_from_slice(self.unseal(number, sealed)?);
        }
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Outcome<()> {
        let mut header = [0; HEADER_BYTES];
        let (first, data) = match header.get_mut(..data.len()).filter(|_| offset == 0) {
            Some(start) => {
                start.copy_from_slice(data);
                (0, &header[..])
            }
            None => (first_page(offset, data.len())?, data),
        };
        let mut nonces = vec![[0; NONCE_LEN]; data.len().div_ceil(PAGE_BYTES)];
        fill_randomly(nonces.as_flattened_mut())?;
        let mut sealed = Vec::with_capacity(nonces.len() * SEALED_BYTES);
        for (number, (page, nonce)) in (first..).zip(data.chunks(PAGE_BYTES).zip(&nonces)) {
            self.seal(number, nonce, page, &mut sealed);
        }
        self.file.write(position(first), &sealed)
    }

    fn sync_data(&self) -> Outcome<()> {
        self.file.sync_data()
    }

    fn close(&self) -> Outcome<()> {
        self.file.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.file.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.file.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.file.lock_range(start, end)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.file.lock_shared_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<()> {
        self.file.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Outcome<bool> {
        self.file.query_lock_range(start, end)
    }
}
