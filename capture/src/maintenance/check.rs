//! Implements `chronicle check`, which verifies the store and rebuilds everything that is derived
//! from it.

use chronicle_engine::Error::DiskFull;
use chronicle_engine::Graph;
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
    /// The number of the history's indexes that had been dropped, and that exist again.
    pub restored_indexes: usize,
    /// This is false if the home is full or read-only, so that the store was only verified.
    pub rebuilt: bool,
}

/// Verifies the store. Only if it is undamaged and can be written, this then rebuilds the graph and
/// the text indexes.
pub fn check(home: &Home, history: &History) -> Result<CheckReport> {
    history.verify()?;
    let graph = history.store().snapshot()?;
    let mut report = CheckReport {
        nodes: graph.node_count(None)?,
        edges: graph.edge_count(None)?,
        repaired: 0,
        missing_screenshots: 0,
        restored_indexes: 0,
        rebuilt: false,
    };
    drop(graph);
    // Rebuilding the text indexes begins by deleting them, so it must not start without room.
    if home.try_writing().is_ok() {
        match rebuild(home, history, &mut report) {
            Err(history::Error::Store(DiskFull)) => {}
            Err(_) if home.try_writing().is_err() => {}
            other => other?,
        }
    }
    Ok(report)
}

fn rebuild(home: &Home, history: &History, report: &mut CheckReport) -> Result<()> {
    let _scratch = Scratch::acquire(home)?;
    report.restored_indexes = history.restore_indexes()?;
    let built = history.build(false, None)?;
    (report.nodes, report.edges, report.repaired) = (built.nodes, built.edges, built.changed);
    history.store().rebuild_text()?;
    let images = history::images(&history.store().snapshot()?)?;
    let missing: Vec<_> = images
        .into_iter()
        .filter(|(_, path)| home.media().is_missing(path))
        .map(|(frame, _)| frame)
        .collect();
    history.clear_images(&missing)?;
    (report.missing_screenshots, report.rebuilt) = (missing.len(), true);
    Ok(())
}
