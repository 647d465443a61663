//! Implements `chronicle check`, which verifies the store and rebuilds everything that is derived
//! from it.

use serde::Serialize;

use super::scratch::Scratch;
use crate::history::{self, History, Result};
use crate::home::Home;

/// Reports what [`check`] found in an undamaged store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    pub nodes: u64,
    pub edges: u64,
    /// The number of derived nodes and edges that did not match the shards.
    pub repaired: usize,
    /// The number of frames whose screenshot was missing. Their `image` property has been cleared.
    pub missing_screenshots: usize,
}

/// Verifies the store. Only if it is undamaged, this then rebuilds the graph and the text indexes.
pub fn check(home: &Home, history: &History) -> Result<CheckReport> {
    history.verify()?;
    let _scratch = Scratch::acquire(home)?;
    let built = history.build(false, None)?;
    history.store().rebuild_text()?;
    let images = history::images(&history.store().snapshot()?)?;
    let missing: Vec<_> = images
        .into_iter()
        .filter(|(_, path)| home.media().is_missing(path))
        .map(|(frame, _)| frame)
        .collect();
    history.clear_images(&missing)?;
    Ok(CheckReport {
        nodes: built.nodes,
        edges: built.edges,
        repaired: built.changed,
        missing_screenshots: missing.len(),
    })
}
