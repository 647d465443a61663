//! Stores the frames that come from the history of a browser or a shell, whose durations are
//! estimates.
//!
//! An estimated frame never overlaps another frame. It ends where the next frame of any source
//! begins, and has no length if it begins within a recorded frame. Every write of a frame restores
//! this, so the totals do not depend on the order in which frames arrive.

use chronicle_engine::{Graph, NodeId, Snapshot};
use rustc_hash::FxHashSet;

use super::RecordInfo;
use super::pauses::Pauses;
use crate::history::fold::Fold;
use crate::history::fold::aggregate::Span;
use crate::history::fold::shard::{self, ShardEntry, ShardKey};
use crate::history::schema::{self, Evidence, Meta, Names, estimates, seconds};
use crate::history::{History, Result, documents};
use crate::privacy::Redacted;
use crate::record::{Frame, MAX_ESTIMATE_MILLIS, Record, TextSource};

/// Says what an import does with a visit or a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    New,
    /// An earlier import stored it, from this source or from another.
    Duplicate,
    /// A recorded frame shows what was on screen at that time.
    Recorded,
    /// The user has forgotten that time.
    Forgotten,
    /// The user had paused capture at that time.
    Paused,
}

impl History {
    /// Returns what [`History::append_estimates`] would do with each of these estimated frames,
    /// which must be in time order.
    pub(crate) fn preview_estimates(
        &self,
        frames: &[&Redacted],
        pauses: &Pauses,
    ) -> Result<Vec<Fate>> {
        fates(&self.store.snapshot()?, frames, pauses, false)
    }

    /// Stores those of the estimated frames that are new. They must be in time order. With
    /// `with_forgotten`, it also stores those from times that the user has forgotten.
    pub(crate) fn append_estimates(
        &self,
        frames: &[&Redacted],
        pauses: &Pauses,
        with_forgotten: bool,
    ) -> Result<Vec<Fate>> {
        let rules = self.rules();
        self.write(|fold| {
            let fates = fates(fold.tx, frames, pauses, with_forgotten)?;
            // A duplicate may regain time: it may have been the latest visit, or have ended at a
            // frame that is gone.
            let kept = frames.iter().zip(&fates);
            let kept = kept.filter(|(_, fate)| matches!(fate, Fate::New | Fate::Duplicate));
            fold.append(rules, kept.map(|(frame, _)| frame.record()).collect(), None)?;
            Ok(fates)
        })
    }

    /// Whether the user has ever forgotten or redacted anything.
    pub(crate) fn has_forgotten(&self) -> Result<bool> {
        Ok(schema::epoch(&self.store.snapshot()?)? > 0)
    }
}

fn fates(
    graph: &Snapshot,
    frames: &[&Redacted],
    pauses: &Pauses,
    with_forgotten: bool,
) -> Result<Vec<Fate>> {
    let (names, longest) = (Names::of(graph)?, Meta::load(graph)?.longest_millis);
    let starts = frames.iter().map(|frame| frame.ts().as_millisecond());
    let (mut known, mut recorded) = (FxHashSet::default(), Vec::new());
    for (first, last) in hours(starts.map(|start| (start - longest, start))) {
        for key in shard::keys(graph, first..=last)? {
            for entry in shard::load(graph, key)?.iter().filter(|entry| is_frame(entry)) {
                known.insert(entry.fingerprint);
                if !estimates::is_marked(graph, entry.start, entry.node)? {
                    recorded.push((entry.start, entry.end(), entry.node));
                }
            }
        }
    }
    recorded.sort_unstable();
    let (mut recorded, mut latest) = (recorded.into_iter().peekable(), (i64::MIN, 0));
    let mut fates = Vec::new();
    for record in frames.iter().map(|frame| frame.record()) {
        let RecordInfo { start, fingerprint, .. } = RecordInfo::of(record, None);
        while let Some((_, end, node)) = recorded.next_if(|(began, ..)| *began <= start) {
            latest = latest.max((end, node));
        }
        fates.push(match record {
            _ if known.contains(&fingerprint) => Fate::Duplicate,
            Record::Frame(frame)
                if start < latest.0 && tells_as_much(graph, &names, NodeId(latest.1), frame)? =>
            {
                Fate::Recorded
            }
            _ if pauses.contain(start) => Fate::Paused,
            _ if !with_forgotten && estimates::is_forgotten(graph, start)? => Fate::Forgotten,
            _ => {
                known.insert(fingerprint);
                Fate::New
            }
        });
    }
    Ok(fates)
}

