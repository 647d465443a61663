//! Logs a call whose reply is fetched in parts, perhaps over a long time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chronicle_lang::Watcher;
use jiff::Timestamp;

use super::{AccessLog, Entry, FramesRead, Outcome};

/// A call that has not ended is logged after this long.
const FIRST_SAVE: Duration = Duration::from_secs(1);
/// What it gets later goes into a further entry, at most this often.
const LATER_SAVES: Duration = Duration::from_secs(30);

/// Dropping this logs what has not been logged yet.
pub struct OpenEntry {
    pub outcome: Outcome,
    pub bytes: usize,
    entry: Entry,
    frames_read: FramesRead,
    began: Instant,
    /// This holds the moment of the last entry, and its outcome.
    saved: Option<(Instant, Outcome)>,
    log: Arc<AccessLog>,
}

impl OpenEntry {
    pub fn new(log: Arc<AccessLog>, entry: Entry) -> Self {
        let (frames_read, began) = (FramesRead::default(), Instant::now());
        Self { outcome: entry.outcome, bytes: 0, entry, frames_read, began, saved: None, log }
    }

    /// Returns a watcher that notes the frames which the statement reads.
    pub fn watcher(&self) -> Watcher {
        self.frames_read.watcher()
    }

    pub fn save_if_due(&mut self) {
        let (since, wait) = self.saved.map_or((self.began, FIRST_SAVE), |it| (it.0, LATER_SAVES));
        if since.elapsed() >= wait {
            self.save();
        }
    }

    fn save(&mut self) {
        let (frames, bytes) = (self.frames_read.take(), std::mem::take(&mut self.bytes));
        let is_new = self.saved.is_none_or(|(_, outcome)| outcome != self.outcome);
        if !is_new && bytes == 0 && frames.is_empty() {
            return;
        }
        let bytes = (self.outcome == Outcome::Answered || bytes > 0).then_some(bytes);
        let time = if self.saved.is_some() { Timestamp::now() } else { self.entry.time };
        let mut entry = Entry { time, outcome: self.outcome, bytes, ..self.entry.clone() };
        entry.set_frames(frames);
        self.log.add(self.began, entry);
        self.saved = Some((Instant::now(), self.outcome));
    }
}

impl Drop for OpenEntry {
    fn drop(&mut self) {
        self.save();
    }
}
