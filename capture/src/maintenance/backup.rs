//! Copying a history into one file while it is being recorded, and putting such a copy back.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use chronicle_engine::{Error as StoreError, Graph, Store};
use jiff::Timestamp;
use serde::Serialize;

use super::archive::{self, CONFIGURATION, Writer};
use super::{Scratch, pipes, screenshots_of};
use crate::history::Error::Refused;
use crate::history::{History, Result};
use crate::home::Home;
use crate::home::files::{self, if_present};
use crate::{Error, recorder};

/// What a backup holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Contents {
    pub made: Timestamp,
    pub frames: u64,
    pub screenshots: usize,
}

/// Writes the history as of one commit, its screenshots and the settings to a file that only its
/// owner can read. The file appears whole or not at all, and replaces another only if told to.
pub fn backup(home: &Home, history: &History, to: &Path, replace: bool) -> Result<Contents> {
    let folder = to.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let real = |path: &Path| path.canonicalize().map_err(Error::file("find", path));
    let refuse = |why: &str| Err(Refused(format!("{} {why}", to.display())));
    if real(folder)?.starts_with(real(home.root())?) {
        return refuse("is inside the folder that it would back up: choose another place");
    } else if to.exists() && !to.is_file() {
        return refuse("is not a file: name the file to write");
    } else if to.exists() && !replace {
        return refuse("exists: choose another name, or add --force to replace it");
    }
    // Damage must not pass into a backup, which may be about to replace a good one.
    history.verify()?;
    let scratch = Scratch::acquire(home)?;
    let (copy, made) = (Home::at(&scratch.folder), Timestamp::now());
    history.store().snapshot()?.copy_to(&copy.store())?;
    let (frames, images) = {
        let copied = History::open(&copy)?;
        (frames(&copied)?, screenshots_of(&copied)?)
    };
    let mut store = files::under(&copy, &copy.store())?;
    store.retain(|file| !file.name.ends_with(".lock"));
    let mut screenshots = files::under(home, &home.screenshots())?;
    screenshots.retain(|file| {
        file.is_regular && images.contains(&*file.name) && archive::is_allowed(&file.name)
    });

    let configuration = configuration(home)?;

    let write = || -> io::Result<usize> {
        // Temporary files are born readable by their owner only.
        let draft = tempfile::Builder::new().prefix("chronicle-partial-").tempfile_in(folder)?;
        let (mut writer, mut count) = (Writer::new(draft.as_file(), made)?, 0);
        for file in &store {
            writer.add_file(&file.name, File::open(&file.path)?)?;
        }
        let settings = configuration.iter().map(|name| (&**name, home.root().join(name)));
        for (name, path) in
            settings.chain(screenshots.iter().map(|it| (&*it.name, it.path.clone())))
        {
            // Retention may have deleted a screenshot meanwhile.
            if let Some(file) = if_present(File::open(path))? {
                writer.add_file(name, file)?;
                count += usize::from(images.contains(name));
            }
        }
        writer.finish()?;
        draft.as_file().sync_all()?;
        if replace { draft.persist(to) } else { draft.persist_noclobber(to) }?;
        if cfg!(unix) {
            File::open(folder)?.sync_all()?;
        }
        Ok(count)
    };
    Ok(Contents { made, frames, screenshots: write().map_err(Error::file("write", to))? })
}

/// Makes a backup the history of `home`. It is verified first, and whatever is there already is
/// replaced only if told to. Other processes may have the store open, but none may be capturing.
pub fn restore(home: &Home, from: &Path, replace: bool) -> Result<Contents> {
    let file = File::open(from).map_err(Error::file("open", from))?;
    if recorder::anyone_capturing(home) {
        let way = "run `chronicle stop`, and turn `always_on` off if it is on";
        return Err(Refused(format!("the screen is being recorded: first {way}")));
    }
    let occupied = |what: &str| {
        let folder = home.root().display();
        Err(Refused(format!(
            "{folder} has {what}. Add --force to replace that for good, or set CHRONICLE_HOME to another folder"
        )))
    };
    let is_empty = || -> Result<bool> {
        let graph = Store::open(home.store())?.snapshot()?;
        Ok(graph.node_count(None)? == 0 && graph.side_prefix("queries", &[])?.is_empty())
    };
    if !replace && home.store().exists() && !is_empty().unwrap_or(false) {
        return occupied("a history or stored queries already");
    }

    let scratch = Scratch::acquire(home)?;
    let copy = Home::at(scratch.folder.join("new"));
    let made = archive::unpack(file, copy.root()).map_err(Error::file("restore", from))?;
    let mut settings = Vec::new();
    for name in configuration(&copy)? {
        let read = |home: &Home| {
            let path = home.root().join(&name);
            if_present(fs::read(&path)).map_err(Error::file("read", &path))
        };
        let Some(mut theirs) = read(&copy)? else { continue };
        let ours = if replace { read(home).unwrap_or_default() } else { read(home)? };
        if name.starts_with("pipes/") && ours.as_ref() != Some(&theirs) {
            theirs = pipes::disabled_if_external(&theirs).unwrap_or(theirs);
        }
        if !replace && ours.is_some_and(|ours| ours != theirs) {
            return occupied(&format!("a different {name}"));
        }
        settings.push((name, theirs));
    }
    if !copy.store().join("graph.redb").exists() {
        return Err(Refused(format!("{} holds no history", from.display())));
    }
    let history = History::open(&copy)?;
    history.verify()?;
    // Nobody is recording them any more.
    for session in history.running_sessions()? {
        history.stop_session(session.id, session.until.map_or(made, |until| until.min(made)))?;
    }
    let (frames, images) = (frames(&history)?, screenshots_of(&history)?);

    // Files come before the store and go after it, so that no frame ever lacks its screenshot.
    let screenshots = files::under(&copy, &copy.screenshots())?;
    for file in &screenshots {
        let to = home.root().join(&file.name);
        let folder = fs::create_dir_all(to.parent().unwrap_or(home.root()));
        // The screenshots folder may be a link to another disk.
        let copied = |_| fs::copy(&file.path, &to).map(drop);
        let moved = folder.and_then(|()| fs::rename(&file.path, &to).or_else(copied));
        moved.map_err(Error::file("write", &to))?;
    }
    settings.iter().try_for_each(|(name, bytes)| home.write(name, bytes))?;
    let source = history.store().snapshot()?;
    let put_back = || Store::open(home.store())?.restore(&source);
    match put_back() {
        // A file that cannot be written to cannot be told to step aside.
        Err(StoreError::Damaged(_) | StoreError::Open(_)) if replace => {
            let fresh = scratch.folder.join("store");
            source.copy_to(&fresh)?;
            let aside = fs::rename(home.store(), scratch.folder.join("damaged"));
            let swapped = aside.and_then(|()| fs::rename(fresh, home.store()));
            swapped.map_err(Error::file("replace", &home.store()))?;
        }
        other => other?,
    }
    if replace {
        let all = files::under(home, &home.screenshots())?;
        all.iter()
            .filter(|file| !images.contains(&*file.name))
            .try_for_each(files::Found::delete)?;
    }
    Ok(Contents { made, frames, screenshots: screenshots.len() })
}

/// The names of the user's own files. Not all need exist.
fn configuration(home: &Home) -> Result<Vec<String>> {
    Ok(CONFIGURATION.map(String::from).into_iter().chain(pipes::definitions(home)?).collect())
}

fn frames(history: &History) -> Result<u64> {
    let graph = history.store().snapshot()?;
    Ok(graph.catalog().find("frame").map_or(Ok(0), |frame| graph.node_count(Some(frame)))?)
}
