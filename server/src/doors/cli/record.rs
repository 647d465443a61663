//! `chronicle record` starts a session, captures for it and shows its progress.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chronicle_capture::history::{History, Session};
use chronicle_capture::home::Home;
use chronicle_capture::home::encryption::{RECOVERY_KEY_VARIABLE, recovery_key};
use chronicle_capture::home::settings::Settings;
use chronicle_capture::recorder::{self, CaptureMode, Capturer};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use signal_hook::consts::TERM_SIGNALS;

use crate::app::meaning::start_embedding;
use crate::app::recording::{StartArgs, describe_end, in_words};
use crate::app::{Core, counted};
use crate::models::meaning;
use crate::terminal;

/// The progress line is updated this often.
const REFRESH: Duration = Duration::from_secs(1);
/// If a session runs this long past its planned end, this process ends it.
const GRACE: Duration = Duration::from_secs(2);

/// The flags that `record` has beside the arguments of `start_recording`.
#[derive(clap::Args)]
pub struct Background {
    /// Record in the background, and return at once
    #[arg(long)]
    detach: bool,
    /// Be the background process of `--detach` for this session
    #[arg(long, hide = true, exclusive = true)]
    attach: Option<u64>,
}

pub fn run(home: &Home, arguments: StartArgs, background: Background) -> Result<()> {
    let interrupted = on_interrupt()?;
    if let Some(id) = background.attach {
        follow(home, id, &interrupted)?;
        return refine(home, id, &interrupted);
    }
    let options = arguments.options()?;
    // This check comes first, so that it takes no time from the session.
    let shortcomings = recorder::shortcomings(home, &Settings::load(home)?);
    let id = recorder::start(home, &options)?.id;
    if let Some(shortcomings) = shortcomings {
        terminal::note(&format!("warning: {shortcomings}"));
    }
    crate::models::notice(home).iter().for_each(|notice| terminal::note(notice));
    if let Some(other) =
        History::open(home)?.running_sessions()?.iter().rfind(|other| other.id < id)
    {
        terminal::note(&format!(
            "Session {} is running too; while both are, frames go to this one.",
            other.id
        ));
    }
    let length = options
        .duration
        .map_or("until stopped".into(), |length| format!("for {}", in_words(length)));
    if background.detach {
        detach(home, id).inspect_err(|_| drop(recorder::stop(home, Some(id))))?;
        return terminal::print(&format!(
            "Recording session {id} {length}, in the background. `chronicle stop` ends it."
        ));
    }
    terminal::note(&format!(
        "Recording session {id} {length}. Ctrl-C or `chronicle stop` ends it."
    ));
    match follow(home, id, &interrupted)? {
        Some(session) => terminal::print(&format!(
            "{} `chronicle context --session {id}` shows it.",
            describe_end(&session)
        )),
        None => terminal::print(&format!("Session {id} was deleted while it was being recorded.")),
    }?;
    refine(home, id, &interrupted)
}

/// Refines a session that has ended, if a model is on. The session is already stored, so a failure
/// is only a warning, and a signal ends the wait.
fn refine(home: &Home, id: u64, interrupted: &AtomicBool) -> Result<()> {
    interrupted.store(false, Ordering::Relaxed);
    let core = Core::open(home)?;
    let announce = |to: &str| terminal::note(&format!("Refining it with {to}. Ctrl-C skips this."));
    let work = std::thread::spawn(move || core.tune_ended(id, announce));
    while !work.is_finished() {
        if interrupted.load(Ordering::Relaxed) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    match work.join() {
        Ok(Ok(Some(tuned))) => terminal::note(&tuned.message),
        Ok(Err(error)) => terminal::note(&format!(
            "warning: {error:#}. `chronicle graph tune --session {id}` tries again."
        )),
        _ => {}
    }
    Ok(())
}

/// Returns a flag that is set by Ctrl-C, by `kill` or by closing the terminal. A second Ctrl-C ends
/// the process at once.
fn on_interrupt() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(
        signal_hook::consts::SIGINT,
        130,
        flag.clone(),
    )?;
    for signal in TERM_SIGNALS {
        signal_hook::flag::register(*signal, flag.clone())?;
    }
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGHUP, flag.clone())?;
    Ok(flag)
}

