//! Converts between the fold's working types and their [frozen rows](crate::history::schema::rows).

use super::log::{AddedEvidence, Edit, Op};
use super::patches::{self, Patch};
use super::resolver::Entry;
use super::sessions::{self, Session};
use super::shard::{Facts, FrameFacts, PreviousFrame, ShardEntry, ShardKey, Surroundings};
use super::totals::{NodeTotals, TextFrame, Totals};
use crate::history::schema::rows::{each, pairs, same_fields, same_variants, v1};

same_variants!(Patch: AddEntity { label, name }, RetypeNode { id, label }, RenameNode { id, name },
    MergeNodes { from, into }, AddRelation { from, relation, to, confidence, quote },
    AddTrait { id, key, value }, SetActivity { task, activity }, DropNode { id });

same_fields!(ShardKey, ShardKey: hour, session);
same_fields!(ShardEntry<u32>, Sighting: evidence, id, node, start, millis, fingerprint, facts,
    surroundings);
same_fields!(Facts<u32>, Facts: entities, app, speaker, call; frame = shown, copied_or_typed = handled);
same_fields!(FrameFacts<u32>, Shown: window_or_page = place, site, screen, focus, topics,
    screen_match = placement);
same_fields!(Surroundings<u32>, Surroundings: task, task_topics, meeting; before);
same_fields!(PreviousFrame<u32>, Before: end, app, focus, screen);
same_fields!(Totals, Totals: millis, count, first, last, heat, frames);
same_fields!(TextFrame, TextFrame: adds_content = fresh, start, id, node);
same_fields!(Edit, Edit: id, ts, op);
same_fields!(patches::Row, Accepted: patch, ids, cited, undone);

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
