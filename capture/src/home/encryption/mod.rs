//! Knows whether a home is encrypted, and finds its key. The engine does the encrypting, and
//! `maintenance` converts a home.
//!
//! - This file reads and writes `encryption.json`, which exists unless encryption is off.
//! - `keys` saves a key where the user chose, and finds it again.
//! - `keychain`, `passphrase` and `recovery` are the forms in which a key is kept.
//!
//! May use: `registry`, `listing`.

mod keychain;
mod keys;
mod passphrase;
mod recovery;

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use chronicle_engine::{Backend, Encryption, Key, KeyError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::if_present;
use super::registry::HomeFile;
pub use keys::{KeyChoice, KeyInfo, KeySource, ask_with, given_recovery_key, seek_keys_again};
pub use recovery::{RECOVERY_KEY_VARIABLE, recovery_key};

const VERSION: u32 = 1;
const DAMAGED: &str = "is damaged or was altered";

/// Says how far the files of a home are encrypted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "EncryptionState")]
pub enum State {
    // These numbers go into the proof, so they are part of the format.
    Off = 0,
    /// New files are encrypted, and some old ones may not be yet.
    Encrypting = 1,
    On = 2,
    /// New files are not encrypted, and some old ones may still be.
    Decrypting = 3,
}

/// The contents of `encryption.json`. It holds no secret.
#[derive(Serialize, Deserialize)]
pub struct StateFile {
    version: u32,
    pub state: State,
    pub key: KeyInfo,
    /// Only the holder of the key can compute this. Without it, anyone could set `state` so that
    /// new files are no longer encrypted.
    proof: String,
}

fn proof(state: State, key: &Key) -> String {
    let key = blake3::derive_key("Chronicle 2026-12-30 encryption state", key.as_bytes());
    blake3::keyed_hash(&key, &[state as u8]).to_hex().to_string()
}

impl StateFile {
    pub(crate) fn new(state: State, info: KeyInfo, key: &Key) -> Self {
        Self { version: VERSION, state, key: info, proof: proof(state, key) }
    }

    /// Reads the file of the home at `root`, or returns `None` if encryption is off.
    pub(super) fn load(root: &Path) -> io::Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let read = || if_present(Backend::plain().read(&root.join(HomeFile::Encryption.name())));
        let bytes = match read()? {
            Some(bytes) => bytes,
            // Losing the file must not turn encryption off. An error here is left for whoever opens
            // the store to report.
            None if Backend::is_store_encrypted(&root.join(HomeFile::Store.name()))
                .unwrap_or(false) =>
            {
                // It is read again, because another process may just have encrypted the home.
                read()?.ok_or_else(|| lost("is missing"))?
            }
            None => return Ok(None),
        };
        if serde_json::from_slice(&bytes).is_ok_and(|it: Versioned| it.version > VERSION) {
            return Err(KeyError::io(
                "a later version of Chronicle encrypted it: upgrade this one",
            ));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(|_| lost(DAMAGED))
    }

    /// Finds the key, and checks that the file was written by someone who had it.
    fn unlock(&self, may_ask: bool) -> io::Result<Key> {
        let key = self.key.find_asking(may_ask)?;
        if self.proof == proof(self.state, &key) { Ok(key) } else { Err(lost(DAMAGED)) }
    }
}

fn lost(how: &str) -> io::Error {
    KeyError::io(format!(
        "it is encrypted, but {} {how}. To write that file again, set {RECOVERY_KEY_VARIABLE} and \
         run `chronicle encryption on`",
        HomeFile::Encryption.name()
    ))
}

/// Returns a backend that follows the state of the home at `root`, even while another process
/// changes it.
pub(super) fn backend(root: &Path) -> Backend {
    let home = root.to_owned();
    Backend::new(root, move || {
        // The user is asked only when a command starts. A server whose home is encrypted later must
        // not stop to wait for an answer.
        static IS_STARTING: AtomicBool = AtomicBool::new(true);
        let may_ask = IS_STARTING.swap(false, Ordering::Relaxed);
        let Some(file) = StateFile::load(&home)? else { return Ok(Encryption::Off) };
        let key = file.unlock(may_ask)?;
        Ok(match file.state {
            State::Off => Encryption::Off,
            State::Encrypting => Encryption::Encrypting(key),
            State::On => Encryption::On(key),
            State::Decrypting => Encryption::Decrypting(key),
        })
    })
}
