//! Assigns an imported transcript to the session that recorded its call.

use crate::history::Result;
use crate::history::fold::segmentation::{CALL_MARGIN_MILLIS, PAUSE_MILLIS};
use crate::history::fold::shard::{self, ShardEntry, ShardKey};
use crate::history::fold::{Fold, sessions};
use crate::record::Transcript;

impl Fold<'_> {
    /// Returns the session that was running when `cue` was said, provided that it showed the call's
    /// window around that time or already holds the preceding utterances. The second condition
    /// keeps a transcript in one session even while the user looks at other windows.
    pub fn recording_of(&mut self, cue: &Transcript) -> Result<Option<u64>> {
        let at = cue.ts.as_millisecond();
        let hours = shard::hour(at).saturating_sub(self.reach_hours())
            ..=shard::hour(at + CALL_MARGIN_MILLIS);
        let is_call = |seen: &ShardEntry| {
            let (is_same, margin) = match &seen.facts.frame {
                Some(frame_facts) => (
                    seen.facts.call.is_some() || *frame_facts.window_or_page.name == *cue.meeting,
                    CALL_MARGIN_MILLIS,
                ),
                None => (seen.facts.call.as_ref() == Some(&cue.meeting), PAUSE_MILLIS),
            };
            is_same && (seen.start - margin..=seen.end() + margin).contains(&at)
        };
        for key in shard::keys(self.tx, hours)?.into_iter().rev().filter(|key| key.session != 0) {
            // The preceding utterances may be in a new shard that this transaction has not stored
            // yet.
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
