//! How processes agree on capture without a daemon: two locks and two small files in the home folder.
//! The system drops a lock when its holder dies, however it dies.

use std::fs::{File, TryLockError};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::home::{Home, HomeFile};
use crate::{Error, Result};

/// A break in capture that the user asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// `None` until it is resumed.
    pub until: Option<Timestamp>,
}

/// What any process may ask of the one that captures, which looks twice a second.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Requests {
    pub pause: Option<Pause>,
    /// A session that is running but not here, such as the demo while it loads, wants no capture.
    pub sessions: Vec<SessionRequest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct SessionRequest {
    pub id: u64,
    /// Tells the session from one with the same number in a store that replaced its own.
    pub start: Timestamp,
    pub stop: bool,
}

impl Requests {
    pub fn read(home: &Home) -> Requests {
        read(home, HomeFile::Requests).unwrap_or_default()
    }

    pub fn edit<T>(home: &Home, change: impl FnOnce(&mut Requests) -> T) -> Result<T> {
        let _lock = home.lock(HomeFile::RequestsLock)?;
        let mut requests = Requests::read(home);
        let answer = change(&mut requests);
        write(home, HomeFile::Requests, &requests).map(|()| answer)
    }

    pub fn pause_at(&self, now: Timestamp) -> Option<Pause> {
        self.pause.filter(|pause| pause.until.is_none_or(|until| now < until))
    }
}

/// The capturing process's sign of life. If it is left behind, the next one knows since when
/// nothing was captured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Heartbeat {
    pub pid: u32,
    pub at: Timestamp,
    /// Why capture was not working then.
    pub gap: Option<String>,
}

impl Heartbeat {
    pub fn read(home: &Home) -> Option<Heartbeat> {
        read(home, HomeFile::Heartbeat)
    }

    /// Capture must go on without it, as on a full disk.
    pub fn write(&self, home: &Home) {
        if let Err(error) = write(home, HomeFile::Heartbeat, self) {
            tracing::debug!("{error}");
        }
    }

    pub fn remove(home: &Home) {
        let _ = home.remove(HomeFile::Heartbeat);
    }
}

fn read<T: DeserializeOwned>(home: &Home, file: HomeFile) -> Option<T> {
    serde_json::from_slice(&std::fs::read(home.path(file)).ok()?).ok()
}

fn write(home: &Home, file: HomeFile, value: &impl Serialize) -> Result<()> {
    home.replace(
        file,
        &serde_json::to_vec(value).map_err(|error| Error::Recording(error.to_string()))?,
    )
}

/// The right to capture, for as long as the file is open; `None` if another process has it.
pub(super) fn take_capture_lock(home: &Home) -> Option<File> {
    home.open(HomeFile::CaptureLock).ok().filter(|file| file.try_lock().is_ok())
}

/// Tells the others, for as long as the file is open, that this process can see a screen.
pub(super) fn declare_ready(home: &Home) -> Option<File> {
    home.open(HomeFile::ReadyLock).ok().filter(|file| file.lock_shared().is_ok())
}

/// Whether some process stands ready to record a session that is started now.
pub fn anyone_ready(home: &Home) -> bool {
    File::open(home.path(HomeFile::ReadyLock))
        .is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// The id of the process that holds `capture.lock`, if one does.
pub fn capturing(home: &Home) -> Option<u32> {
    Heartbeat::read(home).filter(|_| home.is_capturing()).map(|heartbeat| heartbeat.pid)
}

/// Why the process that should be capturing is not, if so.
pub fn gap(home: &Home) -> Option<String> {
    Heartbeat::read(home).filter(|_| home.is_capturing())?.gap
}

/// The pause in force at `now`, if any.
pub fn paused(home: &Home, now: Timestamp) -> Option<Pause> {
    Requests::read(home).pause_at(now)
}

/// Pauses whichever process captures, now or later, for `length` or until [`resume`].
pub fn pause(home: &Home, length: Option<std::time::Duration>) -> Result<Pause> {
    let pause =
        Pause { until: length.and_then(|length| Timestamp::now().checked_add(length).ok()) };
    Requests::edit(home, |requests| *requests.pause.insert(pause))
}

/// Ends a pause. False if there was none.
pub fn resume(home: &Home) -> Result<bool> {
    Requests::edit(home, |requests| {
        let was_paused = requests.pause_at(Timestamp::now()).is_some();
        requests.pause = None;
        was_paused
    })
}
