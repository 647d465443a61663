//! Bringing a store that an earlier release wrote up to this format.

use crate::storage::bytes::{Reader, put_uint};
use crate::storage::table::{Keyspace, Table};
use crate::{FORMAT_VERSION, Result};

/// Rewrites the keys and values of one version as the next version has them. The log may hold
/// entries, with records and links that the blocks and chunks lack.
pub(crate) type Migration = fn(&mut Table) -> Result<()>;

/// The first migration takes version 1 to version 2. A change to the stored bytes raises
/// [`FORMAT_VERSION`] and adds a migration. A released migration is never edited.
pub(crate) const MIGRATIONS: [Migration; FORMAT_VERSION as usize - 1] = [];

/// Runs the migrations that a store lacks, in the caller's one transaction.
pub(crate) fn migrate(table: &mut Table, migrations: &[Migration]) -> Result<()> {
    let key = [Keyspace::Header as u8];
    // Every version's head starts with its number.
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
