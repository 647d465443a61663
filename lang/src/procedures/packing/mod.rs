//! `budget.pack`: fitting an outline into a number of bytes.

mod outline;

use crate::{Result, Value};
use chronicle_engine::Graph;
use rustc_hash::FxHashMap;

use super::arguments::{Fields, count, invalid, list, size};
use super::{Definition, Rows};
use outline::Item;

pub(super) const PROCEDURES: &[Definition] = &[(
    "budget.pack(items :: LIST<MAP>, bytes :: INTEGER) :: (item, omitted)",
    "The {text, score, key, parent} items with the highest scores whose lines fit, each under its \
     parent, which is the key of an earlier item. Items with no text are passed over",
    pack,
)];

fn pack(_: &dyn Graph, arguments: &[Value]) -> Result<Rows> {
    let (mut items, mut values, mut keys) = (Vec::new(), Vec::new(), FxHashMap::default());
    for value in list(&arguments[0]) {
        let fields = Fields(value);
        let Some(text) = fields.string("text")? else { continue };
        let parent = fields.string("parent")?.map(|key| {
            keys.get(key)
                .copied()
                .ok_or_else(|| invalid(format!("no earlier item has the key `{key}`")))
        });
        let parent = parent.transpose()?;
        keys.extend(fields.string("key")?.map(|key| (key, items.len())));
        items.push(Item { parent, bytes: text.len() + 1, score: fields.number("score")? });
        values.push(value);
    }
    let kept = outline::pack(&items, size(&arguments[1]));
    let scored = |i: &usize| items[*i].score.is_some();
    let omitted =
        (0..items.len()).filter(scored).count() - kept.iter().copied().filter(scored).count();
    Ok(kept.into_iter().map(|i| vec![values[i].clone(), count(omitted)]).collect())
}
