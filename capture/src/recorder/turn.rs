//! One process's turn as the holder of `capture.lock`: it samples on time, follows the wishes of
//! other processes, and leaves reading pixels and writing to the [`Scribe`].

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::capturer::{Leash, Role, TICK};
use super::control::{self, Pulse, Wishes};
use super::scribe::{Order, Scribe};
use super::sessions::close;
use super::timeline::{self, Moment, Sample};
use super::withheld;
use crate::Result;
use crate::history::{History, Session};
use crate::home::Home;
use crate::home::settings::Settings;
use crate::privacy::Rules;
use crate::record::kind;
use crate::sources::screen::Sight;
use crate::sources::screen::observer::{Content, Policy};
use crate::sources::screen::watchdog::Watchdog;

const PULSE_EVERY: Duration = Duration::from_secs(10);
/// An open-ended session that nobody has recorded for this long is over: it must not come back to
/// life when some agent starts a server next week.
const ABANDONED: SignedDuration = SignedDuration::from_mins(10);
const NOT_RUNNING: &str = "no recorder was running";

/// A session being recorded.
struct Running {
    session: Session,
    /// Its planned end by the steady clock, in case the wall clock is set back.
    due: Option<Instant>,
    /// The scribe has been told to end it.
    ending: bool,
}

pub(super) struct Turn<'a> {
    home: &'a Home,
    history: History,
    scribe: Scribe,
    watchdog: Watchdog,
    policy: Arc<Policy>,
    began: Instant,
    running: BTreeMap<u64, Running>,
    /// The session of the last sample, and when the next one is due.
    session: Option<u64>,
    next_sample: Instant,
    gap: Option<String>,
    pulsed: Instant,
}

