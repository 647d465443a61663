//! Implements the operations on the whole home folder, which cover both the store and the other
//! files.
//!
//! - [`backup()`] and [`restore`] copy a home folder to and from one tar file. `archive` defines
//!   its format, and `partial` manages its temporary files.
//! - [`forget()`] removes a selection permanently, and `redact` what the privacy rules forbid.
//! - [`Retention`] keeps the home folder within its limits of age and size.
//! - [`check()`] verifies the store and rebuilds what is derived from it.
//! - [`Conversion`] and [`decrypt`] turn encryption on and off.
//!
//! The first three go through the table of [`HomeFile`](crate::home::HomeFile)s, which says what
//! each of them does to each kind of file.
//!
//! Changes to the store are transactional, but changes to files are not. Each operation therefore
//! orders its steps so that, after a crash between any two, running it again completes the work.
//!
//! May use: `history`, `privacy`, `home`, `error`.

mod archive;
mod backup;
mod check;
mod encryption;
mod forget;
mod partial;
mod redact;
mod retention;
mod scratch;
mod user_files;

pub use backup::{Contents, backup, restore};
pub use check::{CheckReport, check};
pub use encryption::{Conversion, Progress, decrypt};
pub use forget::{erase_leftovers, finish_forgetting, forget, start_forgetting};
#[doc(hidden)]
pub use redact::redact;
pub use retention::{Expiring, Retention};
