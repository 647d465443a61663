//! The one folder that holds all of Chronicle's data, readable by its owner alone.

pub(crate) mod files;
pub mod settings;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Where the data lives. Making one touches no file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// `CHRONICLE_HOME`, or `~/.chronicle`.
    pub fn from_env() -> Result<Home> {
        let user = || {
            std::env::home_dir().ok_or_else(|| {
                Error::Setting("cannot find your home folder: set CHRONICLE_HOME".into())
            })
        };
        let root = match std::env::var_os("CHRONICLE_HOME")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
        {
            // MCP clients pass their configured variables on with no shell to expand them.
            Some(path) => match path.strip_prefix("~") {
                Ok(rest) => user()?.join(rest),
                Err(_) => path,
            },
            None => user()?.join(".chronicle"),
        };
        Ok(Home::at(std::path::absolute(&root).map_err(Error::file("find", &root))?))
    }

    pub fn at(root: impl Into<PathBuf>) -> Home {
        Home { root: root.into() }
    }

    /// Creates the folder if need be, and closes it to other users.
    pub fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.root).map_err(Error::file("create", &self.root))?;
        close_to_others(&self.root).map_err(Error::file("make private", &self.root))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The graph database.
    pub fn store(&self) -> PathBuf {
        self.root.join("store")
    }

    pub fn screenshots(&self) -> PathBuf {
        self.root.join("screenshots")
    }

    /// Replaces a file in the home folder in one step, so that no reader sees half of it.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        let folder = path.parent().unwrap_or(&self.root);
        let write = || {
            fs::create_dir_all(folder)?;
            // Temporary files are born readable by their owner only.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(bytes)?;
            file.as_file().sync_data()?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(Error::file("write", &path))
    }

    /// Opens, and never truncates, a file that processes lock to take turns.
    pub fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.root.join(name);
        let open =
            || File::options().read(true).write(true).create(true).truncate(false).open(&path);
        open()
            .or_else(|_| {
                fs::create_dir_all(path.parent().unwrap_or(&self.root)).and_then(|()| open())
            })
            .map_err(Error::file("open", &path))
    }
}

#[cfg(unix)]
fn close_to_others(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = fs::metadata(folder)?.permissions().mode();
    if mode & 0o1000 != 0 {
        // The sticky bit marks a folder like /tmp, which closing would break for everyone.
        return Err(io::Error::other(
            "it is shared between users; set CHRONICLE_HOME to a folder inside it",
        ));
    }
    if mode & 0o077 == 0 {
        Ok(())
    } else {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
    }
}

/// A folder in the user's profile is private already; one elsewhere inherits whatever its drive allows.
#[cfg(windows)]
fn close_to_others(folder: &Path) -> io::Result<()> {
    let marker = folder.join(".private");
    if marker.exists() || std::env::home_dir().is_some_and(|profile| folder.starts_with(profile)) {
        return Ok(());
    }
    let user = std::env::var("USERNAME").map_err(io::Error::other)?;
    let output = std::process::Command::new("icacls")
        .arg(folder)
        .args(["/inheritance:r", "/grant:r", &format!("{user}:(OI)(CI)F")])
        .output()?;
    if output.status.success() {
        fs::write(marker, "")
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o7777
    }

    #[test]
    fn an_open_folder_is_closed_and_its_files_are_private() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let home = Home::at(folder.path());
        home.create().unwrap();
        home.write("a/b", b"text").unwrap();
        assert_eq!((mode(home.root()), mode(&home.root().join("a/b"))), (0o700, 0o600));
    }

    #[test]
    fn a_folder_shared_between_users_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o1777)).unwrap();
        assert!(
            Home::at(folder.path())
                .create()
                .unwrap_err()
                .to_string()
                .contains("shared between users")
        );
        assert_eq!(mode(folder.path()), 0o1777);
    }
}