impl Turn<'_> {
    /// Captures until nobody wants it, this process ends, or it fails where another would not.
    /// `ready` is held while the probe works.
    pub fn take(home: &Home, role: Role, ready: &mut Option<File>, leash: &Leash) -> Result<()> {
        let history = History::open(home)?;
        let last = Pulse::read(home);
        let gap = last.as_ref().and_then(|pulse| pulse.gap.clone());
        let now = Instant::now();
        let mut turn = Turn {
            home,
            scribe: Scribe::spawn(home.clone(), history.clone(), gap.clone())?,
            history,
            watchdog: Watchdog::for_recording(),
            policy: Arc::default(),
            began: now,
            running: BTreeMap::new(),
            session: None,
            next_sample: now,
            gap,
            pulsed: now,
        };
        turn.take_over(last, role)?;
        turn.pulse();
        let still_wanted = turn.run(role, ready, leash);
        if matches!(still_wanted, Ok(false)) {
            turn.send(turn.now(), Sight::Off);
            Pulse::remove(home);
        } else {
            turn.send(turn.now(), turn.gap.clone().map_or(Sight::Off, Sight::Gap));
            turn.pulse();
        }
        still_wanted.map(drop)
    }

    /// Accounts for the time since the last holder's last sign of life.
    fn take_over(&mut self, last: Option<Pulse>, role: Role) -> Result<()> {
        let now = self.now();
        let sessions = self.wished_sessions(&Wishes::read(self.home))?;
        let seen = |session: &Session| {
            last.as_ref().map_or(session.start, |pulse| pulse.at.max(session.start))
        };
        for session in sessions {
            let abandoned = session
                .until
                .map_or(now.wall.duration_since(seen(&session)) > ABANDONED, |until| {
                    until <= now.wall
                });
            if abandoned {
                close(self.home, &self.history, &session, seen(&session))?;
            } else if last.as_ref().is_some_and(|pulse| pulse.at >= session.start) {
                self.session = Some(session.id);
            }
        }
        let missed = self.session.is_some()
            || (role == Role::AlwaysOn && Settings::load(self.home).is_ok_and(|it| it.always_on));
        if let Some(pulse) = last.filter(|pulse| {
            missed && now.wall.duration_since(pulse.at).as_secs() > 2 * PULSE_EVERY.as_secs() as i64
        }) {
            self.send(Moment { wall: pulse.at, ..now }, Sight::Gap(NOT_RUNNING.into()));
        }
        Ok(())
    }

    /// Whether capture is still wanted when the turn ends.
    fn run(&mut self, role: Role, ready: &mut Option<File>, leash: &Leash) -> Result<bool> {
        let mut wishes = Wishes::default();
        let mut was_paused = false;
        loop {
            let before = std::mem::replace(&mut wishes, Wishes::read(self.home));
            let paused = wishes.pause_at(Timestamp::now());
            let changed = wishes != before
                || std::mem::replace(&mut was_paused, paused.is_some()) != paused.is_some();
            let due = Instant::now() >= self.next_sample;
            if changed || due {
                self.follow(&wishes)?;
            }
            self.end_sessions(&wishes);
            // While sessions overlap, the newest gets the frames, so that no time counts twice.
            let session = self
                .running
                .values()
                .rfind(|running| !running.ending)
                .map(|running| running.session.id);
            if changed || due || session != self.session {
                let unusable = self.reload().err();
                if session.is_none() && !(role == Role::AlwaysOn && self.policy.settings.always_on)
                {
                    return Ok(false);
                }
                self.session = session;
                let hindrance = unusable.map(|error| error.to_string()).or(paused.map(describe));
                match hindrance.or_else(|| self.scribe.trouble()) {
                    Some(why) => self.rest(why),
                    None if self.sample(ready) => {}
                    None if control::anyone_ready(self.home) => return Ok(true),
                    None => {}
                }
            } else if self.watchdog.is_connected() {
                self.watch_clipboard();
            }
            if self.pulsed.elapsed() >= PULSE_EVERY {
                self.pulse();
            }
            let wake = self
                .running
                .values()
                .filter(|running| !running.ending)
                .filter_map(|running| running.due)
                .fold(self.next_sample, Instant::min);
            if !leash.sleep(wake.saturating_duration_since(Instant::now()).min(TICK)) {
                return Ok(true);
            }
        }
    }

    /// The wished-for sessions that are running. Wishes for the others, deleted perhaps, are dropped.
    fn wished_sessions(&self, wishes: &Wishes) -> Result<Vec<Session>> {
        let mut sessions = self.history.running_sessions()?;
        sessions.retain(|session| {
            wishes.sessions.iter().any(|wish| (wish.id, wish.start) == (session.id, session.start))
        });
        let stale: Vec<_> = wishes
            .sessions
            .iter()
            .filter(|wish| sessions.iter().all(|session| session.id != wish.id))
            .collect();
        if !stale.is_empty() {
            Wishes::edit(self.home, |wishes| {
                wishes.sessions.retain(|wish| !stale.contains(&wish))
            })?;
        }
        Ok(sessions)
    }

    fn follow(&mut self, wishes: &Wishes) -> Result<()> {
        let mut known = std::mem::take(&mut self.running);
        for session in self.wished_sessions(wishes)? {
            let left = session
                .until
                .map(|until| until.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            let due = left.map(|left: Duration| Instant::now() + left);
            self.running.insert(
                session.id,
                known.remove(&session.id).unwrap_or(Running { session, due, ending: false }),
            );
        }
        Ok(())
    }

    fn end_sessions(&mut self, wishes: &Wishes) {
        let now = self.now();
        let mut ended = Vec::new();
        for running in self.running.values_mut().filter(|running| !running.ending) {
            running.ending =
                wishes.sessions.iter().any(|wish| wish.id == running.session.id && wish.stop)
                    || running.session.until.is_some_and(|until| now.wall >= until)
                    || running.due.is_some_and(|due| Instant::now() >= due);
            ended.extend(running.ending.then(|| running.session.clone()));
        }
        for session in ended {
            if self.session == Some(session.id) {
                // Its last frame ends with it, however late that was noticed.
                let late = session
                    .until
                    .and_then(|until| now.wall.duration_since(until).try_into().ok())
                    .unwrap_or_default();
                self.send(
                    Moment {
                        wall: session.until.map_or(now.wall, |until| until.min(now.wall)),
                        steady: now.steady.saturating_sub(late),
                    },
                    Sight::Off,
                );
            }
            self.scribe.send(Order::Stop(session, now.wall));
        }
    }

    /// With settings that cannot be read, nothing is captured: they may hold an exclusion.
    fn reload(&mut self) -> Result<()> {
        let settings = Settings::load(self.home)?;
        if settings != self.policy.settings {
            self.policy = Arc::new(Policy { rules: Rules::new(&settings)?, settings });
        }
        Ok(())
    }

    /// Takes no sample, for this reason.
    fn rest(&mut self, why: String) {
        self.watchdog.disconnect();
        self.send(self.now(), Sight::Gap(why));
    }

    /// False if the probe failed.
    fn sample(&mut self, ready: &mut Option<File>) -> bool {
        let (at, policy) = (self.now(), self.policy.clone());
        let seen = self.watchdog.ask(move |observer| observer.look(&policy));
        *ready = seen
            .as_ref()
            .ok()
            .and_then(|_| ready.take().or_else(|| control::declare_ready(self.home)));
        let worked = seen.as_ref().map(|sight| withheld::note(self.home, sight)).is_ok();
        tracing::debug!("sampled in {:?}", self.began.elapsed().saturating_sub(at.steady));
        // A pause that came while the screen was being read covers that reading too.
        match Wishes::read(self.home).pause_at(Timestamp::now()) {
            Some(pause) => self.rest(describe(pause)),
            None => self.send(at, seen.unwrap_or_else(|fault| Sight::Gap(fault.to_string()))),
        }
        if worked && self.watchdog.is_connected() {
            self.watch_clipboard();
        }
        worked
    }

    fn watch_clipboard(&mut self) {
        let (at, policy) = (self.now(), self.policy.clone());
        match self.watchdog.ask(move |observer| Ok(observer.copy(&policy))) {
            Ok(None) => {}
            Ok(Some((app, text))) => {
                self.scribe.send(Order::Note(
                    self.session,
                    timeline::event(at.wall, kind::CLIPBOARD, &text, Some(&app)),
                ));
            }
            Err(fault) => self.send(at, Sight::Gap(fault.to_string())),
        }
    }

    fn send(&mut self, at: Moment, sight: Sight<Option<Content>>) {
        let own = self.session.and_then(|id| self.running.get(&id)?.session.interval);
        let interval =
            Duration::from_secs_f64(own.unwrap_or(self.policy.settings.capture_interval));
        // A sample that took longer than the interval is still followed by a rest.
        self.next_sample = (self.began + at.steady + interval).max(Instant::now() + interval / 4);
        let gap = if let Sight::Gap(why) = &sight { Some(why.clone()) } else { None };
        // A gap that goes on must not make a full queue longer.
        if !(gap.is_some() && gap == self.gap && self.scribe.is_behind()) {
            let sample = Sample { at, interval, session: self.session, sight };
            self.scribe.send(Order::Sample(sample, self.policy.clone()));
        }
        if std::mem::replace(&mut self.gap, gap) != self.gap {
            self.pulse();
        }
    }

    fn pulse(&mut self) {
        self.pulsed = Instant::now();
        Pulse { pid: std::process::id(), at: Timestamp::now(), gap: self.gap.clone() }
            .write(self.home);
    }

    fn now(&self) -> Moment {
        Moment { wall: Timestamp::now(), steady: self.began.elapsed() }
    }
}

fn describe(pause: control::Pause) -> String {
    match pause.until {
        Some(until) => format!(
            "paused until {}",
            until.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M %:z")
        ),
        None => "paused until `chronicle resume`".into(),
    }
}
