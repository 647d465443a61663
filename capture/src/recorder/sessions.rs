//! Starting and stopping a recording, from any process.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::control::{self, Heartbeat, Requests, SessionRequest};
use crate::history::{self, History, NewSession, Session};
use crate::home::Home;
use crate::home::settings::{INTERVALS, Settings};
use crate::privacy::Rules;
use crate::sources::screen::watchdog::can_capture;
use crate::{Error, Result};

/// How long the capturing process gets to write a session's last frames.
const LAST_FRAMES: Duration = Duration::from_secs(45);
const MAX_LABEL_BYTES: usize = 1000;

/// What to record.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// `None` records until it is stopped.
    pub duration: Option<Duration>,
    pub label: Option<String>,
    /// Seconds between samples, if not the setting's.
    pub interval: Option<f64>,
}

/// Opens a session, which some [`Capturer`](super::Capturer) then records. Fails, and opens none, if
/// neither this process nor another can see the screen.
pub fn start(home: &Home, plan: &Plan) -> Result<Session> {
    if plan.interval.is_some_and(|interval| !INTERVALS.contains(&interval)) {
        return Err(Error::Setting(format!(
            "the interval must be from {} to {} seconds",
            INTERVALS.start(),
            INTERVALS.end()
        )));
    }
    if plan.label.as_ref().is_some_and(|label| label.len() > MAX_LABEL_BYTES) {
        return Err(Error::Setting(format!("the label is longer than {MAX_LABEL_BYTES} bytes")));
    }
    let rules = Rules::new(&Settings::load(home)?)?;
    if !control::anyone_ready(home) {
        can_capture()?;
    }
    let label = plan
        .label
        .as_deref()
        .map(str::trim)
        .filter(|label| !label.is_empty())
        .map(|label| rules.mask_text(label));
    let history = History::open(home)?;
    // The store keeps milliseconds.
    let start = Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default();
    let until = plan.duration.and_then(|duration| start.checked_add(duration).ok());
    let session = history.start_session(NewSession {
        label: label.as_ref(),
        start,
        until,
        interval: plan.interval,
    })?;
    Requests::edit(home, |requests| {
        requests.sessions.push(SessionRequest { id: session.id, start: session.start, stop: false })
    })?;
    Ok(session)
}

/// Stops one session, or all that are running, and gives those that it stopped. When it returns,
/// their last frames are in the store.
pub fn stop(home: &Home, id: Option<u64>) -> Result<Vec<Session>> {
    let history = History::open(home)?;
    if let Some(id) = id {
        history.session(id)?.ok_or(history::Error::NoSession(id))?;
    }
    let running = || -> Result<Vec<Session>> {
        Ok(history
            .running_sessions()?
            .into_iter()
            .filter(|session| id.is_none_or(|id| id == session.id))
            .collect())
    };
    let sessions = running()?;
    let is_ours = |id: u64| sessions.iter().any(|session| session.id == id);
    if sessions.is_empty() {
        return Ok(sessions);
    }
    // With no recorder alive, a session ended when the last one did.
    let end = Heartbeat::read(home)
        .filter(|_| !home.is_capturing())
        .map_or_else(Timestamp::now, |heartbeat| heartbeat.at);
    Requests::edit(home, |requests| {
        requests.sessions.iter_mut().for_each(|request| request.stop |= is_ours(request.id))
    })?;
    let asked = Instant::now();
    let is_awaited = || Requests::read(home).sessions.iter().any(|request| is_ours(request.id));
    while is_awaited() && home.is_capturing() && asked.elapsed() < LAST_FRAMES {
        std::thread::sleep(Duration::from_millis(50));
    }
    let mut stopped = Vec::new();
    for session in &sessions {
        close(home, &history, session, end)?;
        stopped.extend(history.session(session.id)?);
    }
    if Requests::read(home).sessions.is_empty() && !home.is_capturing() {
        // A recorder that was killed left it, and has nothing more to hand over.
        Heartbeat::remove(home);
    }
    Ok(stopped)
}

/// Ends a session at `end`, or when it was due if that is sooner, unless it has ended or gone.
pub(super) fn close(
    home: &Home,
    history: &History,
    session: &Session,
    end: Timestamp,
) -> Result<()> {
    let end = session.until.map_or(end, |until| until.min(end)).max(session.start);
    match history.stop_session(session.id, end) {
        Ok(_) | Err(history::Error::NoSession(_)) => Requests::edit(home, |requests| {
            requests.sessions.retain(|request| request.id != session.id)
        }),
        Err(error) => Err(error.into()),
    }
}
