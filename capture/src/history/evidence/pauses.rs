//! Finds the times at which the user had paused capture, so that an import does not fill them in.

use chronicle_engine::{Graph, NodeId};
use jiff::Timestamp;

use crate::history::fold::aggregate::Span;
use crate::history::schema::{Evidence, Names};
use crate::history::{History, Result};
use crate::record::{PAUSE_END_FORMAT, PAUSED_UNTIL, kind};

/// Holds the pauses in time order. They do not overlap.
pub(crate) struct Pauses(Vec<Span>);

impl Pauses {
    pub(super) fn contain(&self, millis: i64) -> bool {
        let next = self.0.partition_point(|(_, end)| *end <= millis);
        self.0.get(next).is_some_and(|(start, _)| *start <= millis)
    }
}

impl History {
    /// Reads every event. A recorder that exits during a pause does not note its end, so a pause
    /// lasts until the next sign of capture, or until its planned end.
    pub(crate) fn pauses(&self) -> Result<Pauses> {
        let graph = self.store.snapshot()?;
        let (names, mut events, mut marks) = (Names::of(&graph)?, Vec::new(), Vec::new());
        let label = names.evidence[Evidence::Event as usize];
        graph.scan(Some(label), NodeId(0), usize::MAX, &mut events)?;
        for event in events {
            let get = |key| graph.property(event.into(), key);
            let planned_end = match get(names.kind)?.as_str() {
                Some(kind::GAP_START) => get(names.text)?.as_str().and_then(planned_end),
                Some(kind::GAP_END | kind::SESSION_START | kind::APP_SWITCH) => None,
                _ => continue,
            };
            let at = get(names.ts)?.as_temporal().and_then(|time| time.epoch_millis());
            marks.extend(at.map(|at| (at, planned_end)));
        }
        marks.sort_unstable();
        let nexts = marks.iter().skip(1).map(|(at, _)| *at).chain([i64::MAX]);
        let pauses = marks.iter().zip(nexts);
        Ok(Pauses(
            pauses.filter_map(|((at, end), next)| Some((*at, (*end)?.clamp(*at, next)))).collect(),
        ))
    }
}

/// Returns when a gap with this cause was to end, or `None` if the gap is no pause.
fn planned_end(cause: &str) -> Option<i64> {
    let end = Timestamp::strptime(PAUSE_END_FORMAT, cause.strip_prefix(PAUSED_UNTIL)?.trim());
    // The time is cut to a whole minute.
    Some(end.map_or(i64::MAX, |end| end.as_millisecond() + 60_000))
}
