//! Shares the starting nodes of a large read between threads.
//!
//! The nodes are cut into runs, which are called morsels. Each round gives one morsel to this thread
//! and one to each worker. A worker runs the first steps of the plan on a snapshot of its own, and
//! sends the rows back. They enter the later steps in the order of the nodes, so the result is the
//! same as on one thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender, TryRecvError};
use std::sync::{Arc, LazyLock};
use std::thread::{self, Scope};
use std::time::Duration;

use chronicle_engine::{NodeId, Snapshot, Value};

use super::{Batch, Bindings, Executor, Flow, Halt, Out, Run, Sink, State, into_result};
use crate::Result;
use crate::budget::{Budget, is_limit};
use crate::expr::Slot;
use crate::host::Host;
use crate::plan::{Op, Plan, Step};

const MAX_THREADS: usize = 8;
/// A read stays on one thread for this many units of work, and a morsel takes about as many.
/// Tests have small graphs.
const MORSEL_WORK: usize = if cfg!(test) { 8 } else { 16_384 };
/// A worker waits once this many of its batches have not been taken.
const QUEUED_BATCHES: usize = 16;
/// While this thread waits for a worker, it checks the query's limits this often.
const PATIENCE: Duration = Duration::from_millis(10);

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));

/// What a worker sends back.
enum Reply {
    Rows(Batch),
    /// The morsel is done.
    Done(Result<()>),
    /// The store has changed, so the worker cannot read the same commit.
    Unable,
}

struct Worker {
    morsels: Sender<Vec<NodeId>>,
    replies: Receiver<Reply>,
}

/// All that a worker needs of the statement.
struct Job<'j> {
    host: &'j Host,
    subplans: &'j [Plan],
    steps: &'j [Step],
    slot: Slot,
    parameters: &'j [Value],
    now: jiff::Timestamp,
    memory: usize,
    stop: Arc<AtomicBool>,
    reopen: &'j (dyn Fn() -> Option<Snapshot> + Sync),
}

impl Job<'_> {
    fn serve(&self, morsels: Receiver<Vec<NodeId>>, replies: SyncSender<Reply>) -> Result<()> {
        let Some(snapshot) = (self.reopen)() else {
            let _ = replies.send(Reply::Unable);
            return Ok(());
        };
        let budget = Budget::new(None, self.memory / *THREADS, Some(Arc::clone(&self.stop)));
        let run = Run { now: self.now, ..Run::of(self.host, budget, self.subplans, false) };
        run.is_shared.set(true);
        let executor = Executor::new(&run, &snapshot, Bindings::new(self.parameters));
        let mut states = executor.start_all(self.steps)?;
        for morsel in morsels {
            let flow = executor.morsel(self.steps, self.slot, &mut states, &morsel, &mut |batch| {
                replies.send(Reply::Rows(std::mem::take(batch))).map_err(|_| Halt::Enough)
            });
            let _ = replies.send(Reply::Done(into_result(flow)));
        }
        Ok(())
    }

    fn start<'s>(&'s self, scope: &'s Scope<'s, '_>) -> Option<Worker> {
        let ((morsels, queue), (sender, replies)) =
            (mpsc::channel(), mpsc::sync_channel(QUEUED_BATCHES));
        let thread = thread::Builder::new().name("query".into());
        thread.spawn_scoped(scope, move || self.serve(queue, sender)).ok()?;
        Some(Worker { morsels, replies })
    }
}

/// The state of the thread that runs the statement.
struct Leader<'l, 'c> {
    executor: &'l Executor<'l>,
    job: &'l Job<'l>,
    steps: &'l [Step],
    states: &'l mut [State<'c>],
    sink: Sink<'l>,
    workers: Vec<Worker>,
    /// The morsels that the workers have been given, in order, with the place of each one's worker.
    given: Vec<(usize, Vec<NodeId>)>,
    /// The size of this thread's morsels, and how many times larger those of a worker are.
    size: usize,
    share: f64,
}

impl Leader<'_, '_> {
    fn round_size(&self) -> usize {
        self.size + self.workers.len() * self.worker_size()
    }

    fn worker_size(&self) -> usize {
        (self.size as f64 * self.share).ceil() as usize
    }

    /// Hands out the later nodes, takes the rows of the round before, and runs the first nodes.
    fn round(&mut self, nodes: &[NodeId]) -> Flow {
        let own = nodes.len() * self.size / self.round_size();
        let (own, rest) = nodes.split_at(own);
        let morsels = rest.chunks(rest.len().div_ceil(self.workers.len().max(1)).max(1));
        let given: Vec<_> = morsels.map(<[NodeId]>::to_vec).enumerate().collect();
        for (at, morsel) in &given {
            let _ = self.workers[*at].morsels.send(morsel.clone());
        }
        self.collect()?;
        self.given = given;
        let before = self.executor.run.budget.total_work();
        self.run_here(own)?;
        let work = self.executor.run.budget.total_work() - before;
        self.size = (own.len() * MORSEL_WORK / work.max(1)).clamp(1, self.size * 4);
        Ok(())
    }

