//! Runs the thread that lets a process capture. The thread waits until capture is wanted and
//! `capture.lock` is free, and then runs the [`Sampler`].

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::control::{self, Requests};
use super::sampler::Sampler;
use crate::home::Home;
use crate::home::settings::Settings;
use crate::sources::screen::watchdog::{can_capture, disabled};

/// A pause, a stop, a copy to the clipboard or the death of the capturing process is noticed within
/// this time.
pub(super) const TICK: Duration = Duration::from_millis(500);
/// A process that cannot capture waits this long before it tries again.
const RETRY: Duration = Duration::from_secs(5);

/// Says when a process captures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CaptureMode {
    /// The process captures only while a session is running.
    Sessions,
    /// The process also captures between sessions, if the `always_on` setting is on.
    AlwaysOn,
}

/// The handle of the capture thread. Dropping it writes what is pending and releases the lock.
/// Sessions stay open for the next process that takes the lock.
#[derive(Debug)]
pub struct Capturer(Option<(Sender<()>, JoinHandle<()>)>);

impl Capturer {
    /// Starts the thread, unless `CHRONICLE_DISABLE_CAPTURE` is set. `on_capturing` is called with
    /// `true` when this process begins to capture, and with `false` when it stops.
    pub fn spawn(home: Home, mode: CaptureMode, on_capturing: fn(bool)) -> Capturer {
        if disabled().is_some() {
            return Capturer(None);
        }
        let (alive, dropped) = mpsc::channel();
        let thread = std::thread::Builder::new()
            .name("capture".into())
            .spawn(move || capture_when_wanted(&home, mode, on_capturing, &StopSignal(dropped)));
        Capturer(
            thread
                .inspect_err(|error| tracing::warn!("cannot capture: {error}"))
                .ok()
                .map(|thread| (alive, thread)),
        )
    }
}

impl Drop for Capturer {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}

/// Tells the thread when its [`Capturer`] has been dropped.
pub(super) struct StopSignal(Receiver<()>);

impl StopSignal {
    /// Sleeps for `length`. Returns `false` immediately if the thread should end.
    pub fn sleep(&self, length: Duration) -> bool {
        self.0.recv_timeout(length) != Err(RecvTimeoutError::Disconnected)
    }
}

fn capture_when_wanted(
    home: &Home,
    mode: CaptureMode,
    on_capturing: fn(bool),
    stop_signal: &StopSignal,
) {
    let declare = || {
        can_capture()
            .ok()
            .and_then(|()| home.create().ok())
            .and_then(|()| control::declare_ready(home))
    };
    let (mut ready, mut tried) = (declare(), Instant::now());
    loop {
        let mut rest = TICK;
        let always_on = || {
            mode == CaptureMode::AlwaysOn
                && Settings::load(home).is_ok_and(|settings| settings.always_on)
        };
        if !Requests::read(home).sessions.is_empty() || always_on() {
            if ready.is_none() && tried.elapsed() >= RETRY {
                (ready, tried) = (declare(), Instant::now());
            }
            // Even if no process can capture, one of them must record the gap and end sessions on
            // time.
            if (ready.is_some() || !control::anyone_ready(home))
                && let Some(_lock) = control::take_capture_lock(home)
            {
                on_capturing(true);
                let outcome = Sampler::run(home, mode, &mut ready, stop_signal);
                on_capturing(false);
                if let Err(error) = outcome {
                    tracing::warn!("cannot capture: {error}");
                    if matches!(error, crate::Error::Damaged(_)) {
                        return;
                    }
                    rest = RETRY;
                }
            }
        }
        if !stop_signal.sleep(rest) {
            return;
        }
    }
}
