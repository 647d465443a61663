//! Runs while this process holds `capture.lock`. It takes samples on schedule and when the focus
//! moves, and follows the requests of other processes. It leaves OCR and writing to the [`Processor`].

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::capturer::{CaptureMode, StopSignal, TICK};
use super::control::{self, Heartbeat, PAUSED_UNTIL, Requests};
use super::processor::{Message, Processor};
use super::sessions::close;
use super::timeline::{self, ClockReading, Sample};
use super::unverified_browser::Browsers;
use crate::Result;
use crate::history::{Epoch, History, Session};
use crate::home::Home;
use crate::home::settings::Settings;
use crate::privacy::Rules;
use crate::record::PAUSE_END_FORMAT;
use crate::record::kind;
use crate::sources::screen::Observation;
use crate::sources::screen::observer::{Content, Policy};
use crate::sources::screen::watchdog::Watchdog;

const HEARTBEAT_EVERY: Duration = Duration::from_secs(10);
/// An open-ended session that no process has recorded for this long is closed. Otherwise it would
/// resume when an agent starts a server a week later.
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_mins(10);
const NOT_RUNNING: &str = "no recorder was running";

/// A session being recorded.
struct RunningSession {
    session: Session,
    /// The planned end by the monotonic clock, which still applies if the wall clock is set back.
    due: Option<Instant>,
    /// Whether the processor has been told to end the session.
    ending: bool,
}

pub(super) struct Sampler<'a> {
    home: &'a Home,
    history: History,
    /// The history's epoch at the last sample.
    epoch: Epoch,
    processor: Processor,
    watchdog: Watchdog,
    policy: Arc<Policy>,
    began: Instant,
    running: BTreeMap<u64, RunningSession>,
    /// The session that the last sample belonged to.
    session: Option<u64>,
    next_sample: Instant,
    /// When the last sample was taken, by the steady clock.
    last_sample: Duration,
    browsers: Browsers,
    gap: Option<String>,
    last_heartbeat: Instant,
}

