//! Reads the variables that configure a model, from the environment or else from a `.env` file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use chronicle_capture::home::{Home, HomeFile};
use chronicle_engine::encoding::decode;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Returns a variable's value and where it was found. A variable that is set in the environment,
/// even to an empty value, overrides the home folder's `.env`.
pub fn find(home: &Home, name: &str) -> Option<(String, &'static str)> {
    let found = match std::env::var_os(name) {
        Some(value) => (value.to_string_lossy().trim().to_owned(), "environment"),
        None => (in_file(&home.path(HomeFile::Env), name)?, "home .env"),
    };
    Some(found).filter(|(value, _)| !value.is_empty())
}

/// Looks for a variable in the current folder's `.env`, which usually belongs to another project.
pub fn find_in_current_folder(name: &str) -> Option<(String, &'static str)> {
    let value = in_file(Path::new(".env"), name).filter(|_| std::env::var_os(name).is_none())?;
    Some((value, "current .env")).filter(|(value, _)| !value.is_empty())
}

fn in_file(path: &Path, name: &str) -> Option<String> {
    let (file, mut bytes) = (path.is_file().then(|| File::open(path))?.ok()?, Vec::new());
    decode(file).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    in_text(&String::from_utf8_lossy(&bytes), name)
}

/// Parses each line separately, so that a line in an unknown syntax does not hide the lines after
/// it.
fn in_text(text: &str, name: &str) -> Option<String> {
    let mut lines = text.rsplit(['\n', '\r']).filter(|line| line.contains(name));
    lines.find_map(|line| in_line(line, name)).map(|value| value.trim().to_owned())
}

/// If the line does not parse, its raw value is returned for the caller to accept or refuse. If the
/// line were skipped, text meant for a local server would go to the provider's default URL.
fn in_line(line: &str, name: &str) -> Option<String> {
    if let Ok((key, value)) = dotenvy::from_read_iter(line.as_bytes()).next()? {
        return (key == name).then_some(value);
    }
    let (before, value) = line.split_once(['=', ':'])?;
    (before.split_whitespace().next_back()? == name).then(|| value.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_file_as_people_write_it() {
        let folder = tempfile::tempdir().unwrap();
        let read = |bytes: &[u8]| {
            std::fs::write(folder.path().join(".env"), bytes).unwrap();
            in_file(&folder.path().join(".env"), "KEY")
        };
        for text in [
            "KEY=abc",
            "\u{feff}KEY=abc\r\nOTHER=1\r\n",
            "export KEY='abc' # mine\n",
            "BROKEN=\"never closed\nnot a line\n  KEY = \"abc\"\n",
            "KEY: abc\n",
            "set KEY=abc\n",
            "KEY=old\n# KEY=older\nKEY=abc\nMY_KEY=other\n",
        ] {
            assert_eq!(read(text.as_bytes()).as_deref(), Some("abc"), "{text}");
        }
        let notepad: Vec<u8> =
            "\u{feff}KEY=abc\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&notepad).as_deref(), Some("abc"));
        assert_eq!(read(b"# caf\xe9\nKEY=abc").as_deref(), Some("abc"));
        assert_eq!(read(b"# KEY=abc"), None);
        assert_eq!(read(b"KEY=\"abc").as_deref(), Some("\"abc"));
    }
}
