//! Updates documents after some of their evidence has been removed or changed.

use std::collections::{BTreeMap, BTreeSet};

use chronicle_engine::{Direction, Graph, Name, NodeId, Snapshot, Value, WriteTx};

use super::open::OpenDocument;
use super::rows::{COVERAGES, KEYS, OUTLINES};
use super::view_time::{EvidenceSpan, ViewTimes};
use super::{Reader, millis};
use crate::extract::Rules;
use crate::history::Result;
use crate::history::schema::Names;
use crate::history::schema::ownership::is_derived;
use crate::passages::Visibility;

/// Rebuilds documents from their current evidence, leaving out the nodes in `gone`, which the
/// caller deletes. A passage whose text is unchanged keeps its node, and with it whatever the user
/// has added.
pub fn read_again(
    tx: &mut WriteTx,
    rules: &Rules,
    documents: BTreeSet<NodeId>,
    gone: &BTreeSet<NodeId>,
) -> Result<()> {
    let mut reader = Reader::new(tx, rules)?;
    let names = reader.names;
    gone.iter().try_for_each(|node| COVERAGES.remove(tx, node.0.to_be_bytes()))?;
    for document in documents {
        let (mut open, keys) = (OpenDocument::new(names, document), release_keys(tx, document)?);
        for passage in derived_neighbours(tx, &names, document, Direction::Out, names.has_passage)?
            .into_iter()
            .rev()
        {
            if let Value::Str(text) = tx.property(passage.into(), names.text)? {
                open.reusable.entry(text).or_default().push(passage);
            }
        }
        for action in derived_neighbours(tx, &names, document, Direction::In, names.done_in)? {
            let start = millis(&tx.property(action.into(), names.ts)?).unwrap_or(0);
            open.actions
                .reusable
                .insert(start, action)
                .into_iter()
                .try_for_each(|node| delete(tx, node))?;
        }
        for node in derived_neighbours(tx, &names, document, Direction::Out, names.shown_in)? {
            if let Some(item) = reader.item(tx, node)?.filter(|_| !gone.contains(&node)) {
                open.read(tx, &item)?;
            }
        }
        for key in &open.state.keys {
            if keys.contains(key) || KEYS.get(tx, key.to_be_bytes())?.is_none() {
                KEYS.put(tx, key.to_be_bytes(), &document.0)?;
            }
        }
        let is_empty = open.state.latest.is_none();
        open.save(tx)?;
        if is_empty {
            delete_document(tx, document)?;
        }
    }
    Ok(())
}

/// Deletes the actions of the `old` evidence, and the passages that no other evidence shows in
/// full. The caller deletes the evidence itself. This reads almost no text, because retention calls
/// it every minute.
pub fn expire(tx: &mut WriteTx, names: &Names, old: &[NodeId]) -> Result<()> {
    let mut touched: BTreeMap<NodeId, BTreeSet<NodeId>> = BTreeMap::new();
    for node in old {
        let Some(coverage) = COVERAGES.get(tx, node.0.to_be_bytes())? else { continue };
        COVERAGES.remove(tx, node.0.to_be_bytes())?;
        let passages = coverage
            .passages()
            .map(|(node, _)| node)
            .chain(coverage.replaced.iter().copied().map(NodeId));
        touched.entry(NodeId(coverage.document)).or_default().extend(passages);
        coverage.actions.iter().try_for_each(|action| delete(tx, NodeId(*action)))?;
    }
    for (document, passages) in touched {
        let (mut view_times, mut follows_old) = (ViewTimes::default(), false);
        for node in derived_neighbours(tx, names, document, Direction::Out, names.shown_in)? {
            let coverage = COVERAGES.get(tx, node.0.to_be_bytes())?;
            if let Some(coverage) = &coverage {
                view_times.add(EvidenceSpan::of(tx, names, node)?, coverage);
                if follows_old {
                    expire_carried_over(tx, names, node, &coverage.actions)?;
                }
            }
            follows_old = coverage.is_none();
        }
        let mut deleted = BTreeSet::new();
        for passage in passages {
            match view_times
                .passages
                .get(&passage)
                .filter(|it| it.cited.is_some_and(|(visibility, _)| visibility > Visibility::Part))
            {
                Some(view_time) if tx.contains(passage)? => {
                    tx.set_properties(passage.into(), &view_time.of_passage(names))?
                }
                _ => {
                    delete(tx, passage)?;
                    deleted.insert(passage);
                }
            }
        }
        let Some(view_time) = view_times.documents.get(&document) else {
            release_keys(tx, document)?;
            delete_document(tx, document)?;
            continue;
        };
        tx.set_properties(document.into(), &view_time.of_document(names))?;
        let mut outline = OUTLINES.get(tx, document.0.to_be_bytes())?.unwrap_or_default();
        outline.drop_passages(|node| deleted.contains(&node));
        OUTLINES.put(tx, document.0.to_be_bytes(), &outline)?;
    }
    Ok(())
}

