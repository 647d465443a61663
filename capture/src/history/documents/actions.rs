//! Writes what the user did in a document: edits, commands and sent messages.

use chronicle_engine::{Graph, NodeId, Value, WriteTx};
use rustc_hash::FxHashMap;

use super::Item;
use crate::history::Result;
use crate::history::fold::totals::Properties;
use crate::history::schema::{Names, datetime, integer};
use crate::passages::commands::{Outcome, job};
use crate::passages::edits::TextEdit;
use crate::passages::{Findings, Text};

pub struct Actions {
    names: Names,
    document: NodeId,
    /// Maps times to stored actions, so that their nodes can be reused when the document is
    /// rebuilt.
    pub reusable: FxHashMap<i64, NodeId>,
}

fn optional(text: String) -> Value {
    (!text.is_empty()).then_some(text).into()
}

impl Actions {
    pub fn new(names: Names, document: NodeId) -> Actions {
        Actions { names, document, reusable: FxHashMap::default() }
    }

    /// Stores a frame's actions and returns their nodes. `open` is the edit or command that a later
    /// frame may still extend.
    pub fn record(
        &mut self,
        tx: &mut WriteTx,
        item: &Item,
        findings: &Findings,
        same_visit: bool,
        open: &mut Option<u64>,
    ) -> Result<Vec<u64>> {
        let (names, mut nodes) = (self.names, Vec::new());
        let open_kind =
            open.map(|node| tx.property(NodeId(node).into(), names.kind)).transpose()?;
        let open_as = |kind: &str| {
            open.filter(|_| open_kind.as_ref().and_then(Value::as_str) == Some(kind)).map(NodeId)
        };
        let (mut editing, mut running) =
            (open_as("edit").filter(|_| same_visit), open_as("command"));

        for run in &findings.runs {
            let resumed = running.take().filter(|_| run.resumed);
            let mut properties = vec![
                (names.output, optional(run.output.clone())),
                (names.outcome, run.outcome.as_str().into()),
            ];
            match (&run.command, resumed) {
                (Some(command), _) => properties.extend([
                    (names.text, command.as_str().into()),
                    (names.job, job(command).into()),
                    (names.directory, run.directory.as_deref().into()),
                ]),
                (None, None) => continue,
                // A command stays failed even after its error has scrolled out of view.
                (None, Some(node))
                    if run.outcome != Outcome::Failed
                        && tx.property(node.into(), names.outcome)?.as_str() == Some("failed") =>
                {
                    properties.clear()
                }
                (None, Some(_)) => {}
            }
            let node = self.write(tx, item, resumed, "command", properties, nodes.len())?;
            (running, editing) = (Some(node), None);
            nodes.push(node.0);
        }
        for Text { text, .. } in &findings.sent {
            let properties = vec![(names.text, text.as_str().into())];
            nodes.push(self.write(tx, item, None, "message", properties, nodes.len())?.0);
        }
        if let Some(later) = &findings.edit {
            let lines = |key| -> Result<Vec<String>> {
                let stored = editing.map(|node| tx.property(node.into(), key)).transpose()?;
                Ok(stored
                    .iter()
                    .filter_map(Value::as_str)
                    .flat_map(str::lines)
                    .map(String::from)
                    .collect())
            };
            let mut edit = TextEdit { added: lines(names.text)?, removed: lines(names.before)? };
            edit.then(later.clone());
            if edit == TextEdit::default() {
                editing.take().into_iter().try_for_each(|node| super::removal::delete(tx, node))?;
            } else {
                let properties = vec![
                    (names.text, edit.added.join("\n").into()),
                    (names.before, optional(edit.removed.join("\n"))),
                ];
                let node = self.write(tx, item, editing, "edit", properties, nodes.len())?;
                editing = Some(node);
                nodes.push(node.0);
            }
        }
        *open = editing.or(running).map(|node| node.0);
        Ok(nodes)
    }

    /// Extends the action `earlier` if there is one. Otherwise it creates an action, and `number`
    /// is its position among the actions of the frame.
    fn write(
        &mut self,
        tx: &mut WriteTx,
        item: &Item,
        earlier: Option<NodeId>,
        kind: &str,
        own: Properties,
        number: usize,
    ) -> Result<NodeId> {
        let names = self.names;
        // The actions of one frame are dated a millisecond apart, so that they keep their order.
        let start = item.span.start + number as i64;
        let mut properties = vec![
            (names.frame, integer(item.span.id)),
            (names.screen, item.screen.clone()),
            (names.source, item.source()),
        ];
        if earlier.is_none() {
            let location = item.location.as_ref();
            properties.extend([
                (names.kind, kind.into()),
                (names.ts, datetime(start)),
                (names.app, location.map(|location| location.app.name.clone()).into()),
                (
                    names.subject,
                    location.map(|location| location.window_or_page.name.clone()).into(),
                ),
                (names.session, item.session.into()),
            ]);
            // A reused node may have been another kind of action, so its old properties are
            // cleared.
            let unset =
                [names.before, names.output, names.outcome, names.job, names.directory].into_iter();
            properties.extend(
                unset
                    .filter(|key| own.iter().all(|(set, _)| set != key))
                    .map(|key| (key, Value::Null)),
            );
        }
        properties.extend(own);
        if let Some(node) = earlier.or_else(|| self.reusable.remove(&start)) {
            tx.set_properties(node.into(), &properties)?;
            return Ok(node);
        }
        let node = tx.create_node(&[names.action], &properties)?;
        tx.create_edge(node, names.done_in, self.document, &[])?;
        Ok(node)
    }
}
