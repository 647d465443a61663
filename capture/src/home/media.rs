//! Manages the screenshots on disk. No other code writes, reads or deletes them.
//!
//! A screenshot's name is its path relative to the home, which is what a frame's `image` property
//! holds: `screenshots/2026-03-02/090000123-1a2b3c4d.webp`. There is a folder for each UTC day.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

use super::listing::{self, ListedFile};
use super::{Home, HomeFile};
use crate::{Error, Result};

/// The screenshots of one home.
#[derive(Clone, Copy)]
pub struct Media<'h>(pub(super) &'h Home);

/// A screenshot that a frame refers to, and that was on disk when it was looked up.
pub struct Image<'h> {
    home: &'h Home,
    path: PathBuf,
    pub media_type: &'static str,
}

impl Image<'_> {
    pub fn read(&self) -> Result<Vec<u8>> {
        self.home.backend.read(&self.path).map_err(Error::file("read", &self.path))
    }
}

/// Returns the name for a screenshot taken at `at`.
pub(crate) fn name_for(webp: &[u8], at: Timestamp) -> String {
    // The hash prevents an older screenshot from being overwritten if the clock is set back.
    let (time, hash) = (at.strftime("%Y-%m-%d/%H%M%S%3f"), blake3::hash(webp).to_hex());
    format!("{}/{time}-{}.webp", HomeFile::Screenshots.name(), &hash[..8])
}

impl<'h> Media<'h> {
    /// Looks up the image that a frame names. A query can write that name, so it is untrusted.
    /// Returns `None` for anything but an image file inside the screenshots folder.
    pub fn find(self, name: &str) -> Option<Image<'h>> {
        let path = self.path(name).ok().filter(|path| path.is_file())?;
        let media_type = match path.extension()?.to_str()? {
            "webp" => "image/webp",
            "jpg" | "jpeg" => "image/jpeg",
            "png" => "image/png",
            _ => return None,
        };
        Some(Image { home: self.0, path, media_type })
    }

    /// Whether the file is known not to exist. A file that cannot be reached is not missing.
    pub(crate) fn is_missing(self, name: &str) -> bool {
        matches!(self.0.root.join(name).try_exists(), Ok(false))
    }

    pub(crate) fn write(self, name: &str, webp: &[u8]) -> Result<()> {
        self.0.replace_at(HomeFile::Screenshots, &self.path(name)?, webp)
    }

    /// Deletes a screenshot that this process has just written. All others are deleted through
    /// [`MediaFile::delete`], so that a name from the store never decides which file is deleted.
    pub(crate) fn undo_write(self, name: &str) -> Result<()> {
        let path = self.path(name)?;
        fs::remove_file(&path).map_err(Error::file("delete", &path))
    }

    /// Lists every file in the screenshots folder, in order of name.
    pub(crate) fn list(self) -> Result<Vec<MediaFile>> {
        Ok(self.0.list(HomeFile::Screenshots)?.into_iter().map(MediaFile).collect())
    }

    /// Lists the entries directly inside the screenshots folder, without descending into each day's
    /// folder.
    pub(crate) fn days(self) -> Result<Vec<Day>> {
        let entries = listing::entries(&self.0.path(HomeFile::Screenshots))?;
        Ok(entries.into_iter().map(|(path, metadata)| Day { path, metadata }).collect())
    }

    pub(crate) fn list_day(self, day: &Day) -> Result<Vec<MediaFile>> {
        let files = listing::files_at(&self.0.root, day.path.clone(), &day.metadata)?;
        Ok(files.into_iter().map(MediaFile).collect())
    }

    /// Moves a screenshot here from another home, unchanged and under the same name.
    pub(crate) fn move_in(self, MediaFile(file): &MediaFile) -> Result<()> {
        let to = self.path(&file.name)?;
        let folder = to.parent().map_or(Ok(()), fs::create_dir_all);
        // The screenshots folder may be a link to another disk. Renaming then fails, so the file is
        // copied.
        let copy = |_| fs::copy(&file.path, &to).map(drop);
        let moved = folder.and_then(|()| fs::rename(&file.path, &to).or_else(copy));
        moved.map_err(Error::file("write", &to))
    }

    /// Returns the full path for a name. It fails if the name leads outside the screenshots folder.
    fn path(self, name: &str) -> Result<PathBuf> {
        let name = Path::new(name);
        let is_plain = name.components().all(|part| matches!(part, Component::Normal(_)));
        if is_plain && name.starts_with(HomeFile::Screenshots.name()) {
            Ok(self.0.root.join(name))
        } else {
            Err(Error::file("use", name)(io::Error::other("it is not in the screenshots folder")))
        }
    }
}

