//! Defines how a history lies in the store. `docs/schema.md` describes the result.
//!
//! This file has the labels, edge types, indexes and counters. What is not part of the graph is kept
//! in side tables: `table` reads and writes them, and `rows` has their frozen types. `migrate` brings
//! the store of an earlier version up to this one.

pub(super) mod migrate;
pub(super) mod rows;
pub(super) mod table;

use chronicle_engine::{Graph, IndexKind, Name, Snapshot, Temporal, Value, WriteTx};

use super::{Error, Result};
use crate::extract::{Detail, Label};
use rows::v1;
use table::Table;

/// Goes up with any change to the side tables' rows or to the meaning of the graph, and
/// each rise has its entry in [`migrate`].
pub const VERSION: u32 = 2;

const DEFAULT_HALF_LIFE_HOURS: f64 = 72.0;

/// Apart from [`Meta`], so that it can be read whatever a later version makes of that.
const VERSIONS: Table<u32> = Table::new("version");
const META: Table<v1::Meta> = Table::new("meta");

/// The type of a derived edge that carries sums.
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
        /// The store's numbers for every label, edge type and property key of the schema.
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
    /// The names in a store that [`install`] has prepared.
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

    /// Whether it is the label of documents, passages or actions. Version 1 left these three to
    /// users, who may still give them to any node.
    pub fn is_text_label(&self, label: Name) -> bool {
        [self.document, self.passage, self.action].contains(&label)
    }

    pub fn is_derived_edge(&self, kind: Name) -> bool {
        self.links.contains(&kind) || kind == self.seen_in || kind == self.captured
    }

    /// Whether it is the type of an edge of a document.
    pub fn is_text_edge(&self, kind: Name) -> bool {
        [self.has_passage, self.shown_in, self.done_in].contains(&kind)
    }

    /// The properties that documents, passages and actions are written with.
    pub fn text_keys(&self) -> Vec<Name> {
        let mut keys = self.recorded_keys().to_vec();
        keys.extend([self.first, self.last, self.frames, self.frame, self.document, self.position]);
        keys.extend([self.pinned, self.replaced, self.utterance, self.before, self.output]);
        keys.extend([self.outcome, self.job, self.directory]);
        keys
    }

    /// The properties that the fold writes on an entity with this label. Any others are the user's.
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
            _ if label.is_touchable() => keys.push(self.touched),
            _ => {}
        }
        keys
    }

    /// The properties that evidence and sessions are written with.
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

/// The history's one row of settings and counters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    /// What every stored `heat` was computed with; none for no decay.
    pub half_life_hours: Option<f64>,
    /// The last id given to each kind of [`Evidence`]. No id is ever given twice.
    pub last_evidence: [u64; EVIDENCE.len()],
    pub last_session: u64,
    pub last_edit: u64,
    pub running_sessions: Vec<u64>,
    /// The longest piece of evidence, which is how far before a time range its shards may begin.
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

/// The version of the store's schema, if it has one. A later version than this is refused.
pub fn version(graph: &Snapshot) -> Result<Option<u32>> {
    match VERSIONS.get(graph, [])? {
        Some(version) if version > VERSION => Err(Error::NewerSchema(version)),
        version => Ok(version),
    }
}

pub fn set_version(tx: &mut WriteTx, version: u32) -> Result<()> {
    VERSIONS.put(tx, [], &version)
}

/// Makes the names, and the indexes of version 1.
pub fn install(tx: &mut WriteTx) -> Result<()> {
    let names = Names::with(|text| tx.name(text));
    let label = |label: Label| names.labels[label as usize];
    let all = names.labels.iter().chain(&names.evidence).chain([&names.session]);
    let timed = [Label::Screen, Label::Task, Label::Meeting].map(label);
    let ranges = all
        .map(|label| (*label, names.id))
        .chain(names.evidence.map(|label| (label, names.ts)))
        .chain(names.labels.map(|label| (label, names.heat)))
        .chain(timed.map(|label| (label, names.last)));
    for (label, key) in ranges {
        let name = format!("{}_{}", tx.catalog().text(label), tx.catalog().text(key));
        tx.create_index(&name, IndexKind::Range, &[label], &[key])?;
    }
    let named: Vec<_> =
        names.labels.into_iter().filter(|other| *other != label(Label::Screen)).collect();
    let texts: [(&str, &[Name], &[Name]); 4] = [
        ("evidence", &names.evidence, &[names.title, names.url, names.content, names.speaker]),
        ("notes", &names.evidence[Evidence::Utterance as usize..], &[names.text]),
        ("screens", &[label(Label::Screen)], &[names.name, names.url, names.text]),
        ("entities", &named, &[names.name]),
    ];
    for (name, labels, keys) in texts {
        tx.create_index(name, IndexKind::FullText, labels, keys)?;
    }
    Meta { half_life_hours: Some(DEFAULT_HALF_LIFE_HOURS), ..Meta::default() }.save(tx)
}

/// Makes the names and indexes of version 2. Users name their own indexes much as version 1 did,
/// so these have a prefix.
pub fn add_documents(tx: &mut WriteTx) -> Result<()> {
    let Names { document, passage, action, id, name, url, text, speaker, position, ts, .. } =
        Names::with(|text| tx.name(text));
    let indexes: [(&str, IndexKind, Name, &[Name]); 5] = [
        ("history_document_id", IndexKind::Range, document, &[id]),
        ("history_passage_order", IndexKind::Range, passage, &[document, position]),
        ("history_action_ts", IndexKind::Range, action, &[ts]),
        ("history_documents", IndexKind::FullText, document, &[name, url]),
        ("history_passages", IndexKind::FullText, passage, &[text, speaker]),
    ];
    indexes.into_iter().try_for_each(|(name, kind, label, keys)| {
        Ok(tx.create_index(name, kind, &[label], keys)?)
    })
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
