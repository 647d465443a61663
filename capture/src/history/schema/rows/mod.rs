//! Defines the rows of the side tables as they are stored on disk.
//!
//! Postcard encodes fields and variants by position and stores no names, so any change to a type
//! here changes the meaning of what users have stored. These types are therefore frozen, and
//! contain only other frozen types and plain values.
//!
//! The rest of the code uses separate *working types*, which are free to change because no table
//! stores them. When one changes, the compiler reports its conversion, which is in
//! [`convert`] or in the folder that defines the type.
//!
//! To store something else, raise the schema's version and add a migration. A row whose fields
//! change gets a new type in a new file, and the old type stays for the migration to read. An enum
//! may gain variants at its end.
//!
//! May use: no sibling module.

mod convert;
#[cfg(test)]
mod tests;
pub mod v1;

pub(in crate::history) use convert::{each, pairs, same_fields, same_variants};
