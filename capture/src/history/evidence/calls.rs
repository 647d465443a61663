//! Gives a transcript that comes from outside to the recording that holds its call.

use super::sessions;
use crate::history::Result;
use crate::history::fold::Fold;
use crate::history::fold::segmentation::{CALL_MARGIN_MILLIS, PAUSE_MILLIS};
use crate::history::fold::shard::{self, ShardKey, Sighting};
use crate::record::Transcript;

impl Fold<'_> {
    /// The session that was recording when `cue` was said, if it saw the call's window about then
    /// or already holds the words before. So a transcript stays whole while its listener looks at
    /// other windows.
    pub fn recording_of(&mut self, cue: &Transcript) -> Result<Option<u64>> {
        let at = cue.ts.as_millisecond();
        let hours = shard::hour(at).saturating_sub(self.reach_hours())
            ..=shard::hour(at + CALL_MARGIN_MILLIS);
        let is_call = |seen: &Sighting| {
            let (is_same, margin) = match &seen.facts.shown {
                Some(shown) => (
                    seen.facts.call.is_some() || *shown.place.name == *cue.meeting,
                    CALL_MARGIN_MILLIS,
                ),
                None => (seen.facts.call.as_ref() == Some(&cue.meeting), PAUSE_MILLIS),
            };
            is_same && (seen.start - margin..=seen.end() + margin).contains(&at)
        };
        for key in shard::keys(self.tx, hours)?.into_iter().rev().filter(|key| key.session != 0) {
            // The words before may be in a shard that this transaction has begun.
            let own = ShardKey::at(at, Some(key.session));
            if sessions::was_running(self.tx, key.session, cue.ts)?
                && (self.shard(own)?.iter().any(is_call) || self.shard(key)?.iter().any(is_call))
            {
                return Ok(Some(key.session));
            }
        }
        Ok(None)
    }
}
