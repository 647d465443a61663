//! Starts, stops and stores sessions.

use chronicle_engine::{NodeId, Snapshot, Value, WriteTx};
use jiff::Timestamp;

use super::classifier::Classifier;
use crate::history::fold::shard::{self, ShardEntry, ShardKey};
use crate::history::schema::rows::v1;
use crate::history::schema::table::Table;
use crate::history::schema::{Evidence, Meta, Names, datetime, integer, seconds};
use crate::history::{Error, History, Result};
use crate::privacy::Masked;
use crate::record::{Event, kind};

const SESSIONS: Table<v1::Session> = Table::new("sessions");

/// The arguments for starting a session.
#[derive(Clone, Copy, Default)]
pub struct NewSession<'a> {
    pub label: Option<&'a Masked>,
    pub start: Timestamp,
    /// The time at which the session should stop automatically.
    pub until: Option<Timestamp>,
    /// The seconds between samples, if the session overrides the setting.
    pub interval: Option<f64>,
}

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

pub(in crate::history) struct Row {
    pub session: Session,
    pub node: u64,
    pub millis: i64,
    /// The hours of its first and last shards.
    pub hours: (u32, u32),
}

impl Row {
    fn find(graph: &Snapshot, key: impl AsRef<[u8]>) -> Result<Option<Row>> {
        Ok(SESSIONS.get(graph, key)?.map(Row::from))
    }

    fn load(graph: &Snapshot, id: u64) -> Result<Row> {
        Row::find(graph, id.to_be_bytes())?.ok_or(Error::NoSession(id))
    }

    fn save(&self, tx: &mut WriteTx, names: &Names) -> Result<()> {
        let Session { id, label, start, until, end, interval, frames } = &self.session;
        let time = |time: &Option<Timestamp>| {
            time.map_or(Value::Null, |time| datetime(time.as_millisecond()))
        };
        let properties = [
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
        ];
        tx.set_properties(NodeId(self.node).into(), &properties)?;
        SESSIONS.put(tx, id.to_be_bytes(), &self.into())
    }

    /// Returns the event that marks the session's start or stop.
    fn event(&self, kind: &str, ts: Timestamp) -> Event {
        Event {
            ts,
            kind: kind.into(),
            text: self.session.label.clone().unwrap_or_default(),
            app: None,
        }
    }
}

impl History {
    /// Opens a session and writes its `session_start` event.
    pub fn start_session(&self, new: NewSession) -> Result<Session> {
        self.write(|fold| {
            fold.meta.last_session += 1;
            let (id, label) =
                (fold.meta.last_session, new.label.map(|label| label.trim().to_owned()));
            fold.meta.running_sessions.push(id);
            let NewSession { start, until, interval, .. } = new;
            let session = Session {
                id,
                label: label.filter(|label| !label.is_empty()),
                start,
                until,
                end: None,
                interval,
                frames: 0,
            };
            let (node, hour) = (
                fold.tx.create_node(&[fold.names.session], &[])?,
                shard::hour(start.as_millisecond()),
            );
            let row = Row { session, node: node.0, millis: 0, hours: (hour, hour) };
            row.save(fold.tx, &fold.names)?;
            fold.store_session_event(row.event(kind::SESSION_START, start), (id, node))?;
            Ok(row.session)
        })
    }

    /// Ends a session and writes its `session_stop` event. It also extracts the session's frames
    /// again, without the boilerplate that has been learned since they arrived. Returns `false` if
    /// the session had already ended.
    pub fn stop_session(&self, id: u64, at: Timestamp) -> Result<bool> {
        self.write(|fold| {
            let mut row = Row::load(fold.tx, id)?;
            if row.session.end.is_some() {
                return Ok(false);
            }
            let end = at.max(row.session.start);
            row.session.end = Some(end);
            row.save(fold.tx, &fold.names)?;
            fold.meta.running_sessions.retain(|running| *running != id);
            let mut classifier = Classifier::default();
            for key in shards(fold.tx, id)? {
                fold.reread(self.rules(), key, |_| true, Some(&mut classifier))?;
            }
            fold.store_session_event(row.event(kind::SESSION_STOP, end), (id, NodeId(row.node)))?;
            Ok(true)
        })
    }

    pub fn session(&self, id: u64) -> Result<Option<Session>> {
        Ok(Row::find(&self.store.snapshot()?, id.to_be_bytes())?.map(|row| row.session))
    }

    /// Returns the sessions that have not ended, oldest first. It reads one row for each, plus the
    /// row of counters.
    pub fn running_sessions(&self) -> Result<Vec<Session>> {
        let graph = self.store.snapshot()?;
        Meta::load(&graph)?
            .running_sessions
            .iter()
            .map(|id| Ok(Row::load(&graph, *id)?.session))
            .collect()
    }
}

/// Returns every session, oldest first.
pub(in crate::history) fn all(graph: &Snapshot) -> Result<Vec<Session>> {
    let rows = SESSIONS.keys(graph, &[], None)?.into_iter().map(|key| Row::find(graph, key));
    rows.filter_map(Result::transpose).map(|row| Ok(row?.session)).collect()
}

/// Removes a session whose evidence has already been deleted.
pub(in crate::history) fn remove(tx: &mut WriteTx, id: u64) -> Result<()> {
    let node = node(tx, id)?;
    tx.detach(node)?;
    tx.delete_node(node)?;
    SESSIONS.remove(tx, id.to_be_bytes())
}

pub(in crate::history) fn remove_label(tx: &mut WriteTx, names: &Names, id: u64) -> Result<()> {
    let mut row = Row::load(tx, id)?;
    row.session.label = None;
    row.save(tx, names)
}

pub(in crate::history) fn node(graph: &Snapshot, id: u64) -> Result<NodeId> {
    Ok(NodeId(Row::load(graph, id)?.node))
}

pub(in crate::history) fn was_running(graph: &Snapshot, id: u64, at: Timestamp) -> Result<bool> {
    let Session { start, end, .. } = Row::load(graph, id)?.session;
    Ok(start <= at && end.is_none_or(|end| at <= end))
}

pub(in crate::history) fn shards(graph: &Snapshot, id: u64) -> Result<Vec<ShardKey>> {
    let (first, last) = Row::load(graph, id)?.hours;
    Ok(shard::keys(graph, first..=last)?.into_iter().filter(|key| key.session == id).collect())
}

/// Updates a session's totals after one of its shards has changed from `old` to `new`.
pub(in crate::history) fn update_totals(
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
