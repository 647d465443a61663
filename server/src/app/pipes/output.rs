//! Decides where a pipe may write, and writes its output.
//!
//! A relative path must stay inside `outputs/`. Elsewhere in the home folder it could replace the
//! settings, the store or another pipe's file. Only the user can give an absolute path, on the
//! command line or in the pipe's file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chronicle_capture::home::{Home, HomeFile};
use chronicle_engine::Backend;
use jiff::ZonedDateTime;
use schemars::JsonSchema;
use serde::Serialize;

use crate::caller::Refusal;

const PLACEHOLDERS: [(&str, &str); 4] =
    [("{date}", "%F"), ("{time}", "%H%M"), ("{week}", "%G-W%V"), ("{month}", "%Y-%m")];
const MAX_PATH_BYTES: usize = 1000;

/// Only a file in `outputs` can be read through Chronicle.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OutputPlace {
    Outputs,
    Elsewhere,
    Gone,
}

pub(super) fn place(home: &Home, path: &Path) -> OutputPlace {
    match path.starts_with(folder(home)) {
        true if path.is_file() && !path.is_symlink() => OutputPlace::Outputs,
        false if path.is_file() => OutputPlace::Elsewhere,
        _ => OutputPlace::Gone,
    }
}

pub(super) fn folder(home: &Home) -> PathBuf {
    home.path(HomeFile::PipeOutputs)
}

pub(super) fn is_elsewhere(output: &str) -> bool {
    output.starts_with("~/") || output.starts_with("~\\") || Path::new(output).is_absolute()
}

/// Fills in the placeholders of an output path, and checks the result.
pub(super) fn fill(output: &str, due: &ZonedDateTime) -> Result<String, Refusal> {
    let filled = PLACEHOLDERS.iter().fold(output.to_owned(), |path, (name, format)| {
        path.replace(name, &due.strftime(format).to_string())
    });
    // The rule is the same on every system. It rejects trailing dots and spaces because Windows
    // drops them.
    let is_name =
        |part: &str| !(part.is_empty() || part.ends_with(['.', ' ']) || part.contains(['\\', ':']));
    let why = if filled.contains(['{', '}']) {
        "the output's name knows only {date}, {time}, {week} and {month}"
    } else if filled.len() > MAX_PATH_BYTES || filled.contains(char::is_control) {
        "the output's name is too long, or has a control character"
    } else if filled.ends_with(['/', '\\']) {
        "the output must name a file, not a folder"
    } else if !is_elsewhere(&filled) && !filled.split('/').all(is_name) {
        "the output must stay inside the outputs folder: names with `/` between them, and no `..`"
    } else {
        return Ok(filled);
    };
    Err(Refusal::Invalid(why.into()))
}

/// Creates the folders for a path that [`fill`] returned, and returns the file to write.
pub(super) fn prepare(home: &Home, filled: &str) -> Result<PathBuf> {
    if !is_elsewhere(filled) {
        let mut path = folder(home);
        for part in filled.split('/') {
            fs::create_dir_all(&path)
                .with_context(|| format!("cannot create {}", path.display()))?;
            path.push(part);
            if path.is_symlink() {
                bail!("{} is a link, which could lead out of the outputs folder", path.display());
            }
        }
        return Ok(path);
    }
    let path = match Path::new(filled).strip_prefix("~") {
        Ok(rest) => std::env::home_dir().context("cannot find your home folder")?.join(rest),
        Err(_) => filled.into(),
    };
    let (parent, name) = path.parent().zip(path.file_name()).context("`output` names no file")?;
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    if home.contains(parent)? {
        bail!("to write into Chronicle's own folder, give `output` as a relative path");
    }
    Ok(parent.join(name))
}

/// Reads an output, or returns `None` if it is outside the outputs folder or does not exist.
pub(super) fn read(home: &Home, path: &Path) -> Result<Option<String>> {
    let Ok(name) = path.strip_prefix(folder(home)) else { return Ok(None) };
    let bytes = home.read_in(HomeFile::PipeOutputs, name)?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

/// Replaces the file that [`prepare`] returned, atomically. Only its owner can read it.
pub(super) fn write(home: &Home, filled: &str, path: &Path, text: &str) -> Result<()> {
    if !is_elsewhere(filled) {
        return Ok(home.replace_in(HomeFile::PipeOutputs, filled, text.as_bytes())?);
    }
    Backend::plain()
        .write(path, text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_cannot_leave_the_folder() {
        let due = "2027-01-01T09:05[UTC]".parse().unwrap();
        assert_eq!(
            fill("a/{week}/{date} {time}.md", &due).unwrap(),
            "a/2026-W53/2027-01-01 0905.md"
        );
        for path in
            ["", "..", "../settings.toml", "a/../../b", "a\\..\\b", "C:b", "a/", "a/.. /b", "{x}"]
        {
            assert!(fill(path, &due).is_err(), "{path}");
        }
    }
}
