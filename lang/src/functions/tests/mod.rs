//! Tests the functions and operators.

mod properties;
mod tables;
