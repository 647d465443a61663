//! Describes what is to be forgotten, and finds it in a history. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use chronicle_engine::{Direction, Entity, Graph, Name, NodeId, Snapshot, Value};
use jiff::Timestamp;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::mentions::Mentions;
use crate::extract::{self, Detail, Label};
use crate::history::fold::aggregate::{ALL_TIME, Id, Span, clip};
use crate::history::fold::log::{Op, edits};
use crate::history::fold::sessions;
use crate::history::fold::shard::{self, ShardEntry, ShardKey};
use crate::history::schema::ownership::{is_derived, is_text};
use crate::history::schema::{Evidence, Meta, Names};
use crate::history::{Error, Pattern, Result};
use crate::record::kind;

/// Selects the evidence that meets all of these conditions. At least one must be given.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub session: Option<u64>,
    /// The start of the time range. Evidence that only partly overlaps the range is removed whole.
    pub from: Option<Timestamp>,
    /// The end of the time range, which is exclusive.
    pub to: Option<Timestamp>,
    pub app: Option<Pattern>,
    pub matching: Option<Pattern>,
    /// The entity whose names are in `matching`. Evidence that cites it matches without a name.
    pub entity: Option<Mentions>,
    /// A preview's [`Forgotten::stored_before`], which spares the evidence that was stored since.
    /// It is not a condition, and it does not apply to a session that is selected as a whole.
    pub stored_before: Option<u64>,
}

/// Summarises what forgetting removes. It does not count the derived data that is removed too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    pub frames: usize,
    #[serde(skip)]
    pub frame_ids: Vec<u64>,
    pub events: usize,
    pub utterances: usize,
    pub memories: usize,
    pub screenshots: usize,
    /// The sessions that are removed entirely.
    pub sessions: Vec<u64>,
    /// The number of removed annotations: labels of the sessions that remain, names given by graph
    /// edits, and properties set by queries.
    pub annotations: usize,
    /// `first` and `last` are the start times of the earliest and the latest piece of evidence.
    #[schemars(with = "Option<String>")]
    pub first: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub last: Option<Timestamp>,
    /// The number of removed frames for each app.
    pub apps: BTreeMap<String, usize>,
    /// The number of pieces of evidence that match but stay, because they came after the preview.
    pub newer: usize,
    /// A position in the order of storing that all the selected evidence precedes.
    #[serde(skip)]
    pub stored_before: u64,
}

/// Everything that a selection matches.
#[derive(Default)]
pub(in crate::history) struct Matches {
    pub summary: Forgotten,
    /// The nodes of the evidence, grouped by shard. Some of them may have expired.
    pub evidence: Vec<(ShardKey, FxHashSet<u64>)>,
    pub images: FxHashSet<Arc<str>>,
    /// The sessions that lose only their label.
    pub labels: Vec<u64>,
    pub edits: BTreeSet<u64>,
    pub properties: Vec<(Entity, Name)>,
    /// The entities whose name matches. Such an entity may have outlived its evidence.
    pub entities: Vec<Id>,
}

impl Selection {
    /// Returns the text to match, if that is the only condition. The text must then be removed
    /// everywhere, even from what the user has written.
    pub fn everywhere(&self) -> Option<&Pattern> {
        self.matching.as_ref().filter(|_| self.conditions() == 1)
    }

    fn conditions(&self) -> usize {
        let Selection { session, from, to, app, matching, .. } = self;
        let given =
            [session.is_some(), from.is_some(), to.is_some(), app.is_some(), matching.is_some()];
        given.into_iter().filter(|given| *given).count()
    }

    fn is_whole_session(&self) -> bool {
        self.session.is_some() && self.conditions() == 1
    }

    pub(super) fn is_only_a_period(&self) -> bool {
        self.session.is_none() && self.app.is_none() && self.matching.is_none()
    }

    pub(super) fn span(&self) -> Span {
        let millis = |time: Option<Timestamp>, open| time.map_or(open, |it| it.as_millisecond());
        (millis(self.from, ALL_TIME.0), millis(self.to, ALL_TIME.1))
    }

