//! The planner turns a logical plan into the steps that the executor runs.
//!
//! This is the only stage that reads the counts and the indexes of the store. `lower` walks the
//! logical plan, and most operators become one step each. A pattern goes to `join`, which picks the
//! order of its nodes and relationships and asks `access` how to find each starting node. `rewrite`
//! then improves each finished list of steps. `step` defines the result, and `explain` prints it.
//!
//! May use: `logical`, `expr`, `functions`, `host`, `budget`, `error`.

mod access;
mod explain;
mod join;
mod lower;
mod rewrite;
mod step;

pub(crate) use explain::explain;
pub(crate) use lower::plan;
pub(crate) use rewrite::Rewrites;
pub(crate) use step::{
    Access, Aggregate, Aggregation, Hop, Merge, Op, Plan, Probe, QueryPlan, Sort, Source, Step,
    Walk,
};
