//! Stores the text of the evidence as documents, passages and actions, in which each line appears
//! only once.
//!
//! A document is built frame by frame as evidence arrives, using the functions of
//! [`crate::passages`]. It depends only on its evidence and the order of arrival, so any code that
//! removes or changes evidence rebuilds the document.
//!
//! May use: `fold`, `schema`, `error`.

mod actions;
mod copy;
mod open;
mod removal;
mod rows;
mod view_time;

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use chronicle_engine::{Graph, NodeId, Snapshot, Value, WriteTx};
use rustc_hash::FxHashMap;

pub(super) use copy::{Copier, DocumentCopy};
pub(super) use removal::{expire, read_again, recount};
pub(super) use rows::Coverage;
pub(super) use view_time::{InScope, lengthen};

use super::Result;
use super::schema::{Evidence, Names, to_millis};
use crate::extract::text::{hash, slug};
use crate::extract::{Location, Rules};
use crate::passages::shared_lines;
use crate::record::TextSource;
use open::OpenDocument;
use rows::{COVERAGES, KEYS, LAST_NUMBER, OUTLINES};
use view_time::EvidenceSpan;

/// An utterance that follows a longer silence than this starts a new meeting, even under the same
/// name. A command from a shell's history likewise starts a new document.
const PAUSE_MILLIS: i64 = 30 * 60_000;

/// A terminal's frame continues the document of the previous frame if it repeats this many of its
/// lines.
const CONTINUING_LINES: usize = 2;

/// Returns the passages that a frame or an utterance showed.
pub fn passages_in(graph: &Snapshot, evidence: NodeId) -> Result<Vec<NodeId>> {
    let coverage = coverage(graph, evidence)?;
    Ok(coverage.iter().flat_map(|it| it.passages()).map(|(node, _)| node).collect())
}

/// Returns the document that a frame or an utterance belongs to.
pub(super) fn of(graph: &Snapshot, evidence: NodeId) -> Result<Option<NodeId>> {
    Ok(coverage(graph, evidence)?.map(|coverage| NodeId(coverage.document)))
}

/// Returns which parts of its document a frame or an utterance showed.
pub(super) fn coverage(graph: &Snapshot, evidence: NodeId) -> Result<Option<Coverage>> {
    COVERAGES.get(graph, evidence.0.to_be_bytes())
}

/// Returns the start of a document's earliest evidence, even if that has expired.
pub(super) fn first_start(graph: &Snapshot, document: NodeId) -> Result<Option<i64>> {
    let outline = OUTLINES.get(graph, document.0.to_be_bytes())?;
    Ok(outline.and_then(|outline| outline.state.span).map(|(first, _)| first))
}

/// Reads new frames and utterances into their documents. Other evidence is skipped.
pub(super) fn add(tx: &mut WriteTx, rules: &Rules, evidence: &[NodeId]) -> Result<()> {
    let mut reader = Reader::new(tx, rules)?;
    let (mut open_documents, mut keys) = (FxHashMap::default(), FxHashMap::default());
    for &node in evidence {
        let Some(item) = reader.item(tx, node)? else { continue };
        let mut open = |key: u64| -> Result<Option<NodeId>> {
            let Some(node) =
                keys.get(&key).copied().or(KEYS.get(tx, key.to_be_bytes())?.map(NodeId))
            else {
                return Ok(None);
            };
            if let Entry::Vacant(slot) = open_documents.entry(node) {
                slot.insert(OpenDocument::load(tx, reader.names, node)?);
            }
            Ok(Some(node))
        };
        let (own, of_app) = item.keys();
        let (own_document, app_document) =
            (open(own)?, of_app.map(&mut open).transpose()?.flatten());
        let fitting = own_document.filter(|it| {
            (item.location.is_some() && item.command().is_none())
                || open_documents[it].is_near(item.span.start, PAUSE_MILLIS)
        });
        let continued = || app_document.filter(|it| item.continues(&open_documents[it]));
        let document = match fitting.or_else(continued) {
            Some(document) => document,
            None => {
                let number = LAST_NUMBER.get(tx, [])?.unwrap_or(0) + 1;
                LAST_NUMBER.put(tx, [], &number)?;
                let id = Value::from(format!("document:{number}"));
                let document =
                    tx.create_node(&[reader.names.document], &[(reader.names.id, id)])?;
                open_documents.insert(document, OpenDocument::new(reader.names, document));
                document
            }
        };
        tx.create_edge(document, reader.names.shown_in, node, &[])?;
        keys.extend([own].into_iter().chain(of_app).map(|key| (key, document)));
        if let Some(open) = open_documents.get_mut(&document) {
            open.read(tx, &item)?;
        }
    }
    for (key, document) in keys {
        KEYS.put(tx, key.to_be_bytes(), &document.0)?;
    }
    let mut open_documents: Vec<OpenDocument> = open_documents.into_values().collect();
    open_documents.sort_by_key(|open| open.node);
    open_documents.into_iter().try_for_each(|open| open.save(tx))
}

