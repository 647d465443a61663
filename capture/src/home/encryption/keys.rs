//! Saves a key in the keychain, in a key file or under a passphrase, and finds it again.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use chronicle_engine::{Backend, Key, KeyError, encoding};
use serde::{Deserialize, Serialize};

use super::keychain;
use super::passphrase::WrappedKey;
use super::recovery::{self, RECOVERY_KEY_VARIABLE, recovery_key};

const PASSPHRASE_VARIABLE: &str = "CHRONICLE_PASSPHRASE";
const KEY_FILE_VARIABLE: &str = "CHRONICLE_KEY_FILE";
const MAX_KEY_FILE_BYTES: u64 = 4096;

/// After a key was not found, it is not sought again for this long. A search can open a dialog or
/// take a fifth of a second, and a server would otherwise repeat it for every request.
const RETRY_AFTER: Duration = Duration::from_secs(15);

/// Holds the outcome of this process's last search for each key, by the key's id.
type Found = BTreeMap<String, Result<Key, (String, Instant)>>;
static FOUND: Mutex<Found> = Mutex::new(BTreeMap::new());
static ASK: OnceLock<fn(&str) -> Option<String>> = OnceLock::new();

/// Lets this process ask the user for a passphrase or a recovery key. `ask` shows a prompt and
/// returns the answer.
pub fn ask_with(ask: fn(&str) -> Option<String>) {
    ASK.get_or_init(|| ask);
}

/// Lets the next use of a home seek its key at once, even if that has just failed.
pub fn seek_keys_again() {
    found().retain(|_, outcome| outcome.is_ok());
}

fn found() -> MutexGuard<'static, Found> {
    FOUND.lock().unwrap_or_else(PoisonError::into_inner)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Returns the recovery key in the environment, if there is one.
pub fn given_recovery_key() -> io::Result<Option<Key>> {
    let parse = |text: String| {
        let why = format!("{RECOVERY_KEY_VARIABLE} must have 64 hexadecimal digits");
        recovery::parse(&text).ok_or_else(|| KeyError::io(why))
    };
    variable(RECOVERY_KEY_VARIABLE).map(parse).transpose()
}

/// Says where to keep a key.
pub enum KeyChoice {
    Keychain,
    KeyFile(PathBuf),
    Passphrase(String),
}

impl KeyChoice {
    /// Returns the key file or the passphrase that the environment names.
    pub fn from_env() -> Option<Self> {
        let file = variable(KEY_FILE_VARIABLE).map(|path| Self::KeyFile(path.into()));
        file.or_else(Self::passphrase_from_env)
    }

    pub fn passphrase_from_env() -> Option<Self> {
        variable(PASSPHRASE_VARIABLE).map(Self::Passphrase)
    }

    /// Returns the key that the chosen file already holds, or else a new one.
    pub(crate) fn new_key(&self) -> io::Result<Key> {
        match self {
            Self::KeyFile(path) if path.exists() => read_key_file(path).map_err(io::Error::other),
            _ => Key::generate().map_err(io::Error::other),
        }
    }
}

/// Says where a key is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "source")]
pub enum KeySource {
    Keychain,
    KeyFile { path: PathBuf },
    Passphrase(WrappedKey),
}

impl Display for KeySource {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keychain => f.write_str("in the system's keychain"),
            Self::KeyFile { path } => write!(f, "in {}", path.display()),
            Self::Passphrase(_) => f.write_str("behind a passphrase"),
        }
    }
}

/// Identifies a key and says where it is kept, without revealing it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyInfo {
    id: String,
    #[serde(flatten)]
    pub source: KeySource,
}

fn id_of(key: &Key) -> String {
    hex::encode(&blake3::derive_key("Chronicle 2026-12-30 key id", key.as_bytes())[..16])
}

fn read_key_file(path: &Path) -> Result<Key, String> {
    let name = path.display();
    let unreadable = |cause| format!("the key file {name} cannot be read: {cause}");
    let metadata = path.metadata().map_err(unreadable)?;
    let is_small_file = metadata.is_file() && metadata.len() <= MAX_KEY_FILE_BYTES;
    let key = match is_small_file.then(|| encoding::read_text(path)) {
        Some(Ok(text)) => recovery::parse(&text),
        Some(Err(cause)) if cause.kind() != io::ErrorKind::InvalidData => Err(unreadable(cause))?,
        _ => None,
    };
    key.ok_or_else(|| format!("{name} is not a key file, which holds 64 hexadecimal digits"))
}

