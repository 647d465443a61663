//! Keeps a store's bytes safe on disk, and shares them between processes. It does not know how
//! nodes and edges are laid out in those bytes.
//!
//! - [`backend`] opens every file, and [`whole_files`] is its part for files that are read and
//!   written at once. No other code reads or writes a file's contents.
//! - [`encryption`] defines what those contents look like when they are encrypted.
//! - [`file`](mod@file) holds this process's handle on the redb file, and starts transactions.
//!   [`last_read`] lets one read transaction serve several snapshots.
//! - [`table`] is the one table of byte keys and values, and [`bytes`] encodes the numbers in it.
//! - [`header`] is the record that holds the format version and the counters.
//! - [`locks`] makes processes take turns, and names the one that the others wait for.
//!   [`range_locks`] does the same for the locks that redb takes.
//! - [`log`] holds the small commits that are not merged yet.
//! - [`cache`] passes decoded data from one transaction to the next, and [`pool`] shares it
//!   between transactions that run at the same time.
//! - [`migrate`] upgrades an older format, and [`replace`] puts a new file in place of the old one.
//! - [`held_files`] replaces and deletes files that another process has open, and [`unmapped`] reads
//!   an index in a way that lets Windows do so.
//! - [`panics`] turns redb's panics on a damaged file into errors.
//!
//! May use: `value`, `threads`, `error`, `version`.

pub(crate) mod backend;
pub(crate) mod bytes;
pub(crate) mod cache;
pub(crate) mod encryption;
pub(crate) mod file;
pub(crate) mod header;
pub(crate) mod held_files;
mod last_read;
pub mod locks;
pub(crate) mod log;
pub(crate) mod migrate;
mod panics;
pub(crate) mod pool;
mod range_locks;
pub(crate) mod replace;
pub(crate) mod table;
mod unmapped;
mod whole_files;
