//! Applies the privacy rules to stored evidence. What they exclude is forgotten. What holds a secret
//! is masked in place, and everything that was derived from it is derived again.

use std::collections::BTreeSet;
use std::sync::Arc;

use chronicle_engine::{Graph, NodeId, Snapshot, Value, WriteTx};
use rustc_hash::FxHashSet;

use super::forget::{Images, SHARDS_PER_FOLD, erasing, images, remove};
use super::forgotten_times::ForgottenTimes;
use super::selection::{Forgotten, Matches, find_annotations};
use crate::extract::{self, Entity, Label};
use crate::history::edits::{patches, replies};
use crate::history::evidence::classifier::Classifier;
use crate::history::evidence::stored;
use crate::history::fold::aggregate::Id;
use crate::history::fold::log::{Op, edits};
use crate::history::fold::resolver::Resolver;
use crate::history::fold::shard::{self, Facts, ShardEntry, ShardKey};
use crate::history::fold::{self, Fold, sessions};
use crate::history::schema::{Names, learned};
use crate::history::{History, Pattern, Result, documents};
use crate::privacy::{Review, Rules, Survey};
use crate::record::Record;

/// Summarises what applying the rules does to a history.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Redaction {
    /// The evidence that is deleted, because its window is excluded.
    pub excluded: Forgotten,
    /// The evidence and the annotations that have a secret masked.
    pub masked: Forgotten,
}

#[derive(Default)]
struct Plan {
    excluded: Matches,
    masked: Matches,
    /// The texts of a model's patches that hold a secret.
    patches: Vec<Pattern>,
}

impl History {
    /// Reads all evidence, to learn which secrets it holds and when excluded windows were in front.
    #[doc(hidden)]
    pub fn review(&self, rules: &Rules) -> Result<Review> {
        let (graph, mut survey) = (self.store.snapshot()?, Survey::new(rules));
        let names = Names::of(&graph)?;
        for key in shard::keys(&graph, 0..=u32::MAX)? {
            for entry in shard::load(&graph, key)? {
                survey.add(stored::record(&graph, &names, &entry)?);
            }
        }
        sessions::all(&graph)?.iter().flat_map(|it| &it.label).for_each(|it| survey.add_text(it));
        Ok(survey.finish()?)
    }

    /// Returns what applying a review would change, without changing it. It reads all evidence.
    #[doc(hidden)]
    pub fn preview_redaction(&self, review: &Review) -> Result<Redaction> {
        Ok(Plan::find(&self.store.snapshot()?, review)?.summary())
    }

    /// Applies a review and rewrites the store, in one atomic step. As in [`History::forget`],
    /// `delete` first receives the screenshots that must be deleted.
    pub(crate) fn redact(
        &self,
        review: &Review,
        delete: impl FnOnce(&Images) -> Result<()>,
    ) -> Result<Redaction> {
        self.transact_and_erase(|tx| {
            let plan = Plan::find(tx, review)?;
            let deleted = &plan.excluded.images | &plan.masked.images;
            delete(&deleted)?;
            // Several frames may share one screenshot.
            let image = Names::of(&**tx)?.image;
            for (frame, _) in images(tx)?.into_iter().filter(|(_, path)| deleted.contains(path)) {
                tx.set_properties(frame.into(), &[(image, Value::Null)])?;
            }
            // An import masks each record by itself, and could bring back a secret that has its
            // label elsewhere.
            ForgottenTimes::of_estimates(tx, &plan.masked)?.save(tx)?;
            mask_annotations(tx, review, &plan.masked)?;
            mask_evidence(tx, self.rules(), review, &plan.masked)?;

            let gone = nodes(&plan.excluded);
            let changed = &gone | &nodes(&plan.masked);
            let held = changed.iter().filter_map(|node| documents::of(tx, *node).transpose());
            let held = held.collect::<Result<_>>()?;
            documents::read_again(tx, self.rules(), held, &gone)?;
            remove(tx, &plan.excluded)?;
            patches::forget(tx, &changed, &[], None)?;
            for text in &plan.patches {
                patches::forget(tx, &BTreeSet::new(), &[], Some(text))?;
            }
            replies::end_epoch(tx)?;
            // A history of an earlier release lacks properties that the entities which were folded
            // again have gained, so the others are folded again too.
            let mut fold = Fold::new(tx)?;
            fold.stale.extend(Resolver::all_ids(fold.tx)?);
            fold.finish()?;
            Ok(plan.summary())
        })
    }
}

