//! Compares the store with a simple model, and tests each of its promises.

mod backend;
mod batches;
mod columns;
mod constraints;
mod damage;
mod edge_indexes;
mod encryption;
mod erase;
mod fixture;
mod last_read;
mod long_values;
mod model;
mod order;
mod rebuild;
mod repeats;
mod replace;
mod search;
mod sharing;
mod store;
mod vectors;