/// A stored frame or utterance.
struct Item {
    node: NodeId,
    span: EvidenceSpan,
    session: Option<i64>,
    content: Arc<str>,
    /// The title of the window, or the name of the meeting.
    title: Arc<str>,
    /// Only a frame has a `location` and a `screen`.
    location: Option<Rc<Location>>,
    screen: Value,
    speaker: Value,
    source: TextSource,
}

impl Item {
    fn is_ocr(&self) -> bool {
        self.source == TextSource::Ocr
    }

    /// Returns the command of a frame from a shell's history.
    fn command(&self) -> Option<&str> {
        self.source.command_in(&self.content)
    }

    /// Returns the `source` property of the passages and actions that a frame gives.
    fn source(&self) -> Value {
        (self.is_ocr() || self.command().is_some()).then_some(self.source.as_str()).into()
    }

    /// Returns the key under which the item's document is found. If the window's title does not
    /// identify its contents, it also returns the key of the app's latest document.
    fn keys(&self) -> (u64, Option<u64>) {
        match &self.location {
            None => (hash(&["meeting", &slug(&self.title)]), None),
            Some(location) if self.command().is_some() => {
                (hash(&["commands", &location.app.id]), None)
            }
            Some(location) if location.shared_title && location.file.is_none() => {
                (hash(&[self.screen.as_str().unwrap_or_default()]), Some(hash(&[&location.app.id])))
            }
            Some(location) => (hash(&[&location.window_or_page.id]), None),
        }
    }

    /// Whether this frame continues the document in `open`. The contents must decide, because a
    /// terminal changes its title with each command or folder. Shared lines are not the only test,
    /// because output can replace everything that was in view.
    fn continues(&self, open: &OpenDocument) -> bool {
        shared_lines(&self.content, open.latest_content()) >= CONTINUING_LINES
            || open.awaits_output(self)
            || open.was_cleared(self)
    }
}

struct Reader<'r> {
    names: Names,
    rules: &'r Rules,
    locations: FxHashMap<[Value; 3], Rc<Location>>,
}

impl<'r> Reader<'r> {
    fn new(graph: &Snapshot, rules: &'r Rules) -> Result<Self> {
        Ok(Reader { names: Names::of(graph)?, rules, locations: FxHashMap::default() })
    }

    fn item(&mut self, graph: &Snapshot, node: NodeId) -> Result<Option<Item>> {
        let (names, get) = (&self.names, |key| graph.property(node.into(), key));
        let is_frame = graph.has_label(node, names.evidence[Evidence::Frame as usize])?;
        if !is_frame && !graph.has_label(node, names.evidence[Evidence::Utterance as usize])? {
            return Ok(None);
        }
        let text = |value: Value| if let Value::Str(text) = value { text } else { Arc::from("") };
        let title = get(if is_frame { names.title } else { names.meeting })?;
        let location = match is_frame {
            false => None,
            true => Some(Rc::clone(
                self.locations
                    .entry([get(names.app)?, title.clone(), get(names.url)?])
                    .or_insert_with_key(|[app, title, url]| {
                        Rc::new(Location::read(
                            self.rules,
                            app.as_str().unwrap_or_default(),
                            title.as_str().unwrap_or_default(),
                            url.as_str(),
                        ))
                    }),
            )),
        };
        Ok(Some(Item {
            node,
            span: EvidenceSpan::of(graph, names, node)?,
            session: get(names.session)?.as_int(),
            content: text(get(names.content)?),
            title: text(title),
            location,
            screen: get(names.screen)?,
            speaker: get(names.speaker)?,
            source: TextSource::named(get(names.source)?.as_str().unwrap_or_default()),
        }))
    }
}

fn millis(time: &Value) -> Option<i64> {
    time.as_temporal().and_then(|time| time.epoch_millis())
}

fn length(secs: &Value) -> i64 {
    secs.as_float().map_or(0, to_millis)
}
