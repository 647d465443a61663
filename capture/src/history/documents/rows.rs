//! Defines the side tables for documents. Version 2 of the schema introduced these rows, and their
//! layout must never change.
//!
//! The rows hold numbers and hashes, but never text.

use chronicle_engine::NodeId;
use serde::{Deserialize, Serialize};

use crate::history::schema::side_table::SideTable;
use crate::passages::{Outline, Passage, Visibility};

/// Holds the outline of each document, keyed by the document's node.
pub const OUTLINES: SideTable<OutlineRow> = SideTable::new("outlines");
/// Holds what each frame or utterance showed, keyed by its node.
pub const COVERAGES: SideTable<Coverage> = SideTable::new("showings");
/// Maps the hash of a window, a page, a screen, an app or a meeting's name to a document's node.
pub const KEYS: SideTable<u64> = SideTable::new("document_keys");
pub const LAST_NUMBER: SideTable<u64> = SideTable::new("last_document");

/// An outline keeps the hashes of only about this many of the most recently seen pieces of text, so
/// that the cost of a frame does not grow with the age of a chat. Older text that comes into view
/// again is stored a second time.
const REMEMBERED_PIECES: usize = 6000;

#[derive(Default, Serialize, Deserialize)]
pub struct OutlineRow {
    passages: Vec<PassageRow>,
    visit: u32,
    user: Option<u32>,
    commands: Vec<u32>,
    pub state: State,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The document's keys in [`KEYS`]. Some of them may since have been reassigned to another
    /// document.
    pub keys: Vec<u64>,
    /// The node, start time and session of the evidence that was read last.
    pub latest: Option<(u64, i64, Option<i64>)>,
    /// The earliest and the latest start time of the document's evidence.
    pub span: Option<(i64, i64)>,
    /// The node of an edit or a command that the next frame may extend.
    pub open_action: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct PassageRow {
    node: u64,
    position: f64,
    pieces: Vec<u32>,
    replaced: bool,
    pinned: bool,
    scrolled_in: bool,
    written: u32,
    seen: u32,
}

impl PassageRow {
    /// Returns `None` for a passage that has no node.
    fn of(passage: Passage) -> Option<PassageRow> {
        Some(PassageRow {
            node: passage.node?,
            position: passage.position,
            pieces: passage.pieces,
            replaced: passage.replaced,
            pinned: passage.pinned,
            scrolled_in: passage.scrolled_in,
            written: passage.written,
            seen: passage.seen,
        })
    }

    fn open(self) -> Passage {
        Passage {
            node: Some(self.node),
            position: self.position,
            pieces: self.pieces,
            replaced: self.replaced,
            pinned: self.pinned,
            scrolled_in: self.scrolled_in,
            written: self.written,
            seen: self.seen,
            text: None,
        }
    }
}

impl OutlineRow {
    pub fn new(outline: Outline, state: State) -> OutlineRow {
        let Outline { passages, visit, user, commands, .. } = outline;
        let mut latest_first: Vec<usize> = (0..passages.len()).rev().collect();
        latest_first.sort_by_key(|at| std::cmp::Reverse(passages[*at].seen));
        let (mut kept, mut pieces) = (vec![false; passages.len()], 0);
        for at in latest_first.into_iter().filter(|at| !passages[*at].pieces.is_empty()) {
            kept[at] = pieces < REMEMBERED_PIECES;
            pieces += passages[at].pieces.len();
        }
        let kept = passages.into_iter().zip(kept).filter(|(_, kept)| *kept);
        let passages = kept.filter_map(|(passage, _)| PassageRow::of(passage)).collect();
        OutlineRow { passages, visit, user, commands, state }
    }

    pub fn open(self) -> (Outline, State) {
        let mut outline = Outline::default();
        (outline.visit, outline.user, outline.commands) = (self.visit, self.user, self.commands);
        for row in self.passages {
            outline.add(row.open());
        }
        (outline, self.state)
    }

    pub fn drop_passages(&mut self, gone: impl Fn(NodeId) -> bool) {
        self.passages.retain(|passage| !gone(NodeId(passage.node)));
    }
}

/// Records which parts of its document one frame or utterance showed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Coverage {
    pub document: u64,
    /// The passages are sorted by node id and delta-encoded. Each entry is four times the
    /// difference from the previous id, plus 0 if the passage was seen in part, 1 if it was seen
    /// whole, or 2 if it was written.
    passages: Vec<u64>,
    pub replaced: Vec<u64>,
    pub actions: Vec<u64>,
}

impl Coverage {
    pub fn new(
        document: NodeId,
        mut seen: Vec<(u64, Visibility)>,
        replaced: Vec<u64>,
        actions: Vec<u64>,
    ) -> Coverage {
        seen.sort_unstable();
        let mut last = 0;
        let entry = |(node, visibility): (u64, Visibility)| {
            let mark = match visibility {
                Visibility::Part => 0,
                Visibility::Whole => 1,
                Visibility::Written => 2,
            };
            4 * (node - std::mem::replace(&mut last, node)) + mark
        };
        Coverage {
            document: document.0,
            passages: seen.into_iter().map(entry).collect(),
            replaced,
            actions,
        }
    }

    /// Adds a number to the id of every node.
    pub fn shifted(mut self, by: u64) -> Coverage {
        self.passages.iter_mut().take(1).for_each(|first| *first += 4 * by);
        let nodes = self.replaced.iter_mut().chain(&mut self.actions).chain([&mut self.document]);
        nodes.for_each(|node| *node += by);
        self
    }

    pub fn passages(&self) -> impl Iterator<Item = (NodeId, Visibility)> + '_ {
        self.passages.iter().scan(0_u64, |node, entry| {
            *node = node.saturating_add(entry / 4);
            Some((
                NodeId(*node),
                [Visibility::Part, Visibility::Whole, Visibility::Written, Visibility::Written]
                    [*entry as usize % 4],
            ))
        })
    }
}
