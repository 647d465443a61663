//! Reports whether the home is encrypted, and turns encryption on for a caller that has no terminal.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_capture::history::Error::Refused;
use chronicle_capture::home::Home;
use chronicle_capture::home::encryption::{KeySource, State};
use chronicle_capture::maintenance::Conversion;
use chronicle_capture::recorder::{Check, Status};
use schemars::JsonSchema;
use serde::Serialize;

use crate::caller::Refusal;

#[derive(Debug, Serialize, JsonSchema)]
pub struct EncryptionStatus {
    /// This is true if every file that holds history is encrypted.
    pub on: bool,
    pub state: State,
    /// Says where the key is kept: `keychain`, `key_file` or `passphrase`.
    pub key: Option<&'static str>,
    #[serde(skip)]
    source: Option<KeySource>,
}

#[derive(Serialize, JsonSchema)]
pub struct Encrypted {
    #[serde(flatten)]
    pub status: EncryptionStatus,
    /// Opens the history and its backups without the keychain. Save it away from this machine.
    pub recovery_key: Option<String>,
}

/// Reads the state of the home. This needs no key.
pub fn status(home: &Home) -> Result<EncryptionStatus> {
    let file = home.encryption()?;
    let state = file.as_ref().map_or(State::Off, |file| file.state);
    let source = file.map(|file| file.key.source);
    let key = source.as_ref().map(|source| match source {
        KeySource::Keychain => "keychain",
        KeySource::KeyFile { .. } => "key_file",
        KeySource::Passphrase(_) => "passphrase",
    });
    Ok(EncryptionStatus { on: state == State::On, state, key, source })
}

/// Says why the key is not where it is meant to be kept, if it is not.
pub fn key_problem(home: &Home) -> Result<Option<String>> {
    Ok(home.encryption()?.and_then(|file| file.key.problem()))
}

pub const KEY_FIX: &str = "unlock the keychain or put the key file back. Otherwise, set \
    CHRONICLE_RECOVERY_KEY and run `chronicle encryption on`, which saves the key again";

/// Encrypts the home. Its key goes to the keychain, unless the environment names another place.
pub fn turn_on(home: &Home) -> Result<Encrypted> {
    if status(home)?.on {
        return Err(Refusal::Conflict("encryption is on already".into()).into());
    }
    let instead = |why: &str| {
        let way = "run `chronicle encryption on` in a terminal, to use a passphrase or a key file";
        Err(Refused(format!("{why}; {way}")))
    };
    let conversion =
        Conversion::to_encrypted(home, None, instead).map_err(|error| match error {
            Refused(why) => Refusal::Conflict(why).into(),
            other => anyhow::Error::from(other),
        })?;
    let recovery_key = Some(conversion.recovery_key());
    conversion.finish(&|_, _| ())?;
    Ok(Encrypted { status: status(home)?, recovery_key })
}

/// Returns the line of `doctor` about encryption.
pub fn check(home: &Home) -> Check {
    let found = status(home).and_then(|status| Ok((status, key_problem(home)?)));
    let (status, detail, fix) = match found {
        Err(error) => (Status::Failed, error.to_string(), None),
        Ok((_, Some(problem))) => (Status::Warning, problem, Some(KEY_FIX.into())),
        Ok((it, None)) => match it.state {
            State::Off | State::On => (Status::Ok, it.to_string(), None),
            State::Encrypting | State::Decrypting => (Status::Warning, it.to_string(), None),
        },
    };
    Check { name: "encryption", status, detail, fix }
}

impl Display for EncryptionStatus {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let unfinished = |f: &mut Formatter<'_>, switch| {
            write!(
                f,
                "being turned {switch}; if that was interrupted, `chronicle encryption {switch}` finishes it"
            )
        };
        match (self.state, &self.source) {
            (State::On, Some(source)) => write!(f, "on, with the key {source}"),
            (State::Encrypting, _) => unfinished(f, "on"),
            (State::Decrypting, _) => unfinished(f, "off"),
            _ => f.write_str("off; `chronicle encryption on` encrypts the history"),
        }
    }
}