/// An entry of the screenshots folder. It is usually one day's folder, but may be a stray file.
pub(crate) struct Day {
    path: PathBuf,
    metadata: Metadata,
}

impl Day {
    /// Whether the screenshot with this name would be this entry, or lie inside it.
    pub fn holds(&self, name: &str) -> bool {
        Path::new(name).iter().nth(1) == self.path.file_name()
    }

    /// Returns a key that stays the same until a file is added to the day or removed from it.
    pub fn version(&self) -> (PathBuf, Option<SystemTime>) {
        (self.path.clone(), self.metadata.modified().ok())
    }
}

/// A file that was found by listing the screenshots folder.
pub(crate) struct MediaFile(ListedFile);

impl MediaFile {
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn disk_bytes(&self) -> u64 {
        self.0.disk_bytes
    }

    pub fn modified(&self) -> SystemTime {
        self.0.modified
    }

    /// Returns when it was taken, in milliseconds. The time is read from the name where possible,
    /// because a name survives being copied and a modification time does not.
    pub fn taken(&self) -> i64 {
        let named = || {
            let (day, clock) = HomeFile::of(self.name())?.1.split_once('/')?;
            let (hour, minute, second) = (clock.get(..2)?, clock.get(2..4)?, clock.get(4..6)?);
            format!("{day}T{hour}:{minute}:{second}Z").parse::<Timestamp>().ok()
        };
        let modified = self.modified().duration_since(UNIX_EPOCH).unwrap_or_default();
        named().map_or(modified.as_millis() as i64, |time| time.as_millisecond())
    }

    /// Reads the file for a backup. Returns `None` for a link, for a file that retention has deleted
    /// since it was listed, and for a damaged one, which must not prevent all backups.
    pub fn read(&self, home: &Home) -> Result<Option<Vec<u8>>> {
        if !self.0.is_regular {
            return Ok(None);
        }
        match home.read_at(HomeFile::Screenshots, &self.0.path) {
            Err(Error::File { cause, .. }) if cause.kind() == io::ErrorKind::InvalidData => {
                tracing::warn!("{} is left out: {cause}", self.name());
                Ok(None)
            }
            other => other,
        }
    }

    /// Deletes the file, and its day's folder if that is then empty.
    pub fn delete(&self) -> Result<()> {
        self.0.delete()?;
        if let Some(day) = self.0.path.parent().filter(|_| self.name().matches('/').count() > 1) {
            let _ = fs::remove_dir(day);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_screenshot_is_read_back_and_knows_its_time() {
        let folder = tempfile::tempdir().unwrap();
        let (home, at) = (Home::at(folder.path()), Timestamp::constant(1_772_442_000, 0));
        let name = name_for(b"pixels", at);
        home.media().write(&name, b"pixels").unwrap();
        let image = home.media().find(&name).unwrap();
        assert_eq!((image.media_type, &*image.read().unwrap()), ("image/webp", &b"pixels"[..]));

        let [file] = &home.media().list().unwrap()[..] else { panic!("one file was written") };
        assert_eq!((file.name(), file.taken()), (&*name, at.as_millisecond()));
        file.delete().unwrap();
        assert!(home.media().is_missing(&name) && home.media().days().unwrap().is_empty());
    }

    #[test]
    fn only_images_inside_the_screenshots_folder_are_found() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.replace_in(HomeFile::PipeOutputs, "a.png", b"").unwrap();
        home.media().write("screenshots/a.txt", b"").unwrap();
        let absolute = home.path(HomeFile::PipeOutputs).join("a.png");
        let outside = ["outputs/a.png", "screenshots/../outputs/a.png", absolute.to_str().unwrap()];
        for name in outside.into_iter().chain(["screenshots/a.txt", "screenshots/gone.webp"]) {
            assert!(home.media().find(name).is_none(), "{name}");
        }
    }
}
