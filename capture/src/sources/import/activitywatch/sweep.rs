//! Follows the events of one watcher through time.

use super::Event;
use super::spool::Events;
use crate::sources::import::Error;

/// Tracks which of a watcher's events are open at a moment that only moves forward.
pub struct Sweep<'s> {
    events: Events<'s>,
    next: Option<Event>,
    pub open: Vec<Event>,
    /// If more events than this overlap, those that end first are dropped.
    max_open: usize,
}

impl<'s> Sweep<'s> {
    pub fn new(mut events: Events<'s>, max_open: usize) -> Result<Self, Error> {
        Ok(Self { next: events.next().transpose()?, events, open: Vec::new(), max_open })
    }

    /// Moves to `now`, and returns the next moment at which the set of open events changes.
    pub fn advance(&mut self, now: i64) -> Result<i64, Error> {
        loop {
            self.open.retain(|event| event.end > now);
            let Some(event) = self.next.take_if(|event| event.start <= now) else { break };
            self.next = self.events.next().transpose()?;
            self.open.push(event);
            if self.open.len() > self.max_open {
                let shortest = (0..self.open.len()).min_by_key(|at| self.open[*at].end);
                self.open.remove(shortest.unwrap_or(0));
            }
        }
        let ends = self.open.iter().map(|event| event.end);
        Ok(ends.chain(self.next.iter().map(|event| event.start)).min().unwrap_or(i64::MAX))
    }
}
