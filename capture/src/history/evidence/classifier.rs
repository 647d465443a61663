//! Keeps what is learned while frames arrive: each app's and site's boilerplate, each place's screens.
//!
//! Learning depends on the order of arrival, so its verdicts are stored with the frame, as `content`
//! and `screen`. All that is derived from there on is a function of stored evidence.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use chronicle_engine::{Snapshot, WriteTx};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::extract::boilerplate::{self, Line, Memo, Model};
use crate::extract::screens::{self, Placement, Screens};
use crate::extract::text::hash;
use crate::extract::{Label, Location, Rules};
use crate::history::Result;
use crate::history::fold::shard::ShardKey;
use crate::history::schema::rows::v1;
use crate::history::schema::table::Table;

/// Rows are found by the hash of an id, so that these tables hold no text at all.
const BOILERPLATE: Table<v1::Boilerplate> = Table::new("chrome");
const SCREENS: Table<Vec<v1::Known>> = Table::new("screens");

/// Stands where an app's id would, for the taskbar or dock that every app's frames show.
pub const DESKTOP: &str = "desktop";

const MAX_PROVISIONAL: usize = 200;

/// A frame: its shard and its node.
pub type FrameKey = (ShardKey, u64);

#[derive(Default)]
pub struct Boilerplate {
    pub model: Model,
    /// The latest frames that were cleaned while the model was young.
    pub provisional: Vec<FrameKey>,
}

/// Rows read in this transaction, and whether each has changed.
type Cache<T> = FxHashMap<String, (T, bool)>;

#[derive(Default)]
pub struct Classifier {
    boilerplate: Cache<Boilerplate>,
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
fn contexts(location: &Location) -> impl Iterator<Item = (&str, Option<&str>)> {
    let place = (!location.shared_title).then_some(&*location.place.id);
    let site = location.site.as_ref().map(|site| &*site.id);
    [(DESKTOP, Some(&*location.app.id)), (&*location.app.id, site.or(place))]
        .into_iter()
        .chain(site.map(|site| (site, place)))
}

impl Classifier {
    pub fn observe(
        &mut self,
        graph: &Snapshot,
        location: &Location,
        millis: i64,
        lines: &[Line],
    ) -> Result<()> {
        for (id, sample) in contexts(location) {
            let (boilerplate, changed) = row(&mut self.boilerplate, &BOILERPLATE, graph, id)?;
            if boilerplate.model.learn(sample, millis, lines) {
                *changed = true;
                self.outdated.extend(&boilerplate.provisional);
                if !boilerplate.model.is_young() {
                    boilerplate.provisional.clear();
                }
            }
        }
        Ok(())
    }

    /// Reads the models for a location that has not been observed in this transaction.
    pub fn recall(&mut self, graph: &Snapshot, location: &Location) -> Result<()> {
        contexts(location)
            .try_for_each(|(id, _)| row(&mut self.boilerplate, &BOILERPLATE, graph, id).map(drop))
    }

    /// A frame's text without boilerplate, once its location has been observed or recalled.
    pub fn strip(&self, rules: &Rules, location: &Location, text: &str, lines: &[Line]) -> String {
        self.strip_with(rules, location, text, lines, &mut Memo::default())
    }

    /// As [`Classifier::strip`], for one of many frames.
    pub fn strip_with<'t>(
        &self,
        rules: &Rules,
        location: &Location,
        text: &'t str,
        lines: &[Line],
        memo: &mut Memo<'t>,
    ) -> String {
        let models: Vec<&Model> = contexts(location)
            .filter_map(|(id, _)| self.boilerplate.get(id))
            .map(|(boilerplate, _)| &boilerplate.model)
            .collect();
        boilerplate::strip(rules, text, lines, &models, location.kind, memo)
    }

    /// Notes a frame that was just stripped, to be stripped again if a young model learns more.
    pub fn stripped(&mut self, location: &Location, frame: FrameKey) {
        for (id, _) in contexts(location) {
            if let Some((boilerplate, changed)) =
                self.boilerplate.get_mut(id).filter(|(boilerplate, _)| boilerplate.model.is_young())
            {
                boilerplate
                    .provisional
                    .drain(..(boilerplate.provisional.len() + 1).saturating_sub(MAX_PROVISIONAL));
                boilerplate.provisional.push(frame);
                *changed = true;
            }
        }
    }

    /// The screen of a frame. A new screen takes the number of its first frame.
    pub fn place(
        &mut self,
        graph: &Snapshot,
        location: &Location,
        content: &str,
        frame: u64,
    ) -> Result<Placement> {
        let (screens, changed) = row(&mut self.screens, &SCREENS, graph, &location.place.id)?;
        *changed = true;
        Ok(screens.place(content, frame, &mut self.hashes))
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

/// Drops what was learned of an app, a site, a place or the desktop.
pub fn forget(tx: &mut WriteTx, id: &str) -> Result<()> {
    match Label::of(id) {
        Some((Label::App | Label::Site, _)) => BOILERPLATE.remove(tx, key(id)),
        Some((Label::Window | Label::Page, _)) => SCREENS.remove(tx, key(id)),
        None if id == DESKTOP => BOILERPLATE.remove(tx, key(id)),
        _ => Ok(()),
    }
}
