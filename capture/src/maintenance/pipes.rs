//! The files of pipes in a backup.

use std::io::Read;
use std::path::Path;

use toml_edit::DocumentMut;

use super::archive;
use crate::Result;
use crate::home::{Home, files};

/// Whether a file of the `pipes` folder defines a pipe.
pub fn is_definition(file: &str) -> bool {
    file.strip_suffix(".toml").is_some_and(|name| {
        name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | ' '))
    })
}

/// The definitions in a home folder, relative to it.
pub fn definitions(home: &Home) -> Result<Vec<String>> {
    let all = files::under(home, &home.root().join("pipes"))?.into_iter();
    Ok(all
        .filter(|it| it.path.is_file() && archive::is_allowed(&it.name))
        .map(|it| it.name)
        .collect())
}

/// The definition turned off, if it writes outside the home folder. A backup may come from anywhere,
/// and must not get to replace the user's files unasked.
pub fn disabled_if_external(definition: &[u8]) -> Option<Vec<u8>> {
    let (mut decoder, mut text) = (encoding_rs_io::DecodeReaderBytesBuilder::new(), String::new());
    decoder.strip_bom(true).build(definition).read_to_string(&mut text).ok()?;
    let mut pipe: DocumentMut = text.parse().ok()?;
    let output = pipe.get("output")?.as_str()?;
    if !output.starts_with('~') && !Path::new(output).has_root() {
        return None;
    }
    pipe["enabled"] = toml_edit::value(false);
    Some(pipe.to_string().into_bytes())
}
