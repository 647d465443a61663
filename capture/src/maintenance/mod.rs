//! What concerns the whole home folder, store and screenshots together: forgetting, retention,
//! backups and checking.
//!
//! The store changes in transactions and files do not. So each operation orders its steps such
//! that a crash between two of them can be mended by running it again.

mod archive;
mod backup;
mod pipes;
mod retention;

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Serialize;

pub use backup::{Contents, backup, restore};
pub use retention::Retention;

use crate::history::{self, Forgotten, History, Images, Result, Selection};
use crate::home::{Home, files};
use crate::{Error, recorder};

/// A recorder writes a screenshot just before its frame, so a new one may not be a stray.
const IN_FLIGHT: Duration = Duration::from_secs(60);

/// Removes a selection from the store and its screenshots from the disk, and leaves no trace of
/// either. Other processes may go on reading and writing.
pub fn forget(home: &Home, history: &History, selection: &Selection) -> Result<Forgotten> {
    let _scratch = Scratch::acquire(home)?;
    let lately = SystemTime::now() - IN_FLIGHT;
    history.forget(selection, |chosen, known| {
        let screenshots = files::under(home, &home.screenshots())?;
        let is_recording = recorder::anyone_capturing(home);
        // A stray screenshot could show anything, so it goes too.
        let goes = |file: &files::Found| {
            let is_awaited = is_recording && file.modified > lately;
            chosen.contains(&*file.name) || !(known.contains(&*file.name) || is_awaited)
        };
        Ok(screenshots.iter().filter(|file| goes(file)).try_for_each(files::Found::delete)?)
    })
}

/// What [`check`] found in a sound store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checked {
    pub nodes: u64,
    pub edges: u64,
    /// Derived nodes and edges that were not what the shards give.
    pub repaired: usize,
    /// Frames whose screenshot was gone, and which no longer claim one.
    pub missing_screenshots: usize,
}

/// Verifies the store and, only if it is sound, builds the graph and the text indexes again.
pub fn check(home: &Home, history: &History) -> Result<Checked> {
    history.verify()?;
    let _scratch = Scratch::acquire(home)?;
    let built = history.build(false, None)?;
    history.store().rebuild_text()?;
    let images = history::images(&history.store().snapshot()?)?;
    let is_gone = |path: &str| matches!(home.root().join(path).try_exists(), Ok(false));
    let missing: Vec<_> =
        images.into_iter().filter(|(_, path)| is_gone(path)).map(|(frame, _)| frame).collect();
    history.clear_images(&missing)?;
    Ok(Checked {
        nodes: built.nodes,
        edges: built.edges,
        repaired: built.changed,
        missing_screenshots: missing.len(),
    })
}

/// The screenshots that the frames of a history have.
fn screenshots_of(history: &History) -> Result<Images> {
    let images = history::images(&history.store().snapshot()?)?;
    Ok(images.into_iter().map(|(_, path)| path).collect())
}

/// The right to a scratch folder in the home folder. A copy of the store may lie there, so whoever
/// forgets takes it too, which clears out what a killed backup or restore has left.
struct Scratch {
    folder: PathBuf,
    _lock: File,
}

impl Scratch {
    fn acquire(home: &Home) -> crate::Result<Scratch> {
        home.create()?;
        let (lock, folder) = (home.lock_file("run/scratch.lock")?, home.root().join("run/scratch"));
        lock.lock().map_err(Error::file("lock", &folder))?;
        files::if_present(std::fs::remove_dir_all(&folder))
            .map_err(Error::file("clear", &folder))?;
        Ok(Scratch { folder, _lock: lock })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Whoever enters next tries again.
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
