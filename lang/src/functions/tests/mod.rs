//! Functions and operators.

mod properties;