    fn run_here(&mut self, nodes: &[NodeId]) -> Flow {
        self.executor.morsel(self.steps, self.job.slot, self.states, nodes, self.sink)
    }

    /// Passes on the rows of the morsels that the workers were given.
    fn collect(&mut self) -> Flow {
        let (shared, mut has_waited) = (self.job.steps.len(), false);
        for (at, morsel) in std::mem::take(&mut self.given) {
            let mut has_rows = false;
            loop {
                match self.receive(at, &mut has_waited)? {
                    Some(Reply::Rows(mut batch)) => {
                        has_rows = true;
                        let states = &mut self.states[shared..];
                        self.executor.push(&self.steps[shared..], states, &mut batch, self.sink)?;
                    }
                    // A worker has only a share of the memory.
                    Some(Reply::Done(Err(error))) if is_limit(&error) && !has_rows => {
                        break self.run_here(&morsel)?;
                    }
                    Some(Reply::Done(outcome)) => break outcome?,
                    Some(Reply::Unable) | None => break self.run_here(&morsel)?,
                }
            }
        }
        self.share = (self.share * if has_waited { 0.9 } else { 1.1 }).clamp(0.25, 4.0);
        Ok(())
    }

    /// Returns `None` if the worker has ended.
    fn receive(&self, at: usize, has_waited: &mut bool) -> Result<Option<Reply>> {
        let replies = &self.workers[at].replies;
        match replies.try_recv() {
            Err(TryRecvError::Empty) => *has_waited = true,
            reply => return Ok(reply.ok()),
        }
        loop {
            match replies.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => self.executor.run.budget.check()?,
                reply => return Ok(reply.ok()),
            }
        }
    }
}

/// Stops the workers however the statement's own thread leaves their scope.
struct Stop<'s>(&'s AtomicBool, &'s std::cell::Cell<bool>);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
        self.1.set(false);
    }
}

impl Executor<'_> {
    /// Returns whether other threads could see all that this executor does, and would be of use.
    pub(super) fn can_share(&self, plan: &Plan, states: &[State]) -> bool {
        let run = self.run;
        plan.parallel_steps > 0
            && self.bindings.is_outermost()
            && self.reads_store()
            && !(run.writes || run.is_shared.get() || run.profile.is_some() || run.watch.is_set())
            && (super::takes_all(states) || !states.iter().any(State::can_stop))
    }

    /// Runs the steps of a plan for all its starting nodes.
    pub(super) fn share(&self, plan: &Plan, states: &mut [State], sink: Sink) -> Flow {
        let Op::Nodes(slot, access) = &plan.steps[0].op else {
            return self.push(&plan.steps, states, &mut Batch::unit(), sink);
        };
        let job = Job {
            host: self.run.host,
            subplans: self.run.subplans,
            steps: &plan.steps[..plan.parallel_steps],
            slot: *slot,
            parameters: self.bindings.parameters,
            now: self.run.now,
            memory: self.run.budget.available(),
            stop: Arc::default(),
            reopen: &self.snapshot.reopener(),
        };
        let prepared =
            self.prepare_nodes(access, &[]).map_err(|error| plan.steps[0].locate(error))?;
        let start = self.run.budget.total_work();
        thread::scope(|scope| {
            let _stop = Stop(&job.stop, &self.run.is_shared);
            self.run.is_shared.set(true);
            let (workers, given, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
            let steps = &plan.steps[..];
            let mut leader = Leader {
                executor: self,
                job: &job,
                steps,
                states,
                sink,
                workers,
                given,
                size: 1,
                share: 1.0,
            };
            let mut has_started = false;
            self.each_node(access, prepared, &mut |node| {
                nodes.push(node);
                if nodes.len() < leader.round_size() {
                    return Ok(());
                }
                leader.round(&nodes)?;
                nodes.clear();
                if !has_started && self.run.budget.total_work() - start >= MORSEL_WORK {
                    has_started = true;
                    // Each worker would have to build a hash table again, in less memory.
                    let threads = if self.tables.hashed.borrow().is_empty() { *THREADS } else { 1 };
                    leader.workers.extend((1..threads).filter_map(|_| job.start(scope)));
                }
                Ok(())
            })?;
            leader.round(&nodes)?;
            leader.collect()
        })
    }

    /// Pushes some of the starting nodes through the steps.
    fn morsel(
        &self,
        steps: &[Step],
        slot: Slot,
        states: &mut [State],
        nodes: &[NodeId],
        sink: Sink,
    ) -> Flow {
        // A reader that takes rows as they come gets its first one early.
        let is_streamed = !super::takes_all(states);
        let next = &mut |batch: &mut Batch| self.push(&steps[1..], &mut states[1..], batch, sink);
        let mut out = Out::new(self, &steps[0], if is_streamed { 1 } else { nodes.len() }, next);
        out.take(&mut []);
        self.run.as_step(&steps[0], || {
            for node in nodes {
                out.row[slot] = Value::Node(*node);
                out.emit()?;
            }
            out.flush()
        })
    }
}
