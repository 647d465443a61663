//! Opens, creates and deletes the tantivy indexes of a store, and defines their schema.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use tantivy::directory::{Directory, META_LOCK};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::tokenizer::{self, TextAnalyzer, TokenizerManager};
use tantivy::{IndexBuilder, IndexMeta, IndexSettings, TantivyError};

use super::searchers::Searchers;
use super::tokens::{split, write_term};
use crate::index::folders;
use crate::storage::backend::Backend;
use crate::storage::cache::lock;
use crate::storage::held_files;
use crate::storage::locks::FileLock;
use crate::{Index, NodeId, Result};

pub(super) const NODE_FIELD: &str = "node";
pub(super) const NODE: Field = Field::from_field_id(0);
pub(super) const TEXT: Field = Field::from_field_id(1);
/// These three columns describe [groups](super::groups). Each field is paired with its stored
/// name.
pub(super) const MEMBERS: (Field, &str) = (Field::from_field_id(2), "members");
pub(super) const SHARED: (Field, &str) = (Field::from_field_id(3), "shared");
pub(super) const RANGES: (Field, &str) = (Field::from_field_id(4), "pieces");
/// The name of the tokenizer is also the version of the indexes, and part of each folder's name.
/// Raise it when the tokens or the fields change, so that every index is built again.
const TOKENIZER: &str = "t2";
/// The files of an index that belong to no segment. None holds any text.
const TANTIVY_FILES: [&str; 4] =
    ["meta.json", ".managed.json", ".tantivy-meta.lock", ".tantivy-writer.lock"];

/// The full-text indexes of one store, and what this process has open of them, by index id.
pub(crate) struct TextIndexes {
    backend: Backend,
    folder: Option<PathBuf>,
    in_memory: Mutex<FxHashMap<u32, tantivy::Index>>,
    pub(super) searchers: Mutex<FxHashMap<u32, Arc<LastSearchers>>>,
}

type LastSearchers = Mutex<Option<Arc<Searchers>>>;

impl TextIndexes {
    pub fn new(backend: Backend, folder: Option<PathBuf>) -> Self {
        Self { backend, folder, in_memory: Mutex::default(), searchers: Mutex::default() }
    }

    /// Closes the open indexes.
    pub fn close(&self) {
        lock(&self.searchers).clear();
    }

    fn path(&self, index: &Index) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{:08x}-{TOKENIZER}", index.id)))
    }

    /// Takes the lock that a process must hold to write to any of the indexes. This waits for any
    /// other holder.
    pub fn lock(&self) -> Result<WriteLock> {
        let file = self.lock_path()?.map(|path| self.backend.lock(&path)).transpose()?;
        Ok(WriteLock { _file: file })
    }

    /// Works like [`Self::lock`], but returns `None` instead of waiting.
    pub fn try_lock(&self) -> Result<Option<WriteLock>> {
        let Some(path) = self.lock_path()? else { return Ok(Some(WriteLock { _file: None })) };
        Ok(self.backend.try_lock(&path)?.map(|file| WriteLock { _file: Some(file) }))
    }

    /// Returns the path of the lock file, after creating the folder that holds it.
    fn lock_path(&self) -> Result<Option<PathBuf>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        fs::create_dir_all(folder)?;
        Ok(Some(folder.join("write.lock")))
    }

    /// Opens an index. This fails if the index was never built or is damaged.
    pub(super) fn open(&self, index: &Index) -> Result<tantivy::Index> {
        let Some(path) = self.path(index) else {
            let found = lock(&self.in_memory).get(&index.id).cloned();
            return found.ok_or_else(|| crate::Error::Text("it is not built yet".into()));
        };
        let mut opened = tantivy::Index::open(self.backend.text_directory(&path)?)?;
        opened.set_tokenizers(tokenizers());
        Ok(opened)
    }

    /// Creates an empty index in place of any that exists.
    pub(super) fn create(&self, index: &Index, _: &WriteLock) -> Result<tantivy::Index> {
        lock(&self.searchers).remove(&index.id);
        let Some(path) = self.path(index) else {
            let created = builder().create_in_ram()?;
            lock(&self.in_memory).insert(index.id, created.clone());
            return Ok(created);
        };
        if path.exists() {
            held_files::remove_folder(&path, bin(&path))?;
        }
        fs::create_dir_all(&path)?;
        Ok(builder().open_or_create(self.backend.text_directory(&path)?)?)
    }

    /// Writes every file again in the form that the backend gives new files.
    pub fn convert(&self, _: &WriteLock) -> Result<()> {
        self.folder.as_ref().map_or(Ok(()), |folder| folders::convert(&self.backend, folder))
    }

    /// Deletes the files in an index's folder that its last commit does not use, such as those of a
    /// writer that was killed. tantivy's own collector misses some, and ignores failures.
    pub(super) fn delete_unused_files(
        &self,
        index: &Index,
        opened: &tantivy::Index,
        _: &WriteLock,
    ) -> Result<()> {
        let Some(folder) = self.path(index) else { return Ok(()) };
        let mut used = opened.load_metas()?.list_segment_files();
        used.extend(TANTIVY_FILES.map(PathBuf::from));
        held_files::empty_bin(bin(&folder));
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if !used.contains(Path::new(&entry.file_name())) {
                // A reader holds this while it opens the files of what may be an earlier commit.
                let _lock =
                    opened.directory().acquire_lock(&META_LOCK).map_err(TantivyError::from)?;
                held_files::remove_file(&entry.path(), bin(&folder))?;
            }
        }
        Ok(())
    }

    /// Deletes the files of every index that is not among `indexes`.
    pub fn keep_only(&self, indexes: &[Index], _: &WriteLock) -> Result<()> {
        let is_kept = |id: &u32| indexes.iter().any(|index| index.id == *id);
        lock(&self.in_memory).retain(|id, _| is_kept(id));
        lock(&self.searchers).retain(|id, _| is_kept(id));
        let kept: Vec<_> = indexes.iter().filter_map(|index| self.path(index)).collect();
        self.folder.as_ref().map_or(Ok(()), |folder| folders::keep_only(folder, &kept))
    }
}

