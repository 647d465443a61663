//! Reads part of a document's evidence into a copy of the document, which is never stored.

use chronicle_engine::{Graph, Name, NodeId, Snapshot, Store};
use rustc_hash::FxHashMap;

use super::Reader;
use super::open::OpenDocument;
use super::rows::{COVERAGES, Coverage};
use crate::extract::Rules;
use crate::history::fold::totals::Properties;
use crate::history::{Error, Result};

/// A document as it would be if only some of its evidence had been recorded.
pub struct DocumentCopy {
    /// The id of the document. Its passages and actions have the ids that follow.
    pub first: NodeId,
    /// The label and the properties for each id. An id that is not used has none.
    pub nodes: Vec<Option<(Name, Properties)>>,
    /// What each frame or utterance showed, keyed by its node.
    pub coverages: FxHashMap<NodeId, Coverage>,
}

/// Makes copies. It writes each to an empty store, and rolls the transaction back.
pub struct Copier<'r> {
    reader: Reader<'r>,
    scratch: Store,
}

impl<'r> Copier<'r> {
    pub fn new(graph: &Snapshot, rules: &'r Rules) -> Result<Self> {
        let scratch = Store::in_memory()?;
        // Interning the names in the same order gives them the same numbers in both stores.
        scratch.write(|tx| -> Result<()> {
            graph.catalog().names().for_each(|(_, text)| _ = tx.exact_name(text));
            Ok(())
        })?;
        Ok(Copier { reader: Reader::new(graph, rules)?, scratch })
    }

    /// Reads `evidence`, in the order given, into a copy of `document` that has the id `first`.
    pub fn copy(
        &mut self,
        graph: &Snapshot,
        document: NodeId,
        evidence: &[NodeId],
        first: NodeId,
    ) -> Result<DocumentCopy> {
        let (names, mut is_read) = (self.reader.names, false);
        let mut copy = DocumentCopy { first, nodes: Vec::new(), coverages: FxHashMap::default() };
        let rolled_back = self.scratch.write(|tx| {
            let id = graph.property(document.into(), names.id)?;
            let own = tx.create_node(&[names.document], &[(names.id, id)])?;
            let mut open = OpenDocument::new(names, own);
            for node in evidence {
                if let Some(item) = self.reader.item(graph, *node)? {
                    open.read(tx, &item)?;
                }
            }
            open.save(tx)?;
            let mut nodes = Vec::new();
            tx.scan(None, own, usize::MAX, &mut nodes)?;
            for node in nodes {
                let (label, mut properties) = (tx.labels(node)?.pop(), tx.properties(node.into())?);
                properties.shrink_to_fit();
                copy.nodes.resize((node.0 - own.0) as usize, None);
                copy.nodes.push(label.map(|label| (label, properties)));
            }
            for node in evidence {
                let coverage = COVERAGES.get(tx, node.0.to_be_bytes())?;
                copy.coverages.extend(coverage.map(|it| (*node, it.shifted(first.0 - own.0))));
            }
            is_read = true;
            Err(Error::Refused("a copy is not stored".into()))
        });
        if is_read { Ok(copy) } else { rolled_back }
    }
}

impl DocumentCopy {
    /// Returns each node with its label.
    pub fn labelled(&self) -> impl Iterator<Item = (NodeId, Name)> + '_ {
        let nodes = (self.first.0..).map(NodeId).zip(&self.nodes);
        nodes.filter_map(|(id, node)| Some((id, node.as_ref()?.0)))
    }
}
