//! Splits text into tokens, as Hugging Face's tokenizers do for BERT and XLM-RoBERTa.
//!
//! The vocabulary is a finite-state transducer, which is searched in the form in which it is stored.
//! A general tokenizer library builds tables of all 250,000 pieces in every process instead.
//!
//! May use: `fields`, `error`.

mod unigram;
mod vocabulary;
mod word_piece;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::fields::{Reader, Writer};
use unigram::Unigram;
use vocabulary::Vocabulary;

/// A text is cut after this many tokens, which include the marks of its start and its end.
pub const MAX_TOKENS: usize = 256;

/// Only this much of a text is read. Ordinary text reaches [`MAX_TOKENS`] long before.
const MAX_BYTES: usize = 4096;

/// Holds the parts of `tokenizer.json` that differ among the supported models.
#[derive(Deserialize)]
struct Description {
    added_tokens: Vec<SpecialToken>,
    normalizer: serde_json::Value,
    model: Model,
}

#[derive(Deserialize)]
struct SpecialToken {
    id: usize,
    content: String,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Model {
    Unigram { vocab: Vec<(String, f32)> },
    WordPiece { vocab: std::collections::BTreeMap<String, usize> },
}

pub struct Tokenizer {
    start: u32,
    end: u32,
    vocabulary: Vocabulary,
    /// Without this, the model uses WordPiece.
    unigram: Option<Unigram>,
}

impl Tokenizer {
    pub fn prepare(json: &[u8], body: &mut Writer) -> Result<()> {
        let Description { added_tokens, normalizer, model } =
            serde_json::from_slice(json).map_err(Error::unsupported)?;
        let (marks, mut pieces): (_, Vec<(&str, usize)>) = match &model {
            Model::Unigram { vocab } => {
                (["<s>", "</s>", "<unk>"], vocab.iter().map(|it| &*it.0).zip(0..).collect())
            }
            Model::WordPiece { vocab } => {
                (["[CLS]", "[SEP]", "[UNK]"], vocab.iter().map(|it| (&**it.0, *it.1)).collect())
            }
        };
        for mark in marks {
            let token = added_tokens.iter().find(|token| token.content == mark);
            body.number(token.ok_or_else(|| Error::unsupported(format!("it has no {mark}")))?.id);
        }
        // No text may spell a special token.
        pieces.retain(|(_, id)| added_tokens.iter().all(|token| token.id != *id));
        Vocabulary::prepare(pieces, body)?;
        body.number(usize::from(matches!(model, Model::Unigram { .. })));
        match &model {
            Model::Unigram { vocab } => Unigram::prepare(vocab, &normalizer, body),
            Model::WordPiece { .. } => Ok(()),
        }
    }

    pub fn read(body: &mut Reader) -> Result<Tokenizer> {
        let (start, end, vocabulary) = (body.number()?, body.number()?, Vocabulary::read(body)?);
        let unigram = (body.number::<u8>()? == 1).then(|| Unigram::read(body)).transpose()?;
        Ok(Tokenizer { start, end, vocabulary, unigram })
    }

    /// Returns from 2 to [`MAX_TOKENS`] tokens.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        let mut tokens = vec![self.start];
        match &self.unigram {
            Some(unigram) => unigram.split(text, &self.vocabulary, &mut tokens),
            None => word_piece::split(text, &self.vocabulary, &mut tokens),
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(self.end);
        tokens
    }
}
