//! Days of work: the stretches of one session's evidence that are segmented together.
//!
//! A day begins at the first pause from midnight UTC on, so whatever goes on at midnight is not cut
//! in two. Where that is depends on the evidence alone, and never on the order in which it came.
//! A day that finds no pause ends at noon, which bounds the cost of a write.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Fold;
use super::segmentation::{MAX_GAP_MILLIS, PAUSE_MILLIS, segment};
use super::shard::{self, HOUR_MILLIS, ShardKey, Sighting};
use crate::history::Result;

const HOURS_A_DAY: u32 = 24;

/// How many hours a day may run past midnight, and how many before midnight bear on that.
const OVERLAP_HOURS: u32 = 12;

fn millis(hour: u32) -> i64 {
    i64::from(hour) * HOUR_MILLIS
}

impl Fold<'_> {
    /// Gives every sighting its setting, on each day that a changed shard bears on.
    pub fn segment_days(&mut self, changed: Vec<ShardKey>) -> Result<()> {
        // The first changed hour from each midnight on, for each session.
        let mut days = BTreeMap::new();
        for ShardKey { hour, session } in changed {
            let later = hour.saturating_add(self.reach_hours());
            days.entry((hour - hour % HOURS_A_DAY, session)).or_insert(hour);
            days.entry((later - later % HOURS_A_DAY, session)).or_insert(hour);
        }
        for (&(midnight, session), &first) in &days {
            let start = self.day_start(midnight, session)?;
            if let Some(eve) = midnight.checked_sub(HOURS_A_DAY)
                && !days.contains_key(&(eve, session))
                && millis(first) <= start
            {
                let eve_start = self.day_start(eve, session)?;
                self.segment_day(eve, session, eve_start..start)?;
            }
            let end = self.day_start(midnight.saturating_add(HOURS_A_DAY), session)?;
            self.segment_day(midnight, session, start..end)?;
        }
        Ok(())
    }

    /// For how many hours after its own a shard's evidence may still matter to what follows.
    pub fn reach_hours(&self) -> u32 {
        (shard::hour(self.meta.longest_millis + MAX_GAP_MILLIS) + 1).min(OVERLAP_HOURS)
    }

    /// The moment from which evidence belongs to the day of this midnight.
    fn day_start(&mut self, midnight: u32, session: u64) -> Result<i64> {
        let noon = midnight.saturating_add(OVERLAP_HOURS);
        let mut busy_until = i64::MIN;
        for key in self.shards_of(session, midnight.saturating_sub(self.reach_hours())..noon)? {
            if key.hour >= midnight && millis(key.hour) > busy_until {
                break;
            }
            for sighting in self.shard(key)?.iter() {
                if key.hour >= midnight && sighting.start > busy_until {
                    break;
                }
                busy_until = busy_until.max(sighting.end() + PAUSE_MILLIS);
            }
        }
        Ok((busy_until + 1).clamp(millis(midnight), millis(noon)))
    }

    fn segment_day(&mut self, midnight: u32, session: u64, day: Range<i64>) -> Result<()> {
        let hours = midnight.saturating_sub(self.reach_hours())..shard::hour(day.end - 1) + 1;
        let keys = self.shards_of(session, hours)?;
        if keys.last().is_none_or(|last| last.hour < shard::hour(day.start)) {
            return Ok(());
        }
        keys.iter().try_for_each(|key| self.shard(*key).map(drop))?;
        // Evidence from before 1970 is in the first shard, and so on the first day.
        let start = |sighting: &Sighting| sighting.start.max(0);
        let (earlier, mut own): (Vec<_>, Vec<_>) = self
            .drafted(&keys)
            .filter(|sighting| start(sighting) < day.end)
            .partition(|sighting| start(sighting) < day.start);
        let earlier = earlier.iter().rfind(|sighting| sighting.facts.shown.is_some());
        let sightings: Vec<&Sighting> = own.iter().map(|sighting| &**sighting).collect();
        let results = segment(&sightings, earlier.map(|sighting| &**sighting), session);
        own.iter_mut()
            .zip(results)
            .for_each(|(sighting, surroundings)| sighting.surroundings = surroundings);
        Ok(())
    }
}
