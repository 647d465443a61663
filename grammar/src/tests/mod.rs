//! Tests the parser through its public functions.

mod errors;
mod fuzz;
mod limits;
mod shapes;
mod text;
