//! Limits a [`Core`] to the share of the history that a profile permits.

use std::sync::Arc;

use anyhow::Result;
use chronicle_capture::home::profiles::{self, Profile};

use super::Core;
use crate::caller::Refusal;

impl Core {
    /// Returns a copy that is limited by the profile of this name, as it is saved at this moment.
    /// It fails if there is no such profile, or if the file of profiles is damaged.
    ///
    /// This reads one small file, so call it for each request.
    pub fn as_profile(&self, name: &str) -> Result<Core> {
        let missing = || Refusal::NotFound(format!("there is no profile named {name:?}"));
        let profile = profiles::get(&self.home, name)?.ok_or_else(missing)?;
        Ok(Core { profile: Some(Arc::new(profile)), ..self.clone() })
    }

    /// Returns the profile that limits this copy, if any.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_deref()
    }
}
