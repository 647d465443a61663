//! Encrypts and authenticates the bytes of files. It opens no file itself.
//!
//! Every file has a key of its own, which HKDF-SHA256 derives from the store's [`Key`] and a random
//! salt. Its contents are sealed with AES-256-GCM, in pieces of 4 KiB that can be read separately.
//! Both primitives come from `ring`.
//!
//! - [`key`] defines the key and derives the keys of files.
//! - [`stream`] is the format of a file that is written once, from start to end.
//! - [`pages`] is the format of the redb file, whose pages are overwritten in any order.
//! - [`directory`] gives tantivy files in the stream format.
//!
//! May use: nothing else in this folder.

pub(crate) mod directory;
pub(crate) mod key;
pub(crate) mod pages;
pub(crate) mod stream;

use std::io::{self, ErrorKind};
use std::sync::Arc;

use crate::error::KeyError;
use key::Key;

/// Says whether files are encrypted. While they are being converted, both forms can be read.
#[derive(Clone, Debug)]
pub enum Encryption {
    Off,
    Encrypting(Key),
    On(Key),
    Decrypting(Key),
}

/// Returns the current [`Encryption`]. It is called whenever a file is opened, because another
/// process may convert the files at any time.
pub type CurrentEncryption = Arc<dyn Fn() -> io::Result<Encryption> + Send + Sync>;

impl Encryption {
    /// Returns the key of new files, or `None` if they are written as they are.
    pub fn key_to_write(&self) -> Option<&Key> {
        match self {
            Self::Encrypting(key) | Self::On(key) => Some(key),
            Self::Off | Self::Decrypting(_) => None,
        }
    }

    /// Returns the key of an existing file, or `None` for a plain file that may be read.
    pub(crate) fn key_to_read(&self, is_encrypted: bool) -> io::Result<Option<&Key>> {
        match (self, is_encrypted) {
            (Self::Off, true) => Err(KeyError::io("it is encrypted, and no key was given")),
            // Anyone can write a plain file, so accepting one would let them forge its contents.
            (Self::On(_), false) => Err(io::Error::new(
                ErrorKind::InvalidData,
                "it should be encrypted but is not, so it is damaged or has been replaced",
            )),
            (Self::Encrypting(key) | Self::On(key) | Self::Decrypting(key), true) => Ok(Some(key)),
            (Self::Off | Self::Encrypting(_) | Self::Decrypting(_), false) => Ok(None),
        }
    }
}

fn not_authentic() -> io::Error {
    io::Error::new(
        ErrorKind::InvalidData,
        "it cannot be decrypted: it is damaged, or was altered or renamed",
    )
}
