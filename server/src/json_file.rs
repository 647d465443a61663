//! Reads and updates small JSON files in the home folder that several processes share.
//!
//! May use: nothing else in this crate.

use std::io::ErrorKind;

use anyhow::{Context, Result};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_engine::encoding::read_text;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait JsonFile: Default + Serialize + DeserializeOwned {
    const FILE: HomeFile;
    /// A process holds this lock while it changes the file.
    const LOCK: HomeFile;

    fn load(home: &Home) -> Result<Self> {
        let path = home.path(Self::FILE);
        let text = match read_text(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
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
