//! Gives the passages their vectors, and lets queries search them by meaning.
//!
//! ```text
//! passages without a vector ─► model, outside any transaction ─► the index `history_meaning`
//! ```
//!
//! `embedding` does that for one batch. `background` paces it in a server or recorder, and
//! [`Core::index_meaning`] runs it to the end. `procedures` has what the stored query
//! `close_passages` calls.
//!
//! May use: `extensions`.

mod background;
mod embedding;
mod procedures;

use std::fmt::{self, Display, Formatter};
use std::num::NonZero;

use anyhow::Result;
use chronicle_capture::history::{VECTOR_INDEX, vector_model};
use chronicle_engine::Graph;
use schemars::JsonSchema;
use serde::Serialize;

pub use background::start_embedding;
pub(super) use procedures::register;

use super::{Core, counted};
use crate::models::meaning::{Meaning, ModelList, State};

/// `models index` stores this many vectors at a time, and an interruption loses no more.
const BATCH: usize = 256;

/// Says how many passages can be found by their meaning.
#[derive(Serialize, JsonSchema)]
pub struct Backlog {
    /// Counts the passages that have a vector from the chosen model.
    pub indexed: u64,
    /// Counts the passages that have none yet.
    pub waiting: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct LocalModels {
    #[serde(flatten)]
    list: ModelList,
    /// This is null unless the model for search by meaning is installed.
    passages: Option<Backlog>,
}

impl Core {
    /// Embeds every passage that has no vector, newest first, on all cores.
    pub fn index_meaning(&self, mut report: impl FnMut(&Backlog)) -> Result<Backlog> {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        loop {
            let batch = embedding::embed_newest(&self.history, &self.meaning(), BATCH, threads)?;
            let backlog = self.backlog()?;
            report(&backlog);
            // A batch that is not full had the last passages, apart from those recorded since.
            if batch.passages < BATCH {
                return Ok(backlog);
            }
        }
    }

    pub fn backlog(&self) -> Result<Backlog> {
        let (store, chosen) = (self.history.store(), self.meaning().chosen());
        let graph = store.snapshot()?;
        if chosen.is_some_and(|entry| vector_model(&graph) == Some(entry.id)) {
            let counts = store.vector_counts(VECTOR_INDEX)?;
            let indexed = counts.with_vector;
            return Ok(Backlog { indexed, waiting: counts.total - indexed });
        }
        let count = |label| graph.node_count(Some(label));
        Ok(Backlog { indexed: 0, waiting: graph.catalog().find("passage").map_or(Ok(0), count)? })
    }

    /// Says in a line whether search goes by meaning. A profile is not told how much there is.
    pub(super) fn meaning_status(&self) -> Result<String> {
        Ok(match self.meaning().verified_state() {
            State::Ready if self.is_limited() => "on".into(),
            State::Ready => format!("on; {}", self.backlog()?),
            other => format!("off, because {}", self.unusable(&other)),
        })
    }

    /// Says why a search or a pack may have missed something that is close in meaning. A missing
    /// model, or a small backlog, is mentioned only if nothing was found.
    pub fn meaning_note(&self, found_nothing: bool) -> Result<Option<String>> {
        Ok(match self.meaning().state() {
            State::Off => None,
            State::Missing if !found_nothing => None,
            State::Ready if self.is_limited() => None,
            State::Ready => {
                let backlog = self.backlog()?;
                let tolerated = if found_nothing { 0 } else { backlog.indexed };
                (backlog.waiting > tolerated)
                    .then(|| format!("Search by meaning is incomplete: {backlog}."))
            }
            other => Some(format!("Searched by words alone: {}.", self.unusable(&other))),
        })
    }

    /// The cause of damage names a file, which a profile is not shown.
    fn unusable(&self, state: &State) -> String {
        match state {
            State::Damaged(_) if self.is_limited() => "the model is damaged".into(),
            _ => state.to_string(),
        }
    }

    fn meaning(&self) -> Meaning {
        Meaning::new(&self.home)
    }
}

impl LocalModels {
    /// `core` is called only if there is a model, so that listing none opens no history.
    pub fn new(meaning: &Meaning, core: impl FnOnce() -> Result<Core>) -> Result<Self> {
        let list = meaning.list()?;
        let passages = (meaning.state() == State::Ready).then(|| core()?.backlog()).transpose()?;
        Ok(Self { list, passages })
    }
}

impl Display for Backlog {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} indexed", counted(self.indexed as usize, "passage"))?;
        match self.waiting {
            0 => Ok(()),
            waiting => write!(f, ", {waiting} waiting (`chronicle models index` finishes them)"),
        }
    }
}

impl Display for LocalModels {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.list.fmt(f)?;
        self.passages.iter().try_for_each(|backlog| writeln!(f, "history  {backlog}"))
    }
}