/// Shows progress until the session ends, and captures unless another process is doing so. Returns
/// `None` if the session was deleted.
fn follow(home: &Home, id: u64, interrupted: &AtomicBool) -> Result<Option<Session>> {
    let history = History::open(home)?;
    let _capturer = Capturer::spawn(
        home.clone(),
        CaptureMode::Sessions,
        crate::process::memory::release_at_once,
    );
    start_embedding(home, &history);
    crate::process::memory::release_when_idle(history.store().clone(), meaning::rest);
    let progress = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {wide_msg}")?);
    let (began, mut reported_gap) = (Instant::now(), None);
    let ended = loop {
        let session = match history.session(id)? {
            Some(session) if session.end.is_none() => session,
            ended => break ended,
        };
        let left = session.until.map(|until| until.duration_since(Timestamp::now()));
        if interrupted.load(Ordering::Relaxed)
            || left.is_some_and(|left| left.is_negative() && left.unsigned_abs() > GRACE)
        {
            progress.set_message("reading the last frames");
            recorder::stop(home, Some(id))?;
            continue;
        }
        let gap = recorder::gap(home);
        // A gap also ends when capture does, which is no reason to say that it works again.
        if gap != reported_gap && (gap.is_some() || recorder::capturing(home).is_some()) {
            let message = gap
                .as_ref()
                .map_or("Recording again.".into(), |why| format!("Not recording: {why}"));
            progress.suspend(|| terminal::note(&message));
            reported_gap = gap;
        }
        let left =
            left.map(|left| format!(", {} left", in_words(left.try_into().unwrap_or_default())));
        let state = if reported_gap.is_some() { "not recording" } else { "recording" };
        progress.set_message(format!(
            "{state}: {}, {}{}",
            in_words(began.elapsed()),
            counted(session.frames as usize, "frame"),
            left.unwrap_or_default()
        ));
        progress.tick();
        std::thread::sleep(REFRESH);
    };
    progress.finish_and_clear();
    Ok(ended)
}

/// Starts a process that outlives this one and its terminal.
fn detach(home: &Home, id: u64) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["record", "--attach", &id.to_string()])
        .env("CHRONICLE_HOME", home.as_os_str())
        .current_dir(home.as_os_str());
    // The new process has no terminal on which to ask for a passphrase.
    command.envs(home.key()?.map(|key| (RECOVERY_KEY_VARIABLE, recovery_key(&key))));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // The flags are DETACHED_PROCESS and CREATE_NEW_PROCESS_GROUP.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0208);
    #[cfg(windows)]
    keep_handles_from_children();
    let mut child = command.spawn().context("cannot start the background recorder")?;
    // Wait until capture has started, so that the user's next action is recorded.
    let started = Instant::now();
    while recorder::capturing(home).is_none() && started.elapsed() < Duration::from_secs(10) {
        match child.try_wait()? {
            Some(status) if status.success() => break,
            Some(status) => anyhow::bail!(
                "the background recorder failed ({status}); run without --detach to see why"
            ),
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    Ok(())
}

/// Keeps new processes from inheriting the handles that this one inherited. Windows would otherwise
/// give the background recorder the caller's pipes, and the caller would wait for them to close.
///
/// The standard handles are not enough, because a caller that passes copies of its pipes often leaks
/// the originals too. No documented call lists a process's handles, so this tries each value that a
/// young process can have.
#[cfg(windows)]
#[expect(unsafe_code, reason = "Win32 is C")]
fn keep_handles_from_children() {
    use windows::Win32::Foundation::{
        HANDLE, HANDLE_FLAG_INHERIT, HANDLE_FLAGS, SetHandleInformation,
    };
    for value in (4..1_usize << 16).step_by(4) {
        // SAFETY: The call only clears a flag, and it returns an error for a value that is no handle.
        let _ = unsafe {
            SetHandleInformation(HANDLE(value as *mut _), HANDLE_FLAG_INHERIT.0, HANDLE_FLAGS(0))
        };
    }
}
