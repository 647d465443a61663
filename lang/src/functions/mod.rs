//! Functions of values alone.
