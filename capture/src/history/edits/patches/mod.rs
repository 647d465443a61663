//! A model's patches: checked, kept with what the model had read, and applied by every fold.
//!
//! A patch that changes what an entity is also enters the edit log, under the same number. The
//! others are claims (relations, traits, activities). There can be very many, so a fold reads only
//! those of the nodes that it touches.

mod claims;
mod removal;
mod validation;

use std::fmt;

use chronicle_engine::{Snapshot, WriteTx};
use serde::Deserialize;

use super::replies::Epoch;
use crate::history::fold::aggregate::Id;
use crate::history::schema::rows::v1::{self, Cited, Run};
use crate::history::schema::table::Table;
use crate::history::{Result, edits};
pub use claims::Added;
pub(in crate::history) use claims::{apply_added_entities, extracted};
pub(in crate::history) use removal::forget;

/// By edit number.
const PATCHES: Table<v1::Accepted> = Table::new("patches");
/// The numbers of the patches that name an id.
const BY_ID: Table<Vec<u64>> = Table::new("patched");
/// By the number of their first patch.
const RUNS: Table<Run> = Table::new("runs");

/// The labels that a model may give, and whose entities it may retype, merge away or drop.
pub const PATCH_LABELS: [&str; 7] =
    ["person", "project", "customer", "topic", "file", "ticket", "symbol"];

/// The types of the asserted edges.
pub const RELATIONS: [&str; 10] = [
    "is_a",
    "part_of",
    "works_on",
    "competes_with",
    "located_in",
    "researching",
    "mentions",
    "listed_in",
    "uses",
    "related_to",
];

/// What a model may ask for.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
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

impl Patch {
    fn is_claim(&self) -> bool {
        matches!(self, Self::AddRelation { .. } | Self::AddTrait { .. } | Self::SetActivity { .. })
    }

    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::AddEntity { label: a, name: b }
            | Self::RetypeNode { id: a, label: b }
            | Self::RenameNode { id: a, name: b }
            | Self::MergeNodes { from: a, into: b }
            | Self::SetActivity { task: a, activity: b } => vec![a, b],
            Self::AddRelation { from, relation, to, quote, .. } => vec![from, relation, to, quote],
            Self::AddTrait { id, key, value } => vec![id, key, value],
            Self::DropNode { id } => vec![id],
        }
    }
}

/// Two patches that read alike say the same.
impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::AddEntity { label, name } => write!(f, "add the {label} \"{name}\""),
            Self::RetypeNode { id, label } => write!(f, "make {id} a {label}"),
            Self::RenameNode { id, name } => write!(f, "rename {id} to \"{name}\""),
            Self::MergeNodes { from, into } => write!(f, "merge {from} into {into}"),
            Self::AddRelation { from, relation, to, .. } => write!(f, "{from} {relation} {to}"),
            Self::AddTrait { id, key, value } => {
                write!(f, "give {id} the trait \"{key}: {value}\"")
            }
            Self::SetActivity { task, activity } => write!(f, "describe {task} as \"{activity}\""),
            Self::DropNode { id } => write!(f, "drop {id}"),
        }
    }
}

/// All of the history that a model was shown. Forgetting any of it takes the model's patches too.
#[derive(Clone, Debug)]
pub struct Shown {
    pub epoch: Epoch,
    /// The recording that was being refined, if only one.
    pub session: Option<u64>,
    pub frames: Vec<u64>,
    pub utterances: Vec<u64>,
    pub entities: Vec<String>,
}

/// What became of a patch.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// With its edit number, and with full ids.
    Accepted(u64, Patch),
    /// The graph says so already.
    Known,
    Rejected(String),
}

/// An accepted patch.
#[derive(Clone)]
pub(in crate::history) struct Row {
    pub patch: Patch,
    pub ids: Vec<Id>,
    /// Where a relation's quote occurs.
    pub cited: Option<Cited>,
    /// The user took it back. It stays, so that it is not accepted again.
    pub undone: bool,
}

/// The patches in force with their edit numbers, oldest first. Reads them all.
pub fn patches(graph: &Snapshot) -> Result<Vec<(u64, Patch)>> {
    let logged: Vec<u64> = edits(graph)?.iter().map(|edit| edit.id).collect();
    let holds = |(number, row): &(u64, Row)| {
        !row.undone && (row.patch.is_claim() || logged.binary_search(number).is_ok())
    };
    let rows = Row::all(graph)?.into_iter();
    Ok(rows.filter(holds).map(|(number, row)| (number, row.patch)).collect())
}

fn numbered<T>(table: &Table<T>, graph: &Snapshot) -> Result<Vec<(u64, T)>>
where
    T: serde::Serialize + serde::de::DeserializeOwned,
{
    let mut rows = Vec::new();
    for key in table.keys(graph, &[], None)? {
        let number = key[..].try_into().map(u64::from_be_bytes).map_err(|it| table.damaged(it))?;
        rows.extend(table.get(graph, key)?.map(|row| (number, row)));
    }
    Ok(rows)
}

impl Row {
    fn load(graph: &Snapshot, number: u64) -> Result<Option<Row>> {
        Ok(PATCHES.get(graph, number.to_be_bytes())?.map(Row::from))
    }

    fn all(graph: &Snapshot) -> Result<Vec<(u64, Row)>> {
        Ok(numbered(&PATCHES, graph)?
            .into_iter()
            .map(|(number, row)| (number, row.into()))
            .collect())
    }

    fn save(&self, tx: &mut WriteTx, number: u64) -> Result<()> {
        PATCHES.put(tx, number.to_be_bytes(), &self.clone().into())
    }

    /// The patches that name this id, oldest first.
    fn naming(graph: &Snapshot, id: &str) -> Result<Vec<(u64, Row)>> {
        let mut rows = Vec::new();
        for number in BY_ID.get(graph, id)?.unwrap_or_default() {
            rows.extend(Row::load(graph, number)?.map(|row| (number, row)));
        }
        Ok(rows)
    }

    /// Enters the patch under its ids, or strikes it out.
    fn index(&self, tx: &mut WriteTx, number: u64, present: bool) -> Result<()> {
        for id in &self.ids {
            let mut numbers = BY_ID.get(tx, id.as_bytes())?.unwrap_or_default();
            numbers.retain(|other| *other != number);
            numbers.extend(present.then_some(number));
            match numbers.is_empty() {
                true => BY_ID.remove(tx, id.as_bytes())?,
                false => BY_ID.put(tx, id.as_bytes(), &numbers)?,
            }
        }
        Ok(())
    }
}
