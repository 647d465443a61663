//! Temporal functions.
