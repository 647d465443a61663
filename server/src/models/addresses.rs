//! Records which base URLs were set over HTTP, and which API keys may be sent to each.
//!
//! A caller who can change settings over HTTP cannot read a key, and must not obtain one by
//! pointing a provider at their own server. Such a URL therefore receives only keys that were saved
//! with it or after it. The file holds only hashes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::home::{Home, HomeFile};
use serde::{Deserialize, Serialize};

use crate::caller::Caller;
use crate::json_file::JsonFile;

/// Maps each restricted URL to the keys that it may receive. A URL stays listed after the setting
/// changes, because another process may have just read the old setting.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Addresses(BTreeMap<String, BTreeSet<String>>);

impl JsonFile for Addresses {
    const FILE: HomeFile = HomeFile::KeyAddresses;
    const LOCK: HomeFile = HomeFile::KeyAddressesLock;
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}

impl Addresses {
    pub fn may_get(&self, address: &str, key: &str) -> bool {
        self.0.get(&hash(address)).is_none_or(|keys| keys.contains(&hash(key)))
    }

    /// Records URLs and keys that are about to be saved as settings.
    pub fn note(home: &Home, given: &[&str], keys: &[&str], caller: Caller) -> Result<()> {
        if given.is_empty() && keys.is_empty() {
            return Ok(());
        }
        Addresses::update(home, |Addresses(limited)| {
            let settings = Settings::load(home).unwrap_or_default();
            let present: Vec<_> = [&settings.llm_base_url, &settings.ask_base_url]
                .into_iter()
                .filter_map(Option::as_deref)
                .collect();
            for address in given {
                if caller == Caller::User {
                    limited.remove(&hash(address));
                } else if !present.contains(address) {
                    limited.entry(hash(address)).or_default();
                }
            }
            for address in given.iter().chain(&present) {
                if let Some(allowed) = limited.get_mut(&hash(address)) {
                    allowed.extend(keys.iter().map(|key| hash(key)));
                }
            }
            Ok(())
        })
    }
}
