//! Connects Chronicle to the rest of the user's machine: MCP clients, the start at login, and the
//! address at which others reach the server. Nothing here opens the history.
//!
//! May use: `terminal`.

pub mod address;
pub mod autostart;
pub mod clients;
