//! Setting Chronicle up on a machine.

pub mod autostart;
pub mod clients;