    /// Finds everything that the selection matches. It reads the shards of the session or of the
    /// time range, or all shards if neither is given.
    pub(in crate::history) fn find(&self, graph: &Snapshot) -> Result<Matches> {
        if self.conditions() == 0 {
            return Err(Error::Refused(
                "say what to forget: a session, a range of time, an app or some text".into(),
            ));
        }
        let (names, (from, to)) = (Names::of(graph)?, self.span());
        let earliest = from.saturating_sub(Meta::load(graph)?.longest_millis);
        let keys = match self.session {
            Some(session) => sessions::shards(graph, session)?,
            None => shard::keys(graph, shard::hour(earliest)..=shard::hour(to))?,
        };
        let stored_before = self.stored_before.filter(|_| !self.is_whole_session());
        let mut found = Matches::default();
        for key in keys {
            let mut nodes = FxHashSet::default();
            for entry in shard::load(graph, key)? {
                if !self.matches(graph, &names, &entry)? {
                    continue;
                } else if stored_before.is_some_and(|end| entry.node >= end) {
                    found.summary.newer += 1;
                    continue;
                }
                let image = graph.property(NodeId(entry.node).into(), names.image)?;
                found.images.extend(image.as_str().map(Arc::from));
                found.summary.count(&entry);
                nodes.insert(entry.node);
            }
            found.evidence.extend((!nodes.is_empty()).then_some((key, nodes)));
        }
        self.find_sessions(graph, &mut found)?;
        if let Some(pattern) = self.everywhere() {
            find_annotations(graph, &names, &|it| pattern.is_in_value(it), &mut found)?;
        }
        found.summary.screenshots = found.images.len();
        found.summary.annotations = found.labels.len() + found.edits.len() + found.properties.len();
        Ok(found)
    }

    /// Whether the selection matches a piece of evidence. It checks the facts as well as the node,
    /// because the facts remain after the node has expired.
    fn matches(&self, graph: &Snapshot, names: &Names, entry: &ShardEntry) -> Result<bool> {
        if clip(entry, self.span()).is_none() {
            return Ok(false);
        }
        let ShardEntry { facts, surroundings, node, .. } = entry;
        let get = |key| graph.property(NodeId(*node).into(), key);
        if let Some(app) = &self.app {
            let in_front = surroundings.before.as_ref().filter(|_| facts.copied_or_typed.is_some());
            let known = facts.app.as_ref().or(in_front.map(|before| &before.app));
            // An app switch has the new app in `app` and names the previous app in `text`.
            let is_switch = get(names.kind)?.as_str() == Some(kind::APP_SWITCH);
            let given = [get(names.app)?, if is_switch { get(names.text)? } else { Value::Null }];
            let mut all = given.iter().filter_map(Value::as_str).chain(known.map(|app| &*app.name));
            if !all.any(|name| app.names(name)) {
                return Ok(false);
            }
        }
        let Some(pattern) = &self.matching else { return Ok(true) };
        if self.entity.as_ref().is_some_and(|entity| entity.is_cited_by(entry)) {
            return Ok(true);
        }
        let Names { app, title, url, speaker, meeting, text, content, .. } = *names;
        for key in [app, title, url, speaker, meeting, text, content] {
            if pattern.is_in_value(&get(key)?) {
                return Ok(true);
            }
        }
        let frame_facts = facts.frame.iter().flat_map(|frame_facts| {
            frame_facts
                .topics
                .iter()
                .map(|(topic, _)| topic)
                .chain([&frame_facts.window_or_page])
                .chain(&frame_facts.site)
        });
        let mut own =
            facts.entities.iter().chain(&facts.app).chain(&facts.speaker).chain(frame_facts);
        Ok(own.any(|entity| entity_matches(entity, pattern))
            || facts.call.as_ref().is_some_and(|call| pattern.is_in(call)))
    }

