//! Lets processes agree on capture without a daemon, through two locks and two small files in the
//! home folder. The operating system releases a lock when its holder dies, whatever the cause.

use std::fs::{File, TryLockError};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::spare_pause;
use crate::home::{Home, HomeFile};
use crate::{Error, Result};

/// The cause of a gap begins with these words if the gap is a pause.
#[doc(hidden)]
pub const PAUSED_UNTIL: &str = crate::record::PAUSED_UNTIL;

/// A break in capture that the user asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// When the pause ends. `None` means that it lasts until the user resumes.
    pub until: Option<Timestamp>,
}

/// The requests that any process may make of the recorder, which reads them twice a second.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Requests {
    pub pause: Option<Pause>,
    /// The sessions to record. A running session that is not listed here, such as the demo while it
    /// loads, is not captured.
    pub sessions: Vec<SessionRequest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct SessionRequest {
    pub id: u64,
    /// The start time tells this session from one with the same number in a store that has replaced
    /// the original.
    pub start: Timestamp,
    pub stop: bool,
}

impl Requests {
    pub fn read(home: &Home) -> Requests {
        // The spare pause is read first, because it is removed after it has been saved in the home.
        let spare = spare_pause::read(home);
        let saved: Requests = read(home, HomeFile::Requests).unwrap_or_default();
        Requests { pause: spare.or(saved.pause), ..saved }
    }

    pub fn edit<T>(home: &Home, change: impl FnOnce(&mut Requests) -> T) -> Result<T> {
        let _lock = home.lock(HomeFile::RequestsLock)?;
        let mut requests = Requests::read(home);
        let answer = change(&mut requests);
        write(home, HomeFile::Requests, &requests)?;
        spare_pause::remove(home).map_err(|error| Error::Recording(error.to_string()))?;
        Ok(answer)
    }

    /// Starts or ends a pause, even if the home folder cannot be written.
    fn set_pause(home: &Home, pause: Option<Pause>) -> Result<()> {
        Requests::edit(home, |requests| requests.pause = pause)
            .or_else(|error| spare_pause::write(home, pause).map_err(|_| error))
    }

    pub fn pause_at(&self, now: Timestamp) -> Option<Pause> {
        self.pause.filter(|pause| pause.until.is_none_or(|until| now < until))
    }
}

/// The recorder writes this regularly to show that it is alive. If it dies and leaves the file
/// behind, the next recorder learns from it when capture stopped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Heartbeat {
    pub pid: u32,
    pub at: Timestamp,
    /// Why capture was not working at that time, if it was not.
    pub gap: Option<String>,
}

impl Heartbeat {
    pub fn read(home: &Home) -> Option<Heartbeat> {
        read(home, HomeFile::Heartbeat)
    }

    /// Writes the heartbeat. A failure is only logged, because capture must continue even on a full
    /// disk.
    pub fn write(&self, home: &Home) {
        // A spare pause may not survive a restart, so it moves home as soon as there is room.
        let move_home =
            |()| spare_pause::read(home).map_or(Ok(()), |_| Requests::edit(home, |_| ()));
        if let Err(error) = write(home, HomeFile::Heartbeat, self).and_then(move_home) {
            tracing::debug!("{error}");
        }
    }

    pub fn remove(home: &Home) {
        let _ = home.remove(HomeFile::Heartbeat);
    }
}

fn read<T: DeserializeOwned>(home: &Home, file: HomeFile) -> Option<T> {
    serde_json::from_slice(&home.read(file).ok()??).ok()
}

fn write(home: &Home, file: HomeFile, value: &impl Serialize) -> Result<()> {
    home.replace(
        file,
        &serde_json::to_vec(value).map_err(|error| Error::Recording(error.to_string()))?,
    )
}

/// Takes the right to capture, which lasts while the returned file is open. Returns `None` if
/// another process has it.
pub(super) fn take_capture_lock(home: &Home) -> Option<File> {
    home.open(HomeFile::CaptureLock).ok().filter(|file| file.try_lock().is_ok())
}

/// Tells other processes that this one can see a screen, for as long as the returned file is open.
pub(super) fn declare_ready(home: &Home) -> Option<File> {
    home.open(HomeFile::ReadyLock).ok().filter(|file| file.lock_shared().is_ok())
}

/// Returns whether some process is ready to record a session that starts now.
pub fn anyone_ready(home: &Home) -> bool {
    File::open(home.path(HomeFile::ReadyLock))
        .is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Returns the id of the process that holds `capture.lock`, if there is one.
pub fn capturing(home: &Home) -> Option<u32> {
    Heartbeat::read(home).filter(|_| home.is_capturing()).map(|heartbeat| heartbeat.pid)
}

/// Returns the cause of the recorder's current gap, if it is in one.
pub fn gap(home: &Home) -> Option<String> {
    Heartbeat::read(home).filter(|_| home.is_capturing())?.gap
}

/// Returns the pause that is in force at `now`, if any.
pub fn paused(home: &Home, now: Timestamp) -> Option<Pause> {
    Requests::read(home).pause_at(now)
}

/// Pauses capture for `length`, or until [`resume`] is called. The pause also applies to any
/// process that starts capturing later.
pub fn pause(home: &Home, length: Option<std::time::Duration>) -> Result<Pause> {
    let pause =
        Pause { until: length.and_then(|length| Timestamp::now().checked_add(length).ok()) };
    Requests::set_pause(home, Some(pause)).map(|()| pause)
}

/// Ends a pause. Returns `false` if there was none.
pub fn resume(home: &Home) -> Result<bool> {
    let was_paused = paused(home, Timestamp::now()).is_some();
    Requests::set_pause(home, None).map(|()| was_paused)
}
