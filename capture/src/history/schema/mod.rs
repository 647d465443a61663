//! Defines how a history is laid out in the store. `docs/schema.md` describes the result.
//!
//! This file defines the labels, edge types and counters, and `indexes` lists the indexes. Data
//! that is not part of the graph is kept in side tables: `side_table` reads and writes them, and `rows` defines their
//! frozen row types. `ownership` records which nodes are the user's, and `learned` holds the
//! boilerplate and the screens that have been recognised. `estimates` lists the frames whose
//! durations are estimates, and the times that were forgotten.
//!
//! May use: `error`, `version`.

pub(super) mod estimates;
pub(super) mod indexes;
pub(super) mod learned;
pub(super) mod ownership;
pub(super) mod rows;
pub(super) mod side_table;

use chronicle_engine::{Graph, Name, Snapshot, Temporal, Value, WriteTx};

use super::version::VERSION;
use super::{Error, Result};
use crate::extract::{Detail, Label};
use rows::v1;
use side_table::SideTable;

const DEFAULT_HALF_LIFE_HOURS: f64 = 72.0;

/// The version is stored apart from [`Meta`], so that it stays readable however a later version
/// changes that row.
const VERSIONS: SideTable<u32> = SideTable::new("version");
const META: SideTable<v1::Meta> = SideTable::new("meta");
pub const EPOCHS: SideTable<u64> = SideTable::new("epoch");

/// The type of a derived edge that carries totals, such as `secs` and `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Link {
    HasWindow,
    Visited,
    OnSite,
    Shows,
    Searched,
    About,
    CoOccurs,
    SwitchedTo,
    Then,
    SpokeIn,
    Discussed,
    Copied,
    Typed,
    HasScreen,
    Next,
    Holds,
    Includes,
}

impl Link {
    pub const ALL: [Link; LINKS.len()] = {
        use Link::*;
        [
            HasWindow, Visited, OnSite, Shows, Searched, About, CoOccurs, SwitchedTo, Then,
            SpokeIn, Discussed, Copied, Typed, HasScreen, Next, Holds, Includes,
        ]
    };
}

const LINKS: [&str; 17] = [
    "has_window",
    "visited",
    "on_site",
    "shows",
    "searched",
    "about",
    "co_occurs",
    "switched_to",
    "then",
    "spoke_in",
    "discussed",
    "copied",
    "typed",
    "has_screen",
    "next",
    "holds",
    "includes",
];

/// The label of a piece of evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Frame,
    Event,
    Utterance,
    Memory,
}

const EVIDENCE: [&str; 4] = ["frame", "event", "utterance", "memory"];

macro_rules! names {
    ($($name:ident)*) => {
        /// The store's interned ids for every label, edge type and property key of the schema.
        #[derive(Clone, Copy)]
        pub struct Names {
            pub labels: [Name; Label::ALL.len()],
            pub evidence: [Name; EVIDENCE.len()],
            pub links: [Name; LINKS.len()],
            pub details: [Name; Detail::ALL.len()],
            $(pub $name: Name,)*
        }

        impl Names {
            fn with(mut name: impl FnMut(&str) -> Name) -> Names {
                Names {
                    labels: Label::ALL.map(|label| name(label.as_str())),
                    evidence: EVIDENCE.map(&mut name),
                    links: LINKS.map(&mut name),
                    details: Detail::ALL.map(|detail| name(detail.as_str())),
                    $($name: name(stringify!($name)),)*
                }
            }
        }
    };
}

names! {
    session seen_in captured
    id name secs count first last heat frames aliases score touched frame
    ts app title subject kind url text content screen image source speaker meeting
    number label start end until interval
    document passage action has_passage shown_in done_in
    position pinned replaced utterance before output outcome job directory
}

impl Names {
    /// Looks up the names in a store. It fails unless [`install`] has prepared the store.
    pub fn of(graph: &dyn Graph) -> Result<Names> {
        let mut complete = true;
        let names = Names::with(|text| {
            let name = graph.catalog().find(text);
            complete &= name.is_some();
            name.unwrap_or(Name(0))
        });
        if complete { Ok(names) } else { Err(Error::Refused("this store holds no history".into())) }
    }

    pub fn is_derived_label(&self, label: Name) -> bool {
        self.labels.contains(&label) || self.evidence.contains(&label) || label == self.session
    }

    /// Whether `label` is that of documents, passages or actions. Version 1 did not reserve these
    /// three labels, so users may still give them to any node.
    pub fn is_text_label(&self, label: Name) -> bool {
        [self.document, self.passage, self.action].contains(&label)
    }

    pub fn is_derived_edge(&self, kind: Name) -> bool {
        self.links.contains(&kind) || kind == self.seen_in || kind == self.captured
    }

    /// Whether `kind` is one of the edge types that link a document to its passages, evidence and
    /// actions.
    pub fn is_text_edge(&self, kind: Name) -> bool {
        [self.has_passage, self.shown_in, self.done_in].contains(&kind)
    }

