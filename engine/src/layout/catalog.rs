//! The catalog, which lists the names, the indexes and the constraints of a store.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::constraints::Constraint;
use crate::Name;
use crate::storage::header::random;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IndexKind {
    /// Finds nodes by equality, range and order. It leaves out a node that lacks one of the
    /// properties.
    Range,
    /// Works like `Range`, and also refuses a second node with the same values.
    Unique,
    /// Finds nodes by the words in their strings.
    FullText,
    /// Finds nodes or edges by the similarity of their vectors.
    Vector,
}

// Other crates cannot match on a kind exhaustively, so they ask these questions instead.
#[doc(hidden)]
impl IndexKind {
    /// Whether the index keeps its keys in order, so that a [`Seek`](crate::Seek) can read it and a
    /// planner can choose it. A query reaches any other index by naming it.
    pub fn can_seek(self) -> bool {
        match self {
            Self::Range | Self::Unique => true,
            Self::FullText | Self::Vector => false,
        }
    }

    /// Whether the index refuses a second node with the same values.
    pub fn is_unique(self) -> bool {
        match self {
            Self::Unique => true,
            Self::Range | Self::FullText | Self::Vector => false,
        }
    }
}

/// How two vectors are compared. Both give a score from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Similarity {
    /// The score is `(1 + cosine) / 2`.
    #[default]
    Cosine,
    /// The score is `1 / (1 + distance²)`.
    Euclidean,
}

/// What the definition of a vector index has besides its label and keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VectorOptions {
    /// Without this, the index holds vectors of any length, and a search compares those of its own.
    pub dimensions: Option<usize>,
    pub similarity: Similarity,
    /// If this is true, the index covers edges, and its label is their type.
    pub on_edges: bool,
    /// With a model, the host supplies a vector for the values of each node. Without one, the
    /// indexed property is the vector.
    pub model: Option<String>,
}

/// An index over the nodes that have any of `labels`, or over the edges of those types.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    /// The id is random, so that the files of a dropped index are never mistaken for another's.
    pub(crate) id: u32,
    pub name: String,
    pub kind: IndexKind,
    pub labels: Vec<Name>,
    pub keys: Vec<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) vector: Option<Box<VectorOptions>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) on_edges: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stand_in: Option<StandIn>,
}

/// The kind of index that was asked for, where a range index does its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StandIn {
    Text,
    Point,
}

impl Index {
    /// Returns the options of a vector index, or `None` for any other kind.
    #[doc(hidden)]
    pub fn vector(&self) -> Option<&VectorOptions> {
        self.vector.as_deref()
    }

    #[doc(hidden)]
    pub fn is_on_edges(&self) -> bool {
        self.on_edges || self.vector().is_some_and(|options| options.on_edges)
    }

    #[doc(hidden)]
    pub fn stand_in(&self) -> Option<StandIn> {
        self.stand_in
    }

    /// Returns the type that a listing of indexes gives this one.
    #[doc(hidden)]
    pub fn type_name(&self) -> &'static str {
        match (self.kind, self.stand_in) {
            (_, Some(StandIn::Text)) => "TEXT",
            (_, Some(StandIn::Point)) => "POINT",
            (IndexKind::Range | IndexKind::Unique, _) => "RANGE",
            (IndexKind::FullText, _) => "FULLTEXT",
            (IndexKind::Vector, _) => "VECTOR",
        }
    }

    pub(crate) fn covers(&self, labels: &[Name]) -> bool {
        self.labels.iter().any(|label| labels.contains(label))
    }
}

/// The names and indexes of a store. Labels, edge types and property keys share one list of names,
/// which only grows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    stamp: u64,
    names: IndexSet<Arc<str>, FxBuildHasher>,
    /// These are the names under which a property was ever stored.
    keys: BTreeSet<Name>,
    indexes: Vec<Index>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    constraints: Vec<Constraint>,
}

impl Catalog {
    /// Returns a number that differs between any two different catalogs, even if one of them was
    /// never committed.
    #[doc(hidden)]
    pub fn stamp(&self) -> u64 {
        self.stamp
    }

