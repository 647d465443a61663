//! Stores shards. A shard holds the facts of one hour of one session, or of one hour outside any
//! session.
//!
//! A shard holds no sums. It lists one [`ShardEntry`] for each piece of evidence, so that a time
//! range can be cut exactly and a single frame can be forgotten. The facts also remain when their
//! frame has expired.

use std::ops::RangeInclusive;
use std::sync::Arc;

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::FxHashMap;

use crate::extract::Entity;
use crate::extract::screens::ScreenMatch;
use crate::history::Result;
use crate::history::schema::rows::{each, v1};
use crate::history::schema::side_table::SideTable;
use crate::history::schema::{Evidence, Link};

pub const HOUR_MILLIS: i64 = 3_600_000;

const SHARDS: SideTable<v1::Shard> = SideTable::new("shards");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShardKey {
    /// The number of hours since 1970, in UTC.
    pub hour: u32,
    /// This is 0 for evidence outside any session.
    pub session: u64,
}

impl ShardKey {
    /// Returns the key of the shard for evidence that begins at `millis`.
    pub fn at(millis: i64, session: Option<u64>) -> ShardKey {
        ShardKey { hour: hour(millis), session: session.unwrap_or(0) }
    }

    fn bytes(self) -> Vec<u8> {
        [&self.hour.to_be_bytes()[..], &self.session.to_be_bytes()].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<ShardKey> {
        let (hour, session) = bytes.split_first_chunk()?;
        Some(ShardKey {
            hour: u32::from_be_bytes(*hour),
            session: u64::from_be_bytes(session.try_into().ok()?),
        })
    }
}

pub fn hour(millis: i64) -> u32 {
    (millis / HOUR_MILLIS).clamp(0, u32::MAX.into()) as u32
}

/// A shard's entry for one piece of evidence: when it happened and what was extracted from it.
#[derive(Clone, Debug, PartialEq)]
pub struct ShardEntry<E = Arc<Entity>> {
    pub evidence: Evidence,
    /// The `id` property of the evidence.
    pub id: u64,
    /// The node of the evidence, which may have expired.
    pub node: u64,
    pub start: i64,
    pub millis: i64,
    /// A hash of the record, by which a repeated import is recognised.
    pub fingerprint: u64,
    pub facts: Facts<E>,
    pub surroundings: Surroundings<E>,
}

/// The facts that are extracted from one piece of evidence by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts<E = Arc<Entity>> {
    pub entities: Vec<E>,
    pub app: Option<E>,
    pub frame: Option<FrameFacts<E>>,
    pub speaker: Option<E>,
    /// For an utterance or a frame of a call, this is the meeting's name as given, which may be
    /// empty.
    pub call: Option<String>,
    /// For an event, this says whether its text was copied or typed.
    pub copied_or_typed: Option<Link>,
}

/// The facts that only a frame has.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameFacts<E = Arc<Entity>> {
    pub window_or_page: E,
    pub site: Option<E>,
    pub screen: E,
    /// The open file if there is one, and otherwise the window or page.
    pub focus: E,
    pub topics: Vec<(E, u16)>,
    pub screen_match: ScreenMatch,
}

/// The facts that follow from the neighbouring evidence. [`super::segmentation`] computes them.
#[derive(Clone, Debug, PartialEq)]
pub struct Surroundings<E = Arc<Entity>> {
    pub task: Option<E>,
    /// For a frame, these are the topics that it shares with the main topics of its task node. For
    /// an utterance, they are the main topics of its meeting that it is the first to mention.
    pub task_topics: Vec<E>,
    pub meeting: Option<E>,
    pub before: Option<PreviousFrame<E>>,
}

/// Describes the frame that precedes a shard entry.
#[derive(Clone, Debug, PartialEq)]
pub struct PreviousFrame<E = Arc<Entity>> {
    pub end: i64,
    pub app: E,
    pub focus: E,
    pub screen: E,
}

impl Default for Facts {
    fn default() -> Self {
        Facts {
            entities: Vec::new(),
            app: None,
            frame: None,
            speaker: None,
            call: None,
            copied_or_typed: None,
        }
    }
}

impl Default for Surroundings {
    fn default() -> Self {
        Surroundings { task: None, task_topics: Vec::new(), meeting: None, before: None }
    }
}

impl<E> ShardEntry<E> {
    pub fn end(&self) -> i64 {
        self.start + self.millis
    }

