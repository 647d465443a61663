//! Upgrades a store that an earlier release wrote to the current format.

use crate::storage::bytes::{Reader, put_uint};
use crate::storage::table::{Keyspace, Table};
use crate::{FORMAT_VERSION, Result};

/// Rewrites the keys and values of one version in the format of the next. It must allow for entries
/// in the log, which hold records and links that the blocks and chunks lack.
pub(crate) type Migration = fn(&mut Table) -> Result<()>;

/// The first migration takes version 1 to version 2. A change to the stored bytes raises
/// [`FORMAT_VERSION`] and adds a migration. A released migration is never edited.
pub(crate) const MIGRATIONS: [Migration; FORMAT_VERSION as usize - 1] = [
    // Version 2 adds points, vector indexes, indexes of edges and more kinds of constraint. It changes
    // no bytes, but version 1 would misread those, or write without keeping them in step.
    |_| Ok(()),
];

/// Runs the migrations that a store still needs, all in the caller's transaction.
pub(crate) fn migrate(table: &mut Table, migrations: &[Migration]) -> Result<()> {
    let key = [Keyspace::Header as u8];
    // In every version, the header starts with the version's number.
    let split = |table: &Table| {
        let header = table.get(&key, |header| {
            let mut reader = Reader(header);
            Ok((reader.uint()?, reader.0.to_vec()))
        });
        header.map(Option::unwrap_or_default)
    };
    while let version @ 1.. = split(table)?.0
        && let Some(migration) = migrations.get(version as usize - 1)
    {
        migration(table)?;
        let mut header = Vec::new();
        put_uint(&mut header, version + 1);
        header.extend(split(table)?.1);
        table.put(&key, &header)?;
    }
    Ok(())
}
