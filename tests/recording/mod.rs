//! The recording commands, end to end.