fn nodes(found: &Matches) -> BTreeSet<NodeId> {
    found.evidence.iter().flat_map(|(_, nodes)| nodes).copied().map(NodeId).collect()
}

impl Plan {
    fn find(graph: &Snapshot, review: &Review) -> Result<Plan> {
        let (names, mut plan) = (Names::of(graph)?, Plan::default());
        for key in shard::keys(graph, 0..=u32::MAX)? {
            for entry in shard::load(graph, key)? {
                let record = stored::record(graph, &names, &entry)?;
                let has_expired = !graph.contains(NodeId(entry.node))?;
                let has_secret_fact = || extracted(&entry.facts).any(|it| is_secret(review, it));
                let found = match review.record(record.clone()) {
                    None => &mut plan.excluded,
                    Some(new) if new != record || (has_expired && has_secret_fact()) => {
                        &mut plan.masked
                    }
                    Some(_) => continue,
                };
                if let Record::Frame(frame) = &record {
                    found.images.extend(frame.screenshot.as_deref().map(Arc::from));
                }
                found.summary.count(&entry);
                match found.evidence.last_mut().filter(|(last, _)| *last == key) {
                    Some((_, nodes)) => _ = nodes.insert(entry.node),
                    None => found.evidence.push((key, FxHashSet::from_iter([entry.node]))),
                }
            }
        }
        let masked = &mut plan.masked;
        find_annotations(graph, &names, &|value| mask_value(review, value).is_some(), masked)?;
        for edit in edits(graph)? {
            if matches!(&edit.op, Op::Rename { name, .. } if review.mask(name).is_some()) {
                masked.edits.insert(edit.id);
            }
        }
        for session in sessions::all(graph)? {
            masked.labels.extend(session.label.and_then(|it| review.mask(&it)).map(|_| session.id));
        }
        for (_, mut row) in fold::patches::Row::all(graph)? {
            // An id may look like a key. If it holds one, it goes together with its entity.
            let texts = row.patch.texts().into_iter().filter(|text| Label::of(text).is_none());
            let texts = texts.filter(|text| review.mask(text).is_some());
            plan.patches.extend(texts.filter_map(|text| Pattern::new(text)).next());
        }
        Ok(plan)
    }

    fn summary(self) -> Redaction {
        let summary = |found: Matches, patches: usize| {
            let annotations = found.labels.len() + found.edits.len() + found.properties.len();
            Forgotten {
                screenshots: found.images.len(),
                annotations: annotations + patches,
                ..found.summary
            }
        };
        Redaction {
            excluded: summary(self.excluded, 0),
            masked: summary(self.masked, self.patches.len()),
        }
    }
}

/// Returns the entities that came from the text of a piece of evidence.
fn extracted(facts: &Facts) -> impl Iterator<Item = &Arc<Entity>> {
    let topics = facts.frame.iter().flat_map(|frame| &frame.topics).map(|(topic, _)| topic);
    facts.entities.iter().chain(topics)
}

fn is_secret(review: &Review, entity: &Entity) -> bool {
    let mut texts = entity.details.iter().map(|(_, text)| text).chain([&entity.name]);
    texts.any(|text| review.mask(text).is_some())
}

