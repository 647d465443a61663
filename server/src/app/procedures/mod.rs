//! The helpers that the server shares with the procedures of `chronicle_lang`.

pub use chronicle_lang::{arguments, quoting, time};

/// Every database has the procedures already. This only keeps a new stored query from taking one of
/// their names, which the command line and the server refuse.
pub fn register(db: &mut chronicle_lang::Database) -> chronicle_lang::Result<()> {
    db.reserve_procedure_names();
    Ok(())
}
