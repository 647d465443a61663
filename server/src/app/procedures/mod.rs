//! The procedures of `chronicle_lang`, and its helpers for quoting, times and arguments.

pub use chronicle_lang::{arguments, quoting, register, time};
