//! What the fold adds up for a node or an edge.
//!
//! Every part is a sum, a minimum, a maximum or a union, so the order of adding does not matter.

use std::collections::BTreeSet;
use std::sync::Arc;

use chronicle_engine::{Graph, Name, NodeId, Value};

use super::decay;
use crate::extract::screens::stitch;
use crate::extract::{Entity, Label};
use crate::history::Result;
use crate::history::schema::{Names, datetime, integer, seconds, to_millis};

/// How many frames a node or an edge cites. `seen_in` leads to all of a node's.
const CITED_FRAMES: usize = 5;

/// Of how many frames a screen's text is stitched.
const STITCHED_FRAMES: usize = 4;

pub type Properties = Vec<(Name, Value)>;

/// The time spent on something, and the evidence for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Totals {
    pub millis: i64,
    pub count: i64,
    pub first: i64,
    pub last: i64,
    /// Not set until [`Totals::set_heat`].
    pub heat: f64,
    /// When each cited frame began, and its id, the latest first. An edge keeps no times, and so
    /// cites the frames that were stored last.
    pub frames: Vec<(i64, u64)>,
}

impl Default for Totals {
    fn default() -> Totals {
        Totals {
            millis: 0,
            count: 0,
            first: i64::MAX,
            last: i64::MIN,
            heat: f64::NEG_INFINITY,
            frames: Vec::new(),
        }
    }
}

/// Keeps the `most` greatest items, greatest first.
pub fn keep_top<T: Ord>(top: &mut Vec<T>, item: T, most: usize) {
    if let Err(at) = top.binary_search_by(|other| item.cmp(other))
        && at < most
    {
        top.truncate(most - 1);
        top.insert(at, item);
    }
}

impl Totals {
    /// Counts one piece of evidence.
    pub fn note(&mut self, start: i64, end: i64, millis: i64, frame: Option<(i64, u64)>) {
        self.millis += millis;
        self.count += 1;
        (self.first, self.last) = (self.first.min(start), self.last.max(end));
        frame.into_iter().for_each(|frame| keep_top(&mut self.frames, frame, CITED_FRAMES));
    }

    pub fn add(&mut self, other: &Totals) {
        self.millis += other.millis;
        self.count += other.count;
        self.heat = decay::add(self.heat, other.heat);
        (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
        other.frames.iter().for_each(|frame| keep_top(&mut self.frames, *frame, CITED_FRAMES));
    }

    /// Sets the heat, for a sum within one shard. Even an instant weighs a second.
    pub fn set_heat(&mut self, hour: u32, half_life_hours: Option<f64>) {
        self.heat =
            decay::heat(self.millis as f64 / 1000.0 + self.count as f64, hour, half_life_hours);
    }

    /// What must be added to `old` to give this, if adding can.
    pub fn growth(&self, old: &Totals) -> Option<Totals> {
        let growth = Totals {
            millis: self.millis - old.millis,
            count: self.count - old.count,
            ..self.clone()
        };
        let mut grown = old.clone();
        grown.add(&growth);
        (growth.millis >= 0 && growth.count >= 0 && grown == *self).then_some(growth)
    }

    pub fn properties(&self, names: &Names) -> Properties {
        vec![
            (names.secs, seconds(self.millis)),
            (names.count, self.count.into()),
            (names.first, datetime(self.first)),
            (names.last, datetime(self.last)),
            (names.heat, self.heat.into()),
            (names.frames, self.frames.iter().map(|(_, id)| integer(*id)).collect()),
        ]
    }

    /// An edge's sum, which is kept nowhere but in its properties.
    pub fn from_properties(properties: &Properties, names: &Names) -> Totals {
        let get = |key| properties.iter().find(|(name, _)| *name == key).map(|(_, value)| value);
        let time = |key| get(key).and_then(Value::as_temporal).and_then(|time| time.epoch_millis());
        let frames = get(names.frames).and_then(Value::as_list).unwrap_or_default();
        Totals {
            millis: get(names.secs).and_then(Value::as_float).map_or(0, to_millis),
            count: get(names.count).and_then(Value::as_int).unwrap_or(0),
            first: time(names.first).unwrap_or(i64::MAX),
            last: time(names.last).unwrap_or(i64::MIN),
            heat: get(names.heat).and_then(Value::as_float).unwrap_or(f64::NEG_INFINITY),
            frames: frames.iter().filter_map(Value::as_int).map(|id| (0, id as u64)).collect(),
        }
    }
}

/// A frame that could give a screen its text. The fields' order is the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextFrame {
    pub fresh: bool,
    pub start: i64,
    pub id: u64,
    pub node: u64,
}

