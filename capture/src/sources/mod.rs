//! Where records come from.

pub mod demo;
pub mod import;
pub(crate) mod screen;
