//! Implements `chronicle forget`, which removes a selection from the store and from the other files
//! in the home folder.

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
    let forgotten = start_forgetting(home, history, selection)?;
    finish_forgetting(home, history).map(|()| forgotten)
}

/// Does the quick part of [`forget()`], after which no read finds the selection. It does not wait
/// for a backup.
#[doc(hidden)]
pub fn start_forgetting(
    home: &Home,
    history: &History,
    selection: &Selection,
) -> Result<Forgotten> {
    history.forget(selection, |chosen| delete_files(home, chosen))
}

/// Deletes the `chosen` screenshots, and the other files that could hold anything.
pub(super) fn delete_files(home: &Home, chosen: &Images) -> Result<()> {
    let (_pause, lately) = (home.pause_conversion()?, SystemTime::now() - IN_FLIGHT);
    for &kind in HomeFile::ALL {
        if kind.holds_history() {
            // A write that was killed leaves a temporary file, which could contain anything.
            for temp_file in home.temp_files_beside(kind)?.iter().filter(|it| it.modified <= lately)
            {
                temp_file.delete()?;
            }
        }
        match kind.on_forget() {
            OnForget::DeleteScreenshots => delete_screenshots(home, chosen)?,
            // A backup may be using it. Acquiring it for the slow part empties it.
            OnForget::Delete if kind == HomeFile::Scratch => {}
            OnForget::Delete => home.remove(kind)?,
            // The history deletes the selection as soon as this closure has returned.
            OnForget::EraseSelection => {}
            OnForget::Filter(_) | OnForget::Keep => {}
        }
    }
    Ok(())
}

/// Does the slow part of [`forget()`], which erases the deleted bytes from the store's files. It also
/// completes the work of any earlier call that was cut short.
#[doc(hidden)]
pub fn finish_forgetting(home: &Home, history: &History) -> Result<()> {
    let _scratch = Scratch::acquire(home)?;
    // The strays go first, because that may free the space which the erasure needs.
    let strays = delete_stray_screenshots(home, history);
    history.store().finish_erasure()?;
    strays
}

/// Makes a preview that found nothing true of the files too, because nobody confirms such a preview.
/// It finishes a `forget` that was cut short. If the preview looked `for_text`, it also erases what
/// has expired or been deleted, which no search can see. It changes no data.
#[doc(hidden)]
pub fn erase_leftovers(home: &Home, history: &History, for_text: bool) -> Result<()> {
    let store = history.store();
    if for_text && store.snapshot()?.has_leftovers() {
        store.write(|tx| {
            tx.request_erasure();
            Ok::<_, chronicle_engine::Error>(())
        })?;
    }
    if store.snapshot()?.owes_erasure() { finish_forgetting(home, history) } else { Ok(()) }
}

fn delete_screenshots(home: &Home, chosen: &Images) -> Result<()> {
    for day in home.media().days()? {
        if chosen.iter().any(|name| day.holds(name)) {
            let files = home.media().list_day(&day)?.into_iter();
            files.filter(|file| chosen.contains(file.name())).try_for_each(|file| file.delete())?;
        }
    }
    Ok(())
}

/// Deletes the screenshots that belong to no frame, because such a file could show anything.
pub(super) fn delete_stray_screenshots(home: &Home, history: &History) -> Result<()> {
    let files = home.media().list()?;
    if files.is_empty() {
        return Ok(());
    }
    history.with_images(|known| {
        let (is_recording, lately) = (home.is_capturing(), SystemTime::now() - IN_FLIGHT);
        for file in files {
            // The recorder writes a screenshot just before its frame, so a new file may still get a
            // frame.
            let awaits_frame = is_recording && file.modified() > lately;
            if !(known.contains(file.name()) || awaits_frame) {
                file.delete()?;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::Pattern;

    fn forget_firefox(home: &Home) {
        let selection = Selection { app: Pattern::new("Firefox"), ..Selection::default() };
        forget(home, &History::open(home).unwrap(), &selection).unwrap();
    }

    #[test]
    fn the_name_of_an_unverified_browser_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.replace(HomeFile::UnverifiedBrowser, b"Firefox").unwrap();
        forget_firefox(&home);
        assert!(!home.path(HomeFile::UnverifiedBrowser).exists());
    }

    #[test]
    fn the_temp_file_of_a_killed_write_goes_and_that_of_a_running_one_stays() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let temp_file = |beside: HomeFile, age: Duration| {
            home.replace(beside, b"{}").unwrap();
            let file = tempfile::NamedTempFile::new_in(home.path(beside).parent().unwrap());
            let (file, path) = file.unwrap().keep().unwrap();
            file.set_modified(SystemTime::now() - age).unwrap();
            path
        };
        let temp_files = [
            temp_file(HomeFile::Contexts, 2 * IN_FLIGHT),
            temp_file(HomeFile::PipeState, 2 * IN_FLIGHT),
            temp_file(HomeFile::Contexts, Duration::ZERO),
        ];
        forget_firefox(&home);
        assert_eq!(temp_files.map(|path| path.exists()), [false, false, true]);
        assert!(home.path(HomeFile::Contexts).exists());
    }
}
