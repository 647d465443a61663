//! Folds the whole graph again, either for a build or because the half-life has changed.

use std::collections::BTreeSet;

use chronicle_engine::{Graph, NodeId, Snapshot};
use schemars::JsonSchema;
use serde::Serialize;

use super::fold::resolver::Resolver;
use super::fold::sessions;
use super::fold::{Fold, shard};
use super::schema::Meta;
use super::{Error, History, Result, documents};
use crate::extract::Rules;

/// A half-life much shorter than a shard's hour has little meaning, and would leave `heat` with no
/// precision.
const MIN_HALF_LIFE_HOURS: f64 = 0.01;

/// Reports what a build did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct BuildReport {
    pub shards: usize,
    /// The number of nodes in the graph after the build.
    pub nodes: u64,
    pub edges: u64,
    /// The number of nodes and edges that the build created, changed or removed.
    pub changed: usize,
}

/// Returns the half-life with which every `heat` in the graph was computed, or `None` if decay is
/// off.
pub fn half_life_hours(graph: &Snapshot) -> Result<Option<f64>> {
    Ok(Meta::load(graph)?.half_life_hours)
}

impl History {
    /// Folds the graph again from its shards. A `full` build first extracts the facts again, for
    /// one session or for the whole history, so that changed extraction tables apply to old
    /// evidence.
    pub fn build(&self, full: bool, session: Option<u64>) -> Result<BuildReport> {
        let own = if full { self.own_rules()? } else { None };
        self.transact(|tx| {
            let mut fold = Fold::new(tx)?;
            let keys = match session {
                Some(session) => sessions::shards(fold.tx, session)?,
                None => shard::keys(fold.tx, 0..=u32::MAX)?,
            };
            let mut changed = 0;
            if full {
                let rules = own.as_ref().unwrap_or_else(|| Rules::built_in());
                // Each fold takes a few days of shards, so that memory use does not grow with the
                // history.
                let mut held = BTreeSet::new();
                for keys in keys.chunks(64) {
                    for key in keys {
                        for entry in shard::load(fold.tx, *key)? {
                            held.extend(documents::of(fold.tx, NodeId(entry.node))?);
                        }
                    }
                    keys.iter().try_for_each(|key| fold.reread(rules, *key, |_| true, None))?;
                    changed += fold.finish()?;
                    fold = Fold::new(tx)?;
                }
                documents::read_again(fold.tx, rules, held, &BTreeSet::new())?;
            }
            fold.stale.extend(Resolver::all_ids(fold.tx)?);
            changed += fold.finish()?;
            Ok(BuildReport {
                shards: keys.len(),
                nodes: tx.node_count(None)?,
                edges: tx.edge_count(None)?,
                changed,
            })
        })
    }

    /// Creates the indexes that the history needs and lacks, and returns their number.
    pub(crate) fn restore_indexes(&self) -> Result<usize> {
        self.transact(super::schema::indexes::restore)
    }

    /// Sets the half-life, or turns decay off if `hours` is `None`. Changing the value costs as
    /// much as a build.
    pub fn set_half_life_hours(&self, hours: Option<f64>) -> Result<()> {
        if hours.is_some_and(|hours| !(hours.is_finite() && hours >= 0.0)) {
            return Err(Error::Refused(
                "the half-life must be a number of hours, or 0 for no decay".into(),
            ));
        }
        let hours = hours.filter(|hours| *hours > 0.0).map(|hours| hours.max(MIN_HALF_LIFE_HOURS));
        if half_life_hours(&self.store.snapshot()?)? == hours {
            return Ok(());
        }
        self.write(|fold| {
            fold.meta.half_life_hours = hours;
            fold.stale.extend(Resolver::all_ids(fold.tx)?);
            Ok(())
        })
    }
}
