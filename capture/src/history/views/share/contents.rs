//! Holds what a share shows, and updates that from the shards that have changed.
//!
//! Evidence keeps the ids that it has in the store, and so do the documents that are shown as
//! stored. Every other node has an id of the share's own, beyond any store's.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use chronicle_engine::{Catalog, Graph, Index, IndexKind, Name, NodeId, Snapshot};
use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::day::{Day, Slot};
use super::documents::{Documents, Inputs};
use super::entities::{Entities, Ids};
use super::graph::{Derived, ShareGraph};
use super::permission::{CONTEXT_HOURS, Judge, Limits};
use super::sessions::Sessions;
use super::texts::OwnTexts;
use super::vectors;
use crate::extract::Label;
use crate::history::documents::DocumentCopy;
use crate::history::fold::days::{HOURS_PER_DAY, reach_hours};
use crate::history::fold::shard::{self, ShardKey};
use crate::history::schema::{Evidence, Meta, Names, epoch};
use crate::history::{History, Result};

pub const FIRST_ENTITY: u64 = 1 << 40;
pub const FIRST_SESSION: u64 = 2 << 40;
pub const FIRST_COPY: u64 = 3 << 40;

pub fn entity_node(slot: Slot) -> NodeId {
    NodeId(FIRST_ENTITY + u64::from(slot))
}

/// The kind of a stored node that a share shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Evidence(Evidence),
    Document,
    Passage,
    Action,
}

impl Stored {
    pub const ALL: [Stored; 7] = [
        Stored::Evidence(Evidence::Frame),
        Stored::Evidence(Evidence::Event),
        Stored::Evidence(Evidence::Utterance),
        Stored::Evidence(Evidence::Memory),
        Stored::Document,
        Stored::Passage,
        Stored::Action,
    ];

    pub fn label(self, names: &Names) -> Name {
        match self {
            Stored::Evidence(evidence) => names.evidence[evidence as usize],
            Stored::Document => names.document,
            Stored::Passage => names.passage,
            Stored::Action => names.action,
        }
    }
}

/// The stored nodes that a share shows, with one byte for each id. A node that has been deleted
/// since may still be listed.
#[derive(Clone, Default)]
pub struct StoredNodes(Vec<Option<Stored>>);

impl StoredNodes {
    pub fn get(&self, node: NodeId) -> Option<Stored> {
        *self.0.get(usize::try_from(node.0).ok()?)?
    }

    pub fn set(&mut self, node: NodeId, kind: Option<Stored>) {
        self.0.resize(self.0.len().max(node.0 as usize + 1), None);
        self.0[node.0 as usize] = kind;
    }

    /// Returns the nodes from `from` on, in order.
    pub fn from(&self, from: NodeId) -> impl Iterator<Item = (NodeId, Stored)> {
        let rest = usize::try_from(from.0).ok().and_then(|from| self.0.get(from..));
        (from.0..)
            .zip(rest.unwrap_or_default())
            .filter_map(|(id, kind)| Some((NodeId(id), (*kind)?)))
    }
}

/// A share as of one commit.
#[derive(Clone)]
pub struct Contents {
    pub names: Names,
    pub meta: Meta,
    /// The store's catalog, without the names and the indexes that users have added.
    pub catalog: Arc<Catalog>,
    /// The keys that are shown on evidence, and on stored documents, passages and actions. A user's
    /// query can write none of them.
    pub evidence_keys: Vec<Name>,
    pub text_keys: Vec<Name>,
    /// The days, by their midnights.
    pub days: BTreeMap<u32, Arc<Day>>,
    pub stored: StoredNodes,
    pub entities: Entities,
    pub sessions: Sessions,
    pub documents: Documents,
}

/// Keeps a share in step with its history.
pub struct Builder {
    /// What the whole share depends on. If this changes, it must be built afresh.
    basis: Basis,
    /// The commit and the cutoff that the share reflects.
    as_of: Option<(u64, i64)>,
    /// For each day, a hash of what it was derived from.
    digests: BTreeMap<u32, u64>,
    /// A number that changes when evidence is deleted.
    deleted: u64,
    ids: Ids,
    contents: Arc<Contents>,
    texts: Arc<FxHashMap<String, OwnTexts>>,
    derived: Arc<Derived>,
}

