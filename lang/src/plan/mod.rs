//! The planner turns a logical plan into the steps that the executor runs.
//!
//! This is the only stage that reads the counts and the indexes of the store. `lower` walks the
//! logical plan, and most operators become one step each. `clauses` prepares each pattern, and
//! `join` picks the order of its nodes and relationships. It asks `estimate` how many rows to
//! expect, and `start` how to find a first node or relationship, which may be through `access` or
//! `hashing`. `step` defines the result, and `explain` prints it.
//!
//! Named rewrites then improve the steps. `rewrite` has their switches and the small ones.
//! `intersect` closes cycles, `count` multiplies what is only counted, and `reuse` marks what can
//! run once or on several threads. They ask `dataflow` what a step reads and fills. `warn` points
//! out what is still slow.
//!
//! May use: `logical`, `rows`, `expr`, `functions`, `host`, `budget`, `error`.

mod access;
mod clauses;
mod count;
mod dataflow;
mod estimate;
mod explain;
mod hashing;
mod intersect;
mod join;
mod lower;
mod reuse;
mod rewrite;
mod start;
mod step;
mod warn;

pub(crate) use crate::logical::ShortestPath;
pub(crate) use explain::explain;
pub(crate) use lower::plan;
pub(crate) use rewrite::Rewrites;
pub(crate) use step::{
    Access, Aggregate, Aggregation, Branch, Counting, EdgeAccess, Estimate, Factor, Hop, Lookup,
    Meet, Memo, Merge, Op, OptionalFactors, Plan, Probe, QueryPlan, Relation, Role, Sort, Source,
    Step, Walk,
};
