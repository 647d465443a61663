//! Writes and reads a prepared file, and notices damage to any byte of it.
//!
//! | Part | What it holds | When it is checked |
//! |---|---|---|
//! | Header | The format, and the hashes of the model's id and of the other parts | On opening |
//! | Body | The tokenizer and the layers | On loading |
//! | Words | For each token: a checksum, a scale and an 8-bit vector | Each row when it is read |
//!
//! May use: `linear`, `fields`, `error`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use blake3::{Hash, Hasher};

use crate::error::{Error, Result};
use crate::fields::{Reader, Writer};
use crate::linear::quantize;

/// The number changes whenever the layout of any part does.
const FORMAT: &[u8; 16] = b"chronicle-bert-1";
/// After the format come three hashes with their lengths, two sizes, and the hash of all that.
const HEADER_BYTES: usize = FORMAT.len() + 3 * (8 + 32) + 2 * 8 + 32;
const WRONG_CHECKSUM: Error = Error::Damaged("its checksum is wrong");

pub fn write(
    output: &mut File,
    id: &str,
    body: &[u8],
    word_vectors: impl Iterator<Item = Result<Vec<f32>>>,
) -> Result<()> {
    let (mut output, mut words) = (BufWriter::with_capacity(1 << 20, output), Hasher::new());
    output.write_all(&[0; HEADER_BYTES])?;
    output.write_all(body)?;
    for vector in word_vectors {
        let mut row = Vec::new();
        let scale = quantize(&vector?, i8::MAX, &mut row);
        row.splice(..0, scale.to_le_bytes());
        row.splice(..0, row_checksum(&row));
        words.update(&row);
        output.write_all(&row)?;
    }
    let mut header = Writer(FORMAT.into());
    for hash in [blake3::hash(id.as_bytes()), blake3::hash(body), words.finalize()] {
        header.bytes(hash.as_bytes());
    }
    header.number(body.len());
    header.number(words.count() as usize);
    output.rewind()?;
    output.write_all(&header.0)?;
    output.write_all(blake3::hash(&header.0).as_bytes())?;
    Ok(output.flush()?)
}

fn row_checksum(row: &[u8]) -> [u8; 4] {
    let [a, b, c, d, ..] = *blake3::hash(row).as_bytes();
    [a, b, c, d]
}

struct Part {
    start: u64,
    length: u64,
    hash: Hash,
}

pub struct ModelFile {
    file: Mutex<File>,
    body: Part,
    words: Part,
}

impl ModelFile {
    pub fn open(path: &Path, id: &str) -> Result<ModelFile> {
        // Opening a named pipe would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(Error::Damaged("it is not a file"));
        }
        let (mut file, mut header) = (File::open(path)?, [0; HEADER_BYTES]);
        let cut_short = Error::Damaged("it is cut short");
        let length = file.metadata()?.len();
        let Some(length) = length.checked_sub(HEADER_BYTES as u64) else { return Err(cut_short) };
        file.read_exact(&mut header)?;
        let (header, hash) = header.split_at(HEADER_BYTES - 32);
        let unknown = Error::Damaged("it is not in the format that this version reads");
        let mut fields = Reader(header.strip_prefix(FORMAT).ok_or(unknown)?);
        if blake3::hash(header) != *hash {
            return Err(WRONG_CHECKSUM);
        }
        let mut hash = || Hash::from_slice(fields.bytes()?).map_err(|_| Error::MALFORMED);
        let (model, body, words) = (hash()?, hash()?, hash()?);
        if model != blake3::hash(id.as_bytes()) {
            return Err(Error::Damaged("it holds another model"));
        }
        let body = Part { start: HEADER_BYTES as u64, length: fields.number()?, hash: body };
        let start = body.start.saturating_add(body.length);
        let words = Part { start, length: fields.number()?, hash: words };
        match body.length.saturating_add(words.length) {
            whole if length < whole => Err(cut_short),
            whole if length > whole => Err(Error::Damaged("it is too long")),
            _ => Ok(ModelFile { file: Mutex::new(file), body, words }),
        }
    }

    fn read_at(&self, position: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(bytes)
    }

    pub fn body(&self) -> Result<Vec<u8>> {
        let mut body = vec![0; self.body.length as usize];
        self.read_at(self.body.start, &mut body)?;
        if blake3::hash(&body) == self.body.hash { Ok(body) } else { Err(WRONG_CHECKSUM) }
    }

    /// Returns the vectors of these tokens, one after another.
    pub fn word_vectors(&self, tokens: &[u32], width: usize) -> Result<Vec<f32>> {
        let (mut vectors, mut row) = (Vec::with_capacity(tokens.len() * width), vec![0; 8 + width]);
        for &token in tokens {
            self.read_at(self.words.start + u64::from(token) * row.len() as u64, &mut row)?;
            let (checksum, rest) = row.split_first_chunk().ok_or(Error::MALFORMED)?;
            if *checksum != row_checksum(rest) {
                return Err(WRONG_CHECKSUM);
            }
            let (scale, values) = rest.split_first_chunk().ok_or(Error::MALFORMED)?;
            let scale = f32::from_le_bytes(*scale);
            vectors.extend(values.iter().map(|value| f32::from(value.cast_signed()) * scale));
        }
        Ok(vectors)
    }

    pub fn verify(self) -> Result<()> {
        let mut file = self.file.into_inner().unwrap_or_else(PoisonError::into_inner);
        for part in [self.body, self.words] {
            file.seek(SeekFrom::Start(part.start))?;
            if Hasher::new().update_reader((&file).take(part.length))?.finalize() != part.hash {
                return Err(WRONG_CHECKSUM);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_changed_or_missing_byte_is_noticed() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let vectors = [vec![127.0, -3.0], vec![0.0, 0.0]];
        write(file.as_file_mut(), "id", b"body", vectors.into_iter().map(Ok)).unwrap();
        let open = || ModelFile::open(file.path(), "id");
        let read = || open().and_then(|it| it.body().and(it.word_vectors(&[1, 0], 2)));
        assert_eq!(read().unwrap(), [0.0, 0.0, 127.0, -3.0]);
        open().unwrap().verify().unwrap();
        assert!(ModelFile::open(file.path(), "other").is_err());

        let sound = std::fs::read(file.path()).unwrap();
        for at in 0..sound.len() {
            let mut changed = sound.clone();
            changed[at] ^= 1;
            std::fs::write(file.path(), changed).unwrap();
            assert!(read().is_err() && open().and_then(ModelFile::verify).is_err(), "{at}");
            std::fs::write(file.path(), &sound[..at]).unwrap();
            assert!(open().is_err(), "{at}");
        }
    }
}
