//! Converts between the frozen rows and the working types. Converting a decoded row moves its data
//! instead of copying it.

use std::sync::Arc;

use super::v1;
use crate::extract::aliases::Candidate;
use crate::extract::boilerplate::{Detector, Example, Line};
use crate::extract::screens::{KnownScreen, ScreenMatch, Screens};
use crate::extract::{Certainty, Detail, Entity, Label};
use crate::history::evidence::classifier::Boilerplate;
use crate::history::fold::log::{AddedEvidence, Edit, Op};
use crate::history::fold::patches::{self, Patch};
use crate::history::fold::resolver::Entry;
use crate::history::fold::sessions::{self, Session};
use crate::history::fold::shard::{
    Facts, FrameFacts, PreviousFrame, ShardEntry, ShardKey, Surroundings,
};
use crate::history::fold::totals::{NodeTotals, TextFrame, Totals};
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

same_variants!(Label: App, Window, Site, Page, Screen, Search, Topic, File, Ticket, Pr, Symbol,
    Person, Project, Customer, Meeting, Task);
same_variants!(Detail: App, Kind, Url, Project, Subject);
same_variants!(Certainty: Guess, Named, Opened);
same_variants!(Evidence: Frame, Event, Utterance, Memory);
same_variants!(Link: HasWindow, Visited, OnSite, Shows, Searched, About, CoOccurs, SwitchedTo, Then,
    SpokeIn, Discussed, Copied, Typed, HasScreen, Next, Holds, Includes);
same_variants!(Patch: AddEntity { label, name }, RetypeNode { id, label }, RenameNode { id, name },
    MergeNodes { from, into }, AddRelation { from, relation, to, confidence, quote },
    AddTrait { id, key, value }, SetActivity { task, activity }, DropNode { id });

same_fields!(Meta, Meta: half_life_hours, last_evidence, last_session, last_edit, running_sessions,
    longest_millis);
same_fields!(ShardKey, ShardKey: hour, session);
same_fields!(ShardEntry<u32>, Sighting: evidence, id, node, start, millis, fingerprint, facts,
    surroundings);
same_fields!(Facts<u32>, Facts: entities, app, speaker, call; frame = shown, copied_or_typed = handled);
same_fields!(FrameFacts<u32>, Shown: window_or_page = place, site, screen, focus, topics,
    screen_match = placement);
same_fields!(ScreenMatch, Placement: screen, adds_content = fresh);
same_fields!(Surroundings<u32>, Surroundings: task, task_topics, meeting; before);
same_fields!(PreviousFrame<u32>, Before: end, app, focus, screen);
same_fields!(Totals, Totals: millis, count, first, last, heat, frames);
same_fields!(TextFrame, TextFrame: adds_content = fresh, start, id, node);
same_fields!(Candidate, Candidate: id, certainty);
same_fields!(Edit, Edit: id, ts, op);
same_fields!(patches::Row, Accepted: patch, ids, cited, undone);
same_fields!(KnownScreen, Known: screen, lines, latest);

/// Converts each item of a list.
pub fn each<A: Into<B>, B>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}

fn pairs<A: Into<C>, B: Into<D>, C, D>(items: impl IntoIterator<Item = (A, B)>) -> Vec<(C, D)> {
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

impl From<v1::Entry> for Entry {
    fn from(v1::Entry { shards, node, total }: v1::Entry) -> Self {
        let total = NodeTotals {
            sum: total.sum.into(),
            score: total.score,
            representative: total.face.map(|(rank, entity)| (rank, entity.into())),
            aliases: total.aliases.into_iter().collect(),
            sources: each(total.sources),
        };
        Self { shards: pairs(shards), node, total }
    }
}

impl From<&Entry> for v1::Entry {
    fn from(Entry { shards, node, total }: &Entry) -> Self {
        let total = v1::NodeTotals {
            sum: total.sum.clone().into(),
            score: total.score,
            face: total
                .representative
                .as_ref()
                .map(|(rank, entity)| (*rank, entity.as_ref().into())),
            aliases: total.aliases.iter().cloned().collect(),
            sources: each(total.sources.iter().copied()),
        };
        Self { shards: pairs(shards.iter().copied()), node: *node, total }
    }
}

impl From<v1::Op> for Op {
    fn from(row: v1::Op) -> Self {
        match row {
            v1::Op::Merge { from, into } => Self::Merge { from, into },
            v1::Op::Rename { id, name } => Self::Rename { id, name },
            v1::Op::Separate { id } => Self::Separate { id },
            v1::Op::Drop { id } => Self::Drop { id },
            v1::Op::Retype { id, into, name } => Self::Retype { id, into, name },
            v1::Op::Add { id, name, evidence } => {
                Self::Add { id, name, evidence: AddedEvidence(pairs(evidence)) }
            }
        }
    }
}

impl From<Op> for v1::Op {
    fn from(op: Op) -> Self {
        match op {
            Op::Merge { from, into } => Self::Merge { from, into },
            Op::Rename { id, name } => Self::Rename { id, name },
            Op::Separate { id } => Self::Separate { id },
            Op::Drop { id } => Self::Drop { id },
            Op::Retype { id, into, name } => Self::Retype { id, into, name },
            Op::Add { id, name, evidence } => Self::Add { id, name, evidence: pairs(evidence.0) },
        }
    }
}

impl From<v1::Session> for sessions::Row {
    fn from(row: v1::Session) -> Self {
        let v1::Session { id, label, start, until, end, interval, frames, node, millis, hours } =
            row;
        let session = Session { id, label, start, until, end, interval, frames };
        Self { session, node, millis, hours }
    }
}

impl From<&sessions::Row> for v1::Session {
    fn from(row: &sessions::Row) -> Self {
        let sessions::Row { ref session, node, millis, hours } = *row;
        let Session { id, label, start, until, end, interval, frames } = session.clone();
        Self { id, label, start, until, end, interval, frames, node, millis, hours }
    }
}

impl From<v1::Boilerplate> for Boilerplate {
    fn from(v1::Boilerplate { samples, counts, provisional }: v1::Boilerplate) -> Self {
        let example = |v1::Sample { key, millis, lines }| Example {
            key,
            millis,
            lines: lines.into_iter().map(Line).collect(),
        };
        let detector = Detector {
            examples: samples.into_iter().map(example).collect(),
            counts: counts.into_iter().map(|(line, count)| (Line(line), count)).collect(),
        };
        Self { detector, provisional: pairs(provisional) }
    }
}

impl From<Boilerplate> for v1::Boilerplate {
    fn from(Boilerplate { detector, provisional }: Boilerplate) -> Self {
        let sample = |Example { key, millis, lines }| v1::Sample {
            key,
            millis,
            lines: lines.into_iter().map(|line| line.0).collect(),
        };
        Self {
            samples: detector.examples.into_iter().map(sample).collect(),
            counts: detector.counts.into_iter().map(|(line, count)| (line.0, count)).collect(),
            provisional: pairs(provisional),
        }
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