    /// Returns a copy of the shard entry with `f` applied to every entity.
    pub fn map<'s, F>(&'s self, mut f: impl FnMut(&'s E) -> F) -> ShardEntry<F> {
        let ShardEntry {
            evidence,
            id,
            node,
            start,
            millis,
            fingerprint,
            ref facts,
            ref surroundings,
        } = *self;
        let facts = Facts {
            entities: facts.entities.iter().map(&mut f).collect(),
            app: facts.app.as_ref().map(&mut f),
            frame: facts.frame.as_ref().map(|frame_facts| FrameFacts {
                window_or_page: f(&frame_facts.window_or_page),
                site: frame_facts.site.as_ref().map(&mut f),
                screen: f(&frame_facts.screen),
                focus: f(&frame_facts.focus),
                topics: frame_facts
                    .topics
                    .iter()
                    .map(|(topic, score)| (f(topic), *score))
                    .collect(),
                screen_match: frame_facts.screen_match,
            }),
            speaker: facts.speaker.as_ref().map(&mut f),
            call: facts.call.clone(),
            copied_or_typed: facts.copied_or_typed,
        };
        let surroundings = Surroundings {
            task: surroundings.task.as_ref().map(&mut f),
            task_topics: surroundings.task_topics.iter().map(&mut f).collect(),
            meeting: surroundings.meeting.as_ref().map(&mut f),
            before: surroundings.before.as_ref().map(|before| PreviousFrame {
                end: before.end,
                app: f(&before.app),
                focus: f(&before.focus),
                screen: f(&before.screen),
            }),
        };
        ShardEntry { evidence, id, node, start, millis, fingerprint, facts, surroundings }
    }
}

/// Returns a shard's entries in time order. The list is empty if there is no such shard.
pub fn load(graph: &Snapshot, key: ShardKey) -> Result<Vec<ShardEntry>> {
    read(graph, key, None)
}

/// Works like [`load`], but returns only the shard entries that involve a `wanted` entity.
pub fn load_where(
    graph: &Snapshot,
    key: ShardKey,
    wanted: impl Fn(&Entity) -> bool,
) -> Result<Vec<ShardEntry>> {
    read(graph, key, Some(&wanted))
}

fn read(
    graph: &Snapshot,
    key: ShardKey,
    wanted: Option<&dyn Fn(&Entity) -> bool>,
) -> Result<Vec<ShardEntry>> {
    let row = SHARDS.get(graph, key.bytes())?.unwrap_or_default();
    let entities: Vec<Arc<Entity>> = each(row.entities);
    let chosen: Vec<bool> =
        entities.iter().map(|entity| wanted.is_none_or(|wanted| wanted(entity))).collect();
    let mut entries = Vec::new();
    for entry in row.sightings.into_iter().map(ShardEntry::<u32>::from) {
        let (mut whole, mut involved) = (true, wanted.is_none());
        entry.map(|at| match chosen.get(*at as usize) {
            Some(chosen) => involved |= chosen,
            None => whole = false,
        });
        if !whole {
            return Err(SHARDS.damaged("an entity is missing"));
        }
        if involved {
            entries.push(entry.map(|at| Arc::clone(&entities[*at as usize])));
        }
    }
    Ok(entries)
}

pub fn save(tx: &mut WriteTx, key: ShardKey, entries: &[ShardEntry]) -> Result<()> {
    if entries.is_empty() {
        return SHARDS.remove(tx, key.bytes());
    }
    let (mut entities, mut positions) = (Vec::new(), FxHashMap::default());
    let mut position = |entity| {
        *positions.entry(entity).or_insert_with(|| {
            entities.push(v1::Entity::from(Arc::as_ref(entity)));
            entities.len() as u32 - 1
        })
    };
    let entries = each(entries.iter().map(|entry| entry.map(&mut position)));
    SHARDS.put(tx, key.bytes(), &v1::Shard { entities, sightings: entries })
}

/// Returns the keys of the shards in these hours, in order.
pub fn keys(graph: &Snapshot, hours: RangeInclusive<u32>) -> Result<Vec<ShardKey>> {
    if hours.is_empty() {
        return Ok(Vec::new());
    }
    let to = hours.end().checked_add(1).map(u32::to_be_bytes);
    let keys = SHARDS.keys(graph, &hours.start().to_be_bytes(), to.as_ref().map(|to| &to[..]))?;
    Ok(keys.iter().filter_map(|key| ShardKey::from_bytes(key)).collect())
}

/// Returns the shards from an hour on, in order, each with a hash that changes when it does.
pub fn digests(graph: &Snapshot, from: u32) -> Result<Vec<(ShardKey, u64)>> {
    let rows = SHARDS.digests(graph, &from.to_be_bytes())?;
    Ok(rows.iter().filter_map(|(key, hash)| Some((ShardKey::from_bytes(key)?, *hash))).collect())
}