/// Whether a recorded frame makes an estimated one of the same time needless. One that has only a
/// title, as ActivityWatch's do, lacks the URL or the command.
fn tells_as_much(graph: &Snapshot, names: &Names, node: NodeId, frame: &Frame) -> Result<bool> {
    let get = |key| graph.property(node.into(), key);
    let source = TextSource::named(get(names.source)?.as_str().unwrap_or_default());
    Ok(matches!(source, TextSource::Accessibility | TextSource::Ocr)
        || match frame.source.command_in(&frame.text) {
            Some(command) => get(names.text)?.as_str().is_some_and(|text| text.contains(command)),
            None => !get(names.url)?.is_null(),
        })
}

fn is_frame(entry: &ShardEntry) -> bool {
    entry.evidence == Evidence::Frame
}

/// Sorts inclusive ranges, and merges those that overlap.
fn merged<T: Ord + Copy>(ranges: impl Iterator<Item = (T, T)>) -> Vec<(T, T)> {
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        if overlaps {
            kept.1 = kept.1.max(next.1);
        }
        overlaps
    });
    ranges
}

/// Returns the ranges of hours that these spans touch.
fn hours(spans: impl Iterator<Item = Span>) -> Vec<(u32, u32)> {
    merged(spans.map(|(from, to)| (shard::hour(from), shard::hour(to))))
}

/// A frame's place in time. Of frames that begin together, the recorded ones come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    start: i64,
    is_estimated: bool,
    fingerprint: u64,
    end: i64,
    key: ShardKey,
    node: u64,
}

impl Fold<'_> {
    /// Shortens the estimated frames that overlap another frame, after frames were stored or
    /// lengthened in these spans. It costs a seek for each span if there are none.
    pub(super) fn trim_estimates(&mut self, spans: impl Iterator<Item = Span>) -> Result<()> {
        let mut near: Vec<(i64, u64)> = Vec::new();
        for span in merged(spans.map(|(from, to)| (from - MAX_ESTIMATE_MILLIS, to))) {
            near.extend(estimates::marked(self.tx, span)?);
        }
        let longest = self.meta.longest_millis;
        let around = near.iter().map(|(start, _)| (start - longest, start + MAX_ESTIMATE_MILLIS));
        let mut slots = Vec::new();
        for (first, last) in hours(around) {
            self.visit_shards(first..=last, |graph, key, entries| {
                for entry in entries.iter().filter(|entry| is_frame(entry)) {
                    let ShardEntry { start, fingerprint, node, .. } = *entry;
                    let (is_estimated, end) =
                        (estimates::is_marked(graph, start, node)?, entry.end());
                    slots.push(Slot { start, is_estimated, fingerprint, end, key, node });
                }
                Ok(())
            })?;
        }
        slots.sort_unstable();

        let (mut recorded_until, mut shortened) = (i64::MIN, Vec::new());
        for (at, slot) in slots.iter().enumerate() {
            let next = slots.get(at + 1).map_or(i64::MAX, |next| next.start);
            let limit = if slot.start < recorded_until { slot.start } else { next };
            if !slot.is_estimated {
                recorded_until = recorded_until.max(slot.end);
            } else if limit < slot.end {
                let (node, millis) = (NodeId(slot.node), limit - slot.start);
                let entries = self.shard(slot.key)?.iter_mut();
                entries.filter(|it| it.node == slot.node).for_each(|it| it.millis = millis);
                if self.tx.contains(node)? {
                    self.tx.set_properties(node.into(), &[(self.names.secs, seconds(millis))])?;
                    shortened.push(node);
                }
            }
        }
        documents::recount(self.tx, &self.names, &shortened)
    }
}
