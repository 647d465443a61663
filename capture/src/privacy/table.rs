//! Loads `windows.toml`, and normalises names and titles so that they can be compared with it.

use std::sync::LazyLock;

use chronicle_engine::encoding::is_invisible;
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Table {
    pub apps: Vec<Name>,
    pub exact_apps: Vec<Name>,
    pub lock_screens: Vec<Name>,
    pub same_apps: Vec<Vec<Name>>,
    pub sites: Vec<String>,
    pub vaults: Vaults,
    pub browsers: Browsers,
    pub private: Markers,
}

#[derive(Deserialize)]
pub(super) struct Vaults {
    pub names: Vec<Name>,
    pub popups: Vec<Name>,
    pub words: Vec<String>,
    pub hosts: Vec<String>,
    pub paths: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Browsers {
    pub chromium: Vec<Name>,
    pub firefox: Vec<Name>,
    pub exact_firefox: Vec<Name>,
    pub unmarked: Vec<Name>,
}

#[derive(Deserialize)]
pub(super) struct Markers {
    pub any_app: Vec<String>,
    pub chromium: Vec<String>,
    pub firefox: Vec<String>,
}

pub(super) static BUILT_IN: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("windows.toml")).expect("the built-in table is valid")
});

/// A name as lower-case words, without punctuation.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
pub(super) struct Name {
    /// Each word has a space on either side, so that `contains` matches whole words.
    spaced: String,
    squeezed: String,
}

impl From<String> for Name {
    fn from(name: String) -> Name {
        Name::new(&name)
    }
}

impl Name {
    pub fn new(name: &str) -> Name {
        let lower = plain(name);
        let stem = lower.trim_end_matches(".exe").trim_end_matches(".app");
        let words: Vec<_> =
            stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        Name { spaced: format!(" {} ", words.join(" ")), squeezed: words.concat() }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.spaced.split_whitespace()
    }

    /// Returns the words with nothing between them.
    pub fn squeezed(&self) -> &str {
        &self.squeezed
    }

    pub fn holds_any(&self, names: &[Name]) -> bool {
        names.iter().any(|name| self.spaced.contains(&name.spaced))
    }

    /// Returns the words that follow `start`, if the name begins with it.
    pub fn after(&self, start: &Name) -> Option<impl Iterator<Item = &str>> {
        self.spaced.strip_prefix(&start.spaced).map(str::split_whitespace)
    }
}

/// Converts text to lower case with single spaces, and removes the invisible characters that apps
/// put in titles.
pub(super) fn plain(text: &str) -> String {
    text.replace(is_invisible, "").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}