    /// Finds the sessions to remove, and the labels to remove from the others. A session is removed
    /// if it is the only condition, or if it has ended and all of its evidence is selected.
    fn find_sessions(&self, graph: &Snapshot, found: &mut Matches) -> Result<()> {
        let mut taken = BTreeMap::<u64, usize>::new();
        for (key, nodes) in &found.evidence {
            *taken.entry(key.session).or_default() += nodes.len();
        }
        let (from, to) = self.span();
        for session in sessions::all(graph)? {
            if self.session.is_some_and(|id| id != session.id) {
                continue;
            }
            let mut goes = self.is_whole_session();
            if let Some(taken) = taken.get(&session.id).filter(|_| !goes && session.end.is_some()) {
                let keys = sessions::shards(graph, session.id)?.into_iter();
                let sizes = keys.map(|key| shard::load(graph, key).map(|shard| shard.len()));
                goes = sizes.sum::<Result<usize>>()? == *taken;
            }
            let in_range = session.start.as_millisecond() < to
                && session.end.is_none_or(|end| end.as_millisecond() >= from);
            let labelled = self.matching.as_ref().zip(session.label.as_ref());
            if goes {
                found.summary.sessions.push(session.id);
            } else if in_range
                && self.app.is_none()
                && labelled.is_some_and(|(pattern, label)| pattern.is_in(label))
            {
                found.labels.push(session.id);
            }
        }
        Ok(())
    }
}

fn entity_matches(entity: &extract::Entity, pattern: &Pattern) -> bool {
    let mut details = entity.details.iter().filter(|(detail, _)| *detail != Detail::Kind);
    pattern.is_in(&entity.name) || details.any(|(_, text)| pattern.is_in(text))
}

/// Finds the text in what the user has added through a graph edit or a query. It reads the whole
/// graph.
pub(super) fn find_annotations(
    graph: &Snapshot,
    names: &Names,
    holds: &dyn Fn(&Value) -> bool,
    found: &mut Matches,
) -> Result<()> {
    for edit in edits(graph)? {
        if matches!(&edit.op, Op::Rename { name, .. } if holds(&name.clone().into())) {
            found.edits.insert(edit.id);
        }
    }
    let mut search = |of: Entity, ours: &[Name]| -> Result<()> {
        let mut properties = graph.properties(of)?;
        properties.retain(|(key, value)| !ours.contains(key) && holds(value));
        found.properties.extend(properties.into_iter().map(|(key, _)| (of, key)));
        Ok(())
    };
    let (mut nodes, mut users) = (Vec::new(), FxHashSet::default());
    graph.scan(None, NodeId(0), usize::MAX, &mut nodes)?;
    for &node in &nodes {
        let id = graph.property(node.into(), names.id)?;
        if !is_derived(graph, names, node)? {
            users.insert(node);
            search(node.into(), &[])?;
        } else if let Some((label, _)) = id.as_str().and_then(Label::of) {
            search(node.into(), &names.entity_keys(label))?;
            if holds(&graph.property(node.into(), names.name)?) {
                found.entities.extend(id.as_str().map(Id::from));
            }
        } else if is_text(graph, names, node)? {
            search(node.into(), &names.text_keys())?;
        } else {
            search(node.into(), &names.recorded_keys())?;
        }
    }
    let mut edges = Vec::new();
    for node in nodes {
        graph.expand(node, Direction::Out, None, &mut edges)?;
        for edge in edges.drain(..) {
            if !names.is_derived_edge(edge.kind)
                || users.contains(&node)
                || users.contains(&edge.to)
            {
                search(edge.into(), &[])?;
            }
        }
    }
    Ok(())
}

impl Forgotten {
    pub(super) fn count(&mut self, entry: &ShardEntry) {
        *match entry.evidence {
            Evidence::Frame => &mut self.frames,
            Evidence::Event => &mut self.events,
            Evidence::Utterance => &mut self.utterances,
            Evidence::Memory => &mut self.memories,
        } += 1;
        self.stored_before = self.stored_before.max(entry.node + 1);
        self.frame_ids.extend((entry.evidence == Evidence::Frame).then_some(entry.id));
        let start = Timestamp::from_millisecond(entry.start).ok();
        (self.first, self.last) = (self.first.into_iter().chain(start).min(), self.last.max(start));
        if let (Some(app), Evidence::Frame) = (&entry.facts.app, entry.evidence) {
            *self.apps.entry(app.name.to_string()).or_default() += 1;
        }
    }
}
