//! Chooses how to find a node or relationship that no step leads to, and estimates the cost.

use chronicle_engine::{Direction as Side, Graph, Index};
use chronicle_grammar::ast::Direction;

use super::access::Restrictions;
use super::estimate::{SEEK_COST, edge_count, length};
use super::hashing::{lookup, varies};
use super::{Access, EdgeAccess, Lookup, Op, Relation, Rewrites, Step};
use crate::Result;
use crate::expr::{Expr, Key, Slot};
use crate::logical::{Hint, PatternEdge};

/// The cost of putting one entry into a hash table, in units of one row.
const BUILD_COST: f64 = 3.0;
/// For this many rows, a table is built without first trying a scan.
const FREQUENT: f64 = 100.0;

/// Holds what the choice for one variable depends on.
pub(super) struct Starts<'s> {
    pub graph: &'s dyn Graph,
    pub rewrites: Rewrites,
    pub slot: Slot,
    pub width: usize,
    /// The conditions that read the variable.
    pub conditions: Vec<&'s Expr>,
    pub hint: Option<&'s Hint>,
    /// The number of rows for which it must be found.
    pub rows: f64,
    pub may_hash: bool,
}

#[derive(Clone)]
pub(super) struct Start {
    pub step: Step,
    /// The number of rows that it gives for each input row.
    pub rows: f64,
    /// The number of entries that a hash table would have to be built from.
    hashed: f64,
    /// Whether a hash table was considered.
    pub may_hash: bool,
}

impl Start {
    /// Returns the cost for each of this many input rows.
    pub fn cost(&self, input: f64) -> f64 {
        // The first row scans, and the table is built for the second.
        let once = self.hashed * (1.0 + BUILD_COST * (input - 1.0).clamp(0.0, 1.0));
        SEEK_COST + self.rows + once / input.max(1.0)
    }
}

type IsKnown<'k> = &'k dyn Fn(Slot) -> bool;

impl Starts<'_> {
    pub fn node(&self, name: &str, is_known: IsKnown) -> Result<Start> {
        let restrictions =
            Restrictions::gather(self.slot, self.conditions.iter().copied(), is_known);
        let (label, count) = restrictions.population(self.graph)?;
        let start = |access, rows, detail: String| Start {
            step: Step::new(Op::Nodes(self.slot, access), self.width, format!("{name}{detail}")),
            rows,
            hashed: 0.0,
            may_hash: self.may_hash,
        };
        // A scan gets a penalty so that a seek wins even on a tiny graph, because the plan is
        // cached and the graph may grow.
        let scan_rows = count + 10.0;
        let indexed =
            self.indexed(&restrictions)?.filter(|it| it.1 < scan_rows || self.hint.is_some());
        let indexed = indexed.map(|(access, rows, detail)| start(access, rows, detail));
        let detail = label.map_or(String::new(), |label| format!(":{}", label.text));
        let hashed = self.hashed(count, is_known).map(|(lookup, rows)| Start {
            hashed: scan_rows,
            ..start(Access::Hashed(label.cloned(), Box::new(lookup)), rows, detail.clone())
        });
        let scan = || start(Access::Scan(label.cloned()), scan_rows, detail);
        Ok(self.cheaper(indexed, hashed).unwrap_or_else(scan))
    }

    /// Returns a way to find an edge by its properties, if there is one. `ends` has the label and
    /// the number of nodes at its left and at its right.
    pub fn edge(
        &self,
        edge: &PatternEdge,
        ends: [(Option<&Key>, f64); 2],
        is_known: IsKnown,
    ) -> Result<Option<Start>> {
        if self.conditions.is_empty() {
            return Ok(None);
        }
        let (side, (label, nodes)) = match (edge.direction, ends[0].1 <= ends[1].1) {
            (Direction::Either, _) => (Side::Out, (None, self.graph.node_count(None)? as f64)),
            (Direction::Right, true) => (Side::Out, ends[0]),
            (Direction::Right, false) => (Side::In, ends[1]),
            (Direction::Left, true) => (Side::In, ends[0]),
            (Direction::Left, false) => (Side::Out, ends[1]),
        };
        let start = |access, rows, detail: String| {
            let (kinds, end) = (edge.kinds.clone(), (side, label.cloned()));
            let op = Op::Edges(Box::new(EdgeAccess { slot: self.slot, kinds, end, access }));
            Start {
                step: Step::new(op, self.width, detail),
                rows,
                hashed: 0.0,
                may_hash: self.may_hash,
            }
        };
        let restrictions =
            Restrictions::gather(self.slot, self.conditions.iter().copied(), is_known);
        let indexed = self.indexed(&restrictions.of_edge(&edge.kinds))?;
        let indexed = indexed.map(|(access, rows, by)| start(access, rows, format!("[{by}]")));
        let count = edge_count(self.graph, &edge.kinds, None, Direction::Right)?;
        let hashed = self.hashed(count, is_known).map(|(lookup, rows)| Start {
            hashed: count + nodes * SEEK_COST,
            ..start(Access::Hashed(None, Box::new(lookup)), rows, format!("[{}]", edge.text))
        });
        Ok(self.cheaper(indexed, hashed))
    }

    fn cheaper(&self, indexed: Option<Start>, hashed: Option<Start>) -> Option<Start> {
        // An index that each row narrows down needs no table to be built, however many rows come.
        let is_joined =
            |start: &Start| start.step.exprs().into_iter().any(|(expr, _)| varies(expr));
        let hashed = hashed
            .filter(|it| indexed.as_ref().is_none_or(|index| is_joined(it) && !is_joined(index)));
        let all = indexed.into_iter().chain(hashed);
        all.min_by(|a, b| a.cost(self.rows).total_cmp(&b.cost(self.rows)))
    }

    fn indexed(&self, restrictions: &Restrictions) -> Result<Option<(Access, f64, String)>> {
        let is_allowed = |index: &Index| match self.hint {
            Some(Hint::Index(_, label, keys)) => {
                label.name == Some(index.labels[0])
                    && keys.iter().map(|key| key.name).eq(index.keys.iter().copied().map(Some))
            }
            Some(Hint::Scan(_)) => false,
            None => true,
        };
        match self.rewrites.index_seek {
            true => restrictions.indexed(self.graph, is_allowed),
            false => Ok(None),
        }
    }

    /// Returns a lookup among `count` entries and the rows that it is expected to give, if it will
    /// be used more than once.
    fn hashed(&self, count: f64, is_known: IsKnown) -> Option<(Lookup, f64)> {
        let lookup = lookup(self.slot, self.conditions.iter().copied(), is_known)?;
        let is_join = lookup.probes.iter().any(varies);
        let each = if is_join { 1.5 } else { (count * 0.02).max(1.5) };
        let rows = match lookup.relation {
            Relation::KeyInProbe => each * length(&lookup.probes[0]).unwrap_or(3.0),
            Relation::AnyEqual => each * lookup.probes.len() as f64,
            Relation::Equal | Relation::ProbeInKey => each,
        };
        let is_wanted = self.rewrites.hash_join && self.may_hash && self.hint.is_none();
        (is_wanted && (is_join || self.rows > 1.0))
            .then_some((Lookup { is_frequent: is_join && self.rows >= FREQUENT, ..lookup }, rows))
    }
}
