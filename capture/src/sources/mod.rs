//! Holds the sources of records. Nothing here writes unmasked text to the store.
//!
//! - `screen` reads the focused window. The recorder decides when, and what the result means.
//! - [`import`] reads the files of other programs. Its front page says how to add an importer.
//! - [`demo`] generates a synthetic workday.
//!
//! May use: `history`, `privacy`, `home`, `record`, `error`.

pub mod demo;
pub mod import;
pub(crate) mod screen;

pub use screen::webp::thumbnail;
