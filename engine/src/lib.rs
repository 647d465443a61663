//! An embedded property graph.

mod order;
mod temporal;
mod value;

pub use temporal::{Duration, Temporal, civil_from_days, days_from_civil};
pub use value::{Edge, Map, Name, NodeId, Path, Value};
