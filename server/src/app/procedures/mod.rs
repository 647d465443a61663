//! What Chronicle adds to Cypher: search, ranking, packing and time phrases.
//!
//! All of it is general and knows nothing of screens. Which index to search, what to weigh and
//! where to cut is decided by the stored queries. [`text`], [`graph`], [`time`] and [`budget`] hold
//! the signatures; each other module is one algorithm.

pub mod arguments;
mod budget;
mod communities;
mod dates;
mod duplicates;
mod figures;
mod graph;
mod keywords;
mod lines;
mod literal;
mod packing;
mod pagerank;
mod periods;
pub mod quoting;
mod ranking;
mod text;
pub mod time;
mod time_words;

use chronicle_engine::Graph;
use chronicle_lang::{Database, Result, Value};

type Rows = Vec<Vec<Value>>;

/// A signature, a description, and what runs.
type Procedure = (&'static str, &'static str, fn(&dyn Graph, &[Value]) -> Result<Rows>);

/// A signature and what runs. A function gives null, uncalled, when its first argument is null.
type Function = (&'static str, fn(&[Value]) -> Result<Value>);

/// Adds the procedures and functions to any database, with or without a history in it.
pub fn register(db: &mut Database) -> Result<()> {
    let procedures = [text::PROCEDURES, graph::PROCEDURES, time::PROCEDURES, budget::PROCEDURES];
    for (signature, description, run) in procedures.concat() {
        db.register_procedure(signature, description, move |graph, arguments| {
            run(&**graph, arguments)
        })?;
    }
    for (signature, run) in [text::FUNCTIONS, time::FUNCTIONS].concat() {
        db.register_function(signature, move |arguments| {
            if arguments[0].is_null() { Ok(Value::Null) } else { run(arguments) }
        })?;
    }
    Ok(())
}
