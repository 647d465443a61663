//! Reads and writes the definitions of pipes. They are the files `pipes/NAME.toml` in the home
//! folder, and the two that ship with Chronicle.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_engine::encoding::decode;
use jiff::Timestamp;

use crate::caller::Refusal;

const MAX_NAME_BYTES: usize = 48;
pub(super) const MAX_FILE_BYTES: usize = 128 << 10;

/// A user's file replaces the shipped pipe of the same name.
pub(super) const SHIPPED: [(&str, &str); 2] = [
    ("standup", include_str!("../../../pipes/standup.toml")),
    ("timesheet", include_str!("../../../pipes/timesheet.toml")),
];

pub(super) fn folder(home: &Home) -> PathBuf {
    home.path(HomeFile::Pipes)
}

pub(super) fn path(home: &Home, name: &str) -> PathBuf {
    folder(home).join(format!("{name}.toml"))
}

pub(super) fn check_name(name: &str) -> Result<(), Refusal> {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | ' ');
    if name.starts_with(char::is_alphanumeric)
        && name.len() <= MAX_NAME_BYTES
        && !name.ends_with(' ')
        && name.chars().all(is_allowed)
    {
        return Ok(());
    }
    Err(Refusal::Invalid(format!(
        "a pipe's name has letters, digits, spaces, `-` and `_`, and at most {MAX_NAME_BYTES} bytes"
    )))
}

/// Returns the names of the user's pipe files, whether or not they are valid.
pub(super) fn names(home: &Home) -> Result<BTreeSet<String>> {
    let entries = match fs::read_dir(folder(home)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeSet::new()),
        entries => entries.with_context(|| format!("cannot list {}", folder(home).display()))?,
    };
    let files = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let names = files.filter_map(|file| file.strip_suffix(".toml").map(String::from));
    Ok(names.filter(|name| !name.starts_with('.')).collect())
}

/// Returns the text of a pipe's file, or `None` if there is no such file.
pub(super) fn text(home: &Home, name: &str) -> Result<Option<String>> {
    let (path, mut text) = (path(home, name), String::new());
    if !path.is_file() {
        return Ok(None);
    }
    let read = File::open(&path)
        .and_then(decode)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_string(&mut text));
    if read.with_context(|| format!("cannot read {}", path.display()))? > MAX_FILE_BYTES {
        bail!("{} is over {} KiB", path.display(), MAX_FILE_BYTES >> 10);
    }
    Ok(Some(text))
}

pub(super) fn changed(home: &Home, name: &str) -> Option<Timestamp> {
    fs::metadata(path(home, name)).ok()?.modified().ok()?.try_into().ok()
}

pub(super) fn write(home: &Home, name: &str, text: &str) -> Result<()> {
    Ok(home.replace_in(HomeFile::Pipes, &format!("{name}.toml"), text.as_bytes())?)
}

pub(super) fn remove(home: &Home, name: &str) -> Result<()> {
    let path = path(home, name);
    fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))
}
