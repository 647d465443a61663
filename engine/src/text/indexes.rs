//! The tantivy indexes behind a store's full-text indexes: their place, schema and documents.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use tantivy::directory::MmapDirectory;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::tokenizer::{self, TextAnalyzer, TokenizerManager};
use tantivy::{IndexBuilder, IndexSettings, TantivyDocument};

use super::reader::Searchers;
use super::{Token, tokens};
use crate::store::lock;
use crate::{Graph, Index, NodeId, Result, Snapshot};

pub(super) const NODE_FIELD: &str = "node";
pub(super) const NODE: Field = Field::from_field_id(0);
pub(super) const TEXT: Field = Field::from_field_id(1);
/// Part of each folder's name. Raise it when [`tokens`] changes, and indexes are built anew.
const TOKENIZER: &str = "t1";

/// What one process keeps open, by index id.
pub(crate) struct TextIndexes {
    folder: Option<PathBuf>,
    in_memory: Mutex<FxHashMap<u32, tantivy::Index>>,
    pub(super) searchers: Mutex<FxHashMap<u32, Arc<Searchers>>>,
}

impl TextIndexes {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, in_memory: Mutex::default(), searchers: Mutex::default() }
    }

    /// Lets go of the open indexes.
    pub fn close(&self) {
        lock(&self.searchers).clear();
    }

    fn path(&self, index: &Index) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:08x}-{TOKENIZER}", index.id)))
    }

    /// Held while writing to any of the indexes. `None` if a peer has it and `wait` is false.
    pub fn take_turn(&self, wait: bool) -> Result<Option<Turn>> {
        let Some(folder) = &self.folder else { return Ok(Some(Turn { _file: None })) };
        fs::create_dir_all(folder)?;
        let file = fs::File::create(folder.join("write.lock"))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(fs::TryLockError::WouldBlock) if wait => file.lock()?,
            Err(fs::TryLockError::WouldBlock) => return Ok(None),
            Err(fs::TryLockError::Error(error)) => return Err(error.into()),
        }
        Ok(Some(Turn { _file: Some(file) }))
    }

    /// Fails if the index was never built, or is damaged.
    pub(super) fn open(&self, index: &Index) -> Result<tantivy::Index> {
        let Some(path) = self.path(index) else {
            let found = lock(&self.in_memory).get(&index.id).cloned();
            return found.ok_or_else(|| crate::Error::Text("it is not built yet".into()));
        };
        let mut opened = tantivy::Index::open_in_dir(path)?;
        opened.set_tokenizers(tokenizers());
        Ok(opened)
    }

    /// Replaces whatever is there with an empty index.
    pub(super) fn create(&self, index: &Index, _: &Turn) -> Result<tantivy::Index> {
        lock(&self.searchers).remove(&index.id);
        let Some(path) = self.path(index) else {
            let created = builder().create_in_ram()?;
            lock(&self.in_memory).insert(index.id, created.clone());
            return Ok(created);
        };
        if path.exists() {
            fs::remove_dir_all(&path)?;
        }
        fs::create_dir_all(&path)?;
        let directory = MmapDirectory::open(path).map_err(tantivy::TantivyError::from)?;
        Ok(builder().open_or_create(directory)?)
    }

    /// Deletes the files of every index but these.
    pub fn keep_only(&self, indexes: &[Index], _: &Turn) -> Result<()> {
        let is_kept = |id: &u32| indexes.iter().any(|index| index.id == *id);
        lock(&self.in_memory).retain(|id, _| is_kept(id));
        lock(&self.searchers).retain(|id, _| is_kept(id));
        let Some(folder) = &self.folder else { return Ok(()) };
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() && indexes.iter().all(|index| self.path(index).as_ref() != Some(&path))
            {
                fs::remove_dir_all(path)?;
            }
        }
        Ok(())
    }
}

/// Proof that no other process is writing to the indexes.
pub(crate) struct Turn {
    _file: Option<fs::File>,
}

pub(super) fn builder() -> IndexBuilder {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let mut schema = Schema::builder();
    schema.add_u64_field(NODE_FIELD, INDEXED | FAST);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    // No field is stored, so a thread to compress them would only idle.
    let settings =
        IndexSettings { docstore_compress_dedicated_thread: false, ..Default::default() };
    IndexBuilder::new().schema(schema.build()).settings(settings).tokenizers(tokenizers())
}

/// The last outbox entry that an index holds, or `None` if its first build never ended.
pub(super) fn watermark(index: &tantivy::Index) -> Result<Option<u64>> {
    Ok(index.load_metas()?.payload.and_then(|payload| payload.parse().ok()))
}

/// A node's strings, lists of strings included, or `None` if the index should not hold it.
pub(super) fn document(
    graph: &Snapshot,
    index: &Index,
    node: NodeId,
) -> Result<Option<TantivyDocument>> {
    if !index.covers(&graph.labels(node)?) {
        return Ok(None);
    }
    let mut document = TantivyDocument::new();
    for key in &index.keys {
        let value = graph.property(node.into(), *key)?;
        let items = value.as_list().unwrap_or(std::slice::from_ref(&value));
        items
            .iter()
            .filter_map(|item| item.as_str())
            .for_each(|text| document.add_text(TEXT, text));
    }
    let has_text = document.len() > 0;
    document.add_u64(NODE, node.0);
    Ok(has_text.then_some(document))
}

fn tokenizers() -> TokenizerManager {
    let manager = TokenizerManager::default();
    manager.register(TOKENIZER, TextAnalyzer::from(Tokenizer));
    manager
}

#[derive(Clone)]
struct Tokenizer;

struct TokenStream(std::vec::IntoIter<Token>, tokenizer::Token);

impl tokenizer::Tokenizer for Tokenizer {
    type TokenStream<'a> = TokenStream;

    fn token_stream(&mut self, text: &str) -> TokenStream {
        TokenStream(tokens(text).into_iter(), tokenizer::Token::default())
    }
}

impl tokenizer::TokenStream for TokenStream {
    fn advance(&mut self) -> bool {
        let Some(token) = self.0.next() else { return false };
        self.1.text = token.term;
        self.1.position = token.position;
        (self.1.offset_from, self.1.offset_to) = (token.span.start, token.span.end);
        true
    }

    fn token(&self) -> &tokenizer::Token {
        &self.1
    }

    fn token_mut(&mut self) -> &mut tokenizer::Token {
        &mut self.1
    }
}
