//! Checks that a block of records returns exactly what was put in, and that it refuses damage.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::Result;
use crate::layout::codec::{Cell, Stored};
use crate::layout::records::block::{Block, Field, NewCell, ROWS};

fn cell(rng: &mut Rng, kind: u8) -> Stored {
    let odd = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::MIN, f64::MIN_POSITIVE];
    match kind % 7 {
        0 => Stored::Int(1_700_000_000_000 + 1000 * rng.i64(-99..99)),
        1 => Stored::Int([i64::MIN, i64::MAX, 0, -1, rng.i64(..)][rng.usize(..5)]),
        2 => Stored::Float((f64::from(rng.u8(..)) / 2.0).to_bits()),
        3 => Stored::Float(odd[rng.usize(..odd.len())].to_bits()),
        4 => Stored::Long(rng.u64(..) >> rng.u8(..64)),
        5 => Stored::Int(7),
        _ => Stored::Other([vec![4], vec![rng.u8(..); rng.usize(..99)]].concat().into()),
    }
}

/// Replaces random rows of a block several times, and compares it with a map each time. Returns the
/// block's final bytes.
fn rewrite(rng: &mut Rng) -> Result<Vec<u8>> {
    let (mut model, mut bytes) = (BTreeMap::<(Field, u8), Stored>::new(), Vec::new());
    let fields = [3, 9, 60][rng.usize(..3)];
    for _ in 0..8 {
        let replaced = [u64::MAX, rng.u64(..), 1 << rng.u8(..64)][rng.usize(..3)];
        let is_replaced = |row: u8| replaced >> row & 1 == 1;
        model.retain(|(_, row), _| !is_replaced(*row) || rng.bool());
        for _ in 0..rng.usize(..400) {
            let (field, row) = (rng.u8(..fields), rng.u8(..64));
            let kind = if rng.u8(..50) == 0 { rng.u8(..) } else { field };
            model.extend(is_replaced(row).then(|| ((Field(field.into()), row), cell(rng, kind))));
        }
        let new = model.iter().filter(|((_, row), _)| is_replaced(*row));
        let new = new.map(|(&(field, row), stored)| NewCell { field, row, cell: stored.cell() });
        bytes = Block::new(&bytes)?.rewritten(replaced, &new.collect::<Vec<_>>())?;
        let (block, mut found) = (Block::new(&bytes)?, BTreeMap::new());
        for row in 0..ROWS {
            block
                .visit(row, |field, cell| _ = found.insert((field, row as u8), Stored::of(cell)))?;
            let field = Field(rng.u32(..=u32::from(fields)));
            assert!(block.get(row, field)? == model.get(&(field, row as u8)).map(Stored::cell));
        }
        assert!(found == model);
    }
    assert!(Block::new(&bytes)?.rewritten(u64::MAX, &[])?.is_empty());
    Ok(bytes)
}

#[test]
fn a_block_agrees_with_a_map() -> Result<()> {
    (0..60).try_for_each(|seed| rewrite(&mut Rng::with_seed(seed)).map(drop))
}

#[test]
fn a_damaged_block_causes_no_panic() -> Result<()> {
    let (rng, mut refused) = (&mut Rng::with_seed(0), 0);
    let whole = rewrite(rng)?;
    for _ in 0..2000 {
        let mut bytes =
            whole[..whole.len() - rng.usize(..2) * rng.usize(..whole.len() - 1)].to_vec();
        let at = rng.usize(..bytes.len().min(300));
        bytes[at] = rng.u8(..);
        let read = Block::new(&bytes).and_then(|block| {
            block.rewritten(1, &[NewCell { field: Field(1), row: 0, cell: Cell::Int(1) }])?;
            (0..ROWS).try_for_each(|row| block.visit(row, |_, _| {}))
        });
        refused += usize::from(read.is_err());
    }
    assert!(refused > 100, "{refused}");
    Ok(())
}
