//! Notes when the forgotten frames were, because a browser or a shell still remembers those times,
//! and importing its history must not bring them back.

use chronicle_engine::{Graph, NodeId, Snapshot, WriteTx};
use jiff::Timestamp;

use super::selection::{Matches, Selection};
use crate::history::Result;
use crate::history::fold::aggregate::Span;
use crate::history::fold::shard;
use crate::history::schema::{Evidence, Names, estimates};
use crate::record::TextSource;

/// A page is opened, or a command is typed, up to this long before the frame that first shows it.
const LEAD_MILLIS: i64 = 10_000;

/// The times of some frames, which must be read before the frames are removed.
#[derive(Default)]
pub(super) struct ForgottenTimes(Vec<Span>);

impl ForgottenTimes {
    pub fn of(graph: &Snapshot, selection: &Selection, found: &Matches) -> Result<Self> {
        let mut times = Self::of_frames(graph, found, true)?;
        if selection.is_only_a_period() {
            let (from, to) = selection.span();
            times.0.push((from, to.min(Timestamp::now().as_millisecond())));
        }
        Ok(times)
    }

    /// Takes only the estimated frames.
    pub fn of_estimates(graph: &Snapshot, found: &Matches) -> Result<Self> {
        Self::of_frames(graph, found, false)
    }

    fn of_frames(graph: &Snapshot, found: &Matches, with_recorded: bool) -> Result<Self> {
        let (source, mut spans) = (Names::of(graph)?.source, Vec::new());
        for (key, nodes) in &found.evidence {
            for entry in shard::load(graph, *key)? {
                if entry.evidence != Evidence::Frame || !nodes.contains(&entry.node) {
                    continue;
                }
                // Only the demo is imported into a session, and it says nothing of the user's day.
                let source = graph.property(NodeId(entry.node).into(), source)?;
                let is_demo =
                    key.session != 0 && source.as_str() == Some(TextSource::Import.as_str());
                if estimates::is_marked(graph, entry.start, entry.node)? {
                    let second = entry.start - entry.start % 1000;
                    spans.push((second, second + 1000));
                } else if with_recorded && !is_demo {
                    spans.push((entry.start - LEAD_MILLIS, entry.end()));
                }
            }
        }
        Ok(Self(spans))
    }

    pub fn save(self, tx: &mut WriteTx) -> Result<()> {
        self.0.into_iter().try_for_each(|span| estimates::forget(tx, span))
    }
}