impl KeyInfo {
    /// Saves a key where the user chose. A key file is never overwritten.
    pub(crate) fn save(key: &Key, choice: &KeyChoice) -> io::Result<Self> {
        let id = id_of(key);
        let failed = |what: &str, cause: &dyn Display| io::Error::other(format!("{what}: {cause}"));
        let source = match choice {
            KeyChoice::Keychain => {
                // The key is read back, because everything would be lost if it had not been kept.
                let saved = keychain::save(&id, &recovery_key(key));
                let saved = saved.and_then(|()| keychain::load(&id)).map_err(|it| it.to_string());
                saved.and_then(|text| text.ok_or("it did not keep the key".into())).map_err(
                    |why| {
                        io::Error::new(
                            io::ErrorKind::Unsupported,
                            failed("no keychain can be used", &why),
                        )
                    },
                )?;
                KeySource::Keychain
            }
            KeyChoice::Passphrase(passphrase) => KeySource::Passphrase(
                WrappedKey::new(key, passphrase)
                    .map_err(|why| failed("the passphrase is refused", &why))?,
            ),
            KeyChoice::KeyFile(path) => {
                let (path, plain) = (std::path::absolute(path)?, Backend::plain());
                if !path.exists() {
                    let written = plain.write(&path, format!("{}\n", recovery_key(key)).as_bytes());
                    let synced =
                        written.and_then(|()| plain.sync_folder(path.parent().unwrap_or(&path)));
                    synced
                        .map_err(|why| failed(&format!("cannot write {}", path.display()), &why))?;
                } else if id_of(&read_key_file(&path).map_err(io::Error::other)?) != id {
                    let why = "name a file that does not exist";
                    return Err(failed(&format!("{} holds another key", path.display()), &why));
                }
                KeySource::KeyFile { path }
            }
        };
        found().insert(id.clone(), Ok(key.clone()));
        Ok(Self { id, source })
    }

    /// Returns the key. It is sought only once in each process.
    pub(crate) fn find(&self) -> io::Result<Key> {
        self.find_asking(true)
    }

    pub(super) fn find_asking(&self, may_ask: bool) -> io::Result<Key> {
        let mut found = found();
        let may_ask = match found.get(&self.id) {
            Some(Ok(key)) => return Ok(key.clone()),
            Some(Err((why, at))) if at.elapsed() < RETRY_AFTER => return Err(KeyError::io(why)),
            Some(Err(_)) => false,
            None => may_ask,
        };
        let outcome = self.seek(ASK.get().filter(|_| may_ask).copied());
        found.insert(self.id.clone(), outcome.clone().map_err(|why| (why, Instant::now())));
        outcome.map_err(KeyError::io)
    }

    /// Says why the key is not where it is meant to be kept, if it is not.
    pub fn problem(&self) -> Option<String> {
        match &self.source {
            KeySource::Passphrase(_) => None,
            _ => self.load().err(),
        }
    }

    fn matching(&self, key: Option<Key>) -> Option<Key> {
        key.filter(|key| id_of(key) == self.id)
    }

    fn seek(&self, ask: Option<fn(&str) -> Option<String>>) -> Result<Key, String> {
        let given = variable(RECOVERY_KEY_VARIABLE);
        if let Some(key) = self.matching(given.as_deref().and_then(recovery::parse)) {
            return Ok(key);
        }
        let why = match (self.load(), given) {
            (Ok(key), _) => return Ok(key),
            (Err(why), Some(_)) => {
                return Err(format!("{RECOVERY_KEY_VARIABLE} is not its recovery key, and {why}"));
            }
            (Err(why), None) => why,
        };
        let wrapped = match &self.source {
            KeySource::Passphrase(wrapped) => Some(wrapped),
            KeySource::Keychain | KeySource::KeyFile { .. } => None,
        };
        let (prompt, wanted) = match wrapped {
            Some(_) => ("Passphrase: ".into(), "passphrase"),
            None => (format!("It is encrypted, and {why}.\nRecovery key: "), "recovery key"),
        };
        let Some(answer) = ask.and_then(|ask| ask(&prompt)) else {
            return Err(format!(
                "it is encrypted, and {why}. The recovery key also opens it: set {RECOVERY_KEY_VARIABLE}"
            ));
        };
        let key = self.matching(recovery::parse(&answer));
        key.or_else(|| self.matching(wrapped?.open(&answer)))
            .ok_or(format!("the {wanted} is wrong"))
    }

    /// Gets the key from the key file that the environment names, or else from where it is kept.
    fn load(&self) -> Result<Key, String> {
        let from_file = |path: &Path| {
            let other = || format!("the key file {} holds another key", path.display());
            self.matching(Some(read_key_file(path)?)).ok_or_else(other)
        };
        match (variable(KEY_FILE_VARIABLE).map(|path| from_file(path.as_ref())), &self.source) {
            (Some(Ok(key)), _) => Ok(key),
            (Some(Err(why)), KeySource::KeyFile { .. }) => Err(why),
            (None, KeySource::KeyFile { path }) => from_file(path),
            (_, KeySource::Keychain) => {
                let text = keychain::load(&self.id);
                let text = text.map_err(|why| format!("the keychain cannot be read ({why})"))?;
                let key = self.matching(text.as_deref().and_then(recovery::parse));
                key.ok_or("its key is not in the keychain".into())
            }
            (_, KeySource::Passphrase(wrapped)) => {
                let unset = format!("its passphrase is needed: set {PASSPHRASE_VARIABLE}");
                let key = wrapped.open(&variable(PASSPHRASE_VARIABLE).ok_or(unset)?);
                self.matching(key)
                    .ok_or(format!("the passphrase in {PASSPHRASE_VARIABLE} is wrong"))
            }
        }
    }
}
