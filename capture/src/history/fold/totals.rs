//! Defines the totals that the fold adds up for a node or an edge.
//!
//! Every part is a sum, a minimum, a maximum or a union, so the order of adding does not matter.

use std::collections::BTreeSet;
use std::sync::Arc;

use chronicle_engine::{Graph, Name, NodeId, Result, Value};

use super::decay;
use crate::extract::screens::stitch;
use crate::extract::{Entity, Label};
use crate::history::schema::{Names, datetime, integer, seconds, to_millis};

/// A node or an edge cites at most this many frames in its `frames` property. A node's `seen_in`
/// edges lead to all of its frames.
const CITED_FRAMES: usize = 5;

/// A screen's text is stitched together from at most this many frames.
const STITCHED_FRAMES: usize = 4;

pub type Properties = Vec<(Name, Value)>;

/// The time spent on something, and the evidence for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Totals {
    pub millis: i64,
    pub count: i64,
    pub first: i64,
    pub last: i64,
    /// This is not set until [`Totals::set_heat`] is called.
    pub heat: f64,
    /// The start time and id of each cited frame, latest first. An edge does not keep the times, so
    /// it cites the frames that were stored last.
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

/// Inserts `item` into a list that is sorted in descending order, and keeps only the `most`
/// greatest items.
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

    /// Sets the heat of totals that come from a single shard. Each piece of evidence adds one
    /// second to the weight, so that evidence without duration counts too.
    pub fn set_heat(&mut self, hour: u32, half_life_hours: Option<f64>) {
        self.heat =
            decay::heat(self.millis as f64 / 1000.0 + self.count as f64, hour, half_life_hours);
    }

    /// Returns what must be added to `old` to give these totals, or `None` if adding cannot give
    /// them.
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

    /// Reads an edge's totals back from its properties, which is the only place where they are
    /// stored.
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

/// A frame from which a screen could take its text. The fields are declared in order of priority,
/// so the greatest value is the best frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextFrame {
    pub adds_content: bool,
    pub start: i64,
    pub id: u64,
    pub node: u64,
}

/// The [`Totals`] of a node, together with the values that only nodes have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTotals {
    pub sum: Totals,
    /// For a topic, this is the sum of its scores, in hundredths, each multiplied by the
    /// milliseconds for which it held. For a label that [has
    /// `touched`](Label::has_touched_property), it is the number of shard entries in which the user
    /// touched the entity.
    pub score: i64,
    /// The extracted entity from which the node takes its name and details, paired with the rank
    /// that made it the best.
    pub representative: Option<((u8, i64), Arc<Entity>)>,
    pub aliases: BTreeSet<Arc<str>>,
    /// For a screen, this lists its best frames, best first.
    pub sources: Vec<TextFrame>,
}

impl NodeTotals {
    /// Considers `entity` as the source of the node's name and details. The highest certainty wins.
    /// Among equals, a window, page, screen or task node takes its latest title, and any other
    /// entity keeps its first spelling.
    pub fn offer(&mut self, entity: &Arc<Entity>, start: i64) {
        let changes =
            matches!(entity.label, Label::Window | Label::Page | Label::Screen | Label::Task);
        self.prefer((entity.certainty as u8, if changes { start } else { -start }), entity);
    }

    fn prefer(&mut self, rank: (u8, i64), entity: &Arc<Entity>) {
        if self
            .representative
            .as_ref()
            .is_none_or(|(best, representative)| (rank, entity) > (*best, representative))
        {
            self.representative = Some((rank, entity.clone()));
        }
    }

    pub fn offer_source(&mut self, source: TextFrame) {
        keep_top(&mut self.sources, source, STITCHED_FRAMES);
    }

    pub fn add(&mut self, other: &NodeTotals) {
        self.sum.add(&other.sum);
        self.score = self.score.saturating_add(other.score);
        other.representative.iter().for_each(|(rank, entity)| self.prefer(*rank, entity));
        self.aliases.extend(other.aliases.iter().cloned());
        other.sources.iter().for_each(|source| self.offer_source(*source));
    }

    /// Returns what must be added to `old` to give these totals, or `None` if adding cannot give
    /// them.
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

    /// Returns the frames that a screen's text comes from, best first.
    pub fn text_sources(&self) -> &[TextFrame] {
        &self.sources[..self
            .sources
            .iter()
            .filter(|source| source.adds_content)
            .count()
            .max(1)
            .min(self.sources.len())]
    }

    /// Returns the properties whose values depend on the scope, except for a screen's text.
    pub fn properties(&self, label: Label, names: &Names) -> Properties {
        let mut properties = self.sum.properties(names);
        if label == Label::Topic {
            properties.push((names.score, (self.score as f64 / 100_000.0).into()));
        }
        if label.has_touched_property() {
            properties.push((names.touched, (self.score > 0).into()));
        }
        properties
    }

    /// Returns the node's id, name, aliases and details. `renamed` is the name that an edit gave it.
    pub fn description(
        &self,
        id: &Arc<str>,
        label: Label,
        renamed: Option<&Arc<str>>,
        names: &Names,
    ) -> Properties {
        let representative = self.representative.as_ref().map(|(_, entity)| entity);
        let name = renamed.or(representative.map(|entity| &entity.name)).unwrap_or(id);
        let aliases =
            (!self.aliases.is_empty()).then(|| self.aliases.iter().cloned().collect::<Value>());
        let mut properties = vec![
            (names.id, id.clone().into()),
            (names.name, name.clone().into()),
            (names.aliases, aliases.into()),
        ];
        properties.extend(label.details().iter().map(|detail| {
            let text = representative.and_then(|entity| entity.detail(*detail));
            (names.details[*detail as usize], text.cloned().into())
        }));
        properties
    }

    /// Returns a screen's `text` and `frame` properties, which are computed from those of its
    /// frames that have not expired.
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
