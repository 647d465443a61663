//! Stores API keys. They are set like settings, but each has its own file in `keys/`, so that no
//! listing, backup or shared `settings.toml` contains one.

use std::io::ErrorKind;
use std::path::PathBuf;

use chronicle_engine::encoding;
use serde_json::Value;

use super::Settings;
use crate::home::{Home, HomeFile};
use crate::{Error, Result};

/// This placeholder is shown in place of a saved key.
const SAVED: &str = "(saved)";
const MAX_KEY_BYTES: usize = 4096;

pub(super) fn is_key(setting: &str) -> bool {
    setting.ends_with("_api_key")
}

fn path(home: &Home, setting: &str) -> PathBuf {
    home.path(HomeFile::ApiKeys).join(setting)
}

/// Returns the key that was saved under a setting such as `openai_api_key`.
pub fn saved_key(home: &Home, setting: &str) -> Result<Option<String>> {
    let path = path(home, setting);
    match encoding::read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read.map_err(Error::file("read", &path))?.trim().into())),
    }
}

/// Returns the settings with the placeholder filled in for each key that is saved.
pub(super) fn with_placeholders(home: &Home, settings: Settings) -> Settings {
    let sign = |setting| path(home, setting).exists().then_some(SAVED);
    Settings {
        openai_api_key: sign("openai_api_key"),
        anthropic_api_key: sign("anthropic_api_key"),
        ..settings
    }
}

/// A request to save a key, or to delete it if `key` is empty.
pub(super) struct Change<'a> {
    setting: &'static str,
    key: &'a str,
}

impl<'a> Change<'a> {
    /// Returns `None` if the value is the placeholder for a saved key, which a form may send back
    /// unchanged.
    pub fn new(setting: &'static str, value: &'a Value) -> Result<Option<Change<'a>>> {
        let fits = |key: &&str| {
            key.len() <= MAX_KEY_BYTES && key.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let key = if value.is_null() { Some("") } else { value.as_str().map(str::trim) };
        let key = key.filter(fits).ok_or_else(|| {
            Error::Setting(format!("`{setting}` takes a key: one word of plain ASCII"))
        })?;
        Ok((key != SAVED).then_some(Change { setting, key }))
    }

    pub fn apply(&self, home: &Home) -> Result<()> {
        if !self.key.is_empty() {
            return home.replace_in(HomeFile::ApiKeys, self.setting, self.key.as_bytes());
        }
        let path = path(home, self.setting);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(Error::file("delete", &path)),
        }
    }
}