#[derive(PartialEq)]
struct Basis {
    epoch: u64,
    catalog: u64,
    half_life_hours: Option<f64>,
    reach_hours: u32,
}

impl Basis {
    fn of(graph: &Snapshot) -> Result<Basis> {
        let meta = Meta::load(graph)?;
        Ok(Basis {
            epoch: epoch(graph)?,
            catalog: graph.catalog().stamp(),
            half_life_hours: meta.half_life_hours,
            reach_hours: reach_hours(&meta),
        })
    }
}

impl Builder {
    /// Returns a builder whose share is still empty.
    pub fn new(graph: &Snapshot, limits: &Limits) -> Result<Builder> {
        let names = Names::of(graph)?;
        let mut evidence_keys = names.recorded_keys().to_vec();
        evidence_keys.retain(|key| limits.screenshots || *key != names.image);
        let text_keys = names.text_keys();
        let mut keys: Vec<Name> = Label::ALL.iter().flat_map(|it| names.entity_keys(*it)).collect();
        keys.extend(&text_keys);
        let empty = History::in_memory()?.store.snapshot()?;
        let shows_vectors = |index: &Index| vectors::is_shown(index, &names);
        let contents = Contents {
            names,
            meta: Meta::default(),
            catalog: Arc::new(graph.catalog().limited_to(empty.catalog(), &keys, shows_vectors)),
            evidence_keys,
            text_keys,
            days: BTreeMap::new(),
            stored: StoredNodes::default(),
            entities: Entities::default(),
            sessions: Sessions::default(),
            documents: Documents::default(),
        };
        Ok(Builder {
            basis: Basis::of(graph)?,
            as_of: None,
            digests: BTreeMap::new(),
            deleted: 0,
            ids: Ids::new()?,
            contents: Arc::new(contents),
            texts: Arc::default(),
            derived: Arc::default(),
        })
    }

    /// Whether [`Builder::update`] can bring the share up to this snapshot. It cannot after a
    /// `forget` or a restore.
    pub fn can_follow(&self, graph: &Snapshot) -> Result<bool> {
        Ok(Basis::of(graph)? == self.basis)
    }

