//! Stores sessions. Each has a row and a node, whose totals are added up from its shards.

use chronicle_engine::{NodeId, Snapshot, Value, WriteTx};
use jiff::Timestamp;

use super::shard::{self, ShardEntry, ShardKey};
use super::totals::Properties;
use crate::history::schema::rows::v1;
use crate::history::schema::side_table::SideTable;
use crate::history::schema::{Evidence, Names, datetime, integer, seconds};
use crate::history::{Error, Result};

const SESSIONS: SideTable<v1::Session> = SideTable::new("sessions");

/// One recording, from its start to its stop.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: u64,
    pub label: Option<String>,
    pub start: Timestamp,
    /// The time at which the session is or was due to stop automatically.
    pub until: Option<Timestamp>,
    /// This is `None` while the session is running.
    pub end: Option<Timestamp>,
    pub interval: Option<f64>,
    pub frames: u64,
}

pub struct Row {
    pub session: Session,
    pub node: u64,
    pub millis: i64,
    /// The hours of its first and last shards.
    pub hours: (u32, u32),
}

impl Row {
    pub fn find(graph: &Snapshot, key: impl AsRef<[u8]>) -> Result<Option<Row>> {
        Ok(SESSIONS.get(graph, key)?.map(Row::from))
    }

    pub fn load(graph: &Snapshot, id: u64) -> Result<Row> {
        Row::find(graph, id.to_be_bytes())?.ok_or(Error::NoSession(id))
    }

    pub fn save(&self, tx: &mut WriteTx, names: &Names) -> Result<()> {
        tx.set_properties(NodeId(self.node).into(), &self.properties(names))?;
        SESSIONS.put(tx, self.session.id.to_be_bytes(), &self.into())
    }

    /// Returns the properties of the session's node.
    pub fn properties(&self, names: &Names) -> Properties {
        let Session { id, label, start, until, end, interval, frames } = &self.session;
        let time = |time: &Option<Timestamp>| {
            time.map_or(Value::Null, |time| datetime(time.as_millisecond()))
        };
        vec![
            (names.id, format!("session:{id}").into()),
            (names.number, integer(*id)),
            (names.name, label.clone().unwrap_or_else(|| format!("Session {id}")).into()),
            (names.label, label.as_deref().into()),
            (names.start, datetime(start.as_millisecond())),
            (names.until, time(until)),
            (names.end, time(end)),
            (names.interval, (*interval).into()),
            (names.secs, seconds(self.millis)),
            (names.count, integer(*frames)),
        ]
    }
}

/// Returns every session, oldest first.
pub fn all(graph: &Snapshot) -> Result<Vec<Session>> {
    let rows = SESSIONS.keys(graph, &[], None)?.into_iter().map(|key| Row::find(graph, key));
    rows.filter_map(Result::transpose).map(|row| Ok(row?.session)).collect()
}

/// Removes a session whose evidence has already been deleted.
pub fn remove(tx: &mut WriteTx, id: u64) -> Result<()> {
    let node = node(tx, id)?;
    tx.detach(node)?;
    tx.delete_node(node)?;
    SESSIONS.remove(tx, id.to_be_bytes())
}

pub fn remove_label(tx: &mut WriteTx, names: &Names, id: u64) -> Result<()> {
    let mut row = Row::load(tx, id)?;
    row.session.label = None;
    row.save(tx, names)
}

pub fn node(graph: &Snapshot, id: u64) -> Result<NodeId> {
    Ok(NodeId(Row::load(graph, id)?.node))
}

pub fn was_running(graph: &Snapshot, id: u64, at: Timestamp) -> Result<bool> {
    let Session { start, end, .. } = Row::load(graph, id)?.session;
    Ok(start <= at && end.is_none_or(|end| at <= end))
}

pub fn shards(graph: &Snapshot, id: u64) -> Result<Vec<ShardKey>> {
    let (first, last) = Row::load(graph, id)?.hours;
    Ok(shard::keys(graph, first..=last)?.into_iter().filter(|key| key.session == id).collect())
}

/// Updates a session's totals after one of its shards has changed from `old` to `new`.
pub fn update_totals(
    tx: &mut WriteTx,
    names: &Names,
    key: ShardKey,
    old: &[ShardEntry],
    new: &[ShardEntry],
) -> Result<()> {
    let Some(mut row) = Row::find(tx, key.session.to_be_bytes())? else { return Ok(()) };
    for (entries, sign) in [(new, 1), (old, -1)] {
        for frame in entries.iter().filter(|entry| entry.evidence == Evidence::Frame) {
            row.session.frames = row.session.frames.saturating_add_signed(sign);
            row.millis += sign * frame.millis;
        }
    }
    row.hours = (row.hours.0.min(key.hour), row.hours.1.max(key.hour));
    row.save(tx, names)
}
