//! Takes locks between processes, and never waits for ever behind a process that is stopped.
//!
//! The holder of a lock writes its process id and command into the lock's file, and a thread renews
//! the file's modification time. A waiter can therefore name the holder, wait for as long as a slow
//! one needs, and give up on one that has gone silent, as after Ctrl-Z.

use std::cell::RefCell;
use std::fs::{File, Metadata, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak, mpsc};
use std::time::{Duration, SystemTime};
use std::{process, thread};

use super::cache::lock;
use crate::{Error, Result};

const HEARTBEAT: Duration = Duration::from_millis(500);
/// A waiter looks at the holder this often. It counts these steps instead of reading a clock, so
/// that the time for which the machine slept is not held against the holder.
const STEP: Duration = Duration::from_millis(100);
const ANNOUNCE_AFTER: Duration = Duration::from_secs(2);
/// A holder that has been silent for this long is taken to be stopped.
const SILENCE: Duration = Duration::from_secs(10);
/// If the holder was already silent when the wait began, it is watched only for this long.
const CONFIRMATION: Duration = Duration::from_millis(2500);
/// A holder that has left no note may be an earlier release, which has no heartbeat.
const SILENCE_WITHOUT_NOTE: Duration = Duration::from_secs(300);
const MAX_NOTE_BYTES: u64 = 100;
const UNKNOWN: &str = "another process";

/// A process holds the lock of this name, beside the store's file, while it writes to that file.
pub(super) const WRITER: &str = "writer.lock";

/// An observer's decision about a wait. If several observe it, the last variant among them wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patience {
    /// The wait goes on unless the holder is stopped.
    Usual,
    /// The wait goes on even if the holder is stopped.
    Endless,
    /// The wait fails at once.
    Exhausted,
}

type Observer = Box<dyn FnMut() -> Patience>;

thread_local! {
    static OBSERVERS: RefCell<Vec<Observer>> = const { RefCell::new(Vec::new()) };
}

/// This process's command, and the function that tells its user about a wait.
type Introduction = (String, fn(&str));
static INTRODUCTION: OnceLock<Introduction> = OnceLock::new();

/// The files that this process has locked. It is `None` while no thread renews them.
static HELD: Mutex<Option<Vec<Weak<File>>>> = Mutex::new(None);
/// The process that `HELD` belongs to. A forked child inherits the list, but not the thread.
static HOLDER: AtomicU32 = AtomicU32::new(0);

/// Sets the command by which other processes name this one, in place of the program's file name. It
/// is written to disk, so it must hold no arguments. `announce` receives a sentence about each long
/// wait.
pub fn introduce(command: String, announce: fn(&str)) {
    let _ = INTRODUCTION.set((command, announce));
}

fn introduction() -> &'static Introduction {
    INTRODUCTION.get_or_init(|| {
        let program = std::env::current_exe().unwrap_or_default();
        (program.file_name().unwrap_or_default().to_string_lossy().into(), |_| ())
    })
}

/// Runs `work`, and calls `observer` ten times a second whenever this thread waits for a lock.
pub fn observe<T>(observer: impl FnMut() -> Patience + 'static, work: impl FnOnce() -> T) -> T {
    /// Dropping this removes the observer, even if `work` panics.
    struct Remove;
    impl Drop for Remove {
        fn drop(&mut self) {
            OBSERVERS.with_borrow_mut(Vec::pop);
        }
    }
    OBSERVERS.with_borrow_mut(|observers| observers.push(Box::new(observer)));
    let _remove = Remove;
    work()
}

/// Tells this thread's observers that it is waiting, and returns how long they want it to.
pub(crate) fn tell_observers() -> Patience {
    let patience = OBSERVERS.with_borrow_mut(|all| all.iter_mut().map(|it| it()).max());
    patience.unwrap_or(Patience::Usual)
}

/// Opens the file of a lock, and creates it if necessary.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// An exclusive lock between processes and threads. Dropping it releases the lock.
pub struct FileLock(Arc<File>);

impl FileLock {
    /// Locks `file`, after waiting for any other holder. It fails with [`Error::Busy`] if that one
    /// is stopped.
    pub fn take(file: File) -> Result<FileLock> {
        let file = Arc::new(file);
        if !try_lock(&file)? {
            wait(&file)?;
        }
        Ok(FileLock::held(file))
    }

    /// Works like [`Self::take`], but returns `None` instead of waiting.
    pub(crate) fn try_take(file: File) -> Result<Option<FileLock>> {
        Ok(try_lock(&file)?.then(|| FileLock::held(Arc::new(file))))
    }

    fn held(file: Arc<File>) -> FileLock {
        // The lock works without the note, which a full disk has no room for.
        let id = process::id();
        let note = format!("{id} {}\n", introduction().0);
        let _ = (&*file).rewind().and_then(|()| (&*file).write_all(note.as_bytes()));
        let mut held = lock(&HELD);
        if HOLDER.swap(id, Ordering::Relaxed) != id {
            *held = None;
        }
        if held.is_none() && thread::Builder::new().name("heartbeat".into()).spawn(beat).is_ok() {
            *held = Some(Vec::new());
        }
        if let Some(files) = &mut *held {
            files.retain(|file| file.strong_count() > 0);
            files.push(Arc::downgrade(&file));
        }
        FileLock(file)
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = self.0.set_len(0);
        // Closing is not enough, because another thread may still have the file open.
        let _ = self.0.unlock();
    }
}

