//! Keeping the home folder within its limits of age and size. Screenshots go first and then text,
//! the oldest of each first; the graph stays.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::history::{History, Images, Result};
use crate::home::media::{Day, MediaFile};
use crate::home::settings::Settings;
use crate::home::{Home, HomeFile, OnExpiry};

const HOUR_MILLIS: i64 = 3_600_000;

/// Shares of the cap. Deleting starts short of it, to leave room for the next writes, and goes on
/// for a while, so that it happens seldom. Writing the store anew is dear, and goes furthest.
const START_AT: f64 = 0.95;
const SCREENSHOTS_DOWN_TO: f64 = 0.9;
const STORE_DOWN_TO: f64 = 0.8;

/// How long a recorder goes without looking, unless its screenshots have used up the room.
const LOOK_EVERY: Duration = Duration::from_secs(60);
/// How long a store that would not get small enough is left alone.
const RETRY_AFTER: Duration = Duration::from_secs(3600);
const MAX_REWRITES: usize = 5;

/// Enforces the retention settings. It remembers what it measured, so keep it between calls.
pub struct Retention {
    home: Home,
    history: History,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What lies directly in the screenshots folder.
    days: Vec<MeasuredDay>,
    looked: Option<Instant>,
    /// How many bytes could be written after that look before deleting is due.
    room: u64,
    gave_up: Option<Instant>,
    failure: Option<String>,
}

/// A day's folder, which is listed again only once it has changed.
struct MeasuredDay {
    day: Day,
    bytes: u64,
    oldest: i64,
}

/// The disk cap in bytes, where 0 means no cap.
#[derive(Clone, Copy)]
struct Cap(f64);

impl Cap {
    fn share(self, share: f64) -> u64 {
        if self.0 > 0.0 { (self.0 * share) as u64 } else { u64::MAX }
    }
}

impl Retention {
    pub fn new(home: Home, history: History) -> Retention {
        Retention { home, history, state: Mutex::default() }
    }

    /// Deletes what is too old or too much. Recording matters more, so a failure is only logged.
    pub fn enforce(&self) {
        self.make_room(u64::MAX, 0);
    }

    /// As [`Retention::enforce`] for a recorder about to write screenshots, and mostly free.
    pub(crate) fn admit(&self, bytes: u64) {
        self.make_room(bytes, bytes);
    }

