//! Keeps secrets in the system's keychain: the Secret Service on Linux, Keychain on macOS and the
//! Credential Manager on Windows. Each secret is stored under the id of its key.
//!
//! Nothing is ever deleted from the keychain, because backups and restored copies of a home look
//! for their key there too.

pub(super) use system::{load, save};

type Outcome<T> = Result<T, system::Error>;

const SERVICE: &str = "chronicle";

/// The `keyring` crate is not used here, because it never connects again after one failure, and it
/// would add a second version of zbus.
#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashMap;

    use secret_service::EncryptionType;
    pub use secret_service::Error;
    use secret_service::blocking::{Item, SecretService};

    use super::{Outcome, SERVICE};

    fn attributes(id: &str) -> HashMap<&str, &str> {
        HashMap::from([("service", SERVICE), ("username", id)])
    }

    /// If the secret is locked, the desktop asks the user first.
    pub fn load(id: &str) -> Outcome<Option<String>> {
        let service = SecretService::connect(EncryptionType::Dh)?;
        let found = service.search_items(attributes(id))?;
        if let (None, Some(locked)) = (found.unlocked.first(), found.locked.first()) {
            locked.unlock()?;
        }
        let secret = found.unlocked.first().or(found.locked.first()).map(Item::get_secret);
        Ok(secret.transpose()?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub fn save(id: &str, secret: &str) -> Outcome<()> {
        let service = SecretService::connect(EncryptionType::Dh)?;
        // Any other collection might be the session's, which is lost at logout.
        let collection = service.get_default_collection()?;
        if collection.is_locked()? {
            collection.unlock()?;
        }
        let label = "Chronicle's encryption key";
        collection.create_item(label, attributes(id), secret.as_bytes(), true, "text/plain")?;
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use keyring::Entry;
    pub use keyring::Error;

    use super::{Outcome, SERVICE};

    pub fn load(id: &str) -> Outcome<Option<String>> {
        match Entry::new(SERVICE, id)?.get_password() {
            Err(Error::NoEntry) => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn save(id: &str, secret: &str) -> Outcome<()> {
        Entry::new(SERVICE, id)?.set_password(secret)
    }
}
