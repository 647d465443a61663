//! Stores the patches that a model proposed and that were accepted, together with a record of what
//! the model was shown. Every fold applies them.
//!
//! A patch that adds, retypes, renames, merges or drops an entity also enters the edit log, under
//! the same number. The other patches are called *claims*: relations, traits and activities. There
//! can be very many claims, so a fold reads only those of the nodes that it touches.

use std::fmt;

use chronicle_engine::{Snapshot, WriteTx};
use serde::Deserialize;

use super::aggregate::Id;
use super::log::edits;
use crate::history::Result;
use crate::history::schema::rows::v1::{self, Cited, Run as PatchBatch};
use crate::history::schema::side_table::SideTable;

/// Holds the accepted patches, keyed by edit number.
pub const PATCHES: SideTable<v1::Accepted> = SideTable::new("patches");
/// Maps an id to the numbers of the patches that name it.
const BY_ID: SideTable<Vec<u64>> = SideTable::new("patched");
/// Holds one row for each reply, keyed by the number of its first patch.
pub const BATCHES: SideTable<PatchBatch> = SideTable::new("runs");

/// The edge types that a model may use for a relation.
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

/// One change to the graph that a model proposes.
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

    pub(in crate::history) fn texts(&mut self) -> Vec<&mut String> {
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

/// Validation compares patches by this text, so two patches that display alike count as the same.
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

/// An accepted patch.
#[derive(Clone)]
pub struct Row {
    pub patch: Patch,
    pub ids: Vec<Id>,
    /// The evidence in which a relation's quote occurs.
    pub cited: Option<Cited>,
    /// Whether the user has undone the patch. The row is kept, so that the patch is not accepted
    /// again.
    pub undone: bool,
}

/// Returns the patches in force with their edit numbers, oldest first. It reads every patch.
pub fn patches(graph: &Snapshot) -> Result<Vec<(u64, Patch)>> {
    let logged: Vec<u64> = edits(graph)?.iter().map(|edit| edit.id).collect();
    let holds = |(number, row): &(u64, Row)| {
        !row.undone && (row.patch.is_claim() || logged.binary_search(number).is_ok())
    };
    let rows = Row::all(graph)?.into_iter();
    Ok(rows.filter(holds).map(|(number, row)| (number, row.patch)).collect())
}

pub fn numbered<T>(table: &SideTable<T>, graph: &Snapshot) -> Result<Vec<(u64, T)>>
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
    pub fn load(graph: &Snapshot, number: u64) -> Result<Option<Row>> {
        Ok(PATCHES.get(graph, number.to_be_bytes())?.map(Row::from))
    }

    pub fn all(graph: &Snapshot) -> Result<Vec<(u64, Row)>> {
        Ok(numbered(&PATCHES, graph)?
            .into_iter()
            .map(|(number, row)| (number, row.into()))
            .collect())
    }

    pub fn save(&self, tx: &mut WriteTx, number: u64) -> Result<()> {
        PATCHES.put(tx, number.to_be_bytes(), &self.clone().into())
    }

    /// Returns the patches that name this id, oldest first.
    pub fn naming(graph: &Snapshot, id: &str) -> Result<Vec<(u64, Row)>> {
        let mut rows = Vec::new();
        for number in BY_ID.get(graph, id)?.unwrap_or_default() {
            rows.extend(Row::load(graph, number)?.map(|row| (number, row)));
        }
        Ok(rows)
    }

    /// Adds the patch to the index under each of its ids, or removes it if `present` is false.
    pub fn index(&self, tx: &mut WriteTx, number: u64, present: bool) -> Result<()> {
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
