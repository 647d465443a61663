//! Adds shard entries up into nodes and edges. This is the only place that defines which edges the
//! fold derives from evidence.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shard::{FrameFacts, ShardEntry};
use super::totals::{NodeTotals, TextFrame, Totals};
use crate::extract::{Certainty, Entity, Label};
use crate::history::schema::{Evidence, Link};

/// `co_occurs` links at most this many of a frame's entities, because the number of pairs grows
/// quadratically.
const CO_OCCURRING: usize = 5;

/// `next` links screens that were looked at together, so it does not span a longer pause than this.
const NEXT_GAP_MILLIS: i64 = 2 * 60_000;

pub type Id = Arc<str>;
pub type EdgeKey = (Id, Link, Id);

/// Maps each extracted id to the id of the node that it resolves to. An id that is absent has no
/// node.
pub type Aliases = FxHashMap<Id, Id>;

/// A span of time in milliseconds. The start is inclusive and the end is exclusive.
pub type Span = (i64, i64);
pub const ALL_TIME: Span = (i64::MIN, i64::MAX);

/// Returns the part of a shard entry that lies within a span. A shard entry without duration is
/// inside if it falls on the start of the span, but not if it falls on the end.
pub fn clip(entry: &ShardEntry, (from, to): Span) -> Option<Span> {
    let within = entry.start < to && (entry.end() > from || entry.start >= from) && from < to;
    within.then(|| (entry.start.max(from), entry.end().min(to)))
}

/// The nodes and edges that a set of shard entries adds up to.
#[derive(Debug, Default)]
pub struct Aggregate {
    pub nodes: FxHashMap<Id, Node>,
    pub edges: FxHashMap<EdgeKey, Totals>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Node {
    pub total: NodeTotals,
    /// The node ids of the evidence in which the entity was seen.
    pub evidence: Vec<u64>,
}

impl Aggregate {
    /// Adds up the entries of one shard. The heat is left unset.
    pub fn of(entries: &[ShardEntry], aliases: &Aliases) -> Aggregate {
        Aggregate::around(entries, aliases, None)
    }

    /// Works like [`Aggregate::of`], but adds up only the `wanted` nodes and their edges, if given.
    pub fn around(
        entries: &[ShardEntry],
        aliases: &Aliases,
        wanted: Option<&FxHashSet<&str>>,
    ) -> Aggregate {
        let Numbered { nodes, edges } = Numbered::of(entries, aliases, ALL_TIME, wanted);
        let id = |number: Number| nodes[number as usize].0.clone();
        let edges =
            edges.into_iter().map(|((from, link, to), sum)| ((id(from), link, id(to)), sum));
        let edges = edges.collect();
        let nodes = nodes.into_iter().filter_map(|(id, node)| Some((id.clone(), node?))).collect();
        Aggregate { nodes, edges }
    }

    /// Adds the aggregate of a shard to this one. `hour` decides how much heat the shard brings.
    pub fn absorb(&mut self, shard: Aggregate, hour: u32, half_life_hours: Option<f64>) {
        for (id, mut node) in shard.nodes {
            node.total.sum.set_heat(hour, half_life_hours);
            let own = self.nodes.entry(id).or_default();
            own.total.add(&node.total);
            own.evidence.extend(node.evidence);
        }
        for (key, mut sum) in shard.edges {
            sum.set_heat(hour, half_life_hours);
            self.edges.entry(key).or_default().add(&sum);
        }
    }
}

/// A position in [`Numbered::nodes`].
pub type Number = u32;

/// The aggregate of one shard, in which edges name their ends by number. A frame has dozens of
/// edges, so hashing the ids of their ends would take most of the time.
#[derive(Default)]
pub struct Numbered<'a> {
    /// Every id that the entries resolve to. It has no node if nothing was added up for it.
    pub nodes: Vec<(&'a Id, Option<Node>)>,
    pub edges: FxHashMap<(Number, Link, Number), Totals>,
}

impl<'a> Numbered<'a> {
    /// Adds up the parts of one shard's entries that lie within `span`. If `wanted` is given, it adds
    /// up only those nodes and their edges. The heat is left unset.
    pub fn of(
        entries: &'a [ShardEntry],
        aliases: &'a Aliases,
        span: Span,
        wanted: Option<&'a FxHashSet<&'a str>>,
    ) -> Self {
        let framed = entries.iter().filter(|entry| entry.evidence == Evidence::Frame);
        let on_screen: FxHashSet<&str> = framed
            .filter_map(|frame| frame.surroundings.meeting.as_ref())
            .map(|meeting| &*meeting.id)
            .collect();
        let mut sums = Numbered::default();
        let mut targets =
            Targets { aliases, wanted, by_address: Default::default(), by_id: Default::default() };
        let mut linked = FxHashSet::default();
        for entry in entries {
            let Some(clipped) = clip(entry, span) else { continue };
            linked.clear();
            let (sums, targets, linked) = (&mut sums, &mut targets, &mut linked);
            let mut pass = Pass { sums, targets, entry, span: clipped, linked };
            pass.mentions(&on_screen);
            if let Some(frame_facts) = &entry.facts.frame {
                pass.frame(frame_facts);
                pass.switches(frame_facts, span);
            }
        }
        sums
    }
}

/// The node that an entity resolves to.
#[derive(Clone, Copy)]
struct Target<'a> {
    id: &'a Id,
    number: Number,
    is_wanted: bool,
}

