//! Converts between the frozen rows and the working types of the schema and of extraction. The
//! folders above the schema convert their own types, with the helpers in this file. Converting a
//! decoded row moves its data instead of copying it.

use std::sync::Arc;

use super::v1;
use crate::extract::aliases::Candidate;
use crate::extract::screens::{KnownScreen, ScreenMatch, Screens};
use crate::extract::{Certainty, Detail, Entity, Label};
use crate::history::schema::{Evidence, Link, Meta};

/// Converts both ways between enums whose variants have the same names and the same plain fields.
macro_rules! same_variants {
    ($name:ident: $($variant:ident $({ $($field:ident),* })?),*) => {
        impl From<v1::$name> for $name {
            fn from(row: v1::$name) -> Self {
                match row {
                    $(v1::$name::$variant $({ $($field),* })? => Self::$variant $({ $($field),* })?,)*
                }
            }
        }

        impl From<$name> for v1::$name {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant $({ $($field),* })? => Self::$variant $({ $($field),* })?,)*
                }
            }
        }
    };
}

/// Converts both ways between structs that have the same fields. A field that the row names
/// differently is written `working = stored`. The fields after the semicolon are `Option`s whose
/// contents need converting too.
macro_rules! same_fields {
    ($working:ty, $row:ident: $($field:ident $(= $stored:ident)?),*
        $(; $($optional:ident $(= $stored_optional:ident)?),*)?) => {
        impl From<v1::$row> for $working {
            fn from(row: v1::$row) -> Self {
                let v1::$row {
                    $($($stored:)? $field,)*
                    $($($($stored_optional:)? $optional,)*)?
                } = row;
                Self {
                    $($field: $field.into(),)*
                    $($($optional: $optional.map(Into::into),)*)?
                }
            }
        }

        impl From<$working> for v1::$row {
            fn from(value: $working) -> Self {
                $(let $field = value.$field.into();)*
                $($(let $optional = value.$optional.map(Into::into);)*)?
                Self {
                    $($($stored:)? $field,)*
                    $($($($stored_optional:)? $optional,)*)?
                }
            }
        }
    };
}

pub(in crate::history) use {same_fields, same_variants};

same_variants!(Label: App, Window, Site, Page, Screen, Search, Topic, File, Ticket, Pr, Symbol,
    Person, Project, Customer, Meeting, Task);
same_variants!(Detail: App, Kind, Url, Project, Subject);
same_variants!(Certainty: Guess, Named, Opened);
same_variants!(Evidence: Frame, Event, Utterance, Memory);
same_variants!(Link: HasWindow, Visited, OnSite, Shows, Searched, About, CoOccurs, SwitchedTo, Then,
    SpokeIn, Discussed, Copied, Typed, HasScreen, Next, Holds, Includes);

same_fields!(Meta, Meta: half_life_hours, last_evidence, last_session, last_edit, running_sessions,
    longest_millis);
same_fields!(ScreenMatch, Placement: screen, adds_content = fresh);
same_fields!(Candidate, Candidate: id, certainty);
same_fields!(KnownScreen, Known: screen, lines, latest);

/// Converts each item of a list.
pub fn each<A: Into<B>, B>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

/// Converts both halves of each pair in a list.
pub fn pairs<A: Into<C>, B: Into<D>, C, D>(items: impl IntoIterator<Item = (A, B)>) -> Vec<(C, D)> {
    items.into_iter().map(|(first, second)| (first.into(), second.into())).collect()
}

impl From<v1::Entity> for Arc<Entity> {
    fn from(v1::Entity { label, id, name, details, certainty }: v1::Entity) -> Self {
        let (label, certainty) = (label.into(), certainty.into());
        Arc::new(Entity { label, id, name, details: pairs(details), certainty })
    }
}

impl From<&Entity> for v1::Entity {
    fn from(entity: &Entity) -> Self {
        let Entity { label, id, name, details, certainty } = entity.clone();
        Self { label: label.into(), id, name, details: pairs(details), certainty: certainty.into() }
    }
}

impl From<Vec<v1::Known>> for Screens {
    fn from(row: Vec<v1::Known>) -> Self {
        Screens(each(row))
    }
}

impl From<Screens> for Vec<v1::Known> {
    fn from(screens: Screens) -> Self {
        each(screens.0)
    }
}