/// The [`Totals`] of a node, and what else a node has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTotals {
    pub sum: Totals,
    /// For a topic: its scores in hundredths, times the milliseconds for which each held. For a
    /// label that [is touchable](Label::is_touchable): how many sightings touched it.
    pub score: i64,
    /// The sighting whose name and details the node takes, after the rank by which it won.
    pub face: Option<((u8, i64), Arc<Entity>)>,
    pub aliases: BTreeSet<Arc<str>>,
    /// For a screen: its best frames, the best first.
    pub sources: Vec<TextFrame>,
}

impl NodeTotals {
    /// Offers a sighting as the node's face. A title is the latest; a name stays as first spelled.
    pub fn offer(&mut self, entity: &Arc<Entity>, start: i64) {
        let changes =
            matches!(entity.label, Label::Window | Label::Page | Label::Screen | Label::Task);
        self.prefer((entity.certainty as u8, if changes { start } else { -start }), entity);
    }

    fn prefer(&mut self, rank: (u8, i64), entity: &Arc<Entity>) {
        if self.face.as_ref().is_none_or(|(best, face)| (rank, entity) > (*best, face)) {
            self.face = Some((rank, entity.clone()));
        }
    }

    pub fn offer_source(&mut self, source: TextFrame) {
        keep_top(&mut self.sources, source, STITCHED_FRAMES);
    }

    pub fn add(&mut self, other: &NodeTotals) {
        self.sum.add(&other.sum);
        self.score = self.score.saturating_add(other.score);
        other.face.iter().for_each(|(rank, entity)| self.prefer(*rank, entity));
        self.aliases.extend(other.aliases.iter().cloned());
        other.sources.iter().for_each(|source| self.offer_source(*source));
    }

    /// What must be added to `old` to give this, if adding can.
    pub fn growth(&self, old: &NodeTotals) -> Option<NodeTotals> {
        let growth = NodeTotals {
            sum: self.sum.growth(&old.sum)?,
            score: self.score - old.score,
            ..self.clone()
        };
        let mut grown = old.clone();
        grown.add(&growth);
        (grown == *self).then_some(growth)
    }

    /// The frames that a screen's text comes from, the best first.
    pub fn text_sources(&self) -> &[TextFrame] {
        &self.sources[..self
            .sources
            .iter()
            .filter(|source| source.fresh)
            .count()
            .max(1)
            .min(self.sources.len())]
    }

    /// The properties that depend on how much of the history is looked at, but for a screen's text.
    pub fn properties(&self, label: Label, names: &Names) -> Properties {
        let mut properties = self.sum.properties(names);
        if label == Label::Topic {
            properties.push((names.score, (self.score as f64 / 100_000.0).into()));
        }
        if label.is_touchable() {
            properties.push((names.touched, (self.score > 0).into()));
        }
        properties
    }

    /// A screen's `text` and `frame`, from those of its frames that have not expired.
    pub fn text_properties(&self, graph: &dyn Graph, names: &Names) -> Result<Properties> {
        let (mut text, mut frame) = (None::<String>, Value::Null);
        for source in self.text_sources().iter().rev() {
            if let Value::Str(content) =
                graph.property(NodeId(source.node).into(), names.content)?
            {
                text = Some(
                    text.map_or_else(|| content.to_string(), |older| stitch(&older, &content)),
                );
                frame = integer(source.id);
            }
        }
        Ok(vec![(names.text, text.into()), (names.frame, frame)])
    }
}
