//! Sorts events on disk, in an unnamed temporary SQLite database.
//!
//! Events cannot be masked before they are spooled, because whether one is private is known only
//! after it is joined with the others. Instead, everything but the times and the bucket number is
//! encrypted, under a key that exists only in memory.

use chronicle_engine::Key;
use rusqlite::{Connection, Statement};

use super::Event;
use crate::sources::import::Error;

pub type Events<'s> = Box<dyn Iterator<Item = Result<Event, Error>> + 's>;

pub struct Spool {
    database: Connection,
    key: Key,
    count: i64,
}

impl Spool {
    pub fn new() -> Result<Self, Error> {
        let key = Key::generate().map_err(failed)?;
        let database = Connection::open("").map_err(failed)?;
        let schema = "PRAGMA journal_mode = OFF;
            CREATE TABLE events (number INTEGER PRIMARY KEY, bucket, start, finish, sealed);
            CREATE INDEX by_bucket ON events (bucket);
            BEGIN";
        database.execute_batch(schema).map_err(failed)?;
        Ok(Self { database, key, count: 0 })
    }

    pub fn push(&mut self, event: &Event) -> Result<(), Error> {
        self.count += 1;
        let bytes = postcard::to_stdvec(event).map_err(failed)?;
        let sealed = self.key.encrypt("event", &bytes).map_err(failed)?;
        let row = (self.count, event.bucket as i64, event.start, event.end, sealed);
        let insert = self.database.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?)");
        insert.and_then(|mut insert| insert.execute(row)).map(drop).map_err(failed)
    }

    /// Prepares a query for the events of `buckets`, to be passed to [`Spool::read`].
    pub fn select(&self, buckets: &[usize]) -> Result<Statement<'_>, Error> {
        let buckets: Vec<_> = buckets.iter().map(usize::to_string).collect();
        let query = format!(
            "SELECT sealed FROM events WHERE bucket IN ({})
             ORDER BY start, finish DESC, number",
            buckets.join(",")
        );
        self.database.prepare(&query).map_err(failed)
    }

    /// Returns the events that `query` selects, oldest first.
    pub fn read<'s>(&'s self, query: &'s mut Statement) -> Result<Events<'s>, Error> {
        let rows = query.query_map([], |row| row.get(0));
        let event = |row: Result<Vec<u8>, _>| {
            let bytes = self.key.decrypt("event", &row.map_err(failed)?).map_err(failed)?;
            postcard::from_bytes::<Event>(&bytes).map_err(failed)
        };
        Ok(Box::new(rows.map_err(failed)?.map(event)))
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("cannot sort the events in the temporary folder: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_back_sorted_and_are_not_legible_meanwhile() {
        let mut spool = Spool::new().unwrap();
        for (start, bucket) in [(30, 0), (20, 1), (10, 0)] {
            spool
                .push(&Event { start, bucket, title: "CANARY".into(), ..Event::default() })
                .unwrap();
        }
        let legible = "SELECT count(*) FROM events WHERE instr(sealed, CAST('CANARY' AS BLOB))";
        assert_eq!(spool.database.query_row(legible, [], |row| row.get::<_, i64>(0)).unwrap(), 0);

        let mut query = spool.select(&[0]).unwrap();
        let events = spool.read(&mut query).unwrap().map(Result::unwrap);
        let events: Vec<_> = events.map(|event| (event.start, event.title)).collect();
        assert_eq!(events, [(10, "CANARY".into()), (30, "CANARY".into())]);
    }
}
