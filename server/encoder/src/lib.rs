//! Turns text into a vector with a small BERT or XLM-RoBERTa model, on the calling thread.
//!
//! [`prepare`] converts a model's files from its hub into one file, and [`Encoder`] runs that file.
//! The weights are 8-bit integers. The table of word vectors is most of a model, so it stays on
//! disk, and each text reads only the rows of its own tokens.
//!
//! This is a crate of its own so that every profile can optimise it. Its loops are generic code,
//! which is compiled at the level of the crate that uses it.

mod bert;
mod checkpoint;
mod error;
mod fields;
mod file;
mod linear;
mod tokenizer;

use std::fs::File;
use std::path::Path;

pub use bert::{Architecture, Pooling};
pub use error::{Error, Result};
pub use tokenizer::MAX_TOKENS;

use bert::Bert;
use checkpoint::Checkpoint;
use fields::{Reader, Writer};
use file::ModelFile;
use tokenizer::Tokenizer;

/// Writes a prepared file from a `model.safetensors` and a `tokenizer.json`, whose checksums the
/// caller has checked. The same input gives the same bytes on every machine.
pub fn prepare(
    id: &str,
    architecture: &Architecture,
    weights: &Path,
    tokenizer: &Path,
    output: &mut File,
) -> Result<()> {
    let (checkpoint, mut body) = (Checkpoint::open(weights)?, Writer::default());
    Tokenizer::prepare(&std::fs::read(tokenizer)?, &mut body)?;
    Bert::prepare(&checkpoint, architecture, &mut body)?;
    file::write(output, id, &body.0, checkpoint.rows("embeddings.word_embeddings.weight")?)
}

/// Checks that a file was prepared for this model and has its full length. It reads only the header.
pub fn check_header(path: &Path, id: &str) -> Result<()> {
    ModelFile::open(path, id).map(drop)
}

/// Checks every byte of a prepared file.
pub fn verify(path: &Path, id: &str) -> Result<()> {
    ModelFile::open(path, id)?.verify()
}

/// Holds a loaded model. Several threads may use it at once.
pub struct Encoder {
    file: ModelFile,
    tokenizer: Tokenizer,
    bert: Bert,
}

impl Encoder {
    /// Loads a prepared file. It checks all that it reads, which leaves out the word vectors.
    pub fn load(path: &Path, id: &str) -> Result<Encoder> {
        let file = ModelFile::open(path, id)?;
        let body = file.body()?;
        let mut body = Reader(&body);
        Ok(Encoder { tokenizer: Tokenizer::read(&mut body)?, bert: Bert::read(&mut body)?, file })
    }

    pub fn dimensions(&self) -> usize {
        self.bert.width()
    }

    /// Returns the ids of the tokens that the model reads of a text.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        self.tokenizer.tokens(text)
    }

    /// Returns a vector of length 1. It fails only if a word vector is damaged or cannot be read.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        self.bert.run(self.file.word_vectors(&self.tokens(text), self.dimensions())?)
    }
}
