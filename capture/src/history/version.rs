//! Holds the version of the schema, which both the schema and the error messages need.

/// The version of the schema. Raise it for any change to the rows of the side tables or to the
/// meaning of the graph, and add a matching entry in [`migrate`](super::migrate).
pub const VERSION: u32 = 2;
