//! Implements the procedures that every database has, and the functions that go with them.
//!
//! `catalog` lists what a database holds. `text` searches, compares and quotes text. `vectors`
//! searches vector indexes, whose settings `vector_options` reads. `graph` ranks and groups nodes,
//! and finds paths. `schema` describes a graph's labels, types and properties. `apoc` offers a part
//! of Neo4j's library of that name.
//! `time` reads and writes times as people do. `packing` fits lines into a number of bytes. All of
//! them are general: the query that calls one decides which index to search, what to weigh and
//! where to cut.
//!
//! To add a procedure, add a row to the table of its module, and give `tests` a large input for it.
//! Its body must report to the query's [`Meter`](crate::budget::Meter). It calls `tick` in each
//! loop whose length depends on the input or the graph, and `charge` for the memory that it
//! accumulates. A pass over one string, a sort and a call into the store cannot be interrupted, so
//! each of those is reported as a whole.
//!
//! A procedure that writes goes in a table `WRITERS`. It gets an [`Editor`](crate::host::Editor),
//! which does that reporting for it.
//!
//! May use: `functions`, `temporal`, `host`, `budget`, `error`.

mod apoc;
pub mod arguments;
mod catalog;
mod graph;
mod packing;
mod scan;
mod schema;
#[cfg(test)]
mod tests;
mod text;
pub mod time;
pub(crate) mod vector_options;
mod vectors;

use std::sync::LazyLock;

use chronicle_engine::Value;

pub use text::quoting;

use crate::host::BuiltIns;

/// The rows that a procedure gives.
type ProcedureRows = Vec<Vec<Value>>;

/// Returns the registry of all the tables in this module. It parses no signature.
pub(crate) fn built_ins() -> &'static BuiltIns {
    static BUILT_INS: LazyLock<BuiltIns> = LazyLock::new(|| {
        let procedures = [
            catalog::PROCEDURES,
            text::PROCEDURES,
            vectors::PROCEDURES,
            graph::PROCEDURES,
            time::PROCEDURES,
            packing::PROCEDURES,
            schema::PROCEDURES,
            apoc::PROCEDURES,
        ];
        let functions = [&[text::FUNCTIONS, time::FUNCTIONS], apoc::FUNCTIONS].concat();
        let writers = [vectors::WRITERS, apoc::WRITERS].concat();
        BuiltIns::new(
            &procedures.concat(),
            &writers,
            &functions.concat(),
            &apoc::TAKING_NULL.concat(),
        )
    });
    &BUILT_INS
}
