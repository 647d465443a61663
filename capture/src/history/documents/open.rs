//! Holds the state of one document while a transaction reads evidence into it.

use std::sync::Arc;

use chronicle_engine::{Graph, NodeId, Snapshot, Value, WriteTx};
use rustc_hash::FxHashMap;

use super::Item;
use super::actions::Actions;
use super::rows::{COVERAGES, Coverage, OUTLINES, OutlineRow, State};
use super::view_time::{EvidenceSpan, ViewTimes};
use crate::extract::prompt::prompt;
use crate::extract::{Detail, Kind};
use crate::history::Result;
use crate::history::fold::totals::Properties;
use crate::history::schema::{Names, integer};
use crate::passages::{Findings, Layout, Outline, Text, View, Visibility, edits};

/// A frame that begins more than this long after the previous one starts a new visit to the
/// document.
const VISIT_GAP_MILLIS: i64 = 5 * 60_000;

/// Records what one frame or utterance showed. Passages are given by their index in the outline.
struct PendingCoverage {
    node: NodeId,
    span: EvidenceSpan,
    seen: Vec<(usize, Visibility)>,
    replaced: Vec<usize>,
    actions: Vec<u64>,
}

pub struct OpenDocument {
    pub node: NodeId,
    names: Names,
    outline: Outline,
    pub state: State,
    pub actions: Actions,
    /// Maps text to the stored passages that have it, so that their nodes can be reused when the
    /// document is rebuilt.
    pub reusable: FxHashMap<Arc<str>, Vec<NodeId>>,
    /// Whether the nodes already hold totals from earlier transactions.
    is_stored: bool,
    before: Arc<str>,
    was_unsaved: bool,
    pending: Vec<PendingCoverage>,
    /// Holds the `screen`, `source` and `utterance` properties for each passage whose text was
    /// written.
    origins: FxHashMap<usize, [Value; 3]>,
    /// The document's name and details, if they have changed.
    properties: Properties,
}

impl OpenDocument {
    pub fn new(names: Names, node: NodeId) -> OpenDocument {
        OpenDocument {
            node,
            names,
            outline: Outline::default(),
            state: State::default(),
            actions: Actions::new(names, node),
            reusable: FxHashMap::default(),
            is_stored: false,
            before: "".into(),
            was_unsaved: false,
            pending: Vec::new(),
            origins: FxHashMap::default(),
            properties: Vec::new(),
        }
    }

    pub fn load(graph: &Snapshot, names: Names, node: NodeId) -> Result<OpenDocument> {
        let (outline, state) =
            OUTLINES.get(graph, node.0.to_be_bytes())?.unwrap_or_default().open();
        let mut open =
            OpenDocument { outline, state, is_stored: true, ..OpenDocument::new(names, node) };
        if let Some((latest, ..)) = open.state.latest
            && let Value::Str(content) = graph.property(NodeId(latest).into(), names.content)?
        {
            let title = graph.property(NodeId(latest).into(), names.title)?;
            (open.before, open.was_unsaved) =
                (content, title.as_str().is_some_and(edits::is_unsaved));
        }
        Ok(open)
    }

    pub fn latest_content(&self) -> &str {
        &self.before
    }

    pub fn is_near(&self, start: i64, gap: i64) -> bool {
        self.state.span.is_some_and(|(first, last)| first - gap <= start && start <= last + gap)
    }

    fn is_same_visit(&self, item: &Item) -> bool {
        self.state.latest.is_some_and(|(_, start, session)| {
            session == item.session && (0..=VISIT_GAP_MILLIS).contains(&(item.span.start - start))
        })
    }

    /// Whether `item` looks like the output of a command that was running or being typed in this
    /// terminal.
    pub fn awaits_output(&self, item: &Item) -> bool {
        let is_bare = |line: Option<&str>| line.and_then(prompt).map(|it| it.command.is_empty());
        item.location.as_ref().is_some_and(|location| location.kind == Kind::Terminal)
            && self.is_same_visit(item)
            && is_bare(item.content.lines().next()).is_none()
            && is_bare(self.before.lines().last())
                .map_or(self.state.open_action.is_some(), |empty| !empty)
            && self.before.lines().any(|line| prompt(line).is_some())
            && item.content.lines().count() >= self.before.lines().count()
    }

    /// Whether `item` shows this terminal just before or just after it was cleared.
    pub fn was_cleared(&self, item: &Item) -> bool {
        fn directory(text: &str) -> Option<&str> {
            prompt(text.lines().last()?)?.directory
        }
        self.is_same_visit(item)
            && [&self.before, &item.content].iter().any(|text| text.lines().count() == 1)
            && directory(&self.before).is_some_and(|own| directory(&item.content) == Some(own))
    }

