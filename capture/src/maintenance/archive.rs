//! Defines the format of a backup: a tar file that begins with a manifest and ends with a checksum.
//! An encrypted backup is one line that identifies its key, and then such a file, encrypted whole.
//!
//! An archive is untrusted input. Unpacking accepts only regular files with the names that a backup
//! can have, and creates each file itself. No other path, and no link or file mode in the archive,
//! has any effect.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Write};
use std::path::Path;

use chronicle_engine::{DecryptingReader, EncryptingWriter};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tar::{Archive, Builder, EntryType, Header};

use super::user_files;
use crate::home::encryption::KeyInfo;
use crate::home::{Home, HomeFile, InBackup};

const MANIFEST: &str = "chronicle-backup.json";
const CHECKSUM: &str = "checksum";
const VERSION: u32 = 1;
const MAX_MANIFEST_BYTES: u64 = 4096;

/// An encrypted backup begins with this.
const ENCRYPTED: &str = "chronicle-encrypted-backup ";
const MAX_KEY_INFO_BYTES: u64 = 16 << 10;
/// The key of an encrypted backup is derived for this name.
const STREAM: &str = "backup";

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    made: Timestamp,
}

/// Whether a backup may hold a file with this name. No allowed name can escape the target folder on
/// any system.
pub fn is_allowed(name: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'))
    };
    HomeFile::of(name).is_some_and(|(kind, rest)| match kind.in_backup() {
        InBackup::No => false,
        InBackup::Whole => true,
        InBackup::Snapshot => is_plain(rest),
        InBackup::Screenshots => rest.split('/').all(is_plain),
        InBackup::PipeDefinitions => user_files::is_definition(rest),
    })
}

/// A reader that adds the bytes that it reads to the checksum.
struct HashingReader<'h, R>(R, &'h mut blake3::Hasher);

impl<R: Read> Read for HashingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.update(&buffer[..length]);
        Ok(length)
    }
}

fn hashing<'h, R>(
    hash: &'h mut blake3::Hasher,
    name: &str,
    size: u64,
    data: R,
) -> HashingReader<'h, R> {
    HashingReader(data, hash.update(name.as_bytes()).update(&[0]).update(&size.to_le_bytes()))
}

/// The file that a backup goes to.
enum Output<'f> {
    Plain(BufWriter<&'f File>),
    Encrypted(Box<EncryptingWriter<BufWriter<&'f File>>>),
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Encrypted(file) => file.write(bytes),
        }
    }

    /// [`Writer::finish`] flushes the file.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Writer<'f> {
    tar: Builder<Output<'f>>,
    hash: blake3::Hasher,
    made: Timestamp,
}

impl<'f> Writer<'f> {
    /// Starts a backup, which is encrypted if there is a `key`.
    pub fn new(file: &'f File, made: Timestamp, key: Option<&KeyInfo>) -> io::Result<Writer<'f>> {
        let mut file = BufWriter::with_capacity(1 << 20, file);
        let output = match key {
            None => Output::Plain(file),
            Some(info) => {
                writeln!(file, "{ENCRYPTED}{}", serde_json::to_string(info)?)?;
                Output::Encrypted(EncryptingWriter::new(&info.find()?, STREAM, file)?.into())
            }
        };
        let mut writer = Writer { tar: Builder::new(output), hash: blake3::Hasher::new(), made };
        writer.add_bytes(MANIFEST, &serde_json::to_vec(&Manifest { version: VERSION, made })?)?;
        Ok(writer)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.add_bytes(CHECKSUM, self.hash.finalize().to_hex().as_bytes())?;
        match self.tar.into_inner()? {
            Output::Plain(mut file) => file.flush(),
            Output::Encrypted(file) => file.finish()?.flush(),
        }
    }

    pub fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.add(name, bytes.len() as u64, bytes)
    }

    pub fn add(&mut self, name: &str, size: u64, data: impl Read) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_size(size);
        header.set_mode(0o600);
        header.set_mtime(self.made.as_second().unsigned_abs());
        self.tar.append_data(&mut header, name, hashing(&mut self.hash, name, size, data))
    }
}

/// A backup that is ready to be unpacked.
pub struct Reader {
    tar: Box<dyn Read>,
    /// Identifies the key of an encrypted backup, which has been found.
    pub key: Option<KeyInfo>,
}

impl Reader {
    /// Reads the start of a backup, and finds its key if it is encrypted.
    pub fn open(file: File) -> io::Result<Reader> {
        let mut file = BufReader::with_capacity(1 << 16, file);
        if !file.fill_buf()?.starts_with(ENCRYPTED.as_bytes()) {
            return Ok(Reader { tar: Box::new(file), key: None });
        }
        let mut line = Vec::new();
        file.by_ref().take(MAX_KEY_INFO_BYTES).read_until(b'\n', &mut line)?;
        let info: KeyInfo =
            serde_json::from_slice(&line[ENCRYPTED.len()..]).map_err(|_| damaged())?;
        let tar = Box::new(DecryptingReader::new(&info.find()?, STREAM, file)?);
        Ok(Reader { tar, key: Some(info) })
    }
}

