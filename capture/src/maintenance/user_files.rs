//! Handles the files in a backup that the user writes: settings, saved contexts and definitions of
//! pipes.

use std::io;
use std::path::Path;

use chronicle_engine::encoding;
use toml_edit::DocumentMut;

use crate::Result;
use crate::home::{Home, HomeFile, InBackup};

/// Identifies one such file, independently of any home folder.
pub struct UserFile {
    pub kind: HomeFile,
    /// The file's name inside the folder, if `kind` is a folder.
    file: Option<String>,
}

impl UserFile {
    /// Lists the files of one kind that a backup copies as they are. They need not all exist.
    pub fn list(home: &Home, kind: HomeFile) -> Result<Vec<UserFile>> {
        Ok(match kind.in_backup() {
            InBackup::Whole => vec![UserFile { kind, file: None }],
            InBackup::PipeDefinitions => {
                let files = home.list(kind)?.into_iter().filter(|it| it.path.is_file());
                let names = files.filter_map(|it| Some(HomeFile::of(&it.name)?.1.to_owned()));
                let definitions = names.filter(|name| is_definition(name));
                definitions.map(|name| UserFile { kind, file: Some(name) }).collect()
            }
            InBackup::No | InBackup::Snapshot | InBackup::Screenshots => Vec::new(),
        })
    }

    /// Returns its path relative to the home, which is also its name in an archive.
    pub fn name(&self) -> String {
        let kind = self.kind.name();
        self.file.as_ref().map_or_else(|| kind.into(), |file| format!("{kind}/{file}"))
    }

    pub fn read(&self, home: &Home) -> Result<Option<Vec<u8>>> {
        match &self.file {
            Some(file) => home.read_in(self.kind, file),
            None => home.read(self.kind),
        }
    }

    pub fn replace(&self, home: &Home, bytes: &[u8]) -> Result<()> {
        match &self.file {
            Some(file) => home.replace_in(self.kind, file, bytes),
            None => home.replace(self.kind, bytes),
        }
    }
}

/// Whether a file of the `pipes` folder defines a pipe.
pub fn is_definition(file: &str) -> bool {
    file.strip_suffix(".toml").is_some_and(|name| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | ' '))
    })
}

/// Returns a disabled copy of a pipe's definition if the pipe writes outside the home folder. A
/// backup is untrusted input, and must not be able to overwrite the user's files without consent.
pub fn disabled_if_external(definition: &[u8]) -> Option<Vec<u8>> {
    let text = encoding::decode(definition).and_then(io::read_to_string).ok()?;
    let mut pipe: DocumentMut = text.parse().ok()?;
    let output = pipe.get("output")?.as_str()?;
    if !output.starts_with('~') && !Path::new(output).has_root() {
        return None;
    }
    pipe["enabled"] = toml_edit::value(false);
    Some(pipe.to_string().into_bytes())
}