    /// Returns the property keys that Chronicle writes on documents, passages and actions.
    pub fn text_keys(&self) -> Vec<Name> {
        let mut keys = self.recorded_keys().to_vec();
        keys.extend([self.first, self.last, self.frames, self.frame, self.document, self.position]);
        keys.extend([self.pinned, self.replaced, self.utterance, self.before, self.output]);
        keys.extend([self.outcome, self.job, self.directory]);
        keys
    }

    /// Returns the property keys that the fold writes on an entity with this label. Any other
    /// property belongs to the user.
    pub fn entity_keys(&self, label: Label) -> Vec<Name> {
        let mut keys = vec![
            self.id,
            self.name,
            self.secs,
            self.count,
            self.first,
            self.last,
            self.heat,
            self.frames,
            self.aliases,
        ];
        keys.extend(label.details().iter().map(|detail| self.details[*detail as usize]));
        match label {
            Label::Topic => keys.push(self.score),
            Label::Screen => keys.extend([self.text, self.frame]),
            _ if label.has_touched_property() => keys.push(self.touched),
            _ => {}
        }
        keys
    }

    /// Returns the property keys that Chronicle writes on evidence and sessions.
    pub fn recorded_keys(&self) -> [Name; 24] {
        [
            self.id,
            self.name,
            self.secs,
            self.count,
            self.session,
            self.ts,
            self.app,
            self.title,
            self.subject,
            self.kind,
            self.url,
            self.text,
            self.content,
            self.screen,
            self.image,
            self.source,
            self.speaker,
            self.meeting,
            self.number,
            self.label,
            self.start,
            self.end,
            self.until,
            self.interval,
        ]
    }
}

/// The settings and counters of a history, which are stored as a single row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    /// The half-life with which every stored `heat` was computed, or `None` if decay is off.
    pub half_life_hours: Option<f64>,
    /// The last id that was assigned to each kind of [`Evidence`]. Ids are never reused.
    pub last_evidence: [u64; EVIDENCE.len()],
    pub last_session: u64,
    pub last_edit: u64,
    pub running_sessions: Vec<u64>,
    /// The duration of the longest piece of evidence. Evidence that overlaps a time range can begin
    /// this long before it, so a reader of the range must look that far back for shards.
    pub longest_millis: i64,
}

impl Meta {
    pub fn load(graph: &Snapshot) -> Result<Meta> {
        version(graph)?;
        Ok(META.get(graph, [])?.map(Meta::from).unwrap_or_default())
    }

    pub fn save(&self, tx: &mut WriteTx) -> Result<()> {
        META.put(tx, [], &self.clone().into())
    }
}

/// Returns the version of the store's schema, if it has one. It fails if the version is later than
/// [`VERSION`].
pub fn version(graph: &Snapshot) -> Result<Option<u32>> {
    match VERSIONS.get(graph, [])? {
        Some(version) if version > VERSION => Err(Error::NewerSchema(version)),
        version => Ok(version),
    }
}

/// Whether a store is that of a history, and not a plain database.
pub fn is_history(graph: &Snapshot) -> Result<bool> {
    Ok(VERSIONS.get(graph, [])?.is_some())
}

/// Returns the counter that every `forget` advances.
pub fn epoch(graph: &Snapshot) -> Result<u64> {
    Ok(EPOCHS.get(graph, [])?.unwrap_or(0))
}

pub fn set_version(tx: &mut WriteTx, version: u32) -> Result<()> {
    VERSIONS.put(tx, [], &version)
}

/// Creates all names of the schema, and the indexes of version 1.
pub fn install(tx: &mut WriteTx) -> Result<()> {
    Names::with(|text| tx.name(text));
    indexes::of_version_1().iter().try_for_each(|index| index.create(tx))?;
    Meta { half_life_hours: Some(DEFAULT_HALF_LIFE_HOURS), ..Meta::default() }.save(tx)
}

/// Creates the names and indexes of version 2.
pub fn add_documents(tx: &mut WriteTx) -> Result<()> {
    Names::with(|text| tx.name(text));
    indexes::of_version_2().iter().try_for_each(|index| index.create(tx))
}

pub fn datetime(millis: i64) -> Value {
    Temporal::from_epoch_millis(millis).into()
}

pub fn seconds(millis: i64) -> Value {
    Value::Float(millis as f64 / 1000.0)
}

pub fn to_millis(seconds: f64) -> i64 {
    (seconds * 1000.0).round() as i64
}

pub fn integer(id: u64) -> Value {
    Value::Int(id as i64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::History;
    use crate::home::Home;

    #[test]
    fn a_history_from_a_later_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let history = History::open(&home).unwrap();
        history.store().write(|tx| VERSIONS.put(tx, [], &(VERSION + 1))).unwrap();
        assert!(matches!(history.build(false, None), Err(Error::NewerSchema(3))));
        assert!(History::open(&home).err().unwrap().to_string().contains("upgrade Chronicle"));
    }
}
