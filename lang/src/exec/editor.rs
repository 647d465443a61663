//! Gives a procedure that writes the same means that the writing clauses use.

use std::rc::Rc;

use chronicle_engine::vector::VectorOptions;
use chronicle_engine::{Edge, Entity, Graph, Map, NodeId, Snapshot, Value};

use super::entity::dynamic_labels;
use super::update::{only_type, require_mergeable};
use super::{Batch, Bindings, Writer, into_result};
use crate::Result;
use crate::expr::Key;
use crate::functions::operators::equals;
use crate::host::Editor;
use crate::plan::{Step, find_by_properties};

/// The plan of a search counts as this many bytes for each of its labels and keys.
const PLAN_BYTES: usize = 1024;

impl Writer<'_> {
    /// Returns the step that finds nodes by these labels and keys. It is kept for the later rows,
    /// because its hash table belongs to it.
    fn finder(&self, labels: &[Key], properties: &Map) -> Result<Rc<Step>> {
        let tables = &self.run.tables;
        let texts = labels.iter().map(|label| label.text.clone()).collect();
        let shape = [texts, properties.keys().cloned().collect()];
        if let Some(step) = tables.finders.borrow().get(&shape) {
            return Ok(Rc::clone(step));
        }
        let keys: Vec<Key> =
            shape[1].iter().map(|it| Key { text: it.clone(), name: None }).collect();
        tables.charge(PLAN_BYTES * (labels.len() + keys.len()), &self.run.budget)?;
        let step = Rc::new(find_by_properties(self.graph(), labels, &keys)?);
        tables.finders.borrow_mut().insert(shape, Rc::clone(&step));
        Ok(step)
    }
}

impl Editor for Writer<'_> {
    fn graph(&self) -> &Snapshot {
        self.tx
    }

    fn create_node(&mut self, labels: &Value, properties: Map) -> Result<NodeId> {
        let mut labels = dynamic_labels(labels)?;
        self.run.budget.tick(8 + labels.len())?;
        labels.sort_by(|a, b| a.text.cmp(&b.text));
        labels.dedup();
        self.add_node(&labels, properties)
    }

    fn create_edge(&mut self, ends: [NodeId; 2], kind: &Value, properties: Map) -> Result<Edge> {
        self.add_edge(ends.map(Value::from).each_ref(), &dynamic_labels(kind)?, properties)
    }

    fn find_nodes(&mut self, labels: &Value, properties: &Map) -> Result<Vec<NodeId>> {
        require_mergeable(properties)?;
        let step = self.finder(&dynamic_labels(labels)?, properties)?;
        let (mut values, mut found) = (Batch::default(), Vec::new());
        values.push(&properties.values().cloned().collect::<Vec<_>>());
        let reader = self.reader(Bindings::new(&[]));
        into_result(reader.run_steps(std::slice::from_ref(&*step), &mut values, &mut |batch| {
            found.extend(batch.rows().filter_map(|row| row.last()?.as_node()));
            Ok(())
        }))?;
        Ok(found)
    }

    fn find_edges(
        &mut self,
        [from, to]: [NodeId; 2],
        kind: &Value,
        properties: &Map,
    ) -> Result<Vec<Edge>> {
        require_mergeable(properties)?;
        let (graph, mut between, mut found) = (self.graph(), Vec::new(), Vec::new());
        if let Some(kind) = only_type(&dynamic_labels(kind)?)?.resolve(graph) {
            graph.between(from, kind, to, &mut between)?;
        }
        'edges: for edge in between {
            for (key, wanted) in properties {
                self.run.budget.touch(std::slice::from_ref(wanted))?;
                self.run.budget.tick(1)?;
                let Some(key) = graph.catalog().find(key) else { return Ok(Vec::new()) };
                if equals(&graph.property(edge.into(), key)?, wanted) != Some(true) {
                    continue 'edges;
                }
            }
            found.push(edge);
        }
        Ok(found)
    }

    fn set_properties(&mut self, of: Entity, properties: Map) -> Result<()> {
        self.run.budget.tick(1 + properties.len())?;
        self.reader(Bindings::new(&[])).require_alive(of)?;
        if properties.is_empty() { Ok(()) } else { self.set(of, properties) }
    }

    fn set_labels(&mut self, node: NodeId, labels: &Value, present: bool) -> Result<()> {
        self.relabel(node, &dynamic_labels(labels)?, present)
    }

    fn create_vector_index(
        &mut self,
        name: &str,
        label_and_key: [&str; 2],
        options: VectorOptions,
    ) -> Result<()> {
        let [label, key] = label_and_key.map(|text| self.tx.name(text));
        self.tx.create_vector_index(name, label, &[key], options)?;
        self.stats.indexes_added += 1;
        Ok(())
    }
}
