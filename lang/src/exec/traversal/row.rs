//! Fills in the variables of one match of a traversal.

use chronicle_engine::{Edge, NodeId, Path, Value};

use super::route::Route;
use crate::Result;
use crate::expr::{Part, Slot};

/// An edge of a match, with the number of the part that crossed it.
pub(super) type Crossing = (usize, Edge);

impl Route<'_> {
    /// Writes a match into `row`, and returns whether it meets the conditions that wait for a whole
    /// path. The crossings are in the order of the search, which ended at `end`.
    pub fn fill(
        &self,
        crossings: impl Iterator<Item = Crossing>,
        end: NodeId,
        row: &mut [Value],
    ) -> Result<bool> {
        let (traversal, budget) = (self.traversal, &self.executor.run.budget);
        row[self.hop.to] = end.into();
        if !self.hop.is_read && traversal.fills.is_empty() && traversal.selector.is_none() {
            return Ok(true);
        }
        let (mut sizes, mut path) =
            (vec![0; traversal.parts.len()], Path { start: self.from, edges: Vec::new() });
        for (part, edge) in crossings {
            sizes[part] += 1;
            path.edges.push(edge);
        }
        if self.hop.reversed {
            sizes.reverse();
            path.edges.reverse();
            path.start = end;
        }
        budget.tick(path.edges.len())?;
        let nodes: Vec<NodeId> = path.nodes().collect();
        let cell = |part: &Part, first: usize, cell: Slot| match cell.checked_sub(part.legs.len()) {
            Some(node) => Value::from(nodes[first + node]),
            None => Value::from(path.edges[first + cell]),
        };
        // For each part, this holds the index of the first edge of each repetition.
        let (mut repetitions, mut first) = (Vec::new(), 0);
        for (at, (part, size)) in traversal.parts.iter().zip(sizes).enumerate() {
            let starts = (first..first + size).step_by(part.legs.len());
            for (of, slot) in &part.lists {
                row[*slot] = budget.made(starts.clone().map(|it| cell(part, it, *of)).collect())?;
            }
            if let Some(single) = &part.single {
                row[single.slot] = path.edges[first].into();
            }
            first += size;
            if let Some(junction) = traversal.junctions.get(at) {
                row[junction.slot] = nodes[first].into();
            }
            repetitions.extend((!part.late_checks.is_empty()).then_some((part, starts)));
        }
        row[self.hop.edge] = budget.made(path.edges.iter().map(|it| Value::from(*it)).collect())?;
        for slot in &traversal.paths {
            row[*slot] = budget.made(path.clone().into())?;
        }
        for (part, starts) in repetitions {
            for first in starts {
                let cells: Vec<Value> =
                    (0..=2 * part.legs.len()).map(|of| cell(part, first, of)).collect();
                if !self.executor.within(row).all_hold(&part.late_checks, &cells)? {
                    return Ok(false);
                }
            }
        }
        self.executor.all_hold(&traversal.on_path, row)
    }
}
