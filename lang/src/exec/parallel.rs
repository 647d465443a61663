//! Shares the starting nodes of a large read between threads.
//!
//! The nodes are cut into runs, which are called morsels, and each thread takes the next one when it
//! is free. A worker runs the first steps of the plan on a snapshot of its own, and sends the rows
//! back. They enter the later steps in the order of the nodes, so the result is the same as on one
//! thread.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TrySendError};
use std::thread;
use std::time::Duration;

use chronicle_engine::NodeId;

use super::workers::{Job, Morsel, Queue, Reply};
use super::{Batch, Executor, Flow, Halt, Out, Sink, State, batch_rows};
use crate::budget::is_limit;
use crate::expr::Slot;
use crate::plan::{Op, Plan, Step};

/// A morsel takes about this many units of work. Tests have small graphs.
const MORSEL_WORK: usize = if cfg!(test) { 4 } else { 4096 };
/// A read stays on one thread for the work of this many morsels.
const SOLE_MORSELS: usize = 4;
/// Some nodes take far more work than those before them, so a morsel has at most this many.
const MAX_NODES: usize = 512;
/// This many morsels for each thread may be under way.
const MORSELS_AHEAD: usize = 8;
/// A thread waits once this many batches of one morsel have not been taken.
const QUEUED_BATCHES: usize = if cfg!(test) { 1 } else { 8 };
/// While this thread waits for a worker, it checks the query's limits this often.
const PATIENCE: Duration = Duration::from_millis(10);

/// Passes the rows of the morsels on to the later steps, in order.
struct Collector<'l, 'c> {
    executor: &'l Executor<'l>,
    job: &'l Job<'l>,
    steps: &'l [Step],
    states: &'l mut [State<'c>],
    sink: Sink<'l>,
    /// Each morsel that is under way, with its replies and whether one of them has brought rows.
    pending: VecDeque<(Arc<[NodeId]>, Receiver<Reply>, bool)>,
}

impl Collector<'_, '_> {
    /// Handles one reply for the first morsel, and returns false if none came within `patience`.
    fn receive(&mut self, patience: Duration) -> Result<bool, Halt> {
        let Some((nodes, replies, has_rows)) = self.pending.front_mut() else { return Ok(false) };
        let (executor, job) = (self.executor, self.job);
        let mut pass_on =
            |batch: &mut Batch| executor.push(self.steps, self.states, batch, self.sink);
        let reply = match replies.try_recv() {
            Err(mpsc::TryRecvError::Empty) if patience.is_zero() => return Ok(false),
            reply => reply.or_else(|_| replies.recv_timeout(patience)),
        };
        match reply {
            Ok(Reply::Rows(mut batch)) => {
                *has_rows = true;
                return pass_on(&mut batch).map(|()| true);
            }
            Err(RecvTimeoutError::Timeout) => {
                return Ok(executor.run.budget.check().map(|()| false)?);
            }
            // A worker has only a share of the memory.
            Ok(Reply::Done(Err(error))) if is_limit(&error) && !*has_rows => {
                let mut states = executor.start_all(job.steps)?;
                executor.morsel(
                    job.steps,
                    job.slot,
                    &mut states,
                    (nodes, nodes.len()),
                    &mut pass_on,
                )?;
            }
            Ok(Reply::Done(outcome)) => outcome?,
            // The worker has panicked, which its scope is about to report.
            Err(RecvTimeoutError::Disconnected) => return Err(Halt::Enough),
        }
        self.pending.pop_front();
        Ok(true)
    }

    /// Sends a reply for a morsel that this thread runs. If there is no room for it, the replies
    /// before it are handled first.
    fn reply(&mut self, morsel: &Morsel, mut reply: Reply) -> Flow {
        while let Err(TrySendError::Full(unsent)) = morsel.replies.try_send(reply) {
            reply = unsent;
            self.receive(PATIENCE)?;
        }
        Ok(())
    }
}

/// The state of the thread that runs the statement.
struct Leader<'l, 'c> {
    collector: Collector<'l, 'c>,
    /// The states of the steps that the threads share.
    states: &'l mut [State<'c>],
    workers: usize,
    /// The number of nodes in the next morsel.
    size: usize,
}

impl Leader<'_, '_> {
    fn add(&mut self, nodes: &[NodeId]) -> Flow {
        let Collector { executor, job, steps, states, sink, pending } = &mut self.collector;
        if self.workers > 0 {
            let (nodes, (replies, receiver)) =
                (Arc::from(nodes), mpsc::sync_channel(QUEUED_BATCHES));
            pending.push_back((Arc::clone(&nodes), receiver, false));
            job.queue.push(Morsel { nodes, replies });
            return self.work_until((self.workers + 1) * MORSELS_AHEAD);
        }
        // A reader that takes rows as they come gets its first one early.
        let first_batch = if batch_rows(states).is_some() { nodes.len() } else { 1 };
        let before = executor.run.budget.total_work();
        executor.morsel(job.steps, job.slot, self.states, (nodes, first_batch), &mut |batch| {
            executor.push(steps, states, batch, *sink)
        })?;
        self.resize(nodes.len(), before);
        Ok(())
    }