/// Returns a property's value with its secrets masked, or `None` if it has none.
fn mask_value(review: &Review, value: &Value) -> Option<Value> {
    let or_same = |value: &Value| mask_value(review, value).unwrap_or_else(|| value.clone());
    let masked = match value {
        Value::Str(text) => return review.mask_known(text).map(Value::from),
        Value::List(items) => items.iter().map(or_same).collect(),
        Value::Map(map) => Value::map(map.iter().map(|(key, value)| {
            (review.mask_known(key).unwrap_or_else(|| key.to_string()), or_same(value))
        })),
        _ => return None,
    };
    // The texts are compared, because a list that holds NaN never equals itself.
    (format!("{masked:?}") != format!("{value:?}")).then_some(masked)
}

fn mask_annotations(tx: &mut WriteTx, review: &Review, found: &Matches) -> Result<()> {
    for (of, key) in &found.properties {
        if let Some(value) = mask_value(review, &tx.property(*of, *key)?) {
            tx.set_properties(*of, &[(*key, value)])?;
        }
    }
    let mut fold = erasing(tx)?;
    for id in &found.labels {
        let mut row = sessions::Row::load(fold.tx, *id)?;
        row.session.label = row.session.label.and_then(|label| review.mask(&label));
        row.save(fold.tx, &fold.names)?;
    }
    fold.remove_edits(|edit| found.edits.contains(&edit.id))?;
    fold.stale.extend(found.entities.iter().cloned());
    fold.finish().map(drop)
}

fn mask_evidence(
    tx: &mut WriteTx,
    rules: &extract::Rules,
    review: &Review,
    found: &Matches,
) -> Result<()> {
    let (mut classifier, mut learned_ids) = (Classifier::default(), BTreeSet::<Id>::new());
    for shards in found.evidence.chunks(SHARDS_PER_FOLD) {
        let mut fold = erasing(tx)?;
        for (key, nodes) in shards {
            for old in fold.mask_shard(rules, review, &mut classifier, *key, nodes)? {
                let Some(frame) = old.frame else { continue };
                let places = old.app.into_iter().chain(frame.site).chain([frame.window_or_page]);
                learned_ids.extend(places.map(|it| it.id.clone()).chain([learned::DESKTOP.into()]));
            }
        }
        fold.finish()?;
    }
    // What was learned holds hashes of lines, with which someone could confirm a guess at a secret.
    learned_ids.iter().try_for_each(|id| learned::forget(tx, id))
}

impl Fold<'_> {
    /// Masks some of a shard's evidence, and returns the facts that it had.
    fn mask_shard(
        &mut self,
        rules: &extract::Rules,
        review: &Review,
        classifier: &mut Classifier,
        key: ShardKey,
        nodes: &FxHashSet<u64>,
    ) -> Result<Vec<Facts>> {
        let (mut entries, mut old_facts) = (std::mem::take(self.shard(key)?), Vec::new());
        let before = entities(&entries);
        for entry in entries.iter_mut().filter(|entry| nodes.contains(&entry.node)) {
            let old = stored::record(self.tx, &self.names, entry)?;
            let Some(new) = review.record(old.clone()) else { continue };
            old_facts.push(entry.facts.clone());
            // A screen holds a copy of the text of its best frames.
            self.stale.extend(entry.facts.frame.iter().map(|frame| frame.screen.id.clone()));
            if self.tx.contains(NodeId(entry.node))? {
                entry.fingerprint = self.replace_record(rules, classifier, entry, &new)?;
            } else {
                let is_secret = |entity: &Entity| is_secret(review, entity);
                entry.facts = stored::remaining_facts(rules, &entry.facts, (&old, &new), is_secret);
            }
        }
        *self.shard(key)? = entries;
        self.reread(rules, key, |node| nodes.contains(&node), None)?;
        // An entity may keep its id and its totals, but lose a name or a URL.
        for entity in before.difference(&entities(self.shard(key)?)) {
            self.stale.extend(self.resolver.resolve(self.tx, &entity.id)?);
        }
        Ok(old_facts)
    }
}

fn entities(entries: &[ShardEntry]) -> FxHashSet<Arc<Entity>> {
    let mut all = FxHashSet::default();
    entries.iter().for_each(|entry| _ = entry.map(|entity| all.insert(entity.clone())));
    all
}
