//! Decides which of a model's patches are in force. `validation` accepts or rejects each one, and
//! `removal` takes them back. [`crate::history::fold::patches`] stores those that are accepted.
//!
//! May use: `replies`.

mod removal;
mod validation;

use super::replies::Epoch;
use crate::history::fold::patches::Patch;
pub(in crate::history) use removal::forget;

/// The labels that a model may assign. It may retype, merge away or drop only entities with these
/// labels.
pub const PATCH_LABELS: [&str; 7] =
    ["person", "project", "customer", "topic", "file", "ticket", "symbol"];

/// Lists everything in the history that a model was shown. Forgetting any of it also removes the
/// model's patches.
#[derive(Clone, Debug)]
pub struct PromptSources {
    pub epoch: Epoch,
    /// The session that was being refined, if the refinement covered only one.
    pub session: Option<u64>,
    pub frames: Vec<u64>,
    pub utterances: Vec<u64>,
    pub entities: Vec<String>,
}

/// The outcome of validating a patch.
#[derive(Clone, Debug, PartialEq)]
pub enum PatchOutcome {
    /// The patch was applied. This holds its edit number, and the patch with its ids in full.
    Accepted(u64, Patch),
    /// The graph already contains what the patch proposes.
    Redundant,
    Rejected(String),
}
