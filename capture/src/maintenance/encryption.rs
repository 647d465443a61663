//! Turns a home's encryption on and off, in place, while other processes go on using the home.
//!
//! A conversion first records that it has begun. From then on, every process writes new files in
//! the new form and reads both forms. Each old file is then replaced in one step. So the home is
//! whole at every moment, and running the conversion again finishes it.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use chronicle_engine::{Backend, Key, Store};

use super::scratch::Scratch;
use crate::Error;
use crate::history::{Error::Refused, Result};
use crate::home::encryption::{self, KeyChoice, KeyInfo, State, StateFile};
use crate::home::{Home, HomeFile};

/// Is told how many files have been converted, and how many there are.
pub type Progress<'p> = &'p dyn Fn(usize, usize);

/// A conversion that has its key, and keeps out backups, restores and other conversions.
pub struct Conversion<'h> {
    home: &'h Home,
    _scratch: Scratch<'h>,
    info: KeyInfo,
    key: Key,
    /// This is the state that the home was in.
    pub before: State,
}

fn refused(error: io::Error) -> crate::history::Error {
    Refused(error.to_string())
}

impl<'h> Conversion<'h> {
    /// Saves the key where `choice` says, and makes a key first if the home has none. Without a
    /// choice, the key stays where it is, or a new one goes to the keychain.
    ///
    /// If there is no keychain, `instead` is told why and may give another choice.
    pub fn to_encrypted(
        home: &'h Home,
        choice: Option<KeyChoice>,
        instead: impl FnOnce(&str) -> Result<KeyChoice>,
    ) -> Result<Self> {
        let scratch = Scratch::acquire(home)?;
        let (before, old, key) = match (home.encryption(), lost_key(home)?) {
            (_, Some(key)) => (State::Encrypting, None, Some(key)),
            (file, None) => {
                let (store, file) = (home.open_store()?, file?);
                if file.as_ref().is_none_or(|it| it.state != State::On) {
                    refuse_obstacles(home, &store)?;
                }
                let key = file.as_ref().map(|it| it.key.find()).transpose().map_err(refused)?;
                (file.as_ref().map_or(State::Off, |it| it.state), file.map(|it| it.key), key)
            }
        };
        let (info, key) = match (choice, old.zip(key.clone())) {
            (None, Some((info, key))) if info.problem().is_none() => (info, key),
            (choice, _) => {
                let choice = choice.or_else(KeyChoice::from_env).unwrap_or(KeyChoice::Keychain);
                refuse_inside(home, &choice)?;
                let key = key.map_or_else(|| choice.new_key(), Ok).map_err(refused)?;
                let info = match KeyInfo::save(&key, &choice) {
                    Err(none) if none.kind() == ErrorKind::Unsupported => {
                        KeyInfo::save(&key, &instead(&none.to_string())?)
                    }
                    saved => saved,
                };
                (info.map_err(refused)?, key)
            }
        };
        let state = if before == State::On { State::On } else { State::Encrypting };
        home.set_encryption(Some(StateFile::new(state, info.clone(), &key)))?;
        Ok(Self { home, _scratch: scratch, info, key, before })
    }

    pub fn recovery_key(&self) -> String {
        encryption::recovery_key(&self.key)
    }

    /// Encrypts whatever is not encrypted yet.
    pub fn finish(self, progress: Progress) -> Result<()> {
        match self.before {
            State::On => Ok(()),
            _ => finish_encrypting(self.home, self.info, &self.key, progress),
        }
    }
}

/// Returns the recovery key in the environment if it opens the store, but `encryption.json` is
/// missing or damaged.
fn lost_key(home: &Home) -> Result<Option<Key>> {
    let (Some(key), store) =
        (encryption::given_recovery_key().map_err(refused)?, home.path(HomeFile::Store))
    else {
        return Ok(None);
    };
    let is_lost = store.exists()
        && matches!(home.open_store(), Err(chronicle_engine::Error::Key(_)))
        && Store::open_with_key(&store, &key).is_ok();
    Ok(is_lost.then_some(key))
}

/// Fails, before anything is changed, if a conversion could not be finished.
fn refuse_obstacles(home: &Home, store: &Store) -> Result<()> {
    for kind in encrypted_kinds() {
        if let Some(link) = home.files_of(kind)?.iter().find(|file| file.path.is_symlink()) {
            let why = "is a link, which cannot be converted: put what it points to in its place";
            return Err(Refused(format!("{} {why}", link.path.display())));
        }
    }
    Ok(store.verify_checksums()?)
}