/// Adds up the time of some frames' documents and passages again, after the frames were shortened.
pub fn recount(tx: &mut WriteTx, names: &Names, frames: &[NodeId]) -> Result<()> {
    let mut touched: BTreeMap<NodeId, BTreeSet<NodeId>> = BTreeMap::new();
    for frame in frames {
        let Some(coverage) = COVERAGES.get(tx, frame.0.to_be_bytes())? else { continue };
        let passages = coverage.passages().map(|(node, _)| node);
        touched.entry(NodeId(coverage.document)).or_default().extend(passages);
    }
    for (document, passages) in touched {
        let mut view_times = ViewTimes::default();
        for node in derived_neighbours(tx, names, document, Direction::Out, names.shown_in)? {
            if let Some(coverage) = COVERAGES.get(tx, node.0.to_be_bytes())? {
                view_times.add(EvidenceSpan::of(tx, names, node)?, &coverage);
            }
        }
        view_times.passages.retain(|passage, _| passages.contains(passage));
        for (node, view_time) in view_times.documents.into_iter().chain(view_times.passages) {
            if tx.contains(node)? {
                tx.set_properties(node.into(), &view_time.of_document(names))?;
            }
        }
    }
    Ok(())
}

/// Deletes those of a frame's actions that contain text from the previous frame, which has expired.
/// `forget` could no longer find that text. It is either the lines that an edit removed, or a
/// command that its own output pushed out of view.
fn expire_carried_over(
    tx: &mut WriteTx,
    names: &Names,
    frame: NodeId,
    actions: &[u64],
) -> Result<()> {
    for action in actions.iter().copied().map(NodeId) {
        let get = |key| tx.property(action.into(), key);
        let is_carried_over = match (get(names.kind)?.as_str(), get(names.text)?.as_str()) {
            (Some("command"), Some(command)) => {
                let shown = tx.property(frame.into(), names.content)?;
                !shown.as_str().is_some_and(|shown| shown.contains(command))
            }
            _ => !get(names.before)?.is_null(),
        };
        if is_carried_over {
            delete(tx, action)?;
        }
    }
    Ok(())
}

/// Returns the nodes at the other end of a document's edges of one type, in the order in which they
/// were stored. Nodes that the user created are left out.
fn derived_neighbours(
    graph: &Snapshot,
    names: &Names,
    document: NodeId,
    direction: Direction,
    kind: Name,
) -> Result<Vec<NodeId>> {
    let (mut edges, mut nodes) = (Vec::new(), Vec::new());
    graph.expand(document, direction, Some(kind), &mut edges)?;
    for node in edges.iter().map(|edge| edge.other(document)) {
        nodes.extend(is_derived(graph, names, node)?.then_some(node));
    }
    nodes.sort_unstable();
    Ok(nodes)
}

/// Removes the keys that lead to a document, and returns them.
fn release_keys(tx: &mut WriteTx, document: NodeId) -> Result<Vec<u64>> {
    let mut released = Vec::new();
    for key in OUTLINES.get(tx, document.0.to_be_bytes())?.unwrap_or_default().state.keys {
        if KEYS.get(tx, key.to_be_bytes())? == Some(document.0) {
            KEYS.remove(tx, key.to_be_bytes())?;
            released.push(key);
        }
    }
    Ok(released)
}

fn delete_document(tx: &mut WriteTx, document: NodeId) -> Result<()> {
    OUTLINES.remove(tx, document.0.to_be_bytes())?;
    delete(tx, document)
}

pub fn delete(tx: &mut WriteTx, node: NodeId) -> Result<()> {
    tx.detach(node)?;
    tx.delete_node(node)?;
    Ok(())
}
