pub(crate) mod backend;
pub(crate) mod bytes;
pub(crate) mod cache;
pub(crate) mod header;
pub(crate) mod log;
pub(crate) mod migrate;
pub(crate) mod replace;
pub(crate) mod table;
