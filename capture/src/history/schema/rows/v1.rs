//! Defines the rows that version 1 of the schema introduced. The fields are documented on the
//! working types, which `convert` pairs with these rows.
//!
//! The other tables of that version hold plain values: `version` holds a `u32`, `epoch` a `u64`,
//! `patched` a `Vec<u64>`, `replies` an `(i64, String)`, and `own` holds only keys.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The row of `meta`.
#[derive(Serialize, Deserialize)]
pub struct Meta {
    pub half_life_hours: Option<f64>,
    pub last_evidence: [u64; 4],
    pub last_session: u64,
    pub last_edit: u64,
    pub running_sessions: Vec<u64>,
    pub longest_millis: i64,
}

/// A row of `sessions`.
#[derive(Serialize, Deserialize)]
pub struct Session {
    pub id: u64,
    pub label: Option<String>,
    pub start: Timestamp,
    pub until: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub interval: Option<f64>,
    pub frames: u64,
    pub node: u64,
    pub millis: i64,
    pub hours: (u32, u32),
}

/// A row of `shards`. Each entity is stored once, and sightings refer to it by position.
#[derive(Default, Serialize, Deserialize)]
pub struct Shard {
    pub entities: Vec<Entity>,
    pub sightings: Vec<Sighting>,
}

#[derive(Serialize, Deserialize)]
pub struct ShardKey {
    pub hour: u32,
    pub session: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Entity {
    pub label: Label,
    pub id: Arc<str>,
    pub name: Arc<str>,
    pub details: Vec<(Detail, Arc<str>)>,
    pub certainty: Certainty,
}

#[derive(Serialize, Deserialize)]
pub enum Label {
    App,
    Window,
    Site,
    Page,
    Screen,
    Search,
    Topic,
    File,
    Ticket,
    Pr,
    Symbol,
    Person,
    Project,
    Customer,
    Meeting,
    Task,
}

#[derive(Serialize, Deserialize)]
pub enum Detail {
    App,
    Kind,
    Url,
    Project,
    Subject,
}

#[derive(Serialize, Deserialize)]
pub enum Certainty {
    Guess,
    Named,
    Opened,
}

#[derive(Serialize, Deserialize)]
pub struct Sighting {
    pub evidence: Evidence,
    pub id: u64,
    pub node: u64,
    pub start: i64,
    pub millis: i64,
    pub fingerprint: u64,
    pub facts: Facts,
    #[serde(rename = "setting")]
    pub surroundings: Surroundings,
}

#[derive(Serialize, Deserialize)]
pub enum Evidence {
    Frame,
    Event,
    Utterance,
    Memory,
}

#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub entities: Vec<u32>,
    pub app: Option<u32>,
    pub shown: Option<Shown>,
    pub speaker: Option<u32>,
    pub call: Option<String>,
    pub handled: Option<Link>,
}

#[derive(Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
pub struct Shown {
    pub place: u32,
    pub site: Option<u32>,
    pub screen: u32,
    pub focus: u32,
    pub topics: Vec<(u32, u16)>,
    pub placement: Placement,
}

#[derive(Serialize, Deserialize)]
pub struct Placement {
    pub screen: u64,
    pub fresh: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Surroundings {
    pub task: Option<u32>,
    pub task_topics: Vec<u32>,
    pub meeting: Option<u32>,
    pub before: Option<Before>,
}

#[derive(Serialize, Deserialize)]
pub struct Before {
    pub end: i64,
    pub app: u32,
    pub focus: u32,
    pub screen: u32,
}

/// A row of `ids`.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub shards: Vec<(ShardKey, Certainty)>,
    pub node: Option<u64>,
    pub total: NodeTotals,
}

#[derive(Serialize, Deserialize)]
pub struct NodeTotals {
    pub sum: Totals,
    pub score: i64,
    pub face: Option<((u8, i64), Entity)>,
    pub aliases: Vec<Arc<str>>,
    pub sources: Vec<TextFrame>,
}

#[derive(Serialize, Deserialize)]
pub struct Totals {
    pub millis: i64,
    pub count: i64,
    pub first: i64,
    pub last: i64,
    pub heat: f64,
    pub frames: Vec<(i64, u64)>,
}

#[derive(Serialize, Deserialize)]
pub struct TextFrame {
    pub fresh: bool,
    pub start: i64,
    pub id: u64,
    pub node: u64,
}

/// A row of `families` is a list of these.
#[derive(Serialize, Deserialize)]
pub struct Candidate {
    pub id: Arc<str>,
    pub certainty: Certainty,
}

/// The row of `edits` is a list of these.
#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub id: u64,
    pub ts: Timestamp,
    pub op: Op,
}

#[derive(Serialize, Deserialize)]
pub enum Op {
    Merge { from: Arc<str>, into: Arc<str> },
    Rename { id: Arc<str>, name: Arc<str> },
    Separate { id: Arc<str> },
    Drop { id: Arc<str> },
    Retype { id: Arc<str>, into: Arc<str>, name: Arc<str> },
    Add { id: Arc<str>, name: Arc<str>, evidence: Vec<(ShardKey, u64)> },
}

/// A row of `patches`.
#[derive(Serialize, Deserialize)]
pub struct Accepted {
    pub patch: Patch,
    pub ids: Vec<Arc<str>>,
    pub cited: Option<Cited>,
    pub undone: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Patch {
    AddEntity { label: String, name: String },
    RetypeNode { id: String, label: String },
    RenameNode { id: String, name: String },
    MergeNodes { from: String, into: String },
    AddRelation { from: String, relation: String, to: String, confidence: f64, quote: String },
    AddTrait { id: String, key: String, value: String },
    SetActivity { task: String, activity: String },
    DropNode { id: String },
}

/// The evidence that holds a relation's quote.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cited {
    pub node: u64,
    pub frame: Option<u64>,
    pub secs: f64,
}

/// A row of `runs`. It lists the patches of one reply from a model, and the evidence and entities
/// that they may have been derived from.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub session: Option<u64>,
    /// The node ids of the evidence that the model was shown.
    pub evidence: Vec<u64>,
    pub ids: Vec<Arc<str>>,
    pub patches: Vec<u64>,
}

/// A row of `chrome`, the table that holds the learned boilerplate.
#[derive(Serialize, Deserialize)]
pub struct Boilerplate {
    pub samples: Vec<Sample>,
    /// The entries are in no particular order.
    pub counts: Vec<(u32, u8)>,
    pub provisional: Vec<(ShardKey, u64)>,
}

#[derive(Serialize, Deserialize)]
pub struct Sample {
    pub key: Option<u32>,
    pub millis: i64,
    pub lines: Vec<u32>,
}

/// A row of `screens` is a list of these.
#[derive(Serialize, Deserialize)]
pub struct Known {
    pub screen: u64,
    pub lines: Vec<(u32, u32)>,
    pub latest: u32,
}
