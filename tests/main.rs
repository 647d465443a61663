//! Tests the real binary from end to end.

mod agents;
mod bolt;
mod bulk;
mod clients;
mod constraints;
mod encryption;
mod formats;
mod history;
mod layout;
mod load_csv;
mod maintenance;
mod meaning;
mod models;
mod neo4j_clients;
mod python;
mod query;
mod recording;
mod release;
mod repl;
mod support;
mod surface;
mod work;
