//! Keeps what is learned while frames arrive: each app's and site's chrome, each place's screens.
//!
//! Learning depends on the order of arrival, so its verdicts are stored with the frame, as `content`
//! and `screen`. All that is derived from there on is a function of stored evidence.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::extract::chrome::{self, Line, Memo, Model};
use crate::extract::screens::{self, Placement, Screens};
use crate::extract::text::hash;
use crate::extract::{Label, Rules, Scene};
use crate::history::Result;
use crate::history::fold::shard::ShardKey;
use crate::history::schema::rows::v1;
use crate::history::schema::table::Table;

/// Rows are found by the hash of an id, so that these tables hold no text at all.
const CHROME: Table<v1::Chrome> = Table::new("chrome");
const SCREENS: Table<Vec<v1::Known>> = Table::new("screens");

/// Stands where an app's id would, for the taskbar or dock that every app's frames show.
pub const DESKTOP: &str = "desktop";

const MAX_PROVISIONAL: usize = 200;

/// A frame: its shard and its node.
pub type FrameKey = (ShardKey, u64);

#[derive(Default)]
pub struct Chrome {
    pub model: Model,
    /// The latest frames that were cleaned while the model was young.
    pub provisional: Vec<FrameKey>,
}

/// Rows read in this transaction, and whether each has changed.
type Cache<T> = FxHashMap<String, (T, bool)>;

#[derive(Default)]
pub struct Learning {
    chrome: Cache<Chrome>,
    screens: Cache<Screens>,
    hashes: screens::Memo,
    /// Earlier frames of which more is known now.
    pub outdated: BTreeSet<FrameKey>,
}

fn key(id: &str) -> [u8; 8] {
    hash(&[id]).to_be_bytes()
}

fn row<'c, T: Default + From<R>, R: Serialize + DeserializeOwned>(
    cache: &'c mut Cache<T>,
    table: &Table<R>,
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

/// The models that a frame bears on, each with what tells one of its samples from another.
fn contexts(scene: &Scene) -> impl Iterator<Item = (&str, Option<&str>)> {
    let place = (!scene.shared_title).then_some(&*scene.place.id);
    let site = scene.site.as_ref().map(|site| &*site.id);
    [(DESKTOP, Some(&*scene.app.id)), (&*scene.app.id, site.or(place))]
        .into_iter()
        .chain(site.map(|site| (site, place)))
}

impl Learning {
    pub fn observe(
        &mut self,
        graph: &Snapshot,
        scene: &Scene,
        millis: i64,
        lines: &[Line],
    ) -> Result<()> {
        for (id, sample) in contexts(scene) {
            let (chrome, changed) = row(&mut self.chrome, &CHROME, graph, id)?;
            if chrome.model.learn(sample, millis, lines) {
                *changed = true;
                self.outdated.extend(&chrome.provisional);
                if !chrome.model.is_young() {
                    chrome.provisional.clear();
                }
            }
        }
        Ok(())
    }

    /// Reads the models for a scene that has not been observed in this transaction.
    pub fn recall(&mut self, graph: &Snapshot, scene: &Scene) -> Result<()> {
        contexts(scene).try_for_each(|(id, _)| row(&mut self.chrome, &CHROME, graph, id).map(drop))
    }

    /// A frame's text without chrome, once its scene has been observed or recalled.
    pub fn strip(&self, rules: &Rules, scene: &Scene, text: &str, lines: &[Line]) -> String {
        self.strip_with(rules, scene, text, lines, &mut Memo::default())
    }

    /// As [`Learning::strip`], for one of many frames.
    pub fn strip_with<'t>(
        &self,
        rules: &Rules,
        scene: &Scene,
        text: &'t str,
        lines: &[Line],
        memo: &mut Memo<'t>,
    ) -> String {
        let models: Vec<&Model> = contexts(scene)
            .filter_map(|(id, _)| self.chrome.get(id))
            .map(|(chrome, _)| &chrome.model)
            .collect();
        chrome::strip(rules, text, lines, &models, scene.kind, memo)
    }

    /// Notes a frame that was just stripped, to be stripped again if a young model learns more.
    pub fn stripped(&mut self, scene: &Scene, frame: FrameKey) {
        for (id, _) in contexts(scene) {
            if let Some((chrome, changed)) =
                self.chrome.get_mut(id).filter(|(chrome, _)| chrome.model.is_young())
            {
                chrome
                    .provisional
                    .drain(..(chrome.provisional.len() + 1).saturating_sub(MAX_PROVISIONAL));
                chrome.provisional.push(frame);
                *changed = true;
            }
        }
    }

    /// The screen of a frame. A new screen takes the number of its first frame.
    pub fn place(
        &mut self,
        graph: &Snapshot,
        scene: &Scene,
        content: &str,
        frame: u64,
    ) -> Result<Placement> {
        let (screens, changed) = row(&mut self.screens, &SCREENS, graph, &scene.place.id)?;
        *changed = true;
        Ok(screens.place(content, frame, &mut self.hashes))
    }

    pub fn save(self, tx: &mut WriteTx) -> Result<()> {
        self.chrome
            .into_iter()
            .filter(|(_, row)| row.1)
            .try_for_each(|(id, row)| CHROME.put(tx, key(&id), &row.0.into()))?;
        self.screens
            .into_iter()
            .filter(|(_, row)| row.1)
            .try_for_each(|(id, row)| SCREENS.put(tx, key(&id), &row.0.into()))
    }
}

/// Drops what was learned of an app, a site, a place or the desktop.
pub fn forget(tx: &mut WriteTx, id: &str) -> Result<()> {
    match Label::of(id) {
        Some((Label::App | Label::Site, _)) => CHROME.remove(tx, key(id)),
        Some((Label::Window | Label::Page, _)) => SCREENS.remove(tx, key(id)),
        None if id == DESKTOP => CHROME.remove(tx, key(id)),
        _ => Ok(()),
    }
}
