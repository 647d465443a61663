//! Bringing a store that an earlier release wrote up to this format.

use crate::Result;
use crate::storage::bytes::{Reader, put_uint};
use crate::storage::table::{Kv, Space};

/// Rewrites the keys and values of one version as the next version has them. The log may hold
/// entries, with records and links that the blocks and chunks lack.
pub(crate) type Migration = fn(&mut Kv) -> Result<()>;

/// The first takes version 1 to 2. A change to the stored bytes adds one, and never edits one.
pub(crate) const MIGRATIONS: &[Migration] = &[];

/// The version of the stored bytes. A store with a higher one is refused.
pub const FORMAT_VERSION: u64 = 1 + MIGRATIONS.len() as u64;

/// Runs the migrations that a store lacks, in the caller's one transaction.
pub(crate) fn migrate(kv: &mut Kv, migrations: &[Migration]) -> Result<()> {
    let key = [Space::Head as u8];
    // Every version's head starts with its number.
    let split = |kv: &Kv| {
        let head = kv.get(&key, |head| {
            let mut reader = Reader(head);
            Ok((reader.uint()?, reader.0.to_vec()))
        });
        head.map(Option::unwrap_or_default)
    };
    while let version @ 1.. = split(kv)?.0
        && let Some(migration) = migrations.get(version as usize - 1)
    {
        migration(kv)?;
        let mut head = Vec::new();
        put_uint(&mut head, version + 1);
        head.extend(split(kv)?.1);
        kv.put(&key, &head)?;
    }
    Ok(())
}
