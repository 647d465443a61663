//! Limits a [`Core`] to what a profile permits.
//!
//! If the profile hides any evidence, the databases of such a `Core` read only the profile's
//! [`Share`]. So an operation that only runs queries needs no check of its own. One that writes, or
//! that reads the history or the home folder directly, must call one of the `require_` methods.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use chronicle_capture::history::{self, Share, ShareGraph};
use chronicle_capture::home::profiles::{self, Profile};
use chronicle_lang::{Database, Error, ErrorKind, Options};
use jiff::Timestamp;

use super::{Core, extensions};
use crate::caller::Refusal;

/// A process keeps the shares of at most this many profiles.
const KEPT_PROFILES: usize = 8;

/// Says which profile limits a [`Core`].
#[derive(Clone, Default)]
pub(super) struct Access {
    /// The profile, with the `Core` that it was applied to.
    current: Option<(Arc<Applied>, Arc<Core>)>,
    /// The profiles that were used last, latest first. All clones of a `Core` share the list.
    recent: Arc<Mutex<Vec<Arc<Applied>>>>,
}

/// A profile, with what is worth keeping from one of its requests to the next.
struct Applied {
    profile: Profile,
    /// This is `None` if the profile hides no evidence.
    share: Option<Arc<Share>>,
    db: Database,
    built_in_db: Database,
}

impl Applied {
    fn new(core: &Core, profile: Profile) -> Applied {
        let share = profile.limits_history().then(|| Arc::new(Share::new(&core.history, &profile)));
        let limited = |db: &Database| match share.clone() {
            Some(share) => db.restricted(move |options| Ok(Box::new(open(&share, options)?))),
            None => db.clone(),
        };
        Applied { db: limited(&core.db), built_in_db: limited(&core.built_in_db), profile, share }
    }
}

/// Brings a share up to date. The first time, that may take longer than a query is allowed, so only
/// cancelling stops it.
fn open(share: &Share, options: &Options) -> chronicle_lang::Result<ShareGraph> {
    let check = || match options.cancel.as_ref().is_some_and(|it| it.load(Ordering::Relaxed)) {
        true => Err(Error::new(ErrorKind::Cancelled, "the query was cancelled")),
        false => Ok(()),
    };
    let check = || check().map_err(|error| history::Error::Interrupted(error.into()));
    share.open(Timestamp::now(), &check).map_err(extensions::failure)
}

impl Core {
    /// Returns a copy that is limited by the profile of this name, as it is saved at this moment.
    /// It fails if there is no such profile, or if the file of profiles is damaged.
    ///
    /// This reads one small file, so call it for each request.
    pub fn as_profile(&self, name: &str) -> Result<Core> {
        self.require_no_profile("take on another profile")?;
        let found = profiles::get(&self.home, name);
        let mut recent = self.access.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let last = recent.extract_if(.., |applied| applied.profile.name == name).last();
        let missing = || Refusal::NotFound(format!("there is no profile named {name:?}"));
        let profile = found?.ok_or_else(missing)?;
        let applied = last.filter(|last| last.profile == profile);
        let applied = applied.unwrap_or_else(|| Arc::new(Applied::new(self, profile)));
        recent.truncate(KEPT_PROFILES - 1);
        recent.insert(0, Arc::clone(&applied));
        let (db, built_in_db) = (applied.db.clone(), applied.built_in_db.clone());
        let current = Some((applied, Arc::new(self.clone())));
        let access = Access { current, ..self.access.clone() };
        Ok(Core { db, built_in_db, access, ..self.clone() })
    }

    /// Returns the profile that limits this copy, if any.
    pub fn profile(&self) -> Option<&Profile> {
        self.access.current.as_ref().map(|(applied, _)| &applied.profile)
    }

    /// Returns a copy that reads the whole history. Nothing that it reads may reach the caller.
    pub(super) fn without_profile(&self) -> Core {
        let whole = self.access.current.as_ref().map_or(self, |(_, whole)| whole);
        whole.with_options(self.options.clone())
    }

    /// Whether a profile hides any evidence from this copy.
    pub(super) fn is_limited(&self) -> bool {
        self.profile().is_some_and(Profile::limits_history)
    }

    /// Returns all that this copy sees, unless that is the whole history.
    pub(super) fn share(&self) -> Result<Option<ShareGraph>> {
        let share = self.access.current.as_ref().and_then(|(applied, _)| applied.share.as_ref());
        Ok(share.map(|share| open(share, &self.options)).transpose()?)
    }

    pub(super) fn require_right_to_write(&self) -> Result<()> {
        self.require(|profile| profile.write, "may not write")
    }

    pub(super) fn require_right_to_record(&self) -> Result<()> {
        self.require(|profile| profile.record, "may not start or stop recordings")
    }

    pub(super) fn require_whole_history(&self, action: &str) -> Result<()> {
        let why = format!("shows only part of the history, so it cannot {action}");
        self.require(|profile| !profile.limits_history(), &why)
    }

    pub(super) fn require_no_profile(&self, action: &str) -> Result<()> {
        self.require(|_| false, &format!("may not {action}"))
    }

    fn require(&self, is_allowed: impl Fn(&Profile) -> bool, why: &str) -> Result<()> {
        match self.profile().filter(|profile| !is_allowed(profile)) {
            Some(profile) => {
                Err(Refusal::Invalid(format!("the profile `{}` {why}", profile.name)).into())
            }
            None => Ok(()),
        }
    }
}