impl Sampler<'_> {
    /// Captures until capture is no longer wanted, this process ends, or the probe fails while
    /// another process is ready to take over. `ready` holds the ready lock while the probe works.
    pub fn run(
        home: &Home,
        mode: CaptureMode,
        ready: &mut Option<File>,
        stop_signal: &StopSignal,
    ) -> Result<()> {
        let history = History::open(home)?;
        let last = Heartbeat::read(home);
        let gap = last.as_ref().and_then(|heartbeat| heartbeat.gap.clone());
        let now = Instant::now();
        let mut sampler = Sampler {
            home,
            processor: Processor::spawn(home.clone(), history.clone(), gap.clone())?,
            epoch: history.epoch()?,
            history,
            watchdog: Watchdog::for_recording(),
            policy: Arc::default(),
            began: now,
            running: BTreeMap::new(),
            session: None,
            next_sample: now,
            last_sample: Duration::ZERO,
            browsers: Browsers::default(),
            gap,
            last_heartbeat: now,
        };
        sampler.take_over(last, mode)?;
        sampler.write_heartbeat();
        let still_wanted = sampler.sample_while_wanted(mode, ready, stop_signal);
        if matches!(still_wanted, Ok(false)) {
            sampler.send(sampler.now(), Observation::Off);
            Heartbeat::remove(home);
        } else {
            sampler.send(
                sampler.now(),
                sampler.gap.clone().map_or(Observation::Off, Observation::Gap),
            );
            sampler.write_heartbeat();
        }
        still_wanted.map(drop)
    }

    /// Closes abandoned sessions, and records a gap for the time since the previous recorder's last
    /// heartbeat.
    fn take_over(&mut self, last: Option<Heartbeat>, mode: CaptureMode) -> Result<()> {
        let now = self.now();
        let sessions = self.requested_sessions(&Requests::read(self.home))?;
        let seen = |session: &Session| {
            last.as_ref().map_or(session.start, |heartbeat| heartbeat.at.max(session.start))
        };
        for session in sessions {
            let abandoned = session
                .until
                .map_or(now.wall.duration_since(seen(&session)) > ABANDONED_AFTER, |until| {
                    until <= now.wall
                });
            if abandoned {
                close(self.home, &self.history, &session, seen(&session))?;
            } else if last.as_ref().is_some_and(|heartbeat| heartbeat.at >= session.start) {
                self.session = Some(session.id);
            }
        }
        let missed = self.session.is_some()
            || (mode == CaptureMode::AlwaysOn
                && Settings::load(self.home).is_ok_and(|it| it.always_on));
        if let Some(heartbeat) = last.filter(|heartbeat| {
            missed
                && now.wall.duration_since(heartbeat.at).as_secs()
                    > 2 * HEARTBEAT_EVERY.as_secs() as i64
        }) {
            self.send(
                ClockReading { wall: heartbeat.at, ..now },
                Observation::Gap(NOT_RUNNING.into()),
            );
        }
        Ok(())
    }

    /// Runs the sampling loop. Returns whether capture is still wanted when this process stops
    /// sampling.
    fn sample_while_wanted(
        &mut self,
        mode: CaptureMode,
        ready: &mut Option<File>,
        stop_signal: &StopSignal,
    ) -> Result<bool> {
        let mut requests = Requests::default();
        let mut was_paused = false;
        loop {
            let before = std::mem::replace(&mut requests, Requests::read(self.home));
            let paused = requests.pause_at(Timestamp::now());
            let changed = requests != before
                || std::mem::replace(&mut was_paused, paused.is_some()) != paused.is_some();
            let due = Instant::now() >= self.next_sample;
            if changed || due {
                self.track_sessions(&requests)?;
            }
            self.end_sessions(&requests);
            // While sessions overlap, the newest one gets the frames, so that no time is counted
            // twice.
            let session = self
                .running
                .values()
                .rfind(|running| !running.ending)
                .map(|running| running.session.id);
            if changed || due || session != self.session {
                let unusable = self.reload().err();
                if session.is_none()
                    && !(mode == CaptureMode::AlwaysOn && self.policy.settings.always_on)
                {
                    return Ok(false);
                }
                self.session = session;
                let obstacle = unusable.map(|error| error.to_string()).or(paused.map(describe));
                match obstacle.or_else(|| self.processor.obstacle()) {
                    Some(why) => self.record_gap(why),
                    None if self.sample(ready) => {}
                    None if control::anyone_ready(self.home) => return Ok(true),
                    None => {}
                }
            } else if self.watchdog.is_connected() {
                self.watch();
            }
            if self.last_heartbeat.elapsed() >= HEARTBEAT_EVERY {
                self.write_heartbeat();
            }
            let wake = self
                .running
                .values()
                .filter(|running| !running.ending)
                .filter_map(|running| running.due)
                .fold(self.next_sample, Instant::min);
            if !stop_signal.sleep(wake.saturating_duration_since(Instant::now()).min(TICK)) {
                return Ok(true);
            }
        }
    }

    /// Returns the requested sessions that are running. Requests for other sessions, which may have
    /// been deleted, are removed.
    fn requested_sessions(&self, requests: &Requests) -> Result<Vec<Session>> {
        let mut sessions = self.history.running_sessions()?;
        sessions.retain(|session| {
            requests
                .sessions
                .iter()
                .any(|request| (request.id, request.start) == (session.id, session.start))
        });
        let stale: Vec<_> = requests
            .sessions
            .iter()
            .filter(|request| sessions.iter().all(|session| session.id != request.id))
            .collect();
        if !stale.is_empty() {
            Requests::edit(self.home, |requests| {
                requests.sessions.retain(|request| !stale.contains(&request))
            })?;
        }
        Ok(sessions)
    }

    fn track_sessions(&mut self, requests: &Requests) -> Result<()> {
        let mut known = std::mem::take(&mut self.running);
        for session in self.requested_sessions(requests)? {
            let left = session
                .until
                .map(|until| until.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            let due = left.map(|left: Duration| Instant::now() + left);
            self.running.insert(
                session.id,
                known.remove(&session.id).unwrap_or(RunningSession { session, due, ending: false }),
            );
        }
        Ok(())
    }

    fn end_sessions(&mut self, requests: &Requests) {
        let now = self.now();
        let mut ended = Vec::new();
        for running in self.running.values_mut().filter(|running| !running.ending) {
            running.ending = requests
                .sessions
                .iter()
                .any(|request| request.id == running.session.id && request.stop)
                || running.session.until.is_some_and(|until| now.wall >= until)
                || running.due.is_some_and(|due| Instant::now() >= due);
            ended.extend(running.ending.then(|| running.session.clone()));
        }
        for session in ended {
            if self.session == Some(session.id) {
                // The last frame ends when the session was due to end, even if that was noticed
                // late.
                let late = session
                    .until
                    .and_then(|until| now.wall.duration_since(until).try_into().ok())
                    .unwrap_or_default();
                self.send(
                    ClockReading {
                        wall: session.until.map_or(now.wall, |until| until.min(now.wall)),
                        steady: now.steady.saturating_sub(late),
                    },
                    Observation::Off,
                );
            }
            self.processor.send(Message::Stop(session, now.wall));
        }
    }

    /// Reloads the settings. If they cannot be read, nothing is captured, because they may contain
    /// an exclusion.
    fn reload(&mut self) -> Result<()> {
        let settings = Settings::load(self.home)?;
        if settings != self.policy.settings {
            self.policy = Arc::new(Policy { rules: Rules::new(&settings)?, settings });
        }
        Ok(())
    }

    /// Records a gap with the cause `why` instead of taking a sample.
    fn record_gap(&mut self, why: String) {
        self.watchdog.disconnect();
        self.send(self.now(), Observation::Gap(why));
    }

    /// Takes one sample. Returns `false` if the probe failed.
    fn sample(&mut self, ready: &mut Option<File>) -> bool {
        let (at, policy) = (self.now(), self.policy.clone());
        let since = at.steady.saturating_sub(std::mem::replace(&mut self.last_sample, at.steady));
        let intervals = since.div_duration_f64(self.interval()).min(1.0);
        let afresh = self.notice_erasure();
        let seen = self.watchdog.ask(move |observer| {
            if afresh {
                observer.read_afresh();
            }
            observer.look(&policy, intervals)
        });
        *ready = seen
            .as_ref()
            .ok()
            .and_then(|_| ready.take().or_else(|| control::declare_ready(self.home)));
        let worked =
            seen.as_ref().map(|observation| self.browsers.note(self.home, observation)).is_ok();
        tracing::debug!("sampled in {:?}", self.began.elapsed().saturating_sub(at.steady));
        // If a pause was requested while the screen was being read, that reading is discarded.
        match Requests::read(self.home).pause_at(Timestamp::now()) {
            Some(pause) => self.record_gap(describe(pause)),
            None => {
                self.send(at, seen.unwrap_or_else(|failure| Observation::Gap(failure.to_string())))
            }
        }
        if worked && self.watchdog.is_connected() {
            self.watch();
        }
        worked
    }

    /// Returns whether anything has been forgotten since the last sample. The open frame may then be
    /// gone, so the window needs a new one even if it has not changed.
    fn notice_erasure(&mut self) -> bool {
        let epoch = self.history.epoch().unwrap_or(self.epoch);
        let is_new = std::mem::replace(&mut self.epoch, epoch) != epoch;
        if is_new {
            self.processor.send(Message::Erased);
        }
        is_new
    }

    /// Records a copy to the clipboard, and makes a sample due if the focus has moved.
    fn watch(&mut self) {
        let (at, policy) = (self.now(), self.policy.clone());
        match self.watchdog.ask(move |it| Ok((it.copy(&policy), it.focus_moved()))) {
            Ok((copy, focus_moved)) => {
                if let Some((app, text)) = copy {
                    let event = timeline::event(at.wall, kind::CLIPBOARD, &text, Some(&app));
                    self.processor.send(Message::Event(self.session, event));
                }
                if focus_moved {
                    self.next_sample = Instant::now();
                }
            }
            Err(failure) => self.send(at, Observation::Gap(failure.to_string())),
        }
    }

    fn interval(&self) -> Duration {
        let own = self.session.and_then(|id| self.running.get(&id)?.session.interval);
        Duration::from_secs_f64(own.unwrap_or(self.policy.settings.capture_interval))
    }

    fn send(&mut self, at: ClockReading, observation: Observation<Option<Content>>) {
        let interval = self.interval();
        // Even if a sample took longer than the interval, a short rest follows it.
        self.next_sample = (self.began + at.steady + interval).max(Instant::now() + interval / 4);
        let gap = if let Observation::Gap(why) = &observation { Some(why.clone()) } else { None };
        // A continuing gap is not sent again while the queue is full, since that would only
        // lengthen the queue.
        if !(gap.is_some() && gap == self.gap && self.processor.is_behind()) {
            let sample = Sample { at, interval, session: self.session, observation };
            self.processor.send(Message::Sample(sample, self.policy.clone()));
        }
        if std::mem::replace(&mut self.gap, gap) != self.gap {
            self.write_heartbeat();
        }
    }

    fn write_heartbeat(&mut self) {
        self.last_heartbeat = Instant::now();
        Heartbeat { pid: std::process::id(), at: Timestamp::now(), gap: self.gap.clone() }
            .write(self.home);
    }

    fn now(&self) -> ClockReading {
        ClockReading { wall: Timestamp::now(), steady: self.began.elapsed() }
    }
}

fn describe(pause: control::Pause) -> String {
    match pause.until {
        Some(until) => format!(
            "{PAUSED_UNTIL} {}",
            until.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(PAUSE_END_FORMAT)
        ),
        None => format!("{PAUSED_UNTIL} `chronicle resume`"),
    }
}
