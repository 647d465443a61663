//! Runs the first steps of a plan on other threads, for the starting nodes that they are given.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use chronicle_engine::{NodeId, Snapshot, Value};

use super::{Batch, Bindings, Executor, Halt, Run, into_result};
use crate::Result;
use crate::budget::Budget;
use crate::expr::Slot;
use crate::host::Host;
use crate::plan::{Plan, Step};
use crate::temporal::local;

const MAX_THREADS: usize = 8;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));

/// A run of starting nodes, and where its rows go.
pub(super) struct Morsel {
    pub nodes: Arc<[NodeId]>,
    pub replies: SyncSender<Reply>,
}

pub(super) enum Reply {
    Rows(Batch),
    Done(Result<()>),
}

/// All that a worker needs of the statement.
pub(super) struct Job<'j> {
    pub host: &'j Host,
    pub subplans: &'j [Plan],
    pub steps: &'j [Step],
    pub slot: Slot,
    pub parameters: &'j [Value],
    pub now: jiff::Timestamp,
    /// The workers share this many bytes.
    pub memory: usize,
    pub reopen: &'j (dyn Fn() -> Option<Snapshot> + Sync),
    pub queue: Queue,
}

/// The morsels that no thread has taken yet, in order.
#[derive(Default)]
pub(super) struct Queue {
    morsels: Mutex<VecDeque<Morsel>>,
    changed: Condvar,
    is_closed: Arc<AtomicBool>,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Morsel>> {
        self.morsels.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn push(&self, morsel: Morsel) {
        self.lock().push_back(morsel);
        self.changed.notify_one();
    }

    pub fn try_take(&self) -> Option<Morsel> {
        self.lock().pop_front()
    }

    /// Waits for a morsel, and returns `None` once the queue is closed.
    fn take(&self) -> Option<Morsel> {
        let must_wait = |morsels: &mut VecDeque<_>| {
            morsels.is_empty() && !self.is_closed.load(Ordering::Relaxed)
        };
        self.changed.wait_while(self.lock(), must_wait).ok()?.pop_front()
    }

    /// Ends the workers, and cancels what they are doing.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.lock().clear();
        self.changed.notify_all();
    }
}

impl Job<'_> {
    /// Starts a worker for each further core, and returns how many have started.
    pub fn start<'s>(&'s self, scope: &'s Scope<'s, '_>) -> usize {
        let start = |_| {
            let zone = local::zone();
            let serve = || local::in_zone(zone, || self.serve());
            thread::Builder::new().name("query".into()).spawn_scoped(scope, serve).ok()
        };
        (1..*THREADS).filter_map(start).count()
    }

    /// A worker takes no morsel if the store has changed, because it cannot read the same commit.
    fn serve(&self) -> Option<()> {
        let snapshot = (self.reopen)()?;
        let budget =
            Budget::new(None, self.memory / *THREADS, Some(Arc::clone(&self.queue.is_closed)));
        let run = Run { now: self.now, ..Run::of(self.host, budget, self.subplans, false) };
        run.is_shared.set(true);
        let executor = Executor::new(&run, &snapshot, Bindings::new(self.parameters));
        let mut states = executor.start_all(self.steps).ok()?;
        while let Some(Morsel { nodes, replies }) = self.queue.take() {
            let flow = executor.morsel(
                self.steps,
                self.slot,
                &mut states,
                (&nodes, nodes.len()),
                &mut |batch| {
                    replies.send(Reply::Rows(std::mem::take(batch))).map_err(|_| Halt::Enough)
                },
            );
            let is_failed = flow.is_err();
            let _ = replies.send(Reply::Done(into_result(flow)));
            // A step that has failed may have left its state half updated.
            if is_failed {
                break;
            }
        }
        Some(())
    }
}
