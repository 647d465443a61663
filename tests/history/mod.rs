//! The history commands, end to end.