    pub fn update(
        &mut self,
        graph: Snapshot,
        history: &History,
        limits: &Limits,
        now: Timestamp,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<ShareGraph> {
        let cutoff = limits.cutoff(now);
        let as_of = Some((graph.commit_stamp(), cutoff));
        if std::mem::replace(&mut self.as_of, as_of) == as_of {
            return Ok(self.over(graph));
        }
        self.derived = Arc::default();
        let replaced = self.update_days(&graph, limits, cutoff, check)?;
        let Contents { days, stored, entities, sessions, documents, .. } =
            Arc::make_mut(&mut self.contents);
        let new = || replaced.keys().filter_map(|midnight| days.get(midnight));
        let old = replaced.values().flat_map(|day| &day.nodes).map(|(node, _)| node);
        old.chain(&sessions.shown_markers).for_each(|node| stored.set(*node, None));
        *sessions =
            Sessions::of(&graph, days.values().flat_map(|it| &it.sessions), limits, cutoff)?;
        let markers = sessions.shown_markers.iter().map(|node| (*node, Evidence::Event));
        for (node, evidence) in new().flat_map(|day| day.nodes.iter().copied()).chain(markers) {
            stored.set(node, Some(Stored::Evidence(evidence)));
        }

        let slots = entities.update(&graph, &mut self.ids, days, &replaced, check)?;
        let touched = replaced.values().chain(new()).flat_map(|day| day.documents.keys().copied());
        let inputs = Inputs { graph: &graph, rules: history.rules(), limits, days, check };
        let copies = documents.update(&inputs, touched.collect(), stored)?;
        self.update_texts(graph, &slots, &copies)
    }

    fn over(&self, snapshot: Snapshot) -> ShareGraph {
        let (contents, texts) = (Arc::clone(&self.contents), Arc::clone(&self.texts));
        ShareGraph { snapshot, contents, texts, derived: Arc::clone(&self.derived) }
    }

    /// Derives again each day whose shards have changed, that the cutoff has moved through, or that
    /// has lost evidence to expiry. Returns the former state of those days.
    fn update_days(
        &mut self,
        graph: &Snapshot,
        limits: &Limits,
        cutoff: i64,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<BTreeMap<u32, Arc<Day>>> {
        let Contents { days, meta, names, .. } = Arc::make_mut(&mut self.contents);
        *meta = Meta::load(graph)?;
        let mut deleted: u64 = meta.last_evidence.iter().sum();
        for label in names.evidence {
            deleted = deleted.wrapping_sub(graph.node_count(Some(label))?);
        }
        let has_lost = std::mem::replace(&mut self.deleted, deleted) != deleted;

        let first = shard::hour(cutoff);
        let shards =
            shard::digests(graph, first.saturating_sub(2 * HOURS_PER_DAY + CONTEXT_HOURS))?;
        let keys: Vec<ShardKey> = shards.iter().map(|(key, _)| *key).collect();
        let digest = |hours: &Range<u32>| {
            let at = |hour| keys.partition_point(|key| key.hour < hour);
            let cutoff = (first >= hours.start).then_some(cutoff);
            FxBuildHasher.hash_one((&shards[at(hours.start)..at(hours.end)], cutoff))
        };
        let hours = keys.iter().map(|key| key.hour).filter(|hour| *hour >= first);
        let midnights: BTreeSet<u32> = hours.map(|hour| hour - hour % HOURS_PER_DAY).collect();

        let mut replaced: BTreeMap<_, _> =
            days.extract_if(.., |at, _| !midnights.contains(at)).collect();
        self.digests.retain(|midnight, _| midnights.contains(midnight));
        let mut judge = Judge::new(graph, limits, cutoff, &keys)?;
        for midnight in midnights {
            if let Some(day) = days.get(&midnight)
                && self.digests.get(&midnight) == Some(&digest(&day.hours))
            {
                let mut is_intact = true;
                for (node, _) in day.nodes.iter().filter(|_| has_lost) {
                    is_intact = is_intact && graph.contains(*node)?;
                }
                if is_intact {
                    continue;
                }
            }
            check()?;
            judge.release_before(midnight.saturating_sub(HOURS_PER_DAY));
            let day = Day::read(graph, &mut judge, midnight, self.basis.reach_hours)?;
            self.digests.insert(midnight, digest(&day.hours));
            replaced.insert(midnight, days.insert(midnight, Arc::new(day)).unwrap_or_default());
        }
        Ok(replaced)
    }

    fn update_texts(
        &mut self,
        snapshot: Snapshot,
        slots: &BTreeSet<Slot>,
        copies: &[Arc<DocumentCopy>],
    ) -> Result<ShareGraph> {
        let mut texts = Arc::unwrap_or_clone(std::mem::take(&mut self.texts));
        let graph = self.over(snapshot);
        let Contents { catalog, entities, documents, names, .. } = &*graph.contents;
        for index in catalog.indexes().iter().filter(|index| index.kind == IndexKind::FullText) {
            let of_entities = slots.iter().map(|slot| {
                let belongs = entities.get(*slot).is_some_and(|entity| {
                    index.labels.contains(&names.labels[entity.label as usize])
                        && entities.whole_screen(entity).is_none()
                });
                (entity_node(*slot), belongs)
            });
            let of_copies = copies.iter().flat_map(|copy| {
                let is_shown = documents.copies.contains_key(&copy.first);
                let covered = copy.labelled().filter(|(_, label)| index.labels.contains(label));
                covered.map(move |(node, _)| (node, is_shown))
            });
            let own = texts.entry(index.name.clone()).or_default();
            own.update(&graph, index, of_entities.chain(of_copies))?;
        }
        self.texts = Arc::new(texts);
        Ok(self.over(graph.snapshot))
    }
}
