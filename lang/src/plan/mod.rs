//! The planner turns a logical plan into the steps that the executor runs.
//!
//! This is the only stage that reads the counts and the indexes of the store. `step` defines the
//! result, and `explain` prints it.
//!
//! | Files | Job |
//! |---|---|
//! | `lower` | Walks the logical plan. Most operators become one step each. |
//! | `clauses` | Prepares each pattern, and joins consecutive ones. |
//! | `join`, `partial`, `estimate` | Pick the order of a pattern's nodes and relationships. |
//! | `start`, `access`, `hashing` | Find a first node or relationship, by index or hash table. |
//! | `by_properties` | Does that for a procedure, while the statement runs. |
//! | `rewrite` | Has the switch of every named rewrite, and makes the small ones. |
//! | `intersect` | Closes cycles, and makes semi and anti joins. |
//! | `count`, `parts`, `factors`, `zip` | Avoid listing what only an aggregate reads. |
//! | `reuse` | Marks what can run once, or on several threads. |
//! | `dataflow` | Tells the rewrites what a step reads and fills. |
//! | `warn` | Points out what is still slow. |
//!
//! May use: `logical`, `rows`, `expr`, `functions`, `host`, `budget`, `error`.

mod access;
mod by_properties;
mod clauses;
mod count;
mod dataflow;
mod estimate;
mod explain;
mod factors;
mod hashing;
mod intersect;
mod join;
mod lower;
mod partial;
mod parts;
mod reuse;
mod rewrite;
mod start;
mod step;
mod warn;
mod zip;

pub(crate) use crate::logical::ShortestPath;
pub(crate) use by_properties::find_by_properties;
pub(crate) use explain::explain;
pub(crate) use lower::plan;
pub(crate) use rewrite::Rewrites;
pub(crate) use step::{
    Access, Aggregate, Aggregation, Branch, Counting, EdgeAccess, Estimate, Factor, Factors, Hop,
    Lookup, Meet, Memo, Merge, Op, Plan, Probe, QueryPlan, Relation, Role, Sort, Source, Step,
    Walk,
};
