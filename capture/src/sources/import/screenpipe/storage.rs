//! Finds and opens the database that screenpipe uses now, and reads the text that it has archived.
//!
//! Once screenpipe has compressed its storage, `storage.json` names a database under `storage/`,
//! and any `db.sqlite` beside it is stale. That database keeps every row, but the texts of old rows
//! are in Parquet files. Each file has an `id` column, and text columns named as in the table.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use chronicle_engine::encoding;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use rusqlite::Connection;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::sources::import::{Error, bounded, sqlite};

const DESCRIPTOR: &str = "storage.json";

/// screenpipe itself reads no file that holds more than this. The cache has the same limit.
const MAX_BYTES: usize = 128 << 20;

/// Rows are read in order of time, which is nearly the order of the files.
const CACHED_FILES: usize = 4;

#[derive(Deserialize)]
struct Descriptor {
    index: PathBuf,
}

/// Returns the database that `storage.json` names, if `path` is that file or the one it replaces.
pub fn moved(path: &Path) -> Result<Option<PathBuf>, Error> {
    let descriptor = path.with_file_name(DESCRIPTOR);
    if !(path.ends_with(DESCRIPTOR) || path.ends_with("db.sqlite") && descriptor.exists()) {
        return Ok(None);
    }
    let refuse = |why: &str| Error::Invalid(format!("screenpipe's {DESCRIPTOR} {why}"));
    let text = encoding::read_text(&descriptor).map_err(Error::Open)?;
    let Descriptor { index } =
        serde_json::from_str(&text).map_err(|_| refuse("does not name a database in `index`"))?;
    let index = within(descriptor.parent().unwrap_or(path), &index)
        .ok_or_else(|| refuse("names a database outside its folder"))?;
    match index.is_file() {
        true => Ok(Some(index)),
        false => Err(refuse(&format!("names the database {}, which is missing", index.display()))),
    }
}

fn within(root: &Path, relative: &Path) -> Option<PathBuf> {
    // A folder that was copied from Windows has backslashes in its paths.
    let relative = PathBuf::from(relative.to_str()?.replace('\\', "/"));
    let is_inside = relative.components().all(|part| matches!(part, Component::Normal(_)));
    is_inside.then(|| root.join(relative))
}

pub fn open(path: &Path) -> Result<(Connection, Archive), Error> {
    let path = path.canonicalize().map_err(Error::Open)?;
    // The database is `storage/GENERATION/index.sqlite` in the folder where the paths begin.
    let root = path.ancestors().nth(3).unwrap_or(&path).to_owned();
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    let database = sqlite::open(&path, !Path::new(&log).exists())?;
    Ok((database, Archive { root, cached: VecDeque::new(), failures: FxHashMap::default() }))
}

/// The Parquet files of one database.
pub struct Archive {
    root: PathBuf,
    /// The file that was used last comes first.
    cached: VecDeque<ArchiveFile>,
    /// Why each file that was tried in vain cannot be read.
    failures: FxHashMap<String, String>,
}

struct ArchiveFile {
    path: String,
    rows: FxHashMap<i64, Vec<String>>,
    bytes: usize,
}

impl Archive {
    /// Returns the texts of a row, or `None` if they cannot be read. Calls for one file must ask
    /// for the same columns.
    pub fn texts<const N: usize>(
        &mut self,
        [path, checksum]: [String; 2],
        id: i64,
        columns: [&str; N],
    ) -> Option<[String; N]> {
        let file = match self.cached.iter().position(|file| file.path == path) {
            Some(at) => self.cached.remove(at)?,
            None if self.failures.contains_key(&path) => return None,
            None => self
                .read(&path, &checksum, &columns)
                .map_err(|why| self.failures.insert(path, why.to_string()))
                .ok()?,
        };
        let texts = file.rows.get(&id).cloned();
        let mut bytes = file.bytes;
        self.cached.truncate(CACHED_FILES - 1);
        self.cached.retain(|file| {
            bytes += file.bytes;
            bytes <= MAX_BYTES
        });
        self.cached.push_front(file);
        texts?.try_into().ok()
    }

    /// Returns a note on the files that could not be read, if there were any.
    pub fn note(&self) -> Option<String> {
        let (path, why) = self.failures.iter().filter(|(path, _)| !path.is_empty()).min()?;
        let count = self.failures.len();
        Some(format!("Parquet files that cannot be read: {count}, such as {path:.200?} ({why})"))
    }

    fn read(
        &self,
        path: &str,
        checksum: &str,
        columns: &[&str],
    ) -> Result<ArchiveFile, Box<dyn std::error::Error>> {
        let whole = within(&self.root, path.as_ref()).ok_or("it is outside screenpipe's folder")?;
        if !whole.is_file() {
            return Err("it is missing".into());
        }
        let file = File::open(whole)?;
        let mut content = Vec::new();
        (&file).take(MAX_BYTES as u64).read_to_end(&mut content)?;
        // The Parquet reader may panic on a damaged file, so it gets only what screenpipe wrote.
        if !hex::encode(Sha256::digest(content)).eq_ignore_ascii_case(checksum) {
            return Err("its checksum differs from the one in the database".into());
        }
        // The reader's own messages could quote text that has not been masked.
        let unknown = |_| "it is not in the form that Chronicle knows";
        let (mut rows, mut bytes) = (FxHashMap::default(), 0);
        for row in SerializedFileReader::new(file).map_err(unknown)?.get_row_iter(None)? {
            let (mut id, mut texts) = (None, vec![String::new(); columns.len()]);
            for (name, field) in row.map_err(unknown)?.into_columns() {
                match (field, columns.iter().position(|column| *column == name)) {
                    (Field::Long(number), _) if name == "id" => id = Some(number),
                    (Field::Str(text), Some(at)) => texts[at] = bounded(text.trim().into()),
                    _ => {}
                }
            }
            bytes += texts.iter().map(|text| size_of::<String>() + text.len()).sum::<usize>();
            if bytes > MAX_BYTES {
                return Err("it holds more than 128 MiB".into());
            }
            rows.insert(id.ok_or("it has no column `id`")?, texts);
        }
        Ok(ArchiveFile { path: path.into(), rows, bytes })
    }
}
