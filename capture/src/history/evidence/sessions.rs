//! Starts and stops sessions.

use chronicle_engine::NodeId;
use jiff::Timestamp;

use super::classifier::Classifier;
use crate::history::fold::sessions::{Row, Session, shards};
use crate::history::fold::shard;
use crate::history::schema::Meta;
use crate::history::{History, Result};
use crate::privacy::Masked;
use crate::record::{Event, kind};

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

impl Row {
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
