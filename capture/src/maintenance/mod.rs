//! Operations on the whole home, which cover the store and the files around it together.
//!
//! - [`backup()`] and [`restore`] copy a home to and from one tar file. `archive` has its format.
//! - [`forget()`] removes a selection for good.
//! - [`Retention`] keeps the home within its limits of age and size.
//! - [`check()`] verifies the store and rebuilds what is derived from it.
//!
//! The first three go through the table of [`HomeFile`](crate::home::HomeFile)s, which says what
//! each of them does to each kind of file.
//!
//! The store changes in transactions and files do not. Each operation therefore orders its steps so
//! that running it again repairs a crash between any two of them.
//!
//! May use: `history`, `home`, `error`.

mod archive;
mod backup;
mod check;
mod forget;
mod retention;
mod scratch;
mod user_files;

pub use backup::{Contents, backup, restore};
pub use check::{Checked, check};
pub use forget::forget;
pub use retention::Retention;
