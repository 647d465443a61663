//! Holds what all the operations that write have in common.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_capture::history::{self, History};
use chronicle_capture::home::settings::Settings;
use chronicle_capture::privacy::Rules;
use schemars::JsonSchema;
use serde::Serialize;

use super::Core;
use crate::caller::Refusal;

/// Describes what a change did, with details for programs and a `message` for people.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Result")]
pub struct ChangeResult<T> {
    #[serde(flatten)]
    pub(super) details: T,
    pub(super) message: String,
}

impl<T> Display for ChangeResult<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Core {
    /// Returns the history for writing, after applying the half-life from the current settings.
    /// A profile needs the right to write. If it hides anything it is refused even so, because the
    /// results and errors of a write tell of the whole history.
    pub fn writer(&self) -> Result<&History> {
        self.require_right_to_write()?;
        self.require_whole_history("change the graph")?;
        self.history.set_half_life_hours(Settings::load(&self.home)?.half_life_hours()?)?;
        Ok(&self.history)
    }

    /// Returns the exclusion and masking rules from the current settings.
    pub fn rules(&self) -> Result<Rules> {
        Ok(Rules::new(&Settings::load(&self.home)?)?)
    }
}

/// Turns the caller's mistakes into a [`Refusal`], and leaves failures of the store as they are.
pub(super) fn refusal(error: history::Error) -> anyhow::Error {
    use history::Error::{Ambiguous, NoEdit, NoEntity, NoSession, Refused};
    match error {
        NoSession(_) | NoEntity(_) | NoEdit(_) => Refusal::NotFound(error.to_string()).into(),
        Ambiguous { .. } | Refused(_) => Refusal::Invalid(error.to_string()).into(),
        other => other.into(),
    }
}
