//! The store against a model too simple to be wrong, and its promises one by one.

mod backend;
mod columns;
mod damage;
mod model;
mod order;
mod repeats;
mod replace;
mod search;
mod store;
