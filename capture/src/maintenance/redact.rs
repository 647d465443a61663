//! Implements `chronicle redact`, which applies the privacy rules to the store and the screenshots.

use super::forget::{delete_files, delete_stray_screenshots};
use super::scratch::Scratch;
use crate::history::{History, Redaction, Result};
use crate::home::Home;
use crate::privacy::Review;

/// Deletes what a review excludes, masks its secrets, and leaves no trace of either. As with
/// [`forget()`](super::forget()), the caller must deal with the files that only it can read.
#[doc(hidden)]
pub fn redact(home: &Home, history: &History, review: &Review) -> Result<Redaction> {
    let _scratch = Scratch::acquire(home)?;
    delete_stray_screenshots(home, history)?;
    history.redact(review, |chosen| delete_files(home, chosen))
}
