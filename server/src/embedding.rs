//! Opens the databases that the Python package offers.
//!
//! May use: `doors`, `app`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chronicle_capture::home::{Home, HomeFile, encryption};
use chronicle_engine::Backend;
use chronicle_lang::{Database, FileAccess};

use crate::app::Core;
use crate::doors::query::{IN_MEMORY, open_plain_only};

/// An open database, and the folder of its store with links resolved. One in memory has no folder.
pub type Opened = (Database, Option<PathBuf>);

/// Opens a plain database. It is created if it does not exist, unless the caller will only read.
pub fn open_database(folder: &Path, read_only: bool) -> Result<Opened> {
    if folder.as_os_str().is_empty() {
        bail!("the path of the database is empty");
    }
    let is_home = Backend::holds_store(&Home::at(folder).path(HomeFile::Store));
    if read_only && folder != IN_MEMORY && !is_home && !Backend::holds_store(folder) {
        bail!("there is no database in {}", folder.display());
    }
    let db = reading_files(open_plain_only(folder, "use `open_history`")?, read_only);
    Ok((db, folder.canonicalize().ok().filter(|_| folder != IN_MEMORY)))
}

/// Opens the history in `home`, or the user's, with its stored queries and the hooks that guard it.
/// It is created if it does not exist, unless the caller will only read.
pub fn open_history(home: Option<&Path>, read_only: bool) -> Result<Opened> {
    let home = match home {
        Some(folder) => Home::at(std::path::absolute(folder)?),
        None => Home::from_env()?,
    };
    let store = home.path(HomeFile::Store);
    let exists = Backend::holds_store(&store);
    if !exists && Backend::holds_store(Path::new(home.as_os_str())) {
        bail!("{} holds a database, and is no home folder: use `open`", home.display());
    } else if read_only && !exists {
        bail!(
            "there is no history in {}: run `chronicle record`, or `chronicle demo` for made-up data",
            home.display()
        );
    }
    // The caller may have set a passphrase since the last attempt.
    encryption::seek_keys_again();
    Ok((reading_files(Core::open(&home)?.db().clone(), read_only), store.canonicalize().ok()))
}

/// A program that opens a database only for reading may be running someone else's statements.
fn reading_files(mut db: Database, read_only: bool) -> Database {
    db.set_file_access(if read_only { FileAccess::Denied } else { FileAccess::Anywhere });
    db
}
