//! Encrypts a key with a passphrase.

use std::io;

use argon2::{Algorithm, Argon2, Params, Version};
use chronicle_engine::Key;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// These are the Argon2id costs that RFC 9106 recommends where memory is limited. They are part of
/// the format.
const MEMORY_KIB: u32 = 64 << 10;
const PASSES: u32 = 3;
const LANES: u32 = 4;

const MIN_CHARACTERS: usize = 8;
const NAME: &str = "key";

/// A key that is encrypted with a passphrase. Both fields are hexadecimal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WrappedKey {
    salt: String,
    wrapped: String,
}

impl WrappedKey {
    pub(super) fn new(key: &Key, passphrase: &str) -> io::Result<Self> {
        if passphrase.chars().count() < MIN_CHARACTERS {
            return Err(io::Error::other(format!("it needs at least {MIN_CHARACTERS} characters")));
        }
        let mut salt = [0; 16];
        getrandom::fill(&mut salt).map_err(io::Error::other)?;
        let wrapping = stretch(passphrase, &salt).ok_or(io::ErrorKind::OutOfMemory)?;
        let wrapped = wrapping.encrypt(NAME, key.as_bytes())?;
        Ok(Self { salt: hex::encode(salt), wrapped: hex::encode(wrapped) })
    }

    /// Returns the key, or `None` if the passphrase is wrong.
    pub(super) fn open(&self, passphrase: &str) -> Option<Key> {
        let wrapping = stretch(passphrase, &hex::decode(&self.salt).ok()?)?;
        let bytes = wrapping.decrypt(NAME, &hex::decode(&self.wrapped).ok()?).ok()?;
        Some(Key::from_bytes(bytes.try_into().ok()?))
    }
}

fn stretch(passphrase: &str, salt: &[u8]) -> Option<Key> {
    // Keyboards differ in whether they send an accented letter as one character or as two.
    let (passphrase, mut key) = (passphrase.nfc().collect::<String>(), [0; 32]);
    let costs = Params::new(MEMORY_KIB, PASSES, LANES, None).ok()?;
    let argon = Argon2::new(Algorithm::Argon2id, Version::V0x13, costs);
    argon.hash_password_into(passphrase.as_bytes(), salt, &mut key).ok()?;
    Some(Key::from_bytes(key))
}
