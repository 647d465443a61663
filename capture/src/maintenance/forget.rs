//! `chronicle forget`: removes a selection from the store and from the files around it.

use std::time::{Duration, SystemTime};

use super::scratch::Scratch;
use crate::history::{Forgotten, History, Images, Result, Selection};
use crate::home::{Home, HomeFile, OnForget};

/// A file that is younger than this may be part of a write that another process has not finished.
const IN_FLIGHT: Duration = Duration::from_secs(60);

/// Removes a selection from the store and its screenshots from the disk, and leaves no trace of
/// either. Other processes may go on reading and writing.
///
/// The caller must deal with the files whose rule is [`OnForget::Filter`].
pub fn forget(home: &Home, history: &History, selection: &Selection) -> Result<Forgotten> {
    let _scratch = Scratch::acquire(home)?;
    let lately = SystemTime::now() - IN_FLIGHT;
    history.forget(selection, |chosen, known| {
        for &kind in HomeFile::ALL {
            match kind.on_forget() {
                OnForget::DeleteScreenshots => delete_screenshots(home, chosen, known, lately)?,
                OnForget::Delete => home.remove(kind)?,
                // The history erases the selection as soon as this closure has returned.
                OnForget::EraseSelection => {}
                OnForget::Filter(_) | OnForget::Keep => {}
            }
        }
        Ok(())
    })
}

/// Deletes the `chosen` screenshots. It also deletes those that are not `known` to any frame,
/// because such a stray could show anything.
fn delete_screenshots(
    home: &Home,
    chosen: &Images,
    known: &Images,
    lately: SystemTime,
) -> Result<()> {
    let files = home.media().list()?;
    let is_recording = home.is_capturing();
    for file in files {
        // A recorder writes a screenshot just before its frame, so a new one may not be a stray.
        let awaits_frame = is_recording && file.modified() > lately;
        if chosen.contains(file.name()) || !(known.contains(file.name()) || awaits_frame) {
            file.delete()?;
        }
    }
    Ok(())
}
