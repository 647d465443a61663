//! Tests search by meaning, with the real models and a mock of their hub.

mod hub;
mod pull;
mod vectors;
