//! Reads tensors from a safetensors file, without holding the file in memory.
//!
//! May use: `error`.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::error::{Error, Result};

type Decode = fn(&[u8]) -> Vec<f32>;

pub struct Checkpoint {
    path: PathBuf,
    tensors: Metadata,
    data_start: u64,
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Checkpoint> {
        let (mut file, mut length) = (BufReader::new(File::open(path)?), [0; 8]);
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let tensors = serde_json::from_reader(file.take(length)).map_err(Error::unsupported)?;
        Ok(Checkpoint { path: path.into(), tensors, data_start: length.saturating_add(8) })
    }

    /// Returns the rows of a matrix one at a time. A vector counts as one row.
    pub fn rows(&self, name: &str) -> Result<impl Iterator<Item = Result<Vec<f32>>> + use<>> {
        let wrong = || Error::unsupported(format!("it has no `{name}` of 32-bit or bf16 floats"));
        let tensor = self.tensors.info(name).ok_or_else(wrong)?;
        let (rows, width) = match tensor.shape[..] {
            [width] => (1, width),
            [rows, width] => (rows, width),
            _ => return Err(wrong()),
        };
        let (size, decode): (usize, Decode) = match tensor.dtype {
            Dtype::F32 => (4, from_f32),
            Dtype::BF16 => (2, from_bf16),
            _ => return Err(wrong()),
        };
        let mut file = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.data_start.saturating_add(tensor.data_offsets.0 as u64)))?;
        let mut bytes = vec![0; width * size];
        Ok((0..rows).map(move |_| {
            file.read_exact(&mut bytes)?;
            Ok(decode(&bytes))
        }))
    }

    /// Returns all the values of a tensor, row after row.
    pub fn values(&self, name: &str) -> Result<Vec<f32>> {
        Ok(self.rows(name)?.collect::<Result<Vec<_>>>()?.concat())
    }
}

fn from_f32(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}

fn from_bf16(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&[low, high]| f32::from_le_bytes([0, 0, low, high])).collect()
}
