//! Deletes old evidence but leaves its facts in the shards, and therefore in the graph.

use std::ops::{Bound, Range};

use chronicle_engine::{Graph, NodeId, Seek, Snapshot, Value};

use super::forget::Images;
use crate::history::edits::replies;
use crate::history::fold::Fold;
use crate::history::schema::ownership::is_derived;
use crate::history::schema::{Evidence, Names, datetime};
use crate::history::{Error, History, Result, documents};

/// Memories are not listed, because they were stored on purpose and never expire.
const EXPIRING: [Evidence; 3] = [Evidence::Frame, Evidence::Event, Evidence::Utterance];

/// The disk cap never expires this many of the latest frames, because an agent must still see what
/// was just on screen.
const SPARED_FRAMES: usize = 100;

/// Transactions are kept this small so that the recorder can write between them.
const NODES_PER_TRANSACTION: usize = 4000;

/// Counts the evidence that would expire.
#[derive(Default)]
pub(crate) struct ExpiringText {
    pub frames: usize,
    pub events: usize,
    pub utterances: usize,
    /// The time at which the latest piece began.
    pub last: Option<i64>,
}

impl History {
    /// Expires the evidence that began before `millis`. It costs three seeks if there is none.
    pub(crate) fn expire(&self, millis: i64) -> Result<()> {
        let nodes = older(&self.store.snapshot()?, millis)?;
        nodes.chunks(NODES_PER_TRANSACTION).try_for_each(|nodes| self.write(|it| it.expire(nodes)))
    }

    /// Expires the oldest `share` of the frames, together with other evidence of the same age, and
    /// rewrites the store to free the space. Returns the number of frames that expired.
    pub(crate) fn shrink(&self, share: f64) -> Result<usize> {
        self.transact_and_erase(|tx| {
            let mut fold = Fold::new(tx)?;
            let frames = within(fold.tx, Evidence::Frame, None, None)?;
            let count = over_the_cap(frames.len(), share);
            if count > 0 {
                let start = fold.tx.property(frames[count].into(), fold.names.ts)?;
                let start = start.as_temporal().and_then(|ts| ts.epoch_millis());
                let mut nodes = older(fold.tx, start.unwrap_or(0))?;
                nodes.extend(&frames[..count]);
                fold.expire(&nodes)?;
            }
            fold.finish()?;
            Ok(count)
        })
    }

    /// Counts what [`Self::expire`] would remove for `millis`, and [`Self::shrink`] for `share`.
    pub(crate) fn expiring(&self, millis: i64, share: f64) -> Result<ExpiringText> {
        let graph = self.store.snapshot()?;
        let ts = Names::of(&graph)?.ts;
        let start = |node: &NodeId| -> Result<Option<i64>> {
            Ok(graph.property((*node).into(), ts)?.as_temporal().and_then(|ts| ts.epoch_millis()))
        };
        let mut before = millis;
        if share > 0.0 {
            let frames = within(&graph, Evidence::Frame, None, None)?;
            let count = over_the_cap(frames.len(), share);
            if count > 0 {
                before = before.max(start(&frames[count])?.unwrap_or(0));
            }
        }
        let mut text = ExpiringText::default();
        let counts = [&mut text.frames, &mut text.events, &mut text.utterances];
        for (evidence, count) in EXPIRING.into_iter().zip(counts) {
            let nodes = within(&graph, evidence, None, Some(before))?;
            *count = nodes.len();
            text.last = text.last.max(nodes.last().map(start).transpose()?.flatten());
        }
        Ok(text)
    }

    /// Clears the `image` property of the frames whose screenshots have been deleted. It looks only
    /// at frames that began within `millis`.
    pub(crate) fn unlink_images(&self, images: &Images, millis: Range<i64>) -> Result<()> {
        let graph = self.store.snapshot()?;
        let (image, mut frames) = (Names::of(&graph)?.image, Vec::new());
        for frame in within(&graph, Evidence::Frame, Some(millis.start), Some(millis.end))? {
            let path = graph.property(frame.into(), image)?;
            frames.extend(path.as_str().filter(|path| images.contains(*path)).map(|_| frame));
        }
        drop(graph);
        self.clear_images(&frames)
    }

    pub(crate) fn clear_images(&self, frames: &[NodeId]) -> Result<()> {
        frames.chunks(NODES_PER_TRANSACTION).try_for_each(|frames| {
            self.transact(|tx| {
                let image = Names::of(&**tx)?.image;
                for frame in frames {
                    if tx.contains(*frame)? {
                        tx.set_properties((*frame).into(), &[(image, Value::Null)])?;
                    }
                }
                Ok(())
            })
        })
    }
}

impl Fold<'_> {
    fn expire(&mut self, nodes: &[NodeId]) -> Result<()> {
        self.tx.note_leftovers();
        // The cached replies are cleared, because a reply may repeat any text that its model was
        // sent.
        replies::clear(self.tx, "")?;
        self.expire_quotes(nodes)?;
        documents::expire(self.tx, &self.names, nodes)?;
        for &node in nodes {
            // A screen holds a copy of the text of its best frames, so it must be folded again.
            if let Value::Str(screen) = self.tx.property(node.into(), self.names.screen)? {
                self.stale.insert(screen);
            }
            self.tx.detach(node)?;
            self.tx.delete_node(node)?;
        }
        Ok(())
    }
}

/// Returns how many of the oldest `frames` make up `share`, without the spared ones.
fn over_the_cap(frames: usize, share: f64) -> usize {
    ((frames as f64 * share).ceil() as usize).min(frames.saturating_sub(SPARED_FRAMES))
}

fn older(graph: &Snapshot, millis: i64) -> Result<Vec<NodeId>> {
    let mut nodes = Vec::new();
    for evidence in EXPIRING {
        nodes.extend(within(graph, evidence, None, Some(millis))?);
    }
    Ok(nodes)
}

/// Returns the recorded evidence of one kind that began in a time range, oldest first.
fn within(
    graph: &Snapshot,
    evidence: Evidence,
    from: Option<i64>,
    to: Option<i64>,
) -> Result<Vec<NodeId>> {
    let names = Names::of(graph)?;
    let name = format!("{}_ts", graph.catalog().text(names.evidence[evidence as usize]));
    let index = graph.catalog().index(&name).ok_or_else(|| {
        Error::Refused(format!(
            "the index `{name}` has been dropped: `chronicle check` restores it"
        ))
    })?;
    let (from, to) = (from.map(datetime), to.map(datetime));
    let low = from.as_ref().map_or(Bound::Unbounded, Bound::Included);
    let high = to.as_ref().map_or(Bound::Unbounded, Bound::Excluded);
    let (mut nodes, mut recorded) = (Vec::new(), Vec::new());
    graph.seek(&mut Seek::range(index, &[], low, high), usize::MAX, &mut nodes)?;
    for node in nodes {
        recorded.extend(is_derived(graph, &names, node)?.then_some(node));
    }
    Ok(recorded)
}
