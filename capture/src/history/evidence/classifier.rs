//! Stores what is learned as frames arrive: the boilerplate of each app and site, and the screens
//! of each window or page.
//!
//! Learning depends on the order in which frames arrive, so its results are stored with each frame,
//! in the properties `content` and `screen`. Everything that is derived later is then a function of
//! the stored evidence alone.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::extract::boilerplate::{self, Detector, Example, Line, LineCache};
use crate::extract::screens::{self, ScreenMatch, Screens};
use crate::extract::{Location, Rules};
use crate::history::Result;
use crate::history::fold::shard::ShardKey;
use crate::history::schema::learned::{BOILERPLATE, DESKTOP, SCREENS, key};
use crate::history::schema::rows::{pairs, v1};
use crate::history::schema::side_table::SideTable;

const MAX_PROVISIONAL: usize = 200;

/// Identifies a frame by its shard and its node.
pub type FrameKey = (ShardKey, u64);

#[derive(Default)]
pub struct Boilerplate {
    pub detector: Detector,
    /// The latest frames that were stripped while the detector had too few examples to be trusted.
    pub provisional: Vec<FrameKey>,
}

impl From<v1::Boilerplate> for Boilerplate {
    fn from(v1::Boilerplate { samples, counts, provisional }: v1::Boilerplate) -> Self {
        let example = |v1::Sample { key, millis, lines }| Example {
            key,
            millis,
            lines: lines.into_iter().map(Line).collect(),
        };
        let detector = Detector {
            examples: samples.into_iter().map(example).collect(),
            counts: counts.into_iter().map(|(line, count)| (Line(line), count)).collect(),
        };
        Self { detector, provisional: pairs(provisional) }
    }
}

impl From<Boilerplate> for v1::Boilerplate {
    fn from(Boilerplate { detector, provisional }: Boilerplate) -> Self {
        let sample = |Example { key, millis, lines }| v1::Sample {
            key,
            millis,
            lines: lines.into_iter().map(|line| line.0).collect(),
        };
        Self {
            samples: detector.examples.into_iter().map(sample).collect(),
            counts: detector.counts.into_iter().map(|(line, count)| (line.0, count)).collect(),
            provisional: pairs(provisional),
        }
    }
}

/// Holds the rows that this transaction has read, each with a flag that says whether it has
/// changed.
type Cache<T> = FxHashMap<String, (T, bool)>;

#[derive(Default)]
pub struct Classifier {
    boilerplate: Cache<Boilerplate>,
    screens: Cache<Screens>,
    hashes: screens::HashCache,
    /// The earlier frames that must be stripped again, because their detector has learned more.
    pub outdated: BTreeSet<FrameKey>,
}

fn row<'c, T: Default + From<R>, R: Serialize + DeserializeOwned>(
    cache: &'c mut Cache<T>,
    table: &SideTable<R>,
    graph: &Snapshot,
    id: &str,
) -> Result<&'c mut (T, bool)> {
    Ok(match cache.entry(id.to_owned()) {
        Entry::Occupied(slot) => slot.into_mut(),
        Entry::Vacant(slot) => {
            slot.insert((table.get(graph, key(id))?.map(T::from).unwrap_or_default(), false))
        }
    })
}

/// Returns the ids of the boilerplate detectors that apply to a frame: those of the desktop, the
/// app and the site. Each comes with the key by which that detector tells its examples apart.
fn contexts(location: &Location) -> impl Iterator<Item = (&str, Option<&str>)> {
    let window_or_page = (!location.shared_title).then_some(&*location.window_or_page.id);
    let site = location.site.as_ref().map(|site| &*site.id);
    [(DESKTOP, Some(&*location.app.id)), (&*location.app.id, site.or(window_or_page))]
        .into_iter()
        .chain(site.map(|site| (site, window_or_page)))
}

impl Classifier {
    pub fn observe(
        &mut self,
        graph: &Snapshot,
        location: &Location,
        millis: i64,
        lines: &[Line],
    ) -> Result<()> {
        for (id, example) in contexts(location) {
            let (boilerplate, changed) = row(&mut self.boilerplate, &BOILERPLATE, graph, id)?;
            if boilerplate.detector.learn(example, millis, lines) {
                *changed = true;
                self.outdated.extend(&boilerplate.provisional);
                if !boilerplate.detector.has_few_examples() {
                    boilerplate.provisional.clear();
                }
            }
        }
        Ok(())
    }

    /// Loads the detectors for a location that has not been observed in this transaction.
    pub fn load_detectors(&mut self, graph: &Snapshot, location: &Location) -> Result<()> {
        contexts(location)
            .try_for_each(|(id, _)| row(&mut self.boilerplate, &BOILERPLATE, graph, id).map(drop))
    }

    /// Returns a frame's text without boilerplate. The location must already have been passed to
    /// [`Classifier::observe`] or [`Classifier::load_detectors`].
    pub fn strip(&self, rules: &Rules, location: &Location, text: &str, lines: &[Line]) -> String {
        self.strip_with(rules, location, text, lines, &mut LineCache::default())
    }

    /// Works like [`Classifier::strip`], with a cache that many frames can share.
    pub fn strip_with<'t>(
        &self,
        rules: &Rules,
        location: &Location,
        text: &'t str,
        lines: &[Line],
        cache: &mut LineCache<'t>,
    ) -> String {
        let detectors: Vec<&Detector> = contexts(location)
            .filter_map(|(id, _)| self.boilerplate.get(id))
            .map(|(boilerplate, _)| &boilerplate.detector)
            .collect();
        boilerplate::strip(rules, text, lines, &detectors, location.kind, cache)
    }

    /// Records that a frame was just stripped. If one of its detectors still has few examples, the
    /// frame is stripped again when that detector learns more.
    pub fn add_provisional(&mut self, location: &Location, frame: FrameKey) {
        for (id, _) in contexts(location) {
            if let Some((boilerplate, changed)) = self
                .boilerplate
                .get_mut(id)
                .filter(|(boilerplate, _)| boilerplate.detector.has_few_examples())
            {
                boilerplate
                    .provisional
                    .drain(..(boilerplate.provisional.len() + 1).saturating_sub(MAX_PROVISIONAL));
                boilerplate.provisional.push(frame);
                *changed = true;
            }
        }
    }

    /// Assigns a frame to a screen. A new screen takes the number of its first frame.
    pub fn assign_screen(
        &mut self,
        graph: &Snapshot,
        location: &Location,
        content: &str,
        frame: u64,
    ) -> Result<ScreenMatch> {
        let (screens, changed) =
            row(&mut self.screens, &SCREENS, graph, &location.window_or_page.id)?;
        *changed = true;
        Ok(screens.assign_screen(content, frame, &mut self.hashes))
    }

    pub fn save(self, tx: &mut WriteTx) -> Result<()> {
        self.boilerplate
            .into_iter()
            .filter(|(_, row)| row.1)
            .try_for_each(|(id, row)| BOILERPLATE.put(tx, key(&id), &row.0.into()))?;
        self.screens
            .into_iter()
            .filter(|(_, row)| row.1)
            .try_for_each(|(id, row)| SCREENS.put(tx, key(&id), &row.0.into()))
    }
}
