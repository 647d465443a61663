//! Opens another program's SQLite database for reading.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use super::Error;

/// SQLite creates a log beside a file even to read it, unless it is told that the file is
/// `immutable`. It then takes no lock, and ignores any log that is there.
pub fn open(path: &Path, immutable: bool) -> Result<Connection, Error> {
    let Ok(mut address) = url::Url::from_file_path(path.canonicalize().map_err(Error::Open)?)
    else {
        return Err(Error::Format("a database must be a file"));
    };
    address.set_query(immutable.then_some("immutable=1"));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Connection::open_with_flags(address.as_str(), flags)?)
}