/// Remembers what the entities of a shard resolve to.
struct Targets<'a> {
    aliases: &'a Aliases,
    wanted: Option<&'a FxHashSet<&'a str>>,
    /// The entries of a stored shard share one copy of each entity, so its address finds it.
    by_address: FxHashMap<*const Entity, Option<Target<'a>>>,
    by_id: FxHashMap<&'a Id, Target<'a>>,
}

/// Adds one shard entry to an aggregate, counting it at most once for each node and edge.
struct Pass<'p, 'a> {
    sums: &'p mut Numbered<'a>,
    targets: &'p mut Targets<'a>,
    entry: &'a ShardEntry,
    span: Span,
    linked: &'p mut FxHashSet<(Number, Link, Number)>,
}

impl<'a> Pass<'_, 'a> {
    /// Adds the nodes and edges that any kind of evidence can produce.
    fn mentions(&mut self, meetings_on_screen: &FxHashSet<&str>) {
        let ShardEntry { facts, surroundings, .. } = self.entry;
        for entity in facts.entities.iter().chain(&facts.speaker) {
            self.node(entity);
        }
        let certain = facts.entities.iter().filter(|entity| entity.certainty > Certainty::Guess);
        let mut together: Vec<_> =
            certain.take(CO_OCCURRING).filter_map(|entity| self.target(entity)).collect();
        together.sort_unstable_by_key(|target| target.id);
        for (at, to) in together.iter().enumerate() {
            together[..at].iter().for_each(|from| self.join(*from, Link::CoOccurs, *to));
        }
        if let Some(link) = facts.copied_or_typed
            && let Some(app) =
                facts.app.as_ref().or(surroundings.before.as_ref().map(|before| &before.app))
        {
            self.node(app);
            facts.entities.iter().for_each(|entity| self.edge(app, link, entity));
        }
        if let Some(meeting) = &surroundings.meeting {
            // If frames already count the meeting's time, its utterances add no more.
            let counted = facts.frame.is_none() && meetings_on_screen.contains(&*meeting.id);
            self.node_for(meeting, if counted { 0 } else { self.span.1 - self.span.0 });
            facts.speaker.iter().for_each(|speaker| self.edge(speaker, Link::SpokeIn, meeting));
            // The people named in a call's window are its participants, not subjects of discussion.
            let discussed = facts
                .entities
                .iter()
                .filter(|entity| facts.frame.is_none() || entity.label != Label::Person);
            discussed.for_each(|entity| self.edge(meeting, Link::Discussed, entity));
        }
    }

    fn frame(&mut self, frame_facts: &'a FrameFacts) {
        let ShardEntry { facts, surroundings, start, id, node, .. } = self.entry;
        let FrameFacts { window_or_page, screen, .. } = frame_facts;
        self.node(window_or_page);
        if let Some(total) = self.node(screen) {
            total.offer_source(TextFrame {
                adds_content: frame_facts.screen_match.adds_content,
                start: *start,
                id: *id,
                node: *node,
            });
        }
        self.edge(window_or_page, Link::HasScreen, screen);
        if let Some(app) = &facts.app {
            self.node(app);
            self.edge(
                app,
                if window_or_page.label == Label::Page { Link::Visited } else { Link::HasWindow },
                window_or_page,
            );
        }
        if let Some(site) = &frame_facts.site {
            self.node(site);
            self.edge(window_or_page, Link::OnSite, site);
            let searches = facts.entities.iter().filter(|entity| entity.label == Label::Search);
            searches.for_each(|search| self.edge(site, Link::Searched, search));
        }
        for entity in facts.entities.iter().chain(&surroundings.meeting) {
            self.edge(window_or_page, Link::Shows, entity);
            self.edge(screen, Link::Holds, entity);
        }
        let dwell = self.span.1 - self.span.0 + 1000;
        for (topic, score) in &frame_facts.topics {
            // A topic that was merged into an entity with another label adds no score to it.
            let is_topic = self.target(topic).is_some_and(|it| it.id.starts_with("topic:"));
            if let Some(total) = self.node(topic).filter(|_| is_topic) {
                total.score += i64::from(*score) * dwell;
            }
            self.edge(window_or_page, Link::About, topic);
            self.edge(screen, Link::Holds, topic);
        }
        if let Some(task) = &surroundings.task {
            self.node(task);
            self.edge(task, Link::Includes, screen);
            surroundings.task_topics.iter().for_each(|topic| self.edge(task, Link::About, topic));
        }
    }

    /// Adds the edges for the switch from the previous frame, if that frame also lies within
    /// `span`.
    fn switches(&mut self, frame_facts: &'a FrameFacts, span: Span) {
        let ShardEntry { facts, surroundings, start, .. } = self.entry;
        let Some(before) = surroundings.before.as_ref().filter(|before| before.end > span.0) else {
            return;
        };
        facts.app.iter().for_each(|app| self.edge(&before.app, Link::SwitchedTo, app));
        self.edge(&before.focus, Link::Then, &frame_facts.focus);
        if start - before.end <= NEXT_GAP_MILLIS {
            self.edge(&before.screen, Link::Next, &frame_facts.screen);
        }
    }

    fn target(&mut self, entity: &'a Entity) -> Option<Target<'a>> {
        let Targets { aliases, wanted, by_address, by_id } = &mut *self.targets;
        *by_address.entry(entity).or_insert_with(|| {
            let id = aliases.get(&entity.id)?;
            Some(*by_id.entry(id).or_insert_with(|| {
                self.sums.nodes.push((id, None));
                let is_wanted = wanted.is_none_or(|wanted| wanted.contains(&**id));
                Target { id, number: self.sums.nodes.len() as Number - 1, is_wanted }
            }))
        })
    }

    fn node(&mut self, entity: &'a Arc<Entity>) -> Option<&mut NodeTotals> {
        self.node_for(entity, self.span.1 - self.span.0)
    }

    fn node_for(&mut self, entity: &'a Arc<Entity>, millis: i64) -> Option<&mut NodeTotals> {
        let Target { id, number: position, .. } = self.target(entity).filter(|it| it.is_wanted)?;
        let ShardEntry { evidence, id: number, node: source, start, .. } = *self.entry;
        let node = self.sums.nodes[position as usize].1.get_or_insert_default();
        if node.evidence.last() != Some(&source) {
            node.evidence.push(source);
            node.total.sum.note(
                self.span.0,
                self.span.1,
                millis,
                (evidence == Evidence::Frame).then_some((start, number)),
            );
        }
        if entity.certainty == Certainty::Opened
            && entity.label.has_touched_property()
            && Label::of(id).is_some_and(|(label, _)| label.has_touched_property())
        {
            node.total.score += 1;
        }
        if entity.id == *id {
            node.total.offer(entity, start);
        } else if entity.certainty > Certainty::Guess {
            node.total.aliases.insert(entity.id.clone());
        }
        Some(&mut node.total)
    }

    fn edge(&mut self, from: &'a Entity, link: Link, to: &'a Entity) {
        if let (Some(from), Some(to)) = (self.target(from), self.target(to)) {
            self.join(from, link, to);
        }
    }

    fn join(&mut self, from: Target, link: Link, to: Target) {
        let key = (from.number, link, to.number);
        if (from.is_wanted || to.is_wanted) && from.number != to.number && self.linked.insert(key) {
            let (start, end) = self.span;
            let frame = (self.entry.evidence == Evidence::Frame).then_some((0, self.entry.id));
            self.sums.edges.entry(key).or_default().note(start, end, end - start, frame);
        }
    }
}