    /// Looks unless `wanted` bytes are known to fit, and leaves room for `coming` ones.
    fn make_room(&self, wanted: u64, coming: u64) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if wanted < state.room && state.looked.is_some_and(|then| then.elapsed() < LOOK_EVERY) {
            state.room -= wanted;
            return;
        }
        (state.looked, state.room) = (Some(Instant::now()), u64::MAX);
        let failure = self.look(&mut state, coming).err().map(|error| error.to_string());
        if let Some(failure) = failure.as_ref().filter(|_| failure != state.failure) {
            tracing::warn!("cannot apply the retention settings: {failure}");
        }
        state.failure = failure;
    }

    fn look(&self, state: &mut State, coming: u64) -> Result<()> {
        // Read here, since a caller's might be the defaults, standing in for an unreadable file.
        let settings = Settings::load(&self.home)?;
        let cap = Cap(settings.disk_cap_gb * 1e9);
        let mut kinds = HomeFile::ALL.to_vec();
        kinds.sort_by_key(|kind| kind.on_expiry());
        let mut used = coming;
        for &kind in &kinds {
            used += match kind.on_expiry() {
                OnExpiry::DeleteScreenshots => self.measure_screenshots(state)?,
                OnExpiry::ExpireText => self.disk_bytes(kind)?,
                OnExpiry::Keep => 0,
            };
        }
        for kind in kinds {
            match kind.on_expiry() {
                OnExpiry::DeleteScreenshots => {
                    let is_full = used > cap.share(START_AT);
                    let excess = if is_full { used - cap.share(SCREENSHOTS_DOWN_TO) } else { 0 };
                    let expired = cutoff(settings.screenshot_retention_days).unwrap_or(i64::MIN);
                    used = used.saturating_sub(self.delete_screenshots(state, expired, excess)?);
                }
                OnExpiry::ExpireText => {
                    self.expire_text(state, settings.text_retention_days, cap)?
                }
                OnExpiry::Keep => {}
            }
        }
        state.room = cap.share(START_AT).saturating_sub(used);
        Ok(())
    }

    /// Expires the text that is over `days` old, and more if the store alone is near the cap.
    fn expire_text(&self, state: &mut State, days: f64, cap: Cap) -> Result<()> {
        if let Some(cutoff) = cutoff(days) {
            self.history.expire(cutoff)?;
        }
        if self.disk_bytes(HomeFile::Store)? > cap.share(START_AT)
            && state.gave_up.is_none_or(|then| then.elapsed() >= RETRY_AFTER)
        {
            state.gave_up = Some(Instant::now());
            if self.shrink_store(cap.share(STORE_DOWN_TO))? <= cap.share(START_AT) {
                state.gave_up = None;
            } else {
                tracing::warn!(
                    "the graph alone is over the disk cap: raise `disk_cap_gb`, or use `chronicle forget`"
                );
            }
        }
        Ok(())
    }

    fn disk_bytes(&self, folder: HomeFile) -> Result<u64> {
        Ok(self.home.list(folder)?.iter().map(|file| file.disk_bytes).sum())
    }

    /// Returns the size of all screenshots, and leaves their days in `state`, oldest first.
    fn measure_screenshots(&self, state: &mut State) -> Result<u64> {
        let mut known: BTreeMap<_, _> =
            state.days.drain(..).map(|measured| (measured.day.version(), measured)).collect();
        for day in self.home.media().days()? {
            state.days.push(match known.remove(&day.version()) {
                Some(measured) => measured,
                None => {
                    let files = self.home.media().list_day(&day)?;
                    let oldest = files.iter().map(MediaFile::taken).min().unwrap_or(i64::MAX);
                    MeasuredDay {
                        day,
                        bytes: files.iter().map(MediaFile::disk_bytes).sum(),
                        oldest,
                    }
                }
            });
        }
        state.days.sort_by_key(|measured| measured.oldest);
        Ok(state.days.iter().map(|measured| measured.bytes).sum())
    }

    /// Deletes those taken before `expired`, and more until `excess` bytes are freed.
    fn delete_screenshots(&self, state: &State, expired: i64, excess: u64) -> Result<u64> {
        let (mut freed, mut deleted, mut times) = (0, Images::default(), Vec::new());
        for MeasuredDay { day, oldest, .. } in &state.days {
            if *oldest >= expired && freed >= excess {
                break;
            }
            for file in self.home.media().list_day(day)? {
                if file.taken() < expired || freed < excess {
                    file.delete()?;
                    freed += file.disk_bytes();
                    times.push(file.taken());
                    deleted.insert(file.name().into());
                }
            }
        }
        // The files go first, since that works on a full disk too.
        if let Some((first, last)) = times.iter().min().zip(times.iter().max()) {
            self.history.unlink_images(&deleted, first - HOUR_MILLIS..last + HOUR_MILLIS)?;
        }
        Ok(freed)
    }

    /// Expires the oldest text until the store fits, and gives its size. The first rewrite expires
    /// nothing: giving back freed pages may be enough.
    fn shrink_store(&self, target: u64) -> Result<u64> {
        let (mut share, mut frames, mut bytes) = (0.0, 0, 0);
        for _ in 0..MAX_REWRITES {
            let expired = self.history.shrink(share)?;
            (frames, bytes) = (frames + expired, self.disk_bytes(HomeFile::Store)?);
            if bytes <= target || (expired == 0 && share > 0.0) {
                break;
            }
            // The graph stays, so a share of the frames frees less than that share of the store.
            share = 1.25 * (1.0 - target as f64 / bytes as f64) + 0.05;
        }
        if frames > 0 {
            tracing::warn!(
                "to stay under `disk_cap_gb`, the text of the oldest {frames} frames has expired; \
                 what the graph learned from them stays"
            );
        }
        Ok(bytes)
    }
}

/// The time before which things are over `days` old; none for 0. It moves once an hour, so that
/// most looks find nothing to do.
fn cutoff(days: f64) -> Option<i64> {
    let millis = (Timestamp::now().as_millisecond() as f64 - days * 86_400_000.0).max(0.0) as i64;
    (days > 0.0).then_some(millis - millis % HOUR_MILLIS)
}
