//! Decides which local file the address of a `LOAD CSV` means, and whether it may be read.

use std::path::{Component, Path, PathBuf};

use crate::{Error, ErrorKind, Result};

/// Says which files `LOAD CSV` may read. See [`Database::set_file_access`].
///
/// [`Database::set_file_access`]: crate::Database::set_file_access
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileAccess {
    /// No file.
    Denied,
    /// Any file that the process can read. A relative path starts in the current folder.
    Anywhere,
    /// Only the files inside this folder, in which relative paths and `file:///` addresses start.
    /// A link that leads out of the folder is refused.
    Within(PathBuf),
}

impl FileAccess {
    /// Returns the absolute path that `address` means.
    pub(crate) fn locate(&self, address: &str) -> Result<PathBuf> {
        let folder = match self {
            Self::Denied => return Err(crate::exec::Files::denial()),
            Self::Anywhere => None,
            Self::Within(folder) => Some(folder),
        };
        let (path, is_url) = parse(address)?;
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(ErrorKind::ArgumentError, format!("cannot read `{address:.200}`: {why}"))
        };
        // Neo4j's `file:///name.csv` starts in its import folder, and not at the root.
        let relative = path.strip_prefix("/").ok().filter(|_| is_url).unwrap_or(&path);
        let Some(folder) = folder else {
            let path = if path.is_file() || !relative.exists() { &path } else { relative };
            return match path.exists() {
                true => std::path::absolute(path).map_err(|why| failed(&why)),
                false if relative.is_absolute() => Err(failed(&"there is no such file")),
                false => {
                    let current = std::env::current_dir().unwrap_or_default();
                    Err(failed(&"there is no such file")
                        .with_hint(format!("a relative path starts in {}", current.display())))
                }
            };
        };
        let given = folder;
        let folder = folder.canonicalize().map_err(|why| failed(&why))?;
        let is_inside = path.starts_with(&folder) || path.starts_with(given);
        let path = if is_inside && path.is_absolute() { &path } else { relative };
        let climbs = path.components().any(|part| part == Component::ParentDir);
        // A file outside gets the same error as a missing one, which keeps its existence secret.
        let found = (!climbs).then(|| folder.join(path).canonicalize().ok()).flatten();
        found
            .filter(|path| path.starts_with(&folder))
            .ok_or_else(|| failed(&"there is no such file in the folder that may be read"))
    }
}

/// Returns the path in an address, and whether the address is a `file:` URL.
fn parse(address: &str) -> Result<(PathBuf, bool)> {
    let remote = || {
        let message = format!("LOAD CSV reads only local files, and `{address:.200}` is not one");
        Error::new(ErrorKind::ArgumentError, message)
            .with_hint("download the file first, and give its path")
    };
    let url = address.trim().split_once(':').filter(|(scheme, rest)| {
        let is_scheme = scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric());
        scheme.eq_ignore_ascii_case("file") || (is_scheme && rest.starts_with("//"))
    });
    let path = match url {
        None => address.to_owned(),
        Some((scheme, _)) if !scheme.eq_ignore_ascii_case("file") => return Err(remote()),
        Some((_, rest)) => {
            let rest = rest.strip_prefix("//").unwrap_or(rest);
            let rest =
                rest.strip_prefix("localhost").filter(|it| it.starts_with('/')).unwrap_or(rest);
            let path = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
            let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
            path.strip_prefix('/').filter(|_| has_drive).unwrap_or(&path).to_owned()
        }
    };
    // Windows would open a connection for `\\host\share`.
    let is_share = path.bytes().take(2).filter(|byte| b"/\\".contains(byte)).count() == 2;
    if cfg!(windows) && is_share {
        return Err(remote());
    }
    Ok((Path::new(&path).into(), url.is_some()))
}
