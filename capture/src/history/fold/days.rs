//! Divides a session's evidence into days, which are the units that segmentation works on.
//!
//! A day begins at the first pause at or after midnight UTC, so that work in progress at midnight
//! is not cut in two. The boundary depends only on the evidence, and never on the order in which it
//! arrived. If there is no pause, the day ends at noon, which bounds the cost of a write.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Fold;
use super::segmentation::{MAX_GAP_MILLIS, PAUSE_MILLIS, segment};
use super::shard::{self, HOUR_MILLIS, ShardEntry, ShardKey};
use crate::history::Result;
use crate::history::schema::Meta;

pub const HOURS_PER_DAY: u32 = 24;

/// A day may run this many hours past midnight, and evidence from at most this many hours before
/// midnight can affect where it ends.
const OVERLAP_HOURS: u32 = 12;

fn millis(hour: u32) -> i64 {
    i64::from(hour) * HOUR_MILLIS
}

/// Returns the number of hours after its own for which a shard's evidence can affect later
/// evidence.
pub fn reach_hours(meta: &Meta) -> u32 {
    (shard::hour(meta.longest_millis + MAX_GAP_MILLIS) + 1).min(OVERLAP_HOURS)
}

/// Finds the start of one session's day, from its shards around midnight.
pub struct DayStart {
    midnight: u32,
    busy_until: i64,
}

impl DayStart {
    pub fn new(midnight: u32) -> DayStart {
        DayStart { midnight, busy_until: i64::MIN }
    }

    /// Returns the hours whose shards may have to be added, in order.
    pub fn hours(&self, reach: u32) -> Range<u32> {
        self.midnight.saturating_sub(reach)..self.midnight.saturating_add(OVERLAP_HOURS)
    }

    /// Whether the shards from this hour on can still move the start.
    pub fn depends_on(&self, hour: u32) -> bool {
        hour < self.midnight || millis(hour) <= self.busy_until
    }

    pub fn add(&mut self, hour: u32, entries: &[ShardEntry]) {
        for entry in entries {
            if hour >= self.midnight && entry.start > self.busy_until {
                break;
            }
            self.busy_until = self.busy_until.max(entry.end() + PAUSE_MILLIS);
        }
    }

    pub fn millis(&self) -> i64 {
        (self.busy_until + 1).clamp(millis(self.midnight), millis(self.hours(0).end))
    }
}

impl Fold<'_> {
    /// Recomputes the surroundings of every shard entry on each day that a changed shard can
    /// affect.
    pub fn segment_days(&mut self, changed: Vec<ShardKey>) -> Result<()> {
        // This maps each affected midnight and session to the first changed hour that affects it.
        let mut days = BTreeMap::new();
        for ShardKey { hour, session } in changed {
            let later = hour.saturating_add(self.reach_hours());
            days.entry((hour - hour % HOURS_PER_DAY, session)).or_insert(hour);
            days.entry((later - later % HOURS_PER_DAY, session)).or_insert(hour);
        }
        for (&(midnight, session), &first) in &days {
            let start = self.day_start(midnight, session)?;
            if let Some(eve) = midnight.checked_sub(HOURS_PER_DAY)
                && !days.contains_key(&(eve, session))
                && millis(first) <= start
            {
                let eve_start = self.day_start(eve, session)?;
                self.segment_day(eve, session, eve_start..start)?;
            }
            let end = self.day_start(midnight.saturating_add(HOURS_PER_DAY), session)?;
            self.segment_day(midnight, session, start..end)?;
        }
        Ok(())
    }

    pub fn reach_hours(&self) -> u32 {
        reach_hours(&self.meta)
    }

    /// Returns the time, at or after this midnight, at which the session's day begins.
    fn day_start(&mut self, midnight: u32, session: u64) -> Result<i64> {
        let mut start = DayStart::new(midnight);
        for key in self.shards_of(session, start.hours(self.reach_hours()))? {
            if !start.depends_on(key.hour) {
                break;
            }
            start.add(key.hour, self.shard(key)?);
        }
        Ok(start.millis())
    }

    fn segment_day(&mut self, midnight: u32, session: u64, day: Range<i64>) -> Result<()> {
        let hours = midnight.saturating_sub(self.reach_hours())..shard::hour(day.end - 1) + 1;
        let keys = self.shards_of(session, hours)?;
        if keys.last().is_none_or(|last| last.hour < shard::hour(day.start)) {
            return Ok(());
        }
        keys.iter().try_for_each(|key| self.shard(*key).map(drop))?;
        // Evidence from before 1970 is stored in the first shard, so it belongs to the first day.
        let start = |entry: &ShardEntry| entry.start.max(0);
        let (earlier, mut own): (Vec<_>, Vec<_>) = self
            .loaded_entries(&keys)
            .filter(|entry| start(entry) < day.end)
            .partition(|entry| start(entry) < day.start);
        let earlier = earlier.iter().rfind(|entry| entry.facts.frame.is_some());
        let entries: Vec<&ShardEntry> = own.iter().map(|entry| &**entry).collect();
        let results = segment(&entries, earlier.map(|entry| &**entry), session);
        own.iter_mut()
            .zip(results)
            .for_each(|(entry, surroundings)| entry.surroundings = surroundings);
        Ok(())
    }
}