fn invalid(why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why)
}

/// This replaces the tar reader's own messages, which quote raw bytes of the file.
fn damaged() -> io::Error {
    invalid("it is damaged or cut short")
}

/// Unpacks a backup into an empty home folder, and returns the time at which it was made. It fails
/// if the backup is incomplete or has been altered.
pub fn unpack(backup: Reader, into: &Home) -> io::Result<Timestamp> {
    // Each name is checked against the table of home files before it is joined to this path.
    let folder = Path::new(into.as_os_str());
    let (mut archive, mut hash) = (Archive::new(backup.tar), blake3::Hasher::new());
    let mut entries = archive.entries()?;

    let first = entries.next().and_then(Result::ok);
    let first = first.filter(|entry| *entry.path_bytes() == *MANIFEST.as_bytes());
    let manifest = first.and_then(|entry| {
        let (size, entry) = (entry.size(), entry.take(MAX_MANIFEST_BYTES));
        serde_json::from_reader::<_, Manifest>(hashing(&mut hash, MANIFEST, size, entry)).ok()
    });
    let manifest = manifest.ok_or_else(|| match backup.key {
        Some(_) => damaged(),
        None => invalid("it is not a file from `chronicle backup`"),
    })?;
    if manifest.version > VERSION {
        return Err(invalid("a later version of Chronicle made it: upgrade this one"));
    }

    for entry in entries {
        let entry = entry.map_err(|_| damaged())?;
        let (name, size) =
            (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.size());
        if name == CHECKSUM {
            let stated = io::read_to_string(entry.take(MAX_MANIFEST_BYTES)).ok();
            let is_whole = stated.as_deref() == Some(hash.finalize().to_hex().as_str());
            return if is_whole { Ok(manifest.made) } else { Err(damaged()) };
        }
        let is_expected = entry.header().entry_type() == EntryType::Regular && is_allowed(&name);
        let path = folder.join(&name);
        let Some((kind, _)) = HomeFile::of(&name).filter(|_| is_expected && !path.exists()) else {
            return Err(invalid(&format!("it holds `{name:.100}`, which no backup does")));
        };
        let (backend, contents) =
            (into.backend_of(kind), &mut hashing(&mut hash, &name, size, entry));
        let written = match kind {
            HomeFile::Store => backend.write_database(&path, contents),
            _ => backend.write_from(&path, contents),
        };
        written.map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::InvalidData => damaged(),
            _ => error,
        })?;
    }
    Err(damaged())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Unpacks a backup that has a valid checksum and one extra entry, whose name is written
    /// without validation.
    fn unpack_with(name: &str, kind: EntryType) -> (io::Result<Timestamp>, usize) {
        let scratch = tempfile::tempdir().unwrap();
        let (path, into) = (scratch.path().join("backup"), scratch.path().join("into"));
        let name = name.replace("SCRATCH", scratch.path().to_str().unwrap());
        let file = File::create(&path).unwrap();
        let mut writer = Writer::new(&file, Timestamp::now(), None).unwrap();
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(0);
        header.set_cksum();
        writer.tar.append(&header, hashing(&mut writer.hash, &name, 0, io::empty())).unwrap();
        writer.finish().unwrap();
        (
            unpack(Reader::open(File::open(path).unwrap()).unwrap(), &Home::at(into)),
            std::fs::read_dir(scratch.path()).unwrap().count(),
        )
    }

    #[test]
    fn only_regular_files_with_known_names_are_unpacked() {
        let (outcome, made) = unpack_with("screenshots/2026-03-02/a.webp", EntryType::Regular);
        assert_eq!((outcome.is_ok(), made), (true, 2));
        for (name, kind) in [
            ("../outside", EntryType::Regular),
            ("screenshots/../../outside", EntryType::Regular),
            (r"screenshots/a\..\..\..\outside", EntryType::Regular),
            ("SCRATCH/outside", EntryType::Regular),
            ("run/wishes.json", EntryType::Regular),
            ("pipes/../settings.toml", EntryType::Regular),
            ("pipes/state.json", EntryType::Regular),
            ("screenshots/link", EntryType::Symlink),
            ("settings.toml", EntryType::Link),
        ] {
            let (outcome, made) = unpack_with(name, kind);
            assert!(outcome.unwrap_err().to_string().contains("which no backup does"), "{name}");
            assert_eq!(made, 1, "{name}");
        }
    }
}