    /// Returns the number of a name, or `None` if the store has never used the name. An accent may
    /// be part of its letter or follow it. If the store has both spellings, the exact one is found.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.find_exact(text).or_else(|| {
            let text = Some(text).filter(|text| !text.is_ascii())?;
            let composed = self.find_exact(&text.nfc().collect::<String>());
            composed.or_else(|| self.find_exact(&text.nfd().collect::<String>()))
        })
    }

    pub(crate) fn find_exact(&self, text: &str) -> Option<Name> {
        self.names.get_index_of(text).map(|at| Name(at as u32))
    }

    /// Returns the text of a name. It is empty for a number that this catalog does not have.
    pub fn text(&self, name: Name) -> Arc<str> {
        self.names.get_index(name.0 as usize).cloned().unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = (Name, &str)> {
        self.names.iter().zip(0..).map(|(text, number)| (Name(number), &**text))
    }

    pub fn indexes(&self) -> &[Index] {
        &self.indexes
    }

    pub fn index(&self, name: &str) -> Option<&Index> {
        self.indexes.iter().find(|index| index.name == name)
    }

    /// Returns the constraints, except for those that are only a unique index.
    #[doc(hidden)]
    pub fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    #[doc(hidden)]
    pub fn constraint(&self, name: &str) -> Option<&Constraint> {
        self.constraints.iter().find(|constraint| constraint.name == name)
    }

    /// Returns the range or unique index of nodes that has exactly this one label and this one key.
    pub fn index_on(&self, label: Name, key: Name) -> Option<&Index> {
        let mut of_nodes = self.indexes.iter().filter(|index| !index.is_on_edges());
        of_nodes
            .find(|index| index.kind.can_seek() && index.labels == [label] && index.keys == [key])
    }

    pub(crate) fn add_name(&mut self, text: &str) -> Name {
        self.restamp();
        Name(self.names.insert_full(text.into()).0 as u32)
    }

    /// Whether a property was ever stored under this name.
    #[doc(hidden)]
    pub fn is_key(&self, name: Name) -> bool {
        self.keys.contains(&name)
    }

    /// Returns a copy that has only the names and the indexes that `other` has too, and only
    /// `keys` as its property keys. The names keep their numbers, and the rest become placeholders.
    /// A vector index stays only if `shows_vectors` accepts it, and no constraint stays.
    #[doc(hidden)]
    pub fn limited_to(
        &self,
        other: &Catalog,
        keys: &[Name],
        shows_vectors: impl Fn(&Index) -> bool,
    ) -> Catalog {
        let names = self.names().map(|(name, text)| match other.find_exact(text) {
            Some(_) => self.text(name),
            None => format!("\0{}", name.0).into(),
        });
        let describe = |catalog: &Catalog, index: &Index| {
            let texts = |names: &[Name]| names.iter().map(|it| catalog.text(*it)).collect();
            (
                index.kind,
                index.is_on_edges(),
                [&index.labels, &index.keys].map(|names| -> Vec<_> { texts(names) }),
            )
        };
        let is_shared = |index: &&Index| {
            if index.kind == IndexKind::Vector {
                return shows_vectors(index);
            }
            other.index(&index.name).is_some_and(|it| describe(other, it) == describe(self, index))
        };
        Catalog {
            stamp: !self.stamp,
            names: names.collect(),
            keys: keys.iter().copied().collect(),
            indexes: self.indexes.iter().filter(is_shared).cloned().collect(),
            constraints: Vec::new(),
        }
    }

    pub(crate) fn add_key(&mut self, name: Name) {
        self.restamp();
        self.keys.insert(name);
    }

    pub(crate) fn indexes_mut(&mut self) -> &mut Vec<Index> {
        self.restamp();
        &mut self.indexes
    }

    pub(crate) fn constraints_mut(&mut self) -> &mut Vec<Constraint> {
        self.restamp();
        &mut self.constraints
    }

    pub(crate) fn restamp(&mut self) {
        self.stamp = random();
    }
}
