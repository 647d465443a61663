//! The rows of the side tables, as they are on disk.
//!
//! Postcard writes fields and variants by position and keeps no names, so any change to a type here
//! changes the meaning of what users have stored. These types are therefore frozen, and hold only
//! one another and plain values. The structs that the code works with are free to change: no table
//! holds one, and the compiler points at their conversion in [`convert`].
//!
//! To store something else, raise the schema's version and add a migration. A row whose fields
//! change gets a new type in a new file, and the old type stays for the migration to read. An enum
//! may gain variants at its end.

mod convert;
#[cfg(test)]
mod tests;
pub mod v1;

pub use convert::each;
