//! An embedded graph database that speaks openCypher.

mod error;
pub mod functions;
pub mod temporal;

pub use chronicle_engine::{Edge, Map, NodeId, Path, Temporal, Value};
pub use error::{Error, ErrorKind, Result};
