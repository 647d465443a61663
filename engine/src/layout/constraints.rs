//! The constraints that say which properties a node or an edge must have, and of which types.
//!
//! A transaction may break one for a while, as when it creates a node and then sets a property. It
//! remembers each entity that breaks one, and cannot commit while any is left. Uniqueness is not
//! here, because a unique index enforces it.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::records::record::Record;
use super::transaction::Transaction;
use crate::{Entity, Error, Name, Result, Value};

/// The type of a property that is not a list, or of the items of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scalar {
    Boolean,
    String,
    Integer,
    Float,
    Date,
    LocalTime,
    Time,
    LocalDateTime,
    DateTime,
    Duration,
    Point,
}

impl Scalar {
    /// Returns the name that [`Value::type_name`] gives the values of this type.
    fn type_name(self) -> &'static str {
        match self {
            Self::Boolean => "BOOLEAN",
            Self::String => "STRING",
            Self::Integer => "INTEGER",
            Self::Float => "FLOAT",
            Self::Date => "DATE",
            Self::LocalTime => "LOCAL TIME",
            Self::Time => "TIME",
            Self::LocalDateTime => "LOCAL DATETIME",
            Self::DateTime => "DATETIME",
            Self::Duration => "DURATION",
            Self::Point => "POINT",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PropertyType {
    One(Scalar),
    ListOf(Scalar),
}

impl PropertyType {
    fn admits(self, value: &Value) -> bool {
        match self {
            Self::One(scalar) => value.type_name() == scalar.type_name(),
            Self::ListOf(scalar) => value
                .as_list()
                .is_some_and(|items| items.iter().all(|item| Self::One(scalar).admits(item))),
        }
    }
}

/// Writes the type as Cypher does.
impl Display for PropertyType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::One(it @ (Scalar::Time | Scalar::DateTime)) => {
                write!(f, "ZONED {}", it.type_name())
            }
            Self::One(scalar) => f.write_str(scalar.type_name()),
            Self::ListOf(scalar) => write!(f, "LIST<{} NOT NULL>", Self::One(scalar)),
        }
    }
}

/// What a constraint asks of each of its properties.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    Exists,
    /// The properties exist, and a unique index with the constraint's name covers them.
    Key,
    /// The property is absent, or has one of these types.
    Type(Vec<PropertyType>),
}

impl Requirement {
    /// Returns the allowed types as Cypher writes them, if this is about types.
    pub fn type_text(&self) -> Option<String> {
        let Self::Type(types) = self else { return None };
        Some(types.iter().map(ToString::to_string).collect::<Vec<_>>().join(" | "))
    }
}

/// A requirement on the properties of all the nodes with one label, or the edges of one type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constraint {
    pub name: String,
    pub on_edges: bool,
    pub label: Name,
    pub keys: Vec<Name>,
    pub requirement: Requirement,
}

impl Constraint {
    fn covers(&self, of: Entity, record: &Record) -> bool {
        match of {
            Entity::Node(_) => !self.on_edges && record.labels.contains(&self.label),
            Entity::Edge(edge) => self.on_edges && edge.kind == self.label,
        }
    }

    /// Returns the first key whose property is not as required.
    fn broken_key(&self, tx: &Transaction, of: Entity, record: &Record) -> Result<Option<Name>> {
        for key in self.keys.iter().filter(|_| self.covers(of, record)) {
            let holds = match (&self.requirement, record.get(*key)) {
                (Requirement::Exists | Requirement::Key, cell) => cell.is_some(),
                (Requirement::Type(_), None) => true,
                (Requirement::Type(types), Some(cell)) => {
                    let value = tx.load(cell)?;
                    types.iter().any(|allowed| allowed.admits(&value))
                }
            };
            if !holds {
                return Ok(Some(*key));
            }
        }
        Ok(None)
    }

    /// Fails if an entity breaks this constraint.
    pub(crate) fn verify(&self, tx: &Transaction, of: Entity) -> Result<()> {
        let Some(key) = self.broken_key(tx, of, &tx.record(of)?)? else { return Ok(()) };
        let found = tx.property(of, key)?;
        let (name, label, key) = (&self.name, tx.catalog.text(self.label), tx.catalog.text(key));
        let fault = match self.requirement.type_text() {
            None => format!("with no `{key}`, which `{name}` requires"),
            Some(types) => {
                let mut items: Vec<_> =
                    found.as_list().into_iter().flatten().map(Value::type_name).collect();
                items.sort_unstable();
                items.dedup();
                let found = match &items[..] {
                    [] => found.type_name().into(),
                    items => format!("LIST<{}>", items.join(" | ")),
                };
                format!("whose `{key}` is {found}, but `{name}` requires {types}")
            }
        };
        Err(Error::Constraint(format!("{} is a `{label}` {fault}", of.describe()).into()))
    }
}

impl Transaction {
    /// Notes whether an entity breaks a constraint, now that its record changes from `old` to
    /// `new`. `None` stands for an entity that does not exist.
    pub fn note_for_constraints(
        &mut self,
        of: Entity,
        old: Option<&Record>,
        new: Option<&Record>,
    ) -> Result<()> {
        let is_affected = |constraint: &Constraint| match [old, new]
            .map(|record| record.filter(|it| constraint.covers(of, it)))
        {
            [Some(old), Some(new)] => constraint.keys.iter().any(|it| old.get(*it) != new.get(*it)),
            [old, new] => old.is_some() || new.is_some(),
        };
        if !self.catalog.constraints().iter().any(is_affected) {
            // The constraint that a deleted edge broke may have been dropped.
            if new.is_none() {
                self.offenders.remove(&of);
            }
            return Ok(());
        }
        for constraint in Arc::clone(&self.catalog).constraints() {
            if new.map_or(Ok(None), |new| constraint.broken_key(self, of, new))?.is_some() {
                self.offenders.insert(of);
                return Ok(());
            }
        }
        self.offenders.remove(&of);
        Ok(())
    }

    /// Fails if this transaction leaves a constraint broken.
    pub fn verify_constraints(&self) -> Result<()> {
        let constraints = self.catalog.constraints();
        let verify = |of: &Entity| constraints.iter().try_for_each(|it| it.verify(self, *of));
        self.offenders.iter().try_for_each(verify)
    }
}