/// Returns the folder through which the files of the index in `folder` are deleted.
fn bin(folder: &Path) -> &Path {
    folder.parent().unwrap_or(folder)
}

/// While a process holds this, no other process writes to the indexes.
pub(crate) struct WriteLock {
    _file: Option<FileLock>,
}

pub(super) fn builder() -> IndexBuilder {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let mut schema = Schema::builder();
    schema.add_u64_field(NODE_FIELD, INDEXED | FAST);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    for (_, name) in [MEMBERS, SHARED, RANGES] {
        schema.add_u64_field(name, FAST);
    }
    // No field is stored, so a thread that compresses stored fields would have nothing to do.
    let settings =
        IndexSettings { docstore_compress_dedicated_thread: false, ..Default::default() };
    IndexBuilder::new().schema(schema.build()).settings(settings).tokenizers(tokenizers())
}

/// Says how far an index has got. It is stored as the payload of each tantivy commit.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Progress {
    /// This is the last outbox entry that the index covers.
    pub entry: u64,
    /// While the index is being built, it lacks the nodes from this one on.
    pub next: Option<NodeId>,
}

impl Progress {
    /// Returns `None` if nothing has been committed to the index.
    pub fn of(commit: &IndexMeta) -> Option<Self> {
        let payload = commit.payload.as_ref()?;
        Some(match payload.split_once(' ') {
            Some((entry, next)) => {
                Self { entry: entry.parse().ok()?, next: Some(NodeId(next.parse().ok()?)) }
            }
            None => Self { entry: payload.parse().ok()?, next: None },
        })
    }

    pub fn payload(self) -> String {
        match self.next {
            Some(next) => format!("{} {}", self.entry, next.0),
            None => self.entry.to_string(),
        }
    }
}

fn tokenizers() -> TokenizerManager {
    let manager = TokenizerManager::default();
    manager.register(TOKENIZER, TextAnalyzer::from(Tokenizer::default()));
    manager
}

/// Adapts [`split`] to tantivy. It reuses its buffers from one text to the next.
#[derive(Clone, Default)]
struct Tokenizer {
    spans: Vec<(Range<usize>, usize)>,
    token: tokenizer::Token,
}

struct TokenStream<'a> {
    text: &'a str,
    spans: std::vec::Drain<'a, (Range<usize>, usize)>,
    token: &'a mut tokenizer::Token,
}

impl tokenizer::Tokenizer for Tokenizer {
    type TokenStream<'a> = TokenStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> TokenStream<'a> {
        split(text, |span, position, _| self.spans.push((span, position)));
        TokenStream { text, spans: self.spans.drain(..), token: &mut self.token }
    }
}

impl tokenizer::TokenStream for TokenStream<'_> {
    fn advance(&mut self) -> bool {
        self.spans.any(|(span, position)| {
            self.token.position = position;
            (self.token.offset_from, self.token.offset_to) = (span.start, span.end);
            write_term(&self.text[span], &mut self.token.text);
            !self.token.text.is_empty()
        })
    }

    fn token(&self) -> &tokenizer::Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut tokenizer::Token {
        self.token
    }
}
