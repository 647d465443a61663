//! Keeps the home folder within its limits of age and size. It deletes screenshots first and then
//! text, starting with the oldest of each. The entities and edges of the graph remain.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::history::{History, Images, Result};
use crate::home::media::{Day, MediaFile};
use crate::home::settings::Settings;
use crate::home::{Home, HomeFile, OnExpiry};

const HOUR_MILLIS: i64 = 3_600_000;

/// These three constants are fractions of the disk cap. Deleting starts below the cap, to leave
/// room for the next writes, and frees more than is needed, so that it runs seldom. Rewriting the
/// store is expensive, so that step frees the most.
const START_AT: f64 = 0.95;
const SCREENSHOTS_DOWN_TO: f64 = 0.9;
const STORE_DOWN_TO: f64 = 0.8;

/// The recorder checks the limits this often, or sooner if its screenshots have used up the room.
const CHECK_EVERY: Duration = Duration::from_secs(60);
/// If the store could not be made small enough, the next attempt waits this long.
const RETRY_AFTER: Duration = Duration::from_secs(3600);
const MAX_REWRITES: usize = 5;

/// Enforces the retention settings. It caches its measurements, so reuse one value between calls.
pub struct Retention {
    home: Home,
    history: History,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The entries directly inside the screenshots folder, with their sizes.
    days: Vec<MeasuredDay>,
    last_check: Option<Instant>,
    /// The number of bytes that can still be written before deleting is due, based on the last
    /// check.
    room: u64,
    gave_up: Option<Instant>,
    failure: Option<String>,
}

/// The measurements of one day's folder, which is listed again only after it has changed.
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

    /// Returns how many bytes of screenshots must go when `used` bytes are in use.
    fn excess(self, used: u64) -> u64 {
        if used > self.share(START_AT) { used - self.share(SCREENSHOTS_DOWN_TO) } else { 0 }
    }
}

/// Counts what limits of age and size would delete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Expiring {
    pub screenshots: usize,
    pub screenshot_bytes: u64,
    /// The time at which the latest of those screenshots was taken.
    #[schemars(with = "Option<String>")]
    pub last_screenshot: Option<Timestamp>,
    pub frames: usize,
    pub events: usize,
    pub utterances: usize,
    /// The time at which the latest of those frames, events and utterances began.
    #[schemars(with = "Option<String>")]
    pub last_text: Option<Timestamp>,
    /// This is true if the store alone is near the disk cap. The counts of text are then estimates,
    /// because only rewriting the store shows how much of it is free pages.
    pub estimated: bool,
}

impl Retention {
    pub fn new(home: Home, history: History) -> Retention {
        Retention { home, history, state: Mutex::default() }
    }

    /// Deletes what is too old or over the disk cap. A failure is only logged, because it must not
    /// interrupt recording.
    pub fn enforce(&self) {
        self.make_room(u64::MAX, 0);
    }

    /// Returns what [`Retention::enforce`] would delete under `settings`, and deletes nothing.
    pub fn preview(&self, settings: &Settings) -> Result<Expiring> {
        let (cap, mut state) = (Cap(settings.disk_cap_gb * 1e9), State::default());
        let excess = cap.excess(self.measure(&mut state)?);
        let mut expiring = Expiring::default();
        self.visit_due_screenshots(&state, settings.screenshot_retention_days, excess, |file| {
            expiring.screenshots += 1;
            expiring.screenshot_bytes += file.disk_bytes();
            let taken = Timestamp::from_millisecond(file.taken()).ok();
            expiring.last_screenshot = expiring.last_screenshot.max(taken);
            Ok(())
        })?;
        let bytes = self.disk_bytes(HomeFile::Store)?;
        let estimated = bytes > cap.share(START_AT);
        let share = if estimated { share_to_expire(bytes, cap.share(STORE_DOWN_TO)) } else { 0.0 };
        let before = cutoff(settings.text_retention_days);
        if before.is_none() && !estimated {
            return Ok(expiring);
        }
        let text = self.history.expiring(before.unwrap_or(0), share)?;
        Ok(Expiring {
            frames: text.frames,
            events: text.events,
            utterances: text.utterances,
            last_text: text.last.and_then(|last| Timestamp::from_millisecond(last).ok()),
            estimated,
            ..expiring
        })
    }

    /// Works like [`Retention::enforce`] for a recorder that is about to write `bytes` of
    /// screenshots. Most calls return at once, because the room is already known.
    pub(crate) fn admit(&self, bytes: u64) {
        self.make_room(bytes, bytes);
    }