/// Lists the kinds of file that are converted one by one. The engine converts the store.
fn encrypted_kinds() -> impl Iterator<Item = HomeFile> {
    HomeFile::ALL.iter().copied().filter(|kind| kind.is_encrypted() && *kind != HomeFile::Store)
}

fn refuse_inside(home: &Home, choice: &KeyChoice) -> Result<()> {
    let KeyChoice::KeyFile(path) = choice else { return Ok(()) };
    let path = std::path::absolute(path).map_err(Error::file("find", path))?;
    match path.ancestors().find(|it| it.exists()).map(|it| home.contains(it)).transpose()? {
        Some(true) => Err(Refused(format!(
            "{} is inside the folder that it would protect: choose another place",
            path.display()
        ))),
        _ => Ok(()),
    }
}

/// Begins to encrypt a plain home with the key of a backup. The caller holds [`Scratch`].
pub(super) fn adopt(home: &Home, info: KeyInfo, key: Key) -> Result<(KeyInfo, Key)> {
    // On another machine the key is not yet where the backup says. If it cannot be saved either,
    // `encryption status` says so, and the recovery key goes on working.
    let choice = match (KeyChoice::from_env(), info.problem()) {
        (Some(file @ KeyChoice::KeyFile(_)), _) => Some(file),
        (_, Some(_)) => Some(KeyChoice::Keychain),
        (_, None) => None,
    };
    let info = choice.and_then(|choice| KeyInfo::save(&key, &choice).ok()).unwrap_or(info);
    home.set_encryption(Some(StateFile::new(State::Encrypting, info.clone(), &key)))?;
    Ok((info, key))
}

/// Encrypts the files of a home whose state is [`State::Encrypting`]. The caller holds [`Scratch`].
pub(super) fn finish_encrypting(
    home: &Home,
    info: KeyInfo,
    key: &Key,
    progress: Progress,
) -> Result<()> {
    convert(home, progress)?;
    Ok(home.set_encryption(Some(StateFile::new(State::On, info, key)))?)
}

/// Decrypts a home. The key stays where it is kept, because earlier backups need it.
pub fn decrypt(home: &Home, progress: Progress) -> Result<()> {
    let _scratch = Scratch::acquire(home)?;
    refuse_obstacles(home, &home.open_store()?)?;
    let Some(StateFile { key: info, .. }) = home.encryption()? else { return Ok(()) };
    let key = info.find().map_err(refused)?;
    home.set_encryption(Some(StateFile::new(State::Decrypting, info, &key)))?;
    convert(home, progress)?;
    Ok(home.set_encryption(None)?)
}

/// Gives every file that holds history the form of new files.
fn convert(home: &Home, progress: Progress) -> Result<()> {
    let (mut files, mut folders) = (Vec::new(), BTreeSet::new());
    {
        // No file is being written while this is held, so any temporary file has been abandoned.
        let _lock = home.lock(HomeFile::EncryptionLock)?;
        for kind in encrypted_kinds() {
            home.temp_files_beside(kind)?.iter().try_for_each(|file| file.delete())?;
            for file in home.files_of(kind)? {
                match (file.is_temp_file(), file.is_regular) {
                    (true, _) => file.delete()?,
                    (false, true) => files.push(file),
                    (false, false) => tracing::warn!("{} is left as it is", file.path.display()),
                }
            }
        }
    }
    progress(0, files.len() + 1);
    home.open_store()?.convert()?;
    for (file, done) in files.iter().zip(1..) {
        progress(done, files.len() + 1);
        // Without the lock, this could put an old version of the file in place of a new one.
        let _lock = home.lock(HomeFile::EncryptionLock)?;
        match home.backend().convert(&file.path) {
            Err(gone) if gone.kind() == ErrorKind::NotFound => {}
            Err(why) if why.kind() == ErrorKind::InvalidData => {
                tracing::warn!("{} is left as it is: {why}", file.path.display());
            }
            other => other.map_err(Error::file("convert", &file.path))?,
        }
        folders.extend(file.path.parent());
    }
    for folder in folders {
        let synced = crate::home::if_present(Backend::plain().sync_folder(folder));
        synced.map_err(Error::file("write", folder))?;
    }
    Ok(())
}
