//! Functions and operators.

mod properties;
mod tables;
