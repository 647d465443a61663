//! Full-text search.
//!
//! The index is derived, and can be deleted at any time. A write only notes the node in an outbox,
//! inside its transaction. Once enough have gathered, the writer feeds them to tantivy, whose
//! commit records how far it got. A search reads that index and a small one, made in memory, of
//! the nodes still in the outbox: it sees every commit, and never waits for indexing.

mod catch_up;
mod groups;
mod indexes;
mod matching;
mod query;
mod reader;
mod stems;
mod tokens;

pub(super) use catch_up::OUTBOX_LIMIT;
pub(crate) use indexes::{TextIndexes, WriteLock};
pub use query::{Occur, Phrase, TextQuery};
pub use reader::Hit;
pub(crate) use reader::TextReader;
#[doc(hidden)]
pub use stems::Forms;
#[doc(hidden)]
pub use tokens::{Token, is_unspaced, normalize, normalize as fold, tokens};
