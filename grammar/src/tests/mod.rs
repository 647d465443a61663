//! The parser through its public functions.

mod errors;
mod limits;
mod shapes;
mod text;
