//! Collects a server's entries in memory, and writes them in batches on a thread of their own.
//!
//! `forget` may run in another process, and reaches entries that are not yet written in two ways.
//! It first waits for the batches that are being collected. It then notes its own time in the home,
//! and a call that began before that time is written without its arguments and frames. The second
//! way covers a slow call, a stopped process and a full disk, and never puts the forgotten text on
//! disk.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::privacy::Rules;
use jiff::Timestamp;

use super::{Entry, files};

/// A batch collects entries for this long.
const BATCH: Duration = Duration::from_millis(200);
/// A reader of the log waits at most this long for the batches of other processes.
const BATCH_TIMEOUT: Duration = Duration::from_millis(800);
const RETRY: Duration = Duration::from_secs(2);
/// An idle server looks this often for entries that have expired.
const EXPIRY_CHECK: Duration = Duration::from_secs(3600);
/// If the log cannot be written, only this many of the newest entries wait.
const WAITING: usize = 4000;

/// Holds entries, each with the moment at which its call began.
type Batch = VecDeque<(Instant, Entry)>;

pub struct AccessLog {
    home: Home,
    waiting: Mutex<Batch>,
    arrived: Condvar,
    /// This holds the time that `forget` last noted, and the same moment on this process's clock,
    /// which nobody can set back. Only one thread writes at a time, because it holds this lock.
    last_forget: Mutex<Option<(Timestamp, Instant)>>,
}

impl AccessLog {
    /// Starts the thread that writes the log. It runs until the process ends.
    pub fn start(home: Home) -> Arc<Self> {
        let (waiting, arrived, last_forget) = Default::default();
        let log = Arc::new(Self { home, waiting, arrived, last_forget });
        let writer = log.clone();
        let thread = std::thread::Builder::new().name("access log".into());
        if let Err(error) = thread.spawn(move || writer.write_batches()) {
            tracing::warn!("the access log is written only at exit: {error}");
        }
        log
    }

    /// Queues the entry of a call. It never waits for the disk.
    pub fn add(&self, began: Instant, entry: Entry) {
        let mut waiting = self.waiting();
        if waiting.len() >= WAITING {
            waiting.pop_front();
        }
        waiting.push_back((began, entry));
        self.arrived.notify_one();
    }

    fn waiting(&self) -> MutexGuard<'_, Batch> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_batches(&self) {
        let mut has_warned = false;
        loop {
            if self.waiting().is_empty() {
                // A failure shows in the next write.
                _ = files::expire(&self.home);
                drop(
                    self.arrived
                        .wait_timeout_while(self.waiting(), EXPIRY_CHECK, |it| it.is_empty()),
                );
                if self.waiting().is_empty() {
                    continue;
                }
            }
            let collecting = self.home.open(HomeFile::AccessBatchLock);
            if let Ok(file) = &collecting {
                files::try_for(BATCH, || file.try_lock_shared().is_ok());
            }
            std::thread::sleep(BATCH);
            let written = self.flush();
            drop(collecting);
            if let Err(error) = &written {
                if !has_warned {
                    tracing::warn!("the access log cannot be written: {error:#}");
                }
                std::thread::sleep(RETRY);
            }
            has_warned = written.is_err();
        }
    }

    /// Writes the entries that wait. After a failure, they go on waiting.
    pub fn flush(&self) -> Result<()> {
        let mut last_forget = self.last_forget.lock().unwrap_or_else(PoisonError::into_inner);
        let mut batch = std::mem::take(&mut *self.waiting());
        if batch.is_empty() {
            return Ok(());
        }
        let written = self.write(&batch, &mut last_forget);
        if written.is_err() {
            let mut waiting = self.waiting();
            batch.append(&mut waiting);
            batch.drain(..batch.len().saturating_sub(WAITING));
            *waiting = batch;
        }
        written
    }

    fn write(&self, batch: &Batch, last_forget: &mut Option<(Timestamp, Instant)>) -> Result<()> {
        let mut entries: Vec<Entry> = batch.iter().map(|(_, entry)| entry.clone()).collect();
        let rules = Settings::load(&self.home).and_then(|settings| Rules::new(&settings)).ok();
        if rules.is_none() {
            // The user's own patterns are unknown, so the arguments cannot be masked.
            entries.iter_mut().for_each(|entry| entry.asked = None);
        }
        let rules = rules.unwrap_or_default();
        entries.iter_mut().for_each(|entry| entry.mask(&rules));

        let _lock = files::lock(&self.home)?;
        if let Some(noted) = files::last_forget(&self.home)?
            && last_forget.is_none_or(|(known, _)| known != noted)
        {
            let age = Timestamp::now().duration_since(noted).try_into().unwrap_or(Duration::ZERO);
            *last_forget = Instant::now().checked_sub(age).map(|moment| (noted, moment));
        }
        for (entry, (began, _)) in entries.iter_mut().zip(batch) {
            if last_forget.is_some_and(|(_, moment)| *began <= moment) {
                entry.asked = None;
                entry.set_frames(Vec::new());
            }
        }
        files::append(&self.home, &entries)
    }
}

/// Gives every server the time to write the batch that it is collecting.
pub(super) fn wait_for_batches(home: &Home) {
    if let Ok(file) = std::fs::File::open(home.path(HomeFile::AccessBatchLock)) {
        files::try_for(BATCH_TIMEOUT, || file.try_lock().is_ok());
    }
}
