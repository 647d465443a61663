//! Checks how much room long values take.

use fastrand::Rng;

use crate::storage::table::Keyspace;
use crate::{Result, Store};

/// Each length would put a block of 32 values just past the size of a page.
#[test]
fn blocks_of_long_values_fill_their_pages() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    for length in [240, 480] {
        let store = Store::in_memory()?;
        store.write(|tx| {
            let key = tx.name("text");
            let mut text = || {
                (0..rng.usize(length - 50..length + 50))
                    .map(|_| rng.lowercase())
                    .collect::<String>()
            };
            (0..2000).try_for_each(|_| tx.create_node(&[], &[(key, text().into())]).map(drop))
        })?;
        let (keyspace, mut used, mut taken) = (Keyspace::LongValues as u8, 0, 0);
        store.snapshot()?.tx.table.scan(&[keyspace], &[keyspace + 1], false, |_, block| {
            (used, taken) = (used + block.len(), taken + (block.len() + 24).next_power_of_two());
            Ok(true)
        })?;
        assert!(used * 10 > taken * 9, "{used} of {taken} bytes");
        store.check()?;
    }
    Ok(())
}
