//! What a search for vectors is given, and what it returns.

use crate::{Entity, Result};

/// Asks for the `limit` nodes or edges that are nearest to a vector.
#[derive(Clone, Copy)]
pub struct VectorQuery<'q> {
    pub vector: &'q [f64],
    pub limit: usize,
    /// If this is set, only these are searched, at a cost that depends on their number.
    pub among: Option<&'q [Entity]>,
    /// This is asked about the most promising candidates first, until it has accepted enough.
    pub keep: &'q dyn Fn(Entity) -> Result<bool>,
    /// This is called between the steps of a search, and an error from it ends the search.
    pub check: &'q dyn Fn() -> Result<()>,
}

impl<'q> VectorQuery<'q> {
    /// Returns a query with no filter.
    pub fn new(vector: &'q [f64], limit: usize) -> Self {
        Self { vector, limit, among: None, keep: &|_| Ok(true), check: &|| Ok(()) }
    }
}

/// A node or an edge that a search found, and its similarity from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub of: Entity,
    pub score: f64,
}
