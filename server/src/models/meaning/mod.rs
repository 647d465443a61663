//! Gets, checks and runs the local model that turns text into vectors.
//!
//! ```text
//! hub or folder ─► checksums ─► prepare ─► one file in the models folder ─► Encoder
//! ```
//!
//! Only [`Meaning::pull`] uses the network. The file's format and the arithmetic are in the crate
//! `chronicle-encoder`.
//!
//! May use: `http`, `variables`.

mod background;
mod catalog;
mod folder;
mod hub;
mod listing;
mod loaded;
mod pull;

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use chronicle_capture::home::Home;
use chronicle_capture::home::settings::Settings;

pub use catalog::Entry;
pub use listing::ModelList;
pub use loaded::{Encoder, rest};
pub use pull::Progress;

use folder::Folder;

/// Commands and routes call the model by this name, whichever entry the settings choose.
pub const PURPOSE: &str = "meaning";

const PULL: &str = "chronicle models pull meaning";

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// `meaning_model` is `off`, or the settings cannot be read.
    Off,
    Missing,
    /// This names the file and says what is wrong with it.
    Damaged(String),
    Ready,
}

impl Display for State {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("the model for search by meaning is ")?;
        match self {
            State::Off => f.write_str("off (`meaning_model`)"),
            State::Missing => write!(f, "not installed; run `{PULL}`"),
            State::Damaged(why) => write!(f, "damaged ({why}); run `{PULL}`"),
            State::Ready => f.write_str("installed"),
        }
    }
}

impl std::error::Error for State {}

/// Gives access to the model that a home's settings choose. Each call looks at the settings and the
/// folder anew. All handles in a process share one loaded model.
#[derive(Clone)]
pub struct Meaning {
    home: Home,
}

impl Meaning {
    /// This touches no file.
    pub fn new(home: &Home) -> Meaning {
        Meaning { home: home.clone() }
    }

    /// Returns the model that the settings choose, whether or not it is installed.
    pub fn chosen(&self) -> Option<&'static Entry> {
        Entry::of(Settings::load(&self.home).ok()?.meaning_model)
    }

    /// Reads only the header of the model's file. Damage elsewhere in it is reported once this
    /// process has come across it, and until the file changes.
    pub fn state(&self) -> State {
        let Some(entry) = self.chosen() else { return State::Off };
        loaded::state(&self.folder().model(entry), entry)
    }

    /// Works like [`Meaning::state`], but checks the whole file the first time that it sees it.
    pub fn verified_state(&self) -> State {
        let Some(entry) = self.chosen() else { return State::Off };
        loaded::verified_state(&self.folder().model(entry), entry)
    }

    /// Returns the model, and loads it if necessary. The error is never [`State::Ready`].
    pub fn load(&self) -> Result<Arc<Encoder>, State> {
        let entry = self.chosen().ok_or(State::Off)?;
        loaded::load(&self.folder().model(entry), entry)
    }

    fn folder(&self) -> Folder {
        Folder::of(&self.home)
    }
}

/// Formats a size as in "223 MB".
pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