/// Renews the modification time of each locked file, until there is none.
fn beat() {
    loop {
        thread::sleep(HEARTBEAT);
        let mut held = lock(&HELD);
        let files: Vec<_> = held.iter().flatten().filter_map(Weak::upgrade).collect();
        if files.is_empty() {
            *held = None;
            return;
        }
        drop(held);
        files.iter().for_each(|file| _ = file.set_modified(SystemTime::now()));
    }
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn wait(file: &Arc<File>) -> Result<()> {
    let mut watch = Watch::default();
    // While one thread queues on a handle, Windows blocks every other use of it, and so the watch.
    if cfg!(windows) {
        return retry(|| try_lock(file), || watch.step(Some(file)));
    }
    let (sender, granted) = mpsc::channel();
    let mut is_queued = false;
    loop {
        // Polling would starve behind a writer that locks again at once, so a thread queues for the
        // lock. That thread cannot be stopped, so none is started behind a holder that is silent.
        if !is_queued && age(&file.metadata()?) < CONFIRMATION {
            let (file, sender) = (Arc::clone(file), sender.clone());
            let queue = move || _ = sender.send(file.lock());
            is_queued = thread::Builder::new().name("waiter".into()).spawn(queue).is_ok();
        }
        match granted.recv_timeout(STEP) {
            Ok(outcome) => return Ok(outcome?),
            Err(_) if !is_queued && try_lock(file)? => return Ok(()),
            Err(_) => watch.step(Some(file))?,
        }
    }
}

/// Calls `attempt` until it has taken a lock that has no file of its own. The process that holds the
/// lock at `path` is taken to hold this one too, unless that is this process.
pub(super) fn poll(path: &Path, attempt: impl FnMut() -> io::Result<bool>) -> io::Result<()> {
    let mut watch = Watch::default();
    retry(attempt, || {
        let file = File::open(path).ok().filter(|file| holder(file).is_some());
        watch.step(file.as_ref()).map_err(io::Error::other)
    })
}

/// Calls `attempt` until it succeeds, and `step` after each [`STEP`] of waiting.
fn retry<E: From<io::Error>>(
    mut attempt: impl FnMut() -> io::Result<bool>,
    mut step: impl FnMut() -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    const LONGEST_PAUSE: Duration = Duration::from_millis(5);
    let (mut slept, mut pause) = (Duration::ZERO, Duration::from_micros(20));
    while !attempt()? {
        thread::sleep(pause);
        (slept, pause) = (slept + pause, (2 * pause).min(LONGEST_PAUSE));
        if slept >= STEP {
            slept = Duration::ZERO;
            step()?;
        }
    }
    Ok(())
}

/// Returns the time since a lock's last heartbeat.
fn age(lock: &Metadata) -> Duration {
    lock.modified().ok().and_then(|beat| beat.elapsed().ok()).unwrap_or_default()
}

/// Follows the heartbeat of a lock's holder during one wait.
#[derive(Default)]
struct Watch {
    waited: Duration,
    last_beat: Option<SystemTime>,
    /// The part of the wait that has passed since the last heartbeat.
    silent: Duration,
}

impl Watch {
    /// Counts one [`STEP`] of waiting, and fails if the wait must end.
    fn step(&mut self, file: Option<&File>) -> Result<()> {
        let metadata = file.map(File::metadata).transpose()?;
        let beat = metadata.as_ref().and_then(|it| it.modified().ok());
        self.silent = if beat == self.last_beat { self.silent + STEP } else { Duration::ZERO };
        (self.last_beat, self.waited) = (beat, self.waited + STEP);
        let holder = || file.map_or_else(|| Some(UNKNOWN.into()), holder);
        if self.waited == ANNOUNCE_AFTER
            && let Some(holder) = holder()
        {
            introduction().1(&format!("Waiting for {holder}, which holds the store."));
        }
        let limit = match metadata.filter(|it| it.len() > 0) {
            None => SILENCE_WITHOUT_NOTE,
            Some(lock) if age(&lock) >= SILENCE => CONFIRMATION,
            Some(_) => SILENCE,
        };
        let advice = match tell_observers() {
            Patience::Usual if self.silent >= limit => " and seems to be stopped: resume or end it",
            Patience::Exhausted => "",
            Patience::Usual | Patience::Endless => return Ok(()),
        };
        let holder = holder().unwrap_or_else(|| "another thread".into());
        let message = format!("gave up waiting for {holder}, which holds the store{advice}");
        Err(Error::Busy(message.into()))
    }
}

/// Describes the process that holds a lock, or returns `None` if it is this one. Windows lets no one
/// read a locked file, so the holder has no name there.
fn holder(mut file: &File) -> Option<String> {
    let mut note = String::new();
    let _ = file.rewind().and_then(|()| file.take(MAX_NOTE_BYTES).read_to_string(&mut note));
    let line = note.lines().next().and_then(|line| line.split_once(' '));
    match line.and_then(|(id, command)| Some((id.parse::<u32>().ok()?, command))) {
        Some((id, _)) if id == process::id() => None,
        Some((id, command)) => Some(format!("process {id} (`{}`)", command.escape_debug())),
        None => Some(UNKNOWN.into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_waiter_outlasts_a_live_holder_and_names_a_silent_one() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("a.lock");
        let long_ago = || open(&path)?.set_modified(SystemTime::now() - 2 * SILENCE);
        let live = FileLock::take(open(&path)?)?;
        long_ago()?;
        let (mut live, mut steps) = (Some(live), 0);
        let release_late = move || {
            steps += 1;
            drop(live.take_if(|_| STEP * steps > CONFIRMATION + HEARTBEAT));
            Patience::Usual
        };
        drop(observe(release_late, || FileLock::take(open(&path)?))?);

        let mut stopped = open(&path)?;
        stopped.lock()?;
        stopped.write_all(b"1 chronicle import\n")?;
        long_ago()?;
        let message = FileLock::take(open(&path)?).err().unwrap().to_string();
        assert!(message.contains("process 1 (`chronicle import`)"), "{message}");
        Ok(())
    }
}
