//! Holds the process's one loaded model, and remembers what it has learnt about each file.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use super::{Entry, State};

static FILES: Mutex<BTreeMap<PathBuf, Arc<Version>>> = Mutex::new(BTreeMap::new());
static LOADED: Mutex<Option<Arc<Encoder>>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands for a model's file for as long as that does not change.
struct Version {
    path: PathBuf,
    stamp: Stamp,
    damage: OnceLock<String>,
    verified: OnceLock<()>,
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// A copy can keep the time of modification, but on Unix it cannot keep this one.
    changed: (i64, i64),
}

impl Version {
    /// Fails if the file is missing, has a bad header or is known to be damaged.
    fn current(path: &Path, entry: &Entry) -> Result<Arc<Version>, State> {
        let metadata = path.metadata().map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => State::Missing,
            _ => State::Damaged(format!("{}: {error}", path.display())),
        })?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        let stamp = Stamp { length: metadata.len(), modified: metadata.modified().ok(), changed };
        let mut files = lock(&FILES);
        if let Some(known) = files.get(path).filter(|known| known.stamp == stamp) {
            return known.check().map(|()| known.clone());
        }
        let (damage, verified) = (OnceLock::new(), OnceLock::new());
        let version = Arc::new(Version { path: path.into(), stamp, damage, verified });
        chronicle_encoder::check_header(path, entry.id).map_err(|error| version.note(error))?;
        files.insert(path.into(), version.clone());
        Ok(version)
    }

    fn check(&self) -> Result<(), State> {
        self.damage.get().map_or(Ok(()), |why| Err(State::Damaged(why.clone())))
    }

    /// Remembers damage. It does not remember a failure to read, which may pass.
    fn note(&self, error: chronicle_encoder::Error) -> State {
        let why = format!("{}: {error}", self.path.display());
        if !matches!(error, chronicle_encoder::Error::Io(_)) {
            self.damage.get_or_init(|| why.clone());
        }
        State::Damaged(why)
    }
}

/// Turns text into vectors. Several threads may use it at once.
pub struct Encoder {
    inner: chronicle_encoder::Encoder,
    entry: &'static Entry,
    version: Arc<Version>,
    was_used: AtomicBool,
}

impl Encoder {
    pub fn entry(&self) -> &'static Entry {
        self.entry
    }

    /// Returns a vector of length 1, computed on the calling thread. No text makes it fail, but a
    /// damaged file can.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>, State> {
        self.was_used.store(true, Ordering::Relaxed);
        self.inner.embed(text).map_err(|error| self.version.note(error))
    }
}

pub fn state(path: &Path, entry: &Entry) -> State {
    Version::current(path, entry).err().unwrap_or(State::Ready)
}

/// Works like [`state`], but checks every byte the first time that it sees a version of the file.
pub fn verified_state(path: &Path, entry: &Entry) -> State {
    let verified = Version::current(path, entry).and_then(|version| {
        if version.verified.get().is_none() {
            chronicle_encoder::verify(path, entry.id).map_err(|error| version.note(error))?;
            version.verified.get_or_init(|| ());
        }
        Ok(())
    });
    verified.err().unwrap_or(State::Ready)
}

pub fn load(path: &Path, entry: &'static Entry) -> Result<Arc<Encoder>, State> {
    let version = Version::current(path, entry)?;
    let mut loaded = lock(&LOADED);
    if let Some(encoder) = loaded.as_ref().filter(|it| Arc::ptr_eq(&it.version, &version)) {
        return Ok(encoder.clone());
    }
    *loaded = None;
    let inner =
        chronicle_encoder::Encoder::load(path, entry.id).map_err(|error| version.note(error))?;
    let encoder = Encoder { inner, entry, version, was_used: AtomicBool::new(true) };
    Ok(loaded.insert(Arc::new(encoder)).clone())
}

/// Drops the loaded model, unless someone holds it or has used it since the last call.
pub fn rest() {
    lock(&LOADED).take_if(|encoder| {
        !encoder.was_used.swap(false, Ordering::Relaxed) && Arc::strong_count(encoder) == 1
    });
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use chronicle_capture::home::settings::MeaningModel;

    use super::*;

    #[test]
    fn one_model_is_shared_until_it_rests_and_damage_lasts_until_the_file_changes() {
        let (entry, folder) =
            (Entry::of(MeaningModel::English).unwrap(), tempfile::tempdir().unwrap());
        let (path, program) = (folder.path().join("model"), std::env::current_exe().unwrap());
        assert_eq!(state(&path, entry), State::Missing);
        let hub = program.ancestors().nth(3).unwrap().join("tools/hub");
        let [tokenizer, weights] = entry
            .hub_files()
            .map(|(name, _)| hub.join(entry.repository).join(entry.revision).join(name));
        let file = &mut File::create(&path).unwrap();
        chronicle_encoder::prepare(entry.id, &entry.architecture, &weights, &tokenizer, file)
            .expect("`./dev models` should have fetched the files");

        let first = Arc::downgrade(&load(&path, entry).unwrap());
        rest();
        let held = load(&path, entry).unwrap();
        rest();
        assert_eq!(held.embed("refund").unwrap().len(), entry.dimensions);
        drop(held);
        rest();
        assert!(first.upgrade().is_some());
        rest();
        assert!(first.upgrade().is_none());

        // The last third of the file holds only word vectors, which a load does not read.
        let mut bytes = fs::read(&path).unwrap();
        let mut flip = || {
            let start = bytes.len() / 3 * 2;
            bytes[start..].iter_mut().step_by(100).for_each(|byte| *byte ^= 1);
            fs::write(&path, &bytes).unwrap();
        };
        flip();
        assert_eq!(state(&path, entry), State::Ready);
        assert!(load(&path, entry).unwrap().embed("refund").is_err());
        rest();
        assert!(matches!(state(&path, entry), State::Damaged(_)));
        flip();
        assert!(load(&path, entry).unwrap().embed("refund").is_ok());
    }
}
