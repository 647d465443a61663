//! Caches the replies of models. A reply may repeat anything that its model was sent, so replies
//! are kept in the store, where forgetting erases them in the same transaction as the evidence.

use std::hash::{BuildHasher, RandomState};

use chronicle_engine::{Snapshot, WriteTx};
use jiff::Timestamp;
use serde_json::Value;

use crate::history::schema::side_table::SideTable;
use crate::history::schema::{EPOCHS, epoch};
use crate::history::{Error, History, Result, find};
use crate::privacy::Rules;

/// Each row holds the time at which a reply was stored, and the reply as JSON.
const REPLIES: SideTable<(i64, String)> = SideTable::new("replies");

/// When the cache holds this many replies, the older half is deleted.
const MAX_REPLIES: usize = 512;

/// A number that every `forget` and every restore changes. What was read in one epoch must not be
/// used in another, because it may include text that is gone, or ids that now mean something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Epoch(u64);

impl Epoch {
    #[doc(hidden)]
    pub fn number(self) -> u64 {
        self.0
    }

    fn of(graph: &Snapshot) -> Result<Epoch> {
        epoch(graph).map(Epoch)
    }

    pub(in crate::history) fn check(self, graph: &Snapshot) -> Result<()> {
        if Epoch::of(graph)? == self { Ok(()) } else { Err(Error::Outdated) }
    }
}

impl History {
    /// Returns the current epoch. Call this before reading anything that will be sent to a model.
    pub fn epoch(&self) -> Result<Epoch> {
        Epoch::of(&self.store.snapshot()?)
    }

    /// Begins the epoch of a history that is about to replace another. It is random, because the
    /// other may be too damaged to tell its own.
    pub(crate) fn begin_unrelated_epoch(&self) -> Result<()> {
        let epoch = RandomState::new().hash_one(());
        self.transact(|tx| EPOCHS.put(tx, [], &epoch))
    }

    pub fn reply(&self, key: &str) -> Result<Option<Value>> {
        let kept = REPLIES.get(&self.store.snapshot()?, key)?;
        kept.map(|(_, json)| serde_json::from_str(&json).map_err(|error| REPLIES.damaged(error)))
            .transpose()
    }

    /// Masks a reply, stores it and returns the masked form. It fails if `epoch` is no longer
    /// current.
    pub fn cache_reply(
        &self,
        epoch: Epoch,
        key: &str,
        mut reply: Value,
        rules: &Rules,
    ) -> Result<Value> {
        self.transact(|tx| {
            epoch.check(tx)?;
            mask(tx, &mut reply, rules)?;
            make_room(tx)?;
            REPLIES.put(tx, key, &(Timestamp::now().as_millisecond(), reply.to_string()))?;
            Ok(reply)
        })
    }

    /// Removes the replies whose keys begin with `prefix`.
    pub fn discard_replies(&self, prefix: &str) -> Result<()> {
        self.transact(|tx| clear(tx, prefix))
    }
}

/// Masks every string in `value` except the ids of existing entities. Such an id is already stored,
/// and must stay intact even if it looks like a secret key.
fn mask(graph: &Snapshot, value: &mut Value, rules: &Rules) -> Result<()> {
    match value {
        Value::String(text) => {
            let masked = rules.mask_text(text);
            if *masked != **text && find(graph, text)?.is_empty() {
                *text = masked.to_string();
            }
            Ok(())
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| mask(graph, item, rules)),
        Value::Object(map) => map.values_mut().try_for_each(|item| mask(graph, item, rules)),
        _ => Ok(()),
    }
}

fn make_room(tx: &mut WriteTx) -> Result<()> {
    let keys = REPLIES.keys(tx, &[], None)?;
    if keys.len() < MAX_REPLIES {
        return Ok(());
    }
    let dated = keys.into_iter().map(|key| Ok((REPLIES.get(tx, &key)?.map(|(at, _)| at), key)));
    let mut dated = dated.collect::<Result<Vec<_>>>()?;
    dated.sort();
    dated[..MAX_REPLIES / 2].iter().try_for_each(|(_, key)| remove(tx, key))
}

pub(in crate::history) fn clear(tx: &mut WriteTx, prefix: &str) -> Result<()> {
    let keys = REPLIES.keys(tx, &[], None)?;
    let mut chosen = keys.iter().filter(|key| key.starts_with(prefix.as_bytes()));
    chosen.try_for_each(|key| remove(tx, key))
}

fn remove(tx: &mut WriteTx, key: &[u8]) -> Result<()> {
    tx.note_leftovers();
    REPLIES.remove(tx, key)
}

/// Removes every reply and advances the epoch, so that replies that are still in flight are
/// rejected.
pub(in crate::history) fn end_epoch(tx: &mut WriteTx) -> Result<()> {
    clear(tx, "")?;
    let Epoch(now) = Epoch::of(tx)?;
    EPOCHS.put(tx, [], &now.wrapping_add(1))
}
