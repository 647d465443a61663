//! Reads and updates small JSON files in the home folder that several processes share.
//!
//! May use: nothing else in this crate.

use std::io;

use anyhow::{Context, Result};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_engine::encoding::decode;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait JsonFile: Default + Serialize + DeserializeOwned {
    const FILE: HomeFile;
    /// A process holds this lock while it changes the file.
    const LOCK: HomeFile;

    fn load(home: &Home) -> Result<Self> {
        let path = home.path(Self::FILE);
        let Some(bytes) = home.read(Self::FILE)? else { return Ok(Self::default()) };
        let text = decode(&*bytes).and_then(io::read_to_string);
        let text = text.with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_str(&text)
            .with_context(|| format!("{} is damaged; mend or delete it", path.display()))
    }

    fn save(&self, home: &Home) -> Result<()> {
        Ok(home.replace(Self::FILE, &serde_json::to_vec_pretty(self)?)?)
    }

    /// Runs `change` under a lock, and writes the file if it succeeded and changed anything.
    fn update<T>(home: &Home, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = home.lock(Self::LOCK)?;
        let mut contents = Self::load(home)?;
        let before = serde_json::to_vec(&contents)?;
        let result = change(&mut contents)?;
        if serde_json::to_vec(&contents)? != before {
            contents.save(home)?;
        }
        Ok(result)
    }
}
