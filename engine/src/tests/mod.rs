//! Compares the store with a simple model, and tests each of its promises.

mod backend;
mod columns;
mod damage;
mod encryption;
mod model;
mod order;
mod repeats;
mod replace;
mod search;
mod store;
