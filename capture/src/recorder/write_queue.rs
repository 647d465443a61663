//! Masks the recorder's writes and applies them in order. A write that fails, for example on a full
//! disk, is kept and tried again with the next one.

use std::collections::{HashMap, VecDeque};

use jiff::Timestamp;

use super::sessions::close;
use super::timeline::StoreChange;
use crate::Result;
use crate::history::{self, History, Session};
use crate::home::settings::Settings;
use crate::home::{Home, media};
use crate::maintenance::Retention;
use crate::privacy::{Redacted, Rules};
use crate::record::Record;

/// Once this many writes are waiting after a failure, further samples are recorded as a gap.
const MAX_BACKLOG: usize = 200;
/// The store is reopened after this many writes, so that memory does not grow through the day. An
/// open store caches the pages that it writes, and a recorder seldom needs them again.
const WRITES_BEFORE_REOPEN: usize = 64;

enum Entry {
    Append { session: Option<u64>, records: Vec<Redacted>, has_frame: bool },
    Lengthen(f64),
    Stop(Session, Timestamp),
}

pub(super) struct WriteQueue {
    home: Home,
    history: History,
    writes: usize,
    retention: Retention,
    backlog: VecDeque<Entry>,
    /// The waiting screenshots, by path. Each is written just before its frame, and never without
    /// it.
    images: HashMap<String, Vec<u8>>,
    /// The frame that `Lengthen` applies to. It is `None` if that frame was excluded or its session
    /// was deleted.
    frame: Option<u64>,
    failure: Option<String>,
}

impl WriteQueue {
    pub fn new(home: Home, history: History) -> WriteQueue {
        WriteQueue {
            retention: Retention::new(home.clone(), history.clone()),
            home,
            history,
            writes: 0,
            backlog: VecDeque::new(),
            images: HashMap::new(),
            frame: None,
            failure: None,
        }
    }

    /// Holds a screenshot for a frame that is about to be added, and returns its path. Returns
    /// `None` while writes are failing.
    pub fn keep(&mut self, webp: Vec<u8>, at: Timestamp) -> Option<String> {
        let path = media::name_for(&webp, at);
        self.failure.is_none().then(|| {
            self.images.insert(path.clone(), webp);
            path
        })
    }

    pub fn add(&mut self, change: StoreChange, rules: &Rules) {
        self.backlog.push_back(match change {
            StoreChange::Lengthen(secs) => Entry::Lengthen(secs),
            StoreChange::Append(session, records) => Entry::Append {
                session,
                has_frame: records.iter().any(|record| matches!(record, Record::Frame(_))),
                records: records.into_iter().filter_map(|record| rules.redact(record)).collect(),
            },
        });
    }

    pub fn stop(&mut self, session: Session, at: Timestamp) {
        self.backlog.push_back(Entry::Stop(session, at));
    }

    /// Returns the reason why no more samples can be accepted, if the backlog is full.
    pub fn overflow(&self) -> Option<String> {
        self.failure.clone().filter(|_| self.backlog.len() >= MAX_BACKLOG)
    }

    pub fn write(&mut self, settings: &Settings) {
        self.retention.admit(self.images.values().map(|webp| webp.len() as u64).sum());
        let written = self.write_backlog(settings);
        // After a failure the frames stay queued, but their screenshots are dropped because they
        // matter least.
        self.images.clear();
        let failure = written.err().map(|error| format!("cannot write to the history: {error}"));
        if let Some(failure) = failure.as_ref().filter(|_| failure != self.failure) {
            tracing::warn!("{failure}");
        }
        self.failure = failure;
    }

    fn write_backlog(&mut self, settings: &Settings) -> Result<()> {
        if self.writes >= WRITES_BEFORE_REOPEN {
            (self.history, self.writes) = (History::open(&self.home)?, 0);
        }
        if let (Some(Entry::Append { .. }), Ok(hours)) =
            (self.backlog.back(), settings.half_life_hours())
        {
            self.history.set_half_life_hours(hours)?;
        }
        while let Some(entry) = self.backlog.front() {
            match entry {
                Entry::Lengthen(secs) => {
                    if let Some(frame) = self.frame {
                        self.history.lengthen(frame, *secs)?;
                    }
                }
                Entry::Stop(session, at) => close(&self.home, &self.history, session, *at)?,
                Entry::Append { session, records, has_frame } => {
                    let frame = self.append(*session, records)?;
                    self.frame = if *has_frame { frame } else { self.frame };
                }
            }
            self.backlog.pop_front();
            self.writes += 1;
        }
        Ok(())
    }

    fn append(&self, session: Option<u64>, records: &[Redacted]) -> Result<Option<u64>> {
        let image = records.iter().find_map(|record| {
            if let Record::Frame(frame) = record.record() {
                frame.screenshot.as_ref()
            } else {
                None
            }
        });
        let saved = image.filter(|path| {
            self.images.get(*path).is_some_and(|webp| self.home.media().write(path, webp).is_ok())
        });
        let appended = if saved == image {
            self.history.append(records, session)
        } else {
            self.history.append(
                &records.iter().cloned().map(Redacted::without_screenshot).collect::<Vec<_>>(),
                session,
            )
        };
        if let (Err(_), Some(path)) = (&appended, saved) {
            let _ = self.home.media().undo_write(path);
        }
        match appended {
            Ok(appended) => Ok(appended.last_frame),
            // The session was deleted while it was being recorded, and must not be created again.
            Err(history::Error::NoSession(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
