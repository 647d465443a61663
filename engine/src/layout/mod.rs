//! Lays a property graph out in the keys and values of the table. `docs/format.md` gives the bytes.
//!
//! - [`records`] stores labels and properties, and [`codec`] encodes each value.
//! - [`adjacency`] stores the edges of each node, and [`labels`] stores which nodes have a label.
//! - [`long_values`] stores values that are too long for a record, in [`value_blocks`]. It uses
//!   [`near_duplicates`] to compress similar texts together.
//! - [`catalog`] lists the names, the indexes and the [`constraints`].
//! - [`decoded`] holds these structures in memory, and [`changes`] tracks writes to them.
//! - [`transaction`] joins them to one transaction on the table. The layers above start there.
//!
//! May use: `storage`, `value`, `error`.

pub(crate) mod adjacency;
pub(crate) mod catalog;
pub(crate) mod changes;
pub(crate) mod codec;
pub(crate) mod constraints;
pub(crate) mod decoded;
pub(crate) mod labels;
pub(crate) mod long_values;
pub(crate) mod near_duplicates;
pub(crate) mod records;
pub(crate) mod transaction;
pub(crate) mod value_blocks;
