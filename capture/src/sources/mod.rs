//! The places that records come from. Nothing here writes unmasked text to the store.
//!
//! - `screen` looks at the window in front. The recorder decides when, and what the result means.
//! - [`import`] reads the files of other programs. Its front page says how to add an importer.
//! - [`demo`] makes up a workday.
//!
//! May use: `history`, `privacy`, `home`, `record`, `error`.

pub mod demo;
pub mod import;
pub(crate) mod screen;
