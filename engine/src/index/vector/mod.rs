//! Search for the nearest vectors.
//!
//! An index takes its vectors from one of two sources:
//!
//! - The indexed property is itself a list of numbers. The index is then derived from the graph like
//!   a text index, and a search takes its final scores from the property.
//! - The definition names a model, and the host program supplies a vector for the indexed values of
//!   each node. Those vectors are only in the index's files. A node whose vector is lost, or whose
//!   values change, waits for a new one.
//!
//! Both have the same files: a `manifest` that lists `segment`s, which never change. A segment holds
//! each vector twice, after a fixed `rotation`. Its `codes` have one bit for each dimension, and a
//! `search` scans them all. A `row` has ten bits, and is read only if its code is promising.
//!
//! `files` opens and deletes the files. `writer` changes an index, and `catch_up` says when. `seen`
//! works out what one transaction sees of an index, for `reader` and for `waiting`.
//!
//! May use: `folders`, `outbox`, `source`, `text`.

mod catch_up;
mod codes;
mod files;
mod ids;
mod manifest;
mod query;
mod reader;
mod rotation;
mod row;
mod search;
mod seen;
mod segment;
mod similarity;
mod source;
mod waiting;
mod writer;

pub use crate::layout::catalog::{Similarity, VectorOptions};
pub(super) use catch_up::OUTBOX_LIMIT;
pub(crate) use files::VectorIndexes;
pub use query::{Neighbour, VectorQuery};
pub use similarity::MAX_DIMENSIONS;
pub(super) use source::check_definition;
pub use source::find;
pub use waiting::{VectorCounts, Waiting};
