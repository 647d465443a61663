pub(crate) mod adjacency;
pub(crate) mod catalog;
pub(crate) mod codec;
pub(crate) mod labels;
pub(crate) mod long_values;
pub(crate) mod near_duplicates;
pub(crate) mod records;
