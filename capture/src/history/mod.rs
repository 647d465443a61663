//! Stores evidence and keeps the graph in step with it. Every write to a history passes through
//! this module, which maintains the rule `graph = fold(facts, edits)`.
//!
//! ```text
//! Redacted ─► evidence ─► facts ─► shards ─► fold ─► nodes and edges
//!                │                            ▲
//!                └─► documents              edits
//! ```
//!
//! A folder uses only those that are listed below it.
//!
//! | Folder | Its job |
//! |---|---|
//! | `erase` | Takes evidence away, by `forget` or by expiry, and masks what is stored. |
//! | `edits` | Checks the changes that users, their queries and models make to the graph. |
//! | `views` | Finds entities, and builds the graph of a scope or of a profile's share. |
//! | `evidence` | Appends frames, events, utterances and memories, and extracts their facts. |
//! | `documents` | Reads the evidence into documents, passages and actions. |
//! | `fold` | Stores the shards, edits, patches and sessions, and derives the graph from them. |
//! | `schema` | Defines the labels, indexes and stored rows. |
//!
//! Three files work on the whole history: `build` folds it again, `verify` checks that its shards
//! and its evidence agree, and `migrate` upgrades it from an earlier version. `pattern` matches
//! text in any of its spellings, and `vectors` defines the index for search by meaning.
//! `transactions` keeps the constraints of a user from stopping any of these writes.
//!
//! Every method of [`History`] runs as one transaction, and leaves the graph as a full build would
//! produce it. The only exception is what a user's query has created, which the fold leaves alone.
//!
//! May use: `extract`, `passages`, `privacy`, `home`, `record`, `error`.

mod build;
mod documents;
mod edits;
mod erase;
mod error;
mod evidence;
mod fold;
mod migrate;
mod pattern;
mod schema;
#[cfg(test)]
mod tests;
mod transactions;
mod vectors;
mod verify;
mod version;
mod views;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use chronicle_engine::{Store, encoding};

pub use build::{BuildReport, half_life_hours};
pub use documents::passages_in;
pub use edits::changes::on_change;
pub use edits::patches::{PATCH_LABELS, PatchOutcome, PromptSources};
pub use edits::replies::Epoch;
pub(crate) use erase::forget::{Images, images};
pub use erase::mentions::Mentions;
#[doc(hidden)]
pub use erase::redact::Redaction;
pub use erase::selection::{Forgotten, Selection};
pub use error::{Error, Result};
pub use evidence::Appended;
pub(crate) use evidence::estimates::Fate;
pub use evidence::sessions::NewSession;
pub use fold::decay::decayed;
pub use fold::log::{Edit, Op, edits};
pub use fold::patches::{Patch, RELATIONS, patches};
pub use fold::sessions::Session;
pub use migrate::PROGRESS;
pub use pattern::Pattern;
#[doc(hidden)]
pub use schema::indexes::VECTOR_INDEX;
pub use schema::indexes::needs_index;
pub use schema::is_history;
#[doc(hidden)]
pub use vectors::{average_vector, vector_model};
#[doc(hidden)]
pub use views::lookup::extracted_name;
pub use views::lookup::{find, similar};
pub use views::scope::{Scope, scope};
#[doc(hidden)]
pub use views::share::{Share, ShareGraph};

use crate::extract::Rules;
use crate::home::{Home, HomeFile};
use fold::Fold;

/// A handle to a recorded history. Clones refer to the same history, and any number of processes
/// may have it open.
#[derive(Clone)]
pub struct History {
    store: Store,
    rules_file: Option<PathBuf>,
    rules: Arc<OnceLock<Option<Rules>>>,
}

impl History {
    /// Opens the history in `home`, and creates both if they do not exist. A history from an
    /// earlier version is upgraded. Apart from that, opening loads nothing that grows with the
    /// history.
    pub fn open(home: &Home) -> Result<History> {
        home.create()?;
        History::on(home.open_store()?, Some(home.path(HomeFile::ExtractRules)))
    }

    /// Creates a history in memory, which lasts until its last clone is dropped.
    pub fn in_memory() -> Result<History> {
        History::on(Store::in_memory()?, None)
    }

    fn on(store: Store, rules_file: Option<PathBuf>) -> Result<History> {
        let history = History { store, rules_file, rules: Arc::default() };
        history.migrate()?;
        Ok(history)
    }

    /// Returns the store, for reading. A query that writes to it must pass its changes to
    /// [`on_change`].
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Returns the id of the person whom a speaker's label names, such as `Chen, Maya (Acme)`.
    #[doc(hidden)]
    pub fn speaker_id(&self, label: &str) -> Option<Arc<str>> {
        self.rules().read_speaker(label).map(|person| person.id)
    }

    /// Reads the user's `extract.toml` and combines it with the built-in extraction tables. Returns
    /// `None` if there is no such file.
    fn own_rules(&self) -> Result<Option<Rules>> {
        let Some(path) = &self.rules_file else { return Ok(None) };
        let invalid = |message| Error::Rules { path: path.clone(), message };
        match encoding::read_text(path) {
            Ok(own) => Rules::new(&own).map(Some).map_err(invalid),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(invalid(error.to_string())),
        }
    }

    /// Returns the extraction tables for new evidence, which are loaded on first use. A mistake in
    /// the user's file must not stop a recording, so this only logs a warning and uses the built-in
    /// tables. A full build can apply the corrected file later.
    fn rules(&self) -> &Rules {
        let warn = |error: &Error| {
            tracing::warn!(
                "{error}\nUsing the built-in tables. Once it is fixed, run `chronicle graph build --full`."
            )
        };
        let own = self.rules.get_or_init(|| self.own_rules().inspect_err(warn).ok().flatten());
        own.as_ref().unwrap_or_else(|| Rules::built_in())
    }

    fn write<T>(&self, change: impl FnOnce(&mut Fold) -> Result<T>) -> Result<T> {
        self.transact(|tx| {
            let mut fold = Fold::new(tx)?;
            let value = change(&mut fold)?;
            fold.finish()?;
            Ok(value)
        })
    }
}
