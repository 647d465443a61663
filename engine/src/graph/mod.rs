pub(crate) mod check;
pub(crate) mod read;
pub(crate) mod replace;
pub(crate) mod snapshot;
pub(crate) mod store;
pub(crate) mod view;
pub(crate) mod write;