    /// Passes rows on and runs morsels, until no more than `left` are under way.
    fn work_until(&mut self, left: usize) -> Flow {
        let Collector { executor, job, .. } = self.collector;
        while self.collector.pending.len() > left {
            if self.collector.receive(Duration::ZERO)? {
                continue;
            }
            let Some(morsel) = job.queue.try_take() else {
                self.collector.receive(PATIENCE)?;
                continue;
            };
            let (nodes, before, mut halt) =
                (&morsel.nodes[..], executor.run.budget.total_work(), None);
            let flow = executor.morsel(
                job.steps,
                job.slot,
                self.states,
                (nodes, nodes.len()),
                &mut |batch| {
                    let sent = self.collector.reply(&morsel, Reply::Rows(std::mem::take(batch)));
                    sent.map_err(|later| halt = Some(later)).map_err(|()| Halt::Enough)
                },
            );
            halt.map_or(Ok(()), Err)?;
            self.resize(nodes.len(), before);
            // An error takes its turn too, because an earlier morsel may have another.
            let is_failed = flow.is_err();
            self.collector.reply(&morsel, Reply::Done(super::into_result(flow)))?;
            while is_failed
                && self.collector.pending.iter().any(|it| Arc::ptr_eq(&it.0, &morsel.nodes))
            {
                self.collector.receive(PATIENCE)?;
            }
        }
        Ok(())
    }

    /// Sizes the next morsel by the work that this many nodes have taken since `before`.
    fn resize(&mut self, nodes: usize, before: usize) {
        let work = self.collector.executor.run.budget.total_work() - before;
        let most = (self.size * 4).min(MAX_NODES);
        self.size = (nodes * MORSEL_WORK / work.max(1)).clamp(1, most);
    }
}

/// Ends the workers however the statement's own thread leaves their scope.
struct Stop<'s>(&'s Queue, &'s std::cell::Cell<bool>);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.close();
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
            && (batch_rows(states).is_some() || !states.iter().any(State::can_stop))
    }

    /// Runs the steps of a plan for all its starting nodes.
    pub(super) fn share(&self, plan: &Plan, states: &mut [State], sink: Sink) -> Flow {
        let Op::Nodes(slot, access) = &plan.steps[0].op else {
            return self.push(&plan.steps, states, &mut Batch::unit(), sink);
        };
        let (shared, steps) = plan.steps.split_at(plan.parallel_steps);
        let (shared_states, states) = states.split_at_mut(plan.parallel_steps);
        let taken = shared_states.iter_mut().map(|state| std::mem::replace(state, State::None));
        let shared_states = &mut Vec::from_iter(taken.chain([State::Later(batch_rows(states))]));
        let job = &Job {
            host: self.run.host,
            subplans: self.run.subplans,
            steps: shared,
            slot: *slot,
            parameters: self.bindings.parameters,
            now: self.run.now,
            memory: self.run.budget.available(),
            reopen: &self.snapshot.reopener(),
            queue: Queue::default(),
        };
        let prepared = self.prepare_nodes(access, &[]).map_err(|error| shared[0].locate(error))?;
        let mut alone_until = self.run.budget.total_work() + SOLE_MORSELS * MORSEL_WORK;
        thread::scope(|scope| {
            let _stop = Stop(&job.queue, &self.run.is_shared);
            self.run.is_shared.set(true);
            let collector =
                Collector { executor: self, job, steps, states, sink, pending: VecDeque::new() };
            let mut leader = Leader { collector, states: shared_states, workers: 0, size: 1 };
            let mut nodes = Vec::new();
            self.each_node(access, prepared, &mut |node| {
                nodes.push(node);
                if nodes.len() < leader.size {
                    return Ok(());
                }
                // Each worker would have to build a hash table again, in less memory.
                if self.run.budget.total_work() >= alone_until
                    && self.tables.hashed.borrow().is_empty()
                {
                    (leader.workers, alone_until) = (job.start(scope), usize::MAX);
                }
                leader.add(&nodes).map(|()| nodes.clear())
            })?;
            if !nodes.is_empty() {
                leader.add(&nodes)?;
            }
            leader.work_until(0)
        })
    }

    /// Pushes some of the starting nodes through the steps. The first batch has this many rows.
    pub(super) fn morsel(
        &self,
        steps: &[Step],
        slot: Slot,
        states: &mut [State],
        (nodes, first_batch): (&[NodeId], usize),
        sink: Sink,
    ) -> Flow {
        let next = &mut |batch: &mut Batch| self.push(&steps[1..], &mut states[1..], batch, sink);
        let mut out = Out::new(self, &steps[0], first_batch, next);
        out.take(&mut []);
        out.pass_unchecked(self.implied_filters(&steps[0], &[]));
        self.run.as_step(&steps[0], || {
            self.emit_nodes(slot, nodes, &mut out)?;
            out.flush()
        })
    }
}