    /// Checks the limits, unless a recent check showed that `wanted` bytes fit. The check leaves
    /// room for `coming` more bytes.
    fn make_room(&self, wanted: u64, coming: u64) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if wanted < state.room && state.last_check.is_some_and(|then| then.elapsed() < CHECK_EVERY)
        {
            state.room -= wanted;
            return;
        }
        (state.last_check, state.room) = (Some(Instant::now()), u64::MAX);
        let failure = self.check_limits(&mut state, coming).err().map(|error| error.to_string());
        if let Some(failure) = failure.as_ref().filter(|_| failure != state.failure) {
            tracing::warn!("cannot apply the retention settings: {failure}");
        }
        state.failure = failure;
    }

    fn check_limits(&self, state: &mut State, coming: u64) -> Result<()> {
        // The settings are loaded here, because a caller may have fallen back to the defaults when
        // the file was unreadable.
        let settings = Settings::load(&self.home)?;
        let cap = Cap(settings.disk_cap_gb * 1e9);
        let mut kinds = HomeFile::ALL.to_vec();
        kinds.sort_by_key(|kind| kind.on_expiry());
        let mut used = coming + self.measure(state)?;
        for kind in kinds {
            match kind.on_expiry() {
                OnExpiry::DeleteScreenshots => {
                    let (days, excess) = (settings.screenshot_retention_days, cap.excess(used));
                    used = used.saturating_sub(self.delete_screenshots(state, days, excess)?);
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

    /// Returns the number of bytes that count towards the disk cap.
    fn measure(&self, state: &mut State) -> Result<u64> {
        let bytes = |&kind: &HomeFile| match kind.on_expiry() {
            OnExpiry::DeleteScreenshots => self.measure_screenshots(state),
            OnExpiry::ExpireText => self.disk_bytes(kind),
            OnExpiry::Keep => Ok(0),
        };
        HomeFile::ALL.iter().map(bytes).sum()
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

    /// Returns the size of all screenshots, and stores the measurements of each day in `state`,
    /// oldest first.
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

    /// Visits the screenshots that are over `days` old, and then more until they add up to `excess`
    /// bytes. Returns their size.
    fn visit_due_screenshots(
        &self,
        state: &State,
        days: f64,
        excess: u64,
        mut visit: impl FnMut(&MediaFile) -> Result<()>,
    ) -> Result<u64> {
        let (expired, mut bytes) = (cutoff(days).unwrap_or(i64::MIN), 0);
        for MeasuredDay { day, oldest, .. } in &state.days {
            if *oldest >= expired && bytes >= excess {
                break;
            }
            for file in self.home.media().list_day(day)? {
                if file.taken() < expired || bytes < excess {
                    visit(&file)?;
                    bytes += file.disk_bytes();
                }
            }
        }
        Ok(bytes)
    }

    /// Deletes the screenshots that are due, and returns the number of bytes freed.
    fn delete_screenshots(&self, state: &State, days: f64, excess: u64) -> Result<u64> {
        let (mut deleted, mut times) = (Images::default(), Vec::new());
        let freed = self.visit_due_screenshots(state, days, excess, |file| {
            times.push(file.taken());
            deleted.insert(file.name().into());
            Ok(file.delete()?)
        })?;
        // The store is updated after the files are deleted, because deleting works even on a full
        // disk.
        if let Some((first, last)) = times.iter().min().zip(times.iter().max()) {
            self.history.unlink_images(&deleted, first - HOUR_MILLIS..last + HOUR_MILLIS)?;
        }
        Ok(freed)
    }

    /// Expires the oldest text until the store fits in `target` bytes, and returns its size. The
    /// first rewrite expires nothing, because releasing the free pages may be enough.
    fn shrink_store(&self, target: u64) -> Result<u64> {
        let (mut share, mut frames, mut bytes) = (0.0, 0, 0);
        for _ in 0..MAX_REWRITES {
            let expired = self.history.shrink(share)?;
            (frames, bytes) = (frames + expired, self.disk_bytes(HomeFile::Store)?);
            if bytes <= target || (expired == 0 && share > 0.0) {
                break;
            }
            share = share_to_expire(bytes, target);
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

/// Estimates the share of the frames that must expire for a store of `bytes` to fit in `target`.
fn share_to_expire(bytes: u64, target: u64) -> f64 {
    // The derived graph remains, so expiring a share of the frames frees a smaller share of the
    // store. The estimate is raised to allow for that.
    1.25 * (1.0 - target as f64 / bytes as f64) + 0.05
}

/// Returns the time before which data is more than `days` old, or `None` if `days` is 0. The result
/// is rounded down to the hour, so that most checks find nothing to do.
fn cutoff(days: f64) -> Option<i64> {
    let millis = (Timestamp::now().as_millisecond() as f64 - days * 86_400_000.0).max(0.0) as i64;
    (days > 0.0).then_some(millis - millis % HOUR_MILLIS)
}
