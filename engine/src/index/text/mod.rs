//! Full-text search.
//!
//! A full-text index is derived from the graph, so its files can be deleted at any time. A write
//! only adds the changed node to the index's outbox, inside its own transaction. Once enough nodes
//! have gathered there, the writer passes them to tantivy, whose commit records how far it got.
//!
//! A search reads both the stored index and a small index of the nodes still in the outbox, which
//! it builds in memory. So a search sees every commit, without waiting for indexing. Only if
//! that would take too much memory, as when a large index is missing, is the stored index built first.
//!
//! May use: `folders`, `outbox`, `range`, `source`.

mod catch_up;
mod covered;
mod groups;
mod indexes;
mod matching;
mod patterns;
mod query;
mod reader;
mod searchers;
mod segments;
mod stems;
mod subset;
mod tokens;

pub(super) use catch_up::{OUTBOX_LIMIT, Rewrite};
pub(crate) use indexes::{TextIndexes, WriteLock};
#[doc(hidden)]
pub use patterns::TermPattern;
pub use query::{Occur, Phrase, TextQuery};
pub use reader::Hit;
pub(crate) use reader::TextReader;
pub(crate) use searchers::UsedSearchers;
#[doc(hidden)]
pub use stems::Forms;
#[doc(hidden)]
pub use subset::{MemoryIndex, Subset};
#[doc(hidden)]
pub use tokens::{Token, is_unspaced, normalize, tokens};
