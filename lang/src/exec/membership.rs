//! Speeds up `IN` with a hash set when many rows test against the same long list.

use std::cell::RefCell;
use std::sync::Arc;

use chronicle_engine::Value;
use rustc_hash::FxHashSet;

use crate::Result;
use crate::budget::Budget;
use crate::functions::operators;

const MIN_LIST_LEN: usize = 32;
const CACHED_LISTS: usize = 4;

struct Recent {
    list: Arc<[Value]>,
    /// The set is built when the same list is seen a second time.
    items: Option<FxHashSet<Value>>,
}

#[derive(Default)]
pub(super) struct Lists(RefCell<Vec<Recent>>);

impl Lists {
    pub fn contains(&self, item: &Value, list: &Value, budget: &Budget) -> Result<Option<bool>> {
        // For these types, Cypher's `=` agrees with the equality that the set uses. That is not so
        // for NaN or for a value that can contain null.
        let is_plain =
            matches!(item, Value::Int(_) | Value::Str(_) | Value::Node(_) | Value::Edge(_));
        if let Value::List(list) = list
            && is_plain
            && list.len() >= MIN_LIST_LEN
        {
            let mut recent = self.0.borrow_mut();
            if let Some(known) = recent.iter_mut().find(|known| Arc::ptr_eq(&known.list, list)) {
                let items = known.items.get_or_insert_with(|| list.iter().cloned().collect());
                let found = items.contains(item);
                return Ok((found || !items.contains(&Value::Null)).then_some(found));
            }
            // A list that only this cache still holds can never be seen again, so it is dropped.
            recent.retain(|known| Arc::strong_count(&known.list) > 1);
            recent.truncate(CACHED_LISTS - 1);
            recent.insert(0, Recent { list: Arc::clone(list), items: None });
        }
        budget.touch(std::slice::from_ref(list))?;
        operators::contained_in(item, list)
    }
}
