//! Describes the sessions of a share.
//!
//! A session's label, start and end may tell of any of its evidence. So they are shown only if all
//! of it is permitted. Any other session has only its number, and the times of what is permitted.

use std::collections::BTreeMap;

use chronicle_engine::{NodeId, Snapshot};
use jiff::Timestamp;

use super::permission::Limits;
use crate::history::Result;
use crate::history::fold::sessions::{Row, Session};
use crate::history::fold::shard::ShardEntry;
use crate::history::fold::totals::Properties;
use crate::history::schema::{Evidence, Names};

/// Adds up the permitted evidence of one session.
#[derive(Default)]
pub struct Tally {
    frames: u64,
    millis: i64,
    /// The start of the first evidence and the end of the last, without the markers.
    span: Option<(i64, i64)>,
    /// The events that mark the session's start and stop.
    pub markers: Vec<NodeId>,
    pub is_partial: bool,
}

impl Tally {
    pub fn note(&mut self, entry: &ShardEntry, is_marker: bool) {
        if is_marker {
            return self.markers.push(NodeId(entry.node));
        }
        self.extend((entry.start, entry.end()));
        if entry.evidence == Evidence::Frame {
            (self.frames, self.millis) = (self.frames + 1, self.millis + entry.millis);
        }
    }

    fn extend(&mut self, (start, end): (i64, i64)) {
        let (first, last) = self.span.unwrap_or((start, end));
        self.span = Some((first.min(start), last.max(end)));
    }

    fn add(&mut self, other: &Tally) {
        (self.frames, self.millis) = (self.frames + other.frames, self.millis + other.millis);
        other.span.into_iter().for_each(|span| self.extend(span));
        self.markers.extend(&other.markers);
        self.is_partial |= other.is_partial;
    }
}

#[derive(Clone, Default)]
pub struct Sessions {
    /// The properties of each session that is shown, by its number.
    pub shown: BTreeMap<u64, Properties>,
    pub shown_markers: Vec<NodeId>,
    /// The markers that the days hold but that are not shown, in order.
    pub hidden_markers: Vec<NodeId>,
}

impl Sessions {
    pub fn of<'t>(
        graph: &Snapshot,
        tallies: impl Iterator<Item = (&'t u64, &'t Tally)>,
        limits: &Limits,
        cutoff: i64,
    ) -> Result<Sessions> {
        let mut sums: BTreeMap<u64, Tally> = BTreeMap::new();
        tallies.for_each(|(number, tally)| sums.entry(*number).or_default().add(tally));
        let (names, mut sessions) = (Names::of(graph)?, Sessions::default());
        for (number, tally) in sums {
            let Some(mut row) = Row::find(graph, number.to_be_bytes())? else { continue };
            // A session that has no evidence yet could turn out to be of any app.
            let is_whole = !tally.is_partial
                && tally.frames == row.session.frames
                && row.session.start.as_millisecond() >= cutoff
                && (tally.span.is_some() || limits.windows.is_none());
            match is_whole {
                true => sessions.shown_markers.extend(tally.markers),
                false => sessions.hidden_markers.extend(tally.markers),
            }
            if !is_whole {
                let Some((first, last)) = tally.span else { continue };
                let time = |millis| Timestamp::from_millisecond(millis).unwrap_or_default();
                row.millis = tally.millis;
                row.session = Session {
                    id: number,
                    label: None,
                    start: time(first),
                    until: None,
                    end: row.session.end.map(|_| time(last)),
                    interval: None,
                    frames: tally.frames,
                };
            }
            sessions.shown.insert(number, row.properties(&names));
        }
        sessions.hidden_markers.sort_unstable();
        Ok(sessions)
    }
}
