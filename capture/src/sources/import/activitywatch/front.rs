//! Decides which window was in front when the events of a window watcher overlap.
//!
//! Of the events that are open, the one that ends first is in front. A watcher sometimes stretches
//! an event over days, and this rule keeps the ordinary events that lie within it.

use super::Event;

/// In a valid export, no more events than this overlap. The limit keeps a broken file from taking a
/// long time.
pub const MAX_OPEN: usize = 32;

/// A watcher leaves gaps of up to this length between its events. They do not show that the user
/// returned to the window of an event that lies around them.
const POLL_GAP_MILLIS: i64 = 5000;

/// A window event that has begun, with what is known about it so far.
pub struct Window {
    pub event: Event,
    /// This number tells the event from others that look the same.
    pub number: usize,
    /// Whether it has had the title of a tab that is private or excluded.
    pub has_hidden_title: bool,
    /// Whether any of its time has gone into a frame.
    pub is_counted: bool,
    was_in_front: bool,
    has_events_within: bool,
}

#[derive(Default)]
pub struct Front {
    open: Vec<Window>,
    opened: usize,
    /// All time up to this moment has been given out.
    now: i64,
    /// The number of events that were never in front.
    pub covered: usize,
    /// The number of events that were in front, but none of whose time was counted.
    pub uncounted: usize,
}

/// A callback that receives a window, and the start and end of a time in which it was in front.
type Each<'e, E> = &'e mut dyn FnMut(&mut Window, i64, i64) -> Result<(), E>;

impl Front {
    /// Takes the next event in order of start, after giving out all the time before it.
    pub fn push<E>(&mut self, event: Event, each: Each<E>) -> Result<(), E> {
        let says_the_same = |Window { event: other, has_events_within, .. }: &Window| {
            (&other.app, &other.title, &other.url, other.private)
                == (&event.app, &event.title, &event.url, event.private)
                && other.end >= event.end
                && !has_events_within
        };
        if self.open.iter().any(says_the_same) {
            self.covered += 1;
            return Ok(());
        }
        self.advance(event.start, each)?;
        if let Some(first) = self.first().filter(|_| self.open.len() >= MAX_OPEN) {
            self.close(first);
        }
        self.open.iter_mut().for_each(|it| it.has_events_within |= it.event.end >= event.end);
        self.opened += 1;
        self.open.push(Window {
            event,
            number: self.opened,
            has_hidden_title: false,
            is_counted: false,
            was_in_front: false,
            has_events_within: false,
        });
        Ok(())
    }

    /// Gives out the time up to `until`.
    pub fn advance<E>(&mut self, until: i64, each: Each<E>) -> Result<(), E> {
        while let Some(first) = self.first() {
            let window = &mut self.open[first];
            let (end, to) = (window.event.end, window.event.end.min(until));
            let is_gap = window.has_events_within && to < end && to - self.now < POLL_GAP_MILLIS;
            if to > self.now && !is_gap {
                window.was_in_front = true;
                each(window, self.now, to)?;
            }
            self.now = self.now.max(to);
            if end > until {
                break;
            }
            self.close(first);
        }
        self.now = until;
        Ok(())
    }

    /// Returns the index of the window that ends first. Of two that end together, the later wins.
    fn first(&self) -> Option<usize> {
        (0..self.open.len()).rev().min_by_key(|at| self.open[*at].event.end)
    }

    fn close(&mut self, at: usize) {
        let window = self.open.remove(at);
        self.covered += usize::from(!window.was_in_front);
        self.uncounted += usize::from(window.was_in_front && !window.is_counted);
    }
}
