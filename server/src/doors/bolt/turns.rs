//! Lets the server's transactions write one at a time, in the order in which they asked.
//!
//! The store would make them take turns too. With this queue before it, another process such as the
//! recorder waits behind one transaction, however many clients there are.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A waiting transaction checks its limits this often.
const STEP: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Turns {
    queue: Mutex<Queue>,
    moved: Condvar,
}

#[derive(Default)]
struct Queue {
    /// The first of these tickets has the turn.
    tickets: VecDeque<u64>,
    issued: u64,
    paused_until: Option<Instant>,
}

/// Dropping this gives up the turn, or the place in the queue.
pub struct Turn<'t> {
    turns: &'t Turns,
    ticket: u64,
    /// This is set if a pause follows the turn.
    began: Option<Instant>,
}

impl Turns {
    /// Waits for a turn, for as long as `check` succeeds. If `gives_way` is true, the next turn
    /// begins only after a pause of a tenth of this one, in which another process can take the store.
    pub fn take<E>(
        &self,
        gives_way: bool,
        check: impl Fn() -> Result<(), E>,
    ) -> Result<Turn<'_>, E> {
        let mut turn = Turn { turns: self, ticket: self.queue().issue(), began: None };
        loop {
            check()?;
            let queue = self.queue();
            let pause = queue.paused_until.and_then(|it| it.checked_duration_since(Instant::now()));
            if queue.tickets.front() == Some(&turn.ticket) && pause.is_none() {
                turn.began = gives_way.then(Instant::now);
                return Ok(turn);
            }
            drop(self.moved.wait_timeout(queue, pause.map_or(STEP, |pause| pause.min(STEP))));
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    fn issue(&mut self) -> u64 {
        self.issued += 1;
        self.tickets.push_back(self.issued);
        self.issued
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = self.turns.queue();
        queue.tickets.retain(|ticket| *ticket != self.ticket);
        if let Some(began) = self.began {
            queue.paused_until = Some(Instant::now() + began.elapsed() / 10);
        }
        self.turns.moved.notify_all();
    }
}