    pub fn read(&mut self, tx: &mut WriteTx, item: &Item) -> Result<()> {
        let (names, start, same_visit) = (self.names, item.span.start, self.is_same_visit(item));
        self.outline.visit += u32::from(!same_visit);
        let unsaved = edits::is_unsaved(&item.title);
        let findings = match (&item.location, item.command()) {
            (_, Some(command)) => self.outline.read_command(&item.content, command),
            // A visit says nothing of the page's text, so it must not look like its removal.
            (Some(_), _) if item.source.is_estimated() => Findings::default(),
            (Some(location), _) => self.outline.read(&View {
                content: &item.content,
                before: &self.before,
                layout: Layout::of(location.kind, location.file.is_some()),
                ocr: item.is_ocr(),
                unsaved,
                was_unsaved: self.was_unsaved,
            }),
            (None, _) => {
                self.outline.read_cue(item.speaker.as_str(), &item.content, start as f64 / 1000.0)
            }
        };
        let actions =
            self.actions.record(tx, item, &findings, same_visit, &mut self.state.open_action)?;
        let origin = match item.location {
            Some(_) => [item.screen.clone(), item.source(), Value::Null],
            None => [Value::Null, "speech".into(), integer(item.span.id)],
        };
        let written =
            findings.seen.iter().filter(|(_, visibility)| *visibility == Visibility::Written);
        self.origins.extend(written.map(|(index, _)| (*index, origin.clone())));
        self.pending.push(PendingCoverage {
            node: item.node,
            span: item.span,
            seen: findings.seen,
            replaced: findings.replaced,
            actions,
        });

        let (first, last) = self.state.span.unwrap_or((start, start));
        if start >= last {
            let (name, app, kind, url) = match &item.location {
                Some(location) => (
                    location.window_or_page.name.clone(),
                    Some(location.app.name.clone()),
                    if findings.is_chat && location.kind == Kind::Browsing {
                        Kind::Chat
                    } else {
                        location.kind
                    },
                    location.window_or_page.detail(Detail::Url).cloned(),
                ),
                None if item.title.is_empty() => ("Conversation".into(), None, Kind::Meeting, None),
                None => (item.title.clone(), None, Kind::Meeting, None),
            };
            self.properties = vec![
                (names.name, name.into()),
                (names.app, app.into()),
                (names.kind, kind.name().into()),
                (names.url, url.into()),
            ];
        }
        let (own, of_app) = item.keys();
        for key in [own].into_iter().chain(of_app) {
            if !self.state.keys.contains(&key) {
                self.state.keys.push(key);
            }
        }
        self.state.span = Some((first.min(start), last.max(start)));
        self.state.latest = Some((item.node.0, start, item.session));
        (self.before, self.was_unsaved) = (item.content.clone(), unsaved);
        Ok(())
    }

    /// Writes the passages and their totals, and deletes the stored nodes that were not reused.
    pub fn save(mut self, tx: &mut WriteTx) -> Result<()> {
        let (names, mut view_times) = (self.names, ViewTimes::default());
        // Some passages have no node yet, so the totals are keyed by the index in the outline.
        let place = |index: usize| NodeId(index as u64);
        for pending in &self.pending {
            let seen = pending.seen.iter().map(|(index, visibility)| (place(*index), *visibility));
            view_times.note(
                pending.span,
                seen,
                pending.replaced.iter().copied().map(place),
                self.node,
            );
        }
        let id = tx.property(self.node.into(), names.id)?;
        for (index, passage) in self.outline.passages.iter_mut().enumerate() {
            let Some(mut view_time) = view_times.passages.remove(&place(index)) else { continue };
            if let Some(node) = passage.node {
                view_time.add_stored(tx, &names, NodeId(node))?;
            }
            let mut properties = view_time.of_passage(&names);
            properties.push((names.pinned, passage.pinned.then_some(true).into()));
            if let Some(Text { text, speaker }) = passage.text.take() {
                passage.node =
                    passage.node.or_else(|| Some(self.reusable.get_mut(&*text)?.pop()?.0));
                properties.extend([
                    (names.text, text.into()),
                    (names.speaker, speaker.into()),
                    (names.document, id.clone()),
                    (names.position, passage.position.into()),
                ]);
                let origin = self.origins.remove(&index).into_iter().flatten();
                properties
                    .extend([names.screen, names.source, names.utterance].into_iter().zip(origin));
            }
            match passage.node {
                Some(node) => tx.set_properties(NodeId(node).into(), &properties)?,
                None => {
                    let node = tx.create_node(&[names.passage], &properties)?;
                    tx.create_edge(self.node, names.has_passage, node, &[])?;
                    passage.node = Some(node.0);
                }
            }
        }
        for mut view_time in view_times.documents.into_values() {
            if self.is_stored {
                view_time.add_stored(tx, &names, self.node)?;
            }
            self.properties.extend(view_time.of_document(&names));
        }
        tx.set_properties(self.node.into(), &self.properties)?;

        let node = |index: usize| self.outline.passages[index].node;
        for PendingCoverage { node: evidence, seen, replaced, actions, .. } in self.pending {
            let seen =
                seen.into_iter().filter_map(|(index, visibility)| Some((node(index)?, visibility)));
            let coverage = Coverage::new(
                self.node,
                seen.collect(),
                replaced.into_iter().filter_map(node).collect(),
                actions,
            );
            COVERAGES.put(tx, evidence.0.to_be_bytes(), &coverage)?;
        }
        let unused =
            self.reusable.into_values().flatten().chain(self.actions.reusable.into_values());
        unused.into_iter().try_for_each(|node| super::removal::delete(tx, node))?;
        OUTLINES.put(tx, self.node.0.to_be_bytes(), &OutlineRow::new(self.outline, self.state))
    }
}
