//! Decides which operations a client with a profile may call. What it then sees is decided beneath
//! the language, by [`Core::as_profile`](crate::app::Core::as_profile).

use chronicle_capture::home::profiles::Profile;

use super::{Cause, Failure};
use crate::app::grants::Right;
use crate::caller::Caller;

/// Says which profiles may call an operation. An operation is closed until it says otherwise.
#[derive(Clone, Copy, Default)]
pub enum Permit {
    #[default]
    NoProfile,
    /// The operation reads only through the profile's view, so any profile may call it.
    AnyProfile,
    /// A profile with this right may call the operation over MCP.
    With(Right),
    /// The operation works on the entire history, so the profile must also hide none of it.
    UnlimitedWith(Right),
}

impl Permit {
    pub const CLOSED: &str =
        "a profile's token reaches only MCP and the routes that read the history";

    pub fn check(self, profile: &Profile, caller: Caller) -> Result<(), Failure> {
        match self {
            Self::AnyProfile => Ok(()),
            Self::With(right) if caller == Caller::Agent => require(profile, right),
            Self::UnlimitedWith(right) if caller == Caller::Agent => {
                require(profile, right)?;
                let why = format!(
                    "the profile `{}` shows only part of the history, and this tool needs all of it",
                    profile.name
                );
                if profile.limits_history() {
                    Err(Failure::new(Cause::Forbidden, why))
                } else {
                    Ok(())
                }
            }
            _ => Err(Failure::new(Cause::Forbidden, Self::CLOSED)),
        }
    }
}

pub fn require(profile: &Profile, right: Right) -> Result<(), Failure> {
    if right.is_given_by(profile) {
        return Ok(());
    }
    let (name, right) = (&profile.name, right.name());
    let why =
        format!("the profile `{name}` lacks the right `{right}`, which only the user can give");
    Err(Failure::new(Cause::Forbidden, why))
}
