//! Temporary: the old paths and names that the server still uses.

pub use crate::home::settings;
pub use crate::maintenance as keeping;
pub use crate::recorder as live;
pub use crate::sources::demo;

pub mod import {
    pub use crate::sources::import::{Input as Source, *};
}
