//! Adds up the entities and the edges of a scope, one shard at a time.

use std::collections::hash_map::Entry;

use chronicle_engine::View;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::source::Source;
use crate::extract::{Certainty, Label};
use crate::history::Result;
use crate::history::fold::aggregate::{Id, Node, Number, Numbered};
use crate::history::fold::totals::{NodeTotals, Totals};
use crate::history::schema::{Link, Names};

#[derive(Default)]
pub struct Sums {
    /// Edges name their ends by position here. An id has no totals if nothing was added up for it.
    nodes: IndexMap<Id, Option<NodeTotals>, FxBuildHasher>,
    edges: FxHashMap<(Number, Link, Number), Totals>,
}

impl Sums {
    /// Adds a shard. `hour` decides how much heat it brings.
    pub fn absorb(&mut self, shard: Numbered, hour: u32, half_life_hours: Option<f64>) {
        let mut numbers = Vec::with_capacity(shard.nodes.len());
        for (id, node) in shard.nodes {
            let entry = self.nodes.entry(id.clone());
            numbers.push(entry.index() as Number);
            let own = entry.or_default();
            if let Some(Node { mut total, .. }) = node {
                total.sum.set_heat(hour, half_life_hours);
                own.get_or_insert_default().add(&total);
            }
        }
        for ((from, link, to), mut sum) in shard.edges {
            sum.set_heat(hour, half_life_hours);
            match self.edges.entry((numbers[from as usize], link, numbers[to as usize])) {
                Entry::Occupied(own) => own.into_mut().add(&sum),
                Entry::Vacant(own) => _ = own.insert(sum),
            }
        }
    }

    /// Adds the entities and the edges to a view. `is_of_sources` says that the scope has `sources`.
    pub fn show(
        mut self,
        source: &mut dyn Source,
        names: &Names,
        is_of_sources: bool,
        check: &dyn Fn() -> Result<()>,
        view: &mut View,
    ) -> Result<()> {
        let (graph, mut nodes) = (source.graph(), vec![None; self.nodes.len()]);
        // The store finds ids fastest in their order.
        let mut parts: Vec<_> = self.nodes.drain(..).enumerate().collect();
        parts.sort_unstable_by(|(_, (a, _)), (_, (b, _))| a.cmp(b));
        for (number, (id, part)) in parts {
            check()?;
            let (Some(part), Some((label, _))) = (part, Label::of(&id)) else { continue };
            let Some((node, whole)) = source.entity(&id)? else { continue };
            let mut properties = part.properties(label, names);
            if label == Label::Screen && part.text_sources() != whole.text_sources() {
                properties.extend(part.text_properties(graph, names)?);
            }
            // The sources may cover only part of a task node, so its details come from those
            // sources. So does its name, unless one of them shows the real name.
            if let (Label::Task, true, Some((_, representative))) =
                (label, is_of_sources, &part.representative)
            {
                for (detail, text) in &representative.details {
                    properties.push((names.details[*detail as usize], text.clone().into()));
                }
                if representative.certainty < Certainty::Opened {
                    properties.push((names.name, representative.name.clone().into()));
                }
            }
            view.show_node(node, properties);
            nodes[number] = Some(node);
        }
        let located = self.edges.into_iter().filter_map(|((from, link, to), sum)| {
            Some(((nodes[from as usize]?, link, nodes[to as usize]?), sum))
        });
        let mut edges: Vec<_> = located.collect();
        edges.sort_unstable_by_key(|(ends, _)| *ends);
        check()?;
        let names = *names;
        let ends =
            edges.iter().map(|((from, link, to), _)| (*from, names.links[*link as usize], *to));
        let ends: Vec<_> = ends.collect();
        view.add_computed_edges(ends, move |position| edges[position].1.properties(&names));
        Ok(())
    }
}
