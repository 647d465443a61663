//! Defines the procedure `budget.pack`, which fits the lines of an outline into a number of bytes.
//!
//! This file reads the arguments, and `outline` chooses the lines.
//!
//! May use: `arguments`.

mod outline;

use crate::{Result, Value};
use rustc_hash::FxHashMap;

use super::ProcedureRows;
use super::arguments::{Fields, count, invalid, list, size};
use crate::host::{Context, ProcedureDefinition};
use outline::Item;

pub(super) const PROCEDURES: &[ProcedureDefinition] = &[(
    "budget.pack(items :: LIST<MAP>, bytes :: INTEGER) :: (item, omitted)",
    "The {text, score, key, parent} items with the highest scores whose lines fit, each under its \
     parent, which is the key of an earlier item. Items with no text are passed over",
    pack,
)];

/// The bytes used for one item, including its value and its entry in the map of keys.
const ITEM_BYTES: usize = size_of::<Item>() + 48;

fn pack(context: &Context, arguments: &[Value]) -> Result<ProcedureRows> {
    let (mut items, mut values, mut keys) = (Vec::new(), Vec::new(), FxHashMap::default());
    for value in list(&arguments[0]) {
        context.meter.charge(ITEM_BYTES)?;
        let fields = Fields(value);
        let Some(text) = fields.string("text")? else { continue };
        let parent = fields.string("parent")?.map(|key| {
            keys.get(key)
                .copied()
                .ok_or_else(|| invalid(format!("no earlier item has the key `{key}`")))
        });
        let parent = parent.transpose()?;
        let key = fields.string("key")?;
        context.meter.scan(key.map_or(0, str::len))?;
        keys.extend(key.map(|key| (key, items.len())));
        items.push(Item { parent, bytes: text.len() + 1, score: fields.number("score")? });
        values.push(value);
    }
    let kept = outline::pack(&items, size(&arguments[1]), context.meter)?;
    let scored = |i: &usize| items[*i].score.is_some();
    let omitted =
        (0..items.len()).filter(scored).count() - kept.iter().copied().filter(scored).count();
    context.meter.rows(kept.into_iter().map(|i| vec![values[i].clone(), count(omitted)]))
}
